//! Computes doubles exactly with 64-bit integers, which hold their bits.
//!
//! Finite operands go through [`Unpacked`]. Where one is not finite, only the class and sign of each decide the
//! result, so the host works that out with floats that stand in for them.

use super::double_as_float::widen;
use super::{first_operands, involves};
use crate::error::{Error, Result};
use crate::ir::exact::{Format, Rounding, Unpacked};
use crate::ir::{Builder, Inst, Opcode, Relation, Type, Value, expr};
use crate::passes::{Old, Rewrite};

const F64: Type = Type::F64;
const U64: Type = Type::U64;
const FORMAT: Format = Format::of(F64);
const FRACTION_BITS: u32 = FORMAT.fraction_bits;
const FRACTION: u64 = (1 << FRACTION_BITS) - 1;
const ONE: u64 = FORMAT.power_of_two(0);
const NEAREST: Rounding = Rounding::NearestEven;

pub struct Emulate;

impl Rewrite for Emulate {
    fn constant(&mut self, ir: &mut Builder, old: &Inst) -> Value {
        ir.constant(self.phi_type(old.ty), old.constant_bits())
    }

    fn phi_type(&mut self, ty: Type) -> Type {
        if ty.scalar() == F64 { ty.as_integer() } else { ty }
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        use Opcode::*;
        if !involves(old, |ty| ty == F64) {
            return Ok(old.copy(ir));
        }
        let ([a, b, c], Inst { opcode, ty, imm, .. }) = (first_operands(old), *old.inst);
        Ok(match opcode {
            Select | Bitcast | Construct | Extract => {
                ir.instruction(opcode, self.phi_type(ty), imm, old.operands)
            }
            FNeg => negate(ir, a),
            FAbs => magnitude(ir, a),
            FAdd => add(ir, a, b),
            FSub => subtract(ir, a, b),
            FMul | FDiv => multiply_or_divide(ir, opcode, a, b),
            FFma => multiply_add(ir, a, b, c),
            FMin => choose(ir, Relation::LESS, a, b),
            FMax => choose(ir, Relation::GREATER, a, b),
            Saturate => {
                let [zero, one] = [0, ONE].map(|bits| ir.u64(bits));
                let is_positive = compare(ir, Relation::GREATER, a, zero);
                expr!(ir, select(is_positive, umin(a, one), zero))
            }
            RoundEven => round(ir, a, NEAREST),
            Floor => round(ir, a, Rounding::Down),
            Ceil => round(ir, a, Rounding::Up),
            Trunc => round(ir, a, Rounding::TowardZero),
            Frac => {
                let floor = round(ir, a, Rounding::Down);
                subtract(ir, a, floor)
            }
            IsNan => is_nan(ir, a),
            IsInf => expr!(ir, equal({ magnitude(ir, a) }, u64({ FORMAT.infinity() }))),
            FCompare => compare(ir, old.inst.immediate(), a, b),
            FConvert => convert(ir, ty, a),
            FloatToSigned | FloatToUnsigned => to_integer(ir, ty, a),
            SignedToFloat | UnsignedToFloat => {
                let number = Unpacked::of_integer(ir, a, opcode == SignedToFloat);
                pack(ir, number)
            }
            _ => return Err(Error::HostLacks("64-bit floats")),
        })
    }
}

fn unpack(ir: &mut Builder, bits: Value) -> Unpacked {
    let double = ir.bitcast(F64, bits);
    Unpacked::new(ir, double)
}

fn pack(ir: &mut Builder, number: Unpacked) -> Value {
    let double = number.round(ir, F64, NEAREST);
    ir.bits_of(double)
}

fn negate(ir: &mut Builder, a: Value) -> Value {
    expr!(ir, xor(a, u64({ FORMAT.sign() })))
}

fn magnitude(ir: &mut Builder, a: Value) -> Value {
    expr!(ir, and(a, u64({ !FORMAT.sign() })))
}

fn is_nan(ir: &mut Builder, a: Value) -> Value {
    expr!(ir, uless(u64({ FORMAT.infinity() }), { magnitude(ir, a) }))
}

fn is_finite(ir: &mut Builder, a: Value) -> Value {
    expr!(ir, uless({ magnitude(ir, a) }, u64({ FORMAT.infinity() })))
}

/// A float of the same sign that is 0, 1, infinite or a NaN, as `a` is zero, any other number, infinite or a NaN.
fn stand_in(ir: &mut Builder, a: Value) -> Value {
    let number = expr!(ir, select(is_zero({ magnitude(ir, a) }), f32({ 0.0 }), f32({ 1.0 })));
    let other = expr!(ir, select({ is_nan(ir, a) }, f32({ f32::NAN }), f32({ f32::INFINITY })));
    let size = expr!(ir, bits_of(select({ is_finite(ir, a) }, number, other)));
    let [_, high] = ir.words_of(a);
    expr!(ir, bitcast({ Type::F32 }, or(size, and(high, 0x8000_0000))))
}

/// `exact` if every operand is finite and `applies`, or else what `opcode` gives for the stand-ins.
fn finish<const N: usize>(
    ir: &mut Builder,
    opcode: Opcode,
    operands: [Value; N],
    exact: Unpacked,
    mut applies: Value,
) -> Value {
    for operand in operands {
        applies = expr!(ir, logical_and(applies, { is_finite(ir, operand) }));
    }
    let stand_ins = operands.map(|operand| stand_in(ir, operand));
    let special = ir.instruction(opcode, Type::F32, 0, &stand_ins);
    expr!(ir, select(applies, { pack(ir, exact) }, { widen(ir, special) }))
}

fn add(ir: &mut Builder, a: Value, b: Value) -> Value {
    let [x, y] = [a, b].map(|bits| unpack(ir, bits));
    let (sum, always) = (x.add(ir, y, NEAREST), ir.bool(true));
    finish(ir, Opcode::FAdd, [a, b], sum, always)
}

fn subtract(ir: &mut Builder, a: Value, b: Value) -> Value {
    let negated = negate(ir, b);
    add(ir, a, negated)
}

fn multiply_or_divide(ir: &mut Builder, opcode: Opcode, a: Value, b: Value) -> Value {
    let [x, y] = [a, b].map(|bits| unpack(ir, bits));
    let (exact, applies) = match opcode {
        Opcode::FDiv => (x.divide(ir, y), expr!(ir, is_nonzero({ magnitude(ir, b) }))),
        _ => (x.multiply(ir, y), ir.bool(true)),
    };
    finish(ir, opcode, [a, b], exact, applies)
}

fn multiply_add(ir: &mut Builder, a: Value, b: Value, c: Value) -> Value {
    let [x, y, z] = [a, b, c].map(|bits| unpack(ir, bits));
    let (sum, always) = (x.multiply(ir, y).add(ir, z, NEAREST), ir.bool(true));
    finish(ir, Opcode::FFma, [a, b, c], sum, always)
}

fn compare(ir: &mut Builder, relation: Relation, a: Value, b: Value) -> Value {
    // Magnitudes with their signs are in the numbers' order, and both zeros are one.
    let [x, y] = [a, b].map(|bits| {
        let size = magnitude(ir, bits);
        expr!(ir, select(is_negative(bits), ineg(size), size))
    });
    let is_unordered = expr!(ir, logical_or({ is_nan(ir, a) }, { is_nan(ir, b) }));
    expr!(
        ir,
        select(is_unordered, bool({ relation.contains(Relation::UNORDERED) }), scompare(relation, x, y))
    )
}

/// `a` if it stands in `relation` to `b`, or if `b` is a NaN.
fn choose(ir: &mut Builder, relation: Relation, a: Value, b: Value) -> Value {
    expr!(ir, select(logical_or({ compare(ir, relation, a, b) }, { is_nan(ir, b) }), a, b))
}

/// The power of two of a normal number's leading digit.
fn exponent(ir: &mut Builder, a: Value) -> Value {
    let [_, high] = ir.words_of(a);
    expr!(ir, isub(ubit_extract(high, 20, 11), 1023))
}

/// The whole number that `rounding` picks.
fn round(ir: &mut Builder, a: Value, rounding: Rounding) -> Value {
    let (exponent, size, is_negative) = (exponent(ir, a), magnitude(ir, a), ir.is_negative(a));
    let fraction = expr!(ir, ushr(u64(FRACTION), umin(exponent, u32(FRACTION_BITS))));
    let (increment, reaches_one) = if rounding == NEAREST {
        let is_odd = expr!(ir, is_nonzero(and(a, iadd(fraction, u64({ 1 })))));
        let increment = expr!(ir, and(iadd(ushr(fraction, 1), one_if(U64, is_odd)), fraction));
        (increment, expr!(ir, uless(u64({ FORMAT.power_of_two(-1) }), size)))
    } else {
        let goes_outward = rounding.goes_outward(ir, is_negative);
        (
            expr!(ir, select(goes_outward, fraction, u64({ 0 }))),
            expr!(ir, logical_and(goes_outward, is_nonzero(size))),
        )
    };
    let below_one = expr!(ir, or(xor(a, size), select(reaches_one, u64(ONE), u64({ 0 }))));
    expr!(ir, select(is_negative(exponent), below_one, and(iadd(a, increment), not(fraction))))
}

/// `a` as the float type `ty`, where one of the two is a double.
fn convert(ir: &mut Builder, ty: Type, a: Value) -> Value {
    match a.ty() {
        U64 => {
            let (exact, special) = (unpack(ir, a).round(ir, ty, NEAREST), stand_in(ir, a));
            expr!(ir, select({ is_finite(ir, a) }, exact, fconvert(ty, special)))
        }
        _ => {
            let (number, float) = (Unpacked::new(ir, a), ir.fconvert(Type::F32, a));
            let is_finite = expr!(ir, fcompare({ Relation::LESS }, fabs(float), f32({ f32::INFINITY })));
            expr!(ir, select(is_finite, { pack(ir, number) }, { widen(ir, float) }))
        }
    }
}

fn to_integer(ir: &mut Builder, ty: Type, a: Value) -> Value {
    let exponent = exponent(ir, a);
    let digits = expr!(ir, or(shl(a, u32({ 63 - FRACTION_BITS })), u64({ 1 << 63 })));
    let size = expr!(ir, select(uless(exponent, 64), ushr(digits, and(not(exponent), 63)), u64({ 0 })));
    let integer = expr!(ir, select(is_negative(a), ineg(size), size));
    ir.uconvert(ty, integer)
}
