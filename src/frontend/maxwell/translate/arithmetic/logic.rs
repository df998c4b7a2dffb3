//! Bitwise logic.

use super::{Translator, U32};
use crate::frontend::maxwell::isa::{LogicOp, Lop, Lop3, Pred, ResultTest};
use crate::ir::{Builder, Value, expr};

impl Translator<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn lop(&mut self, i: Lop) {
        let (a, b) = (self.reg(i.a()), self.operand(i.b()));
        let [a, b] = [(a, i.invert_a()), (b, i.invert_b())].map(|(word, invert)| self.inverted(word, invert));
        let result = match i.op() {
            LogicOp::And => self.ir.and(a, b),
            LogicOp::Or => self.ir.or(a, b),
            LogicOp::Xor => self.ir.xor(a, b),
            LogicOp::PassB => b,
        };
        self.test_result(i.dest_pred(), i.test(), result);
        if i.sets_cc() {
            self.set_flags_of(result, i.extended());
        }
        self.set_reg(i.dest(), result);
    }

    pub(super) fn lop3(&mut self, i: Lop3) {
        let words = [self.reg(i.a()), self.operand(i.b()), self.reg(i.c())];
        let result = apply(self.ir, Table(i.table()), words);
        self.test_result(i.dest_pred(), i.test(), result);
        if i.sets_cc() {
            self.set_flags_of(result, i.extended());
        }
        self.set_reg(i.dest(), result);
    }

    #[inline]
    pub(super) fn inverted(&mut self, word: Value, invert: bool) -> Value {
        if invert { self.ir.not(word) } else { word }
    }

    #[inline]
    fn test_result(&mut self, dest: Pred, test: ResultTest, result: Value) {
        if dest != Pred::TRUE {
            let holds = match test {
                ResultTest::False | ResultTest::True => self.ir.bool(test == ResultTest::True),
                ResultTest::Zero => self.ir.is_zero(result),
                ResultTest::NonZero => self.ir.is_nonzero(result),
            };
            self.set_pred(dest, holds);
        }
    }
}

/// A function of three bits: its results for the [`INPUTS`].
#[derive(Clone, Copy)]
struct Table(u8);

const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// The last operation of a function, which joins one input with simpler functions of the others.
#[derive(Clone, Copy)]
enum Step {
    Constant,
    Input(usize),
    Not(Table),
    And(usize, Table),
    Or(usize, Table),
    Xor(usize, Table),
    /// The first function, flipped where the input and the second are both set.
    Flip(usize, Table, Table),
}

/// The step that leads to the fewest operations, for each function.
static STEPS: [Step; 256] = {
    let (mut steps, mut costs) = ([Step::Constant; 256], [u8::MAX / 4; 256]);
    (costs[0], costs[255]) = (0, 0);
    let mut position = 0;
    // No function takes more than five operations, and each round finds those that take one more.
    while position < 6 * 256 * INPUTS.len() {
        let (table, input) = ((position / INPUTS.len()) as u8, position % INPUTS.len());
        let (mask, distance) = (INPUTS[input], 4 >> input);
        let clear = table & !mask | (table & !mask) << distance;
        let set = table & mask | (table & mask) >> distance;
        let (clear_cost, set_cost) = (costs[clear as usize], costs[set as usize]);
        let (mut step, mut cost) = match (clear, set) {
            (0, 255) => (Step::Input(input), 0),
            (0, _) => (Step::And(input, Table(set)), set_cost + 1),
            (_, 255) => (Step::Or(input, Table(clear)), clear_cost + 1),
            _ if clear == !set => (Step::Xor(input, Table(clear)), clear_cost + 1),
            _ => {
                let flips = clear ^ set;
                (Step::Flip(input, Table(clear), Table(flips)), clear_cost + costs[flips as usize] + 2)
            }
        };
        if costs[!table as usize] + 1 < cost {
            (step, cost) = (Step::Not(Table(!table)), costs[!table as usize] + 1);
        }
        if cost < costs[table as usize] {
            (steps[table as usize], costs[table as usize]) = (step, cost);
        }
        position += 1;
    }
    steps
};

/// Each step leads to cheaper functions, so the recursion is a few calls deep.
fn apply(ir: &mut Builder, table: Table, words: [Value; 3]) -> Value {
    let mut of = |table| apply(ir, table, words);
    match STEPS[usize::from(table.0)] {
        Step::Constant => ir.constant(U32, if table.0 == 0 { 0 } else { u64::MAX }),
        Step::Input(input) => words[input],
        Step::Not(rest) => expr!(ir, not({ of(rest) })),
        Step::And(input, rest) => expr!(ir, and({ words[input] }, { of(rest) })),
        Step::Or(input, rest) => expr!(ir, or({ words[input] }, { of(rest) })),
        Step::Xor(input, rest) => expr!(ir, xor({ words[input] }, { of(rest) })),
        Step::Flip(input, rest, flips) => expr!(ir, xor({ of(rest) }, and({ words[input] }, { of(flips) }))),
    }
}
