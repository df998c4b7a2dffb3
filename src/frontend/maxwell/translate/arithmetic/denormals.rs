//! Denormals: each guest instruction has its own mode, where a host has one for each width in a whole shader.
//!
//! Translation assumes that the instructions agree, as they nearly always do. If they turn out not to, the program
//! is translated again, with the minority's mode emulated.

use super::Translator;
use crate::ir::{Builder, Denormals, Layout, Type, Value, exact};

/// How many times more it costs to keep denormals on a host that flushes them, than the other way round.
const COST_OF_KEEPING: u32 = 16;

/// What an instruction must do beyond the host's operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Treatment {
    Native,
    /// It flushes by itself.
    Flush,
    /// It computes without the host's floats. Only for 32 bits.
    Keep,
}

impl Treatment {
    #[inline]
    pub fn flushed<const N: usize>(self, ir: &mut Builder, floats: [Value; N]) -> [Value; N] {
        if self == Self::Flush { floats.map(|float| exact::flush(ir, float)) } else { floats }
    }
}

#[derive(Clone, Copy, Default)]
struct Width {
    /// The host's mode, once the instructions have been found to disagree.
    settled: Denormals,
    keeping: u32,
    flushing: u32,
}

impl Width {
    fn is_unsettled(self) -> bool {
        self.settled == Denormals::Any && self.keeping > 0 && self.flushing > 0
    }

    fn mode(self) -> Denormals {
        match (self.settled, self.keeping, self.flushing) {
            (Denormals::Any, 1.., _) => Denormals::Preserve,
            (Denormals::Any, _, 1..) => Denormals::Flush,
            (settled, ..) => settled,
        }
    }
}

/// The modes that a program's instructions ask for.
#[derive(Clone, Copy, Default)]
pub struct DenormalModes {
    halves: Width,
    singles: Width,
}

impl DenormalModes {
    /// Declares the program's modes in `layout`.
    pub fn declare(self, layout: &mut Layout) {
        (layout.denormals16, layout.denormals32) = (self.halves.mode(), self.singles.mode());
    }

    /// The modes to translate the program again with, if its instructions disagree.
    pub fn settled(mut self) -> Option<Self> {
        if !self.halves.is_unsettled() && !self.singles.is_unsettled() {
            return None;
        }
        let mostly_flushes = self.singles.flushing / COST_OF_KEEPING > self.singles.keeping;
        self.halves.settled = self.halves.mode();
        self.singles.settled = if mostly_flushes { Denormals::Flush } else { self.singles.mode() };
        Some(self)
    }
}

impl Translator<'_> {
    /// What an operation on floats of type `ty` must do to flush denormals if `ftz`, and otherwise to keep them.
    #[inline]
    pub(super) fn denormal_treatment(&mut self, ty: Type, ftz: bool) -> Treatment {
        let width = match ty {
            Type::F32 => &mut self.arithmetic.denormals.singles,
            Type::F16 => &mut self.arithmetic.denormals.halves,
            _ => return Treatment::Native,
        };
        width.flushing += u32::from(ftz);
        width.keeping += u32::from(!ftz);
        match (width.settled, ftz) {
            (Denormals::Preserve, true) => Treatment::Flush,
            (Denormals::Flush, false) => Treatment::Keep,
            _ => Treatment::Native,
        }
    }
}
