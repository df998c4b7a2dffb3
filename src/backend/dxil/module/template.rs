//! A way to write a run of instructions with no branch on what each one is.
//!
//! A record of fixed-width fields is a sum: a constant, and each operand's distance times the weight of its place.
//! Arithmetic, selections and most calls differ only in those numbers. That matters because the processor can seldom
//! predict which of them comes next.

use super::super::bitstream::{ID_BITS, Pen};
use super::pattern::{Part, Pattern};
use super::{Type, Value};

/// The sum for a [`Pattern`] with a result.
#[derive(Clone, Copy, Default)]
pub struct Template {
    /// The record, if the instruction and its operands all had the id 0.
    base: u64,
    /// The weights of the instruction's own id, of each operand's, and of the member. What a record lacks weighs 0.
    step: u64,
    operands: [u64; 3],
    member: u64,
    bits: u32,
    result: Type,
    is_call: bool,
}

impl Template {
    /// `None` if the record is longer than a word.
    #[inline(always)]
    pub(super) fn of(Pattern { form, parts, arguments, result }: Pattern, value_bits: u32) -> Option<Self> {
        let mut template =
            Self { base: form as u64, bits: ID_BITS, result, is_call: form.is_call(), ..Self::default() };
        for part in parts {
            template.add(part, value_bits);
        }
        for index in 0..arguments {
            template.add(Part::Operand(index), value_bits);
        }
        (template.bits <= u64::BITS).then_some(template)
    }

    #[inline(always)]
    fn add(&mut self, part: Part, value_bits: u32) {
        let weight = 1u64.wrapping_shl(self.bits);
        let (at_zero, bits) = part.field(0, [Value::default(); 3], 0, value_bits);
        self.base |= weight.wrapping_mul(at_zero.into());
        self.bits += bits;
        match part {
            Part::Operand(index) => (self.operands[index], self.step) = (weight, self.step | weight),
            Part::Global(_) => self.step |= weight,
            Part::Member => self.member = weight,
            Part::Field(..) => {}
        }
    }
}

/// Writes instructions from templates, into room that was made for them.
pub struct Filler<'a, 'b> {
    pub(super) pen: &'b mut Pen<'a>,
    /// The id of the next value.
    pub(super) next: i32,
    /// The position of each call, up to `call_count`.
    pub(super) calls: &'b mut [usize],
    pub(super) call_count: usize,
}

impl Filler<'_, '_> {
    /// Writes an instruction. It ignores the operands and the member that it has no field for.
    #[inline(always)]
    pub fn fill(&mut self, template: &Template, operands: [Value; 3], member: u32) -> Value {
        let term = |weight: u64, number: i32| weight.wrapping_mul(number as u64);
        let id = self.next;
        let own = template
            .base
            .wrapping_add(term(template.step, id))
            .wrapping_add(term(template.member, member as i32));
        let record = (0..3)
            .fold(own, |sum, index| sum.wrapping_sub(term(template.operands[index], operands[index].id)));
        // Every record is noted and most notes are overwritten, which costs less than a branch.
        self.calls[self.call_count] = self.pen.bit_position();
        self.call_count += usize::from(template.is_call);
        self.pen.write(record, template.bits);
        self.next += 1;
        Value { id, ty: template.result }
    }
}
