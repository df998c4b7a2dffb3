//! Ryujinx's shader cache: a folder of tables of contents (`.toc`), each of which indexes a `.data` file.
//!
//! `guest` holds the programs, and `shared` groups them into pipelines with their state. Without `shared`, each
//! program is a pipeline of its own, with default state.

mod specialization;

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use byteorder::{LE, ReadBytesExt};
use reglaze::ir::Stage;

use super::{Cache, Damage, Fields, invalid, read_blob};
use crate::guest::{Guest, Pipeline, Role};
use crate::input::role_of_dump;

const HEADER_SIZE: usize = 32;

/// The programs that each bit of a pipeline's mask stands for.
const ROLES: [Role; 6] = [
    Role::VertexA,
    Role::Stage(Stage::Vertex),
    Role::Stage(Stage::TessControl),
    Role::Stage(Stage::TessEval),
    Role::Stage(Stage::Geometry),
    Role::Stage(Stage::Fragment),
];

/// The names and form of a pair of files.
pub struct Format {
    /// The name of the table of contents.
    pub toc: &'static str,
    /// The name of the data.
    pub data: &'static str,
    magic: &'static [u8; 4],
    version: u32,
    entry_size: usize,
}

/// The files of programs.
pub const GUEST: Format =
    Format { toc: "guest.toc", data: "guest.data", magic: b"TOCG", version: 0x1_0001, entry_size: 16 };

/// The files of pipelines.
pub const SHARED: Format =
    Format { toc: "shared.toc", data: "shared.data", magic: b"TOCS", version: 0x1_0002, entry_size: 8 };

/// The contents of a pair of files.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// The table of contents.
    pub toc: Vec<u8>,
    /// The data.
    pub data: Vec<u8>,
}

/// The `guest.toc` of the cache that `path` is a file of, if its name is that of one.
pub fn table_of_contents(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?;
    let known =
        [GUEST.toc, GUEST.data, SHARED.toc, SHARED.data].iter().any(|known| name.eq_ignore_ascii_case(known));
    known.then(|| sibling(path, GUEST.toc))
}

/// The file beside `path` that has this name in any letter case.
fn sibling(path: &Path, name: &str) -> PathBuf {
    let exact = path.with_file_name(name);
    let entries = fs::read_dir(path.with_file_name(".")).into_iter().flatten().flatten();
    let mut names = entries.map(|entry| entry.file_name());
    match names.find(|own| !exact.exists() && own.eq_ignore_ascii_case(name)) {
        Some(own) => path.with_file_name(own),
        None => exact,
    }
}

struct Table {
    format: &'static Format,
    files: Files,
}

impl Table {
    fn new(format: &'static Format, files: Files, gaps: &mut Vec<Damage>) -> Result<Self, Damage> {
        let damage = |offset, error| Damage::new(Some(format.toc), offset as u64, &error);
        let cut = || io::Error::from(io::ErrorKind::UnexpectedEof);
        let body = files.toc.len().checked_sub(HEADER_SIZE).ok_or_else(|| damage(0, cut()))?;
        if !files.toc.starts_with(format.magic) {
            return Err(damage(0, invalid("not a table of contents of Ryujinx")));
        }
        let version = Fields(&files.toc).word(4);
        if version != format.version {
            return Err(damage(
                4,
                invalid(format!("version {}.{} is unknown", version >> 16, version as u16)),
            ));
        }
        if body % format.entry_size != 0 {
            gaps.push(damage(files.toc.len() - body % format.entry_size, cut()));
        }
        Ok(Self { format, files })
    }

    fn entries(&self) -> usize {
        (self.files.toc.len() - HEADER_SIZE) / self.format.entry_size
    }

    /// Calls `read` with an entry and the data that its first word points to.
    fn read<T>(&self, index: usize, read: impl FnOnce(Fields, &[u8]) -> io::Result<T>) -> Result<T, Damage> {
        let Some(entry) = self.files.toc[HEADER_SIZE..].chunks_exact(self.format.entry_size).nth(index)
        else {
            let error = invalid(format!("there is no entry {index}"));
            return Err(Damage::new(Some(self.format.toc), self.files.toc.len() as u64, &error));
        };
        let offset = Fields(entry).word(0);
        read(Fields(entry), self.files.data.get(offset as usize..).unwrap_or_default())
            .map_err(|error| Damage::new(Some(self.format.data), offset.into(), &error))
    }
}

/// A cache whose files are in memory. Entries are decompressed when they are asked for.
pub struct RyujinxCache {
    programs: Table,
    pipelines: Option<Table>,
    gaps: Vec<Damage>,
}

impl RyujinxCache {
    /// Reads the files beside `toc`. One that is missing counts as empty.
    pub(super) fn open(toc: &Path) -> io::Result<Result<Self, Damage>> {
        let read = |name| match fs::read(sibling(toc, name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            result => result,
        };
        let files =
            |format: &Format| io::Result::Ok(Files { toc: read(format.toc)?, data: read(format.data)? });
        Ok(Self::new(files(&GUEST)?, Some(files(&SHARED)?)))
    }

    /// Checks the headers. If only that of `shared` is bad, the programs are still read.
    pub fn new(guest: Files, shared: Option<Files>) -> Result<Self, Damage> {
        let mut gaps = Vec::new();
        let programs = Table::new(&GUEST, guest, &mut gaps)?;
        let pipelines = shared.filter(|files| !files.toc.is_empty()).and_then(|files| {
            let table = Table::new(&SHARED, files, &mut gaps);
            table.map_err(|damage| gaps.push(damage)).ok()
        });
        Ok(Self { programs, pipelines, gaps })
    }

    fn program(&self, index: usize) -> Result<Guest, Damage> {
        self.programs.read(index, |entry, mut data| {
            let compiler_constants = read_blob(&mut data, entry.word(8).into())?;
            let code = read_blob(&mut decompress(data)?, entry.word(4).into())?;
            Ok(Guest { compiler_constants, ..Guest::new(role_of_dump(&code), code) })
        })
    }

    fn pipeline(&self, pipelines: &Table, index: usize) -> Result<Pipeline, Damage> {
        let (mut pipeline, indices) =
            pipelines.read(index, |_, data| read_pipeline(&mut decompress(data)?))?;
        for (guest, index) in pipeline.programs.iter_mut().zip(indices) {
            Guest { code: guest.code, compiler_constants: guest.compiler_constants, .. } =
                self.program(index as usize)?;
        }
        Ok(pipeline)
    }
}

impl Cache for RyujinxCache {
    fn entries(&self) -> usize {
        self.pipelines.as_ref().unwrap_or(&self.programs).entries()
    }

    fn load(&self, entry: usize) -> Result<Pipeline, Damage> {
        match &self.pipelines {
            Some(pipelines) => self.pipeline(pipelines, entry),
            None => Ok(Pipeline { programs: vec![self.program(entry)?], ..Pipeline::default() }),
        }
    }

    fn gaps(&self) -> &[Damage] {
        &self.gaps
    }
}

/// A pipeline whose programs have no code yet, and the number of each in `guest.toc`.
fn read_pipeline(reader: &mut impl Read) -> io::Result<(Pipeline, Vec<u32>)> {
    let roles = match reader.read_u32::<LE>()? {
        0 => vec![Role::Stage(Stage::Compute)],
        mask @ ..64 => {
            (0..).zip(ROLES).filter(|(bit, _)| mask >> bit & 1 != 0).map(|(_, role)| role).collect()
        }
        mask => return Err(invalid(format!("{mask:#x} is not a set of stages"))),
    };
    let mut indices = vec![0; roles.len()];
    reader.read_u32_into::<LE>(&mut indices)?;
    let programs = roles.into_iter().map(|role| Guest::new(role, Vec::new())).collect();
    let mut pipeline = Pipeline { programs, ..Pipeline::default() };
    specialization::read(reader, &mut pipeline)?;
    Ok((pipeline, indices))
}

/// The data after a byte that names its compression.
fn decompress(mut data: &[u8]) -> io::Result<Box<dyn Read + '_>> {
    Ok(match data.read_u8()? {
        0 => Box::new(data),
        1 => Box::new(flate2::bufread::DeflateDecoder::new(data)),
        2 => Box::new(brotli_decompressor::Decompressor::new(data, 4096)),
        method => return Err(invalid(format!("compression method {method} is unknown"))),
    })
}
