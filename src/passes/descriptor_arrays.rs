//! Branches to each element of an array of textures or images, for hosts that can index them only by constants.

use smallvec::SmallVec;

use super::Old;
use crate::error::Result;
use crate::host::{Capabilities, Host};
use crate::info::Info;
use crate::ir::{Builder, ImageUse, ImmediateKind, Relation, Source, TextureUse, Type, Value, Variable};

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
    let lanes = if inst.ty == Type::VOID { 0 } else { inst.ty.lanes() as u32 };
    let result = if lanes > 0 { ir.variables(inst.ty.scalar(), lanes as usize) } else { Variable::default() };
    let mut operands = SmallVec::<[Value; 9]>::from_slice(old.operands);
    for element in 0..count {
        operands[0] = ir.u32(element);
        let relation = if element + 1 == count { Relation::GREATER_EQUAL } else { Relation::EQUAL };
        let is_chosen = ir.ucompare(relation, index, operands[0]);
        ir.begin_if(is_chosen);
        let value = ir.instruction(inst.opcode, inst.ty, inst.imm, &operands);
        for lane in 0..lanes {
            let component = ir.extract(value, lane);
            ir.set(result.plus(lane), component);
        }
        ir.end_if();
        ir.status()?;
    }
    let components: SmallVec<[Value; 4]> = (0..lanes).map(|lane| ir.get(result.plus(lane))).collect();
    Ok(if lanes == 0 { Value::NONE } else { ir.construct(&components) })
}
