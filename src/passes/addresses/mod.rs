//! Turns guest addresses into offsets in storage buffers.
//!
//! An address that comes from one descriptor is bound to it: as it is built where that is evident, and else here.
//! Any other stays global: a host with device addresses follows it as it is, and for the rest it is [searched
//! for](Search) among the known descriptors.

mod guards;
mod search;
mod spills;
mod trace;

use self::guards::Guards;
use self::search::Search;
use self::trace::{Traced, Tracer};
use super::Unit;
use crate::error::Result;
use crate::guest::GuestState;
use crate::ir::{Access, Builder, Immediate, Inst, Opcode, Space, StorageBuffer, Type, Value};

/// The pass that binds addresses, and its memory.
#[derive(Debug, Default)]
pub struct Addresses {
    tracer: Tracer,
    guards: Guards,
    /// The addresses that take a trace, each with the words to trace.
    pending: Vec<(Value, [Value; 2])>,
    questions: Vec<Traced>,
}

impl Addresses {
    /// Binds each [`Builder::global_address`] that comes from one descriptor, in place. The body must have ended.
    pub fn bind(&mut self, ir: &mut Builder, guest: &mut dyn GuestState) {
        if ir.global_addresses.is_empty() {
            return;
        }
        self.pending.clear();
        for position in 0..ir.global_addresses.len() {
            let address = ir.global_addresses[position];
            let [low, high, _] = ir.code[address].args;
            match ir.evident_origin([low, high]) {
                Some(buffer) => bind_to(ir, address, buffer),
                None => self.pending.push((address, [low, high])),
            }
        }
        if !self.pending.is_empty() {
            self.trace_pending(ir, guest);
        }
        ir.share_hoisted_constants();
    }

    #[inline(never)]
    fn trace_pending(&mut self, ir: &mut Builder, guest: &mut dyn GuestState) {
        self.guards.narrow(ir, &mut self.pending);
        self.tracer.clear();
        self.questions.clear();
        self.questions.extend(self.pending.iter().map(|&(_, words)| self.tracer.ask(ir, words)));
        self.tracer.solve(&ir.code, &ir.layout);
        let mut needs_search = false;
        for position in 0..self.pending.len() {
            match self.tracer.only_origin(self.questions[position]) {
                Some(buffer) => bind_to(ir, self.pending[position].0, buffer),
                None => needs_search = true,
            }
        }
        // Each candidate of a search costs a binding, so the table ends where its constant buffer does.
        if let Some(table) = ir.layout.descriptor_table.filter(|_| needs_search)
            && let Some(size) = guest.constant_buffer_size(table.slot)
        {
            let count = size.saturating_sub(table.offset.into()).div_ceil(16).max(1);
            ir.layout.descriptor_count = count.min(ir.layout.descriptor_count.into()) as u8;
        }
    }
}

/// Turns `address` into an offset in `buffer`, and its access into one of that buffer.
fn bind_to(ir: &mut Builder, address: Value, buffer: StorageBuffer) {
    let (space, computed) = (ir.storage_buffer(buffer), ir.offset_in(buffer, ir.code[address].args[0]));
    let [offset, access, ..] = &mut ir.code.insts[address.index()..] else { return };
    // An access that can't be reached is gone.
    if let Some(operand) = address_operand(access.opcode).filter(|&operand| access.args[operand] == address) {
        *offset = computed;
        access.args[operand] = address.view(Type::U32);
        access.imm = Access { space, ..access.immediate() }.pack();
    }
}

/// Replaces the global accesses that remain with a search of the storage buffers.
pub fn search(unit: &mut Unit) -> Result<()> {
    let mut tracer = std::mem::take(&mut unit.passes.addresses.tracer);
    let result = unit.rewrite(Search::new(unit.program(), &mut tracer));
    unit.passes.addresses.tracer = tracer;
    result
}

/// Which operand of an access to memory is its address.
const fn address_operand(opcode: Opcode) -> Option<usize> {
    match opcode {
        Opcode::Load | Opcode::Store => Some(0),
        Opcode::Atomic => Some(1),
        Opcode::CompareSwap => Some(2),
        _ => None,
    }
}

/// The position of the address among the operands of `inst`, if it accesses global memory.
fn global_operand(inst: &Inst) -> Option<usize> {
    address_operand(inst.opcode).filter(|_| inst.immediate::<Access>().space == Space::Global)
}
