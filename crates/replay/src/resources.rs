//! The guest's memory and textures, as the device holds them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use ash::vk;
use reglaze::ir::{ComponentType, ImageFormat, TextureType};

use crate::case::{self, Compare, Filter, Format, MipFilter, TextureKind, Wrap};
use crate::vulkan::{Buffer, Device, Image, ImageDescription, Sampler, View};

/// A multiple of every device's alignment for storage buffers.
const REGION_ALIGNMENT: u64 = 256;

/// The regions of guest memory, by their end.
#[derive(Default)]
pub struct Memory(BTreeMap<u64, Region>);

struct Region {
    start: u64,
    /// It begins at an aligned guest address, so that aligned addresses are aligned offsets.
    buffer: Rc<Buffer>,
}

impl Memory {
    /// Creates a region of `size` bytes that begins with `data`, in place of any that it overlaps.
    pub fn map(&mut self, device: &Rc<Device>, start: u64, size: u32, data: &[u8]) -> Result<()> {
        ensure!(data.len() <= size as usize, "{} bytes do not fit a region of {size}", data.len());
        let end = start.checked_add(size.into()).context("the region leaves the address space")?;
        let padding = (start % REGION_ALIGNMENT) as usize;
        // A shader may reach the last bytes through a wider view.
        let size = (padding + size as usize).next_multiple_of(16);
        let buffer = Buffer::new(device, size, &[&vec![0; padding], data].concat())?;
        self.0.retain(|&other_end, other| other_end <= start || other.start >= end);
        self.0.insert(end, Region { start, buffer: Rc::new(buffer) });
        Ok(())
    }

    /// The buffer that holds `address`, with its bytes from there to the end of the region.
    pub fn find(&self, address: u64) -> Option<(&Rc<Buffer>, Range<u64>)> {
        let (&end, region) = self.0.range(address.checked_add(1)?..).next()?;
        let base = region.start - region.start % REGION_ALIGNMENT;
        (region.start <= address).then(|| (&region.buffer, address - base..end - base))
    }

    /// The bytes from `address` to the end of its region.
    pub fn read(&self, address: u64) -> Result<Vec<u8>> {
        let (buffer, bytes) = self.find(address).with_context(|| format!("no memory is at {address:#x}"))?;
        Ok(buffer.read()[bytes.start as usize..bytes.end as usize].to_vec())
    }
}

/// Vulkan's name for a format, and the bytes of one texel.
pub type TexelFormat = (vk::Format, usize);

impl Format {
    pub(crate) fn vulkan(self) -> TexelFormat {
        match self {
            Self::Rgba8 => (vk::Format::R8G8B8A8_UNORM, 4),
            Self::Rgba32f => (vk::Format::R32G32B32A32_SFLOAT, 16),
            Self::Rgba32u => (vk::Format::R32G32B32A32_UINT, 16),
            Self::Rgba32i => (vk::Format::R32G32B32A32_SINT, 16),
            Self::R32f => (vk::Format::R32_SFLOAT, 4),
            Self::R32u => (vk::Format::R32_UINT, 4),
            Self::R32i => (vk::Format::R32_SINT, 4),
            Self::D32f => (vk::Format::D32_SFLOAT, 4),
        }
    }
}

fn declared_format(format: ImageFormat) -> TexelFormat {
    macro_rules! formats {
        ($($size:literal: $($ours:ident $theirs:ident),*;)*) => {
            match format { $($(ImageFormat::$ours => (vk::Format::$theirs, $size),)*)* }
        };
    }
    formats! {
        1: R8Unorm R8_UNORM, R8Snorm R8_SNORM, R8Uint R8_UINT, R8Sint R8_SINT;
        2: Rg8Unorm R8G8_UNORM, Rg8Snorm R8G8_SNORM, Rg8Uint R8G8_UINT, Rg8Sint R8G8_SINT,
            R16Unorm R16_UNORM, R16Snorm R16_SNORM, R16Uint R16_UINT, R16Sint R16_SINT, R16Float R16_SFLOAT;
        4: Rgba8Unorm R8G8B8A8_UNORM, Rgba8Snorm R8G8B8A8_SNORM, Rgba8Uint R8G8B8A8_UINT, Rgba8Sint R8G8B8A8_SINT,
            Rg16Unorm R16G16_UNORM, Rg16Snorm R16G16_SNORM, Rg16Uint R16G16_UINT, Rg16Sint R16G16_SINT,
            Rg16Float R16G16_SFLOAT, R32Uint R32_UINT, R32Sint R32_SINT, R32Float R32_SFLOAT,
            Rgb10A2Unorm A2B10G10R10_UNORM_PACK32, Rgb10A2Uint A2B10G10R10_UINT_PACK32,
            Rg11B10Float B10G11R11_UFLOAT_PACK32;
        8: Rgba16Unorm R16G16B16A16_UNORM, Rgba16Snorm R16G16B16A16_SNORM, Rgba16Uint R16G16B16A16_UINT,
            Rgba16Sint R16G16B16A16_SINT, Rgba16Float R16G16B16A16_SFLOAT,
            Rg32Uint R32G32_UINT, Rg32Sint R32G32_SINT, Rg32Float R32G32_SFLOAT;
        16: Rgba32Uint R32G32B32A32_UINT, Rgba32Sint R32G32B32A32_SINT, Rgba32Float R32G32B32A32_SFLOAT;
    }
}

/// An image of zeros. `size` is the width, the height, and the depth or the layers.
pub fn new_image(
    device: &Rc<Device>,
    ty: TextureType,
    format: TexelFormat,
    size: [u32; 3],
    levels: u32,
) -> Result<Image> {
    let [width, height, third] = size;
    let (kind, depth, layers) = match ty {
        TextureType::D1 | TextureType::D1Array => (vk::ImageType::TYPE_1D, 1, third),
        TextureType::D3 => (vk::ImageType::TYPE_3D, third, 1),
        _ => (vk::ImageType::TYPE_2D, 1, third),
    };
    let (format, texel_size) = format;
    let extent = vk::Extent3D { width, height, depth };
    Image::new(device, ImageDescription { kind, format, texel_size, extent, layers, levels })
}

/// What a shader declares of a texture or an image.
#[derive(Clone, Copy)]
pub struct Shape {
    pub ty: TextureType,
    pub component: ComponentType,
    pub format: Option<ImageFormat>,
    pub depth: bool,
}

/// A texture, an image or a texel buffer.
pub struct Texture {
    storage: Storage,
    format: TexelFormat,
    /// Its sampler as the case describes it.
    pub sampler: case::Sampler,
}

enum Storage {
    Image(Image),
    Buffer(Buffer),
}

impl Texture {
    /// Uploads a case's texture.
    pub fn new(device: &Rc<Device>, texture: &case::Texture) -> Result<Self> {
        let storage = match (texture.kind, texture.levels.as_slice()) {
            (TextureKind::Buffer, [texels]) => {
                let size = texture.size[0] as usize * texture.format.vulkan().1;
                ensure!(texels.0.len() == size, "it has {} bytes, and its size needs {size}", texels.0.len());
                Storage::Buffer(Buffer::new(device, size, &texels.0)?)
            }
            (TextureKind::Buffer, _) => bail!("a texel buffer has one level"),
            (kind, levels) => {
                let image = new_image(
                    device,
                    kind.into(),
                    texture.format.vulkan(),
                    texture.size,
                    levels.len() as u32,
                )?;
                (0..).zip(levels).try_for_each(|(level, texels)| image.write(level, &texels.0))?;
                Storage::Image(image)
            }
        };
        Ok(Self { storage, format: texture.format.vulkan(), sampler: texture.sampler })
    }

    /// One texel of zeros, for a handle that names nothing.
    pub fn blank(device: &Rc<Device>, shape: Shape) -> Result<Self> {
        let own = match shape.component {
            _ if shape.depth => Format::D32f,
            ComponentType::Float => Format::Rgba32f,
            ComponentType::Signed => Format::Rgba32i,
            ComponentType::Unsigned => Format::Rgba32u,
        };
        let (ty, format) = (shape.ty, shape.format.map_or(own.vulkan(), declared_format));
        let storage = match ty {
            TextureType::Buffer => Storage::Buffer(Buffer::new(device, 16, &[])?),
            TextureType::Cube | TextureType::CubeArray => {
                Storage::Image(new_image(device, ty, format, [1, 1, 6], 1)?)
            }
            _ => Storage::Image(new_image(device, ty, format, [1; 3], 1)?),
        };
        Ok(Self { storage, format, sampler: case::Sampler::default() })
    }

    /// The view that a shader needs.
    pub fn view(&self, shape: Shape) -> Result<View> {
        let (ty, own) = (shape.ty, self.format);
        let (format, texel_size) = shape.format.map_or(own, declared_format);
        let image = match (&self.storage, ty) {
            (Storage::Buffer(buffer), TextureType::Buffer) => return buffer.view(format),
            (Storage::Image(image), _) => image,
            (Storage::Buffer(_), _) => bail!("the shader uses a texel buffer as {ty:?}"),
        };
        ensure!(texel_size == own.1, "the shader uses a {:?} image as {format:?}", own.0);
        let kind = match ty {
            TextureType::D1 => vk::ImageViewType::TYPE_1D,
            TextureType::D1Array => vk::ImageViewType::TYPE_1D_ARRAY,
            TextureType::D2 | TextureType::D2Rect => vk::ImageViewType::TYPE_2D,
            TextureType::D2Array => vk::ImageViewType::TYPE_2D_ARRAY,
            TextureType::D3 => vk::ImageViewType::TYPE_3D,
            TextureType::Cube => vk::ImageViewType::CUBE,
            TextureType::CubeArray => vk::ImageViewType::CUBE_ARRAY,
            TextureType::Buffer | TextureType::D2Multisample | TextureType::D2MultisampleArray => {
                bail!("the shader uses an image of one sample as {ty:?}")
            }
        };
        image.view(kind, format)
    }

    /// The texels of level 0.
    pub fn read(&self) -> Result<Vec<u8>> {
        match &self.storage {
            Storage::Image(image) => image.read(),
            Storage::Buffer(buffer) => Ok(buffer.read()),
        }
    }
}

/// Creates a case's sampler. It compares only for a shader that asks it to.
pub fn new_sampler(device: &Rc<Device>, sampler: case::Sampler, depth_compare: bool) -> Result<Rc<Sampler>> {
    let filter = |filter| if filter == Filter::Linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
    let (mipmap_mode, max_lod) = match sampler.mip {
        // This bound picks level 0, and still tells minifying from magnifying.
        MipFilter::None => (vk::SamplerMipmapMode::NEAREST, 0.25),
        MipFilter::Nearest => (vk::SamplerMipmapMode::NEAREST, vk::LOD_CLAMP_NONE),
        MipFilter::Linear => (vk::SamplerMipmapMode::LINEAR, vk::LOD_CLAMP_NONE),
    };
    let wrap = match sampler.wrap {
        Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
    };
    let compare = match sampler.compare {
        Some(Compare::Never) | None => vk::CompareOp::NEVER,
        Some(Compare::Less) => vk::CompareOp::LESS,
        Some(Compare::Equal) => vk::CompareOp::EQUAL,
        Some(Compare::Lequal) => vk::CompareOp::LESS_OR_EQUAL,
        Some(Compare::Greater) => vk::CompareOp::GREATER,
        Some(Compare::Notequal) => vk::CompareOp::NOT_EQUAL,
        Some(Compare::Gequal) => vk::CompareOp::GREATER_OR_EQUAL,
        Some(Compare::Always) => vk::CompareOp::ALWAYS,
    };
    let info = vk::SamplerCreateInfo::default()
        .min_filter(filter(sampler.min))
        .mag_filter(filter(sampler.mag))
        .mipmap_mode(mipmap_mode)
        .max_lod(max_lod)
        .address_mode_u(wrap)
        .address_mode_v(wrap)
        .address_mode_w(wrap)
        .compare_enable(depth_compare)
        .compare_op(compare);
    Ok(Rc::new(Sampler::new(device, &info)?))
}
