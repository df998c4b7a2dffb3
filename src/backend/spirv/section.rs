//! A list of instructions, as words.

use std::ops::Range;

use spirv::Op;

/// The most words that an instruction can have.
pub(super) const MAX_WORDS: usize = 0xffff;

/// The first word of an instruction.
pub(super) const fn head(op: Op, words: usize) -> u32 {
    (words as u32) << 16 | op as u32
}

/// A list of instructions. Its buffer stays initialized, so that a writer can fill more words than it keeps.
#[derive(Default)]
pub(super) struct Section {
    buffer: Vec<u32>,
    length: u32,
}

impl Section {
    pub fn clear(&mut self) {
        self.length = 0;
    }

    pub fn len(&self) -> usize {
        self.length as usize
    }

    pub fn words(&self) -> &[u32] {
        &self.buffer[..self.len()]
    }

    /// Changes a word that has been written.
    pub fn patch(&mut self, position: usize, word: u32) {
        self.buffer[position] = word;
    }

    /// The words after the end, which [`keep`](Self::keep) adds to the list.
    #[inline(always)]
    pub fn spare(&mut self, count: usize) -> &mut [u32] {
        let start = self.len();
        &mut self.reach(start..start + count)[..count]
    }

    #[inline(always)]
    pub fn keep(&mut self, count: usize) {
        self.length += count as u32;
    }

    #[inline(always)]
    fn reach(&mut self, range: Range<usize>) -> &mut [u32] {
        if range.end <= self.buffer.len() {
            return &mut self.buffer[range];
        }
        self.grow(range.end);
        &mut self.buffer[range.start..][..range.len()]
    }

    #[cold]
    fn grow(&mut self, words: usize) {
        self.buffer.resize(words.next_power_of_two().max(256), 0);
    }

    /// Appends an instruction with `count` operands, and gives them to be filled in.
    #[inline(always)]
    pub fn begin(&mut self, op: Op, count: usize) -> &mut [u32] {
        let (start, end) = (self.len(), self.len() + 1 + count);
        self.length = end as u32;
        let words = self.reach(start..end);
        words[0] = head(op, 1 + count);
        &mut words[1..]
    }

    #[inline(always)]
    pub fn push<const N: usize>(&mut self, op: Op, operands: [u32; N]) {
        self.begin(op, N).copy_from_slice(&operands);
    }

    /// Appends an instruction that ends in a list.
    #[inline(always)]
    pub fn push_list<const N: usize>(&mut self, op: Op, operands: [u32; N], list: &[u32]) {
        let (fixed, rest) = self.begin(op, N + list.len()).split_at_mut(N);
        fixed.copy_from_slice(&operands);
        if !list.is_empty() {
            rest.copy_from_slice(list);
        }
    }

    /// Appends an instruction whose one operand is a string.
    pub fn push_string(&mut self, op: Op, text: &str) {
        let chunks = text.as_bytes().chunks_exact(4);
        let words = self.begin(op, chunks.len() + 1);
        for (word, chunk) in words.iter_mut().zip(chunks.clone().chain([chunks.remainder()])) {
            *word = chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        }
    }
}
