//! The arithmetic of the pure scalar opcodes, which constant folding and the interpreter share.
//!
//! A scalar is the low bits of a `u64`, with zeros above them.

use std::cmp::Ordering;

use super::{Denormals, Immediate, Opcode, Relation, Type};

/// How much the IR promises about a result, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Certainty {
    /// Every host gives these bits.
    #[default]
    Exact,
    /// These bits are the ideal result. A host may differ in rounding, denormals, the sign of zero or a NaN's bits.
    Ideal,
    /// Any bits would do.
    Unspecified,
}

/// The result of one operation.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Scalar {
    /// Its bits.
    pub bits: u64,
    /// How far they can be relied on.
    pub certainty: Certainty,
}

impl Scalar {
    /// A value that the IR leaves open. Its bits are unlikely to pass for a right answer.
    pub const UNSPECIFIED: Self = Self { bits: 0xdead_beef_dead_beef, certainty: Certainty::Unspecified };

    /// A value that every host agrees on.
    pub const fn exact(bits: u64) -> Self {
        Self { bits, certainty: Certainty::Exact }
    }

    /// The same bits, with no more than this certainty.
    pub fn at_most(self, certainty: Certainty) -> Self {
        Self { certainty: self.certainty.max(certainty), ..self }
    }

    fn exact_if(self, exact: bool) -> Self {
        if exact { self } else { self.at_most(Certainty::Ideal) }
    }
}

/// An opcode with all that decides its arithmetic.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// The opcode.
    pub opcode: Opcode,
    /// The type of the result.
    pub result: Type,
    /// The type of the first operand.
    pub operand: Type,
    /// The packed immediate.
    pub imm: u32,
    /// The treatment of denormals of 16, 32 and 64 bits.
    pub denormals: [Denormals; 3],
}

/// The bits that every host computes for these constant operands, if there are such bits.
///
/// `operand` is the type of the first operand.
#[inline]
pub fn fold(opcode: Opcode, result: Type, operand: Type, imm: u32, operands: &[u64]) -> Option<u64> {
    let denormals = [Denormals::Any, Denormals::Any, Denormals::Preserve];
    let operation = Operation { opcode, result, operand, imm, denormals };
    operation.evaluate(operands).filter(|value| value.certainty == Certainty::Exact).map(|value| value.bits)
}

impl Operation {
    /// The result for these operands, or `None` if the operation is not arithmetic on scalars.
    pub fn evaluate(&self, operands: &[u64]) -> Option<Scalar> {
        if self.result.lanes() > 1 || self.operand.lanes() > 1 || self.operand == Type::VOID {
            return None;
        }
        let operands = std::array::from_fn(|position| operands.get(position).copied().unwrap_or(0));
        let value =
            if self.operand.is_float() { self.on_floats(operands) } else { self.on_integers(operands) }?;
        Some(Scalar { bits: value.bits & self.result.mask(), ..value })
    }

    fn on_integers(&self, [a, b, c, d]: [u64; 4]) -> Option<Scalar> {
        let width = self.operand.bits();
        let signed = |bits| sign_extend(bits, width);
        let highest_bit = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
        let is_field = |offset: u64, count: u64| count < 32 && offset <= 32 - count;
        Some(Scalar::exact(match self.opcode {
            Opcode::Shl | Opcode::UShr | Opcode::SShr if b >= width.into() => {
                return Some(Scalar::UNSPECIFIED);
            }
            Opcode::UBitExtract | Opcode::SBitExtract if !is_field(b, c) => return Some(Scalar::UNSPECIFIED),
            Opcode::BitInsert if !is_field(c, d) => return Some(Scalar::UNSPECIFIED),
            Opcode::UDiv if b == 0 => return Some(Scalar::UNSPECIFIED),

            Opcode::Select if a != 0 => b,
            Opcode::Select => c,
            Opcode::Bitcast | Opcode::UConvert => a,
            Opcode::SConvert => signed(a) as u64,
            Opcode::IAdd => a.wrapping_add(b),
            Opcode::ISub => a.wrapping_sub(b),
            Opcode::IMul => a.wrapping_mul(b),
            Opcode::SMad | Opcode::UMad => a.wrapping_mul(b).wrapping_add(c),
            Opcode::SMulHigh => (signed(a).wrapping_mul(signed(b)) >> 32) as u64,
            Opcode::UMulHigh => a.wrapping_mul(b) >> 32,
            Opcode::UDiv => a / b,
            Opcode::INeg => a.wrapping_neg(),
            Opcode::SAbs => signed(a).unsigned_abs(),
            Opcode::SMin => signed(a).min(signed(b)) as u64,
            Opcode::SMax => signed(a).max(signed(b)) as u64,
            Opcode::UMin => a.min(b),
            Opcode::UMax => a.max(b),
            Opcode::And | Opcode::LogicalAnd => a & b,
            Opcode::Or | Opcode::LogicalOr => a | b,
            Opcode::Xor | Opcode::LogicalXor => a ^ b,
            Opcode::Not | Opcode::LogicalNot => !a,
            Opcode::Shl => a << b,
            Opcode::UShr => a >> b,
            Opcode::SShr => (signed(a) >> b) as u64,
            Opcode::UBitExtract => a >> b & low_bits(c),
            Opcode::SBitExtract => sign_extend(a >> b, c as u32) as u64,
            Opcode::BitInsert => a & !(low_bits(d) << c) | (b & low_bits(d)) << c,
            Opcode::BitReverse => a.reverse_bits() >> (64 - width),
            Opcode::BitCount => a.count_ones().into(),
            Opcode::FindLowestBit => highest_bit(a & a.wrapping_neg()),
            Opcode::FindSignedHighestBit => highest_bit((signed(a) ^ signed(a) >> 63) as u64),
            Opcode::FindUnsignedHighestBit => highest_bit(a),
            Opcode::SCompare => self.holds(Some(signed(a).cmp(&signed(b)))),
            Opcode::UCompare => self.holds(Some(a.cmp(&b))),

            Opcode::SignedToFloat => integer_to_float(self.result, signed(a).into()),
            Opcode::UnsignedToFloat => integer_to_float(self.result, a.into()),
            Opcode::UnpackHalf => return Some(self.rounded(to_f64(Type::F16, a & 0xffff))),
            _ => return None,
        }))
    }

    fn on_floats(&self, [a, b, c, _]: [u64; 4]) -> Option<Scalar> {
        let sign = sign_bit(self.operand);
        match self.opcode {
            Opcode::Bitcast => Some(Scalar::exact(a)),
            Opcode::FNeg => Some(Scalar::exact(a ^ sign)),
            Opcode::FAbs => Some(Scalar::exact(a & !sign)),
            _ => {
                let operands = [a, b, c].map(|bits| self.treat_denormal(self.operand, bits));
                let value = self.on_numbers(operands.map(|operand| to_f64(self.operand, operand.bits)))?;
                Some(operands.iter().fold(value, |value, operand| value.at_most(operand.certainty)))
            }
        }
    }

    /// Narrow floats are computed as doubles, which have enough bits for the second rounding to do no harm.
    fn on_numbers(&self, [a, b, c]: [f64; 3]) -> Option<Scalar> {
        let ideal = |value| self.rounded(value).at_most(Certainty::Ideal);
        let zeros_differ = a == b && a.to_bits() != b.to_bits();
        Some(match self.opcode {
            Opcode::FAdd => self.rounded(a + b),
            Opcode::FSub => self.rounded(a - b),
            Opcode::FMul => self.rounded(a * b),
            // Hosts multiply by the reciprocal, which is exact for a power of two.
            Opcode::FDiv => {
                self.rounded(a / b).exact_if(b.to_bits() << 12 == 0 && self.rounds_exactly(1.0 / b))
            }
            Opcode::FFma => self.fused_multiply_add(a, b, c),
            Opcode::FMin if zeros_differ => ideal(-0.0),
            Opcode::FMax if zeros_differ => ideal(0.0),
            Opcode::FMin => self.rounded(if b < a || a.is_nan() { b } else { a }),
            Opcode::FMax => self.rounded(if b > a || a.is_nan() { b } else { a }),
            Opcode::Saturate if a > 0.0 => self.rounded(a.min(1.0)),
            Opcode::Saturate => Scalar::exact(0).exact_if(!a.is_sign_negative() || a != 0.0),
            Opcode::RoundEven => self.rounded(a.round_ties_even()),
            Opcode::Floor => self.rounded(a.floor()),
            Opcode::Ceil => self.rounded(a.ceil()),
            Opcode::Trunc => self.rounded(a.trunc()),
            Opcode::Frac => {
                // Some hosts keep the result below 1.
                let value = self.rounded(a - a.floor());
                value.exact_if(to_f64(self.result, value.bits) < 1.0)
            }
            Opcode::Sqrt => ideal(a.sqrt()),
            Opcode::Rsqrt => ideal(a.sqrt().recip()),
            Opcode::Exp2 => ideal(a.exp2()),
            Opcode::Log2 => ideal(a.log2()),
            Opcode::Sin => ideal(a.sin()),
            Opcode::Cos => ideal(a.cos()),
            Opcode::Tan => ideal(a.tan()),
            Opcode::Asin => ideal(a.asin()),
            Opcode::Acos => ideal(a.acos()),
            Opcode::Atan => ideal(a.atan()),
            Opcode::Sinh => ideal(a.sinh()),
            Opcode::Cosh => ideal(a.cosh()),
            Opcode::Tanh => ideal(a.tanh()),
            Opcode::IsNan => Scalar::exact(a.is_nan().into()),
            Opcode::IsInf => Scalar::exact(a.is_infinite().into()),
            Opcode::FCompare => Scalar::exact(self.holds(a.partial_cmp(&b))),
            Opcode::FConvert => self.rounded(a).exact_if(self.rounds_exactly(a)),
            Opcode::PackHalf => {
                let half = from_f64(Type::F16, a);
                Scalar::exact(half).exact_if(to_f64(Type::F16, half) == a)
            }
            Opcode::FloatToSigned => whole_number(a, -i128::from(sign_bit(self.result)), self.result),
            Opcode::FloatToUnsigned => whole_number(a, 0, self.result),
            _ => return None,
        })
    }

    fn fused_multiply_add(&self, a: f64, b: f64, c: f64) -> Scalar {
        let fused = self.rounded(match self.result {
            Type::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
            _ => a.mul_add(b, c),
        });
        let product = self.rounded(a * b);
        fused
            .at_most(product.certainty)
            .exact_if(fused == self.rounded(to_f64(self.result, product.bits) + c))
    }

    /// `value` as a float of the result's type.
    fn rounded(&self, value: f64) -> Scalar {
        self.treat_denormal(self.result, from_f64(self.result, value)).exact_if(!value.is_nan())
    }

    fn rounds_exactly(&self, value: f64) -> bool {
        let rounded = self.rounded(value);
        rounded.certainty == Certainty::Exact && to_f64(self.result, rounded.bits) == value
    }

    fn treat_denormal(&self, ty: Type, bits: u64) -> Scalar {
        let (treatment, fraction_bits) = match ty {
            Type::F16 => (self.denormals[0], 10),
            Type::F32 => (self.denormals[1], 23),
            _ => (self.denormals[2], 52),
        };
        let is_denormal = (1..1 << fraction_bits).contains(&(bits & !sign_bit(ty)));
        match treatment {
            Denormals::Flush if is_denormal => Scalar::exact(bits & sign_bit(ty)),
            Denormals::Any => Scalar::exact(bits).exact_if(!is_denormal),
            _ => Scalar::exact(bits),
        }
    }

    fn holds(&self, ordering: Option<Ordering>) -> u64 {
        let outcome = match ordering {
            Some(Ordering::Less) => Relation::LESS,
            Some(Ordering::Equal) => Relation::EQUAL,
            Some(Ordering::Greater) => Relation::GREATER,
            None => Relation::UNORDERED,
        };
        Relation::unpack(self.imm).contains(outcome).into()
    }
}

/// The low `width` bits as a signed number.
pub(crate) fn sign_extend(bits: u64, width: u32) -> i64 {
    if width == 0 { 0 } else { (bits << (64 - width)) as i64 >> (64 - width) }
}

fn low_bits(count: u64) -> u64 {
    (1 << count) - 1
}

fn sign_bit(ty: Type) -> u64 {
    ty.mask() ^ ty.mask() >> 1
}

/// `value` rounded toward zero, if it is among the numbers of type `ty` that start at `lowest`.
fn whole_number(value: f64, lowest: i128, ty: Type) -> Scalar {
    let whole = value as i128;
    let fits = !value.is_nan() && (lowest..=lowest + i128::from(ty.mask())).contains(&whole);
    if fits { Scalar::exact(whole as u64) } else { Scalar::UNSPECIFIED }
}

fn integer_to_float(ty: Type, value: i128) -> u64 {
    // Going through a double would round a 64-bit integer twice.
    if ty == Type::F32 { (value as f32).to_bits().into() } else { from_f64(ty, value as f64) }
}

/// The number that `bits` stand for in the float type `ty`.
pub fn to_f64(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F16 => {
            let (exponent, fraction) = ((bits >> 10 & 0x1f) as i32, (bits & 0x3ff) as f64);
            let magnitude = match exponent {
                0 => fraction * power_of_two(-24),
                0x1f if fraction == 0.0 => f64::INFINITY,
                0x1f => f64::NAN,
                _ => (1024.0 + fraction) * power_of_two(exponent - 25),
            };
            if bits & 0x8000 == 0 { magnitude } else { -magnitude }
        }
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The float of type `ty` that is nearest to `value`, and the even one at a tie. A NaN has every bit but the sign.
pub fn from_f64(ty: Type, value: f64) -> u64 {
    match ty {
        _ if value.is_nan() => ty.mask() >> 1,
        Type::F16 => {
            // Counting in units of the last place lets a carry run on into the exponent, and up to infinity.
            let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).clamp(-14, 16);
            let units = (value.abs() * power_of_two(10 - exponent)).round_ties_even() as u64;
            let magnitude = units.saturating_add(((exponent + 14) as u64) << 10).min(0x7c00);
            u64::from(value.is_sign_negative()) << 15 | magnitude
        }
        Type::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
