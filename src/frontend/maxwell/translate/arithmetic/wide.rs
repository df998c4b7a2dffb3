//! Two words that a carry joins, as one 64-bit operation, which drivers compile to a third fewer instructions.
//!
//! Most carries belong to addresses. Those stay in words, since tracing leaves only the low one.

use super::Translator;
use crate::ir::{Builder, Opcode, Relation, Type, Value};

impl Translator<'_> {
    /// The high word of a sum or difference of data, if `carry` is that of its low words. The register with the low
    /// word of the result gets it from the same operation.
    #[inline]
    pub(super) fn wide_sum(&mut self, terms: [Value; 2], negated: [bool; 2], carry: Value) -> Option<Value> {
        // Addresses fail this test.
        if !is_data(self.ir, terms[1]) {
            return None;
        }
        let subtracts = negated[0] | negated[1];
        let high = if negated[0] { [terms[1], terms[0]] } else { terms };
        let low = low_terms(self.ir, carry, subtracts)?;
        let [a, b] = joined(self.ir, low, high)?;
        let result = if subtracts { self.ir.isub(a, b) } else { self.ir.iadd(a, b) };
        let [low_word, high_word] = self.ir.words_of(result);
        let dest = self.arithmetic.carried_from;
        let held = self.reg(dest);
        let is_held = match subtracts {
            true => self.ir.matches(held, Opcode::ISub) == Some(low),
            false => self.ir.other_operand(held, Opcode::IAdd, low[0]) == Some(low[1]),
        };
        if is_held {
            self.set_reg(dest, low_word);
        }
        Some(high_word)
    }

    /// The comparison of 64-bit data with these `high` words, if the flags are those of subtracting their low ones.
    pub(super) fn wide_comparison(
        &mut self,
        relation: Relation,
        high: [Value; 2],
        signed: bool,
    ) -> Option<Value> {
        let flags = self.flags();
        let low = low_terms(self.ir, flags.carries[0], true)?;
        self.ir.matches(flags.zero, Opcode::ISub).filter(|&terms| terms == low)?;
        let [a, b] = joined(self.ir, low, high)?;
        Some(self.ir.compare(relation, a, b, signed))
    }
}

/// The words whose sum or difference has this `carry`.
fn low_terms(ir: &Builder, carry: Value, subtracts: bool) -> Option<[Value; 2]> {
    let [a, right] = ir.matches(carry, Opcode::UCompare).filter(|[a, _]| a.ty() == Type::U32)?;
    match (ir.def(carry).immediate(), subtracts) {
        (Relation::GREATER_EQUAL, true) => Some([a, right]),
        (Relation::GREATER, false) => Some([a, ir.other_operand(right, Opcode::IAdd, a)?]),
        _ => None,
    }
}

/// Two 64-bit integers from their words, if those are all data.
fn joined(ir: &mut Builder, low: [Value; 2], high: [Value; 2]) -> Option<[Value; 2]> {
    // A carry out of single words is cheaper as it is.
    let is_worthwhile = !high.iter().all(|word| word.is_constant());
    (is_worthwhile && low.iter().chain(&high).all(|&word| is_data(ir, word)))
        .then(|| [0, 1].map(|index| ir.join_words(Type::U64, low[index], high[index])))
}

/// Whether a word is made in a way that no address from a descriptor is.
#[inline]
fn is_data(ir: &Builder, word: Value) -> bool {
    use Opcode::*;
    matches!(
        ir.def(word).opcode,
        Constant
            | Load
            | Extract
            | IMul
            | UMulHigh
            | SMulHigh
            | Xor
            | Not
            | Shl
            | UShr
            | SShr
            | UBitExtract
            | SBitExtract
    )
}
