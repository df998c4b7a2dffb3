//! The state that outlasts a run.

use std::collections::BTreeMap;

use super::memory::Memory;
use crate::ir::eval::Certainty;
use crate::ir::{ConstantAddress, Denormals, Opcode, VerifyError};
use crate::pipeline::draw_value;

/// Why a run did not finish.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The program breaks the IR's rules.
    #[error(transparent)]
    Invalid(#[from] VerifyError),
    /// The program reached a texture or image instruction.
    #[error("the interpreter has no textures or images, which {0:?} needs")]
    Texture(Opcode),
    /// The run used up [`Machine::steps_left`].
    #[error("the program did not end within its steps")]
    OutOfSteps,
}

/// What programs run against. Set its fields, run a program, and read them back.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Machine {
    /// The constant buffers. Bytes past the end of one are zero.
    pub constants: [Vec<u8>; ConstantAddress::SLOTS],
    /// The regions of guest memory by address. Storage buffers lie in them too.
    pub memory: BTreeMap<u64, Memory>,
    /// The [draw values](crate::draw_value).
    pub draw_values: [u32; draw_value::COUNT as usize],
    /// The lanes of a warp, from 4 to 128: 32, or the subgroup size of the host that a program was fitted to.
    pub warp_size: usize,
    /// The power of two that storage buffers are bound at a multiple of.
    pub storage_alignment: u32,
    /// The treatment of 64-bit denormals. The IR keeps them, but not every device can.
    pub denormals64: Denormals,
    /// How many more instructions may run, counted once for each warp.
    pub steps_left: u64,
    /// The least certainty of any branch taken or address written so far. It bounds that of every result.
    pub certainty: Certainty,
}

impl Default for Machine {
    fn default() -> Self {
        Self {
            constants: Default::default(),
            memory: BTreeMap::new(),
            draw_values: Default::default(),
            warp_size: 32,
            storage_alignment: 16,
            denormals64: Denormals::Preserve,
            steps_left: 100_000_000,
            certainty: Certainty::Exact,
        }
    }
}
