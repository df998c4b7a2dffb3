//! Does 64-bit atomic operations a word at a time.
//!
//! Sums and bitwise operations leave the right value in memory in whatever order their halves arrive. That is exact
//! in a shader that uses only one of them and ignores what they return. Anything else is an approximation.

use crate::error::{Error, Result};
use crate::host::{Approximations, Capabilities, Host};
use crate::info::{Info, Usage};
use crate::ir::{Access, AtomicOp, Builder, Inst, Opcode, Program, Space, Type, Value, expr};
use crate::passes::{Old, Rewrite};

/// Whether the operations on each kind of memory are split.
pub struct Split {
    shared: bool,
    storage: bool,
    global: bool,
}

impl Split {
    pub fn if_needed(program: &Program, info: &Info, host: &Host) -> Result<Option<Self>> {
        if !info.types.contains(Type::U64) {
            return Ok(None);
        }
        let is_dxil = host.is_direct3d();
        let in_buffers = host.has(Capabilities::INT64 | Capabilities::STORAGE_ATOMICS64);
        let in_storage = in_buffers && (is_dxil || host.has(Capabilities::ALIASED_DESCRIPTORS));
        let in_shared = host.has(Capabilities::INT64 | Capabilities::SHARED_ATOMICS64)
            && (is_dxil || host.has_shared_layout());
        let is_wide = |usage: Usage| usage.contains(Usage::ATOMIC64);
        let pass = Self {
            shared: !in_shared && is_wide(info.shared_memory),
            storage: !in_storage && info.storage_buffers.iter().any(|buffer| is_wide(buffer.usage)),
            global: !in_buffers && is_wide(info.global_memory),
        };
        if !(pass.shared || pass.storage || pass.global) {
            Ok(None)
        } else if host.approximations.contains(Approximations::SPLIT_ATOMICS64) || pass.is_exact(program) {
            Ok(Some(pass))
        } else {
            Err(Error::HostLacks("64-bit atomic operations"))
        }
    }

    fn splits(&self, inst: &Inst) -> bool {
        matches!((inst.opcode, inst.ty), (Opcode::Atomic | Opcode::CompareSwap, Type::U64))
            && match inst.immediate::<Access>().space {
                Space::Local => true,
                Space::Shared => self.shared,
                Space::Storage(_) => self.storage,
                Space::Global => self.global,
            }
    }

    fn is_exact(&self, program: &Program) -> bool {
        use AtomicOp::{Add, And, Or, Xor};
        let code = program.code();
        let mut first = None;
        program.body().all(|(_, inst)| {
            let operation = inst.immediate::<Access>().atomic;
            let commutes = inst.opcode == Opcode::Atomic && matches!(operation, Add | And | Or | Xor);
            (!self.splits(inst) || commutes && *first.get_or_insert(operation) == operation)
                && !code.operands(inst).iter().any(|&operand| self.splits(&code[operand]))
        })
    }
}

impl Rewrite for Split {
    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        if !self.splits(old.inst) {
            return Ok(old.copy(ir));
        }
        let access: Access = old.inst.immediate();
        let (value, expected, address) = match super::first_operands(old) {
            [value, expected, address] if old.inst.opcode == Opcode::CompareSwap => {
                (value, Some(expected), address)
            }
            [value, address, _] => (value, None, address),
        };
        let [low_address, high_address] = [0, 4].map(|offset| word_address(ir, address, offset));
        let choose = match access.atomic {
            _ if expected.is_some() => None,
            AtomicOp::SMin => Some(Opcode::SMin),
            AtomicOp::SMax => Some(Opcode::SMax),
            AtomicOp::UMin => Some(Opcode::UMin),
            AtomicOp::UMax => Some(Opcode::UMax),
            _ => {
                let [low, mut high] = ir.words_of(value);
                let old_low = ir.atomic(access, low, low_address);
                if access.atomic == AtomicOp::Add {
                    high = expr!(ir, iadd(high, one_if({ Type::U32 }, uless(iadd(old_low, low), low))));
                }
                return Ok(expr!(ir, join_words({ Type::U64 }, old_low, atomic(access, high, high_address))));
            }
        };
        let plain = Access { coherent: true, ..Access::new(access.space) };
        let before = expr!(ir, bitcast({ Type::U64 }, load({ Type::U32.vector(2) }, plain, low_address)));
        let after = match choose {
            Some(opcode) => ir.instruction(opcode, Type::U64, 0, &[before, value]),
            None => expr!(ir, select(equal(before, { expected.unwrap_or_default() }), value, before)),
        };
        // A thread that changes nothing must not undo another's change.
        expr!(ir, begin_if(logical_not(equal(after, before))));
        expr!(ir, store(plain, low_address, bitcast({ Type::U32.vector(2) }, after)));
        ir.end_if();
        Ok(before)
    }
}

/// The address `offset` bytes into the aligned 64 bits at `address`.
fn word_address(ir: &mut Builder, address: Value, offset: u32) -> Value {
    let low = expr!(ir, or(and(extract(address, { 0 }), u32({ !7 })), u32(offset)));
    if address.ty().lanes() == 1 {
        return low;
    }
    let high = ir.extract(address, 1);
    ir.construct(&[low, high])
}
