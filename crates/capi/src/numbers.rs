//! The library's enums as numbers. C can pass any number, so none becomes a Rust enum unchecked.

use reglaze::ir::{ComponentType, ImageFormat, Interpolation, Stage, TextureType};
use reglaze::{AttributeType, Domain, DrawParameter, InputTopology, Spacing};

use crate::boundary::{Failure, Result};

/// One of `REGLAZE_STAGE_*`.
pub type ReglazeStage = u32;
/// One of `REGLAZE_TEXTURE_TYPE_*`, or 0 for an unknown one.
pub type ReglazeTextureType = u8;
/// One of `REGLAZE_COMPONENT_TYPE_*`.
pub type ReglazeComponentType = u8;
/// One of `REGLAZE_IMAGE_FORMAT_*`, or 0 for none.
pub type ReglazeImageFormat = u8;
/// One of `REGLAZE_INTERPOLATION_*`, or 0 for an input that is not read.
pub type ReglazeInterpolation = u8;
/// One of `REGLAZE_ATTRIBUTE_TYPE_*`.
pub type ReglazeAttributeType = u8;
/// One of `REGLAZE_INPUT_TOPOLOGY_*`.
pub type ReglazeInputTopology = u8;
/// One of `REGLAZE_DOMAIN_*`.
pub type ReglazeDomain = u8;
/// One of `REGLAZE_SPACING_*`.
pub type ReglazeSpacing = u8;
/// One of `REGLAZE_DRAW_PARAMETER_*`.
pub type ReglazeDrawParameter = u8;

pub(crate) trait Numbered: Copy + PartialEq + 'static {
    const NAME: &str;
    /// The number of the first value: 1 where 0 stands for `None`.
    const FIRST: u8;
    const ALL: &[Self];

    fn number(self) -> u8;

    #[inline]
    fn from_number(number: impl Into<u32>) -> Result<Self> {
        let number = number.into();
        let value = Self::ALL.get(number.wrapping_sub(Self::FIRST.into()) as usize).copied();
        value.ok_or_else(|| Failure::argument(format!("{number} is no Reglaze{}", Self::NAME)))
    }

    fn optional(number: u8) -> Result<Option<Self>> {
        (number != 0).then(|| Self::from_number(number)).transpose()
    }

    fn array<const N: usize>(numbers: &[u8; N]) -> Result<[Self; N]> {
        const { assert!(N.is_multiple_of(8)) };
        let mut values = [Self::ALL[0]; N];
        // Most are the default, so they are skipped eight at a time.
        let chunks = values.chunks_exact_mut(8).zip(numbers.as_chunks::<8>().0);
        for (values, numbers) in chunks.filter(|(_, numbers)| **numbers != [Self::FIRST; 8]) {
            for (value, &number) in values.iter_mut().zip(numbers) {
                *value = Self::from_number(number)?;
            }
        }
        Ok(values)
    }
}

/// The order is part of the ABI. A default comes first, so that a struct of zeros holds it.
macro_rules! numbered {
    ($($name:ident from $first:literal: $($variant:ident)*;)*) => {
        $(
            impl Numbered for $name {
                const NAME: &str = stringify!($name);
                const FIRST: u8 = $first;
                const ALL: &[Self] = &[$(Self::$variant),*];

                #[inline]
                fn number(self) -> u8 {
                    enum Order { $($variant),* }
                    match self { $(Self::$variant => $first + Order::$variant as u8),* }
                }
            }
        )*

        /// The name of each enum, with the name and number of each of its values.
        #[cfg(test)]
        pub(crate) fn enums() -> Vec<(&'static str, Vec<(&'static str, u8)>)> {
            vec![$(($name::NAME, vec![$((stringify!($variant), $name::$variant.number())),*])),*]
        }
    };
}

numbered! {
    Stage from 0: Vertex TessControl TessEval Geometry Fragment Compute;
    TextureType from 1:
        D1 D1Array D2 D2Array D2Rect D2Multisample D2MultisampleArray D3 Cube CubeArray Buffer;
    ComponentType from 0: Float Signed Unsigned;
    ImageFormat from 1:
        R8Unorm R8Snorm R8Uint R8Sint Rg8Unorm Rg8Snorm Rg8Uint Rg8Sint
        Rgba8Unorm Rgba8Snorm Rgba8Uint Rgba8Sint R16Unorm R16Snorm R16Uint R16Sint R16Float
        Rg16Unorm Rg16Snorm Rg16Uint Rg16Sint Rg16Float Rgba16Unorm Rgba16Snorm Rgba16Uint Rgba16Sint Rgba16Float
        R32Uint R32Sint R32Float Rg32Uint Rg32Sint Rg32Float Rgba32Uint Rgba32Sint Rgba32Float
        Rgb10A2Unorm Rgb10A2Uint Rg11B10Float;
    Interpolation from 1: Perspective Linear Flat;
    AttributeType from 0: Float Signed Unsigned SignedScaled UnsignedScaled Disabled;
    InputTopology from 0: Triangles TrianglesAdjacency Lines LinesAdjacency Points;
    Domain from 0: Triangles Quads Isolines;
    Spacing from 0: Equal FractionalOdd FractionalEven;
    DrawParameter from 0: BaseVertex BaseInstance DrawIndex;
}

/// Flags have the library's own bits. `flags` is what their `from_bits` made of a field.
#[inline]
pub(crate) fn known<F>(flags: Option<F>, field: &str) -> Result<F> {
    flags.ok_or_else(|| Failure::argument(format!("`{field}` has a bit that means nothing")))
}
