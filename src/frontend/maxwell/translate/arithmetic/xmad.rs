//! `XMAD`, and the sequences of it that stand for one wider multiplication.
//!
//! Maxwell multiplies quickly only in halves, so compilers spell out each product, and no driver puts it together
//! again. Here the last instruction of a sequence looks up how its operands were made, and the others end up dead.

use super::add::{Addition, SumMode};
use super::recent::Recent;
use super::{Translator, U32};
use crate::frontend::maxwell::isa::{Xmad, XmadAddend};
use crate::ir::{Builder, Opcode, Region, Value, expr};

bitflags::bitflags! {
    /// The modifiers of an `XMAD`.
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Form: u16 {
        const HIGH_A = 1;
        const HIGH_B = 1 << 1;
        const SIGNED_A = 1 << 2;
        const SIGNED_B = 1 << 3;
        const SHIFT_PRODUCT = 1 << 4;
        const MERGE = 1 << 5;
        const LOW_C = 1 << 6;
        const HIGH_C = 1 << 7;
        const SIGN_FIX = 1 << 8;
        const SHIFTED_B = 1 << 9;
    }
}

impl Form {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn of(i: Xmad) -> Self {
        let addend = match i.addend() {
            XmadAddend::Whole => Self::empty(),
            XmadAddend::Low => Self::LOW_C,
            XmadAddend::High => Self::HIGH_C,
            XmadAddend::SignFix => Self::SIGN_FIX,
            XmadAddend::ShiftedB => Self::SHIFTED_B,
        };
        let flags = [i.high_a(), i.high_b(), i.signed_a(), i.signed_b(), i.shift_product(), i.merge()];
        let bits = flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u16::from(flag));
        addend | Self::from_bits_retain(bits)
    }
}

/// An `XMAD` that has been translated.
#[derive(Clone, Copy)]
pub(super) struct Product {
    result: Value,
    form: Form,
    a: Value,
    b: Value,
    c: Value,
    region: Region,
}

/// The latest products.
pub(super) type RecentProducts = Recent<Product, 32>;

impl RecentProducts {
    /// The products of this form that gave `result`, latest first, whose operands can be used here.
    fn giving(&self, ir: &Builder, result: Value, form: Form) -> impl Iterator<Item = &Product> {
        self.iter().filter(move |product| {
            product.result == result && product.form == form && ir.is_open(product.region)
        })
    }

    /// The addend of the product of `a` and `b` in this form that gave `result`. The plain form is commutative.
    fn addend(&self, ir: &Builder, result: Value, form: Form, [a, b]: [Value; 2]) -> Option<Value> {
        self.giving(ir, result, form)
            .find(|product| {
                (product.a, product.b) == (a, b) || form.is_empty() && (product.a, product.b) == (b, a)
            })
            .map(|product| product.c)
    }
}

impl Translator<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn xmad(&mut self, i: Xmad) {
        let (form, [a, b, c]) = (Form::of(i), [self.reg(i.a()), self.operand(i.b()), self.operand(i.c())]);
        let result = if i.extended() || i.sets_cc() {
            self.xmad_with_flags(i, form, [a, b, c])
        } else {
            self.product_sum(form, a, b, c)
        };
        self.set_reg(i.dest(), result);
    }

    #[inline(never)]
    fn product_sum(&mut self, form: Form, a: Value, b: Value, c: Value) -> Value {
        if form.contains(Form::SHIFT_PRODUCT)
            && let Some(product) = self.low_product_sum(form, [a, b, c])
        {
            return product;
        }
        let ir = &mut *self.ir;
        let [product, addend] = terms(ir, form, [a, b, c]);
        let sum = match ir.as_constant(addend) {
            Some(0) => product,
            _ => operation(ir, form, Opcode::IAdd, [product, addend]),
        };
        let result = merged(ir, form, sum, b);
        self.arithmetic.products.remember(Product { result, form, a, b, c, region: ir.region() });
        result
    }

    #[cold]
    fn xmad_with_flags(&mut self, i: Xmad, form: Form, operands: [Value; 3]) -> Value {
        let (terms, carry_in) = (terms(self.ir, form, operands), i.extended().then(|| self.carry(0)));
        let addition = Addition::new(self.ir, terms, [false; 2], carry_in);
        self.write_sum(
            i.dest(),
            addition,
            SumMode { saturate: false, sets_cc: i.sets_cc(), extended: i.extended() },
        );
        merged(self.ir, form, addition.sum, operands[1])
    }

    /// The result of an `XMAD` that completes the low word of a product, as one multiplication.
    ///
    /// ```text
    /// XMAD          low, a, b, c                 XMAD     low, a, b, c
    /// XMAD.MRG      cross, a, b.H1, any zero     XMAD.PSL d, a.H1, b, low       d = a * (b & 0xffff) + c
    /// XMAD.PSL.CBCC d, a.H1, cross.H1, low       d = a * b + c
    /// ```
    fn low_product_sum(&mut self, form: Form, [a, second, low]: [Value; 3]) -> Option<Value> {
        let (products, ir) = (&self.arithmetic.products, &mut *self.ir);
        let addend_with = |b| products.addend(ir, low, Form::empty(), [a, b]);
        let (b, c) = if form == Form::HIGH_A | Form::SHIFT_PRODUCT {
            let c = addend_with(second)?;
            (ir.field(second, 0, 16, false), c)
        } else if form == Form::HIGH_A | Form::HIGH_B | Form::SHIFT_PRODUCT | Form::SHIFTED_B {
            products
                .giving(ir, second, Form::HIGH_B | Form::MERGE)
                .filter(|cross| cross.a == a && ir.as_constant(cross.c) == Some(0))
                .find_map(|cross| Some((cross.b, addend_with(cross.b)?)))?
        } else {
            return None;
        };
        Some(expr!(ir, iadd(imul(a, b), c)))
    }

    /// The result of an `IADD3.RS` that completes the high word of a product, as one multiplication.
    ///
    /// ```text
    /// XMAD     low, a, b, RZ
    /// XMAD.CHI left, a.H1, b, low
    /// XMAD     right, a, b.H1, RZ
    /// XMAD     top, a.H1, b.H1, c
    /// IADD3.RS d, left, right, top               d = (a * b >> 32) + c
    /// ```
    ///
    /// In a signed product the high halves are signed, and `top` has `.CSFU`.
    pub(super) fn high_product_sum(&mut self, [left, right, top]: [Value; 3]) -> Option<Value> {
        let (products, ir) = (&self.arithmetic.products, &*self.ir);
        let is_zero = |addend| ir.as_constant(addend) == Some(0);
        let (signed, Product { a, b, c, .. }) = [false, true].into_iter().find_map(|signed| {
            let if_signed = |form| if signed { form } else { Form::empty() };
            let (high_a, high_b) =
                (Form::HIGH_A | if_signed(Form::SIGNED_A), Form::HIGH_B | if_signed(Form::SIGNED_B));
            let mut tops = products.giving(ir, top, high_a | high_b | if_signed(Form::SIGN_FIX));
            let found = tops.find(|top| {
                let addend = |result, form| products.addend(ir, result, form, [top.a, top.b]);
                let low = addend(left, high_a | Form::HIGH_C);
                addend(right, high_b).is_some_and(is_zero)
                    && low.and_then(|low| addend(low, Form::empty())).is_some_and(is_zero)
            });
            Some((signed, *found?))
        })?;
        let high = self.product_word([a, b], [signed; 2], true);
        Some(self.ir.iadd(high, c))
    }
}

/// An operation on words. A shifted product ends a sequence, and any other is most likely a part of one.
#[inline(always)]
fn operation(ir: &mut Builder, form: Form, opcode: Opcode, operands: [Value; 2]) -> Value {
    if form.contains(Form::SHIFT_PRODUCT) {
        ir.instruction(opcode, U32, 0, &{ operands })
    } else {
        ir.tentative(opcode, U32, 0, operands)
    }
}

#[inline(always)]
fn half(ir: &mut Builder, form: Form, word: Value, high: bool, signed: bool) -> Value {
    match ir.as_constant(word) {
        _ if signed => ir.field(word, if high { 16 } else { 0 }, 16, true),
        Some(bits) => ir.constant(U32, if high { bits >> 16 } else { bits & 0xffff }),
        None => {
            let (opcode, operand) = if high { (Opcode::UShr, 16) } else { (Opcode::And, 0xffff) };
            let operands = [word, ir.u32(operand)];
            operation(ir, form, opcode, operands)
        }
    }
}

/// `sum`, with the low half of `b` above it if the form says so.
#[inline(always)]
fn merged(ir: &mut Builder, form: Form, sum: Value, b: Value) -> Value {
    if !form.contains(Form::MERGE) {
        return sum;
    }
    let half = ir.u32(16);
    ir.tentative(Opcode::BitInsert, U32, 0, [sum, b, half, half])
}

/// The product and the addend.
#[cfg_attr(not(debug_assertions), inline(always))]
fn terms(ir: &mut Builder, form: Form, [a, b, c]: [Value; 3]) -> [Value; 2] {
    let half_a = half(ir, form, a, form.contains(Form::HIGH_A), form.contains(Form::SIGNED_A));
    let half_b = half(ir, form, b, form.contains(Form::HIGH_B), form.contains(Form::SIGNED_B));
    let mut product = operation(ir, form, Opcode::IMul, [half_a, half_b]);
    if form.contains(Form::SHIFT_PRODUCT) {
        product = expr!(ir, shl(product, 16));
    }
    let addend = if form.contains(Form::LOW_C) {
        ir.field(c, 0, 16, false)
    } else if form.contains(Form::HIGH_C) {
        half(ir, form, c, true, false)
    } else if form.contains(Form::SHIFTED_B) {
        expr!(ir, iadd(c, shl(b, 16)))
    } else if form.contains(Form::SIGN_FIX) {
        // Takes back what `IADD3.RS` adds for each negative cross product, which it reads without a sign.
        [(half_a, b), (half_b, a)].into_iter().fold(c, |c, (half, other)| {
            expr!(ir, isub(c, select(is_zero(and(other, 0xffff)), 0, and(half, 0x1_0000))))
        })
    } else {
        c
    };
    [product, addend]
}
