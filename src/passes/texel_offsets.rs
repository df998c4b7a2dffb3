//! Adds texel offsets that vary to the coordinates, since hosts take only constant ones outside gathers.

use super::Old;
use crate::error::Result;
use crate::info::{Info, Usage};
use crate::ir::{Builder, Opcode, TextureOperands, TextureType, TextureUse, Type, Value};

pub fn is_needed(info: &Info) -> bool {
    info.textures.iter().any(|texture| texture.usage.contains(Usage::VARIABLE_OFFSET))
}

/// An offset that the copy folds to a constant stays an offset.
pub fn lower_texel_offsets(ir: &mut Builder, old: Old) -> Result<Value> {
    let opcode = old.inst.opcode;
    if !matches!(opcode, Opcode::Sample | Opcode::Fetch) {
        return Ok(old.copy(ir));
    }
    let mut operands = TextureOperands::from_slice(old.operands);
    if operands.offset == Value::NONE || ir.code.is_constant_vector(operands.offset) {
        return Ok(old.copy(ir));
    }
    let texture: TextureUse = old.inst.immediate();
    let ty = ir.resources().textures[usize::from(texture.texture)].ty;
    let offset = std::mem::take(&mut operands.offset);
    let size = (opcode == Opcode::Sample).then(|| level_size(ir, texture, ty, operands));
    let mut coords = components(ir, operands.coords);
    for (axis, coordinate) in (0..).zip(&mut coords[..ty.dimensions()]) {
        let texels = ir.extract(offset, axis);
        *coordinate = match size {
            None => ir.iadd(*coordinate, texels),
            Some(size) => {
                let (texels, length) = (ir.signed_to_float(Type::F32, texels), length_along(ir, size, axis));
                let distance = ir.fdiv(texels, length);
                ir.fadd(*coordinate, distance)
            }
        };
    }
    operands.coords = ir.construct(&coords[..ty.coordinates()]);
    Ok(ir.instruction(opcode, old.inst.ty, old.inst.imm, &operands.to_array()))
}

/// The size of the level nearest to the one that is sampled. Where two are blended, both move by its texels.
fn level_size(ir: &mut Builder, texture: TextureUse, ty: TextureType, operands: TextureOperands) -> Value {
    let TextureOperands { index, coords, lod, bias, ddx, ddy, min_lod, .. } = operands;
    let (size_type, [zero, one]) =
        (Type::U32.vector(ty.size_components()), [0, 1].map(|number| ir.u32(number)));
    let mut level = if lod != Value::NONE {
        lod
    } else if ddx != Value::NONE {
        let base = ir.texture_size(size_type, texture, index, zero);
        let [along_x, along_y] = [ddx, ddy].map(|gradient| squared_texels(ir, gradient, base));
        let (longer, half) = (ir.fmax(along_x, along_y), ir.f32(0.5));
        let doubled = ir.log2(longer);
        ir.fmul(doubled, half)
    } else {
        let coords = components(ir, coords);
        let coords = ir.construct(&coords[..ty.dimensions()]);
        let levels = ir.texture_lod(texture, index, coords);
        // Without a bias, the level that is accessed knows of the sampler's limits too.
        let level = ir.extract(levels, u32::from(bias != Value::NONE));
        bias.present().map_or(level, |bias| ir.fadd(level, bias))
    };
    level = min_lod.present().map_or(level, |min_lod| ir.fmax(level, min_lod));
    let count = ir.texture_levels(texture, index);
    let last = ir.isub(count, one);
    let (last, first) = (ir.signed_to_float(Type::F32, last), ir.f32(0.0));
    level = ir.round_even(level);
    level = ir.fmin(level, last);
    level = ir.fmax(level, first);
    let level = ir.float_to_unsigned(Type::U32, level);
    ir.texture_size(size_type, texture, index, level)
}

/// The squared length of `gradient` in texels.
fn squared_texels(ir: &mut Builder, gradient: Value, size: Value) -> Value {
    let zero = ir.f32(0.0);
    (0..gradient.ty().lanes() as u32).fold(zero, |sum, axis| {
        let (step, length) = (ir.extract(gradient, axis), length_along(ir, size, axis));
        let texels = ir.fmul(step, length);
        ir.ffma(texels, texels, sum)
    })
}

fn length_along(ir: &mut Builder, size: Value, axis: u32) -> Value {
    let length = ir.extract(size, axis);
    ir.unsigned_to_float(Type::F32, length)
}

fn components(ir: &mut Builder, vector: Value) -> [Value; 4] {
    let mut components = [Value::NONE; 4];
    (0..)
        .zip(&mut components[..vector.ty().lanes()])
        .for_each(|(lane, part)| *part = ir.extract(vector, lane));
    components
}
