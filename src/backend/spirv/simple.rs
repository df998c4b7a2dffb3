//! The opcodes that are one SPIR-V instruction on the same operands, written from a table.

use spirv::{GlslStd450Op as Glsl, Op};

use super::module::{Id, Module};
use super::section::head;
use super::{Writer, id};
use crate::ir::{Inst, Opcode};

/// The most words that [`Runs::write`] fills for one instruction, and in all.
const LONGEST_FORM: usize = 10;
const RUN_WORDS: usize = 256;

/// An operand that comes before the instruction's own, if those leave room for it.
#[derive(Clone, Copy)]
enum Implied {
    Glsl,
    /// The bits of an address above the host's alignment, and those below it.
    BaseMask,
    SkewMask,
}

/// How an opcode that is one SPIR-V instruction on the same operands is written.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Form {
    /// The instruction's first word, or 0 for an opcode that takes more work.
    head: u32,
    /// The bits of the immediate that hold a component, which then is the second operand.
    component_mask: u8,
    component_shift: u8,
    implied: Implied,
    /// Its number in GLSL.std.450, if it has one.
    extended: u8,
    /// The position of its first operand.
    first_operand: u8,
    /// Whether a driver might fuse or reorder it if not told otherwise.
    is_precise: bool,
}

impl Form {
    const NONE: Self = Self {
        head: 0,
        component_mask: 0,
        component_shift: 0,
        implied: Implied::Glsl,
        extended: 0,
        first_operand: 0,
        is_precise: false,
    };

    const fn core(opcode: Opcode, op: Op) -> Self {
        let form = Self::new(opcode, op, 3);
        let component_shift = match opcode {
            Opcode::Extract => 0,
            Opcode::LoadConstant => 2,
            Opcode::StorageBase => return Self { implied: Implied::BaseMask, ..Self::new(opcode, op, 4) },
            Opcode::StorageSkew => return Self { implied: Implied::SkewMask, ..Self::new(opcode, op, 4) },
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
            is_precise: matches!(opcode, FAdd | FSub | FMul | FFma | FConvert),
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
    DdxFine => DPdxFine, DdyFine => DPdyFine, StorageBase => BitwiseAnd, StorageSkew => BitwiseAnd,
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

/// Whether [`Runs::write`] takes this opcode.
#[inline(always)]
pub(super) fn takes(opcode: Opcode) -> bool {
    FORMS[opcode as usize].head != 0
}

impl Writer<'_> {
    /// The id of each [`Implied`] operand that the shader needs.
    pub(super) fn implied_operands(&mut self) -> [Id; 3] {
        let mut mask =
            |opcode| if self.info.uses(opcode) { self.module.u32(self.host.storage_mask(opcode)) } else { 0 };
        let (base, skew) = (mask(Opcode::StorageBase), mask(Opcode::StorageSkew));
        [self.module.glsl, base, skew]
    }
}

/// Writes the runs of simple instructions in one body.
pub(super) struct Runs<'a> {
    implied: [Id; 3],
    /// Room for every result, of which the first so many must not be fused or reassociated.
    precise: &'a mut [Id],
    pub precise_count: usize,
}

impl<'a> Runs<'a> {
    pub fn new(implied: [Id; 3], precise: &'a mut [Id]) -> Self {
        Self { implied, precise, precise_count: 0 }
    }

    /// Writes some of the simple instructions from `start` on, and gives the index at which it has stopped.
    ///
    /// To spare branches, each fills the words of the longest form and keeps those of its own.
    #[inline(always)]
    pub fn write(&mut self, Module { body, types, .. }: &mut Module, insts: &[Inst], start: usize) -> usize {
        let (words, mut word_count, mut result) = (body.spare(RUN_WORDS), 0, start);
        while let Some(inst) = insts.get(result) {
            let form = &FORMS[inst.opcode as usize];
            if form.head == 0 || word_count > RUN_WORDS - LONGEST_FORM {
                break;
            }
            let (words, implied) =
                (&mut words[word_count..][..LONGEST_FORM], self.implied[form.implied as usize]);
            words[..5].copy_from_slice(&[
                form.head,
                types[inst.ty.code()],
                result as Id,
                implied,
                form.extended.into(),
            ]);
            let ([a, b, c], component) =
                (inst.args, inst.imm >> form.component_shift & u32::from(form.component_mask));
            words[usize::from(form.first_operand % 8)..][..3].copy_from_slice(&[
                id(a),
                id(b) | component,
                id(c),
            ]);
            self.precise[self.precise_count] = result as Id;
            word_count += (form.head >> 16) as usize;
            self.precise_count += usize::from(form.is_precise);
            result += 1;
        }
        body.keep(word_count);
        result
    }
}
