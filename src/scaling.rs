//! How the renderer tells a shader which of its textures are scaled.

use std::ops::Range;

use crate::info::{Info, Usage};
use crate::ir::{Source, Stage, TextureType};
use crate::pipeline::draw_value;

/// A shader's textures and images whose texels it counts, for [resolution scaling](crate::PipelineState::resolution_scaling).
///
/// A texture in neither list is only sampled, and can be scaled without the shader knowing.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub struct Scaling {
    /// Those that may be scaled, if the renderer then sets their flag.
    pub flags: Vec<ScaleFlag>,
    /// Those that must keep the guest's size: what is not 2D, a whole pool, an image with atomics, and what is left
    /// over when the stage's flags run out.
    pub unscaled: Vec<Source>,
}

impl Scaling {
    pub(crate) fn of(info: &Info) -> Self {
        let mut scaling = Self::default();
        for (_, source, flag) in counted_resources(info) {
            match flag {
                Some(flag) => scaling.flags.push(flag),
                None => scaling.unscaled.push(source),
            }
        }
        scaling
    }
}

/// The bit of the [draw values](crate::draw_value) that the renderer sets if a texture or image is scaled.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ScaleFlag {
    /// The texture or image, or an array of them.
    pub source: Source,
    /// The index of the word.
    pub word: u8,
    /// The bit for element 0. The other elements follow in the same word.
    pub first_bit: u8,
}

/// An index into one of [`Info`]'s lists.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scalable {
    Texture(u16),
    Image(u16),
}

/// Each resource whose texels a shader counts, with its flag if it gets one.
pub fn counted_resources(info: &Info) -> impl Iterator<Item = (Scalable, Source, Option<ScaleFlag>)> {
    let textures = (0..).zip(&info.textures).filter(|(_, used)| used.usage.contains(Usage::TEXELS));
    let textures = textures
        .map(|(index, used)| (Scalable::Texture(index), used.resource.source, used.resource.ty, used.usage));
    let images = (0..)
        .zip(&info.images)
        .map(|(index, used)| (Scalable::Image(index), used.resource.source, used.resource.ty, used.usage));

    let stage = if info.stage == Stage::Compute { 0 } else { info.stage as u32 };
    let first_word = draw_value::SCALE_FLAGS + stage * draw_value::SCALE_FLAG_WORDS;
    let mut free_bits = first_word * u32::BITS..(first_word + draw_value::SCALE_FLAG_WORDS) * u32::BITS;
    textures.chain(images).map(move |(resource, source, ty, usage): (_, Source, TextureType, Usage)| {
        let adapts =
            ty.dimensions() == 2 && !usage.contains(Usage::ATOMIC) && !matches!(source, Source::Pool { .. });
        (resource, source, adapts.then(|| take_flag(source, &mut free_bits)).flatten())
    })
}

/// Takes a bit for each element of `source`, all in one word.
fn take_flag(source: Source, free_bits: &mut Range<u32>) -> Option<ScaleFlag> {
    let (count, next) = (source.count(), free_bits.start);
    let first = if count <= u32::BITS - next % u32::BITS { next } else { next.next_multiple_of(u32::BITS) };
    (count <= u32::BITS && free_bits.contains(&first)).then(|| {
        free_bits.start = first + count;
        ScaleFlag { source, word: (first / u32::BITS) as u8, first_bit: (first % u32::BITS) as u8 }
    })
}
