//! Binding a shader's resources on each draw, from its [`Info`] and its [`BindingTable`].

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use ash::vk;
use reglaze::ir::{self, Source, Stage, StorageBuffer};
use reglaze::{BindingTable, Host, Info, Resource};

use crate::machine::{Machine, sampler_index, texture_index};
use crate::memory::Memory;
use crate::textures::{Shape, Texture, new_sampler};
use crate::vulkan::{Bound, Buffer, Descriptor, Device, Sampler, Slot, View};

/// Vulkan's name for a stage.
pub fn stage_flag(stage: Stage) -> vk::ShaderStageFlags {
    match stage {
        Stage::Vertex => vk::ShaderStageFlags::VERTEX,
        Stage::TessControl => vk::ShaderStageFlags::TESSELLATION_CONTROL,
        Stage::TessEval => vk::ShaderStageFlags::TESSELLATION_EVALUATION,
        Stage::Geometry => vk::ShaderStageFlags::GEOMETRY,
        Stage::Fragment => vk::ShaderStageFlags::FRAGMENT,
        Stage::Compute => vk::ShaderStageFlags::COMPUTE,
    }
}

fn descriptor_type(resource: Resource) -> vk::DescriptorType {
    match resource {
        Resource::ConstantBuffer(_) | Resource::DrawValues => vk::DescriptorType::UNIFORM_BUFFER,
        Resource::StorageBuffer(_) => vk::DescriptorType::STORAGE_BUFFER,
        Resource::TextureBuffer(_) => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
        Resource::ImageBuffer(_) => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        Resource::CombinedTexture(_) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        Resource::Texture(_) => vk::DescriptorType::SAMPLED_IMAGE,
        Resource::Sampler(_) => vk::DescriptorType::SAMPLER,
        Resource::Image(_) => vk::DescriptorType::STORAGE_IMAGE,
    }
}

/// Finds the resources of one stage in the guest's current state.
pub struct Binder<'a> {
    pub device: &'a Rc<Device>,
    pub host: &'a Host,
    pub machine: &'a Machine,
    pub memory: &'a Memory,
    pub textures: &'a BTreeMap<u32, Texture>,
    pub draw_values: &'a [u8],
    pub info: &'a Info,
}

impl Binder<'_> {
    /// Adds every entry of `table` to `bound`.
    pub fn bind(&self, table: &BindingTable, bound: &mut Bound) -> Result<()> {
        for entry in &table.entries {
            let slot = Slot {
                set: entry.binding.set,
                binding: entry.binding.number,
                kind: descriptor_type(entry.resource),
                count: entry.count,
                stage: stage_flag(self.info.stage),
            };
            let elements = (0..entry.count).map(|element| self.descriptor(entry.resource, element));
            let elements = elements.collect::<Result<_>>();
            bound
                .descriptors
                .push((slot, elements.with_context(|| format!("cannot bind {:?}", entry.resource))?));
        }
        if let Some(offset) = table.push_constant_offset {
            let range = offset as usize..offset as usize + self.draw_values.len();
            bound.push_constants.resize(bound.push_constants.len().max(range.end), 0);
            bound.push_constants[range].copy_from_slice(self.draw_values);
        }
        Ok(())
    }

    fn descriptor(&self, resource: Resource, element: u32) -> Result<Descriptor> {
        let info = self.info;
        Ok(match resource {
            Resource::ConstantBuffer(slot) => {
                let used = info.constant_buffer_sizes[usize::from(slot)] as usize;
                let contents = self.machine.constants(info.stage, slot);
                self.upload(used, &contents[..used.min(contents.len())])?
            }
            Resource::DrawValues => self.upload(self.draw_values.len(), self.draw_values)?,
            Resource::StorageBuffer(index) => {
                self.storage_buffer(info.storage_buffers[usize::from(index)].resource)?
            }
            Resource::Texture(index) | Resource::TextureBuffer(index) => {
                Descriptor::Texels(Some(self.texture(index, element)?), None)
            }
            Resource::Sampler(index) => Descriptor::Texels(None, Some(self.sampler(index, element)?)),
            Resource::CombinedTexture(index) => {
                Descriptor::Texels(Some(self.texture(index, element)?), Some(self.sampler(index, element)?))
            }
            Resource::Image(index) | Resource::ImageBuffer(index) => {
                let ir::Image { source, ty, component, format } = info.images[usize::from(index)].resource;
                let view = self.view(&source, element, Shape { ty, component, format, depth: false })?;
                Descriptor::Texels(Some(view), None)
            }
        })
    }

    fn upload(&self, size: usize, contents: &[u8]) -> Result<Descriptor> {
        let buffer = Buffer::in_rows(self.device, size, contents)?;
        let size = buffer.size() as u64;
        Ok(Descriptor::Buffer(buffer, 0..size))
    }

    fn storage_buffer(&self, buffer: StorageBuffer) -> Result<Descriptor> {
        let word =
            |offset| u64::from(self.machine.constant_word(self.info.stage, buffer.descriptor.plus(offset)));
        // A shader may name a buffer on a path that this draw does not take.
        let Some((buffer, bytes)) = self.memory.find(word(0) | word(4) << 32) else {
            return self.upload(16, &[]);
        };
        let start = bytes.start - bytes.start % u64::from(self.host.storage_alignment);
        Ok(Descriptor::Buffer(Rc::clone(buffer), start..buffer.size() as u64))
    }

    fn texture(&self, index: u16, element: u32) -> Result<View> {
        let ir::Texture { source, ty, component, depth_compare } =
            self.info.textures[usize::from(index)].resource;
        self.view(&source, element, Shape { ty, component, format: None, depth: depth_compare })
    }

    fn sampler(&self, index: u16, element: u32) -> Result<Sampler> {
        let texture = self.info.textures[usize::from(index)].resource;
        let found = self.find(&texture.source, element, sampler_index);
        new_sampler(self.device, found.map(|found| found.sampler).unwrap_or_default(), texture.depth_compare)
    }

    fn view(&self, source: &Source, element: u32, shape: Shape) -> Result<View> {
        let found = self.find(source, element, texture_index);
        match found.map(|texture| texture.view(shape)) {
            Some(view) if view.is_ok() || matches!(source, Source::Single(_)) => view,
            // An array or a pool also spans handles that are unset, or meant for other instructions.
            _ => Texture::blank(self.device, shape)?.view(shape),
        }
    }

    /// The texture for one element of a binding. `pool_index` is the part of a handle that indexes a pool.
    fn find(&self, source: &Source, element: u32, pool_index: fn(u32) -> u32) -> Option<&Texture> {
        let word = |address| self.machine.constant_word(self.info.stage, address);
        let in_pool = || self.textures.keys().copied().find(|&handle| pool_index(handle) == element);
        let handle = source.handle(element, word).or_else(in_pool)?;
        self.textures.get(&handle)
    }
}
