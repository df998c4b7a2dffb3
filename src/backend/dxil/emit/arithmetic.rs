//! Arithmetic that is more than one DXIL instruction, or that has a trap.

use super::super::module::{Binary, Cast, Predicate, Type, Value};
use super::super::ops::Op;
use super::{Translator, scalar_type};
use crate::ir::{self, Inst, Opcode, Relation};

/// The bits of positive infinity.
fn infinity(ty: Type) -> u64 {
    match ty {
        Type::F16 => 0x7c00,
        Type::F64 => f64::INFINITY.to_bits(),
        _ => f32::INFINITY.to_bits().into(),
    }
}

fn sign_bit(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

fn all_ones(ty: Type) -> u64 {
    u64::MAX >> (64 - ty.bits())
}

impl Translator<'_> {
    pub(super) fn binary(&mut self, operator: Binary, inst: &Inst) -> Value {
        let pattern = self.module.binary_pattern(operator, scalar_type(inst.ty));
        self.emit_pattern(inst, pattern)
    }

    /// A binary operation on a constant and the instruction's one operand.
    fn unary(&mut self, operator: Binary, bits: u64, inst: &Inst) -> Value {
        let constant = self.module.constants.scalar(scalar_type(inst.ty), bits);
        let pattern = self.module.unary_pattern(operator, constant);
        self.emit_pattern(inst, pattern)
    }

    pub(super) fn select(&mut self, inst: &Inst) -> Value {
        let pattern = self.module.select_pattern(scalar_type(inst.ty));
        self.emit_pattern(inst, pattern)
    }

    /// An instruction that is one call on its `N` operands, whose overload is the type of its result.
    pub(super) fn intrinsic<const N: usize>(&mut self, op: Op, inst: &Inst) -> Value {
        let pattern = self.module.call_pattern(op, scalar_type(inst.ty), N);
        self.emit_pattern(inst, pattern)
    }

    /// A call whose overload is the type of the instruction's `N` operands.
    pub(super) fn call_on<const N: usize>(&mut self, op: Op, inst: &Inst) -> Value {
        let arguments: [Value; N] = std::array::from_fn(|index| self.value(inst.args[index]));
        self.module.call(op, arguments[0].ty, &arguments)
    }

    pub(super) fn with_constant(&mut self, operator: Binary, a: Value, bits: u64) -> Value {
        let b = self.module.constants.scalar(a.ty, bits);
        self.module.binary(operator, a, b)
    }

    pub(super) fn compare_with(&mut self, predicate: Predicate, a: Value, bits: u64) -> Value {
        let b = self.module.constants.scalar(a.ty, bits);
        self.module.compare(predicate, a, b)
    }

    /// An index kept below `count`. The validator refuses a constant one that is not.
    pub(super) fn bounded(&mut self, index: Value, count: u32) -> Value {
        let last = count.saturating_sub(1);
        if let Some(bits) = self.module.constants.bits(index) {
            return self.module.int((bits as u32).min(last));
        }
        let last = self.module.int(last);
        self.module.call(Op::UMin, Type::I32, &[index, last])
    }

    /// `a + offset`, folded if it can be.
    pub(super) fn plus(&mut self, a: Value, offset: u32) -> Value {
        match self.module.constants.bits(a) {
            Some(bits) => self.module.int((bits as u32).wrapping_add(offset)),
            None if offset == 0 => a,
            None => self.with_constant(Binary::Add, a, offset.into()),
        }
    }

    /// `a >> count`, folded if it can be.
    pub(super) fn shifted_down(&mut self, a: Value, count: u32) -> Value {
        match self.module.constants.bits(a) {
            Some(bits) => self.module.constants.scalar(a.ty, bits >> count),
            None => self.with_constant(Binary::LShr, a, count.into()),
        }
    }

    pub(super) fn not(&mut self, inst: &Inst) -> Value {
        self.unary(Binary::Xor, all_ones(scalar_type(inst.ty)), inst)
    }

    /// LLVM 3.7 has no negation but this subtraction from zero, negative for floats.
    pub(super) fn negate(&mut self, inst: &Inst) -> Value {
        let zero = if inst.ty.is_float() { sign_bit(scalar_type(inst.ty)) } else { 0 };
        self.unary(Binary::Sub, zero, inst)
    }

    pub(super) fn magnitude(&mut self, a: Value) -> Value {
        let zero = self.module.constants.scalar(a.ty, 0);
        let negated = self.module.binary(Binary::Sub, zero, a);
        self.module.call(Op::IMax, a.ty, &[a, negated])
    }

    pub(super) fn multiply_high(&mut self, op: Op, inst: &Inst) -> Value {
        let high_and_low = self.call_on::<2>(op, inst);
        self.module.extract(high_and_low, 0, Type::I32)
    }

    /// A guarded division by a constant 0 never runs, but the validator refuses it.
    pub(super) fn divide(&mut self, inst: &Inst) -> Value {
        if self.code.constant(inst.args[1]) == Some(0) {
            self.module.int(u32::MAX)
        } else {
            self.module.binary(Binary::UDiv, self.value(inst.args[0]), self.value(inst.args[1]))
        }
    }

    /// LLVM leaves a count of the width or more undefined, and wants it of the operand's type.
    pub(super) fn shift(&mut self, operator: Binary, inst: &Inst) -> Value {
        let a = self.value(inst.args[0]);
        let mask = u64::from(a.ty.bits() - 1);
        if let Some(count) = self.code.constant(inst.args[1]) {
            return self.with_constant(operator, a, count & mask);
        }
        let count = self.with_constant(Binary::And, self.value(inst.args[1]), mask);
        let count = self.resize(count, a.ty, Cast::ZExt);
        self.module.binary(operator, a, count)
    }

    /// DXIL lists a bit field's operands in the opposite order.
    pub(super) fn bit_field<const N: usize>(&mut self, op: Op, inst: &Inst) -> Value {
        let operands = self.code.operands(inst);
        let arguments: [Value; N] = std::array::from_fn(|index| self.value(operands[N - 1 - index]));
        self.module.call(op, Type::I32, &arguments)
    }

    /// DXIL counts from the top.
    pub(super) fn highest_bit(&mut self, op: Op, inst: &Inst) -> Value {
        let from_top = self.call_on::<1>(op, inst);
        let position = self.with_constant(Binary::Xor, from_top, 31);
        let is_none = self.compare_with(Predicate::EQ, from_top, u32::MAX.into());
        self.module.select(is_none, from_top, position)
    }

    pub(super) fn compare(&mut self, inst: &Inst) -> Value {
        let relation: Relation = inst.immediate();
        let predicate = if inst.opcode == Opcode::FCompare {
            let outcomes = [Relation::UNORDERED, Relation::LESS, Relation::GREATER, Relation::EQUAL];
            Predicate(
                outcomes.iter().fold(0, |bits, &outcome| bits << 1 | u8::from(relation.contains(outcome))),
            )
        } else {
            let is_signed = usize::from(inst.opcode == Opcode::SCompare);
            match relation - Relation::UNORDERED {
                Relation::LESS => [Predicate::ULT, Predicate::SLT][is_signed],
                Relation::LESS_EQUAL => [Predicate::ULE, Predicate::SLE][is_signed],
                Relation::GREATER => [Predicate::UGT, Predicate::SGT][is_signed],
                Relation::GREATER_EQUAL => [Predicate::UGE, Predicate::SGE][is_signed],
                Relation::EQUAL => Predicate::EQ,
                _ => Predicate::NE,
            }
        };
        self.module.compare(predicate, self.value(inst.args[0]), self.value(inst.args[1]))
    }

    /// An operation that the validator refuses on a constant infinity. All give a NaN there, but for `log2(+inf)`.
    pub(super) fn finite_only(&mut self, op: Op, inst: &Inst) -> Value {
        let ty = scalar_type(inst.ty);
        match self.code.constant(inst.args[0]) {
            Some(bits) if bits & !sign_bit(ty) == infinity(ty) => {
                let keeps = op == Op::Log && bits == infinity(ty);
                self.module.constants.scalar(ty, if keeps { bits } else { all_ones(ty) >> 1 })
            }
            _ => self.call_on::<1>(op, inst),
        }
    }

    pub(super) fn is_nan(&mut self, a: Value) -> Value {
        if self.module.has(Op::IsNaN, a.ty) {
            return self.module.call(Op::IsNaN, a.ty, &[a]);
        }
        self.module.compare(Predicate::UNO, a, a)
    }

    pub(super) fn is_infinite(&mut self, a: Value) -> Value {
        if self.module.has(Op::IsInf, a.ty) {
            return self.module.call(Op::IsInf, a.ty, &[a]);
        }
        let magnitude = self.module.call(Op::FAbs, a.ty, &[a]);
        self.compare_with(Predicate::OEQ, magnitude, infinity(a.ty))
    }

    pub(super) fn fraction(&mut self, inst: &Inst) -> Value {
        if inst.ty != ir::Type::F64 {
            return self.intrinsic::<1>(Op::Frc, inst);
        }
        let a = self.value(inst.args[0]);
        let floor = self.round_double(Op::RoundNi, a);
        self.module.binary(Binary::Sub, a, floor)
    }

    pub(super) fn round(&mut self, op: Op, inst: &Inst) -> Value {
        if inst.ty == ir::Type::F64 {
            self.round_double(op, self.value(inst.args[0]))
        } else {
            self.intrinsic::<1>(op, inst)
        }
    }

    /// DXIL can't round doubles. Adding 2^52 to a smaller magnitude does, to nearest even, and the other
    /// directions are at most one step from there.
    fn round_double(&mut self, op: Op, a: Value) -> Value {
        let (first_whole, one) = (((1u64 << 52) as f64).to_bits(), 1f64.to_bits());
        let magnitude = self.module.call(Op::FAbs, a.ty, &[a]);
        let shifted = self.with_constant(Binary::Add, magnitude, first_whole);
        let nearest = self.with_constant(Binary::Sub, shifted, first_whole);
        let is_small = self.compare_with(Predicate::OLT, magnitude, first_whole);
        let nearest = self.module.select(is_small, nearest, magnitude);
        let mut whole = if op == Op::RoundZ { nearest } else { self.with_sign_of(nearest, a) };
        if op != Op::RoundNe {
            let (overshot, step) =
                if op == Op::RoundPi { (Predicate::OLT, Binary::Add) } else { (Predicate::OGT, Binary::Sub) };
            let overshot = self.module.compare(overshot, whole, if op == Op::RoundZ { magnitude } else { a });
            let stepped = self.with_constant(step, whole, one);
            whole = self.module.select(overshot, stepped, whole);
        }
        // A result of zero keeps the operand's sign.
        if matches!(op, Op::RoundZ | Op::RoundPi) { self.with_sign_of(whole, a) } else { whole }
    }

    /// A double with its sign bit set if that of `signed` is.
    fn with_sign_of(&mut self, value: Value, signed: Value) -> Value {
        let ([low, high], [_, signed_high]) = (self.split(value), self.split(signed));
        let sign = self.with_constant(Binary::And, signed_high, sign_bit(Type::I32));
        let high = self.module.binary(Binary::Or, high, sign);
        self.merge([low, high], Type::F64)
    }

    pub(super) fn dot(&mut self, inst: &Inst) -> Value {
        let (lanes, mut arguments) = (inst.args[0].ty().lanes(), [Value::default(); 8]);
        arguments[..lanes].copy_from_slice(self.lanes(inst.args[0]));
        arguments[lanes..2 * lanes].copy_from_slice(self.lanes(inst.args[1]));
        let op = [Op::Dot2, Op::Dot2, Op::Dot3, Op::Dot4][lanes - 1];
        self.module.call(op, arguments[0].ty, &arguments[..2 * lanes])
    }

    /// Another width: by `widen` if that is wider.
    pub(super) fn resize(&mut self, a: Value, to: Type, widen: Cast) -> Value {
        match to.bits().cmp(&a.ty.bits()) {
            std::cmp::Ordering::Less => {
                self.module.cast(if to.is_float() { Cast::FpTrunc } else { Cast::Trunc }, a, to)
            }
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.module.cast(widen, a, to),
        }
    }

    /// The same bits as the type `to` of the same width.
    #[inline]
    pub(super) fn reinterpret(&mut self, a: Value, to: Type) -> Value {
        if a.ty == to {
            return a;
        }
        match self.module.constants.bits(a) {
            Some(bits) => self.module.constants.scalar(to, bits),
            None => self.module.cast(Cast::Bits, a, to),
        }
    }

    /// The low and the high half of a 64- or 32-bit value. A double needs no 64-bit integers for it.
    pub(super) fn split(&mut self, a: Value) -> [Value; 2] {
        if a.ty == Type::F64 {
            let halves = self.module.call(Op::SplitDouble, a.ty, &[a]);
            return [0, 1].map(|half| self.module.extract(halves, half, Type::I32));
        }
        let (whole, half) = (self.reinterpret(a, Type::integer(a.ty.bits())), Type::integer(a.ty.bits() / 2));
        let high = self.shifted_down(whole, half.bits());
        [whole, high].map(|part| self.module.cast(Cast::Trunc, part, half))
    }

    /// The inverse of [`Self::split`].
    pub(super) fn merge(&mut self, halves: [Value; 2], to: Type) -> Value {
        let (whole, half) = (Type::integer(to.bits()), Type::integer(to.bits() / 2));
        let halves = halves.map(|part| self.reinterpret(part, half));
        if to == Type::F64 {
            return self.module.call(Op::MakeDouble, to, &halves);
        }
        let [low, high] = halves.map(|part| self.module.cast(Cast::ZExt, part, whole));
        let high = self.with_constant(Binary::Shl, high, half.bits().into());
        let merged = self.module.binary(Binary::Or, low, high);
        self.reinterpret(merged, to)
    }

    #[inline]
    pub(super) fn bitcast(&mut self, a: ir::Value, to: ir::Type) -> Value {
        if a.ty().lanes() == 1 && to.lanes() == 1 {
            return self.reinterpret(self.value(a), scalar_type(to));
        }
        self.bitcast_vector(a, to)
    }

    fn bitcast_vector(&mut self, a: ir::Value, to: ir::Type) -> Value {
        let element = scalar_type(to);
        let mut parts = smallvec::SmallVec::<[Value; 4]>::from_slice(self.lanes(a));
        while parts.len() < to.lanes() {
            parts = parts.iter().flat_map(|&part| self.split(part)).collect();
        }
        while parts.len() > to.lanes() {
            let ty = if parts.len() == 2 * to.lanes() { element } else { Type::I32 };
            parts = parts.as_chunks().0.iter().map(|&pair| self.merge(pair, ty)).collect();
        }
        self.map_lanes(to, |this, lane| this.reinterpret(parts[lane], element))
    }
}
