//! Instructions that compute a value from their operands alone, and are not [simple](super::simple).

use spirv::{GlslStd450Op as Glsl, Op};

use super::module::Id;
use super::{Writer, id};
use crate::host::Quirks;
use crate::ir::{Inst, Opcode, Relation, Type, Value};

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
