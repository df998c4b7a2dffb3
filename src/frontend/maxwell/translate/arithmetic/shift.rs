//! Shifts. The guest's counts are clamped or wrapped, where the host's must be in range.

use super::Translator;
use crate::error::Result;
use crate::frontend::maxwell::isa::{FunnelWidth, Shf, Shl, Shr, WidePart};
use crate::ir::{Builder, Value, expr};

impl Translator<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn shl(&mut self, i: Shl) -> Result<()> {
        if i.extended() {
            return Err(self.unsupported("SHL.X"));
        }
        let (a, count) = (self.reg(i.a()), self.operand(i.b()));
        let result =
            if i.wrap() { expr!(self.ir, shl(a, and(count, 31))) } else { shift_left(self.ir, a, count) };
        self.write_integer(i.dest(), result, i.sets_cc());
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn shr(&mut self, i: Shr) -> Result<()> {
        if i.part() != WidePart::None {
            return Err(self.unsupported("SHR.X or SHR.XHI"));
        }
        let (a, count) = (self.reg(i.a()), self.operand(i.b()));
        let a = if i.reverse() { self.ir.bit_reverse(a) } else { a };
        let count = if i.wrap() { expr!(self.ir, and(count, 31)) } else { count };
        let result = shift_right(self.ir, a, count, i.signed());
        self.write_integer(i.dest(), result, i.sets_cc());
        Ok(())
    }

    pub(super) fn shf(&mut self, i: Shf) -> Result<()> {
        if i.extended() {
            return Err(self.unsupported("SHF.X or SHF.XHI"));
        }
        let (low, count, high) = (self.reg(i.a()), self.operand(i.b()), self.reg(i.c()));
        let ir = &mut *self.ir;
        let (width, signed) =
            (if i.width() == FunnelWidth::Bits32 { 32 } else { 64 }, i.width() == FunnelWidth::S64);
        let count = if i.wrap() {
            expr!(ir, and(count, u32({ width - 1 })))
        } else {
            expr!(ir, umin(count, u32(width)))
        };
        let result = if i.left() {
            let zero = ir.u32(0);
            funnel(ir, [high, low, zero], count, true)
        } else if i.high() {
            shift_right(ir, high, count, signed)
        } else {
            let fill = if signed { expr!(ir, sshr(high, 31)) } else { ir.u32(0) };
            funnel(ir, [low, high, fill], count, false)
        };
        self.write_integer(i.dest(), result, i.sets_cc());
        Ok(())
    }
}

/// `a << count`, for any count.
#[inline]
pub(super) fn shift_left(ir: &mut Builder, a: Value, count: Value) -> Value {
    let shifted = ir.shl(a, count);
    zero_if_too_far(ir, shifted, count)
}

/// `a >> count`, for any count.
#[inline]
pub(super) fn shift_right(ir: &mut Builder, a: Value, count: Value, signed: bool) -> Value {
    if signed {
        let count = if is_in_range(ir, count) { count } else { expr!(ir, umin(count, 31)) };
        return ir.sshr(a, count);
    }
    let shifted = ir.ushr(a, count);
    zero_if_too_far(ir, shifted, count)
}

#[inline]
fn zero_if_too_far(ir: &mut Builder, shifted: Value, count: Value) -> Value {
    if is_in_range(ir, count) { shifted } else { expr!(ir, select(uless(count, 32), shifted, 0)) }
}

#[inline]
fn is_in_range(ir: &Builder, count: Value) -> bool {
    ir.as_constant(count).unwrap_or_else(|| ir.possible_bits(count)) < 32
}

/// The high word of `high:low << count`, for a count below 32.
pub(super) fn funnel_left(ir: &mut Builder, [low, high]: [Value; 2], count: u32) -> Value {
    if count == 0 { high } else { expr!(ir, or(shl(high, u32(count)), ushr(low, u32({ 32 - count })))) }
}

/// Shifts `word` by up to 64, while the bits of `next` and then those of `fill` move in.
fn funnel(ir: &mut Builder, [word, next, fill]: [Value; 3], count: Value, left: bool) -> Value {
    if let Some(count @ 1..32) = ir.as_constant(count) {
        let count = count as u32;
        return if left {
            funnel_left(ir, [next, word], count)
        } else {
            funnel_left(ir, [word, next], 32 - count)
        };
    }
    let (is_near, is_partial) = (expr!(ir, uless(count, 32)), expr!(ir, uless(count, 64)));
    let leaving = expr!(ir, select(is_near, word, select(is_partial, next, fill)));
    let entering = ir.select(is_near, next, fill);
    // Two steps keep the opposite shift below 32.
    let count = expr!(ir, and(count, 31));
    let rest = expr!(ir, xor(count, 31));
    if left {
        expr!(ir, or(shl(leaving, count), ushr(ushr(entering, 1), rest)))
    } else {
        expr!(ir, or(ushr(leaving, count), shl(shl(entering, 1), rest)))
    }
}
