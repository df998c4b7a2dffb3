//! Checks every rule that passes and back ends rely on. No program can make it panic.

mod declarations;
mod dominators;
mod operands;
mod stage;
mod structure;

use std::fmt;

use super::{Code, Inst, Opcode, Program, Stage, Type, TypeError, Value};
use crate::limits::Limit;
use structure::Structure;

/// A broken rule, and where it is broken.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub struct VerifyError {
    /// The index of the instruction, or `None` for the declarations.
    pub index: Option<usize>,
    /// What is wrong.
    pub problem: Problem,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.index {
            Some(index) => write!(f, "instruction %{index}: {}", self.problem),
            None => self.problem.fmt(f),
        }
    }
}

/// A way in which a program breaks the IR's rules.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// An operand or result has a type that its opcode does not take here.
    #[error(transparent)]
    Type(#[from] TypeError),
    /// An instruction has the wrong number of operands. A phi needs one for each edge.
    #[error("{opcode:?} needs {expected} operands here, not {found}")]
    #[expect(missing_docs, reason = "the message says it all")]
    OperandCount { opcode: Opcode, expected: usize, found: usize },
    /// The operand at this position is not defined on every path to its use.
    #[error("operand {} is not defined on every path that leads here", .0 + 1)]
    NotDominated(usize),
    /// The stage has no such opcode, or no such attribute or system value for it.
    #[error("a {stage:?} shader can't have this {opcode:?}")]
    #[expect(missing_docs, reason = "the message says it all")]
    Stage { opcode: Opcode, stage: Stage },
    /// The program is past a stated limit.
    #[error(transparent)]
    Limit(#[from] Limit),
    /// Any other rule, in words.
    #[error("{0}")]
    Rule(&'static str),
}

type Result<T = ()> = std::result::Result<T, Problem>;

fn require(holds: bool, rule: &'static str) -> Result {
    if holds { Ok(()) } else { Err(Problem::Rule(rule)) }
}

impl Program {
    /// Checks the declarations, and each instruction's types, place, stage, resource and immediate.
    pub fn verify(&self) -> std::result::Result<(), VerifyError> {
        self.verified_edges().map(drop)
    }

    /// Verifies the program, and gives the position of each edge among a phi's operands, by its source's index.
    ///
    /// The source is the jump, the marker that a path runs into, or the `If` whose only arm it goes past.
    pub(crate) fn verified_edges(&self) -> std::result::Result<Vec<usize>, VerifyError> {
        declarations::check(&self.layout, &self.resources)
            .map_err(|problem| VerifyError { index: None, problem })?;
        let at = |index| move |problem| VerifyError { index: Some(index), problem };
        let insts = self.code.insts();
        let constants = insts.iter().skip(1).take_while(|inst| inst.opcode == Opcode::Constant);
        let body_start = 1 + constants.count();
        let mut structure = Structure::new(&self.code, body_start);
        for (index, inst) in insts.iter().enumerate().skip(1) {
            check_references(&self.code, inst).map_err(at(index))?;
            operands::check(self, inst).map_err(at(index))?;
            stage::check(self, inst).map_err(at(index))?;
            if index >= body_start {
                structure.step(index, inst)?;
            }
        }
        structure.finish().map_err(at(insts.len().saturating_sub(1)))
    }
}

/// Checks that each operand agrees with the instruction that defines it, so that it is safe to look up.
fn check_references(code: &Code, inst: &Inst) -> Result {
    code.operands(inst).iter().filter_map(|operand| Value::present(*operand)).try_for_each(|operand| {
        let agrees = |definition: &Inst| {
            definition.ty == operand.ty()
                && definition.ty != Type::VOID
                && (definition.opcode == Opcode::Constant) == operand.is_constant()
        };
        require(
            code.insts().get(operand.index()).is_some_and(agrees),
            "an operand differs from its definition",
        )
    })
}
