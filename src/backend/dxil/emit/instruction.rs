//! The DXIL for each opcode of the IR.

use std::ops::Range;

use super::super::module::{Binary, Cast, Type, Value};
use super::super::ops::Op;
use super::flow::Target;
use super::interface::{COVERAGE_WORD, DEPTH_WORD};
use super::{Scratch, Translator, scalar_type};
use crate::ir::{Inst, Opcode};

impl Translator<'_> {
    /// Emits the instructions with these indices: runs of them from templates, and the others one by one.
    pub(super) fn emit_range(&mut self, range: Range<usize>) {
        let (insts, mut index) = (&self.code.insts()[..range.end], range.start);
        while let Some(inst) = insts.get(index) {
            let Scratch { templates, values, .. } = &mut *self.scratch;
            if templates.serve(inst) {
                index = templates.emit_run(self.module, insts, values, index);
            }
            if let Some(inst) = insts.get(index) {
                self.scratch.values[index] = self.instruction(index, inst);
                index += 1;
            }
        }
    }

    /// Makes the constants that the program starts with.
    pub(super) fn emit_constants(&mut self) {
        for (value, inst) in self.job.program.constants() {
            self.scratch.values[value.index()] = self.constant(inst);
        }
    }

    fn constant(&mut self, inst: &Inst) -> Value {
        self.module.constants.scalar(scalar_type(inst.ty), inst.constant_bits())
    }

    /// For instructions that have no result.
    fn effect(&mut self, emit: impl FnOnce(&mut Self)) -> Value {
        emit(self);
        Value::default()
    }

    #[inline(always)]
    fn instruction(&mut self, index: usize, inst: &Inst) -> Value {
        let ([first, ..], ty) = (inst.args, inst.ty);
        match inst.opcode {
            Opcode::Nop => Value::default(),
            Opcode::Alias => self.value(first),
            Opcode::Constant => self.constant(inst),
            Opcode::Phi if index < self.scratch.escapes.emitted => self.scratch.values[index],
            Opcode::Phi => self.phi(inst),
            Opcode::LoopPhi => self.loop_phi(inst),
            Opcode::If => self.effect(|this| this.begin_if(inst)),
            Opcode::Else => self.effect(Self::begin_else),
            Opcode::EndIf => self.effect(Self::end_if),
            Opcode::Block => self.effect(|this| _ = this.open(Target::Block)),
            Opcode::Leave => self.effect(|this| this.exit(Target::Block, inst)),
            Opcode::EndBlock => self.effect(|this| this.close(Target::Block)),
            Opcode::Loop => self.effect(|this| this.begin_loop(index)),
            Opcode::Continue => self.effect(|this| this.exit(Target::LoopBody, inst)),
            Opcode::Break => self.effect(|this| this.exit(Target::Loop, inst)),
            Opcode::Latch => self.effect(|this| this.close(Target::LoopBody)),
            Opcode::EndLoop => self.effect(|this| this.end_loop(index)),
            // The last instruction is outside all control flow, and so has nothing to jump past.
            Opcode::Return if index + 1 == self.code.insts().len() => Value::default(),
            Opcode::Return => self.effect(Self::end_invocation),

            Opcode::Select => self.select(inst),
            Opcode::Bitcast => self.bitcast(first, ty),
            Opcode::Construct => self.map_lanes(ty, |this, lane| this.value(this.code.operands(inst)[lane])),
            Opcode::Extract => self.lanes(first)[inst.imm as usize],

            Opcode::LogicalAnd | Opcode::And => self.binary(Binary::And, inst),
            Opcode::LogicalOr | Opcode::Or => self.binary(Binary::Or, inst),
            Opcode::LogicalXor | Opcode::Xor => self.binary(Binary::Xor, inst),
            Opcode::LogicalNot | Opcode::Not => self.not(inst),
            Opcode::IAdd | Opcode::FAdd => self.binary(Binary::Add, inst),
            Opcode::ISub | Opcode::FSub => self.binary(Binary::Sub, inst),
            Opcode::IMul | Opcode::FMul => self.binary(Binary::Mul, inst),
            Opcode::INeg | Opcode::FNeg => self.negate(inst),
            Opcode::SCompare | Opcode::UCompare | Opcode::FCompare => self.compare(inst),

            Opcode::SMad => self.intrinsic::<3>(Op::IMad, inst),
            Opcode::UMad => self.intrinsic::<3>(Op::UMad, inst),
            Opcode::SMulHigh => self.multiply_high(Op::IMul, inst),
            Opcode::UMulHigh => self.multiply_high(Op::UMul, inst),
            Opcode::UDiv => self.divide(inst),
            Opcode::SAbs => self.magnitude(self.value(first)),
            Opcode::SMin => self.intrinsic::<2>(Op::IMin, inst),
            Opcode::SMax => self.intrinsic::<2>(Op::IMax, inst),
            Opcode::UMin => self.intrinsic::<2>(Op::UMin, inst),
            Opcode::UMax => self.intrinsic::<2>(Op::UMax, inst),
            Opcode::Shl => self.shift(Binary::Shl, inst),
            Opcode::UShr => self.shift(Binary::LShr, inst),
            Opcode::SShr => self.shift(Binary::AShr, inst),
            Opcode::UBitExtract => self.bit_field::<3>(Op::Ubfe, inst),
            Opcode::SBitExtract => self.bit_field::<3>(Op::Ibfe, inst),
            Opcode::BitInsert => self.bit_field::<4>(Op::Bfi, inst),
            Opcode::BitReverse => self.intrinsic::<1>(Op::Bfrev, inst),
            Opcode::BitCount => self.intrinsic::<1>(Op::Countbits, inst),
            Opcode::FindLowestBit => self.call_on::<1>(Op::FirstbitLo, inst),
            Opcode::FindSignedHighestBit => self.highest_bit(Op::FirstbitSHi, inst),
            Opcode::FindUnsignedHighestBit => self.highest_bit(Op::FirstbitHi, inst),

            Opcode::FDiv => self.binary(Binary::Div, inst),
            // A precise `FMad` never fuses, so this one is left to the driver, which fuses where it can.
            Opcode::FFma => {
                self.intrinsic::<3>(if scalar_type(ty) == Type::F64 { Op::Fma } else { Op::FMad }, inst)
            }
            Opcode::FAbs => self.intrinsic::<1>(Op::FAbs, inst),
            Opcode::FMin => self.intrinsic::<2>(Op::FMin, inst),
            Opcode::FMax => self.intrinsic::<2>(Op::FMax, inst),
            Opcode::Saturate => self.intrinsic::<1>(Op::Saturate, inst),
            Opcode::RoundEven => self.round(Op::RoundNe, inst),
            Opcode::Floor => self.round(Op::RoundNi, inst),
            Opcode::Ceil => self.round(Op::RoundPi, inst),
            Opcode::Trunc => self.round(Op::RoundZ, inst),
            Opcode::Frac => self.fraction(inst),
            Opcode::Sqrt => self.intrinsic::<1>(Op::Sqrt, inst),
            Opcode::Rsqrt => self.intrinsic::<1>(Op::Rsqrt, inst),
            Opcode::Exp2 => self.intrinsic::<1>(Op::Exp, inst),
            Opcode::Log2 => self.finite_only(Op::Log, inst),
            Opcode::Sin => self.intrinsic::<1>(Op::Sin, inst),
            Opcode::Cos => self.intrinsic::<1>(Op::Cos, inst),
            Opcode::Tan => self.intrinsic::<1>(Op::Tan, inst),
            Opcode::Asin => self.finite_only(Op::Asin, inst),
            Opcode::Acos => self.finite_only(Op::Acos, inst),
            Opcode::Atan => self.intrinsic::<1>(Op::Atan, inst),
            Opcode::Sinh => self.intrinsic::<1>(Op::Hsin, inst),
            Opcode::Cosh => self.intrinsic::<1>(Op::Hcos, inst),
            Opcode::Tanh => self.intrinsic::<1>(Op::Htan, inst),
            Opcode::Dot => self.dot(inst),
            Opcode::IsNan => self.is_nan(self.value(first)),
            Opcode::IsInf => self.is_infinite(self.value(first)),

            Opcode::FConvert => self.resize(self.value(first), scalar_type(ty), Cast::FpExt),
            Opcode::UConvert => self.resize(self.value(first), scalar_type(ty), Cast::ZExt),
            Opcode::SConvert => self.resize(self.value(first), scalar_type(ty), Cast::SExt),
            Opcode::FloatToSigned => self.module.cast(Cast::FpToSi, self.value(first), scalar_type(ty)),
            Opcode::FloatToUnsigned => self.module.cast(Cast::FpToUi, self.value(first), scalar_type(ty)),
            Opcode::SignedToFloat => self.module.cast(Cast::SiToFp, self.value(first), scalar_type(ty)),
            Opcode::UnsignedToFloat => self.module.cast(Cast::UiToFp, self.value(first), scalar_type(ty)),
            Opcode::UnpackHalf => self.module.call(Op::LegacyF16ToF32, Type::VOID, &[self.value(first)]),
            Opcode::PackHalf => self.module.call(Op::LegacyF32ToF16, Type::VOID, &[self.value(first)]),

            Opcode::LoadAttribute => self.load_attribute(inst),
            Opcode::LoadOutput => self.load_output(inst),
            Opcode::StoreAttribute => self.store_attribute(inst),
            Opcode::LoadAttributeIndexed
            | Opcode::LoadOutputIndexed
            | Opcode::StoreAttributeIndexed
            | Opcode::LoadPatchIndexed
            | Opcode::StorePatchIndexed => self.unsupported("indexed attributes", inst),
            Opcode::InterpolateAtCentroid => self.interpolate(Op::EvalCentroid, inst),
            Opcode::InterpolateAtSample => self.interpolate(Op::EvalSampleIndex, inst),
            Opcode::InterpolateAtOffset => self.interpolate(Op::EvalSnapped, inst),
            Opcode::LoadPatch => self.load_patch(inst.immediate()),
            Opcode::StorePatch => self.effect(|this| this.store_patch(inst.immediate(), this.value(first))),
            Opcode::StoreColor => self.write_output(inst.imm as u8, self.value(first), 0),
            Opcode::StoreDepth => self.write_output(DEPTH_WORD, self.value(first), 0),
            Opcode::StoreSampleMask => self.write_output(COVERAGE_WORD, self.value(first), 0),
            Opcode::SystemValue => self.system_value(inst),
            Opcode::DrawValue => self.draw_value(inst.imm),
            Opcode::EmitVertex => self.emit_vertex(inst.imm as u8 % 4),
            Opcode::EndPrimitive => self.end_primitive(inst.imm as u8 % 4),

            Opcode::Demote => self.demote(),
            Opcode::IsHelper => self.is_helper(),
            // The views are declared as ordered by the rasterizer, which needs no markers.
            Opcode::BeginInterlock | Opcode::EndInterlock => Value::default(),
            Opcode::DdxFine => self.finite_only(Op::DerivFineX, inst),
            Opcode::DdyFine => self.finite_only(Op::DerivFineY, inst),

            Opcode::ConstantRow => self.constant_row(inst),
            Opcode::LoadConstant => self.load_constant(inst),
            Opcode::LoadConstantIndexed => self.load_constant_indexed(inst),
            Opcode::StorageBase | Opcode::StorageSkew => self.with_constant(
                Binary::And,
                self.value(first),
                self.job.host.storage_mask(inst.opcode).into(),
            ),
            Opcode::Load | Opcode::Store | Opcode::Atomic | Opcode::CompareSwap => self.access(inst),
            Opcode::Barrier => self.barrier(None),
            Opcode::MemoryBarrier => self.barrier(Some(inst.immediate())),

            Opcode::VoteAll => self.module.call(Op::WaveAllTrue, Type::VOID, &[self.value(first)]),
            Opcode::VoteAny => self.module.call(Op::WaveAnyTrue, Type::VOID, &[self.value(first)]),
            Opcode::Ballot => {
                let words = self.module.call(Op::WaveActiveBallot, Type::VOID, &[self.value(first)]);
                self.members(words, ty)
            }
            Opcode::Shuffle => self.intrinsic::<2>(Op::WaveReadLaneAt, inst),
            Opcode::QuadSwap | Opcode::QuadBroadcast => self.quad(inst),

            Opcode::Sample => self.sample(inst),
            Opcode::Gather => self.gather(inst),
            Opcode::Fetch => self.fetch(inst),
            Opcode::TextureSize | Opcode::TextureLevels => self.query(inst),
            Opcode::TextureLod => self.level_of_detail(inst),
            Opcode::ImageLoad
            | Opcode::ImageStore
            | Opcode::ImageAtomic
            | Opcode::ImageCompareSwap
            | Opcode::ImageSize => self.image(inst),
        }
    }
}
