//! Which signature element holds each attribute.
//!
//! Direct3D matches stages by row as well as by name, so rows follow from the [`Varyings`] that both stages are
//! emitted with, never from what one of them uses. Without varyings, each attribute has a fixed row.

use super::super::flags::ShaderFlags;
use super::super::signature::{Component, Element, MAX_ROWS, Mode, Semantic, Signature};
use super::super::{DxilError, ShaderKind};
use super::{Translator, check_limit};
use crate::bits::ones;
use crate::ir::{Attribute, AttributeMask, Interpolation, Opcode, Patch, SystemValue};
use crate::pipeline::{AttributeType, Domain, Varyings};

/// A word's element, and its row and column there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub element: u8,
    pub row: u8,
    pub column: u8,
}

/// The place of each word of one signature.
pub struct Places(Box<[Option<Place>; 256]>);

impl Default for Places {
    fn default() -> Self {
        Self(Box::new([None; 256]))
    }
}

impl Places {
    pub fn get(&self, word: u8) -> Option<Place> {
        self.0[usize::from(word)]
    }

    /// Adds an element that holds the words from `first` on, in one row or in one column.
    fn declare(&mut self, signature: &mut Signature, first: u8, element: Element) {
        let id = signature.push(element);
        for row in 0..element.rows {
            for column in 0..element.columns {
                self.0[usize::from(first + row + column)] = Some(Place { element: id, row, column });
            }
        }
    }
}

#[derive(Default)]
pub struct Interface {
    pub inputs: Places,
    /// By attribute, or in a pixel shader by `4 * target + component` and the two words below.
    pub outputs: Places,
    pub patch: Places,
    /// The first word of each output element of one stream.
    pub output_words: Vec<u8>,
}

pub const DEPTH_WORD: u8 = 32;
pub const COVERAGE_WORD: u8 = 33;

/// What takes one row between stages is numbered like the vector of its attributes, but for these two.
const POINT_SIZE_ROW: u8 = 59;
const SYSTEM_ROW: u8 = 60;
const POSITION_ROW: u8 = Attribute::Position(0).word() / 4;
const FIRST_GENERIC_ROW: u8 = Attribute::Generic(0, 0).word() / 4;
const FIRST_CLIP_ROW: u8 = Attribute::ClipDistance(0).word() / 4;
const LAST_CLIP_ROW: u8 = FIRST_CLIP_ROW + 1;
/// The generics that have a fixed row; the four rows after them are for everything else.
const FIXED_GENERICS: u8 = 27;

/// The integers that share the system row, by column. Those that the hardware generates must come last.
const SYSTEM_COLUMNS: [(Attribute, Semantic); 4] = [
    (Attribute::Layer, Semantic::Layer),
    (Attribute::ViewportIndex, Semantic::Viewport),
    (Attribute::PrimitiveId, Semantic::PrimitiveId),
    (Attribute::FrontFace, Semantic::IsFrontFace),
];

fn columns(components: u8) -> u8 {
    (u8::BITS - components.leading_zeros()) as u8
}

fn components(mask: &AttributeMask, vector: u8) -> u8 {
    (mask.to_words()[usize::from(vector / 8)] >> (vector % 8 * 4) & 0xf) as u8
}

/// One bit for each row that the attributes need.
fn rows_of(mask: &AttributeMask) -> u64 {
    const VECTORS: u64 = (1 << (Attribute::ViewportMask.word() / 4)) - (1 << POSITION_ROW);
    const GENERATED: u64 = 1 << (Attribute::VertexId.word() / 4);
    let vectors = (0..).step_by(8).zip(mask.to_words()).fold(0, |vectors, (shift, word)| {
        // Each group of four bits becomes one, and those move together.
        let any = (word | word >> 1 | word >> 2 | word >> 3) & 0x1111_1111;
        let pairs = (any | any >> 3) & 0x0303_0303;
        let fours = (pairs | pairs >> 6) & 0x000f_000f;
        vectors | u64::from((fours | fours >> 12) as u8) << shift
    });
    let has_system = SYSTEM_COLUMNS.iter().any(|column| mask.contains(column.0));
    vectors & VECTORS & !GENERATED
        | u64::from(mask.contains(Attribute::PointSize)) << POINT_SIZE_ROW
        | u64::from(has_system) << SYSTEM_ROW
}

fn fixed_row(id: u8) -> Option<u8> {
    match id {
        POINT_SIZE_ROW => Some(FIXED_GENERICS + 1),
        FIRST_CLIP_ROW..=LAST_CLIP_ROW => Some(FIXED_GENERICS + 2 + id - FIRST_CLIP_ROW),
        SYSTEM_ROW => Some(FIXED_GENERICS + 4),
        _ => Some(id - POSITION_ROW).filter(|&row| row <= FIXED_GENERICS),
    }
}

/// One side of the boundary between two stages.
struct Boundary {
    /// What both sides agree on.
    passed: Option<AttributeMask>,
    /// What this side declares.
    declared: AttributeMask,
    is_rasterized: bool,
    /// Whether a vector that is not agreed on takes all four columns, to serve any reader.
    is_padded: bool,
}

impl Boundary {
    /// Calls `place` with the id and the row of everything declared.
    fn for_each_row(&self, mut place: impl FnMut(u8, u8)) -> Result<(), DxilError> {
        let declared = rows_of(&self.declared);
        let shared =
            self.passed.as_ref().map_or(declared, rows_of) | u64::from(self.is_rasterized) << POSITION_ROW;
        // The face alone needs no fixed row, and a high one would make the container larger.
        let has_only_face = SYSTEM_COLUMNS[..3].iter().all(|column| !self.declared.contains(column.0));
        let is_fixed = self.passed.is_none() && ones(declared).all(|id| fixed_row(id).is_some());
        let mut next = 0;
        for id in ones(shared).chain(ones(declared & !shared)) {
            let row =
                fixed_row(id).filter(|_| is_fixed && !(id == SYSTEM_ROW && has_only_face)).unwrap_or(next);
            next = next.max(row + 1);
            if declared >> id & 1 != 0 {
                check_limit("rows in a signature", u32::from(row) + 1, MAX_ROWS)?;
                place(id, row);
            }
        }
        Ok(())
    }

    /// Calls `declare` with the first word of each element, and the element.
    fn for_each_element(&self, mut declare: impl FnMut(u8, Element)) -> Result<(), DxilError> {
        let sized = self.declared | self.passed.unwrap_or_default();
        self.for_each_row(|id, row| {
            let floats = |semantic, index, columns| Element {
                index,
                ..Element::new(semantic, Component::Float, Mode::Perspective, Some(row), columns)
            };
            let used = columns(components(&sized, id));
            match id {
                SYSTEM_ROW => {
                    for (column, (attribute, semantic)) in (0..).zip(SYSTEM_COLUMNS) {
                        if self.declared.contains(attribute) {
                            let element = Element::new(semantic, Component::Uint, Mode::Flat, Some(row), 1);
                            declare(attribute.word(), Element { column, ..element });
                        }
                    }
                }
                POINT_SIZE_ROW => declare(Attribute::PointSize.word(), floats(Semantic::PointSize, 0, 1)),
                POSITION_ROW => {
                    declare(4 * id, Element { mode: Mode::Linear, ..floats(Semantic::Position, 0, 4) })
                }
                FIRST_CLIP_ROW..=LAST_CLIP_ROW => {
                    declare(4 * id, floats(Semantic::ClipDistance, id - FIRST_CLIP_ROW, used))
                }
                _ => declare(
                    4 * id,
                    floats(Semantic::Generic, id - FIRST_GENERIC_ROW, if self.is_padded { 4 } else { used }),
                ),
            }
        })
    }
}

fn mask_of<const N: usize>(attributes: [Attribute; N]) -> AttributeMask {
    attributes.into_iter().collect()
}

/// The rows of the outer and of the inner tessellation factors.
fn factor_rows(domain: Domain) -> [u8; 2] {
    match domain {
        Domain::Isolines => [2, 0],
        Domain::Triangles => [3, 1],
        Domain::Quads => [4, 2],
    }
}

impl Translator<'_> {
    pub(super) fn declare_interface(&mut self) -> Result<(), DxilError> {
        let kind = self.module.kind();
        if kind == ShaderKind::Compute {
            return Ok(());
        }
        let Interface { inputs, outputs, patch, output_words } = &mut self.scratch.interface;
        [inputs, outputs, patch].into_iter().for_each(|places| places.0.fill(None));
        output_words.clear();
        if kind == ShaderKind::Vertex { self.declare_vertex_inputs() } else { self.declare_inputs() }?;
        if kind == ShaderKind::Pixel {
            self.declare_targets();
            return Ok(());
        }
        self.declare_outputs()?;
        let has_index =
            |signature: &Signature| signature.has(Semantic::Layer) || signature.has(Semantic::Viewport);
        if has_index(&self.entry.inputs) || (kind != ShaderKind::Geometry && has_index(&self.entry.outputs)) {
            self.module.flags |= ShaderFlags::VIEWPORT_AND_LAYER_IN_ANY_STAGE;
        }
        match kind {
            ShaderKind::Hull => self.declare_patch(self.job.linkage.outputs),
            ShaderKind::Domain => self.declare_patch(self.job.linkage.inputs),
            _ => {}
        }
        Ok(())
    }

    fn declare_vertex_inputs(&mut self) -> Result<(), DxilError> {
        let (loads, signature, places) =
            (&self.job.info.loads, &mut self.entry.inputs, &mut self.scratch.interface.inputs);
        let mut declare = |attribute: Attribute, semantic, index, component, columns| {
            let element =
                Element::new(semantic, component, Mode::None, Some(signature.elements.len() as u8), columns);
            places.declare(signature, attribute.word(), Element { index, ..element });
        };
        let has_scaled = self.job.host.has(crate::host::Capabilities::SCALED_VERTEX_FORMATS);
        for index in ones(rows_of(loads) >> FIRST_GENERIC_ROW & u64::from(u32::MAX)) {
            let component = match self.job.state.attribute_types[usize::from(index)] {
                AttributeType::Disabled => continue,
                AttributeType::Signed => Component::Int,
                AttributeType::Unsigned => Component::Uint,
                AttributeType::SignedScaled if !has_scaled => Component::Int,
                AttributeType::UnsignedScaled if !has_scaled => Component::Uint,
                _ => Component::Float,
            };
            let first = Attribute::Generic(index, 0);
            declare(first, Semantic::Generic, index, component, columns(loads.components(first)));
        }
        for (attribute, semantic) in
            [(Attribute::VertexId, Semantic::VertexId), (Attribute::InstanceId, Semantic::InstanceId)]
        {
            if loads.contains(attribute) {
                declare(attribute, semantic, 0, Component::Uint, 1);
            }
        }
        check_limit("vertex inputs", self.entry.inputs.elements.len() as u32, MAX_ROWS)
    }

    fn declare_inputs(&mut self) -> Result<(), DxilError> {
        let (info, kind, layout) = (self.job.info, self.module.kind(), self.job.program.layout());
        let is_rasterized = kind == ShaderKind::Pixel;
        let passed = self.job.linkage.inputs.map(|inputs| inputs.attributes);
        let generated = mask_of([Attribute::PrimitiveId, Attribute::FrontFace]);
        let mut declared = match passed {
            // A domain shader must repeat its hull shader's outputs.
            Some(passed) if kind == ShaderKind::Domain => passed,
            Some(passed) => passed & info.loads,
            None => info.loads - mask_of([Attribute::PointCoord(0), Attribute::PointCoord(1)]),
        } - generated;
        if is_rasterized {
            declared = declared | info.loads & (generated | mask_of([0, 1, 2, 3].map(Attribute::Position)));
        }
        let per_sample = info.reads(SystemValue::SampleId) || info.reads(SystemValue::SamplePosition);
        let (signature, places) = (&mut self.entry.inputs, &mut self.scratch.interface.inputs);
        Boundary { passed, declared, is_rasterized, is_padded: false }.for_each_element(
            |first, mut element| {
                element.mode = match (element.semantic, layout.interpolation[usize::from(first / 4)]) {
                    _ if !is_rasterized => element.mode,
                    (Semantic::Position, _) if per_sample => Mode::LinearSample,
                    (Semantic::Generic, Interpolation::Linear) => Mode::Linear,
                    (Semantic::Generic, Interpolation::Flat) => Mode::Flat,
                    _ => element.mode,
                };
                places.declare(signature, first, element);
            },
        )?;
        if is_rasterized && per_sample {
            signature.push(Element::new(Semantic::SampleIndex, Component::Uint, Mode::Flat, None, 1));
        } else if kind == ShaderKind::Geometry && info.loads.contains(Attribute::PrimitiveId) {
            signature.push(Element::new(Semantic::PrimitiveId, Component::Uint, Mode::Flat, None, 1));
        }
        Ok(())
    }

    fn declare_outputs(&mut self) -> Result<(), DxilError> {
        let (info, kind) = (self.job.info, self.module.kind());
        if info.stores.contains(Attribute::ViewportMask) {
            return Err(DxilError::Unsupported("viewport mask"));
        }
        let is_rasterized = self.job.linkage.feeds_rasterizer && kind != ShaderKind::Hull;
        let passed = self.job.linkage.outputs.map(|outputs| outputs.attributes);
        let mut declared = match passed {
            Some(passed) if kind == ShaderKind::Hull => passed,
            _ => info.stores | passed.unwrap_or_default(),
        };
        declared.remove(Attribute::FrontFace);
        if kind != ShaderKind::Geometry || !info.stores.contains(Attribute::PrimitiveId) {
            declared.remove(Attribute::PrimitiveId);
        }
        if is_rasterized {
            declared.insert(Attribute::Position(0));
        }
        // A geometry shader's outputs are too scarce for padding.
        let is_padded = passed.is_none() && kind != ShaderKind::Geometry;
        let (signature, interface) = (&mut self.entry.outputs, &mut self.scratch.interface);
        Boundary { passed, declared, is_rasterized, is_padded }.for_each_element(|first, element| {
            interface.outputs.declare(signature, first, element);
            interface.output_words.push(first);
        })?;
        for stream in ones(info.streams & !1) {
            let copies = signature.elements.len();
            signature.elements.extend_from_within(..interface.output_words.len());
            signature.elements[copies..].iter_mut().for_each(|element| element.stream = stream);
        }
        Ok(())
    }

    fn declare_targets(&mut self) {
        let (info, signature, places) =
            (self.job.info, &mut self.entry.outputs, &mut self.scratch.interface.outputs);
        for (index, &stored) in (0..).zip(&info.stores_color).filter(|(_, stored)| **stored != 0) {
            let component = self.job.state.target_types[usize::from(index)].into();
            let element = Element::new(Semantic::Target, component, Mode::None, Some(index), columns(stored));
            places.declare(signature, 4 * index, Element { index, ..element });
        }
        for (opcode, word, semantic, component) in [
            (Opcode::StoreDepth, DEPTH_WORD, Semantic::Depth, Component::Float),
            (Opcode::StoreSampleMask, COVERAGE_WORD, Semantic::Coverage, Component::Uint),
        ] {
            if info.uses(opcode) {
                places.declare(signature, word, Element::new(semantic, component, Mode::None, None, 1));
            }
        }
    }

    /// Each vector takes a row, as far as that leaves one for each factor, which stands in the last column.
    fn declare_patch(&mut self, passed: Option<Varyings>) {
        const FACTOR_COLUMN: u8 = 3;
        let (signature, places) = (&mut self.entry.patch, &mut self.scratch.interface.patch);
        let floats =
            |semantic, row, columns| Element::new(semantic, Component::Float, Mode::None, Some(row), columns);
        let [outer, inner] = factor_rows(self.job.state.tessellation.domain);
        let generics = passed.map_or_else(|| self.job.info.patch_mask(), |passed| passed.patches);
        let mut generics = ones(generics).take_while(|&index| index < Patch::GENERICS);
        for (row, index) in (0..MAX_ROWS as u8 - outer - inner).zip(&mut generics) {
            places.declare(
                signature,
                Patch::Generic(index, 0).word(),
                Element { index, ..floats(Semantic::Generic, row, 4) },
            );
        }
        let first_row = signature.elements.len() as u8;
        let factors = |semantic, row, rows| Element {
            rows,
            column: FACTOR_COLUMN,
            ..floats(semantic, first_row + row, 1)
        };
        places.declare(signature, Patch::TessLevelOuter(0).word(), factors(Semantic::TessFactor, 0, outer));
        if inner != 0 {
            places.declare(
                signature,
                Patch::TessLevelInner(0).word(),
                factors(Semantic::InsideTessFactor, outer, inner),
            );
        }
        // The rest always fit beside the factors.
        let words = generics.flat_map(|index| (0..4).map(move |lane| Patch::Generic(index, lane).word()));
        for (position, word) in (0..).zip(words) {
            let (row, column) = (position / FACTOR_COLUMN, position % FACTOR_COLUMN);
            if column == 0 {
                signature.push(Element {
                    index: Patch::GENERICS + row,
                    ..floats(Semantic::Generic, first_row + row, 0)
                });
            }
            let element = signature.elements.len() - 1;
            signature.elements[element].columns += 1;
            places.0[usize::from(word)] = Some(Place { element: element as u8, row: 0, column });
        }
    }
}
