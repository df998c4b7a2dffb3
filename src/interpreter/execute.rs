//! The instructions that are not control flow.

use super::group::{Group, Vector, evaluate, scalar};
use super::lanes::Lanes;
use super::machine::Fault;
use crate::ir::eval::{Certainty, Scalar};
use crate::ir::{ConstantAddress, Inst, Opcode, SystemValue, Type, Value};

/// One thread of a group.
#[derive(Clone, Copy)]
struct Thread {
    index: usize,
    lane: usize,
}

impl Group<'_> {
    pub fn execute(&mut self, value: Value, inst: &Inst, active: Lanes) -> Result<(), Fault> {
        for (lane, index) in active.iter() {
            let result = self.result(inst, active, Thread { index, lane })?;
            if inst.ty != Type::VOID {
                self.write(value, index, result);
            }
        }
        Ok(())
    }

    fn result(&mut self, inst: &Inst, active: Lanes, thread: Thread) -> Result<Vector, Fault> {
        use Opcode::*;
        let operands = self.plan.program.code().operands(inst);
        let operand = |position: usize| operands.get(position).copied().unwrap_or_default();
        let vectors = [0, 1, 2, 3].map(|position| self.read(operand(position), thread.index));
        let scalars = vectors.map(|vector| vector[0]);
        let word = |bits: u32| Scalar::exact(bits.into());
        Ok(match inst.opcode {
            Construct => scalars,
            Extract => scalar(vectors[0][inst.imm as usize]),
            Bitcast => regroup(vectors[0], operand(0).ty(), inst.ty),
            Dot => scalar(self.dot(operand(0).ty(), vectors[0], vectors[1])),
            ConstantRow => {
                [0, 4, 8, 12].map(|bytes| self.constant(inst.immediate::<ConstantAddress>().plus(bytes)))
            }
            LoadConstant => scalar(vectors[0][inst.immediate::<ConstantAddress>().component() as usize]),
            LoadConstantIndexed => [0, 4, 8, 12].map(|bytes| {
                u16::try_from(scalars[0].bits).map_or(Scalar::UNSPECIFIED, |offset| {
                    let offset = offset & (4 * inst.ty.lanes() as u16).wrapping_neg();
                    self.constant(ConstantAddress { slot: inst.imm as u8, offset }.plus(bytes))
                        .at_most(scalars[0].certainty)
                })
            }),
            StorageSkew => {
                scalar(Scalar { bits: scalars[0].bits - self.storage_base(scalars[0].bits), ..scalars[0] })
            }
            StorageBase => scalar(Scalar { bits: self.storage_base(scalars[0].bits), ..scalars[0] }),
            DrawValue => scalar(word(self.machine.draw_values[inst.imm as usize])),
            Opcode::SystemValue => match inst.immediate() {
                self::SystemValue::LaneId => scalar(word(thread.lane as u32)),
                value => self.inputs[thread.index].system_value(value).map(word),
            },
            Load | Store | Atomic | CompareSwap => self.access(inst, operands, vectors, thread.index),
            // Each instruction takes effect before the next begins, and fragments never overlap.
            MemoryBarrier | BeginInterlock | EndInterlock => Vector::default(),
            VoteAll | VoteAny | Ballot | Shuffle | QuadSwap | QuadBroadcast | DdxFine | DdyFine => {
                self.across_lanes(inst, operands, active, thread.lane)
            }
            opcode => {
                let operation = self.operation(opcode, inst.ty, operand(0).ty(), inst.imm);
                let result =
                    evaluate(operation, &scalars).or_else(|| self.interface(inst, scalars, thread.index));
                scalar(result.ok_or(Fault::Texture(opcode))?)
            }
        })
    }

    /// Hosts may add the products in any order, and fuse them.
    fn dot(&self, ty: Type, a: Vector, b: Vector) -> Scalar {
        let products =
            (0..ty.lanes()).map(|lane| self.arithmetic(Opcode::FMul, ty.scalar(), [a[lane], b[lane]]));
        let sum = products.reduce(|sum, product| self.arithmetic(Opcode::FAdd, ty.scalar(), [sum, product]));
        sum.unwrap_or_default().at_most(Certainty::Ideal)
    }
}

/// The bits of a `from` as a `to`.
fn regroup(vector: Vector, from: Type, to: Type) -> Vector {
    let mut result = Vector::default();
    for bit in (0..to.bits() * to.lanes() as u32).step_by(16) {
        let source = vector[(bit / from.bits()) as usize];
        let target = &mut result[(bit / to.bits()) as usize];
        target.bits |= (source.bits >> (bit % from.bits()) & 0xffff) << (bit % to.bits());
        *target = target.at_most(source.certainty);
    }
    result
}
