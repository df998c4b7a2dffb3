//! Files that hold one shader: deko3d modules, raw dumps and IR text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use reglaze::PipelineState;
use reglaze::frontend::maxwell::header::Header;
use reglaze::frontend::maxwell::module::{Module, ModuleError};
use reglaze::ir::{ParseError, Program, Stage};

use crate::guest::{Guest, Role};

/// No shader's file is larger.
pub const MAX_FILE_SIZE: u64 = 128 << 20;

/// The shader in a file.
#[derive(Clone, Debug)]
pub enum Input {
    /// Maxwell code.
    Guest(Box<Guest>),
    /// IR text, parsed.
    Ir(Box<Program>),
}

/// Why a file holds no shader.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum InputError {
    /// It has no bytes.
    #[error("the file is empty")]
    Empty,
    /// It is larger than [`MAX_FILE_SIZE`].
    #[error("the file is larger than {} MiB, which no shader is", MAX_FILE_SIZE >> 20)]
    TooLarge,
    /// It is a broken module.
    #[error(transparent)]
    Module(#[from] ModuleError),
    /// It is text, but not a valid program.
    #[error(transparent)]
    Text(#[from] ParseError),
    /// It is text in UTF-16.
    #[error("the file is UTF-16 text; save it as UTF-8")]
    Utf16,
    /// It is text in some other encoding than UTF-8.
    #[error("at byte {0}: the text is not UTF-8")]
    NotUtf8(usize),
    /// It is an emulator's cache.
    #[error("the file is a shader cache, which `reglaze check` reads")]
    Cache,
    /// It is IR text, where only guest code will do.
    #[error("the file is IR text, which `reglaze compile` reads")]
    Ir,
    /// It was meant to be Maxwell code.
    #[error("not Maxwell code, which is a whole number of 64-bit words")]
    NotCode,
    /// It is none of the known kinds.
    #[error("not a deko3d module, a dump with a program header, or IR text; a compute dump needs --compute")]
    Unknown,
}

impl Input {
    /// Tells the kind of file from its bytes, and adds the pipeline state that a module holds to `state`.
    ///
    /// A compute program has no header to be known by, so the caller says whether a dump is one.
    pub fn parse(bytes: Vec<u8>, compute: bool, state: &mut PipelineState) -> Result<Self, InputError> {
        let dump = |stage, code| Ok(Self::Guest(Box::new(Guest::new(Role::Stage(stage), code))));
        check_file(&bytes)?;
        if bytes.starts_with(Module::MAGIC) {
            Ok(Self::Guest(Box::new(module_guest(&Module::parse(&bytes)?, state))))
        } else if is_text(&bytes) {
            Ok(Self::Ir(Box::new(text(&bytes)?.parse()?)))
        } else if compute {
            dump(Stage::Compute, bytes)
        } else if let Some(stage) = header_stage(&bytes) {
            dump(stage, bytes)
        } else {
            Err(InputError::Unknown)
        }
    }
}

/// What a file's name says of it, where an emulator has dumped it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DumpName {
    /// A whole program: one with a header, or else a compute program.
    Whole,
    /// Instructions alone, of a program that is there whole in another file.
    Copy,
    /// Instructions alone, which can be disassembled but not translated.
    Headerless,
    /// No emulator names its dumps so.
    Unknown,
}

impl DumpName {
    /// Knows Ryujinx's `Full/ShaderNNNN.bin` and `Code/ShaderNNNN.bin`, and yuzu's `HASH_STAGE_HASH.ash`.
    pub fn of(path: &Path) -> Self {
        let (Some(folder), Some(file)) = (path.parent(), path.file_name()) else { return Self::Unknown };
        let name = file.to_string_lossy().to_lowercase();
        let number = name.strip_prefix("shader").and_then(|rest| rest.strip_suffix(".bin"));
        if name.ends_with(".ash") {
            if name.contains("_cs_") { Self::Whole } else { Self::Headerless }
        } else if !number.is_some_and(|number| number.len() >= 4 && number.parse::<u32>().is_ok()) {
            Self::Unknown
        } else if !folder.file_name().is_some_and(|folder| folder.eq_ignore_ascii_case("code")) {
            Self::Whole
        } else if folder.with_file_name("Full").join(file).is_file() {
            Self::Copy
        } else {
            Self::Headerless
        }
    }
}

/// A file's bytes, up to one more than [`MAX_FILE_SIZE`].
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_FILE_SIZE + 1) as usize);
    file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Fails for a file that can hold no shader, whatever its kind.
pub fn check_file(bytes: &[u8]) -> Result<(), InputError> {
    if bytes.is_empty() {
        Err(InputError::Empty)
    } else if bytes.len() as u64 > MAX_FILE_SIZE {
        Err(InputError::TooLarge)
    } else if bytes.starts_with(crate::cache::yuzu::MAGIC) {
        Err(InputError::Cache)
    } else {
        Ok(())
    }
}

/// Whether the bytes are text. Code always has a zero byte, in its `EXIT` if nowhere else.
pub fn is_text(bytes: &[u8]) -> bool {
    is_utf16(bytes) || !bytes.contains(&0)
}

/// The bytes as UTF-8, without a byte-order mark.
pub fn text(bytes: &[u8]) -> Result<&str, InputError> {
    if is_utf16(bytes) {
        return Err(InputError::Utf16);
    }
    let text = str::from_utf8(bytes).map_err(|error| InputError::NotUtf8(error.valid_up_to()))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// A scheduling word can start like a byte-order mark, but an `EXIT` would be a null character.
fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) && !bytes.as_chunks().0.contains(&[0; 2])
}

/// The stage of the program header that `code` starts with, if it starts with one.
pub fn header_stage(code: &[u8]) -> Option<Stage> {
    let header = Header::from_bytes(code.first_chunk()?);
    let expected = Header::new(header.stage()?);
    header.stage().filter(|_| (header.layout(), header.version()) == (expected.layout(), expected.version()))
}

/// The role of a program that is known to be one: without a header, it is a compute program.
pub fn role_of_dump(code: &[u8]) -> Role {
    Role::Stage(header_stage(code).unwrap_or(Stage::Compute))
}

fn module_guest(module: &Module, state: &mut PipelineState) -> Guest {
    state.tessellation = module.tessellation.unwrap_or(state.tessellation);
    state.early_depth |= module.early_tests;
    Guest {
        compiler_constants: module.constants.to_vec(),
        texture_handle_slot: 0,
        launch: module.launch,
        ..Guest::new(Role::Stage(module.stage), module.code.to_vec())
    }
}
