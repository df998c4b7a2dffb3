//! Builds a sample, a fetch or a gather from the guest's words.

use super::Translator;
use super::handle::Descriptor;
use crate::error::Result;
use crate::ir::{ComponentType, Stage, Texture, TextureOperands, TextureType, TextureUse, Type, Value, expr};

/// Levels of detail in registers have this many fraction bits.
pub(super) const LOD_SCALE: f32 = 256.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Sample,
    /// With `clamps`, a texel outside the level is the nearest one inside.
    Fetch {
        clamps: bool,
    },
    Gather {
        component: u8,
    },
}

/// The operands of a sample, fetch or gather, as the guest's words. Absent ones are [`Value::NONE`].
#[derive(Clone, Copy, Default)]
pub(super) struct Lookup {
    pub coords: [Value; 3],
    /// In the low 16 bits.
    pub layer: Value,
    /// For a multisample fetch, the sample.
    pub lod: Value,
    pub bias: Value,
    /// 12 bits of fixed point.
    pub min_lod: Value,
    pub compare: Value,
    /// Fields of 4 bits, or for a gather 6 bits in each byte. The second word gives a gather's last two texels theirs.
    pub offsets: [Value; 2],
    pub ddx: [Value; 3],
    pub ddy: [Value; 3],
}

/// The components of a result. Those that nothing asked for may be [`Value::NONE`].
pub(super) type Texel = [Value; 4];

impl Translator<'_> {
    pub(super) fn declare_texture(
        &mut self,
        descriptor: Descriptor,
        ty: TextureType,
        depth_compare: bool,
    ) -> (u16, Texture) {
        let component = if depth_compare { ComponentType::Float } else { descriptor.state.component };
        let texture = Texture { source: descriptor.source, ty, component, depth_compare };
        (self.ir.texture(texture), texture)
    }

    pub(super) fn look_up(
        &mut self,
        kind: Kind,
        ty: TextureType,
        descriptor: Descriptor,
        lookup: &Lookup,
        mask: u8,
    ) -> Result<Texel> {
        let has = |value: Value| value != Value::NONE;
        let is_fetch = matches!(kind, Kind::Fetch { .. });
        if ty.is_cube() && (is_fetch || has(lookup.offsets[0])) {
            return Err(self.unsupported("a fetch from a cube, or a texel offset on one"));
        } else if matches!(kind, Kind::Gather { .. }) && ty.dimensions() != 2 && !ty.is_cube() {
            return Err(self.unsupported("a gather from a 1D or 3D texture"));
        } else if has(lookup.compare) && ty == TextureType::D3 {
            return Err(self.unsupported("a depth comparison in a 3D texture"));
        }
        // Only the descriptor tells a buffer from a 1D texture, and compilers use the plain form for buffers.
        let is_plain = !has(lookup.lod) && !has(lookup.offsets[0]);
        let is_buffer = descriptor.state.ty.map_or(is_plain, |ty| ty == TextureType::Buffer);
        let ty = match is_fetch && ty == TextureType::D1 && is_buffer {
            true => TextureType::Buffer,
            false => shape(ty, descriptor),
        };
        let (texture, _) = self.declare_texture(descriptor, ty, has(lookup.compare));
        let mut operands = TextureOperands { index: descriptor.index, ..TextureOperands::default() };
        let layer = if ty.is_array() { self.ir.field(lookup.layer, 0, 16, false) } else { Value::NONE };
        if let Kind::Fetch { clamps } = kind {
            self.locate_texel(ty, layer, lookup, &mut operands);
            if clamps {
                self.clamp_to_level(texture, ty, &mut operands);
            }
            let texel = self.ir.fetch(texture, operands);
            return Ok(self.components(texel, mask));
        }

        let scale = self.coordinate_scale(texture, ty, descriptor.index);
        let layer = layer.present().map_or(layer, |layer| self.ir.unsigned_to_float(Type::F32, layer));
        operands.coords = self.scaled(&lookup.coords[..ty.dimensions()], scale, layer);
        operands.compare = as_float(lookup.compare);
        if let Kind::Gather { component } = kind {
            return Ok(self.gather(
                texture,
                if has(lookup.compare) { 0 } else { component },
                lookup,
                operands,
            ));
        }
        if has(lookup.ddx[0]) {
            operands.ddx = self.scaled(&lookup.ddx[..ty.dimensions()], scale, Value::NONE);
            operands.ddy = self.scaled(&lookup.ddy[..ty.dimensions()], scale, Value::NONE);
        }
        operands.offset = self.unpack_offsets(lookup.offsets[0], ty.dimensions(), 0, [4, 4]);
        self.choose_level(lookup, &mut operands);
        let result = self.ir.sample(texture, operands);
        Ok(if has(lookup.compare) {
            [result, result, result, self.ir.f32(1.0)]
        } else {
            self.components(result, mask)
        })
    }

    fn choose_level(&mut self, lookup: &Lookup, operands: &mut TextureOperands) {
        (operands.lod, operands.bias) = (as_float(lookup.lod), as_float(lookup.bias));
        // Without neighbours, the implicit level is 0.
        if self.stage() != Stage::Fragment && operands.lod == Value::NONE && operands.ddx == Value::NONE {
            operands.lod = std::mem::take(&mut operands.bias).present().unwrap_or_else(|| self.ir.f32(0.0));
        }
        if let Some(fixed_point) = lookup.min_lod.present() {
            let (scaled, unit) =
                (self.ir.unsigned_to_float(Type::F32, fixed_point), self.ir.f32(1.0 / LOD_SCALE));
            let min_lod = self.ir.fmul(scaled, unit);
            match operands.lod.present() {
                Some(lod) => operands.lod = self.ir.fmax(lod, min_lod),
                None => operands.min_lod = min_lod,
            }
        }
    }

    fn locate_texel(
        &mut self,
        ty: TextureType,
        layer: Value,
        lookup: &Lookup,
        operands: &mut TextureOperands,
    ) {
        let mut coords = lookup.coords;
        if ty.is_array() {
            coords[ty.dimensions()] = layer;
        }
        operands.coords = self.ir.construct(&coords[..ty.coordinates()]);
        let offset = self.unpack_offsets(lookup.offsets[0], ty.dimensions(), 0, [4, 4]);
        if ty != TextureType::Buffer {
            (operands.lod, operands.offset) =
                (lookup.lod.present().unwrap_or_else(|| self.ir.u32(0)), offset);
        } else if offset != Value::NONE {
            operands.coords = self.ir.iadd(operands.coords, offset);
        }
    }

    fn clamp_to_level(&mut self, texture: u16, ty: TextureType, operands: &mut TextureOperands) {
        let (texture, lod) = (
            TextureUse { texture, component: 0 },
            if ty.is_multisample() { Value::NONE } else { operands.lod },
        );
        let size = self.ir.texture_size(operands.coords.ty(), texture, operands.index, lod);
        if let Some(offset) = std::mem::take(&mut operands.offset).present() {
            let [x, y, z] = [0, 1, 2].map(|axis| match axis < ty.dimensions() {
                true => self.ir.extract(offset, axis as u32),
                false => self.ir.u32(0),
            });
            let offset = self.ir.construct(&[x, y, z][..ty.coordinates()]);
            operands.coords = self.ir.iadd(operands.coords, offset);
        }
        operands.coords = self.nearest_within(operands.coords, size);
    }

    /// The coordinates nearest to `coords` that lie within `size`.
    pub(super) fn nearest_within(&mut self, coords: Value, size: Value) -> Value {
        expr!(self.ir, smax(smin(coords, isub(size, 1)), 0))
    }

    fn gather(&mut self, texture: u16, component: u8, lookup: &Lookup, operands: TextureOperands) -> Texel {
        let gather_at = |this: &mut Self, packed, position| {
            let offset = this.unpack_offsets(packed, 2, position, [8, 6]);
            this.ir.gather(texture, component, TextureOperands { offset, ..operands })
        };
        if lookup.offsets[1] == Value::NONE {
            let texels = gather_at(self, lookup.offsets[0], 0);
            return self.components(texels, 0xf);
        }
        // Each offset names the first texel of a footprint, which a gather gives last.
        std::array::from_fn(|texel| {
            let footprint = gather_at(self, lookup.offsets[texel / 2], texel as u32 % 2 * 16);
            self.ir.extract(footprint, 3)
        })
    }

    /// A vector of `count` signed fields from bit `first` up, unless there are no offsets.
    fn unpack_offsets(
        &mut self,
        packed: Value,
        count: usize,
        first: u32,
        [stride, width]: [u32; 2],
    ) -> Value {
        if packed == Value::NONE {
            return Value::NONE;
        }
        let mut offsets = [Value::NONE; 3];
        for (axis, offset) in (0..).zip(&mut offsets[..count]) {
            let (position, width) = (self.ir.u32(first + axis * stride), self.ir.u32(width));
            *offset = self.ir.sbit_extract(packed, position, width);
            if !offset.is_constant() {
                self.revisits.note(*offset);
            }
        }
        self.ir.construct(&offsets[..count])
    }

    /// What a rectangle's coordinates, which count texels, are divided by.
    pub(super) fn coordinate_scale(&mut self, texture: u16, ty: TextureType, index: Value) -> Option<Value> {
        (ty == TextureType::D2Rect).then(|| {
            let (texture, level) = (TextureUse { texture, component: 0 }, self.ir.u32(0));
            let size = self.ir.texture_size(Type::U32.vector(2), texture, index, level);
            self.ir.unsigned_to_float(Type::F32.vector(2), size)
        })
    }

    /// A vector of the floats in `words`, divided by any `scale`, and then any `layer`.
    pub(super) fn scaled(&mut self, words: &[Value], scale: Option<Value>, layer: Value) -> Value {
        let mut floats = [layer; 4];
        floats.iter_mut().zip(words).for_each(|(float, &word)| *float = as_float(word));
        let vector = self.ir.construct(&floats[..words.len() + usize::from(layer != Value::NONE)]);
        scale.map_or(vector, |scale| self.ir.fdiv(vector, scale))
    }

    /// The components of `texel` that are in `mask`.
    pub(super) fn components(&mut self, texel: Value, mask: u8) -> Texel {
        let mut components = [Value::NONE; 4];
        for (index, component) in (0..).zip(&mut components).filter(|(index, _)| mask >> index & 1 != 0) {
            *component = self.ir.extract(texel, index);
        }
        components
    }
}

/// The type that an instruction names, or the rectangle that only the descriptor tells from it.
pub(super) fn shape(ty: TextureType, descriptor: Descriptor) -> TextureType {
    descriptor
        .state
        .ty
        .filter(|&described| (ty, described) == (TextureType::D2, TextureType::D2Rect))
        .unwrap_or(ty)
}

fn as_float(word: Value) -> Value {
    word.present().map_or(word, |word| word.view(Type::F32))
}
