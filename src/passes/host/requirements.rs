//! What a host must have, because nothing can stand in for it.

use crate::error::{Error, Result};
use crate::host::Capabilities;
use crate::info::Info;
use crate::ir::{Attribute, Inst, Opcode, Program, Stage};
use crate::passes::Context;

/// Refuses a shader that needs something with no lowering.
pub fn check(program: &Program, info: &Info, Context { host, state, .. }: Context) -> Result<()> {
    let layout = program.layout();
    let lacks = |capability| !host.has(capability);
    let is_before_rasterizer = layout.stage < Stage::Fragment;
    let feedback = if is_before_rasterizer { &state.transform_feedback[..] } else { &[] };
    Err(Error::HostLacks(if layout.stage == Stage::Geometry && lacks(Capabilities::GEOMETRY) {
        "geometry shaders"
    } else if !feedback.is_empty() && lacks(Capabilities::TRANSFORM_FEEDBACK) {
        "transform feedback"
    } else if lacks(Capabilities::GEOMETRY_STREAMS) && feedback.iter().any(|buffer| buffer.stream != 0) {
        "vertex streams, which transform feedback records"
    } else if is_before_rasterizer && lacks(Capabilities::VERTEX_STORES) && writes_resources(info) {
        "stores and atomics before the rasterizer"
    } else if u32::BITS - u32::from(info.stores.clip_distances()).leading_zeros() > host.max_clip_distances {
        "enough clip distances"
    } else if info.uses(Opcode::BeginInterlock) && lacks(Capabilities::INTERLOCK) {
        "fragment shader interlock"
    } else if info.uses(Opcode::InterpolateAtSample) && program.code().insts().iter().any(locates_sample) {
        "the positions of a pixel's other samples"
    } else if info.shared_memory_size > host.max_shared_memory {
        "enough shared memory"
    } else {
        return Ok(());
    }))
}

fn writes_resources(info: &Info) -> bool {
    info.global_memory.writes()
        || info.storage_buffers.iter().any(|buffer| buffer.usage.writes())
        || info.images.iter().any(|image| image.usage.writes())
}

fn locates_sample(inst: &Inst) -> bool {
    inst.opcode == Opcode::InterpolateAtSample && matches!(inst.immediate(), Attribute::Position(_))
}
