//! An open device, and the host that shaders are compiled for.

use std::rc::Rc;

use anyhow::{Result, ensure};
use reglaze::{Approximations, Capabilities, Host, Target};

use crate::vulkan::{Adapter, Device};

/// The first Vulkan device, standing in for some [`Host`].
#[derive(Clone)]
pub struct Gpu {
    pub(crate) device: Rc<Device>,
    host: Host,
}

impl Gpu {
    /// Describes all that the device can do.
    pub fn describe() -> Result<Host> {
        Adapter::describe()
    }

    /// Opens the device as the nearest thing to `wanted` that it can be, with no other features enabled.
    /// With `validate`, whatever Vulkan's validation layer reports becomes an error.
    pub fn open(wanted: &Host, validate: bool) -> Result<Self> {
        let device = Self::describe()?;
        let mut host = *wanted;
        // No description has device addresses: whoever asks for them promises to use `Renderer::allocate_memory`.
        host.capabilities &= device.capabilities | Capabilities::DEVICE_ADDRESSES;
        host.quirks |= device.quirks;
        host.min_subgroup_size = device.min_subgroup_size;
        host.max_subgroup_size = device.max_subgroup_size;
        host.storage_alignment = host.storage_alignment.max(device.storage_alignment);
        host.max_shared_memory = host.max_shared_memory.min(device.max_shared_memory);
        host.max_clip_distances = host.max_clip_distances.min(device.max_clip_distances);
        // Cases are checked by their results, so it is better to try with narrow subgroups than to refuse.
        host.approximations |= Approximations::NARROW_WARPS;

        if let (Target::Spirv { minor }, Target::Spirv { minor: newest }) = (&mut host.target, device.target)
        {
            *minor = newest.min(*minor);
        }
        ensure!(
            cfg!(feature = "run-dxil") || !host.is_direct3d(),
            "running DXIL needs a build with `--features run-dxil`"
        );
        Ok(Self { device: Device::new(&host, validate)?, host })
    }

    /// What shaders are compiled for.
    pub fn host(&self) -> &Host {
        &self.host
    }
}
