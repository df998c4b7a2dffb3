//! The state of a group of threads, and the instructions that are not control flow.

use super::control::Plan;
use super::lanes::Lanes;
use super::{Certainty, Fault, Inputs, Machine, Memory, Outputs, Scalar};
use crate::ir::eval::Operation;
use crate::ir::{ConstantAddress, Inst, Opcode, SystemValue, Type, Value};

/// A value of any type. Components that its type lacks mean nothing.
pub(super) type Vector = [Scalar; 4];

pub(super) fn scalar(value: Scalar) -> Vector {
    [value; 4]
}

/// One thread of a group.
#[derive(Clone, Copy)]
pub(super) struct Thread {
    pub index: usize,
    pub lane: usize,
}

pub(super) struct Group<'a> {
    pub machine: &'a mut Machine,
    pub plan: &'a Plan<'a>,
    pub inputs: &'a [Inputs],
    pub outputs: Vec<Outputs>,
    pub shared: Memory,
    /// Each thread's local memory, which is made when it is first used.
    pub local: Vec<Option<Memory>>,
    /// For each value that was computed, its components, thread after thread.
    values: Vec<Vec<Scalar>>,
}

impl<'a> Group<'a> {
    pub fn new(machine: &'a mut Machine, plan: &'a Plan, inputs: &'a [Inputs]) -> Self {
        Self {
            machine,
            plan,
            inputs,
            outputs: vec![Outputs::default(); inputs.len()],
            shared: Memory::unspecified(plan.program.layout().shared_memory_size),
            local: vec![None; inputs.len()],
            values: vec![Vec::new(); plan.program.code().insts().len()],
        }
    }

    /// A thread's value. An absent operand reads as zero.
    pub fn read(&self, value: Value, thread: usize) -> Vector {
        if let Some(bits) = self.plan.program.code().constant(value) {
            return scalar(Scalar::exact(bits));
        }
        let (lanes, mut vector) = (value.ty().lanes(), Vector::default());
        if let Some(components) = self.values[value.index()].get(thread * lanes..(thread + 1) * lanes) {
            vector[..lanes].copy_from_slice(components);
        }
        vector
    }

    pub fn write(&mut self, value: Value, thread: usize, vector: Vector) {
        let (ty, lanes) = (value.ty(), value.ty().lanes());
        let components = &mut self.values[value.index()];
        components.resize(self.inputs.len() * lanes, Scalar::UNSPECIFIED);
        for (component, result) in components[thread * lanes..][..lanes].iter_mut().zip(vector) {
            *component = Scalar { bits: result.bits & ty.mask(), ..result };
        }
    }

    /// The bits of a value that decides which way the run goes, or where it writes.
    pub fn steer(&mut self, value: Scalar) -> u64 {
        self.machine.certainty = self.machine.certainty.max(value.certainty);
        value.bits
    }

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

    fn operation(&self, opcode: Opcode, result: Type, operand: Type, imm: u32) -> Operation {
        let layout = self.plan.program.layout();
        let denormals = [layout.denormals16, layout.denormals32, self.machine.denormals64];
        Operation { opcode, result, operand, imm, denormals }
    }

    /// An operation whose operands and result are all of type `ty`.
    pub fn arithmetic(&self, opcode: Opcode, ty: Type, operands: [Scalar; 2]) -> Scalar {
        evaluate(self.operation(opcode, ty, ty, 0), &operands).unwrap_or(Scalar::UNSPECIFIED)
    }

    /// Hosts may add the products in any order, and fuse them.
    fn dot(&self, ty: Type, a: Vector, b: Vector) -> Scalar {
        let products =
            (0..ty.lanes()).map(|lane| self.arithmetic(Opcode::FMul, ty.scalar(), [a[lane], b[lane]]));
        let sum = products.reduce(|sum, product| self.arithmetic(Opcode::FAdd, ty.scalar(), [sum, product]));
        sum.unwrap_or_default().at_most(Certainty::Ideal)
    }
}

/// The result of arithmetic, which is no more certain than the operands that it depends on.
fn evaluate(operation: Operation, operands: &[Scalar]) -> Option<Scalar> {
    let bits: [u64; 4] =
        std::array::from_fn(|position| operands.get(position).map_or(0, |operand| operand.bits));
    let result = operation.evaluate(&bits)?;
    let either_is = |bits| operands[..2].contains(&Scalar::exact(bits));
    Some(match operation.opcode {
        Opcode::Select => operands[if bits[0] == 0 { 2 } else { 1 }].at_most(operands[0].certainty),
        Opcode::LogicalAnd | Opcode::And if either_is(0) => result,
        Opcode::LogicalOr | Opcode::Or if either_is(operation.result.mask()) => result,
        _ => operands.iter().fold(result, |result, operand| result.at_most(operand.certainty)),
    })
}

/// The bits of a `from` as a `to`.
pub(super) fn regroup(vector: Vector, from: Type, to: Type) -> Vector {
    let mut result = Vector::default();
    for bit in (0..to.bits() * to.lanes() as u32).step_by(16) {
        let source = vector[(bit / from.bits()) as usize];
        let target = &mut result[(bit / to.bits()) as usize];
        target.bits |= (source.bits >> (bit % from.bits()) & 0xffff) << (bit % to.bits());
        *target = target.at_most(source.certainty);
    }
    result
}
