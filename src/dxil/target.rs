//! Shader models and kinds of shader, as DXIL numbers them.

use std::fmt;

/// A shader model from 6.0 to 6.8.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShaderModel(u8);

impl ShaderModel {
    /// What every Direct3D 12 driver with DXIL has.
    pub const V6_0: Self = Self(0);
    /// Real 16-bit types, and a choice of what happens to denormals.
    pub const V6_2: Self = Self(2);
    /// 64-bit atomics, derivatives in compute shaders, and a new way to make handles.
    pub const V6_6: Self = Self(6);
    /// Comparisons at any level of detail, and variable texel offsets.
    pub const V6_7: Self = Self(7);
    /// Comparisons with a bias or gradients, and the draw's base vertex and instance.
    pub const V6_8: Self = Self(8);

    /// Shader model 6.`minor`, if there is one.
    pub const fn from_minor(minor: u8) -> Option<Self> {
        if minor <= Self::V6_8.0 { Some(Self(minor)) } else { None }
    }

    /// The N of 6.N.
    pub const fn minor(self) -> u8 {
        self.0
    }
}

impl fmt::Display for ShaderModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "6.{}", self.0)
    }
}

/// A stage, by Direct3D's name and number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "Direct3D's stages")]
pub enum ShaderKind {
    #[default]
    Pixel,
    Vertex,
    Geometry,
    Hull,
    Domain,
    Compute,
}

impl ShaderKind {
    /// Every kind, in order.
    pub const ALL: [Self; 6] =
        [Self::Pixel, Self::Vertex, Self::Geometry, Self::Hull, Self::Domain, Self::Compute];

    /// The start of a profile's name, such as `ps`.
    pub const fn prefix(self) -> &'static str {
        ["ps", "vs", "gs", "hs", "ds", "cs"][self as usize]
    }
}
