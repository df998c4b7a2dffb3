//! The descriptors of textures, samplers and images: declaring them, and loading the one that an instruction picks.

use spirv::{Capability, Decoration, Dim, Op, StorageClass};

use super::module::Id;
use super::{Writer, id};
use crate::bindings::Resource;
use crate::host::Capabilities;
use crate::info::Usage;
use crate::ir::{
    ComponentType, Image, ImageFormat, ImageUse, Inst, Opcode, Source, Texture, TextureType, TextureUse,
    Type, Value,
};

/// The bits of a guest handle that pick a texture from the pool. The rest pick the sampler.
const TEXTURE_BITS: u32 = 20;

/// A variable that holds one descriptor or an array of them.
#[derive(Clone, Copy, Default)]
struct Descriptor {
    variable: Id,
    /// The type of one descriptor.
    ty: Id,
    /// The length of the array, or 0 if there is none.
    count: u32,
    /// A single descriptor as it was last loaded, and in which block.
    loaded: Id,
    block: Id,
}

#[derive(Clone, Copy, Default)]
struct Declared {
    /// The image, or the image with its sampler.
    image: Descriptor,
    /// The sampler, if it is bound apart.
    sampler: Descriptor,
    image_type: Id,
}

#[derive(Default)]
pub(super) struct Textures {
    textures: Vec<Declared>,
    images: Vec<Descriptor>,
}

/// SPIR-V's name for `format`, and whether every device can declare it.
fn image_format(format: ImageFormat) -> (spirv::ImageFormat, bool) {
    macro_rules! formats {
        ($($basic:literal: $($ours:ident => $theirs:ident),*;)*) => {
            match format { $($(ImageFormat::$ours => (spirv::ImageFormat::$theirs, $basic),)*)* }
        };
    }
    formats! {
        true: Rgba8Unorm => Rgba8, Rgba8Snorm => Rgba8Snorm, Rgba8Uint => Rgba8ui, Rgba8Sint => Rgba8i,
            Rgba16Uint => Rgba16ui, Rgba16Sint => Rgba16i, Rgba16Float => Rgba16f,
            R32Uint => R32ui, R32Sint => R32i, R32Float => R32f,
            Rgba32Uint => Rgba32ui, Rgba32Sint => Rgba32i, Rgba32Float => Rgba32f;
        false: R8Unorm => R8, R8Snorm => R8Snorm, R8Uint => R8ui, R8Sint => R8i,
            Rg8Unorm => Rg8, Rg8Snorm => Rg8Snorm, Rg8Uint => Rg8ui, Rg8Sint => Rg8i,
            R16Unorm => R16, R16Snorm => R16Snorm, R16Uint => R16ui, R16Sint => R16i, R16Float => R16f,
            Rg16Unorm => Rg16, Rg16Snorm => Rg16Snorm, Rg16Uint => Rg16ui, Rg16Sint => Rg16i, Rg16Float => Rg16f,
            Rgba16Unorm => Rgba16, Rgba16Snorm => Rgba16Snorm,
            Rg32Uint => Rg32ui, Rg32Sint => Rg32i, Rg32Float => Rg32f,
            Rgb10A2Unorm => Rgb10A2, Rgb10A2Uint => Rgb10a2ui, Rg11B10Float => R11fG11fB10f;
    }
}

impl Writer<'_> {
    pub(super) fn declare_textures(&mut self) {
        self.textures.textures.clear();
        self.textures.images.clear();
        for (index, used) in self.info.textures.iter().enumerate() {
            let declared = self.declare_texture(index as u16, &used.resource);
            self.textures.textures.push(declared);
        }
        for (index, used) in self.info.images.iter().enumerate() {
            let descriptor = self.declare_image(index as u16, &used.resource, used.usage);
            self.textures.images.push(descriptor);
        }
    }

    /// The type of `lanes` components of a texel or a colour, which has a sign if they do.
    pub(super) fn component_type(&mut self, component: ComponentType, lanes: usize) -> Id {
        match component {
            ComponentType::Signed => self.module.signed_type(lanes),
            _ => self.module.ty(component.ty().vector(lanes)),
        }
    }

    /// The type of a texture, or of an image if it has a `format`.
    fn image_type(
        &mut self,
        ty: TextureType,
        component: ComponentType,
        depth: bool,
        format: Option<spirv::ImageFormat>,
    ) -> Id {
        use {Capability::*, TextureType as T};
        let (dim, for_texture, for_image) = match ty {
            T::D1 | T::D1Array => (Dim::Dim1D, Sampled1D, Image1D),
            T::D2 | T::D2Array | T::D2Rect | T::D2Multisample | T::D2MultisampleArray => {
                (Dim::Dim2D, Shader, Shader)
            }
            T::D3 => (Dim::Dim3D, Shader, Shader),
            T::Cube => (Dim::DimCube, Shader, Shader),
            T::CubeArray => (Dim::DimCube, SampledCubeArray, ImageCubeArray),
            T::Buffer => (Dim::DimBuffer, SampledBuffer, ImageBuffer),
        };
        let scalar = self.component_type(component, 1);
        let (sampled, format) = format.map_or((1, 0), |format| (2, format as u32));
        let shape = [dim as u32, depth.into(), ty.is_array().into(), ty.is_multisample().into(), sampled];
        let key = shape.iter().fold(format, |key, field| key << 4 | field);
        self.module.intern([Op::TypeImage as u32, scalar, key], |module, image| {
            module.require(if sampled == 1 { for_texture } else { for_image });
            let [dim, depth, arrayed, multisample, sampled] = shape;
            module.globals.push_list(
                Op::TypeImage,
                [image, scalar],
                &[dim, depth, arrayed, multisample, sampled, format],
            );
        })
    }

    fn declare_descriptor(&mut self, ty: Id, count: u32, resource: Resource) -> Descriptor {
        let pointee = if count == 0 { ty } else { self.module.array_type(ty, count) };
        let variable = self.module.variable(StorageClass::UniformConstant, pointee);
        self.bind(variable, resource);
        Descriptor { variable, ty, count, loaded: 0, block: 0 }
    }

    fn declare_texture(&mut self, index: u16, texture: &Texture) -> Declared {
        let image_type = self.image_type(texture.ty, texture.component, texture.depth_compare, None);
        let count = array_length(&texture.source);
        let (ty, resource) = if texture.ty == TextureType::Buffer {
            (image_type, Resource::TextureBuffer(index))
        } else if self.bindings.get(Resource::CombinedTexture(index)).is_some() {
            (self.module.derived_type(Op::TypeSampledImage, [image_type]), Resource::CombinedTexture(index))
        } else {
            (image_type, Resource::Texture(index))
        };
        let image = self.declare_descriptor(ty, count, resource);
        let mut sampler = Descriptor::default();
        if resource == Resource::Texture(index) && self.bindings.get(Resource::Sampler(index)).is_some() {
            let count =
                if let Source::Pool { samplers, .. } = texture.source { samplers.max(1) } else { count };
            let ty = self.module.derived_type(Op::TypeSampler, []);
            sampler = self.declare_descriptor(ty, count, Resource::Sampler(index));
        }
        Declared { image, sampler, image_type }
    }

    fn declare_image(&mut self, index: u16, image: &Image, usage: Usage) -> Descriptor {
        let format = match image.format.map(image_format) {
            Some((format, true)) => format,
            Some((format, false)) => {
                self.module.require(Capability::StorageImageExtendedFormats);
                format
            }
            None if usage.contains(Usage::ATOMIC) => match image.component {
                ComponentType::Signed => spirv::ImageFormat::R32i,
                _ => spirv::ImageFormat::R32ui,
            },
            None => {
                if usage.contains(Usage::READ) {
                    self.need(
                        Capabilities::FORMATLESS_IMAGE_LOADS,
                        "loads from images whose format is not known",
                    );
                    self.module.require(Capability::StorageImageReadWithoutFormat);
                }
                if usage.contains(Usage::WRITTEN) {
                    self.module.require(Capability::StorageImageWriteWithoutFormat);
                }
                spirv::ImageFormat::Unknown
            }
        };
        let ty = self.image_type(image.ty, image.component, false, Some(format));
        let resource = if image.ty == TextureType::Buffer {
            Resource::ImageBuffer(index)
        } else {
            Resource::Image(index)
        };
        let descriptor = self.declare_descriptor(ty, array_length(&image.source), resource);
        let aliased = self.info.images.len() > 1
            && self.info.uses_any(&[Opcode::ImageStore, Opcode::ImageAtomic, Opcode::ImageCompareSwap]);
        self.decorate_usage(descriptor.variable, usage, aliased);
        if !usage.intersects(Usage::READ | Usage::ATOMIC) {
            self.module.decorate(descriptor.variable, Decoration::NonReadable);
        }
        descriptor
    }

    /// Marks `value` as one that may differ between threads, if it comes from a computed `index`.
    pub(super) fn mark_non_uniform(&mut self, value: Id, index: Value) -> Id {
        if index.present().is_some_and(|index| !index.is_constant()) {
            self.need(Capabilities::NON_UNIFORM_INDEXING, "non-uniform indexing of textures and images");
            if !self.code.is_uniform(index) {
                self.module.require(Capability::ShaderNonUniform);
                self.module.decorate(value, Decoration::NonUniform);
            }
        }
        value
    }

    /// A pointer to the descriptor that `index` picks. `field` gives its first bit and its width in a pool's handle.
    fn descriptor_pointer(
        &mut self,
        descriptor: Descriptor,
        index: Value,
        field: Option<(u32, u32)>,
        indexing: Capability,
    ) -> Id {
        if descriptor.count == 0 {
            return descriptor.variable;
        }
        let (last, (first, width)) = (descriptor.count - 1, field.unwrap_or((0, u32::BITS)));
        let element = match index.present().map_or(Some(0), |index| self.code.constant(index)) {
            Some(index) => self.module.u32(last.min((index >> first & ((1 << width) - 1)) as u32)),
            None => {
                self.module.require(indexing);
                // It brings the extension that `indexing` is from, also where the index is uniform.
                self.module.require(Capability::ShaderNonUniform);
                let mut element = id(index);
                if field.is_some() {
                    let (word, first, width) =
                        (self.module.ty(Type::U32), self.module.u32(first), self.module.u32(width));
                    element = self.module.op(Op::BitFieldUExtract, word, [element, first, width]);
                }
                let element = self.at_most(element, last);
                self.mark_non_uniform(element, index)
            }
        };
        let pointer_type = self.module.pointer_type(StorageClass::UniformConstant, descriptor.ty);
        let pointer = self.module.op(Op::AccessChain, pointer_type, [descriptor.variable, element]);
        self.mark_non_uniform(pointer, index)
    }

    fn load_descriptor(
        &mut self,
        descriptor: &mut Descriptor,
        index: Value,
        field: Option<(u32, u32)>,
        indexing: Capability,
    ) -> Id {
        if descriptor.count != 0 || descriptor.block != self.flow.block {
            let pointer = self.descriptor_pointer(*descriptor, index, field, indexing);
            let loaded = self.module.op(Op::Load, descriptor.ty, [pointer]);
            (descriptor.loaded, descriptor.block) = (self.mark_non_uniform(loaded, index), self.flow.block);
        }
        descriptor.loaded
    }

    /// The texture that `inst` reads, and its image, with or without its sampler.
    pub(super) fn load_texture(&mut self, inst: &Inst, index: Value, with_sampler: bool) -> (Texture, Id) {
        let position = usize::from(inst.immediate::<TextureUse>().texture);
        let (texture, mut declared) =
            (self.info.textures[position].resource, self.textures.textures[position]);
        let indexing = match texture.ty {
            TextureType::Buffer => Capability::UniformTexelBufferArrayNonUniformIndexing,
            _ => Capability::SampledImageArrayNonUniformIndexing,
        };
        let mut image =
            self.load_descriptor(&mut declared.image, index, texture_field(&texture.source), indexing);
        let is_combined = declared.image.ty != declared.image_type;
        if is_combined && !with_sampler {
            image = self.module.op(Op::Image, declared.image_type, [image]);
            self.mark_non_uniform(image, index);
        } else if with_sampler && !is_combined {
            let field = texture_field(&texture.source).map(|_| (TEXTURE_BITS, u32::BITS - TEXTURE_BITS));
            let sampler = self.load_descriptor(&mut declared.sampler, index, field, indexing);
            let ty = self.module.derived_type(Op::TypeSampledImage, [declared.image_type]);
            image = self.module.op(Op::SampledImage, ty, [image, sampler]);
            self.mark_non_uniform(image, index);
        }
        if with_sampler && !texture.ty.has_levels() {
            self.refuse("a sampler on a buffer or multisample texture");
        }
        self.textures.textures[position] = declared;
        (texture, image)
    }

    /// The image that `inst` accesses, and its descriptor.
    pub(super) fn load_image_descriptor(&mut self, inst: &Inst) -> (Image, Id) {
        let position = usize::from(inst.immediate::<ImageUse>().image);
        let (image, mut descriptor) = (self.info.images[position].resource, self.textures.images[position]);
        let loaded = self.load_descriptor(
            &mut descriptor,
            inst.args[0],
            texture_field(&image.source),
            image_indexing(&image),
        );
        self.textures.images[position] = descriptor;
        (image, loaded)
    }

    /// The image that `inst` accesses, and a pointer to the descriptor that `index` picks.
    pub(super) fn image_pointer(&mut self, inst: &Inst, index: Value) -> (Image, Id) {
        let position = usize::from(inst.immediate::<ImageUse>().image);
        let (image, descriptor) = (self.info.images[position].resource, self.textures.images[position]);
        (
            image,
            self.descriptor_pointer(descriptor, index, texture_field(&image.source), image_indexing(&image)),
        )
    }
}

fn array_length(source: &Source) -> u32 {
    if matches!(source, Source::Single(_)) { 0 } else { source.count().max(1) }
}

/// The bits of an index that pick the texture or image, if not all do.
fn texture_field(source: &Source) -> Option<(u32, u32)> {
    matches!(source, Source::Pool { .. }).then_some((0, TEXTURE_BITS))
}

fn image_indexing(image: &Image) -> Capability {
    match image.ty {
        TextureType::Buffer => Capability::StorageTexelBufferArrayNonUniformIndexing,
        _ => Capability::StorageImageArrayNonUniformIndexing,
    }
}
