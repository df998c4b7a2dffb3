//! Fits warps of 32 lanes to the host's subgroups.
//!
//! | Subgroups | Compute | Other stages |
//! | --- | --- | --- |
//! | 32 lanes | unchanged | unchanged |
//! | more | [`split`] | [`split`] |
//! | fewer, or none | [`Exchange`], after the [`Flattener`] | each is a warp whose other lanes are idle |
//!
//! The guest fills the warps of graphics stages as it likes, so votes are exact in a partly idle one. A shuffle may
//! count on a full warp, and needs [`Approximations::NARROW_WARPS`].

mod exchange;
mod flatten;

use self::exchange::Exchange;
pub use self::flatten::Flattener;
use super::{Old, Passes, Unit};
use crate::error::{Error, Result};
use crate::host::{Approximations, Capabilities, Host};
use crate::ir::{Builder, Opcode, Stage, SystemValue, Type, Value, WARP_SIZE, expr};

/// The operations that reach past a quad.
const ACROSS_WARP: [Opcode; 4] = [Opcode::VoteAll, Opcode::VoteAny, Opcode::Ballot, Opcode::Shuffle];
const ACROSS_QUAD: [Opcode; 2] = [Opcode::QuadSwap, Opcode::QuadBroadcast];

/// Rewrites a program that has warp operations, unless the host's subgroups are warps.
pub fn fit(unit: &mut Unit, host: &Host) -> Result<()> {
    let (layout, info) = (unit.program().layout(), unit.info());
    let has_subgroups = host.has(match layout.stage {
        Stage::Compute | Stage::Fragment => Capabilities::SUBGROUPS,
        _ => Capabilities::SUBGROUPS | Capabilities::SUBGROUPS_IN_ALL_STAGES,
    });
    let (fewest, most) =
        if has_subgroups { (host.min_subgroup_size, host.max_subgroup_size) } else { (1, 1) };
    let has_quads = fewest >= 4;
    let lacks_quads = !has_quads && info.uses_any(&ACROSS_QUAD);
    let exchanges = lacks_quads || info.uses_any(&ACROSS_WARP);
    if !exchanges && !info.reads(SystemValue::LaneId) {
        return Ok(());
    }

    if layout.stage == Stage::Compute && (!has_subgroups || fewest < WARP_SIZE.min(layout.group_threads())) {
        if !exchanges {
            return unit.rewrite(|ir: &mut Builder, old: Old| Ok(exchange::number_lanes(ir, old)));
        }
        let exchange = Exchange::new(info, has_quads);
        return flatten(unit, exchange);
    }
    if lacks_quads && layout.stage == Stage::Fragment {
        return Err(Error::HostLacks("quad operations"));
    }
    let needs_full_warp = layout.stage != Stage::Compute && (lacks_quads || info.uses(Opcode::Shuffle));
    if fewest < WARP_SIZE && needs_full_warp && !host.approximations.contains(Approximations::NARROW_WARPS) {
        return Err(Error::HostLacks("subgroups of 32 lanes, for a shuffle outside a compute shader"));
    }
    match most {
        0 | 1 => unit.rewrite(|ir: &mut Builder, old: Old| Ok(lone_lane(ir, old))),
        2..=WARP_SIZE => Ok(()),
        _ => unit.rewrite(|ir: &mut Builder, old: Old| Ok(split(ir, old, most))),
    }
}

/// Takes the whole group to every barrier of a compute shader, and leaves its warp operations to the host.
pub fn flatten_barriers(unit: &mut Unit) -> Result<()> {
    let exchange = Exchange::for_barriers(unit.info());
    flatten(unit, exchange)
}

fn flatten(unit: &mut Unit, mut exchange: Exchange) -> Result<()> {
    let Passes { ir, rewriter, flattener, program, .. } = &mut *unit.passes;
    let program = unit.original.take().map_or(&*program, |(original, _)| original);
    flattener.run(program, rewriter, ir, &mut exchange)?;
    unit.passes.finish_draft()
}

fn is_lane_id(old: Old) -> bool {
    old.inst.reads(SystemValue::LaneId)
}

/// The result of a vote, given a way to find the lanes of the warp in which a condition holds.
fn vote(ir: &mut Builder, old: Old, ballot: impl FnOnce(&mut Builder, Value) -> Value) -> Value {
    let (opcode, condition, zero) = (old.inst.opcode, old.operands[0], ir.u32(0));
    let counted = if opcode == Opcode::VoteAll { ir.logical_not(condition) } else { condition };
    let lanes = ballot(ir, counted);
    match opcode {
        Opcode::VoteAll => ir.is_zero(lanes),
        Opcode::VoteAny => ir.is_nonzero(lanes),
        _ => ir.construct(&[lanes, zero, zero, zero]),
    }
}

/// Makes a warp of each 32 lanes of a subgroup that has up to `most`.
fn split(ir: &mut Builder, old: Old, most: u32) -> Value {
    if !is_lane_id(old) && !ACROSS_WARP.contains(&old.inst.opcode) {
        return old.copy(ir);
    }
    let host_lane = ir.system_value(SystemValue::LaneId);
    let first_lane = expr!(ir, and(host_lane, u32({ !(WARP_SIZE - 1) })));
    match old.inst.opcode {
        Opcode::SystemValue => expr!(ir, and(host_lane, u32({ WARP_SIZE - 1 }))),
        Opcode::Shuffle => expr!(ir, shuffle({ old.operands[0] }, or(first_lane, { old.operands[1] }))),
        // Selects, as some drivers fail on a ballot that is indexed at run time.
        _ => vote(ir, old, |ir, condition| {
            let ballot = ir.ballot(condition);
            (1..most.div_ceil(WARP_SIZE).min(4)).fold(ir.extract(ballot, 0), |mask, warp| {
                expr!(ir, select(equal(first_lane, u32({ warp * WARP_SIZE })), extract(ballot, warp), mask))
            })
        }),
    }
}

/// Makes each invocation lane 0 of a warp of its own.
fn lone_lane(ir: &mut Builder, old: Old) -> Value {
    match old.inst.opcode {
        Opcode::VoteAll | Opcode::VoteAny | Opcode::Shuffle | Opcode::QuadSwap | Opcode::QuadBroadcast => {
            old.operands[0]
        }
        Opcode::Ballot => vote(ir, old, |ir, condition| ir.one_if(Type::U32, condition)),
        _ if is_lane_id(old) => ir.u32(0),
        _ => old.copy(ir),
    }
}
