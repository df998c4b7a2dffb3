//! Turns guest addresses into offsets in storage buffers.
//!
//! An address that comes from one descriptor is bound to it after translation. Any other stays global: a host with
//! device addresses follows it as it is, and for the rest it is [searched for](Search) among the known descriptors.

mod guards;
mod search;
mod trace;

use self::guards::Guards;
use self::search::Search;
use self::trace::{Traced, Tracer};
use super::Unit;
use crate::error::Result;
use crate::ir::{Access, Builder, Immediate, Inst, Opcode, Space, StorageBuffer, Type, Value};

/// The pass that binds addresses, and its memory.
#[derive(Debug, Default)]
pub struct Addresses {
    tracer: Tracer,
    guards: Guards,
    /// What is traced for each address, low word first.
    words: Vec<[Value; 2]>,
    questions: Vec<Traced>,
}

impl Addresses {
    /// Binds each [`Builder::global_address`] that comes from one descriptor, in place. The body must have ended.
    pub fn bind(&mut self, ir: &mut Builder) {
        let Some(&first) = ir.global_addresses.first() else { return };
        self.words.clear();
        let words_of = |&address: &Value| [0, 1].map(|word| ir.code[address].args[word]);
        self.words.extend(ir.global_addresses.iter().map(words_of));
        self.trace(ir);
        if self.questions.iter().any(|&traced| self.tracer.only_origin(traced).is_none()) {
            self.guards.narrow(ir, &mut self.words);
            self.trace(ir);
        }

        // Each address lies before its accesses, with no other address between.
        let (mut position, mut bound) = (0, None);
        for index in first.index()..ir.body_end.unwrap_or_default() {
            if let Some(&address) = ir.global_addresses.get(position).filter(|next| next.index() == index) {
                bound = self.tracer.only_origin(self.questions[position]).map(|buffer| {
                    let base = bound_base(ir, buffer);
                    ir.code.insts[index] =
                        Inst::new(Opcode::ISub, Type::U32, 0, [ir.code[address].args[0], base]);
                    (address, ir.storage_buffer(buffer))
                });
                position += 1;
            }
            let inst = &mut ir.code.insts[index];
            if let Some(operand) = address_operand(inst.opcode)
                && let Some((address, space)) = bound.filter(|&(address, _)| inst.args[operand] == address)
            {
                inst.args[operand] = address.view(Type::U32);
                inst.imm = Access { space, ..inst.immediate() }.pack();
            }
        }
        ir.share_hoisted_constants();
    }

    fn trace(&mut self, ir: &Builder) {
        self.tracer.clear();
        self.questions.clear();
        self.questions.extend(self.words.iter().map(|&[low, high]| self.tracer.ask([low, ir.resolve(high)])));
        self.tracer.solve(&ir.code, &ir.layout);
    }
}

/// Replaces the global accesses that remain with a search of the storage buffers.
pub fn search(unit: &mut Unit) -> Result<()> {
    let mut tracer = std::mem::take(&mut unit.passes.addresses.tracer);
    let result = unit.rewrite(Search::new(unit.program(), &mut tracer));
    unit.passes.addresses.tracer = tracer;
    result
}

/// The low word of the address at which the renderer binds `buffer`.
fn bound_base(ir: &mut Builder, buffer: StorageBuffer) -> Value {
    let low = ir.load_constant(buffer.descriptor).view(Type::U32);
    ir.storage_base(low)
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
