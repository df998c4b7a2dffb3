//! Moves between registers, predicates and flags.

use smallvec::SmallVec;

use super::Translator;
use super::flags::Flags;
use crate::frontend::maxwell::isa::{Instruction, Mov, P2r, Pred, R2p, Sel, decode, guard};
use crate::ir::{SystemValue, Value, expr};

const ALL_LANES: u8 = 0xf;

impl Translator<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn mov(&mut self, i: Mov) {
        let mut value = self.operand(i.b());
        if i.lanes() != ALL_LANES {
            value = self.in_quad_lanes(i, value);
        }
        self.set_reg(i.dest(), value);
    }

    /// Makes a select of `word` if it is a move, as most guarded instructions are. An `if` costs five times as much.
    #[inline(never)]
    pub(in crate::frontend::maxwell) fn guarded_move(&mut self, word: u64) -> bool {
        let Ok(Instruction::Mov(i)) = decode(word) else { return false };
        let condition = self.pred(guard(word));
        // An `if` on a constant leaves out what never runs, and so what it would be refused for.
        if condition.is_constant() {
            return false;
        }
        let old = self.reg(i.dest());
        self.mov(i);
        let new = self.reg(i.dest());
        let chosen = self.ir.select(condition, new, old);
        self.set_reg(i.dest(), chosen);
        true
    }

    /// `value` in the lanes of the quad that take part, and the old value in the others.
    #[cold]
    fn in_quad_lanes(&mut self, i: Mov, value: Value) -> Value {
        let (old, ir) = (self.reg(i.dest()), &mut *self.ir);
        let lane = expr!(ir, and(system_value({ SystemValue::LaneId }), 3));
        expr!(ir, select(is_zero(and(ushr(u32({ i.lanes().into() }), lane), 1)), old, value))
    }

    pub(super) fn sel(&mut self, i: Sel) {
        let (condition, a, b) = (self.pred(i.pred()), self.reg(i.a()), self.operand(i.b()));
        let result = self.ir.select(condition, a, b);
        self.set_reg(i.dest(), result);
    }

    pub(super) fn p2r(&mut self, i: P2r) {
        let (a, mask, bits) = (self.reg(i.a()), self.operand(i.mask()), self.status_bits(i.flags()));
        let (ir, offset) = (&mut *self.ir, 8 * u32::from(i.byte()));
        let mask = expr!(ir, shl(and(mask, 0xff), u32(offset)));
        let kept = expr!(ir, and(a, not(mask)));
        let result = bits.into_iter().zip(offset..).fold(kept, |result, (bit, position)| {
            expr!(ir, or(result, select(bit, and(mask, u32({ 1 << position })), 0)))
        });
        self.set_reg(i.dest(), result);
    }

    pub(super) fn r2p(&mut self, i: R2p) {
        let (a, mask, mut bits) = (self.reg(i.a()), self.operand(i.mask()), self.status_bits(i.flags()));
        for (bit, position) in bits.iter_mut().zip(0..) {
            let new = expr!(self.ir, is_nonzero(and(a, u32({ 1 << (8 * i.byte() + position) }))));
            *bit = expr!(self.ir, select(is_zero(and(mask, u32({ 1 << position }))), { *bit }, new));
        }
        if let Ok(bits) = bits[..].try_into() {
            let flags = Flags::from_bits(self.ir, bits);
            self.set_flags(flags, false);
        } else {
            bits.into_iter()
                .zip(0..)
                .for_each(|(bit, index)| self.set_pred(Pred { index, negated: false }, bit));
        }
    }

    /// The four flags, or the seven predicates.
    fn status_bits(&mut self, flags: bool) -> SmallVec<[Value; 7]> {
        if flags {
            self.flags().bits(self.ir).into_iter().collect()
        } else {
            (0..Pred::TRUE.index).map(|index| self.pred(Pred { index, negated: false })).collect()
        }
    }
}
