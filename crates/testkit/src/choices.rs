//! The decisions behind one random input.

use reglaze::ir::Type;
use reglaze::ir::eval::from_f64;

#[rustfmt::skip]
const FLOATS: [f64; 16] = [
    0.0, 1.0, -1.0, 0.5, 2.0, -0.0, 1.5, -2.5, 0.1, 3.0, 255.0, -1000.25, 65504.0,
    f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
];

/// A list of numbers that a generator reads its decisions from.
///
/// A smaller number is a simpler decision, and past the end there are zeros. So proptest shrinks any input by
/// shrinking the list.
#[derive(Clone, Debug)]
pub struct Choices(std::vec::IntoIter<u32>);

impl Choices {
    /// Reads from `numbers`.
    pub fn new(numbers: Vec<u32>) -> Self {
        Self(numbers.into_iter())
    }

    /// Reads `length` numbers that follow from `seed` by SplitMix64.
    pub fn seeded(seed: u64, length: usize) -> Self {
        let number = |step: usize| {
            let state = seed.wrapping_add((step as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
            let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            ((state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
        };
        Self::new((1..=length).map(number).collect())
    }

    /// Whether only zeros are left.
    pub fn is_spent(&self) -> bool {
        self.0.len() == 0
    }

    /// Any word.
    pub fn word(&mut self) -> u32 {
        self.0.next().unwrap_or(0)
    }

    /// Any 64 bits.
    pub fn long(&mut self) -> u64 {
        u64::from(self.word()) << 32 | u64::from(self.word())
    }

    /// A number below `end`.
    pub fn below(&mut self, end: usize) -> usize {
        ((u64::from(self.word()) * end as u64) >> 32) as usize
    }

    /// True once in `times`.
    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == times - 1
    }

    /// One of `options`.
    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// The bits of a scalar, which is more often than not a small number or on an edge.
    pub fn bits(&mut self, ty: Type) -> u64 {
        let bit = |choices: &mut Self| 1_u64 << choices.below(ty.bits() as usize);
        let bits = match self.below(8) {
            _ if ty == Type::BOOL => self.below(2) as u64,
            0..4 if ty.is_float() => from_f64(ty, self.pick(&FLOATS)),
            4..7 if ty.is_float() => from_f64(ty, (self.below(4096) as f64 - 2048.0) / 64.0),
            0 | 1 => self.pick(&[0, 1, u64::MAX, 2, 16, 0xffff, 31, 32, ty.mask() >> 1, !(ty.mask() >> 1)]),
            2 | 3 => self.below(8) as u64,
            4 => bit(self),
            5 => bit(self) - 1,
            _ => self.long(),
        };
        bits & ty.mask()
    }
}
