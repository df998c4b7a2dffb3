//! Registers, predicates and constants as operands.

use super::Translator;
use crate::frontend::maxwell::isa::{Operand, Pred, Reg};
use crate::ir::{Builder, ConstantAddress, Type, Value, Variable};

/// The variables that hold the guest's state. `RZ` and `PT` have one each, which never changes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Registers {
    general: Variable,
    predicates: Variable,
    /// The result of the last reduction at a barrier.
    pub reduction: Variable,
}

impl Registers {
    pub fn declare(ir: &mut Builder) -> Self {
        let general = ir.variables(Type::U32, 256);
        let predicates = ir.variables(Type::BOOL, 8);
        let always = ir.bool(true);
        ir.set(predicates.plus(Pred::TRUE.index.into()), always);
        [general.plus(Reg::ZERO.0.into()), predicates.plus(Pred::TRUE.index.into())]
            .into_iter()
            .for_each(|variable| ir.freeze(variable));
        Self { general, predicates, reduction: ir.variable(Type::U32) }
    }
}

impl Translator<'_> {
    /// A register as an integer.
    #[inline]
    pub fn reg(&mut self, reg: Reg) -> Value {
        self.ir.get(self.registers.general.plus(reg.0.into()))
    }

    /// A register as a float.
    #[inline]
    pub fn freg(&mut self, reg: Reg) -> Value {
        self.reg(reg).view(Type::F32)
    }

    /// Writes a 32-bit scalar to a register.
    #[inline]
    pub fn set_reg(&mut self, reg: Reg, value: Value) {
        if !reg.is_zero() {
            self.ir.set(self.registers.general.plus(reg.0.into()), value);
        }
    }

    /// A register and the next as one 64-bit scalar.
    pub fn reg_pair(&mut self, reg: Reg, ty: Type) -> Value {
        let (low, high) = (self.reg(reg), self.reg(reg.offset(1)));
        self.ir.join_words(ty, low, high)
    }

    /// Writes 64 bits to a register and the next.
    pub fn set_reg_pair(&mut self, reg: Reg, value: Value) {
        let words = self.ir.bitcast(Type::U32.vector(2), value);
        for position in 0..2 {
            let word = self.ir.extract(words, position.into());
            self.set_reg(reg.offset(position), word);
        }
    }

    #[inline]
    pub fn pred(&mut self, pred: Pred) -> Value {
        let value = self.ir.get(self.registers.predicates.plus(pred.index.into()));
        if pred.negated { self.ir.logical_not(value) } else { value }
    }

    #[inline]
    pub fn set_pred(&mut self, pred: Pred, value: Value) {
        if pred.index != Pred::TRUE.index {
            self.ir.set(self.registers.predicates.plus(pred.index.into()), value);
        }
    }

    /// A register, constant or immediate as an integer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn operand(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Reg(reg) => self.reg(reg),
            Operand::Constant { slot, offset } => self.constant_word(ConstantAddress { slot, offset }),
            Operand::Immediate(bits) => self.ir.u32(bits),
        }
    }

    /// A register, constant or immediate as a float.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn foperand(&mut self, operand: Operand) -> Value {
        self.operand(operand).view(Type::F32)
    }

    /// A word of a constant buffer as an integer.
    pub fn constant_word(&mut self, address: ConstantAddress) -> Value {
        if usize::from(address.slot) >= ConstantAddress::SLOTS {
            self.bad_slot.get_or_insert(self.address);
            return self.ir.u32(0);
        }
        self.ir.load_constant(address).view(Type::U32)
    }
}
