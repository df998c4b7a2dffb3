//! The sections of a module while it is written, and the types, constants and variables that they declare.

use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op, Op, StorageClass};

use crate::ir::Type;

/// A result id. 0 is none.
pub(super) type Id = u32;

/// The most words that an instruction can have.
pub(super) const MAX_WORDS: usize = 0xffff;
/// The entries of the cache of 32-bit integer constants.
const CACHED_CONSTANTS: usize = 128;

/// The first word of an instruction.
pub(super) const fn head(op: Op, words: usize) -> u32 {
    (words as u32) << 16 | op as u32
}

/// A list of instructions.
#[derive(Default)]
pub(super) struct Section(pub Vec<u32>);

impl Section {
    #[inline(always)]
    pub fn push<const N: usize>(&mut self, op: Op, operands: [u32; N]) {
        let mut words = [head(op, N + 1); 8];
        words[1..=N].copy_from_slice(&operands);
        self.0.extend_from_slice(&words[..=N]);
    }

    /// Appends an instruction that ends in a list.
    #[inline]
    pub fn push_list<const N: usize>(&mut self, op: Op, operands: [u32; N], list: &[u32]) {
        let start = self.0.len();
        self.push(op, operands);
        self.0.extend(list.iter().copied());
        self.0[start] = head(op, 1 + N + list.len());
    }

    /// Appends a word to the last instruction, which begins at `start`.
    #[inline]
    pub fn append(&mut self, start: usize, word: u32) {
        self.0.push(word);
        self.0[start] += 1 << 16;
    }

    /// Appends a string to the last instruction, which begins at `start`.
    fn append_string(&mut self, start: usize, text: &str) {
        let chunks = text.as_bytes().chunks_exact(4);
        for chunk in chunks.clone().chain([chunks.remainder()]) {
            self.append(start, chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)));
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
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
    modes: Section,
    pub decorations: Section,
    pub globals: Section,
    pub body: Section,
    /// The results that must not be fused or reassociated.
    pub precise: Vec<Id>,
    types: [Id; Type::CODES],
    /// The head and operands of each other type, with its id. They are few, and looked up only for declarations.
    interned: Vec<([u32; 3], Id)>,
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
            modes: Section::default(),
            decorations: Section::default(),
            globals: Section::default(),
            body: Section::default(),
            precise: Vec::new(),
            types: [0; Type::CODES],
            interned: Vec::new(),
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
            modes,
            decorations,
            globals,
            body,
            precise,
            types,
            interned,
            constants,
        } = self;
        let first = values as Id;
        (*minor, *glsl, *main, *next_id) = (version, first, first + 1, first + 2);
        for words in [interface, &mut modes.0, &mut decorations.0, &mut globals.0, &mut body.0, precise] {
            words.clear();
        }
        capabilities.clear();
        capabilities.push(Capability::Shader);
        types.fill(0);
        interned.clear();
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
    #[inline]
    pub fn intern(&mut self, key: [u32; 3], declare: impl FnOnce(&mut Self, Id)) -> Id {
        if let Some(&(_, id)) = self.interned.iter().find(|(other, _)| *other == key) {
            return id;
        }
        let id = self.fresh();
        declare(self, id);
        self.interned.push((key, id));
        id
    }

    /// The type that `op` makes of up to two operands.
    pub fn derived_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let operand = |position: usize| operands.get(position).copied().unwrap_or(0);
        self.intern([op as u32, operand(0), operand(1)], |module, id| {
            module.globals.push_list(op, [id], operands)
        })
    }

    /// A signed 32-bit integer or a vector of them, which only interfaces and texel offsets need.
    pub fn signed_type(&mut self, lanes: usize) -> Id {
        let scalar = self.derived_type(Op::TypeInt, &[32, 1]);
        if lanes == 1 { scalar } else { self.derived_type(Op::TypeVector, &[scalar, lanes as u32]) }
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.derived_type(Op::TypePointer, &[class as u32, pointee])
    }

    /// An array without an explicit layout.
    pub fn array_type(&mut self, element: Id, length: u32) -> Id {
        self.intern([Op::TypeArray as u32, element, length], |module, id| {
            let length = module.u32(length);
            module.globals.push(Op::TypeArray, [id, element, length]);
        })
    }

    /// A block whose one member, at `offset`, is an array. Without a length, it is as long as its buffer.
    pub fn block_type(&mut self, element: Id, stride: u32, length: Option<u32>, offset: u32) -> Id {
        // The first word of the key is no opcode, since a length is never 0 here.
        self.intern([length.map_or(u32::MAX, |length| !length), element, offset], |module, id| {
            let array = module.fresh();
            match length.map(|length| module.u32(length)) {
                Some(length) => module.globals.push(Op::TypeArray, [array, element, length]),
                None => module.globals.push(Op::TypeRuntimeArray, [array, element]),
            }
            module.globals.push(Op::TypeStruct, [id, array]);
            module.decorate_with(array, Decoration::ArrayStride, stride);
            module.decorate(id, Decoration::Block);
            module.decorations.push(Op::MemberDecorate, [id, 0, Decoration::Offset as u32, offset]);
        })
    }

    // Constants and variables

    fn constant_entry(&mut self, value: u32) -> &mut (u32, Id) {
        &mut self.constants[(value ^ value >> 7 ^ value >> 25) as usize % CACHED_CONSTANTS]
    }

    #[inline]
    pub fn u32(&mut self, value: u32) -> Id {
        match *self.constant_entry(value) {
            (cached, id) if cached == value && id != 0 => id,
            _ => self.constant(Type::U32, value.into()),
        }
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

    #[inline]
    pub fn define_constant(&mut self, id: Id, ty: Type, bits: u64) {
        let type_id = self.ty(ty);
        match ty {
            Type::BOOL => {
                self.globals
                    .push(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, [type_id, id]);
            }
            Type::U64 | Type::F64 => {
                self.globals.push(Op::Constant, [type_id, id, bits as u32, (bits >> 32) as u32])
            }
            _ => self.globals.push(Op::Constant, [type_id, id, bits as u32]),
        }
        if ty == Type::U32 {
            *self.constant_entry(bits as u32) = (bits as u32, id);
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
        let (pointer, id) = (self.pointer_type(class, pointee), self.fresh());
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
        let mut words = [head(op, N + 3), ty, id, 0, 0, 0, 0, 0, 0];
        words[3..N + 3].copy_from_slice(&operands);
        self.body.0.extend_from_slice(&words[..N + 3]);
    }

    /// Appends an instruction with a fresh result.
    #[inline]
    pub fn op<const N: usize>(&mut self, op: Op, ty: Id, operands: [u32; N]) -> Id {
        let id = self.fresh();
        self.define(id, op, ty, operands);
        id
    }

    /// Appends an instruction of GLSL.std.450 that defines `id`.
    pub fn define_glsl(&mut self, id: Id, op: GlslStd450Op, ty: Id, operands: &[Id]) {
        self.body.push_list(Op::ExtInst, [ty, id, self.glsl, op as u32], operands);
    }

    /// Appends an instruction of GLSL.std.450 with a fresh result.
    pub fn glsl(&mut self, op: GlslStd450Op, ty: Id, operands: &[Id]) -> Id {
        let id = self.fresh();
        self.define_glsl(id, op, ty, operands);
        id
    }

    /// Whether the entry point's interface fits in an instruction.
    pub fn interface_fits(&self) -> bool {
        self.interface.len() < MAX_WORDS - 8
    }

    /// Writes everything that comes before the function.
    pub fn write_declarations(&mut self, model: ExecutionModel, out: &mut Section) {
        self.forbid_contraction();
        let sections = [&self.modes, &self.decorations, &self.globals];
        let words = sections.iter().map(|section| section.len()).sum::<usize>() + self.body.len();
        out.0.reserve(words + self.interface.len() + 64);

        out.0.extend_from_slice(&[
            spirv::MAGIC_NUMBER,
            1 << 16 | u32::from(self.minor) << 8,
            0,
            self.next_id,
            0,
        ]);
        self.capabilities.iter().for_each(|&capability| out.push(Op::Capability, [capability as u32]));
        self.write_extensions(out);
        let [name0, name1, name2] = [b"GLSL", b".std", b".450"].map(|chunk| u32::from_le_bytes(*chunk));
        out.push(Op::ExtInstImport, [self.glsl, name0, name1, name2, 0]);
        let addressing = match self.capabilities.contains(&Capability::PhysicalStorageBufferAddresses) {
            true => spirv::AddressingModel::PhysicalStorageBuffer64,
            false => spirv::AddressingModel::Logical,
        };
        out.push(Op::MemoryModel, [addressing as u32, spirv::MemoryModel::GLSL450 as u32]);
        out.push_list(
            Op::EntryPoint,
            [model as u32, self.main, u32::from_le_bytes(*b"main"), 0],
            &self.interface,
        );
        sections.iter().for_each(|section| out.0.extend_from_slice(&section.0));
    }

    /// A decoration group costs one word for each instruction, where a decoration of its own costs three.
    fn forbid_contraction(&mut self) {
        if self.precise.is_empty() {
            return;
        }
        let group = self.fresh();
        self.decorate(group, Decoration::NoContraction);
        self.decorations.push(Op::DecorationGroup, [group]);
        for targets in self.precise.chunks(MAX_WORDS - 2) {
            self.decorations.push_list(Op::GroupDecorate, [group], targets);
        }
    }

    fn write_extensions(&self, out: &mut Section) {
        for (position, &capability) in self.capabilities.iter().enumerate() {
            let Some(name) = extension(capability, self.minor) else { continue };
            if self.capabilities[..position]
                .iter()
                .all(|&earlier| extension(earlier, self.minor) != Some(name))
            {
                let start = out.len();
                out.push(Op::Extension, []);
                out.append_string(start, name);
            }
        }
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
