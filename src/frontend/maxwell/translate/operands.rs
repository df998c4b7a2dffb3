//! Registers, predicates and constants as operands.

use super::Translator;
use super::state::{PREDICATES, REGISTERS};
use crate::frontend::maxwell::isa::{Operand, Pred, Reg};
use crate::ir::{ConstantAddress, Type, Value};

impl Translator<'_> {
    /// A register as an integer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn reg(&mut self, reg: Reg) -> Value {
        self.ir.get(REGISTERS.plus(reg.0.into()))
    }

    /// A register as a float.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn freg(&mut self, reg: Reg) -> Value {
        self.reg(reg).view(Type::F32)
    }

    /// Writes a 32-bit scalar to a register.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn set_reg(&mut self, reg: Reg, value: Value) {
        if !reg.is_zero() {
            debug_assert!(value.ty().as_integer() == Type::U32 || self.ir.status().is_err());
            self.ir.assign(REGISTERS.plus(reg.0.into()), value.view(Type::U32));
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
        let value = self.ir.get(PREDICATES.plus(pred.index.into()));
        if pred.negated { self.ir.logical_not(value) } else { value }
    }

    #[inline]
    pub fn set_pred(&mut self, pred: Pred, value: Value) {
        if pred.index != Pred::TRUE.index {
            self.ir.assign(PREDICATES.plus(pred.index.into()), value);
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
