//! The module's type table.

use super::super::bitstream::{BitWriter, FIRST_ABBREVIATION, Field, ID_BITS, bits_for};
use super::super::ops::{Class, Overload, Slot};

/// An index into the type table. Scalars have the same one in every module, their overload's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Type(pub(super) u32);

impl Type {
    pub const VOID: Self = Self::of(Overload::Void);
    pub const I1: Self = Self::of(Overload::I1);
    pub const I16: Self = Self::of(Overload::I16);
    pub const I32: Self = Self::of(Overload::I32);
    pub const I64: Self = Self::of(Overload::I64);
    pub const F16: Self = Self::of(Overload::F16);
    pub const F32: Self = Self::of(Overload::F32);
    pub const F64: Self = Self::of(Overload::F64);
    pub const I8: Self = Self(8);
    /// `void ()`, the type of every function that has a body.
    pub(super) const PROCEDURE: Self = Self(9);
    pub(super) const PROCEDURE_POINTER: Self = Self(10);
    const FIRST_DERIVED: u32 = 11;

    pub const fn of(overload: Overload) -> Self {
        Self(overload as u32)
    }

    /// The overload that this scalar type selects.
    pub fn overload(self) -> Overload {
        Overload::ALL[self.0 as usize % Overload::ALL.len()]
    }

    /// The integer type of 16, 32 or 64 bits.
    pub fn integer(bits: u32) -> Self {
        match bits {
            16 => Self::I16,
            64 => Self::I64,
            _ => Self::I32,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The width of a scalar.
    pub fn bits(self) -> u32 {
        match self {
            Self::I1 => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I64 | Self::F64 => 64,
            _ => 32,
        }
    }
}

/// Where a pointer points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    Thread = 0,
    GroupShared = 3,
}

const BLOCK: u32 = 17;

/// The codes of type records.
mod code {
    pub const COUNT: u32 = 1;
    pub const VOID: u32 = 2;
    pub const FLOAT: u32 = 3;
    pub const DOUBLE: u32 = 4;
    pub const INTEGER: u32 = 7;
    pub const POINTER: u32 = 8;
    pub const HALF: u32 = 10;
    pub const ARRAY: u32 = 11;
    pub const VECTOR: u32 = 12;
    pub const LITERAL_STRUCT: u32 = 18;
    pub const STRUCT_NAME: u32 = 19;
    pub const STRUCT: u32 = 20;
    pub const FUNCTION: u32 = 21;
}

/// A type's record, with its operands in the table's pool.
struct Derived {
    code: u32,
    operands: std::ops::Range<usize>,
    name: [&'static str; 2],
}

/// What tells apart the types that are asked for more than once.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key(u32, u32, u32);

#[derive(Default)]
pub struct Types {
    derived: Vec<Derived>,
    operands: Vec<u32>,
    interned: Vec<(Key, Type)>,
}

impl Types {
    pub(super) fn clear(&mut self) {
        let Self { derived, operands, interned } = self;
        derived.clear();
        operands.clear();
        interned.clear();
    }

    fn len(&self) -> usize {
        Type::FIRST_DERIVED as usize + self.derived.len()
    }

    /// The width of a type's index.
    pub(super) fn bits(&self) -> u32 {
        bits_for(self.len())
    }

    fn push(&mut self, code: u32, name: [&'static str; 2], operands: impl IntoIterator<Item = u32>) -> Type {
        let (ty, start) = (Type(self.len() as u32), self.operands.len());
        self.operands.extend(operands);
        self.derived.push(Derived { code, operands: start..self.operands.len(), name });
        ty
    }

    fn intern(&mut self, key: Key, make: impl FnOnce(&mut Self) -> Type) -> Type {
        if let Some(&(_, ty)) = self.interned.iter().find(|known| known.0 == key) {
            return ty;
        }
        let ty = make(self);
        self.interned.push((key, ty));
        ty
    }

    fn pair(&mut self, code: u32, a: u32, b: u32) -> Type {
        self.intern(Key(code, a, b), |types| types.push(code, [""; 2], [a, b]))
    }

    pub fn pointer(&mut self, to: Type, space: AddressSpace) -> Type {
        self.pair(code::POINTER, to.0, space as u32)
    }

    pub fn array(&mut self, of: Type, length: u32) -> Type {
        self.pair(code::ARRAY, length, of.0)
    }

    pub fn vector(&mut self, of: Type, length: u32) -> Type {
        self.pair(code::VECTOR, length, of.0)
    }

    fn structure(&mut self, code: u32, name: [&'static str; 2], members: &[Type]) -> Type {
        let packed = 0;
        self.push(code, name, [packed].into_iter().chain(members.iter().map(|member| member.0)))
    }

    /// The structure that stands for a resource with elements of type `element`. It needs no name.
    pub fn resource(&mut self, element: Type) -> Type {
        self.intern(Key(code::STRUCT, element.0, 0), |types| {
            types.structure(code::STRUCT, [""; 2], &[element])
        })
    }

    /// The result of `cmpxchg`.
    pub(super) fn exchange_result(&mut self, of: Type) -> Type {
        let code = code::LITERAL_STRUCT;
        self.intern(Key(code, of.0, 0), |types| types.structure(code, [""; 2], &[of, Type::I1]))
    }

    /// The type of one of an operation's parameters or of its result.
    #[inline]
    pub fn slot(&mut self, slot: Slot, overload: Overload) -> Type {
        match slot {
            Slot::T => Type::of(overload),
            Slot::Void => Type::VOID,
            Slot::I1 => Type::I1,
            Slot::I8 => Type::I8,
            Slot::I16 => Type::I16,
            Slot::I32 => Type::I32,
            Slot::I64 => Type::I64,
            Slot::F16 => Type::F16,
            Slot::F32 => Type::F32,
            Slot::F64 => Type::F64,
            Slot::ResRet | Slot::CBufRet => self.named(slot, overload),
            _ => self.named(slot, Overload::Void),
        }
    }

    fn named(&mut self, slot: Slot, overload: Overload) -> Type {
        self.intern(Key(code::STRUCT_NAME, slot as u32, overload as u32), |types| {
            let (t, word) = (Type::of(overload), Type::I32);
            let (name, members): (_, &[Type]) = match slot {
                Slot::ResRet => ("dx.types.ResRet", &[t, t, t, t, word]),
                Slot::CBufRet => ("dx.types.CBufRet", &[t; 4]),
                Slot::TwoI32 => ("dx.types.twoi32", &[word; 2]),
                Slot::I32Carry => ("dx.types.i32c", &[word, Type::I1]),
                Slot::FourI32 => ("dx.types.fouri32", &[word; 4]),
                Slot::Dimensions => ("dx.types.Dimensions", &[word; 4]),
                Slot::SamplePos => ("dx.types.SamplePos", &[Type::F32; 2]),
                Slot::SplitDouble => ("dx.types.splitdouble", &[word; 2]),
                Slot::Properties => ("dx.types.ResourceProperties", &[word; 2]),
                Slot::ResBind => ("dx.types.ResBind", &[word, word, word, Type::I8]),
                _ => ("dx.types.Handle", &[types.pointer(Type::I8, AddressSpace::Thread)]),
            };
            types.structure(code::STRUCT, [name, overload.suffix()], members)
        })
    }

    /// The type of an operation's function.
    pub(super) fn function(&mut self, class: &Class, overload: Overload) -> Type {
        const MOST_PARAMETERS: usize = 20;
        let (variadic, opcode) = (0, Type::I32.0);
        let mut parameters = [0; MOST_PARAMETERS];
        for (parameter, &slot) in parameters.iter_mut().zip(class.parameters) {
            *parameter = self.slot(slot, overload).0;
        }
        let head = [variadic, self.slot(class.result, overload).0, opcode];
        let parameters = parameters[..class.parameters.len()].iter().copied();
        let function = self.push(code::FUNCTION, [""; 2], head.into_iter().chain(parameters));
        // No record names the pointer, but some readers look it up.
        self.push(code::POINTER, [""; 2], [function.0, AddressSpace::Thread as u32]);
        function
    }

    pub(super) fn write(&self, out: &mut BitWriter) {
        const SMALL: u32 = FIRST_ABBREVIATION;
        const NAME: u32 = FIRST_ABBREVIATION + 1;
        const CODE_BITS: u32 = 5;
        let block = out.enter(BLOCK);
        let bits = self.bits();
        out.define([Field::Fixed(CODE_BITS), Field::Array, Field::Fixed(bits)]);
        out.define([Field::Literal(code::STRUCT_NAME), Field::Array, Field::Fixed(8)]);
        out.record(code::COUNT, &[self.len() as u32]);
        out.record(code::VOID, &[]);
        for width in [1, 16, 32, 64] {
            out.record(code::INTEGER, &[width]);
        }
        for code in [code::HALF, code::FLOAT, code::DOUBLE] {
            out.record(code, &[]);
        }
        out.record(code::INTEGER, &[8]);
        out.record(code::FUNCTION, &[0, Type::VOID.0]);
        out.record(code::POINTER, &[Type::PROCEDURE.0, AddressSpace::Thread as u32]);
        for ty in &self.derived {
            let operands = &self.operands[ty.operands.clone()];
            if !ty.name[0].is_empty() {
                out.id(NAME);
                out.text(ty.name);
            }
            if matches!(ty.code, code::ARRAY | code::VECTOR) {
                out.record(ty.code, operands);
            } else {
                out.tagged((SMALL | ty.code << ID_BITS, ID_BITS + CODE_BITS), operands.len() as u32, 6);
                out.elements(operands, bits, |&operand| operand);
            }
        }
        out.leave(block);
    }
}
