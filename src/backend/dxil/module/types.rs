//! The module's type table.

use super::super::bitstream::{BitWriter, CHUNK_BITS, FIRST_ABBREVIATION, ID_BITS, Length};
use super::super::ops::{Class, Overload, Slot};
use super::super::packed::{Name, Suffix, define, text_of};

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

    /// Its bit in a set of scalar types. The later types share one.
    pub(super) fn bit(self) -> u64 {
        1 << self.0.min(63)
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

/// The end of the name of an overload's function or structure.
pub(super) fn suffix(overload: Overload) -> &'static Suffix {
    text_of!(overload, Overload::ALL, |overload| Suffix::new(overload.suffix()))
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

/// The block's abbreviations, in the order of their definitions.
#[derive(Clone, Copy)]
enum Form {
    /// Any code, and a list of types or small numbers.
    List = FIRST_ABBREVIATION as isize,
    Pointer,
    Struct,
    Function,
    Name,
}

const CODE_BITS: u32 = 5;
const SPACE_BITS: u32 = 2;

/// The type of each slot for each overload. [`UNMADE`] stands for the structures.
type SlotTypes = [[Type; Slot::COUNT]; Overload::ALL.len()];

const UNMADE: Type = Type(u32::MAX);

const SCALAR_SLOTS: SlotTypes = {
    let (mut types, mut index) = ([[UNMADE; Slot::COUNT]; Overload::ALL.len()], 0);
    while index < types.len() {
        let row = &mut types[index];
        row[Slot::T as usize] = Type::of(Overload::ALL[index]);
        row[Slot::Void as usize] = Type::VOID;
        row[Slot::I1 as usize] = Type::I1;
        row[Slot::I8 as usize] = Type::I8;
        row[Slot::I16 as usize] = Type::I16;
        row[Slot::I32 as usize] = Type::I32;
        row[Slot::I64 as usize] = Type::I64;
        row[Slot::F16 as usize] = Type::F16;
        row[Slot::F32 as usize] = Type::F32;
        row[Slot::F64 as usize] = Type::F64;
        index += 1;
    }
    types
};

/// The table's block, in which a type's record is written when it is first asked for.
pub struct Types {
    pub(super) out: BitWriter,
    pub(super) count: u32,
    /// The width of a type's index.
    bits: u32,
    length: Length,
    /// The position of the field for the final `count`.
    count_position: usize,
    slots: SlotTypes,
    /// The other types that can be asked for twice, each with its code and two numbers that tell it from the rest.
    interned: Vec<([u32; 3], Type)>,
}

impl Default for Types {
    fn default() -> Self {
        let (out, length, interned) = Default::default();
        Self { out, count: 0, bits: 0, length, count_position: 0, slots: SCALAR_SLOTS, interned }
    }
}

impl Types {
    /// Starts a table with the types that every module has, in the order of their constants.
    pub(super) fn reset(&mut self, bits: u32) {
        (self.bits, self.slots) = (bits, SCALAR_SLOTS);
        self.interned.clear();
        let out = &mut self.out;
        out.clear();
        self.length = out.enter(BLOCK);
        // A structure is not packed, and a function is not variadic.
        define!(out, 5, for bits, [
            &[Fixed(CODE_BITS), Array, Fixed(bits)],
            &[Literal(code::POINTER), Fixed(bits), Fixed(SPACE_BITS)],
            &[Literal(code::STRUCT), Literal(0), Array, Fixed(bits)],
            &[Literal(code::FUNCTION), Literal(0), Array, Fixed(bits)],
            &[Literal(code::STRUCT_NAME), Array, Char6],
        ]);
        self.list(code::COUNT, &[0]);
        (self.count, self.count_position) = (0, self.out.bit_position() - bits as usize);
        self.list(code::VOID, &[]);
        for width in [1, 16, 32, 64] {
            self.list(code::INTEGER, &[width]);
        }
        for code in [code::HALF, code::FLOAT, code::DOUBLE] {
            self.list(code, &[]);
        }
        self.list(code::INTEGER, &[8]);
        self.signature(&[Type::VOID]);
    }

    pub(super) fn finish(&mut self) {
        self.out.leave(self.length);
        self.out.add_at(self.count_position, self.count);
    }

    fn next(&mut self) -> Type {
        self.count += 1;
        Type(self.count - 1)
    }

    #[inline(always)]
    fn list(&mut self, code: u32, operands: &[u32]) -> Type {
        let tag = (Form::List as u32 | code << ID_BITS, ID_BITS + CODE_BITS);
        self.out.tagged(tag, operands.len() as u32, CHUNK_BITS);
        self.out.elements(operands, self.bits, |&operand| operand);
        self.next()
    }

    /// A structure or a function's type.
    fn made_of(&mut self, form: Form, parts: &[Type]) -> Type {
        self.out.tagged((form as u32, ID_BITS), parts.len() as u32, CHUNK_BITS);
        self.out.elements(parts, self.bits, |part| part.0);
        self.next()
    }

    fn new_pointer(&mut self, to: Type, space: AddressSpace) -> Type {
        self.out.fields([(Form::Pointer as u32, ID_BITS), (to.0, self.bits), (space as u32, SPACE_BITS)]);
        self.next()
    }

    fn intern(&mut self, key: [u32; 3], make: impl FnOnce(&mut Self) -> Type) -> Type {
        if let Some(&(_, ty)) = self.interned.iter().find(|known| known.0 == key) {
            return ty;
        }
        let ty = make(self);
        self.interned.push((key, ty));
        ty
    }

    pub fn pointer(&mut self, to: Type, space: AddressSpace) -> Type {
        self.intern([code::POINTER, to.0, space as u32], |types| types.new_pointer(to, space))
    }

    fn sequence(&mut self, code: u32, of: Type, length: u32) -> Type {
        self.intern([code, of.0, length], |types| {
            types.out.record(code, &[length, of.0]);
            types.next()
        })
    }

    pub fn array(&mut self, of: Type, length: u32) -> Type {
        self.sequence(code::ARRAY, of, length)
    }

    pub fn vector(&mut self, of: Type, length: u32) -> Type {
        self.sequence(code::VECTOR, of, length)
    }

    /// The structure that stands for a resource with elements of type `element`. It needs no name.
    pub fn resource(&mut self, element: Type) -> Type {
        self.intern([code::STRUCT, element.0, 0], |types| types.made_of(Form::Struct, &[element]))
    }

    /// The result of `cmpxchg`.
    pub(super) fn exchange_result(&mut self, of: Type) -> Type {
        let (code, unpacked) = (code::LITERAL_STRUCT, 0);
        self.intern([code, of.0, 0], |types| types.list(code, &[unpacked, of.0, Type::I1.0]))
    }

    /// The type of one of an operation's parameters or of its result.
    #[inline]
    pub fn slot(&mut self, slot: Slot, overload: Overload) -> Type {
        match self.slots[overload as usize][slot as usize] {
            UNMADE => self.new_structure(slot, overload),
            ty => ty,
        }
    }

    #[inline(never)]
    fn new_structure(&mut self, slot: Slot, overload: Overload) -> Type {
        macro_rules! name {
            ($name:literal) => {
                &const { Name::new(concat!("dx.types.", $name)) }
            };
        }
        let (t, word) = (Type::of(overload), Type::I32);
        let (name, members): (_, &[Type]) = match slot {
            Slot::ResRet => (name!("ResRet"), &[t, t, t, t, word]),
            Slot::CBufRet => (name!("CBufRet"), &[t; 4]),
            Slot::TwoI32 => (name!("twoi32"), &[word; 2]),
            Slot::I32Carry => (name!("i32c"), &[word, Type::I1]),
            Slot::FourI32 => (name!("fouri32"), &[word; 4]),
            Slot::Dimensions => (name!("Dimensions"), &[word; 4]),
            Slot::SamplePos => (name!("SamplePos"), &[Type::F32; 2]),
            Slot::SplitDouble => (name!("splitdouble"), &[word; 2]),
            Slot::Properties => (name!("ResourceProperties"), &[word; 2]),
            Slot::ResBind => (name!("ResBind"), &[word, word, word, Type::I8]),
            _ => (name!("Handle"), &[self.new_pointer(Type::I8, AddressSpace::Thread)]),
        };
        let is_overloaded = matches!(slot, Slot::ResRet | Slot::CBufRet);
        self.out.id(Form::Name as u32);
        name.write_with(suffix(if is_overloaded { overload } else { Overload::Void }), &mut self.out);
        let ty = self.made_of(Form::Struct, members);
        if is_overloaded {
            self.slots[overload as usize][slot as usize] = ty;
        } else {
            self.slots.iter_mut().for_each(|row| row[slot as usize] = ty);
        }
        ty
    }

    /// The type of a function with this result and these parameters.
    fn signature(&mut self, result_and_parameters: &[Type]) -> Type {
        let function = self.made_of(Form::Function, result_and_parameters);
        // No record of an operation's function names the pointer, but some readers look it up.
        self.new_pointer(function, AddressSpace::Thread);
        function
    }

    /// The type of an operation's function. `note` is told of its result and its parameters.
    pub(super) fn function(&mut self, class: &Class, overload: Overload, mut note: impl FnMut(Type)) -> Type {
        const MOST_PARAMETERS: usize = 20;
        let opcode = Type::I32;
        let mut parts = [opcode; 2 + MOST_PARAMETERS];
        parts[0] = self.slot(class.result, overload);
        note(parts[0]);
        for (parameter, &slot) in parts[2..].iter_mut().zip(class.parameters) {
            *parameter = self.slot(slot, overload);
            note(*parameter);
        }
        self.signature(&parts[..2 + class.parameters.len()])
    }
}
