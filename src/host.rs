//! The API and device that the output is for.

use bitflags::bitflags;

use crate::ir::{Denormals, Opcode};

/// The form of the output.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Target {
    /// SPIR-V for Vulkan, of version 1.`minor`: from 3 for Vulkan 1.1 to 6 for Vulkan 1.3.
    Spirv {
        /// The minor version.
        minor: u8,
    },
    /// A DXIL container for Direct3D 12. It declares the lowest shader model that serves.
    Dxil {
        /// The minor version of the highest shader model that may be used: 0 to 8, for 6.0 to 6.8.
        max_minor: u8,
    },
}

impl Target {
    /// The capabilities that the format can't express, whatever the device has.
    const fn lacks(self) -> Capabilities {
        let Self::Dxil { max_minor } = self else { return Capabilities::empty() };
        const ALWAYS: Capabilities = Capabilities::STORAGE8
            .union(Capabilities::STORAGE16)
            .union(Capabilities::SHARED_LAYOUT)
            .union(Capabilities::DEVICE_ADDRESSES)
            .union(Capabilities::FLUSH_DENORMALS16)
            .union(Capabilities::GEOMETRY_PASSTHROUGH)
            .union(Capabilities::VIEWPORT_MASK)
            .union(Capabilities::NEGATIVE_DEPTH_RANGE)
            .union(Capabilities::SCALED_VERTEX_FORMATS);
        const BELOW_6_8: Capabilities = ALWAYS.union(Capabilities::DRAW_PARAMETERS);
        const BELOW_6_6: Capabilities =
            BELOW_6_8.union(Capabilities::STORAGE_ATOMICS64).union(Capabilities::SHARED_ATOMICS64);
        const BELOW_6_2: Capabilities = BELOW_6_6
            .union(Capabilities::FLOAT16)
            .union(Capabilities::INT16)
            .union(Capabilities::FLUSH_DENORMALS32)
            .union(Capabilities::PRESERVE_DENORMALS32);
        match max_minor {
            ..2 => BELOW_6_2,
            2..6 => BELOW_6_6,
            6..8 => BELOW_6_8,
            _ => ALWAYS,
        }
    }
}

bitflags! {
    /// What a device offers beyond Vulkan 1.1's required features. What it lacks is lowered, or else refused.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Capabilities: u64 {
        /// Arithmetic on 16-bit floats.
        const FLOAT16 = 1 << 0;
        /// Arithmetic on 64-bit floats.
        const FLOAT64 = 1 << 1;
        /// Arithmetic on 16-bit integers.
        const INT16 = 1 << 2;
        /// Arithmetic on 64-bit integers.
        const INT64 = 1 << 3;
        /// 64-bit atomics on storage buffers.
        const STORAGE_ATOMICS64 = 1 << 4;
        /// 64-bit atomics on shared memory.
        const SHARED_ATOMICS64 = 1 << 5;
        /// 8-bit access to storage buffers.
        const STORAGE8 = 1 << 6;
        /// 16-bit access to storage buffers.
        const STORAGE16 = 1 << 7;
        /// Shared memory with an explicit layout, which can be viewed as 8-, 16- and 64-bit values.
        const SHARED_LAYOUT = 1 << 8;
        /// Several variables of different types on one binding.
        const ALIASED_DESCRIPTORS = 1 << 9;
        /// Guest addresses are device addresses, so that a shader can follow any pointer.
        const DEVICE_ADDRESSES = 1 << 10;
        /// 16-bit denormals can be flushed.
        const FLUSH_DENORMALS16 = 1 << 11;
        /// 32-bit denormals can be flushed.
        const FLUSH_DENORMALS32 = 1 << 12;
        /// 16-bit denormals can be kept.
        const PRESERVE_DENORMALS16 = 1 << 13;
        /// 32-bit denormals can be kept.
        const PRESERVE_DENORMALS32 = 1 << 14;
        /// 64-bit denormals can be kept.
        const PRESERVE_DENORMALS64 = 1 << 15;
        /// Each width can treat denormals in its own way.
        const INDEPENDENT_DENORMALS = 1 << 16;
        /// Signed zeros, infinities and NaNs of 16 bits can be kept.
        const PRESERVE_SPECIALS16 = 1 << 17;
        /// Signed zeros, infinities and NaNs of 32 bits can be kept.
        const PRESERVE_SPECIALS32 = 1 << 18;
        /// Signed zeros, infinities and NaNs of 64 bits can be kept.
        const PRESERVE_SPECIALS64 = 1 << 19;
        /// Subgroup votes, ballots, shuffles and quad operations in compute and fragment shaders.
        const SUBGROUPS = 1 << 20;
        /// Those operations in the other stages too.
        const SUBGROUPS_IN_ALL_STAGES = 1 << 21;
        /// Geometry shaders.
        const GEOMETRY = 1 << 22;
        /// NVIDIA's passthrough geometry shaders.
        const GEOMETRY_PASSTHROUGH = 1 << 23;
        /// Several vertex streams from a geometry shader.
        const GEOMETRY_STREAMS = 1 << 24;
        /// Layer and viewport index from vertex and evaluation shaders.
        const LAYER_FROM_VERTEX = 1 << 25;
        /// The viewport mask.
        const VIEWPORT_MASK = 1 << 26;
        /// Several viewports.
        const MULTIPLE_VIEWPORTS = 1 << 27;
        /// Transform feedback.
        const TRANSFORM_FEEDBACK = 1 << 28;
        /// Stores and atomics in the stages before the rasterizer.
        const VERTEX_STORES = 1 << 29;
        /// Clip space can have z in [-w, w].
        const NEGATIVE_DEPTH_RANGE = 1 << 30;
        /// Demotion to a helper invocation.
        const DEMOTE = 1 << 31;
        /// Fragment shader interlock.
        const INTERLOCK = 1 << 32;
        /// Indexing arrays of descriptors with a value that differs between threads.
        const NON_UNIFORM_INDEXING = 1 << 33;
        /// Loads from images without a declared format.
        const FORMATLESS_IMAGE_LOADS = 1 << 34;
        /// Scaled vertex formats.
        const SCALED_VERTEX_FORMATS = 1 << 35;
        /// A lower bound on a sample's level of detail.
        const MIN_LOD = 1 << 36;
        /// Base vertex, base instance and draw index as built-in values.
        const DRAW_PARAMETERS = 1 << 37;
        /// Arrays of words in constant buffers: Vulkan's `uniformBufferStandardLayout`.
        const STANDARD_UNIFORM_LAYOUT = 1 << 38;
    }
}

bitflags! {
    /// Drivers' faults and habits that the output works around.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Quirks: u32 {
        /// Gathers need a bias of 1/512 texel to pick the guest's texels (AMD, Intel).
        const GATHER_BIAS = 1 << 0;
        /// Inputs are misread near a demotion, which therefore moves to the end (AMD's own drivers, Samsung).
        const LATE_DEMOTE = 1 << 1;
        /// A barrier in divergent control flow can hang (Intel).
        const DIVERGENT_BARRIER_HANGS = 1 << 2;
        /// The clamp instruction is wrong (Intel on Windows).
        const BROKEN_CLAMP = 1 << 3;
        /// A mask that is selected by the facing of a fragment can come out inverted (Intel on Windows).
        const BROKEN_FRONT_FACING = 1 << 4;
        /// An input position must be a member of a block (Qualcomm).
        const POSITION_IN_BLOCK = 1 << 5;
        /// Constant reads past 64 KiB do not give zero (NVIDIA up to Pascal, and Vulkan without `robustBufferAccess2`).
        const UNCHECKED_CONSTANT_READS = 1 << 6;
        /// Where the device cannot be told how to treat 32-bit denormals, its own way will not do. The guest's way is
        /// then emulated, at many times the cost of each float operation.
        const OWN_DENORMALS = 1 << 7;
    }
}

bitflags! {
    /// Inexact lowerings that the caller accepts. Without its flag, a shader that needs one is refused.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Approximations: u32 {
        /// Compute with 32-bit floats in place of 64-bit ones.
        const FLOAT64_AS_FLOAT32 = 1 << 0;
        /// Let a subgroup of fewer than 32 lanes stand for a warp.
        const NARROW_WARPS = 1 << 1;
        /// Do a 64-bit atomic operation in steps that other threads can come between.
        const SPLIT_ATOMICS64 = 1 << 2;
        /// Draw a primitive only to the first viewport of its viewport mask.
        const FIRST_VIEWPORT_OF_MASK = 1 << 3;
    }
}

/// A description of the host. Start from a preset, and change what differs.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Host {
    /// The form of the output.
    pub target: Target,
    /// What the device offers and the renderer has enabled.
    pub capabilities: Capabilities,
    /// What its driver gets wrong.
    pub quirks: Quirks,
    /// The inexact lowerings that may be used.
    pub approximations: Approximations,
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

impl Host {
    /// Vulkan 1.1 with what nearly every device has: no 8-, 16- or 64-bit types, and no extensions.
    pub const BASELINE: Self = Self {
        target: Target::Spirv { minor: 3 },
        capabilities: Capabilities::ALIASED_DESCRIPTORS
            .union(Capabilities::SUBGROUPS)
            .union(Capabilities::GEOMETRY)
            .union(Capabilities::VERTEX_STORES),
        quirks: Quirks::empty(),
        approximations: Approximations::empty(),
        min_subgroup_size: 32,
        max_subgroup_size: 32,
        storage_alignment: 256,
        max_shared_memory: 0x4000,
        max_clip_distances: 8,
    };

    /// A Vulkan 1.1 driver of a recent phone, with its usual extensions and subgroups of 64 or 128.
    pub const MOBILE: Self = Self {
        capabilities: Self::BASELINE
            .capabilities
            .union(Capabilities::FLOAT16)
            .union(Capabilities::INT16)
            .union(Capabilities::STORAGE16)
            .union(Capabilities::FLUSH_DENORMALS32)
            .union(Capabilities::PRESERVE_SPECIALS16)
            .union(Capabilities::PRESERVE_SPECIALS32)
            .union(Capabilities::MULTIPLE_VIEWPORTS)
            .union(Capabilities::TRANSFORM_FEEDBACK)
            .union(Capabilities::DEMOTE)
            .union(Capabilities::NON_UNIFORM_INDEXING)
            .union(Capabilities::FORMATLESS_IMAGE_LOADS)
            .union(Capabilities::DRAW_PARAMETERS),
        min_subgroup_size: 64,
        max_subgroup_size: 128,
        storage_alignment: 64,
        max_shared_memory: 0x8000,
        ..Self::BASELINE
    };

    /// A Vulkan 1.3 desktop driver with subgroups of 32.
    pub const DESKTOP: Self = Self {
        target: Target::Spirv { minor: 6 },
        capabilities: Capabilities::all().difference(
            Capabilities::DEVICE_ADDRESSES
                .union(Capabilities::GEOMETRY_PASSTHROUGH)
                .union(Capabilities::STANDARD_UNIFORM_LAYOUT)
                .union(Capabilities::VIEWPORT_MASK),
        ),
        storage_alignment: 16,
        max_shared_memory: 0xc000,
        ..Self::BASELINE
    };

    /// Direct3D 12 up to shader model 6.8. Draw parameters are draw values, so that few shaders need that model.
    pub const D3D12: Self = {
        let newest = Self::d3d12(8);
        Self { capabilities: newest.capabilities.difference(Capabilities::DRAW_PARAMETERS), ..newest }
    };

    /// Direct3D 12 with all that shader model 6.`max_minor` can express, and waves of 32.
    pub const fn d3d12(max_minor: u8) -> Self {
        let target = Target::Dxil { max_minor };
        let capabilities = Self::DESKTOP.capabilities.difference(target.lacks());
        Self { target, capabilities, max_shared_memory: 0x8000, ..Self::DESKTOP }
    }

    /// Each preset, with its name.
    pub const PRESETS: [(&str, Self); 4] = [
        ("baseline", Self::BASELINE),
        ("mobile", Self::MOBILE),
        ("desktop", Self::DESKTOP),
        ("d3d12", Self::D3D12),
    ];

    /// The preset with this name, in any letter case.
    pub fn preset(name: &str) -> Option<Self> {
        Self::PRESETS.iter().find(|preset| preset.0.eq_ignore_ascii_case(name)).map(|preset| preset.1)
    }

    /// Whether the output is for Direct3D.
    pub const fn is_direct3d(&self) -> bool {
        matches!(self.target, Target::Dxil { .. })
    }

    /// Whether the device offers all of `capabilities`, and the target can express them.
    pub const fn has(&self, capabilities: Capabilities) -> bool {
        self.capabilities.difference(self.target.lacks()).contains(capabilities)
    }

    /// The bits of an address that `StorageBase` or `StorageSkew` keeps.
    pub(crate) fn storage_mask(&self, opcode: Opcode) -> u32 {
        let base = self.storage_alignment.max(1).wrapping_neg();
        if opcode == Opcode::StorageSkew { !base } else { base }
    }

    /// Whether shared memory can be viewed as several types, which takes SPIR-V 1.4.
    pub(crate) const fn has_shared_layout(&self) -> bool {
        self.has(Capabilities::SHARED_LAYOUT) && matches!(self.target, Target::Spirv { minor: 4.. })
    }

    /// Whether a shader can ask for this treatment of the denormals of `bits` bits.
    pub(crate) const fn controls_denormals(&self, bits: u32, denormals: Denormals) -> bool {
        self.has(match (denormals, bits) {
            (Denormals::Flush, 16) => Capabilities::FLUSH_DENORMALS16,
            (Denormals::Flush, 32) => Capabilities::FLUSH_DENORMALS32,
            (Denormals::Preserve, 16) => Capabilities::PRESERVE_DENORMALS16,
            (Denormals::Preserve, 32) => Capabilities::PRESERVE_DENORMALS32,
            (Denormals::Preserve, 64) => Capabilities::PRESERVE_DENORMALS64,
            _ => return false,
        })
    }
}

impl Default for Host {
    fn default() -> Self {
        Self::DESKTOP
    }
}
