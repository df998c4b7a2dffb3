//! Warp operations through shared memory, for compute shaders on hosts whose subgroups are narrower than a warp.
//!
//! Each is a store, a barrier, a load and another barrier, so every thread of the group must take part.

use super::{ACROSS_QUAD, ACROSS_WARP, is_lane_id, vote};
use crate::info::Info;
use crate::ir::{
    Access, AtomicOp, Builder, Opcode, Relation, Space, SystemValue, Type, Value, Variable, WARP_SIZE, expr,
};
use crate::passes::Old;

const SHARED: Access = Access::new(Space::Shared);

/// A word of shared memory that threads combine their values in.
///
/// It is never cleared, which would take a third barrier: each thread remembers what it held, and takes the difference.
#[derive(Clone, Copy, Default)]
struct Tally {
    address: Value,
    last: Variable,
}

impl Tally {
    fn new(ir: &mut Builder, address: Value) -> Self {
        expr!(ir, store(SHARED, address, 0));
        Self { address, last: ir.variable(Type::U32) }
    }

    /// Combines `share` with the word if `condition` holds, and gives the word before and after everyone has.
    fn contribute(self, ir: &mut Builder, atomic: AtomicOp, condition: Value, share: Value) -> [Value; 2] {
        ir.begin_if(condition);
        ir.atomic(Access { atomic, ..SHARED }, share, self.address);
        ir.end_if();
        let (before, after) = (ir.get(self.last), publish_and_read(ir, self.address));
        ir.set(self.last, after);
        [before, after]
    }
}

/// Reads what others have just written, before anyone writes again.
fn publish_and_read(ir: &mut Builder, address: Value) -> Value {
    ir.barrier();
    let value = ir.load(Type::U32, SHARED, address);
    ir.barrier();
    value
}

/// The shared memory that a group's threads meet in.
#[derive(Default)]
pub struct Exchange {
    /// Whether the host's own warp operations stay, and only barriers are collective.
    pub has_warps: bool,
    has_quads: bool,
    uses_shared_memory: bool,
    shuffles: bool,
    lane: Value,
    /// The address of a word for each lane of this thread's warp.
    lane_words: Value,
    ballot: Tally,
    census: Tally,
}

impl Exchange {
    /// With `has_quads`, the host's own quad operations stay.
    pub fn new(info: &Info, has_quads: bool) -> Self {
        let shuffles = info.uses(Opcode::Shuffle) || !has_quads && info.uses_any(&ACROSS_QUAD);
        Self { has_quads, uses_shared_memory: !info.shared_memory.is_empty(), shuffles, ..Self::default() }
    }

    /// An exchange that serves only to keep a group together.
    pub fn for_barriers(info: &Info) -> Self {
        Self { has_warps: true, shuffles: false, ..Self::new(info, true) }
    }

    /// Whether the whole group must run an instruction together.
    pub fn is_collective(&self, opcode: Opcode) -> bool {
        opcode == Opcode::Barrier
            || !self.has_warps && ACROSS_WARP.contains(&opcode)
            || !self.has_quads && ACROSS_QUAD.contains(&opcode)
    }

    /// Sets the memory up, at the start of the program.
    pub fn begin(&mut self, ir: &mut Builder) {
        let layout = ir.layout_mut();
        if !self.uses_shared_memory {
            layout.shared_memory_size = 0;
        }
        let warps = layout.group_threads().div_ceil(WARP_SIZE);
        let lane_bytes = if self.shuffles { 4 * WARP_SIZE } else { 0 };
        let [census, ballots, lane_words] =
            [4, 4 * warps, lane_bytes.saturating_mul(warps)].map(|bytes| layout.reserve_shared(bytes));

        let warp =
            expr!(ir, ushr(system_value({ SystemValue::FlatThreadIdInGroup }), u32({ WARP_SIZE.ilog2() })));
        let [census, ballot, lane_words] = [(census, 0), (ballots, 4), (lane_words, lane_bytes)]
            .map(|(start, stride)| expr!(ir, iadd(imul(warp, u32(stride)), u32(start))));
        (self.lane, self.lane_words) = (lane_of_thread(ir), lane_words);
        (self.census, self.ballot) = (Tally::new(ir, census), Tally::new(ir, ballot));
        ir.barrier();
    }

    /// Builds a [collective](Self::is_collective) instruction, in which this thread counts only if it is `active`.
    pub fn collective(&self, ir: &mut Builder, old: Old, active: Value) -> Value {
        let (lane, number) = (self.lane, ir.u32(old.inst.imm % 4));
        let source = match old.inst.opcode {
            Opcode::Barrier => return old.copy(ir),
            Opcode::Shuffle => old.operands[1],
            Opcode::QuadSwap => ir.xor(lane, number),
            Opcode::QuadBroadcast => expr!(ir, or(and(lane, u32({ !3 })), number)),
            _ => {
                return vote(ir, old, |ir, condition| {
                    let (counts, bit) = (ir.logical_and(active, condition), expr!(ir, shl(1, lane)));
                    let [before, after] = self.ballot.contribute(ir, AtomicOp::Xor, counts, bit);
                    ir.xor(before, after)
                });
            }
        };
        let [own, other] = [lane, source].map(|lane| expr!(ir, iadd({ self.lane_words }, shl(lane, 2))));
        ir.store(SHARED, own, old.operands[0]);
        publish_and_read(ir, other)
    }

    /// Whether any thread of the group is `active`.
    pub fn any_in_group(&self, ir: &mut Builder, active: Value) -> Value {
        let one = ir.u32(1);
        let [before, after] = self.census.contribute(ir, AtomicOp::Add, active, one);
        ir.ucompare(Relation::NOT_EQUAL, before, after)
    }
}

/// Copies an instruction, but takes a thread's lane from its place in the group.
pub fn number_lanes(ir: &mut Builder, old: Old) -> Value {
    if is_lane_id(old) { lane_of_thread(ir) } else { old.copy(ir) }
}

fn lane_of_thread(ir: &mut Builder) -> Value {
    expr!(ir, and(system_value({ SystemValue::FlatThreadIdInGroup }), u32({ WARP_SIZE - 1 })))
}
