//! The layout and the resource tables.

use super::{Result, require};
use crate::ir::{
    ComponentType, ConstantAddress, Handle, Layout, Patch, Resources, Source, Stage, TextureType,
};
use crate::limits::Limit;

pub(super) fn check(layout: &Layout, resources: &Resources) -> Result {
    check_layout(layout)?;
    let Resources { storage_buffers, textures, images } = resources;
    Limit::Resources.check(storage_buffers.len().max(textures.len()).max(images.len()))?;
    storage_buffers.iter().try_for_each(|buffer| check_address(buffer.descriptor))?;
    for texture in textures {
        check_source(&texture.source)?;
        let can_compare = texture.component == ComponentType::Float
            && !matches!(texture.ty, TextureType::D3 | TextureType::Buffer)
            && !texture.ty.is_multisample();
        require(can_compare || !texture.depth_compare, "this kind of texture has no depth comparison")?;
    }
    images.iter().try_for_each(|image| check_source(&image.source))
}

fn check_layout(layout: &Layout) -> Result {
    Limit::Memory.check(layout.local_memory_size.max(layout.shared_memory_size) as usize)?;
    require(layout.patches <= Patch::GENERICS, "a patch has no more than 30 generic vectors")?;
    match layout.stage {
        Stage::Compute => {
            let [x, y, z] = layout.workgroup_size;
            let threads = x.saturating_mul(y).saturating_mul(z);
            require(
                (1..=1024).contains(&threads) && z <= 64,
                "a group must have 1 to 1,024 threads, 64 at most in z",
            )
        }
        Stage::TessControl => {
            require((1..=32).contains(&layout.output_vertices), "a patch has 1 to 32 vertices")
        }
        Stage::Geometry => {
            require((1..=32).contains(&layout.invocations), "a geometry shader has 1 to 32 invocations")?;
            require(layout.output_vertices <= 1024, "a geometry shader emits no more than 1,024 vertices")
        }
        Stage::Vertex | Stage::TessEval | Stage::Fragment => Ok(()),
    }
}

fn check_source(source: &Source) -> Result {
    require(source.count() > 0, "an array of descriptors can't be empty")?;
    match *source {
        Source::Single(handle) | Source::Array { first: handle, .. } => check_handle(&handle),
        Source::Pool { samplers, .. } => require(samplers > 0, "a pool needs a sampler"),
    }
}

fn check_handle(handle: &Handle) -> Result {
    [handle.first].into_iter().chain(handle.second).try_for_each(|word| {
        require(word.shift < 32, "a handle's word must move by less than 32 bits")?;
        check_address(word.address)
    })
}

pub(super) fn check_slot(slot: u32) -> Result {
    require((slot as usize) < ConstantAddress::SLOTS, "a constant buffer's slot must be below 18")
}

pub(super) fn check_address(address: ConstantAddress) -> Result {
    check_slot(address.slot.into())?;
    require(address.offset.is_multiple_of(4), "a constant's offset must be a multiple of 4")
}
