//! The entry point: all that the container and the metadata say about a shader besides its code.

use smallvec::SmallVec;

use super::ShaderKind;
use super::module::{Meta, Module, Procedure, Type};
use super::packed::{Name, text_of};
use super::resource::{self, Resource};
use super::signature::{self, Domain, Signature};

pub const ENTRY_NAME: &str = "main";
pub const ENTRY_SYMBOL: Name = Name::new(ENTRY_NAME);
/// The version of the validator whose flag rules and part layouts we follow: 1.8.
const VALIDATOR_MINOR: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub enum Partitioning {
    Integer = 1,
    FractionalOdd = 3,
    FractionalEven = 4,
}

#[derive(Clone, Copy, Debug)]
pub enum TessellatorOutput {
    Point = 1,
    Line = 2,
    Clockwise = 3,
    CounterClockwise = 4,
}

#[derive(Clone, Copy, Debug)]
pub enum InputPrimitive {
    Point = 1,
    Line = 2,
    Triangle = 3,
    LineWithAdjacency = 6,
    TriangleWithAdjacency = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputTopology {
    Points = 1,
    LineStrip = 3,
    TriangleStrip = 5,
}

/// What each kind of shader declares.
#[derive(Clone, Copy, Debug, Default)]
pub enum Properties {
    #[default]
    Vertex,
    Hull {
        patch_function: Procedure,
        input_points: u32,
        output_points: u32,
        domain: Domain,
        partitioning: Partitioning,
        output: TessellatorOutput,
    },
    Domain {
        input_points: u32,
        domain: Domain,
    },
    Geometry {
        input: InputPrimitive,
        output: OutputTopology,
        max_vertices: u32,
        streams: u32,
        instances: u32,
    },
    Pixel,
    Compute {
        threads: [u32; 3],
    },
}

impl Properties {
    pub fn domain(&self) -> Option<Domain> {
        match *self {
            Self::Hull { domain, .. } | Self::Domain { domain, .. } => Some(domain),
            _ => None,
        }
    }

    /// The tag and the node among the entry point's properties.
    fn metadata(&self, module: &mut Module) -> Option<(u32, Meta)> {
        const MAX_TESSELLATION_FACTOR: f32 = 64.0;
        Some(match *self {
            Self::Vertex | Self::Pixel => return None,
            Self::Geometry { input, output, max_vertices, streams, instances } => {
                (1, module.meta_words([input as u32, max_vertices, streams, output as u32, instances]))
            }
            Self::Domain { input_points, domain } => (2, module.meta_words([domain as u32, input_points])),
            Self::Hull { patch_function, input_points, output_points, domain, partitioning, output } => {
                let function = module.meta_procedure(patch_function);
                let words = [input_points, output_points, domain as u32, partitioning as u32, output as u32];
                let [a, b, c, d, e] = words.map(|word| module.meta_i32(word));
                let limit = module.float(MAX_TESSELLATION_FACTOR);
                let limit = module.meta_constant(limit);
                (3, module.meta_node([function, a, b, c, d, e, limit]))
            }
            Self::Compute { threads } => (4, module.meta_words(threads)),
        })
    }
}

#[derive(Default)]
pub struct Entry {
    pub function: Procedure,
    pub properties: Properties,
    pub inputs: Signature,
    pub outputs: Signature,
    /// A hull shader's outputs for the whole patch, or a domain shader's inputs.
    pub patch: Signature,
    pub resources: Vec<Resource>,
}

impl Entry {
    pub fn clear(&mut self) {
        let Self { function: _, properties: _, inputs, outputs, patch, resources } = self;
        [inputs, outputs, patch].into_iter().for_each(|signature| signature.elements.clear());
        resources.clear();
    }

    /// Adds the metadata. The module's flags and shader model must be final.
    pub fn describe(&self, module: &mut Module) {
        const NAMES: [Name; 5] = [
            Name::new("dx.version"),
            Name::new("dx.valver"),
            Name::new("dx.shaderModel"),
            Name::new("dx.resources"),
            Name::new("dx.entryPoints"),
        ];
        let signatures = [&self.inputs, &self.outputs, &self.patch];
        let items = self.resources.len() + signatures.iter().map(|of| of.elements.len()).sum::<usize>();
        // Each resource and element takes a few pieces of its own, and shares the others.
        module.begin_metadata(32 + 5 * items);
        let minor = module.model().minor().into();
        let [version, validator] = [minor, VALIDATOR_MINOR].map(|minor| module.meta_words([1, minor]));
        let prefix = text_of!(module.kind(), ShaderKind::ALL, |kind| Name::new(kind.prefix()));
        let model = [module.meta_string(prefix), module.meta_i32(6), module.meta_i32(minor)];
        let model = module.meta_node(model);
        let resources = resource::metadata(&self.resources, module);
        let signatures = signature::metadata(signatures, module);
        let properties = self.tagged_properties(module);
        let (function, name) = (module.meta_procedure(self.function), module.meta_string(&ENTRY_SYMBOL));
        let entry = module.meta_node([function, name, signatures, resources, properties]);
        for (name, node) in NAMES.iter().zip([version, validator, model, resources, entry]) {
            if node != Meta::NULL {
                module.name_meta(name, node);
            }
        }
    }

    fn tagged_properties(&self, module: &mut Module) -> Meta {
        const FLAGS: u32 = 0;
        let mut properties = SmallVec::<[Meta; 4]>::new();
        if !module.flags.is_empty() {
            properties.extend([module.meta_i32(FLAGS), module.meta_int(Type::I64, module.flags.bits())]);
        }
        if let Some((tag, node)) = self.properties.metadata(module) {
            properties.extend([module.meta_i32(tag), node]);
        }
        module.meta_list(&properties)
    }
}
