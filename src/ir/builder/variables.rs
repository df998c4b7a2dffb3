//! Mutable variables, turned into SSA form as they are used.
//!
//! One array holds each variable's current value. An undo log holds what the open constructs have overwritten, so
//! closing one costs as much as it changed. A loop gets a phi for a variable when it first touches it.

use super::{BuildError, Builder};
use crate::ir::{Inst, Opcode, Type, TypeError, TypeSet, Value};

/// A place that holds a scalar and can be assigned. It exists until the construct or arm that declared it ends.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Variable(pub(super) u32);

impl Variable {
    /// The first that a program declares.
    pub(crate) const FIRST: Self = Self(0);

    /// The variable that was declared `count` after this one.
    pub const fn plus(self, count: u32) -> Self {
        Self(self.0 + count)
    }

    /// The inverse of [`plus`](Self::plus).
    pub(crate) const fn distance_from(self, earlier: Self) -> usize {
        (self.0 - earlier.0) as usize
    }
}

const FROZEN: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
#[repr(align(16))]
pub(super) struct Slot {
    /// Always viewed as the variable's type.
    pub value: Value,
    /// The scope that needs no further log entry for this variable.
    scope: u32,
    /// How many of the open loops have a phi for it, or need none.
    pub loops: u32,
    /// Its row in the merge that is being worked out, if that row names it.
    pub row: u32,
}

#[derive(Clone, Copy, Debug)]
struct Overwritten {
    variable: Variable,
    value: Value,
    scope: u32,
}

/// The state to return to when a scope ends.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Checkpoint {
    log: usize,
    variables: u32,
    scope: u32,
    /// The scope that began here.
    begun: u32,
}

#[derive(Debug, Default)]
pub(super) struct Variables {
    slots: Vec<Slot>,
    log: Vec<Overwritten>,
    scope: u32,
    scopes: u32,
    pub open_loops: u32,
}

impl Variables {
    pub fn clear(&mut self) {
        let Self { slots, log, scope, scopes, open_loops } = self;
        slots.clear();
        log.clear();
        (*scope, *scopes, *open_loops) = (0, 0, 0);
    }

    #[inline]
    pub fn slot(&mut self, variable: Variable) -> &mut Slot {
        &mut self.slots[variable.0 as usize]
    }

    pub fn begin_scope(&mut self) -> Checkpoint {
        self.scopes += 1;
        let (log, variables) = (self.log.len(), self.slots.len() as u32);
        let checkpoint = Checkpoint { log, variables, scope: self.scope, begun: self.scopes };
        self.scope = self.scopes;
        checkpoint
    }

    /// The variables that outlive the scope of `checkpoint` and have changed since, with their values now.
    pub fn changes(&self, checkpoint: Checkpoint) -> impl Iterator<Item = (Variable, Value)> {
        // Scopes are numbered as they begin, so this leaves one entry for each variable.
        let first_changes =
            self.log[checkpoint.log..].iter().filter(move |entry| entry.scope < checkpoint.begun);
        let variables = first_changes.map(|entry| entry.variable);
        let outliving = variables.filter(move |variable| variable.0 < checkpoint.variables);
        outliving.map(|variable| (variable, self.slots[variable.0 as usize].value))
    }

    /// Ends the scope of `checkpoint`, and undoes its assignments.
    pub fn end_scope(&mut self, checkpoint: Checkpoint) {
        for Overwritten { variable, value, scope } in self.log.drain(checkpoint.log..).rev() {
            let slot = &mut self.slots[variable.0 as usize];
            (slot.value, slot.scope) = (value, scope);
        }
        self.scope = checkpoint.scope;
    }

    /// Assigns a value of the right type to a variable that every open loop has touched.
    #[inline]
    pub fn assign(&mut self, variable: Variable, value: Value) {
        let slot = &mut self.slots[variable.0 as usize];
        if slot.scope != self.scope {
            self.log.push(Overwritten { variable, value: slot.value, scope: slot.scope });
            slot.scope = self.scope;
        }
        slot.value = value;
    }
}

impl Builder {
    /// Declares a variable of a scalar type, which starts as zero.
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.variables(ty, 1)
    }

    /// Declares `count` variables, and returns the first. [`Variable::plus`] gives the others.
    #[inline]
    pub fn variables(&mut self, ty: Type, count: usize) -> Variable {
        let value = self.constant(ty, 0);
        let Variables { slots, scope, open_loops, .. } = &mut self.variables;
        let start = slots.len();
        slots.extend(std::iter::repeat_n(
            Slot { value, scope: *scope, loops: *open_loops, row: 0 },
            count.min(16),
        ));
        // Copying runs of slots is several times faster than writing each one's fields.
        while slots.len() - start < count {
            slots.extend_from_within(start..slots.len().min(2 * start + count - slots.len()));
        }
        Variable(start as u32)
    }

    /// Promises that `variable` is never assigned again, so that loops see its value instead of a phi.
    pub(crate) fn freeze(&mut self, variable: Variable) {
        self.variables.slot(variable).loops = FROZEN;
    }

    /// The value of `variable` at this point.
    #[inline(always)]
    pub fn get(&mut self, variable: Variable) -> Value {
        match self.variables.slots.get(variable.0 as usize) {
            Some(slot) if slot.loops >= self.variables.open_loops => slot.value,
            _ => self.carry_into_loops(variable),
        }
    }

    /// Assigns `value`, whose bits are kept if it is of the other type of the variable's width.
    pub fn set(&mut self, variable: Variable, value: Value) {
        let ty = self.variables.slots.get(variable.0 as usize).map_or(Type::VOID, |slot| slot.value.ty());
        if value.ty().as_integer() == ty.as_integer() && ty != Type::VOID {
            return self.assign(variable, value.view(ty));
        }
        self.get(variable);
        let (expected, found) = (TypeSet::of(&[ty]), value.ty());
        self.fail(TypeError { opcode: Opcode::Phi, operand: "variable", expected, found });
    }

    /// The same for a value that is known to have the variable's type.
    #[inline(always)]
    pub(crate) fn assign(&mut self, variable: Variable, value: Value) {
        match self.variables.slots.get_mut(variable.0 as usize) {
            Some(slot) if slot.scope == self.variables.scope => {
                debug_assert!(slot.value.ty() == value.ty() || self.error.is_some());
                slot.value = value;
            }
            _ => self.assign_first_in_scope(variable, value),
        }
    }

    /// The same for a row of variables.
    #[inline(always)]
    pub(crate) fn assign_all<const N: usize>(&mut self, first: Variable, values: [Value; N]) {
        let Variables { slots, scope, .. } = &mut self.variables;
        match slots.get_mut(first.0 as usize..).and_then(<[Slot]>::first_chunk_mut::<N>) {
            Some(slots) if slots.iter().all(|slot| slot.scope == *scope) => {
                slots.iter_mut().zip(values).for_each(|(slot, value)| slot.value = value);
            }
            _ => (0..).zip(values).for_each(|(index, value)| self.assign(first.plus(index), value)),
        }
    }

    #[inline(never)]
    fn assign_first_in_scope(&mut self, variable: Variable, value: Value) {
        if ![value, Value::NONE].contains(&self.get(variable)) {
            self.variables.assign(variable, value);
        }
    }

    /// Gives `variable` a phi in each open loop that has not touched it yet, outermost first.
    #[cold]
    fn carry_into_loops(&mut self, variable: Variable) -> Value {
        let open_loops = self.variables.open_loops;
        let Some(slot) =
            self.variables.slots.get_mut(variable.0 as usize).filter(|slot| slot.loops < open_loops)
        else {
            return self
                .fail(BuildError::Structure("a variable is used outside the construct that declared it"));
        };
        for depth in slot.loops..open_loops {
            let open = self.constructs.open_loop(depth);
            // Until it is placed, a loop phi holds the index of its `Loop`.
            let phi =
                Inst::new(Opcode::LoopPhi, slot.value.ty(), open.marker as u32, [slot.value, Value::NONE]);
            slot.value = self.code.push(phi);
            open.carried.push((variable, slot.value));
        }
        slot.loops = open_loops;
        slot.value
    }
}
