//! What one invocation of a graphics stage is given, and what it gives.

use std::collections::BTreeMap;

use crate::ir::SystemValue;
use crate::ir::eval::Scalar;

/// What one invocation is given. Whatever is missing reads as zero, and an attribute is the same all over a pixel.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Inputs {
    /// The attributes by [`Attribute::word`](crate::ir::Attribute::word), for each vertex that the stage sees.
    pub vertices: Vec<[u32; 256]>,
    /// The words of an evaluation shader's patch, by [`Patch::word`](crate::ir::Patch::word).
    pub patch: Vec<u32>,
    system_values: [[u32; 4]; SystemValue::ALL.len()],
}

impl Inputs {
    /// Gives the components of a system value. The lane's number is the interpreter's to give.
    pub fn set_system_value(&mut self, value: SystemValue, [x, y, z]: [u32; 3]) {
        self.system_values[value as usize] = [x, y, z, 0];
    }

    pub(super) fn system_value(&self, value: SystemValue) -> [u32; 4] {
        self.system_values[value as usize]
    }
}

/// A word that an invocation can store.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Output {
    /// The attribute with this [`Attribute::word`](crate::ir::Attribute::word).
    Attribute(u8),
    /// The word of the patch with this [`Patch::word`](crate::ir::Patch::word).
    Patch(u8),
    /// Component `slot % 4` of colour target `slot / 4`.
    Color(u8),
    /// The fragment's depth.
    Depth,
    /// The fragment's sample mask.
    SampleMask,
}

/// What one invocation gave.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Outputs {
    /// What it stored, in a geometry shader since the last vertex.
    pub words: BTreeMap<Output, Scalar>,
    /// The stream and the words of each vertex that it emitted, with `None` at the end of a strip.
    pub emitted: Vec<(u32, Option<BTreeMap<Output, Scalar>>)>,
    /// Whether the fragment was discarded.
    pub is_demoted: bool,
}
