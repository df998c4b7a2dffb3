//! Folds what only the end of the program allows.
//!
//! Inside a loop, a register that was set before it is a phi until the loop's end shows that it never changes. The
//! few instructions for which that matters are noted, and changed in place.

use super::Translator;
use crate::ir::{Inst, Opcode, Value, eval};

const REMEMBERED: usize = 64;

/// The instructions to look at again.
pub(super) struct Revisits {
    noted: [Value; REMEMBERED],
    count: usize,
    /// The index from which every instruction is looked at.
    all_from: Option<usize>,
}

impl Default for Revisits {
    fn default() -> Self {
        Self { noted: [Value::NONE; REMEMBERED], count: 0, all_from: None }
    }
}

impl Revisits {
    pub fn note(&mut self, value: Value) {
        match self.noted.get_mut(self.count) {
            Some(place) => (*place, self.count) = (value, self.count + 1),
            None => self.note_all_from(value),
        }
    }

    pub fn note_all_from(&mut self, value: Value) {
        self.all_from = Some(self.all_from.unwrap_or(usize::MAX).min(value.index()));
    }
}

impl Translator<'_> {
    pub(super) fn revisit(&mut self) {
        for position in 0..self.revisits.count {
            self.fold_in_place(self.revisits.noted[position].index());
        }
        let end = self.ir.code.insts.len();
        (self.revisits.all_from.unwrap_or(end)..end).for_each(|index| self.fold_in_place(index));
    }

    #[inline]
    fn fold_in_place(&mut self, index: usize) {
        let simpler = match self.ir.code.insts[index].opcode {
            Opcode::FMul | Opcode::FFma => self.without_perspective_pair(&self.ir.code.insts[index]),
            Opcode::SBitExtract => self.constant_field(self.ir.code.insts[index]),
            _ => None,
        };
        if let Some(simpler) = simpler {
            self.ir.code.insts[index] = simpler;
        }
    }

    /// A texel offset that turned out to be constant.
    fn constant_field(&mut self, inst: Inst) -> Option<Inst> {
        let [word, position, width] = inst.args.map(|operand| self.ir.as_constant(self.ir.resolve(operand)));
        let bits = eval::fold(inst.opcode, inst.ty, inst.ty, inst.imm, &[word?, position?, width?])?;
        Some(Inst::new(Opcode::Alias, inst.ty, 0, [self.ir.constant(inst.ty, bits)]))
    }
}
