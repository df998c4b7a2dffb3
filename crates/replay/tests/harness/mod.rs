//! Executes Maxwell assembly or IR on the device, with its validation layer on.
//!
//! Make a shader with [`maxwell`], [`kernel`], [`ir`], [`shader`] or [`built`]. Put it in a [`Compute`] or a [`Scene`], and run
//! that on each of [`targets`], or on a [`Host`] of your own. The device is opened with only that host's features.

mod compute;
mod job;
mod scene;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use compute::{BUFFER, Compute, DESCRIPTOR, Lanes, descriptor, group};
pub use job::Job;
use reglaze::frontend::maxwell::header::Header;
use reglaze::frontend::maxwell::isa::assemble;
use reglaze::ir::{Builder, Stage};
use reglaze::{Capabilities, Compiler, Host, Launch, Quirks};
use reglaze_replay::{Gpu, GuestProgram, Machine, Renderer, Source};

pub use scene::{
    COVER_DOMAIN, Scene, WHOLE_LEVELS, assert_close, covering, floats, pass_vertices, picture, pixels,
    texture,
};

/// The usual host of each target that this build can execute.
pub fn targets() -> Vec<Host> {
    [Host::DESKTOP].into_iter().chain(cfg!(feature = "run-dxil").then_some(Host::D3D12)).collect()
}

/// [`targets`], and the host that needs the most lowering.
pub fn hosts() -> Vec<Host> {
    [targets(), vec![Host::BASELINE]].concat()
}

/// `host`, lacking these capabilities.
pub fn without(mut host: Host, missing: Capabilities) -> Host {
    host.capabilities -= missing;
    host
}

/// [`hosts`], each lacking these capabilities.
pub fn hosts_without(missing: Capabilities) -> Vec<Host> {
    hosts().into_iter().map(|host| without(host, missing)).collect()
}

/// [`hosts`], each with these quirks.
pub fn hosts_with(quirks: Quirks) -> Vec<Host> {
    let mut hosts = hosts();
    hosts.iter_mut().for_each(|host| host.quirks |= quirks);
    hosts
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

/// The same for the body of a program of `stage`, in which a semicolon also ends a line.
pub fn shader(stage: &str, body: &str) -> Source {
    ir(&format!("stage {stage}; {body}; return").replace(';', "\n"))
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

/// Little-endian bytes as words.
pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytemuck::pod_collect_to_vec(bytes)
}

/// A fixed sequence of random numbers.
pub fn xorshift() -> impl FnMut() -> u64 {
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    move || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        state
    }
}
