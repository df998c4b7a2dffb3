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

mod access;
mod control;
mod execute;
mod group;
mod interface;
mod invocation;
mod lanes;
mod machine;
mod memory;
mod plan;

pub use invocation::{Inputs, Output, Outputs};
pub use machine::{Fault, Machine};
pub use memory::Memory;

pub use crate::ir::eval::{Certainty, Scalar};
use crate::ir::{Program, SystemValue};
use control::{Progress, Warp};
use group::Group;
use lanes::Lanes;
use plan::Plan;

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
        let warp_size = self.warp_size.clamp(4, Lanes::MOST);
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
