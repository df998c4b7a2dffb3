//! Samples with a lower bound on their level of detail, and gathers on hosts that round coordinates otherwise.

use crate::error::{Error, Result};
use crate::host::{Capabilities, Host, Quirks};
use crate::info::Info;
use crate::ir::{
    Builder, Opcode, Relation, Stage, TextureOperands, TextureType, TextureUse, Type, Value, expr,
};
use crate::passes::Old;
use crate::passes::vectors::{map_first_components, truncated};

/// In texels. The guest rounds coordinates to 1/256 texel, so half of that decides which texels it gathers.
const GATHER_BIAS: f32 = 1.0 / 512.0;

pub const OPCODES: [Opcode; 2] = [Opcode::Sample, Opcode::Gather];

pub fn is_needed(info: &Info, host: &Host) -> bool {
    info.bounds_lod && !host.has(Capabilities::MIN_LOD)
        || host.quirks.contains(Quirks::GATHER_BIAS) && info.uses(Opcode::Gather)
}

pub fn lower(ir: &mut Builder, old: Old, host: &Host) -> Result<Value> {
    let (texture, operands) = (old.inst.immediate(), TextureOperands::from_slice(old.operands));
    match old.inst.opcode {
        Opcode::Sample if operands.min_lod != Value::NONE && !host.has(Capabilities::MIN_LOD) => {
            sample_with_bound(ir, texture, operands)
        }
        Opcode::Gather if host.quirks.contains(Quirks::GATHER_BIAS) => {
            Ok(biased_gather(ir, texture, operands))
        }
        _ => Ok(old.copy(ir)),
    }
}

fn shape_of(ir: &Builder, texture: TextureUse) -> TextureType {
    ir.resources().textures[usize::from(texture.texture)].ty
}

/// Samples once as asked and once at the bound, and picks by the level that the first has used.
fn sample_with_bound(ir: &mut Builder, texture: TextureUse, operands: TextureOperands) -> Result<Value> {
    if operands.ddx != Value::NONE {
        return Err(Error::HostLacks("a lower bound on the level of detail, in a sample with derivatives"));
    }
    let (bound, unbounded) = (operands.min_lod, TextureOperands { min_lod: Value::NONE, ..operands });
    let at_level = |lod| TextureOperands { lod, bias: Value::NONE, ..unbounded };
    if ir.layout().stage != Stage::Fragment {
        let lod = expr!(ir, fmax(bound, f32({ 0.0 })));
        return Ok(ir.sample(texture.texture, at_level(lod)));
    }
    let coords = truncated(ir, operands.coords, shape_of(ir, texture).dimensions());
    let mut lod = expr!(ir, extract(texture_lod(texture, { operands.index }, coords), { 1 }));
    if let Some(bias) = operands.bias.present() {
        lod = ir.fadd(lod, bias);
    }
    let [at_bound, as_asked] =
        [at_level(bound), unbounded].map(|operands| ir.sample(texture.texture, operands));
    let is_below = ir.fcompare(Relation::LESS, lod, bound);
    Ok(ir.instruction(Opcode::Select, as_asked.ty(), 0, &[is_below, at_bound, as_asked]))
}

fn biased_gather(ir: &mut Builder, texture: TextureUse, mut operands: TextureOperands) -> Value {
    let shape = shape_of(ir, texture);
    // A cube's coordinates are a direction, which has no texels to move by.
    if shape.dimensions() == 2 {
        let (size_type, whole) =
            (Type::U32.vector(shape.size_components()), TextureUse { component: 0, ..texture });
        let size = expr!(ir, texture_size(size_type, whole, { operands.index }, 0));
        operands.coords = map_first_components(ir, operands.coords, 2, |ir, axis, coord| {
            let texels = expr!(ir, unsigned_to_float({ Type::F32 }, extract(size, axis)));
            expr!(ir, fadd(coord, fdiv(f32(GATHER_BIAS), texels)))
        });
    }
    ir.gather(texture.texture, texture.component, operands)
}
