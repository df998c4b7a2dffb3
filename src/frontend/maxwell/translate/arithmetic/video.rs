//! The video instructions: exact arithmetic on bytes, halves and words, and then a second operation.

use super::compare::relation;
use super::ranged::{Range, Ranged};
use super::{Translator, U32};
use crate::frontend::maxwell::isa::{
    BytesA, BytesB, LaneReduction, Operand, Reg, Vabsdiff, Vabsdiff4, Vadd, VideoOp, VideoPart, VideoScale,
    Vmad, Vmnmx, Vset, Vsetp, Vshl, Vshr,
};
use crate::ir::{Value, expr};

/// More bits than `VMAD` keeps of a product after its longest shift.
const PRODUCT_BITS: u32 = 50;

/// What happens to the result of the first operation.
#[derive(Clone, Copy)]
struct Output {
    dest: Reg,
    c: Reg,
    op: VideoOp,
    signed: bool,
    saturate: bool,
    sets_cc: bool,
}

impl Output {
    /// Whether only the low word of the first result matters.
    fn wraps(self) -> bool {
        !self.saturate && !matches!(self.op, VideoOp::Min | VideoOp::Max)
    }
}

/// The two sources, which every video instruction names alike.
macro_rules! sources {
    ($this:ident, $i:ident) => {
        [
            $this.part($i.a().into(), $i.part_a(), $i.signed_a()),
            $this.part($i.b(), $i.part_b(), $i.signed_b()),
        ]
    };
}

/// The [`Output`] of an instruction that has all of its fields.
macro_rules! output {
    ($i:ident) => {
        Output {
            dest: $i.dest(),
            c: $i.c(),
            op: $i.op(),
            signed: $i.signed_dest(),
            saturate: $i.saturate(),
            sets_cc: $i.sets_cc(),
        }
    };
}

impl Translator<'_> {
    pub(super) fn vadd(&mut self, i: Vadd) {
        let ([a, b], output) = (sources!(self, i), output!(i));
        let ir = &mut *self.ir;
        let (a, b) = (a.wrapping(output.wraps()), b.wrapping(output.wraps()));
        let (a, b) = (a.negated_if(ir, i.neg_a()), b.negated_if(ir, i.neg_b()));
        let one = Ranged::constant(ir, i.plus_one().into());
        let sum = a.add(ir, b).add(ir, one);
        self.write_video(sum, output);
    }

    pub(super) fn vabsdiff(&mut self, i: Vabsdiff) {
        let [a, b] = sources!(self, i);
        let distance = a.distance(self.ir, b);
        self.write_video(distance, output!(i));
    }

    pub(super) fn vmnmx(&mut self, i: Vmnmx) {
        let [a, b] = sources!(self, i);
        let chosen = a.min_or_max(self.ir, b, !i.wants_max());
        self.write_video(chosen, output!(i));
    }

    pub(super) fn vshl(&mut self, i: Vshl) {
        let ([a, b], output) = (sources!(self, i), output!(i));
        let count = self.video_count(b, i.wrap());
        let shifted = a.wrapping(output.wraps()).shift_left(self.ir, count);
        self.write_video(shifted, output);
    }

    pub(super) fn vshr(&mut self, i: Vshr) {
        let [a, b] = sources!(self, i);
        let count = self.video_count(b, i.wrap());
        let shifted = a.shift_right(self.ir, count);
        self.write_video(shifted, output!(i));
    }

    pub(super) fn vmad(&mut self, i: Vmad) {
        let ([a, b], c) = (sources!(self, i), self.reg(i.c()));
        let signed = i.signed_a() || i.signed_b() || i.neg_a() || i.neg_c();
        let shift = match i.scale() {
            VideoScale::None => 0,
            VideoScale::Right7 => 7,
            VideoScale::Right15 => 15,
        };
        let (ir, wraps) = (&mut *self.ir, shift == 0 && !i.saturate());
        let mut product = a.wrapping(wraps).multiply(ir, b);
        // A sum can pass 64 bits. Bits above these matter only in that they saturate the result.
        if i.saturate() && !product.range.fits(PRODUCT_BITS) {
            product = product.clamp(ir, Range::of(PRODUCT_BITS, true));
        }
        let product = product.negated_if(ir, i.neg_a());
        let c = Ranged::field(ir, c, 0, 32, signed).wrapping(wraps).negated_if(ir, i.neg_c());
        let one = Ranged::constant(ir, i.plus_one().into());
        let sum = product.add(ir, c).add(ir, one);
        let shift = ir.u32(shift);
        let result = sum.shift_right(ir, shift);
        let (op, saturate) = (VideoOp::Pass, i.saturate());
        self.write_video(
            result,
            Output { dest: i.dest(), c: i.c(), op, signed, saturate, sets_cc: i.sets_cc() },
        );
    }

    pub(super) fn vset(&mut self, i: Vset) {
        let [a, b] = sources!(self, i);
        let holds = a.compare(self.ir, relation(i.compare()), b);
        let bit = Ranged::new(self.ir.one_if(U32, holds), Range::of(1, false));
        let (dest, c, op) = (i.dest(), i.c(), i.op());
        self.write_video(bit, Output { dest, c, op, signed: false, saturate: false, sets_cc: i.sets_cc() });
    }

    pub(super) fn vsetp(&mut self, i: Vsetp) {
        let [a, b] = sources!(self, i);
        let holds = a.compare(self.ir, relation(i.compare()), b);
        self.write_predicates([i.dest(), i.dest_opposite()], holds, i.combine(), i.pred());
    }

    pub(super) fn vabsdiff4(&mut self, i: Vabsdiff4) {
        let (words, mut result) = ([self.reg(i.a()), self.reg(i.b())], self.reg(i.c()));
        let ir = &mut *self.ir;
        let immediate = ir.u32(i.immediate().into());
        let sources =
            [(Some(bytes_of_a(i.bytes_a())), i.signed_a()), (bytes_of_b(i.bytes_b()), i.signed_b())];
        for lane in (0..4).filter(|lane| i.lanes() as u32 >> (lane ^ 2) & 1 != 0) {
            let [a, b] = sources.map(|(bytes, signed)| match bytes.map(|bytes| bytes >> (4 * lane) & 7) {
                Some(byte) => Ranged::field(ir, words[byte as usize / 4], byte % 4 * 8, 8, signed),
                None => Ranged::field(ir, immediate, 0, 8, signed),
            });
            let mut distance = a.distance(ir, b);
            if i.saturate() {
                distance = distance.clamp(ir, Range::of(8, i.signed_dest()));
            }
            let distance = distance.low_word(ir);
            result = match i.reduction() {
                LaneReduction::Merge => ir.with_field(result, distance, 8 * lane, 8),
                LaneReduction::Accumulate => ir.iadd(result, distance),
            };
        }
        self.write_integer(i.dest(), result, i.sets_cc());
    }

    fn part(&mut self, source: Operand, part: VideoPart, signed: bool) -> Ranged {
        let (offset, width) = match part {
            VideoPart::Byte0 | VideoPart::Byte1 | VideoPart::Byte2 | VideoPart::Byte3 => (8 * part as u32, 8),
            VideoPart::Low => (0, 16),
            VideoPart::High => (16, 16),
            VideoPart::Whole => (0, 32),
        };
        let word = self.operand(source);
        Ranged::field(self.ir, word, offset, width, signed)
    }

    fn video_count(&mut self, count: Ranged, wraps: bool) -> Value {
        let count = count.low_word(self.ir);
        if wraps { expr!(self.ir, and(count, 31)) } else { expr!(self.ir, umin(count, 32)) }
    }

    fn write_video(&mut self, first: Ranged, output: Output) {
        let (offset, width) = match output.op {
            VideoOp::MergeHigh => (16, 16),
            VideoOp::MergeLow => (0, 16),
            VideoOp::MergeByte0 => (0, 8),
            VideoOp::MergeByte2 => (16, 8),
            VideoOp::Accumulate | VideoOp::Min | VideoOp::Max | VideoOp::Pass => (0, 32),
        };
        let (c, ir) = (self.reg(output.c), &mut *self.ir);
        let first = if output.saturate { first.clamp(ir, Range::of(width, output.signed)) } else { first };
        let result = match output.op {
            VideoOp::Min | VideoOp::Max => {
                let c = Ranged::field(ir, c, 0, 32, output.signed);
                first.min_or_max(ir, c, output.op == VideoOp::Min).low_word(ir)
            }
            VideoOp::Accumulate => expr!(ir, iadd({ first.low_word(ir) }, c)),
            _ => expr!(ir, with_field(c, { first.low_word(ir) }, offset, width)),
        };
        self.write_integer(output.dest, result, output.sets_cc);
    }
}

/// A nibble for each lane, with the byte of `b:a` that it takes.
fn bytes_of_a(bytes: BytesA) -> u32 {
    const BYTES: [u32; 14] = [
        0x0000, 0x1111, 0x2222, 0x3333, 0x3210, 0x4321, 0x5432, 0x6543, 0x3201, 0x3012, 0x0213, 0x3120,
        0x1230, 0x2310,
    ];
    BYTES[bytes as usize]
}

/// The same of the second source, unless it is an immediate.
fn bytes_of_b(bytes: BytesB) -> Option<u32> {
    const BYTES: [u32; 11] =
        [0x4444, 0x5555, 0x6666, 0x7777, 0x7654, 0x6543, 0x5432, 0x4321, 0x4567, 0x6745, 0x5476];
    BYTES.get(bytes as usize).copied()
}
