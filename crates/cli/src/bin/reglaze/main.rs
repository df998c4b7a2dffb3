//! The `reglaze` command.

#![forbid(unsafe_code)]

mod check;
mod compile;
mod describe;
mod failure;
mod host;
mod inspect;
mod source;
mod state;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Recompiles Nintendo Switch (Maxwell) shaders to SPIR-V and DXIL.
#[derive(Parser)]
#[command(name = "reglaze", version)]
#[command(after_help = "Exit status: 0 for success, 1 if a shader or cache is refused, 2 for a wrong call.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compiles deko3d modules (.dksh), raw dumps or IR text
    Compile(compile::Arguments),
    /// Shows what a shader uses: attributes, resources and features
    Info(inspect::InfoArguments),
    /// Prints a shader's IR, in the form that `compile` reads
    Ir(inspect::IrArguments),
    /// Disassembles Maxwell code, in nvdisasm's syntax
    Disasm(inspect::DisasmArguments),
    /// Compiles everything in emulators' shader caches and folders of shaders, and reports on it
    Check(check::Arguments),
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Info(arguments) => inspect::info(&arguments),
        Command::Ir(arguments) => inspect::ir(&arguments),
        Command::Disasm(arguments) => inspect::disasm(&arguments),
        Command::Check(arguments) => check::run(&arguments),
    };
    result.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
