//! Denormals: each guest instruction has its own mode, where a host has one for each width in a whole shader.
//!
//! The first instruction sets the mode, and the others nearly always agree. A few that don't are emulated where they
//! stand. If that would cost much, the program is translated again, in the mode that needs the least emulation.

use super::Translator;
use crate::ir::{Builder, Denormals, Layout, Type, Value, exact};

/// The most that is spent on emulation before the first instruction's mode is called into question.
const TOLERATED_COST: u32 = 8;

/// What it costs to keep denormals on a host that flushes them, where the other way round costs 1.
#[derive(Clone, Copy)]
pub(super) enum Work {
    /// The operation only compares, or picks a number.
    Ordering = 1,
    /// It rounds a result.
    Rounding = 16,
}

/// What an instruction must do beyond the host's operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Treatment {
    Native,
    /// It flushes by itself.
    Flush,
    /// It keeps them by working on their bits.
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
    mode: Denormals,
    /// Whether `mode` was chosen with the whole program known.
    is_settled: bool,
    /// What it would cost to emulate the instructions that keep denormals, and those that flush them.
    keeping: u32,
    flushing: u32,
}

impl Width {
    /// Whether this translation is to be thrown away.
    fn is_too_costly(self) -> bool {
        !self.is_settled
            && TOLERATED_COST < if self.mode == Denormals::Flush { self.keeping } else { self.flushing }
    }

    fn settled(self) -> Self {
        let mode = match self.mode {
            Denormals::Any => Denormals::Any,
            _ if self.keeping < self.flushing => Denormals::Flush,
            _ => Denormals::Preserve,
        };
        Self { mode, is_settled: true, keeping: 0, flushing: 0 }
    }

    #[inline(always)]
    fn count(&mut self, ftz: bool, work: Work) {
        self.flushing += u32::from(ftz);
        self.keeping += if ftz { 0 } else { work as u32 };
    }

    /// The treatment of the first instruction, or of one that disagrees.
    #[cold]
    fn treat(&mut self, wanted: Denormals) -> Treatment {
        if self.mode == Denormals::Any {
            self.mode = wanted;
        }
        match wanted {
            _ if self.mode == wanted || self.is_too_costly() => Treatment::Native,
            Denormals::Flush => Treatment::Flush,
            _ => Treatment::Keep,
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
        (layout.denormals16, layout.denormals32) = (self.halves.mode, self.singles.mode);
    }

    /// Counts an instruction that rounds a single, and says so, if it asks for the program's mode.
    #[inline(always)]
    pub(super) fn agrees_with_single(&mut self, ftz: bool) -> bool {
        let agrees = self.singles.mode == mode_of(ftz);
        if agrees {
            self.singles.count(ftz, Work::Rounding);
        }
        agrees
    }

    /// The modes to translate the program again with, if it must be.
    pub fn settled(self) -> Option<Self> {
        (self.halves.is_too_costly() || self.singles.is_too_costly())
            .then(|| Self { halves: self.halves.settled(), singles: self.singles.settled() })
    }
}

impl Translator<'_> {
    /// What an operation on floats of type `ty` must do to flush denormals if `ftz`, and otherwise to keep them.
    #[inline]
    pub(super) fn denormal_treatment(&mut self, ty: Type, ftz: bool, work: Work) -> Treatment {
        let width = match ty {
            Type::F32 => &mut self.arithmetic.denormals.singles,
            Type::F16 => &mut self.arithmetic.denormals.halves,
            _ => return Treatment::Native,
        };
        width.count(ftz, work);
        let wanted = mode_of(ftz);
        if width.mode == wanted { Treatment::Native } else { width.treat(wanted) }
    }
}

const fn mode_of(ftz: bool) -> Denormals {
    if ftz { Denormals::Flush } else { Denormals::Preserve }
}
