//! `LDC`: constant loads with a computed offset or slot.

use std::ops::Range;

use super::Translator;
use crate::error::Result;
use crate::frontend::maxwell::isa::{AccessSize, ConstantMode, Ldc};
use crate::ir::{ConstantAddress, Opcode, Region, Type, Value, expr};

/// The slots that `LDC.ISL` reaches.
const LIMITED_SLOTS: u8 = 14;

/// The conditions under which a register's value picks each of some slots.
pub(super) struct Picks {
    slots: Range<u8>,
    segment: Value,
    conditions: [Value; ConstantAddress::SLOTS],
    region: Region,
}

impl Translator<'_> {
    pub(super) fn ldc(&mut self, ldc: Ldc) -> Result<()> {
        let (base, bytes) = (self.reg(ldc.base()), ldc.size().bytes());
        let slots = if ldc.mode() == ConstantMode::SegmentedLimited {
            LIMITED_SLOTS
        } else {
            ConstantAddress::SLOTS as u8
        };
        let is_fixed = ldc.mode() == ConstantMode::Fixed;
        if is_fixed && ldc.slot() >= slots {
            return Err(self.unsupported("a constant buffer slot above 17"));
        }
        // A displacement from 32 KiB up looks negative, and must wrap around. A mask keeps drivers from merging loads.
        let wraps = !is_fixed || ldc.offset() < 0;
        if !wraps && bytes == 4 && !base.is_constant() {
            let word = self.ir.load_constant_after(ldc.slot().into(), base, ldc.offset() as u32);
            self.set_reg(ldc.dest(), word);
            return Ok(());
        }
        let mut offset = expr!(self.ir, iadd(base, u32({ ldc.offset() as u32 })));
        let segment = (!is_fixed).then_some(if ldc.mode() == ConstantMode::Linear { offset } else { base });
        // An index into an array of buffers often leaves the place in each the same.
        if let Some(known) =
            segment.and_then(|_| self.ir.code.low_bits(offset).remainder(ConstantAddress::BUFFER_SIZE))
        {
            offset = self.ir.u32(known);
        }
        let is_aligned = bytes <= 4 || self.ir.code.low_bits(offset).zeros() >= bytes.ilog2();
        let mask = if wraps { ConstantAddress::BUFFER_SIZE - 1 } else { u32::MAX };
        let first = expr!(self.ir, and(offset, u32({ if is_aligned { mask } else { mask & !(bytes - 1) } })));
        for position in 0..ldc.size().words() {
            let word_offset = expr!(self.ir, iadd(first, u32({ 4 * u32::from(position) })));
            let word = match segment {
                None => self.constant_at(ldc.slot(), word_offset),
                Some(segment) => self.constant_in_segment(ldc.slot()..slots, segment, word_offset),
            };
            let value = self.part_of_word(word, offset, ldc.size());
            self.set_reg(ldc.dest().offset(position), value);
        }
        Ok(())
    }

    fn constant_at(&mut self, slot: u8, offset: Value) -> Value {
        match self.ir.as_constant(offset).map(u16::try_from) {
            Some(Ok(offset)) => self.constant_word(ConstantAddress { slot, offset: offset & !3 }),
            Some(Err(_)) => self.ir.u32(0),
            None => self.ir.load_constant_indexed(slot.into(), offset).view(Type::U32),
        }
    }

    /// A word of the slot that the high half of `segment` picks from `slots`, or zero past their end.
    fn constant_in_segment(&mut self, slots: Range<u8>, segment: Value, offset: Value) -> Value {
        let picks = self.picks(slots.clone(), segment);
        let (ty, mut word) = (self.stage().constant_type(), self.ir.u32(0));
        for (slot, is_picked) in slots.zip(picks).filter(|&(_, is_picked)| is_picked != Value::NONE) {
            let candidate = self.constant_at(slot, offset);
            word = self.ir.tentative(Opcode::Select, ty, 0, [is_picked, candidate.view(ty), word.view(ty)]);
        }
        word.view(Type::U32)
    }

    /// Whether `segment` picks each of `slots`, for those that it can. The words of a vector share the answer.
    fn picks(&mut self, slots: Range<u8>, segment: Value) -> [Value; ConstantAddress::SLOTS] {
        if let Some(last) = &self.picks
            && (&last.slots, last.segment) == (&slots, segment)
            && self.ir.is_open(last.region)
        {
            return last.conditions;
        }
        let (picked, mut conditions) =
            (expr!(self.ir, ushr(segment, 16)), [Value::NONE; ConstantAddress::SLOTS]);
        for ((index, slot), condition) in (0..).zip(slots.clone()).zip(&mut conditions) {
            let is_picked = expr!(self.ir, equal(picked, u32(index)));
            // Each slot that may be read costs the host a binding, so those known to be empty are left out.
            if self.ir.as_constant(is_picked) != Some(0) && self.guest.constant_buffer_size(slot) != Some(0) {
                *condition = is_picked;
            }
        }
        self.picks = Some(Picks { slots, segment, conditions, region: self.ir.region() });
        conditions
    }

    /// The byte or half of `word` that an access at `offset` covers, extended; or all of it.
    fn part_of_word(&mut self, word: Value, offset: Value, size: AccessSize) -> Value {
        if size.bytes() >= 4 {
            return word;
        }
        let position = expr!(self.ir, shl(and(offset, u32({ 4 - size.bytes() })), 3));
        let count = self.ir.u32(8 * size.bytes());
        if size.is_signed() {
            self.ir.sbit_extract(word, position, count)
        } else {
            self.ir.ubit_extract(word, position, count)
        }
    }
}
