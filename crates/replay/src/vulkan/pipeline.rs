//! Compute and graphics pipelines.

use std::rc::Rc;

use anyhow::{Result, bail};
use ash::vk;

use super::Device;
use super::object::Owned;

/// One stage's SPIR-V, whose entry point is `main`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ShaderModule {
    /// The stage.
    pub stage: vk::ShaderStageFlags,
    /// The module.
    pub words: Vec<u32>,
}

/// One binding of a descriptor set layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    /// The descriptor set.
    pub set: u32,
    /// The binding in the set.
    pub binding: u32,
    /// What is bound.
    pub kind: vk::DescriptorType,
    /// The length of the array, or 1.
    pub count: u32,
    /// The stage that uses it.
    pub stage: vk::ShaderStageFlags,
}

/// The fixed-function state of a graphics pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RasterState {
    /// Each vertex attribute's location, format and stride. Each has a buffer of its own.
    pub attributes: Vec<(u32, vk::Format, u32)>,
    /// How vertices make primitives.
    pub topology: vk::PrimitiveTopology,
    /// The size of a patch, with that topology.
    pub patch_vertices: u32,
    /// The corner of the tessellation domain, which decides what its winding means.
    pub domain_origin: vk::TessellationDomainOrigin,
    /// Whether clip space has z in [-w, w].
    pub negative_depth: bool,
    /// Each colour target's format and the components that are written to it.
    pub colors: Vec<(vk::Format, vk::ColorComponentFlags)>,
    /// Whether a depth target follows the colour targets. The nearer fragment is kept.
    pub depth: bool,
    /// The samples of each pixel, in all targets.
    pub samples: vk::SampleCountFlags,
    /// Whether target 0 gets the product of the two sources.
    pub dual_source: bool,
}

/// Everything that makes one pipeline differ from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PipelineDescription {
    /// The stages.
    pub modules: Vec<ShaderModule>,
    /// The descriptors.
    pub slots: Vec<Slot>,
    /// The bytes of push constants, which all stages see.
    pub push_constant_size: u32,
    /// `None` for compute.
    pub raster: Option<RasterState>,
}

/// A pipeline with its layouts.
pub struct Pipeline {
    pub(super) pipeline: Owned<vk::Pipeline>,
    pub(super) layout: Owned<vk::PipelineLayout>,
    pub(super) set_layouts: Vec<Owned<vk::DescriptorSetLayout>>,
    pub(super) render_pass: Option<Owned<vk::RenderPass>>,
}

impl Pipeline {
    /// Has the driver compile the pipeline.
    pub fn new(device: &Rc<Device>, description: &PipelineDescription) -> Result<Self> {
        let set_layouts = set_layouts(device, &description.slots)?;
        let layout = pipeline_layout(device, &set_layouts, description.push_constant_size)?;
        let mut modules = Vec::new();
        let mut stages = Vec::new();
        for ShaderModule { stage, words } in &description.modules {
            let info = vk::ShaderModuleCreateInfo::default().code(words);
            let module = Owned::new(device, |raw| unsafe { raw.create_shader_module(&info, None) })?;
            stages.push(
                vk::PipelineShaderStageCreateInfo::default()
                    .stage(*stage)
                    .module(module.handle)
                    .name(c"main"),
            );
            modules.push(module);
        }
        // A driver may crash on a module that the validation layer has just refused.
        device.adapter.check_validation()?;

        let (pipeline, render_pass) = match &description.raster {
            Some(state) => {
                let pass = render_pass(device, state)?;
                (graphics_pipeline(device, &stages, layout.handle, pass.handle, state)?, Some(pass))
            }
            None => (compute_pipeline(device, &stages, layout.handle)?, None),
        };
        device.adapter.check_validation()?;
        Ok(Self { pipeline, layout, set_layouts, render_pass })
    }
}

fn set_layouts(device: &Rc<Device>, slots: &[Slot]) -> Result<Vec<Owned<vk::DescriptorSetLayout>>> {
    let sets = slots.iter().map(|slot| slot.set + 1).max().unwrap_or(0);
    let layout = |set| {
        let bindings = slots.iter().filter(|slot| slot.set == set).map(|slot| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(slot.binding)
                .descriptor_type(slot.kind)
                .descriptor_count(slot.count)
                .stage_flags(slot.stage)
        });
        let bindings: Vec<_> = bindings.collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        Ok(Owned::new(device, |raw| unsafe { raw.create_descriptor_set_layout(&info, None) })?)
    };
    (0..sets).map(layout).collect()
}

fn pipeline_layout(
    device: &Rc<Device>,
    set_layouts: &[Owned<vk::DescriptorSetLayout>],
    push_constant_size: u32,
) -> Result<Owned<vk::PipelineLayout>> {
    let sets: Vec<_> = set_layouts.iter().map(|layout| layout.handle).collect();
    let range =
        vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::ALL).size(push_constant_size);
    let ranges = (push_constant_size > 0).then_some(range);
    let info =
        vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(ranges.as_slice());
    Ok(Owned::new(device, |raw| unsafe { raw.create_pipeline_layout(&info, None) })?)
}

fn render_pass(device: &Rc<Device>, state: &RasterState) -> Result<Owned<vk::RenderPass>> {
    let layout = vk::ImageLayout::GENERAL;
    let formats =
        state.colors.iter().map(|&(format, _)| format).chain(state.depth.then_some(vk::Format::D32_SFLOAT));
    let attachment = vk::AttachmentDescription::default()
        .samples(state.samples)
        .initial_layout(layout)
        .final_layout(layout);
    let attachments: Vec<_> = formats.map(|format| attachment.format(format)).collect();
    let references: Vec<_> = (0..attachments.len() as u32)
        .map(|attachment| vk::AttachmentReference { attachment, layout })
        .collect();
    let (colors, depth) = references.split_at(state.colors.len());
    let mut subpass = vk::SubpassDescription::default().color_attachments(colors);
    if let [depth] = depth {
        subpass = subpass.depth_stencil_attachment(depth);
    }
    let subpasses = [subpass];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    Ok(Owned::new(device, |raw| unsafe { raw.create_render_pass(&info, None) })?)
}

fn compute_pipeline(
    device: &Rc<Device>,
    stages: &[vk::PipelineShaderStageCreateInfo],
    layout: vk::PipelineLayout,
) -> Result<Owned<vk::Pipeline>> {
    let &[stage] = stages else { bail!("a compute pipeline has one stage") };
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
    let created = unsafe { device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
    own_pipeline(device, created)
}

fn graphics_pipeline(
    device: &Rc<Device>,
    stages: &[vk::PipelineShaderStageCreateInfo],
    layout: vk::PipelineLayout,
    render_pass: vk::RenderPass,
    state: &RasterState,
) -> Result<Owned<vk::Pipeline>> {
    let (buffers, attributes) = vertex_inputs(state);
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(state.topology);
    let mut origin =
        vk::PipelineTessellationDomainOriginStateCreateInfo::default().domain_origin(state.domain_origin);
    let tessellation = vk::PipelineTessellationStateCreateInfo::default()
        .patch_control_points(state.patch_vertices)
        .push_next(&mut origin);

    let mut clip = vk::PipelineViewportDepthClipControlCreateInfoEXT::default().negative_one_to_one(true);
    let mut viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    if state.negative_depth {
        viewport = viewport.push_next(&mut clip);
    }
    let mut provoking = vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT::default()
        .provoking_vertex_mode(vk::ProvokingVertexModeEXT::LAST_VERTEX);
    // The guest's row 0 is at the bottom and Vulkan's at the top, so the same face turns the other way.
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
        .front_face(vk::FrontFace::CLOCKWISE)
        .line_width(1.0)
        .push_next(&mut provoking);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(state.samples);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(state.depth)
        .depth_write_enable(state.depth)
        .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL);
    let blends = blends(state);
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);

    let mut info = vk::GraphicsPipelineCreateInfo::default()
        .stages(stages)
        .vertex_input_state(&vertex_input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic)
        .layout(layout)
        .render_pass(render_pass);
    if state.topology == vk::PrimitiveTopology::PATCH_LIST {
        info = info.tessellation_state(&tessellation);
    }
    let created = unsafe { device.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    own_pipeline(device, created)
}

/// Vulkan creates pipelines in batches. This owns a batch of one.
fn own_pipeline(
    device: &Rc<Device>,
    created: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
) -> Result<Owned<vk::Pipeline>> {
    Ok(Owned::new(device, |_| created.map(|pipelines| pipelines[0]).map_err(|(_, error)| error))?)
}

fn vertex_inputs(
    state: &RasterState,
) -> (Vec<vk::VertexInputBindingDescription>, Vec<vk::VertexInputAttributeDescription>) {
    let input = |(binding, &(location, format, stride))| {
        let buffer = vk::VertexInputBindingDescription::default().binding(binding).stride(stride);
        (buffer, vk::VertexInputAttributeDescription { location, binding, format, offset: 0 })
    };
    (0..).zip(&state.attributes).map(input).unzip()
}

fn blends(state: &RasterState) -> Vec<vk::PipelineColorBlendAttachmentState> {
    let blend = vk::PipelineColorBlendAttachmentState::default();
    let blend = match state.dual_source {
        false => blend,
        true => blend
            .blend_enable(true)
            .src_color_blend_factor(vk::BlendFactor::SRC1_COLOR)
            .src_alpha_blend_factor(vk::BlendFactor::SRC1_ALPHA),
    };
    state.colors.iter().map(|&(_, written)| blend.color_write_mask(written)).collect()
}
