//! `LDC`: constant loads with a computed offset or slot.

use super::Translator;
use crate::error::Result;
use crate::frontend::maxwell::isa::{AccessSize, ConstantMode, Ldc};
use crate::ir::{ConstantAddress, Relation, Type, Value};

/// The slots that `LDC.ISL` reaches.
const LIMITED_SLOTS: u8 = 14;

impl Translator<'_> {
    pub(super) fn ldc(&mut self, ldc: Ldc) -> Result<()> {
        let (base, displacement) = (self.reg(ldc.base()), self.ir.u32(ldc.offset() as u32));
        let offset = self.ir.iadd(base, displacement);
        let (segment, slots) = match ldc.mode() {
            ConstantMode::Fixed => (None, ConstantAddress::SLOTS as u8),
            ConstantMode::Linear => (Some(offset), ConstantAddress::SLOTS as u8),
            ConstantMode::Segmented => (Some(base), ConstantAddress::SLOTS as u8),
            ConstantMode::SegmentedLimited => (Some(base), LIMITED_SLOTS),
        };
        if segment.is_none() && ldc.slot() >= slots {
            return Err(self.unsupported("a constant buffer slot above 17"));
        }
        let aligned = self.ir.u32(ConstantAddress::BUFFER_SIZE - ldc.size().bytes().max(4));
        let first = self.ir.and(offset, aligned);
        for position in 0..ldc.size().words() {
            let step = self.ir.u32(4 * u32::from(position));
            let word_offset = self.ir.iadd(first, step);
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
        match self.ir.as_constant(offset) {
            Some(offset) => self.constant_word(ConstantAddress { slot, offset: offset as u16 }),
            None => self.ir.load_constant_indexed(slot.into(), offset).view(Type::U32),
        }
    }

    /// A word of the slot that the high half of `segment` picks from `slots`, or zero past their end.
    fn constant_in_segment(&mut self, slots: std::ops::Range<u8>, segment: Value, offset: Value) -> Value {
        let half = self.ir.u32(16);
        let picked = self.ir.ushr(segment, half);
        let mut word = self.ir.u32(0);
        for (index, slot) in (0..).zip(slots) {
            let index = self.ir.u32(index);
            let is_picked = self.ir.ucompare(Relation::EQUAL, picked, index);
            // Each slot that may be read costs the host a binding, so those known to be empty are left out.
            if self.ir.as_constant(is_picked) != Some(0) && self.guest.constant_buffer_size(slot) != Some(0) {
                let candidate = self.constant_at(slot, offset);
                word = self.ir.select(is_picked, candidate, word);
            }
        }
        word
    }

    /// The byte or half of `word` that an access at `offset` covers, extended; or all of it.
    fn part_of_word(&mut self, word: Value, offset: Value, size: AccessSize) -> Value {
        if size.bytes() >= 4 {
            return word;
        }
        let [mask, three, count] = [4 - size.bytes(), 3, 8 * size.bytes()].map(|bits| self.ir.u32(bits));
        let byte = self.ir.and(offset, mask);
        let position = self.ir.shl(byte, three);
        if size.is_signed() {
            self.ir.sbit_extract(word, position, count)
        } else {
            self.ir.ubit_extract(word, position, count)
        }
    }
}
