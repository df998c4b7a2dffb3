//! The passes, and their order.
//!
//! Most shaders need only dead-code removal and collect-shader-info, since the builder has already folded them. Every
//! other pass runs only where [`Info`] shows that it has something to do.

mod addresses;
mod collect_info;
mod dead_code;
mod dead_resources;
mod descriptor_arrays;
mod handles;
mod host;
mod indexed_attributes;
mod interlock;
mod lockstep;
mod merge;
mod pipeline;
mod rewrite;
mod texel_offsets;
mod vectors;
mod warps;

use std::sync::Arc;

use bitvec::vec::BitVec;

use self::addresses::Addresses;
use self::collect_info::collect_shader_info;
use self::dead_code::DeadCode;
pub use self::pipeline::{Interface, needs_geometry_to_route};
use self::rewrite::{Old, Only, Rewrite, Rewriter};
use crate::error::Result;
use crate::guest::GuestState;
use crate::host::{Capabilities, Host};
use crate::info::Info;
use crate::ir::{Builder, Program, Stage, SystemValue};
use crate::pipeline::{Linkage, PipelineState};

/// What the passes before emitting fit a shader to.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub host: &'a Host,
    pub state: &'a PipelineState,
    pub linkage: &'a Linkage,
    pub interface: &'a Interface,
}

/// The memory that passes work in.
#[derive(Debug, Default)]
pub struct Passes {
    /// The draft of the next program.
    pub ir: Builder,
    /// Whether the draft is the caller's work, which is verified in every build.
    pub is_foreign: bool,
    /// Whether the result of each pass is verified, if the caller has said.
    pub verifies: Option<bool>,
    rewriter: Rewriter,
    addresses: Addresses,
    flattener: warps::Flattener,
    from_ticket: BitVec,
    dead_code: DeadCode,
    lockstep: lockstep::Lockstep,
    divergence: host::Divergence,
    program: Program,
    /// Not shared until it is handed out as a part of a result.
    info: Arc<Info>,
}

impl Passes {
    /// Turns the draft into a program that suits any host and pipeline.
    pub fn after_translation(&mut self, guest: &mut dyn GuestState) -> Result<Unit<'_>> {
        self.ir.end_body()?;
        self.addresses.bind(&mut self.ir, guest);
        self.finish_draft()?;
        let mut unit = Unit { passes: self, original: None };
        if unit.info().reads(SystemValue::OrderingTicket) {
            interlock::replace_lock(&mut unit)?;
        }
        if handles::is_needed(unit.info()) {
            unit.rewrite(handles::TraceHandles(guest))?;
        }
        if texel_offsets::is_needed(unit.info()) {
            unit.rewrite(texel_offsets::lower_texel_offsets)?;
        }
        let Self { lockstep, program, info, .. } = &mut *unit.passes;
        if info.stage == Stage::TessControl {
            lockstep.add_barriers(program, Arc::make_mut(info));
        }
        Ok(unit)
    }

    /// Fits a program to the host and its pipeline.
    pub fn before_emitting<'a>(
        &'a mut self,
        program: &'a Program,
        info: &'a Arc<Info>,
        context: Context,
    ) -> Result<Unit<'a>> {
        let mut unit = self.unit(program, info);
        unit.scale_resolution(context)?;
        if indexed_attributes::is_needed(info)
            && (!indexed_attributes::suits_back_end(program, info, context.host)
                || unit.changes_varyings(context))
        {
            unit.rewrite(indexed_attributes::lower_indexed_attributes)?;
        }
        unit.fit_to_pipeline(context)?;
        if descriptor_arrays::is_needed(info, context.host) {
            unit.rewrite(descriptor_arrays::branch_to_elements)?;
        }
        if !info.global_memory.is_empty() && !context.host.has(Capabilities::DEVICE_ADDRESSES) {
            addresses::search(&mut unit)?;
        }
        warps::fit(&mut unit, context.host)?;
        host::fit(&mut unit, context)?;
        Ok(unit)
    }

    /// Starts a finished program on its way through more passes.
    pub fn unit<'a>(&'a mut self, program: &'a Program, info: &'a Arc<Info>) -> Unit<'a> {
        Unit { passes: self, original: Some((program, info)) }
    }

    /// Folds a program that did not come from the builder, and leaves it as the draft.
    pub fn fold(&mut self, program: &Program) -> Result<()> {
        self.rewriter.run(program, &mut self.ir, &mut |ir: &mut Builder, old: Old| Ok(old.copy(ir)))
    }

    fn finish_draft(&mut self) -> Result<()> {
        self.ir.end_body()?;
        self.dead_code.run(&mut self.ir, &mut self.program);
        if self.is_foreign || self.verifies.unwrap_or(cfg!(debug_assertions)) {
            self.program.verify()?;
        }
        let info = Arc::make_mut(&mut self.info);
        collect_shader_info(&self.program, info);
        if dead_resources::is_needed(info) {
            dead_resources::remove(&mut self.program, &self.ir.resources)?;
            collect_shader_info(&self.program, info);
        }
        Ok(())
    }
}

/// A program on its way through the passes. It is copied only when one of them changes it.
#[derive(Debug)]
pub struct Unit<'a> {
    passes: &'a mut Passes,
    original: Option<(&'a Program, &'a Arc<Info>)>,
}

impl Unit<'_> {
    pub fn program(&self) -> &Program {
        self.original.map_or(&self.passes.program, |(program, _)| program)
    }

    pub fn info(&self) -> &Info {
        self.original.map_or(&self.passes.info, |(_, info)| info)
    }

    /// Its [`Info`] to keep.
    pub fn into_info(self) -> Arc<Info> {
        match self.original {
            Some((_, info)) => Arc::clone(info),
            None => std::mem::take(&mut self.passes.info),
        }
    }

    /// Replaces the program with what `pass` makes of it, without dead code and with new [`Info`].
    fn rewrite(&mut self, mut pass: impl Rewrite) -> Result<()> {
        let Passes { ir, rewriter, program, .. } = &mut *self.passes;
        rewriter.run(self.original.take().map_or(program, |(original, _)| original), ir, &mut pass)?;
        self.passes.finish_draft()
    }
}
