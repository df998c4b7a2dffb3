//! Reads of constant buffers, and accesses to local, shared and guest memory.

use std::ops::Range;

use super::group::{Group, Vector, scalar};
use super::memory::Memory;
use crate::ir::eval::{Certainty, Scalar};
use crate::ir::{Access, AtomicOp, ConstantAddress, Inst, Opcode, Space, Value, Width};

/// One component of an access.
#[derive(Clone, Copy)]
struct Place {
    space: Space,
    thread: usize,
    address: Scalar,
    size: u64,
}

impl Group<'_> {
    pub fn constant(&self, address: ConstantAddress) -> Scalar {
        let buffer = &self.machine.constants[usize::from(address.slot)];
        let byte = |position| buffer.get(usize::from(address.offset) + position).copied().unwrap_or(0);
        Scalar::exact(u32::from_le_bytes([0, 1, 2, 3].map(byte)).into())
    }

    pub fn storage_base(&self, address: u64) -> u64 {
        address - address % u64::from(self.machine.storage_alignment.max(1))
    }

    /// Runs a load, a store or an atomic operation, whose operands have the given `vectors`.
    pub fn access(&mut self, inst: &Inst, operands: &[Value], vectors: [Vector; 4], thread: usize) -> Vector {
        let Access { space, width, atomic, .. } = inst.immediate();
        let is_store = inst.opcode == Opcode::Store;
        let (ty, [low, high, ..]) =
            if is_store { (operands[1].ty(), vectors[0]) } else { (inst.ty, vectors[operands.len() - 1]) };
        let size = match width {
            Width::Byte => 1,
            Width::Short => 2,
            Width::Full => u64::from(ty.bits() / 8),
        };
        let high = if space == Space::Global { high } else { Scalar::exact(0) };
        let place = |component: usize| {
            let bits = (high.bits << 32 | low.bits & !(size - 1)).wrapping_add(size * component as u64);
            Place { space, thread, size, address: Scalar { bits, ..low }.at_most(high.certainty) }
        };
        if is_store {
            (0..ty.lanes()).for_each(|component| self.store(place(component), vectors[1][component]));
            return Vector::default();
        }
        if inst.opcode == Opcode::Load {
            return std::array::from_fn(|component| self.load(place(component)));
        }
        let (old, value, expected) = (self.load(place(0)), vectors[0][0], vectors[1][0]);
        let new = match inst.opcode {
            Opcode::Atomic => {
                combining_opcode(atomic).map_or(value, |opcode| self.arithmetic(opcode, ty, [old, value]))
            }
            _ => if old.bits == expected.bits { value } else { old }
                .at_most(old.certainty)
                .at_most(expected.certainty),
        };
        self.store(place(0), new);
        scalar(if self.outputs[thread].is_demoted { Scalar::UNSPECIFIED } else { old })
    }

    /// Outside all memory, a load gives a zero that is not to be relied on.
    fn load(&mut self, place: Place) -> Scalar {
        let outside = Scalar::exact(0).at_most(Certainty::Unspecified);
        self.find(place)
            .map_or(outside, |(memory, range)| memory.load(range))
            .at_most(place.address.certainty)
    }

    /// Outside all memory, a store is dropped. Another host may put it elsewhere in the same space.
    fn store(&mut self, place: Place, value: Scalar) {
        if self.outputs[place.thread].is_demoted && place.space != Space::Local {
            return;
        }
        self.steer(place.address);
        match self.find(place) {
            Some((memory, range)) => memory.store(range, value),
            None => self.machine.certainty = Certainty::Unspecified,
        }
    }

    fn find(&mut self, Place { space, thread, address, size }: Place) -> Option<(&mut Memory, Range<usize>)> {
        let program = self.plan.program;
        let (memory, offset) = match space {
            Space::Local => {
                let fresh = || Memory::unspecified(program.layout().local_memory_size);
                (self.local[thread].get_or_insert_with(fresh), address.bits)
            }
            Space::Shared => (&mut self.shared, address.bits),
            Space::Global => self.region(address.bits)?,
            Space::Storage(buffer) => {
                let descriptor = program.resources().storage_buffers[usize::from(buffer)].descriptor;
                let start = self.constant(descriptor.plus(4)).bits << 32 | self.constant(descriptor).bits;
                self.region(self.storage_base(start).wrapping_add(address.bits))?
            }
        };
        memory.range(offset, size).map(|range| (memory, range))
    }

    fn region(&mut self, address: u64) -> Option<(&mut Memory, u64)> {
        self.machine.memory.range_mut(..=address).next_back().map(|(start, memory)| (memory, address - start))
    }
}

fn combining_opcode(operation: AtomicOp) -> Option<Opcode> {
    Some(match operation {
        AtomicOp::Add => Opcode::IAdd,
        AtomicOp::SMin => Opcode::SMin,
        AtomicOp::SMax => Opcode::SMax,
        AtomicOp::UMin => Opcode::UMin,
        AtomicOp::UMax => Opcode::UMax,
        AtomicOp::And => Opcode::And,
        AtomicOp::Or => Opcode::Or,
        AtomicOp::Xor => Opcode::Xor,
        AtomicOp::Exchange => return None,
    })
}
