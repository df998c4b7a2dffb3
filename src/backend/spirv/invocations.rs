//! Instructions that involve other invocations or change this one: barriers, subgroups and demotion.

use spirv::{BuiltIn, Capability, MemorySemantics as Semantics, Op, Scope as SpirvScope};

use super::module::Id;
use super::{Writer, id};
use crate::host::Capabilities;
use crate::ir::{Inst, Opcode, Scope, Stage, Type};

impl Writer<'_> {
    pub(super) fn barrier(&mut self) {
        self.flush_outputs();
        let semantics = self.ordered_memory();
        let scope = match self.layout.stage {
            Stage::Compute => SpirvScope::Workgroup,
            // The barrier itself orders a control shader's outputs, and that stage has no workgroup memory scope.
            Stage::TessControl if semantics.is_empty() => SpirvScope::Invocation,
            Stage::TessControl => SpirvScope::Device,
            _ => return self.refuse("a barrier outside a compute or tessellation control shader"),
        };
        let operands = [SpirvScope::Workgroup as u32, scope as u32, semantics.bits()];
        let operands = operands.map(|operand| self.module.u32(operand));
        self.module.body.push(Op::ControlBarrier, operands);
    }

    pub(super) fn memory_barrier(&mut self, scope: Scope) {
        let semantics = self.ordered_memory();
        if semantics.is_empty() {
            return;
        }
        let in_group = scope == Scope::Workgroup && self.layout.stage == Stage::Compute;
        let scope = if in_group { SpirvScope::Workgroup } else { SpirvScope::Device };
        let operands = [scope as u32, semantics.bits()].map(|operand| self.module.u32(operand));
        self.module.body.push(Op::MemoryBarrier, operands);
    }

    /// The semantics that order each kind of memory through which this shader's threads can talk.
    fn ordered_memory(&self) -> Semantics {
        let info = self.info;
        let mut semantics = Semantics::empty();
        semantics.set(Semantics::WORKGROUP_MEMORY, info.shared_memory_size != 0);
        semantics.set(Semantics::UNIFORM_MEMORY, self.memory.writes_buffers);
        semantics.set(Semantics::IMAGE_MEMORY, info.images.iter().any(|image| image.usage.writes()));
        semantics.set(Semantics::ACQUIRE_RELEASE, !semantics.is_empty());
        semantics
    }

    pub(super) fn subgroup(&mut self, result: Id, inst: &Inst) {
        let (ty, scope) = (self.module.ty(inst.ty), self.module.u32(SpirvScope::Subgroup as u32));
        let [value, lane, _] = inst.args.map(id);
        let (op, second) = match inst.opcode {
            Opcode::VoteAll => (Op::GroupNonUniformAll, None),
            Opcode::VoteAny => (Op::GroupNonUniformAny, None),
            Opcode::Ballot => (Op::GroupNonUniformBallot, None),
            Opcode::Shuffle => (Op::GroupNonUniformShuffle, Some(lane)),
            Opcode::QuadSwap => {
                (Op::GroupNonUniformQuadSwap, Some(self.module.u32(inst.imm.clamp(1, 3) - 1)))
            }
            _ => (Op::GroupNonUniformQuadBroadcast, Some(self.module.u32(inst.imm % 4))),
        };
        self.module.body.push_list(op, [ty, result, scope, value], second.as_slice());
    }

    pub(super) fn demote(&mut self, marker: Id) {
        if self.following(marker, Opcode::Return).next().is_some() && !self.host.has(Capabilities::DEMOTE) {
            self.flush_outputs();
            return self.terminate(Op::Kill, []);
        }
        self.module.require(Capability::DemoteToHelperInvocation);
        self.module.body.push(Op::DemoteToHelperInvocation, []);
    }

    pub(super) fn is_helper(&mut self, result: Id) {
        let boolean = self.module.ty(Type::BOOL);
        if self.host.has(Capabilities::DEMOTE) {
            self.module.require(Capability::DemoteToHelperInvocation);
            self.module.define(result, Op::IsHelperInvocationEXT, boolean, []);
        } else {
            let variable = self.builtin_input(BuiltIn::HelperInvocation, Type::BOOL);
            self.module.define(result, Op::Load, boolean, [variable]);
        }
    }
}
