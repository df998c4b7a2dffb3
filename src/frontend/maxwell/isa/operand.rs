//! The types of operands, and the layouts that most instructions share.

use super::bits::{Bits, bit, bits, fixed};
use super::description::{FieldType, Kind};

/// A 32-bit register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(pub u8);

impl Reg {
    /// `RZ`, which reads as zero and drops what is written to it.
    pub const ZERO: Self = Self(255);

    /// Whether this is `RZ`.
    #[inline]
    pub const fn is_zero(self) -> bool {
        self.0 == Self::ZERO.0
    }

    /// The register that holds word `n` of a vector that starts here. Every word of `RZ` is `RZ`.
    #[inline]
    pub const fn offset(self, n: u8) -> Self {
        Self(self.0.saturating_add(n))
    }
}

/// A predicate register, or its negation. A destination is never negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pred {
    /// 0 to 6, or 7 for `PT`.
    pub index: u8,
    /// Whether the register's opposite is meant.
    pub negated: bool,
}

impl Pred {
    /// `PT`, which reads as true and drops what is written to it.
    pub const TRUE: Self = Self { index: 7, negated: false };
    /// `!PT`.
    pub const FALSE: Self = Self { index: 7, negated: true };
}

/// A source that differs between the forms of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A register.
    Reg(Reg),
    /// A word of a constant buffer.
    Constant {
        /// The buffer, below 32. Only 18 exist.
        slot: u8,
        /// In bytes, a multiple of 4.
        offset: u16,
    },
    /// The 32 bits that the instruction sees: an integer extended by its sign, a float, two halves,
    /// or the high word of a double whose low word is zero.
    Immediate(u32),
}

/// Where a branch goes. `BRX` and `JMX` add a register to the address, or to the constant's offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Bytes from the address after the instruction.
    Relative(i32),
    /// Bytes from the start of the code segment.
    Absolute(u32),
    /// The displacement or address is in a constant buffer.
    Constant {
        /// The buffer.
        slot: u8,
        /// In bytes.
        offset: u16,
    },
}

impl Target {
    /// The address reached from the instruction at `address`, unless it is in a constant buffer.
    /// It may be that of a scheduling word, which stands for the instruction after it.
    #[inline]
    pub const fn resolve(self, address: u32) -> Option<u32> {
        match self {
            Self::Relative(offset) => Some(address.wrapping_add(8).wrapping_add_signed(offset)),
            Self::Absolute(target) => Some(target),
            Self::Constant { .. } => None,
        }
    }
}

// The raw values of `RZ` and `PT`.
pub(super) const RAW_RZ: u64 = Reg::ZERO.0 as u64;
pub(super) const RAW_PT: u64 = Pred::TRUE.index as u64;

// The raw value of an `Operand` or a `Target` has its variant above the low 32 bits.
pub(super) const CONSTANT_TAG: u64 = 1 << 32;
pub(super) const IMMEDIATE_TAG: u64 = 2 << 32;

macro_rules! field_types {
    ($($type:ty: $kind:ident, |$raw:ident| $value:expr;)*) => {$(
        impl FieldType for $type {
            const KIND: Kind = Kind::$kind;
            #[inline(always)]
            fn from_raw($raw: u64) -> Self {
                $value
            }
        }
    )*};
}

field_types! {
    bool: Flag, |raw| raw != 0;
    u8: Unsigned, |raw| raw as u8;
    u32: Unsigned, |raw| raw as u32;
    i32: Signed, |raw| raw as i32;
    Reg: Reg, |raw| Reg(raw as u8);
    Pred: Pred, |raw| Pred { index: raw as u8 & 7, negated: raw & 8 != 0 };
    Operand: Operand, |raw| if raw & CONSTANT_TAG != 0 {
        Operand::Constant { slot: (raw >> 16) as u8, offset: raw as u16 }
    } else if raw & IMMEDIATE_TAG != 0 {
        Operand::Immediate(raw as u32)
    } else {
        Operand::Reg(Reg(raw as u8))
    };
    Target: Target, |raw| if raw & CONSTANT_TAG != 0 {
        Target::Constant { slot: (raw >> 16) as u8 & 31, offset: raw as u16 }
    } else if raw & IMMEDIATE_TAG != 0 {
        Target::Absolute(raw as u32)
    } else {
        Target::Relative(raw as i32)
    };
}

pub(super) const fn reg(position: u8) -> Bits {
    bits(position, 8)
}

/// A predicate with its negation in the next bit.
pub(super) const fn pred(position: u8) -> Bits {
    bits(position, 4)
}

/// A predicate that cannot be negated.
pub(super) const fn plain_pred(position: u8) -> Bits {
    bits(position, 3)
}

/// A predicate whose index is stored inverted, so that zero means `PT`.
pub(super) const fn inverted_pred(position: u8) -> Bits {
    plain_pred(position).flip(RAW_PT)
}

/// Makes an [`Operand::Immediate`] of a value.
pub(super) const fn immediate(value: Bits) -> Bits {
    value.flip(IMMEDIATE_TAG)
}

pub(super) const NO: Bits = fixed(0);
pub(super) const YES: Bits = fixed(1);
pub(super) const RZ: Bits = fixed(RAW_RZ);
pub(super) const PT: Bits = fixed(RAW_PT);

pub(super) const GUARD: Bits = pred(16);
pub(super) const DEST: Bits = reg(0);
pub(super) const REG_A: Bits = reg(8);
pub(super) const REG_B: Bits = reg(20);
pub(super) const REG_C: Bits = reg(39);
pub(super) const SETS_CC: Bits = bit(47);

pub(super) const CONSTANT: Bits = fixed(CONSTANT_TAG).and(20, 14, 2).and(34, 5, 16);
pub(super) const INT20: Bits = immediate(bits(20, 19).and(56, 1, 19).signed(20));
pub(super) const FLOAT20: Bits = fixed(IMMEDIATE_TAG).and(20, 19, 12).and(56, 1, 31);
pub(super) const HALVES10: Bits = fixed(IMMEDIATE_TAG).and(20, 10, 6).and(30, 9, 22).and(56, 1, 31);
pub(super) const IMM16: Bits = immediate(bits(20, 16));
pub(super) const IMM32: Bits = immediate(bits(20, 32));

const TARGET_IN_CONSTANT: Bits = fixed(0).and(5, 1, 32);
pub(super) const RELATIVE: Bits = TARGET_IN_CONSTANT.and(20, 24, 0).signed(24);
pub(super) const ABSOLUTE: Bits = immediate(TARGET_IN_CONSTANT.and(20, 32, 0));
