//! Branches to each element of an array of textures or images, for hosts that can index them only by constants.

use smallvec::SmallVec;

use super::Old;
use super::vectors::VectorVariable;
use crate::error::Result;
use crate::host::{Capabilities, Host};
use crate::info::Info;
use crate::ir::{Builder, ImageUse, ImmediateKind, Relation, Source, TextureUse, Value};

pub fn is_needed(info: &Info, host: &Host) -> bool {
    !host.has(Capabilities::NON_UNIFORM_INDEXING)
        && info.sources().any(|source| matches!(source, Source::Array { .. }))
}

pub fn branch_to_elements(ir: &mut Builder, old: Old) -> Result<Value> {
    let (inst, resources) = (old.inst, ir.resources());
    let source = match inst.opcode.signature().immediate {
        Some(ImmediateKind::TextureUse) => {
            resources.textures[usize::from(inst.immediate::<TextureUse>().texture)].source
        }
        Some(ImmediateKind::ImageUse) => {
            resources.images[usize::from(inst.immediate::<ImageUse>().image)].source
        }
        _ => return Ok(old.copy(ir)),
    };
    let (Source::Array { count, .. }, index) = (source, old.operands[0]) else { return Ok(old.copy(ir)) };
    if index.is_constant() {
        return Ok(old.copy(ir));
    }
    let result = VectorVariable::declare(ir, inst.ty);
    let mut operands = SmallVec::<[Value; 9]>::from_slice(old.operands);
    for element in 0..count {
        operands[0] = ir.u32(element);
        let relation = if element + 1 == count { Relation::GREATER_EQUAL } else { Relation::EQUAL };
        let is_chosen = ir.ucompare(relation, index, operands[0]);
        ir.begin_if(is_chosen);
        let value = ir.instruction(inst.opcode, inst.ty, inst.imm, &operands);
        result.set(ir, value);
        ir.end_if();
        ir.status()?;
    }
    Ok(result.get(ir))
}
