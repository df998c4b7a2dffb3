//! Treating denormals otherwise than the host does.

use super::Format;
use crate::ir::{Builder, Relation, Value, expr};

/// `a`, or a zero of its sign if it is denormal.
pub(crate) fn flush(ir: &mut Builder, a: Value) -> Value {
    // The product underflows. Drivers would fold one with zero, and lose the sign.
    let least = ir.constant(a.ty(), Format::of(a.ty()).least_normal());
    expr!(ir, select({ is_tiny(ir, a) }, fmul(a, least), a))
}

/// Whether `a` is zero or denormal.
pub(crate) fn is_tiny(ir: &mut Builder, a: Value) -> Value {
    let least = ir.constant(a.ty(), Format::of(a.ty()).least_normal());
    expr!(ir, fcompare({ Relation::LESS }, fabs(a), least))
}

/// Two floats that compare, on a host that flushes, as `a` and `b` do on one that does not.
///
/// If neither is normal, each denormal becomes a normal number that is still far below 1.
pub(crate) fn lift(ir: &mut Builder, a: Value, b: Value) -> [Value; 2] {
    let lift = lift_bit(ir, a, b);
    [a, b].map(|float| {
        let bits = ir.bits_of(float);
        // Any fraction but 0 carries into the exponent. Drivers turn a plain test for 0 into one of floats.
        let carried =
            expr!(ir, iadd(bits, constant({ bits.ty() }, { Format::of(float.ty()).least_normal() - 1 })));
        expr!(ir, bitcast({ float.ty() }, or(bits, and(carried, lift))))
    })
}

/// `a`, or in place of a denormal a normal number of its sign that is still far below 1.
pub(crate) fn lift_alone(ir: &mut Builder, a: Value) -> Value {
    lift(ir, a, a)[0]
}

/// `a` clamped to [0, 1], as a host that keeps denormals does it.
pub(crate) fn saturate(ir: &mut Builder, a: Value) -> Value {
    let least = ir.constant(a.ty().as_integer(), Format::of(a.ty()).least_normal());
    expr!(ir, select(uless(bits_of(a), least), a, saturate(a)))
}

/// What `choose`, a minimum or a maximum, gives for `a` and `b` on a host that keeps denormals.
pub(crate) fn lifted_min_max(
    ir: &mut Builder,
    a: Value,
    b: Value,
    choose: impl FnOnce(&mut Builder, Value, Value) -> Value,
) -> Value {
    let [lifted_a, lifted_b] = lift(ir, a, b);
    let chosen = choose(ir, lifted_a, lifted_b);
    // The host may have flushed the one that it chose, so take the original.
    let is_a = ir.fcompare(Relation::EQUAL, chosen, lifted_a);
    ir.select(is_a, a, b)
}

/// The lowest bit of the exponent if neither float is normal, or else 0.
fn lift_bit(ir: &mut Builder, a: Value, b: Value) -> Value {
    let (format, ty) = (Format::of(a.ty()), a.ty().as_integer());
    let exponents = expr!(ir, and(or(bits_of(a), bits_of(b)), constant(ty, { format.infinity() })));
    expr!(ir, select(is_zero(exponents), constant(ty, { format.least_normal() }), constant(ty, { 0 })))
}
