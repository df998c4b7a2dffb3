//! Conversions. A half travels as a single, so that converting needs no 16-bit types.

use super::denormals::{Treatment, Work};
use super::float::{finish, with_sign};
use super::ranged::{Range, Ranged};
use super::{F32, Translator, U32};
use crate::frontend::maxwell::isa::{self, F2f, F2i, FloatFormat, I2f, I2i, IntFormat, Operand, Reg};
use crate::ir::exact::{self, Format, Rounding};
use crate::ir::{Builder, Relation, Type, Value, eval, expr};

const F64: Type = Type::F64;

/// The source of `F2F` or `F2I`, which name it alike.
macro_rules! float_source {
    ($this:ident, $i:ident) => {{
        let float = $this.float_source($i.source_format(), $i.b(), $i.half_immediate(), $i.high_b());
        with_sign($this.ir, float, $i.neg_b(), $i.abs_b())
    }};
}

impl Translator<'_> {
    pub(super) fn f2f(&mut self, i: F2f) {
        use FloatFormat as F;
        let (source, ftz) = (float_source!(self, i), i.ftz());
        let mut rounding = Rounding::from(i.rounding());
        let (result, treatment) = match (i.dest_format(), i.source_format()) {
            (dest, from) if dest == from && i.to_integer() => {
                rounding = Rounding::NearestEven;
                (self.whole_number(source, from, i.rounding(), ftz), Treatment::Native)
            }
            (F::F32, F::F32) => (source, if ftz { Treatment::Flush } else { Treatment::Keep }),
            (F::F32, F::F64) => self.narrowed(source, rounding, ftz),
            (F::F64, F::F32) => (self.widened(source, ftz), Treatment::Native),
            (F::F64, F::F16) => (self.ir.fconvert(F64, source), Treatment::Native),
            // Only these two directions tell a denormal single from zero.
            (F::F16, F::F32) if matches!(rounding, Rounding::Down | Rounding::Up) => (
                if ftz { exact::flush(self.ir, source) } else { exact::lift_alone(self.ir, source) },
                Treatment::Native,
            ),
            _ => (source, Treatment::Native),
        };
        // Rounding never crosses 0 or 1, so a half can be saturated before it is narrowed.
        let result = finish(self.ir, result, treatment, i.saturate());
        self.write_converted(i.dest(), i.dest_format(), result, rounding, i.sets_cc());
    }

    /// A single as a double.
    fn widened(&mut self, single: Value, ftz: bool) -> Value {
        match self.denormal_treatment(F32, ftz, Work::Rounding) {
            Treatment::Keep => exact::convert(self.ir, F64, single, Rounding::NearestEven),
            treatment => expr!(self.ir, fconvert(F64, { treatment.flushed(self.ir, [single])[0] })),
        }
    }

    /// A double as a single, and what is still to be done about a denormal.
    fn narrowed(&mut self, double: Value, rounding: Rounding, ftz: bool) -> (Value, Treatment) {
        let treatment = self.rounding_treatment(F32, rounding, ftz);
        if rounding == Rounding::NearestEven && treatment != Treatment::Keep {
            (self.ir.fconvert(F32, double), treatment)
        } else {
            (exact::convert(self.ir, F32, double, rounding), treatment)
        }
    }

    pub(super) fn f2i(&mut self, i: F2i) {
        let mut float = float_source!(self, i);
        if i.rounding() != isa::Rounding::TowardZero {
            float = self.whole_number(float, i.source_format(), i.rounding(), i.ftz());
        }
        let integer = to_integer(self.ir, float, i.dest_format());
        if (i.dest_format(), float.ty()) == (IntFormat::U32, F32) {
            self.note_truncated(integer, float);
        }
        if integer.ty() == U32 {
            return self.write_integer(i.dest(), integer, i.sets_cc());
        }
        self.set_reg_pair(i.dest(), integer);
        if i.sets_cc() {
            let [low, high] = self.ir.words_of(integer);
            self.set_flags_of(low, false);
            self.set_flags_of(high, true);
        }
    }

    pub(super) fn i2f(&mut self, i: I2f) {
        let (width, mut signed) = (i.source_format().width(), i.source_format().is_signed());
        let mut integer = match i.b() {
            _ if width < 64 => self.integer_source(i.b(), i.source_format(), i.byte_b()).low_word(self.ir),
            Operand::Immediate(bits) => self.ir.u64(i64::from(bits as i32) as u64),
            source => self.wide_operand(source, Type::U64),
        };
        let ir = &mut *self.ir;
        if i.abs_b() && signed {
            (integer, signed) = (ir.sabs(integer), false);
        }
        let ty = if i.dest_format() == FloatFormat::F64 { F64 } else { F32 };
        let rounding = Rounding::from(i.rounding());
        let mut float = if rounding != Rounding::NearestEven && width > Format::of(ty).fraction_bits {
            exact::integer_to_float(
                ir,
                ty,
                integer,
                signed,
                if i.neg_b() { rounding.mirrored() } else { rounding },
            )
        } else if signed {
            ir.signed_to_float(ty, integer)
        } else {
            ir.unsigned_to_float(ty, integer)
        };
        if i.neg_b() {
            // Integers have no negative zero.
            float = expr!(ir, select(is_zero(integer), float, fneg(float)));
        } else if (rounding, signed, integer.ty(), ty) == (Rounding::Up, false, U32, F32) {
            self.note_rounded_up(float, integer);
        }
        self.write_converted(i.dest(), i.dest_format(), float, rounding, i.sets_cc());
    }

    pub(super) fn i2i(&mut self, i: I2i) {
        let mut number = self.integer_source(i.b(), i.source_format(), i.byte_b());
        let (ir, width, signed) = (&mut *self.ir, i.dest_format().width(), i.dest_format().is_signed());
        if i.abs_b() {
            number = number.magnitude(ir);
        }
        let number = number.wrapping(!i.saturate()).negated_if(ir, i.neg_b());
        let result = match i.saturate() {
            true => number.clamp(ir, Range::of(width, signed)).low_word(ir),
            false => expr!(ir, field({ number.low_word(ir) }, { 0 }, width, signed)),
        };
        self.write_integer(i.dest(), result, i.sets_cc());
    }

    fn float_source(
        &mut self,
        format: FloatFormat,
        source: Operand,
        half_immediate: Operand,
        high: bool,
    ) -> Value {
        let word = match (format, source) {
            (FloatFormat::F32, _) => return self.foperand(source),
            (FloatFormat::F64, _) => return self.wide_operand(source, F64),
            (FloatFormat::F16, Operand::Immediate(_)) => self.operand(half_immediate),
            (FloatFormat::F16, _) if high => expr!(self.ir, ushr({ self.operand(source) }, 16)),
            (FloatFormat::F16, _) => self.operand(source),
        };
        self.ir.unpack_half(word)
    }

    /// A source of up to 32 bits. A narrower one starts at `byte`.
    fn integer_source(&mut self, source: Operand, format: IntFormat, byte: u8) -> Ranged {
        let (word, width) = (self.operand(source), format.width());
        Ranged::field(
            self.ir,
            word,
            if width == 32 { 0 } else { 8 * u32::from(byte) },
            width,
            format.is_signed(),
        )
    }

    /// The whole number that `float`, which the guest had in `format`, is rounded to.
    fn whole_number(
        &mut self,
        mut float: Value,
        format: FloatFormat,
        rounding: isa::Rounding,
        ftz: bool,
    ) -> Value {
        // Only these two directions tell a denormal from zero.
        if format == FloatFormat::F32 && matches!(rounding, isa::Rounding::Down | isa::Rounding::Up) {
            float = match self.denormal_treatment(F32, ftz, Work::Ordering) {
                Treatment::Keep => exact::lift_alone(self.ir, float),
                treatment => treatment.flushed(self.ir, [float])[0],
            };
        }
        match rounding {
            isa::Rounding::NearestEven => self.ir.round_even(float),
            isa::Rounding::Down => self.ir.floor(float),
            isa::Rounding::Up => self.ir.ceil(float),
            isa::Rounding::TowardZero => self.ir.trunc(float),
        }
    }

    /// Writes a result. If `format` is that of halves, it is still to be narrowed by `rounding`.
    fn write_converted(
        &mut self,
        dest: Reg,
        format: FloatFormat,
        float: Value,
        rounding: Rounding,
        sets_cc: bool,
    ) {
        if format != FloatFormat::F16 {
            return self.write_float(dest, float, sets_cc);
        }
        let half = match (float.ty(), rounding) {
            (F32, Rounding::NearestEven) => self.ir.pack_half(float),
            (F32, _) => exact::adjusted_pack_half(self.ir, float, rounding),
            _ => exact::pack_half(self.ir, float, rounding),
        };
        self.set_reg(dest, half);
        if sets_cc {
            expr!(self, set_float_flags({ self.ir.unpack_half(half) }));
        }
    }
}

/// `float` rounded toward zero and clamped to `format`, as a word or as 64 bits.
fn to_integer(ir: &mut Builder, float: Value, format: IntFormat) -> Value {
    let (source, ty) = (float.ty(), if format.width() == 64 { Type::U64 } else { U32 });
    let Range { least, greatest } = Range::of(format.width(), format.is_signed());
    let number = |ir: &mut Builder, whole: i128| ir.constant(source, eval::from_f64(source, whole as f64));
    // The maximum turns a NaN into the least number.
    let mut clamped = expr!(ir, fmax(float, { number(ir, least) }));
    let holds_greatest = format.width() <= Format::of(source).fraction_bits;
    if holds_greatest {
        clamped = expr!(ir, fmin(clamped, { number(ir, greatest) }));
    }
    let mut integer =
        if format.is_signed() { ir.float_to_signed(ty, clamped) } else { ir.float_to_unsigned(ty, clamped) };
    if !holds_greatest {
        let is_too_great =
            expr!(ir, fcompare({ Relation::GREATER_EQUAL }, float, { number(ir, greatest + 1) }));
        integer = expr!(ir, select(is_too_great, constant(ty, { greatest as u64 }), integer));
    }
    // A NaN gives 0, or only the top bit if either side has 64 bits.
    let top_bit = if format.is_signed() { least } else { (greatest + 1) / 2 };
    let for_nan = if source == F64 || ty == Type::U64 { top_bit } else { 0 };
    if for_nan == least {
        integer
    } else {
        expr!(ir, select(is_nan(float), constant(ty, { for_nan as u64 }), integer))
    }
}
