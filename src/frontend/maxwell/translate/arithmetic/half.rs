//! Arithmetic on pairs of 16-bit floats, lane by lane.

use super::float::{FloatMode, with_sign};
use super::{F32, Translator, U32};
use crate::frontend::maxwell::isa::{
    FloatCompare, Hadd2, HalfOutput, HalfSwizzle, Hfma2, Hmul2, Hset2, Hsetp2, Operand, Reg, Rounding,
};
use crate::ir::{Builder, Type, Value, expr};

const F16: Type = Type::F16;
const ONE: u32 = 0x3c00;

/// The low and the high lane of a source or a result.
type Lanes = [Value; 2];

impl Translator<'_> {
    pub(super) fn hadd2(&mut self, i: Hadd2) {
        let a = self.halves(i.a(), i.swizzle_a(), false, i.abs_a());
        let b = self.halves(i.b(), i.swizzle_b(), false, i.abs_b());
        let mode = FloatMode::new(i.ftz(), Rounding::NearestEven, i.saturate());
        let sums = self.each_lane([a, b], |this, terms| this.float_sum(terms, [i.neg_a(), i.neg_b()], mode));
        self.write_halves(i.dest(), i.output(), sums);
    }

    pub(super) fn hmul2(&mut self, i: Hmul2) {
        let a = self.halves(i.a(), i.swizzle_a(), i.neg_a(), i.abs_a());
        let b = self.halves(i.b(), i.swizzle_b(), i.neg_b(), i.abs_b());
        let mode = FloatMode { flush: i.flush(), rounding: Rounding::NearestEven, saturate: i.saturate() };
        let products = self.each_lane([a, b], |this, factors| this.float_product(factors, 0, mode));
        self.write_halves(i.dest(), i.output(), products);
    }

    pub(super) fn hfma2(&mut self, i: Hfma2) {
        let a = self.halves(i.a(), i.swizzle_a(), false, false);
        let b = self.halves(i.b(), i.swizzle_b(), i.neg_b(), false);
        let c = self.halves(i.c(), i.swizzle_c(), i.neg_c(), false);
        let mode = FloatMode { flush: i.flush(), rounding: Rounding::NearestEven, saturate: i.saturate() };
        let results = self.each_lane([a, b, c], |this, operands| this.float_multiply_add(operands, mode));
        self.write_halves(i.dest(), i.output(), results);
    }

    pub(super) fn hset2(&mut self, i: Hset2) {
        let a = self.halves(i.a(), i.swizzle_a(), i.neg_a(), i.abs_a());
        let b = self.halves(i.b(), i.swizzle_b(), i.neg_b(), i.abs_b());
        let [low, high] = self
            .compare_lanes(i.compare(), [a, b], i.ftz())
            .map(|holds| self.combine(holds, i.combine(), i.pred()));
        let truth = if i.as_float() { ONE } else { 0xffff };
        let result = expr!(self.ir, or(select(low, u32(truth), 0), select(high, u32({ truth << 16 }), 0)));
        self.set_reg(i.dest(), result);
    }

    pub(super) fn hsetp2(&mut self, i: Hsetp2) {
        let a = self.halves(i.a(), i.swizzle_a(), i.neg_a(), i.abs_a());
        let b = self.halves(i.b(), i.swizzle_b(), i.neg_b(), i.abs_b());
        let lanes = self.compare_lanes(i.compare(), [a, b], i.ftz());
        if i.both_lanes() {
            let both = self.ir.logical_and(lanes[0], lanes[1]);
            return self.write_predicates([i.dest_low(), i.dest_high()], both, i.combine(), i.pred());
        }
        let [low, high] = lanes.map(|holds| self.combine(holds, i.combine(), i.pred()));
        self.set_pred(i.dest_high(), high);
        self.set_pred(i.dest_low(), low);
    }

    fn compare_lanes(&mut self, compare: FloatCompare, sources: [Lanes; 2], ftz: bool) -> Lanes {
        self.each_lane(sources, |this, floats| this.compare_floats(compare, floats, ftz))
    }

    /// Applies `operation` to the low lanes and to the high ones.
    fn each_lane<const N: usize>(
        &mut self,
        sources: [Lanes; N],
        operation: impl Fn(&mut Self, [Value; N]) -> Value,
    ) -> Lanes {
        [0, 1].map(|lane| operation(self, sources.map(|source| source[lane])))
    }

    /// A source. One of single precision is rounded to a half first.
    fn halves(
        &mut self,
        source: impl Into<Operand>,
        swizzle: HalfSwizzle,
        negated: bool,
        absolute: bool,
    ) -> Lanes {
        let word = self.operand(source.into());
        let ir = &mut *self.ir;
        let lanes = match swizzle {
            HalfSwizzle::F32 => [expr!(ir, fconvert(F16, bitcast(F32, word))); 2],
            HalfSwizzle::H1H0 => unpack(ir, word),
            HalfSwizzle::H0H0 => [unpack(ir, word)[0]; 2],
            HalfSwizzle::H1H1 => [unpack(ir, word)[1]; 2],
        };
        lanes.map(|half| with_sign(ir, half, negated, absolute))
    }

    fn write_halves(&mut self, dest: Reg, output: HalfOutput, [low, high]: Lanes) {
        let lanes = match output {
            HalfOutput::F32 => return expr!(self, set_reg(dest, { self.ir.fconvert(F32, low) })),
            HalfOutput::Packed => [low, high],
            HalfOutput::MergeH0 => [low, self.halves(dest, HalfSwizzle::H1H0, false, false)[1]],
            HalfOutput::MergeH1 => [self.halves(dest, HalfSwizzle::H1H0, false, false)[0], high],
        };
        let word = expr!(self.ir, bitcast(U32, construct({ &lanes })));
        self.set_reg(dest, word);
    }
}

fn unpack(ir: &mut Builder, word: Value) -> Lanes {
    let pair = ir.bitcast(F16.vector(2), word);
    [0, 1].map(|lane| ir.extract(pair, lane))
}
