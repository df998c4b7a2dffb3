//! Binding descriptors, and running a pipeline.

use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context, Result};
use ash::vk;

use super::object::Owned;

use super::{Buffer, Image, Pipeline, Sampler, Slot, View};

/// One element of a binding.
pub enum Descriptor {
    /// Some bytes of a uniform or storage buffer.
    Buffer(Rc<Buffer>, Range<u64>),
    /// A texture, an image or a texel buffer, a sampler, or a texture with its sampler.
    Texels(Option<View>, Option<Sampler>),
}

/// What a draw or a dispatch reads besides its vertices.
#[derive(Default)]
pub struct Bound {
    /// Each binding with its elements.
    pub descriptors: Vec<(Slot, Vec<Descriptor>)>,
    /// The push constants.
    pub push_constants: Vec<u8>,
}

/// A draw's own arguments.
pub struct DrawCall<'a> {
    /// The colour targets, then any depth target, all of one size.
    pub targets: &'a [Rc<Image>],
    /// A buffer for each attribute of the pipeline.
    pub vertex_buffers: &'a [Rc<Buffer>],
    /// The buffers that capture transform feedback.
    pub feedback_buffers: &'a [Rc<Buffer>],
    /// The vertices.
    pub vertices: Range<u32>,
    /// The instances.
    pub instances: Range<u32>,
}

/// Descriptor sets with the pool that frees them.
struct Sets {
    _pool: Option<Owned<vk::DescriptorPool>>,
    handles: Vec<vk::DescriptorSet>,
}

impl Pipeline {
    /// Runs a compute pipeline, and waits for it.
    pub fn dispatch(&self, bound: &Bound, [x, y, z]: [u32; 3]) -> Result<()> {
        let sets = self.write_sets(bound)?;
        self.pipeline.device.submit(|raw, commands| unsafe {
            self.bind(commands, vk::PipelineBindPoint::COMPUTE, &sets, bound);
            raw.cmd_dispatch(commands, x, y, z);
        })
    }

    /// Runs a graphics pipeline, and waits for it.
    pub fn draw(&self, bound: &Bound, call: &DrawCall) -> Result<()> {
        let device = &self.pipeline.device;
        let render_pass = self.render_pass.as_ref().context("a compute pipeline cannot draw")?.handle;
        let shape = call.targets.first().context("a draw needs a target")?.description;
        let area = vk::Rect2D::from(vk::Extent2D { width: shape.extent.width, height: shape.extent.height });

        let view =
            |target: &Rc<Image>| target.view(vk::ImageViewType::TYPE_2D_ARRAY, target.description.format);
        let views = call.targets.iter().map(view).collect::<Result<Vec<_>>>()?;
        let attachments: Vec<_> = views.iter().map(image_view).collect();
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(render_pass)
            .attachments(&attachments)
            .width(area.extent.width)
            .height(area.extent.height)
            .layers(shape.layers);
        let framebuffer = Owned::new(device, |raw| unsafe { raw.create_framebuffer(&info, None) })?;
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(render_pass)
            .framebuffer(framebuffer.handle)
            .render_area(area);
        let viewport = vk::Viewport::default()
            .width(area.extent.width as f32)
            .height(area.extent.height as f32)
            .max_depth(1.0);

        let sets = self.write_sets(bound)?;
        device.submit(|raw, commands| unsafe {
            raw.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            self.bind(commands, vk::PipelineBindPoint::GRAPHICS, &sets, bound);
            raw.cmd_set_viewport(commands, 0, &[viewport]);
            raw.cmd_set_scissor(commands, 0, &[area]);
            self.record_draw(commands, call);
            raw.cmd_end_render_pass(commands);
        })
    }

    /// # Safety
    ///
    /// `commands` is recording in this pipeline's render pass.
    unsafe fn record_draw(&self, commands: vk::CommandBuffer, call: &DrawCall) {
        let device = &self.pipeline.device;
        let feedback = device.transform_feedback.as_ref().filter(|_| !call.feedback_buffers.is_empty());
        let DrawCall { vertices, instances, .. } = call;
        let (no_buffers, no_numbers) = (std::ptr::null(), std::ptr::null());
        unsafe {
            for (binding, buffer) in (0..).zip(call.vertex_buffers) {
                device.raw.cmd_bind_vertex_buffers(commands, binding, &[buffer.buffer.handle], &[0]);
            }
            if let Some(feedback) = feedback {
                for (binding, buffer) in (0..).zip(call.feedback_buffers) {
                    let buffer = &buffer.buffer.handle;
                    (feedback.fp().cmd_bind_transform_feedback_buffers_ext)(
                        commands, binding, 1, buffer, &0, no_numbers,
                    );
                }
                (feedback.fp().cmd_begin_transform_feedback_ext)(commands, 0, 0, no_buffers, no_numbers);
            }
            device.raw.cmd_draw(
                commands,
                vertices.len() as u32,
                instances.len() as u32,
                vertices.start,
                instances.start,
            );
            if let Some(feedback) = feedback {
                (feedback.fp().cmd_end_transform_feedback_ext)(commands, 0, 0, no_buffers, no_numbers);
            }
        }
    }

    /// # Safety
    ///
    /// `commands` is recording.
    unsafe fn bind(
        &self,
        commands: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
        sets: &Sets,
        bound: &Bound,
    ) {
        let (raw, layout) = (&self.pipeline.device.raw, self.layout.handle);
        unsafe {
            raw.cmd_bind_pipeline(commands, point, self.pipeline.handle);
            if !sets.handles.is_empty() {
                raw.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets.handles, &[]);
            }
            if !bound.push_constants.is_empty() {
                raw.cmd_push_constants(commands, layout, vk::ShaderStageFlags::ALL, 0, &bound.push_constants);
            }
        }
    }

    fn write_sets(&self, bound: &Bound) -> Result<Sets> {
        if self.set_layouts.is_empty() {
            return Ok(Sets { _pool: None, handles: Vec::new() });
        }
        let device = &self.pipeline.device;
        let size =
            |(slot, _): &(Slot, _)| vk::DescriptorPoolSize { ty: slot.kind, descriptor_count: slot.count };
        let sizes: Vec<_> = bound.descriptors.iter().map(size).collect();
        let layouts: Vec<_> = self.set_layouts.iter().map(|layout| layout.handle).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
        let pool = Owned::new(device, |raw| unsafe { raw.create_descriptor_pool(&info, None) })?;
        let info =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.handle).set_layouts(&layouts);
        let handles = unsafe { device.raw.allocate_descriptor_sets(&info)? };

        for (slot, elements) in &bound.descriptors {
            for (index, element) in (0..).zip(elements) {
                let place = vk::WriteDescriptorSet::default()
                    .dst_set(handles[slot.set as usize])
                    .dst_binding(slot.binding)
                    .dst_array_element(index)
                    .descriptor_type(slot.kind);
                write_descriptor(&device.raw, place, element);
            }
        }
        Ok(Sets { _pool: Some(pool), handles })
    }
}

fn write_descriptor(raw: &ash::Device, place: vk::WriteDescriptorSet, descriptor: &Descriptor) {
    let update = |write: vk::WriteDescriptorSet| unsafe { raw.update_descriptor_sets(&[write], &[]) };
    match descriptor {
        Descriptor::Buffer(buffer, bytes) => {
            let (buffer, offset, range) = (buffer.buffer.handle, bytes.start, bytes.end - bytes.start);
            update(place.buffer_info(&[vk::DescriptorBufferInfo { buffer, offset, range }]));
        }
        Descriptor::Texels(Some(View::Buffer { view, .. }), _) => {
            update(place.texel_buffer_view(&[view.handle]))
        }
        Descriptor::Texels(view, sampler) => update(place.image_info(&[vk::DescriptorImageInfo {
            sampler: sampler.as_ref().map(|sampler| sampler.0.handle).unwrap_or_default(),
            image_view: view.as_ref().map(image_view).unwrap_or_default(),
            image_layout: vk::ImageLayout::GENERAL,
        }])),
    }
}

fn image_view(view: &View) -> vk::ImageView {
    match view {
        View::Image { view, .. } => view.handle,
        View::Buffer { .. } => vk::ImageView::null(),
    }
}
