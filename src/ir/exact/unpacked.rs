//! Finite numbers of more precision and range than a float has.

use super::wide::Wide;
use super::{Format, Rounding};
use crate::ir::{Builder, Type, Value, expr};

const U32: Type = Type::U32;
const U64: Type = Type::U64;

/// The exponent that makes an aligned zero less than every other number.
const ZERO_EXPONENT: i32 = -(1 << 20);
/// Where the top bit of a significand stands when it is rounded. A shift by 63 then leaves less than half.
const ROUNDING_TOP: u32 = 61;

/// `significand * 2^exponent`, with a sign.
#[derive(Clone, Copy)]
pub(crate) struct Unpacked {
    negative: Value,
    exponent: Value,
    significand: Wide,
    /// The most bits that the significand can have before it is aligned.
    precision: u32,
}

impl Unpacked {
    /// The value of a float. That of an infinity or a NaN means nothing.
    pub fn new(ir: &mut Builder, float: Value) -> Self {
        let format = Format::of(float.ty());
        let bits = ir.bits_of(float);
        let magnitude = expr!(ir, and(uconvert(U64, bits), u64({ format.sign() - 1 })));
        let field = expr!(ir, uconvert(U32, ushr(magnitude, u32({ format.fraction_bits }))));
        // A normal number keeps one unit of its exponent field as its hidden bit.
        let steps = expr!(ir, isub(umax(field, 1), 1));
        let significand =
            expr!(ir, isub(magnitude, shl(uconvert(U64, steps), u32({ format.fraction_bits }))));
        Self {
            negative: ir.is_negative(bits),
            exponent: expr!(ir, isub(steps, u32({ denormal_shift(format) }))),
            significand: Wide::narrow(significand),
            precision: format.fraction_bits + 1,
        }
    }

    /// The value of an integer.
    pub fn of_integer(ir: &mut Builder, integer: Value, signed: bool) -> Self {
        let (negative, size) =
            if signed { (ir.is_negative(integer), ir.sabs(integer)) } else { (ir.bool(false), integer) };
        let (low, precision) = (ir.uconvert(U64, size), integer.ty().bits());
        let high = (precision > ROUNDING_TOP).then(|| ir.u64(0));
        Self { negative, exponent: ir.u32(0), significand: Wide { low, high }, precision }
    }

    /// The quotient of two floats' values, near enough to round as the exact one does. `other` is not zero.
    pub fn divide(self, ir: &mut Builder, other: Self) -> Self {
        let [dividend, divisor] = [self, other].map(|number| number.align(ir, ROUNDING_TOP));
        // Even if the first digit is 0, two are left below a float's: one for a tie, and one for the remainder.
        let digits = self.precision + 3;
        let [rest, quotient, count] = [U64, U64, U32].map(|ty| ir.variable(ty));
        ir.set(rest, dividend.significand.low);
        ir.begin_loop();
        let (before, step) = (ir.get(rest), divisor.significand.low);
        let fits = expr!(ir, logical_not(uless(before, step)));
        expr!(ir, set(rest, shl(select(fits, isub(before, step), before), 1)));
        expr!(ir, set(quotient, or(shl(get(quotient), 1), one_if(U64, fits))));
        expr!(ir, set(count, iadd(get(count), 1)));
        expr!(ir, break_if(equal(get(count), u32(digits))));
        ir.end_loop();
        Self {
            negative: ir.logical_xor(self.negative, other.negative),
            exponent: expr!(ir, isub(isub({ dividend.exponent }, { divisor.exponent }), u32({ digits - 1 }))),
            significand: Wide::narrow(expr!(ir, or(get(quotient), one_if(U64, is_nonzero(get(rest)))))),
            precision: digits,
        }
    }

    /// The exact product of two floats' values.
    pub fn multiply(self, ir: &mut Builder, other: Self) -> Self {
        let (a, b, precision) =
            (self.significand.low, other.significand.low, self.precision + other.precision);
        Self {
            negative: ir.logical_xor(self.negative, other.negative),
            exponent: ir.iadd(self.exponent, other.exponent),
            significand: if precision < ROUNDING_TOP {
                Wide::narrow(ir.imul(a, b))
            } else {
                Wide::product(ir, a, b)
            },
            precision,
        }
    }

    /// The number times 2 to the power of `exponent`.
    pub fn scale(self, ir: &mut Builder, exponent: i32) -> Self {
        Self { exponent: expr!(ir, iadd({ self.exponent }, u32({ exponent as u32 }))), ..self }
    }

    /// The sum with a float's value, near enough to round as the exact sum does.
    pub fn add(self, ir: &mut Builder, mut other: Self, rounding: Rounding) -> Self {
        other.significand.high = self.significand.high.map(|_| ir.u64(0));
        let [a, b] = [self, other].map(|term| term.align(ir, ROUNDING_TOP - 1));
        let has_less_digits = a.significand.less(ir, b.significand);
        let is_less = expr!(
            ir,
            select(
                equal({ a.exponent }, { b.exponent }),
                has_less_digits,
                sless({ a.exponent }, { b.exponent })
            )
        );
        let greater = Wide::select(ir, is_less, b.significand, a.significand);
        let distance =
            expr!(ir, umin(sabs(isub({ a.exponent }, { b.exponent })), u32({ greater.bits() - 1 })));
        let lesser = Wide::select(ir, is_less, a.significand, b.significand).shift_right_sticky(ir, distance);

        let signs_differ = ir.logical_xor(a.negative, b.negative);
        let (difference, sum) = (greater.subtract(ir, lesser), greater.add(ir, lesser));
        let digits = difference.sticky_top(ir);
        let cancels = expr!(ir, logical_and(signs_differ, is_zero(digits)));
        let negative = ir.select(is_less, b.negative, a.negative);
        Self {
            negative: expr!(ir, select(cancels, bool({ rounding == Rounding::Down }), negative)),
            exponent: ir.smax(a.exponent, b.exponent),
            significand: Wide::select(ir, signs_differ, difference, sum),
            precision: greater.bits(),
        }
    }

    /// The same number, with its highest set bit at `top` in the top limb.
    fn align(self, ir: &mut Builder, top: u32) -> Self {
        let highest = self.significand.highest_bit(ir);
        let shift = expr!(ir, isub(u32({ top + self.significand.bits() - 64 }), highest));
        let exponent = expr!(
            ir,
            select(is_negative(highest), u32({ ZERO_EXPONENT as u32 }), isub({ self.exponent }, shift))
        );
        Self { exponent, significand: self.significand.shift_left(ir, shift), ..self }
    }

    /// The float of type `ty` that stands for the number.
    pub fn round(self, ir: &mut Builder, ty: Type, rounding: Rounding) -> Value {
        let bits = self.round_to_bits(ir, Format::of(ty), rounding);
        expr!(ir, bitcast(ty, uconvert({ ty.as_integer() }, bits)))
    }

    /// The bits of that float, in 64 bits.
    pub fn round_to_bits(self, ir: &mut Builder, format: Format, rounding: Rounding) -> Value {
        let aligned = self.align(ir, ROUNDING_TOP);
        let digits = aligned.significand.sticky_top(ir);
        let spare_bits = ROUNDING_TOP - format.fraction_bits;
        // The exponent field, less the one that the hidden bit adds. Below 0, the result is denormal.
        let offset = aligned.significand.bits() - 64 + spare_bits + denormal_shift(format);
        let steps = expr!(ir, iadd({ aligned.exponent }, u32(offset)));
        let dropped = expr!(ir, umin(isub(u32(spare_bits), smin(steps, 0)), 63));
        let mask = expr!(ir, isub(shl(u64({ 1 }), dropped), u64({ 1 })));

        let goes_outward = rounding.goes_outward(ir, self.negative);
        let increment = match rounding {
            Rounding::NearestEven => expr!(ir, iadd(ushr(mask, 1), and(ushr(digits, dropped), u64({ 1 })))),
            _ => expr!(ir, select(goes_outward, mask, u64({ 0 }))),
        };
        let steps = expr!(ir, smin(smax(steps, 0), u32({ 2 * format.bias() + 1 })));
        let magnitude = expr!(
            ir,
            iadd(
                shl(uconvert(U64, steps), u32({ format.fraction_bits })),
                ushr(iadd(digits, increment), dropped)
            )
        );
        let limit =
            expr!(ir, select(goes_outward, u64({ format.infinity() }), u64({ format.infinity() - 1 })));
        let sign = expr!(ir, select({ self.negative }, u64({ format.sign() }), u64({ 0 })));
        expr!(ir, or(umin(magnitude, limit), sign))
    }
}

impl Rounding {
    /// Whether a number of this sign can be rounded away from zero.
    pub(crate) fn goes_outward(self, ir: &mut Builder, negative: Value) -> Value {
        match self {
            Self::NearestEven => ir.bool(true),
            Self::Down => negative,
            Self::Up => ir.logical_not(negative),
            Self::TowardZero => ir.bool(false),
        }
    }
}

/// The least denormal is 2 to the power of minus this.
const fn denormal_shift(format: Format) -> u32 {
    format.bias() + format.fraction_bits - 1
}
