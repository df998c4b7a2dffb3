//! Sums and products of floats.

use super::Translator;
use super::denormals::{Treatment, Work};
use crate::frontend::maxwell::isa::{
    self, Dadd, Dfma, Dmul, Fadd, Ffma, FlushMode, Fmul, Operand, Reg, Scale,
};
use crate::ir::exact::{self, Format, Rounding};
use crate::ir::{Builder, Opcode, Type, Value, expr};

/// The modifiers of a float operation.
#[derive(Clone, Copy)]
pub(in super::super) struct FloatMode {
    pub flush: FlushMode,
    pub rounding: isa::Rounding,
    pub saturate: bool,
}

impl FloatMode {
    /// A mode for an instruction that has `.FTZ` but no `.FMZ`.
    pub fn new(ftz: bool, rounding: isa::Rounding, saturate: bool) -> Self {
        Self { flush: if ftz { FlushMode::Ftz } else { FlushMode::None }, rounding, saturate }
    }
}

impl From<isa::Rounding> for Rounding {
    fn from(rounding: isa::Rounding) -> Self {
        match rounding {
            isa::Rounding::NearestEven => Self::NearestEven,
            isa::Rounding::Down => Self::Down,
            isa::Rounding::Up => Self::Up,
            isa::Rounding::TowardZero => Self::TowardZero,
        }
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl Translator<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn fadd(&mut self, i: Fadd) {
        let terms = [self.single(i.a(), false, i.abs_a()), self.single(i.b(), false, i.abs_b())];
        let (negated, mode) = ([i.neg_a(), i.neg_b()], FloatMode::new(i.ftz(), i.rounding(), i.saturate()));
        let sum = match self.is_native_single(mode) {
            true => native_sum(self.ir, terms, negated),
            false => self.float_sum(terms, negated, mode),
        };
        self.write_single(i.dest(), sum, i.sets_cc());
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn fmul(&mut self, i: Fmul) {
        let factors = [self.freg(i.a()), self.single(i.b(), i.neg_b(), false)];
        let scale = match i.scale() {
            Scale::None => 0,
            Scale::Div2 => -1,
            Scale::Div4 => -2,
            Scale::Div8 => -3,
            Scale::Mul2 => 1,
            Scale::Mul4 => 2,
            Scale::Mul8 => 3,
        };
        let mode = FloatMode { flush: i.flush(), rounding: i.rounding(), saturate: i.saturate() };
        let product = match scale == 0 && self.is_native_single(mode) {
            true => self.ir.rounded(Opcode::FMul, factors),
            false => self.float_product(factors, scale, mode),
        };
        self.write_single(i.dest(), product, i.sets_cc());
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn ffma(&mut self, i: Ffma) {
        let (a, b) = (self.single(i.a(), i.neg_a(), false), self.single(i.b(), i.neg_b(), false));
        let c = self.single(i.c(), i.neg_c(), false);
        let mode = FloatMode { flush: i.flush(), rounding: i.rounding(), saturate: i.saturate() };
        let result = match self.is_native_single(mode) {
            true => self.ir.rounded(Opcode::FFma, [a, b, c]),
            false => self.float_multiply_add([a, b, c], mode),
        };
        self.write_single(i.dest(), result, i.sets_cc());
    }

    /// Whether an operation on singles is just the host's, as most are. If so, it has been counted as such.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_native_single(&mut self, mode: FloatMode) -> bool {
        mode.rounding == isa::Rounding::NearestEven
            && !mode.saturate
            && mode.flush != FlushMode::Fmz
            && self.arithmetic.denormals.agrees_with_single(mode.flush == FlushMode::Ftz)
    }

    pub(super) fn dadd(&mut self, i: Dadd) {
        let terms = [self.double(i.a(), false, i.abs_a()), self.double(i.b(), false, i.abs_b())];
        let sum = self.float_sum(terms, [i.neg_a(), i.neg_b()], FloatMode::new(false, i.rounding(), false));
        self.write_float(i.dest(), sum, i.sets_cc());
    }

    pub(super) fn dmul(&mut self, i: Dmul) {
        let factors = [self.double(i.a(), false, false), self.double(i.b(), i.neg_b(), false)];
        let product = self.float_product(factors, 0, FloatMode::new(false, i.rounding(), false));
        self.write_float(i.dest(), product, i.sets_cc());
    }

    pub(super) fn dfma(&mut self, i: Dfma) {
        let (a, b) = (self.double(i.a(), false, false), self.double(i.b(), i.neg_b(), false));
        let c = self.double(i.c(), i.neg_c(), false);
        let result = self.float_multiply_add([a, b, c], FloatMode::new(false, i.rounding(), false));
        self.write_float(i.dest(), result, i.sets_cc());
    }

    /// The sum of two terms, each of which may be `negated`.
    #[inline(never)]
    pub(in super::super) fn float_sum(
        &mut self,
        terms: [Value; 2],
        negated: [bool; 2],
        mode: FloatMode,
    ) -> Value {
        let treatment = self.denormal_treatment(terms[0].ty(), mode.flush != FlushMode::None, Work::Rounding);
        let ir = &mut *self.ir;
        let sum = match (mode.rounding, treatment) {
            (isa::Rounding::NearestEven, Treatment::Native) => native_sum(ir, terms, negated),
            (rounding, _) => treated_sum(ir, terms, negated, rounding.into(), treatment),
        };
        finish(ir, sum, treatment, mode.saturate)
    }

    /// The product of two factors and 2 to the power of `scale`.
    #[inline(never)]
    pub(super) fn float_product(&mut self, factors: [Value; 2], scale: i32, mode: FloatMode) -> Value {
        let native = |ir: &mut Builder, [a, b]: [Value; 2]| {
            let a = if scale == 0 { a } else { scaled(ir, a, scale) };
            ir.fmul(a, b)
        };
        let product = self.float_operation(factors, mode, native, |ir, [a, b], rounding| {
            exact::multiply(ir, a, b, scale, rounding)
        });
        if mode.flush == FlushMode::Fmz { self.zero_if_any_is(factors, [product])[0] } else { product }
    }

    /// `a * b + c`.
    #[inline(never)]
    pub(super) fn float_multiply_add(&mut self, [a, b, c]: [Value; 3], mode: FloatMode) -> Value {
        let [a, b] = if mode.flush == FlushMode::Fmz { self.zero_if_any_is([a, b], [a, b]) } else { [a, b] };
        self.float_operation(
            [a, b, c],
            mode,
            |ir, [a, b, c]| ir.ffma(a, b, c),
            |ir, [a, b, c], rounding| exact::fused_multiply_add(ir, a, b, c, rounding),
        )
    }

    /// For `.FMZ`: `values`, or zeros if a factor is zero or denormal.
    #[cold]
    fn zero_if_any_is<const N: usize>(&mut self, factors: [Value; 2], values: [Value; N]) -> [Value; N] {
        let ir = &mut *self.ir;
        let [a, b] = factors.map(|factor| exact::is_tiny(ir, factor));
        let (is_zero, zero) = (ir.logical_or(a, b), ir.constant(factors[0].ty(), 0));
        values.map(|value| ir.select(is_zero, zero, value))
    }

    /// The host's `native` operation where that does what `mode` asks for, and otherwise the `emulated` one.
    #[inline]
    fn float_operation<const N: usize>(
        &mut self,
        operands: [Value; N],
        mode: FloatMode,
        native: impl Fn(&mut Builder, [Value; N]) -> Value,
        emulated: impl FnOnce(&mut Builder, [Value; N], Rounding) -> Value,
    ) -> Value {
        let treatment =
            self.rounding_treatment(operands[0].ty(), mode.rounding.into(), mode.flush != FlushMode::None);
        if mode.rounding != isa::Rounding::NearestEven || treatment != Treatment::Native {
            return treated_operation(self.ir, operands, mode, treatment, native, emulated);
        }
        let result = native(self.ir, operands);
        finish(self.ir, result, treatment, mode.saturate)
    }

    /// As [`denormal_treatment`](Self::denormal_treatment). Directed rounding is emulated, whatever the host's mode.
    #[inline]
    pub(super) fn rounding_treatment(&mut self, ty: Type, rounding: Rounding, ftz: bool) -> Treatment {
        match rounding {
            Rounding::NearestEven => self.denormal_treatment(ty, ftz, Work::Rounding),
            _ if ftz => Treatment::Flush,
            _ => Treatment::Keep,
        }
    }

    /// A 32-bit float source.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn single(&mut self, source: impl Into<Operand>, negated: bool, absolute: bool) -> Value {
        let float = self.foperand(source.into());
        with_sign(self.ir, float, negated, absolute).view(Type::F32)
    }

    /// A 64-bit float source.
    pub(super) fn double(&mut self, source: impl Into<Operand>, negated: bool, absolute: bool) -> Value {
        let float = self.wide_operand(source.into(), Type::F64);
        with_sign(self.ir, float, negated, absolute)
    }

    /// A 64-bit source. An immediate, like a constant at an odd word, is a high word above zeros.
    pub(super) fn wide_operand(&mut self, source: Operand, ty: Type) -> Value {
        let words = match source {
            Operand::Reg(reg) => return self.reg_pair(reg, ty),
            Operand::Constant { slot, offset } if offset % 8 == 0 => {
                [offset, offset + 4].map(|offset| self.operand(Operand::Constant { slot, offset }))
            }
            _ => [self.ir.u32(0), self.operand(source)],
        };
        self.ir.join_words(ty, words[0], words[1])
    }

    /// Writes a result of 32 or 64 bits, and the flags that describe it if `sets_cc`.
    pub(in super::super) fn write_float(&mut self, dest: Reg, float: Value, sets_cc: bool) {
        if float.ty() != Type::F64 {
            return self.write_single(dest, float, sets_cc);
        }
        self.set_reg_pair(dest, float);
        if sets_cc {
            self.set_float_flags(float);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_single(&mut self, dest: Reg, float: Value, sets_cc: bool) {
        self.set_reg(dest, float);
        if sets_cc {
            self.set_float_flags(float);
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn native_sum(ir: &mut Builder, [a, b]: [Value; 2], negated: [bool; 2]) -> Value {
    match negated {
        [false, false] => ir.rounded(Opcode::FAdd, [a, b]),
        [false, true] => ir.fsub(a, b),
        [true, false] => ir.fsub(b, a),
        [true, true] => expr!(ir, fsub(fneg(b), a)),
    }
}

/// A sum whose rounding or denormals are not the host's.
#[cold]
fn treated_sum(
    ir: &mut Builder,
    terms: [Value; 2],
    negated: [bool; 2],
    rounding: Rounding,
    treatment: Treatment,
) -> Value {
    let [a, b] = treatment.flushed(ir, terms);
    let (a, b) = (with_sign(ir, a, negated[0], false), with_sign(ir, b, negated[1], false));
    match (treatment, rounding) {
        (Treatment::Keep, _) => exact::add(ir, a, b, rounding),
        (_, Rounding::NearestEven) => ir.fadd(a, b),
        _ => exact::adjusted_add(ir, a, b, rounding),
    }
}

/// Another operation whose rounding or denormals are not the host's.
#[cold]
fn treated_operation<const N: usize>(
    ir: &mut Builder,
    operands: [Value; N],
    mode: FloatMode,
    treatment: Treatment,
    native: impl Fn(&mut Builder, [Value; N]) -> Value,
    emulated: impl FnOnce(&mut Builder, [Value; N], Rounding) -> Value,
) -> Value {
    let operands = treatment.flushed(ir, operands);
    let result = if mode.rounding == isa::Rounding::NearestEven && treatment != Treatment::Keep {
        native(ir, operands)
    } else {
        emulated(ir, operands, mode.rounding.into())
    };
    finish(ir, result, treatment, mode.saturate)
}

/// `float` times 2 to the power of `scale`.
#[cold]
fn scaled(ir: &mut Builder, float: Value, scale: i32) -> Value {
    expr!(ir, fmul(float, constant({ float.ty() }, { Format::of(float.ty()).power_of_two(scale) })))
}

/// `float`, `|float|`, or the negation of one of those.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn with_sign(ir: &mut Builder, float: Value, negated: bool, absolute: bool) -> Value {
    let float = if absolute { ir.fabs(float) } else { float };
    if negated { ir.fneg(float) } else { float }
}

/// Flushes and saturates a result.
#[inline]
pub(super) fn finish(ir: &mut Builder, result: Value, treatment: Treatment, saturate: bool) -> Value {
    let [result] = treatment.flushed(ir, [result]);
    match (saturate, treatment) {
        (false, _) => result,
        (true, Treatment::Keep) => exact::saturate(ir, result),
        (true, _) => ir.saturate(result),
    }
}
