//! Texture instructions. Each reads its registers into a [`Lookup`].

use super::Translator;
use super::handle::Descriptor;
use super::lookup::{Kind, LOD_SCALE, Lookup, Texel, shape};
use crate::error::Result;
use crate::frontend::maxwell::isa::{
    GatherOffset, LodMode, Reg, Tex, Texs, TexsMode, TextureDim, TextureQuery, Tld, Tld4, Tld4s, Tlds,
    TldsMode, Tmml, Txd, Txq,
};
use crate::ir::{Stage, TextureType, TextureUse, Type, Value, expr};

impl Translator<'_> {
    pub(super) fn tex(&mut self, tex: Tex) -> Result<()> {
        let (ty, mut a, mut b) = (self.texture_type(tex.dim())?, tex.a(), tex.b());
        // The clamp lies above the layer.
        let layer = self.next_if(ty.is_array() || tex.lod_clamp(), &mut a);
        let mut lookup = Lookup { layer, coords: self.next_coords(ty, &mut a), ..Lookup::default() };
        let mut handle = self.next_if(tex.bindless(), &mut b);
        match tex.lod() {
            LodMode::Implicit => {}
            LodMode::Zero => lookup.lod = self.ir.u32(0),
            LodMode::Bias | LodMode::BiasAverage => lookup.bias = self.next(&mut b),
            LodMode::Level | LodMode::LevelAverage => lookup.lod = self.next(&mut b),
        }
        lookup.offsets[0] = self.next_if(tex.offset(), &mut b);
        lookup.compare = self.next_if(tex.depth_compare(), &mut b);
        let is_expanded = tex.ndv()
            && tex.lod() == LodMode::Implicit
            && self.restore_gradients(ty, &mut lookup, &mut handle);
        if tex.lod_clamp() {
            lookup.min_lod = self.ir.field(lookup.layer, 16, 12, false);
        }
        let descriptor = self.descriptor(handle, tex.index());
        let texel = self.look_up(Kind::Sample, ty, descriptor, &lookup, tex.mask())?;
        if is_expanded {
            self.note_gradient_sample(texel);
        }
        self.set_texel(tex.dest(), tex.mask(), texel);
        self.report_mapped(tex.sparse_pred());
        Ok(())
    }

    pub(super) fn txd(&mut self, txd: Txd) -> Result<()> {
        let (ty, mut a, mut b) = (self.texture_type(txd.dim())?, txd.a(), txd.b());
        let descriptor = self.next_descriptor(txd.bindless(), txd.index(), &mut a);
        let mut lookup = Lookup { coords: self.next_coords(ty, &mut a), ..Lookup::default() };
        let packed = self.next_if(ty.is_array() || txd.offset() || txd.lod_clamp(), &mut a);
        // The clamp takes the top 12 bits, and leaves 12 for the layer and 8 for the offsets.
        let layer_bits = if txd.lod_clamp() { 12 } else { 16 };
        lookup.layer = packed;
        if txd.offset() {
            lookup.offsets[0] = self.ir.field(packed, layer_bits, 12, false);
        }
        if txd.lod_clamp() {
            lookup.layer = self.ir.field(packed, 0, layer_bits, false);
            lookup.min_lod = self.ir.field(packed, 20, 12, false);
        }
        for axis in 0..ty.dimensions() {
            (lookup.ddx[axis], lookup.ddy[axis]) = (self.next(&mut b), self.next(&mut b));
        }
        let texel = self.look_up(Kind::Sample, ty, descriptor, &lookup, txd.mask())?;
        self.set_texel(txd.dest(), txd.mask(), texel);
        self.report_mapped(txd.sparse_pred());
        Ok(())
    }

    pub(super) fn tld(&mut self, tld: Tld) -> Result<()> {
        let (mut a, mut b) = (tld.a(), tld.b());
        let ty = match (self.texture_type(tld.dim())?, tld.multisample()) {
            (ty, false) => ty,
            (TextureType::D2, true) => TextureType::D2Multisample,
            (TextureType::D2Array, true) => TextureType::D2MultisampleArray,
            _ => return Err(self.unsupported("a multisample texture that is not 2D")),
        };
        let layer = self.next_if(ty.is_array(), &mut a);
        let mut lookup = Lookup { layer, coords: self.next_coords(ty, &mut a), ..Lookup::default() };
        let descriptor = self.next_descriptor(tld.bindless(), tld.index(), &mut b);
        lookup.lod = self.next_if(tld.has_lod(), &mut b);
        lookup.offsets[0] = self.next_if(tld.offset(), &mut b);
        if tld.multisample() {
            lookup.lod = self.next(&mut b);
        }
        let texel = self.look_up(Kind::Fetch { clamps: tld.clamp() }, ty, descriptor, &lookup, tld.mask())?;
        self.set_texel(tld.dest(), tld.mask(), texel);
        self.report_mapped(tld.sparse_pred());
        Ok(())
    }

    pub(super) fn tld4(&mut self, tld4: Tld4) -> Result<()> {
        let (ty, mut a, mut b) = (self.texture_type(tld4.dim())?, tld4.a(), tld4.b());
        let layer = self.next_if(ty.is_array(), &mut a);
        let mut lookup = Lookup { layer, coords: self.next_coords(ty, &mut a), ..Lookup::default() };
        let descriptor = self.next_descriptor(tld4.bindless(), tld4.index(), &mut b);
        lookup.offsets[0] = self.next_if(tld4.offset() != GatherOffset::None, &mut b);
        lookup.offsets[1] = self.next_if(tld4.offset() == GatherOffset::PerTexel, &mut b);
        lookup.compare = self.next_if(tld4.depth_compare(), &mut b);
        let texel = self.look_up(
            Kind::Gather { component: tld4.component() as u8 },
            ty,
            descriptor,
            &lookup,
            tld4.mask(),
        )?;
        self.set_texel(tld4.dest(), tld4.mask(), texel);
        self.report_mapped(tld4.sparse_pred());
        Ok(())
    }

    pub(super) fn texs(&mut self, texs: Texs) -> Result<()> {
        use TexsMode::*;
        let mode = texs.mode();
        let ty = match mode {
            D1Lz => TextureType::D1,
            D2 | D2Lz | D2Ll | D2Dc | D2LlDc | D2LzDc => TextureType::D2,
            Array2d | Array2dLz | Array2dLzDc => TextureType::D2Array,
            D3 | D3Lz => TextureType::D3,
            Cube | CubeLl => TextureType::Cube,
        };
        let has_lod = matches!(mode, D2Ll | D2LlDc | CubeLl);
        let has_compare = matches!(mode, D2Dc | D2LlDc | D2LzDc | Array2dLzDc);
        let count = ty.coordinates() + usize::from(has_lod) + usize::from(has_compare);
        let mut lookup =
            self.scalar_lookup(ty, scalar_sources(texs.a(), texs.b(), count), [has_lod, false, has_compare]);
        if matches!(mode, D1Lz | D2Lz | D2LzDc | Array2dLz | Array2dLzDc | D3Lz) {
            lookup.lod = self.ir.u32(0);
        }
        let descriptor = self.bound_descriptor(texs.index());
        let texel = self.look_up(Kind::Sample, ty, descriptor, &lookup, texs.mask())?;
        self.set_scalar_texel([texs.dest(), texs.dest2()], texs.mask(), texs.f16(), texel);
        Ok(())
    }

    pub(super) fn tlds(&mut self, tlds: Tlds) -> Result<()> {
        use TldsMode::*;
        let (mode, a, b) = (tlds.mode(), tlds.a(), tlds.b());
        let ty = match mode {
            D1Lz | D1Ll => TextureType::D1,
            D2Lz | D2LzOffset | D2Ll | D2LlOffset => TextureType::D2,
            D2LzMs => TextureType::D2Multisample,
            D3Lz => TextureType::D3,
            Array2dLz => TextureType::D2Array,
        };
        let (has_lod, has_offset) =
            (matches!(mode, D1Ll | D2Ll | D2LlOffset | D2LzMs), matches!(mode, D2LzOffset | D2LlOffset));
        let sources = match mode {
            Array2dLz => [a, b, b.offset(1), Reg::ZERO],
            _ => scalar_sources(a, b, ty.coordinates() + usize::from(has_lod) + usize::from(has_offset)),
        };
        let lookup = self.scalar_lookup(ty, sources, [has_lod, has_offset, false]);
        let descriptor = self.bound_descriptor(tlds.index());
        let texel = self.look_up(Kind::Fetch { clamps: false }, ty, descriptor, &lookup, tlds.mask())?;
        self.set_scalar_texel([tlds.dest(), tlds.dest2()], tlds.mask(), tlds.f16(), texel);
        Ok(())
    }

    pub(super) fn tld4s(&mut self, tld4s: Tld4s) -> Result<()> {
        let (has_offset, has_compare) = (tld4s.offset(), tld4s.depth_compare());
        let sources =
            scalar_sources(tld4s.a(), tld4s.b(), 2 + usize::from(has_offset) + usize::from(has_compare));
        let lookup = self.scalar_lookup(TextureType::D2, sources, [false, has_offset, has_compare]);
        let (kind, descriptor) =
            (Kind::Gather { component: tld4s.component() as u8 }, self.bound_descriptor(tld4s.index()));
        let texel = self.look_up(kind, TextureType::D2, descriptor, &lookup, 0xf)?;
        self.set_scalar_texel([tld4s.dest(), tld4s.dest2()], 0xf, tld4s.f16(), texel);
        Ok(())
    }

    /// Gives the level of detail and then the level that is accessed, the other way round from hosts.
    pub(super) fn tmml(&mut self, tmml: Tmml) -> Result<()> {
        let ty = self.texture_type(tmml.dim())?;
        let coords = self.next_coords(ty, &mut tmml.a().offset(ty.is_array().into()));
        let descriptor = self.next_descriptor(tmml.bindless(), tmml.index(), &mut tmml.b());
        let mut result = [self.ir.u32(0); 4];
        if self.stage() == Stage::Fragment {
            let (texture, declared) = self.declare_texture(descriptor, shape(ty, descriptor), false);
            let scale = self.coordinate_scale(texture, declared.ty, descriptor.index);
            let coords = self.scaled(&coords[..ty.dimensions()], scale, Value::NONE);
            let levels = self.ir.texture_lod(TextureUse { texture, component: 0 }, descriptor.index, coords);
            for (component, fixed_point) in [1, 0].into_iter().zip(&mut result) {
                let level = expr!(self.ir, fmul(extract(levels, component), f32(LOD_SCALE)));
                let level =
                    expr!(self.ir, fmin(fmax(level, f32({ i16::MIN.into() })), f32({ i16::MAX.into() })));
                *fixed_point = self.ir.float_to_signed(Type::U32, level);
            }
        }
        self.set_texel(tmml.dest(), tmml.mask(), result);
        Ok(())
    }

    pub(super) fn txq(&mut self, txq: Txq) -> Result<()> {
        const DEPTH_OR_SAMPLES: u8 = 0b0100;
        let mut a = txq.a();
        let descriptor = self.next_descriptor(txq.bindless(), txq.index(), &mut a);
        let suggested = match txq.query() {
            TextureQuery::Dimension if txq.mask() & DEPTH_OR_SAMPLES == 0 => TextureType::D2,
            TextureQuery::Dimension => TextureType::D3,
            TextureQuery::TextureType if txq.mask() == DEPTH_OR_SAMPLES => TextureType::D2Multisample,
            _ => return Err(self.unsupported("TXQ of anything but sizes, levels and samples")),
        };
        let ty = descriptor.state.ty.unwrap_or(suggested);
        let texture = TextureUse { texture: self.declare_texture(descriptor, ty, false).0, component: 0 };
        let has_levels = ty.has_levels();
        let mut result = [self.ir.u32(1); 4];
        if txq.query() == TextureQuery::Dimension {
            let lod = self.next_if(has_levels, &mut a);
            let size =
                self.ir.texture_size(Type::U32.vector(ty.size_components()), texture, descriptor.index, lod);
            for (axis, length) in (0..).zip(&mut result[..ty.size_components()]) {
                *length = self.ir.extract(size, axis);
            }
            if has_levels {
                result[3] = self.ir.texture_levels(texture, descriptor.index);
            }
        } else if ty.is_multisample() {
            result[2] = self.ir.texture_levels(texture, descriptor.index);
        }
        self.set_texel(txq.dest(), txq.mask(), result);
        Ok(())
    }

    /// Reads `cursor`, and moves it to the next register.
    pub(super) fn next(&mut self, cursor: &mut Reg) -> Value {
        let reg = std::mem::replace(cursor, cursor.offset(1));
        self.reg(reg)
    }

    fn next_if(&mut self, is_present: bool, cursor: &mut Reg) -> Value {
        if is_present { self.next(cursor) } else { Value::NONE }
    }

    fn next_coords(&mut self, ty: TextureType, cursor: &mut Reg) -> [Value; 3] {
        std::array::from_fn(|axis| self.next_if(axis < ty.dimensions(), cursor))
    }

    fn next_descriptor(&mut self, is_bindless: bool, index: u32, cursor: &mut Reg) -> Descriptor {
        let handle = self.next_if(is_bindless, cursor);
        self.descriptor(handle, index)
    }

    /// The descriptor of `handle`, or without one the bound one at `index`.
    fn descriptor(&mut self, handle: Value, index: u32) -> Descriptor {
        match handle.present() {
            Some(handle) => self.bindless_descriptor(handle),
            None => self.bound_descriptor(index),
        }
    }

    /// Turns one lane's turn in an expanded sample with derivatives into that sample, if `lookup` is one.
    fn restore_gradients(&self, ty: TextureType, lookup: &mut Lookup, handle: &mut Value) -> bool {
        let Some(sums) = self.gradient_sums(&lookup.coords[..ty.dimensions()], ty.is_cube()) else {
            return false;
        };
        lookup.coords = sums.map(|sum| sum.coordinate);
        (lookup.ddx, lookup.ddy) = (sums.map(|sum| sum.ddx), sums.map(|sum| sum.ddy));
        for operand in [&mut lookup.layer, &mut lookup.compare, &mut lookup.offsets[0], handle] {
            *operand = self.before_broadcast(*operand, sums[0].lane);
        }
        true
    }

    /// Reads the layer, the coordinates, and those of level, offset and reference that are `present`.
    fn scalar_lookup(&mut self, ty: TextureType, sources: [Reg; 4], present: [bool; 3]) -> Lookup {
        let mut sources = sources.into_iter();
        let mut next_if = |is_present: bool| match is_present {
            true => self.reg(sources.next().unwrap_or(Reg::ZERO)),
            false => Value::NONE,
        };
        let layer = next_if(ty.is_array());
        let coords = std::array::from_fn(|axis| next_if(axis < ty.dimensions()));
        let [lod, offset, compare] = present.map(next_if);
        Lookup { layer, coords, lod, offsets: [offset, Value::NONE], compare, ..Lookup::default() }
    }

    fn texture_type(&self, dim: TextureDim) -> Result<TextureType> {
        Ok(match dim {
            TextureDim::D1 => TextureType::D1,
            TextureDim::Array1d => TextureType::D1Array,
            TextureDim::D2 => TextureType::D2,
            TextureDim::Array2d => TextureType::D2Array,
            TextureDim::D3 => TextureType::D3,
            TextureDim::Cube => TextureType::Cube,
            TextureDim::ArrayCube => TextureType::CubeArray,
            TextureDim::Array3d => return Err(self.unsupported("an array of 3D textures")),
        })
    }

    /// Writes the components in `mask` to consecutive registers.
    pub(super) fn set_texel(&mut self, dest: Reg, mask: u8, texel: Texel) {
        for (position, value) in (0..).zip(masked(mask, texel)) {
            self.set_reg(dest.offset(position), value);
        }
    }

    /// Writes two of the components in `mask` to each destination: to a pair of registers, or as `halves` of one.
    fn set_scalar_texel(&mut self, dests: [Reg; 2], mask: u8, halves: bool, texel: Texel) {
        let mut values = masked(mask, texel);
        for dest in dests {
            let Some(first) = values.next() else { return };
            let second = values.next();
            if halves {
                let (low, sixteen) = (self.narrow(first), self.ir.u32(16));
                let high = second.map(|second| self.narrow(second)).unwrap_or_else(|| self.ir.u32(0));
                let packed = self.ir.bit_insert(low, high, sixteen, sixteen);
                self.set_reg(dest, packed);
            } else {
                self.set_reg(dest, first);
                second.into_iter().for_each(|second| self.set_reg(dest.offset(1), second));
            }
        }
    }

    fn narrow(&mut self, component: Value) -> Value {
        if component.ty().is_float() { self.ir.pack_half(component) } else { component }
    }
}

/// The registers of a scalar form's `count` sources: one in each operand, or from three on two in the first.
fn scalar_sources(a: Reg, b: Reg, count: usize) -> [Reg; 4] {
    if count <= 2 { [a, b, Reg::ZERO, Reg::ZERO] } else { [a, a.offset(1), b, b.offset(1)] }
}

fn masked(mask: u8, texel: Texel) -> impl Iterator<Item = Value> {
    texel
        .into_iter()
        .enumerate()
        .filter(move |(component, _)| mask >> component & 1 != 0)
        .map(|(_, value)| value)
}
