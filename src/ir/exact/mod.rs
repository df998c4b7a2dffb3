//! Float operations that hosts lack, made of those that they have: directed rounding, and denormals on a host that
//! flushes them. The results are IEEE 754's.

mod adjusted;
mod arithmetic;
mod denormal;
mod unpacked;
mod wide;

pub(crate) use adjusted::{adjusted_add, adjusted_pack_half};
pub(crate) use arithmetic::{add, convert, fused_multiply_add, integer_to_float, multiply, pack_half};
pub(crate) use denormal::{flush, is_tiny, lift, lift_alone, lifted_min_max, saturate};
pub(crate) use unpacked::Unpacked;

use super::Type;

/// Which neighbour stands for a number that a format cannot hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Rounding {
    NearestEven,
    Down,
    Up,
    TowardZero,
}

impl Rounding {
    /// The rounding that does to `-x` what this one does to `x`.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Down => Self::Up,
            Self::Up => Self::Down,
            symmetric => symmetric,
        }
    }
}

/// The shape of a binary float type.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub fraction_bits: u32,
    pub exponent_bits: u32,
}

impl Format {
    pub const fn of(ty: Type) -> Self {
        match ty.bits() {
            16 => Self { fraction_bits: 10, exponent_bits: 5 },
            32 => Self { fraction_bits: 23, exponent_bits: 8 },
            _ => Self { fraction_bits: 52, exponent_bits: 11 },
        }
    }

    const fn bias(self) -> u32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The bits of the sign.
    pub const fn sign(self) -> u64 {
        1 << (self.fraction_bits + self.exponent_bits)
    }

    /// The bits of the least normal number.
    pub const fn least_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    /// The bits of infinity, which are also the mask of the exponent.
    pub const fn infinity(self) -> u64 {
        self.sign() - self.least_normal()
    }

    /// The bits of 2 to the power of `exponent`, which must be a normal number.
    pub const fn power_of_two(self, exponent: i32) -> u64 {
        (self.bias().wrapping_add_signed(exponent) as u64) << self.fraction_bits
    }
}
