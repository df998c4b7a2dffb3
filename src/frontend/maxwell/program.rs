//! Translates a whole program: its structured control flow, and the guard of each instruction.

use super::code::Code;
use super::flow::{Condition, Flow, Step, Test};
use super::isa::{BUNDLE_SIZE, ConditionCode, Opcode, Pred, decode, guard, is_unguarded};
use super::layout::layout;
use super::translate::state::{LABEL, SELECTOR};
use super::translate::{DenormalModes, Translator};
use crate::error::{Error, Result};
use crate::guest::GuestState;
use crate::ir::{Builder, Relation, Stage, Value, Variable};

/// Long stretches of code are checked against the limits after this many bytes.
const CHECK_INTERVAL: u32 = 256 * BUNDLE_SIZE as u32;

/// The memory that the front end works in.
#[derive(Debug, Default)]
pub(crate) struct Frontend {
    code: Code,
    flow: Flow,
}

impl Frontend {
    /// The words and nodes that the last program took room for.
    pub fn size(&self) -> usize {
        self.code.words() + self.flow.nodes()
    }

    /// Builds the guest's program in `ir`, and gives the number of its bytes that the result depends on.
    pub fn translate(&mut self, stage: Stage, guest: &mut dyn GuestState, ir: &mut Builder) -> Result<usize> {
        let header = self.code.open(stage, guest)?;
        let layout = layout(stage, &header, guest)?;
        let structured = self.flow.analyze(&mut self.code, guest)?;

        let mut translate = |denormals| {
            let translator = &mut Translator::new(ir, guest, header, layout, denormals);
            translator.begin();
            let mut program = Program { translator, code: &self.code };
            structured.steps.iter().try_for_each(|&step| program.step(step))?;
            program.translator.finish()
        };
        if let Some(settled) = translate(DenormalModes::default())?.settled() {
            translate(settled)?;
        }
        Ok(self.code.header_size() + structured.code_end)
    }
}

struct Program<'a, 'ir> {
    translator: &'a mut Translator<'ir>,
    code: &'a Code,
}

/// An open `if` around instructions that have the same guard.
#[derive(Clone, Copy, Debug)]
struct GuardedRun {
    pred: Pred,
    /// The predicate register, and what it held when the run began.
    register: Pred,
    value: Value,
    has_else: bool,
}

impl Program<'_, '_> {
    fn step(&mut self, step: Step) -> Result<()> {
        let ir = &mut *self.translator.ir;
        match step {
            Step::Nothing => {}
            Step::Code { .. } | Step::Exit(_) if !ir.is_reachable() => {}
            Step::Code { start, end } => self.code(start, end)?,
            Step::Exit(address) => {
                self.translator.address = address;
                self.translator.exit()?;
                self.translator.ir.return_();
                self.translator.ir.status()?;
            }
            Step::Select(value) => set_to(ir, SELECTOR, value),
            Step::Label(value) => set_to(ir, LABEL, value),
            Step::If(condition) => self.conditional(Builder::begin_if, Some(condition))?,
            Step::Else => ir.begin_else(),
            Step::EndIf => ir.end_if(),
            Step::Block => ir.begin_block(),
            Step::Leave(condition) => self.conditional(Builder::leave_if, condition)?,
            Step::EndBlock => ir.end_block(),
            Step::Loop => ir.begin_loop(),
            Step::Continue(condition) => self.conditional(Builder::continue_if, condition)?,
            Step::Break(condition) => self.conditional(Builder::break_if, condition)?,
            Step::EndLoop => ir.end_loop(),
        }
        Ok(())
    }

    fn conditional(&mut self, build: fn(&mut Builder, Value), condition: Option<Condition>) -> Result<()> {
        let value = match condition {
            None => self.translator.pred(Pred::TRUE),
            Some(Condition { test: Test::Guest { pred, flags: ConditionCode::True, .. }, negated }) => {
                self.translator.pred(Pred { negated: pred.negated != negated, ..pred })
            }
            Some(Condition { test, negated }) => {
                let holds = self.test(test)?;
                if negated { self.translator.ir.logical_not(holds) } else { holds }
            }
        };
        build(self.translator.ir, value);
        Ok(self.translator.ir.status()?)
    }

    fn test(&mut self, test: Test) -> Result<Value> {
        let translator = &mut *self.translator;
        let (value, relation, bound) = match test {
            Test::Guest { address, pred, flags } => {
                translator.address = address;
                let (pred, flags) = (translator.pred(pred), translator.test_flags(flags));
                return Ok(translator.ir.logical_and(pred, flags));
            }
            Test::RegisterBelow(register, bound) => (translator.reg(register), Relation::LESS, bound),
            Test::LabelBelow(bound) => (translator.ir.get(LABEL), Relation::LESS, bound),
            Test::SelectorBelow(bound) => (translator.ir.get(SELECTOR), Relation::LESS, bound),
            Test::SelectorIs(target) => (translator.ir.get(SELECTOR), Relation::EQUAL, target),
        };
        let bound = translator.ir.u32(bound);
        Ok(translator.ir.ucompare(relation, value, bound))
    }

    fn code(&mut self, start: u32, end: u32) -> Result<()> {
        let mut run = None;
        for start in (start..end).step_by(CHECK_INTERVAL as usize) {
            for (address, word) in self.code.instructions(start..end.min(start + CHECK_INTERVAL)) {
                self.translator.address = address;
                if !is_unguarded(word) || run.is_some() {
                    if run.is_none() && self.translator.guarded_move(word) {
                        continue;
                    }
                    run = self.guard(run, word);
                    if !self.translator.ir.is_reachable() {
                        continue;
                    }
                }
                let Ok(instruction) = decode(word) else {
                    return Err(Error::InvalidInstruction { address, word });
                };
                self.translator.instruction(instruction)?;
            }
            self.translator.ir.status()?;
        }
        if run.is_some() {
            self.translator.ir.end_if();
        }
        Ok(())
    }

    /// Gets from the open run, if any, to the one that `word` belongs in. A run ends where its guard is written.
    #[inline(never)]
    fn guard(&mut self, open: Option<GuardedRun>, word: u64) -> Option<GuardedRun> {
        let translator = &mut *self.translator;
        let pred = if Opcode::of(word).is_some_and(Opcode::has_guard) { guard(word) } else { Pred::TRUE };
        if let Some(run) = open {
            if pred.index == run.pred.index
                && translator.pred(run.register) == run.value
                && !translator.may_follow_barrier(word)
            {
                if pred == run.pred {
                    return open;
                }
                if !run.has_else && pred != Pred::TRUE {
                    translator.ir.begin_else();
                    return Some(GuardedRun { pred, has_else: true, ..run });
                }
            }
            translator.ir.end_if();
        }
        (pred != Pred::TRUE).then(|| {
            let register = Pred { negated: false, ..pred };
            let (value, condition) = (translator.pred(register), translator.pred(pred));
            translator.ir.begin_if(condition);
            GuardedRun { pred, register, value, has_else: false }
        })
    }
}

fn set_to(ir: &mut Builder, variable: Variable, value: u32) {
    let value = ir.u32(value);
    ir.assign(variable, value);
}
