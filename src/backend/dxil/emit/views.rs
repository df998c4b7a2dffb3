//! The views and samplers that the caller's bindings become, and their handles.

use super::super::flags::ShaderFlags;
use super::super::module::{Binary, Value};
use super::super::resource::{Contents, RegisterClass, Resource, Shape};
use super::super::signature::Component;
use super::super::{DxilError, ShaderKind};
use super::Translator;
use crate::bindings::{self, Bound};
use crate::info::{Info, Usage};
use crate::ir::{self, ConstantAddress, Opcode, Source, TextureType};
use crate::pipeline::draw_value;

/// The kind of register that a resource takes, for the root signature.
///
/// A storage buffer is an unordered access view even if it is only read, since the guest may write the same
/// memory through another.
pub fn register_class(resource: bindings::Resource) -> RegisterClass {
    use bindings::Resource::*;
    match resource {
        ConstantBuffer(_) | DrawValues => RegisterClass::Cbv,
        TextureBuffer(_) | CombinedTexture(_) | Texture(_) => RegisterClass::Srv,
        StorageBuffer(_) | ImageBuffer(_) | Image(_) => RegisterClass::Uav,
        Sampler(_) => RegisterClass::Sampler,
    }
}

/// A declared resource, and in the current function its handle, unless it is an array.
#[derive(Clone, Copy, Default)]
pub struct View {
    resource: usize,
    pub handle: Value,
}

/// The view of each resource of [`Info`].
#[derive(Default)]
pub struct Views {
    pub constant_buffers: [View; ConstantAddress::SLOTS],
    pub draw_values: View,
    pub storage_buffers: Vec<View>,
    pub textures: Vec<View>,
    pub samplers: Vec<View>,
    pub images: Vec<View>,
    /// Class, space and the first and last register of each resource.
    ranges: Vec<(RegisterClass, u32, u32, u32)>,
}

impl Views {
    fn reset(&mut self, info: &Info) {
        let Self { constant_buffers: _, draw_values: _, storage_buffers, textures, samplers, images, ranges } =
            self;
        for (views, count) in [
            (storage_buffers, info.storage_buffers.len()),
            (textures, info.textures.len()),
            (samplers, info.textures.len()),
            (images, info.images.len()),
        ] {
            views.clear();
            views.resize(count, View::default());
        }
        ranges.clear();
    }

    fn of(&mut self, resource: bindings::Resource) -> &mut View {
        use bindings::Resource::*;
        match resource {
            ConstantBuffer(slot) => &mut self.constant_buffers[usize::from(slot)],
            DrawValues => &mut self.draw_values,
            StorageBuffer(index) => &mut self.storage_buffers[usize::from(index)],
            TextureBuffer(index) | CombinedTexture(index) | Texture(index) => {
                &mut self.textures[usize::from(index)]
            }
            Sampler(index) => &mut self.samplers[usize::from(index)],
            ImageBuffer(index) | Image(index) => &mut self.images[usize::from(index)],
        }
    }
}

fn shape(ty: TextureType) -> Shape {
    match ty {
        TextureType::D1 => Shape::Texture1D,
        TextureType::D1Array => Shape::Texture1DArray,
        TextureType::D2 | TextureType::D2Rect => Shape::Texture2D,
        TextureType::D2Array => Shape::Texture2DArray,
        TextureType::D2Multisample => Shape::Texture2DMultisample,
        TextureType::D2MultisampleArray => Shape::Texture2DMultisampleArray,
        TextureType::D3 => Shape::Texture3D,
        TextureType::Cube => Shape::Cube,
        TextureType::CubeArray => Shape::CubeArray,
        TextureType::Buffer => Shape::TypedBuffer,
    }
}

/// Direct3D wants an image of a normalized format declared as such.
fn image_component(image: &ir::Image) -> Component {
    use ir::ImageFormat::*;
    match (image.component.into(), image.format) {
        (
            Component::Float,
            Some(R8Unorm | Rg8Unorm | Rgba8Unorm | R16Unorm | Rg16Unorm | Rgba16Unorm | Rgb10A2Unorm),
        ) => Component::Unorm,
        (Component::Float, Some(R8Snorm | Rg8Snorm | Rgba8Snorm | R16Snorm | Rg16Snorm | Rgba16Snorm)) => {
            Component::Snorm
        }
        (component, _) => component,
    }
}

fn contents(resource: bindings::Resource, info: &Info) -> (Contents, Usage) {
    use bindings::Resource::*;
    let constants = |bytes: u32| (Contents::Constants { bytes: bytes.next_multiple_of(16) }, Usage::READ);
    match resource {
        ConstantBuffer(slot) => constants(info.constant_buffer_sizes[usize::from(slot)]),
        DrawValues => constants(4 * (draw_value::COUNT - info.draw_values.leading_zeros())),
        StorageBuffer(index) => (Contents::Bytes, info.storage_buffers[usize::from(index)].usage),
        TextureBuffer(index) | CombinedTexture(index) | Texture(index) => {
            let texture = &info.textures[usize::from(index)].resource;
            (
                Contents::Texels {
                    shape: shape(texture.ty),
                    component: texture.component.into(),
                    components: 4,
                },
                Usage::READ,
            )
        }
        Sampler(index) => (
            Contents::Sampler { compares: info.textures[usize::from(index)].resource.depth_compare },
            Usage::READ,
        ),
        ImageBuffer(index) | Image(index) => {
            let image = &info.images[usize::from(index)];
            // There are no cube views to write through: the faces are layers.
            let shape = match shape(image.resource.ty) {
                Shape::Cube | Shape::CubeArray => Shape::Texture2DArray,
                shape => shape,
            };
            let component = image_component(&image.resource);
            (Contents::Texels { shape, component, components: image.components() }, image.usage)
        }
    }
}

impl Translator<'_> {
    pub(super) fn declare_resources(&mut self) -> Result<(), DxilError> {
        let (info, views) = (self.job.info, &mut self.scratch.views);
        views.reset(info);
        let is_ordered = info.uses(Opcode::BeginInterlock) && self.module.kind() == ShaderKind::Pixel;
        let is_before_pixels = !matches!(self.module.kind(), ShaderKind::Pixel | ShaderKind::Compute);
        let mut next_ids = [0; RegisterClass::ALL.len()];
        for &Bound { resource: bound, binding, count } in &self.job.bindings.entries {
            let (class, (contents, usage)) = (register_class(bound), contents(bound, info));
            let is_uav = class == RegisterClass::Uav;
            let resource = Resource {
                class,
                id: next_ids[class as usize],
                contents,
                space: binding.set,
                register: binding.number,
                count: count.max(1),
                is_coherent: is_uav && usage.contains(Usage::COHERENT),
                is_ordered: is_uav && is_ordered,
                has_64_bit_atomics: usage.contains(Usage::ATOMIC64),
            };
            next_ids[class as usize] += 1;
            for (flag, holds) in [
                (ShaderFlags::RAW_BUFFERS, contents == Contents::Bytes),
                (ShaderFlags::UAVS_AT_EVERY_STAGE, is_uav && is_before_pixels),
                (ShaderFlags::RASTERIZER_ORDERED_VIEWS, resource.is_ordered),
            ] {
                self.module.flags |= if holds { flag } else { ShaderFlags::empty() };
            }
            views.of(bound).resource = self.entry.resources.len();
            views.ranges.push((class, resource.space, resource.register, resource.last_register()));
            self.entry.resources.push(resource);
        }
        views.ranges.sort_unstable();
        for pair in views.ranges.windows(2) {
            let ((class, space, _, last), (next_class, next_space, register, _)) = (pair[0], pair[1]);
            if (class, space) == (next_class, next_space) && register <= last {
                return Err(DxilError::RegisterConflict { class: class.letter(), register, space });
            }
        }
        Ok(())
    }

    /// Makes the handle of each single resource, at the start of a function.
    pub(super) fn create_handles(&mut self) {
        for (bound, resource) in self.job.bindings.entries.iter().zip(&self.entry.resources) {
            if resource.count == 1 {
                let register = self.module.int(resource.register);
                self.scratch.views.of(bound.resource).handle =
                    resource.handle(self.module, self.handles, register, false);
            }
        }
    }

    /// The handle of the element that `index` picks, as `source` defines it.
    #[inline]
    pub(super) fn handle(&mut self, view: View, source: &Source, index: ir::Value) -> Value {
        if self.entry.resources[view.resource].count == 1 {
            view.handle
        } else {
            self.element_handle(view, source, index)
        }
    }

    fn element_handle(&mut self, view: View, source: &Source, index: ir::Value) -> Value {
        const TEXTURE_BITS: u32 = 20;
        let resource = self.entry.resources[view.resource];
        let (is_uniform, index) = (self.code.is_uniform(index), self.value_or_zero(index));
        let index = match (source, resource.class) {
            (Source::Pool { .. }, RegisterClass::Sampler) => self.shifted_down(index, TEXTURE_BITS),
            (Source::Pool { .. }, _) => self.with_constant(Binary::And, index, (1 << TEXTURE_BITS) - 1),
            _ => index,
        };
        let element = self.bounded(index, resource.count);
        let register = self.plus(element, resource.register);
        resource.handle(self.module, self.handles, register, !is_uniform)
    }
}
