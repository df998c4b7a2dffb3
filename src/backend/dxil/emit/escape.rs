//! A return from nested loops, which leaves them one at a time.
//!
//! vkd3d-proton's translator makes invalid SPIR-V of a jump out of two loops. So the jump goes to the end of the inner
//! one and is taken up again there. What the loop defines then no longer dominates the code after it, and needs phis.

use super::super::ShaderKind;
use super::super::module::Value;
use super::Translator;
use super::flow::Target;
use crate::ir::{self, Code, Opcode};

#[derive(Default)]
pub struct Escapes {
    /// For each value, the last instruction that needs it. Empty until a return escapes.
    last_uses: Vec<usize>,
    open_loops: Vec<usize>,
    /// The end of the phis that have been emitted with their loop.
    pub emitted: usize,
}

impl Escapes {
    pub fn clear(&mut self) {
        self.last_uses.clear();
        self.emitted = 0;
    }

    fn find_last_uses(&mut self, code: &Code) {
        self.last_uses.resize(code.insts().len(), 0);
        for (index, inst) in code.insts().iter().enumerate() {
            code.operands(inst).iter().for_each(|operand| self.last_uses[operand.index()] = index);
            if inst.opcode == Opcode::Loop {
                self.open_loops.push(index);
            } else if inst.opcode == Opcode::EndLoop {
                let body = &code.insts()[self.open_loops.pop().unwrap_or(index) + 1..];
                let phis = body.iter().take_while(|phi| phi.opcode == Opcode::LoopPhi);
                phis.for_each(|phi| self.last_uses[phi.args[1].index()] = index);
            }
        }
    }
}

impl Translator<'_> {
    /// Where a return from here goes first. A hull shader's slices may lack the instructions that this looks at.
    pub(super) fn return_target(&self) -> Target {
        let is_nested = self.scratch.flow.loop_depth() > 1 && self.module.kind() != ShaderKind::Hull;
        if is_nested { Target::Escape } else { Target::Invocation }
    }

    /// Joins the returns from a loop with the ordinary way on from it, and sends them further. `start` and `end` are the
    /// indices of its markers.
    #[cold]
    pub(super) fn join_returns(&mut self, start: usize, end: usize) {
        let (insts, goes_on) = (self.code.insts(), !self.scratch.flow.has_ended);
        let after = end + 1 + insts[end + 1..].iter().take_while(|inst| inst.opcode == Opcode::Phi).count();
        self.emit_range(end + 1..after);
        self.scratch.escapes.emitted = after;
        self.close(Target::Escape);
        if !goes_on {
            return self.end_invocation();
        }
        if self.scratch.escapes.last_uses.is_empty() {
            self.scratch.escapes.find_last_uses(self.code);
        }
        // A row of constants is a structure, which can't pass through a phi.
        let outlives = |this: &Self, index: usize, is_row: bool| {
            this.scratch.escapes.last_uses[index] >= after
                && (insts[index].opcode == Opcode::ConstantRow) == is_row
        };
        for (index, inst) in (start..).zip(&insts[start..after]) {
            if outlives(self, index, false) {
                let value = ir::Value::new(index, inst.ty);
                self.scratch.values[index] = self.map_lanes(value.ty(), |this, lane| {
                    let ordinary = this.lanes(value)[lane];
                    let unused = this.module.undef(ordinary.ty);
                    this.by_way_of_arrival(unused, ordinary)
                });
            }
        }
        let (yes, no) = (self.module.bool(true), self.module.bool(false));
        let has_returned = self.by_way_of_arrival(yes, no);
        self.exit_unless(self.return_target(), has_returned, false);
        for index in start..after {
            if outlives(self, index, true) {
                self.emit_range(index..index + 1);
            }
        }
    }

    /// A phi. The ordinary way is the last edge.
    fn by_way_of_arrival(&mut self, returned: Value, ordinary: Value) -> Value {
        let edges = &self.scratch.flow.incoming;
        let value = |position: usize| if position + 1 == edges.len() { ordinary } else { returned };
        self.module
            .phi(ordinary.ty, edges.iter().enumerate().map(|(position, &from)| (value(position), from)))
    }
}
