//! The records of function bodies, which are encoded as their instructions arrive.
//!
//! An operand is recorded as its distance back from the instruction, in a field of fixed width. That costs hardly more
//! room than LLVM's variable widths and needs no branches, and what is known only at the end can be filled in then.

use super::super::bitstream::{BitWriter, CHUNK_BITS, ID_BITS, Length};
use super::super::packed::{Field, define};
use super::pattern::{Form, MEMBER_BITS, OPERATOR_BITS, PREDICATE_BITS, Pattern, SCALAR_TYPE_BITS};
use super::template::Filler;
use super::{Binary, Numbering, Type, Value, Widths};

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

const CODE_BITS: u32 = 6;

/// A basic block, which gets its number when it is placed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Label(u32);

/// The blocks of all bodies.
#[derive(Default)]
pub(super) struct Code {
    pub(super) out: BitWriter,
    pub(super) widths: Widths,
    /// The number of each label's block.
    labels: Vec<u32>,
    /// The position of each field that is to hold the number of a label's block, and the label.
    label_gaps: Vec<(usize, u32)>,
    /// The position of each field that is to hold a value's number, and that less the number of the first instruction.
    numbered_gaps: Vec<(usize, i32)>,
    /// The position of each call. Its distance to its function still leaves out the constants in between.
    calls: Vec<usize>,
    call_count: usize,
    /// The most values or blocks that a body has.
    pub(super) longest: u32,
    /// Of the open body: its length, the position of its number of blocks, its next value, its blocks so far, and
    /// the last of them.
    length: Length,
    block_count: usize,
    pub(super) next: i32,
    blocks: u32,
    pub(super) current: Label,
}

impl Code {
    pub(super) fn reset(&mut self, widths: Widths) {
        (self.widths, self.longest) = (widths, 0);
        self.out.clear();
        self.labels.clear();
        self.label_gaps.clear();
        self.numbered_gaps.clear();
        self.call_count = 0;
    }

    pub(super) fn begin(&mut self) {
        // A call has no attributes, C's convention, and the type of its function. Then come the function and the opcode.
        const CALL: Field = Field::Literal(record::CALL);
        const PLAIN: Field = Field::Literal(0);
        let bits = self.widths.value;
        self.length = self.out.enter(BLOCK);
        define!(&mut self.out, 20, for bits, [
            &[Literal(record::BINARY), Fixed(bits), Fixed(bits), Fixed(OPERATOR_BITS)],
            &[Literal(record::BINARY), Fixed(bits), Fixed(bits), Literal(Binary::Mul as u32)],
            &[Literal(record::CAST), Fixed(bits), Fixed(SCALAR_TYPE_BITS), Fixed(OPERATOR_BITS)],
            &[Literal(record::COMPARE), Fixed(bits), Fixed(bits), Fixed(PREDICATE_BITS)],
            &[Literal(record::SELECT), Fixed(bits), Fixed(bits), Fixed(bits)],
            &[Literal(record::EXTRACT), Fixed(bits), Fixed(MEMBER_BITS)],
            &[CALL, PLAIN, PLAIN, Fixed(bits), Fixed(bits), Fixed(bits)],
            &[CALL, PLAIN, PLAIN, Fixed(bits), Fixed(bits), Fixed(bits), Fixed(bits)],
            &[CALL, PLAIN, PLAIN, Fixed(bits), Fixed(bits), Fixed(bits), Fixed(bits), Fixed(bits)],
            &[CALL, PLAIN, PLAIN, Fixed(bits), Fixed(bits), Fixed(bits), Fixed(bits), Fixed(bits), Fixed(bits)],
            &[CALL, PLAIN, PLAIN, Fixed(bits), Fixed(bits), Array, Fixed(bits)],
            &[Fixed(CODE_BITS), Array, Fixed(bits + 1)],
        ]);
        self.block_count = self.list(record::DECLARE_BLOCKS, &[0]);
        (self.next, self.blocks) = (0, 0);
    }

    pub(super) fn end(&mut self) {
        self.out.leave(self.length);
        self.out.add_at(self.block_count, self.blocks);
        self.longest = self.longest.max(self.next as u32).max(self.blocks);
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
        self.out.tagged((Form::List as u32 | code << ID_BITS, ID_BITS + CODE_BITS), count as u32, CHUNK_BITS);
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
        self.numbered_gaps.push((self.operand_position(list, index), offset));
    }

    /// Writes an instruction. A call takes `arguments`, and the others their `operands` and `member`.
    #[inline(always)]
    pub(super) fn write(
        &mut self,
        pattern: Pattern,
        operands: [Value; 3],
        member: u32,
        arguments: &[Value],
    ) -> Value {
        let (result, bits, position) =
            (self.result(pattern.result), self.widths.value, self.out.bit_position());
        let field = |index: usize| pattern.parts[index].field(result.id, operands, member, bits);
        self.out.fields([(pattern.form as u32, ID_BITS), field(0), field(1), field(2)]);
        self.out.elements(arguments, bits, |argument| (result.id - argument.id) as u32);
        if pattern.form.is_call() {
            self.make_room_for_calls(1);
            self.calls[self.call_count] = position;
            self.call_count += 1;
        }
        result
    }

    #[inline(always)]
    fn make_room_for_calls(&mut self, most: usize) {
        #[cold]
        fn lengthen(calls: &mut Vec<usize>, len: usize) {
            calls.resize(2 * len, 0);
        }
        if self.calls.len() < self.call_count + most {
            lengthen(&mut self.calls, self.call_count + most);
        }
    }

    /// Lets `fill` write up to so many instructions.
    #[inline(always)]
    pub(super) fn with_filler<R>(&mut self, most: usize, fill: impl FnOnce(&mut Filler) -> R) -> R {
        self.make_room_for_calls(most);
        let Self { out, next, calls, call_count, .. } = self;
        out.with_pen(most * size_of::<u64>(), |pen| {
            let mut filler = Filler { pen, next: *next, calls, call_count: *call_count };
            let result = fill(&mut filler);
            (*next, *call_count) = (filler.next, filler.call_count);
            result
        })
    }

    /// Fills the gaps.
    pub(super) fn finish(&mut self, numbering: &Numbering) {
        let (out, constants) = (&mut self.out, numbering.first_instruction - numbering.first_constant);
        self.label_gaps.iter().for_each(|&(gap, label)| out.add_at(gap, self.labels[label as usize]));
        self.numbered_gaps.iter().for_each(|&(gap, id)| out.add_at(gap, numbering.value(id)));
        self.calls[..self.call_count].iter().for_each(|&call| out.add_at(call + ID_BITS as usize, constants));
    }
}
