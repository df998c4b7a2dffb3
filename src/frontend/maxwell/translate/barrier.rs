//! Barriers, their reductions, and fences.

use super::Translator;
use super::state::REDUCTION;
use crate::error::Result;
use crate::frontend::maxwell::isa::{
    B2r, Bar, BarrierOp, BarrierReduction, BarrierState, Membar, MemoryScope,
};
use crate::ir::{Access, Opcode, Scope, Space, Stage, Type, Value, WARP_SIZE, expr};

impl Translator<'_> {
    /// A host has one barrier, for the whole group. The guest's sixteen are all the same when everyone takes part.
    pub(super) fn bar(&mut self, bar: Bar) -> Result<()> {
        let stage = self.ir.layout().stage;
        if stage != Stage::Compute && (stage != Stage::TessControl || bar.op() == BarrierOp::Reduce) {
            return Err(self.unsupported("a barrier in a stage that has no groups"));
        }
        if bar.op() != BarrierOp::SyncAll && !self.awaits_whole_group(bar) {
            return Err(self.unsupported("a barrier for a part of the group"));
        }
        match bar.op() {
            BarrierOp::Sync | BarrierOp::SyncAll => self.ir.barrier(),
            BarrierOp::Reduce => self.reduce_at_barrier(bar),
            BarrierOp::Arrive => return Err(self.unsupported("arriving at a barrier without waiting")),
            BarrierOp::Scan => return Err(self.unsupported("a scan at a barrier")),
        }
        Ok(())
    }

    pub(super) fn b2r(&mut self, b2r: B2r) -> Result<()> {
        if b2r.state() != BarrierState::Result {
            return Err(self.unsupported("reading the state of a barrier"));
        }
        let result = self.ir.get(REDUCTION);
        let holds = self.ir.is_nonzero(result);
        self.set_reg(b2r.dest(), result);
        self.set_pred(b2r.dest_pred(), holds);
        Ok(())
    }

    /// Hosts keep their own caches coherent, so only the order remains.
    pub(super) fn membar(&mut self, membar: Membar) -> Result<()> {
        let follows_barrier = self.ir.code.insts().last().is_some_and(|last| last.opcode == Opcode::Barrier);
        match membar.scope() {
            MemoryScope::Block if follows_barrier => {}
            MemoryScope::Block => self.ir.memory_barrier(Scope::Workgroup),
            _ => self.ir.memory_barrier(Scope::Device),
        }
        Ok(())
    }

    fn awaits_whole_group(&mut self, bar: Bar) -> bool {
        let threads = self.operand(bar.threads());
        let warps = |threads: u32| threads.div_ceil(WARP_SIZE);
        let group = warps(self.ir.layout().group_threads());
        self.ir.as_constant(threads).is_some_and(|threads| threads == 0 || warps(threads as u32) >= group)
    }

    fn reduce_at_barrier(&mut self, bar: Bar) {
        let holds = self.pred(bar.pred());
        let result = match bar.reduction() {
            BarrierReduction::All => {
                let fails = self.ir.logical_not(holds);
                expr!(self.ir, select(is_zero({ self.count_in_group(fails) }), 1, 0))
            }
            BarrierReduction::Any => expr!(self.ir, umin({ self.count_in_group(holds) }, 1)),
            BarrierReduction::Count | BarrierReduction::Unused => self.count_in_group(holds),
        };
        self.ir.set(REDUCTION, result);
    }

    /// Waits for the group, and counts its threads for which `condition` holds in a word after the guest's memory.
    fn count_in_group(&mut self, condition: Value) -> Value {
        let counter = *self.reduction_counter.get_or_insert_with(|| self.ir.layout_mut().reserve_shared(4));
        let (shared, counter) = (Access::new(Space::Shared), self.ir.u32(counter));
        // The first barrier lets everyone read the last count before it is cleared.
        self.ir.barrier();
        expr!(self.ir, store(shared, counter, 0));
        self.ir.barrier();
        expr!(self.ir, atomic(shared, select(condition, 1, 0), counter));
        self.ir.barrier();
        self.ir.load(Type::U32, shared, counter)
    }
}
