//! Execution modes, and the capabilities that follow from a shader's stage, types and opcodes.

use spirv::{Capability, ExecutionMode as Mode, ExecutionModel};

use super::Writer;
use crate::host::Capabilities;
use crate::ir::{Denormals, Opcode, OutputTopology, Stage, Type};
use crate::pipeline::{Domain, InputTopology, Spacing};

pub(super) fn execution_model(stage: Stage) -> ExecutionModel {
    match stage {
        Stage::Vertex => ExecutionModel::Vertex,
        Stage::TessControl => ExecutionModel::TessellationControl,
        Stage::TessEval => ExecutionModel::TessellationEvaluation,
        Stage::Geometry => ExecutionModel::Geometry,
        Stage::Fragment => ExecutionModel::Fragment,
        Stage::Compute => ExecutionModel::GLCompute,
    }
}

const TYPE_CAPABILITIES: [(Type, Capability); 4] = [
    (Type::U16, Capability::Int16),
    (Type::U64, Capability::Int64),
    (Type::F16, Capability::Float16),
    (Type::F64, Capability::Float64),
];

const OPCODE_CAPABILITIES: [(&[Opcode], Capability); 8] = {
    use Opcode::*;
    [
        (&[DdxFine, DdyFine], Capability::DerivativeControl),
        (
            &[InterpolateAtCentroid, InterpolateAtSample, InterpolateAtOffset],
            Capability::InterpolationFunction,
        ),
        (&[TextureSize, TextureLevels, TextureLod, ImageSize], Capability::ImageQuery),
        (&[BeginInterlock, EndInterlock], Capability::FragmentShaderPixelInterlockEXT),
        (&[VoteAll, VoteAny], Capability::GroupNonUniformVote),
        (&[Ballot], Capability::GroupNonUniformBallot),
        (&[Shuffle], Capability::GroupNonUniformShuffle),
        (&[QuadSwap, QuadBroadcast], Capability::GroupNonUniformQuad),
    ]
};

impl Writer<'_> {
    pub(super) fn declare_modes(&mut self) {
        for (ty, capability) in TYPE_CAPABILITIES {
            if self.info.types.contains_scalar(ty) {
                self.module.require(capability);
            }
        }
        for (opcodes, capability) in OPCODE_CAPABILITIES {
            if self.info.uses_any(opcodes) {
                self.module.require(capability);
            }
        }
        match self.layout.stage {
            Stage::Vertex => {}
            Stage::TessControl => {
                self.module.require(Capability::Tessellation);
                self.module.mode(Mode::OutputVertices, &[self.output_vertices()]);
            }
            Stage::TessEval => self.declare_evaluation_modes(),
            Stage::Geometry => self.declare_geometry_modes(),
            Stage::Fragment => self.declare_fragment_modes(),
            Stage::Compute => {
                self.module.mode(Mode::LocalSize, &self.layout.workgroup_size.map(|size| size.max(1)))
            }
        }
        // Floats that are only moved keep their bits in any mode.
        if self.info.opcodes.contains_any_between(Opcode::FAdd, Opcode::PackHalf) {
            self.declare_float_controls();
        }
    }

    pub(super) fn output_vertices(&self) -> u32 {
        self.layout.output_vertices.max(1)
    }

    fn declare_evaluation_modes(&mut self) {
        let tessellation = self.state.tessellation;
        let domain = match tessellation.domain {
            Domain::Isolines => Mode::Isolines,
            Domain::Triangles => Mode::Triangles,
            Domain::Quads => Mode::Quads,
        };
        let spacing = match tessellation.spacing {
            Spacing::Equal => Mode::SpacingEqual,
            Spacing::FractionalOdd => Mode::SpacingFractionalOdd,
            Spacing::FractionalEven => Mode::SpacingFractionalEven,
        };
        let winding = if tessellation.clockwise { Mode::VertexOrderCw } else { Mode::VertexOrderCcw };
        self.module.require(Capability::Tessellation);
        for mode in
            [domain, spacing, winding].into_iter().chain(tessellation.point_mode.then_some(Mode::PointMode))
        {
            self.module.mode(mode, &[]);
        }
    }

    fn declare_geometry_modes(&mut self) {
        let input = match self.state.input_topology {
            InputTopology::Points => Mode::InputPoints,
            InputTopology::Lines => Mode::InputLines,
            InputTopology::LinesAdjacency => Mode::InputLinesAdjacency,
            InputTopology::Triangles => Mode::Triangles,
            InputTopology::TrianglesAdjacency => Mode::InputTrianglesAdjacency,
        };
        self.module.require(Capability::Geometry);
        let (topology, vertices) = if self.layout.passthrough.is_some() {
            self.module.require(Capability::GeometryShaderPassthroughNV);
            let (vertices, topology) = self.state.input_topology.primitive();
            (topology, vertices.len() as u32)
        } else {
            (self.layout.output_topology, self.output_vertices())
        };
        let output = match topology {
            OutputTopology::Points => Mode::OutputPoints,
            OutputTopology::LineStrip => Mode::OutputLineStrip,
            OutputTopology::TriangleStrip => Mode::OutputTriangleStrip,
        };
        self.module.mode(input, &[]);
        self.module.mode(output, &[]);
        self.module.mode(Mode::OutputVertices, &[vertices]);
        self.module.mode(Mode::Invocations, &[self.layout.invocations.max(1)]);
        if self.info.streams > 1 {
            self.module.require(Capability::GeometryStreams);
        }
    }

    fn declare_fragment_modes(&mut self) {
        self.module.mode(Mode::OriginUpperLeft, &[]);
        if self.state.early_depth {
            self.module.mode(Mode::EarlyFragmentTests, &[]);
        }
        if self.info.stores_depth {
            self.module.mode(Mode::DepthReplacing, &[]);
        }
        if self.info.uses_any(&[Opcode::BeginInterlock, Opcode::EndInterlock]) {
            self.module.mode(Mode::PixelInterlockOrderedEXT, &[]);
        }
    }

    /// Asks for the guest's treatment of denormals and special values, as far as the host lets a shader choose.
    fn declare_float_controls(&mut self) {
        use Capabilities as Can;
        // A host whose widths must agree gets the mode of the first that has one.
        let widths = [
            (Type::F32, self.layout.denormals32, Can::PRESERVE_SPECIALS32),
            (Type::F16, self.layout.denormals16, Can::PRESERVE_SPECIALS16),
            (Type::F64, Denormals::Preserve, Can::PRESERVE_SPECIALS64),
        ];
        let mut first = None;
        for (ty, denormals, specials) in widths {
            if !self.info.types.contains_scalar(ty) {
                continue;
            }
            if self.host.has(specials) {
                self.module.require(Capability::SignedZeroInfNanPreserve);
                self.module.mode(Mode::SignedZeroInfNanPreserve, &[ty.bits()]);
            }
            if !self.host.controls_denormals(ty.bits(), denormals) {
                continue;
            }
            if *first.get_or_insert(denormals) == denormals || self.host.has(Can::INDEPENDENT_DENORMALS) {
                let (capability, mode) = match denormals {
                    Denormals::Flush => (Capability::DenormFlushToZero, Mode::DenormFlushToZero),
                    _ => (Capability::DenormPreserve, Mode::DenormPreserve),
                };
                self.module.require(capability);
                self.module.mode(mode, &[ty.bits()]);
            }
        }
    }
}
