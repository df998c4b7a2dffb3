//! Comparisons, and the instructions that choose by one.

use super::denormals::{Treatment, Work};
use super::flags::Flags;
use super::{F32, Translator};
use crate::frontend::maxwell::isa::{
    BoolOp, Cset, Csetp, Dmnmx, Dset, Dsetp, Fcmp, FloatCompare, Fmnmx, Fset, Fsetp, Icmp, Imnmx, IntCompare,
    Iset, Isetp, Pred, Pset, Psetp, Reg, WidePart,
};
use crate::ir::{Builder, Opcode, Relation, Value, exact, expr};

impl Translator<'_> {
    pub(super) fn iset(&mut self, i: Iset) {
        let words = [self.reg(i.a()), self.operand(i.b())];
        let holds = self.compare_words(i.compare(), words, i.signed(), i.extended());
        let holds = self.combine(holds, i.combine(), i.pred());
        self.write_boolean(i.dest(), holds, i.as_float(), i.sets_cc());
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn isetp(&mut self, i: Isetp) {
        let words = [self.reg(i.a()), self.operand(i.b())];
        let holds = self.compare_words(i.compare(), words, i.signed(), i.extended());
        self.write_predicates([i.dest(), i.dest_opposite()], holds, i.combine(), i.pred());
    }

    pub(super) fn icmp(&mut self, i: Icmp) {
        let (a, b, c) = (self.reg(i.a()), self.operand(i.b()), self.operand(i.c()));
        let holds = expr!(self.ir, compare({ relation(i.compare()) }, c, 0, { i.signed() }));
        let result = self.ir.select(holds, a, b);
        self.set_reg(i.dest(), result);
    }

    pub(super) fn imnmx(&mut self, i: Imnmx) {
        let words = [self.reg(i.a()), self.operand(i.b())];
        if i.part() != WidePart::None {
            return self.wide_min_max(i, words);
        }
        let result =
            self.min_or_max(i.wants_min(), |ir, wants_min| ir.min_or_max(words, i.signed(), wants_min));
        self.write_integer(i.dest(), result, i.sets_cc());
    }

    /// One word of a wider number, from the top down. The flags say whether `a` is still equal, or else less.
    fn wide_min_max(&mut self, i: Imnmx, [a, b]: [Value; 2]) {
        let (above, wants_min, is_top) = (self.flags(), self.pred(i.wants_min()), i.part() == WidePart::High);
        let ir = &mut *self.ir;
        let mut is_less = ir.compare(Relation::LESS, a, b, i.signed());
        if !is_top {
            is_less = expr!(ir, select({ above.is_zero(ir) }, is_less, { above.is_negative(ir) }));
        }
        let result = expr!(ir, select(logical_xor(is_less, wants_min), b, a));
        if i.sets_cc() {
            let sign = ir.all_ones_if(is_less);
            let flags = Flags { zero: ir.xor(a, b), ..Flags::of(ir, sign) };
            self.set_flags(flags, !is_top);
        }
        self.set_reg(i.dest(), result);
    }

    pub(super) fn pset(&mut self, i: Pset) {
        let holds = expr!(
            self,
            combine(combine(pred({ i.a() }), { i.op() }, { i.b() }), { i.combine() }, { i.pred() })
        );
        self.write_boolean(i.dest(), holds, i.as_float(), i.sets_cc());
    }

    pub(super) fn psetp(&mut self, i: Psetp) {
        let holds = expr!(self, combine(pred({ i.a() }), { i.op() }, { i.b() }));
        self.write_predicates([i.dest(), i.dest_opposite()], holds, i.combine(), i.pred());
    }

    pub(super) fn cset(&mut self, i: Cset) {
        let holds = expr!(self, combine(test_flags({ i.condition() }), { i.combine() }, { i.pred() }));
        self.write_boolean(i.dest(), holds, i.as_float(), i.sets_cc());
    }

    pub(super) fn csetp(&mut self, i: Csetp) {
        let holds = self.test_flags(i.condition());
        self.write_predicates([i.dest(), i.dest_opposite()], holds, i.combine(), i.pred());
    }

    pub(super) fn fset(&mut self, i: Fset) {
        let floats = [self.single(i.a(), i.neg_a(), i.abs_a()), self.single(i.b(), i.neg_b(), i.abs_b())];
        let holds = self.compare_floats(i.compare(), floats, i.ftz());
        let holds = self.combine(holds, i.combine(), i.pred());
        self.write_boolean(i.dest(), holds, i.as_float(), i.sets_cc());
    }

    pub(super) fn fsetp(&mut self, i: Fsetp) {
        let floats = [self.single(i.a(), i.neg_a(), i.abs_a()), self.single(i.b(), i.neg_b(), i.abs_b())];
        let holds = self.compare_floats(i.compare(), floats, i.ftz());
        self.write_predicates([i.dest(), i.dest_opposite()], holds, i.combine(), i.pred());
    }

    pub(super) fn fcmp(&mut self, i: Fcmp) {
        let (a, b, floats) = (self.reg(i.a()), self.operand(i.b()), [self.foperand(i.c()), self.ir.f32(0.0)]);
        let holds = self.compare_floats(i.compare(), floats, i.ftz());
        let result = self.ir.select(holds, a, b);
        self.set_reg(i.dest(), result);
    }

    pub(super) fn fmnmx(&mut self, i: Fmnmx) {
        let floats = [self.single(i.a(), i.neg_a(), i.abs_a()), self.single(i.b(), i.neg_b(), i.abs_b())];
        let treatment = self.denormal_treatment(F32, i.ftz(), Work::Ordering);
        let [a, b] = treatment.flushed(self.ir, floats);
        let result = self.min_or_max(i.wants_min(), |ir, wants_min| {
            if let Some(clamped) =
                unit_clamp(ir, a, b).filter(|_| wants_min && treatment == Treatment::Native)
            {
                return ir.saturate(clamped);
            }
            let choose = if wants_min { Builder::fmin } else { Builder::fmax };
            if treatment == Treatment::Keep {
                exact::lifted_min_max(ir, a, b, choose)
            } else {
                choose(ir, a, b)
            }
        });
        self.write_float(i.dest(), result, i.sets_cc());
    }

    pub(super) fn dset(&mut self, i: Dset) {
        let floats = [self.double(i.a(), i.neg_a(), i.abs_a()), self.double(i.b(), i.neg_b(), i.abs_b())];
        let holds = self.compare_floats(i.compare(), floats, false);
        let holds = self.combine(holds, i.combine(), i.pred());
        self.write_boolean(i.dest(), holds, i.as_float(), i.sets_cc());
    }

    pub(super) fn dsetp(&mut self, i: Dsetp) {
        let floats = [self.double(i.a(), i.neg_a(), i.abs_a()), self.double(i.b(), i.neg_b(), i.abs_b())];
        let holds = self.compare_floats(i.compare(), floats, false);
        self.write_predicates([i.dest(), i.dest_opposite()], holds, i.combine(), i.pred());
    }

    pub(super) fn dmnmx(&mut self, i: Dmnmx) {
        let (a, b) = (self.double(i.a(), i.neg_a(), i.abs_a()), self.double(i.b(), i.neg_b(), i.abs_b()));
        let result = self
            .min_or_max(i.wants_min(), |ir, wants_min| if wants_min { ir.fmin(a, b) } else { ir.fmax(a, b) });
        self.write_float(i.dest(), result, i.sets_cc());
    }

    /// What `choose` builds for the value of `wants_min`.
    #[inline]
    fn min_or_max(&mut self, wants_min: Pred, choose: impl Fn(&mut Builder, bool) -> Value) -> Value {
        if wants_min.index == Pred::TRUE.index {
            return choose(self.ir, !wants_min.negated);
        }
        expr!(
            self.ir,
            select({ self.pred(wants_min) }, { choose(self.ir, true) }, { choose(self.ir, false) })
        )
    }

    /// Compares two words. If `extended`, the flags are those of subtracting their lower words.
    #[inline]
    fn compare_words(
        &mut self,
        compare: IntCompare,
        [a, b]: [Value; 2],
        signed: bool,
        extended: bool,
    ) -> Value {
        let relation = relation(compare);
        if extended && let Some(holds) = self.wide_comparison(relation, [a, b], signed) {
            return holds;
        }
        let known = if signed { None } else { self.correction(relation, [a, b]) };
        let holds = known.unwrap_or_else(|| self.ir.compare(relation, a, b, signed));
        if !extended {
            return holds;
        }
        let (lower, ir) = (self.flags(), &mut *self.ir);
        let [less, equal, greater] = [Relation::LESS, Relation::EQUAL, Relation::GREATER]
            .map(|outcome| ir.bool(relation.contains(outcome)));
        let lower_holds =
            expr!(ir, select({ lower.carries[0] }, select({ lower.is_zero(ir) }, equal, greater), less));
        expr!(ir, select(equal(a, b), lower_holds, holds))
    }

    #[inline]
    pub(super) fn compare_floats(&mut self, compare: FloatCompare, floats: [Value; 2], ftz: bool) -> Value {
        let [a, b] = match self.denormal_treatment(floats[0].ty(), ftz, Work::Ordering) {
            Treatment::Keep => exact::lift(self.ir, floats[0], floats[1]),
            treatment => treatment.flushed(self.ir, floats),
        };
        self.ir.fcompare(Relation::from_bits_retain(compare as u8), a, b)
    }

    /// `holds op pred`.
    #[inline]
    pub(super) fn combine(&mut self, holds: Value, op: BoolOp, pred: Pred) -> Value {
        if (op, pred) == (BoolOp::And, Pred::TRUE) {
            return holds;
        }
        let other = self.pred(pred);
        match op {
            BoolOp::And => self.ir.logical_and(holds, other),
            BoolOp::Or => self.ir.logical_or(holds, other),
            BoolOp::Xor => self.ir.logical_xor(holds, other),
        }
    }

    /// Writes `holds op pred` to the first of `dests`, and `!holds op pred` to the second.
    #[inline]
    pub(super) fn write_predicates(&mut self, dests: [Pred; 2], holds: Value, op: BoolOp, pred: Pred) {
        let result = self.combine(holds, op, pred);
        if dests[1] != Pred::TRUE {
            expr!(self, set_pred({ dests[1] }, combine({ self.ir.logical_not(holds) }, op, pred)));
        }
        self.set_pred(dests[0], result);
    }

    fn write_boolean(&mut self, dest: Reg, holds: Value, as_float: bool, sets_cc: bool) {
        let word =
            expr!(self.ir, select(holds, u32({ if as_float { 1f32.to_bits() } else { u32::MAX } }), 0));
        self.write_integer(dest, word, sets_cc);
    }
}

/// What the minimum of `a` and `b` clamps to [0, 1], if that is what it does.
fn unit_clamp(ir: &Builder, a: Value, b: Value) -> Option<Value> {
    let [clamped, least] = ir.matches(a, Opcode::FMax)?;
    ([ir.as_constant(least)?, ir.as_constant(b)?] == [0, 1f32.to_bits().into()]).then_some(clamped)
}

/// The guest encodes a comparison as the IR does: as the set of outcomes for which it holds.
pub(super) fn relation(compare: IntCompare) -> Relation {
    Relation::from_bits_retain(compare as u8)
}
