//! Executes Maxwell assembly or IR on the device, with its validation layer on.
//!
//! Make a shader with [`maxwell`], [`kernel`], [`ir`] or [`built`]. Put it in a [`Compute`] or a [`Scene`], and run
//! that on each of [`targets`], or on a [`Host`] of your own. The device is opened with only that host's features.

mod compute;
mod scene;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use compute::{BUFFER, Compute, DESCRIPTOR, Lanes};
use reglaze::frontend::maxwell::header::Header;
use reglaze::frontend::maxwell::isa::assemble;
use reglaze::ir::{Builder, Stage};
use reglaze::{Compiler, Host, Launch};
use reglaze_replay::{Gpu, GuestProgram, Machine, Renderer, Source};
use reglaze_testkit::validator::validate;
pub use scene::{Scene, floats, pass_vertices, pixels, texture};

/// The usual host of each target that this build can execute.
pub fn targets() -> Vec<Host> {
    [Host::DESKTOP].into_iter().chain(cfg!(feature = "run-dxil").then_some(Host::D3D12)).collect()
}

/// [`targets`], and the host that needs the most lowering.
pub fn hosts() -> Vec<Host> {
    [targets(), vec![Host::BASELINE]].concat()
}

/// The set of cases that the repository holds.
pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures")
}

/// A graphics program of the stage that `header` names.
pub fn maxwell(header: Header, text: &str) -> Source {
    let stage = header.stage().expect("a graphics stage");
    Source::Guest(GuestProgram::new(stage, [&header.to_bytes()[..], &code(text)].concat()))
}

/// A compute program with a row of `threads` in each group, 16 KiB of shared and 1 KiB of local memory.
pub fn kernel(threads: u32, text: &str) -> Source {
    let launch = Launch { workgroup_size: [threads, 1, 1], ..Launch::default() };
    Source::Guest(GuestProgram { launch, ..GuestProgram::new(Stage::Compute, code(text)) })
}

fn code(text: &str) -> Vec<u8> {
    assemble(text).unwrap_or_else(|error| panic!("{error}"))
}

/// A program in the IR's text form.
pub fn ir(text: &str) -> Source {
    Source::Built(Box::new(text.parse().unwrap_or_else(|error| panic!("{error} in\n{text}"))))
}

/// The program in a builder.
pub fn built(builder: &mut Builder) -> Source {
    let shader = Compiler::new().finish(builder).unwrap_or_else(|error| panic!("{error}"));
    Source::Built(Box::new(shader.program().clone()))
}

/// A renderer on the nearest thing to `host` that the device can be.
pub fn renderer(host: &Host, machine: Machine) -> Result<Renderer> {
    thread_local!(static OPEN: RefCell<HashMap<Host, Gpu>> = RefCell::default());
    OPEN.with_borrow_mut(|open| {
        if !open.contains_key(host) {
            open.insert(*host, Gpu::open(host, true)?);
        }
        Ok(Renderer::new(&open[host], machine))
    })
}

/// Has Microsoft's validator judge the renderer's DXIL, of which Vulkan's layer sees only a translation.
fn validate_dxil(renderer: &Renderer, host: &Host) -> Result<()> {
    let mut stages = renderer.compiled.iter().filter(|_| host.is_direct3d());
    stages.try_for_each(|stage| validate(&stage.module, host).map_err(anyhow::Error::msg))
}

/// Little-endian bytes as words.
pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytemuck::pod_collect_to_vec(bytes)
}

/// Says on which host a test ran, and fails it with the whole cause of an error.
#[track_caller]
fn on<T>(host: &Host, result: Result<T>) -> T {
    match Host::PRESETS.iter().find(|(_, preset)| preset == host) {
        Some((name, _)) => println!("on {name}"),
        None => println!("on {:?} without {:?}", host.target, !host.capabilities),
    }
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error:#}"),
    }
}
