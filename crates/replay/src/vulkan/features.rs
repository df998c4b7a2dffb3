//! Between a Vulkan device's features and reglaze's [`Host`], in both directions.

use std::ffi::CStr;

use anyhow::Result;
use ash::{ext, khr, nv, vk};
use reglaze::{Capabilities, Host, Quirks, Target};

/// The structures of optional features, each with the extension that brings it.
macro_rules! features {
    ($($field:ident: $structure:ident from $extension:expr,)*) => {
        /// The extensions and features that a device has, or is to be opened with.
        #[derive(Default)]
        pub struct Features {
            pub extensions: Vec<&'static CStr>,
            core: vk::PhysicalDeviceFeatures,
            storage16: vk::PhysicalDevice16BitStorageFeatures<'static>,
            draw: vk::PhysicalDeviceShaderDrawParametersFeatures<'static>,
            $($field: vk::$structure<'static>,)*
        }

        impl Features {
            /// Links the structures of the extensions that are present.
            pub fn chain(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
                (self.storage16.p_next, self.draw.p_next) = (std::ptr::null_mut(), std::ptr::null_mut());
                let chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
                let mut chain = chain.push_next(&mut self.storage16).push_next(&mut self.draw);
                $(if self.extensions.contains(&$extension) {
                    self.$field.p_next = std::ptr::null_mut();
                    chain = chain.push_next(&mut self.$field);
                })*
                chain
            }
        }
    };
}

features! {
    small: PhysicalDeviceShaderFloat16Int8Features from khr::shader_float16_int8::NAME,
    atomics: PhysicalDeviceShaderAtomicInt64Features from khr::shader_atomic_int64::NAME,
    storage8: PhysicalDevice8BitStorageFeatures from khr::_8bit_storage::NAME,
    shared: PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR from khr::workgroup_memory_explicit_layout::NAME,
    feedback: PhysicalDeviceTransformFeedbackFeaturesEXT from ext::transform_feedback::NAME,
    clip: PhysicalDeviceDepthClipControlFeaturesEXT from ext::depth_clip_control::NAME,
    demote: PhysicalDeviceShaderDemoteToHelperInvocationFeatures from ext::shader_demote_to_helper_invocation::NAME,
    interlock: PhysicalDeviceFragmentShaderInterlockFeaturesEXT from ext::fragment_shader_interlock::NAME,
    indexing: PhysicalDeviceDescriptorIndexingFeatures from ext::descriptor_indexing::NAME,
    provoking: PhysicalDeviceProvokingVertexFeaturesEXT from ext::provoking_vertex::NAME,
    uniforms: PhysicalDeviceUniformBufferStandardLayoutFeatures from khr::uniform_buffer_standard_layout::NAME,
    vectors: PhysicalDeviceMaintenance4Features from khr::maintenance4::NAME,
    points: PhysicalDeviceMaintenance5FeaturesKHR from khr::maintenance5::NAME,
}

/// The guest takes flat attributes from a primitive's last vertex.
const RENDERER_EXTENSION: &CStr = ext::provoking_vertex::NAME;
/// With these, as in Direct3D, an input may be narrower than its output, and points need no size.
const DXIL_EXTENSIONS: &[&CStr] = &[khr::maintenance4::NAME, khr::maintenance5::NAME];

/// What a device must have, and have enabled, for a capability.
struct Need {
    capability: Capabilities,
    extensions: &'static [&'static CStr],
    features: fn(&mut Features) -> Vec<&mut vk::Bool32>,
}

macro_rules! needs {
    ($($($capability:ident)|+: [$($extension:expr),*] $($structure:ident.$feature:ident),*;)*) => {
        &[$(Need {
            capability: Capabilities::empty()$(.union(Capabilities::$capability))+,
            extensions: &[$($extension),*],
            features: |_all| vec![$(&mut _all.$structure.$feature),*],
        }),*]
    };
}

const NEEDS: &[Need] = needs! {
    FLOAT16: [khr::shader_float16_int8::NAME] small.shader_float16;
    FLOAT64: [] core.shader_float64;
    INT16: [] core.shader_int16;
    INT64: [] core.shader_int64;
    STORAGE_ATOMICS64: [khr::shader_atomic_int64::NAME] atomics.shader_buffer_int64_atomics;
    SHARED_ATOMICS64: [khr::shader_atomic_int64::NAME] atomics.shader_shared_int64_atomics;
    STORAGE8: [khr::_8bit_storage::NAME] storage8.storage_buffer8_bit_access;
    STORAGE16: [] storage16.storage_buffer16_bit_access;
    SHARED_LAYOUT: [khr::workgroup_memory_explicit_layout::NAME, khr::shader_float16_int8::NAME]
        shared.workgroup_memory_explicit_layout,
        shared.workgroup_memory_explicit_layout8_bit_access,
        shared.workgroup_memory_explicit_layout16_bit_access,
        small.shader_int8;
    FLUSH_DENORMALS16 | FLUSH_DENORMALS32 | PRESERVE_DENORMALS16 | PRESERVE_DENORMALS32 | PRESERVE_DENORMALS64
        | INDEPENDENT_DENORMALS | PRESERVE_SPECIALS16 | PRESERVE_SPECIALS32 | PRESERVE_SPECIALS64:
        [khr::shader_float_controls::NAME];
    GEOMETRY: [] core.geometry_shader;
    GEOMETRY_PASSTHROUGH: [nv::geometry_shader_passthrough::NAME];
    GEOMETRY_STREAMS: [ext::transform_feedback::NAME] feedback.geometry_streams;
    LAYER_FROM_VERTEX: [ext::shader_viewport_index_layer::NAME];
    VIEWPORT_MASK: [nv::viewport_array2::NAME];
    MULTIPLE_VIEWPORTS: [] core.multi_viewport;
    TRANSFORM_FEEDBACK: [ext::transform_feedback::NAME] feedback.transform_feedback;
    VERTEX_STORES: [] core.vertex_pipeline_stores_and_atomics;
    NEGATIVE_DEPTH_RANGE: [ext::depth_clip_control::NAME] clip.depth_clip_control;
    DEMOTE: [ext::shader_demote_to_helper_invocation::NAME] demote.shader_demote_to_helper_invocation;
    INTERLOCK: [ext::fragment_shader_interlock::NAME] interlock.fragment_shader_pixel_interlock;
    NON_UNIFORM_INDEXING: [ext::descriptor_indexing::NAME]
        indexing.shader_sampled_image_array_non_uniform_indexing,
        indexing.shader_storage_image_array_non_uniform_indexing,
        indexing.shader_uniform_texel_buffer_array_non_uniform_indexing,
        indexing.shader_storage_texel_buffer_array_non_uniform_indexing;
    FORMATLESS_IMAGE_LOADS: [] core.shader_storage_image_read_without_format;
    MIN_LOD: [] core.shader_resource_min_lod;
    STANDARD_UNIFORM_LAYOUT: [khr::uniform_buffer_standard_layout::NAME] uniforms.uniform_buffer_standard_layout;
    DRAW_PARAMETERS: [] draw.shader_draw_parameters;
};

impl Features {
    /// All that the device has, of what reglaze or the renderer can use.
    pub fn supported(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Result<Self> {
        let offered = unsafe { instance.enumerate_device_extension_properties(physical)? };
        let mut features = Self { extensions: extensions_for(Capabilities::all(), true), ..Self::default() };
        features
            .extensions
            .retain(|&name| offered.iter().any(|offer| offer.extension_name_as_c_str() == Ok(name)));
        let mut chain = features.chain();
        unsafe { instance.get_physical_device_features2(physical, &mut chain) };
        features.core = chain.features;
        Ok(features)
    }

    /// Turns off whatever serves only a capability that `host` lacks.
    pub fn limited_to(mut self, host: &Host) -> Self {
        let needed = extensions_for(host.capabilities, matches!(host.target, Target::Dxil { .. }));
        self.extensions.retain(|name| needed.contains(name));
        for need in NEEDS.iter().filter(|need| !host.capabilities.intersects(need.capability)) {
            (need.features)(&mut self).into_iter().for_each(|feature| *feature = vk::FALSE);
        }
        self
    }

    pub fn has_extension(&self, name: &CStr) -> bool {
        self.extensions.contains(&name)
    }

    fn meets(&mut self, need: &Need) -> bool {
        need.extensions.iter().all(|name| self.has_extension(name))
            && (need.features)(self).into_iter().all(|feature| *feature == vk::TRUE)
    }
}

fn extensions_for(capabilities: Capabilities, for_dxil: bool) -> Vec<&'static CStr> {
    let needs = NEEDS.iter().filter(|need| capabilities.intersects(need.capability));
    let mut names: Vec<_> =
        needs.flat_map(|need| need.extensions).copied().chain([RENDERER_EXTENSION]).collect();
    names.extend(if for_dxil { DXIL_EXTENSIONS } else { &[] });
    names.sort();
    names.dedup();
    names
}

/// Each Vulkan version, with the minor version of the newest SPIR-V that it takes.
const VERSIONS: [(u32, u8); 3] =
    [(vk::API_VERSION_1_1, 3), (vk::API_VERSION_1_2, 5), (vk::API_VERSION_1_3, 6)];

/// The oldest version of Vulkan that takes what is compiled for `host`.
pub fn vulkan_version(host: &Host) -> u32 {
    let serves = |newest| matches!(host.target, Target::Spirv { minor } if minor <= newest);
    VERSIONS.iter().find(|&&(_, newest)| serves(newest)).map_or(vk::API_VERSION_1_3, |&(version, _)| version)
}

/// Describes a device of this Vulkan version, with all its features enabled.
pub fn describe(instance: &ash::Instance, physical: vk::PhysicalDevice, version: u32) -> Result<Host> {
    let mut features = Features::supported(instance, physical)?;
    let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
    let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
    let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
    if version >= vk::API_VERSION_1_2 {
        chain = chain.push_next(&mut floats).push_next(&mut driver);
    }
    if version >= vk::API_VERSION_1_3 {
        chain = chain.push_next(&mut sizes);
    }
    unsafe { instance.get_physical_device_properties2(physical, &mut chain) };
    let limits = chain.properties.limits;
    let scaled =
        unsafe { instance.get_physical_device_format_properties(physical, vk::Format::R8G8B8A8_USCALED) };

    let mut host = Host::DESKTOP;
    let minor = VERSIONS.iter().rfind(|&&(oldest, _)| version >= oldest).map_or(3, |&(_, minor)| minor);
    host.target = Target::Spirv { minor };
    host.capabilities =
        NEEDS.iter().filter(|need| features.meets(need)).map(|need| need.capability).collect();
    host.capabilities -= missing_float_controls(&floats);
    host.capabilities |= subgroup_capabilities(&subgroups) | Capabilities::ALIASED_DESCRIPTORS;
    let has_scaled = scaled.buffer_features.contains(vk::FormatFeatureFlags::VERTEX_BUFFER);
    host.capabilities.set(Capabilities::SCALED_VERTEX_FORMATS, has_scaled);
    host.quirks = quirks(driver.driver_id);
    (host.min_subgroup_size, host.max_subgroup_size) = match sizes.min_subgroup_size {
        0 => (subgroups.subgroup_size, subgroups.subgroup_size),
        least => (least, sizes.max_subgroup_size),
    };
    host.storage_alignment = limits.min_storage_buffer_offset_alignment as u32;
    host.max_shared_memory = limits.max_compute_shared_memory_size;
    host.max_clip_distances = limits.max_clip_distances;
    Ok(host)
}

fn missing_float_controls(floats: &vk::PhysicalDeviceFloatControlsProperties) -> Capabilities {
    let independent = floats.denorm_behavior_independence == vk::ShaderFloatControlsIndependence::ALL;
    let controls = [
        (Capabilities::FLUSH_DENORMALS16, floats.shader_denorm_flush_to_zero_float16),
        (Capabilities::FLUSH_DENORMALS32, floats.shader_denorm_flush_to_zero_float32),
        (Capabilities::PRESERVE_DENORMALS16, floats.shader_denorm_preserve_float16),
        (Capabilities::PRESERVE_DENORMALS32, floats.shader_denorm_preserve_float32),
        (Capabilities::PRESERVE_DENORMALS64, floats.shader_denorm_preserve_float64),
        (Capabilities::INDEPENDENT_DENORMALS, independent.into()),
        (Capabilities::PRESERVE_SPECIALS16, floats.shader_signed_zero_inf_nan_preserve_float16),
        (Capabilities::PRESERVE_SPECIALS32, floats.shader_signed_zero_inf_nan_preserve_float32),
        (Capabilities::PRESERVE_SPECIALS64, floats.shader_signed_zero_inf_nan_preserve_float64),
    ];
    controls
        .into_iter()
        .filter(|&(_, offered)| offered == vk::FALSE)
        .map(|(capability, _)| capability)
        .collect()
}

fn subgroup_capabilities(subgroups: &vk::PhysicalDeviceSubgroupProperties) -> Capabilities {
    use vk::{ShaderStageFlags as Stages, SubgroupFeatureFlags as Operations};
    let operations = Operations::VOTE | Operations::BALLOT | Operations::SHUFFLE | Operations::QUAD;
    let offered_in = |stages| {
        subgroups.supported_operations.contains(operations) && subgroups.supported_stages.contains(stages)
    };
    let mut capabilities = Capabilities::empty();
    capabilities.set(Capabilities::SUBGROUPS, offered_in(Stages::COMPUTE | Stages::FRAGMENT));
    capabilities
        .set(Capabilities::SUBGROUPS_IN_ALL_STAGES, offered_in(Stages::COMPUTE | Stages::ALL_GRAPHICS));
    capabilities
}

fn quirks(driver: vk::DriverId) -> Quirks {
    use vk::DriverId as Driver;
    let intel = Quirks::GATHER_BIAS | Quirks::DIVERGENT_BARRIER_HANGS;
    match driver {
        Driver::AMD_PROPRIETARY | Driver::AMD_OPEN_SOURCE => Quirks::GATHER_BIAS | Quirks::LATE_DEMOTE,
        Driver::MESA_RADV => Quirks::GATHER_BIAS,
        Driver::SAMSUNG_PROPRIETARY => Quirks::LATE_DEMOTE,
        Driver::INTEL_PROPRIETARY_WINDOWS => intel | Quirks::BROKEN_CLAMP | Quirks::BROKEN_FRONT_FACING,
        Driver::INTEL_OPEN_SOURCE_MESA => intel,
        Driver::NVIDIA_PROPRIETARY => Quirks::UNCHECKED_CONSTANT_READS,
        Driver::QUALCOMM_PROPRIETARY => Quirks::POSITION_IN_BLOCK,
        _ => Quirks::empty(),
    }
}
