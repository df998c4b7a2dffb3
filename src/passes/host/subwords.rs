//! Turns 8- and 16-bit loads and stores into accesses of the word around them.

use crate::error::Result;
use crate::host::{Capabilities, Host};
use crate::info::{Info, Usage};
use crate::ir::{Access, Builder, Opcode, Space, Type, Value, Width, expr};
use crate::passes::{Old, Rewrite};

const SUBWORDS: Usage = Usage::BYTES.union(Usage::SHORTS);

/// For shared memory and storage buffers, the narrow widths that the host has no access of.
pub struct Widen {
    shared: Usage,
    storage: Usage,
}

impl Widen {
    pub fn if_needed(info: &Info, host: &Host) -> Option<Self> {
        let storage = info.storage_buffers.iter().fold(Usage::empty(), |all, buffer| all | buffer.usage);
        if !(storage | info.shared_memory | info.local_memory | info.global_memory).intersects(SUBWORDS) {
            return None;
        }
        let mut missing = SUBWORDS;
        if !host.is_direct3d() {
            missing.set(Usage::BYTES, !host.has(Capabilities::STORAGE8));
            missing.set(Usage::SHORTS, !host.has(Capabilities::STORAGE16));
        }
        let pass = Self {
            shared: if host.has_shared_layout() { Usage::empty() } else { SUBWORDS },
            storage: if host.has(Capabilities::ALIASED_DESCRIPTORS) { missing } else { SUBWORDS },
        };
        let needed = info.local_memory
            | info.shared_memory & pass.shared
            | storage & pass.storage
            | info.global_memory;
        needed.intersects(SUBWORDS).then_some(pass)
    }
}

impl Rewrite for Widen {
    fn may_change(&self, opcode: Opcode) -> bool {
        matches!(opcode, Opcode::Load | Opcode::Store)
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        let access: Access = old.inst.immediate();
        let (usage, bytes) = match (old.inst.opcode, access.width) {
            (Opcode::Load | Opcode::Store, Width::Byte) => (Usage::BYTES, 1),
            (Opcode::Load | Opcode::Store, Width::Short) => (Usage::SHORTS, 2),
            _ => return Ok(old.copy(ir)),
        };
        let missing = match access.space {
            // SPIR-V casts an address to a pointer to narrow integers only with arithmetic on those.
            Space::Local | Space::Global => SUBWORDS,
            Space::Shared => self.shared,
            Space::Storage(_) => self.storage,
        };
        if !missing.contains(usage) {
            return Ok(old.copy(ir));
        }

        let (whole, address, count) =
            (Access { width: Width::Full, ..access }, old.operands[0], ir.u32(8 * bytes));
        let offset = expr!(ir, shl(and(extract(address, { 0 }), u32({ 4 - bytes })), 3));
        let word = ir.load(Type::U32, whole, address);
        let Some(&value) = old.operands.get(1) else { return Ok(ir.ubit_extract(word, offset, count)) };
        let merge = |ir: &mut Builder, word| ir.bit_insert(word, value, offset, count);
        if access.space == Space::Local {
            let merged = merge(ir, word);
            ir.store(whole, address, merged);
        } else {
            // Other threads may change the word's other bytes meanwhile.
            ir.swap_until_stored(word, |ir, old| {
                expr!(ir, compare_swap(whole, { merge(ir, old) }, old, address))
            });
        }
        Ok(Value::NONE)
    }
}
