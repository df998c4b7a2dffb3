//! Texture and render target formats, by the numbers that caches know them by.

use reglaze::ir::{ComponentType, ImageFormat};

/// A format's component layout, as a texture descriptor numbers it.
mod layout {
    pub const RGBA32: u32 = 0x01;
    pub const RGBA16: u32 = 0x03;
    pub const RG32: u32 = 0x04;
    pub const RGBA8: u32 = 0x08;
    pub const RGB10A2: u32 = 0x09;
    pub const RG16: u32 = 0x0c;
    pub const R32: u32 = 0x0f;
    pub const RG8: u32 = 0x18;
    pub const R16: u32 = 0x1b;
    pub const R8: u32 = 0x1d;
    pub const RG11B10: u32 = 0x21;
}

// The kinds of number that a descriptor's components can hold.
const SNORM: u32 = 1;
const UNORM: u32 = 2;
const SINT: u32 = 3;
const UINT: u32 = 4;
const FLOAT: u32 = 7;

/// Each format of storage images: its layout, its kind of number, and its place in yuzu's list of pixel formats.
#[rustfmt::skip]
const FORMATS: [(ImageFormat, u32, u32, u32); 39] = {
    use ImageFormat::*;
    use layout::*;
    [
        (R8Unorm, R8, UNORM, 12), (R8Snorm, R8, SNORM, 13), (R8Uint, R8, UINT, 15), (R8Sint, R8, SINT, 14),
        (Rg8Unorm, RG8, UNORM, 52), (Rg8Snorm, RG8, SNORM, 53), (Rg8Uint, RG8, UINT, 55), (Rg8Sint, RG8, SINT, 54),
        (Rgba8Unorm, RGBA8, UNORM, 0), (Rgba8Snorm, RGBA8, SNORM, 1),
        (Rgba8Uint, RGBA8, UINT, 3), (Rgba8Sint, RGBA8, SINT, 2),
        (R16Unorm, R16, UNORM, 41), (R16Snorm, R16, SNORM, 42),
        (R16Uint, R16, UINT, 43), (R16Sint, R16, SINT, 44), (R16Float, R16, FLOAT, 40),
        (Rg16Unorm, RG16, UNORM, 45), (Rg16Snorm, RG16, SNORM, 49),
        (Rg16Uint, RG16, UINT, 47), (Rg16Sint, RG16, SINT, 48), (Rg16Float, RG16, FLOAT, 46),
        (Rgba16Unorm, RGBA16, UNORM, 17), (Rgba16Snorm, RGBA16, SNORM, 18),
        (Rgba16Uint, RGBA16, UINT, 20), (Rgba16Sint, RGBA16, SINT, 19), (Rgba16Float, RGBA16, FLOAT, 16),
        (R32Uint, R32, UINT, 58), (R32Sint, R32, SINT, 59), (R32Float, R32, FLOAT, 39),
        (Rg32Uint, RG32, UINT, 56), (Rg32Sint, RG32, SINT, 38), (Rg32Float, RG32, FLOAT, 37),
        (Rgba32Uint, RGBA32, UINT, 22), (Rgba32Sint, RGBA32, SINT, 36), (Rgba32Float, RGBA32, FLOAT, 35),
        (Rgb10A2Unorm, RGB10A2, UNORM, 7), (Rgb10A2Uint, RGB10A2, UINT, 8), (Rg11B10Float, RG11B10, FLOAT, 21),
    ]
};

fn component_type(number: u32) -> ComponentType {
    match number {
        SINT => ComponentType::Signed,
        UINT => ComponentType::Unsigned,
        _ => ComponentType::Float,
    }
}

/// The format in the first word of a texture descriptor.
pub fn from_descriptor(word: u32) -> (ComponentType, Option<ImageFormat>) {
    let (layout, number) = (word & 0x7f, word >> 7 & 7);
    let row = FORMATS.iter().find(|row| (row.1, row.2) == (layout, number));
    (component_type(number), row.map(|row| row.0))
}

/// The format at this place in yuzu's list. Its integer colour formats are all formats of storage images.
pub fn from_yuzu_index(index: u32) -> (ComponentType, Option<ImageFormat>) {
    let row = FORMATS.iter().find(|row| row.3 == index);
    row.map_or((ComponentType::Float, None), |row| (component_type(row.2), Some(row.0)))
}

/// What a colour target with this value in its format register holds.
pub fn target_type(format: u8) -> ComponentType {
    match format {
        0xc1 | 0xc4 | 0xc8 | 0xcc | 0xd8 | 0xdc | 0xe3 | 0xec | 0xf0 | 0xf5 => ComponentType::Signed,
        0xc2 | 0xc5 | 0xc9 | 0xcd | 0xd2 | 0xd9 | 0xdd | 0xe4 | 0xed | 0xf1 | 0xf6 => ComponentType::Unsigned,
        _ => ComponentType::Float,
    }
}
