//! Structured control flow: the IR's markers become blocks, merges and branches.
//!
//! An `If` is a selection, a `Block` is a switch with only a default, and a `Loop` is a loop whose continue target is
//! its `Latch`. A merge block that no edge reaches holds only `OpUnreachable`.

use spirv::{LoopControl, Op, SelectionControl};

use super::module::Id;
use super::section::MAX_WORDS;
use super::{Writer, id};
use crate::ir::{Inst, Opcode, Value};

/// The deepest nesting that SPIR-V allows.
const MAX_DEPTH: usize = 1023;

/// The ways to reach the end of a construct. Each goes to the innermost construct of its kind.
#[derive(Clone, Copy)]
pub(super) enum Jump {
    /// From the end of an arm of an `If`.
    Join,
    Leave,
    Continue,
    Break,
}

/// The open constructs that one kind of [`Jump`] goes to.
#[derive(Default)]
struct Targets {
    /// The label of each, and where its edges begin.
    open: Vec<(Id, usize)>,
    /// The blocks that jump to them.
    edges: Vec<Id>,
}

/// An open `If`.
struct Selection {
    header: Id,
    /// Where in the body the target of the way past the first arm is, until an `Else` takes it.
    bypass: Option<usize>,
}

/// Where the writer is in the control flow.
#[derive(Default)]
pub(super) struct Flow {
    /// The label of the current block, or 0 after a terminator.
    pub block: Id,
    /// Whether some path has ended.
    has_returned: bool,
    targets: [Targets; 4],
    selections: Vec<Selection>,
    /// The header of each open loop.
    headers: Vec<Id>,
}

impl Flow {
    fn depth(&self) -> usize {
        self.selections.len() + self.targets[Jump::Leave as usize].open.len() + self.headers.len()
    }

    /// Whether every invocation comes here.
    pub fn is_unconditional(&self) -> bool {
        self.depth() == 0 && !self.has_returned
    }

    /// Notes an edge from the current block, and gives its target.
    fn add_edge(&mut self, jump: Jump) -> Id {
        let targets = &mut self.targets[jump as usize];
        targets.edges.push(self.block);
        targets.open.last().map_or(0, |&(label, _)| label)
    }
}

impl<'a> Writer<'a> {
    pub(super) fn begin_function(&mut self) {
        let Flow { block: _, has_returned, targets, selections, headers } = self.flow;
        *has_returned = false;
        for Targets { open, edges } in targets {
            open.clear();
            edges.clear();
        }
        selections.clear();
        headers.clear();
        let entry = self.module.fresh();
        self.label(entry);
    }

    pub(super) fn end_function(&mut self) {
        self.write_return();
        self.module.body.push(Op::FunctionEnd, []);
    }

    fn label(&mut self, label: Id) {
        self.module.body.push(Op::Label, [label]);
        self.flow.block = label;
    }

    pub(super) fn terminate<const N: usize>(&mut self, op: Op, operands: [u32; N]) {
        self.module.body.push(op, operands);
        self.flow.block = 0;
    }

    /// Opens a target for `jump`, and gives its label.
    fn open(&mut self, jump: Jump) -> Id {
        self.flush_outputs();
        if self.flow.depth() >= MAX_DEPTH {
            self.refuse("control flow that is nested more than 1,023 deep");
        }
        let (label, targets) = (self.module.fresh(), &mut self.flow.targets[jump as usize]);
        targets.open.push((label, targets.edges.len()));
        label
    }

    pub(super) fn write_return(&mut self) {
        if self.flow.block != 0 {
            self.flush_outputs();
            self.terminate(Op::Return, []);
        }
        self.flow.has_returned = true;
    }

    pub(super) fn begin_if(&mut self, condition: Value, negated: bool) {
        let (merge, arm) = (self.open(Jump::Join), self.module.fresh());
        self.module.body.push(Op::SelectionMerge, [merge, SelectionControl::NONE.bits()]);
        let bypass = self.module.body.len() + if negated { 2 } else { 3 };
        self.flow.selections.push(Selection { header: self.flow.block, bypass: Some(bypass) });
        self.branch_if(condition, negated, arm, merge);
        self.label(arm);
    }

    pub(super) fn begin_else(&mut self) {
        self.jump(Jump::Join, Value::NONE, false);
        let arm = self.module.fresh();
        if let Some(bypass) = self.flow.selections.last_mut().and_then(|selection| selection.bypass.take()) {
            self.module.body.patch(bypass, arm);
        }
        self.label(arm);
    }

    pub(super) fn end_if(&mut self, marker: Id) {
        self.jump(Jump::Join, Value::NONE, false);
        if let Some(Selection { header, bypass: Some(_) }) = self.flow.selections.pop() {
            self.flow.targets[Jump::Join as usize].edges.push(header);
        }
        self.join(Jump::Join, marker);
    }

    pub(super) fn begin_block(&mut self) {
        let (merge, body, selector) = (self.open(Jump::Leave), self.module.fresh(), self.module.u32(0));
        self.module.body.push(Op::SelectionMerge, [merge, SelectionControl::NONE.bits()]);
        self.terminate(Op::Switch, [selector, body]);
        self.label(body);
    }

    pub(super) fn begin_loop(&mut self, marker: Id) {
        let (merge, latch) = (self.open(Jump::Break), self.open(Jump::Continue));
        let (entry, header, body) = (self.flow.block, self.module.fresh(), self.module.fresh());
        self.flow.headers.push(header);
        self.terminate(Op::Branch, [header]);
        self.label(header);
        for (result, phi) in self.following(marker, Opcode::LoopPhi) {
            let ty = self.module.ty(phi.ty);
            self.module.define(result, Op::Phi, ty, [id(phi.args[0]), entry, id(phi.args[1]), latch]);
        }
        self.module.body.push(Op::LoopMerge, [merge, latch, LoopControl::NONE.bits()]);
        self.terminate(Op::Branch, [body]);
        self.label(body);
    }

    pub(super) fn end_loop(&mut self, marker: Id) {
        let header = self.flow.headers.pop().unwrap_or(0);
        self.terminate(Op::Branch, [header]);
        self.join(Jump::Break, marker);
    }

    /// Ends a block or a loop's body, whose end is one more edge to the target of `jump`.
    pub(super) fn end_construct(&mut self, jump: Jump, marker: Id) {
        self.jump(jump, Value::NONE, false);
        self.join(jump, marker);
    }

    /// Jumps if `condition != negated`, or always if there is no condition.
    pub(super) fn jump(&mut self, jump: Jump, condition: Value, negated: bool) {
        if self.flow.block == 0 {
            return;
        }
        self.flush_outputs();
        let target = self.flow.add_edge(jump);
        if condition == Value::NONE {
            return self.terminate(Op::Branch, [target]);
        }
        let next = self.module.fresh();
        self.branch_if(condition, negated, target, next);
        self.label(next);
    }

    fn branch_if(&mut self, condition: Value, negated: bool, taken: Id, otherwise: Id) {
        let (if_true, if_false) = if negated { (otherwise, taken) } else { (taken, otherwise) };
        self.terminate(Op::BranchConditional, [id(condition), if_true, if_false]);
    }

    /// Starts the block that `jump` goes to, with the phis that follow `marker`.
    fn join(&mut self, jump: Jump, marker: Id) {
        let Some((label, first_edge)) = self.flow.targets[jump as usize].open.pop() else { return };
        self.label(label);
        let edges = self.flow.targets[jump as usize].edges.len() - first_edge;
        for (result, phi) in self.following(marker, Opcode::Phi) {
            let (ty, operands) = (self.module.ty(phi.ty), self.code.operands(phi));
            if operands.len() != edges || 3 + 2 * edges > MAX_WORDS {
                self.refuse("a phi with more operands than SPIR-V allows, or than it has edges");
                break;
            }
            let (fixed, pairs) = self.module.body.begin(Op::Phi, 2 + 2 * edges).split_at_mut(2);
            fixed.copy_from_slice(&[ty, result]);
            let blocks = &self.flow.targets[jump as usize].edges[first_edge..];
            for ((pair, &operand), &block) in pairs.as_chunks_mut().0.iter_mut().zip(operands).zip(blocks) {
                *pair = [id(operand), block];
            }
        }
        self.flow.targets[jump as usize].edges.truncate(first_edge);
        // A continue target branches back even if nothing reaches it.
        if edges == 0 && !matches!(jump, Jump::Continue) {
            self.terminate(Op::Unreachable, []);
        }
    }

    /// The run of instructions with `opcode` right after `marker`.
    pub(super) fn following(
        &self,
        marker: Id,
        opcode: Opcode,
    ) -> impl Iterator<Item = (Id, &'a Inst)> + use<'a> {
        let insts = &self.code.insts()[marker as usize + 1..];
        (marker + 1..).zip(insts).take_while(move |(_, inst)| inst.opcode == opcode)
    }
}
