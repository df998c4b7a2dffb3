//! From the files and state that a call names to shaders.

use std::path::{Path, PathBuf};

use clap::Args;
use reglaze::{Compiler, PipelineState, Shader};
use reglaze_cli::input::{self, Input};

use crate::failure::{Failure, Result};
use crate::state::Settings;

#[derive(Args)]
#[command(next_help_heading = "Guest and pipeline state")]
pub struct SourceOptions {
    /// Takes raw dumps to be compute programs, which have no header
    #[arg(long)]
    compute: bool,
    /// A TOML file with the tables `guest` and `pipeline`
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// One key of that file, as in guest.texture_handle_slot=2 or pipeline.y_negate=true
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl SourceOptions {
    pub fn loader(&self) -> Result<Loader> {
        Ok(Loader { compute: self.compute, settings: Settings::new(self.state.as_deref(), &self.set)? })
    }
}

/// Reads shaders, and gives them the state that the call asks for.
pub struct Loader {
    compute: bool,
    settings: Settings,
}

impl Loader {
    /// Reads a file, and adds what it and the settings say of the pipeline to `state`.
    pub fn load(&self, path: &Path, state: &mut PipelineState) -> Result<Input> {
        let bytes = input::read(path).map_err(|error| Failure::file(path, error))?;
        let mut input =
            Input::parse(bytes, self.compute, state).map_err(|error| Failure::refused(path, error))?;
        if let Input::Guest(guest) = &mut input {
            self.settings.apply_to_guest(guest)?;
        }
        self.settings.apply_to_pipeline(state)?;
        Ok(input)
    }

    /// Reads and translates a file.
    pub fn shader(&self, compiler: &mut Compiler, path: &Path, state: &mut PipelineState) -> Result<Shader> {
        let shader = match self.load(path, state)? {
            Input::Guest(guest) => guest.translate(compiler),
            Input::Ir(program) => compiler.import(&program),
        };
        shader.map_err(|error| Failure::refused(path, error))
    }
}
