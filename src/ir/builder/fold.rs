//! Folding: constants through [`eval`], and identities that hold exactly.
//!
//! A rule builds only simpler instructions than it was given, and looks at a bounded number of definitions.

use super::Builder;
use crate::ir::{Inst, Opcode, Relation, Type, Value, eval};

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

    /// The same for one whose operands are all constants.
    #[inline(never)]
    pub(super) fn fold_constants(&mut self, inst: Inst) -> Value {
        self.evaluate(inst).unwrap_or_else(|| self.fold(inst))
    }

    fn evaluate(&mut self, inst: Inst) -> Option<Value> {
        let operands = self.code.operands(&inst);
        let first = operands.first()?;
        let mut bits = [0; 4];
        bits.iter_mut().zip(operands).for_each(|(bits, &operand)| *bits = self.code[operand].constant_bits());
        let result = eval::fold(inst.opcode, inst.ty, first.ty(), inst.imm, bits.get(..operands.len())?)?;
        Some(self.constant(inst.ty, result))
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
                _ => (a == b).then_some(a),
            },
            LogicalXor | Xor => match self.as_constant(b) {
                Some(0) => Some(a),
                Some(1) if a.ty() == Type::BOOL => Some(self.logical_not(a)),
                _ => (a == b).then(|| self.constant(a.ty(), 0)),
            },
            LogicalNot | Not | INeg | FNeg => match self.matches(a, inst.opcode) {
                Some([original]) => Some(original),
                None => self.map_constant_choice(inst),
            },
            FAbs => self.matches(a, FNeg).map(|[original]| self.fabs(original)),
            FConvert | UConvert | SConvert => (a.ty() == inst.ty).then_some(a),
            IAdd => self.simplify_add(a, b),
            ISub => self.simplify_subtract(a, b),
            IMul => match self.as_constant(b)? {
                0 => Some(b),
                1 => Some(a),
                _ => None,
            },
            Shl | UShr | SShr => {
                (self.as_constant(b) == Some(0) || self.as_constant(a) == Some(0)).then_some(a)
            }
            UBitExtract | SBitExtract => (self.as_constant(c) == Some(0)).then_some(c),
            SCompare | UCompare => self.simplify_integer_compare(inst),
            FCompare => {
                let relation: Relation = inst.immediate();
                (relation.is_empty() || relation.is_all()).then(|| self.bool(relation.is_all()))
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
            (Some(0), Some(1)) => Some(self.logical_not(condition)),
            _ => None,
        }
    }

    fn simplify_and(&mut self, a: Value, b: Value) -> Option<Value> {
        match self.as_constant(b) {
            Some(0) => Some(b),
            Some(bits) if bits == a.ty().mask() => Some(a),
            _ if a == b => Some(a),
            _ if a.ty() == Type::BOOL => None,
            // Guests use all ones for true, and AND with it to choose between a value and zero.
            _ => [(a, b), (b, a)].into_iter().find_map(|(mask, value)| {
                let (condition, [if_true, if_false]) = self.as_constant_choice(mask)?;
                let keep = |builder: &mut Self, bits| match builder.as_constant(value) {
                    Some(other) => Some(builder.constant(a.ty(), bits & other)),
                    None if bits == 0 => Some(builder.constant(a.ty(), 0)),
                    None => (bits == a.ty().mask()).then_some(value),
                };
                let (if_true, if_false) = (keep(self, if_true)?, keep(self, if_false)?);
                Some(self.select(condition, if_true, if_false))
            }),
        }
    }

    fn simplify_add(&mut self, a: Value, b: Value) -> Option<Value> {
        let Some(addend) = self.as_constant(b) else {
            let [(other, [negated])] = [(a, b), (b, a)]
                .into_iter()
                .find_map(|(other, term)| Some([(other, self.matches(term, Opcode::INeg)?)]))?;
            return Some(self.isub(other, negated));
        };
        if addend == 0 {
            return Some(a);
        }
        let [base, earlier] = self.matches(a, Opcode::IAdd)?;
        let sum = self.as_constant(earlier)?.wrapping_add(addend);
        let sum = self.constant(a.ty(), sum);
        Some(self.iadd(base, sum))
    }

    fn simplify_subtract(&mut self, a: Value, b: Value) -> Option<Value> {
        if let Some(subtrahend) = self.as_constant(b) {
            let negated = self.constant(a.ty(), subtrahend.wrapping_neg());
            return Some(self.iadd(a, negated));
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
            Opcode::UShr => constant(1).and_then(|count| all.checked_shr(count as u32)),
            Opcode::UBitExtract => constant(2).map(|count| (1 << count.min(32)) - 1),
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
    fn map_constant_choice(&mut self, inst: &Inst) -> Option<Value> {
        let [first, second, _] = inst.args;
        let count = 1 + usize::from(second != Value::NONE);
        let other = if count == 2 { self.as_constant(second)? } else { 0 };
        let (condition, arms) = self.as_constant_choice(first)?;
        let [a, b] =
            arms.map(|arm| eval::fold(inst.opcode, inst.ty, first.ty(), inst.imm, &[arm, other][..count]));
        let (a, b) = (self.constant(inst.ty, a?), self.constant(inst.ty, b?));
        Some(self.select(condition, a, b))
    }
}
