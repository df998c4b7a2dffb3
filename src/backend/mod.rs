//! Back ends: from the IR to a host's shader format.

pub mod dxil;
mod spirv;

use crate::bindings::BindingTable;
use crate::error::Result;
use crate::host::{Host, Target};
use crate::info::Info;
use crate::ir::Program;
use crate::pipeline::{FeedbackBuffer, Linkage, PipelineState};

/// All that a back end reads. The passes have already fitted the program to the host and the pipeline.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Job<'a> {
    pub program: &'a Program,
    pub info: &'a Info,
    pub host: &'a Host,
    pub state: &'a PipelineState,
    pub linkage: &'a Linkage,
    pub bindings: &'a BindingTable,
    /// It stands for the state's buffers of transform feedback.
    pub feedback: &'a [FeedbackBuffer],
    /// Whether the passes have left it to the back end to map z from [-w, w] to [0, w].
    pub halves_depth: bool,
}

/// Each back end's memory.
#[derive(Debug, Default)]
pub(crate) struct Backends {
    spirv: spirv::Emitter,
    dxil: dxil::Emitter,
}

impl Backends {
    /// The module's words, in a vector of just their size.
    pub fn emit(&mut self, job: Job) -> Result<Vec<u32>> {
        match job.host.target {
            Target::Spirv { minor } => self.spirv.emit(&job, minor),
            Target::Dxil { max_minor } => Ok(self.dxil.emit(&job, max_minor)?),
        }
    }
}
