//! The state of a group of threads while it runs.

use super::invocation::{Inputs, Outputs};
use super::machine::Machine;
use super::memory::Memory;
use super::plan::Plan;
use crate::ir::eval::{Operation, Scalar};
use crate::ir::{Opcode, Type, Value};

/// A value of any type. Components that its type lacks mean nothing.
pub(super) type Vector = [Scalar; 4];

pub(super) fn scalar(value: Scalar) -> Vector {
    [value; 4]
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

    pub fn operation(&self, opcode: Opcode, result: Type, operand: Type, imm: u32) -> Operation {
        let layout = self.plan.program.layout();
        let denormals = [layout.denormals16, layout.denormals32, self.machine.denormals64];
        Operation { opcode, result, operand, imm, denormals }
    }

    /// An operation whose operands and result are all of type `ty`.
    pub fn arithmetic(&self, opcode: Opcode, ty: Type, operands: [Scalar; 2]) -> Scalar {
        evaluate(self.operation(opcode, ty, ty, 0), &operands).unwrap_or(Scalar::UNSPECIFIED)
    }
}

/// The result of arithmetic, which is no more certain than the operands that it depends on.
pub(super) fn evaluate(operation: Operation, operands: &[Scalar]) -> Option<Scalar> {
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
