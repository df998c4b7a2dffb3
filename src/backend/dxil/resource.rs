//! The resources that a shader declares, and the handles through which it uses them.

use super::module::{AddressSpace, Meta, Module, Type, Value};
use super::ops::{Op, Overload, Slot};
use super::packed::Name;
use super::signature::Component;

/// A kind of register, numbered as in DXIL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RegisterClass {
    /// `t`: a shader resource view.
    Srv,
    /// `u`: an unordered access view.
    Uav,
    /// `b`: a constant buffer view.
    Cbv,
    /// `s`: a sampler.
    Sampler,
}

impl RegisterClass {
    pub(super) const ALL: [Self; 4] = [Self::Srv, Self::Uav, Self::Cbv, Self::Sampler];

    /// The letter of its registers in HLSL.
    pub fn letter(self) -> char {
        ['t', 'u', 'b', 's'][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Texture1D = 1,
    Texture2D = 2,
    Texture2DMultisample = 3,
    Texture3D = 4,
    Cube = 5,
    Texture1DArray = 6,
    Texture2DArray = 7,
    Texture2DMultisampleArray = 8,
    CubeArray = 9,
    TypedBuffer = 10,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Texels { shape: Shape, component: Component, components: u8 },
    Bytes,
    Constants { bytes: u32 },
    Sampler { compares: bool },
}

impl Contents {
    /// DXIL's resource kind.
    pub fn kind(self) -> u32 {
        match self {
            Self::Texels { shape, .. } => shape as u32,
            Self::Bytes => 11,
            Self::Constants { .. } => 13,
            Self::Sampler { .. } => 14,
        }
    }
}

/// A range of registers of one class.
#[derive(Clone, Copy, Debug)]
pub struct Resource {
    pub class: RegisterClass,
    /// Its number within its class.
    pub id: u32,
    pub contents: Contents,
    pub space: u32,
    pub register: u32,
    pub count: u32,
    pub is_coherent: bool,
    pub is_ordered: bool,
    pub has_64_bit_atomics: bool,
}

/// How handles are made. Shader model 6.6 replaced one way with the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HandleStyle {
    #[default]
    ById,
    Annotated,
}

impl Resource {
    pub fn last_register(&self) -> u32 {
        self.register.saturating_add(self.count - 1)
    }

    /// A handle to the descriptor at `register`, which is counted from the start of the space.
    pub fn handle(
        &self,
        module: &mut Module,
        style: HandleStyle,
        register: Value,
        is_divergent: bool,
    ) -> Value {
        let is_divergent = module.bool(is_divergent);
        if style == HandleStyle::ById {
            let arguments = [module.byte(self.class as u8), module.int(self.id), register, is_divergent];
            return module.call(Op::CreateHandle, Type::VOID, &arguments);
        }
        let word = |value| (Type::I32, value);
        let range = [
            word(self.register),
            word(self.last_register()),
            word(self.space),
            (Type::I8, self.class as u32),
        ];
        let range = module.constants.aggregate(module.types.slot(Slot::ResBind, Overload::Void), &range);
        let handle = module.call(Op::CreateHandleFromBinding, Type::VOID, &[range, register, is_divergent]);
        let ty = module.types.slot(Slot::Properties, Overload::Void);
        let properties = module.constants.aggregate(ty, &self.properties().map(word));
        module.call(Op::AnnotateHandle, Type::VOID, &[handle, properties])
    }

    /// The two words that `AnnotateHandle` takes.
    fn properties(&self) -> [u32; 2] {
        let compares = self.contents == Contents::Sampler { compares: true };
        let traits = [self.class == RegisterClass::Uav, self.is_ordered, self.is_coherent, compares];
        let traits = traits.iter().rfold(0, |bits, &holds| bits << 1 | u32::from(holds));
        let detail = match self.contents {
            Contents::Texels { component, components, .. } => component as u32 | u32::from(components) << 8,
            Contents::Constants { bytes } => bytes,
            Contents::Bytes | Contents::Sampler { .. } => 0,
        };
        [self.contents.kind() | traits << 12, detail]
    }

    /// An undefined pointer to the resource's type, which is all that is left of its variable.
    fn symbol(&self, module: &mut Module) -> Meta {
        let types = &mut module.types;
        let element = match self.contents {
            Contents::Texels { component, components: 1, .. } => component.ty(),
            Contents::Texels { component, components, .. } => types.vector(component.ty(), components.into()),
            Contents::Constants { bytes } => {
                let row = types.vector(Type::F32, 4);
                types.array(row, bytes.div_ceil(16))
            }
            Contents::Bytes | Contents::Sampler { .. } => Type::I32,
        };
        let one = types.resource(element);
        let all = if self.count == 1 { one } else { types.array(one, self.count) };
        let pointer = types.pointer(all, AddressSpace::Thread);
        let symbol = module.undef(pointer);
        module.meta_constant(symbol)
    }

    /// The symbol and the tagged properties, which say what the resource holds.
    fn contents_metadata(&self, module: &mut Module) -> [Meta; 2] {
        const COMPONENT_TYPE: u32 = 0;
        const USES_64_BIT_ATOMICS: u32 = 3;
        let component = match self.contents {
            Contents::Texels { component, .. } => Some([COMPONENT_TYPE, component as u32]),
            _ => None,
        };
        let tagged = component.or(self.has_64_bit_atomics.then_some([USES_64_BIT_ATOMICS, 1]));
        [self.symbol(module), tagged.map_or(Meta::NULL, |words| module.meta_words(words))]
    }

    fn metadata(&self, name: Meta, [symbol, tagged]: [Meta; 2], module: &mut Module) -> Meta {
        let id = module.meta_i32(self.id);
        let (space, register, count) =
            (module.meta_i32(self.space), module.meta_i32(self.register), module.meta_i32(self.count));
        let detail = module.meta_i32(match self.contents {
            Contents::Constants { bytes } => bytes,
            Contents::Sampler { compares } => compares.into(),
            view => view.kind(),
        });
        match self.class {
            RegisterClass::Srv => {
                let samples = module.meta_i32(0);
                module.meta_node([id, symbol, name, space, register, count, detail, samples, tagged])
            }
            RegisterClass::Uav => {
                let [coherent, counted, ordered] = [self.is_coherent, false, self.is_ordered]
                    .map(|bit| module.meta_int(Type::I1, bit.into()));
                module.meta_node([
                    id, symbol, name, space, register, count, detail, coherent, counted, ordered, tagged,
                ])
            }
            _ => module.meta_node([id, symbol, name, space, register, count, detail, tagged]),
        }
    }
}

/// The node of all resources, with a list for each class.
pub fn metadata(resources: &[Resource], module: &mut Module) -> Meta {
    if resources.is_empty() {
        return Meta::NULL;
    }
    let name = module.meta_string(&const { Name::new("") });
    // Neighbours in a class mostly hold the same.
    let mut previous = None;
    let lists = RegisterClass::ALL.map(|class| {
        let of_class = resources.iter().filter(|resource| resource.class == class);
        module.meta_each(of_class, |module, resource| {
            let held = (resource.contents, resource.count, resource.has_64_bit_atomics);
            let contents = match previous {
                Some((previously_held, contents)) if previously_held == held => contents,
                _ => resource.contents_metadata(module),
            };
            previous = Some((held, contents));
            resource.metadata(name, contents, module)
        })
    });
    module.meta_list(&lists)
}
