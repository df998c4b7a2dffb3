//! The variables that hold a thread's state. They are a program's first, so that their numbers are constants.

use crate::frontend::maxwell::isa::{Pred, Reg};
use crate::ir::{Builder, Type, Variable, expr};

/// The general registers. `RZ` has one too, which never changes.
pub const REGISTERS: Variable = Variable::FIRST;
/// The result of the last reduction at a barrier.
pub const REDUCTION: Variable = REGISTERS.plus(Reg::ZERO.0 as u32 + 1);
/// Where a jump out of several constructs is going.
pub const SELECTOR: Variable = REDUCTION.plus(1);
/// Where the dispatcher of a loop with several entries is to go.
pub const LABEL: Variable = SELECTOR.plus(1);
/// The four words that the condition code follows from, and then its two carries, which are Booleans.
pub const FLAGS: Variable = LABEL.plus(1);
pub const CARRIES: Variable = FLAGS.plus(4);
/// The predicates. `PT` has one too, which never changes.
pub const PREDICATES: Variable = CARRIES.plus(2);
const ALWAYS: Variable = PREDICATES.plus(Pred::TRUE.index as u32);

/// Declares them in a builder that has no variables yet. Every flag starts clear.
pub fn declare(ir: &mut Builder) {
    ir.variables(Type::U32, CARRIES.distance_from(REGISTERS));
    ir.variables(Type::BOOL, ALWAYS.distance_from(CARRIES) + 1);
    expr!(ir, assign(FLAGS, 1));
    expr!(ir, assign(ALWAYS, bool({ true })));
    ir.freeze(ALWAYS);
    ir.freeze(REGISTERS.plus(Reg::ZERO.0.into()));
}
