//! Why a shader was refused.

use crate::dxil::DxilError;
use crate::ir::{BuildError, VerifyError};
use crate::limits::Limit;

/// The result of a step that can refuse a shader.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a shader was refused. An address counts bytes from the first word after the program header.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program header is missing, or says what no program can.
    #[error("invalid program header: {0}")]
    InvalidHeader(&'static str),
    /// Execution can run past the end of the code.
    #[error("at {address:#x}: the code ends before the program does")]
    CodeEnds {
        /// The address that could not be read.
        address: u32,
    },
    /// A word is no instruction, or has a reserved modifier.
    #[error("at {address:#x}: {word:#018x} is not a valid instruction")]
    InvalidInstruction {
        /// Where the word lies.
        address: u32,
        /// The word.
        word: u64,
    },
    /// An instruction has no meaning on a host, or none where it stands.
    #[error("at {address:#x}: cannot translate {what}")]
    Unsupported {
        /// Where the instruction lies.
        address: u32,
        /// What it asks for.
        what: &'static str,
    },
    /// The guest state had no answer to a question that has no safe default.
    #[error("at {address:#x}: the guest state does not give {what}")]
    MissingGuestState {
        /// The instruction that raised the question.
        address: u32,
        /// The question.
        what: &'static str,
    },
    /// A replayed translation asked a question that its [`Recording`](crate::Recording) has no answer to.
    #[error("the recording does not hold {0}")]
    NotRecorded(&'static str),
    /// The shader needs something that the host lacks, and that has no lowering that the caller allows.
    #[error("the host lacks {0}")]
    HostLacks(&'static str),
    /// The host description or pipeline state contradicts itself or the shader.
    #[error("invalid state: {0}")]
    InvalidState(&'static str),
    /// The shader is past a stated limit.
    #[error(transparent)]
    Limit(#[from] Limit),
    /// The shader needs something that SPIR-V or Vulkan lacks.
    #[error("SPIR-V for Vulkan cannot express {0}")]
    Spirv(&'static str),
    /// The shader needs something that DXIL or Direct3D 12 lacks.
    #[error(transparent)]
    Dxil(#[from] DxilError),
    /// The IR builder was misused.
    #[error(transparent)]
    Build(BuildError),
    /// A program from the builder breaks the IR's rules. With debug assertions, a faulty pass gives this too.
    #[error("invalid IR: {0}")]
    InvalidProgram(#[from] VerifyError),
}

impl From<BuildError> for Error {
    fn from(error: BuildError) -> Self {
        if let BuildError::Limit(limit) = error { Self::Limit(limit) } else { Self::Build(error) }
    }
}
