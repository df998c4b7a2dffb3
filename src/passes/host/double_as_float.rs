//! Computes with floats in place of doubles. Only where the program looks at a double's bits is one converted.

use super::{first_operands, involves, map_components};
use crate::error::Result;
use crate::ir::{Builder, Inst, Opcode, Type, Value, eval, expr};
use crate::passes::{Old, Rewrite};

const SIGN: u32 = 1 << 31;
/// The difference of the exponents' biases, and a double's highest exponent, as they stand in its high word.
const REBIAS: u32 = (1023 - 127) << 20;
const INFINITY_HIGH: u32 = 0x7ff0_0000;
const FLOAT_INFINITY: u32 = f32::INFINITY.to_bits();

pub struct Approximate;

impl Rewrite for Approximate {
    fn constant(&mut self, ir: &mut Builder, old: &Inst) -> Value {
        match old.ty {
            Type::F64 => ir.f32(eval::to_f64(old.ty, old.constant_bits()) as f32),
            ty => ir.constant(ty, old.constant_bits()),
        }
    }

    fn phi_type(&mut self, ty: Type) -> Type {
        if ty.scalar() == Type::F64 { Type::F32.vector(ty.lanes()) } else { ty }
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        let ([a, ..], Inst { opcode, ty, imm, .. }) = (first_operands(old), *old.inst);
        let new_type = self.phi_type(ty);
        Ok(match opcode {
            _ if !involves(old, |ty| ty == Type::F64) => old.copy(ir),
            Opcode::Bitcast if new_type == ty => {
                let bits = map_components(ir, a, widen);
                ir.bitcast(ty, bits)
            }
            Opcode::Bitcast => {
                let bits = ir.bitcast(ty.as_integer(), a);
                map_components(ir, bits, narrow)
            }
            _ => ir.instruction(opcode, new_type, imm, old.operands),
        })
    }
}

/// The bits of the double that equals `float`, or of a zero if that is denormal.
pub fn widen(ir: &mut Builder, float: Value) -> Value {
    let bits = ir.bits_of(float);
    let size = expr!(ir, and(bits, u32({ !SIGN })));
    let is_finite = expr!(ir, uless(size, u32(FLOAT_INFINITY)));
    let high = expr!(ir, iadd(ushr(size, 3), select(is_finite, u32(REBIAS), u32({ 2 * REBIAS }))));
    let is_tiny = expr!(ir, uless(size, u32({ f32::MIN_POSITIVE.to_bits() })));
    let high = expr!(ir, or(select(is_tiny, 0, high), and(bits, u32(SIGN))));
    expr!(ir, join_words({ Type::U64 }, select(is_tiny, 0, shl(bits, 29)), high))
}

/// The float nearest to the double with these bits, or a zero if that is denormal.
fn narrow(ir: &mut Builder, bits: Value) -> Value {
    let [low, high] = ir.words_of(bits);
    let size = expr!(ir, and(high, u32({ !SIGN })));
    let cut = expr!(ir, or(shl(isub(size, u32(REBIAS)), 3), ushr(low, 29)));
    let rounded = expr!(ir, iadd(cut, ubit_extract(low, 28, 1)));
    let is_nan = expr!(ir, uless(u32(INFINITY_HIGH), or(size, umin(low, 1))));
    let beyond = expr!(ir, select(is_nan, u32({ f32::NAN.to_bits() }), u32(FLOAT_INFINITY)));
    let size_in_range = expr!(ir, select(uless(size, u32({ REBIAS + (255 << 20) })), rounded, beyond));
    let is_tiny = expr!(ir, uless(size, u32({ REBIAS + (1 << 20) })));
    expr!(ir, bitcast({ Type::F32 }, or(select(is_tiny, 0, size_in_range), and(high, u32(SIGN)))))
}
