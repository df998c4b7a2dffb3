//! Embeds reglaze: compiles deko3d modules, and prints what a renderer would bind.
//!
//! ```text
//! cargo run --example compile -- desktop target tests/fixtures/shaders/surface-698d9a.frag.dksh
//! ```

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use reglaze::frontend::maxwell::module;
use reglaze::ir::{ConstantAddress, Source};
use reglaze::{Compiler, GuestState, Host, Launch, Module, PipelineState, Resource, SequentialBindings};

/// Stands in for an emulator's guest memory and GPU registers.
struct Machine<'a>(module::Module<'a>);

impl GuestState for Machine<'_> {
    fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize {
        self.0.code.read_code(offset, buffer)
    }

    /// One slot has the program's jump tables. The other buffers are not known before a draw.
    fn constant_word(&mut self, address: ConstantAddress) -> Option<u32> {
        let word = self.0.constants.get(address.offset.into()..)?.first_chunk()?;
        (address.slot == module::Module::CONSTANT_SLOT).then_some(u32::from_le_bytes(*word))
    }

    fn launch(&mut self) -> Launch {
        self.0.launch.unwrap_or_default()
    }
}

fn compile(compiler: &mut Compiler, host: &Host, guest: module::Module) -> reglaze::Result<Module> {
    // Once for each program. An emulator keeps the shader.
    let shader = compiler.translate(guest.stage, &mut Machine(guest))?;

    // Once for each pipeline that uses it.
    let mut state = PipelineState::default();
    state.tessellation = guest.tessellation.unwrap_or_default();
    state.early_depth = guest.early_tests;
    compiler.emit(&shader, host, &state, &mut SequentialBindings::default())
}

fn print_bindings(Module { info, bindings, .. }: &Module) {
    let place = |ConstantAddress { slot, offset }| format!("c[{slot}][{offset:#x}]");
    let descriptor = |source| match source {
        Source::Single(handle) | Source::Array { first: handle, .. } => {
            format!("the descriptor whose handle is at {}", place(handle.first.address))
        }
        Source::Pool { .. } => "a whole descriptor pool".to_owned(),
    };
    for bound in &bindings.entries {
        let what = match bound.resource {
            Resource::ConstantBuffer(slot) => {
                format!("{} bytes of constant buffer {slot}", info.constant_buffer_sizes[usize::from(slot)])
            }
            Resource::StorageBuffer(index) => {
                let buffer = info.storage_buffers[usize::from(index)].resource;
                format!("the memory whose address is at {}", place(buffer.descriptor))
            }
            Resource::TextureBuffer(index)
            | Resource::CombinedTexture(index)
            | Resource::Texture(index)
            | Resource::Sampler(index) => descriptor(info.textures[usize::from(index)].resource.source),
            Resource::ImageBuffer(index) | Resource::Image(index) => {
                descriptor(info.images[usize::from(index)].resource.source)
            }
            Resource::DrawValues => "the draw values".to_owned(),
        };
        println!("  binding {}: {what}", bound.binding.number);
    }
}

fn compile_file(
    compiler: &mut Compiler,
    host: &Host,
    input: &Path,
    out_dir: &Path,
) -> Result<(), Box<dyn Error>> {
    let module = compile(compiler, host, module::Module::parse(&fs::read(input)?)?)?;
    let extension = if host.is_direct3d() { "dxil" } else { "spv" };
    let output = out_dir.join(input.file_name().unwrap_or_default()).with_extension(extension);
    fs::write(&output, module.to_bytes())?;
    println!("{}", output.display());
    print_bindings(&module);
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let host = arguments.first().and_then(|name| Host::preset(name.to_str()?));
    let (Some(host), [_, out_dir, inputs @ ..], 3..) = (host, &arguments[..], arguments.len()) else {
        eprintln!("usage: compile baseline|mobile|desktop|d3d12 OUT_DIR FILE.dksh...");
        return ExitCode::from(2);
    };
    let (mut compiler, mut status) = (Compiler::new(), ExitCode::SUCCESS);
    for input in inputs {
        if let Err(error) = compile_file(&mut compiler, &host, input, out_dir) {
            eprintln!("{}: {error}", input.display());
            status = ExitCode::FAILURE;
        }
    }
    status
}
