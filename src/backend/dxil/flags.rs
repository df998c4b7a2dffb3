//! The shader flags of an entry point, and the feature bits of the SFI0 part that follow from them.

use super::ops::{Op, Traits};
use crate::info::Features;

bitflags::bitflags! {
    /// What a shader needs of the device. The validator refuses a spare flag as it does a missing one.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ShaderFlags: u64 {
        const DOUBLES = 1 << 2;
        const EARLY_DEPTH_STENCIL = 1 << 3;
        const RAW_BUFFERS = 1 << 4;
        const LOW_PRECISION = 1 << 5;
        const DOUBLE_EXTENSIONS = 1 << 6;
        const MSAD = 1 << 7;
        const VIEWPORT_AND_LAYER_IN_ANY_STAGE = 1 << 9;
        const INNER_COVERAGE = 1 << 10;
        const TILED_RESOURCES = 1 << 12;
        const UAV_LOAD_ADDITIONAL_FORMATS = 1 << 13;
        const MANY_UAVS = 1 << 15;
        const UAVS_AT_EVERY_STAGE = 1 << 16;
        const RASTERIZER_ORDERED_VIEWS = 1 << 18;
        const WAVE_OPS = 1 << 19;
        const INT64_OPS = 1 << 20;
        const NATIVE_LOW_PRECISION = 1 << 23;
        const INT64_ATOMICS_ON_SHARED = 1 << 28;
        const ADVANCED_TEXTURE_OPS = 1 << 34;
        const COMPARE_WITH_GRADIENT_OR_BIAS = 1 << 37;
        const EXTENDED_COMMAND_INFO = 1 << 38;
    }
}

/// The flags that SFI0 repeats, each with its bit there.
const FEATURE_BITS: [(ShaderFlags, u32); 17] = [
    (ShaderFlags::DOUBLES, 0),
    (ShaderFlags::UAVS_AT_EVERY_STAGE, 2),
    (ShaderFlags::MANY_UAVS, 3),
    (ShaderFlags::DOUBLE_EXTENSIONS, 5),
    (ShaderFlags::MSAD, 6),
    (ShaderFlags::TILED_RESOURCES, 8),
    (ShaderFlags::INNER_COVERAGE, 10),
    (ShaderFlags::UAV_LOAD_ADDITIONAL_FORMATS, 11),
    (ShaderFlags::RASTERIZER_ORDERED_VIEWS, 12),
    (ShaderFlags::VIEWPORT_AND_LAYER_IN_ANY_STAGE, 13),
    (ShaderFlags::WAVE_OPS, 14),
    (ShaderFlags::INT64_OPS, 15),
    (ShaderFlags::NATIVE_LOW_PRECISION, 18),
    (ShaderFlags::INT64_ATOMICS_ON_SHARED, 23),
    (ShaderFlags::ADVANCED_TEXTURE_OPS, 29),
    (ShaderFlags::COMPARE_WITH_GRADIENT_OR_BIAS, 31),
    (ShaderFlags::EXTENDED_COMMAND_INFO, 32),
];

/// The flags that [`Info`](crate::Info) collects.
const COLLECTED: [(Features, ShaderFlags); 7] = [
    (Features::MANY_UAVS, ShaderFlags::MANY_UAVS),
    (Features::DOUBLE_PRECISION, ShaderFlags::DOUBLES),
    (Features::DOUBLE_EXTENSIONS, ShaderFlags::DOUBLE_EXTENSIONS),
    (Features::UAV_LOAD_ADDITIONAL_FORMATS, ShaderFlags::UAV_LOAD_ADDITIONAL_FORMATS),
    (Features::LOW_PRECISION, ShaderFlags::LOW_PRECISION),
    (Features::INT64_OPS, ShaderFlags::INT64_OPS),
    (Features::WAVE_OPS, ShaderFlags::WAVE_OPS),
];

impl ShaderFlags {
    /// The flags to declare for a module that uses `self`, made from a program with these `features`.
    ///
    /// Emitting never needs a feature that the renderer wasn't told of. It can lose one, with code that only moves
    /// bits or that neither function of a hull shader needs, and then that flag would be a spare one.
    pub fn with_features(self, features: Features) -> Self {
        let possible = self | Self::MANY_UAVS;
        COLLECTED.iter().fold(possible, |flags, &(feature, flag)| {
            debug_assert!(features.contains(feature) || !self.contains(flag), "`Info` lacks {feature:?}");
            if features.contains(feature) { flags } else { flags - flag }
        })
    }

    /// The flags that any use of an operation sets.
    pub fn of_operation(op: Op) -> Self {
        match op {
            Op::Fma => Self::DOUBLE_EXTENSIONS,
            Op::Msad => Self::MSAD,
            Op::InnerCoverage => Self::INNER_COVERAGE,
            Op::SampleCmpLevel => Self::ADVANCED_TEXTURE_OPS,
            Op::StartVertexLocation | Op::StartInstanceLocation => Self::EXTENDED_COMMAND_INFO,
            _ if op.info().traits.contains(Traits::WAVE) => Self::WAVE_OPS,
            _ => Self::empty(),
        }
    }

    /// The contents of the SFI0 part.
    pub fn feature_bits(self) -> u64 {
        FEATURE_BITS.iter().fold(0, |bits, &(flag, bit)| bits | u64::from(self.contains(flag)) << bit)
    }
}
