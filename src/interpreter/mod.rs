//! A reference interpreter for the IR: plain and slow, to judge passes, back ends and drivers by.
//!
//! The lanes of a warp run in lockstep and meet again at the end of each construct. The warps of a group take
//! turns. Every value carries its [`Certainty`], so a test can tell which results another host has to match.
//! Textures and images are not modelled.
//!
//! ```
//! use reglaze::interpreter::{Machine, Memory};
//!
//! let program = "
//!     stage compute
//!     workgroup_size 4 1 1
//!     %lane: u32 = system_value [lane_id]
//!     %address: u32x2 = construct 0x1000, 0
//!     %old: u32 = atomic [global] %lane, %address
//!     return
//! ".parse()?;
//! let mut machine = Machine::default();
//! machine.memory.insert(0x1000, Memory::new(vec![0; 4]));
//! machine.dispatch(&program, [2, 1, 1])?;
//! assert_eq!(machine.memory[&0x1000].bytes(), [12, 0, 0, 0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod control;
mod execute;
mod interface;
mod lanes;
mod memory;

use std::collections::BTreeMap;

pub use interface::{Inputs, Output, Outputs};
pub use memory::Memory;

pub use crate::ir::eval::{Certainty, Scalar};
use crate::ir::{ConstantAddress, Denormals, Opcode, Program, SystemValue, VerifyError};
use control::{Plan, Progress, Warp};
use execute::Group;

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
    pub draw_values: [u32; 32],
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
            draw_values: [0; 32],
            warp_size: 32,
            storage_alignment: 16,
            denormals64: Denormals::Preserve,
            steps_left: 100_000_000,
            certainty: Certainty::Exact,
        }
    }
}

impl Machine {
    /// Runs `groups` groups of a compute program, one after the other.
    pub fn dispatch(&mut self, program: &Program, groups: [u32; 3]) -> Result<(), Fault> {
        let plan = Plan::new(program)?;
        let size = program.layout().workgroup_size;
        for group in grid(groups) {
            let threads = grid(size).zip(0..).map(|(thread, flat)| {
                let in_dispatch =
                    [0, 1, 2].map(|axis| group[axis].wrapping_mul(size[axis]).wrapping_add(thread[axis]));
                let mut inputs = Inputs::default();
                inputs.set_system_value(SystemValue::ThreadId, in_dispatch);
                inputs.set_system_value(SystemValue::GroupId, group);
                inputs.set_system_value(SystemValue::ThreadIdInGroup, thread);
                inputs.set_system_value(SystemValue::FlatThreadIdInGroup, [flat, 0, 0]);
                inputs
            });
            self.run_group(&plan, &threads.collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Runs a graphics program once for each of `inputs`, side by side.
    ///
    /// Each four in a row are a quad of fragments. The invocations of a control shader are one patch, whose
    /// words are among the first one's outputs.
    pub fn shade(&mut self, program: &Program, inputs: &[Inputs]) -> Result<Vec<Outputs>, Fault> {
        self.run_group(&Plan::new(program)?, inputs)
    }

    fn run_group(&mut self, plan: &Plan, inputs: &[Inputs]) -> Result<Vec<Outputs>, Fault> {
        let warp_size = self.warp_size.clamp(4, 128);
        let firsts = (0..inputs.len()).step_by(warp_size);
        let mut warps: Vec<_> =
            firsts.map(|first| Warp::new(first, warp_size.min(inputs.len() - first), plan)).collect();
        let mut group = Group::new(self, plan, inputs);
        while !warps.is_empty() {
            if warps.iter().all(|warp| warp.progress == Progress::AtBarrier) {
                warps.iter_mut().for_each(|warp| warp.progress = Progress::Running);
            }
            warps.iter_mut().try_for_each(|warp| warp.take_turn(&mut group))?;
            warps.retain(|warp| warp.progress != Progress::Finished);
        }
        Ok(group.outputs)
    }
}

/// Each position in a box, with x running fastest.
fn grid([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}
