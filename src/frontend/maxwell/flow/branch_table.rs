//! Finds the table behind an indirect branch, and its length, from the instructions that lead to the branch.
//!
//! Compilers load the target from a constant buffer, by an index that they have clamped, masked or tested.

use std::ops::Range;

use super::graph::Test;
use crate::frontend::maxwell::code::{Code, WORD_SIZE, instruction_at};
use crate::frontend::maxwell::isa::{
    BoolOp, ConditionCode, ConstantMode, Instruction, IntCompare, LogicOp, Operand, Pred, Reg, decode, guard,
    predicates_written, register_written,
};
use crate::guest::GuestState;
use crate::ir::ConstantAddress;

/// How many words before a branch are looked at.
pub const MOST_TRACED: usize = 512;

/// A part of the path to a branch.
#[derive(Clone, Debug)]
pub struct Stretch {
    pub code: Range<u32>,
    /// The test at its end, and whether it held.
    pub outcome: Option<(Test, bool)>,
}

/// The values that an indirect branch can add to its target.
#[derive(Clone, Copy, Debug)]
pub struct Table {
    /// The constant buffer and the offset in it. Without one, the values are those of `offsets` themselves.
    place: Option<(u8, u32)>,
    offsets: Series,
    /// Whether the branch's register holds the offset, and the branch does the load.
    is_keyed_by_offset: bool,
    pub length: Option<usize>,
}

impl Table {
    /// What the branch's register holds for one entry, and the displacement that this means.
    pub fn entry(&self, position: usize, guest: &mut dyn GuestState) -> Option<(u32, u32)> {
        let offset = self.offsets.first.wrapping_add(self.offsets.step.wrapping_mul(position as u32));
        let Some((slot, base)) = self.place else { return Some((offset, offset)) };
        let address = ConstantAddress { slot, offset: base.wrapping_add(offset).try_into().ok()? };
        let value = guest.constant_word(address)?;
        Some((if self.is_keyed_by_offset { offset } else { value }, value))
    }
}

/// The numbers `first + step * n`, for `n` up to `last` if that is known.
#[derive(Clone, Copy, Debug)]
struct Series {
    first: u32,
    step: u32,
    last: Option<u32>,
}

/// How a value was computed. The operands are positions in the list of values.
#[derive(Clone, Copy, Debug)]
enum Origin {
    Unknown,
    Constant(u32),
    /// `value << shift`, plus a constant.
    Scaled {
        value: usize,
        shift: u32,
        plus: u32,
    },
    /// The low bits of a value.
    Truncated(usize),
    Loaded {
        offset: usize,
        slot: u8,
        base: u32,
    },
}

/// What a predicate says about a value.
#[derive(Clone, Copy, Debug)]
struct Comparison {
    value: usize,
    most: u32,
    /// Whether the value is at most `most` where the predicate is true, or where it is false.
    holds_when: bool,
}

/// What is known at one point of the path.
#[derive(Debug, Default)]
pub struct Trace {
    /// Each with the most that it can be.
    values: Vec<(Origin, Option<u32>)>,
    registers: Vec<usize>,
    predicates: [Option<Comparison>; 8],
}

impl Trace {
    /// The table of a branch by `register`, at the end of `path`, which lists the last stretch first.
    /// `own_table` is where the branch loads its target from, if it does so itself.
    pub fn find_table(
        &mut self,
        code: &Code,
        path: &mut [Stretch],
        register: Reg,
        own_table: Option<ConstantAddress>,
    ) -> Option<Table> {
        let Self { values, registers, predicates } = self;
        values.clear();
        values.resize(256, (Origin::Unknown, None));
        values[usize::from(Reg::ZERO.0)].0 = Origin::Constant(0);
        registers.clear();
        registers.extend(0..256);
        *predicates = [None; 8];

        let mut bytes_left = WORD_SIZE * MOST_TRACED as u32;
        let clip = |Stretch { code, .. }: &mut Stretch| {
            let (is_in_reach, length) = (bytes_left > 0, code.len() as u32);
            code.start = instruction_at(code.start.max(code.end.saturating_sub(bytes_left)));
            bytes_left = bytes_left.saturating_sub(length);
            is_in_reach.then_some(())
        };
        let in_reach = path.iter_mut().map_while(clip).count();
        for stretch in path[..in_reach].iter().rev() {
            code.instructions(stretch.code.clone()).for_each(|(_, word)| self.execute(word));
            if let Some((Test::Guest { pred, flags: ConditionCode::True, .. }, held)) = stretch.outcome {
                self.assume(pred, held);
            }
        }

        let value = self.registers[usize::from(register.0)];
        let (place, offset) = match (own_table, self.values[value].0) {
            (Some(ConstantAddress { slot, offset }), _) => (Some((slot, offset.into())), value),
            (None, Origin::Loaded { offset, slot, base }) => (Some((slot, base)), offset),
            (None, _) => (None, value),
        };
        let mut offsets = self.series(offset);
        if place.is_some() && offsets.step < 4 {
            // Only whole words can be loaded.
            offsets = Series { step: 4, last: offsets.last.map(|last| last / 4 * offsets.step), ..offsets };
        }
        let length = offsets.last.map(|last| (last as usize).saturating_add(1));
        let table = Table { place, offsets, is_keyed_by_offset: own_table.is_some(), length };
        (place.is_some() || length.is_some()).then_some(table)
    }

    fn execute(&mut self, word: u64) {
        let Ok(instruction) = decode(word) else { return };
        let value_of = |register: Reg| self.registers[usize::from(register.0)];
        let scaled =
            |register, shift, plus| (Origin::Scaled { value: value_of(register), shift, plus }, None);
        let at_most = |most| (Origin::Unknown, Some(most));
        let constant = |operand| match operand {
            Operand::Immediate(bits) => Some(bits),
            Operand::Reg(register) => match self.values[value_of(register)].0 {
                Origin::Constant(bits) => Some(bits),
                _ => None,
            },
            Operand::Constant { .. } => None,
        };
        let result = match instruction {
            // These may well be guarded as the branch is.
            Instruction::Ldc(i) if i.mode() == ConstantMode::Fixed && i.size().bytes() >= 4 => Some((
                Origin::Loaded { offset: value_of(i.base()), slot: i.slot(), base: i.offset() as u32 },
                None,
            )),
            Instruction::Shl(i) => constant(i.b()).map(|shift| scaled(i.a(), shift, 0)),
            Instruction::Isetp(i) => {
                let is_plain =
                    !i.signed() && !i.extended() && i.pred() == Pred::TRUE && i.combine() == BoolOp::And;
                let bound = constant(i.b()).filter(|_| is_plain).and_then(|bound| match i.compare() {
                    IntCompare::Le | IntCompare::Gt => Some(bound),
                    IntCompare::Lt | IntCompare::Ge => bound.checked_sub(1),
                    _ => None,
                });
                let (value, holds_when) =
                    (value_of(i.a()), matches!(i.compare(), IntCompare::Le | IntCompare::Lt));
                for (pred, holds_when) in [(i.dest_opposite(), !holds_when), (i.dest(), holds_when)] {
                    self.predicates[usize::from(pred.index)] =
                        bound.map(|most| Comparison { value, most, holds_when });
                }
                return;
            }
            _ if guard(word) != Pred::TRUE => None,
            Instruction::Mov(i) => match i.b() {
                Operand::Reg(source) if !i.dest().is_zero() => {
                    self.registers[usize::from(i.dest().0)] = value_of(source);
                    return;
                }
                Operand::Constant { slot, offset } => {
                    Some((Origin::Loaded { offset: value_of(Reg::ZERO), slot, base: offset.into() }, None))
                }
                source => constant(source).map(|bits| (Origin::Constant(bits), None)),
            },
            Instruction::Iscadd(i) if !i.neg_a() && !i.neg_b() && !i.plus_one() => {
                constant(i.b()).map(|plus| scaled(i.a(), i.shift(), plus))
            }
            Instruction::Iadd(i) if !i.neg_a() && !i.neg_b() && !i.plus_one() && !i.extended() => {
                let is_scaled = matches!(self.values[value_of(i.a())].0, Origin::Scaled { .. });
                constant(i.b()).filter(|_| is_scaled).map(|plus| scaled(i.a(), 0, plus))
            }
            Instruction::Imnmx(i) if i.wants_min() == Pred::TRUE => constant(i.b()).map(at_most),
            Instruction::Lop(i) if i.op() == LogicOp::And && !i.invert_a() && !i.invert_b() => {
                constant(i.b()).map(|mask| (Origin::Truncated(value_of(i.a())), Some(mask)))
            }
            Instruction::Shr(i) if !i.signed() => {
                constant(i.b()).and_then(|shift| u32::MAX.checked_shr(shift)).map(at_most)
            }
            Instruction::Bfe(i) if !i.signed() => constant(i.b())
                .and_then(|field| 1u32.checked_shl(field >> 8 & 0xff))
                .map(|values| at_most(values - 1)),
            _ => None,
        };
        predicates_written(word).for_each(|pred| self.predicates[usize::from(pred.index)] = None);
        if let Some(dest) = register_written(word).filter(|dest| !dest.is_zero()) {
            self.registers[usize::from(dest.0)] = self.values.len();
            self.values.push(result.unwrap_or((Origin::Unknown, None)));
        }
    }

    /// Learns from a branch on `pred` that was taken, or was not.
    fn assume(&mut self, pred: Pred, was_taken: bool) {
        let comparison = self.predicates[usize::from(pred.index)];
        let Some(Comparison { value, most, .. }) =
            comparison.filter(|c| c.holds_when == (was_taken != pred.negated))
        else {
            return;
        };
        self.values[value].1 = Some(most);
        // A compiler that knows the high bits to be zero tests the low bits, and indexes with the whole.
        if let Origin::Truncated(whole) = self.values[value].0 {
            self.values[whole].1 = Some(most);
        }
    }

    fn series(&self, mut value: usize) -> Series {
        let (mut first, mut step) = (0u32, 1u32);
        loop {
            match self.values[value] {
                (Origin::Constant(bits), _) => {
                    return Series {
                        first: first.wrapping_add(bits.wrapping_mul(step)),
                        step,
                        last: Some(0),
                    };
                }
                (Origin::Scaled { value: operand, shift, plus }, None) => {
                    first = first.wrapping_add(plus.wrapping_mul(step));
                    (value, step) = (operand, step.unbounded_shl(shift));
                }
                (_, last) => return Series { first, step, last },
            }
        }
    }
}
