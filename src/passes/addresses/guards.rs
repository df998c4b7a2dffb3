//! Sees through predication. An address is often made under the same guard as its access, in registers that hold
//! something else where the guard fails. The trace must not follow that.

use crate::ir::{Builder, Opcode, Value};

/// The most selects, phis and carries that are looked through for one word.
const MOST_STEPS: usize = 8;

/// A condition, and the value that it has in an arm of an `If`.
type Guard = (Value, bool);

/// The analysis and its memory.
#[derive(Debug, Default)]
pub struct Guards {
    /// For each open `If`, the guard of its first arm and whether that arm is over.
    open: Vec<(Guard, bool)>,
    /// Each marker that phis can follow, with the guard of their first operand if it is an `EndIf`.
    joins: Vec<(usize, Option<Guard>)>,
}

impl Guards {
    /// Replaces the words of each of `addresses`, which are in order, with what they are under its innermost guard.
    pub fn narrow(&mut self, ir: &Builder, addresses: &mut [(Value, [Value; 2])]) {
        self.open.clear();
        self.joins.clear();
        let mut pending = addresses.iter_mut().peekable();
        for (index, inst) in ir.code.insts.iter().enumerate() {
            match inst.opcode {
                Opcode::If => self.open.push(((inst.args[0], !inst.immediate::<bool>()), false)),
                Opcode::Else => self.open.last_mut().into_iter().for_each(|(_, is_over)| *is_over = true),
                Opcode::EndIf => self.joins.push((index, self.open.pop().map(|(guard, _)| guard))),
                Opcode::EndBlock | Opcode::Latch | Opcode::EndLoop => self.joins.push((index, None)),
                _ => {}
            }
            if let Some((_, words)) = pending.next_if(|(address, _)| address.index() == index)
                && let Some(&((condition, holds), is_over)) = self.open.last()
            {
                let step = |&word: &Value| self.step(ir, word, (condition, holds != is_over));
                *words = words.map(|word| {
                    std::iter::successors(Some(word), step).take(MOST_STEPS).last().unwrap_or(word)
                });
            }
        }
    }

    /// A value with the same origin as `word` has under `guard`, one instruction further back.
    fn step(&self, ir: &Builder, word: Value, (condition, holds): Guard) -> Option<Value> {
        match (ir.def(word).opcode, ir.operands(word)) {
            (Opcode::Select, &[chooser, a, b]) if chooser == condition => Some(if holds { a } else { b }),
            (Opcode::Phi, &[a, b]) => {
                let marker =
                    self.joins.partition_point(|&(marker, _)| marker < word.index()).checked_sub(1)?;
                let (chooser, picks_first) = self.joins[marker].1?;
                (chooser == condition).then_some(if holds == picks_first { a } else { b })
            }
            (Opcode::IAdd, &[base, term]) if term.is_constant() || ir.as_constant_choice(term).is_some() => {
                Some(base)
            }
            _ => None,
        }
    }
}
