//! From the files and state that a call names to shaders.

use std::path::{Path, PathBuf};

use clap::Args;
use reglaze::frontend::maxwell::module::Module;
use reglaze::{Compiler, Error, PipelineState, Shader};
use reglaze_cli::input::{self, DumpName, Input, InputError};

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
    pub settings: Settings,
}

impl Loader {
    /// Makes sense of the bytes of the file at `path`, and adds what they say of the pipeline to `state`.
    pub fn parse(&self, path: &Path, bytes: Vec<u8>, state: &mut PipelineState) -> Result<Input, InputError> {
        let has_no_header = !bytes.starts_with(Module::MAGIC) && input::header_stage(&bytes).is_none();
        let compute = self.compute || has_no_header && DumpName::of(path) == DumpName::Whole;
        Input::parse(bytes, compute, state)
    }

    /// Reads and translates a file, and gives the pipeline state that it and the settings ask for.
    pub fn shader(&self, compiler: &mut Compiler, path: &Path) -> Result<(Shader, PipelineState)> {
        let bytes = input::read(path).map_err(|error| Failure::file(path, error))?;
        let mut state = PipelineState::default();
        let input = self.parse(path, bytes, &mut state).map_err(|error| Failure::refused(path, error))?;
        self.settings.apply_to_pipeline(&mut state)?;
        let shader = match input {
            Input::Guest(mut guest) => {
                self.settings.apply_to_guest(&mut guest)?;
                compiler.translate(guest.role.stage(), &mut guest.state())
            }
            Input::Ir(program) => compiler.import(&program),
        };
        shader.map(|shader| (shader, state)).map_err(|error| match error {
            Error::MissingGuestState { .. } => Failure::refused(path, format_args!("{error}; see --state")),
            _ => Failure::refused(path, error),
        })
    }
}
