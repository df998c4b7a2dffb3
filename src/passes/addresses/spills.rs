//! The words that a program stores in local and shared memory, where a pointer may wait.

use std::ops::Range;

use crate::ir::{Access, Code, Inst, Opcode, Space, Value};

/// A word of local or shared memory, at a value plus a constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Slot {
    pub is_shared: bool,
    base: u32,
    offset: u32,
}

impl Slot {
    /// Where a load or store has its `word`, unless that is in a buffer.
    pub fn of(access: &Inst, word: u8, code: &Code) -> Option<Self> {
        let is_shared = match access.immediate::<Access>().space {
            Space::Local => false,
            Space::Shared => true,
            Space::Storage(_) | Space::Global => return None,
        };
        let address = access.args[0];
        let (base, offset) = match code[address] {
            _ if address.is_constant() => (Value::NONE, code.constant(address)),
            Inst { opcode: Opcode::IAdd, args: [base, offset, _], .. } if offset.is_constant() => {
                (base, code.constant(offset))
            }
            _ => (address, None),
        };
        let offset = (offset.unwrap_or(0) as u32).wrapping_add(4 * u32::from(word));
        Some(Self { is_shared, base: base.index() as u32, offset })
    }
}

/// One word of one store.
#[derive(Clone, Copy, Debug)]
pub struct Spill {
    pub value: Value,
    pub word: u8,
    slot: Slot,
    index: usize,
    /// Where the outermost loop around the store starts, or else its own index. No load before that can see it.
    seen_from: usize,
    /// Whether the store stands outside all constructs.
    is_certain: bool,
}

/// The list of spills, by slot and then in the program's order. Queries give positions in it.
#[derive(Debug, Default)]
pub struct Spills {
    list: Vec<Spill>,
    is_listed: bool,
}

impl Spills {
    pub fn clear(&mut self) {
        self.list.clear();
        self.is_listed = false;
    }

    /// Makes the list, the first time that it is wanted.
    pub fn collect(&mut self, code: &Code) {
        if std::mem::replace(&mut self.is_listed, true) {
            return;
        }
        let (mut depth, mut loops, mut loop_start) = (0usize, 0usize, 0);
        for (index, inst) in code.insts().iter().enumerate() {
            match inst.opcode {
                Opcode::If | Opcode::Block => depth += 1,
                Opcode::EndIf | Opcode::EndBlock => depth -= 1,
                Opcode::Loop => {
                    (loop_start, loops) = (if loops == 0 { index } else { loop_start }, loops + 1)
                }
                Opcode::EndLoop => loops -= 1,
                Opcode::Store => {
                    let (value, is_certain) = (inst.args[1], depth + loops == 0);
                    let seen_from = if loops == 0 { index } else { loop_start };
                    self.list.extend((0..value.ty().lanes() as u8).filter_map(|word| {
                        Some(Spill {
                            value,
                            word,
                            slot: Slot::of(inst, word, code)?,
                            index,
                            seen_from,
                            is_certain,
                        })
                    }));
                }
                _ => {}
            }
        }
        self.list.sort_unstable_by_key(|spill| (spill.slot, spill.index));
    }

    pub fn get(&self, position: usize) -> Spill {
        self.list[position]
    }

    /// The spills to `slot`.
    pub fn to_slot(&self, slot: Slot) -> Range<usize> {
        self.list.partition_point(|spill| spill.slot < slot)
            ..self.list.partition_point(|spill| spill.slot <= slot)
    }

    /// The spills to all of shared or of local memory.
    pub fn to_memory(&self, is_shared: bool) -> Range<usize> {
        let first_shared = self.list.partition_point(|spill| !spill.slot.is_shared);
        if is_shared { first_shared..self.list.len() } else { 0..first_shared }
    }

    /// The spill that a load of `slot` at `index` sees on every path, if that is plain. Compilers reuse slots.
    pub fn only_one_seen(&self, slot: Slot, index: usize) -> Option<Spill> {
        let spills = &self.list[self.to_slot(slot)];
        let (earlier, later) = spills.split_at(spills.partition_point(|spill| spill.index < index));
        earlier
            .last()
            .copied()
            .filter(|last| last.is_certain && later.first().is_none_or(|next| next.seen_from > index))
    }
}
