//! The description of the host.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use reglaze::{Approximations, Capabilities, Host, Quirks, Target, VulkanDevice};

use crate::boundary::{Failure, ReglazeCompiler, ReglazeStatus, Result, array, call, required};
use crate::numbers::known;

/// One of `REGLAZE_TARGET_*`.
pub type ReglazeTarget = u8;
/// SPIR-V for Vulkan.
pub const REGLAZE_TARGET_SPIRV: u8 = 1;
/// A DXIL container for Direct3D 12.
pub const REGLAZE_TARGET_DXIL: u8 = 2;

/// The API and device that the output is for. Start from a preset, and change what differs.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct ReglazeHost {
    /// The form of the output.
    pub target: ReglazeTarget,
    /// The minor version of SPIR-V (3 to 6), or of the highest shader model that may be used (0 to 8).
    pub minor_version: u8,
    /// The `REGLAZE_CAPABILITY_*` that the device offers and the renderer has enabled.
    pub capabilities: u64,
    /// The `REGLAZE_QUIRK_*` of its driver.
    pub quirks: u32,
    /// The `REGLAZE_APPROXIMATION_*` that may be used.
    pub approximations: u32,
    /// The fewest lanes that a subgroup can have.
    pub min_subgroup_size: u32,
    /// The most lanes that a subgroup can have.
    pub max_subgroup_size: u32,
    /// What the offset of a storage buffer's binding must be a multiple of: a power of two.
    pub storage_alignment: u32,
    /// The most shared memory that a group can have, in bytes.
    pub max_shared_memory: u32,
    /// The number of clip distances.
    pub max_clip_distances: u32,
}

impl From<Host> for ReglazeHost {
    fn from(host: Host) -> Self {
        let (target, minor_version) = match host.target {
            Target::Spirv { minor } => (REGLAZE_TARGET_SPIRV, minor),
            Target::Dxil { max_minor } => (REGLAZE_TARGET_DXIL, max_minor),
        };
        Self {
            target,
            minor_version,
            capabilities: host.capabilities.bits(),
            quirks: host.quirks.bits(),
            approximations: host.approximations.bits(),
            min_subgroup_size: host.min_subgroup_size,
            max_subgroup_size: host.max_subgroup_size,
            storage_alignment: host.storage_alignment,
            max_shared_memory: host.max_shared_memory,
            max_clip_distances: host.max_clip_distances,
        }
    }
}

impl ReglazeHost {
    pub(crate) fn get(&self) -> Result<Host> {
        let mut host = Host::default();
        host.target = match self.target {
            REGLAZE_TARGET_SPIRV => Target::Spirv { minor: self.minor_version },
            REGLAZE_TARGET_DXIL => Target::Dxil { max_minor: self.minor_version },
            other => return Err(Failure::argument(format!("{other} is no ReglazeTarget"))),
        };
        host.capabilities = known(Capabilities::from_bits(self.capabilities), "capabilities")?;
        host.quirks = known(Quirks::from_bits(self.quirks), "quirks")?;
        host.approximations = known(Approximations::from_bits(self.approximations), "approximations")?;
        host.min_subgroup_size = self.min_subgroup_size;
        host.max_subgroup_size = self.max_subgroup_size;
        host.storage_alignment = self.storage_alignment;
        host.max_shared_memory = self.max_shared_memory;
        host.max_clip_distances = self.max_clip_distances;
        Ok(host)
    }
}

/// Fills in `host` from a preset: "baseline", "mobile", "desktop" or "d3d12". Returns false for another name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn reglaze_host_preset(
    name: *const c_char,
    host: Option<&mut MaybeUninit<ReglazeHost>>,
) -> bool {
    let preset = unsafe { text(name) }.and_then(Host::preset);
    host.zip(preset).map(|(host, preset)| host.write(preset.into())).is_some()
}

/// What a renderer knows of its Vulkan device. Numbers have the values that Vulkan gives them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ReglazeVulkanDevice {
    /// The names of the extensions and features that are enabled, and of the float controls that are true, such as
    /// "shaderInt64". Names that don't matter are ignored.
    pub enabled: *const *const c_char,
    /// Their number.
    pub enabled_count: usize,
    /// The lower of the instance's and the device's `apiVersion`.
    pub api_version: u32,
    /// `driverID`, or 0 if the device does not give one.
    pub driver_id: u32,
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
    /// Whether `denormBehaviorIndependence` is `VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL`.
    pub independent_denormals: bool,
    /// Whether vertex buffers can have the `USCALED` and `SSCALED` formats.
    pub scaled_vertex_formats: bool,
}

/// Fills in `host` from a Vulkan device, with its driver's known quirks and no approximations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn reglaze_host_from_vulkan(
    compiler: Option<&mut ReglazeCompiler>,
    device: Option<&ReglazeVulkanDevice>,
    host: Option<&mut MaybeUninit<ReglazeHost>>,
) -> ReglazeStatus {
    call(compiler, |_| {
        let (device, host) = (required(device, "device")?, required(host, "host")?);
        let names = unsafe { array(device.enabled, device.enabled_count, "enabled") }?.iter();
        let names = names.map(|&name| required(unsafe { text(name) }, "enabled[i]"));
        let device = VulkanDevice {
            enabled: &names.collect::<Result<Vec<_>>>()?,
            api_version: device.api_version,
            driver_id: device.driver_id,
            subgroup_stages: device.subgroup_stages,
            subgroup_operations: device.subgroup_operations,
            min_subgroup_size: device.min_subgroup_size,
            max_subgroup_size: device.max_subgroup_size,
            min_storage_buffer_offset_alignment: device.min_storage_buffer_offset_alignment,
            max_compute_shared_memory_size: device.max_compute_shared_memory_size,
            max_clip_distances: device.max_clip_distances,
            independent_denormals: device.independent_denormals,
            scaled_vertex_formats: device.scaled_vertex_formats,
        };
        host.write(Host::from_vulkan(&device)?.into());
        Ok(())
    })
}

/// A C string, unless it is null. One that is not UTF-8 is no name that matters, and counts as empty.
unsafe fn text<'a>(pointer: *const c_char) -> Option<&'a str> {
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str().unwrap_or_default())
}
