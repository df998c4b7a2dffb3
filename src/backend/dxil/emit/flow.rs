//! Structured control flow as basic blocks.

use super::super::module::{Binary, Label, LoopPhi, Predicate, Value};
use super::{Translator, scalar_type};
use crate::ir::{self, Inst};

/// An open `If`, `Block` or `Loop`.
#[derive(Clone, Copy, Default)]
struct Region {
    /// Where it ends.
    merge: Label,
    /// Where its edges to `merge` start in the list for its kind.
    first_edge: usize,
}

#[derive(Clone, Copy, Default)]
struct Loop {
    /// The index of its first marker.
    start: usize,
    header: Label,
    entered_from: Label,
    first_phi: usize,
}

/// Regions of one kind. A jump always goes to the innermost, so their edges form a stack too.
#[derive(Default)]
struct Regions {
    open: Vec<Region>,
    edges: Vec<Label>,
}

impl Regions {
    fn is_jumped_to(&self) -> bool {
        self.open.last().is_some_and(|innermost| self.edges.len() > innermost.first_edge)
    }
}

/// What a jump can go to the end of.
#[derive(Clone, Copy)]
pub enum Target {
    If,
    Block,
    LoopBody,
    Loop,
    /// The place after a loop and its phis, where returns from it are taken up.
    Escape,
    Invocation,
}

#[derive(Default)]
pub struct Flow {
    regions: [Regions; 6],
    /// For each open `If` in its first arm, the block that branched.
    branches: Vec<Option<Label>>,
    loops: Vec<Loop>,
    /// The phis of the open loops, each with the value and the lane that its back edge brings.
    loop_phis: Vec<(LoopPhi, ir::Value, usize)>,
    /// The edges into the block that was started last.
    pub incoming: Vec<Label>,
    /// Whether the current block has ended, with no new one begun.
    pub has_ended: bool,
}

impl Flow {
    pub fn loop_depth(&self) -> usize {
        self.loops.len()
    }

    pub fn clear(&mut self) {
        let Self { regions, branches, loops, loop_phis, incoming, has_ended } = self;
        for Regions { open, edges } in regions {
            open.clear();
            edges.clear();
        }
        branches.clear();
        loops.clear();
        loop_phis.clear();
        incoming.clear();
        *has_ended = false;
    }
}

/// A loop of the emitter's own, with one variable.
pub struct Repetition {
    phi: LoopPhi,
    header: Label,
}

impl Repetition {
    pub fn value(&self) -> Value {
        self.phi.value
    }
}

impl Translator<'_> {
    pub(super) fn open(&mut self, target: Target) -> Label {
        let (merge, regions) = (self.module.label(), &mut self.scratch.flow.regions[target as usize]);
        regions.open.push(Region { merge, first_edge: regions.edges.len() });
        merge
    }

    /// Ends the current block with a jump to the end of the innermost `target`.
    fn jump_out(&mut self, target: Target) {
        let flow = &mut self.scratch.flow;
        let regions = &mut flow.regions[target as usize];
        if let (false, Some(region)) = (flow.has_ended, regions.open.last()) {
            regions.edges.push(self.module.current_block());
            self.module.jump(region.merge);
            flow.has_ended = true;
        }
    }

    /// Goes on in a new block if `condition == stays`, and otherwise at `away`.
    fn fork(&mut self, condition: Value, stays: bool, away: Label) {
        let next = self.module.label();
        let (taken, other) = if stays { (next, away) } else { (away, next) };
        self.module.branch(condition, taken, other);
        self.module.place(next);
    }

    /// `Leave`, `Continue` or `Break`.
    pub(super) fn exit(&mut self, target: Target, inst: &Inst) {
        match inst.args[0].present() {
            Some(condition) => self.exit_unless(target, self.value(condition), inst.immediate()),
            None => self.jump_out(target),
        }
    }

    /// Jumps to the end of the innermost `target`, unless `condition == stays`.
    pub(super) fn exit_unless(&mut self, target: Target, condition: Value, stays: bool) {
        let regions = &mut self.scratch.flow.regions[target as usize];
        if let Some(&Region { merge, .. }) = regions.open.last() {
            regions.edges.push(self.module.current_block());
            self.fork(condition, stays, merge);
        }
    }

    /// Starts the block at the end of the innermost `target`, unless nothing reaches it.
    fn join(&mut self, target: Target) {
        let flow = &mut self.scratch.flow;
        let regions = &mut flow.regions[target as usize];
        let region = regions.open.pop().unwrap_or_default();
        flow.incoming.clear();
        flow.incoming.extend(regions.edges.drain(region.first_edge..));
        flow.has_ended = flow.incoming.is_empty();
        if !flow.has_ended {
            self.module.place(region.merge);
        }
    }

    pub(super) fn begin_if(&mut self, inst: &Inst) {
        let otherwise = self.open(Target::If);
        self.scratch.flow.branches.push(Some(self.module.current_block()));
        self.fork(self.value(inst.args[0]), !inst.immediate::<bool>(), otherwise);
    }

    /// The label that was to end the `If` starts its second arm instead.
    pub(super) fn begin_else(&mut self) {
        let (merge, flow) = (self.module.label(), &mut self.scratch.flow);
        let (Some(region), Some(branch)) =
            (flow.regions[Target::If as usize].open.last_mut(), flow.branches.last_mut())
        else {
            return;
        };
        *branch = None;
        let otherwise = std::mem::replace(&mut region.merge, merge);
        self.jump_out(Target::If);
        self.resume_at(otherwise);
    }

    pub(super) fn end_if(&mut self) {
        self.jump_out(Target::If);
        let flow = &mut self.scratch.flow;
        flow.regions[Target::If as usize].edges.extend(flow.branches.pop().flatten());
        self.join(Target::If);
    }

    /// Ends the innermost `target`. That takes a new block only if something has jumped there.
    pub(super) fn close(&mut self, target: Target) {
        let regions = &mut self.scratch.flow.regions[target as usize];
        if regions.is_jumped_to() {
            self.jump_out(target);
            self.join(target);
        } else {
            regions.open.pop();
        }
    }

    /// Emits code in which `Return` goes on to what follows it. So a function has one `ret`, as each of DXC's does,
    /// which is all that drivers are tested with.
    pub(super) fn run_invocation(&mut self, emit: impl FnOnce(&mut Self)) {
        self.open(Target::Invocation);
        emit(self);
        self.close(Target::Invocation);
    }

    pub(super) fn end_invocation(&mut self) {
        self.jump_out(self.return_target());
    }

    fn resume_at(&mut self, label: Label) {
        self.module.place(label);
        self.scratch.flow.has_ended = false;
    }

    /// Jumps to a new block, and returns it with the one that it was entered from.
    fn begin_header(&mut self) -> (Label, Label) {
        let (header, entered_from) = (self.module.label(), self.module.current_block());
        self.module.jump(header);
        self.module.place(header);
        (header, entered_from)
    }

    pub(super) fn begin_loop(&mut self, start: usize) {
        self.open(Target::Escape);
        let (header, entered_from) = self.begin_header();
        self.open(Target::Loop);
        self.open(Target::LoopBody);
        let flow = &mut self.scratch.flow;
        flow.loops.push(Loop { start, header, entered_from, first_phi: flow.loop_phis.len() });
    }

    pub(super) fn end_loop(&mut self, end: usize) {
        let Loop { start, header, first_phi, .. } = self.scratch.flow.loops.pop().unwrap_or_default();
        // A loop that never repeats has no phis, since the builder has found them to be their initial values.
        let repeats = !self.scratch.flow.has_ended;
        for &(phi, next, lane) in &self.scratch.flow.loop_phis[first_phi..] {
            self.module.close_loop_phi(phi, self.scratch.lanes(next)[lane]);
        }
        self.scratch.flow.loop_phis.truncate(first_phi);
        let has_exit = self.scratch.flow.regions[Target::Loop as usize].is_jumped_to();
        if repeats && has_exit {
            self.module.jump(header);
        } else if repeats {
            // The validator refuses a loop with no way out, but doesn't ask whether the way is taken.
            let always = self.module.bool(true);
            self.fork(always, false, header);
            self.jump_out(Target::Invocation);
        }
        self.join(Target::Loop);
        if self.scratch.flow.regions[Target::Escape as usize].is_jumped_to() {
            self.join_returns(start, end);
        } else {
            self.close(Target::Escape);
        }
    }

    pub(super) fn phi(&mut self, inst: &Inst) -> Value {
        let operands = self.code.operands(inst);
        self.map_lanes(inst.ty, |this, lane| {
            let values = operands.iter().map(|&operand| this.scratch.lanes(operand)[lane]);
            this.module.phi(scalar_type(inst.ty), values.zip(this.scratch.flow.incoming.iter().copied()))
        })
    }

    pub(super) fn loop_phi(&mut self, inst: &Inst) -> Value {
        let [initial, next, _] = inst.args;
        let entered_from = self.scratch.flow.loops.last().copied().unwrap_or_default().entered_from;
        self.map_lanes(inst.ty, |this, lane| {
            let phi = this.module.loop_phi(this.lanes(initial)[lane], entered_from);
            this.scratch.flow.loop_phis.push((phi, next, lane));
            phi.value
        })
    }

    /// Starts a loop whose phi goes from `initial` to what [`Self::repeat_while`] gives it.
    pub(super) fn begin_repeat(&mut self, initial: Value) -> Repetition {
        let (header, entered_from) = self.begin_header();
        Repetition { phi: self.module.loop_phi(initial, entered_from), header }
    }

    pub(super) fn repeat_while(&mut self, repetition: Repetition, condition: Value, next: Value) {
        self.module.close_loop_phi(repetition.phi, next);
        self.fork(condition, false, repetition.header);
    }

    /// Runs `body` for each index below `count`, which is at least 1.
    pub(super) fn for_each(&mut self, count: u32, body: impl FnOnce(&mut Self, Value)) {
        let zero = self.module.int(0);
        if count == 1 {
            return body(self, zero);
        }
        let repetition = self.begin_repeat(zero);
        body(self, repetition.value());
        let next = self.with_constant(Binary::Add, repetition.value(), 1);
        let goes_on = self.compare_with(Predicate::ULT, next, count.into());
        self.repeat_while(repetition, goes_on, next);
    }
}
