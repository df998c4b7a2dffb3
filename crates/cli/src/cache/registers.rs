//! The meaning of the GPU's register values, which both emulators store as they are.

use reglaze::ir::Relation;
use reglaze::{AlphaTest, Domain, FeedbackBuffer, InputTopology, PipelineState, Spacing, Tessellation};

use super::Fields;

/// The draw topology of points. Topologies have OpenGL's numbers.
pub const POINTS: u32 = 0;

/// Sets what follows from a draw's topology. The tessellator's state must be there already.
pub fn set_topology(topology: u32, state: &mut PipelineState) {
    const LINES: u32 = 1;
    const LINE_STRIP: u32 = 3;
    const QUADS: u32 = 7;
    const QUAD_STRIP: u32 = 8;
    const LINES_ADJACENCY: u32 = 10;
    const LINE_STRIP_ADJACENCY: u32 = 11;
    const TRIANGLES_ADJACENCY: u32 = 12;
    const TRIANGLE_STRIP_ADJACENCY: u32 = 13;
    const PATCHES: u32 = 14;
    state.quads_as_triangles = matches!(topology, QUADS | QUAD_STRIP);
    state.input_topology = match topology {
        POINTS => InputTopology::Points,
        LINES..=LINE_STRIP => InputTopology::Lines,
        LINES_ADJACENCY | LINE_STRIP_ADJACENCY => InputTopology::LinesAdjacency,
        TRIANGLES_ADJACENCY | TRIANGLE_STRIP_ADJACENCY => InputTopology::TrianglesAdjacency,
        PATCHES => state.tessellation.output(),
        _ => InputTopology::Triangles,
    };
}

/// The tessellator's state from the three fields of its mode register.
pub fn tessellation(domain: u32, spacing: u32, output: u32) -> Tessellation {
    Tessellation {
        domain: match domain {
            0 => Domain::Isolines,
            2 => Domain::Quads,
            _ => Domain::Triangles,
        },
        spacing: match spacing {
            1 => Spacing::FractionalOdd,
            2 => Spacing::FractionalEven,
            _ => Spacing::Equal,
        },
        clockwise: output == 3,
        point_mode: output == 0,
    }
}

/// The test for a function from 0, never, to 7, always. Its bits stand for less, equal and greater.
pub fn alpha_test(function: u32, reference: f32) -> Option<AlphaTest> {
    let relation = Relation::from_bits_truncate(function as u8 & 7);
    (function & 7 != 7).then_some(AlphaTest { relation, reference })
}

/// One buffer of transform feedback from its stream, word count and stride, if it records anything.
pub fn feedback_buffer(
    buffer: u8,
    [stream, count, stride]: [u32; 3],
    words: Fields,
) -> Option<FeedbackBuffer> {
    let words: Vec<u8> = (0..count.min(128) as usize).map(|index| words.byte(index)).collect();
    (!words.is_empty()).then_some(FeedbackBuffer { buffer, stream: stream as u8 & 3, stride, words })
}
