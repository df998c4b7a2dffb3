//! Input attributes and system values.
//!
//! A stage that sees one vertex or fragment loads each vector once, at its start. The others load a vector where it
//! is first used in a block.

use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, Decoration, GlslStd450Op as Glsl, Op, StorageClass};

use super::module::Id;
use super::{Writer, bits, id};
use crate::host::{Capabilities, Quirks};
use crate::ir::{Attribute, AttributeMask, Inst, Interpolation, Opcode, Stage, SystemValue, Type, Value};
use crate::pipeline::AttributeType;

/// The most vertices of a patch, which is the length of a tessellation stage's input arrays.
const MAX_PATCH_VERTICES: u32 = 32;

/// An input variable that holds a vector of attributes, the point size or the clip distances.
#[derive(Clone, Copy, Default)]
struct Port {
    /// 0 if nothing supplies the attributes.
    variable: Id,
    /// The type of the variable, or of one vertex's part of it.
    ty: Id,
    /// What was loaded last, and in a stage with several vertices, in which block and for which vertex.
    loaded: Id,
    block: Id,
    vertex: Value,
}

pub(super) struct Inputs {
    /// By [`port_of`]. Only those of loaded attributes are current.
    ports: [Port; 64],
    /// The attributes that come through a port. The rest are other built-in values, or read as their default.
    pub supplied: AttributeMask,
    /// The vertices that can be loaded, or 0 if there is only one.
    pub vertices: u32,
    builtins: SmallVec<[(BuiltIn, Id); 8]>,
}

impl Default for Inputs {
    fn default() -> Self {
        Self {
            ports: [Port::default(); 64],
            supplied: AttributeMask::default(),
            vertices: 0,
            builtins: SmallVec::new(),
        }
    }
}

impl Inputs {
    /// The variable of a port that supplies attributes.
    pub fn variable(&self, port: usize) -> Id {
        self.ports[port].variable
    }
}

pub(super) const POINT_SIZE: usize = Attribute::PointSize.word() as usize / 4;
pub(super) const POSITION: usize = Attribute::Position(0).word() as usize / 4;
pub(super) const GENERICS: usize = Attribute::Generic(0, 0).word() as usize / 4;
pub(super) const CLIP_DISTANCES: usize = Attribute::ClipDistance(0).word() as usize / 4;

/// The port that holds the attribute with this word, and its component there.
fn port_of(word: u8) -> (usize, u32) {
    match usize::from(word / 4) {
        vector if vector == CLIP_DISTANCES + 1 => (CLIP_DISTANCES, u32::from(word % 8)),
        vector => (vector, u32::from(word % 4)),
    }
}

impl Writer<'_> {
    pub(super) fn declare_inputs(&mut self) {
        let stage = self.layout.stage;
        self.inputs.builtins.clear();
        self.inputs.vertices = match stage {
            Stage::TessControl | Stage::TessEval => MAX_PATCH_VERTICES,
            Stage::Geometry => self.state.input_topology.vertices(),
            _ => 0,
        };
        if stage == Stage::Compute {
            self.inputs.supplied = AttributeMask::default();
            return;
        }
        let passthrough = self.passthrough();
        let wanted = self.info.loads | passthrough;
        if !(self.info.loads & AttributeMask::LEGACY).is_empty() && stage != Stage::Vertex {
            self.refuse("a legacy input that no pass has given a generic place");
        }
        let available = self.available_inputs();
        self.inputs.supplied = wanted & available;
        let mut ports = self.inputs.supplied.vectors();
        if ports >> (CLIP_DISTANCES + 1) & 1 != 0 {
            ports = ports & !(2 << CLIP_DISTANCES) | 1 << CLIP_DISTANCES;
        }
        let passed_through = if stage == Stage::Geometry { passthrough.vectors() } else { 0 };
        for port in bits(ports) {
            self.inputs.ports[port] = self.declare_input(port);
            if passed_through >> port & if port == CLIP_DISTANCES { 3 } else { 1 } != 0 {
                self.module.decorate(self.inputs.ports[port].variable, Decoration::PassthroughNV);
            }
        }
    }

    /// What a passthrough geometry shader hands on without storing it.
    pub(super) fn passthrough(&self) -> AttributeMask {
        match self.layout.passthrough {
            Some(mask) if self.layout.stage == Stage::Geometry => {
                (mask & self.available_inputs()) - self.info.stores
            }
            _ => AttributeMask::default(),
        }
    }

    /// The attributes that a port can supply.
    fn available_inputs(&self) -> AttributeMask {
        let stage = self.layout.stage;
        let mut available = match (stage, self.linkage.inputs) {
            (Stage::Vertex, _) => return AttributeMask::GENERICS,
            (_, Some(varyings)) => varyings.attributes & AttributeMask::VARYING,
            (_, None) => AttributeMask::VARYING,
        };
        if stage == Stage::Fragment {
            available.remove(Attribute::PointSize);
            available = available | AttributeMask::POSITION;
        }
        available
    }

    fn declare_input(&mut self, port: usize) -> Port {
        let stage = self.layout.stage;
        if stage == Stage::Vertex {
            return self.declare_vertex_attribute(port - GENERICS);
        }
        let float = self.module.ty(Type::F32);
        let ty = match port {
            POINT_SIZE => float,
            CLIP_DISTANCES => {
                let passed = self.linkage.inputs.map_or(self.inputs.supplied, |varyings| varyings.attributes);
                self.module.array_type(float, u8::BITS - passed.clip_distances().leading_zeros())
            }
            _ => self.module.ty(Type::F32.vector(4)),
        };
        if self.is_in_block(port) {
            return self.declare_position_block(ty);
        }
        let variable = self.interface_variable(StorageClass::Input, ty, self.inputs.vertices);
        match port {
            POSITION if stage == Stage::Fragment => self.decorate_builtin(variable, BuiltIn::FragCoord),
            POSITION => self.decorate_builtin(variable, BuiltIn::Position),
            POINT_SIZE => self.decorate_builtin(variable, BuiltIn::PointSize),
            CLIP_DISTANCES => self.decorate_builtin(variable, BuiltIn::ClipDistance),
            _ => {
                self.module.decorate_with(variable, Decoration::Location, (port - GENERICS) as u32);
                match self.layout.interpolation[port] {
                    Interpolation::Linear if stage == Stage::Fragment => {
                        self.module.decorate(variable, Decoration::NoPerspective);
                    }
                    Interpolation::Flat if stage == Stage::Fragment => {
                        self.module.decorate(variable, Decoration::Flat)
                    }
                    _ => {}
                }
            }
        }
        let loaded = if self.inputs.vertices == 0 { self.module.op(Op::Load, ty, [variable]) } else { 0 };
        Port { variable, ty, loaded, ..Port::default() }
    }

    fn is_in_block(&self, port: usize) -> bool {
        port == POSITION && self.inputs.vertices != 0 && self.host.quirks.contains(Quirks::POSITION_IN_BLOCK)
    }

    fn declare_position_block(&mut self, ty: Id) -> Port {
        let block = self.module.derived_type(Op::TypeStruct, [ty]);
        let member = [block, 0, Decoration::BuiltIn as u32, BuiltIn::Position as u32];
        self.module.decorate(block, Decoration::Block);
        self.module.decorations.push(Op::MemberDecorate, member);
        let variable = self.interface_variable(StorageClass::Input, block, self.inputs.vertices);
        Port { variable, ty, ..Port::default() }
    }

    /// Declares a vertex attribute with the type that its buffer supplies, and loads its bits as floats.
    fn declare_vertex_attribute(&mut self, location: usize) -> Port {
        let floats = self.module.ty(Type::F32.vector(4));
        // A pass has converted the integers.
        let converts = !self.host.has(Capabilities::SCALED_VERTEX_FORMATS);
        let (ty, conversion) = match self.state.attribute_types[location] {
            AttributeType::Disabled => return Port { loaded: self.default_vector(), ..Port::default() },
            AttributeType::Signed => (self.module.signed_type(4), Some(Op::Bitcast)),
            AttributeType::Unsigned => (self.module.ty(Type::U32.vector(4)), Some(Op::Bitcast)),
            AttributeType::SignedScaled if converts => (self.module.signed_type(4), Some(Op::Bitcast)),
            AttributeType::UnsignedScaled if converts => {
                (self.module.ty(Type::U32.vector(4)), Some(Op::Bitcast))
            }
            _ => (floats, None),
        };
        let variable = self.module.variable(StorageClass::Input, ty);
        self.module.decorate_with(variable, Decoration::Location, location as u32);
        let raw = self.module.op(Op::Load, ty, [variable]);
        let loaded = conversion.map_or(raw, |op| self.module.op(op, floats, [raw]));
        Port { variable, ty, loaded, ..Port::default() }
    }

    /// Declares an input or output of type `ty`, for each of `vertices` unless that is 0.
    pub(super) fn interface_variable(&mut self, class: StorageClass, ty: Id, vertices: u32) -> Id {
        let ty = if vertices == 0 { ty } else { self.module.array_type(ty, vertices) };
        self.module.variable(class, ty)
    }

    /// Makes `variable` a built-in one, with the capability that this needs in this stage.
    pub(super) fn decorate_builtin(&mut self, variable: Id, builtin: BuiltIn) {
        use BuiltIn::*;
        self.module.decorate_with(variable, Decoration::BuiltIn, builtin as u32);
        let stage = self.layout.stage;
        let before_geometry = matches!(stage, Stage::Vertex | Stage::TessEval);
        let capability = match builtin {
            PointSize if stage == Stage::Geometry => Capability::GeometryPointSize,
            PointSize if stage != Stage::Vertex => Capability::TessellationPointSize,
            ClipDistance => Capability::ClipDistance,
            Layer | ViewportIndex if before_geometry => Capability::ShaderViewportIndexLayerEXT,
            Layer | PrimitiveId if stage == Stage::Fragment => Capability::Geometry,
            ViewportIndex => Capability::MultiViewport,
            ViewportMaskNV => Capability::ShaderViewportMaskNV,
            SampleId | SamplePosition => Capability::SampleRateShading,
            SubgroupLocalInvocationId => Capability::GroupNonUniform,
            BaseVertex | BaseInstance | DrawIndex => Capability::DrawParameters,
            _ => return,
        };
        self.module.require(capability);
    }

    /// The variable of a built-in input that is the same for all of a primitive's vertices.
    pub(super) fn builtin_input(&mut self, builtin: BuiltIn, ty: Type) -> Id {
        if let Some(&(_, variable)) = self.inputs.builtins.iter().find(|(other, _)| *other == builtin) {
            return variable;
        }
        let mut type_id = self.module.ty(ty);
        if builtin == BuiltIn::SampleMask {
            type_id = self.module.array_type(type_id, 1);
        }
        let variable = self.module.variable(StorageClass::Input, type_id);
        self.decorate_builtin(variable, builtin);
        if self.layout.stage == Stage::Fragment && ty.is_integer() {
            self.module.decorate(variable, Decoration::Flat);
        }
        self.inputs.builtins.push((builtin, variable));
        variable
    }

    pub(super) fn load_builtin(&mut self, builtin: BuiltIn, ty: Type) -> Id {
        let result = self.module.fresh();
        self.define_builtin(result, builtin, ty);
        result
    }

    fn define_builtin(&mut self, result: Id, builtin: BuiltIn, ty: Type) {
        let (variable, ty) = (self.builtin_input(builtin, ty), self.module.ty(ty));
        self.module.define(result, Op::Load, ty, [variable]);
    }

    /// What an attribute that nothing has written reads as.
    pub(super) fn default_attribute(&mut self, word: u8) -> Id {
        match Attribute::from_word(word) {
            Some(attribute) if attribute.defaults_to_one() => self.module.one(Type::F32),
            attribute => {
                let ty = self.module.ty(attribute.map_or(Type::F32, Attribute::ty));
                self.module.zero(ty)
            }
        }
    }

    /// The constant (0, 0, 0, 1).
    pub(super) fn default_vector(&mut self) -> Id {
        let (float, ty) = (self.module.ty(Type::F32), self.module.ty(Type::F32.vector(4)));
        let (zero, one) = (self.module.zero(float), self.module.one(Type::F32));
        self.module.intern([Op::ConstantComposite as u32, ty, 0], |module, vector| {
            module.globals.push(Op::ConstantComposite, [ty, vector, zero, zero, zero, one]);
        })
    }

    #[inline]
    pub(super) fn load_attribute(&mut self, result: Id, inst: &Inst) {
        let word = inst.imm as u8;
        if !self.inputs.supplied.contains_word(word.into()) {
            return self.load_other_attribute(result, inst.immediate());
        }
        let (port, component) = port_of(word);
        if self.inputs.vertices != 0 {
            self.load_vertex(port, inst.args[0]);
        }
        match (port, self.inputs.ports[port].loaded) {
            (POINT_SIZE, loaded) => self.copy(result, Type::F32, loaded),
            (_, loaded) => self.extract(result, Type::F32, loaded, component),
        }
    }

    /// Loads `vertex`'s part of a port, unless this block has just done that.
    fn load_vertex(&mut self, index: usize, vertex: Value) {
        let port = self.inputs.ports[index];
        if (port.block, port.vertex) == (self.flow.block, vertex) {
            return;
        }
        let element = self.vertex_index(vertex, self.inputs.vertices);
        let pointer_type = self.module.pointer_type(StorageClass::Input, port.ty);
        let (member, pointer) = (self.is_in_block(index).then(|| self.module.u32(0)), self.module.fresh());
        self.module.body.push_list(
            Op::AccessChain,
            [pointer_type, pointer, port.variable, element],
            member.as_slice(),
        );
        let loaded = self.module.op(Op::Load, port.ty, [pointer]);
        self.inputs.ports[index] = Port { loaded, block: self.flow.block, vertex, ..port };
    }

    /// `vertex` as an index into an array of `count`.
    pub(super) fn vertex_index(&mut self, vertex: Value, count: u32) -> Id {
        let is_own =
            self.layout.stage == Stage::TessControl && self.code[vertex].reads(SystemValue::InvocationId);
        match vertex.present() {
            None => self.module.u32(0),
            Some(_) if is_own && self.output_vertices() <= count => id(vertex),
            Some(_) => self.clamp_index(vertex, count - 1),
        }
    }

    /// Loads an attribute that has no port.
    #[inline(never)]
    fn load_other_attribute(&mut self, result: Id, attribute: Attribute) {
        use Attribute as A;
        let word = self.module.ty(Type::U32);
        match (attribute, self.layout.stage) {
            (A::VertexId, Stage::Vertex) => self.define_builtin(result, BuiltIn::VertexIndex, Type::U32),
            (A::InstanceId, Stage::Vertex) if self.host.has(Capabilities::DRAW_PARAMETERS) => {
                let terms = [BuiltIn::InstanceIndex, BuiltIn::BaseInstance]
                    .map(|term| self.load_builtin(term, Type::U32));
                self.module.define(result, Op::ISub, word, terms);
            }
            // A pass has subtracted the base instance, which it takes from the draw values.
            (A::InstanceId, Stage::Vertex) => self.define_builtin(result, BuiltIn::InstanceIndex, Type::U32),
            (A::PrimitiveId, Stage::TessControl | Stage::TessEval | Stage::Geometry | Stage::Fragment) => {
                self.define_builtin(result, BuiltIn::PrimitiveId, Type::U32);
            }
            (A::Layer, Stage::Fragment) => self.define_builtin(result, BuiltIn::Layer, Type::U32),
            (A::ViewportIndex, Stage::Fragment) if self.host.has(Capabilities::MULTIPLE_VIEWPORTS) => {
                self.define_builtin(result, BuiltIn::ViewportIndex, Type::U32);
            }
            (A::FrontFace, Stage::Fragment) => {
                let front = self.load_builtin(BuiltIn::FrontFacing, Type::BOOL);
                let (ones, zero) = (self.module.u32(u32::MAX), self.module.u32(0));
                if !self.host.quirks.contains(Quirks::BROKEN_FRONT_FACING) {
                    return self.module.define(result, Op::Select, word, [front, ones, zero]);
                }
                // The driver goes wrong where it takes its own flag for the mask, so the mask comes from a float.
                let float = self.module.ty(Type::F32);
                let (one, none) = (self.module.one(Type::F32), self.module.zero(float));
                let facing = self.module.op(Op::Select, float, [front, one, none]);
                let count = self.module.op(Op::ConvertFToS, word, [facing]);
                self.module.define(result, Op::SNegate, word, [count]);
            }
            (A::PointCoord(component), Stage::Fragment) => {
                let coords = self.load_builtin(BuiltIn::PointCoord, Type::F32.vector(2));
                self.extract(result, Type::F32, coords, component.into());
            }
            (A::TessCoord(component), Stage::TessEval) => {
                let coords = self.load_builtin(BuiltIn::TessCoord, Type::F32.vector(3));
                self.extract(result, Type::F32, coords, component.into());
            }
            _ => {
                let default = self.default_attribute(attribute.word());
                self.copy(result, attribute.ty(), default);
            }
        }
    }

    pub(super) fn interpolate(&mut self, result: Id, inst: &Inst) {
        let attribute: Attribute = inst.immediate();
        let (index, component) = port_of(attribute.word());
        let varies = matches!(attribute, Attribute::Generic(..))
            && self.layout.stage == Stage::Fragment
            && self.layout.interpolation[index] != Interpolation::Flat;
        if !varies || !self.inputs.supplied.contains(attribute) {
            return self.load_attribute(result, &Inst::new(Opcode::LoadAttribute, Type::F32, inst.imm, []));
        }
        let Port { variable, ty, .. } = self.inputs.ports[index];
        let [a, b, _] = inst.args.map(id);
        let vector = match inst.opcode {
            Opcode::InterpolateAtCentroid => self.module.glsl(Glsl::InterpolateAtCentroid, ty, [variable]),
            Opcode::InterpolateAtSample => self.module.glsl(Glsl::InterpolateAtSample, ty, [variable, a]),
            _ => {
                let [words, floats] = [Type::U32, Type::F32].map(|ty| self.module.ty(ty.vector(2)));
                let sixteenths = self.module.op(Op::CompositeConstruct, words, [a, b]);
                let sixteenths = self.module.op(Op::ConvertSToF, floats, [sixteenths]);
                let scale = self.module.constant(Type::F32, (1f32 / 16.0).to_bits().into());
                let offset = self.module.op(Op::VectorTimesScalar, floats, [sixteenths, scale]);
                self.module.glsl(Glsl::InterpolateAtOffset, ty, [variable, offset])
            }
        };
        self.extract(result, Type::F32, vector, component);
    }

    pub(super) fn system_value(&mut self, result: Id, value: SystemValue) {
        use {Stage::*, SystemValue as V};
        let builtin = match (value, self.layout.stage) {
            (V::ThreadId, Compute) => BuiltIn::GlobalInvocationId,
            (V::GroupId, Compute) => BuiltIn::WorkgroupId,
            (V::ThreadIdInGroup, Compute) => BuiltIn::LocalInvocationId,
            (V::FlatThreadIdInGroup, Compute) => BuiltIn::LocalInvocationIndex,
            (V::InvocationId, TessControl | Geometry) => BuiltIn::InvocationId,
            (V::InputVertices, TessControl | TessEval) => BuiltIn::PatchVertices,
            (V::InputVertices, Geometry) => {
                return self.module.define_constant(result, Type::U32, self.inputs.vertices.into());
            }
            (V::SampleId, Fragment) => BuiltIn::SampleId,
            (V::SamplePosition, Fragment) => BuiltIn::SamplePosition,
            (V::SampleMask, Fragment) => {
                let (variable, word) =
                    (self.builtin_input(BuiltIn::SampleMask, Type::U32), self.module.ty(Type::U32));
                let array = self.module.array_type(word, 1);
                let masks = self.module.op(Op::Load, array, [variable]);
                return self.extract(result, Type::U32, masks, 0);
            }
            (V::LaneId, _) => BuiltIn::SubgroupLocalInvocationId,
            (V::BaseVertex, Vertex) => BuiltIn::BaseVertex,
            (V::BaseInstance, Vertex) => BuiltIn::BaseInstance,
            (V::DrawIndex, Vertex) => BuiltIn::DrawIndex,
            (V::YDirection, _) => {
                let direction: f32 = if self.state.y_negate { -1.0 } else { 1.0 };
                return self.module.define_constant(result, Type::F32, direction.to_bits().into());
            }
            _ => return self.refuse("a system value that the stage does not have"),
        };
        self.define_builtin(result, builtin, value.ty());
    }
}
