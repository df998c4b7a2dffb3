//! Emitting a whole pipeline, in which each stage passes on only what the next one reads.

use crate::bindings::Bindings;
use crate::compiler::{Compiler, Module, Shader};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::ir::Stage;
use crate::pipeline::{Linkage, PipelineState, Varyings};

impl Compiler {
    /// Emits the stages of one pipeline, which `shaders` has in the order in which they run.
    pub fn link(
        &mut self,
        shaders: &[&Shader],
        host: &Host,
        state: &PipelineState,
        bindings: &mut dyn Bindings,
    ) -> Result<Vec<Module>> {
        if !shaders.is_sorted_by(|a, b| a.info().stage < b.info().stage) {
            return Err(Error::InvalidState("a pipeline's stages are repeated or out of order"));
        }
        let mut modules = Vec::with_capacity(shaders.len());
        let mut inputs = None;
        for (index, shader) in shaders.iter().enumerate() {
            let next = shaders.get(index + 1);
            let outputs = next.map(|next| Varyings {
                attributes: shader.info().stores & next.info().loads,
                patches: shader.info().patch_mask() & next.info().patch_mask(),
                patch_vertices: shader.program().layout().output_vertices,
            });
            let feeds_rasterizer = next.is_none_or(|next| next.info().stage == Stage::Fragment);
            let linkage = Linkage { inputs, outputs, feeds_rasterizer };
            modules.push(self.emit_linked(shader, host, state, &linkage, bindings)?);
            inputs = outputs;
        }
        Ok(modules)
    }
}
