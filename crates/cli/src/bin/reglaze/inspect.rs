//! `reglaze info`, `reglaze ir` and `reglaze disasm`.

use std::path::PathBuf;

use clap::Args;
use reglaze::frontend::maxwell::header::Header;
use reglaze::frontend::maxwell::isa;
use reglaze::frontend::maxwell::module::Module;
use reglaze::{Compiler, Host, Linkage, PipelineState, Shader};
use reglaze_cli::input::{self, InputError};

use crate::describe;
use crate::failure::{Failure, Result, print};
use crate::host::HostOptions;
use crate::source::SourceOptions;

#[derive(Args)]
pub struct InfoArguments {
    /// Prints every field, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    shader: ShaderArguments,
}

#[derive(Args)]
pub struct IrArguments {
    /// Prints it as the back end gets it, fitted to the host and the pipeline state
    #[arg(long)]
    lowered: bool,
    #[command(flatten)]
    shader: ShaderArguments,
}

#[derive(Args)]
struct ShaderArguments {
    /// A deko3d module, a raw dump that starts with a program header, or IR text
    file: PathBuf,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    host: HostOptions,
}

impl ShaderArguments {
    /// Translates the file, and prints what `show` makes of its shader.
    fn print(
        &self,
        show: impl FnOnce(&mut Compiler, &Shader, &Host, &PipelineState) -> reglaze::Result<String>,
    ) -> Result {
        let (host, mut compiler) = (self.host.host()?, Compiler::new());
        let (shader, state) = self.source.loader()?.shader(&mut compiler, &self.file)?;
        print(
            show(&mut compiler, &shader, &host, &state)
                .map_err(|error| Failure::refused(&self.file, error))?,
        )
    }
}

#[derive(Args)]
pub struct DisasmArguments {
    /// A deko3d module, or a raw dump with or without a program header
    file: PathBuf,
}

/// Shows the record that a renderer gets: that of the module for the host and pipeline.
pub fn info(arguments: &InfoArguments) -> Result {
    arguments.shader.print(|compiler, shader, host, state| {
        let fields =
            describe::module(&compiler.emit(shader, host, state, &mut arguments.shader.host.bindings())?);
        Ok(if arguments.json { format!("{fields:#}\n") } else { describe::table(&fields) })
    })
}

pub fn ir(arguments: &IrArguments) -> Result {
    arguments.shader.print(|compiler, shader, host, state| {
        Ok(if arguments.lowered {
            compiler.lower(shader, host, state, &Linkage::default())?.to_string()
        } else {
            shader.program().to_string()
        })
    })
}

pub fn disasm(DisasmArguments { file }: &DisasmArguments) -> Result {
    let bytes = input::read(file).map_err(|error| Failure::file(file, error))?;
    print(isa::listing(instructions(&bytes).map_err(|error| Failure::refused(file, error))?))
}

fn instructions(bytes: &[u8]) -> Result<&[u8], InputError> {
    input::check_file(bytes)?;
    if bytes.starts_with(Module::MAGIC) {
        Ok(Module::parse(bytes)?.instructions())
    } else if input::is_text(bytes) || !bytes.len().is_multiple_of(8) {
        Err(InputError::NotCode)
    } else {
        Ok(&bytes[input::header_stage(bytes).map_or(0, |_| Header::SIZE)..])
    }
}
