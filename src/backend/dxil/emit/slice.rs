//! The part of a program that some of its effects need.

use crate::backend::Job;
use crate::info::{Info, Usage};
use crate::ir::{Access, Code, Effect, ImageUse, Inst, Opcode, Space};

bitflags::bitflags! {
    /// State that instructions read and write.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct State: u8 {
        const OUTPUTS = 1;
        const PATCH = 1 << 1;
        const LOCAL = 1 << 2;
        /// The buffers and images that the program writes.
        const VIEWS = 1 << 3;
    }
}

/// The state that an instruction reads if it has a result, and writes if that is its effect.
fn state_of(inst: &Inst, info: &Info) -> State {
    use Opcode::*;
    let view = |usage: Usage| if usage.contains(Usage::WRITTEN) { State::VIEWS } else { State::empty() };
    match inst.opcode {
        LoadOutput | StoreAttribute => State::OUTPUTS,
        LoadPatch | StorePatch => State::PATCH,
        Load | Store | Atomic | CompareSwap => match inst.immediate::<Access>().space {
            Space::Storage(buffer) => view(info.storage_buffers[usize::from(buffer)].usage),
            _ => State::LOCAL,
        },
        ImageLoad => view(info.images[usize::from(inst.immediate::<ImageUse>().image)].usage),
        ImageStore | ImageAtomic | ImageCompareSwap | MemoryBarrier => State::VIEWS,
        _ => State::empty(),
    }
}

fn writes(inst: &Inst, info: &Info) -> State {
    if inst.opcode.effect() == Effect::Write { state_of(inst, info) } else { State::empty() }
}

fn reads(inst: &Inst, info: &Info) -> State {
    if inst.ty == crate::ir::Type::VOID { State::empty() } else { state_of(inst, info) }
}

/// What an instruction needs besides its operands. Index 0 stands for nothing.
#[derive(Clone, Copy, Default)]
struct Links {
    /// The marker that opens the region around it.
    region: u32,
    /// The next of the markers and jumps that make up one region, in a ring.
    sibling: u32,
}

#[derive(Default)]
pub struct Slicer {
    links: Vec<Links>,
    /// The open regions, each with its innermost `Block` and `Loop`.
    open: Vec<[u32; 3]>,
    /// What every slice has: returns, and loops that never end.
    roots: Vec<u32>,
    pending: Vec<u32>,
    pub is_live: Vec<bool>,
}

impl Slicer {
    /// Finds the regions of a program that is about to be sliced.
    pub fn prepare(&mut self, code: &Code) {
        self.links.clear();
        self.open.clear();
        self.roots.clear();
        let mut last_marker = 0;
        for (index, inst) in (0..).zip(code.insts()) {
            let [region, block, loop_] = self.open.last().copied().unwrap_or_default();
            self.links.push(Links { region, sibling: index });
            match inst.opcode {
                Opcode::If => self.open.push([index, block, loop_]),
                Opcode::Block => self.open.push([index, index, loop_]),
                Opcode::Loop => self.open.push([index, block, index]),
                Opcode::Leave => self.join_ring(index, block),
                Opcode::Continue | Opcode::Break => self.join_ring(index, loop_),
                Opcode::Else | Opcode::Latch => self.join_ring(index, region),
                Opcode::EndIf | Opcode::EndBlock | Opcode::EndLoop => {
                    if inst.opcode == Opcode::EndLoop
                        && !self.ring(region).any(|at| code.insts()[at].opcode == Opcode::Break)
                    {
                        self.roots.push(index);
                    }
                    self.join_ring(index, region);
                    self.open.pop();
                }
                Opcode::Phi => self.links[index as usize].sibling = last_marker,
                Opcode::Return => self.roots.push(index),
                _ => {}
            }
            if inst.opcode.effect() == Effect::Control {
                last_marker = index;
            }
        }
    }

    fn join_ring(&mut self, index: u32, opening: u32) {
        self.links[index as usize].sibling =
            std::mem::replace(&mut self.links[opening as usize].sibling, index);
    }

    fn ring(&self, opening: u32) -> impl Iterator<Item = usize> {
        let next =
            move |&at: &usize| Some(self.links[at].sibling as usize).filter(|&next| next != opening as usize);
        std::iter::successors(Some(opening as usize), next)
    }

    pub fn is_nested(&self, index: usize) -> bool {
        self.links[index].region != 0
    }

    /// Marks what writes `wanted`, all that it depends on, and what writes the `followed` state that this reads.
    /// Returns the state that the slice reads, and that which it writes.
    pub fn mark(&mut self, job: &Job, mut wanted: State, followed: State) -> (State, State) {
        let (code, info) = (job.program.code(), job.info);
        self.is_live.clear();
        self.is_live.resize(code.insts().len(), false);
        self.pending.clone_from(&self.roots);
        let (mut read, mut written, mut done) = (State::empty(), State::empty(), State::empty());
        while !wanted.is_empty() {
            let writers = (0..).zip(code.insts()).filter(|(_, inst)| writes(inst, info).intersects(wanted));
            self.pending.extend(writers.map(|(index, _)| index));
            while let Some(index) = self.pending.pop() {
                if !std::mem::replace(&mut self.is_live[index as usize], true) {
                    let (inst, links) = (&code.insts()[index as usize], self.links[index as usize]);
                    (read, written) = (read | reads(inst, info), written | writes(inst, info));
                    self.pending.extend([links.region, links.sibling]);
                    self.pending.extend(code.operands(inst).iter().map(|operand| operand.index() as u32));
                }
            }
            done |= wanted;
            wanted = (read & followed) - done;
        }
        (read, written)
    }
}
