//! The pipeline cache of yuzu and its forks: `vulkan.bin` and `opengl.bin`, from version 10 on.
//!
//! After its header the file is a run of entries, with no index and no checksum. An entry is a count, that many
//! environments (a guest program with the answers that its translation needed), and the pipeline's key.

mod environment;
mod key;

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Mutex, PoisonError};

use byteorder::{LE, ReadBytesExt};

use self::environment::Head;
use self::key::KeyLayout;
use super::{Cache, Damage, Fields, invalid, read_blob};
use crate::guest::Pipeline;

/// What the file starts with.
pub const MAGIC: &[u8; 8] = b"yuzucach";
/// What the emulator calls the file.
pub const FILE_NAMES: [&str; 2] = ["vulkan.bin", "opengl.bin"];
const HEADER_SIZE: u64 = 12;
const OLDEST_VERSION: u32 = 10;
const COMPUTE_KEY_SIZE: u64 = 24;

/// An indexed cache. Entries are read when they are asked for, so memory does not grow with the file.
pub struct YuzuCache<R> {
    reader: Mutex<R>,
    version: u32,
    index: Index,
}

/// Where the entries are, if graphics keys have this layout.
struct Index {
    layout: KeyLayout,
    /// The offset and size of each.
    entries: Vec<(u64, u64)>,
    gaps: Vec<Damage>,
}

impl Index {
    /// One gap fewer is not enough on its own: a few bytes of a cut entry look like the end of a longer key.
    fn explains_more_than(&self, other: &Self) -> bool {
        let more_entries = self.entries.len().checked_sub(other.entries.len());
        let fewer_gaps = other.gaps.len().saturating_sub(self.gaps.len());
        fewer_gaps > 0 && more_entries.is_some_and(|more_entries| more_entries + fewer_gaps > 1)
    }
}

impl<R: Read + Seek> YuzuCache<R> {
    /// Finds the entries. Only a bad header is an error: later damage is stepped over and listed as [`Cache::gaps`].
    pub fn new(mut reader: R) -> Result<Self, Damage> {
        let (version, index) = Self::read_index(&mut reader).map_err(|error| Damage::new(None, 0, &error))?;
        Ok(Self { reader: Mutex::new(reader), version, index })
    }

    fn read_index(reader: &mut R) -> io::Result<(u32, Index)> {
        let mut scanner = Scanner::new(reader)?;
        if read_blob(scanner.at(0, HEADER_SIZE)?, 8)? != MAGIC {
            return Err(invalid("not a pipeline cache of yuzu"));
        }
        let version = scanner.reader.read_u32::<LE>()?;
        if version < OLDEST_VERSION {
            return Err(invalid(format!(
                "version {version} is older than the oldest known, {OLDEST_VERSION}"
            )));
        }

        // Forks reuse version numbers, so the layout that explains the file best is the one that it has.
        let [likeliest, others @ ..] = KeyLayout::by_likelihood(version);
        let mut best = scanner.index(likeliest);
        for layout in others {
            if best.gaps.is_empty() {
                break;
            }
            let index = scanner.index(layout);
            if index.explains_more_than(&best) {
                best = index;
            }
        }
        Ok((version, best))
    }

    fn read_entry(&self, offset: u64, size: u64) -> io::Result<Pipeline> {
        let bytes = {
            let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
            reader.seek(SeekFrom::Start(offset))?;
            read_blob(&mut *reader, size)?
        };
        let mut rest = bytes.as_slice();
        let mut pipeline = Pipeline::default();
        // In Vulkan's version 10, formats are numbered in a list that tells nothing but whether they are SNORM.
        let has_formats = self.version > 10 || self.index.layout == KeyLayout::OpenGl;
        let mut compute = false;
        for _ in 0..rest.read_u32::<LE>()? {
            let head = Head::read(&mut rest)?;
            compute = head.is_compute();
            head.read_body(&mut rest, has_formats, &mut pipeline)?;
        }
        if !compute {
            self.index.layout.read(Fields(rest), &mut pipeline.state);
        }
        Ok(pipeline)
    }
}

impl<R: Read + Seek + Send> Cache for YuzuCache<R> {
    fn entries(&self) -> usize {
        self.index.entries.len()
    }

    fn load(&self, entry: usize) -> Result<Pipeline, Damage> {
        let (offset, size) = self.index.entries.get(entry).copied().unwrap_or_default();
        self.read_entry(offset, size).map_err(|error| Damage::new(None, offset, &error))
    }

    fn gaps(&self) -> &[Damage] {
        &self.index.gaps
    }
}

/// Steps from entry to entry, reading only their sizes.
struct Scanner<R> {
    reader: BufReader<R>,
    position: u64,
    length: u64,
}

impl<R: Read + Seek> Scanner<R> {
    fn new(mut reader: R) -> io::Result<Self> {
        let length = reader.seek(SeekFrom::End(0))?;
        Ok(Self { reader: BufReader::new(reader), position: length, length })
    }

    /// The reader at `offset`. The caller takes exactly `size` bytes from it.
    fn at(&mut self, offset: u64, size: u64) -> io::Result<&mut BufReader<R>> {
        if offset + size > self.length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.reader.seek_relative(offset as i64 - self.position as i64)?;
        self.position = offset + size;
        Ok(&mut self.reader)
    }

    fn index(&mut self, layout: KeyLayout) -> Index {
        let mut index = Index { layout, entries: Vec::new(), gaps: Vec::new() };
        let mut offset = HEADER_SIZE;
        while offset < self.length {
            match self.entry_size(offset, layout) {
                Ok(size) => {
                    index.entries.push((offset, size));
                    offset += size;
                }
                Err(error) => {
                    let mut gap = Damage::new(None, offset, &error);
                    let next = self.next_entry(offset + 1, layout);
                    gap.cause += &next.map_or("; no entry follows".to_owned(), |next| {
                        format!("; the next entry is at byte {next}")
                    });
                    index.gaps.push(gap);
                    offset = next.unwrap_or(self.length);
                }
            }
        }
        index
    }

    /// An entry's first 72 bytes are redundant enough to be recognized among other data.
    fn next_entry(&mut self, from: u64, layout: KeyLayout) -> Option<u64> {
        (from..self.length).find(|&offset| {
            self.word(offset).is_ok_and(is_program_count) && self.entry_size(offset, layout).is_ok()
        })
    }

    fn word(&mut self, offset: u64) -> io::Result<u32> {
        self.at(offset, 4)?.read_u32::<LE>()
    }

    fn entry_size(&mut self, offset: u64, layout: KeyLayout) -> io::Result<u64> {
        let count = self.word(offset)?;
        if !is_program_count(count) {
            return Err(invalid(format!("a pipeline can't have {count} programs")));
        }
        let mut end = offset + 4;
        let mut last: Option<Head> = None;
        for _ in 0..count {
            let head = Head::read(self.at(end, Head::SIZE)?)?;
            if last.is_some_and(|last| last.role >= head.role || head.is_compute()) {
                return Err(invalid("a pipeline's stages are out of order"));
            }
            end += Head::SIZE + head.body_size();
            last = Some(head);
        }
        end += if last.is_some_and(|head| head.is_compute()) { COMPUTE_KEY_SIZE } else { layout.size() };
        if end > self.length { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(end - offset) }
    }
}

fn is_program_count(count: u32) -> bool {
    (1..=6).contains(&count)
}
