//! Buffers, images, their views, and samplers.

use std::ptr::NonNull;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use ash::vk;

use super::Device;
use super::object::Owned;

fn allocate(
    device: &Rc<Device>,
    needs: vk::MemoryRequirements,
    properties: vk::MemoryPropertyFlags,
) -> Result<Owned<vk::DeviceMemory>> {
    let (index, _) = (0..)
        .zip(device.adapter.memory.memory_types_as_slice())
        .find(|(index, kind)| {
            needs.memory_type_bits >> index & 1 != 0 && kind.property_flags.contains(properties)
        })
        .context("the device has no suitable memory")?;
    let mut addressable =
        vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
    let mut info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
    if device.addresses.is_some() {
        info = info.push_next(&mut addressable);
    }
    Ok(Owned::new(device, |raw| unsafe { raw.allocate_memory(&info, None) })?)
}

/// Memory that both the processor and the device see, usable as any kind of buffer.
pub struct Buffer {
    pub(super) buffer: Owned<vk::Buffer>,
    _memory: Owned<vk::DeviceMemory>,
    mapped: NonNull<[u8]>,
}

impl Buffer {
    /// A buffer of at least `size` bytes, which starts with `data` and is zero after it.
    pub fn new(device: &Rc<Device>, size: usize, data: &[u8]) -> Result<Rc<Self>> {
        use vk::BufferUsageFlags as Usage;
        // Vulkan has no empty buffers.
        let size = size.max(data.len()).max(1);
        let mut usage = Usage::UNIFORM_BUFFER
            | Usage::STORAGE_BUFFER
            | Usage::UNIFORM_TEXEL_BUFFER
            | Usage::STORAGE_TEXEL_BUFFER
            | Usage::VERTEX_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        if device.transform_feedback.is_some() {
            usage |= Usage::TRANSFORM_FEEDBACK_BUFFER_EXT;
        }
        if device.addresses.is_some() {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
        }
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        let buffer = Owned::new(device, |raw| unsafe { raw.create_buffer(&info, None) })?;
        let needs = unsafe { device.raw.get_buffer_memory_requirements(buffer.handle) };
        let coherent = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let memory = allocate(device, needs, coherent)?;
        let start = unsafe {
            device.raw.bind_buffer_memory(buffer.handle, memory.handle, 0)?;
            device.raw.map_memory(memory.handle, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?
        };
        let start = NonNull::new(start.cast::<u8>()).context("the driver mapped memory at null")?;
        // SAFETY: the mapping has `size` bytes, and `data` is no longer.
        unsafe {
            start.write_bytes(0, size);
            start.as_ptr().copy_from_nonoverlapping(data.as_ptr(), data.len());
        }
        Ok(Rc::new(Self { buffer, _memory: memory, mapped: NonNull::slice_from_raw_parts(start, size) }))
    }

    /// The same in whole rows of 16 bytes, since a shader may reach the last bytes through a view that wide.
    pub fn in_rows(device: &Rc<Device>, size: usize, data: &[u8]) -> Result<Rc<Self>> {
        Self::new(device, size.next_multiple_of(16), data)
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.mapped.len()
    }

    /// Where a shader finds it without a descriptor, if the device was opened with device addresses.
    pub fn address(&self) -> Option<u64> {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.buffer.handle);
        Some(unsafe { self.buffer.device.addresses.as_ref()?.get_buffer_device_address(&info) })
    }

    /// A copy of the contents.
    pub fn read(&self) -> Vec<u8> {
        // SAFETY: the mapping lasts as long as `self`, and no command is in flight.
        unsafe { self.mapped.as_ref() }.to_vec()
    }

    /// The whole buffer as texels of `format`.
    pub fn view(self: &Rc<Self>, format: vk::Format) -> Result<View> {
        let info = vk::BufferViewCreateInfo::default()
            .buffer(self.buffer.handle)
            .format(format)
            .range(vk::WHOLE_SIZE);
        let view = Owned::new(&self.buffer.device, |raw| unsafe { raw.create_buffer_view(&info, None) })?;
        Ok(View::Buffer { view, _buffer: Rc::clone(self) })
    }
}

/// The shape of an [`Image`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageDescription {
    /// One, two or three dimensions.
    pub kind: vk::ImageType,
    /// The format of its texels.
    pub format: vk::Format,
    /// The bytes of one texel.
    pub texel_size: usize,
    /// The size of level 0.
    pub extent: vk::Extent3D,
    /// The number of array layers, or of cube faces.
    pub layers: u32,
    /// The number of mip levels.
    pub levels: u32,
    /// The samples of each texel.
    pub samples: vk::SampleCountFlags,
}

impl ImageDescription {
    /// Whether a texel has several samples.
    pub fn is_multisample(&self) -> bool {
        self.samples != vk::SampleCountFlags::TYPE_1
    }

    /// Whether it holds depth, not colour.
    pub fn is_depth(&self) -> bool {
        self.format == vk::Format::D32_SFLOAT
    }

    fn aspect(&self) -> vk::ImageAspectFlags {
        if self.is_depth() { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
    }

    fn range(&self) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange::default()
            .aspect_mask(self.aspect())
            .level_count(self.levels)
            .layer_count(self.layers)
    }

    /// The copy between a level and a tightly packed buffer, and that buffer's size.
    fn level(&self, level: u32) -> (vk::BufferImageCopy, usize) {
        let vk::Extent3D { width, height, depth } = self.extent;
        let [width, height, depth] = [width, height, depth].map(|size| (size >> level).max(1));
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(self.aspect())
            .mip_level(level)
            .layer_count(self.layers);
        let extent = vk::Extent3D { width, height, depth };
        let copy = vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent);
        let texels: usize = [width, height, depth, self.layers].iter().map(|&n| n as usize).product();
        (copy, texels * self.texel_size)
    }

    fn create_info(&self) -> vk::ImageCreateInfo<'static> {
        use vk::ImageUsageFlags as Usage;
        let is_2d = self.kind == vk::ImageType::TYPE_2D;
        let mut usage = Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let mut flags = vk::ImageCreateFlags::empty();
        if !self.is_depth() && !self.is_multisample() {
            usage |= Usage::STORAGE;
            flags |= vk::ImageCreateFlags::MUTABLE_FORMAT;
        }
        if is_2d {
            usage |= if self.is_depth() { Usage::DEPTH_STENCIL_ATTACHMENT } else { Usage::COLOR_ATTACHMENT };
        }
        if is_2d && self.extent.width == self.extent.height && self.layers >= 6 && !self.is_multisample() {
            flags |= vk::ImageCreateFlags::CUBE_COMPATIBLE;
        }
        vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(self.kind)
            .format(self.format)
            .extent(self.extent)
            .mip_levels(self.levels)
            .array_layers(self.layers)
            .samples(self.samples)
            .usage(usage)
    }
}

/// An image that can be sampled, stored to and drawn into, as far as its format allows.
pub struct Image {
    image: Owned<vk::Image>,
    _memory: Owned<vk::DeviceMemory>,
    /// Its shape.
    pub description: ImageDescription,
}

impl Image {
    /// An image of zeros.
    pub fn new(device: &Rc<Device>, description: ImageDescription) -> Result<Rc<Self>> {
        let info = description.create_info();
        device.adapter.check_image(&info)?;
        let image = Owned::new(device, |raw| unsafe { raw.create_image(&info, None) })?;
        let needs = unsafe { device.raw.get_image_memory_requirements(image.handle) };
        let memory = allocate(device, needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
        unsafe { device.raw.bind_image_memory(image.handle, memory.handle, 0)? };

        let to_general = vk::ImageMemoryBarrier::default()
            .image(image.handle)
            .subresource_range(description.range())
            .dst_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .new_layout(vk::ImageLayout::GENERAL);
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        device.submit(|raw, commands| unsafe {
            raw.cmd_pipeline_barrier(commands, all, all, Default::default(), &[], &[], &[to_general]);
        })?;
        let image = Self { image, _memory: memory, description };
        image.clear([0.0; 4])?;
        Ok(Rc::new(image))
    }

    /// Fills every texel with `value`. A depth image takes the first component.
    pub fn clear(&self, value: [f32; 4]) -> Result<()> {
        let (image, layout, range) =
            (self.image.handle, vk::ImageLayout::GENERAL, [self.description.range()]);
        self.image.device.submit(|raw, commands| unsafe {
            if self.description.is_depth() {
                let depth = vk::ClearDepthStencilValue { depth: value[0], stencil: 0 };
                raw.cmd_clear_depth_stencil_image(commands, image, layout, &depth, &range);
            } else {
                let color = vk::ClearColorValue { float32: value };
                raw.cmd_clear_color_image(commands, image, layout, &color, &range);
            }
        })
    }

    /// Replaces one mip level with tightly packed texels.
    pub fn write(&self, level: u32, texels: &[u8]) -> Result<()> {
        let (copy, size) = self.description.level(level);
        ensure!(texels.len() == size, "level {level} has {} bytes, and its size needs {size}", texels.len());
        let staging = Buffer::new(&self.image.device, size, texels)?;
        self.image.device.submit(|raw, commands| unsafe {
            let layout = vk::ImageLayout::GENERAL;
            raw.cmd_copy_buffer_to_image(commands, staging.buffer.handle, self.image.handle, layout, &[copy]);
        })
    }

    /// The tightly packed texels of level 0.
    pub fn read(&self) -> Result<Vec<u8>> {
        ensure!(!self.description.is_multisample(), "only a shader can read the samples of an image");
        let (copy, size) = self.description.level(0);
        let staging = Buffer::new(&self.image.device, size, &[])?;
        self.image.device.submit(|raw, commands| unsafe {
            let layout = vk::ImageLayout::GENERAL;
            raw.cmd_copy_image_to_buffer(commands, self.image.handle, layout, staging.buffer.handle, &[copy]);
        })?;
        Ok(staging.read())
    }

    /// A view of as many layers as `kind` can hold.
    pub fn view(self: &Rc<Self>, kind: vk::ImageViewType, format: vk::Format) -> Result<View> {
        use vk::{ImageType as Type, ImageViewType as Kind};
        let all = self.description.layers;
        let (needed, layers) = match kind {
            Kind::TYPE_1D => (Type::TYPE_1D, 1),
            Kind::TYPE_1D_ARRAY => (Type::TYPE_1D, all),
            Kind::TYPE_2D_ARRAY => (Type::TYPE_2D, all),
            Kind::CUBE => (Type::TYPE_2D, 6),
            Kind::CUBE_ARRAY => (Type::TYPE_2D, all.next_multiple_of(6)),
            Kind::TYPE_3D => (Type::TYPE_3D, 1),
            _ => (Type::TYPE_2D, 1),
        };
        let actual = self.description.kind;
        ensure!(needed == actual && layers <= all, "a {actual:?} image of {all} layers has no {kind:?} view");
        let info = vk::ImageViewCreateInfo::default()
            .image(self.image.handle)
            .view_type(kind)
            .format(format)
            .subresource_range(self.description.range().layer_count(layers));
        let view = Owned::new(&self.image.device, |raw| unsafe { raw.create_image_view(&info, None) })?;
        Ok(View::Image { view, _image: Rc::clone(self) })
    }
}

/// The texels of an image or a buffer, as a shader sees them. It keeps what it views alive.
pub enum View {
    Image { view: Owned<vk::ImageView>, _image: Rc<Image> },
    Buffer { view: Owned<vk::BufferView>, _buffer: Rc<Buffer> },
}

/// How a texture is filtered, wrapped and compared.
pub struct Sampler(pub(super) Owned<vk::Sampler>);

impl Sampler {
    /// The sampler that `info` describes.
    pub fn new(device: &Rc<Device>, info: &vk::SamplerCreateInfo) -> Result<Self> {
        Ok(Self(Owned::new(device, |raw| unsafe { raw.create_sampler(info, None) })?))
    }
}
