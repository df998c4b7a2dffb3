//! The special function unit. Its results are approximations, so the host's own stand for them.

use super::{F32, Translator};
use crate::frontend::maxwell::isa::{Fchk, Mufu, MufuOp, Rro};
use crate::ir::{Builder, Type, Value, exact, expr};

/// Within this many powers of two of 1, no step of a quick division overflows or becomes denormal.
const SAFE_EXPONENT: u32 = 50;

impl Translator<'_> {
    pub(super) fn mufu(&mut self, i: Mufu) {
        let a = self.single(i.a(), i.neg_a(), i.abs_a());
        let ir = &mut *self.ir;
        let result = match i.op() {
            MufuOp::Cos => ir.cos(a),
            MufuOp::Sin => ir.sin(a),
            MufuOp::Ex2 => ir.exp2(a),
            MufuOp::Lg2 => ir.log2(a),
            MufuOp::Rcp => expr!(ir, fdiv(f32({ 1.0 }), a)),
            MufuOp::Rsq => ir.rsqrt(a),
            MufuOp::Sqrt => ir.sqrt(a),
            MufuOp::Rcp64h => expr!(ir, bitcast(F32, { reciprocal_of_high_word(ir, a) })),
            MufuOp::Rsq64h => expr!(ir, bitcast(F32, { rsqrt_of_high_word(ir, a) })),
        };
        let result = if i.saturate() { ir.saturate(result) } else { result };
        self.set_reg(i.dest(), result);
    }

    /// The host's functions reduce their own arguments, so this is a move.
    pub(super) fn rro(&mut self, i: Rro) {
        let b = self.single(i.b(), i.neg_b(), i.abs_b());
        self.set_reg(i.dest(), b);
    }

    /// The slow path is right for any operands, so it does no harm to ask for it more often than the guest would.
    pub(super) fn fchk(&mut self, i: Fchk) {
        let words = [self.reg(i.a()), self.operand(i.b())];
        let ir = &mut *self.ir;
        let [a, b] =
            words.map(|word| expr!(ir, isub(ubit_extract(word, 23, 8), u32({ 127 - SAFE_EXPONENT }))));
        let is_extreme = expr!(ir, uless(u32({ 2 * SAFE_EXPONENT }), umax(a, b)));
        self.set_pred(i.dest(), is_extreme);
    }
}

fn reciprocal_of_high_word(ir: &mut Builder, word: Value) -> Value {
    let double = expr!(ir, join_words({ Type::F64 }, 0, bits_of(word)));
    let reciprocal = expr!(ir, fdiv(f64({ 1.0 }), { exact::flush(ir, double) }));
    let reciprocal = exact::flush(ir, reciprocal);
    ir.words_of(reciprocal)[1]
}

/// Hosts may lack a root of doubles, and that of a single has enough digits.
fn rsqrt_of_high_word(ir: &mut Builder, word: Value) -> Value {
    const SIGN: u32 = 0x8000_0000;
    const INFINITY: u32 = 0x7ff0_0000;
    const NAN: u32 = 0x7fff_ffff;
    const LEAST_NORMAL: u32 = 1 << 20;
    const ONE: u32 = 1023 << 20;
    /// From the bits of a single, shifted down to a double's places, to those of the double.
    const REBIAS: u32 = (1023 - 127) << 20;

    let word = ir.bits_of(word);
    // The number is `fraction * 4^power`, with the fraction in [1, 4). `scale` is twice the power, as an exponent.
    let scale = expr!(ir, and(isub(word, u32(ONE)), u32({ !(2 * LEAST_NORMAL - 1) })));
    let fraction = expr!(ir, bitcast(F32, shl(isub(isub(word, scale), u32(REBIAS)), 3)));
    let root = expr!(ir, isub(iadd(ushr(bits_of(rsqrt(fraction)), 3), u32(REBIAS)), sshr(scale, 1)));
    let special = expr!(ir, select(equal(word, u32(INFINITY)), 0, u32(NAN)));
    let result = expr!(ir, select(uless(word, u32(INFINITY)), root, special));
    expr!(ir, select(is_zero(and(word, u32(INFINITY))), or(and(word, u32(SIGN)), u32(INFINITY)), result))
}
