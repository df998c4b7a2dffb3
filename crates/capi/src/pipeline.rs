//! Pipeline state, and a stage's place in its pipeline.

use reglaze::ir::{AttributeMask, ConstantAddress, Relation};
use reglaze::{AlphaTest, FeedbackBuffer, Linkage, PipelineState, Tessellation, Varyings};

use crate::boundary::{Result, array};
use crate::numbers::*;

/// The tessellator's state.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ReglazeTessellation {
    /// What it subdivides.
    pub domain: ReglazeDomain,
    /// How it divides an edge.
    pub spacing: ReglazeSpacing,
    /// Whether its triangles wind clockwise, in a domain whose origin is at the lower left.
    pub clockwise: bool,
    /// Whether it makes points.
    pub point_mode: bool,
}

/// Discards each fragment for which `alpha relation reference` does not hold, in target 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ReglazeAlphaTest {
    /// Whether the test is on.
    pub enabled: bool,
    /// The `REGLAZE_RELATION_*` for which a fragment passes.
    pub relation: u8,
    /// What alpha is compared with.
    pub reference: f32,
}

/// One buffer of transform feedback.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ReglazeFeedbackBuffer {
    /// The `REGLAZE_ATTRIBUTE_*` word of each word of a vertex. Other numbers leave a gap.
    pub words: *const u8,
    /// Their number, or 0 if the buffer is not used.
    pub word_count: usize,
    /// The distance between vertices in bytes.
    pub stride: u32,
    /// The vertex stream that it records.
    pub stream: u8,
}

/// A constant word to replace with a value of the host's draw.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ReglazeReplacement {
    /// The constant buffer.
    pub slot: u8,
    /// What the word holds.
    pub parameter: ReglazeDrawParameter,
    /// Where it lies, in bytes.
    pub offset: u16,
}

/// The state of a pipeline. One value serves all its stages, and all zeros changes nothing in a shader.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ReglazePipelineState {
    /// The type of each generic vertex attribute.
    pub attribute_types: [ReglazeAttributeType; 32],
    /// What each colour target holds.
    pub target_types: [ReglazeComponentType; 8],
    /// The buffers of transform feedback.
    pub transform_feedback: [ReglazeFeedbackBuffer; 4],
    /// Constant words to replace with the host's values, as an indirect draw needs.
    pub draw_parameters: *const ReglazeReplacement,
    /// Their number.
    pub draw_parameter_count: usize,
    /// The tessellator's state.
    pub tessellation: ReglazeTessellation,
    /// The vertices of each patch that is drawn. 0 stands for the most, 32.
    pub patch_vertices: u32,
    /// The alpha test.
    pub alpha_test: ReglazeAlphaTest,
    /// The size of points, with `has_point_size`.
    pub point_size: f32,
    /// Whether the guest fixes the size of points.
    pub has_point_size: bool,
    /// The primitives that reach the geometry shader, or without one the rasterizer.
    pub input_topology: ReglazeInputTopology,
    /// Whether the guest's clip space has z from -w to w, and not from 0.
    pub negative_depth_range: bool,
    /// Whether positions are in pixels, with the viewport transform off.
    pub viewport_transform_off: bool,
    /// Whether to negate y in clip space, for a host whose viewport cannot run in the direction of the guest's.
    pub flip_y: bool,
    /// Whether alpha to coverage is on with dithering, in a target of one sample.
    pub dither_alpha_to_coverage: bool,
    /// Whether the renderer draws each of the guest's quads as two triangles, which share a primitive ID.
    pub quads_as_triangles: bool,
    /// Whether window y counts from the opposite edge.
    pub y_negate: bool,
    /// Whether depth and stencil tests come before the fragment shader.
    pub early_depth: bool,
    /// Whether colour outputs 0 and 1 are the two sources of target 0's blend.
    pub dual_source_blend: bool,
    /// Whether targets and textures may be larger than the guest believes.
    pub resolution_scaling: bool,
}

impl ReglazePipelineState {
    /// # Safety
    ///
    /// The arrays of `fields` are as long as it says.
    pub(crate) unsafe fn get(fields: Option<&Self>) -> Result<PipelineState> {
        let mut state = PipelineState::default();
        let Some(fields) = fields else { return Ok(state) };
        state.attribute_types = Numbered::array(&fields.attribute_types)?;
        state.target_types = Numbered::array(&fields.target_types)?;
        for (buffer, &ReglazeFeedbackBuffer { words, word_count, stride, stream }) in
            (0..).zip(&fields.transform_feedback)
        {
            // SAFETY: the caller's promise.
            let words = unsafe { array(words, word_count, "words") }?;
            if !words.is_empty() {
                state.transform_feedback.push(FeedbackBuffer {
                    buffer,
                    stream,
                    stride,
                    words: words.to_vec(),
                });
            }
        }
        // SAFETY: the caller's promise.
        let replacements =
            unsafe { array(fields.draw_parameters, fields.draw_parameter_count, "draw_parameters") }?;
        for &ReglazeReplacement { slot, parameter, offset } in replacements {
            state.draw_parameters.push((ConstantAddress { slot, offset }, Numbered::from_number(parameter)?));
        }
        let ReglazeTessellation { domain, spacing, clockwise, point_mode } = fields.tessellation;
        let (domain, spacing) = (Numbered::from_number(domain)?, Numbered::from_number(spacing)?);
        state.tessellation = Tessellation { domain, spacing, clockwise, point_mode };
        state.patch_vertices = fields.patch_vertices;
        if let ReglazeAlphaTest { enabled: true, relation, reference } = fields.alpha_test {
            state.alpha_test =
                Some(AlphaTest { relation: known(Relation::from_bits(relation), "relation")?, reference });
        }
        state.point_size = fields.has_point_size.then_some(fields.point_size);
        state.input_topology = Numbered::from_number(fields.input_topology)?;
        state.negative_depth_range = fields.negative_depth_range;
        state.viewport_transform_off = fields.viewport_transform_off;
        state.flip_y = fields.flip_y;
        state.dither_alpha_to_coverage = fields.dither_alpha_to_coverage;
        state.quads_as_triangles = fields.quads_as_triangles;
        state.y_negate = fields.y_negate;
        state.early_depth = fields.early_depth;
        state.dual_source_blend = fields.dual_source_blend;
        state.resolution_scaling = fields.resolution_scaling;
        Ok(state)
    }
}

/// What passes from one stage to the next. Both are emitted with the same value.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ReglazeVaryings {
    /// Whether the other fields count. If not, every input that is read or output that is written is declared.
    pub is_known: bool,
    /// The set of attributes that are passed. Other outputs are dropped, and other inputs read as (0, 0, 0, 1).
    pub attributes: [u32; 8],
    /// One bit for each generic patch vector that is passed.
    pub patches: u32,
    /// The vertices of each patch, between the two tessellation stages.
    pub patch_vertices: u32,
    /// Whether a geometry stage hands the rasterizer a square for each point, as Direct3D needs.
    pub points_as_squares: bool,
}

/// A stage's place in its pipeline.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ReglazeLinkage {
    /// What comes from the stage before.
    pub inputs: ReglazeVaryings,
    /// What goes to the stage after.
    pub outputs: ReglazeVaryings,
    /// Whether a vertex, evaluation or geometry shader is the last stage before the rasterizer.
    pub feeds_rasterizer: bool,
}

impl ReglazeVaryings {
    fn get(self) -> Option<Varyings> {
        let Self { is_known, attributes, patches, patch_vertices, points_as_squares } = self;
        let attributes = AttributeMask::from_words(attributes);
        is_known.then_some(Varyings { attributes, patches, patch_vertices, points_as_squares })
    }
}

impl From<&ReglazeLinkage> for Linkage {
    fn from(&ReglazeLinkage { inputs, outputs, feeds_rasterizer }: &ReglazeLinkage) -> Self {
        Self { inputs: inputs.get(), outputs: outputs.get(), feeds_rasterizer }
    }
}
