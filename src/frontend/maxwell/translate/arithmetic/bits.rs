//! Bit fields, bit counts and byte permutations.

use super::Translator;
use super::shift::{shift_left, shift_right};
use crate::frontend::maxwell::isa::{Bfe, Bfi, Flo, PermuteMode, Popc, Prmt};
use crate::ir::{Builder, Opcode, Value, expr};

impl Translator<'_> {
    pub(super) fn bfe(&mut self, i: Bfe) {
        let (a, b, signed) = (self.reg(i.a()), self.operand(i.b()), i.signed());
        let ir = &mut *self.ir;
        let a = if i.reverse() { ir.bit_reverse(a) } else { a };
        let result = match constant_field(ir, b) {
            Some((offset, count)) => ir.field(a, offset, count, signed),
            None => {
                let [offset, count] = field_bytes(ir, b);
                let spare = expr!(ir, isub(32, umin(count, 32)));
                let lowered = shift_right(ir, a, offset, signed);
                let raised = ir.shl(lowered, spare);
                let field = if signed { ir.sshr(raised, spare) } else { ir.ushr(raised, spare) };
                expr!(ir, select(is_zero(count), 0, field))
            }
        };
        self.write_integer(i.dest(), result, i.sets_cc());
    }

    pub(super) fn bfi(&mut self, i: Bfi) {
        let (a, b, base) = (self.reg(i.a()), self.operand(i.b()), self.operand(i.c()));
        let ir = &mut *self.ir;
        let result = match constant_field(ir, b) {
            Some((offset, count)) => ir.with_field(base, a, offset, count),
            None => {
                let [offset, count] = field_bytes(ir, b);
                let ones = ir.u32(u32::MAX);
                let low_bits = expr!(ir, not({ shift_left(ir, ones, count) }));
                let [mask, field] = [low_bits, a].map(|word| shift_left(ir, word, offset));
                expr!(ir, xor(base, and(mask, xor(base, field))))
            }
        };
        self.write_integer(i.dest(), result, i.sets_cc());
    }

    pub(super) fn flo(&mut self, i: Flo) {
        let b = expr!(self, inverted(operand({ i.b() }), { i.invert_b() }));
        let ir = &mut *self.ir;
        let result = match ir.matches(b, Opcode::BitReverse) {
            Some([original]) if i.as_shift() && !i.signed() => ir.find_lowest_bit(original),
            _ => {
                let position =
                    if i.signed() { ir.find_signed_highest_bit(b) } else { ir.find_unsigned_highest_bit(b) };
                // The -1 that means no bit stays as it is.
                if i.as_shift() {
                    expr!(ir, select(is_negative(position), position, xor(position, 31)))
                } else {
                    position
                }
            }
        };
        self.write_integer(i.dest(), result, i.sets_cc());
    }

    pub(super) fn popc(&mut self, i: Popc) {
        let b = expr!(self, inverted(operand({ i.b() }), { i.invert_b() }));
        let count = self.ir.bit_count(b);
        self.set_reg(i.dest(), count);
    }

    pub(super) fn prmt(&mut self, i: Prmt) {
        let (words, b) = ([self.reg(i.a()), self.operand(i.c())], self.operand(i.b()));
        let ir = &mut *self.ir;
        let selector = match selectors(i.mode()) {
            None => b,
            Some([first, second]) => {
                let pair = expr!(ir, select(is_zero(and(b, 2)), u32(first), u32(second)));
                expr!(ir, ushr(pair, shl(and(b, 1), 4)))
            }
        };
        let result = match ir.as_constant(selector) {
            Some(selector) => permute(ir, words, selector as u32),
            None => (0..4).fold(words[0], |result, position| {
                let byte = picked_byte(ir, words, selector, 4 * position);
                ir.with_field(result, byte, 8 * position, 8)
            }),
        };
        self.set_reg(i.dest(), result);
    }
}

/// The offset and the width that a word describes.
fn field_bytes(ir: &mut Builder, word: Value) -> [Value; 2] {
    [0, 8].map(|offset| ir.field(word, offset, 8, false))
}

/// The same of a constant, cut to the end of a word, unless the field starts past it.
fn constant_field(ir: &Builder, word: Value) -> Option<(u32, u32)> {
    let [offset, count, ..] = ir.as_constant(word)?.to_le_bytes().map(u32::from);
    (offset < 32).then(|| (offset, count.min(32 - offset)))
}

/// The four selectors that a mode picks from with the low bits of `b`, two in each word.
fn selectors(mode: PermuteMode) -> Option<[u32; 2]> {
    match mode {
        PermuteMode::Index => None,
        PermuteMode::Forward4 => Some([0x4321_3210, 0x6543_5432]),
        PermuteMode::Backward4 => Some([0x6701_5670, 0x0123_7012]),
        PermuteMode::Replicate8 => Some([0x1111_0000, 0x3333_2222]),
        PermuteMode::EdgeClampLeft => Some([0x3211_3210, 0x3333_3222]),
        PermuteMode::EdgeClampRight => Some([0x1110_0000, 0x3210_2210]),
        PermuteMode::Replicate16 => Some([0x3232_1010, 0x3232_1010]),
    }
}

/// In a nibble of a selector: the byte is filled with its sign.
const REPLICATES_SIGN: u32 = 8;

/// The bytes that the four nibbles of `selector` pick. Neighbours that stay neighbours move together.
fn permute(ir: &mut Builder, words: [Value; 2], selector: u32) -> Value {
    let nibble = |position: u32| selector >> (4 * position) & 0xf;
    let (mut result, mut position) = (words[0], 0);
    while position < 4 {
        let first = nibble(position);
        let (word, offset) = (words[first as usize >> 2 & 1], 8 * (first & 3));
        let follows = |step: &u32| position + step < 4 && nibble(position + step) == first + step;
        let (field, length) = if first & REPLICATES_SIGN == 0 {
            (expr!(ir, ushr(word, u32(offset))), (0..4 - (first & 3)).take_while(follows).count() as u32)
        } else {
            (ir.field(word, offset + 7, 1, true), 1)
        };
        // Whatever lies above the first field is replaced by the others.
        result = if position == 0 { field } else { ir.with_field(result, field, 8 * position, 8 * length) };
        position += length;
    }
    result
}

/// A word whose low byte is the one that the nibble of `selector` at `offset` picks.
fn picked_byte(ir: &mut Builder, [low, high]: [Value; 2], selector: Value, offset: u32) -> Value {
    let lacks = |ir: &mut Builder, bit: u32| expr!(ir, is_zero(and(selector, u32({ bit << offset }))));
    let (is_low, is_plain) = (lacks(ir, 4), lacks(ir, REPLICATES_SIGN));
    let index = ir.field(selector, offset, 2, false);
    let byte = expr!(ir, sbit_extract(select(is_low, low, high), shl(index, 3), 8));
    expr!(ir, select(is_plain, byte, sshr(byte, 8)))
}
