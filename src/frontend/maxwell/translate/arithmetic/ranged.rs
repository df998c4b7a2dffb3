//! Integers whose range is known, so that arithmetic which must not wrap takes 64 bits only where it has to.

use crate::ir::{Builder, Relation, Type, Value, expr};

/// The least and the greatest value that a number can have.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub least: i128,
    pub greatest: i128,
}

impl Range {
    /// The values of an integer of this width.
    pub fn of(width: u32, signed: bool) -> Self {
        let least = if signed { -(1 << (width - 1)) } else { 0 };
        Self { least, greatest: least + (1 << width) - 1 }
    }

    fn spanning<const N: usize>(values: [i128; N]) -> Self {
        let (least, greatest) = (values.into_iter().min(), values.into_iter().max());
        Self { least: least.unwrap_or(0), greatest: greatest.unwrap_or(0) }
    }

    fn or(self, other: Self) -> Self {
        Self::spanning([self.least, self.greatest, other.least, other.greatest])
    }

    pub fn is_signed(self) -> bool {
        self.least < 0
    }

    /// Whether one integer of this width, signed or not, holds every value.
    pub fn fits(self, width: u32) -> bool {
        let Self { least, greatest } = Self::of(width, self.is_signed());
        least <= self.least && self.greatest <= greatest
    }

    fn ty(self) -> Type {
        if self.fits(32) { Type::U32 } else { Type::U64 }
    }
}

/// A number within `range`. One that `wraps` is wanted only modulo 2^32, and is never widened.
#[derive(Clone, Copy)]
pub(super) struct Ranged {
    value: Value,
    pub range: Range,
    wraps: bool,
}

impl Ranged {
    /// `width` bits of a word from `offset` up.
    pub fn field(ir: &mut Builder, word: Value, offset: u32, width: u32, signed: bool) -> Self {
        Self::new(ir.field(word, offset, width, signed), Range::of(width, signed))
    }

    /// A word that lies within `range`.
    pub fn new(value: Value, range: Range) -> Self {
        Self { value, range, wraps: false }
    }

    pub fn constant(ir: &mut Builder, number: i128) -> Self {
        let range = Range::spanning([number]);
        Self::new(ir.constant(range.ty(), number as u64), range)
    }

    /// Says whether only the low word matters of the sums, products and left shifts that start from this number.
    pub fn wrapping(self, wraps: bool) -> Self {
        Self { wraps, ..self }
    }

    pub fn low_word(self, ir: &mut Builder) -> Value {
        self.as_type(ir, Type::U32)
    }

    fn as_type(self, ir: &mut Builder, ty: Type) -> Value {
        match self.range.is_signed() {
            _ if self.value.ty() == ty => self.value,
            true => ir.sconvert(ty, self.value),
            false => ir.uconvert(ty, self.value),
        }
    }

    /// The result of `operation`, whose low bits depend only on the low bits of its operands.
    fn modular(
        self,
        ir: &mut Builder,
        other: Self,
        range: Range,
        operation: fn(&mut Builder, Value, Value) -> Value,
    ) -> Self {
        let wraps = self.wraps || other.wraps;
        let [a, b] =
            [self, other].map(|number| number.as_type(ir, if wraps { Type::U32 } else { range.ty() }));
        Self { value: operation(ir, a, b), range, wraps }
    }

    pub fn add(self, ir: &mut Builder, other: Self) -> Self {
        let (a, b) = (self.range, other.range);
        self.modular(ir, other, Range::spanning([a.least + b.least, a.greatest + b.greatest]), Builder::iadd)
    }

    pub fn subtract(self, ir: &mut Builder, other: Self) -> Self {
        let (a, b) = (self.range, other.range);
        self.modular(ir, other, Range::spanning([a.least - b.greatest, a.greatest - b.least]), Builder::isub)
    }

    pub fn multiply(self, ir: &mut Builder, other: Self) -> Self {
        let (a, b) = (self.range, other.range);
        let corners =
            [a.least * b.least, a.least * b.greatest, a.greatest * b.least, a.greatest * b.greatest];
        self.modular(ir, other, Range::spanning(corners), Builder::imul)
    }

    pub fn negated_if(self, ir: &mut Builder, negated: bool) -> Self {
        if negated { Self::constant(ir, 0).subtract(ir, self) } else { self }
    }

    pub fn magnitude(self, ir: &mut Builder) -> Self {
        let Range { least, greatest } = self.range;
        let value = if least < 0 { ir.sabs(self.value) } else { self.value };
        Self::new(value, Range::spanning([0, least.abs(), greatest.abs()]))
    }

    /// `|self - other|`.
    pub fn distance(self, ir: &mut Builder, other: Self) -> Self {
        let [low, high] = [true, false].map(|wants_min| self.min_or_max(ir, other, wants_min));
        let both = self.range.or(other.range);
        high.modular(ir, low, Range::spanning([0, both.greatest - both.least]), Builder::isub)
    }

    /// Shifts left by a `count` of at most 32.
    pub fn shift_left(self, ir: &mut Builder, count: Value) -> Self {
        let range = self.range.or(Range::spanning([self.range.least << 32, self.range.greatest << 32]));
        let value = match self.wraps {
            true => super::shift::shift_left(ir, self.value, count),
            false => expr!(ir, shl({ self.as_type(ir, Type::U64) }, count)),
        };
        Self { value, range, ..self }
    }

    /// Shifts right by a `count` that is below the width, or by any count if the number is a word.
    pub fn shift_right(self, ir: &mut Builder, count: Value) -> Self {
        let value = super::shift::shift_right(ir, self.value, count, self.range.is_signed());
        Self { value, range: self.range.or(Range::spanning([0])), ..self }
    }

    /// Both numbers in one type that orders them, and whether it is signed.
    fn comparable(self, ir: &mut Builder, other: Self) -> ([Value; 2], bool) {
        let both = self.range.or(other.range);
        ([self, other].map(|number| number.as_type(ir, both.ty())), both.is_signed())
    }

    pub fn compare(self, ir: &mut Builder, relation: Relation, other: Self) -> Value {
        let ([a, b], signed) = self.comparable(ir, other);
        ir.compare(relation, a, b, signed)
    }

    pub fn min_or_max(self, ir: &mut Builder, other: Self, wants_min: bool) -> Self {
        let (a, b, pick) = (self.range, other.range, if wants_min { i128::min } else { i128::max });
        let range = Range::spanning([pick(a.least, b.least), pick(a.greatest, b.greatest)]);
        if !a.or(b).fits(64) {
            // One is unsigned with all 64 bits, so it is the greater if its top bit is set.
            let (large, small) = if a.is_signed() { (other, self) } else { (self, other) };
            let [large, small] = [large, small].map(|number| number.as_type(ir, Type::U64));
            let is_greater = expr!(ir, logical_or(is_negative(large), sless(small, large)));
            let [first, second] = if wants_min { [small, large] } else { [large, small] };
            return Self::new(ir.select(is_greater, first, second), range);
        }
        let (values, signed) = self.comparable(ir, other);
        Self::new(ir.min_or_max(values, signed, wants_min), range)
    }

    /// The nearest number within `limits`.
    pub fn clamp(mut self, ir: &mut Builder, limits: Range) -> Self {
        if self.range.least < limits.least {
            let least = Self::constant(ir, limits.least);
            self = self.min_or_max(ir, least, false);
        }
        if self.range.greatest > limits.greatest {
            let greatest = Self::constant(ir, limits.greatest);
            self = self.min_or_max(ir, greatest, true);
        }
        self
    }
}
