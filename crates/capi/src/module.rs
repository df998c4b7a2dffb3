//! An emitted module, as plain data.

use std::ffi::c_char;

use reglaze::backend::dxil::StreamOutputEntry;
use reglaze::ir::{Attribute, Source, Stage};
use reglaze::{Binding, Bound, FeedbackBuffer, Host, Info, Module, Scaling};

use crate::bindings::{ReglazeBinding, ReglazeResource, ReglazeSource};
use crate::boundary::{Failure, Result};
use crate::numbers::{Numbered, ReglazeInterpolation, ReglazeStage};
use crate::pipeline::ReglazeFeedbackBuffer;

/// What a shader's live code uses, apart from its resources. A set of attributes has one bit for each
/// `REGLAZE_ATTRIBUTE_*` word, lowest first.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct ReglazeInfo {
    /// The stage.
    pub stage: ReglazeStage,
    /// The `REGLAZE_FEATURE_*` that it needs.
    pub features: u32,
    /// The input attributes that it loads.
    pub loads: [u32; 8],
    /// The output attributes that it stores.
    pub stores: [u32; 8],
    /// The output attributes that it loads back.
    pub loads_outputs: [u32; 8],
    /// One bit for each generic patch vector that is read or written.
    pub uses_patches: u32,
    /// The `REGLAZE_SYSTEM_VALUE_*` that it reads.
    pub system_values: u32,
    /// One bit for each `REGLAZE_DRAW_VALUE_*` word that it reads.
    pub draw_values: u32,
    /// The bytes of local memory.
    pub local_memory_size: u32,
    /// The bytes of shared memory.
    pub shared_memory_size: u32,
    /// The `REGLAZE_USAGE_*` of guest memory through addresses that lead to no one storage buffer.
    pub global_memory: u16,
    /// The interpolation of each generic input of a fragment shader.
    pub interpolation: [ReglazeInterpolation; 32],
    /// One bit for each component that it stores, of each colour target.
    pub stores_color: [u8; 8],
    /// One bit for each clip distance that it stores.
    pub stores_clip_distances: u8,
    /// One bit for each vertex stream that it emits to.
    pub streams: u8,
    /// Whether it stores the layer.
    pub stores_layer: bool,
    /// Whether it stores the fragment's depth.
    pub stores_depth: bool,
    /// Whether it stores the sample mask.
    pub stores_sample_mask: bool,
    /// Whether it loads attributes by a computed index.
    pub loads_indexed_attributes: bool,
    /// Whether it stores attributes by a computed index.
    pub stores_indexed_attributes: bool,
    /// Each outer tessellation level that is stored: left, top, right, bottom.
    pub stores_tess_level_outer: [bool; 4],
    /// Each inner tessellation level that is stored: U, V.
    pub stores_tess_level_inner: [bool; 2],
    /// Each outer tessellation level that is loaded.
    pub loads_tess_level_outer: [bool; 4],
    /// Each inner tessellation level that is loaded.
    pub loads_tess_level_inner: [bool; 2],
    /// Each coordinate of the evaluation point that is loaded: U, V.
    pub loads_tess_coord: [bool; 2],
    /// Whether it reads the invocation ID.
    pub uses_invocation_id: bool,
}

impl From<&Info> for ReglazeInfo {
    fn from(info: &Info) -> Self {
        let mut modes = [0; 32];
        if info.stage == Stage::Fragment {
            for (number, mode) in modes.iter_mut().zip(&info.interpolation) {
                *number = mode.map_or(0, Numbered::number);
            }
        }
        Self {
            stage: info.stage.number().into(),
            features: info.features.bits(),
            loads: info.loads.to_words(),
            stores: info.stores.to_words(),
            loads_outputs: info.loads_outputs.to_words(),
            uses_patches: info.patch_mask(),
            system_values: info.system_values,
            draw_values: info.draw_values,
            local_memory_size: info.local_memory_size,
            shared_memory_size: info.shared_memory_size,
            global_memory: info.global_memory.bits(),
            interpolation: modes,
            stores_color: info.stores_color,
            stores_clip_distances: info.stores.clip_distances(),
            streams: info.streams,
            stores_layer: info.stores.contains(Attribute::Layer),
            stores_depth: info.stores_depth,
            stores_sample_mask: info.stores_sample_mask,
            loads_indexed_attributes: info.loads_indexed_attributes,
            stores_indexed_attributes: info.stores_indexed_attributes,
            stores_tess_level_outer: info.stores_tess_level_outer,
            stores_tess_level_inner: info.stores_tess_level_inner,
            loads_tess_level_outer: info.loads_tess_level_outer,
            loads_tess_level_inner: info.loads_tess_level_inner,
            loads_tess_coord: info.loads_tess_coord,
            uses_invocation_id: info.uses_invocation_id,
        }
    }
}

/// A texture or image whose texels a shader counts, under resolution scaling. Others can be scaled freely.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct ReglazeScaling {
    /// The texture or image, or an array of them.
    pub source: ReglazeSource,
    /// The number of elements.
    pub count: u32,
    /// Whether it may be scaled, if the renderer then sets its bit. If not, it must keep the guest's size.
    pub may_be_scaled: bool,
    /// The word of the draw values that has the bit.
    pub word: u8,
    /// The bit for element 0. The other elements follow.
    pub first_bit: u8,
}

impl ReglazeScaling {
    fn list(Scaling { flags, unscaled, .. }: Scaling) -> Vec<Self> {
        // Nearly always, and collecting nothing is not free.
        if flags.is_empty() && unscaled.is_empty() {
            return Vec::new();
        }
        let entry = |source: Source, may_be_scaled, word, first_bit| Self {
            source: source.into(),
            count: source.count(),
            may_be_scaled,
            word,
            first_bit,
        };
        let scaled = flags.into_iter().map(|flag| entry(flag.source, true, flag.word, flag.first_bit));
        scaled.chain(unscaled.into_iter().map(|source| entry(source, false, 0, 0))).collect()
    }
}

/// One `D3D12_SO_DECLARATION_ENTRY`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct ReglazeStreamOutputEntry {
    /// The semantic's name, or "" for a gap, which Direct3D takes as a null name.
    pub semantic_name: [c_char; 32],
    /// The semantic's index.
    pub semantic_index: u32,
    /// The geometry stream.
    pub stream: u8,
    /// The first component to record.
    pub start_component: u8,
    /// The number of components.
    pub component_count: u8,
    /// The buffer.
    pub output_slot: u8,
}

impl From<StreamOutputEntry> for ReglazeStreamOutputEntry {
    fn from(entry: StreamOutputEntry) -> Self {
        let StreamOutputEntry { stream, semantic, start_component, component_count, output_slot } = entry;
        let (name, semantic_index) = semantic.unwrap_or_default();
        let mut semantic_name = [0; 32];
        for (place, byte) in semantic_name[..31].iter_mut().zip(name.bytes()) {
            *place = byte as c_char;
        }
        Self { semantic_name, semantic_index, stream, start_component, component_count, output_slot }
    }
}

/// A shader in the host's form. It is read-only, and its arrays live as long as it does.
#[repr(C)]
#[derive(Debug)]
pub struct ReglazeModule {
    /// The SPIR-V module or DXIL container.
    pub words: *const u32,
    /// Its size in words.
    pub word_count: usize,
    /// What to bind, in the order in which it was placed.
    pub resources: *const ReglazeResource,
    /// The number of resources.
    pub resource_count: usize,
    /// The textures and images that resolution scaling concerns.
    pub scaling: *const ReglazeScaling,
    /// Their number.
    pub scaling_count: usize,
    /// The transform feedback that it writes, with each attribute where the host has it.
    pub feedback: [ReglazeFeedbackBuffer; 4],
    /// For DXIL, the declaration that records that feedback. The strides are those of `feedback`.
    pub stream_output: *const ReglazeStreamOutputEntry,
    /// The number of its entries.
    pub stream_output_count: usize,
    /// What else it uses.
    pub info: ReglazeInfo,
    /// Whether it reads the draw values from push constants.
    pub uses_push_constants: bool,
    /// Where in the push constants they start, in bytes.
    pub push_constant_offset: u32,
}

/// A module with the memory that it points into. C sees only the first field.
#[repr(C)]
pub(crate) struct Owner {
    module: ReglazeModule,
    words: Vec<u32>,
    resources: Vec<ReglazeResource>,
    scaling: Vec<ReglazeScaling>,
    feedback: Vec<FeedbackBuffer>,
    stream_output: Vec<ReglazeStreamOutputEntry>,
}

impl Owner {
    /// Takes `module` over without copying its words.
    #[inline]
    pub fn new(module: Module, host: &Host) -> Result<Box<Self>> {
        let mut stream_output = Vec::new();
        if host.is_direct3d() && !module.feedback.is_empty() {
            let entries = module.stream_output().map_err(|error| Failure::internal(&error.to_string()))?;
            stream_output.extend(entries.into_iter().map(ReglazeStreamOutputEntry::from));
        }
        let Module { words, info, bindings, feedback, scaling, .. } = module;
        let describe = |&Bound { resource, binding: Binding { set, number }, count }| ReglazeResource {
            binding: ReglazeBinding { set, number },
            ..ReglazeResource::new(resource, count, &info)
        };
        let resources: Vec<_> = bindings.entries.iter().map(describe).collect();
        let scaling = ReglazeScaling::list(scaling);
        let mut buffers = [ReglazeFeedbackBuffer::default(); 4];
        for &FeedbackBuffer { buffer, stream, stride, ref words } in &feedback {
            buffers[usize::from(buffer)] =
                ReglazeFeedbackBuffer { words: words.as_ptr(), word_count: words.len(), stride, stream };
        }
        let module = ReglazeModule {
            words: words.as_ptr(),
            word_count: words.len(),
            resources: resources.as_ptr(),
            resource_count: resources.len(),
            scaling: scaling.as_ptr(),
            scaling_count: scaling.len(),
            feedback: buffers,
            stream_output: stream_output.as_ptr(),
            stream_output_count: stream_output.len(),
            info: (&*info).into(),
            uses_push_constants: bindings.push_constant_offset.is_some(),
            push_constant_offset: bindings.push_constant_offset.unwrap_or(0),
        };
        Ok(Box::new(Self { module, words, resources, scaling, feedback, stream_output }))
    }

    /// Hands the module to the caller, who gives it back to be freed.
    pub fn give(self: Box<Self>) -> *mut ReglazeModule {
        Box::into_raw(self).cast()
    }
}

/// Frees a module.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn reglaze_module_free(module: *mut ReglazeModule) {
    if !module.is_null() {
        // SAFETY: every module comes from `Owner::give`.
        drop(unsafe { Box::from_raw(module.cast::<Owner>()) });
    }
}
