//! Runs DXIL on Vulkan, through vkd3d-proton's translator.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use dxil_spirv::binding::{
    Bindless, CbvVulkanBinding, D3dBinding, ResourceKind, SrvVulkanBinding, UavVulkanBinding, VulkanBinding,
    VulkanDescriptorType, VulkanStreamOutput, VulkanVertexInput,
};
use dxil_spirv::options::ConverterOption;
use dxil_spirv::{Converter, ParsedBlob};
use reglaze::backend::dxil::{SignatureKind, SignatureRow, check_link, signature};
use reglaze::ir::Stage;
use reglaze::{Module, PipelineState};
use spirv::{Capability, ExecutionMode, Op};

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
        record_stream_output(&mut converter, module)?;
        converter.run().with_context(|| format!("dxil-spirv cannot translate the {stage:?} container"))?;
        if stage == Stage::TessControl {
            patch_location = Some(converter.patch_location_offset()?);
        }
        *spirv = with_special_floats(&converter.compiled_spirv()?);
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

/// Precise DXIL keeps signed zeros, infinities and NaNs, but the translator does not ask the driver to.
fn with_special_floats(module: &[u32]) -> Vec<u32> {
    let (header, mut rest) = module.split_at(5);
    let mut instructions = Vec::new();
    while let Some((instruction, later)) =
        rest.first().and_then(|first| rest.split_at_checked((first >> 16).max(1) as usize))
    {
        instructions.push(instruction);
        rest = later;
    }
    let is = |instruction: &[u32], op: Op| instruction[0] & 0xffff == op as u32;
    let encode =
        |op: Op, operands: &[u32]| [&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat();

    let (capabilities, others) =
        instructions.split_at(instructions.partition_point(|first| is(first, Op::Capability)));
    let mut words = [header, &capabilities.concat()].concat();
    words.extend(encode(Op::Capability, &[Capability::SignedZeroInfNanPreserve as u32]));
    words.extend(encode(Op::Extension, &bytemuck::pod_collect_to_vec(b"SPV_KHR_float_controls\0\0")));
    for instruction in others {
        words.extend(*instruction);
        if is(instruction, Op::EntryPoint) {
            for float in instructions.iter().filter(|other| is(other, Op::TypeFloat)) {
                let (entry, width) = (instruction[2], float[2]);
                words.extend(encode(
                    Op::ExecutionMode,
                    &[entry, ExecutionMode::SignedZeroInfNanPreserve as u32, width],
                ));
            }
        }
    }
    words
}

/// The translator records an element of the signature whole and once, so not every declaration can be run.
fn record_stream_output(converter: &mut Converter, module: &Module) -> Result<()> {
    let container = module.to_bytes();
    let outputs = signature(&container, SignatureKind::Output)?;
    let (mut places, mut offsets) = (HashMap::new(), HashMap::new());
    for entry in module.stream_output()? {
        let end = offsets.entry(entry.output_slot).or_insert(0);
        let offset = std::mem::replace(end, *end + 4 * u32::from(entry.component_count));
        let Some(semantic) = entry.semantic else { continue };
        let is_whole = |row: &SignatureRow| {
            (row.name, row.index) == semantic && row.mask.count_ones() == u32::from(entry.component_count)
        };
        let buffer = module.feedback.iter().find(|buffer| buffer.buffer == entry.output_slot);
        let stride = buffer.map_or(0, |buffer| buffer.stride);
        let place =
            VulkanStreamOutput { offset, stride, buffer_index: entry.output_slot.into(), enable: true };
        let is_first = places.insert((semantic.0.to_owned(), semantic.1), place).is_none();
        ensure!(
            is_first && entry.stream == 0 && outputs.iter().any(is_whole),
            "dxil-spirv cannot record {entry:?}"
        );
    }
    let unrecorded = VulkanStreamOutput { offset: 0, stride: 0, buffer_index: 0, enable: false };
    converter.set_stream_output_remapper(move |output| {
        Some(places.get(&(output.semantic.clone(), output.semantic_index)).copied().unwrap_or(unrecorded))
    });
    Ok(())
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
