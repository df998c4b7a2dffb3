//! The condition code: its zero, sign, carry and overflow flags.
//!
//! Most flags are never read, so an instruction leaves only the words that they follow from, and the test that
//! wants a flag builds it.

use super::{Translator, U32};
use crate::frontend::maxwell::isa::{ConditionCode, Reg};
use crate::frontend::maxwell::translate::state::{CARRIES, FLAGS};
use crate::ir::{Builder, Relation, Value, expr};

/// What an instruction leaves in the condition code.
#[derive(Clone, Copy)]
pub(super) struct Flags {
    /// The zero flag is set if this word is 0.
    pub zero: Value,
    /// The sign flag is this word's top bit.
    pub sign: Value,
    /// The overflow flag is set if the top bits of both differ from the sign flag.
    pub terms: [Value; 2],
    /// The carry flag, and the second carry that only `IADD3` has.
    pub carries: [Value; 2],
}

impl Flags {
    /// The flags that describe a word, with neither carry nor overflow.
    pub fn of(ir: &mut Builder, word: Value) -> Self {
        Self { zero: word, sign: word, terms: [word; 2], carries: [ir.bool(false); 2] }
    }

    /// The zero, sign, carry and overflow flags, given as Booleans.
    pub fn from_bits(ir: &mut Builder, [zero, sign, carry, overflow]: [Value; 4]) -> Self {
        let sign = ir.all_ones_if(sign);
        Self {
            zero: expr!(ir, select(zero, 0, 1)),
            sign,
            terms: [expr!(ir, xor(sign, all_ones_if(overflow))); 2],
            carries: [carry, ir.bool(false)],
        }
    }

    pub fn is_zero(self, ir: &mut Builder) -> Value {
        ir.is_zero(self.zero)
    }

    pub fn is_negative(self, ir: &mut Builder) -> Value {
        ir.is_negative(self.sign)
    }

    pub fn overflows(self, ir: &mut Builder) -> Value {
        let [a, b] = self.terms.map(|term| ir.xor(term, self.sign));
        expr!(ir, is_negative(and(a, b)))
    }

    /// The inverse of [`from_bits`](Self::from_bits).
    pub fn bits(self, ir: &mut Builder) -> [Value; 4] {
        [self.is_zero(ir), self.is_negative(ir), self.carries[0], self.overflows(ir)]
    }
}

impl Translator<'_> {
    pub(super) fn flags(&mut self) -> Flags {
        let [zero, sign, a, b] = [0, 1, 2, 3].map(|index| self.ir.get(FLAGS.plus(index)));
        Flags { zero, sign, terms: [a, b], carries: [0, 1].map(|index| self.carry(index)) }
    }

    /// One of [`Flags::carries`].
    #[inline]
    pub(super) fn carry(&mut self, index: u32) -> Value {
        self.ir.get(CARRIES.plus(index))
    }

    /// Replaces the condition code. In an `extended` instruction, the zero flag covers the lower words too.
    #[inline(never)]
    pub(super) fn set_flags(&mut self, flags: Flags, extended: bool) {
        let Flags { zero, sign, terms: [a, b], carries: [carry, second_carry] } = flags;
        let zero = if extended { expr!(self.ir, or(get(FLAGS), zero)) } else { zero };
        let [zero, sign, a, b] = [zero, sign, a, b].map(|word| word.view(U32));
        self.ir.assign_all(FLAGS, [zero, sign, a, b, carry, second_carry]);
    }

    /// Sets the flags that describe a word.
    pub(super) fn set_flags_of(&mut self, word: Value, extended: bool) {
        let flags = Flags::of(self.ir, word);
        self.set_flags(flags, extended);
    }

    /// Writes an integer result, and the flags that describe it if `sets_cc`.
    #[inline]
    pub(super) fn write_integer(&mut self, dest: Reg, word: Value, sets_cc: bool) {
        self.set_reg(dest, word);
        if sets_cc {
            self.set_flags_of(word, false);
        }
    }

    /// Sets the flags that describe a float. A NaN is both zero and negative.
    #[cold]
    pub(super) fn set_float_flags(&mut self, float: Value) {
        let (zero, clear) = (self.ir.constant(float.ty(), 0), self.ir.bool(false));
        let [is_zero, is_negative] = [Relation::EQUAL, Relation::LESS]
            .map(|relation| self.ir.fcompare(relation | Relation::UNORDERED, float, zero));
        let flags = Flags::from_bits(self.ir, [is_zero, is_negative, clear, clear]);
        self.set_flags(flags, false);
    }

    /// Whether the condition code meets `condition`.
    #[inline]
    pub fn test_flags(&mut self, condition: ConditionCode) -> Value {
        if condition == ConditionCode::True { self.ir.bool(true) } else { self.read_flags(condition) }
    }

    fn read_flags(&mut self, condition: ConditionCode) -> Value {
        use ConditionCode::*;
        let (flags, ir) = (self.flags(), &mut *self.ir);
        let (zero, sign, carry) = (flags.is_zero(ir), flags.is_negative(ir), flags.carries[0]);
        let holds = match condition {
            // Nothing is culled before the host clips, so a primitive is neither accepted nor rejected outright.
            CsmTa | CsmTr | FcsmTa | FcsmTr | CsmMx | FcsmMx | False | True => ir.bool(false),
            Lt | Geu => expr!(ir, logical_xor(logical_and(sign, logical_not(zero)), { flags.overflows(ir) })),
            Eq | Neu => expr!(ir, logical_and(zero, logical_not(sign))),
            Le | Gtu => expr!(ir, logical_xor(sign, logical_or(zero, { flags.overflows(ir) }))),
            Leu | Gt => expr!(ir, logical_or(logical_xor(sign, { flags.overflows(ir) }), zero)),
            Equ | Ne => zero,
            Ltu | Ge => expr!(ir, logical_xor(sign, { flags.overflows(ir) })),
            Nan | Num => ir.logical_and(sign, zero),
            Oft | Off => flags.overflows(ir),
            Hs | Lo => carry,
            Sft | Sff => sign,
            Hi | Ls => expr!(ir, logical_and(carry, logical_not(zero))),
            Rle | Rgt => ir.logical_or(sign, zero),
        };
        match condition {
            CsmMx | FcsmMx | True | Geu | Neu | Gtu | Gt | Ne | Ge | Num | Off | Lo | Sff | Ls | Rgt => {
                ir.logical_not(holds)
            }
            _ => holds,
        }
    }
}
