//! Takes a warp through the control flow, with a mask of its active lanes.

use super::group::Group;
use super::lanes::Lanes;
use super::machine::Fault;
use super::plan::Plan;
use crate::ir::{Inst, Opcode, Value};

/// The instructions in a warp's turn. It is long, so that a missing barrier shows, and it ends, so that one warp
/// can wait for another in a loop.
const TURN: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Running,
    AtBarrier,
    Finished,
}

/// A construct that the warp is in, and the lanes that wait at each of its markers.
struct Frame {
    opcode: Opcode,
    start: usize,
    /// The marker that began the current part.
    part: usize,
    /// The lanes that wait for `Else` or `Latch`.
    pending: u128,
    exited: u128,
}

pub(super) struct Warp {
    pub progress: Progress,
    active: Lanes,
    next: usize,
    frames: Vec<Frame>,
    /// The operand that each lane takes from the next phis.
    edges: [usize; Lanes::MOST],
}

impl Warp {
    pub fn new(first_thread: usize, lanes: usize, plan: &Plan) -> Self {
        Self {
            progress: Progress::Running,
            active: Lanes { first_thread, mask: u128::MAX >> (Lanes::MOST - lanes) },
            next: plan.program.body_start(),
            frames: Vec::new(),
            edges: [0; Lanes::MOST],
        }
    }

    pub fn take_turn(&mut self, group: &mut Group) -> Result<(), Fault> {
        for _ in 0..TURN {
            if self.progress != Progress::Running {
                break;
            }
            group.machine.steps_left = group.machine.steps_left.checked_sub(1).ok_or(Fault::OutOfSteps)?;
            self.step(group)?;
            match self.frames.last() {
                _ if self.active.mask != 0 => {}
                Some(frame) => self.next = group.plan.ends[frame.part],
                None => self.progress = Progress::Finished,
            }
        }
        Ok(())
    }

    fn step(&mut self, group: &mut Group) -> Result<(), Fault> {
        let (plan, index) = (group.plan, self.next);
        let inst = &plan.program.code().insts()[index];
        self.next += 1;
        match inst.opcode {
            Opcode::Phi | Opcode::LoopPhi => self.phis(group, index),
            Opcode::If | Opcode::Block | Opcode::Loop => {
                let pending = self.active.mask & !self.selected(group, inst);
                self.active.mask &= !pending;
                self.take_edge(pending, plan.edges[index]);
                self.take_edge(self.active.mask, 0);
                self.frames.push(Frame {
                    opcode: inst.opcode,
                    start: index,
                    part: index,
                    pending,
                    exited: 0,
                });
            }
            Opcode::Leave | Opcode::Break | Opcode::Continue => {
                let jumping = self.selected(group, inst);
                self.active.mask &= !jumping;
                self.take_edge(jumping, plan.edges[index]);
                let target = if inst.opcode == Opcode::Leave { Opcode::Block } else { Opcode::Loop };
                if let Some(frame) = self.frames.iter_mut().rfind(|frame| frame.opcode == target) {
                    *if inst.opcode == Opcode::Continue { &mut frame.pending } else { &mut frame.exited } |=
                        jumping;
                }
            }
            Opcode::Return => self.active.mask = 0,
            Opcode::Barrier => self.progress = Progress::AtBarrier,
            opcode if opcode.ends_part() => self.end_part(opcode, index, plan.edges[index]),
            _ => group.execute(Value::new(index, inst.ty), inst, self.active)?,
        }
        Ok(())
    }

    fn end_part(&mut self, opcode: Opcode, index: usize, edge: usize) {
        let Some(Frame { opcode: first, start, pending, exited, .. }) = self.frames.pop() else { return };
        let arriving = self.active.mask;
        self.take_edge(arriving, edge);
        let mut stay =
            |part, exited| self.frames.push(Frame { opcode: first, start, part, pending: 0, exited });
        match opcode {
            Opcode::Else => {
                stay(index, arriving);
                self.active.mask = pending;
            }
            Opcode::Latch => {
                stay(index, exited);
                self.active.mask |= pending;
            }
            Opcode::EndLoop if arriving != 0 => {
                stay(start, exited);
                self.take_edge(arriving, 1);
                self.next = start + 1;
            }
            _ => self.active.mask |= pending | exited,
        }
    }

    /// The active lanes for which a branch's condition holds: all of them if it has none.
    fn selected(&self, group: &mut Group, inst: &Inst) -> u128 {
        let operands = group.plan.program.code().operands(inst);
        let Some(condition) = operands.first().and_then(|operand| operand.present()) else {
            return self.active.mask;
        };
        let holds = |&(_, thread): &(usize, usize)| {
            let [condition, ..] = group.read(condition, thread);
            (group.steer(condition) != 0) != inst.immediate::<bool>()
        };
        self.active.iter().filter(holds).map(|(lane, _)| 1 << lane).sum()
    }

    fn take_edge(&mut self, mask: u128, edge: usize) {
        Lanes { mask, ..self.active }.iter().for_each(|(lane, _)| self.edges[lane] = edge);
    }

    /// Runs a row of phis at once, since one may read what another had in the last iteration.
    fn phis(&mut self, group: &mut Group, first: usize) {
        let code = group.plan.program.code();
        let row = code.insts()[first..]
            .iter()
            .take_while(|inst| matches!(inst.opcode, Opcode::Phi | Opcode::LoopPhi));
        self.next = first + row.clone().count();
        for (lane, thread) in self.active.iter() {
            let incoming = |(index, phi): (usize, &Inst)| {
                (Value::new(index, phi.ty), group.read(code.operands(phi)[self.edges[lane]], thread))
            };
            let results: Vec<_> = (first..).zip(row.clone()).map(incoming).collect();
            results.into_iter().for_each(|(phi, result)| group.write(phi, thread, result));
        }
    }
}
