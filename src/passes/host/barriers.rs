//! Barriers that only some threads of a group may reach. The guest allows them, and some hosts hang on them.
//!
//! A program with one is flattened, so that every thread comes to each. Whether it has one follows from what can
//! differ between the threads of a group.

use crate::error::Result;
use crate::ir::{Access, Inst, Opcode, Program, Space, SystemValue};
use crate::passes::{Unit, warps};

/// Each sweep carries divergence once around the loops. A program that needs more counts as divergent.
const MOST_SWEEPS: usize = 8;

#[derive(Clone, Copy, Debug)]
struct Open {
    /// The index of its opening marker.
    marker: usize,
    /// The depths of the innermost block and loop, this one included, or 0 if there is none.
    block: usize,
    loop_: usize,
}

/// The analysis and its memory.
#[derive(Debug, Default)]
pub struct Divergence {
    /// By index: whether a value differs between threads, threads leave a loop apart, or only some reach a barrier.
    divergent: Vec<bool>,
    open: Vec<Open>,
}

pub fn make_uniform(unit: &mut Unit) -> Result<()> {
    if !unit.info().uses(Opcode::Barrier) {
        return Ok(());
    }
    let mut analysis = std::mem::take(&mut unit.passes.divergence);
    let is_divergent = analysis.has_divergent_barrier(unit.program());
    unit.passes.divergence = analysis;
    if is_divergent { warps::flatten_barriers(unit) } else { Ok(()) }
}

impl Divergence {
    fn has_divergent_barrier(&mut self, program: &Program) -> bool {
        self.divergent.clear();
        self.divergent.resize(program.code().insts().len(), false);
        let mut found = 0;
        let is_settled = (0..MOST_SWEEPS).any(|_| {
            self.sweep(program);
            let before = std::mem::replace(&mut found, self.divergent.iter().filter(|&&is| is).count());
            found == before
        });
        !is_settled
            || program
                .body()
                .any(|(value, inst)| inst.opcode == Opcode::Barrier && self.divergent[value.index()])
    }

    fn sweep(&mut self, program: &Program) {
        use Opcode::*;
        const TOGETHER: usize = usize::MAX;
        self.open.clear();
        // The depth of the construct at whose end the threads meet again. At 0 they never do.
        let mut meet_at = TOGETHER;
        let mut phis_differ = false;
        for (value, inst) in program.body() {
            let (index, depth) = (value.index(), self.open.len());
            let inner = self.open.last().copied().unwrap_or(Open { marker: 0, block: 0, loop_: 0 });
            let differs = program.code().operands(inst).iter().any(|operand| self.divergent[operand.index()]);
            let is_partial = differs || meet_at != TOGETHER;
            match inst.opcode {
                If | Block | Loop => {
                    let depth_if = |opcode, outer| if inst.opcode == opcode { depth + 1 } else { outer };
                    let (block, loop_) = (depth_if(Block, inner.block), depth_if(Loop, inner.loop_));
                    self.open.push(Open { marker: index, block, loop_ });
                    phis_differ = differs || self.divergent[index];
                    meet_at = if phis_differ { meet_at.min(depth + 1) } else { meet_at };
                }
                Leave if is_partial => meet_at = meet_at.min(inner.block),
                Break | Continue | Return if is_partial => {
                    meet_at = meet_at.min(if inst.opcode == Return { 0 } else { inner.loop_ });
                    if let Some(innermost) = inner.loop_.checked_sub(1) {
                        self.divergent[self.open[innermost].marker] = true;
                    }
                }
                Latch => phis_differ = is_partial,
                EndIf | EndBlock | EndLoop => {
                    phis_differ = is_partial;
                    meet_at = if meet_at == depth { TOGETHER } else { meet_at };
                    self.open.pop();
                }
                Phi | LoopPhi => self.divergent[index] = differs || phis_differ,
                Barrier => self.divergent[index] = is_partial,
                _ => self.divergent[index] = differs || differs_by_itself(inst),
            }
        }
    }
}

/// Whether threads can get different results from the same operands.
fn differs_by_itself(inst: &Inst) -> bool {
    use Opcode::*;
    match inst.opcode {
        SystemValue => self::SystemValue::GroupId != inst.immediate(),
        Load => inst.immediate::<Access>().space == Space::Local,
        Atomic | CompareSwap | ImageAtomic | ImageCompareSwap => true,
        VoteAll | VoteAny | Ballot | Shuffle | QuadSwap | QuadBroadcast => true,
        _ => false,
    }
}
