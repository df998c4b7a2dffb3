//! Recognises the samples with explicit derivatives that `TXD` has no room for: 3D, cube and shadow ones.
//!
//! Compilers give each lane of a quad a turn. Its coordinates are broadcast, `FSWZADD` adds its derivatives in the
//! right column and the second row, `TEX.NDV` samples with the level that those imply, and that lane alone keeps what
//! lane 0 found. The guest wakes the whole quad for this, in any stage, which a host cannot do. So here each lane samples
//! with its own derivatives, which is what it would have kept.

use super::Translator;
use crate::ir::{Opcode, Type, Value};

/// The `FSWZADD` operations that add only in the right column, and only in the second row.
const ADDS_IN_X: u8 = 0xcc;
const ADDS_IN_Y: u8 = 0xf0;

/// The last few sums that may be part of such a sequence, and the last sample that one became.
#[derive(Default)]
pub(super) struct Gradients {
    sums: [Sum; 6],
    next: usize,
    texel: [Value; 4],
}

/// A coordinate of one lane, moved by its derivatives.
#[derive(Clone, Copy, Default)]
pub(super) struct Sum {
    result: Value,
    pub lane: u32,
    pub coordinate: Value,
    pub ddx: Value,
    pub ddy: Value,
}

impl Translator<'_> {
    /// The sum that `FSWZADD` with `lane_ops` makes of `step` and `start`, if it adds one of a lane's derivatives.
    pub(super) fn continued_sum(&self, lane_ops: u8, step: Value, start: Value) -> Option<Sum> {
        let (lane, step) = self.broadcast_of(step)?;
        let begun =
            self.broadcast_of(start).map(|(lane, coordinate)| Sum { lane, coordinate, ..Sum::default() });
        let sum = begun.or_else(|| self.find_sum(start)).filter(|sum| sum.lane == lane)?;
        match lane_ops {
            ADDS_IN_X if sum.ddx == Value::NONE => Some(Sum { ddx: step, ..sum }),
            ADDS_IN_Y if sum.ddy == Value::NONE => Some(Sum { ddy: step, ..sum }),
            _ => None,
        }
    }

    pub(super) fn note_sum(&mut self, sum: Sum, result: Value) {
        let gradients = &mut self.gradients;
        gradients.sums[gradients.next] = Sum { result, ..sum };
        gradients.next = (gradients.next + 1) % gradients.sums.len();
    }

    /// What each of `coords` was made of, if all have both derivatives of one lane. A cube's may have been scaled.
    pub(super) fn gradient_sums(&self, coords: &[Value], is_cube: bool) -> Option<[Sum; 3]> {
        let scale = self
            .ir
            .matches(coords[0], Opcode::FMul)
            .filter(|_| is_cube)
            .and_then(|[a, b]| self.find_sum(a).map(|_| b).or(self.find_sum(b).map(|_| a)));
        let mut sums = [Sum::default(); 3];
        for (sum, &coordinate) in sums.iter_mut().zip(coords) {
            let unscaled = match scale {
                None => coordinate,
                Some(scale) => match self.ir.matches(coordinate, Opcode::FMul)? {
                    [other, factor] | [factor, other] if factor == scale => other,
                    _ => return None,
                },
            };
            *sum = self.find_sum(unscaled).filter(|sum| sum.ddx != Value::NONE && sum.ddy != Value::NONE)?;
        }
        sums[..coords.len()].iter().all(|sum| sum.lane == sums[0].lane).then_some(sums)
    }

    /// This thread's own `value`, if that is a broadcast from `lane`.
    pub(super) fn before_broadcast(&self, value: Value, lane: u32) -> Value {
        self.broadcast_of(value)
            .filter(|&(from, _)| from == lane)
            .map_or(value, |(_, own)| own.view(value.ty()))
    }

    pub(super) fn note_gradient_sample(&mut self, texel: [Value; 4]) {
        self.gradients.texel = texel;
    }

    /// Whether `value` comes from such a sample, so that each lane already has what lane 0 would send it.
    pub(super) fn is_gradient_sample(&self, value: Value) -> bool {
        self.gradients.texel.iter().any(|part| part.index() == value.index())
    }

    fn broadcast_of(&self, value: Value) -> Option<(u32, Value)> {
        let [own] = self.ir.matches(value, Opcode::QuadBroadcast)?;
        Some((self.ir.def(value).imm, own.view(Type::F32)))
    }

    fn find_sum(&self, value: Value) -> Option<Sum> {
        self.gradients.sums.into_iter().find(|sum| sum.result.index() == value.index())
    }
}
