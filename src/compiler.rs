//! The driver: guest code to a shader, and a shader to a module.

use std::sync::Arc;

use crate::backend::dxil::{LinkError, StreamOutputEntry, stream_output};
use crate::backend::{Backends, Job};
use crate::bindings::{BindingTable, Bindings};
use crate::error::Result;
use crate::frontend::maxwell::Frontend;
use crate::guest::GuestState;
use crate::host::Host;
use crate::info::Info;
use crate::ir::{Builder, Program, Stage};
use crate::passes::{Context, Interface, Passes};
use crate::pipeline::{FeedbackBuffer, Linkage, PipelineState};
use crate::scaling::Scaling;

/// A job of more instructions than this, guest or IR, needs tens of megabytes. No game's shader comes near it.
const OUTLIER: usize = 200_000;

/// A translated program. It suits any host and pipeline, and can be kept and shared between threads.
#[derive(Clone, PartialEq, Debug)]
pub struct Shader {
    program: Program,
    pub(crate) info: Arc<Info>,
    code_size: usize,
}

impl Shader {
    /// Its IR.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// What it uses before it is fitted to a host and pipeline. Bind resources from [`Module::info`].
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// The bytes of guest code up to the furthest instruction that it can reach, header included.
    pub fn code_size(&self) -> usize {
        self.code_size
    }
}

/// A shader in the host's form.
#[derive(Clone, PartialEq, Debug)]
#[non_exhaustive]
pub struct Module {
    /// The SPIR-V module or DXIL container.
    pub words: Vec<u32>,
    /// What it uses.
    pub info: Arc<Info>,
    /// Where its resources are bound.
    pub bindings: BindingTable,
    /// The buffers of transform feedback that it writes, with each attribute where the host has it.
    pub feedback: Vec<FeedbackBuffer>,
    /// What the renderer must know and tell it about scaled textures. Empty without resolution scaling.
    pub scaling: Scaling,
}

impl Module {
    /// The module as the bytes of a file.
    pub fn to_bytes(&self) -> Vec<u8> {
        Vec::from_iter(self.words.iter().map(|word| word.to_le_bytes())).into_flattened()
    }

    /// The declaration with which Direct3D records [`feedback`](Self::feedback). The strides are that list's.
    ///
    /// # Errors
    /// [`LinkError::Malformed`], if the module is no DXIL container.
    pub fn stream_output(&self) -> Result<Vec<StreamOutputEntry>, LinkError> {
        stream_output(&self.to_bytes(), &self.feedback)
    }
}

/// Translates and emits shaders. It holds nothing but memory to work in, so keep one for each thread.
#[derive(Debug, Default)]
pub struct Compiler {
    frontend: Frontend,
    pub(crate) passes: Passes,
    backends: Backends,
}

impl Compiler {
    /// A compiler with no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says whether the result of every pass is verified, which by default it is only with debug assertions.
    ///
    /// A faulty pass then gives [`Error::InvalidProgram`](crate::Error::InvalidProgram). Verifying allocates.
    pub fn set_verifying(&mut self, verifies: bool) {
        self.passes.verifies = Some(verifies);
    }

    /// Translates the Maxwell program that `guest` holds.
    pub fn translate(&mut self, stage: Stage, guest: &mut dyn GuestState) -> Result<Shader> {
        let code_size = self.frontend.translate(stage, guest, &mut self.passes.ir);
        Shrinking { input: self.frontend.size(), compiler: self }.compiler.run_passes(guest, code_size?)
    }

    /// Makes a shader of what another front end has built. `builder` must be reset before it is used again.
    pub fn finish(&mut self, builder: &mut Builder) -> Result<Shader> {
        std::mem::swap(builder, &mut self.passes.ir);
        self.passes.is_foreign = true;
        let shader = self.run_passes(&mut &[][..], 0);
        self.passes.is_foreign = false;
        std::mem::swap(builder, &mut self.passes.ir);
        drop(Shrinking { input: builder.code.insts.len(), compiler: self });
        shader
    }

    /// Makes a shader of a program, such as one that was parsed from text.
    pub fn import(&mut self, program: &Program) -> Result<Shader> {
        let job = Shrinking { input: program.code.insts.len(), compiler: self };
        job.compiler.passes.fold(program)?;
        job.compiler.run_passes(&mut &[][..], 0)
    }

    /// The program that the back end is handed when `shader` is emitted, to print or to interpret.
    pub fn lower(
        &mut self,
        shader: &Shader,
        host: &Host,
        state: &PipelineState,
        linkage: &Linkage,
    ) -> Result<Program> {
        let interface = &Interface::of(&shader.info, host, state, linkage)?;
        let context = Context { host, state, linkage, interface };
        let job = Shrinking::on(self, &[shader]);
        let unit = job.compiler.passes.before_emitting(&shader.program, &shader.info, context)?;
        Ok(unit.program().clone())
    }

    /// Emits `shader` on its own: it declares each input that it reads and each output that it writes.
    pub fn emit(
        &mut self,
        shader: &Shader,
        host: &Host,
        state: &PipelineState,
        bindings: &mut dyn Bindings,
    ) -> Result<Module> {
        self.emit_linked(shader, host, state, &Linkage::default(), bindings)
    }

    /// Emits `shader` for its place in a pipeline.
    pub fn emit_linked(
        &mut self,
        shader: &Shader,
        host: &Host,
        state: &PipelineState,
        linkage: &Linkage,
        bindings: &mut dyn Bindings,
    ) -> Result<Module> {
        Shrinking::on(self, &[shader]).compiler.run_backend(shader, host, state, linkage, bindings)
    }

    fn run_backend(
        &mut self,
        shader: &Shader,
        host: &Host,
        state: &PipelineState,
        linkage: &Linkage,
        bindings: &mut dyn Bindings,
    ) -> Result<Module> {
        let interface = &Interface::of(&shader.info, host, state, linkage)?;
        let context = Context { host, state, linkage, interface };
        let unit = self.passes.before_emitting(&shader.program, &shader.info, context)?;
        let (program, info) = (unit.program(), unit.info());
        let mut table = BindingTable::default();
        table.assign(info, host, bindings)?;
        let (linkage, feedback) = (&interface.host_linkage(linkage), interface.host_feedback(state));
        let halves_depth = interface.leaves_depth_to_back_end(info, host, state);
        let job =
            Job { program, info, host, state, linkage, bindings: &table, feedback: &feedback, halves_depth };
        let words = self.backends.emit(job)?;
        let scaling = if state.resolution_scaling { Scaling::of(&shader.info) } else { Scaling::default() };
        Ok(Module { words, info: unit.into_info(), bindings: table, feedback, scaling })
    }

    pub(crate) fn run_passes(&mut self, guest: &mut dyn GuestState, code_size: usize) -> Result<Shader> {
        let unit = self.passes.after_translation(guest)?;
        Ok(Shader { program: unit.program().clone(), info: unit.into_info(), code_size })
    }
}

/// A compiler at work. However the job ends, it then gives back the memory that an outlier has taken.
pub(crate) struct Shrinking<'a> {
    pub compiler: &'a mut Compiler,
    /// The size of the job's input, in instructions.
    input: usize,
}

impl<'a> Shrinking<'a> {
    /// `compiler`, for a job on `shaders`.
    #[inline]
    pub fn on(compiler: &'a mut Compiler, shaders: &[&Shader]) -> Self {
        Self { compiler, input: shaders.iter().map(|shader| shader.program.code.insts.len()).sum() }
    }
}

impl Drop for Shrinking<'_> {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn shrink(compiler: &mut Compiler) {
            let verifies = compiler.passes.verifies;
            *compiler = Compiler::default();
            compiler.passes.verifies = verifies;
        }
        if self.input.max(self.compiler.passes.ir.size()) > OUTLIER {
            shrink(self.compiler);
        }
    }
}
