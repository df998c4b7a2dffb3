//! The immediates of instructions. Each packs into the 32 bits of [`Inst::imm`](super::Inst::imm).

use bitflags::bitflags;

use super::{Attribute, Patch, Stage, Type};

/// A value that an instruction carries in itself.
pub trait Immediate: Copy {
    /// Which of the immediate types this is.
    const KIND: ImmediateKind;
    /// The packed form.
    fn pack(self) -> u32;
    /// The inverse of [`pack`](Self::pack). Bits that `pack` never gives unpack to some valid value.
    fn unpack(bits: u32) -> Self;
}

macro_rules! immediates {
    ($($kind:ident: $ty:ty, |$this:ident| $pack:expr, |$bits:ident| $unpack:expr;)*) => {
        /// Names each type that implements [`Immediate`].
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum ImmediateKind {
            $(#[doc = concat!("`", stringify!($ty), "`")] $kind,)*
        }

        $(impl Immediate for $ty {
            const KIND: ImmediateKind = ImmediateKind::$kind;
            #[inline]
            fn pack(self) -> u32 {
                let $this = self;
                $pack
            }
            #[inline]
            fn unpack($bits: u32) -> Self {
                $unpack
            }
        })*
    };
}

immediates! {
    Number: u32, |number| number, |bits| bits;
    Flag: bool, |flag| flag.into(), |bits| bits != 0;
    Relation: Relation, |relation| relation.bits().into(), |bits| Relation::from_bits_truncate(bits as u8);
    Attribute: Attribute,
        |attribute| attribute.word().into(),
        |bits| Attribute::from_word(bits as u8).unwrap_or(Attribute::FrontFace);
    Patch: Patch, |patch| patch.word().into(), |bits| Patch::from_word(bits as u8).unwrap_or(Patch::Generic(0, 0));
    SystemValue: SystemValue, |value| value as u32, |bits| SystemValue::ALL[bits as usize % SystemValue::ALL.len()];
    ConstantAddress: ConstantAddress,
        |address| u32::from(address.slot) << 16 | u32::from(address.offset),
        |bits| ConstantAddress { slot: (bits >> 16) as u8, offset: bits as u16 };
    Scope: Scope, |scope| scope as u32, |bits| if bits == 0 { Scope::Workgroup } else { Scope::Device };
    Access: Access, |access| access.pack_fields(), |bits| Access::unpack_fields(bits);
    TextureUse: TextureUse,
        |this| u32::from(this.texture) | u32::from(this.component % 4) << 16,
        |bits| TextureUse { texture: bits as u16, component: (bits >> 16) as u8 % 4 };
    ImageUse: ImageUse,
        |this| u32::from(this.image) | (this.atomic as u32) << 16 | u32::from(this.coherent) << 24,
        |bits| ImageUse { image: bits as u16, atomic: AtomicOp::from_bits(bits >> 16), coherent: bits >> 24 & 1 != 0 };
}

bitflags! {
    /// The outcomes of a comparison for which it holds. `!relation` holds exactly when `relation` does not.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Relation: u8 {
        /// `a < b`
        const LESS = 1;
        /// `a == b`
        const EQUAL = 2;
        /// `a > b`
        const GREATER = 4;
        /// One of the operands is a NaN. Integers never are.
        const UNORDERED = 8;
    }
}

impl Relation {
    /// `a <= b`
    pub const LESS_EQUAL: Self = Self::LESS.union(Self::EQUAL);
    /// `a >= b`
    pub const GREATER_EQUAL: Self = Self::GREATER.union(Self::EQUAL);
    /// `a < b || a > b`
    pub const NOT_EQUAL: Self = Self::LESS.union(Self::GREATER);

    /// The relation that holds for `(b, a)` when this one holds for `(a, b)`.
    pub const fn swapped(self) -> Self {
        let bits = self.bits();
        Self::from_bits_retain(bits & 0b1010 | (bits & 1) << 2 | bits >> 2 & 1)
    }
}

macro_rules! system_values {
    ($($(#[$doc:meta])* $name:ident: $ty:ident,)*) => {
        /// A value that the host gives each invocation, other than an [`Attribute`].
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum SystemValue {
            $($(#[$doc])* $name,)*
        }

        impl SystemValue {
            /// Every system value.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// The value's type.
            pub const fn ty(self) -> Type {
                match self {
                    $(Self::$name => system_values!(@type $ty),)*
                }
            }
        }
    };
    (@type U32x3) => { Type::U32.vector(3) };
    (@type F32x2) => { Type::F32.vector(2) };
    (@type $scalar:ident) => { Type::$scalar };
}

system_values! {
    /// The thread's position in the whole dispatch.
    ThreadId: U32x3,
    /// The group's position in the dispatch.
    GroupId: U32x3,
    /// The thread's position in its group.
    ThreadIdInGroup: U32x3,
    /// `x + width * (y + height * z)` of the thread's position in its group.
    FlatThreadIdInGroup: U32,
    /// The output vertex of a tessellation control shader, or the instance of a geometry shader.
    InvocationId: U32,
    /// The number of vertices in the input primitive or patch.
    InputVertices: U32,
    /// The sample that is being shaded. Reading it makes the shader run for each sample.
    SampleId: U32,
    /// That sample's position in the pixel.
    SamplePosition: F32x2,
    /// The samples that the fragment covers.
    SampleMask: U32,
    /// The thread's lane in its warp.
    LaneId: U32,
    /// The draw's base vertex.
    BaseVertex: U32,
    /// The draw's base instance.
    BaseInstance: U32,
    /// The draw's index in a multiple draw.
    DrawIndex: U32,
    /// -1 with [`PipelineState::y_negate`](crate::PipelineState::y_negate), or else 1.
    YDirection: F32,
    /// A Maxwell fragment's place in the queue for its pixel. A pass turns the lock that uses it into an interlock.
    OrderingTicket: U32,
}

impl SystemValue {
    /// Whether a program of `stage` can read the value.
    pub const fn exists_in(self, stage: Stage) -> bool {
        use SystemValue::*;
        match self {
            ThreadId | GroupId | ThreadIdInGroup | FlatThreadIdInGroup => matches!(stage, Stage::Compute),
            InvocationId => matches!(stage, Stage::TessControl | Stage::Geometry),
            InputVertices => matches!(stage, Stage::TessControl | Stage::TessEval | Stage::Geometry),
            SampleId | SamplePosition | SampleMask | OrderingTicket => matches!(stage, Stage::Fragment),
            BaseVertex | BaseInstance | DrawIndex => matches!(stage, Stage::Vertex),
            LaneId | YDirection => true,
        }
    }
}

/// The place of a word in a constant buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ConstantAddress {
    /// The buffer's slot, below [`SLOTS`](Self::SLOTS).
    pub slot: u8,
    /// The offset in bytes: a multiple of 4.
    pub offset: u16,
}

impl ConstantAddress {
    /// The number of constant buffers that a stage has.
    pub const SLOTS: usize = 18;
    /// The size of a constant buffer in bytes.
    pub const BUFFER_SIZE: u32 = 0x10000;

    /// The address `bytes` further on, wrapping around in the buffer.
    pub const fn plus(self, bytes: u16) -> Self {
        Self { slot: self.slot, offset: self.offset.wrapping_add(bytes) }
    }

    /// The word's component in its row of 16 bytes.
    pub const fn component(self) -> u32 {
        self.offset as u32 / 4 % 4
    }
}

/// The threads for which a memory barrier orders accesses.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scope {
    /// Those of the same group.
    Workgroup,
    /// All threads.
    Device,
}

/// An address space. Addresses count bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Space {
    /// The thread's own memory. Back ends keep addresses within its size.
    Local,
    /// The group's memory. Back ends keep addresses within its size.
    Shared,
    /// The storage buffer with this index in [`Resources`](super::Resources).
    Storage(u16),
    /// The guest's whole memory. The address is a `u32x2`, low word first.
    Global,
}

/// How much of a word an access covers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Width {
    /// 8 bits of a `u32`. Loads extend with zeros.
    Byte,
    /// 16 bits of a `u32`. Loads extend with zeros.
    Short,
    /// The whole value.
    Full,
}

/// What an atomic operation stores, given the old value and its operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum AtomicOp {
    #[default]
    Add,
    SMin,
    SMax,
    UMin,
    UMax,
    And,
    Or,
    Xor,
    Exchange,
}

impl AtomicOp {
    /// Every operation.
    pub const ALL: [Self; 9] = [
        Self::Add,
        Self::SMin,
        Self::SMax,
        Self::UMin,
        Self::UMax,
        Self::And,
        Self::Or,
        Self::Xor,
        Self::Exchange,
    ];

    fn from_bits(bits: u32) -> Self {
        Self::ALL.get(bits as usize & 0xf).copied().unwrap_or_default()
    }
}

/// Where and how memory is accessed. An address is rounded down to the width of one component, or to 4 for a vector.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Access {
    /// The address space.
    pub space: Space,
    /// The part of a word, for loads and stores.
    pub width: Width,
    /// The operation, for [`Opcode::Atomic`](super::Opcode::Atomic).
    pub atomic: AtomicOp,
    /// Whether other groups' writes must be seen, and this one by them, without a new dispatch.
    pub coherent: bool,
}

impl Access {
    /// A plain access of whole values in `space`.
    pub const fn new(space: Space) -> Self {
        Self { space, width: Width::Full, atomic: AtomicOp::Add, coherent: false }
    }

    /// The same as unpacking, for the usual access alone: a plain one to a storage buffer.
    #[inline(always)]
    pub(crate) fn if_usual(bits: u32) -> Option<Self> {
        Some(Self::new(Space::Storage(bits as u16))).filter(|usual| usual.pack() == bits)
    }

    #[inline]
    fn pack_fields(self) -> u32 {
        let (space, buffer) = match self.space {
            Space::Local => (0, 0),
            Space::Shared => (1, 0),
            Space::Storage(buffer) => (2, buffer.into()),
            Space::Global => (3, 0),
        };
        buffer
            | space << 16
            | (self.width as u32) << 18
            | (self.atomic as u32) << 20
            | u32::from(self.coherent) << 24
    }

    #[inline]
    fn unpack_fields(bits: u32) -> Self {
        Self {
            // A `match` would be an indirect jump.
            space: [Space::Local, Space::Shared, Space::Storage(bits as u16), Space::Global]
                [bits as usize >> 16 & 3],
            width: [Width::Byte, Width::Short, Width::Full, Width::Full][bits as usize >> 18 & 3],
            atomic: AtomicOp::from_bits(bits >> 20),
            coherent: bits >> 24 & 1 != 0,
        }
    }
}

/// The texture that an instruction reads.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct TextureUse {
    /// Its index in [`Resources`](super::Resources).
    pub texture: u16,
    /// The component that a gather takes.
    pub component: u8,
}

/// The image that an instruction accesses.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct ImageUse {
    /// Its index in [`Resources`](super::Resources).
    pub image: u16,
    /// The operation, for [`Opcode::ImageAtomic`](super::Opcode::ImageAtomic).
    pub atomic: AtomicOp,
    /// As [`Access::coherent`].
    pub coherent: bool,
}
