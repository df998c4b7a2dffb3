//! The widths of the fields that hold a value, a type or a piece of metadata.
//!
//! Records are encoded as they are made, so the widths are guessed first and checked at the end.

use super::super::bitstream::MAX_GAP_BITS;

/// A list's operands take one bit more, and can be gaps.
const MAX_VALUE_BITS: u32 = MAX_GAP_BITS - 1;
/// The most values of one function, with the module's constants and functions.
pub const MAX_VALUES: u32 = (1 << MAX_VALUE_BITS) - 1;
/// A field for a type also takes the width of `i64`, and a list's operand the flags of `alloca`.
const MIN_BITS: u32 = 7;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Widths {
    pub(super) value: u32,
    pub(super) ty: u32,
    pub(super) meta: u32,
}

/// The bits that hold every number up to `count`.
fn bits_for(count: u32) -> u32 {
    (count | 1).ilog2() + 1
}

impl Widths {
    /// For about so many values, constants and functions included.
    pub fn guess(values: usize) -> Self {
        Self { value: MIN_BITS, ty: MIN_BITS, meta: 0 }.holding(values as u32, 0, 0)
    }

    /// These widths, or wider ones where they are too narrow for so many of each.
    pub(super) fn holding(self, values: u32, types: u32, metadata: u32) -> Self {
        Self {
            // Lists and metadata hold types in fields for values.
            value: self.value.max(bits_for(values.max(types).min(MAX_VALUES))),
            ty: self.ty.max(bits_for(types)),
            meta: self.meta.max(bits_for(metadata)),
        }
    }

    /// An operand in a list may be a distance with a sign.
    pub(super) fn listed(self) -> u32 {
        self.value + 1
    }
}
