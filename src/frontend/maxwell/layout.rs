//! What a program declares about itself, from its header and the guest's state.

use super::header::Header;
use crate::error::{Error, Result};
use crate::guest::GuestState;
use crate::ir::{Layout, Stage};
use crate::limits::Limit;

/// The most vertices of a patch, and the most invocations of a geometry program.
const MOST_THREADS_PER_PRIMITIVE: u32 = 32;
const MOST_EMITTED_VERTICES: u32 = 1024;
const MOST_THREADS_PER_GROUP: u32 = 1024;
const MOST_THREADS_IN_Z: u32 = 64;

/// The layout that a translation starts with. Instructions add what only they need, such as interpolation.
pub(super) fn layout(stage: Stage, header: &Header, guest: &mut dyn GuestState) -> Result<Layout> {
    let mut layout = Layout::new(stage);
    layout.local_memory_size = header.local_memory_low_size() + header.local_memory_high_size();
    if stage != Stage::Compute && header.stage() != Some(stage) {
        return Err(Error::InvalidHeader("it is not that of the stage that was asked for"));
    }
    match stage {
        Stage::TessControl => {
            layout.output_vertices = header.threads_per_primitive();
            if !(1..=MOST_THREADS_PER_PRIMITIVE).contains(&layout.output_vertices) {
                return Err(Error::InvalidHeader("a patch must have 1 to 32 vertices"));
            }
        }
        Stage::Geometry => geometry(&mut layout, header, guest)?,
        Stage::Compute => {
            let launch = guest.launch();
            layout.workgroup_size = launch.workgroup_size;
            if !(1..=MOST_THREADS_PER_GROUP).contains(&layout.group_threads())
                || launch.workgroup_size[2] > MOST_THREADS_IN_Z
            {
                return Err(Error::InvalidState(
                    "a compute group must have 1 to 1,024 threads, 64 at most in z",
                ));
            }
            layout.shared_memory_size = launch.shared_memory_size;
            layout.local_memory_size = launch.local_memory_size;
        }
        Stage::Vertex | Stage::TessEval | Stage::Fragment => {}
    }
    for size in [&mut layout.local_memory_size, &mut layout.shared_memory_size] {
        Limit::Memory.check(*size as usize)?;
        *size = size.next_multiple_of(4);
    }
    Ok(layout)
}

fn geometry(layout: &mut Layout, header: &Header, guest: &mut dyn GuestState) -> Result<()> {
    layout.invocations = header.threads_per_primitive().max(1);
    layout.output_vertices = header.max_output_vertices().max(1);
    if layout.invocations > MOST_THREADS_PER_PRIMITIVE || layout.output_vertices > MOST_EMITTED_VERTICES {
        return Err(Error::InvalidHeader("a geometry program has at most 32 invocations and 1,024 vertices"));
    }
    layout.passthrough = header.passthrough().then(|| guest.passthrough());
    layout.output_topology = match header.output_topology() {
        Some(topology) => topology,
        // Its primitives keep the topology that they came with.
        None if header.passthrough() => layout.output_topology,
        None => return Err(Error::InvalidHeader("a geometry program must name its output topology")),
    };
    Ok(())
}
