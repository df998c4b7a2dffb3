//! Resolution scaling: texel coordinates and sizes of textures that are larger than the guest believes.

use smallvec::SmallVec;

use crate::error::Result;
use crate::info::Info;
use crate::ir::{
    Attribute, Builder, ImageUse, Opcode, Relation, Stage, TextureOperands, TextureUse, Type, Value, expr,
};
use crate::passes::vectors::map_first_components;
use crate::passes::{Old, Rewrite};
use crate::pipeline::draw_value;
use crate::scaling::{Scalable, ScaleFlag, counted_resources};

/// Maps the guest's texels to the host's, in each texture and image whose flag is set at draw time.
///
/// A guest texel is a block of the host's. A fragment takes the part of the block that matches its own place in the
/// guest's pixel, so that copying a target keeps its detail. Any other thread reads the middle and writes it all.
pub struct ScaleTexels {
    flags: SmallVec<[(Scalable, ScaleFlag); 8]>,
}

impl ScaleTexels {
    pub fn of(info: &Info) -> Option<Self> {
        let resources = counted_resources(info);
        let flags: SmallVec<_> =
            resources.filter_map(|(resource, _, flag)| Some((resource, flag?))).collect();
        (!flags.is_empty()).then_some(Self { flags })
    }

    /// The factor of the resource that `old` uses, if it can have one.
    fn factor(&self, ir: &mut Builder, old: Old) -> Option<Value> {
        use Opcode::*;
        let resource = match old.inst.opcode {
            Fetch | TextureSize => Scalable::Texture(old.inst.immediate::<TextureUse>().texture),
            ImageLoad | ImageStore | ImageSize => Scalable::Image(old.inst.immediate::<ImageUse>().image),
            _ => return None,
        };
        let (_, flag) = self.flags.iter().find(|row| row.0 == resource)?;
        let (mut bit, last) = (ir.u32(flag.first_bit.into()), ir.u32(flag.source.count() - 1));
        if let Some(index) = old.operands[0].present() {
            bit = expr!(ir, iadd(bit, umin(index, last)));
        }
        let is_scaled = expr!(ir, equal(ubit_extract(draw_value({ flag.word.into() }), bit, 1), 1));
        Some(expr!(ir, select(is_scaled, float_draw_value({ draw_value::RESOLUTION_SCALE }), f32({ 1.0 }))))
    }
}

impl Rewrite for ScaleTexels {
    fn may_change(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        matches!(opcode, Fetch | TextureSize | ImageLoad | ImageStore | ImageSize)
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        let Some(factor) = self.factor(ir, old) else { return Ok(old.copy(ir)) };
        let mut operands = SmallVec::<[Value; 9]>::from_slice(old.operands);
        match old.inst.opcode {
            Opcode::TextureSize | Opcode::ImageSize => return Ok(guest_size(ir, old, factor)),
            Opcode::ImageStore => {
                store_block(ir, old, factor);
                return Ok(Value::NONE);
            }
            Opcode::Fetch => {
                let mut fetch = TextureOperands::from_slice(old.operands);
                if let Some(offset) = std::mem::take(&mut fetch.offset).present() {
                    fetch.coords = map_xy(ir, fetch.coords, |ir, axis, texel| {
                        let offset = ir.extract(offset, axis.into());
                        ir.iadd(texel, offset)
                    });
                }
                operands.copy_from_slice(&fetch.to_array());
            }
            _ => {}
        }
        operands[1] = map_xy(ir, operands[1], |ir, axis, texel| {
            let fraction = place_in_pixel(ir, axis);
            host_texel(ir, texel, fraction, factor)
        });
        Ok(Old { operands: &operands, ..old }.copy(ir))
    }
}

/// `vector` with other values for x and y. A layer stays.
fn map_xy(ir: &mut Builder, vector: Value, mut map: impl FnMut(&mut Builder, u8, Value) -> Value) -> Value {
    map_first_components(ir, vector, 2, |ir, axis, component| map(ir, axis as u8, component))
}

/// Where the thread's centre lies in the guest's pixel, from 0 to 1.
fn place_in_pixel(ir: &mut Builder, axis: u8) -> Value {
    if ir.layout().stage != Stage::Fragment {
        return ir.f32(0.5);
    }
    // A later pass makes this the guest's position.
    let position = ir.load_attribute(Attribute::Position(axis), Value::NONE);
    ir.frac(position)
}

/// The host's texel that lies `fraction` of the way into the guest's `texel`.
fn host_texel(ir: &mut Builder, texel: Value, fraction: Value, factor: Value) -> Value {
    /// Far outside any texture, and still an integer of 32 bits.
    const FAR: f32 = (1 << 24) as f32;
    let point = expr!(ir, fmul(fadd(signed_to_float({ Type::F32 }, texel), fraction), factor));
    let bounded = expr!(ir, fmin(fmax(point, f32({ -1.0 })), f32({ FAR })));
    expr!(ir, float_to_signed({ Type::U32 }, floor(bounded)))
}

/// The smaller levels' sizes are rounded, so the guest's come from its level 0.
fn guest_size(ir: &mut Builder, old: Old, factor: Value) -> Value {
    let (zero, one) = (ir.u32(0), ir.u32(1));
    let level = old.operands.get(1).and_then(|level| level.present());
    let host = match level {
        Some(_) => Old { operands: &[old.operands[0], zero], ..old }.copy(ir),
        None => old.copy(ir),
    };
    map_xy(ir, host, |ir, _, size| {
        let unscaled = expr!(ir, round_even(fdiv(unsigned_to_float({ Type::F32 }, size), factor)));
        let size = ir.float_to_unsigned(Type::U32, unscaled);
        let size = level.map_or(size, |level| ir.ushr(size, level));
        ir.umax(size, one)
    })
}

/// Stores to each of the host's texels that this thread stands for.
fn store_block(ir: &mut Builder, old: Old, factor: Value) {
    let coords = old.operands[1];
    // In guest texels: how far the thread reaches from its centre, and the half of a host texel that rounds an edge.
    let (half, unit) = (ir.f32(0.5), ir.f32(1.0));
    let threads = if ir.layout().stage == Stage::Fragment {
        ir.float_draw_value(draw_value::TARGET_SCALE)
    } else {
        unit
    };
    let [reach, margin] = [threads, factor].map(|count| ir.fdiv(half, count));
    let mut host = [Value::NONE; 2];
    let mut counters = SmallVec::<[_; 2]>::new();
    for axis in 0..2 {
        let (texel, centre) = (ir.extract(coords, axis.into()), place_in_pixel(ir, axis));
        let [first, end] = [ir.fsub(centre, reach), ir.fadd(centre, reach)].map(|edge| {
            let edge = ir.fadd(edge, margin);
            host_texel(ir, texel, edge, factor)
        });
        let counter = ir.variable(Type::U32);
        ir.set(counter, first);
        ir.begin_loop();
        host[usize::from(axis)] = ir.get(counter);
        counters.push((counter, end));
    }
    let coords = map_xy(ir, coords, |_, axis, _| host[usize::from(axis)]);
    Old { operands: &[old.operands[0], coords, old.operands[2]], ..old }.copy(ir);
    for (counter, end) in counters.into_iter().rev() {
        expr!(ir, set(counter, iadd(get(counter), 1)));
        expr!(ir, break_if(scompare({ Relation::GREATER_EQUAL }, get(counter), end)));
        ir.end_loop();
    }
}
