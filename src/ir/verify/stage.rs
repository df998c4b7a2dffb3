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
        Opcode::LoadAttribute => sees_vertices && is_of_vertex(inst.immediate()),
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
        LoadAttribute => has_input(stage, inst.immediate()),
        LoadAttributeIndexed => stage != Compute,
        LoadOutput | StoreAttribute => has_vertex_outputs && has_output(stage, inst.immediate()),
        LoadOutputIndexed | StoreAttributeIndexed => has_vertex_outputs,
        InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
            stage == Fragment && has_input(stage, inst.immediate())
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
        Opcode::SystemValue => has_system_value(stage, inst.immediate()),
        Barrier => matches!(stage, Compute | TessControl),
        Load | Store | Atomic | CompareSwap => {
            stage == Compute || inst.immediate::<Access>().space != Space::Shared
        }
        _ => true,
    }
}

/// Whether each vertex carries the attribute from stage to stage.
fn is_of_vertex(attribute: Attribute) -> bool {
    use Attribute::*;
    matches!(attribute, Position(_) | PointSize | Generic(..) | ClipDistance(_)) || attribute.is_legacy()
}

fn has_input(stage: Stage, attribute: Attribute) -> bool {
    use Attribute::*;
    match stage {
        Stage::Vertex => matches!(attribute, Generic(..) | VertexId | InstanceId) || attribute.is_legacy(),
        Stage::TessControl | Stage::Geometry => is_of_vertex(attribute) || attribute == PrimitiveId,
        Stage::TessEval => is_of_vertex(attribute) || matches!(attribute, PrimitiveId | TessCoord(_)),
        Stage::Fragment => {
            !matches!(attribute, PointSize | TessCoord(_) | InstanceId | VertexId | ViewportMask)
        }
        Stage::Compute => false,
    }
}

fn has_output(stage: Stage, attribute: Attribute) -> bool {
    match attribute {
        Attribute::Layer | Attribute::ViewportIndex | Attribute::ViewportMask => stage != Stage::TessControl,
        Attribute::PrimitiveId => stage == Stage::Geometry,
        _ => is_of_vertex(attribute),
    }
}

fn has_system_value(stage: Stage, value: SystemValue) -> bool {
    use SystemValue::*;
    match value {
        ThreadId | GroupId | ThreadIdInGroup | FlatThreadIdInGroup => stage == Stage::Compute,
        InvocationId => matches!(stage, Stage::TessControl | Stage::Geometry),
        InputVertices => matches!(stage, Stage::TessControl | Stage::TessEval | Stage::Geometry),
        SampleId | SamplePosition | SampleMask => stage == Stage::Fragment,
        BaseVertex | BaseInstance | DrawIndex => stage == Stage::Vertex,
        LaneId | YDirection => true,
    }
}
