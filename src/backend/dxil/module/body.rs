//! The instructions of function bodies.

use super::super::bitstream::signed;
use super::super::flags::ShaderFlags;
use super::super::packed::Name;
use super::code::{Label, record};
use super::pattern::{Form, OPERATOR_BITS, PREDICATE_BITS, Part, Pattern, SCALAR_TYPE_BITS};
use super::{AddressSpace, Filler, Module, Procedure, Template, Type, Value};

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

/// A phi that still lacks the edge from the end of its loop.
#[derive(Clone, Copy)]
pub struct LoopPhi {
    pub value: Value,
    /// The position of its operands.
    list: usize,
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

const SEQUENTIALLY_CONSISTENT: u32 = 6;
const ACROSS_THREADS: u32 = 1;
const NOT_VOLATILE: u32 = 0;
const IN_BOUNDS: u32 = 1;

/// An alignment as records hold it: its logarithm, plus one.
pub(super) fn alignment(of: Type) -> u32 {
    (of.bits() / 8).ilog2() + 1
}

/// A phi's operand, which may come after it.
fn signed_distance(phi: i32, value: Value) -> u32 {
    signed((phi - value.id).into()) as u32
}

impl Module {
    /// Opens a function of no arguments and no result, and its first block.
    pub fn begin_procedure(&mut self) {
        self.code.begin();
        let entry = self.label();
        self.place(entry);
    }

    pub fn end_procedure(&mut self, name: &'static Name) -> Procedure {
        self.code.end();
        self.procedures.push(name);
        Procedure(self.procedures.len() as u32 - 1)
    }

    pub fn label(&mut self) -> Label {
        self.code.label()
    }

    /// Starts a block. The one before it must have ended.
    pub fn place(&mut self, label: Label) {
        self.code.place(label);
    }

    pub fn current_block(&self) -> Label {
        self.code.current
    }

    pub fn jump(&mut self, target: Label) {
        let list = self.code.list(record::BRANCH, &[0]);
        self.code.fill_with_label(list, 0, target);
    }

    pub fn branch(&mut self, condition: Value, taken: Label, other: Label) {
        let list = self.code.list(record::BRANCH, &[0, 0, self.code.distance(condition)]);
        self.code.fill_with_label(list, 0, taken);
        self.code.fill_with_label(list, 1, other);
    }

    pub fn ret(&mut self) {
        self.code.list(record::RETURN, &[]);
    }

    /// A phi whose edges all come from earlier blocks.
    #[inline]
    pub fn phi(&mut self, ty: Type, edges: impl ExactSizeIterator<Item = (Value, Label)>) -> Value {
        self.note(ty);
        let (bits, code) = (self.code.widths.listed(), &mut self.code);
        code.begin_list(record::PHI, 1 + 2 * edges.len());
        code.out.fields([(ty.0, bits)]);
        for (value, from) in edges {
            code.out.fields([(signed_distance(code.next, value), bits), (code.number(from), bits)]);
        }
        code.result(ty)
    }

    pub fn loop_phi(&mut self, initial: Value, from: Label) -> LoopPhi {
        self.note(initial.ty);
        let operands = [initial.ty.0, signed_distance(self.code.next, initial), self.code.number(from), 0, 0];
        LoopPhi { list: self.code.list(record::PHI, &operands), value: self.code.result(initial.ty) }
    }

    /// Gives `phi` its edge from the current block.
    pub fn close_loop_phi(&mut self, phi: LoopPhi, next: Value) {
        let code = &mut self.code;
        code.out.add_at(code.operand_position(phi.list, 3), signed_distance(phi.value.id, next));
        code.fill_with_label(phi.list, 4, code.current);
    }

    fn plain<const N: usize>(&mut self, code: u32, operands: &[u32; N], ty: Type) -> Value {
        self.code.list(code, operands);
        self.code.result(ty)
    }

    /// Lets `fill` write up to so many instructions from templates.
    #[inline(always)]
    pub fn with_filler<R>(&mut self, most: usize, fill: impl FnOnce(&mut Filler) -> R) -> R {
        self.code.with_filler(most, fill)
    }

    /// `None` if the record is too long for one.
    #[inline(always)]
    pub fn template(&self, pattern: Pattern) -> Option<Template> {
        Template::of(pattern, self.code.widths.value)
    }

    /// Writes an instruction, which takes what it needs of `operands` and `member`.
    #[inline(always)]
    pub fn instruction(&mut self, pattern: Pattern, operands: [Value; 3], member: u32) -> Value {
        self.code.write(pattern, operands, member, &operands[..pattern.arguments])
    }

    #[inline(always)]
    fn pattern(&mut self, form: Form, parts: [Part; 3], result: Type) -> Pattern {
        self.note(result);
        Pattern { form, parts, arguments: 0, result }
    }

    /// Float operations carry no fast-math flags, which makes them precise.
    #[inline(always)]
    pub fn binary_pattern(&mut self, operator: Binary, ty: Type) -> Pattern {
        if operator == Binary::Div && ty == Type::F64 {
            self.flags |= ShaderFlags::DOUBLE_EXTENSIONS;
        }
        let (form, code, bits) = match operator {
            Binary::Mul => (Form::Multiply, 0, 0),
            _ => (Form::Binary, operator as u32, OPERATOR_BITS),
        };
        self.pattern(form, [Part::Operand(0), Part::Operand(1), Part::Field(code, bits)], ty)
    }

    pub fn binary(&mut self, operator: Binary, a: Value, b: Value) -> Value {
        debug_assert_eq!(a.ty, b.ty);
        let pattern = self.binary_pattern(operator, a.ty);
        self.instruction(pattern, [a, b, b], 0)
    }

    /// A binary operation on `constant` and one operand.
    #[inline(always)]
    pub fn unary_pattern(&mut self, operator: Binary, constant: Value) -> Pattern {
        let binary = self.binary_pattern(operator, constant.ty);
        Pattern { parts: [Part::Global(constant.id), Part::Operand(0), binary.parts[2]], ..binary }
    }

    pub fn cast(&mut self, cast: Cast, value: Value, to: Type) -> Value {
        let is_numeric = matches!(cast, Cast::FpToUi | Cast::FpToSi | Cast::UiToFp | Cast::SiToFp);
        if is_numeric && (value.ty == Type::F64 || to == Type::F64) {
            self.flags |= ShaderFlags::DOUBLE_EXTENSIONS;
        }
        self.note(value.ty);
        let parts =
            [Part::Operand(0), Part::Field(to.0, SCALAR_TYPE_BITS), Part::Field(cast as u32, OPERATOR_BITS)];
        let pattern = self.pattern(Form::Cast, parts, to);
        self.instruction(pattern, [value; 3], 0)
    }

    pub fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        debug_assert_eq!(a.ty, b.ty);
        self.note(a.ty);
        let parts = [Part::Operand(0), Part::Operand(1), Part::Field(predicate.0.into(), PREDICATE_BITS)];
        let pattern = self.pattern(Form::Compare, parts, Type::I1);
        self.instruction(pattern, [a, b, b], 0)
    }

    /// It takes the operands of [`Self::select`].
    #[inline(always)]
    pub fn select_pattern(&mut self, ty: Type) -> Pattern {
        self.pattern(Form::Select, [Part::Operand(1), Part::Operand(2), Part::Operand(0)], ty)
    }

    pub fn select(&mut self, condition: Value, chosen: Value, other: Value) -> Value {
        debug_assert_eq!(chosen.ty, other.ty);
        let pattern = self.select_pattern(chosen.ty);
        self.instruction(pattern, [condition, chosen, other], 0)
    }

    /// A member, of type `ty`, of the structure that a call returned.
    #[inline(always)]
    pub fn extract_pattern(&mut self, ty: Type) -> Pattern {
        self.pattern(Form::Extract, [Part::Operand(0), Part::Member, Part::NONE], ty)
    }

    #[inline]
    pub fn extract(&mut self, structure: Value, member: u32, ty: Type) -> Value {
        let pattern = self.extract_pattern(ty);
        self.instruction(pattern, [structure; 3], member)
    }

    /// Memory for this thread alone. It must be made in the first block.
    fn allocate(&mut self, ty: Type, element: Type) -> Value {
        const EXPLICIT_TYPE: u32 = 1 << 6;
        self.types.pointer(ty, AddressSpace::Thread);
        let count = self.int(1);
        // The count is the one operand that is no distance.
        let list =
            self.code.list(record::ALLOCA, &[ty.0, Type::I32.0, 0, alignment(element) | EXPLICIT_TYPE]);
        self.code.fill_with_number(list, 2, count.id);
        self.code.result(ty)
    }

    /// The address of a new variable, as a value that has the variable's type. It must be made in the first block.
    pub fn variable(&mut self, initial: Value) -> Value {
        let address = self.allocate(initial.ty, initial.ty);
        self.store(address, initial);
        address
    }

    /// It must be made in the first block.
    pub fn local_array(&mut self, element: Type, length: u32) -> Array {
        let ty = self.types.array(element, length);
        self.types.pointer(element, AddressSpace::Thread);
        Array { ty, element, base: Base::Local(self.allocate(ty, element)) }
    }

    /// The address of an element, as a value that has the element's type.
    pub fn element(&mut self, array: Array, index: Value) -> Value {
        self.note(array.element);
        let (zero, code) = (self.int(0), &mut self.code);
        let base = if let Base::Local(base) = array.base { code.distance(base) } else { 0 };
        let list = code.list(
            record::ELEMENT_POINTER,
            &[IN_BOUNDS, array.ty.0, base, code.distance(zero), code.distance(index)],
        );
        if let Base::Global(global) = array.base {
            code.fill_with_number(list, 2, code.next - global as i32);
        }
        code.result(array.element)
    }

    pub fn load(&mut self, address: Value) -> Value {
        let operands = [self.code.distance(address), address.ty.0, alignment(address.ty), NOT_VOLATILE];
        self.plain(record::LOAD, &operands, address.ty)
    }

    pub fn store(&mut self, address: Value, value: Value) {
        debug_assert_eq!(address.ty, value.ty);
        let operands =
            [self.code.distance(address), self.code.distance(value), alignment(value.ty), NOT_VOLATILE];
        self.plain(record::STORE, &operands, Type::VOID);
    }

    /// Returns the old value.
    pub fn atomic(&mut self, operator: Atomic, address: Value, value: Value) -> Value {
        let [address, operand] = [address, value].map(|value| self.code.distance(value));
        let operands =
            [address, operand, operator as u32, NOT_VOLATILE, SEQUENTIALLY_CONSISTENT, ACROSS_THREADS];
        self.plain(record::ATOMIC, &operands, value.ty)
    }

    /// Returns the old value.
    pub fn compare_exchange(&mut self, address: Value, expected: Value, value: Value) -> Value {
        let ty = self.types.exchange_result(value.ty);
        let [address, expected, new] = [address, expected, value].map(|value| self.code.distance(value));
        let (order, weak) = (SEQUENTIALLY_CONSISTENT, 0);
        let operands = [address, expected, new, NOT_VOLATILE, order, ACROSS_THREADS, order, weak];
        let result = self.plain(record::COMPARE_EXCHANGE, &operands, ty);
        self.extract(result, 0, value.ty)
    }
}
