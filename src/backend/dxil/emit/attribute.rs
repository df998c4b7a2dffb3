//! Inputs, outputs, patch constants and system values, with Direct3D's conventions turned into the IR's.

use super::super::ShaderKind;
use super::super::module::{Binary, Cast, Predicate, Type, Value};
use super::super::ops::Op;
use super::super::signature::{Mode, Semantic, Signature};
use super::interface::Place;
use super::{Translator, scalar_type};
use crate::bits::ones;
use crate::host::Capabilities;
use crate::ir::{self, Attribute, Inst, Opcode, Patch, SystemValue};

const Z: u8 = Attribute::Position(2).word();
const W: u8 = Attribute::Position(3).word();

/// Notes that a word is used, and gives its type.
fn mark_used(signature: &mut Signature, place: Place) -> Type {
    let element = &mut signature.elements[usize::from(place.element)];
    element.used |= 1 << place.column;
    element.component.ty()
}

/// What an attribute that nothing wrote holds: vectors are (0, 0, 0, 1).
fn default_value(word: u8) -> f32 {
    match Attribute::from_word(word) {
        Some(attribute) if attribute.defaults_to_one() => 1.0,
        // A point covers one pixel, whose centre is the point's.
        Some(Attribute::PointCoord(_)) => 0.5,
        _ => 0.0,
    }
}

/// The words of the tessellation levels, and of each generic patch vector in `generics`.
fn patch_words(generics: u32) -> impl Iterator<Item = u8> {
    let vectors = ones(generics).flat_map(|index| (0..4).map(move |lane| Patch::Generic(index, lane).word()));
    (0..=Patch::TessLevelInner(1).word()).chain(vectors)
}

impl Translator<'_> {
    #[inline]
    fn place_arguments(&mut self, place: Place) -> [Value; 3] {
        [
            self.module.int(place.element.into()),
            self.module.int(place.row.into()),
            self.module.byte(place.column),
        ]
    }

    /// The vertices of the input primitive or patch, in the stages that see several.
    pub(super) fn input_vertices(&self) -> Option<u32> {
        let or_most = |count| if count == 0 { 32 } else { count };
        match self.module.kind() {
            ShaderKind::Hull => Some(or_most(self.job.state.patch_vertices)),
            ShaderKind::Domain => {
                Some(or_most(self.job.linkage.inputs.map_or(0, |inputs| inputs.patch_vertices)))
            }
            ShaderKind::Geometry => Some(self.job.state.input_topology.vertices()),
            _ => None,
        }
    }

    fn vertex(&mut self, vertex: ir::Value, count: Option<u32>) -> Option<Value> {
        count.map(|count| {
            let vertex = self.value_or_zero(vertex);
            self.bounded(vertex, count)
        })
    }

    pub(super) fn load_attribute(&mut self, inst: &Inst) -> Value {
        let vertex = self.vertex(inst.args[0], self.input_vertices());
        let value = self.input(inst.immediate(), vertex);
        self.reinterpret(value, scalar_type(inst.ty))
    }

    fn input(&mut self, attribute: Attribute, vertex: Option<Value>) -> Value {
        let kind = self.module.kind();
        let Some(place) = self.scratch.interface.inputs.get(attribute.word()) else {
            return match attribute {
                Attribute::TessCoord(axis) if kind == ShaderKind::Domain => {
                    let axis = self.module.byte(axis);
                    self.module.call(Op::DomainLocation, Type::F32, &[axis])
                }
                Attribute::PrimitiveId if vertex.is_some() => {
                    self.module.call(Op::PrimitiveID, Type::I32, &[])
                }
                _ => self.module.float(default_value(attribute.word())),
            };
        };
        let (ty, [element, row, column]) =
            (mark_used(&mut self.entry.inputs, place), self.place_arguments(place));
        let vertex = vertex.unwrap_or_else(|| self.module.undef(Type::I32));
        let value = self.module.call(Op::LoadInput, ty, &[element, row, column, vertex]);
        match attribute {
            Attribute::Position(3) if kind == ShaderKind::Pixel => {
                let one = self.module.float(1.0);
                self.module.binary(Binary::Div, one, value)
            }
            Attribute::FrontFace => {
                let is_front = self.compare_with(Predicate::NE, value, 0);
                self.module.cast(Cast::SExt, is_front, Type::I32)
            }
            // Without draw parameters, a pass has added the base from the draw values.
            Attribute::VertexId if self.job.host.has(Capabilities::DRAW_PARAMETERS) => {
                let base = self.module.call(Op::StartVertexLocation, Type::I32, &[]);
                self.module.binary(Binary::Add, value, base)
            }
            _ => value,
        }
    }

    /// An input at another place in the pixel. Only interpolated generics can move.
    pub(super) fn interpolate(&mut self, op: Op, inst: &Inst) -> Value {
        let attribute: Attribute = inst.immediate();
        let place = self.scratch.interface.inputs.get(attribute.word()).filter(|place| {
            let element = &self.entry.inputs.elements[usize::from(place.element)];
            element.semantic == Semantic::Generic && element.mode != Mode::Flat
        });
        let Some(place) = place else {
            let value = self.input(attribute, None);
            return self.reinterpret(value, Type::F32);
        };
        mark_used(&mut self.entry.inputs, place);
        let mut arguments = smallvec::SmallVec::<[Value; 5]>::from_slice(&self.place_arguments(place));
        arguments.extend(self.code.operands(inst).iter().map(|&operand| self.value(operand)));
        self.module.call(op, Type::F32, &arguments)
    }

    /// Makes a table for the outputs of so many vertices, at the start of a function.
    pub(super) fn allocate_outputs(&mut self, vertices: u32) {
        let kept = self.job.info.stores | self.job.info.loads_outputs;
        self.outputs = Some(self.table(kept.iter().map(Attribute::word), vertices));
    }

    pub(super) fn initialize_outputs(&mut self, vertex: Option<Value>) {
        let Some(table) = self.outputs else { return };
        for word in (self.job.info.stores | self.job.info.loads_outputs).iter().map(Attribute::word) {
            let value = self.module.float(default_value(word));
            self.store_cell(table, word, vertex, value);
        }
    }

    /// Stores a word of the output signature, if it has it.
    #[inline]
    pub(super) fn write_output(&mut self, word: u8, value: Value, element_offset: u8) -> Value {
        let Some(mut place) = self.scratch.interface.outputs.get(word) else { return Value::default() };
        if let (Some(cells), Some(cell)) = (self.depth, [Z, W].iter().position(|&held| held == word)) {
            self.module.store(cells[cell], value);
            if word == Z {
                return Value::default();
            }
        }
        place.element += element_offset;
        let ty = mark_used(&mut self.entry.outputs, place);
        let (value, [element, row, column]) = (self.reinterpret(value, ty), self.place_arguments(place));
        self.module.call(Op::StoreOutput, ty, &[element, row, column, value])
    }

    fn float_variable(&mut self, initial: f32) -> Value {
        let initial = self.module.float(initial);
        self.module.variable(initial)
    }

    /// Makes room for the position's z and w if the job is to halve the depth, at the start of the function.
    pub(super) fn hold_depth(&mut self) {
        if self.job.halves_depth {
            self.depth = Some([Z, W].map(|word| self.float_variable(default_value(word))));
        }
    }

    /// Stores z as `(z + w) / 2` at the end of the function, as the rasterizer pass does where it runs anyway.
    pub(super) fn halve_depth(&mut self) {
        if let Some(cells) = self.depth.take() {
            let [z, w] = cells.map(|cell| self.module.load(cell));
            let from_near = self.module.binary(Binary::Add, z, w);
            let depth = self.with_constant(Binary::Mul, from_near, 0.5f32.to_bits().into());
            self.write_output(Z, depth, 0);
        }
    }

    /// Stores the declared outputs that no instruction stores directly: from the table, or as defaults.
    pub(super) fn complete_outputs(&mut self, vertex: Option<Value>, element_offset: u8) {
        let stored = self.job.info.stores.to_words();
        for element in 0..self.scratch.interface.output_words.len() {
            let first = self.scratch.interface.output_words[element];
            for word in (0..self.entry.outputs.elements[element].columns).map(|column| first + column) {
                let value = match self.outputs {
                    _ if stored[usize::from(word / 32)] >> (word % 32) & 1 == 0 => {
                        self.module.float(default_value(word))
                    }
                    Some(table) => self.load_cell(table, word, vertex),
                    None => continue,
                };
                self.write_output(word, value, element_offset);
            }
        }
    }

    pub(super) fn store_attribute(&mut self, inst: &Inst) -> Value {
        let (word, value) = (inst.immediate::<Attribute>().word(), self.value(inst.args[0]));
        let Some(table) = self.outputs else { return self.write_output(word, value, 0) };
        self.store_cell(table, word, self.invocation, value);
        Value::default()
    }

    pub(super) fn load_output(&mut self, inst: &Inst) -> Value {
        let vertices = inst.args[0].present().map(|_| self.job.program.layout().output_vertices);
        let (word, vertex) = (inst.immediate::<Attribute>().word(), self.vertex(inst.args[0], vertices));
        let value = match (self.outputs, self.scratch.interface.outputs.get(word), vertex) {
            (Some(table), ..) => self.load_cell(table, word, vertex),
            (None, Some(place), Some(vertex)) => {
                let ty = self.entry.outputs.elements[usize::from(place.element)].component.ty();
                let [element, row, column] = self.place_arguments(place);
                self.module.call(Op::LoadOutputControlPoint, ty, &[element, row, column, vertex])
            }
            _ => self.module.float(default_value(word)),
        };
        self.reinterpret(value, scalar_type(inst.ty))
    }

    /// A hull shader keeps its patch in variables until its last invocation has run.
    pub(super) fn load_patch(&mut self, patch: Patch) -> Value {
        match (self.patch_variable(patch), self.scratch.interface.patch.get(patch.word())) {
            (Some(variable), _) => self.module.load(variable),
            (None, Some(place)) => {
                let (ty, arguments) = (mark_used(&mut self.entry.patch, place), self.place_arguments(place));
                self.module.call(Op::LoadPatchConstant, ty, &arguments)
            }
            (None, None) => self.module.float(0.0),
        }
    }

    pub(super) fn store_patch(&mut self, patch: Patch, value: Value) {
        if let Some(variable) = self.patch_variable(patch) {
            self.module.store(variable, value);
        }
    }

    fn patch_variable(&self, patch: Patch) -> Option<Value> {
        *self.scratch.patch.get(usize::from(patch.word()))?
    }

    /// Makes a variable of 0 for each of a hull shader's patch constants, at the start of a function.
    pub(super) fn allocate_patch(&mut self) {
        for word in patch_words(self.job.info.patch_mask()) {
            let variable = self.float_variable(0.0);
            self.scratch.patch.resize(word.into(), None);
            self.scratch.patch.push(Some(variable));
        }
    }

    pub(super) fn write_patch_constants(&mut self) {
        let info = self.job.info;
        for word in patch_words(self.job.linkage.outputs.map_or(info.patch_mask(), |passed| passed.patches)) {
            let (Some(patch), Some(place)) = (Patch::from_word(word), self.scratch.interface.patch.get(word))
            else {
                continue;
            };
            let value = match self.patch_variable(patch) {
                Some(variable) => self.module.load(variable),
                None => self.module.float(0.0),
            };
            let (ty, [element, row, column]) =
                (mark_used(&mut self.entry.patch, place), self.place_arguments(place));
            self.module.call(Op::StorePatchConstant, ty, &[element, row, column, value]);
        }
    }

    /// Outputs don't outlast a vertex in Direct3D, and each stream has elements of its own.
    pub(super) fn complete_stream(&mut self, stream: u8) {
        let streams = self.job.info.streams | 1;
        if streams >> stream & 1 != 0 {
            let earlier_streams = (streams & ((1 << stream) - 1)).count_ones() as u8;
            self.complete_outputs(None, earlier_streams * self.scratch.interface.output_words.len() as u8);
        }
    }

    pub(super) fn emit_vertex(&mut self, stream: u8) -> Value {
        self.complete_stream(stream);
        let stream = self.module.byte(stream);
        self.module.call(Op::EmitStream, Type::VOID, &[stream])
    }

    pub(super) fn end_primitive(&mut self, stream: u8) -> Value {
        let stream = self.module.byte(stream);
        self.module.call(Op::CutStream, Type::VOID, &[stream])
    }

    pub(super) fn demote(&mut self) -> Value {
        if let Some(flag) = self.was_demoted {
            let one = self.module.int(1);
            self.module.store(flag, one);
        }
        let always = self.module.bool(true);
        self.module.call(Op::Discard, Type::VOID, &[always])
    }

    /// Before shader model 6.6, a helper is what covers no sample or was demoted. That takes a flag, which this
    /// makes at the start of the function.
    pub(super) fn track_demotion(&mut self) {
        if self.job.info.uses(Opcode::IsHelper) && !self.module.has(Op::IsHelperLane, Type::I1) {
            let zero = self.module.int(0);
            self.was_demoted = Some(self.module.variable(zero));
        }
    }

    pub(super) fn is_helper(&mut self) -> Value {
        if self.module.kind() != ShaderKind::Pixel {
            return self.module.bool(false);
        }
        let Some(flag) = self.was_demoted else { return self.module.call(Op::IsHelperLane, Type::I1, &[]) };
        let (coverage, flag) = (self.module.call(Op::Coverage, Type::I32, &[]), self.module.load(flag));
        let (is_uncovered, was_demoted) =
            (self.compare_with(Predicate::EQ, coverage, 0), self.compare_with(Predicate::NE, flag, 0));
        self.module.binary(Binary::Or, is_uncovered, was_demoted)
    }

    pub(super) fn system_value(&mut self, inst: &Inst) -> Value {
        let op = match inst.immediate() {
            SystemValue::ThreadId => Op::ThreadId,
            SystemValue::GroupId => Op::GroupId,
            SystemValue::ThreadIdInGroup => Op::ThreadIdInGroup,
            SystemValue::FlatThreadIdInGroup => Op::FlattenedThreadIdInGroup,
            SystemValue::InvocationId => match (self.invocation, self.module.kind()) {
                (Some(invocation), _) => return invocation,
                (None, ShaderKind::Hull) => Op::OutputControlPointID,
                (None, _) => Op::GSInstanceID,
            },
            SystemValue::InputVertices => return self.module.int(self.input_vertices().unwrap_or(1)),
            SystemValue::SampleId => Op::SampleIndex,
            SystemValue::SamplePosition => return self.sample_position(inst.ty),
            SystemValue::SampleMask => Op::Coverage,
            SystemValue::LaneId => return self.module.call(Op::WaveGetLaneIndex, Type::VOID, &[]),
            SystemValue::BaseVertex => Op::StartVertexLocation,
            SystemValue::BaseInstance => Op::StartInstanceLocation,
            SystemValue::OrderingTicket => return self.unsupported("ordering ticket", inst),
            SystemValue::DrawIndex => return self.unsupported("built-in draw index", inst),
            SystemValue::YDirection => {
                return self.module.float(if self.job.state.y_negate { -1.0 } else { 1.0 });
            }
        };
        if inst.ty.lanes() == 1 {
            return self.module.call(op, Type::I32, &[]);
        }
        self.map_lanes(inst.ty, |this, lane| {
            let axis = this.module.int(lane as u32);
            this.module.call(op, Type::I32, &[axis])
        })
    }

    /// Direct3D measures from the pixel's centre.
    fn sample_position(&mut self, ty: ir::Type) -> Value {
        let sample = self.module.call(Op::SampleIndex, Type::I32, &[]);
        let position = self.module.call(Op::RenderTargetGetSamplePosition, Type::VOID, &[sample]);
        self.map_lanes(ty, |this, lane| {
            let offset = this.module.extract(position, lane as u32, Type::F32);
            this.with_constant(Binary::Add, offset, 0.5f32.to_bits().into())
        })
    }
}
