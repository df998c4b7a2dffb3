//! Between a Vulkan device's features and reglaze's [`Host`], in both directions.

use std::ffi::CStr;

use anyhow::Result;
use ash::{ext, khr, nv, vk};
use reglaze::{Capabilities, Host, Target, VulkanDevice};

/// A feature that reglaze or the renderer uses.
struct Feature<'a> {
    name: &'static str,
    extension: Option<&'static CStr>,
    enabled: &'a mut vk::Bool32,
}

/// The structures of features, each with the extension that brings it and the members that are used.
macro_rules! features {
    (
        core: $($core:ident)*;
        $($field:ident: $structure:ident from $extension:expr, $($feature:ident)*;)*
    ) => {
        /// The extensions and features that a device has, or is to be opened with.
        #[derive(Default)]
        pub struct Features {
            pub extensions: Vec<&'static CStr>,
            core: vk::PhysicalDeviceFeatures,
            $($field: vk::$structure<'static>,)*
        }

        const FEATURE_EXTENSIONS: &[Option<&CStr>] = &[$($extension),*];

        impl Features {
            /// Links the structures of the extensions that are present.
            pub fn chain(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
                let is_present = |name: Option<&CStr>| name.is_none_or(|name| self.extensions.contains(&name));
                $(if is_present($extension) {
                    self.$field.p_next = std::ptr::null_mut();
                    chain = chain.push_next(&mut self.$field);
                })*
                chain
            }

            fn each(&mut self) -> Vec<Feature<'_>> {
                vec![
                    $(Feature { name: stringify!($core), extension: None, enabled: &mut self.core.$core },)*
                    $($(Feature { name: stringify!($feature), extension: $extension, enabled: &mut self.$field.$feature },)*)*
                ]
            }
        }
    };
}

features! {
    core: shader_float64 shader_int16 shader_int64 geometry_shader multi_viewport shader_resource_min_lod
        vertex_pipeline_stores_and_atomics shader_storage_image_read_without_format
        robust_buffer_access tessellation_shader shader_tessellation_and_geometry_point_size shader_clip_distance
        image_cube_array shader_image_gather_extended sample_rate_shading fragment_stores_and_atomics
        shader_storage_image_write_without_format shader_storage_image_extended_formats
        shader_sampled_image_array_dynamic_indexing shader_storage_image_array_dynamic_indexing
        large_points dual_src_blend independent_blend;
    storage16: PhysicalDevice16BitStorageFeatures from None, storage_buffer16_bit_access;
    draw: PhysicalDeviceShaderDrawParametersFeatures from None, shader_draw_parameters;
    small: PhysicalDeviceShaderFloat16Int8Features from Some(khr::shader_float16_int8::NAME),
        shader_float16 shader_int8;
    atomics: PhysicalDeviceShaderAtomicInt64Features from Some(khr::shader_atomic_int64::NAME),
        shader_buffer_int64_atomics shader_shared_int64_atomics;
    storage8: PhysicalDevice8BitStorageFeatures from Some(khr::_8bit_storage::NAME), storage_buffer8_bit_access;
    shared: PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR
        from Some(khr::workgroup_memory_explicit_layout::NAME),
        workgroup_memory_explicit_layout
        workgroup_memory_explicit_layout8_bit_access
        workgroup_memory_explicit_layout16_bit_access;
    uniforms: PhysicalDeviceUniformBufferStandardLayoutFeatures
        from Some(khr::uniform_buffer_standard_layout::NAME), uniform_buffer_standard_layout;
    feedback: PhysicalDeviceTransformFeedbackFeaturesEXT from Some(ext::transform_feedback::NAME),
        transform_feedback geometry_streams;
    clip: PhysicalDeviceDepthClipControlFeaturesEXT from Some(ext::depth_clip_control::NAME), depth_clip_control;
    demote: PhysicalDeviceShaderDemoteToHelperInvocationFeatures
        from Some(ext::shader_demote_to_helper_invocation::NAME), shader_demote_to_helper_invocation;
    interlock: PhysicalDeviceFragmentShaderInterlockFeaturesEXT from Some(ext::fragment_shader_interlock::NAME),
        fragment_shader_pixel_interlock;
    indexing: PhysicalDeviceDescriptorIndexingFeatures from Some(ext::descriptor_indexing::NAME),
        shader_sampled_image_array_non_uniform_indexing
        shader_storage_image_array_non_uniform_indexing
        shader_uniform_texel_buffer_array_non_uniform_indexing
        shader_storage_texel_buffer_array_non_uniform_indexing;
    addresses: PhysicalDeviceBufferDeviceAddressFeatures from Some(khr::buffer_device_address::NAME),
        buffer_device_address;
    buffers: PhysicalDeviceRobustness2FeaturesEXT from Some(ext::robustness2::NAME), robust_buffer_access2;
    images: PhysicalDeviceImageRobustnessFeatures from Some(ext::image_robustness::NAME), robust_image_access;
    provoking: PhysicalDeviceProvokingVertexFeaturesEXT from Some(ext::provoking_vertex::NAME),
        provoking_vertex_last;
    // Only Direct3D gets these two, whole: there an input may be narrower than its output, and points need no size.
    vectors: PhysicalDeviceMaintenance4Features from Some(khr::maintenance4::NAME),;
    points: PhysicalDeviceMaintenance5FeaturesKHR from Some(khr::maintenance5::NAME),;
}

/// The extensions that have no features.
const PLAIN_EXTENSIONS: [&CStr; 4] = [
    khr::shader_float_controls::NAME,
    ext::shader_viewport_index_layer::NAME,
    nv::geometry_shader_passthrough::NAME,
    nv::viewport_array2::NAME,
];
/// What the guest's fixed-function state needs.
const RENDERER_FEATURES: [&str; 4] =
    ["provoking_vertex_last", "large_points", "dual_src_blend", "independent_blend"];

impl Features {
    /// All that the device has, of what reglaze or the renderer can use.
    pub fn supported(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Result<Self> {
        let offered = unsafe { instance.enumerate_device_extension_properties(physical)? };
        let known = FEATURE_EXTENSIONS.iter().flatten().chain(&PLAIN_EXTENSIONS).copied();
        let is_offered =
            |&name: &&CStr| offered.iter().any(|offer| offer.extension_name_as_c_str() == Ok(name));
        let mut features = Self { extensions: known.filter(is_offered).collect(), ..Self::default() };
        let mut chain = features.chain();
        unsafe { instance.get_physical_device_features2(physical, &mut chain) };
        features.core = chain.features;
        Ok(features)
    }

    /// Only what `host`'s capabilities need, what reglaze assumes or advises, and what the renderer itself uses.
    pub fn limited_to(mut self, host: &Host) -> Self {
        // The translator from DXIL has needs of its own.
        if host.is_direct3d() {
            return self;
        }
        let is_needed = |name: &str| needs(host.capabilities, name) || RENDERER_FEATURES.contains(&name);
        let (mut limited, mut kept) = (Self::default(), Vec::new());
        for (offered, feature) in
            self.each().into_iter().zip(limited.each()).filter(|pair| is_needed(pair.0.name))
        {
            *feature.enabled = *offered.enabled;
            kept.extend(feature.extension);
        }
        if float_controls(&Default::default()).iter().any(|(name, _)| is_needed(name)) {
            kept.push(khr::shader_float_controls::NAME);
        }
        self.extensions.retain(|name| kept.contains(name) || is_needed(&name.to_string_lossy()));
        Self { extensions: self.extensions, ..limited }
    }

    /// Whether the extension is among these.
    pub fn has_extension(&self, name: &CStr) -> bool {
        self.extensions.contains(&name)
    }
}

/// Whether a host with `capabilities` needs the extension, feature or property with this name.
fn needs(capabilities: Capabilities, name: &str) -> bool {
    let needed =
        VulkanDevice::NEEDS.iter().filter(|need| capabilities.contains(need.0)).flat_map(|need| need.1);
    let addresses = capabilities.contains(Capabilities::DEVICE_ADDRESSES).then_some(&"bufferDeviceAddress");
    needed
        .chain(VulkanDevice::ASSUMED)
        .chain(VulkanDevice::ADVISED)
        .chain(addresses)
        .any(|needed| VulkanDevice::is_same_name(needed, name))
}

fn float_controls(properties: &vk::PhysicalDeviceFloatControlsProperties) -> [(&'static str, vk::Bool32); 8] {
    macro_rules! by_name {
        ($($property:ident)*) => { [$((stringify!($property), properties.$property)),*] };
    }
    by_name! {
        shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32
        shader_denorm_preserve_float16 shader_denorm_preserve_float32 shader_denorm_preserve_float64
        shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
        shader_signed_zero_inf_nan_preserve_float64
    }
}

/// The oldest version of Vulkan that takes what is compiled for `host`.
pub fn vulkan_version(host: &Host) -> u32 {
    match host.target {
        Target::Spirv { minor: ..=3 } => vk::API_VERSION_1_1,
        Target::Spirv { minor: 4 | 5 } => vk::API_VERSION_1_2,
        _ => vk::API_VERSION_1_3,
    }
}

/// Describes a device of this Vulkan version, with all its features enabled.
pub fn describe(instance: &ash::Instance, physical: vk::PhysicalDevice, api_version: u32) -> Result<Host> {
    let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
    let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
    let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
    if api_version >= vk::API_VERSION_1_2 {
        chain = chain.push_next(&mut floats).push_next(&mut driver);
    }
    if api_version >= vk::API_VERSION_1_3 {
        chain = chain.push_next(&mut sizes);
    }
    unsafe { instance.get_physical_device_properties2(physical, &mut chain) };
    let limits = chain.properties.limits;
    let scaled =
        unsafe { instance.get_physical_device_format_properties(physical, vk::Format::R8G8B8A8_USCALED) };
    let (min_subgroup_size, max_subgroup_size) = match sizes.min_subgroup_size {
        0 => (subgroups.subgroup_size, subgroups.subgroup_size),
        least => (least, sizes.max_subgroup_size),
    };

    let mut features = Features::supported(instance, physical)?;
    let mut enabled: Vec<&str> = features.extensions.iter().flat_map(|name| name.to_str()).collect();
    let flags = features.each().into_iter().map(|feature| (feature.name, *feature.enabled));
    enabled.extend(flags.chain(float_controls(&floats)).filter(|flag| flag.1 == vk::TRUE).map(|flag| flag.0));

    Ok(Host::from_vulkan(&VulkanDevice {
        api_version,
        driver_id: driver.driver_id.as_raw() as u32,
        enabled: &enabled,
        independent_denormals: floats.denorm_behavior_independence
            == vk::ShaderFloatControlsIndependence::ALL,
        scaled_vertex_formats: scaled.buffer_features.contains(vk::FormatFeatureFlags::VERTEX_BUFFER),
        subgroup_stages: subgroups.supported_stages.as_raw(),
        subgroup_operations: subgroups.supported_operations.as_raw(),
        min_subgroup_size,
        max_subgroup_size,
        min_storage_buffer_offset_alignment: limits.min_storage_buffer_offset_alignment as u32,
        max_compute_shared_memory_size: limits.max_compute_shared_memory_size,
        max_clip_distances: limits.max_clip_distances,
    })?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_renderer_knows_every_name_that_reglaze_asks_for() {
        let mut known: Vec<_> = Features::default().each().iter().map(|feature| feature.name).collect();
        known.extend(float_controls(&Default::default()).map(|control| control.0));
        known.extend(PLAIN_EXTENSIONS.iter().flat_map(|name| name.to_str()));
        for name in VulkanDevice::NEEDS
            .iter()
            .flat_map(|need| need.1)
            .chain(VulkanDevice::ASSUMED)
            .chain(VulkanDevice::ADVISED)
        {
            assert!(known.iter().any(|known| VulkanDevice::is_same_name(known, name)), "{name}");
        }
    }
}
