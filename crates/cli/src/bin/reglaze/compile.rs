//! `reglaze compile`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use reglaze::{Compiler, Host, Module};

use crate::failure::{Failure, Result, print};
use crate::host::{HostOptions, module_path};
use crate::source::SourceOptions;

#[derive(Args)]
pub struct Arguments {
    /// deko3d modules, raw dumps that start with a program header, or IR text
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where the one module goes; - is standard output
    #[arg(short, long, value_name = "FILE", conflicts_with = "out_dir")]
    output: Option<PathBuf>,
    /// The folder for the modules, which are named after their files [default: the current one]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    host: HostOptions,
}

pub fn run(arguments: &Arguments) -> Result {
    let (host, loader) = (arguments.host.host()?, arguments.source.loader()?);
    let outputs = output_paths(arguments, &host)?;
    if let Some(folder) = &arguments.out_dir {
        fs::create_dir_all(folder).map_err(|error| Failure::file(folder, error))?;
    }
    let mut compiler = Compiler::new();
    Failure::gather(arguments.files.iter().zip(&outputs).map(|(path, output)| {
        let (shader, state) = loader.shader(&mut compiler, path)?;
        let module = compiler.emit(&shader, &host, &state, &mut arguments.host.bindings());
        write(output, &module.map_err(|error| Failure::refused(path, error))?, path)
    }))
}

/// Where each file's module goes. No two get the same place.
fn output_paths(Arguments { files, output, out_dir, .. }: &Arguments, host: &Host) -> Result<Vec<PathBuf>> {
    let outputs = match output {
        Some(_) if files.len() > 1 => return Err(Failure::wrong_call("-o takes one input; use --out-dir")),
        Some(output) => vec![output.clone()],
        None => {
            let folder = out_dir.as_deref().unwrap_or(Path::new(""));
            let stems = files.iter().map(|file| folder.join(file.file_stem().unwrap_or_default()));
            stems.map(|stem| module_path(stem, host)).collect()
        }
    };
    let mut sources = HashMap::with_capacity(files.len());
    for (file, output) in files.iter().zip(&outputs) {
        if let Some(other) = sources.insert(output.as_os_str(), file).filter(|&other| other != file) {
            let [other, file] = [other, file].map(|path| path.display());
            return Err(Failure::file(output, format_args!("both {other} and {file} would be written here")));
        }
    }
    Ok(outputs)
}

/// Writes the module of `input` to a file, or for `-` to standard output.
pub fn write(path: &Path, module: &Module, input: &Path) -> Result {
    if path.as_os_str() == "-" {
        print(module.to_bytes())
    } else if path.is_file() && input.is_file() && same_file::is_same_file(path, input).unwrap_or(false) {
        Err(Failure::file(path, "the output would replace its input"))
    } else {
        fs::write(path, module.to_bytes()).map_err(|error| Failure::file(path, error))
    }
}
