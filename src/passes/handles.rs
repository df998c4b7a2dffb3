//! Gives each texture and image whose handle can be traced a binding of its own, and sizes the pool for the rest.
//!
//! A front end traces most handles as it goes. This pass sees those that came into a loop from outside, which only
//! the loop's end shows never to change.

use smallvec::SmallVec;

use super::{Old, Rewrite};
use crate::error::Result;
use crate::guest::GuestState;
use crate::handles::Trace;
use crate::info::Info;
use crate::ir::{Builder, Image, ImageUse, Immediate, ImmediateKind, Source, Texture, TextureUse, Value};

pub fn is_needed(info: &Info) -> bool {
    info.sources().any(|source| source == Source::UNSIZED_POOL)
}

pub struct TraceHandles<'a>(pub &'a mut dyn GuestState);

impl Rewrite for TraceHandles<'_> {
    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        let (imm, index) = match old.inst.opcode.signature().immediate {
            Some(ImmediateKind::TextureUse) => {
                let used: TextureUse = old.inst.immediate();
                let texture = ir.resources().textures[usize::from(used.texture)];
                let (source, index) = self.settle(ir, texture.source, old.operands[0]);
                (TextureUse { texture: ir.texture(Texture { source, ..texture }), ..used }.pack(), index)
            }
            Some(ImmediateKind::ImageUse) => {
                let used: ImageUse = old.inst.immediate();
                let mut image = ir.resources().images[usize::from(used.image)];
                let (source, index) = self.settle(ir, image.source, old.operands[0]);
                if let (Source::UNSIZED_POOL, Source::Single(handle), None) =
                    (image.source, source, image.format)
                {
                    let state = self.0.texture(&handle).filter(|state| state.component == image.component);
                    image.format = state.and_then(|state| state.format);
                }
                (ImageUse { image: ir.image(Image { source, ..image }), ..used }.pack(), index)
            }
            _ => return Ok(old.copy(ir)),
        };
        let mut operands = SmallVec::<[Value; 9]>::from_slice(old.operands);
        operands[0] = index;
        Ok(ir.instruction(old.inst.opcode, old.inst.ty, imm, &operands))
    }
}

impl TraceHandles<'_> {
    fn settle(&mut self, ir: &mut Builder, source: Source, index: Value) -> (Source, Value) {
        if source != Source::UNSIZED_POOL {
            return (source, index);
        }
        Trace::of(index, ir, self.0).and_then(|trace| trace.source(ir, self.0)).unwrap_or_else(|| {
            let sizes = self.0.pool_sizes();
            let textures = sizes.textures.clamp(1, Source::MOST_POOL_TEXTURES);
            let index = if sizes.shared_index { with_same_sampler(ir, index) } else { index };
            (Source::Pool { textures, samplers: sizes.samplers.clamp(1, Source::MOST_POOL_SAMPLERS) }, index)
        })
    }
}

/// The handle whose sampler has the number of `handle`'s texture.
fn with_same_sampler(ir: &mut Builder, handle: Value) -> Value {
    let [position, width] =
        [Source::MOST_POOL_TEXTURES, Source::MOST_POOL_SAMPLERS].map(|most| ir.u32(most.ilog2()));
    ir.bit_insert(handle, handle, position, width)
}
