//! Loads, stores and atomics on images.
//!
//! A raw access sees the image through a view of unsigned integers whose texels have the access's size.

use super::Translator;
use super::atomic::Method;
use super::handle::Descriptor;
use super::memory::{load_is_coherent, store_is_coherent};
use crate::error::Result;
use crate::frontend::maxwell::isa::{
    AccessSize, AtomicOp, AtomicType, Operand, Reg, Suatom, SuatomCas, Suld, Sured, SurfaceAtomicType,
    SurfaceClamp, SurfaceDim, Sust,
};
use crate::guest::TextureState;
use crate::ir::{ComponentType, Image, ImageFormat, ImageUse, TextureType, Type, Value};

/// The fields with which every surface instruction names a texel.
#[derive(Clone, Copy)]
struct Place {
    handle: Operand,
    coords: Reg,
    dim: SurfaceDim,
    clamp: SurfaceClamp,
    byte_address: bool,
}

macro_rules! place {
    ($instruction:expr) => {
        Place {
            handle: $instruction.handle(),
            coords: $instruction.coords(),
            dim: $instruction.dim(),
            clamp: $instruction.clamp(),
            byte_address: $instruction.byte_address(),
        }
    };
}

/// A texel as the IR names it.
#[derive(Clone, Copy)]
struct Texel {
    image: ImageUse,
    index: Value,
    coords: Value,
    /// The type of a component in the view.
    ty: Type,
    /// What the guest's descriptor says.
    described: TextureState,
}

impl Translator<'_> {
    pub(super) fn suld(&mut self, suld: Suld) -> Result<()> {
        let format = suld.raw().then(|| raw_format(suld.size()));
        let Texel { image, index, coords, ty, .. } = self.texel(place!(suld), format)?;
        let loaded = self.ir.image_load(
            ty.vector(4),
            ImageUse { coherent: load_is_coherent(suld.cache()), ..image },
            index,
            coords,
        );
        let mask = format.map_or(suld.mask(), words_of);
        let mut components = self.components(loaded, mask);
        if let Some(format) = format.filter(|_| matches!(suld.size(), AccessSize::S8 | AccessSize::S16)) {
            components[0] = self.ir.field(components[0], 0, 8 * format.bytes(), true);
        }
        self.set_texel(suld.dest(), mask, components);
        self.report_mapped(suld.sparse_pred());
        Ok(())
    }

    pub(super) fn sust(&mut self, sust: Sust) -> Result<()> {
        let format = sust.raw().then(|| raw_format(sust.size()));
        let Texel { image, index, coords, ty, .. } = self.texel(place!(sust), format)?;
        let (mask, mut source) = (format.map_or(sust.mask(), words_of), sust.source());
        let mut components = [0, 1, 2, 3].map(|component| match mask >> component & 1 {
            0 => self.ir.constant(ty, 0),
            _ => self.next(&mut source).view(ty),
        });
        // What a host stores of an integer that is too large for the format is undefined.
        if let Some(format) = format.filter(|format| format.bytes() < 4) {
            components[0] = self.ir.field(components[0], 0, 8 * format.bytes(), false);
        }
        let texel = self.ir.construct(&components);
        self.ir.image_store(
            ImageUse { coherent: store_is_coherent(sust.cache()), ..image },
            index,
            coords,
            texel,
        );
        Ok(())
    }

    pub(super) fn suatom(&mut self, suatom: Suatom) -> Result<()> {
        let data_type = if suatom.raw() { suatom.data_type() } else { SurfaceAtomicType::Described32 };
        let old = self.surface_atomic(place!(suatom), suatom.op(), data_type, suatom.source())?;
        self.set_reg(suatom.dest(), old);
        self.report_mapped(suatom.sparse_pred());
        Ok(())
    }

    pub(super) fn sured(&mut self, sured: Sured) -> Result<()> {
        let data_type = if sured.raw() { sured.data_type() } else { SurfaceAtomicType::Described32 };
        self.surface_atomic(place!(sured), sured.op(), data_type, sured.source()).map(drop)
    }

    pub(super) fn suatom_cas(&mut self, cas: SuatomCas) -> Result<()> {
        let Texel { image, index, coords, .. } = self.atomic_texel(place!(cas), cas.data_type())?;
        let (expected, value) = (self.reg(cas.source()), self.reg(cas.source().offset(1)));
        let old = self.ir.image_compare_swap(image, index, coords, value, expected);
        self.set_reg(cas.dest(), old);
        self.report_mapped(cas.sparse_pred());
        Ok(())
    }

    fn surface_atomic(
        &mut self,
        place: Place,
        op: AtomicOp,
        data_type: SurfaceAtomicType,
        source: Reg,
    ) -> Result<Value> {
        use SurfaceAtomicType::*;
        let Texel { image, index, coords, described, .. } = self.atomic_texel(place, data_type)?;
        let value = self.reg(source);
        let ty = match data_type {
            S32 => AtomicType::S32,
            Described32 if described.component == ComponentType::Signed => AtomicType::S32,
            Described32 if described.format == Some(ImageFormat::R32Float) => AtomicType::F32,
            F32 => AtomicType::F32,
            F16x2 => AtomicType::F16x2,
            _ => AtomicType::U32,
        };
        Ok(match self.atomic_method(op, ty)? {
            Method::Native(atomic) => {
                self.ir.image_atomic(ImageUse { atomic, ..image }, index, coords, value)
            }
            Method::Loop(update) => {
                let texel = self.ir.image_load(Type::U32.vector(4), image, index, coords);
                let guess = self.ir.extract(texel, 0);
                self.ir.swap_until_stored(guess, |ir, old| {
                    let new = update.apply(ir, old, value);
                    ir.image_compare_swap(image, index, coords, new, old)
                })
            }
        })
    }

    fn atomic_texel(&mut self, place: Place, data_type: SurfaceAtomicType) -> Result<Texel> {
        if matches!(
            data_type,
            SurfaceAtomicType::U64 | SurfaceAtomicType::S64 | SurfaceAtomicType::Described64
        ) {
            return Err(self.unsupported("a 64-bit atomic on an image"));
        }
        self.texel(place, Some(ImageFormat::R32Uint))
    }

    /// The texel at `place`, in a view of `raw_format` or else of the image's own.
    fn texel(&mut self, place: Place, raw_format: Option<ImageFormat>) -> Result<Texel> {
        let Descriptor { source, index, state } = match place.handle {
            Operand::Immediate(index) => self.bound_descriptor(index),
            operand => {
                let handle = self.operand(operand);
                self.bindless_descriptor(handle)
            }
        };
        if raw_format.zip(state.format).is_some_and(|(raw, own)| raw.bytes() != own.bytes()) {
            return Err(self.unsupported("a raw access of another size than the image's texels"));
        }
        let ty = match place.dim {
            SurfaceDim::D1 => TextureType::D1,
            SurfaceDim::Buffer => TextureType::Buffer,
            SurfaceDim::Array1d => TextureType::D1Array,
            SurfaceDim::D2 => TextureType::D2,
            SurfaceDim::Array2d => TextureType::D2Array,
            SurfaceDim::D3 => TextureType::D3,
        };
        let component = if raw_format.is_some() { ComponentType::Unsigned } else { state.component };
        let declared = Image { source, ty, component, format: raw_format.or(state.format) };
        let image = ImageUse { image: self.ir.image(declared), ..ImageUse::default() };

        let mut coords = [0, 1, 2].map(|axis| match usize::from(axis) < ty.coordinates() {
            true => self.reg(place.coords.offset(axis)),
            false => Value::NONE,
        });
        if let Some(format) = raw_format.filter(|_| place.byte_address) {
            let shift = self.ir.u32(format.bytes().ilog2());
            coords[0] = self.ir.sshr(coords[0], shift);
        }
        if ty.is_array() {
            coords[ty.dimensions()] = self.ir.field(coords[ty.dimensions()], 0, 16, false);
        }
        let mut coords = self.ir.construct(&coords[..ty.coordinates()]);
        // The host's robust access ignores a texel outside the image, and has nothing to trap with.
        if place.clamp == SurfaceClamp::Nearest {
            let size = self.ir.image_size(coords.ty(), image, index);
            coords = self.nearest_within(coords, size);
        }
        Ok(Texel { image, index, coords, ty: component.ty(), described: state })
    }
}

fn raw_format(size: AccessSize) -> ImageFormat {
    match size {
        AccessSize::U8 | AccessSize::S8 => ImageFormat::R8Uint,
        AccessSize::U16 | AccessSize::S16 => ImageFormat::R16Uint,
        AccessSize::B32 => ImageFormat::R32Uint,
        AccessSize::B64 => ImageFormat::Rg32Uint,
        AccessSize::B128 | AccessSize::Uniform128 => ImageFormat::Rgba32Uint,
    }
}

/// One bit for each register that a raw texel takes.
fn words_of(format: ImageFormat) -> u8 {
    (1 << format.bytes().div_ceil(4)) - 1
}
