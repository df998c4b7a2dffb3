//! The bits that are known when the library is compiled, and are packed then: strings and abbreviations.

use super::bitstream::{BitWriter, DEFINE_ABBREVIATION, ID_BITS, Run};

/// Bits in so many runs, which take one write each. Bits that don't fit fail to compile.
#[derive(Clone, Copy, Debug)]
pub struct Packed<const RUNS: usize>([Run; RUNS]);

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
    /// A letter, a digit, a dot or an underscore.
    Char6,
}

impl<const RUNS: usize> Packed<RUNS> {
    pub const EMPTY: Self = Self([Run::EMPTY; RUNS]);

    const fn push(&mut self, next: Run) {
        let mut last = RUNS - 1;
        while last > 0 && self.0[last].is_empty() {
            last -= 1;
        }
        match self.0[last].joined(next) {
            Some(run) => self.0[last] = run,
            None => self.0[last + 1] = next,
        }
    }

    /// The definitions of a block's next abbreviations.
    pub const fn abbreviations(mut abbreviations: &[&[Field]]) -> Self {
        let mut packed = Self::EMPTY;
        while let &[mut fields, ref later @ ..] = abbreviations {
            packed.push(Run::of(DEFINE_ABBREVIATION, ID_BITS).then_vbr(fields.len() as u32, 5));
            while let &[field, ref rest @ ..] = fields {
                // A bit for "literal", or else three for the encoding; then the value or the width.
                packed.push(match field {
                    Field::Literal(value) => Run::of(1, 1).then_vbr(value, 8),
                    Field::Fixed(bits) => Run::of(1 << 1, 4).then_vbr(bits, 5),
                    Field::Vbr(bits) => Run::of(2 << 1, 4).then_vbr(bits, 5),
                    Field::Array => Run::of(3 << 1, 4),
                    Field::Char6 => Run::of(4 << 1, 4),
                });
                fields = rest;
            }
            abbreviations = later;
        }
        packed
    }

    pub fn write(&self, out: &mut BitWriter) {
        self.0.iter().for_each(|&run| out.run(run));
    }
}

/// Defines the next abbreviations of a block, which take so many runs.
///
/// Where they depend on a `width`, that is an index into a table of the definitions for every width.
macro_rules! define {
    ($out:expr, $runs:literal, for $width:ident, $abbreviations:expr) => {{
        use $crate::backend::dxil::packed::{Field::*, Packed};
        let table = &const {
            let (mut table, mut $width) = ([Packed::<$runs>::EMPTY; 32], 0);
            while $width < table.len() as u32 {
                table[$width as usize] = Packed::abbreviations(&$abbreviations);
                $width += 1;
            }
            table
        };
        table[$width as usize].write($out)
    }};
    ($out:expr, $runs:literal, $abbreviations:expr) => {{
        use $crate::backend::dxil::packed::{Field::*, Packed};
        const { &Packed::<$runs>::abbreviations(&$abbreviations) }.write($out)
    }};
}
pub(super) use define;

/// Characters of `BITS` bits each.
#[derive(Clone, Copy, Debug)]
pub struct Text<const BITS: u32, const RUNS: usize> {
    characters: Packed<RUNS>,
    len: u32,
}

/// Up to 36 characters, for an array of [`Field::Char6`].
pub type Name = Text<6, 4>;
/// Up to 9 of them.
pub type Suffix = Text<6, 1>;
/// Up to `8 * RUNS` characters, for an array of [`ASCII`].
pub type Ascii<const RUNS: usize> = Text<7, RUNS>;
pub const ASCII: Field = Field::Fixed(7);

const fn char6(character: u8) -> u8 {
    match character {
        b'a'..=b'z' => character - b'a',
        b'A'..=b'Z' => character - b'A' + 26,
        b'0'..=b'9' => character - b'0' + 52,
        b'.' => 62,
        b'_' => 63,
        _ => panic!("a name has a character that six bits can't hold"),
    }
}

impl<const BITS: u32, const RUNS: usize> Text<BITS, RUNS> {
    pub const fn new(text: &str) -> Self {
        Self { characters: Packed::EMPTY, len: 0 }.then(text)
    }

    pub const fn then(self, text: &str) -> Self {
        let (mut characters, mut bytes) = (self.characters, text.as_bytes());
        while let &[byte, ref rest @ ..] = bytes {
            characters.push(Run::of(if BITS == 6 { char6(byte) } else { byte } as u32, BITS));
            bytes = rest;
        }
        Self { characters, len: self.len + text.len() as u32 }
    }

    /// Writes an array of the characters.
    pub fn write(&self, out: &mut BitWriter) {
        out.operand(self.len.into());
        self.characters.write(out);
    }

    /// Writes one array of the characters of both texts.
    pub fn write_with(&self, suffix: &Text<BITS, 1>, out: &mut BitWriter) {
        out.operand((self.len + suffix.len).into());
        self.characters.write(out);
        suffix.characters.write(out);
    }
}

/// The text of one of an enum's variants, from a table with that of each of `all`, which are in order.
macro_rules! text_of {
    ($variant:expr, $all:expr, |$each:ident| $text:expr) => {
        &(&const {
            let (mut table, mut index) = ([$crate::backend::dxil::packed::Text::new(""); $all.len()], 0);
            while index < table.len() {
                let $each = $all[index];
                assert!($each as usize == index);
                table[index] = $text;
                index += 1;
            }
            table
        })[$variant as usize]
    };
}
pub(super) use text_of;
