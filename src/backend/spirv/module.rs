//! The sections of a module while it is written, and the types, constants and variables that they declare.

use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op, Op, StorageClass};

use super::section::{MAX_WORDS, Section};
use crate::bindings::Binding;
use crate::ir::Type;

/// A result id. 0 is none.
pub(super) type Id = u32;

/// The entries of the cache of 32-bit integer constants.
const CACHED_CONSTANTS: usize = 128;
/// The chains of the table of declarations.
const CHAINS: usize = 32;

/// A type or constant that must be declared only once.
#[derive(Clone, Copy)]
struct Interned {
    /// Its opcode and operands, or whatever else tells it from the others.
    key: [u32; 3],
    id: Id,
    /// The position of the one before it in its chain.
    previous: u32,
}

/// A module in the making. Ids below the first fresh one belong to the IR's values, index for index.
pub(super) struct Module {
    minor: u8,
    next_id: Id,
    /// The import of GLSL.std.450.
    pub glsl: Id,
    pub main: Id,
    capabilities: Vec<Capability>,
    interface: Vec<Id>,
    /// What comes before the modes, which is written last.
    preamble: Section,
    modes: Section,
    pub decorations: Section,
    pub globals: Section,
    pub body: Section,
    /// The results that must not be fused or reassociated.
    pub precise: Section,
    /// The id of each of the IR's types, or 0 until it is declared.
    pub types: [Id; Type::CODES],
    interned: Vec<Interned>,
    /// By the hash of a key, the position of the last that was interned. One past the list ends a chain.
    chains: [u32; CHAINS],
    /// Recent constants with their ids. A miss merely declares a constant again.
    constants: [(u32, Id); CACHED_CONSTANTS],
}

impl Default for Module {
    fn default() -> Self {
        Self {
            minor: 0,
            next_id: 0,
            glsl: 0,
            main: 0,
            capabilities: Vec::new(),
            interface: Vec::new(),
            preamble: Section::default(),
            modes: Section::default(),
            decorations: Section::default(),
            globals: Section::default(),
            body: Section::default(),
            precise: Section::default(),
            types: [0; Type::CODES],
            interned: Vec::new(),
            chains: [u32::MAX; CHAINS],
            constants: [(0, 0); CACHED_CONSTANTS],
        }
    }
}

impl Module {
    /// Starts a module of SPIR-V 1.`version` for a program with `values` instructions.
    pub fn reset(&mut self, version: u8, values: usize) {
        let Self {
            minor,
            next_id,
            glsl,
            main,
            capabilities,
            interface,
            preamble,
            modes,
            decorations,
            globals,
            body,
            precise,
            types,
            interned,
            chains,
            constants,
        } = self;
        let first = values as Id;
        (*minor, *glsl, *main, *next_id) = (version, first, first + 1, first + 2);
        for section in [preamble, modes, decorations, globals, body, precise] {
            section.clear();
        }
        interface.clear();
        capabilities.clear();
        capabilities.push(Capability::Shader);
        types.fill(0);
        interned.clear();
        chains.fill(u32::MAX);
        constants.fill((0, 0));
    }

    /// One more than the highest id.
    pub fn bound(&self) -> Id {
        self.next_id
    }

    #[inline]
    pub fn fresh(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    /// Declares `capability`, and the extension that it needs.
    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    #[inline]
    pub fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        self.modes.push_list(Op::ExecutionMode, [self.main, mode as u32], operands);
    }

    #[inline]
    pub fn decorate(&mut self, target: Id, decoration: Decoration) {
        self.decorations.push(Op::Decorate, [target, decoration as u32]);
    }

    #[inline]
    pub fn decorate_with(&mut self, target: Id, decoration: Decoration, operand: u32) {
        self.decorations.push(Op::Decorate, [target, decoration as u32, operand]);
    }

    pub fn bind(&mut self, variable: Id, binding: Binding) {
        self.decorate_with(variable, Decoration::DescriptorSet, binding.set);
        self.decorate_with(variable, Decoration::Binding, binding.number);
    }

    // Types

    #[inline]
    pub fn ty(&mut self, ty: Type) -> Id {
        match self.types[ty.code()] {
            0 => self.declare_type(ty),
            id => id,
        }
    }

    #[inline(never)]
    fn declare_type(&mut self, ty: Type) -> Id {
        let id = self.fresh();
        if ty.lanes() > 1 {
            let scalar = self.ty(ty.scalar());
            self.globals.push(Op::TypeVector, [id, scalar, ty.lanes() as u32]);
        } else if ty.is_float() {
            self.globals.push(Op::TypeFloat, [id, ty.bits()]);
        } else if ty.is_integer() {
            self.globals.push(Op::TypeInt, [id, ty.bits(), 0]);
        } else {
            self.globals.push(if ty == Type::BOOL { Op::TypeBool } else { Op::TypeVoid }, [id]);
        }
        self.types[ty.code()] = id;
        id
    }

    /// The type that `key` names. If it is new, `declare` gets its id.
    #[inline(always)]
    pub fn intern(&mut self, key: [u32; 3], declare: impl FnOnce(&mut Self, Id)) -> Id {
        let chain = (key[0] ^ key[1] << 2 ^ key[2]) as usize % CHAINS;
        let mut position = self.chains[chain];
        while let Some(entry) = self.interned.get(position as usize) {
            if entry.key == key {
                return entry.id;
            }
            position = entry.previous;
        }
        let id = self.fresh();
        let previous = std::mem::replace(&mut self.chains[chain], self.interned.len() as u32);
        self.interned.push(Interned { key, id, previous });
        declare(self, id);
        id
    }

    /// The type that `op` makes of up to two operands.
    #[inline(always)]
    pub fn derived_type<const N: usize>(&mut self, op: Op, operands: [u32; N]) -> Id {
        let operand = |position: usize| operands.get(position).copied().unwrap_or(0);
        self.intern([op as u32, operand(0), operand(1)], |module, id| {
            module.globals.push_list(op, [id], &operands)
        })
    }

    /// A signed 32-bit integer or a vector of them, which only interfaces and texel offsets need.
    pub fn signed_type(&mut self, lanes: usize) -> Id {
        let scalar = self.derived_type(Op::TypeInt, [32, 1]);
        if lanes == 1 { scalar } else { self.derived_type(Op::TypeVector, [scalar, lanes as u32]) }
    }

    #[inline]
    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.derived_type(Op::TypePointer, [class as u32, pointee])
    }

    /// The same without a search for an equal type, which SPIR-V allows for pointers.
    #[inline]
    pub fn new_pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        let id = self.fresh();
        self.globals.push(Op::TypePointer, [id, class as u32, pointee]);
        id
    }

    /// An array without an explicit layout.
    pub fn array_type(&mut self, element: Id, length: u32) -> Id {
        self.intern([Op::TypeArray as u32, element, length], |module, id| {
            let length = module.u32(length);
            module.globals.push(Op::TypeArray, [id, element, length]);
        })
    }

    /// A new block whose one member, at `offset`, is an array. Without a length, it is as long as its buffer.
    #[inline]
    pub fn block_type(&mut self, element: Id, stride: u32, length: Option<u32>, offset: u32) -> Id {
        let (array, block) = (self.fresh(), self.fresh());
        match length.map(|length| self.u32(length)) {
            Some(length) => self.globals.push(Op::TypeArray, [array, element, length]),
            None => self.globals.push(Op::TypeRuntimeArray, [array, element]),
        }
        self.globals.push(Op::TypeStruct, [block, array]);
        self.decorate_with(array, Decoration::ArrayStride, stride);
        self.decorate(block, Decoration::Block);
        self.decorations.push(Op::MemberDecorate, [block, 0, Decoration::Offset as u32, offset]);
        block
    }

    // Constants and variables

    fn constant_entry(&mut self, value: u32) -> &mut (u32, Id) {
        &mut self.constants[(value ^ value >> 7 ^ value >> 25) as usize % CACHED_CONSTANTS]
    }

    #[inline]
    pub fn u32(&mut self, value: u32) -> Id {
        match *self.constant_entry(value) {
            (cached, id) if cached == value && id != 0 => id,
            _ => self.declare_u32(value),
        }
    }

    #[inline(never)]
    fn declare_u32(&mut self, value: u32) -> Id {
        let (_, id) = (self.ty(Type::U32), self.fresh());
        self.define_word(id, Type::U32, value);
        id
    }

    /// A constant of the signed type, of which a module has few.
    pub fn i32(&mut self, value: i32) -> Id {
        let ty = self.signed_type(1);
        self.intern([Op::Constant as u32, u32::MAX, value as u32], |module, id| {
            module.globals.push(Op::Constant, [ty, id, value as u32])
        })
    }

    /// Declares a scalar constant.
    #[inline(never)]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Id {
        let id = self.fresh();
        self.define_constant(id, ty, bits);
        id
    }

    pub fn define_constant(&mut self, id: Id, ty: Type, bits: u64) {
        let type_id = self.ty(ty);
        match ty.bits() {
            1 => {
                self.globals.push(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, [type_id, id])
            }
            64 => self.globals.push(Op::Constant, [type_id, id, bits as u32, (bits >> 32) as u32]),
            _ => self.define_word(id, ty, bits as u32),
        }
    }

    /// Defines a constant of one word, whose type is declared.
    #[inline(always)]
    pub fn define_word(&mut self, id: Id, ty: Type, bits: u32) {
        self.globals.push(Op::Constant, [self.types[ty.code()], id, bits]);
        if ty == Type::U32 {
            *self.constant_entry(bits) = (bits, id);
        }
    }

    /// The zero of any type.
    pub fn zero(&mut self, ty: Id) -> Id {
        self.intern([Op::ConstantNull as u32, ty, 0], |module, id| {
            module.globals.push(Op::ConstantNull, [ty, id])
        })
    }

    /// 1 as a float of a scalar type.
    pub fn one(&mut self, ty: Type) -> Id {
        let bits = match ty {
            Type::F16 => 0x3c00,
            Type::F64 => 1f64.to_bits(),
            _ => 1f32.to_bits().into(),
        };
        self.intern([Op::Constant as u32, ty.code() as u32, 0], |module, id| {
            module.define_constant(id, ty, bits)
        })
    }

    /// Declares a global variable, and lists it in the entry point's interface if the version asks for that.
    pub fn variable(&mut self, class: StorageClass, pointee: Id) -> Id {
        let pointer = self.pointer_type(class, pointee);
        self.variable_of(class, pointer)
    }

    /// The same, given the type of a pointer to it.
    #[inline]
    pub fn variable_of(&mut self, class: StorageClass, pointer: Id) -> Id {
        let id = self.fresh();
        self.globals.push(Op::Variable, [pointer, id, class as u32]);
        if self.minor >= 4 || matches!(class, StorageClass::Input | StorageClass::Output) {
            self.interface.push(id);
        }
        id
    }

    // Instructions

    /// Appends an instruction that defines `id`.
    #[inline(always)]
    pub fn define<const N: usize>(&mut self, id: Id, op: Op, ty: Id, operands: [u32; N]) {
        self.body.push_list(op, [ty, id], &operands);
    }

    /// Appends an instruction with a fresh result.
    #[inline]
    pub fn op<const N: usize>(&mut self, op: Op, ty: Id, operands: [u32; N]) -> Id {
        let id = self.fresh();
        self.define(id, op, ty, operands);
        id
    }

    /// Appends an instruction of GLSL.std.450 that defines `id`.
    #[inline]
    pub fn define_glsl<const N: usize>(&mut self, id: Id, op: GlslStd450Op, ty: Id, operands: [Id; N]) {
        self.body.push_list(Op::ExtInst, [ty, id, self.glsl, op as u32], &operands);
    }

    /// Appends an instruction of GLSL.std.450 with a fresh result.
    #[inline]
    pub fn glsl<const N: usize>(&mut self, op: GlslStd450Op, ty: Id, operands: [Id; N]) -> Id {
        let id = self.fresh();
        self.define_glsl(id, op, ty, operands);
        id
    }

    /// Whether the entry point's interface fits in an instruction.
    pub fn interface_fits(&self) -> bool {
        self.interface.len() < MAX_WORDS - 8
    }

    /// The whole module. The part of the body from `late` on is moved forward to `place`.
    pub fn assemble(&mut self, model: ExecutionModel, place: usize, late: usize) -> Vec<u32> {
        self.forbid_contraction();
        self.write_preamble(model);
        let header = [spirv::MAGIC_NUMBER, 1 << 16 | u32::from(self.minor) << 8, 0, self.next_id, 0];
        let (start, rest) = self.body.words().split_at(place);
        let (rest, moved) = rest.split_at(late - place);
        let [preamble, modes, decorations, globals] =
            [self.preamble.words(), self.modes.words(), self.decorations.words(), self.globals.words()];
        let mut words = Vec::with_capacity(
            header.len() + preamble.len() + modes.len() + decorations.len() + globals.len() + self.body.len(),
        );
        words.extend_from_slice(&header);
        for part in [preamble, modes, decorations, globals] {
            words.extend_from_slice(part);
        }
        if moved.is_empty() {
            words.extend_from_slice(self.body.words());
        } else {
            [start, moved, rest].into_iter().for_each(|part| words.extend_from_slice(part));
        }
        words
    }

    /// A decoration group costs one word for each instruction, where a decoration of its own costs three.
    fn forbid_contraction(&mut self) {
        if self.precise.len() == 0 {
            return;
        }
        let group = self.fresh();
        self.decorate(group, Decoration::NoContraction);
        self.decorations.push(Op::DecorationGroup, [group]);
        for targets in self.precise.words().chunks(MAX_WORDS - 2) {
            self.decorations.push_list(Op::GroupDecorate, [group], targets);
        }
    }

    fn write_preamble(&mut self, model: ExecutionModel) {
        let out = &mut self.preamble;
        self.capabilities.iter().for_each(|&capability| out.push(Op::Capability, [capability as u32]));
        let mut addressing = spirv::AddressingModel::Logical;
        for (position, &capability) in self.capabilities.iter().enumerate() {
            if capability == Capability::PhysicalStorageBufferAddresses {
                addressing = spirv::AddressingModel::PhysicalStorageBuffer64;
            }
            let Some(name) = extension(capability, self.minor) else { continue };
            if self.capabilities[..position]
                .iter()
                .all(|&earlier| extension(earlier, self.minor) != Some(name))
            {
                out.push_string(Op::Extension, name);
            }
        }
        let word = |letters: &[u8; 4]| u32::from_le_bytes(*letters);
        out.push(Op::ExtInstImport, [self.glsl, word(b"GLSL"), word(b".std"), word(b".450"), 0]);
        out.push(Op::MemoryModel, [addressing as u32, spirv::MemoryModel::GLSL450 as u32]);
        out.push_list(Op::EntryPoint, [model as u32, self.main, word(b"main"), 0], &self.interface);
    }
}

/// The extension that brings `capability` to SPIR-V 1.`minor`, if it needs one.
fn extension(capability: Capability, minor: u8) -> Option<&'static str> {
    use Capability::*;
    const NEVER: u8 = u8::MAX;
    let (name, core_since) = match capability {
        DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve => ("SPV_KHR_float_controls", 4),
        StorageBuffer8BitAccess => ("SPV_KHR_8bit_storage", 5),
        PhysicalStorageBufferAddresses => ("SPV_KHR_physical_storage_buffer", 5),
        ShaderNonUniform => ("SPV_EXT_descriptor_indexing", 5),
        DemoteToHelperInvocation => ("SPV_EXT_demote_to_helper_invocation", NEVER),
        ShaderViewportIndexLayerEXT => ("SPV_EXT_shader_viewport_index_layer", NEVER),
        ShaderViewportMaskNV => ("SPV_NV_viewport_array2", NEVER),
        GeometryShaderPassthroughNV => ("SPV_NV_geometry_shader_passthrough", NEVER),
        FragmentShaderPixelInterlockEXT => ("SPV_EXT_fragment_shader_interlock", NEVER),
        WorkgroupMemoryExplicitLayoutKHR => ("SPV_KHR_workgroup_memory_explicit_layout", NEVER),
        _ => return None,
    };
    (minor < core_since).then_some(name)
}
