//! Shorthand for building expressions of several instructions.

use super::{Builder, Opcode, Relation, Stage, Type, Value};

/// Builds nested calls of [`Builder`] methods, innermost first: `expr!(ir, iadd(a, shl(b, 16)))`.
///
/// An argument is a call, a name, a literal, which becomes a `u32` constant, or any Rust expression in braces.
macro_rules! expr {
    (@call $ir:expr, $method:ident [$($done:ident)*]) => { $ir.$method($($done),*) };
    (@call $ir:expr, $method:ident [$($done:ident)*] $head:tt $(($($inner:tt)*))? $(, $($rest:tt)*)?) => {{
        let argument = $crate::ir::expr!($ir, $head $(($($inner)*))?);
        $crate::ir::expr!(@call $ir, $method [$($done)* argument] $($($rest)*)?)
    }};
    ($ir:expr, $method:ident($($arguments:tt)*)) => { $crate::ir::expr!(@call $ir, $method [] $($arguments)*) };
    ($ir:expr, $number:literal) => { $ir.u32($number) };
    ($ir:expr, $name:ident) => { $name };
    ($ir:expr, { $rust:expr }) => { $rust };
}
pub(crate) use expr;

impl Builder {
    /// A sum or product of floats, as its own method builds it but without a call. Half of a shader is these.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn rounded<const N: usize>(&mut self, opcode: Opcode, operands: [Value; N]) -> Value {
        self.build(opcode, operands[0].ty(), 0, operands)
    }

    /// `a == b` of integers.
    pub(crate) fn equal(&mut self, a: Value, b: Value) -> Value {
        self.ucompare(Relation::EQUAL, a, b)
    }

    /// `a < b` of unsigned integers.
    pub(crate) fn uless(&mut self, a: Value, b: Value) -> Value {
        self.ucompare(Relation::LESS, a, b)
    }

    /// `a < b` of signed integers.
    pub(crate) fn sless(&mut self, a: Value, b: Value) -> Value {
        self.scompare(Relation::LESS, a, b)
    }

    /// If `value` is this operation on `operand` and one other, in either order, that other.
    pub(crate) fn other_operand(&self, value: Value, opcode: Opcode, operand: Value) -> Option<Value> {
        let [a, b] = self.matches(value, opcode)?;
        if a == operand { Some(b) } else { (b == operand).then_some(a) }
    }

    /// Compares integers, `signed` or not.
    #[inline]
    pub(crate) fn compare(&mut self, relation: Relation, a: Value, b: Value, signed: bool) -> Value {
        if signed { self.scompare(relation, a, b) } else { self.ucompare(relation, a, b) }
    }

    /// The lesser of two integers if `wants_min`, or else the greater.
    pub(crate) fn min_or_max(&mut self, [a, b]: [Value; 2], signed: bool, wants_min: bool) -> Value {
        match (signed, wants_min) {
            (true, true) => self.smin(a, b),
            (true, false) => self.smax(a, b),
            (false, true) => self.umin(a, b),
            (false, false) => self.umax(a, b),
        }
    }

    /// A word of all ones if `condition` holds, or else 0.
    pub(crate) fn all_ones_if(&mut self, condition: Value) -> Value {
        expr!(self, select(condition, 0xffff_ffff, 0))
    }

    /// Whether the integer `a` is 0.
    pub(crate) fn is_zero(&mut self, a: Value) -> Value {
        expr!(self, equal(a, constant({ a.ty() }, { 0 })))
    }

    /// Whether the integer `a` is not 0.
    pub(crate) fn is_nonzero(&mut self, a: Value) -> Value {
        expr!(self, ucompare({ Relation::NOT_EQUAL }, a, constant({ a.ty() }, { 0 })))
    }

    /// Whether the top bit of the integer `a` is set.
    pub(crate) fn is_negative(&mut self, a: Value) -> Value {
        expr!(self, sless(a, constant({ a.ty() }, { 0 })))
    }

    /// The integer 1 if `condition` holds, or else 0.
    pub(crate) fn one_if(&mut self, ty: Type, condition: Value) -> Value {
        expr!(self, select(condition, constant(ty, { 1 }), constant(ty, { 0 })))
    }

    /// The bits of a scalar, as an integer.
    pub(crate) fn bits_of(&mut self, a: Value) -> Value {
        self.bitcast(a.ty().as_integer(), a)
    }

    /// The low and the high word of a 64-bit scalar.
    pub(crate) fn words_of(&mut self, a: Value) -> [Value; 2] {
        let words = self.bitcast(Type::U32.vector(2), a);
        [0, 1].map(|index| self.extract(words, index))
    }

    /// The 64-bit scalar that has these words.
    pub(crate) fn join_words(&mut self, ty: Type, low: Value, high: Value) -> Value {
        expr!(self, bitcast(ty, construct({ &[low, high] })))
    }

    /// The position of the highest set bit of a 32- or 64-bit integer, or -1 for 0.
    pub(crate) fn highest_bit(&mut self, a: Value) -> Value {
        if a.ty() != Type::U64 {
            return self.find_unsigned_highest_bit(a);
        }
        let [low, high] = self.words_of(a);
        let is_short = self.is_zero(high);
        expr!(self, iadd(find_unsigned_highest_bit(select(is_short, low, high)), select(is_short, 0, 32)))
    }

    /// `base` with `count` bits from `offset` up replaced by the low bits of `field`. They must lie inside the word.
    pub(crate) fn with_field(&mut self, base: Value, field: Value, offset: u32, count: u32) -> Value {
        match count {
            0 => base,
            32.. => field,
            _ => expr!(self, bit_insert(base, field, u32(offset), u32(count))),
        }
    }

    /// `count` bits of the word `a` from `offset` up, by the simplest instruction. They must lie inside the word.
    pub(crate) fn field(&mut self, a: Value, offset: u32, count: u32, signed: bool) -> Value {
        match (offset, count, signed) {
            (_, 0, _) => self.u32(0),
            (_, 32.., _) => a,
            (_, _, false) if offset + count == 32 => expr!(self, ushr(a, u32(offset))),
            (_, _, true) if offset + count == 32 => expr!(self, sshr(a, u32(offset))),
            (0, _, false) => expr!(self, and(a, u32({ (1 << count) - 1 }))),
            (_, _, false) => expr!(self, ubit_extract(a, u32(offset), u32(count))),
            (_, _, true) => expr!(self, sbit_extract(a, u32(offset), u32(count))),
        }
    }

    /// Repeats `swap`, which takes the expected word and gives the one it found, until the two agree. Gives that word.
    pub(crate) fn swap_until_stored(
        &mut self,
        guess: Value,
        swap: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let latest = self.variable(Type::U32);
        self.set(latest, guess);
        self.begin_loop();
        let expected = self.get(latest);
        let found = swap(self, expected);
        self.set(latest, found);
        let mut is_done = self.equal(found, expected);
        if self.layout.stage == Stage::Fragment {
            // A helper's swap does nothing and finds anything, so it might never agree.
            is_done = expr!(self, logical_or(is_done, is_helper()));
        }
        self.break_if(is_done);
        self.end_loop();
        self.get(latest)
    }
}
