//! The operations in which the lanes of a warp see each other.

use super::group::{Group, Vector, scalar};
use crate::ir::eval::{Certainty, Scalar};
use crate::ir::{Inst, Opcode, Type, Value};

/// Some of the lanes of one warp.
#[derive(Clone, Copy)]
pub(super) struct Lanes {
    /// The number in the group of the thread in lane 0.
    pub first_thread: usize,
    pub mask: u128,
}

impl Lanes {
    /// The lanes of the widest warp.
    pub const MOST: usize = u128::BITS as usize;

    /// Each lane's number in the warp, and its thread's in the group.
    pub fn iter(self) -> impl Iterator<Item = (usize, usize)> {
        let lanes = 0..(u128::BITS - self.mask.leading_zeros()) as usize;
        lanes.filter(move |lane| self.mask >> lane & 1 != 0).map(move |lane| (lane, self.first_thread + lane))
    }

    fn thread(self, lane: u64) -> Option<usize> {
        (lane < Self::MOST as u64 && self.mask >> lane & 1 != 0).then(|| self.first_thread + lane as usize)
    }
}

impl Group<'_> {
    /// What `lane` gets from a vote, shuffle or derivative.
    pub fn across_lanes(&self, inst: &Inst, operands: &[Value], active: Lanes, lane: usize) -> Vector {
        let from =
            |source: u64| active.thread(source).map_or(Scalar::UNSPECIFIED, |t| self.read(operands[0], t)[0]);
        let difference = |axis: usize| {
            self.arithmetic(Opcode::FSub, Type::F32, [lane | axis, lane & !axis].map(|l| from(l as u64)))
        };
        match inst.opcode {
            Opcode::Shuffle => {
                let [source, ..] = self.read(operands[1], active.first_thread + lane);
                scalar(from(source.bits).at_most(source.certainty))
            }
            Opcode::QuadSwap => scalar(from(lane as u64 ^ u64::from(inst.imm))),
            Opcode::QuadBroadcast => scalar(from(lane as u64 & !3 | u64::from(inst.imm))),
            Opcode::DdxFine => scalar(difference(1)),
            Opcode::DdyFine => scalar(difference(2)),
            _ => self.vote(inst.opcode, operands[0], active),
        }
    }

    fn vote(&self, opcode: Opcode, condition: Value, active: Lanes) -> Vector {
        let (mut ballot, mut certainty) = (0, Certainty::Exact);
        for (lane, thread) in active.iter() {
            let [vote, ..] = self.read(condition, thread);
            ballot |= u128::from(vote.bits) << lane;
            certainty = certainty.max(vote.certainty);
        }
        let bits = match opcode {
            Opcode::VoteAll => (ballot == active.mask).into(),
            Opcode::VoteAny => (ballot != 0).into(),
            _ => ballot,
        };
        [0, 32, 64, 96].map(|shift| Scalar { bits: (bits >> shift) as u32 as u64, certainty })
    }
}
