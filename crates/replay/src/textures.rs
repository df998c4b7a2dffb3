//! The guest's textures and targets, as the device holds them.

use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use ash::vk;
use reglaze::ir::{ComponentType, ImageFormat, TextureType};

use crate::case::{self, Compare, Filter, Format, MipFilter, TextureKind, Wrap};
use crate::vulkan::{Buffer, Device, Image, ImageDescription, Sampler, View};

/// Vulkan's name for a format, and the bytes of one texel.
type TexelFormat = (vk::Format, usize);

impl Format {
    fn vulkan(self) -> TexelFormat {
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

/// An image of one level and one sample. `size` is the width, the height, and the depth or the layers.
fn plain_image(ty: TextureType, (format, texel_size): TexelFormat, size: [u32; 3]) -> ImageDescription {
    let [width, height, third] = size;
    let (kind, depth, layers) = match ty {
        TextureType::D1 | TextureType::D1Array => (vk::ImageType::TYPE_1D, 1, third),
        TextureType::D3 => (vk::ImageType::TYPE_3D, third, 1),
        _ => (vk::ImageType::TYPE_2D, 1, third),
    };
    let (extent, samples) = (vk::Extent3D { width, height, depth }, vk::SampleCountFlags::TYPE_1);
    ImageDescription { kind, format, texel_size, extent, layers, levels: 1, samples }
}

/// A target of zeros with this width, height and number of layers.
pub fn new_target(device: &Rc<Device>, format: Format, size: [u32; 3], samples: u32) -> Result<Rc<Image>> {
    ensure!(samples.is_power_of_two(), "a pixel cannot have {samples} samples");
    let samples = vk::SampleCountFlags::from_raw(samples);
    Image::new(
        device,
        ImageDescription { samples, ..plain_image(TextureType::D2Array, format.vulkan(), size) },
    )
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
    Image(Rc<Image>),
    Buffer(Rc<Buffer>),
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
                let plain = plain_image(kind.into(), texture.format.vulkan(), texture.size);
                let image = Image::new(device, ImageDescription { levels: levels.len() as u32, ..plain })?;
                (0..).zip(levels).try_for_each(|(level, texels)| image.write(level, &texels.0))?;
                Storage::Image(image)
            }
        };
        Ok(Self { storage, format: texture.format.vulkan(), sampler: texture.sampler })
    }

    /// What has been drawn into `target`.
    pub fn of_target(target: &Rc<Image>) -> Self {
        let format = (target.description.format, target.description.texel_size);
        Self { storage: Storage::Image(Rc::clone(target)), format, sampler: case::Sampler::default() }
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
            _ => {
                let faces = if matches!(ty, TextureType::Cube | TextureType::CubeArray) { 6 } else { 1 };
                let mut description = plain_image(ty, format, [1, 1, faces]);
                if ty.is_multisample() {
                    // Every device has this count.
                    description.samples = vk::SampleCountFlags::TYPE_4;
                }
                Storage::Image(Image::new(device, description)?)
            }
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
        let samples = image.description.samples.as_raw();
        ensure!(
            ty.is_multisample() == (samples > 1),
            "the shader uses an image of {samples} samples as {ty:?}"
        );
        let kind = match ty {
            TextureType::D1 => vk::ImageViewType::TYPE_1D,
            TextureType::D1Array => vk::ImageViewType::TYPE_1D_ARRAY,
            TextureType::D2 | TextureType::D2Rect | TextureType::D2Multisample => vk::ImageViewType::TYPE_2D,
            TextureType::D2Array | TextureType::D2MultisampleArray => vk::ImageViewType::TYPE_2D_ARRAY,
            TextureType::D3 => vk::ImageViewType::TYPE_3D,
            TextureType::Cube => vk::ImageViewType::CUBE,
            TextureType::CubeArray => vk::ImageViewType::CUBE_ARRAY,
            TextureType::Buffer => bail!("the shader uses an image as a texel buffer"),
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
pub fn new_sampler(device: &Rc<Device>, sampler: case::Sampler, depth_compare: bool) -> Result<Sampler> {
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
    Sampler::new(device, &info)
}
