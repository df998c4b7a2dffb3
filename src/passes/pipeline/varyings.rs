//! Fits a shader's inputs and outputs to what its neighbours write and read.

use super::held::unwritten;
use super::interface::Interface;
use crate::error::Result;
use crate::info::Info;
use crate::ir::{
    Attribute, AttributeMask, Builder, Immediate, Interpolation, Opcode, Patch, Program, Stage, Value,
};
use crate::passes::{Context, Old, Rewrite};

/// Drops stores that nothing sees, folds loads that nothing supplies, and moves the rest to the host's places.
pub struct FitVaryings<'a> {
    interface: &'a Interface,
    unsupplied: AttributeMask,
    unseen: AttributeMask,
    /// One bit for each generic patch vector that is neither passed nor read back.
    unpassed_patches: u32,
}

impl<'a> FitVaryings<'a> {
    #[inline]
    pub fn of(program: &Program, info: &Info, context: Context<'a>) -> Option<Self> {
        let Context { linkage, interface, .. } = context;
        if linkage.is_alone() && (interface.inputs.moved | interface.outputs.moved).is_empty() {
            return None;
        }
        let mut pass = Self {
            interface,
            unsupplied: AttributeMask::EMPTY,
            unseen: AttributeMask::EMPTY,
            unpassed_patches: 0,
        };
        if let Some(inputs) = linkage.inputs.filter(|_| info.stage != Stage::Vertex) {
            pass.unsupplied = (info.loads & AttributeMask::passed_to(info.stage)) - inputs.attributes;
            if info.stage == Stage::TessEval {
                pass.unpassed_patches = info.patch_mask() & !inputs.patches;
            }
        }
        if let Some(outputs) = linkage.outputs {
            let fixed = if interface.is_last { AttributeMask::RASTERIZED } else { AttributeMask::EMPTY };
            pass.unseen =
                info.stores - (outputs.attributes | fixed | interface.captured | info.loads_outputs);
            if info.stage == Stage::TessControl {
                pass.unpassed_patches = info.patch_mask() & !(outputs.patches | loaded_patches(program));
            }
        }
        let moved = info.loads & interface.inputs.moved
            | (info.stores | info.loads_outputs) & interface.outputs.moved;
        (!(pass.unsupplied | pass.unseen | moved).is_empty() || pass.unpassed_patches != 0).then_some(pass)
    }
}

/// One bit for each generic patch vector that `program` may load.
fn loaded_patches(program: &Program) -> u32 {
    program.body().fold(0, |loaded, (_, inst)| match (inst.opcode, inst.immediate()) {
        (Opcode::LoadPatch, Patch::Generic(index, _)) => loaded | 1 << index,
        (Opcode::LoadPatchIndexed, _) => u32::MAX,
        _ => loaded,
    })
}

impl Rewrite for FitVaryings<'_> {
    fn begin(&mut self, ir: &mut Builder) -> Result<()> {
        let (inputs, guest) = (&self.interface.inputs, *ir.layout());
        for attribute in inputs.moved.iter() {
            let is_integer = !attribute.ty().is_float();
            let interpolation =
                if is_integer { Interpolation::Flat } else { guest.interpolation_of(attribute) };
            ir.layout_mut().set_interpolation(inputs.place(attribute), interpolation);
        }
        Ok(())
    }

    fn may_change(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        opcode.reads_input() || matches!(opcode, StoreAttribute | LoadOutput | LoadPatch | StorePatch)
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        use Opcode::*;
        let Interface { inputs, outputs, .. } = self.interface;
        let opcode = old.inst.opcode;
        let host = match opcode {
            _ if opcode.reads_input() => {
                if self.unsupplied.contains(old.inst.immediate()) {
                    let value = unwritten(ir, old.inst.immediate());
                    return Ok(ir.bitcast(old.inst.ty, value));
                }
                inputs.place(old.inst.immediate())
            }
            StoreAttribute if self.unseen.contains(old.inst.immediate()) => return Ok(Value::NONE),
            StoreAttribute => {
                ir.store_attribute(outputs.place(old.inst.immediate()), old.operands[0]);
                return Ok(Value::NONE);
            }
            LoadOutput => outputs.place(old.inst.immediate()),
            LoadPatch | StorePatch => {
                return Ok(match old.inst.immediate() {
                    Patch::Generic(index, component) if self.unpassed_patches >> index & 1 != 0 => {
                        unwritten(ir, Attribute::Generic(index, component))
                    }
                    _ => old.copy(ir),
                });
            }
            _ => return Ok(old.copy(ir)),
        };
        if host == old.inst.immediate() {
            return Ok(old.copy(ir));
        }
        let bits = ir.instruction(opcode, host.ty(), host.pack(), old.operands);
        Ok(ir.bitcast(old.inst.ty, bits))
    }
}
