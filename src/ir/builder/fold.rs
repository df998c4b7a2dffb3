//! Folding: constants through [`eval`], and identities that hold exactly.
//!
//! A rule builds only simpler instructions than it was given, and looks at a bounded number of definitions.

use super::Builder;
use crate::ir::{Inst, Opcode, Relation, Type, Value, eval, expr};

/// Whether an instruction can fold although some operand is not a constant.
pub(super) const fn has_rules(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        Select
            | LogicalAnd
            | LogicalOr
            | LogicalXor
            | LogicalNot
            | IAdd
            | ISub
            | IMul
            | INeg
            | SAbs
            | UMin
            | And
            | Or
            | Xor
            | Not
            | Shl
            | UShr
            | SShr
            | UBitExtract
            | SBitExtract
            | SCompare
            | UCompare
            | FNeg
            | FAbs
            | FCompare
            | SignedToFloat
            | UnsignedToFloat
            | FConvert
            | UConvert
            | SConvert
    )
}

impl Builder {
    /// Appends the simplest form of a pure instruction.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn fold(&mut self, mut inst: Inst) -> Value {
        if let Some(simpler) = self.simplify(&mut inst) { simpler } else { self.number(inst) }
    }

    /// Appends a pure instruction on well-typed operands that is likely to end up dead, and so is not worth
    /// folding or numbering. One that starts with a constant, or has 0 as its second operand, is folded all the same.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn tentative<const N: usize>(
        &mut self,
        opcode: Opcode,
        ty: Type,
        imm: u32,
        operands: [Value; N],
    ) -> Value {
        if operands[0].is_constant() || self.as_constant(operands[1]) == Some(0) {
            return self.instruction(opcode, ty, imm, &{ operands });
        }
        self.unfolded(opcode, ty, imm, operands)
    }

    /// The same for one that is known to have nothing to fold.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn unfolded<const N: usize>(
        &mut self,
        opcode: Opcode,
        ty: Type,
        imm: u32,
        operands: [Value; N],
    ) -> Value {
        let inst = self.code.make_from(opcode, ty, imm, &operands);
        self.code.push(inst)
    }

    /// The result of an instruction, if its operands are all constants and it can be worked out exactly.
    pub(super) fn evaluate(
        &mut self,
        opcode: Opcode,
        ty: Type,
        imm: u32,
        operands: &[Value],
    ) -> Option<Value> {
        let (first, mut bits) = (operands.first().filter(|_| opcode.is_arithmetic())?, [0; 4]);
        let bits = bits.get_mut(..operands.len())?;
        for (bits, &operand) in bits.iter_mut().zip(operands) {
            *bits = self.as_constant(operand)?;
        }
        let result = eval::fold(opcode, ty, first.ty(), imm, bits)?;
        Some(self.constant(ty, result))
    }

    /// A simpler value for `inst`, which is otherwise left in its canonical form.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn simplify(&mut self, inst: &mut Inst) -> Option<Value> {
        use Opcode::*;
        if matches!(inst.opcode, LogicalAnd | LogicalOr | LogicalXor | IAdd | IMul | And | Or | Xor)
            && inst.args[0].is_constant()
        {
            inst.args.swap(0, 1);
        }
        let [a, b, c] = inst.args;
        match inst.opcode {
            Select => self.simplify_select(a, b, c),
            LogicalAnd | And => self.simplify_and(a, b),
            LogicalOr | Or => match self.as_constant(b) {
                Some(0) => Some(a),
                Some(bits) if bits == a.ty().mask() => Some(b),
                _ if a == b => Some(a),
                _ => self.combine_masks(Self::logical_or, a, b),
            },
            LogicalXor | Xor => match self.as_constant(b) {
                Some(0) => Some(a),
                Some(1) if a.ty() == Type::BOOL => Some(self.logical_not(a)),
                _ if a == b => Some(self.constant(a.ty(), 0)),
                _ => self.combine_masks(Self::logical_xor, a, b),
            },
            LogicalNot | Not | INeg | FNeg => match self.matches(a, inst.opcode) {
                Some([original]) => Some(original),
                None => self.map_constant_choice(inst),
            },
            FAbs => self.matches(a, FNeg).map(|[original]| self.fabs(original)),
            FConvert | UConvert | SConvert => (a.ty() == inst.ty).then_some(a),
            IAdd => self.simplify_add(a, b),
            ISub => self.simplify_subtract(a, b),
            IMul => self.simplify_multiply(a, b),
            SAbs | SignedToFloat | UnsignedToFloat => self.map_constant_choice(inst),
            UMin => (self.possible_bits(a) <= self.as_constant(b)?).then_some(a),
            UShr if self
                .as_constant(b)
                .is_some_and(|count| shift_right(self.possible_bits(a), count) == 0) =>
            {
                Some(self.constant(a.ty(), 0))
            }
            Shl | UShr | SShr => {
                (self.as_constant(b) == Some(0) || self.as_constant(a) == Some(0)).then_some(a)
            }
            UBitExtract | SBitExtract => {
                let field = low_mask(self.as_constant(c)?);
                let bits =
                    self.as_constant(b).map_or(u64::MAX, |offset| shift_right(self.possible_bits(a), offset));
                (bits & field == 0).then(|| self.u32(0)).or_else(|| self.inserted_constant(inst))
            }
            SCompare | UCompare => self.simplify_integer_compare(inst),
            FCompare => {
                let relation: Relation = inst.immediate();
                if relation.is_empty() || relation.is_all() {
                    return Some(self.bool(relation.is_all()));
                }
                self.map_constant_choice(inst)
            }
            _ => None,
        }
    }

    fn simplify_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(holds) = self.as_constant(condition) {
            return Some(if holds != 0 { a } else { b });
        }
        if let Some([inverse]) = self.matches(condition, Opcode::LogicalNot) {
            return Some(self.select(inverse, b, a));
        }
        // Within an arm, the condition is known. Selects on it never nest deeper than this.
        let within = |arm: Value, position: usize| match self.matches::<3>(arm, Opcode::Select) {
            Some(operands) if operands[0] == condition => operands[position].view(arm.ty()),
            _ => arm,
        };
        let (first, second) = (within(a, 1), within(b, 2));
        if first == second {
            return Some(first);
        }
        if (first, second) != (a, b) {
            return Some(self.select(condition, first, second));
        }
        if a.ty() != Type::BOOL {
            return None;
        }
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(1), _) => Some(self.logical_or(condition, b)),
            (_, Some(0)) => Some(self.logical_and(condition, a)),
            (Some(0), _) => Some(expr!(self, logical_and(logical_not(condition), b))),
            (_, Some(1)) => Some(expr!(self, logical_or(logical_not(condition), a))),
            _ => None,
        }
    }

    fn simplify_and(&mut self, a: Value, b: Value) -> Option<Value> {
        let Some(mask) = self.as_constant(b) else {
            if a == b {
                return Some(a);
            }
            // Guests use all ones for true, and AND with it to choose between a value and zero.
            return self.combine_masks(Self::logical_and, a, b).or_else(|| {
                let (condition, value) = [(a, b), (b, a)].into_iter().find_map(|(mask, value)| {
                    let (condition, ones) = self.as_mask(mask)?;
                    (ones == a.ty().mask()).then_some((condition, value))
                })?;
                Some(expr!(self, select(condition, value, constant({ a.ty() }, { 0 }))))
            });
        };
        let (possible, def) = (self.possible_bits(a), *self.def(a));
        if possible & !mask == 0 {
            return Some(a);
        }
        let [first, second, _] = def.args;
        match def.opcode {
            _ if possible & mask == 0 => Some(self.constant(a.ty(), 0)),
            Opcode::And if second.is_constant() => {
                Some(expr!(self, and(first, constant({ a.ty() }, { possible & mask }))))
            }
            Opcode::UShr if second.is_constant() && a.ty() == Type::U32 && (mask + 1).is_power_of_two() => {
                Some(expr!(self, ubit_extract(first, second, u32({ mask.count_ones() }))))
            }
            Opcode::Select => self.map_constant_choice(&Inst::new(Opcode::And, a.ty(), 0, [a, b])),
            _ => None,
        }
    }

    /// A bitwise operation on two words that stand for Booleans in the same way, as its `logical` twin.
    #[inline]
    fn combine_masks(
        &mut self,
        logical: fn(&mut Self, Value, Value) -> Value,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        if [a, b].iter().any(|&mask| self.def(mask).opcode != Opcode::Select) {
            return None;
        }
        let ((first, ones), (second, other_ones)) = (self.as_mask(a)?, self.as_mask(b)?);
        (ones == other_ones).then(|| {
            let condition = logical(self, first, second);
            expr!(self, select(condition, constant({ a.ty() }, ones), constant({ a.ty() }, { 0 })))
        })
    }

    /// For an integer that is either a constant or 0: when it is the constant, and that constant.
    fn as_mask(&mut self, value: Value) -> Option<(Value, u64)> {
        match self.as_constant_choice(value)? {
            (condition, [ones, 0]) => Some((condition, ones)),
            (condition, [0, ones]) => Some((self.logical_not(condition), ones)),
            _ => None,
        }
    }

    fn simplify_multiply(&mut self, a: Value, b: Value) -> Option<Value> {
        match self.as_constant(b) {
            Some(0) => Some(b),
            Some(1) => Some(a),
            Some(_) => None,
            // Moved outward, a negation can merge with a sum.
            None => {
                let (other, negated) = self.beside_negation(a, b)?;
                Some(expr!(self, ineg(imul(other, negated))))
            }
        }
    }

    /// If one of two integers is a negation: the other, and what is negated.
    #[inline(always)]
    fn beside_negation(&self, a: Value, b: Value) -> Option<(Value, Value)> {
        let negated =
            |value| Some(self.def(value)).filter(|def| def.opcode == Opcode::INeg).map(|def| def.args[0]);
        negated(b).map(|original| (a, original)).or_else(|| Some((b, negated(a)?)))
    }

    /// What a bit extraction gives of a constant that was inserted at the same place, as texel offsets are.
    #[inline]
    fn inserted_constant(&mut self, extract: &Inst) -> Option<Value> {
        let [word, offset, count] = extract.args;
        let [_, field, inserted_at, inserted] = self.matches(word, Opcode::BitInsert)?;
        let [bits, count, inserted] = [field, count, inserted].map(|operand| self.as_constant(operand));
        let (bits, count) = bits.zip(count).filter(|_| offset == inserted_at && count <= inserted)?;
        eval::fold(extract.opcode, Type::U32, Type::U32, 0, &[bits, 0, count])
            .map(|bits| self.u32(bits as u32))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn simplify_add(&mut self, a: Value, b: Value) -> Option<Value> {
        let Some(addend) = self.as_constant(b) else {
            // NVIDIA's driver miscompiles this sum, but not the equal OR.
            if self.def(a).args[0] == self.def(b).args[0]
                && (self.swaps_halves(a, b) || self.swaps_halves(b, a))
            {
                return Some(self.or(a, b));
            }
            let (other, negated) = self.beside_negation(a, b)?;
            return Some(self.isub(other, negated));
        };
        if addend == 0 {
            return Some(a);
        }
        let Some([base, earlier]) = self.matches(a, Opcode::IAdd) else {
            return self.map_constant_choice(&Inst::new(Opcode::IAdd, a.ty(), 0, [a, b]));
        };
        let sum = self.as_constant(earlier)?.wrapping_add(addend);
        let sum = self.constant(a.ty(), sum);
        Some(self.iadd(base, sum))
    }

    /// Whether `high` is a word moved up by 16 bits, and `low` has only the 16 bits below that.
    fn swaps_halves(&self, high: Value, low: Value) -> bool {
        self.matches(high, Opcode::Shl).is_some_and(|[_, count]| self.as_constant(count) == Some(16))
            && self.possible_bits(low) <= 0xffff
    }

    fn simplify_subtract(&mut self, a: Value, b: Value) -> Option<Value> {
        if let Some(subtrahend) = self.as_constant(b) {
            let negated = self.constant(a.ty(), subtrahend.wrapping_neg());
            return Some(self.iadd(a, negated));
        }
        if self.as_constant(a) == Some(0) {
            return Some(self.ineg(b));
        }
        match self.matches(a, Opcode::IAdd) {
            Some([first, second]) if first == b => Some(second),
            Some([first, second]) if second == b => Some(first),
            _ => (a == b).then(|| self.constant(a.ty(), 0)),
        }
    }

    fn simplify_integer_compare(&mut self, inst: &mut Inst) -> Option<Value> {
        let mut relation = inst.immediate::<Relation>() - Relation::UNORDERED;
        if inst.args[0].is_constant() {
            inst.args.swap(0, 1);
            relation = relation.swapped();
        }
        inst.imm = relation.bits().into();
        if relation == Relation::EQUAL || relation == Relation::NOT_EQUAL {
            inst.opcode = Opcode::UCompare;
        }
        if relation.is_empty() || relation == !Relation::UNORDERED || inst.args[0] == inst.args[1] {
            return Some(self.bool(relation.contains(Relation::EQUAL)));
        }
        let [a, b, _] = inst.args;
        let bound = self.as_constant(b)?;
        if inst.opcode == Opcode::UCompare {
            if self.possible_bits(a) < bound {
                return Some(self.bool(relation.contains(Relation::LESS)));
            }
            let is_equality = relation == Relation::EQUAL || relation == Relation::NOT_EQUAL;
            if let Inst { opcode: Opcode::ISub | Opcode::Xor, args: [first, second, _], .. } = *self.def(a)
                && is_equality
                && bound == 0
            {
                return Some(self.ucompare(relation, first, second));
            }
        }
        self.map_constant_choice(inst)
    }

    /// The bits that can be set in an integer, as far as its own definition shows.
    #[inline]
    pub(crate) fn possible_bits(&self, value: Value) -> u64 {
        let (def, all) = (self.def(value), value.ty().mask());
        let constant = |position: usize| self.as_constant(def.args[position]);
        let known = match def.opcode {
            Opcode::Constant => Some(def.constant_bits()),
            Opcode::And => constant(1),
            Opcode::Shl => constant(1).map(|count| all & !low_mask(count)),
            Opcode::UShr => constant(1).map(|count| shift_right(all, count)),
            Opcode::UBitExtract => constant(2).map(|count| all & low_mask(count)),
            Opcode::Select => constant(1).zip(constant(2)).map(|(a, b)| a | b),
            _ => None,
        };
        known.unwrap_or(all)
    }

    /// The condition and the arms of a select between two constants.
    pub fn as_constant_choice(&self, value: Value) -> Option<(Value, [u64; 2])> {
        let [condition, a, b] = self.matches(value, Opcode::Select)?;
        Some((condition, [self.as_constant(a)?, self.as_constant(b)?]))
    }

    /// Evaluates `inst` for both arms, if its first operand selects between constants and any second is one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn map_constant_choice(&mut self, inst: &Inst) -> Option<Value> {
        if self.def(inst.args[0]).opcode == Opcode::Select { self.map_arms(*inst) } else { None }
    }

    fn map_arms(&mut self, inst: Inst) -> Option<Value> {
        let [first, second, _] = inst.args;
        let (condition, arms) = self.as_constant_choice(first)?;
        let count = 1 + usize::from(second != Value::NONE);
        let other = if count == 2 { self.as_constant(second)? } else { 0 };
        let [a, b] =
            arms.map(|arm| eval::fold(inst.opcode, inst.ty, first.ty(), inst.imm, &[arm, other][..count]));
        let (a, b) = (self.constant(inst.ty, a?), self.constant(inst.ty, b?));
        Some(self.select(condition, a, b))
    }
}

/// `bits >> count`, for any count.
fn shift_right(bits: u64, count: u64) -> u64 {
    if count < 64 { bits >> count } else { 0 }
}

/// The lowest `count` bits, for any count.
fn low_mask(count: u64) -> u64 {
    if count < 64 { (1 << count) - 1 } else { u64::MAX }
}
