//! Signatures: the elements that a stage reads and writes, as metadata and as container parts.

use smallvec::SmallVec;

use super::bitstream::BitWriter;
use super::module::{Meta, Module, Type};
use super::packed::{Name, text_of};
use crate::ir::ComponentType;

/// The rows of one signature.
pub const MAX_ROWS: u32 = 32;

/// What the tessellator subdivides, which decides what a factor means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Isoline = 1,
    Triangle = 2,
    Quad = 3,
}

/// What an element means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Semantic {
    Generic,
    /// No system value: Direct3D draws points one pixel wide.
    PointSize,
    VertexId,
    InstanceId,
    Position,
    Layer,
    Viewport,
    ClipDistance,
    PrimitiveId,
    SampleIndex,
    IsFrontFace,
    Coverage,
    Target,
    Depth,
    TessFactor,
    InsideTessFactor,
}

impl Semantic {
    const ALL: [Self; 16] = [
        Self::Generic,
        Self::PointSize,
        Self::VertexId,
        Self::InstanceId,
        Self::Position,
        Self::Layer,
        Self::Viewport,
        Self::ClipDistance,
        Self::PrimitiveId,
        Self::SampleIndex,
        Self::IsFrontFace,
        Self::Coverage,
        Self::Target,
        Self::Depth,
        Self::TessFactor,
        Self::InsideTessFactor,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Generic => "TEXCOORD",
            Self::PointSize => "PSIZE",
            Self::VertexId => "SV_VertexID",
            Self::InstanceId => "SV_InstanceID",
            Self::Position => "SV_Position",
            Self::Layer => "SV_RenderTargetArrayIndex",
            Self::Viewport => "SV_ViewportArrayIndex",
            Self::ClipDistance => "SV_ClipDistance",
            Self::PrimitiveId => "SV_PrimitiveID",
            Self::SampleIndex => "SV_SampleIndex",
            Self::IsFrontFace => "SV_IsFrontFace",
            Self::Coverage => "SV_Coverage",
            Self::Target => "SV_Target",
            Self::Depth => "SV_Depth",
            Self::TessFactor => "SV_TessFactor",
            Self::InsideTessFactor => "SV_InsideTessFactor",
        }
    }

    /// The number that the metadata and PSV0 use: 0 for all that are no system values.
    pub fn kind(self) -> u8 {
        match self {
            Self::Generic | Self::PointSize => 0,
            Self::VertexId => 1,
            Self::InstanceId => 2,
            Self::Position => 3,
            Self::Layer => 4,
            Self::Viewport => 5,
            Self::ClipDistance => 6,
            Self::PrimitiveId => 10,
            Self::SampleIndex => 12,
            Self::IsFrontFace => 13,
            Self::Coverage => 14,
            Self::Target => 16,
            Self::Depth => 17,
            Self::TessFactor => 25,
            Self::InsideTessFactor => 26,
        }
    }

    /// The `D3D_NAME` of one row, which is how the signature parts number system values.
    fn system_value(self, domain: Option<Domain>, index: u8) -> u32 {
        match (self, domain) {
            (Self::Generic | Self::PointSize, _) => 0,
            (Self::Position, _) => 1,
            (Self::ClipDistance, _) => 2,
            (Self::Layer, _) => 4,
            (Self::Viewport, _) => 5,
            (Self::VertexId, _) => 6,
            (Self::PrimitiveId, _) => 7,
            (Self::InstanceId, _) => 8,
            (Self::IsFrontFace, _) => 9,
            (Self::SampleIndex, _) => 10,
            (Self::TessFactor, Some(Domain::Quad)) => 11,
            (Self::InsideTessFactor, Some(Domain::Quad)) => 12,
            (Self::TessFactor, Some(Domain::Isoline)) => 16 - u32::from(index),
            (Self::TessFactor, _) => 13,
            (Self::InsideTessFactor, _) => 14,
            (Self::Target, _) => 64,
            (Self::Depth, _) => 65,
            (Self::Coverage, _) => 66,
        }
    }
}

/// The type of an element's or a texel's components, numbered as in the metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Int = 4,
    Uint = 5,
    Float = 9,
    Snorm = 13,
    Unorm = 14,
}

impl From<ComponentType> for Component {
    fn from(ty: ComponentType) -> Self {
        match ty {
            ComponentType::Float => Self::Float,
            ComponentType::Signed => Self::Int,
            ComponentType::Unsigned => Self::Uint,
        }
    }
}

impl Component {
    pub fn ty(self) -> Type {
        if matches!(self, Self::Int | Self::Uint) { Type::I32 } else { Type::F32 }
    }

    /// The number that the container's parts use.
    pub fn in_parts(self) -> u8 {
        match self {
            Self::Uint => 1,
            Self::Int => 2,
            Self::Float | Self::Snorm | Self::Unorm => 3,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// For what the rasterizer never sees: vertex inputs, pixel outputs and patch constants.
    None = 0,
    Flat = 1,
    Perspective = 2,
    Linear = 4,
    LinearSample = 7,
}

/// A rectangle of a signature's grid of 32 rows by 4 columns.
#[derive(Clone, Copy, Debug)]
pub struct Element {
    pub semantic: Semantic,
    /// The semantic index of the first row; those of the others follow it.
    pub index: u8,
    pub component: Component,
    pub mode: Mode,
    /// Some system values have no place in the grid.
    pub row: Option<u8>,
    pub rows: u8,
    pub column: u8,
    pub columns: u8,
    pub stream: u8,
    /// The columns that are read or written, counted from the element's first.
    pub used: u8,
}

impl Element {
    /// One row, from the first column.
    pub fn new(semantic: Semantic, component: Component, mode: Mode, row: Option<u8>, columns: u8) -> Self {
        Self { semantic, index: 0, component, mode, row, rows: 1, column: 0, columns, stream: 0, used: 0 }
    }

    pub fn indices(&self) -> std::ops::Range<u32> {
        self.index.into()..u32::from(self.index) + u32::from(self.rows)
    }

    fn metadata(&self, id: u32, name: Meta, module: &mut Module) -> Meta {
        const STREAM: u32 = 0;
        const USAGE_MASK: u32 = 3;
        let extras = match (self.stream, self.used) {
            (0, 0) => Meta::NULL,
            (0, used) => module.meta_words([USAGE_MASK, used.into()]),
            (stream, used) => module.meta_words([STREAM, stream.into(), USAGE_MASK, used.into()]),
        };
        let (row, column) = self.row.map_or((u32::MAX, u8::MAX), |row| (row.into(), self.column));
        let indices = match self.rows {
            1 => module.meta_words([self.index.into()]),
            _ => module.meta_each(self.indices(), Module::meta_i32),
        };
        let operands = [
            module.meta_i32(id),
            name,
            module.meta_i8(self.component as u8),
            module.meta_i8(self.semantic.kind()),
            indices,
            module.meta_i8(self.mode as u8),
            module.meta_i32(self.rows.into()),
            module.meta_i8(self.columns),
            module.meta_i32(row),
            module.meta_i8(column),
            extras,
        ];
        module.meta_node(operands)
    }
}

/// An element's id is its index.
#[derive(Default)]
pub struct Signature {
    pub elements: Vec<Element>,
}

impl Signature {
    pub fn push(&mut self, element: Element) -> u8 {
        self.elements.push(element);
        self.elements.len() as u8 - 1
    }

    pub fn has(&self, semantic: Semantic) -> bool {
        self.elements.iter().any(|element| element.semantic == semantic)
    }

    /// The number of rows up to the last one that a stream uses.
    pub fn rows(&self, stream: u8) -> u8 {
        let placed = self.elements.iter().filter(|element| element.stream == stream);
        placed.filter_map(|element| Some(element.row? + element.rows)).max().unwrap_or(0)
    }

    /// Writes the contents of an ISG1, OSG1 or PSG1 part.
    pub fn write_part(&self, out: &mut BitWriter, is_output: bool, domain: Option<Domain>) {
        const HEADER_BYTES: u32 = 8;
        const ROW_BYTES: u32 = 32;
        let count: u32 = self.elements.iter().map(|element| u32::from(element.rows)).sum();
        // Each name stands once, after the rows.
        let (mut names, mut name_offsets) = (SmallVec::<[&str; 16]>::new(), [0; Semantic::ALL.len()]);
        let mut end = HEADER_BYTES + ROW_BYTES * count;
        // Each row as the stream, register and name that it is sorted by, then its element and its place in that.
        let mut rows = SmallVec::<[(u32, u8, u8); 160]>::new();
        for (id, element) in (0..).zip(&self.elements) {
            let name = &mut name_offsets[element.semantic as usize];
            if *name == 0 {
                names.push(element.semantic.name());
                *name = end;
                end += element.semantic.name().len() as u32 + 1;
            }
            let register = |offset| element.row.map_or(u8::MAX, |row| row + offset);
            for offset in 0..element.rows {
                rows.push((
                    u32::from(element.stream) << 24 | u32::from(register(offset)) << 16 | *name,
                    id,
                    offset,
                ));
            }
        }
        rows.sort_unstable_by_key(|row| row.0);
        out.words(&[count, HEADER_BYTES]);
        for &(key, id, offset) in &rows {
            let element = &self.elements[usize::from(id)];
            let (index, used) = (element.index + offset, u32::from(element.used) << element.column);
            let mask = ((1 << element.columns) - 1) << element.column;
            out.words(&[
                element.stream.into(),
                key & 0xffff,
                index.into(),
                element.semantic.system_value(domain, index),
                element.component.in_parts().into(),
                element.row.map_or(u32::MAX, |row| (row + offset).into()),
                mask | if is_output { used ^ 0xf } else { used } << 8,
                0,
            ]);
        }
        names.iter().for_each(|name| out.c_string(name));
        out.align_to_word();
    }
}

/// The node of the input, output and patch signatures, with a list for each.
pub fn metadata(signatures: [&Signature; 3], module: &mut Module) -> Meta {
    let mut names = [None; Semantic::ALL.len()];
    let lists = signatures.map(|signature| {
        module.meta_each((0..).zip(&signature.elements), |module, (id, element)| {
            let text = text_of!(element.semantic, Semantic::ALL, |semantic| Name::new(semantic.name()));
            let name = *names[element.semantic as usize].get_or_insert_with(|| module.meta_string(text));
            element.metadata(id, name, module)
        })
    });
    module.meta_list(&lists)
}
