//! What each stage has.

use super::{Problem, Result, require};
use crate::ir::{
    Access, Attribute, Inst, Opcode, Program, Space, Stage, SystemValue, TextureOperands, Value,
};

pub(super) fn check(program: &Program, inst: &Inst) -> Result {
    let (opcode, stage) = (inst.opcode, program.layout.stage);
    let operands = program.code.operands(inst);
    if !has_instruction(stage, inst, operands) {
        return Err(Problem::Stage { opcode, stage });
    }
    let sees_vertices = matches!(stage, Stage::TessControl | Stage::TessEval | Stage::Geometry);
    let needs_vertex = match opcode {
        Opcode::LoadAttribute => sees_vertices && inst.immediate::<Attribute>().is_of_vertex(),
        Opcode::LoadAttributeIndexed => sees_vertices,
        Opcode::LoadOutput | Opcode::LoadOutputIndexed => stage == Stage::TessControl,
        _ => return Ok(()),
    };
    let has_vertex = operands.last().is_some_and(|&vertex| vertex != Value::NONE);
    require(
        has_vertex == needs_vertex,
        "`vertex` must be there exactly if the attribute belongs to one of several",
    )
}

fn has_instruction(stage: Stage, inst: &Inst, operands: &[Value]) -> bool {
    use Opcode::*;
    use Stage::*;
    let has_vertex_outputs = stage < Fragment;
    match inst.opcode {
        LoadAttribute => inst.immediate::<Attribute>().is_input_of(stage),
        LoadAttributeIndexed => stage != Compute,
        LoadOutput | StoreAttribute => inst.immediate::<Attribute>().is_output_of(stage),
        LoadOutputIndexed | StoreAttributeIndexed => has_vertex_outputs,
        InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
            stage == Fragment && inst.immediate::<Attribute>().is_input_of(stage)
        }
        LoadPatch | LoadPatchIndexed => matches!(stage, TessControl | TessEval),
        StorePatch | StorePatchIndexed => stage == TessControl,
        EmitVertex | EndPrimitive => stage == Geometry,
        StoreColor | StoreDepth | StoreSampleMask | Demote | IsHelper | BeginInterlock | EndInterlock
        | DdxFine | DdyFine | TextureLod => stage == Fragment,
        Sample => {
            let TextureOperands { lod, ddx, .. } = TextureOperands::from_slice(operands);
            stage == Fragment || lod != Value::NONE || ddx != Value::NONE
        }
        Opcode::SystemValue => inst.immediate::<self::SystemValue>().exists_in(stage),
        Barrier => matches!(stage, Compute | TessControl),
        Load | Store | Atomic | CompareSwap => {
            stage == Compute || inst.immediate::<Access>().space != Space::Shared
        }
        _ => true,
    }
}
