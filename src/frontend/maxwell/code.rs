//! The guest's code, read as far as it is needed, since nobody knows where a program ends.

use std::ops::Range;

use super::header::Header;
use super::isa::BUNDLE_SIZE;
use crate::error::{Error, Result};
use crate::guest::GuestState;
use crate::ir::Stage;
use crate::limits::Limit;

/// The bytes of an instruction or a scheduling word.
pub const WORD_SIZE: u32 = 8;
/// The bytes that the guest is asked for at first. Most programs have no more.
const FIRST_READ: usize = 2048;

/// The bytes of one program. Addresses count from the end of its header.
#[derive(Debug, Default)]
pub struct Code {
    /// Only the first `length` are this program's.
    bytes: Vec<u8>,
    length: usize,
    is_complete: bool,
    header_size: usize,
}

impl Code {
    /// Starts on another program, and gives its header. That of a compute program, which has none, is empty.
    pub fn open(&mut self, stage: Stage, guest: &mut dyn GuestState) -> Result<Header> {
        (self.length, self.is_complete) = (0, false);
        self.header_size = if stage == Stage::Compute { 0 } else { Header::SIZE };
        self.read(guest, FIRST_READ);
        if stage == Stage::Compute {
            return Ok(Header::new(stage));
        }
        let bytes = self.bytes[..self.length].first_chunk();
        bytes.map(Header::from_bytes).ok_or(Error::InvalidHeader("the code ends inside it"))
    }

    /// The size of the header, which lies before address 0.
    pub fn header_size(&self) -> usize {
        self.header_size
    }

    /// How many words have been read.
    pub fn words(&self) -> usize {
        self.length / WORD_SIZE as usize
    }

    /// The word at `address`, read from the guest if need be.
    #[inline]
    pub fn fetch(&mut self, guest: &mut dyn GuestState, address: u32) -> Result<u64> {
        let end = self.header_size.saturating_add(address as usize).saturating_add(WORD_SIZE as usize);
        if end > self.length {
            self.read(guest, end);
            if end > self.length {
                Limit::CodeSize.check(end)?;
                return Err(Error::CodeEnds { address });
            }
        }
        Ok(self.word(address))
    }

    /// The word at an `address` that has been fetched.
    #[inline]
    pub fn word(&self, address: u32) -> u64 {
        let offset = self.header_size + address as usize;
        self.bytes[offset..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
    }

    /// The instructions that have been read in a range that starts with one, with their addresses.
    #[inline]
    pub fn instructions(&self, range: Range<u32>) -> impl Iterator<Item = (u32, u64)> {
        let end = self.length.min(self.header_size + range.end as usize);
        let (words, _) = self.bytes[self.header_size..end].as_chunks();
        let mut next = range.start;
        std::iter::from_fn(move || {
            let (address, word) = (next, *words.get(word_index(next))?);
            next = instruction_after(address);
            Some((address, u64::from_le_bytes(word)))
        })
    }

    /// The address of the first instruction in `range` that `is_sought`, or else that of the first that was not seen.
    #[inline]
    pub fn find(&self, range: Range<u32>, is_sought: impl Fn(u64) -> bool) -> Result<u32, u32> {
        let unread = (self.length - self.header_size) as u32 / WORD_SIZE * WORD_SIZE;
        let (bundles, _) = self.bytes[self.header_size..self.length].as_chunks::<BUNDLE_SIZE>();
        let (mut start, last) = (range.start, bundles.len().min(range.end as usize / BUNDLE_SIZE));
        // A bundle at a time takes one branch for three instructions.
        let mut counted = u8::MAX << (word_index(start) % 4);
        for bundle in bundles[..last].iter().skip(start as usize / BUNDLE_SIZE) {
            let is_at =
                |word: usize| u8::from(is_sought(u64::from_le_bytes(bundle.as_chunks().0[word]))) << word;
            let (first, sought) =
                (start & !(BUNDLE_SIZE as u32 - 1), (is_at(1) | is_at(2) | is_at(3)) & counted);
            if sought != 0 {
                return Ok(first + sought.trailing_zeros() * WORD_SIZE);
            }
            (start, counted) = (first + BUNDLE_SIZE as u32 + WORD_SIZE, u8::MAX);
        }
        let found = self.instructions(start..range.end).find(|&(_, word)| is_sought(word));
        found.map(|(address, _)| address).ok_or(instruction_at(range.end.min(unread)))
    }

    /// Reads up to `end`, and on to twice what there was, so that the guest is asked only a few times.
    #[cold]
    fn read(&mut self, guest: &mut dyn GuestState, end: usize) {
        if self.is_complete || Limit::CodeSize.check(end).is_err() {
            return;
        }
        let end = end.max(2 * self.length).min(Limit::CodeSize.maximum());
        if self.bytes.len() < end {
            self.bytes.resize(end, 0);
        }
        let wanted = end - self.length;
        let given = guest.read_code(self.length, &mut self.bytes[self.length..end]).min(wanted);
        self.length += given;
        self.is_complete = given < wanted;
    }
}

/// The instruction that `address` stands for: itself, or the one after a scheduling word.
#[inline]
pub const fn instruction_at(address: u32) -> u32 {
    if address.is_multiple_of(BUNDLE_SIZE as u32) { address + WORD_SIZE } else { address }
}

/// The address of the instruction after the one at `address`.
#[inline]
pub const fn instruction_after(address: u32) -> u32 {
    instruction_at(address + WORD_SIZE)
}

/// A number for each word, to index tables with.
#[inline]
pub const fn word_index(address: u32) -> usize {
    (address / WORD_SIZE) as usize
}

/// Whether a word starts at `address`.
pub const fn is_aligned(address: u32) -> bool {
    address.is_multiple_of(WORD_SIZE)
}

/// The address just past the word at `address`.
pub const fn word_end(address: u32) -> usize {
    address as usize + WORD_SIZE as usize
}
