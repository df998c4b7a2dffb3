//! Adds texel offsets that vary to the coordinates, since hosts take only constant ones outside gathers.

use super::Old;
use super::vectors::{map_first_components, truncated};
use crate::error::Result;
use crate::info::{Info, Usage};
use crate::ir::{Builder, Opcode, TextureOperands, TextureType, TextureUse, Type, Value, expr};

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
    operands.coords = map_first_components(ir, operands.coords, ty.dimensions(), |ir, axis, coordinate| {
        let texels = ir.extract(offset, axis);
        let Some(size) = size else { return ir.iadd(coordinate, texels) };
        expr!(
            ir,
            fadd(coordinate, fdiv(signed_to_float({ Type::F32 }, texels), { length_along(ir, size, axis) }))
        )
    });
    Ok(ir.instruction(opcode, old.inst.ty, old.inst.imm, &operands.to_array()))
}

/// The size of the level nearest to the one that is sampled. Where two are blended, both move by its texels.
fn level_size(ir: &mut Builder, texture: TextureUse, ty: TextureType, operands: TextureOperands) -> Value {
    let TextureOperands { index, coords, lod, bias, ddx, ddy, min_lod, .. } = operands;
    let (size_type, zero) = (Type::U32.vector(ty.size_components()), ir.u32(0));
    let mut level = if lod != Value::NONE {
        lod
    } else if ddx != Value::NONE {
        let base = ir.texture_size(size_type, texture, index, zero);
        let [along_x, along_y] = [ddx, ddy].map(|gradient| squared_texels(ir, gradient, base));
        expr!(ir, fmul(log2(fmax(along_x, along_y)), f32({ 0.5 })))
    } else {
        let coords = truncated(ir, coords, ty.dimensions());
        let levels = ir.texture_lod(texture, index, coords);
        // Without a bias, the level that is accessed knows of the sampler's limits too.
        let level = ir.extract(levels, u32::from(bias != Value::NONE));
        bias.present().map_or(level, |bias| ir.fadd(level, bias))
    };
    level = min_lod.present().map_or(level, |min_lod| ir.fmax(level, min_lod));
    let last = expr!(ir, signed_to_float({ Type::F32 }, isub(texture_levels(texture, index), 1)));
    let level =
        expr!(ir, float_to_unsigned({ Type::U32 }, fmax(fmin(round_even(level), last), f32({ 0.0 }))));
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
