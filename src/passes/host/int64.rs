//! Replaces each 64-bit integer with a vector of its two words.

use super::{first_operands, involves};
use crate::error::{Error, Result};
use crate::ir::{Builder, Inst, Opcode, Relation, Type, Value, expr};
use crate::passes::{Old, Rewrite};

const U32: Type = Type::U32;
const PAIR: Type = Type::U32.vector(2);
const WORD_RANGE: f64 = 4_294_967_296.0;

/// The low word, and then the high one.
type Words = [Value; 2];

pub struct Pairs;

impl Rewrite for Pairs {
    fn constant(&mut self, ir: &mut Builder, old: &Inst) -> Value {
        let constant = ir.constant(old.ty, old.constant_bits());
        if old.ty == Type::U64 { ir.bitcast(PAIR, constant) } else { constant }
    }

    fn phi_type(&mut self, ty: Type) -> Type {
        if ty.scalar() == Type::U64 { U32.vector(2 * ty.lanes()) } else { ty }
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        use Opcode::*;
        if !involves(old, |ty| ty == Type::U64) {
            return Ok(old.copy(ir));
        }
        let (Inst { opcode, ty, imm, .. }, [first, second, third]) = (*old.inst, first_operands(old));
        if ty.scalar() == Type::U64 && ty.lanes() > 2 {
            return Err(Error::HostLacks("vectors of more than two 64-bit integers"));
        }
        let [a, b, c] = [first, second, third].map(|value| match value.ty() {
            PAIR => [0, 1].map(|half| ir.extract(value, half)),
            _ => [value; 2],
        });
        let words = match opcode {
            Select | And | Or | Xor | Not => return Ok(ir.instruction(opcode, PAIR, imm, old.operands)),
            Bitcast => return Ok(ir.bitcast(self.phi_type(ty), first)),
            Construct => return Ok(ir.construct([a, b].as_flattened())),
            Extract => [0, 1].map(|half| ir.extract(first, 2 * imm + half)),
            IAdd => add(ir, a, b),
            ISub => subtract(ir, a, b),
            IMul => multiply(ir, a, b),
            SMad | UMad => {
                let product = multiply(ir, a, b);
                add(ir, product, c)
            }
            INeg => negate(ir, a),
            SAbs => magnitude(ir, a),
            SMin | SMax | UMin | UMax => {
                let relation = if matches!(opcode, SMin | UMin) { Relation::LESS } else { Relation::GREATER };
                let is_first = compare(ir, relation, matches!(opcode, SMin | SMax), a, b);
                select(ir, is_first, a, b)
            }
            Shl | UShr | SShr => shift(ir, opcode, a, second),
            BitReverse => [a[1], a[0]].map(|word| ir.bit_reverse(word)),
            // The OR leaves -1 as it is, and -1 loses an unsigned minimum.
            FindLowestBit => {
                return Ok(expr!(ir, umin(find_lowest_bit({ a[0] }), or(find_lowest_bit({ a[1] }), 32))));
            }
            SCompare | UCompare => return Ok(compare(ir, old.inst.immediate(), opcode == SCompare, a, b)),
            UConvert | SConvert if ty != Type::U64 => return Ok(ir.instruction(opcode, ty, 0, &[a[0]])),
            UConvert | SConvert => {
                let low = ir.instruction(opcode, U32, 0, &[first]);
                [low, if opcode == SConvert { expr!(ir, sshr(low, 31)) } else { ir.u32(0) }]
            }
            FloatToSigned | FloatToUnsigned => from_float(ir, first, opcode == FloatToSigned),
            SignedToFloat | UnsignedToFloat => return Ok(to_float(ir, ty, a, opcode == SignedToFloat)),
            _ => return Err(Error::HostLacks("64-bit integers")),
        };
        Ok(ir.construct(&words))
    }
}

fn select(ir: &mut Builder, condition: Value, a: Words, b: Words) -> Words {
    [0, 1].map(|half| ir.select(condition, a[half], b[half]))
}

fn add(ir: &mut Builder, [a, a_high]: Words, [b, b_high]: Words) -> Words {
    let low = ir.iadd(a, b);
    [low, expr!(ir, iadd(iadd(a_high, b_high), one_if(U32, uless(low, b))))]
}

fn subtract(ir: &mut Builder, [a, a_high]: Words, [b, b_high]: Words) -> Words {
    [ir.isub(a, b), expr!(ir, isub(isub(a_high, b_high), one_if(U32, uless(a, b))))]
}

fn multiply(ir: &mut Builder, [a, a_high]: Words, [b, b_high]: Words) -> Words {
    [ir.imul(a, b), expr!(ir, iadd(umul_high(a, b), iadd(imul(a, b_high), imul(a_high, b))))]
}

fn negate(ir: &mut Builder, a: Words) -> Words {
    let zero = ir.u32(0);
    subtract(ir, [zero; 2], a)
}

fn magnitude(ir: &mut Builder, a: Words) -> Words {
    let (is_negative, negated) = (ir.is_negative(a[1]), negate(ir, a));
    select(ir, is_negative, negated, a)
}

/// The high words decide, unless they are equal.
fn compare(
    ir: &mut Builder,
    relation: Relation,
    signed: bool,
    [a, a_high]: Words,
    [b, b_high]: Words,
) -> Value {
    let by_low = ir.ucompare(relation, a, b);
    let by_high = match (relation - Relation::EQUAL, signed) {
        (strict, true) => ir.scompare(strict, a_high, b_high),
        (strict, false) => ir.ucompare(strict, a_high, b_high),
    };
    expr!(ir, select(equal(a_high, b_high), by_low, by_high))
}

fn shift(ir: &mut Builder, opcode: Opcode, [low, high]: Words, count: Value) -> Words {
    // Bits leave the `source` word and enter the `target` one.
    let (source, target, along, against) = match opcode {
        Opcode::Shl => (low, high, Opcode::Shl, Opcode::UShr),
        _ => (high, low, Opcode::UShr, Opcode::Shl),
    };
    let shifted = |ir: &mut Builder, opcode, word, count| ir.instruction(opcode, U32, 0, &[word, count]);
    let (within, is_long) = (expr!(ir, and(count, 31)), expr!(ir, is_nonzero(and(count, 32))));
    let crossing = match ir.as_constant(within) {
        Some(0) => within,
        Some(within) => {
            let rest = ir.u32(32 - within as u32);
            shifted(ir, against, source, rest)
        }
        // In two steps, since one of 32 is unspecified.
        None => {
            let steps = [ir.u32(1), expr!(ir, xor(within, 31))];
            steps.into_iter().fold(source, |word, step| shifted(ir, against, word, step))
        }
    };
    let (moved, kept) = (shifted(ir, opcode, source, within), shifted(ir, along, target, within));
    let fill = if opcode == Opcode::SShr { expr!(ir, sshr(high, 31)) } else { ir.u32(0) };
    let (source, target) =
        (ir.select(is_long, fill, moved), expr!(ir, select(is_long, moved, or(kept, crossing))));
    if opcode == Opcode::Shl { [source, target] } else { [target, source] }
}

fn float_constant(ir: &mut Builder, ty: Type, value: f64) -> Value {
    ir.constant(ty, crate::ir::eval::from_f64(ty, value))
}

fn from_float(ir: &mut Builder, float: Value, signed: bool) -> Words {
    let ty = if float.ty() == Type::F64 { Type::F64 } else { Type::F32 };
    let float = ir.fconvert(ty, float);
    let [zero, up, down] = [0.0, WORD_RANGE, WORD_RANGE.recip()].map(|value| float_constant(ir, ty, value));
    // Each step is exact: it scales by a power of two, or keeps some of the digits.
    let size = ir.fabs(float);
    let high = expr!(ir, trunc(fmul(size, down)));
    let low = expr!(ir, fsub(size, fmul(high, up)));
    let words = [low, high].map(|part| ir.float_to_unsigned(U32, part));
    if !signed {
        return words;
    }
    let (is_negative, negated) = (ir.fcompare(Relation::LESS, float, zero), negate(ir, words));
    select(ir, is_negative, negated, words)
}

fn to_float(ir: &mut Builder, ty: Type, a: Words, signed: bool) -> Value {
    let words @ [low, high] = if signed { magnitude(ir, a) } else { a };
    let size = if ty == Type::F64 {
        expr!(ir, fadd(fmul(unsigned_to_float(ty, high), f64(WORD_RANGE)), unsigned_to_float(ty, low)))
    } else {
        // The top 32 bits round as the whole does, if their lowest tells whether any bit below is set.
        let dropped = expr!(ir, iadd(find_unsigned_highest_bit(high), 1));
        let [top, _] = shift(ir, Opcode::UShr, words, dropped);
        let is_inexact = expr!(ir, uless(find_lowest_bit(low), dropped));
        let scale = expr!(ir, bitcast({ Type::F32 }, shl(iadd(dropped, 127), 23)));
        let float =
            expr!(ir, fmul(unsigned_to_float({ Type::F32 }, or(top, one_if(U32, is_inexact))), scale));
        ir.fconvert(ty, float)
    };
    if signed { expr!(ir, select(is_negative({ a[1] }), fneg(size), size)) } else { size }
}
