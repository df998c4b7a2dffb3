//! Products of whole words.

use super::Translator;
use super::add::{Addition, SumMode};
use crate::error::Result;
use crate::frontend::maxwell::isa::{Imad, Imadsp, ImadspAddend, ImadspFactor, ImadspFormat, Imul};
use crate::ir::{Value, expr};

impl Translator<'_> {
    pub(super) fn imul(&mut self, i: Imul) {
        let factors = [self.reg(i.a()), self.operand(i.b())];
        let product = self.product_word(factors, [i.signed_a(), i.signed_b()], i.high());
        self.write_integer(i.dest(), product, i.sets_cc());
    }

    pub(super) fn imad(&mut self, i: Imad) -> Result<()> {
        let factors = [self.reg(i.a()), self.operand(i.b())];
        let terms = [self.product_word(factors, [i.signed_a(), i.signed_b()], i.high()), self.operand(i.c())];
        let carry_in = self.carry_or_one(i.extended(), i.plus_one())?;
        let addition = Addition::new(self.ir, terms, [i.neg_a(), i.neg_c()], carry_in);
        let mode = SumMode { saturate: i.saturate(), sets_cc: i.sets_cc(), extended: i.extended() };
        self.write_sum(i.dest(), addition, mode);
        Ok(())
    }

    pub(super) fn imadsp(&mut self, i: Imadsp) {
        let (offset_a, width_a) = match i.format_a() {
            ImadspFormat::U32 | ImadspFormat::S32 => (0, 32),
            ImadspFormat::U24 | ImadspFormat::S24 => (0, 24),
            ImadspFormat::U16Low | ImadspFormat::S16Low => (0, 16),
            ImadspFormat::U16High | ImadspFormat::S16High => (16, 16),
        };
        let width_b = if matches!(i.format_b(), ImadspFactor::U24 | ImadspFactor::S24) { 24 } else { 16 };
        let width_c = match i.format_c() {
            ImadspAddend::Bits32 => 32,
            ImadspAddend::Bits24 => 24,
            ImadspAddend::Low16 => 16,
        };
        // The odd encodings are the signed ones.
        let [signed_a, signed_b] = [i.format_a() as u8, i.format_b() as u8].map(|format| format & 1 != 0);
        let [a, b, c] = [self.reg(i.a()), self.operand(i.b()), self.operand(i.c())];
        let ir = &mut *self.ir;
        let (a, b) = (ir.field(a, offset_a, width_a, signed_a), ir.field(b, 0, width_b, signed_b));
        let terms = [ir.imul(a, b), ir.field(c, 0, width_c, signed_a || signed_b)];
        let addition = Addition::new(ir, terms, [false; 2], None);
        self.write_sum(
            i.dest(),
            addition,
            SumMode { saturate: false, sets_cc: i.sets_cc(), extended: false },
        );
    }

    /// The low or the `high` word of a product.
    pub(super) fn product_word(&mut self, [a, b]: [Value; 2], signed: [bool; 2], high: bool) -> Value {
        match signed {
            _ if !high => self.ir.imul(a, b),
            [true, true] => self.ir.smul_high(a, b),
            [false, false] => self.quotient(a, b).unwrap_or_else(|| self.ir.umul_high(a, b)),
            [signed_a, _] => {
                // Read without its sign, a negative factor is too great by 2^32.
                let (signed, unsigned) = if signed_a { (a, b) } else { (b, a) };
                expr!(self.ir, isub(umul_high(a, b), and(sshr(signed, 31), unsigned)))
            }
        }
    }
}
