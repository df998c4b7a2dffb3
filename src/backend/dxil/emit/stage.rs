//! What each stage declares, and Direct3D's limits on it.

use super::super::entry::{InputPrimitive, OutputTopology, Partitioning, Properties, TessellatorOutput};
use super::super::flags::ShaderFlags;
use super::super::module::Procedure;
use super::super::signature::Domain;
use super::super::{DxilError, ShaderKind, ShaderModel};
use super::{Translator, check_limit};
use crate::ir;
use crate::pipeline::{self, InputTopology, Spacing, Tessellation};

const MAX_CONTROL_POINTS: u32 = 32;
const MAX_HULL_OUTPUT_WORDS: u32 = 3968;
const MAX_GEOMETRY_OUTPUT_WORDS: u32 = 1024;

impl From<ir::Stage> for ShaderKind {
    fn from(stage: ir::Stage) -> Self {
        match stage {
            ir::Stage::Vertex => Self::Vertex,
            ir::Stage::TessControl => Self::Hull,
            ir::Stage::TessEval => Self::Domain,
            ir::Stage::Geometry => Self::Geometry,
            ir::Stage::Fragment => Self::Pixel,
            ir::Stage::Compute => Self::Compute,
        }
    }
}

fn domain(tessellation: Tessellation) -> Domain {
    match tessellation.domain {
        pipeline::Domain::Isolines => Domain::Isoline,
        pipeline::Domain::Triangles => Domain::Triangle,
        pipeline::Domain::Quads => Domain::Quad,
    }
}

/// Direct3D's domain has its origin at the upper left, which reverses the winding.
fn tessellator_output(tessellation: Tessellation) -> TessellatorOutput {
    match tessellation {
        Tessellation { point_mode: true, .. } => TessellatorOutput::Point,
        Tessellation { domain: pipeline::Domain::Isolines, .. } => TessellatorOutput::Line,
        Tessellation { clockwise: true, .. } => TessellatorOutput::CounterClockwise,
        Tessellation { clockwise: false, .. } => TessellatorOutput::Clockwise,
    }
}

impl Translator<'_> {
    /// A hull shader's patch function is filled in once it exists.
    pub(super) fn declare_stage(&mut self) -> Result<Properties, DxilError> {
        self.declare_denormals();
        let (tessellation, input_points) = (self.job.state.tessellation, self.input_vertices().unwrap_or(0));
        check_limit("input control points", input_points, MAX_CONTROL_POINTS)?;
        Ok(match self.module.kind() {
            ShaderKind::Vertex => Properties::Vertex,
            ShaderKind::Hull => self.hull_properties(input_points)?,
            ShaderKind::Domain => Properties::Domain { input_points, domain: domain(tessellation) },
            ShaderKind::Geometry => self.geometry_properties()?,
            ShaderKind::Pixel => {
                self.module.flags.set(ShaderFlags::EARLY_DEPTH_STENCIL, self.job.state.early_depth);
                Properties::Pixel
            }
            ShaderKind::Compute => Properties::Compute { threads: self.job.program.layout().workgroup_size },
        })
    }

    fn declare_denormals(&mut self) {
        let denormals = self.job.program.layout().denormals32;
        if self.job.host.controls_denormals(32, denormals) {
            self.module.denormals = denormals;
            self.module.require(ShaderModel::V6_2, "a choice of denormals");
        }
    }

    fn output_words(&self, vertices: u32) -> u32 {
        vertices.saturating_mul(
            self.entry.outputs.elements.iter().map(|element| u32::from(element.columns)).sum(),
        )
    }

    fn hull_properties(&self, input_points: u32) -> Result<Properties, DxilError> {
        let (tessellation, output_points) =
            (self.job.state.tessellation, self.job.program.layout().output_vertices);
        check_limit(
            "words in a patch's control points",
            self.output_words(output_points),
            MAX_HULL_OUTPUT_WORDS,
        )?;
        let partitioning = match tessellation.spacing {
            Spacing::Equal => Partitioning::Integer,
            Spacing::FractionalOdd => Partitioning::FractionalOdd,
            Spacing::FractionalEven => Partitioning::FractionalEven,
        };
        let (patch_function, domain, output) =
            (Procedure::default(), domain(tessellation), tessellator_output(tessellation));
        Ok(Properties::Hull { patch_function, input_points, output_points, domain, partitioning, output })
    }

    fn geometry_properties(&self) -> Result<Properties, DxilError> {
        let layout = self.job.program.layout();
        let input = match self.job.state.input_topology {
            InputTopology::Points => InputPrimitive::Point,
            InputTopology::Lines => InputPrimitive::Line,
            InputTopology::LinesAdjacency => InputPrimitive::LineWithAdjacency,
            InputTopology::Triangles => InputPrimitive::Triangle,
            InputTopology::TrianglesAdjacency => InputPrimitive::TriangleWithAdjacency,
        };
        let output = match layout.output_topology {
            ir::OutputTopology::Points => OutputTopology::Points,
            ir::OutputTopology::LineStrip => OutputTopology::LineStrip,
            ir::OutputTopology::TriangleStrip => OutputTopology::TriangleStrip,
        };
        let streams = u32::from(self.job.info.streams | 1);
        if streams != 1 && output != OutputTopology::Points {
            return Err(DxilError::Unsupported("further vertex streams but for points"));
        } else if layout.passthrough.is_some() {
            return Err(DxilError::Unsupported("passthrough geometry shaders"));
        }
        let (max_vertices, instances) = (layout.output_vertices.max(1), layout.invocations);
        check_limit(
            "words of geometry output",
            self.output_words(max_vertices).max(max_vertices),
            MAX_GEOMETRY_OUTPUT_WORDS,
        )?;
        Ok(Properties::Geometry { input, output, max_vertices, streams, instances })
    }
}
