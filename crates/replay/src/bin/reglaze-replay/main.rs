//! `reglaze-replay`: runs, emits and times the shaders of a set of cases.

mod run;
mod shaders;
mod worker;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use reglaze::Host;
use serde::{Deserialize, Serialize};

/// Replays recorded draws through reglaze on the first Vulkan device.
///
/// The exit status is 0 if everything passed, 1 if anything failed, and 2 if there was nothing to do or no way to
/// do it.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Runs cases, and prints `PASS name` or `FAIL name: reason` for each.
    Run(run::Arguments),
    /// Compiles each shader of a set into a folder.
    Emit(shaders::Emit),
    /// Prints how long each shader of a set takes to compile.
    Bench(shaders::Bench),
    #[command(hide = true)]
    Worker { options: String, set: PathBuf },
}

#[derive(Clone, Copy, clap::ValueEnum, Serialize, Deserialize)]
enum Target {
    Spirv,
    Dxil,
}

impl Target {
    fn of(host: &Host) -> Self {
        if host.is_direct3d() { Self::Dxil } else { Self::Spirv }
    }

    fn extension(self) -> &'static str {
        match self {
            Self::Spirv => "spv",
            Self::Dxil => "dxil",
        }
    }
}

fn preset(name: &str) -> Result<Host> {
    let names = Host::PRESETS.map(|(name, _)| name).join(", ");
    Host::preset(name).with_context(|| format!("there is no preset `{name}`, only {names}"))
}

/// Keeps a name or a reason from breaking a line or a table.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn save(folder: &Path, name: &str, contents: &[u8]) -> Result<()> {
    let path = folder.join(name);
    let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, contents));
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn main() -> ExitCode {
    let all_passed = match Command::parse() {
        Command::Run(arguments) => run::run(&arguments),
        Command::Emit(arguments) => arguments.run(),
        Command::Bench(arguments) => arguments.run(),
        Command::Worker { options, set } => worker::serve(&options, &set),
    };
    match all_passed {
        Ok(all_passed) => ExitCode::from(u8::from(!all_passed)),
        Err(error) => {
            eprintln!("reglaze-replay: {error:#}");
            ExitCode::from(2)
        }
    }
}
