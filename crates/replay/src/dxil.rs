//! Runs DXIL on Vulkan, through vkd3d-proton's translator.

use anyhow::{Context, Result};
use dxil_spirv::binding::{
    Bindless, CbvVulkanBinding, D3dBinding, ResourceKind, SrvVulkanBinding, UavVulkanBinding, VulkanBinding,
    VulkanDescriptorType, VulkanVertexInput,
};
use dxil_spirv::options::ConverterOption;
use dxil_spirv::{Converter, ParsedBlob};
use reglaze::PipelineState;
use reglaze::backend::dxil::check_link;
use reglaze::ir::Stage;

use crate::CompiledStage;

/// Replaces the `spirv` of each stage of a pipeline with the translation of its container.
pub fn translate(stages: &mut [CompiledStage], state: &PipelineState) -> Result<()> {
    // The translator ignores semantics, so it would run stages that Direct3D refuses as neighbours.
    for pair in stages.windows(2) {
        let (previous, next) = (&pair[0].module, &pair[1].module);
        check_link(&previous.to_bytes(), &next.to_bytes())
            .with_context(|| format!("the {:?} shader does not fit the stage before it", next.info.stage))?;
    }
    let mut patch_location = None;
    for CompiledStage { module, spirv } in stages {
        let stage = module.info.stage;
        let blob = ParsedBlob::parse(&module.to_bytes());
        let blob = blob.with_context(|| format!("dxil-spirv cannot read the {stage:?} container"))?;
        let mut converter = converter(&blob, state)?;
        if let Some(location) = patch_location.take() {
            converter.set_patch_location_offset(location);
        }
        converter.run().with_context(|| format!("dxil-spirv cannot translate the {stage:?} container"))?;
        if stage == Stage::TessControl {
            patch_location = Some(converter.patch_location_offset()?);
        }
        *spirv = converter.compiled_spirv()?;
    }
    Ok(())
}

/// Spaces become sets and registers become bindings, so no two resources may share a register, even if they
/// are of different classes.
fn converter(blob: &ParsedBlob, state: &PipelineState) -> Result<Converter> {
    let mut converter = Converter::new(blob)?;
    for option in [
        ConverterOption::TypedUavReadWithoutFormat { supported: true },
        ConverterOption::ShaderDemoteToHelper { supported: true },
        ConverterOption::DualSourceBlending { enabled: state.dual_source_blend },
    ] {
        converter.add_option(&option)?;
    }
    converter.set_cbv_remapper(|d3d| Some(CbvVulkanBinding::Uniform(place(d3d))));
    converter.set_sampler_remapper(|d3d| Some(place(d3d)));
    converter.set_srv_remapper(|d3d| {
        Some(SrvVulkanBinding { buffer_binding: place(d3d), offset_binding: place(d3d) })
    });
    converter.set_uav_remapper(|uav| {
        let binding = place(&uav.binding);
        Some(UavVulkanBinding { buffer_binding: binding, counter_binding: binding, offset_binding: binding })
    });
    converter.set_vertex_input_remapper(|input| Some(VulkanVertexInput { location: input.semantic_index }));
    Ok(converter)
}

fn place(d3d: &D3dBinding) -> VulkanBinding {
    let raw = d3d.kind == ResourceKind::RawBuffer;
    VulkanBinding {
        set: d3d.register_space,
        binding: d3d.register_index,
        root_constant_index: 0,
        bindless: Bindless { heap_root_offset: 0, use_heap: false },
        descriptor_type: if raw { VulkanDescriptorType::Ssbo } else { VulkanDescriptorType::Identity },
    }
}
