//! Directed rounding as the host's own result, moved by one float if it lies on the wrong side of the exact one.
//!
//! It is a fraction of the size of [`arithmetic`](super::arithmetic), but treats denormals as the host does.

use super::Rounding;
use crate::ir::{Builder, Relation, Value, expr};

/// `a + b`.
pub(crate) fn adjusted_add(ir: &mut Builder, a: Value, b: Value, rounding: Rounding) -> Value {
    // Only when rounding down do terms cancel to -0.
    let sum = if rounding == Rounding::Down { expr!(ir, fneg(fsub(fneg(a), b))) } else { ir.fadd(a, b) };
    // Taking the greater term back out is exact (Dekker). With the lesser, rounding can hide an error but not make one.
    let (without_a, without_b) = (ir.fsub(sum, a), ir.fsub(sum, b));
    let bits = ir.bits_of(sum);
    let negative = ir.is_negative(bits);
    let adjusted = adjust(ir, bits, negative, rounding, |ir, side| {
        expr!(ir, logical_or(fcompare(side, without_a, b), fcompare(side, without_b, a)))
    });
    // A sum that was flushed stays zero.
    let is_zero = expr!(ir, fcompare({ Relation::EQUAL }, sum, constant({ a.ty() }, { 0 })));
    expr!(ir, select(is_zero, sum, bitcast({ a.ty() }, adjusted)))
}

/// The single `a` as a 16-bit float in the low half of a word.
pub(crate) fn adjusted_pack_half(ir: &mut Builder, a: Value, rounding: Rounding) -> Value {
    let half = ir.pack_half(a);
    let (wide, negative) = (ir.unpack_half(half), expr!(ir, is_negative(bits_of(a))));
    adjust(ir, half, negative, rounding, |ir, side| ir.fcompare(side, wide, a))
}

/// The bits of the rounded result, from those of a neighbour of the exact one, which it `lies` above or below.
fn adjust(
    ir: &mut Builder,
    bits: Value,
    negative: Value,
    rounding: Rounding,
    lies: impl Fn(&mut Builder, Relation) -> Value,
) -> Value {
    let is_wrong = match rounding {
        Rounding::Down => lies(ir, Relation::GREATER),
        Rounding::Up => lies(ir, Relation::LESS),
        Rounding::TowardZero => {
            expr!(ir, select(negative, { lies(ir, Relation::LESS) }, { lies(ir, Relation::GREATER) }))
        }
        Rounding::NearestEven => return bits,
    };
    let (goes_outward, ty) = (rounding.goes_outward(ir, negative), bits.ty());
    let step = expr!(ir, select(goes_outward, constant(ty, { 1 }), constant(ty, { u64::MAX })));
    expr!(ir, select(is_wrong, iadd(bits, step), bits))
}
