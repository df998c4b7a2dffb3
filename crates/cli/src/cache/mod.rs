//! Readers of emulators' shader caches. No input makes them panic, and none is written to.

mod formats;
mod registers;
pub mod ryujinx;
pub mod yuzu;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use byteorder::{LE, ReadBytesExt};

use crate::guest::Pipeline;

/// The most bytes that a cache may claim for one program or buffer: far more than any game has.
const MAX_BLOB: u64 = 16 << 20;

/// A numbered list of pipelines, which several threads can load at once.
pub trait Cache: Sync {
    /// The number of entries that were found.
    fn entries(&self) -> usize;

    /// Reads the entry with this number.
    fn load(&self, entry: usize) -> Result<Pipeline, Damage>;

    /// The places at which no entry could be found.
    fn gaps(&self) -> &[Damage];
}

/// Opens yuzu's cache, or Ryujinx's by any of its files. The inner error is for a header that can't be understood.
pub fn open(path: &Path) -> io::Result<Result<Box<dyn Cache>, Damage>> {
    Ok(match ryujinx::table_of_contents(path) {
        Some(toc) => ryujinx::RyujinxCache::open(&toc)?.map(|cache| Box::new(cache) as _),
        None => yuzu::YuzuCache::new(File::open(path)?).map(|cache| Box::new(cache) as _),
    })
}

/// A part of a cache that can't be read.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug, serde::Serialize, thiserror::Error)]
#[error("{}at byte {offset}: {cause}", file.map_or(String::new(), |file| format!("{file} ")))]
pub struct Damage {
    /// The file, in a cache of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<&'static str>,
    /// Where the broken entry starts.
    pub offset: u64,
    /// What is wrong with it.
    pub cause: String,
}

impl Damage {
    fn new(file: Option<&'static str>, offset: u64, error: &io::Error) -> Self {
        let cut = error.kind() == io::ErrorKind::UnexpectedEof;
        Self { file, offset, cause: if cut { "the data is cut short".to_owned() } else { error.to_string() } }
    }
}

fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.into())
}

/// Reads `size` bytes, allocating no more than are really there.
fn read_blob(reader: &mut impl Read, size: u64) -> io::Result<Vec<u8>> {
    if size > MAX_BLOB {
        return Err(invalid(format!("a size of {size} bytes is not plausible")));
    }
    let mut bytes = Vec::with_capacity(size.min(1 << 16) as usize);
    reader.take(size).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == size { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

fn read_words<const N: usize>(reader: &mut impl Read) -> io::Result<[u32; N]> {
    let mut words = [0; N];
    reader.read_u32_into::<LE>(&mut words)?;
    Ok(words)
}

/// The memory image of a struct. Fields that an older writer did not have read as zero.
#[derive(Clone, Copy)]
struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn byte(self, offset: usize) -> u8 {
        self.0.get(offset).copied().unwrap_or(0)
    }

    fn flag(self, offset: usize) -> bool {
        self.byte(offset) != 0
    }

    fn word(self, offset: usize) -> u32 {
        u32::from_le_bytes(std::array::from_fn(|index| self.byte(offset + index)))
    }

    fn float(self, offset: usize) -> f32 {
        f32::from_bits(self.word(offset))
    }

    /// `width` bits from bit `first` of the word at `offset`.
    fn bits(self, offset: usize, first: u32, width: u32) -> u32 {
        self.word(offset) >> first & ((1 << width) - 1)
    }

    fn from(self, offset: usize) -> Self {
        Self(self.0.get(offset..).unwrap_or_default())
    }
}
