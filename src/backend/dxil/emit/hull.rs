//! A tessellation control program as the two functions of a hull shader.
//!
//! The control point function gets the slice of the program that stores outputs. The patch constant function gets
//! the slice that stores the rest, and runs it for each invocation in turn, one barrier's worth at a time. Where
//! a control point needs what another invocation wrote, its function runs the whole patch that way too, and keeps
//! one row.

use std::ops::Range;

use super::super::DxilError;
use super::super::entry::ENTRY_SYMBOL;
use super::super::flags::ShaderFlags;
use super::super::module::{Array, Binary, Cast, Predicate, Procedure, Type, Value};
use super::super::ops::Op;
use super::super::packed::Name;
use super::flow::Target;
use super::slice::{Slicer, State};
use super::{Translator, scalar_type};
use crate::ir::{self, AttributeMask, Opcode};

const PATCH_SYMBOL: Name = Name::new("patch_constants");

#[derive(Default)]
pub struct Hull {
    slicer: Slicer,
    /// The instructions between barriers.
    phases: Vec<Range<usize>>,
    /// For each value that a later phase needs, an array of its lanes for each invocation.
    spills: Vec<Option<Array>>,
    /// For each value, the last phase that has loaded it again.
    reloaded_in: Vec<usize>,
}

impl Translator<'_> {
    /// Emits both functions, and returns the patch constant function.
    pub(super) fn hull_functions(&mut self, hull: &mut Hull) -> Result<Procedure, DxilError> {
        hull.slicer.prepare(self.code, self.job.info);
        self.find_phases(hull)?;
        // Buffers and images must be written once, so by the control points only if those depend on it.
        let (read, written) = hull.slicer.mark(self.code, State::OUTPUTS, State::all());
        let points_write_views = written.contains(State::VIEWS);
        let points_interact =
            read.intersects(State::OUTPUTS | State::PATCH) || (points_write_views && hull.phases.len() > 1);
        let conflict = DxilError::Unsupported(
            "hull shader whose invocations exchange values and also write them to memory",
        );
        if points_write_views && points_interact {
            return Err(conflict);
        } else if points_write_views {
            hull.slicer.mark(self.code, State::OUTPUTS | State::VIEWS, State::all());
        }
        self.control_point_function(hull, points_interact);
        let flags = self.module.flags & ShaderFlags::COMPARE_WITH_GRADIENT_OR_BIAS;

        let wanted = if points_write_views { State::PATCH } else { State::PATCH | State::VIEWS };
        let followed =
            if self.loads_only_final_outputs() { State::all() - State::OUTPUTS } else { State::all() };
        let (read, written) = hull.slicer.mark(self.code, wanted, followed);
        if points_write_views && written.contains(State::VIEWS) {
            return Err(conflict);
        }
        self.begin_function();
        self.run_patch(hull, (read & followed).contains(State::OUTPUTS));
        self.write_patch_constants();
        self.module.ret();
        self.module.flags |= flags;
        Ok(self.module.end_procedure(&PATCH_SYMBOL))
    }

    fn find_phases(&self, hull: &mut Hull) -> Result<(), DxilError> {
        hull.phases.clear();
        let mut start = self.job.program.body_start();
        for (barrier, _) in self.job.program.body().filter(|(_, inst)| inst.opcode == Opcode::Barrier) {
            if hull.slicer.is_nested(barrier.index()) {
                return Err(DxilError::Unsupported("barrier within control flow in a hull shader"));
            }
            hull.phases.push(start..barrier.index());
            start = barrier.index() + 1;
        }
        hull.phases.push(start..self.code.insts().len());
        Ok(())
    }

    /// Whether the finished control points, which Direct3D hands to the patch function, serve every load.
    fn loads_only_final_outputs(&self) -> bool {
        let (mut loaded, mut loop_depth) = (AttributeMask::default(), 0);
        self.job.program.body().all(|(_, inst)| {
            match inst.opcode {
                Opcode::Loop => loop_depth += 1,
                Opcode::EndLoop => loop_depth -= 1,
                Opcode::LoadOutput => {
                    loaded.insert(inst.immediate());
                    return self.scratch.interface.outputs.get(inst.imm as u8).is_some();
                }
                Opcode::StoreAttribute => return loop_depth == 0 && !loaded.contains(inst.immediate()),
                _ => {}
            }
            true
        })
    }

    fn control_point_function(&mut self, hull: &mut Hull, points_interact: bool) {
        if points_interact {
            self.begin_function();
            self.run_patch(hull, true);
            let own = self.module.call(Op::OutputControlPointID, Type::I32, &[]);
            self.complete_outputs(Some(own), 0);
            self.module.ret();
            self.entry.function = self.module.end_procedure(&ENTRY_SYMBOL);
        } else {
            let body = self.job.program.body_start()..self.code.insts().len();
            self.entry_function(false, |this| this.emit_live(&hull.slicer, body));
        }
    }

    fn emit_live(&mut self, slicer: &Slicer, range: Range<usize>) {
        let mut start = range.start;
        for run in slicer.is_live[range].chunk_by(bool::eq) {
            if run[0] {
                self.emit_range(start..start + run.len());
            }
            start += run.len();
        }
    }

    /// Runs the current slice for every invocation, phase by phase.
    fn run_patch(&mut self, hull: &mut Hull, keeps_outputs: bool) {
        let invocations = self.job.program.layout().output_vertices;
        self.allocate_local_memory(invocations);
        self.allocate_spills(hull, invocations);
        let is_running = (hull.phases.len() > 1).then(|| self.module.local_array(Type::I32, invocations));
        self.allocate_patch();
        if keeps_outputs {
            self.allocate_outputs(invocations);
            self.for_each(invocations, |this, vertex| this.initialize_outputs(Some(vertex)));
        }
        let mut goes_on = true;
        for phase in 0..hull.phases.len() {
            if goes_on && hull.slicer.is_live[hull.phases[phase].clone()].contains(&true) || phase == 0 {
                self.for_each(invocations, |this, invocation| {
                    this.run_invocation(|this| goes_on = this.run_phase(hull, phase, invocation, is_running))
                });
            }
        }
        self.invocation = None;
    }

    /// Returns whether the invocation can reach the phase's end. One that has returned skips the later phases.
    fn run_phase(
        &mut self,
        hull: &mut Hull,
        phase: usize,
        invocation: Value,
        is_running: Option<Array>,
    ) -> bool {
        let range = hull.phases[phase].clone();
        self.invocation = Some(invocation);
        self.select_local_memory(invocation);
        let is_running = is_running.map(|flags| self.module.element(flags, invocation));
        if let Some(flag) = is_running {
            if phase > 0 {
                let state = self.module.load(flag);
                let runs = self.compare_with(Predicate::NE, state, 0);
                self.exit_unless(Target::Invocation, runs, true);
            }
            let no = self.module.int(0);
            self.module.store(flag, no);
        }
        self.reload(hull, phase, invocation);
        self.emit_live(&hull.slicer, range.clone());
        let reaches_end = !self.scratch.flow.has_ended;
        if let (true, Some(flag)) = (reaches_end, is_running) {
            range.for_each(|index| self.spill(hull, index, invocation));
            let yes = self.module.int(1);
            self.module.store(flag, yes);
        }
        reaches_end
    }

    /// The operands of a phase's live instructions that earlier phases define.
    fn for_each_import(
        &mut self,
        hull: &mut Hull,
        phase: usize,
        mut import: impl FnMut(&mut Self, &mut Hull, ir::Value),
    ) {
        let (code, range) = (self.code, hull.phases[phase].clone());
        for index in range.clone() {
            if hull.slicer.is_live[index] {
                let operands =
                    code.operands(&code.insts()[index]).iter().filter_map(|operand| operand.present());
                operands
                    .filter(|value| !value.is_constant() && value.index() < range.start)
                    .for_each(|value| import(self, hull, value));
            }
        }
    }

    fn allocate_spills(&mut self, hull: &mut Hull, invocations: u32) {
        hull.spills.clear();
        hull.spills.resize(self.code.insts().len(), None);
        hull.reloaded_in.clear();
        hull.reloaded_in.resize(self.code.insts().len(), 0);
        for phase in 1..hull.phases.len() {
            self.for_each_import(hull, phase, |this, hull, value| {
                // What has no operands is as cheap to compute again.
                let inst = &this.code[value];
                if !(this.code.operands(inst).is_empty() && inst.opcode.effect() == ir::Effect::Pure) {
                    let element =
                        if value.ty() == ir::Type::BOOL { Type::I32 } else { scalar_type(value.ty()) };
                    let length = invocations * value.ty().lanes() as u32;
                    hull.spills[value.index()]
                        .get_or_insert_with(|| this.module.local_array(element, length));
                }
            });
        }
    }

    fn spill_address(&mut self, array: Array, ty: ir::Type, invocation: Value, lane: usize) -> Value {
        let first = if ty.lanes() == 1 {
            invocation
        } else {
            self.with_constant(Binary::Mul, invocation, ty.lanes() as u64)
        };
        let index = self.plus(first, lane as u32);
        self.module.element(array, index)
    }

    fn spill(&mut self, hull: &Hull, index: usize, invocation: Value) {
        let (Some(array), ty) = (hull.spills[index], self.code.insts()[index].ty) else { return };
        for lane in 0..ty.lanes() {
            let value = self.resize(self.lanes(ir::Value::new(index, ty))[lane], array.element, Cast::ZExt);
            let address = self.spill_address(array, ty, invocation, lane);
            self.module.store(address, value);
        }
    }

    fn reload(&mut self, hull: &mut Hull, phase: usize, invocation: Value) {
        self.for_each_import(hull, phase, |this, hull, value| {
            if std::mem::replace(&mut hull.reloaded_in[value.index()], phase) == phase {
                return;
            }
            let Some(array) = hull.spills[value.index()] else {
                return this.emit_range(value.index()..value.index() + 1);
            };
            this.scratch.values[value.index()] = this.map_lanes(value.ty(), |this, lane| {
                let address = this.spill_address(array, value.ty(), invocation, lane);
                let stored = this.module.load(address);
                if value.ty() == ir::Type::BOOL {
                    this.compare_with(Predicate::NE, stored, 0)
                } else {
                    stored
                }
            });
        });
    }
}
