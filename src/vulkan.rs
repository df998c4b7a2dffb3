//! Describing a Vulkan device, without depending on any binding of Vulkan.

use crate::error::{Error, Result};
use crate::host::{Approximations, Capabilities, Host, Quirks, Target};

/// What a renderer knows of its Vulkan device. Numbers have the values that Vulkan gives them.
///
/// ```
/// use reglaze::{Capabilities, Host, VulkanDevice};
///
/// let device = VulkanDevice {
///     enabled: &["shaderInt64", "geometryShader", "VK_EXT_shader_viewport_index_layer"],
///     max_compute_shared_memory_size: 0x8000,
///     ..VulkanDevice::default()
/// };
/// let host = Host::from_vulkan(&device)?;
/// assert!(host.has(Capabilities::INT64 | Capabilities::LAYER_FROM_VERTEX));
/// assert!(!host.has(Capabilities::FLOAT64));
/// # Ok::<(), reglaze::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct VulkanDevice<'a> {
    /// The version that the renderer uses: the lower of the instance's and the device's `apiVersion`.
    pub api_version: u32,
    /// `driverID`, or 0 if the device does not give one.
    pub driver_id: u32,
    /// The names of the extensions and features that are enabled, and of the float controls that are true.
    ///
    /// [`NEEDS`](Self::NEEDS) and [`ADVISED`](Self::ADVISED) have those that matter; others are ignored. So are letter
    /// case and underscores, so that `shader_int64` serves for `shaderInt64`.
    pub enabled: &'a [&'a str],
    /// Whether `denormBehaviorIndependence` is `VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL`.
    pub independent_denormals: bool,
    /// Whether vertex buffers can have the `USCALED` and `SSCALED` formats.
    pub scaled_vertex_formats: bool,
    /// The subgroup properties' `supportedStages`.
    pub subgroup_stages: u32,
    /// The subgroup properties' `supportedOperations`.
    pub subgroup_operations: u32,
    /// `minSubgroupSize`, or `subgroupSize` where that is fixed.
    pub min_subgroup_size: u32,
    /// `maxSubgroupSize`, or `subgroupSize` where that is fixed.
    pub max_subgroup_size: u32,
    /// The limit `minStorageBufferOffsetAlignment`.
    pub min_storage_buffer_offset_alignment: u32,
    /// The limit `maxComputeSharedMemorySize`.
    pub max_compute_shared_memory_size: u32,
    /// The limit `maxClipDistances`.
    pub max_clip_distances: u32,
}

impl Default for VulkanDevice<'_> {
    /// Vulkan 1.1 with nothing enabled, and the least of each limit.
    fn default() -> Self {
        Self {
            api_version: 1 << 22 | 1 << 12,
            driver_id: 0,
            enabled: &[],
            independent_denormals: false,
            scaled_vertex_formats: false,
            subgroup_stages: 0,
            subgroup_operations: 0,
            min_subgroup_size: 1,
            max_subgroup_size: 128,
            min_storage_buffer_offset_alignment: 256,
            max_compute_shared_memory_size: 0x4000,
            max_clip_distances: 8,
        }
    }
}

macro_rules! needs {
    ($($capability:ident: $($name:ident)+;)*) => {
        &[$((Capabilities::$capability, &[$(stringify!($name)),+])),*]
    };
}

impl VulkanDevice<'_> {
    /// Each capability that follows from names alone, with all the names that it needs.
    pub const NEEDS: &'static [(Capabilities, &'static [&'static str])] = needs! {
        FLOAT16: shaderFloat16;
        FLOAT64: shaderFloat64;
        INT16: shaderInt16;
        INT64: shaderInt64;
        STORAGE_ATOMICS64: shaderBufferInt64Atomics;
        SHARED_ATOMICS64: shaderSharedInt64Atomics;
        STORAGE8: storageBuffer8BitAccess;
        STORAGE16: storageBuffer16BitAccess;
        SHARED_LAYOUT: workgroupMemoryExplicitLayout workgroupMemoryExplicitLayout8BitAccess
            workgroupMemoryExplicitLayout16BitAccess shaderInt8;
        STANDARD_UNIFORM_LAYOUT: uniformBufferStandardLayout;
        FLUSH_DENORMALS16: shaderDenormFlushToZeroFloat16;
        FLUSH_DENORMALS32: shaderDenormFlushToZeroFloat32;
        PRESERVE_DENORMALS16: shaderDenormPreserveFloat16;
        PRESERVE_DENORMALS32: shaderDenormPreserveFloat32;
        PRESERVE_DENORMALS64: shaderDenormPreserveFloat64;
        PRESERVE_SPECIALS16: shaderSignedZeroInfNanPreserveFloat16;
        PRESERVE_SPECIALS32: shaderSignedZeroInfNanPreserveFloat32;
        PRESERVE_SPECIALS64: shaderSignedZeroInfNanPreserveFloat64;
        GEOMETRY: geometryShader;
        GEOMETRY_PASSTHROUGH: VK_NV_geometry_shader_passthrough;
        GEOMETRY_STREAMS: geometryStreams;
        LAYER_FROM_VERTEX: VK_EXT_shader_viewport_index_layer;
        VIEWPORT_MASK: VK_NV_viewport_array2;
        MULTIPLE_VIEWPORTS: multiViewport;
        TRANSFORM_FEEDBACK: transformFeedback;
        VERTEX_STORES: vertexPipelineStoresAndAtomics;
        NEGATIVE_DEPTH_RANGE: depthClipControl;
        DEMOTE: shaderDemoteToHelperInvocation;
        INTERLOCK: fragmentShaderPixelInterlock;
        NON_UNIFORM_INDEXING: shaderSampledImageArrayNonUniformIndexing shaderStorageImageArrayNonUniformIndexing
            shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing;
        FORMATLESS_IMAGE_LOADS: shaderStorageImageReadWithoutFormat;
        MIN_LOD: shaderResourceMinLod;
        DRAW_PARAMETERS: shaderDrawParameters;
    };

    /// The features that no capability stands for. A shader that needs one uses it, so enable them all.
    pub const ASSUMED: &'static [&'static str] = &[
        "robustBufferAccess",
        "tessellationShader",
        "shaderTessellationAndGeometryPointSize",
        "shaderClipDistance",
        "imageCubeArray",
        "shaderImageGatherExtended",
        "sampleRateShading",
        "fragmentStoresAndAtomics",
        "shaderStorageImageWriteWithoutFormat",
        "shaderStorageImageExtendedFormats",
        "shaderSampledImageArrayDynamicIndexing",
        "shaderStorageImageArrayDynamicIndexing",
    ];

    /// The features to enable where the device has them. With these, a read outside a buffer or an image gives zero.
    pub const ADVISED: &'static [&'static str] = &["robustBufferAccess2", "robustImageAccess"];

    /// Whether two spellings name the same extension, feature or property.
    pub fn is_same_name(a: &str, b: &str) -> bool {
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase())
        }
        letters(a).eq(letters(b))
    }

    fn has(&self, name: &str) -> bool {
        self.enabled.iter().any(|enabled| Self::is_same_name(enabled, name))
    }

    fn capabilities(&self) -> Capabilities {
        /// Basic, vote, ballot, shuffle and quad.
        const OPERATIONS: u32 = 0x9b;
        const FRAGMENT_AND_COMPUTE: u32 = 0x30;
        const ALL_STAGES: u32 = 0x3f;
        let has_subgroups = |stages| {
            self.subgroup_operations & OPERATIONS == OPERATIONS && self.subgroup_stages & stages == stages
        };

        let named = Self::NEEDS.iter().filter(|(_, names)| names.iter().all(|name| self.has(name)));
        let mut capabilities: Capabilities = named.map(|need| need.0).collect();
        capabilities.set(Capabilities::SUBGROUPS, has_subgroups(FRAGMENT_AND_COMPUTE));
        capabilities.set(Capabilities::SUBGROUPS_IN_ALL_STAGES, has_subgroups(ALL_STAGES));
        capabilities.set(Capabilities::INDEPENDENT_DENORMALS, self.independent_denormals);
        capabilities.set(Capabilities::SCALED_VERTEX_FORMATS, self.scaled_vertex_formats);
        capabilities | Capabilities::ALIASED_DESCRIPTORS
    }
}

// Values of `VkDriverId`.
const AMD_PROPRIETARY: u32 = 1;
const AMD_OPEN_SOURCE: u32 = 2;
const MESA_RADV: u32 = 3;
const NVIDIA_PROPRIETARY: u32 = 4;
const INTEL_PROPRIETARY_WINDOWS: u32 = 5;
const INTEL_OPEN_SOURCE_MESA: u32 = 6;
const QUALCOMM_PROPRIETARY: u32 = 8;
const SAMSUNG_PROPRIETARY: u32 = 21;

/// A driver's quirks, and the capabilities that it reports but gets wrong.
fn faults(driver_id: u32) -> (Quirks, Capabilities) {
    let intel = Quirks::GATHER_BIAS | Quirks::DIVERGENT_BARRIER_HANGS;
    let quirks = match driver_id {
        AMD_PROPRIETARY | AMD_OPEN_SOURCE => Quirks::GATHER_BIAS | Quirks::LATE_DEMOTE,
        MESA_RADV => Quirks::GATHER_BIAS,
        SAMSUNG_PROPRIETARY => Quirks::LATE_DEMOTE,
        INTEL_PROPRIETARY_WINDOWS => intel | Quirks::BROKEN_CLAMP | Quirks::BROKEN_FRONT_FACING,
        INTEL_OPEN_SOURCE_MESA => intel,
        // Only the older ones need it, but the driver does not tell them apart.
        NVIDIA_PROPRIETARY => Quirks::UNCHECKED_CONSTANT_READS,
        QUALCOMM_PROPRIETARY => Quirks::POSITION_IN_BLOCK,
        _ => Quirks::empty(),
    };
    let broken = match driver_id {
        NVIDIA_PROPRIETARY => {
            Capabilities::FLUSH_DENORMALS16
                | Capabilities::PRESERVE_DENORMALS16
                | Capabilities::PRESERVE_SPECIALS16
        }
        QUALCOMM_PROPRIETARY => Capabilities::ALIASED_DESCRIPTORS,
        _ => Capabilities::empty(),
    };
    (quirks, broken)
}

impl Host {
    /// Describes a Vulkan device, with its driver's known quirks and no approximations.
    ///
    /// It never has [`Capabilities::DEVICE_ADDRESSES`], which is a promise about how the renderer maps memory.
    pub fn from_vulkan(device: &VulkanDevice) -> Result<Self> {
        let minor = match (device.api_version >> 22 & 0x7f, device.api_version >> 12 & 0x3ff) {
            (0, _) | (1, 0) => return Err(Error::HostLacks("Vulkan 1.1")),
            (1, 1) => 3 + u8::from(device.has("VK_KHR_spirv_1_4")),
            (1, 2) => 5,
            _ => 6,
        };
        let sizes =
            [device.min_subgroup_size, device.max_subgroup_size, device.min_storage_buffer_offset_alignment];
        if !sizes.iter().all(|size| size.is_power_of_two()) || sizes[0] > sizes[1] {
            return Err(Error::InvalidState(
                "subgroup sizes and the storage alignment must be powers of two, the least size first",
            ));
        }
        let (mut quirks, broken) = faults(device.driver_id);
        // Plain robust access may give any word of the buffer for a read past its end.
        if !device.has("robustBufferAccess2") {
            quirks |= Quirks::UNCHECKED_CONSTANT_READS;
        }
        Ok(Self {
            target: Target::Spirv { minor },
            capabilities: device.capabilities() - broken,
            quirks,
            approximations: Approximations::empty(),
            min_subgroup_size: device.min_subgroup_size,
            max_subgroup_size: device.max_subgroup_size,
            storage_alignment: device.min_storage_buffer_offset_alignment,
            max_shared_memory: device.max_compute_shared_memory_size,
            max_clip_distances: device.max_clip_distances.min(8),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capability_needs_each_of_its_names_and_no_other() {
        let bare = Host::from_vulkan(&VulkanDevice::default()).unwrap();
        assert_eq!(
            (bare.target, bare.capabilities),
            (Target::Spirv { minor: 3 }, Capabilities::ALIASED_DESCRIPTORS)
        );
        for &(capability, names) in VulkanDevice::NEEDS {
            let with = |enabled| {
                VulkanDevice { enabled, ..VulkanDevice::default() }.capabilities() - bare.capabilities
            };
            assert_eq!(with(names), capability);
            assert_eq!(with(&names[1..]), Capabilities::empty());
        }
    }

    #[test]
    fn every_capability_but_device_addresses_can_be_reached() {
        let enabled: Vec<_> = VulkanDevice::NEEDS.iter().flat_map(|need| need.1).copied().collect();
        let device = VulkanDevice {
            enabled: &enabled,
            independent_denormals: true,
            scaled_vertex_formats: true,
            subgroup_stages: u32::MAX,
            subgroup_operations: u32::MAX,
            ..VulkanDevice::default()
        };
        assert_eq!(!device.capabilities(), Capabilities::DEVICE_ADDRESSES);
        let nvidia = Host::from_vulkan(&VulkanDevice { driver_id: NVIDIA_PROPRIETARY, ..device }).unwrap();
        assert!(
            nvidia.has(Capabilities::PRESERVE_SPECIALS32) && !nvidia.has(Capabilities::PRESERVE_SPECIALS16)
        );
    }

    #[test]
    fn constant_reads_are_checked_unless_the_device_promises_zero() {
        let is_checked = |driver_id, enabled| {
            let host = Host::from_vulkan(&VulkanDevice { driver_id, enabled, ..VulkanDevice::default() });
            host.unwrap().quirks.contains(Quirks::UNCHECKED_CONSTANT_READS)
        };
        assert!(is_checked(0, VulkanDevice::ASSUMED) && !is_checked(0, VulkanDevice::ADVISED));
        assert!(is_checked(NVIDIA_PROPRIETARY, VulkanDevice::ADVISED));
    }

    #[test]
    fn refuses_what_no_device_reports() {
        let device = VulkanDevice::default();
        assert!(Host::from_vulkan(&VulkanDevice { api_version: 1 << 22, ..device }).is_err());
        assert!(
            Host::from_vulkan(&VulkanDevice { min_storage_buffer_offset_alignment: 0, ..device }).is_err()
        );
        assert!(
            Host::from_vulkan(&VulkanDevice { min_subgroup_size: 64, max_subgroup_size: 32, ..device })
                .is_err()
        );
    }
}
