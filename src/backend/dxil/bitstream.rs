//! LLVM's bitstream: fields of any width, nested blocks and records. The same writer lays out the container's bytes.
//!
//! A gap is a field that is written before its value is known, and completed with [`BitWriter::add_at`].

/// The widest field that one [`BitWriter::fixed`] takes.
pub const MAX_FIELD_BITS: u32 = 56;
/// The widest field that [`BitWriter::add_at`] can change.
pub const MAX_GAP_BITS: u32 = 25;
/// The id of a block's first abbreviation.
pub const FIRST_ABBREVIATION: u32 = 4;
/// The width of the abbreviation id that starts each record, in every block that we write.
pub const ID_BITS: u32 = 4;
/// The same outside any block, where the format fixes it.
const TOP_LEVEL_ID_BITS: u32 = 2;

/// The width of each chunk of an array's length, and of every field of a record without an abbreviation.
pub const CHUNK_BITS: u32 = 6;

const END_BLOCK: u32 = 0;
const ENTER_BLOCK: u32 = 1;
pub const DEFINE_ABBREVIATION: u32 = 2;
const UNABBREVIATED: u32 = 3;

/// Fields that one write takes.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    value: u64,
    bits: u32,
}

impl Run {
    pub const EMPTY: Self = Self::of(0, 0);

    #[inline(always)]
    pub const fn of(value: u32, bits: u32) -> Self {
        Self { value: value as u64, bits }
    }

    pub const fn is_empty(self) -> bool {
        self.bits == 0
    }

    #[inline(always)]
    const fn then(self, next: Self) -> Self {
        Self { value: self.value | next.value << self.bits, bits: self.bits + next.bits }
    }

    #[inline(always)]
    pub const fn then_vbr(mut self, mut value: u32, bits: u32) -> Self {
        let more = 1 << (bits - 1);
        while value >= more {
            self = self.then(Self::of(value & (more - 1) | more, bits));
            value >>= bits - 1;
        }
        self.then(Self::of(value, bits))
    }

    /// Both runs, if one write takes them.
    #[inline(always)]
    pub const fn joined(self, next: Self) -> Option<Self> {
        if self.bits + next.bits <= MAX_FIELD_BITS { Some(self.then(next)) } else { None }
    }
}

/// The place of a length that is known only when what it measures has been written.
#[derive(Clone, Copy, Default)]
#[must_use]
pub struct Length(usize);

/// Writes bits, least significant first.
#[derive(Default)]
pub struct BitWriter {
    /// Longer than what is written: each write stores eight bytes, and so needs no branch.
    buffer: Vec<u8>,
    bits: usize,
    /// The bits of the byte that is not yet whole. To read them back from the buffer would stall each write.
    partial: u64,
}

impl BitWriter {
    pub fn clear(&mut self) {
        (self.bits, self.partial) = (0, 0);
    }

    /// The number of whole bytes written.
    pub fn position(&self) -> usize {
        self.bits / 8
    }

    pub fn bit_position(&self) -> usize {
        self.bits
    }

    pub fn written(&self) -> &[u8] {
        &self.buffer[..self.bits / 8]
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, bytes: usize) {
        self.buffer.resize(2 * bytes + 1024, 0);
    }

    #[cold]
    #[inline(never)]
    fn grow_and_store(&mut self, position: usize, word: u64) {
        self.grow(position + 8);
        self.buffer[position..][..8].copy_from_slice(&word.to_le_bytes());
    }

    #[inline(always)]
    pub fn run(&mut self, run: Run) {
        self.fixed(run.value, run.bits);
    }

    /// Writes a field of up to [`MAX_FIELD_BITS`]. A value that doesn't fit spoils the fields after it.
    #[inline(always)]
    pub fn fixed(&mut self, value: u64, bits: u32) {
        let Self { bits: start, partial, .. } = *self;
        let (word, end) = (partial | value << (start % 8), start % 8 + bits as usize);
        (self.bits, self.partial) = (start + bits as usize, word >> (end & !7));
        match self.buffer.get_mut(start / 8..start / 8 + 8) {
            Some(room) => room.copy_from_slice(&word.to_le_bytes()),
            None => self.grow_and_store(start / 8, word),
        }
    }

    /// Lets `write` write up to so many bytes.
    #[inline(always)]
    pub fn with_pen<R>(&mut self, bytes: usize, write: impl FnOnce(&mut Pen) -> R) -> R {
        let end = self.position() + bytes + 8;
        if end > self.buffer.len() {
            self.grow(end);
        }
        let mut pen = Pen { room: &mut self.buffer, bits: self.bits, partial: self.partial };
        let result = write(&mut pen);
        (self.bits, self.partial) = (pen.bits, pen.partial);
        result
    }

    /// Writes values with their widths, at once unless they are unusually wide.
    #[inline(always)]
    pub fn fields<T: Copy + Into<u64>, const N: usize>(&mut self, fields: [(T, u32); N]) {
        let total = fields.iter().map(|field| field.1).sum();
        if total <= MAX_FIELD_BITS {
            self.fixed(fields.iter().rfold(0, |rest, &(value, bits)| rest << bits | value.into()), total);
        } else {
            for (value, bits) in fields {
                self.wide_field(value.into(), bits);
            }
        }
    }

    /// [`Self::fixed`], out of the way of its callers' common paths.
    #[cold]
    #[inline(never)]
    fn wide_field(&mut self, value: u64, bits: u32) {
        self.fixed(value, bits);
    }

    /// Adds to a field of up to [`MAX_GAP_BITS`], all of whose bytes are whole.
    #[inline]
    pub fn add_at(&mut self, bit_position: usize, value: u32) {
        if let Some(bytes) = self.buffer.get_mut(bit_position / 8..).and_then(<[u8]>::first_chunk_mut) {
            *bytes = u32::from_le_bytes(*bytes).wrapping_add(value << (bit_position % 8)).to_le_bytes();
        }
    }

    #[inline(always)]
    pub fn vbr(&mut self, mut value: u64, bits: u32) {
        let more = 1 << (bits - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, bits);
            value >>= bits - 1;
        }
        self.fixed(value, bits);
    }

    /// So many bytes to fill. The writer must stand at a whole byte.
    #[inline(always)]
    pub fn append(&mut self, bytes: usize) -> &mut [u8] {
        debug_assert!(self.bits.is_multiple_of(8));
        let (start, end) = (self.position(), self.position() + bytes);
        if end > self.buffer.len() {
            self.grow(end);
        }
        self.bits = 8 * end;
        &mut self.buffer[start..end]
    }

    /// The writer must stand at a whole byte.
    #[inline(always)]
    pub fn words(&mut self, words: &[u32]) {
        let room = self.append(4 * words.len()).as_chunks_mut().0;
        room.iter_mut().zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
    }

    /// The writer must stand at a whole byte.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.append(bytes.len()).copy_from_slice(bytes);
    }

    pub fn c_string(&mut self, text: &str) {
        self.bytes(text.as_bytes());
        self.fixed(0, 8);
    }

    #[inline]
    pub fn align_to_word(&mut self) {
        self.fixed(0, (self.bits.wrapping_neg() % 32) as u32);
    }

    /// Leaves room for a 32-bit length. The writer must stand at a whole byte.
    pub fn reserve_length(&mut self) -> Length {
        self.fixed(0, 32);
        Length(self.position())
    }

    /// Fills in the number of `unit`s of bytes written after `length`.
    pub fn fill_length(&mut self, length: Length, unit: usize) {
        self.set_word(length.0 - 4, ((self.position() - length.0) / unit) as u32);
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
        self.block_header(TOP_LEVEL_ID_BITS, block)
    }

    pub fn enter(&mut self, block: u32) -> Length {
        self.block_header(ID_BITS, block)
    }

    fn block_header(&mut self, outer_id_bits: u32, block: u32) -> Length {
        self.fields([(ENTER_BLOCK, outer_id_bits), (block, 8), (ID_BITS, 4)]);
        self.align_to_word();
        self.reserve_length()
    }

    pub fn leave(&mut self, block: Length) {
        self.id(END_BLOCK);
        self.align_to_word();
        self.fill_length(block, 4);
    }

    /// A field of up to 14 bits, and then a value in chunks of so many bits, 6 or more.
    #[inline(always)]
    pub fn tagged(&mut self, (tag, tag_bits): (u32, u32), value: u32, bits: u32) {
        self.run(Run::of(tag, tag_bits).then_vbr(value, bits));
    }

    /// Starts a record with a code below 32 and no abbreviation; `count` calls of [`Self::operand`] complete it.
    #[inline(always)]
    pub fn begin_record(&mut self, code: u32, count: usize) {
        debug_assert!(code < 32);
        self.tagged((UNABBREVIATED | code << ID_BITS, ID_BITS + CHUNK_BITS), count as u32, CHUNK_BITS);
    }

    /// An operand of a record without an abbreviation, or the length of an array.
    #[inline(always)]
    pub fn operand(&mut self, value: u64) {
        self.vbr(value, CHUNK_BITS);
    }

    #[inline(always)]
    pub fn record(&mut self, code: u32, operands: &[u32]) {
        let mut run = Run::of(UNABBREVIATED, ID_BITS)
            .then_vbr(code, CHUNK_BITS)
            .then_vbr(operands.len() as u32, CHUNK_BITS);
        for &operand in operands {
            let next = Run::EMPTY.then_vbr(operand, CHUNK_BITS);
            run = run.joined(next).unwrap_or_else(|| {
                self.run(run);
                next
            });
        }
        self.run(run);
    }

    /// The elements of an array of `bits`-wide fields, which `field` makes of `items`.
    #[inline(always)]
    pub fn elements<T>(&mut self, items: &[T], bits: u32, field: impl Fn(&T) -> u32) {
        let (fours, rest) = items.as_chunks::<4>();
        let sized = |item| (field(item), bits);
        for [a, b, c, d] in fours {
            self.fields([sized(a), sized(b), sized(c), sized(d)]);
        }
        match rest {
            [a, b, c] => self.fields([sized(a), sized(b), sized(c)]),
            [a, b] => self.fields([sized(a), sized(b)]),
            [a] => self.fields([sized(a)]),
            _ => {}
        }
    }
}

/// A writer that never grows, so that a loop can keep all of it in registers.
pub struct Pen<'a> {
    room: &'a mut [u8],
    bits: usize,
    partial: u64,
}

impl Pen<'_> {
    pub fn bit_position(&self) -> usize {
        self.bits
    }

    /// Writes a field of 8 to 64 bits.
    #[inline(always)]
    pub fn write(&mut self, value: u64, bits: u32) {
        let word = self.partial | value << (self.bits % 8);
        self.room[self.bits / 8..self.bits / 8 + 8].copy_from_slice(&word.to_le_bytes());
        self.bits += bits as usize;
        self.partial = value >> 1 >> (bits - 1 - self.bits as u32 % 8);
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

    /// Fields of these widths, with values that fit.
    fn any_fields(widths: std::ops::RangeInclusive<u32>) -> impl Strategy<Value = Vec<(u64, u32)>> {
        let field =
            (any::<u64>(), widths).prop_map(|(value, width)| (value.unbounded_shr(64 - width), width));
        prop::collection::vec(field, 0..500)
    }

    proptest! {
        #[test]
        fn fields_are_packed_as_one_bit_at_a_time_packs_them(
            before in any_fields(0..=MAX_FIELD_BITS),
            penned in any_fields(8..=64),
            after in any_fields(0..=MAX_FIELD_BITS),
        ) {
            let mut writer = BitWriter::default();
            writer.fixed(u64::MAX >> 9, MAX_FIELD_BITS - 1);
            writer.clear();
            before.iter().for_each(|&(value, width)| writer.fixed(value, width));
            writer.with_pen(8 * penned.len(), |pen| {
                penned.iter().for_each(|&(value, width)| pen.write(value, width));
            });
            after.iter().for_each(|&(value, width)| writer.fixed(value, width));
            let bits_of = |(value, width): (u64, u32)| (0..width).map(move |bit| (value >> bit & 1) as u8);
            let mut bits: Vec<_> = [before, penned, after].concat().into_iter().flat_map(bits_of).collect();
            writer.align_to_word();
            bits.resize(bits.len().next_multiple_of(32), 0);
            let bytes: Vec<u8> = bits.chunks(8).map(|byte| byte.iter().rfold(0, |sum, bit| sum << 1 | bit)).collect();
            prop_assert_eq!(writer.written(), &bytes[..]);
        }
    }
}
