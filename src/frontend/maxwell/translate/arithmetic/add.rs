//! The integer adder, and the instructions that do little else.

use super::flags::Flags;
use super::shift::funnel_left;
use super::{Translator, U32};
use crate::error::Result;
use crate::frontend::maxwell::isa::{HalfSelect, Iadd, Iadd3, Iscadd, Lea, Reg, SumShift};
use crate::ir::{Builder, Immediate, Opcode, Relation, Type, Value, expr};

/// `a + b + carry_in`. To subtract, the adder inverts `b`, and a carry that is not given counts as set.
#[derive(Clone, Copy)]
pub(super) struct Addition {
    a: Value,
    b: Value,
    subtracts: bool,
    carry_in: Option<Value>,
    pub sum: Value,
}

impl Addition {
    /// At most one term is `negated`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(ir: &mut Builder, terms: [Value; 2], negated: [bool; 2], carry_in: Option<Value>) -> Self {
        let [a, b] = if negated[0] { [terms[1], terms[0]] } else { terms };
        let subtracts = negated[0] | negated[1];
        let sum = match carry_in {
            None if subtracts => ir.isub(a, b),
            None => ir.iadd(a, b),
            Some(carry) => with_carry(ir, [a, b], subtracts, carry),
        };
        Self { a, b, subtracts, carry_in, sum }
    }

    /// A plain sum whose carry is wanted. Most are the low word of an address, and die when that is located.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn of_low_words(ir: &mut Builder, [a, b]: [Value; 2]) -> Self {
        let sum = if a.is_constant() || b.is_constant() {
            ir.iadd(a, b)
        } else {
            ir.unfolded(Opcode::IAdd, U32, 0, [a, b])
        };
        Self { a, b, subtracts: false, carry_in: None, sum }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn carry(self, ir: &mut Builder) -> Value {
        // With a carry, the two sides may also be equal.
        let (left, right) = (self.a, if self.subtracts { self.b } else { self.sum });
        let Some(carry_in) = self.carry_in else {
            let relation = if self.subtracts { Relation::GREATER_EQUAL } else { Relation::GREATER };
            return ir.tentative(Opcode::UCompare, Type::BOOL, relation.pack(), [left, right]);
        };
        expr!(ir, logical_or(uless(right, left), logical_and(carry_in, equal(left, right))))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn flags(self, ir: &mut Builder) -> Flags {
        let b = if self.subtracts { ir.not(self.b) } else { self.b };
        let carries = [self.carry(ir), ir.bool(false)];
        Flags { zero: self.sum, sign: self.sum, terms: [self.a, b], carries }
    }
}

/// `a + b + carry`, or `a + !b + carry`. Most are the high word of an address, and die when that is traced.
fn with_carry(ir: &mut Builder, [a, b]: [Value; 2], subtracts: bool, carry: Value) -> Value {
    let (opcode, if_set, if_clear) =
        if subtracts { (Opcode::ISub, 0, u32::MAX) } else { (Opcode::IAdd, 1, 0) };
    let choice = [carry, ir.u32(if_set), ir.u32(if_clear)];
    if a.is_constant() || b.is_constant() || carry.is_constant() {
        let partial = if subtracts { ir.isub(a, b) } else { ir.iadd(a, b) };
        let choice = ir.tentative(Opcode::Select, U32, 0, choice);
        return ir.tentative(Opcode::IAdd, U32, 0, [partial, choice]);
    }
    let terms = [ir.unfolded(opcode, U32, 0, [a, b]), ir.unfolded(Opcode::Select, U32, 0, choice)];
    ir.unfolded(Opcode::IAdd, U32, 0, terms)
}

/// What an instruction does with the adder's result.
#[derive(Clone, Copy)]
pub(super) struct SumMode {
    pub saturate: bool,
    pub sets_cc: bool,
    pub extended: bool,
}

impl Translator<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn iadd(&mut self, i: Iadd) -> Result<()> {
        let terms = [self.reg(i.a()), self.operand(i.b())];
        let carry_in = self.carry_or_one(i.extended(), i.plus_one())?;
        if let Some(carry) = carry_in.filter(|_| !i.sets_cc() && !i.saturate())
            && let Some(high) = self.wide_sum(terms, [i.neg_a(), i.neg_b()], carry)
        {
            self.set_reg(i.dest(), high);
            return Ok(());
        }
        let addition = match (i.sets_cc(), [i.neg_a(), i.neg_b()], carry_in) {
            (true, [false, false], None) => Addition::of_low_words(self.ir, terms),
            (_, negated, _) => Addition::new(self.ir, terms, negated, carry_in),
        };
        let mode = SumMode { saturate: i.saturate(), sets_cc: i.sets_cc(), extended: i.extended() };
        self.write_sum(i.dest(), addition, mode);
        Ok(())
    }

    pub(super) fn iscadd(&mut self, i: Iscadd) {
        let terms = [expr!(self.ir, shl({ self.reg(i.a()) }, u32({ i.shift() }))), self.operand(i.b())];
        let carry_in = i.plus_one().then(|| self.ir.bool(true));
        let addition = Addition::new(self.ir, terms, [i.neg_a(), i.neg_b()], carry_in);
        self.write_sum(
            i.dest(),
            addition,
            SumMode { saturate: false, sets_cc: i.sets_cc(), extended: false },
        );
    }

    pub(super) fn lea(&mut self, i: Lea) {
        let a = self.reg(i.a());
        let words = if i.high() { [a, self.reg(i.c())] } else { [self.ir.u32(0), a] };
        let terms = [funnel_left(self.ir, words, i.shift()), self.operand(i.b())];
        let carry_in = i.extended().then(|| self.carry(0));
        let addition = Addition::new(self.ir, terms, [i.neg_a(), false], carry_in);
        let mode = SumMode { saturate: false, sets_cc: i.sets_cc(), extended: i.extended() };
        self.write_sum(i.dest(), addition, mode);
        // The predicate only speeds up a generic access, which finds its window from the address anyway.
        expr!(self, set_pred({ i.dest_pred() }, { self.ir.bool(true) }));
    }

    pub(super) fn iadd3(&mut self, i: Iadd3) -> Result<()> {
        let mut terms = [self.reg(i.a()), self.operand(i.b()), self.reg(i.c())];
        for (term, half) in terms.iter_mut().zip([i.half_a(), i.half_b(), i.half_c()]) {
            if half != HalfSelect::Whole {
                *term = self.ir.field(*term, if half == HalfSelect::High { 16 } else { 0 }, 16, false);
            }
        }
        let mut negated = [i.neg_a(), i.neg_b(), i.neg_c()];
        let is_shifted = i.shift() != SumShift::None;
        if is_shifted && i.extended() && (negated[0] || negated[1]) {
            return Err(self.unsupported("IADD3.X with a shift and a negated term"));
        }
        if i.shift() == SumShift::Right
            && (negated, i.extended(), i.sets_cc()) == ([false; 3], false, false)
            && let Some(sum) = self.high_product_sum(terms)
        {
            self.set_reg(i.dest(), sum);
            return Ok(());
        }
        if negated[0] && negated[1] {
            if negated[2] || is_shifted {
                terms[0] = if i.extended() { self.ir.not(terms[0]) } else { self.ir.ineg(terms[0]) };
                negated[0] = false;
            } else {
                terms.swap(0, 2);
                negated.swap(0, 2);
            }
        }

        let [first_carry, second_carry] = [0, 1].map(|index| i.extended().then(|| self.carry(index)));
        let (first_carry, second_carry) =
            if is_shifted { (None, first_carry) } else { (first_carry, second_carry) };
        let ir = &mut *self.ir;
        let first = Addition::new(ir, [terms[0], terms[1]], [negated[0], negated[1]], first_carry);
        let partial = match i.shift() {
            SumShift::None => first.sum,
            SumShift::Left => expr!(ir, shl({ first.sum }, 16)),
            SumShift::Right => {
                expr!(ir, or(ushr({ first.sum }, 16), select({ first.carry(ir) }, 0x1_0000, 0)))
            }
        };
        let second = Addition::new(ir, [partial, terms[2]], [false, negated[2]], second_carry);
        if i.sets_cc() {
            let mut flags = second.flags(ir);
            if !is_shifted {
                // Any instruction but `IADD3.X` takes the first carry alone, so that one says whether there is any.
                let [one, other] = [first.carry(ir), flags.carries[0]];
                flags.carries = [ir.logical_or(one, other), ir.logical_and(one, other)];
            }
            self.set_flags(flags, i.extended());
        }
        self.set_reg(i.dest(), second.sum);
        Ok(())
    }

    /// The carry that `.X` or `.PO` gives the adder.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn carry_or_one(&mut self, extended: bool, plus_one: bool) -> Result<Option<Value>> {
        match (extended, plus_one) {
            (false, false) => Ok(None),
            (true, false) => Ok(Some(self.carry(0))),
            (false, true) => Ok(Some(self.ir.bool(true))),
            (true, true) => Err(self.unsupported("an addition with both .X and .PO")),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn write_sum(&mut self, dest: Reg, addition: Addition, mode: SumMode) {
        let mut sum = addition.sum;
        if mode.sets_cc || mode.saturate {
            let mut flags = addition.flags(self.ir);
            if mode.saturate {
                (sum, flags) = saturate(self.ir, flags);
            }
            if mode.sets_cc {
                self.set_flags(flags, mode.extended);
                self.arithmetic.carried_from = dest;
            }
        }
        self.set_reg(dest, sum);
    }
}

/// The signed sum that has these flags, clamped in place of an overflow, and the flags that go with that.
#[cold]
fn saturate(ir: &mut Builder, flags: Flags) -> (Value, Flags) {
    let overflows = flags.overflows(ir);
    let sum = expr!(ir, select(overflows, xor(sshr({ flags.terms[0] }, 31), 0x7fff_ffff), { flags.sign }));
    let bits = [ir.is_zero(sum), ir.is_negative(sum), flags.carries[0], overflows];
    (sum, Flags::from_bits(ir, bits))
}
