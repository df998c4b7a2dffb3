//! The records of function bodies, which are encoded as their instructions arrive.
//!
//! An operand is recorded as its distance back from the instruction, in a field of fixed width. That costs hardly more
//! room than LLVM's variable widths and needs no branches, and what is known only at the end can be filled in then.

use super::super::bitstream::{BitWriter, FIRST_ABBREVIATION, Field, ID_BITS, Length, bits_for};
use super::{Callee, Numbering, Type, Value};

const BLOCK: u32 = 12;

pub(super) mod record {
    pub const DECLARE_BLOCKS: u32 = 1;
    pub const BINARY: u32 = 2;
    pub const CAST: u32 = 3;
    pub const RETURN: u32 = 10;
    pub const BRANCH: u32 = 11;
    pub const PHI: u32 = 16;
    pub const ALLOCA: u32 = 19;
    pub const LOAD: u32 = 20;
    pub const EXTRACT: u32 = 26;
    pub const COMPARE: u32 = 28;
    pub const SELECT: u32 = 29;
    pub const CALL: u32 = 34;
    pub const ATOMIC: u32 = 38;
    pub const ELEMENT_POINTER: u32 = 43;
    pub const STORE: u32 = 44;
    pub const COMPARE_EXCHANGE: u32 = 46;
}

/// The abbreviations of a body, in the order of their definitions.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Binary = FIRST_ABBREVIATION as isize,
    Cast,
    Compare,
    Select,
    Extract,
    Call,
    /// Any code, and a list of operands.
    List,
}

pub(super) const OPERATOR_BITS: u32 = 4;
pub(super) const SCALAR_TYPE_BITS: u32 = 3;
pub(super) const PREDICATE_BITS: u32 = 6;
pub(super) const MEMBER_BITS: u32 = 2;
const CODE_BITS: u32 = 6;
/// An array's length takes one chunk of this width if it is below 32.
const LENGTH_BITS: u32 = 6;

/// The widths of the fields that hold a value and a type. They are guessed before the first instruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Widths {
    pub(super) value: u32,
    ty: u32,
}

impl Widths {
    /// For about so many values, constants and functions included.
    pub fn guess(values: usize) -> Self {
        Self { value: bits_for(values).max(7), ty: 7 }
    }

    /// An operand of a [`Form::List`] may be a type, or a distance with a sign.
    pub(super) fn listed(self) -> u32 {
        self.ty.max(self.value + 1)
    }
}

/// A basic block, which gets its number when it is placed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Label(u32);

/// A field that is filled in at the end: its position in bits, and what its value follows from.
type Gap = (usize, u32);

/// The blocks of all bodies.
#[derive(Default)]
pub(super) struct Code {
    /// The name of each function that has a body.
    pub(super) procedures: Vec<&'static str>,
    pub(super) out: BitWriter,
    pub(super) widths: Widths,
    /// The number of each label's block.
    labels: Vec<u32>,
    /// Each has a label.
    label_gaps: Vec<Gap>,
    /// Each has the distance to its function, less the number of functions and constants.
    callee_gaps: Vec<Gap>,
    /// Each has its value, less the number of the first instruction.
    numbered_gaps: Vec<Gap>,
    most_values: u32,
    most_blocks: u32,
    /// Of the open body: its length and the place of its number of blocks, its next value, its blocks so far, and
    /// the last of them.
    open: Option<(Length, usize)>,
    pub(super) next: i32,
    blocks: u32,
    pub(super) current: Label,
}

impl Code {
    pub(super) fn reset(&mut self, widths: Widths) {
        (self.widths, self.most_values, self.most_blocks) = (widths, 0, 0);
        self.procedures.clear();
        self.out.clear();
        self.labels.clear();
        [&mut self.label_gaps, &mut self.callee_gaps, &mut self.numbered_gaps]
            .into_iter()
            .for_each(Vec::clear);
    }

    pub(super) fn begin(&mut self) {
        use Field::{Array, Fixed, Literal};
        const EXPLICIT_TYPE: u32 = 1 << 15;
        let (out, value) = (&mut self.out, Fixed(self.widths.value));
        let length = out.enter(BLOCK);
        out.define([Literal(record::BINARY), value, value, Fixed(OPERATOR_BITS)]);
        out.define([Literal(record::CAST), value, Fixed(SCALAR_TYPE_BITS), Fixed(OPERATOR_BITS)]);
        out.define([Literal(record::COMPARE), value, value, Fixed(PREDICATE_BITS)]);
        out.define([Literal(record::SELECT), value, value, value]);
        out.define([Literal(record::EXTRACT), value, Fixed(MEMBER_BITS)]);
        let no_attributes = Literal(0);
        out.define([
            Literal(record::CALL),
            no_attributes,
            Literal(EXPLICIT_TYPE),
            Fixed(self.widths.ty),
            Array,
            value,
        ]);
        out.define([Fixed(CODE_BITS), Array, Fixed(self.widths.listed())]);
        self.open = Some((length, self.list(record::DECLARE_BLOCKS, &[0])));
        (self.next, self.blocks) = (0, 0);
    }

    pub(super) fn end(&mut self, name: &'static str) {
        if let Some((length, block_count)) = self.open.take() {
            self.out.leave(length);
            self.out.patch(block_count, self.blocks);
        }
        self.most_values = self.most_values.max(self.next as u32);
        self.most_blocks = self.most_blocks.max(self.blocks);
        self.procedures.push(name);
    }

    pub(super) fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() as u32 - 1)
    }

    pub(super) fn place(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.blocks;
        self.blocks += 1;
        self.current = label;
    }

    /// The number of a block that has been placed.
    pub(super) fn number(&self, label: Label) -> u32 {
        self.labels[label.0 as usize]
    }

    #[inline(always)]
    pub(super) fn distance(&self, value: Value) -> u32 {
        (self.next - value.id) as u32
    }

    #[inline(always)]
    pub(super) fn result(&mut self, ty: Type) -> Value {
        let id = self.next;
        self.next += i32::from(ty != Type::VOID);
        Value { id, ty }
    }

    /// Starts a record of so many [`listed`](Widths::listed) operands, and returns the position of the first.
    #[inline]
    pub(super) fn begin_list(&mut self, code: u32, count: usize) -> usize {
        self.out.tagged(
            (Form::List as u32 | code << ID_BITS, ID_BITS + CODE_BITS),
            count as u32,
            LENGTH_BITS,
        );
        self.out.bit_position()
    }

    /// Returns the position of the first operand.
    pub(super) fn list<const N: usize>(&mut self, code: u32, operands: &[u32; N]) -> usize {
        let position = self.begin_list(code, N);
        self.out.elements(operands, self.widths.listed(), |&operand| operand);
        position
    }

    /// The position of an operand, given that of its list.
    pub(super) fn operand_position(&self, list: usize, index: usize) -> usize {
        list + index * self.widths.listed() as usize
    }

    /// Makes an operand of a list the number of a block.
    pub(super) fn fill_with_label(&mut self, list: usize, index: usize, label: Label) {
        self.label_gaps.push((self.operand_position(list, index), label.0));
    }

    /// Makes an operand of a list `offset` more than the number of the first instruction.
    pub(super) fn fill_with_number(&mut self, list: usize, index: usize, offset: i32) {
        self.numbered_gaps.push((self.operand_position(list, index), offset as u32));
    }

    #[inline(always)]
    pub(super) fn call(&mut self, callee: Callee, arguments: &[Value]) -> Value {
        let (Widths { value: bits, ty: type_bits }, next) = (self.widths, self.next);
        let distance = |value: &Value| (next - value.id) as u32;
        let gap = self.out.bit_position() + (ID_BITS + type_bits + LENGTH_BITS) as usize;
        self.callee_gaps.push((gap, (next as u32).wrapping_sub(callee.function)));
        self.out.fields([
            (Form::Call as u32, ID_BITS),
            (callee.ty.0, type_bits),
            (2 + arguments.len() as u32, LENGTH_BITS + bits),
            (distance(&callee.opcode), bits),
        ]);
        let result = self.result(callee.result);
        self.out.elements(arguments, bits, distance);
        result
    }

    /// Fills the gaps, or gives the widths that the fields should have had.
    pub(super) fn finish(&mut self, numbering: &Numbering) -> Result<(), Widths> {
        let Numbering { first_function, first_instruction, type_bits, .. } = *numbering;
        let value = bits_for((first_instruction + self.most_values).max(self.most_blocks) as usize);
        if value > self.widths.value || type_bits > self.widths.ty {
            return Err(Widths { value: value.max(self.widths.value), ty: type_bits.max(self.widths.ty) });
        }
        let out = &mut self.out;
        self.label_gaps.iter().for_each(|&(gap, label)| out.patch(gap, self.labels[label as usize]));
        for (gaps, base) in [
            (&self.callee_gaps, first_instruction - first_function),
            (&self.numbered_gaps, first_instruction),
        ] {
            gaps.iter().for_each(|&(gap, offset)| out.patch(gap, base.wrapping_add(offset)));
        }
        Ok(())
    }

    pub(super) fn blocks(&self) -> &[u8] {
        self.out.written()
    }
}
