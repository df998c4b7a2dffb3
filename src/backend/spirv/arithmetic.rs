//! Instructions that compute a value from their operands alone.

use spirv::{GlslStd450Op as Glsl, Op};

use super::module::{Id, Module};
use super::section::head;
use super::{Writer, id};
use crate::host::Quirks;
use crate::ir::{Inst, Opcode, Relation, Type, Value};

/// The most words that [`Writer::write_simple_run`] fills for one instruction.
const LONGEST_FORM: usize = 10;
/// The most instructions that it makes room for at a time.
const LONGEST_RUN: usize = 64;

/// How an opcode that is one SPIR-V instruction on the same operands is written.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Form {
    /// The instruction's first word, or 0 for an opcode that takes more work.
    head: u32,
    /// The bits of the immediate that hold a component, which then is the second operand.
    component_mask: u32,
    component_shift: u8,
    /// Its number in GLSL.std.450, if it has one.
    extended: u8,
    /// The position of its first operand.
    first_operand: u8,
    /// Whether a driver might fuse or reorder it if not told otherwise.
    precise: bool,
}

impl Form {
    const NONE: Self = Self {
        head: 0,
        component_mask: 0,
        component_shift: 0,
        extended: 0,
        first_operand: 0,
        precise: false,
    };

    const fn core(opcode: Opcode, op: Op) -> Self {
        let form = Self::new(opcode, op, 3);
        let component_shift = match opcode {
            Opcode::Extract => 0,
            Opcode::LoadConstant => 2,
            _ => return form,
        };
        Self { head: head(op, 5), component_mask: 3, component_shift, ..form }
    }

    const fn glsl(opcode: Opcode, op: Glsl) -> Self {
        Self { extended: op as u8, ..Self::new(opcode, Op::ExtInst, 5) }
    }

    const fn new(opcode: Opcode, op: Op, first_operand: u8) -> Self {
        // Mesa drops a narrowing that is widened again, and its rounding with it, unless that is precise too.
        use Opcode::{FAdd, FConvert, FFma, FMul, FSub};
        let head = head(op, first_operand as usize + opcode.signature().operands.len());
        Self {
            head,
            first_operand,
            precise: matches!(opcode, FAdd | FSub | FMul | FFma | FConvert),
            ..Self::NONE
        }
    }
}

macro_rules! forms {
    (core: $($core:ident => $op:ident,)* ; glsl: $($glsl:ident => $extended:ident,)*) => {
        static FORMS: [Form; 256] = {
            let mut forms = [Form::NONE; 256];
            $(forms[Opcode::$core as usize] = Form::core(Opcode::$core, Op::$op);)*
            $(forms[Opcode::$glsl as usize] = Form::glsl(Opcode::$glsl, Glsl::$extended);)*
            forms
        };

        /// A pattern for the opcodes of the table, which keeps the match on the others exhaustive.
        macro_rules! simple_opcodes {
            () => { $(Opcode::$core)|* | $(Opcode::$glsl)|* };
        }
        pub(super) use simple_opcodes;
    };
}

forms! {
    core:
    Select => Select, Bitcast => Bitcast, Extract => CompositeExtract, LoadConstant => CompositeExtract,
    LogicalAnd => LogicalAnd, LogicalOr => LogicalOr, LogicalXor => LogicalNotEqual, LogicalNot => LogicalNot,
    IAdd => IAdd, ISub => ISub, IMul => IMul, UDiv => UDiv, INeg => SNegate,
    And => BitwiseAnd, Or => BitwiseOr, Xor => BitwiseXor, Not => Not,
    Shl => ShiftLeftLogical, UShr => ShiftRightLogical, SShr => ShiftRightArithmetic,
    UBitExtract => BitFieldUExtract, SBitExtract => BitFieldSExtract, BitCount => BitCount,
    FAdd => FAdd, FSub => FSub, FMul => FMul, FDiv => FDiv, FNeg => FNegate, Dot => Dot,
    IsNan => IsNan, IsInf => IsInf,
    FConvert => FConvert, UConvert => UConvert, SConvert => SConvert,
    FloatToSigned => ConvertFToS, FloatToUnsigned => ConvertFToU,
    SignedToFloat => ConvertSToF, UnsignedToFloat => ConvertUToF,
    DdxFine => DPdxFine, DdyFine => DPdyFine,
    ;
    glsl:
    SAbs => SAbs, SMin => SMin, SMax => SMax, UMin => UMin, UMax => UMax,
    FindSignedHighestBit => FindSMsb, FindUnsignedHighestBit => FindUMsb,
    FFma => Fma, FAbs => FAbs, FMin => NMin, FMax => NMax,
    RoundEven => RoundEven, Floor => Floor, Ceil => Ceil, Trunc => Trunc, Frac => Fract,
    Sqrt => Sqrt, Rsqrt => InverseSqrt, Exp2 => Exp2, Log2 => Log2,
    Sin => Sin, Cos => Cos, Tan => Tan, Asin => Asin, Acos => Acos, Atan => Atan,
    Sinh => Sinh, Cosh => Cosh, Tanh => Tanh,
}

/// Whether [`Writer::write_simple_run`] takes this opcode.
pub(super) fn is_simple(opcode: Opcode) -> bool {
    FORMS[opcode as usize].head != 0
}

/// The comparisons by the bits of their [`Relation`]. `Nop` stands where SPIR-V has none.
#[rustfmt::skip]
mod comparisons {
    use spirv::Op::{self, *};

    pub const SIGNED: [Op; 8] =
        [Nop, SLessThan, IEqual, SLessThanEqual, SGreaterThan, INotEqual, SGreaterThanEqual, Nop];
    pub const UNSIGNED: [Op; 8] =
        [Nop, ULessThan, IEqual, ULessThanEqual, UGreaterThan, INotEqual, UGreaterThanEqual, Nop];
    pub const FLOAT: [Op; 16] = [
        Nop, FOrdLessThan, FOrdEqual, FOrdLessThanEqual,
        FOrdGreaterThan, FOrdNotEqual, FOrdGreaterThanEqual, Nop,
        Nop, FUnordLessThan, FUnordEqual, FUnordLessThanEqual,
        FUnordGreaterThan, FUnordNotEqual, FUnordGreaterThanEqual, Nop,
    ];
}

impl Writer<'_> {
    /// Writes the instructions from `start` on that the table has, and gives the index at which it has stopped.
    ///
    /// To spare branches, each fills the words of the longest form and keeps those of its own.
    #[inline(always)]
    pub(super) fn write_simple_run(&mut self, start: usize) -> usize {
        let Module { body, precise, types, glsl, .. } = &mut *self.module;
        let rest = self.code.insts().get(start..).unwrap_or_default();
        let rest = &rest[..rest.len().min(LONGEST_RUN)];
        let (words, results) = (body.spare(LONGEST_FORM * LONGEST_RUN), precise.spare(LONGEST_RUN));
        let (mut result, mut word_count, mut precise_count) = (start as Id, 0, 0);
        for inst in rest {
            let form = &FORMS[inst.opcode as usize];
            if form.head == 0 {
                break;
            }
            let ([a, b, c], component) = (inst.args, inst.imm >> form.component_shift & form.component_mask);
            let words = &mut words[word_count..word_count + LONGEST_FORM];
            words[..5].copy_from_slice(&[
                form.head,
                types[inst.ty.code()],
                result,
                *glsl,
                form.extended.into(),
            ]);
            words[usize::from(form.first_operand % 8)..][..3].copy_from_slice(&[
                id(a),
                id(b) | component,
                id(c),
            ]);
            results[precise_count % LONGEST_RUN] = result;
            word_count += (form.head >> 16) as usize;
            precise_count += usize::from(form.precise);
            result += 1;
        }
        body.keep(word_count);
        precise.keep(precise_count);
        result as usize
    }

    pub(super) fn construct(&mut self, result: Id, inst: &Inst) {
        let (ty, operands) = (self.module.ty(inst.ty), self.code.operands(inst));
        let (section, op) = match operands.iter().all(|operand| operand.is_constant()) {
            true => (&mut self.module.globals, Op::ConstantComposite),
            false => (&mut self.module.body, Op::CompositeConstruct),
        };
        let (fixed, components) = section.begin(op, 2 + operands.len()).split_at_mut(2);
        fixed.copy_from_slice(&[ty, result]);
        components.iter_mut().zip(operands).take(4).for_each(|(word, &operand)| *word = id(operand));
    }

    #[inline]
    pub(super) fn extract(&mut self, result: Id, ty: Type, vector: Id, component: u32) {
        let ty = self.module.ty(ty);
        self.module.define(result, Op::CompositeExtract, ty, [vector, component]);
    }

    pub(super) fn multiply_add(&mut self, result: Id, inst: &Inst) {
        let (ty, [a, b, c]) = (self.module.ty(inst.ty), inst.args.map(id));
        let product = self.module.op(Op::IMul, ty, [a, b]);
        self.module.define(result, Op::IAdd, ty, [product, c]);
    }

    pub(super) fn multiply_high(&mut self, result: Id, op: Op, a: Value, b: Value) {
        let word = self.module.ty(Type::U32);
        let pair = self.module.derived_type(Op::TypeStruct, [word, word]);
        let product = self.module.op(op, pair, [id(a), id(b)]);
        self.extract(result, Type::U32, product, 1);
    }

    pub(super) fn bit_insert(&mut self, result: Id, inst: &Inst) {
        let (word, operands) = (self.module.ty(Type::U32), self.code.operands(inst));
        let operands: [Id; 4] = std::array::from_fn(|position| id(operands[position]));
        self.module.define(result, Op::BitFieldInsert, word, operands);
    }

    /// Vulkan reverses only 32 bits.
    pub(super) fn bit_reverse(&mut self, result: Id, a: Value) {
        let (ty, word) = (self.module.ty(a.ty()), self.module.ty(Type::U32));
        match a.ty() {
            Type::U16 => {
                let wide = self.module.op(Op::UConvert, word, [id(a)]);
                let reversed = self.module.op(Op::BitReverse, word, [wide]);
                let lowered = self.with_constant(Op::ShiftRightLogical, reversed, 16);
                self.module.define(result, Op::UConvert, ty, [lowered]);
            }
            Type::U64 => {
                let pair = self.module.ty(Type::U32.vector(2));
                let halves = self.module.op(Op::Bitcast, pair, [id(a)]);
                let reversed = self.module.op(Op::BitReverse, pair, [halves]);
                let swapped = self.module.op(Op::VectorShuffle, pair, [reversed, reversed, 1, 0]);
                self.module.define(result, Op::Bitcast, ty, [swapped]);
            }
            _ => self.module.define(result, Op::BitReverse, ty, [id(a)]),
        }
    }

    /// GLSL.std.450 searches only 32 bits.
    pub(super) fn find_lowest_bit(&mut self, result: Id, a: Value) {
        let word = self.module.ty(Type::U32);
        match a.ty() {
            Type::U16 => {
                let wide = self.module.op(Op::UConvert, word, [id(a)]);
                self.module.define_glsl(result, Glsl::FindILsb, word, [wide]);
            }
            Type::U64 => {
                let pair = self.module.ty(Type::U32.vector(2));
                let halves = self.module.op(Op::Bitcast, pair, [id(a)]);
                let found = self.module.glsl(Glsl::FindILsb, pair, [halves]);
                let [low, high] =
                    [0, 1].map(|half| self.module.op(Op::CompositeExtract, word, [found, half]));
                // The OR leaves -1 as it is, and -1 loses an unsigned minimum.
                let high = self.with_constant(Op::BitwiseOr, high, 32);
                self.module.define_glsl(result, Glsl::UMin, word, [low, high]);
            }
            _ => self.module.define_glsl(result, Glsl::FindILsb, word, [id(a)]),
        }
    }

    pub(super) fn compare(&mut self, result: Id, inst: &Inst) {
        let (boolean, [a, b, _]) = (self.module.ty(Type::BOOL), inst.args.map(id));
        let relation: Relation = inst.immediate();
        let op = match inst.opcode {
            Opcode::SCompare => comparisons::SIGNED[usize::from(relation.bits() % 8)],
            Opcode::UCompare => comparisons::UNSIGNED[usize::from(relation.bits() % 8)],
            _ => comparisons::FLOAT[usize::from(relation.bits() % 16)],
        };
        if op != Op::Nop {
            return self.module.define(result, op, boolean, [a, b]);
        }
        // What is left asks only whether there is a NaN, and `OpOrdered` is not for shaders.
        let nans = [a, b].map(|operand| self.module.op(Op::IsNan, boolean, [operand]));
        if relation == Relation::UNORDERED {
            self.module.define(result, Op::LogicalOr, boolean, nans);
        } else {
            let unordered = self.module.op(Op::LogicalOr, boolean, nans);
            self.module.define(result, Op::LogicalNot, boolean, [unordered]);
        }
    }

    pub(super) fn saturate(&mut self, result: Id, a: Value) {
        let ty = self.module.ty(a.ty());
        let (zero, one) = (self.module.zero(ty), self.module.one(a.ty()));
        if self.host.quirks.contains(Quirks::BROKEN_CLAMP) {
            let positive = self.module.glsl(Glsl::NMax, ty, [id(a), zero]);
            self.module.define_glsl(result, Glsl::NMin, ty, [positive, one]);
        } else {
            self.module.define_glsl(result, Glsl::NClamp, ty, [id(a), zero, one]);
        }
    }

    pub(super) fn unpack_half(&mut self, result: Id, a: Value) {
        let pair = self.module.ty(Type::F32.vector(2));
        let halves = self.module.glsl(Glsl::UnpackHalf2x16, pair, [id(a)]);
        self.extract(result, Type::F32, halves, 0);
    }

    pub(super) fn pack_half(&mut self, result: Id, a: Value) {
        let [word, float, pair] = [Type::U32, Type::F32, Type::F32.vector(2)].map(|ty| self.module.ty(ty));
        let zero = self.module.zero(float);
        let halves = self.module.op(Op::CompositeConstruct, pair, [id(a), zero]);
        self.module.define_glsl(result, Glsl::PackHalf2x16, word, [halves]);
    }
}
