//! LLVM's bitstream: fields of any width, nested blocks, records and abbreviations.
//!
//! The same writer lays out the container's bytes, so a shader is assembled in one buffer.

/// The widest field that one [`BitWriter::fixed`] takes.
pub const MAX_FIELD_BITS: u32 = 56;
/// The id of a block's first abbreviation.
pub const FIRST_ABBREVIATION: u32 = 4;
/// The width of the abbreviation id that starts each record, in every block that we write.
pub const ID_BITS: u32 = 4;
/// The same outside any block, where the format fixes it.
const TOP_LEVEL_ID_BITS: u32 = 2;

const END_BLOCK: u32 = 0;
const ENTER_BLOCK: u32 = 1;
const DEFINE_ABBREVIATION: u32 = 2;
const UNABBREVIATED: u32 = 3;

/// One field of an abbreviation.
#[derive(Clone, Copy)]
pub enum Field {
    /// A value that records leave out.
    Literal(u32),
    /// So many bits.
    Fixed(u32),
    /// Chunks of so many bits, each with a bit that says whether another follows.
    Vbr(u32),
    /// A length, then that many of the next field.
    Array,
}

/// The place of a length that is known only when what it measures has been written.
#[must_use]
pub struct Length(usize);

/// Writes bits, least significant first.
#[derive(Default)]
pub struct BitWriter {
    /// Longer than what is written: each write stores eight bytes, and so needs no branch.
    buffer: Vec<u8>,
    whole_bytes: usize,
    pending: u64,
    pending_bits: u32,
}

/// The bits needed to tell `count` values apart, and at least one.
pub fn bits_for(count: usize) -> u32 {
    (count | 1).ilog2() + 1
}

impl BitWriter {
    pub fn clear(&mut self) {
        let Self { buffer: _, whole_bytes, pending, pending_bits } = self;
        (*whole_bytes, *pending, *pending_bits) = (0, 0, 0);
    }

    /// The number of whole bytes written.
    pub fn position(&self) -> usize {
        self.whole_bytes
    }

    pub fn written(&mut self) -> &mut [u8] {
        &mut self.buffer[..self.whole_bytes]
    }

    #[inline(always)]
    pub fn fixed(&mut self, value: u64, bits: u32) {
        debug_assert!(bits <= MAX_FIELD_BITS && value >> bits == 0);
        let (pending, total) = (self.pending | value << self.pending_bits, self.pending_bits + bits);
        let at = self.whole_bytes;
        match self.buffer.get_mut(at..at.wrapping_add(8)) {
            Some(room) => room.copy_from_slice(&pending.to_le_bytes()),
            None => self.grow_and_store(pending),
        }
        self.whole_bytes = at + (total / 8) as usize;
        self.pending = pending >> (total & 56);
        self.pending_bits = total % 8;
    }

    #[cold]
    fn grow_and_store(&mut self, bits: u64) {
        self.buffer.resize(2 * self.whole_bytes + 4096, 0);
        self.buffer[self.whole_bytes..][..8].copy_from_slice(&bits.to_le_bytes());
    }

    #[inline]
    pub fn vbr(&mut self, mut value: u64, bits: u32) {
        let more = 1 << (bits - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, bits);
            value >>= bits - 1;
        }
        self.fixed(value, bits);
    }

    pub fn words(&mut self, words: &[u32]) {
        words.iter().for_each(|&word| self.fixed(word.into(), 32));
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        let (chunks, rest) = bytes.as_chunks::<4>();
        chunks.iter().for_each(|&chunk| self.fixed(u32::from_le_bytes(chunk).into(), 32));
        let tail = rest.iter().rfold(0, |tail, &byte| tail << 8 | u64::from(byte));
        self.fixed(tail, 8 * rest.len() as u32);
    }

    pub fn c_string(&mut self, text: &str) {
        self.bytes(text.as_bytes());
        self.fixed(0, 8);
    }

    pub fn align_to_word(&mut self) {
        let used = (self.whole_bytes % 4) as u32 * 8 + self.pending_bits;
        self.fixed(0, (32 - used) % 32);
    }

    /// Leaves room for a 32-bit length. The writer must stand at a whole byte.
    pub fn reserve_length(&mut self) -> Length {
        self.fixed(0, 32);
        Length(self.whole_bytes)
    }

    /// Fills in the number of `unit`s of bytes written after `length`.
    pub fn fill_length(&mut self, length: Length, unit: usize) {
        self.set_word(length.0 - 4, ((self.whole_bytes - length.0) / unit) as u32);
    }

    pub fn set_word(&mut self, position: usize, word: u32) {
        self.buffer[position..][..4].copy_from_slice(&word.to_le_bytes());
    }

    /// Starts a record, or another of a block's entries.
    #[inline(always)]
    pub fn id(&mut self, abbreviation: u32) {
        self.fixed(abbreviation.into(), ID_BITS);
    }

    /// Enters a block that no other block holds.
    pub fn enter_outermost(&mut self, block: u32) -> Length {
        self.fixed(ENTER_BLOCK.into(), TOP_LEVEL_ID_BITS);
        self.block_header(block)
    }

    pub fn enter(&mut self, block: u32) -> Length {
        self.id(ENTER_BLOCK);
        self.block_header(block)
    }

    fn block_header(&mut self, block: u32) -> Length {
        self.vbr(block.into(), 8);
        self.vbr(ID_BITS.into(), 4);
        self.align_to_word();
        self.reserve_length()
    }

    pub fn leave(&mut self, block: Length) {
        self.id(END_BLOCK);
        self.align_to_word();
        self.fill_length(block, 4);
    }

    /// Defines the current block's next abbreviation.
    pub fn define(&mut self, fields: &[Field]) {
        self.id(DEFINE_ABBREVIATION);
        self.vbr(fields.len() as u64, 5);
        for &field in fields {
            // A bit for "literal", or else three for the encoding; then the value or the width.
            let (tag, tag_bits, data) = match field {
                Field::Literal(value) => (1, 1, Some((value, 8))),
                Field::Fixed(bits) => (1 << 1, 4, Some((bits, 5))),
                Field::Vbr(bits) => (2 << 1, 4, Some((bits, 5))),
                Field::Array => (3 << 1, 4, None),
            };
            self.fixed(tag, tag_bits);
            if let Some((value, bits)) = data {
                self.vbr(value.into(), bits);
            }
        }
    }

    /// Starts a record without an abbreviation; `count` calls of [`Self::operand`] complete it.
    pub fn begin_record(&mut self, code: u32, count: usize) {
        self.id(UNABBREVIATED);
        self.operand(code.into());
        self.operand(count as u64);
    }

    /// An operand of a record without an abbreviation, or the length of an array.
    #[inline]
    pub fn operand(&mut self, value: u64) {
        self.vbr(value, 6);
    }

    pub fn record(&mut self, code: u32, operands: &[u32]) {
        self.begin_record(code, operands.len());
        operands.iter().for_each(|&operand| self.operand(operand.into()));
    }

    /// An array of 8-bit characters, joined from `pieces`.
    pub fn text(&mut self, pieces: &[&str]) {
        self.operand(pieces.iter().map(|piece| piece.len() as u64).sum());
        pieces.iter().for_each(|piece| self.bytes(piece.as_bytes()));
    }

    /// The elements of an array of `bits`-wide fields, two to a write where they fit.
    #[inline]
    pub fn elements(&mut self, mut values: &[u32], bits: u32) {
        while let ([a, b, rest @ ..], true) = (values, 2 * bits <= MAX_FIELD_BITS) {
            self.fixed(u64::from(*a) | u64::from(*b) << bits, 2 * bits);
            values = rest;
        }
        values.iter().for_each(|&value| self.fixed(value.into(), bits));
    }
}

/// LLVM's form of a signed number: the magnitude, then the sign in the lowest bit.
pub fn signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn vbr_follows_the_example_of_llvms_manual() {
        let mut writer = BitWriter::default();
        writer.vbr(30, 4);
        assert_eq!(writer.written(), [0b0011_1110]);
    }

    #[test]
    fn the_lowest_number_is_a_negative_zero() {
        assert_eq!([0, 1, -1, i64::MIN].map(signed), [0, 2, 3, 1]);
    }

    proptest! {
        #[test]
        fn fields_are_packed_as_one_bit_at_a_time_packs_them(
            fields in prop::collection::vec((any::<u64>(), 0..=MAX_FIELD_BITS), 0..1500),
        ) {
            let (mut writer, mut bits) = (BitWriter::default(), Vec::new());
            for (value, width) in fields {
                writer.fixed(value & ((1 << width) - 1), width);
                bits.extend((0..width).map(|bit| (value >> bit & 1) as u8));
            }
            writer.align_to_word();
            bits.resize(bits.len().next_multiple_of(32), 0);
            let bytes: Vec<u8> = bits.chunks(8).map(|byte| byte.iter().rfold(0, |sum, bit| sum << 1 | bit)).collect();
            prop_assert_eq!(&*writer.written(), &bytes[..]);
        }
    }
}
