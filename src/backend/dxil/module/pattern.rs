//! The fields of the records of the common instructions.

use super::super::bitstream::FIRST_ABBREVIATION;
use super::{Type, Value};

/// The abbreviations of a body, in the order of their definitions. They take every id that there is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Binary = FIRST_ABBREVIATION as isize,
    /// The most common [`Form::Binary`], with no field for its operator.
    Multiply,
    Cast,
    Compare,
    Select,
    Extract,
    /// A call with so many arguments after the opcode.
    Call1,
    Call2,
    Call3,
    Call4,
    /// A call with an array of arguments.
    Call,
    /// Any code, and a list of operands.
    List,
}

impl Form {
    #[inline(always)]
    pub(super) fn of_call(arguments: usize) -> Self {
        let counted = [Self::Call1, Self::Call2, Self::Call3, Self::Call4];
        counted.get(arguments.wrapping_sub(1)).copied().unwrap_or(Self::Call)
    }

    #[inline(always)]
    pub(super) fn is_call(self) -> bool {
        matches!(self, Self::Call1 | Self::Call2 | Self::Call3 | Self::Call4 | Self::Call)
    }
}

pub(super) const OPERATOR_BITS: u32 = 4;
pub(super) const SCALAR_TYPE_BITS: u32 = 3;
pub(super) const PREDICATE_BITS: u32 = 6;
pub(super) const MEMBER_BITS: u32 = 2;

/// A field of a record.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// The distance to the instruction's operand with this index.
    Operand(usize),
    /// The distance to the constant or the function with this id.
    Global(i32),
    /// The number of a structure's member.
    Member,
    /// A value and its width.
    Field(u32, u32),
}

impl Part {
    pub(super) const NONE: Self = Self::Field(0, 0);

    #[inline(always)]
    fn bits(self, value_bits: u32) -> u32 {
        match self {
            Self::Operand(_) | Self::Global(_) => value_bits,
            Self::Member => MEMBER_BITS,
            Self::Field(_, bits) => bits,
        }
    }

    /// Its value and width in the record of the instruction `id`.
    #[inline(always)]
    pub(super) fn field(self, id: i32, operands: [Value; 3], member: u32, value_bits: u32) -> (u32, u32) {
        let value = match self {
            Self::Operand(index) => (id - operands[index].id) as u32,
            Self::Global(global) => (id - global) as u32,
            Self::Member => member,
            Self::Field(value, _) => value,
        };
        (value, self.bits(value_bits))
    }
}

/// An instruction without its operands. Its record has an abbreviation, then `parts`, then so many `arguments`.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub(super) form: Form,
    pub(super) parts: [Part; 3],
    pub(super) arguments: usize,
    pub(super) result: Type,
}
