//! Correctly rounded sums, products and conversions.

use super::unpacked::Unpacked;
use super::{Format, Rounding};
use crate::ir::{Builder, Relation, Type, Value, expr};

/// `a + b`.
pub(crate) fn add(ir: &mut Builder, a: Value, b: Value, rounding: Rounding) -> Value {
    let [x, y] = [a, b].map(|float| Unpacked::new(ir, float));
    let exact = x.add(ir, y, rounding).round(ir, a.ty(), rounding);
    let special = ir.fadd(a, b);
    unless_special(ir, &[a, b], exact, special)
}

/// `a * b * 2^scale`.
pub(crate) fn multiply(ir: &mut Builder, a: Value, b: Value, scale: i32, rounding: Rounding) -> Value {
    let [x, y] = [a, b].map(|float| Unpacked::new(ir, float));
    let exact = x.multiply(ir, y).scale(ir, scale).round(ir, a.ty(), rounding);
    let special = special_product(ir, a, b);
    unless_special(ir, &[a, b], exact, special)
}

/// `a * b + c`, rounded once.
pub(crate) fn fused_multiply_add(
    ir: &mut Builder,
    a: Value,
    b: Value,
    c: Value,
    rounding: Rounding,
) -> Value {
    let [x, y, z] = [a, b, c].map(|float| Unpacked::new(ir, float));
    let exact = x.multiply(ir, y).add(ir, z, rounding).round(ir, a.ty(), rounding);
    let exact = unless_special(ir, &[c], exact, c);
    let product = special_product(ir, a, b);
    let special = ir.fadd(product, c);
    unless_special(ir, &[a, b], exact, special)
}

/// The float `a` as the float type `ty`.
pub(crate) fn convert(ir: &mut Builder, ty: Type, a: Value, rounding: Rounding) -> Value {
    let exact = Unpacked::new(ir, a).round(ir, ty, rounding);
    let special = ir.fconvert(ty, a);
    unless_special(ir, &[a], exact, special)
}

/// The float `a` as a 16-bit float in the low half of a word.
pub(crate) fn pack_half(ir: &mut Builder, a: Value, rounding: Rounding) -> Value {
    let exact = Unpacked::new(ir, a).round_to_bits(ir, Format::of(Type::F16), rounding);
    let exact = ir.uconvert(Type::U32, exact);
    let special = expr!(ir, pack_half(fconvert({ Type::F32 }, a)));
    unless_special(ir, &[a], exact, special)
}

/// The 32- or 64-bit integer `a` as the float type `ty`, by a directed `rounding`.
pub(crate) fn integer_to_float(
    ir: &mut Builder,
    ty: Type,
    a: Value,
    signed: bool,
    rounding: Rounding,
) -> Value {
    let (format, result) = (Format::of(ty), ty.as_integer());
    let (negative, magnitude) = if signed { (ir.is_negative(a), ir.sabs(a)) } else { (ir.bool(false), a) };
    // Without the bits that don't fit, the host has nothing to round.
    let dropped = expr!(ir, smax(isub(highest_bit(magnitude), u32({ format.fraction_bits })), 0));
    let kept = expr!(ir, shl(ushr(magnitude, dropped), dropped));
    let goes_outward = rounding.goes_outward(ir, negative);
    let step = expr!(ir, one_if(result, logical_and(goes_outward, uless(kept, magnitude))));
    let rounded = expr!(ir, bitcast(ty, iadd(bits_of(unsigned_to_float(ty, kept)), step)));
    expr!(ir, select(negative, fneg(rounded), rounded))
}

/// The product where a factor is an infinity or a NaN. A denormal factor must not count as zero.
fn special_product(ir: &mut Builder, a: Value, b: Value) -> Value {
    let [a, b] = [a, b].map(|factor| super::lift_alone(ir, factor));
    ir.fmul(a, b)
}

/// `exact` if every operand is finite, or else `special`.
fn unless_special(ir: &mut Builder, operands: &[Value], exact: Value, special: Value) -> Value {
    operands.iter().fold(exact, |result, &operand| {
        let infinity = ir.constant(operand.ty(), Format::of(operand.ty()).infinity());
        expr!(ir, select(fcompare({ Relation::LESS }, fabs(operand), infinity), result, special))
    })
}
