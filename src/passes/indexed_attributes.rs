//! Turns each indexed access to attributes or patches into plain accesses, one for each word that it can reach.
//!
//! Hosts can index only arrays of one type and interpolation, which the neighbouring stage would have to share. After
//! this pass nothing is out of bounds, and linking and pipeline state see plain accesses only.

use super::Old;
use crate::error::Result;
use crate::host::{Host, Quirks};
use crate::info::Info;
use crate::ir::{
    Attribute, AttributeMask, Builder, Layout, Opcode, Patch, Program, Relation, Stage, Type, Value,
};

pub fn is_needed(info: &Info) -> bool {
    info.loads_indexed_attributes
        || info.stores_indexed_attributes
        || info.uses_any(&[Opcode::LoadPatchIndexed, Opcode::StorePatchIndexed])
}

/// Whether the back end can take the program's indexed accesses as they are, in less time and space.
pub fn suits_back_end(program: &Program, info: &Info, host: &Host) -> bool {
    let Layout { stage, inputs, outputs, .. } = *program.layout();
    !host.is_direct3d()
        && !host.quirks.contains(Quirks::POSITION_IN_BLOCK)
        && stage != Stage::Vertex
        && (stage == Stage::TessControl
            || !info.uses_any(&[Opcode::LoadOutputIndexed, Opcode::StoreAttributeIndexed]))
        && !info.uses_any(&[Opcode::LoadPatchIndexed, Opcode::StorePatchIndexed])
        && ((inputs | outputs) - AttributeMask::OF_VERTEX).is_empty()
}

pub fn lower_indexed_attributes(ir: &mut Builder, old: Old) -> Result<Value> {
    use Opcode::*;
    let (opcode, &[word, ref rest @ ..]) = (old.inst.opcode, old.operands) else { return Ok(old.copy(ir)) };
    let other = rest.first().copied().unwrap_or_default();
    let stage = ir.layout().stage;
    let value = match opcode {
        LoadAttributeIndexed => {
            let inputs = ir.layout().inputs;
            let inputs = inputs.iter().filter(|input| input.is_input_of(stage));
            choose(ir, word, inputs, Attribute::word, |ir, input| {
                ir.load_attribute(input, if input.is_of_vertex() { other } else { Value::NONE })
            })
        }
        LoadOutputIndexed | StoreAttributeIndexed => {
            let outputs = ir.layout().outputs;
            let outputs = outputs.iter().filter(|output| output.is_output_of(stage));
            match opcode {
                LoadOutputIndexed => {
                    choose(ir, word, outputs, Attribute::word, |ir, output| ir.load_output(output, other))
                }
                _ => {
                    branch(ir, word, outputs, Attribute::word, |ir, output| ir.store_attribute(output, other))
                }
            }
        }
        LoadPatchIndexed => choose(ir, word, ir.layout().indexed_patches(), Patch::word, Builder::load_patch),
        StorePatchIndexed => branch(ir, word, ir.layout().indexed_patches(), Patch::word, |ir, patch| {
            ir.store_patch(patch, other)
        }),
        _ => return Ok(old.copy(ir)),
    };
    ir.status()?;
    Ok(value)
}

/// What `load` gives for the place whose `number` is `word`, or else 0.
fn choose<T: Copy>(
    ir: &mut Builder,
    word: Value,
    places: impl Iterator<Item = T>,
    number: fn(T) -> u8,
    load: impl Fn(&mut Builder, T) -> Value,
) -> Value {
    let mut chosen = ir.f32(0.0);
    for_candidates(ir, word, places, number, |ir, place, is_chosen| {
        let value = load(ir, place).view(Type::F32);
        chosen = ir.select(is_chosen, value, chosen);
    });
    chosen
}

/// Runs `store` for the place whose `number` is `word`, if there is one.
fn branch<T: Copy>(
    ir: &mut Builder,
    word: Value,
    places: impl Iterator<Item = T>,
    number: fn(T) -> u8,
    store: impl Fn(&mut Builder, T),
) -> Value {
    for_candidates(ir, word, places, number, |ir, place, is_chosen| {
        ir.begin_if(is_chosen);
        store(ir, place);
        ir.end_if();
    });
    Value::NONE
}

/// An index mostly counts vectors, so its known low bits rule out three places in four.
fn for_candidates<T: Copy>(
    ir: &mut Builder,
    word: Value,
    places: impl Iterator<Item = T>,
    number: fn(T) -> u8,
    mut visit: impl FnMut(&mut Builder, T, Value),
) {
    let known = ir.code.low_bits(word);
    for place in places.filter(|&place| known.allow(number(place).into())) {
        let number = ir.u32(number(place).into());
        let is_chosen = ir.ucompare(Relation::EQUAL, word, number);
        visit(ir, place, is_chosen);
    }
}
