//! Votes, shuffles and the quad addition that derivatives are made of.

use super::Translator;
use super::arithmetic::FloatMode;
use crate::error::Result;
use crate::frontend::maxwell::isa::{Fswzadd, Rounding, Shfl, ShuffleMode, Vote, VoteMode};
use crate::ir::{Opcode, Relation, Stage, SystemValue, Type, Value, WARP_SIZE, expr};

const LANES: u32 = WARP_SIZE - 1;
/// The segment mask that keeps a shuffle inside a quad.
const QUAD_SEGMENTS: u32 = 0x1c;

impl Translator<'_> {
    pub(super) fn vote(&mut self, vote: Vote) -> Result<()> {
        let condition = self.pred(vote.pred());
        let mask = expr!(self.ir, extract(ballot(condition), { 0 }));
        let verdict = match vote.mode() {
            VoteMode::All => self.ir.vote_all(condition),
            VoteMode::Any => self.ir.vote_any(condition),
            VoteMode::Equal => {
                expr!(self.ir, logical_or(vote_all(condition), logical_not(vote_any(condition))))
            }
        };
        self.set_reg(vote.dest(), mask);
        self.set_pred(vote.dest_pred(), verdict);
        Ok(())
    }

    pub(super) fn shfl(&mut self, shfl: Shfl) -> Result<()> {
        let (value, bounds, distance) =
            (self.reg(shfl.a()), self.operand(shfl.bounds()), self.operand(shfl.lane()));
        let [distance, clamp, segments] = [distance, bounds, expr!(self.ir, ushr(bounds, 8))]
            .map(|bits| expr!(self.ir, and(bits, u32(LANES))));
        let known = [distance, clamp, segments].map(|bits| self.ir.as_constant(bits).map(|bits| bits as u32));

        // Without a clamp, a lane that is found inside the segment is always in range.
        let unclamped = match known {
            [_, Some(clamp), Some(segments)] if clamp | segments == LANES => Some(segments),
            _ => None,
        };
        let (result, in_range) = match (shfl.mode(), known[0], unclamped) {
            (ShuffleMode::Butterfly, Some(mask @ 1..=3), Some(segments)) if segments & mask == 0 => {
                (self.ir.quad_swap(mask, value), self.ir.bool(true))
            }
            (ShuffleMode::Index, Some(0), Some(QUAD_SEGMENTS)) if self.is_gradient_sample(value) => {
                (value, self.ir.bool(true))
            }
            (ShuffleMode::Index, Some(lane), Some(QUAD_SEGMENTS)) => {
                (self.ir.quad_broadcast(lane & 3, value), self.ir.bool(true))
            }
            (ShuffleMode::Index, _, Some(0)) => (self.ir.shuffle(value, distance), self.ir.bool(true)),
            (mode, ..) => {
                let (source, in_range) = self.source_lane(mode, distance, clamp, segments);
                (self.ir.shuffle(value, source), in_range)
            }
        };
        self.set_reg(shfl.dest(), result);
        self.set_pred(shfl.in_range(), in_range);
        Ok(())
    }

    /// The lane that a shuffle reads, and whether it was in range. One that was not reads itself, and so takes part.
    fn source_lane(&mut self, mode: ShuffleMode, b: Value, clamp: Value, segments: Value) -> (Value, Value) {
        let lane = self.ir.system_value(SystemValue::LaneId);
        let mut in_segment = |position| expr!(self.ir, or(and(lane, segments), and(position, not(segments))));
        let bound = in_segment(clamp);
        let (source, relation) = match mode {
            ShuffleMode::Index => (in_segment(b), Relation::LESS_EQUAL),
            ShuffleMode::Up => (self.ir.isub(lane, b), Relation::GREATER_EQUAL),
            ShuffleMode::Down => (self.ir.iadd(lane, b), Relation::LESS_EQUAL),
            ShuffleMode::Butterfly => (self.ir.xor(lane, b), Relation::LESS_EQUAL),
        };
        let in_range = self.ir.scompare(relation, source, bound);
        (self.ir.select(in_range, source, lane), in_range)
    }

    /// `.NDV` only keeps the hardware from noticing a divergent quad, which a host never does.
    pub(super) fn fswzadd(&mut self, add: Fswzadd) -> Result<()> {
        let (a, b) = (self.freg(add.a()), self.freg(add.b()));
        let derivative =
            self.derivative(add.lane_ops(), a, b).filter(|_| add.rounding() == Rounding::NearestEven);
        let result = derivative.unwrap_or_else(|| {
            let terms = self.quad_terms(add.lane_ops(), a, b);
            // The sample that this feeds will do without it, so it has no say in the program's denormal mode.
            if let Some(sum) =
                self.continued_sum(add.lane_ops(), a, b).filter(|_| add.rounding() == Rounding::NearestEven)
            {
                let result = self.ir.fadd(terms[0], terms[1]);
                self.note_sum(sum, result);
                return result;
            }
            self.float_sum(terms, [false; 2], FloatMode::new(add.ftz(), add.rounding(), false))
        });
        self.write_float(add.dest(), result, add.sets_cc());
        Ok(())
    }

    /// The difference between a value and its neighbour's copy, if `lane_ops` gives it one sign in the whole quad.
    fn derivative(&mut self, lane_ops: u8, a: Value, b: Value) -> Option<Value> {
        if self.ir.layout().stage != Stage::Fragment {
            return None;
        }
        let (own, mask, other_is_a) =
            [(b, a, true), (a, b, false)].into_iter().find_map(|(own, other, is_a)| {
                let [swapped] = self.ir.matches(other, Opcode::QuadSwap)?;
                (swapped.view(Type::F32) == own).then(|| (own, self.ir.def(other).imm, is_a))
            })?;
        match (mask, lane_ops, other_is_a) {
            (1, 0x99, true) | (1, 0x66, false) => Some(self.ir.ddx_fine(own)),
            (2, 0xa5, true) | (2, 0x5a, false) => Some(self.ir.ddy_fine(own)),
            _ => None,
        }
    }

    /// The two terms that this lane adds. The quad's first lane has the top two bits of `lane_ops`.
    fn quad_terms(&mut self, lane_ops: u8, a: Value, b: Value) -> [Value; 2] {
        let lane_bit = expr!(self.ir, shl(1, and(system_value({ SystemValue::LaneId }), 3)));
        let [negates_a, negates_b, drops_a] = [1, 2, 3].map(|op| {
            let lanes = (0..4).filter(|lane| lane_ops >> (6 - 2 * lane) & 3 == op);
            expr!(self.ir, is_nonzero(and(lane_bit, u32({ lanes.map(|lane| 1 << lane).sum() }))))
        });
        let a = expr!(self.ir, select(drops_a, f32({ 0.0 }), select(negates_a, fneg(a), a)));
        [a, expr!(self.ir, select(negates_b, fneg(b), b))]
    }
}
