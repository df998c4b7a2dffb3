//! Replaces 16-bit types with words that hold their bits, extended with zeros.
//!
//! An operation widens its operands, computes in 32 bits and narrows its result. A float has more than twice the
//! digits of a half, so rounding to one and then to the other gives what one rounding would, except after a fused
//! multiply-add or from a double. There the first rounding goes to the odd neighbour, which hides no tie.

use smallvec::SmallVec;

use super::{first_operands, involves, map_components};
use crate::error::Result;
use crate::ir::{Builder, Denormals, Inst, Opcode, Relation, Type, Value, expr};
use crate::passes::{Old, Rewrite};

const F32: Type = Type::F32;
const U32: Type = Type::U32;
const LEAST_NORMAL: f32 = 1.0 / 16_384.0;
const GREATEST: f32 = 65_504.0;

/// Which of the two types are replaced.
pub struct Widen {
    pub floats: bool,
    pub integers: bool,
}

impl Rewrite for Widen {
    fn constant(&mut self, ir: &mut Builder, old: &Inst) -> Value {
        ir.constant(self.phi_type(old.ty), old.constant_bits())
    }

    fn phi_type(&mut self, ty: Type) -> Type {
        if self.replaces(ty) { U32.vector(ty.lanes()) } else { ty }
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        let ([a, ..], inst) = (first_operands(old), old.inst);
        Ok(match inst.opcode {
            // With every packed half rounded beforehand, unpacking one gives back the float.
            Opcode::PackHalf if self.floats => pack(ir, a),
            _ if !involves(old, |ty| self.replaces(ty)) => old.copy(ir),
            Opcode::Select | Opcode::Construct | Opcode::Extract => {
                ir.instruction(inst.opcode, self.phi_type(inst.ty), inst.imm, old.operands)
            }
            Opcode::Bitcast => self.bitcast(ir, inst.ty, inst.args[0].ty(), a),
            Opcode::FNeg => expr!(ir, xor(a, 0x8000)),
            Opcode::FAbs => expr!(ir, and(a, 0x7fff)),
            Opcode::BitReverse => expr!(ir, ushr(bit_reverse(a), 16)),
            _ => self.compute(ir, old),
        })
    }
}

impl Widen {
    fn replaces(&self, ty: Type) -> bool {
        ty.bits() == 16 && if ty.is_float() { self.floats } else { self.integers }
    }

    fn compute(&self, ir: &mut Builder, old: Old) -> Value {
        use Opcode::*;
        let Inst { opcode, ty, imm, args, .. } = *old.inst;
        let is_signed = matches!(opcode, SAbs | SMin | SMax | SShr | SCompare | SConvert | SignedToFloat);
        let widen = |(&new, old): (&Value, Value)| match old.ty() {
            ty if !self.replaces(ty) => new,
            ty if ty.is_float() => map_components(ir, new, unpack),
            _ if is_signed => ir.field(new, 0, 16, true),
            _ => new,
        };
        let operands: SmallVec<[Value; 3]> = old.operands.iter().zip(args).map(widen).collect();
        let wide = if !self.replaces(ty) {
            ty
        } else if ty.is_float() {
            F32
        } else {
            U32
        };
        let result = match (opcode, &operands[..]) {
            (FConvert, &[a]) if a.ty() == Type::F64 => {
                // A float keeps only the top three bits of the low word.
                let [low, high] = ir.words_of(a);
                let odd = expr!(ir, or(and(low, 0xe000_0000), shl(umin(shl(low, 3), 1), 29)));
                expr!(ir, fconvert(F32, join_words({ Type::F64 }, odd, high)))
            }
            (FFma, &[a, b, c]) => {
                let product = ir.fmul(a, b);
                let sum = ir.fadd(product, c);
                // Knuth's two-sum.
                let share = ir.fsub(sum, product);
                let error = expr!(ir, fadd(fsub(product, fsub(sum, share)), fsub(c, share)));
                round_to_odd(ir, sum, error)
            }
            _ => ir.instruction(opcode, wide, imm, &operands),
        };
        match wide {
            _ if wide == ty => result,
            F32 => {
                let rounded = round(ir, result);
                let flushed = flush(ir, rounded);
                ir.pack_half(flushed)
            }
            _ => expr!(ir, and(result, 0xffff)),
        }
    }

    /// `value`, which stands for one of type `from`, as type `to`.
    fn bitcast(&self, ir: &mut Builder, to: Type, from: Type, value: Value) -> Value {
        let count = from.bits() as usize * from.lanes() / 16;
        let mut halves = SmallVec::<[Value; 4]>::new();
        if from.bits() == 16 {
            halves.extend((0..count as u32).map(|lane| {
                let half = ir.extract(value, lane);
                if self.replaces(from) { half } else { to_word(ir, half) }
            }));
        } else {
            let words = ir.bitcast(U32.vector(count / 2), value);
            halves.extend((0..count as u32).map(|lane| {
                expr!(ir, field(extract(words, { lane / 2 }), { lane % 2 * 16 }, { 16 }, { false }))
            }));
        }
        if to.bits() == 16 {
            let words = ir.construct(&halves);
            let from_word =
                |ir: &mut Builder, word| expr!(ir, extract(bitcast({ to.vector(2) }, word), { 0 }));
            return if self.replaces(to) { words } else { map_components(ir, words, from_word) };
        }
        let join = |pair: &[Value]| expr!(ir, bit_insert({ pair[0] }, { pair[1] }, 16, 16));
        let words: SmallVec<[Value; 2]> = halves.chunks_exact(2).map(join).collect();
        expr!(ir, bitcast(to, construct({ &words })))
    }
}

/// The bits of a value of the 16-bit type that stays.
fn to_word(ir: &mut Builder, half: Value) -> Value {
    let zero = ir.constant(half.ty(), 0);
    expr!(ir, bitcast(U32, construct({ &[half, zero] })))
}

fn pack(ir: &mut Builder, float: Value) -> Value {
    let rounded = round(ir, float);
    ir.pack_half(rounded)
}

fn unpack(ir: &mut Builder, half: Value) -> Value {
    let float = match ir.matches(half, Opcode::PackHalf) {
        Some([rounded]) => rounded,
        None => ir.unpack_half(half),
    };
    flush(ir, float)
}

/// The nearest float that a half can hold. Hosts are free to pack toward zero, so it cannot be left to them.
fn round(ir: &mut Builder, float: Value) -> Value {
    let (bits, magnitude) = (ir.bits_of(float), ir.fabs(float));
    // Adding 2^13 times the half's power of two leaves just the half's digits.
    let power = expr!(ir, umax(and(bits, 0x7f80_0000), u32({ LEAST_NORMAL.to_bits() })));
    let shifter = expr!(ir, bitcast(F32, iadd(umin(power, 0x4700_0000), u32({ 13 << 23 }))));
    let rounded = expr!(ir, fsub(fadd(magnitude, shifter), shifter));
    let overflows = expr!(ir, fcompare({ Relation::GREATER }, rounded, f32(GREATEST)));
    let rounded = expr!(ir, bits_of(select(overflows, f32({ f32::INFINITY }), rounded)));
    expr!(ir, bitcast(F32, or(rounded, and(bits, 0x8000_0000))))
}

/// `float`, or a zero of its sign if it is denormal as a half and the program flushes those.
fn flush(ir: &mut Builder, float: Value) -> Value {
    if ir.layout().denormals16 != Denormals::Flush {
        return float;
    }
    let is_tiny = expr!(ir, fcompare({ Relation::LESS }, fabs(float), f32(LEAST_NORMAL)));
    expr!(ir, select(is_tiny, bitcast(F32, and(bits_of(float), 0x8000_0000)), float))
}

/// The odd one of the floats on either side of `nearest + error`, or `nearest` if that is exact.
fn round_to_odd(ir: &mut Builder, nearest: Value, error: Value) -> Value {
    let (bits, zero) = (ir.bits_of(nearest), ir.f32(0.0));
    let is_inexact = ir.fcompare(Relation::NOT_EQUAL, error, zero);
    let is_too_large = expr!(ir, logical_xor(fcompare({ Relation::LESS }, error, zero), is_negative(bits)));
    let odd = expr!(ir, or(isub(bits, one_if(U32, is_too_large)), 1));
    expr!(ir, bitcast(F32, select(is_inexact, odd, bits)))
}
