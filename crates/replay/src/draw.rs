//! What a draw's own arguments mean to reglaze and to Vulkan.

use anyhow::{Context, Result, ensure};
use ash::vk;
use reglaze::{AttributeType, InputTopology, PipelineState};

use crate::case::{ComponentType, Draw, Topology, VertexAttribute};

impl Draw {
    /// Fills in the part of `state` that follows from this draw. Scaled attribute types stay as they are.
    pub fn describe(&self, state: &mut PipelineState) {
        for (location, ty) in (0..).zip(&mut state.attribute_types) {
            let supplied = self.attributes.iter().find(|attribute| attribute.location == location);
            *ty = match (supplied.map(|attribute| attribute.kind), *ty) {
                (None, _) => AttributeType::Disabled,
                (Some(ComponentType::F32), _) => AttributeType::Float,
                (Some(_), scaled @ (AttributeType::SignedScaled | AttributeType::UnsignedScaled)) => scaled,
                (Some(ComponentType::I32), _) => AttributeType::Signed,
                (Some(ComponentType::U32), _) => AttributeType::Unsigned,
            };
        }
        state.patch_vertices = self.patch_vertices;
        state.input_topology = match self.topology {
            Topology::Points => InputTopology::Points,
            Topology::Lines | Topology::LineStrip => InputTopology::Lines,
            Topology::Triangles | Topology::TriangleStrip | Topology::TriangleFan => InputTopology::Triangles,
            Topology::LinesAdjacency | Topology::LineStripAdjacency => InputTopology::LinesAdjacency,
            Topology::TrianglesAdjacency | Topology::TriangleStripAdjacency => {
                InputTopology::TrianglesAdjacency
            }
            Topology::Patches => state.tessellation.output(),
        };
    }
}

impl From<Topology> for vk::PrimitiveTopology {
    fn from(topology: Topology) -> Self {
        match topology {
            Topology::Points => Self::POINT_LIST,
            Topology::Lines => Self::LINE_LIST,
            Topology::LineStrip => Self::LINE_STRIP,
            Topology::Triangles => Self::TRIANGLE_LIST,
            Topology::TriangleStrip => Self::TRIANGLE_STRIP,
            Topology::TriangleFan => Self::TRIANGLE_FAN,
            Topology::LinesAdjacency => Self::LINE_LIST_WITH_ADJACENCY,
            Topology::LineStripAdjacency => Self::LINE_STRIP_WITH_ADJACENCY,
            Topology::TrianglesAdjacency => Self::TRIANGLE_LIST_WITH_ADJACENCY,
            Topology::TriangleStripAdjacency => Self::TRIANGLE_STRIP_WITH_ADJACENCY,
            Topology::Patches => Self::PATCH_LIST,
        }
    }
}

impl VertexAttribute {
    /// The attribute's location, format and stride.
    pub(crate) fn layout(&self) -> Result<(u32, vk::Format, u32)> {
        use vk::Format as F;
        let formats = match self.kind {
            ComponentType::F32 => {
                [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32_SFLOAT, F::R32G32B32A32_SFLOAT]
            }
            ComponentType::I32 => [F::R32_SINT, F::R32G32_SINT, F::R32G32B32_SINT, F::R32G32B32A32_SINT],
            ComponentType::U32 => [F::R32_UINT, F::R32G32_UINT, F::R32G32B32_UINT, F::R32G32B32A32_UINT],
        };
        let Self { location, components, .. } = *self;
        ensure!(location < 32, "there is no vertex attribute {location}");
        let format = formats.get((components as usize).wrapping_sub(1));
        Ok((
            location,
            *format.with_context(|| format!("an attribute cannot have {components} components"))?,
            components * 4,
        ))
    }
}
