//! Finds the buffer behind a global address at run time, for hosts without device addresses.

use smallvec::SmallVec;

use super::{Tracer, global_operand};
use crate::error::{Error, Result};
use crate::ir::{
    Access, Builder, Code, ConstantAddress, Immediate, Opcode, Program, StorageBuffer, Type, Value, expr,
};
use crate::passes::rewrite::{Old, Rewrite};
use crate::passes::vectors::VectorVariable;

/// Added to the distance from a buffer whose size says that the address is past its end. No buffer is as large.
const PAST_THE_END: u32 = 1 << 31;

type Candidates = SmallVec<[StorageBuffer; 32]>;

/// Replaces each global access with one for each buffer that its address may lie in.
///
/// The candidates are the address's origins if the trace found them all. Otherwise they include every buffer that
/// the program binds and the API's whole table. An address below all of them reads as zero and is not written to.
pub struct Search<'a> {
    tracer: &'a mut Tracer,
    known: Candidates,
}

impl<'a> Search<'a> {
    /// Traces the global addresses of `program`.
    pub fn new(program: &Program, tracer: &'a mut Tracer) -> Self {
        let (code, layout) = (program.code(), program.layout());
        tracer.clear();
        for address in global_addresses(code) {
            tracer.ask_pair(address);
        }
        tracer.solve(code, layout);
        let mut known = Candidates::new();
        let is_lost = |address| {
            let traced = tracer.ask_pair(address);
            !tracer.is_complete(traced)
        };
        if global_addresses(code).any(is_lost) {
            add_new(
                &mut known,
                program.resources().storage_buffers.iter().copied().chain(layout.descriptors()),
            );
            for address in global_addresses(code) {
                let traced = tracer.ask_pair(address);
                add_new(&mut known, tracer.origins(traced));
            }
        }
        Self { tracer, known }
    }
}

fn global_addresses(code: &Code) -> impl Iterator<Item = Value> {
    code.insts().iter().filter_map(|inst| Some(inst.args[global_operand(inst)?]))
}

fn add_new(list: &mut Candidates, buffers: impl Iterator<Item = StorageBuffer>) {
    for buffer in buffers {
        if !list.contains(&buffer) {
            list.push(buffer);
        }
    }
}

impl Rewrite for Search<'_> {
    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        let Some(position) = global_operand(old.inst) else { return Ok(old.copy(ir)) };
        let traced = self.tracer.ask_pair(old.inst.args[position]);
        let origins: Candidates = self.tracer.origins(traced).collect();
        let is_complete = self.tracer.is_complete(traced);
        let candidates = if is_complete { &origins } else { &self.known };
        if candidates.is_empty() {
            return Err(Error::HostLacks("device addresses, for a pointer that no descriptor is known for"));
        }
        let address = [0, 1].map(|word| ir.extract(old.operands[position], word));
        let evident = if is_complete { evident_choice(ir, address) } else { None };
        let choice = evident.unwrap_or_else(|| nearest(ir, candidates, address));

        let ty = old.inst.ty;
        let result = VectorVariable::declare(ir, ty);
        let mut operands = SmallVec::<[Value; 3]>::from_slice(old.operands);
        for &buffer in candidates {
            expr!(ir, begin_if(equal(choice, u32({ buffer.descriptor.pack() }))));
            operands[position] = expr!(ir, isub({ address[0] }, bound_base(buffer)));
            let access = Access { space: ir.storage_buffer(buffer), ..old.inst.immediate() };
            let value = ir.instruction(old.inst.opcode, ty, access.pack(), &operands);
            result.set(ir, value);
            ir.end_if();
        }
        ir.status()?;
        Ok(result.get(ir))
    }
}

/// The packed place of the descriptor that an address comes from, where the program itself picks it.
fn evident_choice(ir: &mut Builder, address: [Value; 2]) -> Option<Value> {
    if let Some((condition, buffers)) = ir.evident_choice(address) {
        let [a, b] = buffers.map(|buffer| buffer.descriptor.pack());
        return Some(expr!(ir, select(condition, u32(a), u32(b))));
    }
    let pointer = ir.without_offsets(address[1]);
    // An element of an array, loaded alone or with its row.
    let (load, word) = match ir.matches(pointer, Opcode::Extract) {
        Some([row]) => (row, ir.def(pointer).imm),
        None => (pointer, 0),
    };
    let [offset] = ir.matches(load, Opcode::LoadConstantIndexed)?;
    let first = ConstantAddress { slot: ir.def(load).imm as u8, offset: 0 }.pack();
    Some(expr!(ir, iadd(offset, u32({ (first + 4 * word).wrapping_sub(4) }))))
}

/// The packed place of the descriptor of the candidate that holds the address, or all ones.
///
/// A bare pointer has no size after it, so sizes only rank the candidates: the nearest start below the address wins,
/// first among those whose size covers it.
fn nearest(ir: &mut Builder, candidates: &[StorageBuffer], [low, high]: [Value; 2]) -> Value {
    let (penalty, none) = (ir.u32(PAST_THE_END), ir.u32(u32::MAX));
    let (mut choice, mut least) = (none, none);
    for buffer in candidates {
        let [start_low, start_high, size] =
            [0, 4, 8].map(|bytes| ir.load_constant(buffer.descriptor.plus(bytes)).view(Type::U32));
        let distance = ir.isub(low, start_low);
        let fits_a_word = expr!(ir, equal(isub(high, start_high), select(uless(low, start_low), 1, 0)));
        let is_near = expr!(ir, logical_and(fits_a_word, uless(distance, penalty)));
        let rank = expr!(ir, select(uless(distance, size), distance, or(distance, penalty)));
        let wins = expr!(ir, logical_and(is_near, uless(rank, least)));
        (choice, least) = (
            expr!(ir, select(wins, u32({ buffer.descriptor.pack() }), choice)),
            ir.select(wins, rank, least),
        );
    }
    choice
}
