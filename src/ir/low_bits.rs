//! What is known of the low bits of an integer, such as that an index is a multiple of 4.

use super::{Code, Opcode, Value};

/// How many definitions deep the search goes.
const DEPTH: u32 = 6;

/// The lowest `count` bits of a 32-bit integer.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub(crate) struct LowBits {
    pub count: u32,
    /// Those above `count` mean nothing.
    pub bits: u32,
}

impl LowBits {
    /// Whether the integer can be `number`.
    pub fn allow(self, number: u32) -> bool {
        (number ^ self.bits).trailing_zeros() >= self.count
    }

    /// The number of low bits that are known to be 0.
    pub fn zeros(self) -> u32 {
        self.bits.trailing_zeros().min(self.count)
    }

    /// The remainder by a power of two, if that is known.
    pub fn remainder(self, modulus: u32) -> Option<u32> {
        (self.count >= modulus.ilog2()).then_some(self.bits % modulus)
    }
}

impl Code {
    /// The known low bits of a 32-bit integer.
    pub(crate) fn low_bits(&self, value: Value) -> LowBits {
        self.low_bits_within(value, DEPTH)
    }

    #[inline]
    fn low_bits_within(&self, value: Value, depth: u32) -> LowBits {
        match self.constant(value) {
            Some(bits) => LowBits { count: 32, bits: bits as u32 },
            None => self.low_bits_of_result(value, depth),
        }
    }

    fn low_bits_of_result(&self, value: Value, depth: u32) -> LowBits {
        use Opcode::*;
        let def = &self[value];
        if depth == 0
            || !matches!(
                def.opcode,
                IAdd | ISub | IMul | And | Or | Shl | UShr | SShr | UBitExtract | SBitExtract
            )
        {
            return LowBits::default();
        }
        let (a, b) =
            (self.low_bits_within(def.args[0], depth - 1), self.low_bits_within(def.args[1], depth - 1));
        let both = a.count.min(b.count);
        let (count, bits) = match def.opcode {
            IAdd => (both, a.bits.wrapping_add(b.bits)),
            ISub => (both, a.bits.wrapping_sub(b.bits)),
            Or => (both, a.bits | b.bits),
            IMul if both > a.zeros() + b.zeros() => (both, a.bits.wrapping_mul(b.bits)),
            IMul => (a.zeros() + b.zeros(), 0),
            And if both > a.zeros().max(b.zeros()) => (both, a.bits & b.bits),
            And => (a.zeros().max(b.zeros()), 0),
            _ if b.count < 32 || b.bits >= 32 => (0, 0),
            Shl => (a.count + b.bits, a.bits << b.bits),
            UShr | SShr => (a.count.saturating_sub(b.bits), a.bits >> b.bits),
            _ => {
                let width = self.constant(def.args[2]).unwrap_or(0) as u32;
                (a.count.saturating_sub(b.bits).min(width), a.bits >> b.bits)
            }
        };
        LowBits { count: count.min(32), bits }
    }
}
