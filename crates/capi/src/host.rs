//! The description of the host.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use reglaze::{Host, Target};

use crate::boundary::{Failure, Result};
use crate::numbers::flags;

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
        host.capabilities = flags(self.capabilities, "capabilities")?;
        host.quirks = flags(self.quirks, "quirks")?;
        host.approximations = flags(self.approximations, "approximations")?;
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
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    let preset = name.and_then(|name| Host::preset(name.to_str().ok()?));
    host.zip(preset).map(|(host, preset)| host.write(preset.into())).is_some()
}
