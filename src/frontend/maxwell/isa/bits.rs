//! Where a field lies in an instruction word.

/// A run of bits of the word, and its place in the field's value.
#[derive(Clone, Copy, Debug)]
struct Piece {
    position: u8,
    width: u8,
    shift: u8,
}

/// The layout of one field, which can be both read and written.
///
/// Layouts are constants, so that an accessor compiles to a few shifts and masks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bits {
    pieces: [Piece; 3],
    count: usize,
    /// If not zero, the value is extended to 32 bits from a sign at `signed_width - 1`.
    signed_width: u8,
    /// Flipped after reading: constant parts, tags, and fields that are stored inverted.
    flipped: u64,
    /// Makes the field a flag that holds when the bits have this value.
    pattern: Option<u64>,
}

/// A field that the form lacks, and that always reads as `value`.
pub(super) const fn fixed(value: u64) -> Bits {
    let pieces = [Piece { position: 0, width: 0, shift: 0 }; 3];
    Bits { pieces, count: 0, signed_width: 0, flipped: value, pattern: None }
}

/// `width` bits from `position` up.
pub(super) const fn bits(position: u8, width: u8) -> Bits {
    fixed(0).and(position, width, 0)
}

/// One bit.
pub(super) const fn bit(position: u8) -> Bits {
    bits(position, 1)
}

#[inline(always)]
const fn mask(width: u8) -> u64 {
    (1 << width) - 1
}

impl Bits {
    /// Adds `width` bits from `position` up, which stand at `shift` in the value.
    pub const fn and(mut self, position: u8, width: u8, shift: u8) -> Self {
        self.pieces[self.count] = Piece { position, width, shift };
        self.count += 1;
        self
    }

    /// Makes the value's low `width` bits a two's complement number.
    pub const fn signed(mut self, width: u8) -> Self {
        self.signed_width = width;
        self
    }

    /// Flips these bits of the value.
    pub const fn flip(mut self, flipped: u64) -> Self {
        self.flipped ^= flipped;
        self
    }

    /// A flag that holds when the bits have the value `pattern`.
    pub const fn equals(mut self, pattern: u64) -> Self {
        self.pattern = Some(pattern);
        self
    }

    /// The width of a signed value, or else 32.
    pub fn width(&self) -> u32 {
        if self.signed_width == 0 { 32 } else { self.signed_width.into() }
    }

    /// The bits of the word that the field lies in.
    pub const fn covered(&self) -> u64 {
        let [a, b, c] = &self.pieces;
        mask(a.width) << a.position | mask(b.width) << b.position | mask(c.width) << c.position
    }

    /// The field's value in `word`.
    #[inline(always)]
    pub const fn read(&self, word: u64) -> u64 {
        let [a, b, c] = &self.pieces;
        let mut value = a.read(word) | b.read(word) | c.read(word);
        if self.signed_width != 0 {
            let unused = 32 - self.signed_width;
            value = value & !mask(32) | (((value as i32) << unused) >> unused) as u32 as u64;
        }
        match self.pattern {
            Some(pattern) => (value == pattern) as u64,
            None => value ^ self.flipped,
        }
    }

    /// `word` with the field set to `value`, as far as it fits. Reading it back tells whether it did.
    pub fn write(&self, word: u64, value: u64) -> u64 {
        let stored = match self.pattern {
            Some(_) if value == 0 => return word,
            Some(pattern) => pattern,
            None => value ^ self.flipped,
        };
        self.pieces.iter().fold(word, |word, piece| {
            let mask = mask(piece.width) << piece.position;
            word & !mask | stored >> piece.shift << piece.position & mask
        })
    }
}

impl Piece {
    #[inline(always)]
    const fn read(&self, word: u64) -> u64 {
        (word >> self.position & mask(self.width)) << self.shift
    }
}
