//! The sequence by which NVIDIA's compiler divides words, as one division.
//!
//! ```text
//! rounded    = I2F.RP(divisor)
//! reciprocal = F2I(MUFU.RCP(rounded) + 0x0ffffffe)          just below 2^32 / divisor
//! refined    = reciprocal + high(reciprocal * -(reciprocal * divisor))
//! quotient   = high(refined * dividend)                     too small by up to 2
//! twice: if dividend - quotient * divisor >= divisor, add 1 to the quotient
//! ```
//!
//! It counts on a better reciprocal than hosts promise. The exact quotient stands in for the estimate, and then the
//! corrections fold away.

use super::Translator;
use super::recent::Recent;
use crate::ir::{Builder, Opcode, Relation, Value, expr};

/// Added to the bits of a float, it scales by 2^32 and takes off two units in the last place.
const SCALE_AND_LOWER: u64 = 0x0fff_fffe;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Rounded,
    Reciprocal,
    Quotient { dividend: Value },
}

/// A value that a step of the sequence has made.
#[derive(Clone, Copy)]
pub(super) struct Partial {
    value: Value,
    step: Step,
    divisor: Value,
}

/// The latest steps.
pub(super) type RecentDivisions = Recent<Partial, 16>;

impl Translator<'_> {
    /// Notes that `float` is the unsigned word `divisor`, rounded up.
    pub(super) fn note_rounded_up(&mut self, float: Value, divisor: Value) {
        self.arithmetic.divisions.remember(Partial { value: float, step: Step::Rounded, divisor });
    }

    /// Notes that the unsigned word `whole` is `float`, rounded toward zero.
    pub(super) fn note_truncated(&mut self, whole: Value, float: Value) {
        if let Some(divisor) = self.inverted_divisor(float) {
            self.arithmetic.divisions.remember(Partial { value: whole, step: Step::Reciprocal, divisor });
        }
    }

    /// The divisor of which `float` is the scaled reciprocal.
    fn inverted_divisor(&self, float: Value) -> Option<Value> {
        let (divisions, ir) = (&self.arithmetic.divisions, &*self.ir);
        let [inverse, addend] = ir.matches(float, Opcode::IAdd)?;
        let [one, rounded] = ir.matches(inverse, Opcode::FDiv)?;
        let constants = [ir.as_constant(one)?, ir.as_constant(addend)?];
        let first = *divisions.iter().find(|first| (first.step, first.value) == (Step::Rounded, rounded))?;
        (constants == [1f32.to_bits().into(), SCALE_AND_LOWER]).then_some(first.divisor)
    }

    /// The exact quotient, if the high word of `a * b` is the estimate of one.
    pub(super) fn quotient(&mut self, a: Value, b: Value) -> Option<Value> {
        let (divisions, ir) = (&mut self.arithmetic.divisions, &mut *self.ir);
        let is_reciprocal = |partial: &&Partial| partial.step == Step::Reciprocal;
        let (dividend, divisor) =
            divisions.iter().filter(is_reciprocal).find_map(|&Partial { value, divisor, .. }| {
                let (_, dividend) =
                    [(a, b), (b, a)].into_iter().find(|&(factor, _)| refines(ir, factor, value, divisor))?;
                Some((dividend, divisor))
            })?;
        // The estimate is 0 for a divisor of 0, which the host must not see.
        let quotient = expr!(ir, select(is_zero(divisor), 0, udiv(dividend, umax(divisor, 1))));
        divisions.remember(Partial { value: quotient, step: Step::Quotient { dividend }, divisor });
        Some(quotient)
    }

    /// The outcome of an unsigned comparison, if it asks whether an exact quotient needs correcting.
    #[inline]
    pub(super) fn correction(&mut self, relation: Relation, [a, b]: [Value; 2]) -> Option<Value> {
        if self.arithmetic.divisions.is_empty() {
            return None;
        }
        let asks = [Relation::GREATER_EQUAL, Relation::LESS].contains(&relation);
        let (relation, remainder, divisor) = if asks { (relation, a, b) } else { (relation.swapped(), b, a) };
        let ir = &*self.ir;
        // The first correction has subtracted the divisor only if that is 0.
        let remainder = match ir.matches(remainder, Opcode::Select) {
            Some([condition, corrected, first])
                if ir.matches(corrected, Opcode::ISub) == Some([first, divisor])
                    && tests_zero(ir, condition, divisor) =>
            {
                first
            }
            _ => remainder,
        };
        let [dividend, product] = ir.matches(remainder, Opcode::ISub)?;
        let value = ir.other_operand(product, Opcode::IMul, divisor)?;
        let known = (value, Step::Quotient { dividend }, divisor);
        self.arithmetic.divisions.iter().find(|last| (last.value, last.step, last.divisor) == known)?;
        match relation {
            Relation::GREATER_EQUAL => Some(self.ir.is_zero(divisor)),
            Relation::LESS => Some(expr!(self.ir, logical_not(is_zero(divisor)))),
            _ => None,
        }
    }
}

/// Whether `refined` is `reciprocal` after one step of Newton's method.
fn refines(ir: &Builder, refined: Value, reciprocal: Value, divisor: Value) -> bool {
    let product = ir
        .other_operand(refined, Opcode::IAdd, reciprocal)
        .and_then(|step| ir.other_operand(step, Opcode::UMulHigh, reciprocal))
        .and_then(|error| ir.matches(error, Opcode::INeg));
    product.and_then(|[product]| ir.other_operand(product, Opcode::IMul, reciprocal)) == Some(divisor)
}

/// Whether `condition` is `word == 0`.
fn tests_zero(ir: &Builder, condition: Value, word: Value) -> bool {
    let zero = ir.other_operand(condition, Opcode::UCompare, word).and_then(|other| ir.as_constant(other));
    zero == Some(0) && ir.def(condition).immediate::<Relation>() == Relation::EQUAL
}
