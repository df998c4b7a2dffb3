//! `reglaze info`, `reglaze ir` and `reglaze disasm`.

use std::fmt::Write;
use std::path::PathBuf;

use clap::Args;
use reglaze::frontend::maxwell::header::Header;
use reglaze::frontend::maxwell::isa;
use reglaze::frontend::maxwell::module::Module;
use reglaze::ir::Source;
use reglaze::{Compiler, Linkage};
use reglaze_cli::input::{self, InputError};
use serde::Deserialize;
use serde_json::Value;

use crate::failure::{Failure, Result, print};
use crate::host::HostOptions;
use crate::source::SourceOptions;

#[derive(Args)]
pub struct InfoArguments {
    /// A deko3d module, a raw dump that starts with a program header, or IR text
    file: PathBuf,
    /// Prints every field, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    host: HostOptions,
}

#[derive(Args)]
pub struct IrArguments {
    /// A deko3d module, a raw dump that starts with a program header, or IR text
    file: PathBuf,
    /// Prints it as the back end gets it, fitted to the host and the pipeline state
    #[arg(long)]
    lowered: bool,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    host: HostOptions,
}

#[derive(Args)]
pub struct DisasmArguments {
    /// A deko3d module, or a raw dump with or without a program header
    file: PathBuf,
}

/// Shows the record that a renderer gets: that of the module for the host and pipeline.
pub fn info(arguments: &InfoArguments) -> Result {
    let (host, loader) = (arguments.host.host()?, arguments.source.loader()?);
    let mut compiler = Compiler::new();
    let (shader, state) = loader.shader(&mut compiler, &arguments.file)?;
    let module = compiler.emit(&shader, &host, &state, &mut arguments.host.bindings());
    let module = module.map_err(|error| Failure::refused(&arguments.file, error))?;
    let fields = crate::describe::module(&module);
    print(if arguments.json { format!("{fields:#}\n") } else { table(&fields) })
}

pub fn ir(arguments: &IrArguments) -> Result {
    let (host, loader) = (arguments.host.host()?, arguments.source.loader()?);
    let mut compiler = Compiler::new();
    let (shader, state) = loader.shader(&mut compiler, &arguments.file)?;
    if !arguments.lowered {
        return print(shader.program().to_string());
    }
    let program = compiler.lower(&shader, &host, &state, &Linkage::default());
    print(program.map_err(|error| Failure::refused(&arguments.file, error))?.to_string())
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

/// A line for each field that says something, and for each resource.
fn table(fields: &Value) -> String {
    let mut text = String::new();
    for (name, value) in fields.as_object().into_iter().flatten().filter(|(_, value)| !is_blank(value)) {
        let rows = match value {
            Value::Array(rows) if rows.iter().all(Value::is_object) => rows.as_slice(),
            _ => std::slice::from_ref(value),
        };
        for (row, value) in rows.iter().enumerate() {
            let _ = writeln!(text, "{:26}{}", if row == 0 { name } else { "" }, inline(value, true));
        }
    }
    text
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Array(elements) => elements.iter().all(is_blank),
        Value::Object(fields) => fields.is_empty(),
        _ => value.is_null() || *value == false || *value == 0,
    }
}

fn inline(value: &Value, outermost: bool) -> String {
    let parts: Vec<String> = match value {
        Value::String(text) => return text.clone(),
        Value::Array(flags) if flags.iter().all(Value::is_boolean) => {
            (0..).zip(flags).filter(|(_, set)| **set == true).map(|(index, _)| format!("[{index}]")).collect()
        }
        Value::Array(elements) => elements.iter().map(|element| inline(element, false)).collect(),
        Value::Object(fields) => {
            if let Ok(source) = Source::deserialize(value) {
                return source.to_string();
            }
            let fields = fields.iter().filter(|(_, value)| !value.is_null() && **value != false);
            fields.map(|(name, value)| format!("{name}={}", inline(value, false))).collect()
        }
        _ => return value.to_string(),
    };
    if outermost { parts.join(" ") } else { format!("({})", parts.join(" ")) }
}
