//! The part of a program that some of its effects need.

use crate::info::{Info, Usage};
use crate::ir::{Access, Code, Effect, ImageUse, Inst, Opcode, Space, Type};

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

/// What ties an instruction to others, besides its operands. Index 0 stands for nothing.
#[derive(Clone, Copy, Default)]
struct Links {
    /// The marker that opens the region around it.
    region: u32,
    /// The next of the markers and jumps that make up one region, in a ring.
    sibling: u32,
    reads: State,
    writes: State,
}

#[derive(Default)]
pub struct Slicer {
    links: Vec<Links>,
    /// The open regions, each with its innermost `Block` and `Loop`.
    open: Vec<[u32; 3]>,
    /// What every slice has: returns, and loops that never end.
    roots: Vec<u32>,
    /// The instructions that write some state.
    writers: Vec<u32>,
    pending: Vec<usize>,
    pub is_live: Vec<bool>,
}

impl Slicer {
    /// Finds the regions of a program that is about to be sliced.
    pub fn prepare(&mut self, code: &Code, info: &Info) {
        self.writers.clear();
        self.links.clear();
        self.open.clear();
        self.roots.clear();
        let mut last_marker = 0;
        for (index, inst) in (0..).zip(code.insts()) {
            let [region, block, loop_] = self.open.last().copied().unwrap_or_default();
            let state_if = |holds: bool| if holds { state_of(inst, info) } else { State::empty() };
            let (reads, writes) =
                (state_if(inst.ty != Type::VOID), state_if(inst.opcode.effect() == Effect::Write));
            self.links.push(Links { region, sibling: index, reads, writes });
            if !writes.is_empty() {
                self.writers.push(index);
            }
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
    pub fn mark(&mut self, code: &Code, mut wanted: State, followed: State) -> (State, State) {
        self.is_live.clear();
        self.is_live.resize(code.insts().len(), false);
        self.roots.iter().for_each(|&root| self.is_live[root as usize] = true);
        loop {
            for &writer in &self.writers {
                self.is_live[writer as usize] |= self.links[writer as usize].writes.intersects(wanted);
            }
            let (read, written) = self.mark_dependencies(code);
            if wanted.contains(read & followed) {
                return (read, written);
            }
            wanted |= read & followed;
        }
    }

    /// Sweeps backwards, which finds nearly all in passing. What lies behind the sweep is followed up at once.
    fn mark_dependencies(&mut self, code: &Code) -> (State, State) {
        let Self { links, pending, is_live, .. } = self;
        let (mut read, mut written) = (State::empty(), State::empty());
        for sweep in (0..is_live.len()).rev() {
            let mut next = is_live[sweep].then_some(sweep);
            while let Some(index) = next {
                let Links { region, sibling, reads, writes } = links[index];
                (read, written) = (read | reads, written | writes);
                let mut need = |needed: usize| {
                    if needed > sweep && !is_live[needed] {
                        pending.push(needed);
                    }
                    is_live[needed] = true;
                };
                need(region as usize);
                need(sibling as usize);
                code.operands(&code.insts()[index]).iter().for_each(|operand| need(operand.index()));
                next = pending.pop();
            }
        }
        (read, written)
    }
}
