//! Function bodies: instructions as they are added, and their records.
//!
//! An operand is recorded as its distance back from the instruction, which is how bitcode names it.
//! Only the distance to a function or a global, and the numbers of blocks, wait for the end.

use std::ops::Range;

use super::super::bitstream::{
    BitWriter, FIRST_ABBREVIATION, Field, ID_BITS, MAX_FIELD_BITS, bits_for, signed,
};
use super::super::flags::ShaderFlags;
use super::{AddressSpace, Module, Numbering, Procedure, Type, Value};

const BLOCK: u32 = 12;

mod code {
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

/// LLVM's binary operators. The operands' type tells the integer ones from the float ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Add = 0,
    Sub = 1,
    Mul = 2,
    UDiv = 3,
    /// Signed or float.
    Div = 4,
    Shl = 7,
    LShr = 8,
    AShr = 9,
    And = 10,
    Or = 11,
    Xor = 12,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cast {
    Trunc = 0,
    ZExt = 1,
    SExt = 2,
    FpToUi = 3,
    FpToSi = 4,
    UiToFp = 5,
    SiToFp = 6,
    FpTrunc = 7,
    FpExt = 8,
    Bits = 11,
}

/// A comparison. For floats, the bits stand for equal, greater, less and unordered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Predicate(pub u8);

impl Predicate {
    pub const OEQ: Self = Self(1);
    pub const OGT: Self = Self(2);
    pub const OLT: Self = Self(4);
    pub const UNO: Self = Self(8);
    pub const EQ: Self = Self(32);
    pub const NE: Self = Self(33);
    pub const UGT: Self = Self(34);
    pub const UGE: Self = Self(35);
    pub const ULT: Self = Self(36);
    pub const ULE: Self = Self(37);
    pub const SGT: Self = Self(38);
    pub const SGE: Self = Self(39);
    pub const SLT: Self = Self(40);
    pub const SLE: Self = Self(41);
}

/// The operators of `atomicrmw`.
#[derive(Clone, Copy)]
pub enum Atomic {
    Exchange = 0,
    Add = 1,
    And = 3,
    Or = 5,
    Xor = 6,
    SMax = 7,
    SMin = 8,
    UMax = 9,
    UMin = 10,
}

/// A basic block, which gets its number when it is placed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Label(u32);

/// A phi whose edges can still be added.
#[derive(Clone, Copy)]
pub struct Phi {
    pub value: Value,
    start: u32,
}

/// An array of scalars in memory.
#[derive(Clone, Copy)]
pub struct Array {
    pub(super) ty: Type,
    pub element: Type,
    pub(super) base: Base,
}

#[derive(Clone, Copy)]
pub(super) enum Base {
    Global(u32),
    Local(Value),
}

/// The abbreviated records of up to three fields, in the order of their definitions.
#[derive(Clone, Copy)]
enum Form {
    Binary,
    Cast,
    Compare,
    Select,
    Extract,
}

/// Operands that don't fit stand in the pool, from `start`.
enum Inst {
    Short {
        form: Form,
        fields: [u32; 3],
    },
    Call {
        function: u16,
        count: u8,
        next: u32,
        start: u32,
    },
    Plain {
        code: u8,
        count: u8,
        start: u32,
    },
    GlobalElement {
        global: u32,
        next: u32,
        start: u32,
    },
    Jump(Label),
    Branch {
        condition: u32,
        taken: Label,
        other: Label,
    },
    /// The pool has the number of edges, then a distance and a label for each.
    Phi {
        ty: Type,
        start: u32,
    },
}

const SEQUENTIALLY_CONSISTENT: u32 = 6;
const ACROSS_THREADS: u32 = 1;
const NOT_VOLATILE: u32 = 0;
const IN_BOUNDS: u32 = 1;

/// An alignment as records hold it: its logarithm, plus one.
pub(super) fn alignment(of: Type) -> u32 {
    (of.bits() / 8).ilog2() + 1
}

pub(super) struct Body {
    pub(super) name: &'static str,
    insts: Range<usize>,
    values: u32,
    blocks: u32,
}

/// The instructions of all bodies.
#[derive(Default)]
pub(super) struct Code {
    pub(super) bodies: Vec<Body>,
    insts: Vec<Inst>,
    pool: Vec<u32>,
    /// The number of each label's block.
    labels: Vec<u32>,
    /// Of the open body: where it starts, its next value, its blocks so far, and the last of them.
    first_inst: usize,
    next: i32,
    blocks: u32,
    current: Label,
}

impl Code {
    pub(super) fn clear(&mut self) {
        let Self { bodies, insts, pool, labels, first_inst: _, next: _, blocks: _, current: _ } = self;
        bodies.clear();
        insts.clear();
        pool.clear();
        labels.clear();
    }

    #[inline(always)]
    fn distance(&self, value: Value) -> u32 {
        (self.next - value.id) as u32
    }

    #[inline(always)]
    fn result(&mut self, ty: Type) -> Value {
        let id = self.next;
        self.next += i32::from(ty != Type::VOID);
        Value { id, ty }
    }

    fn plain(&mut self, code: u32, operands: &[u32], ty: Type) -> Value {
        let start = self.pool.len() as u32;
        self.pool.extend_from_slice(operands);
        self.insts.push(Inst::Plain { code: code as u8, count: operands.len() as u8, start });
        self.result(ty)
    }

    #[inline(always)]
    pub(super) fn call(&mut self, function: u16, opcode: Value, arguments: &[Value], ty: Type) -> Value {
        let (start, next) = (self.pool.len() as u32, self.next);
        self.pool.push(self.distance(opcode));
        self.pool.extend(arguments.iter().map(|argument| (next - argument.id) as u32));
        self.insts.push(Inst::Call { function, count: arguments.len() as u8 + 1, next: next as u32, start });
        self.result(ty)
    }
}

impl Module {
    /// Opens a function of no arguments and no result, and its first block.
    pub fn begin_procedure(&mut self) {
        let code = &mut self.code;
        (code.first_inst, code.next, code.blocks) = (code.insts.len(), 0, 0);
        let entry = self.label();
        self.place(entry);
    }

    pub fn end_procedure(&mut self, name: &'static str) -> Procedure {
        let code = &mut self.code;
        let insts = code.first_inst..code.insts.len();
        code.bodies.push(Body { name, insts, values: code.next as u32, blocks: code.blocks });
        Procedure(code.bodies.len() as u32 - 1)
    }

    pub fn label(&mut self) -> Label {
        self.code.labels.push(0);
        Label(self.code.labels.len() as u32 - 1)
    }

    /// Starts a block. The one before it must have ended.
    pub fn place(&mut self, label: Label) {
        self.code.labels[label.0 as usize] = self.code.blocks;
        self.code.blocks += 1;
        self.code.current = label;
    }

    pub fn current_block(&self) -> Label {
        self.code.current
    }

    pub fn jump(&mut self, target: Label) {
        self.code.insts.push(Inst::Jump(target));
    }

    pub fn branch(&mut self, condition: Value, taken: Label, other: Label) {
        self.code.insts.push(Inst::Branch { condition: self.code.distance(condition), taken, other });
    }

    pub fn ret(&mut self) {
        self.code.plain(code::RETURN, &[], Type::VOID);
    }

    /// A phi with room for so many edges.
    pub fn phi(&mut self, ty: Type, edges: usize) -> Phi {
        self.note(ty);
        let start = self.code.pool.len() as u32;
        self.code.pool.resize(start as usize + 1 + 2 * edges, 0);
        self.code.insts.push(Inst::Phi { ty, start });
        Phi { value: self.code.result(ty), start }
    }

    pub fn add_incoming(&mut self, phi: Phi, value: Value, from: Label) {
        let record = &mut self.code.pool[phi.start as usize..];
        let (distance, edge) = ((phi.value.id - value.id) as u32, record[0] as usize);
        record[1 + 2 * edge..][..2].copy_from_slice(&[distance, from.0]);
        record[0] += 1;
    }

    #[inline(always)]
    fn short(&mut self, form: Form, first: Value, rest: [u32; 2], ty: Type) -> Value {
        self.note(ty);
        self.code.insts.push(Inst::Short { form, fields: [self.code.distance(first), rest[0], rest[1]] });
        self.code.result(ty)
    }

    /// Float operations carry no fast-math flags, which makes them precise.
    #[inline]
    pub fn binary(&mut self, operator: Binary, a: Value, b: Value) -> Value {
        debug_assert_eq!(a.ty, b.ty);
        if operator == Binary::Div && a.ty == Type::F64 {
            self.flags |= ShaderFlags::DOUBLE_EXTENSIONS;
        }
        self.short(Form::Binary, a, [self.code.distance(b), operator as u32], a.ty)
    }

    #[inline]
    pub fn cast(&mut self, cast: Cast, value: Value, to: Type) -> Value {
        let is_numeric = matches!(cast, Cast::FpToUi | Cast::FpToSi | Cast::UiToFp | Cast::SiToFp);
        if is_numeric && (value.ty == Type::F64 || to == Type::F64) {
            self.flags |= ShaderFlags::DOUBLE_EXTENSIONS;
        }
        self.note(value.ty);
        self.short(Form::Cast, value, [to.0, cast as u32], to)
    }

    #[inline]
    pub fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        debug_assert_eq!(a.ty, b.ty);
        self.note(a.ty);
        self.short(Form::Compare, a, [self.code.distance(b), predicate.0.into()], Type::I1)
    }

    #[inline]
    pub fn select(&mut self, condition: Value, chosen: Value, other: Value) -> Value {
        debug_assert_eq!(chosen.ty, other.ty);
        self.short(
            Form::Select,
            chosen,
            [self.code.distance(other), self.code.distance(condition)],
            chosen.ty,
        )
    }

    /// A member, of type `ty`, of the structure that a call returned.
    #[inline]
    pub fn extract(&mut self, structure: Value, member: u32, ty: Type) -> Value {
        self.short(Form::Extract, structure, [member, 0], ty)
    }

    /// An array for this thread alone. It must be made in the first block.
    pub fn local_array(&mut self, element: Type, length: u32) -> Array {
        const EXPLICIT_TYPE: u32 = 1 << 6;
        let ty = self.types.array(element, length);
        let pointer = self.types.pointer(ty, AddressSpace::Thread);
        self.types.pointer(element, AddressSpace::Thread);
        let count = self.int(1);
        // The count is the one operand that is no distance: the writer makes it a value's number.
        let operands = [ty.0, Type::I32.0, count.id as u32, alignment(element) | EXPLICIT_TYPE];
        Array { ty, element, base: Base::Local(self.code.plain(code::ALLOCA, &operands, pointer)) }
    }

    /// The address of an element, as a value that has the element's type.
    pub fn element(&mut self, array: Array, index: Value) -> Value {
        self.note(array.element);
        let zero = self.int(0);
        let code = &mut self.code;
        let (zero, index) = (code.distance(zero), code.distance(index));
        match array.base {
            Base::Local(base) => code.plain(
                code::ELEMENT_POINTER,
                &[IN_BOUNDS, array.ty.0, code.distance(base), zero, index],
                array.element,
            ),
            Base::Global(global) => {
                code.insts.push(Inst::GlobalElement {
                    global,
                    next: code.next as u32,
                    start: code.pool.len() as u32,
                });
                code.pool.extend([array.ty.0, zero, index]);
                code.result(array.element)
            }
        }
    }

    pub fn load(&mut self, address: Value) -> Value {
        let operands = [self.code.distance(address), address.ty.0, alignment(address.ty), NOT_VOLATILE];
        self.code.plain(code::LOAD, &operands, address.ty)
    }

    pub fn store(&mut self, address: Value, value: Value) {
        debug_assert_eq!(address.ty, value.ty);
        let operands =
            [self.code.distance(address), self.code.distance(value), alignment(value.ty), NOT_VOLATILE];
        self.code.plain(code::STORE, &operands, Type::VOID);
    }

    /// Returns the old value.
    pub fn atomic(&mut self, operator: Atomic, address: Value, value: Value) -> Value {
        let [address, operand] = [address, value].map(|value| self.code.distance(value));
        let operands =
            [address, operand, operator as u32, NOT_VOLATILE, SEQUENTIALLY_CONSISTENT, ACROSS_THREADS];
        self.code.plain(code::ATOMIC, &operands, value.ty)
    }

    /// Returns the old value.
    pub fn compare_exchange(&mut self, address: Value, expected: Value, value: Value) -> Value {
        let ty = self.types.exchange_result(value.ty);
        let [address, expected, new] = [address, expected, value].map(|value| self.code.distance(value));
        let (order, weak) = (SEQUENTIALLY_CONSISTENT, 0);
        let operands = [address, expected, new, NOT_VOLATILE, order, ACROSS_THREADS, order, weak];
        let result = self.code.plain(code::COMPARE_EXCHANGE, &operands, ty);
        self.extract(result, 0, value.ty)
    }

    pub(super) fn write_body(&self, out: &mut BitWriter, body: &Body, numbering: &Numbering) {
        let block = out.enter(BLOCK);
        let bits = bits_for((numbering.first_instruction + body.values) as usize);
        let widths = define_abbreviations(out, bits, numbering.type_bits);
        out.record(code::DECLARE_BLOCKS, &[body.blocks]);
        for inst in &self.code.insts[body.insts.clone()] {
            match *inst {
                Inst::Short { form, fields } => {
                    let [second_bits, third_bits] = widths[form as usize];
                    let [first, second, third] = fields.map(u64::from);
                    let head =
                        (u64::from(FIRST_ABBREVIATION + form as u32) | first << ID_BITS, ID_BITS + bits);
                    write_pair(out, head, (second | third << second_bits, second_bits + third_bits));
                }
                Inst::Call { function, count, next, start } => {
                    let ty = u64::from(self.functions[usize::from(function)].ty.0);
                    let callee = numbering.first_instruction + next - numbering.function(function);
                    // No call has 32 operands, so the array's length takes one chunk.
                    let head = (u64::from(CALL) | ty << ID_BITS, ID_BITS + numbering.type_bits);
                    write_pair(out, head, (u64::from(count + 1) | u64::from(callee) << 6, 6 + bits));
                    out.elements(&self.code.pool[start as usize..][..count.into()], bits);
                }
                _ => self.code.write_unabbreviated(out, inst, numbering),
            }
        }
        out.leave(block);
    }
}

const CALL: u32 = FIRST_ABBREVIATION + Form::Extract as u32 + 1;

/// Defines the abbreviation of each [`Form`], then that of calls. Every value takes `bits` bits, which
/// costs hardly more room than LLVM's variable widths and needs no branches. Returns the widths of
/// each form's second and third field.
fn define_abbreviations(out: &mut BitWriter, bits: u32, type_bits: u32) -> [[u32; 2]; 5] {
    const EXPLICIT_TYPE: u32 = 1 << 15;
    let codes = [code::BINARY, code::CAST, code::COMPARE, code::SELECT, code::EXTRACT];
    let widths = [[bits, 4], [type_bits, 4], [bits, 6], [bits, bits], [3, 0]];
    for (code, [second, third]) in codes.into_iter().zip(widths) {
        let fields = [Field::Literal(code), Field::Fixed(bits), Field::Fixed(second), Field::Fixed(third)];
        out.define(&fields[..if third == 0 { 3 } else { 4 }]);
    }
    let [code, attributes, convention] = [code::CALL, 0, EXPLICIT_TYPE].map(Field::Literal);
    out.define(&[code, attributes, convention, Field::Fixed(type_bits), Field::Array, Field::Fixed(bits)]);
    widths
}

/// Writes two runs of bits, at once unless the shader is huge.
#[inline(always)]
fn write_pair(out: &mut BitWriter, (head, head_bits): (u64, u32), (tail, tail_bits): (u64, u32)) {
    if head_bits + tail_bits <= MAX_FIELD_BITS {
        out.fixed(head | tail << head_bits, head_bits + tail_bits);
    } else {
        out.fixed(head, head_bits);
        out.fixed(tail, tail_bits);
    }
}

impl Code {
    fn write_unabbreviated(&self, out: &mut BitWriter, inst: &Inst, numbering: &Numbering) {
        let block = |label: Label| self.labels[label.0 as usize];
        let pool = |start: u32, count: usize| &self.pool[start as usize..][..count];
        match *inst {
            Inst::Plain { code, count, start } => match (u32::from(code), pool(start, count.into())) {
                (code::ALLOCA, &[ty, count_type, count, alignment]) => {
                    let count = numbering.first_instruction.wrapping_add(count);
                    out.record(code::ALLOCA, &[ty, count_type, count, alignment]);
                }
                (code, operands) => out.record(code, operands),
            },
            Inst::GlobalElement { global, next, start } => {
                let (operands, base) = (pool(start, 3), numbering.first_instruction + next - global);
                out.record(code::ELEMENT_POINTER, &[IN_BOUNDS, operands[0], base, operands[1], operands[2]]);
            }
            Inst::Jump(target) => out.record(code::BRANCH, &[block(target)]),
            Inst::Branch { condition, taken, other } => {
                out.record(code::BRANCH, &[block(taken), block(other), condition])
            }
            Inst::Phi { ty, start } => {
                let edges = pool(start + 1, 2 * self.pool[start as usize] as usize);
                out.begin_record(code::PHI, 1 + edges.len());
                out.operand(ty.0.into());
                for &[distance, from] in edges.as_chunks().0 {
                    out.operand(signed((distance as i32).into()));
                    out.operand(block(Label(from)).into());
                }
            }
            Inst::Short { .. } | Inst::Call { .. } => {}
        }
    }
}
