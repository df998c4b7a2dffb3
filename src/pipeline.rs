//! The fixed-function state and the neighbouring stages that a shader is emitted for.

use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::ir::{
    Attribute, AttributeMask, ComponentType, ConstantAddress, Layout, OutputTopology, Relation, Stage,
};

/// How a vertex buffer supplies an attribute.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum AttributeType {
    /// As floats, which normalized formats give too.
    #[default]
    Float,
    /// As signed integers.
    Signed,
    /// As unsigned integers.
    Unsigned,
    /// As signed integers converted to floats. Without the host's support, bind it as [`Signed`](Self::Signed).
    SignedScaled,
    /// As unsigned integers converted to floats. Without the host's support, bind it as [`Unsigned`](Self::Unsigned).
    UnsignedScaled,
    /// Not at all: it reads as (0, 0, 0, 1).
    Disabled,
}

/// The primitives that reach a geometry shader or the rasterizer.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[expect(missing_docs, reason = "the names say it all")]
pub enum InputTopology {
    Points,
    Lines,
    LinesAdjacency,
    #[default]
    Triangles,
    TrianglesAdjacency,
}

impl InputTopology {
    /// The vertices of one primitive.
    pub const fn vertices(self) -> u32 {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
            Self::LinesAdjacency => 4,
            Self::TrianglesAdjacency => 6,
        }
    }

    /// The primitive's own vertices among those, and what they make.
    pub(crate) const fn primitive(self) -> (&'static [u32], OutputTopology) {
        match self {
            Self::Points => (&[0], OutputTopology::Points),
            Self::Lines => (&[0, 1], OutputTopology::LineStrip),
            Self::LinesAdjacency => (&[1, 2], OutputTopology::LineStrip),
            Self::Triangles => (&[0, 1, 2], OutputTopology::TriangleStrip),
            Self::TrianglesAdjacency => (&[0, 2, 4], OutputTopology::TriangleStrip),
        }
    }
}

/// What the tessellator subdivides.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Domain {
    Isolines,
    #[default]
    Triangles,
    Quads,
}

/// How the tessellator divides an edge.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Spacing {
    #[default]
    Equal,
    FractionalOdd,
    FractionalEven,
}

/// The tessellator's state.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct Tessellation {
    /// What it subdivides.
    pub domain: Domain,
    /// How it divides an edge.
    pub spacing: Spacing,
    /// Whether its triangles wind clockwise, in a domain whose origin is at the lower left.
    pub clockwise: bool,
    /// Whether it makes points.
    pub point_mode: bool,
}

impl Tessellation {
    /// The primitives that it makes.
    pub const fn output(&self) -> InputTopology {
        match self.domain {
            _ if self.point_mode => InputTopology::Points,
            Domain::Isolines => InputTopology::Lines,
            Domain::Triangles | Domain::Quads => InputTopology::Triangles,
        }
    }
}

/// Discards each fragment for which `alpha relation reference` does not hold, in target 0.
#[derive(Clone, Copy, PartialEq, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct AlphaTest {
    /// The comparison.
    pub relation: Relation,
    /// What alpha is compared with.
    pub reference: f32,
}

/// One buffer of transform feedback.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct FeedbackBuffer {
    /// The buffer's number, from 0 to 3.
    pub buffer: u8,
    /// The vertex stream that it records.
    pub stream: u8,
    /// The distance between vertices in bytes.
    pub stride: u32,
    /// The [`Attribute::word`] of each word of a vertex. Other numbers leave a gap.
    pub words: Vec<u8>,
}

/// A value of a draw that the guest keeps in a constant buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[expect(missing_docs, reason = "the names say it all")]
pub enum DrawParameter {
    BaseVertex,
    BaseInstance,
    DrawIndex,
}

/// The state of a pipeline. One value serves all its stages; the default changes nothing in a shader.
#[derive(Clone, PartialEq, Debug, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct PipelineState {
    /// The type of each generic vertex attribute.
    pub attribute_types: [AttributeType; 32],
    /// The primitives that reach the geometry shader, or without one the rasterizer.
    pub input_topology: InputTopology,
    /// The vertices of each patch that is drawn. 0 stands for the most, 32.
    pub patch_vertices: u32,
    /// The tessellator's state.
    pub tessellation: Tessellation,
    /// Whether the guest's clip space has z in [-w, w] instead of [0, w].
    pub negative_depth_range: bool,
    /// Whether positions are in pixels, with the viewport transform off.
    pub viewport_transform_off: bool,
    /// Whether to negate y in clip space, for a host whose viewport cannot run in the direction of the guest's.
    pub flip_y: bool,
    /// The size of points, where the guest fixes it.
    pub point_size: Option<f32>,
    /// The buffers of transform feedback.
    pub transform_feedback: Vec<FeedbackBuffer>,
    /// The alpha test, if it is on.
    pub alpha_test: Option<AlphaTest>,
    /// Whether alpha to coverage is on with dithering, which discards a pattern of pixels in a target of one sample.
    pub dither_alpha_to_coverage: bool,
    /// Whether the renderer draws each of the guest's quads as two triangles, which share a primitive ID.
    pub quads_as_triangles: bool,
    /// Whether window y counts from the opposite edge.
    pub y_negate: bool,
    /// Whether depth and stencil tests come before the fragment shader.
    pub early_depth: bool,
    /// What each colour target holds.
    pub target_types: [ComponentType; 8],
    /// Whether colour outputs 0 and 1 are the two sources of target 0's blend.
    pub dual_source_blend: bool,
    /// Whether targets and textures may be larger than the guest believes. See [`Scaling`](crate::Scaling).
    pub resolution_scaling: bool,
    /// Constant words of the vertex stage to replace with the host's values, as an indirect draw needs.
    pub draw_parameters: SmallVec<[(ConstantAddress, DrawParameter); 3]>,
}

impl PipelineState {
    /// The attributes that transform feedback records.
    pub(crate) fn captured(&self) -> AttributeMask {
        let words = self.transform_feedback.iter().flat_map(|buffer| &buffer.words);
        words.filter_map(|&word| Attribute::from_word(word)).collect()
    }

    /// Refuses transform feedback that no host could record.
    pub(crate) fn check_feedback(&self) -> Result<()> {
        let mut seen = [false; 4];
        for FeedbackBuffer { buffer, stream, stride, words } in &self.transform_feedback {
            let is_new =
                seen.get_mut(usize::from(*buffer)).is_some_and(|seen| !std::mem::replace(seen, true));
            if !is_new || *stream > 3 {
                return Err(Error::InvalidState(
                    "transform feedback has buffers and streams 0 to 3, each buffer once",
                ));
            }
            if !stride.is_multiple_of(4) || *stride > 2048 || words.len() > *stride as usize / 4 {
                return Err(Error::InvalidState(
                    "a feedback stride must be whole words that hold the vertex, up to 2,048 bytes",
                ));
            }
        }
        Ok(())
    }

    /// Whether anything but the rasterizer may get the vertices of a stage that emits to these `streams`.
    pub(crate) fn may_record(&self, streams: u8) -> bool {
        !self.transform_feedback.is_empty() || streams > 1
    }

    /// Whether points may have a size other than 1, after a stage that does or doesn't store one.
    pub(crate) fn sizes_points(&self, stores_size: bool) -> bool {
        self.point_size.map_or(stores_size, |size| size != 1.0)
    }

    /// Whether points leave the program with this layout, if it is the last before the rasterizer.
    pub(crate) fn makes_points(&self, layout: &Layout) -> bool {
        match layout.stage {
            Stage::TessEval => self.tessellation.point_mode,
            Stage::Geometry if layout.passthrough.is_none() => {
                layout.output_topology == OutputTopology::Points
            }
            _ => self.input_topology == InputTopology::Points,
        }
    }
}

/// What passes from one stage to the next. Both are emitted with the same value.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Varyings {
    /// The attributes that are passed. Other outputs are dropped, and other inputs read as (0, 0, 0, 1).
    pub attributes: AttributeMask,
    /// One bit for each generic patch vector that is passed.
    pub patches: u32,
    /// The vertices of each patch, between the two tessellation stages.
    pub patch_vertices: u32,
    /// Whether a geometry stage hands the rasterizer a square for each point, as Direct3D needs for points of a size.
    pub points_as_squares: bool,
}

/// A stage's place in its pipeline.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Linkage {
    /// What comes from the stage before. With `None`, every input that is read is declared.
    pub inputs: Option<Varyings>,
    /// What goes to the stage after. With `None`, every output that is written is declared.
    pub outputs: Option<Varyings>,
    /// Whether a vertex, evaluation or geometry shader is the last stage before the rasterizer.
    pub feeds_rasterizer: bool,
}

impl Linkage {
    /// Whether it says nothing of either neighbour.
    pub(crate) fn is_alone(&self) -> bool {
        self.inputs.is_none() && self.outputs.is_none()
    }

    /// Whether a shader of `stage` is the last before the rasterizer.
    pub(crate) fn is_last(&self, stage: Stage) -> bool {
        match stage {
            Stage::Vertex | Stage::TessEval => self.feeds_rasterizer,
            _ => stage == Stage::Geometry,
        }
    }
}

impl Default for Linkage {
    /// A stage on its own.
    fn default() -> Self {
        Self { inputs: None, outputs: None, feeds_rasterizer: true }
    }
}

/// The layout of the few values that shaders need at draw time, as indices of 32-bit words.
///
/// [`Info::draw_values`](crate::Info::draw_values) says which of them a shader reads.
pub mod draw_value {
    /// The width and then the height of the host's viewport, in guest pixels, as floats.
    pub const RENDER_AREA: u32 = 0;
    /// The factor by which scaled targets and textures are larger than the guest's, as a float.
    pub const RESOLUTION_SCALE: u32 = 2;
    /// The factor for the current render target, as a float: the resolution scale, or 1 if it is not scaled.
    pub const TARGET_SCALE: u32 = 3;
    /// The base vertex, where the host has no draw parameters.
    pub const BASE_VERTEX: u32 = 4;
    /// The base instance, where the host has no draw parameters.
    pub const BASE_INSTANCE: u32 = 5;
    /// The draw index, where the host has no draw parameters.
    pub const DRAW_INDEX: u32 = 6;
    /// The first word of [`ScaleFlag`](crate::ScaleFlag)s.
    pub const SCALE_FLAGS: u32 = 8;
    /// The words of those flags for each graphics stage in turn. A compute shader has the first ones.
    pub const SCALE_FLAG_WORDS: u32 = 4;
    /// The number of words.
    pub const COUNT: u32 = 32;
}
