//! Output attributes and a fragment's results.
//!
//! Stores are held back until the block ends or something could see them, so that the components of a vector leave
//! in one store. A colour target is treated as the generic vector with its number.

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::feedback::Capture;
use super::inputs::{CLIP_DISTANCES, GENERICS, POINT_SIZE, POSITION};
use super::module::Id;
use super::patches::Locations;
use super::{Writer, bits, id};
use crate::host::Capabilities;
use crate::ir::{Attribute, AttributeMask, ComponentType, Stage, Type, Value};

/// The attributes that are scalar built-in outputs.
const SCALARS: [(Attribute, BuiltIn); 5] = [
    (Attribute::PrimitiveId, BuiltIn::PrimitiveId),
    (Attribute::Layer, BuiltIn::Layer),
    (Attribute::ViewportIndex, BuiltIn::ViewportIndex),
    (Attribute::PointSize, BuiltIn::PointSize),
    (Attribute::ViewportMask, BuiltIn::ViewportMaskNV),
];
const VIEWPORT_MASK: usize = Attribute::ViewportMask.word() as usize / 4;

/// The word under which a `StoreColor` is held.
pub(super) fn color_word(slot: u32) -> u8 {
    Attribute::Generic(0, 0).word() + (slot % 32) as u8
}

pub(super) struct Outputs {
    /// The attributes that have a variable. Stores to others are dropped.
    pub declared: AttributeMask,
    /// One bit for each vector with such an attribute.
    declared_vectors: u64,
    /// The attributes that some instruction stores.
    stored: AttributeMask,
    /// The variable of each declared vector, or of the clip distances.
    pub vectors: [Id; 64],
    scalars: [Id; SCALARS.len()],
    depth: Id,
    sample_mask: Id,
    /// The variables that hold copies for transform feedback.
    pub captures: Vec<Capture>,
    /// One bit for each vector with a store that is held back, one for each such component, and their values.
    held_vectors: u64,
    held_components: [u8; 64],
    held: [[Id; 4]; 64],
    /// The components of each vector that every invocation stores.
    always_stored: [u8; 64],
}

impl Default for Outputs {
    fn default() -> Self {
        Self {
            declared: AttributeMask::default(),
            declared_vectors: 0,
            stored: AttributeMask::default(),
            vectors: [0; 64],
            scalars: [0; SCALARS.len()],
            depth: 0,
            sample_mask: 0,
            captures: Vec::new(),
            held_vectors: 0,
            held_components: [0; 64],
            held: [[0; 4]; 64],
            always_stored: [0; 64],
        }
    }
}

impl Outputs {
    /// The variable of a declared vector, or of the point size.
    pub fn variable(&self, vector: usize) -> Id {
        if vector == POINT_SIZE {
            self.scalars[usize::from(Attribute::PointSize.word() % 4)]
        } else {
            self.vectors[vector]
        }
    }

    #[inline]
    pub fn hold(&mut self, word: u8, value: Id) {
        let (vector, component) = (usize::from(word / 4), word % 4);
        self.held_vectors |= 1 << vector;
        self.held_components[vector] |= 1 << component;
        self.held[vector][usize::from(component)] = value;
    }
}

/// Whether the four words of `vector` are one variable of four floats.
fn is_vector(vector: usize) -> bool {
    (POSITION..GENERICS + usize::from(Attribute::GENERICS)).contains(&vector)
}

impl Writer<'_> {
    /// Declares the outputs, and gives the locations that they leave free.
    pub(super) fn declare_outputs(&mut self) -> Locations {
        let outputs = &mut *self.outputs;
        (outputs.held_vectors, outputs.held_components, outputs.always_stored) = (0, [0; 64], [0; 64]);
        (outputs.declared, outputs.declared_vectors, outputs.stored) = Default::default();
        outputs.captures.clear();
        match self.layout.stage {
            Stage::Compute => {}
            Stage::Fragment => self.declare_fragment_outputs(),
            _ => return self.declare_vertex_outputs(),
        }
        Locations::default()
    }

    fn declare_fragment_outputs(&mut self) {
        let dual_source = self.state.dual_source_blend;
        let targets = &self.info.stores_color[..if dual_source { 2 } else { 8 }];
        let stored =
            targets.iter().rev().fold(0, |mask, &components| mask << 4 | u32::from(components & 0xf));
        self.outputs.stored = AttributeMask::from_words([0, stored, 0, 0, 0, 0, 0, 0]);
        self.outputs.declared = self.outputs.stored;
        self.outputs.declared_vectors = self.outputs.declared.vectors();
        for vector in bits(self.outputs.declared_vectors) {
            let (ty, target) = (self.output_type(vector, 4), (vector - GENERICS) as u32);
            let variable = self.module.variable(StorageClass::Output, ty);
            self.module.decorate_with(variable, Decoration::Location, if dual_source { 0 } else { target });
            if dual_source {
                self.module.decorate_with(variable, Decoration::Index, target);
            }
            self.outputs.vectors[vector] = variable;
        }
        if self.info.stores_depth {
            let float = self.module.ty(Type::F32);
            self.outputs.depth = self.builtin_output(BuiltIn::FragDepth, float);
        }
        if self.info.stores_sample_mask {
            let word = self.module.ty(Type::U32);
            let array = self.module.array_type(word, 1);
            self.outputs.sample_mask = self.builtin_output(BuiltIn::SampleMask, array);
        }
    }

    fn declare_vertex_outputs(&mut self) -> Locations {
        let declared = self.wanted_outputs();
        (self.outputs.declared, self.outputs.stored) = (declared, self.info.stores);
        self.outputs.declared_vectors = declared.vectors();
        let passed = self
            .linkage
            .outputs
            .map_or(self.outputs.declared_vectors, |varyings| varyings.attributes.vectors());
        let mut locations = Locations::new(passed);
        locations.reserve_patches(self.layout.stage, self.linkage);

        let (float, floats) = (self.module.ty(Type::F32), self.module.ty(Type::F32.vector(4)));
        for vector in bits(self.outputs.declared_vectors).filter(|&vector| is_vector(vector)) {
            self.outputs.vectors[vector] = if vector == POSITION {
                self.builtin_output(BuiltIn::Position, floats)
            } else {
                let variable = self.interface_variable(StorageClass::Output, floats, self.own_vertices());
                let location = locations.of_generic(vector - GENERICS);
                self.locate(variable, location);
                variable
            };
        }
        if declared.clip_distances() != 0 {
            let array = self.module.array_type(float, u8::BITS - declared.clip_distances().leading_zeros());
            let variable = self.builtin_output(BuiltIn::ClipDistance, array);
            self.outputs.vectors[CLIP_DISTANCES..][..2].fill(variable);
        }
        for (index, (attribute, builtin)) in SCALARS.into_iter().enumerate() {
            if declared.contains(attribute) {
                let scalar = self.module.ty(attribute.ty());
                let ty = if attribute == Attribute::ViewportMask {
                    self.module.array_type(scalar, 1)
                } else {
                    scalar
                };
                self.outputs.scalars[index] = self.builtin_output(builtin, ty);
            }
        }
        locations
    }

    /// The attributes that the next stage, the rasterizer, transform feedback or this shader itself can see.
    fn wanted_outputs(&mut self) -> AttributeMask {
        let (info, stage) = (self.info, self.layout.stage);
        let mut wanted =
            self.linkage.outputs.map_or(info.stores, |varyings| varyings.attributes) | info.loads_outputs;
        if !(wanted & info.stores & AttributeMask::LEGACY).is_empty() {
            self.refuse("a legacy output that no pass has given a generic place");
        }
        wanted = wanted & AttributeMask::VARYING;
        if self.is_last_before_rasterizer() {
            let mut fixed = info.stores & AttributeMask::RASTERIZED;
            if stage == Stage::Geometry && info.stores.contains(Attribute::PrimitiveId) {
                fixed.insert(Attribute::PrimitiveId);
            }
            // Vulkan's points have no size of their own. Where the shader stores none, they get the default.
            if self.state.makes_points(self.layout) && self.layout.passthrough.is_none() {
                fixed.insert(Attribute::PointSize);
            }
            if !self.host.has(Capabilities::MULTIPLE_VIEWPORTS) {
                fixed.remove(Attribute::ViewportIndex);
            }
            wanted = wanted | fixed | self.captured_attributes();
        }
        // The clip distances are an array, so those below the highest exist too.
        let count = (u8::BITS - wanted.clip_distances().leading_zeros()).min(self.host.max_clip_distances);
        wanted = wanted - self.passthrough();
        if wanted.clip_distances() == 0 {
            return wanted;
        }
        (wanted - AttributeMask::CLIP_DISTANCES) | AttributeMask::run(Attribute::ClipDistance(0), count as u8)
    }

    pub(super) fn is_last_before_rasterizer(&self) -> bool {
        match self.layout.stage {
            Stage::Vertex | Stage::TessEval => self.linkage.feeds_rasterizer,
            stage => stage == Stage::Geometry,
        }
    }

    /// The length of a control shader's output arrays, or 0 in another stage.
    fn own_vertices(&self) -> u32 {
        if self.layout.stage == Stage::TessControl { self.output_vertices() } else { 0 }
    }

    fn builtin_output(&mut self, builtin: BuiltIn, ty: Id) -> Id {
        let variable = self.interface_variable(StorageClass::Output, ty, self.own_vertices());
        self.decorate_builtin(variable, builtin);
        variable
    }

    /// What the variable of `vector` holds.
    fn output_components(&self, vector: usize) -> ComponentType {
        match self.layout.stage {
            Stage::Fragment if self.state.dual_source_blend => self.state.target_types[0],
            Stage::Fragment => self.state.target_types[vector % 8],
            _ => ComponentType::Float,
        }
    }

    fn output_type(&mut self, vector: usize, lanes: usize) -> Id {
        self.component_type(self.output_components(vector), lanes)
    }

    /// Writes the stores that are held back.
    #[inline]
    pub(super) fn flush_outputs(&mut self) {
        if self.outputs.held_vectors != 0 {
            self.write_held_outputs();
        }
    }

    fn write_held_outputs(&mut self) {
        let vertex = (self.own_vertices() != 0).then(|| self.load_builtin(BuiltIn::InvocationId, Type::U32));
        let unconditional = self.flow.is_unconditional();
        for vector in bits(std::mem::take(&mut self.outputs.held_vectors)) {
            let declared = self.outputs.declared.components_of_vector(vector);
            let mut held = std::mem::take(&mut self.outputs.held_components[vector]) & declared;
            if held == 0 {
                continue;
            }
            // A component that nothing stores can take its default at any time, which may complete the vector.
            let stored = self.outputs.stored.components_of_vector(vector) & declared;
            let unstored =
                if is_vector(vector) && held & stored == stored { 0xf } else { declared } & !stored;
            for component in bits(unstored) {
                self.outputs.held[vector][component] = self.default_attribute((vector * 4 + component) as u8);
            }
            held |= unstored;
            if unconditional {
                self.outputs.always_stored[vector] |= held;
            }
            self.write_vector(vector, held, vertex);
        }
    }

    fn write_vector(&mut self, vector: usize, held: u8, vertex: Option<Id>) {
        let values = self.outputs.held[vector];
        if held == 0xf && is_vector(vector) {
            let floats = self.module.ty(Type::F32.vector(4));
            let value = self.module.op(Op::CompositeConstruct, floats, values);
            self.write_output(vector, None, vertex, value);
        } else {
            bits(held)
                .for_each(|component| self.write_output(vector, Some(component), vertex, values[component]));
        }
        for capture in &self.outputs.captures {
            let (from, component) = (usize::from(capture.word / 4), usize::from(capture.word % 4));
            if from == vector && held >> component & 1 != 0 {
                self.module.body.push(Op::Store, [capture.variable, values[component]]);
            }
        }
    }

    /// Stores a component of `vector`, or all four.
    fn write_output(&mut self, vector: usize, component: Option<usize>, vertex: Option<Id>, mut value: Id) {
        let (pointer, ty) = self.output_pointer(vector, component, vertex);
        if self.output_components(vector) != ComponentType::Float {
            value = self.module.op(Op::Bitcast, ty, [value]);
        }
        self.module.body.push(Op::Store, [pointer, value]);
    }

    /// A pointer to a component of `vector` or to all four, and the type that it points to.
    fn output_pointer(&mut self, vector: usize, component: Option<usize>, vertex: Option<Id>) -> (Id, Id) {
        let (variable, element, ty) = match component {
            None => (self.outputs.vectors[vector], None, self.output_type(vector, 4)),
            Some(component) if vector == POINT_SIZE => {
                (self.outputs.scalars[component], None, self.module.ty(SCALARS[component].0.ty()))
            }
            Some(_) if vector == VIEWPORT_MASK => {
                (self.outputs.scalars[4], Some(0), self.module.ty(Type::U32))
            }
            Some(component) => {
                let element = component + if vector == CLIP_DISTANCES + 1 { 4 } else { 0 };
                (self.outputs.vectors[vector], Some(element as u32), self.output_type(vector, 1))
            }
        };
        let element = element.map(|element| self.module.u32(element));
        let path: &[Id] = match (vertex, element) {
            (None, None) => return (variable, ty),
            (Some(vertex), Some(element)) => &[vertex, element],
            (Some(index), None) | (None, Some(index)) => &[index],
        };
        let (pointer_type, pointer) =
            (self.module.pointer_type(StorageClass::Output, ty), self.module.fresh());
        self.module.body.push_list(Op::AccessChain, [pointer_type, pointer, variable], path);
        (pointer, ty)
    }

    /// Stores the defaults of the declared outputs that `written` does not give for their vector.
    fn write_defaults(&mut self, written: impl Fn(&Outputs, usize) -> u8) {
        let mut vertex = None;
        for vector in bits(self.outputs.declared_vectors) {
            let missing = self.outputs.declared.components_of_vector(vector) & !written(self.outputs, vector);
            if missing == 0 {
                continue;
            }
            if self.own_vertices() != 0 && vertex.is_none() {
                vertex = Some(self.load_builtin(BuiltIn::InvocationId, Type::U32));
            }
            if is_vector(vector) && self.outputs.captures.is_empty() {
                let default = self.default_vector();
                self.write_output(vector, None, vertex, default);
            } else {
                for component in bits(missing) {
                    self.outputs.held[vector][component] =
                        self.default_attribute((vector * 4 + component) as u8);
                }
                self.write_vector(vector, missing, vertex);
            }
        }
    }

    /// Stores the defaults of the outputs that some invocation may leave unwritten, or read before it writes them.
    pub(super) fn initialize_outputs(&mut self) {
        let read_back = self.info.loads_outputs;
        if self.layout.stage != Stage::Geometry || self.layout.passthrough.is_some() {
            self.write_defaults(|outputs, vector| {
                outputs.always_stored[vector] & !read_back.components_of_vector(vector)
            });
        }
    }

    pub(super) fn load_output(&mut self, result: Id, attribute: Attribute, vertex: Value) {
        let word = attribute.word();
        if self.layout.stage == Stage::Fragment || !self.outputs.declared.contains(attribute) {
            let default = self.default_attribute(word);
            return self.copy(result, attribute.ty(), default);
        }
        self.flush_outputs();
        let vertex = match (self.own_vertices(), vertex.present()) {
            (0, _) => None,
            (_, None) => Some(self.load_builtin(BuiltIn::InvocationId, Type::U32)),
            (count, Some(vertex)) => Some(self.vertex_index(vertex, count)),
        };
        let (pointer, ty) = self.output_pointer(usize::from(word / 4), Some(usize::from(word % 4)), vertex);
        self.module.define(result, Op::Load, ty, [pointer]);
    }

    pub(super) fn store_depth(&mut self, value: Value) {
        self.module.body.push(Op::Store, [self.outputs.depth, id(value)]);
    }

    pub(super) fn store_sample_mask(&mut self, value: Value) {
        let word = self.module.ty(Type::U32);
        let array = self.module.array_type(word, 1);
        let masks = self.module.op(Op::CompositeConstruct, array, [id(value)]);
        self.module.body.push(Op::Store, [self.outputs.sample_mask, masks]);
    }

    pub(super) fn emit_vertex(&mut self, stream: u32) {
        self.flush_outputs();
        // Emitting leaves every output undefined, so those that nothing stores need their defaults each time.
        self.write_defaults(|outputs, vector| {
            let stored =
                outputs.stored.components_of_vector(vector) & outputs.declared.components_of_vector(vector);
            if stored != 0 && is_vector(vector) { 0xf } else { stored }
        });
        self.on_stream(Op::EmitVertex, Op::EmitStreamVertex, stream);
    }

    /// Writes `plain`, or `with_stream` in a shader that uses several streams.
    pub(super) fn on_stream(&mut self, plain: Op, with_stream: Op, stream: u32) {
        if self.info.streams > 1 {
            let stream = self.module.u32(stream);
            self.module.body.push(with_stream, [stream]);
        } else if stream == 0 {
            self.module.body.push(plain, []);
        }
    }
}
