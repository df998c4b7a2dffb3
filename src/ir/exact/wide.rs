//! Unsigned integers of 64 or 128 bits.

use crate::ir::{Builder, Type, Value, expr};

const U64: Type = Type::U64;

/// One or two 64-bit limbs. The operands of a method have the same number.
#[derive(Clone, Copy)]
pub(super) struct Wide {
    pub high: Option<Value>,
    pub low: Value,
}

impl Wide {
    pub fn narrow(low: Value) -> Self {
        Self { high: None, low }
    }

    pub fn bits(self) -> u32 {
        if self.high.is_some() { 128 } else { 64 }
    }

    /// The whole product of two limbs of up to 63 bits.
    pub fn product(ir: &mut Builder, a: Value, b: Value) -> Self {
        let [[a0, a1], [b0, b1]] =
            [a, b].map(|limb| [expr!(ir, and(limb, u64({ 0xffff_ffff }))), expr!(ir, ushr(limb, 32))]);
        let middle = expr!(ir, iadd(iadd(imul(a0, b1), imul(a1, b0)), ushr(imul(a0, b0), 32)));
        Self { high: Some(expr!(ir, iadd(imul(a1, b1), ushr(middle, 32)))), low: ir.imul(a, b) }
    }

    pub fn select(ir: &mut Builder, condition: Value, a: Self, b: Self) -> Self {
        let high = a.high.zip(b.high).map(|(a, b)| ir.select(condition, a, b));
        Self { high, low: ir.select(condition, a.low, b.low) }
    }

    pub fn less(self, ir: &mut Builder, other: Self) -> Value {
        let low = ir.uless(self.low, other.low);
        self.high.zip(other.high).map_or(low, |(a, b)| expr!(ir, select(equal(a, b), low, uless(a, b))))
    }

    pub fn add(self, ir: &mut Builder, other: Self) -> Self {
        let low = ir.iadd(self.low, other.low);
        let high = self.high.zip(other.high);
        Self {
            high: high.map(|(a, b)| expr!(ir, iadd(iadd(a, b), one_if(U64, uless(low, { self.low }))))),
            low,
        }
    }

    pub fn subtract(self, ir: &mut Builder, other: Self) -> Self {
        let high = self.high.zip(other.high);
        let high =
            high.map(|(a, b)| expr!(ir, isub(isub(a, b), one_if(U64, uless({ self.low }, { other.low })))));
        Self { high, low: ir.isub(self.low, other.low) }
    }

    /// The position of the highest set bit, or -1 for 0.
    pub fn highest_bit(self, ir: &mut Builder) -> Value {
        let Some(high) = self.high else { return ir.highest_bit(self.low) };
        let is_short = ir.is_zero(high);
        expr!(ir, iadd(highest_bit(select(is_short, { self.low }, high)), select(is_short, 0, 64)))
    }

    /// `count` is below the width.
    pub fn shift_left(self, ir: &mut Builder, count: Value) -> Self {
        let Some(high) = self.high else { return Self::narrow(ir.shl(self.low, count)) };
        let (is_near, count) = (expr!(ir, uless(count, 64)), expr!(ir, and(count, 63)));
        let low = ir.shl(self.low, count);
        let high = expr!(ir, or(shl(high, count), ushr(ushr({ self.low }, 1), xor(count, 63))));
        Self { high: Some(ir.select(is_near, high, low)), low: expr!(ir, select(is_near, low, u64({ 0 }))) }
    }

    /// Shifts right by a `count` below the width, and sets the lowest bit if any set bit is lost.
    pub fn shift_right_sticky(self, ir: &mut Builder, count: Value) -> Self {
        let Some(high) = self.high else {
            let low = ir.ushr(self.low, count);
            return Self::narrow(expr!(ir, or(low, one_if(U64, uless(shl(low, count), { self.low })))));
        };
        let moved = Self { high: Some(ir.u64(0)), low: self.sticky_top(ir) };
        let is_near = expr!(ir, uless(count, 64));
        let (near, count) = (Self::select(ir, is_near, self, moved), expr!(ir, and(count, 63)));
        let high = near.high.unwrap_or(high);
        let low = Self::narrow(near.low).shift_right_sticky(ir, count).low;
        Self { high: Some(ir.ushr(high, count)), low: expr!(ir, or(low, shl(shl(high, 1), xor(count, 63)))) }
    }

    /// The top limb, with its lowest bit set if the other is not 0.
    pub fn sticky_top(self, ir: &mut Builder) -> Value {
        self.high.map_or(self.low, |high| expr!(ir, or(high, one_if(U64, is_nonzero({ self.low })))))
    }
}
