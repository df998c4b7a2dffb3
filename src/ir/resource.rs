//! The buffers, textures and images that a program names, and where the guest keeps each one's address or handle.

use super::{
    Access, ConstantAddress, ImageUse, Immediate, ImmediateKind, Inst, Space, TextureUse, Type, Value,
};
use crate::limits::Limit;

/// A range of guest memory that the host binds as a buffer.
///
/// The renderer binds it from its address rounded down to [`Host::storage_alignment`](crate::Host::storage_alignment).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct StorageBuffer {
    /// Where its 64-bit guest address lies. Its 32-bit size follows, unless the guest passed a bare pointer.
    pub descriptor: ConstantAddress,
}

/// A word of a constant buffer that is part of a handle: `(word & mask) << shift`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct HandleWord {
    /// Where the word lies.
    pub address: ConstantAddress,
    /// The bits of the word that count.
    pub mask: u32,
    /// How far they move left.
    pub shift: u8,
}

impl From<ConstantAddress> for HandleWord {
    fn from(address: ConstantAddress) -> Self {
        Self { address, mask: u32::MAX, shift: 0 }
    }
}

/// How the renderer finds the guest's handle for a texture or image: the OR of up to two words and fixed bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Handle {
    /// The first word.
    pub first: HandleWord,
    /// The second word, where texture and sampler are named apart.
    pub second: Option<HandleWord>,
    /// Bits that the program itself holds.
    pub fixed: u32,
}

impl Handle {
    /// The handle, given the guest's constant words. `skip` is `element * stride` in an array, and else 0.
    pub fn read(&self, skip: u16, mut constant_word: impl FnMut(ConstantAddress) -> u32) -> u32 {
        let mut part = |word: HandleWord| {
            (constant_word(word.address.plus(skip)) & word.mask).wrapping_shl(word.shift.into())
        };
        part(self.first) | self.second.map_or(0, part) | self.fixed
    }
}

impl From<ConstantAddress> for Handle {
    fn from(address: ConstantAddress) -> Self {
        Self { first: address.into(), second: None, fixed: 0 }
    }
}

/// What the renderer binds for a texture or image, and what an instruction's `index` operand means.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Source {
    /// One descriptor. There is no index.
    Single(Handle),
    /// An array of descriptors, whose handles lie `stride` bytes apart. The index is the element, below `count`.
    Array {
        /// The handle of element 0.
        first: Handle,
        /// The number of elements.
        count: u32,
        /// The distance between handles in bytes.
        stride: u16,
    },
    /// The guest's whole pool, as one array of textures and one of samplers. The index is a guest handle: bits 0
    /// to 19 pick the texture, and bits 20 to 31 the sampler.
    Pool {
        /// The length of the array of textures or images.
        textures: u32,
        /// The length of the array of samplers.
        samplers: u32,
    },
}

impl Source {
    /// The most textures that a handle can name.
    pub const MOST_POOL_TEXTURES: u32 = 1 << 20;
    /// The most samplers that a handle can name.
    pub const MOST_POOL_SAMPLERS: u32 = 1 << 12;
    /// For a handle that a front end has not traced. Translation traces it, or asks the guest for the pool's sizes.
    pub const UNSIZED_POOL: Self = Self::Pool { textures: u32::MAX, samplers: u32::MAX };

    /// The number of texture or image descriptors.
    pub const fn count(&self) -> u32 {
        match *self {
            Self::Single(_) => 1,
            Self::Array { count, .. } | Self::Pool { textures: count, .. } => count,
        }
    }

    /// The guest's handle for one descriptor, given its constant words. A pool has none: it is bound whole.
    pub fn handle(&self, element: u32, constant_word: impl FnMut(ConstantAddress) -> u32) -> Option<u32> {
        match *self {
            Self::Single(handle) => Some(handle.read(0, constant_word)),
            Self::Array { first, stride, .. } => {
                Some(first.read(stride.wrapping_mul(element as u16), constant_word))
            }
            Self::Pool { .. } => None,
        }
    }
}

/// The shape of a texture or image.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[expect(missing_docs, reason = "the names say it all")]
pub enum TextureType {
    D1,
    D1Array,
    #[default]
    D2,
    D2Array,
    /// Two dimensions, which the guest samples in texels. The host binds it as [`D2`](Self::D2), and instructions
    /// take normalized coordinates as for any other type.
    D2Rect,
    D2Multisample,
    D2MultisampleArray,
    D3,
    Cube,
    CubeArray,
    Buffer,
}

impl TextureType {
    /// Whether the last coordinate is a layer.
    pub const fn is_array(self) -> bool {
        matches!(self, Self::D1Array | Self::D2Array | Self::D2MultisampleArray | Self::CubeArray)
    }

    /// Whether the coordinates are a direction.
    pub const fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray)
    }

    /// Whether it can have several levels.
    pub(crate) const fn has_levels(self) -> bool {
        !matches!(self, Self::Buffer) && !self.is_multisample()
    }

    /// Whether each texel has several samples.
    pub const fn is_multisample(self) -> bool {
        matches!(self, Self::D2Multisample | Self::D2MultisampleArray)
    }

    /// The number of coordinates without the layer, which is also that of offsets and derivatives.
    pub const fn dimensions(self) -> usize {
        match self {
            Self::D1 | Self::D1Array | Self::Buffer => 1,
            Self::D3 | Self::Cube | Self::CubeArray => 3,
            _ => 2,
        }
    }

    /// The number of coordinates with the layer.
    pub const fn coordinates(self) -> usize {
        self.dimensions() + self.is_array() as usize
    }

    /// The number of components of a size: a cube has no depth.
    pub const fn size_components(self) -> usize {
        self.coordinates() - self.is_cube() as usize
    }
}

/// How a shader sees the components of a texel or of a render target.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum ComponentType {
    /// Floats, which normalized formats give too.
    #[default]
    Float,
    /// Signed integers.
    Signed,
    /// Unsigned integers.
    Unsigned,
}

impl ComponentType {
    /// The IR type of one component.
    pub const fn ty(self) -> Type {
        if matches!(self, Self::Float) { Type::F32 } else { Type::U32 }
    }
}

/// The format that an image's view must have, for the hosts and operations that need it declared.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[expect(missing_docs, reason = "the names say it all")]
#[rustfmt::skip]
pub enum ImageFormat {
    R8Unorm, R8Snorm, R8Uint, R8Sint,
    Rg8Unorm, Rg8Snorm, Rg8Uint, Rg8Sint,
    Rgba8Unorm, Rgba8Snorm, Rgba8Uint, Rgba8Sint,
    R16Unorm, R16Snorm, R16Uint, R16Sint, R16Float,
    Rg16Unorm, Rg16Snorm, Rg16Uint, Rg16Sint, Rg16Float,
    Rgba16Unorm, Rgba16Snorm, Rgba16Uint, Rgba16Sint, Rgba16Float,
    R32Uint, R32Sint, R32Float,
    Rg32Uint, Rg32Sint, Rg32Float,
    Rgba32Uint, Rgba32Sint, Rgba32Float,
    Rgb10A2Unorm, Rgb10A2Uint, Rg11B10Float,
}

impl ImageFormat {
    /// The size of a texel.
    pub const fn bytes(self) -> u32 {
        use ImageFormat::*;
        match self {
            R8Unorm | R8Snorm | R8Uint | R8Sint => 1,
            Rg8Unorm | Rg8Snorm | Rg8Uint | Rg8Sint | R16Unorm | R16Snorm | R16Uint | R16Sint | R16Float => 2,
            Rgba8Unorm | Rgba8Snorm | Rgba8Uint | Rgba8Sint | Rg16Unorm | Rg16Snorm | Rg16Uint | Rg16Sint
            | Rg16Float | R32Uint | R32Sint | R32Float | Rgb10A2Unorm | Rgb10A2Uint | Rg11B10Float => 4,
            Rgba16Unorm | Rgba16Snorm | Rgba16Uint | Rgba16Sint | Rgba16Float | Rg32Uint | Rg32Sint
            | Rg32Float => 8,
            Rgba32Uint | Rgba32Sint | Rgba32Float => 16,
        }
    }
}

/// A texture that is sampled, fetched from or queried.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Texture {
    /// What to bind.
    pub source: Source,
    /// Its shape.
    pub ty: TextureType,
    /// What its texels are.
    pub component: ComponentType,
    /// Whether it is sampled with a depth comparison.
    pub depth_compare: bool,
}

/// An image that is read or written without a sampler.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Image {
    /// What to bind.
    pub source: Source,
    /// Its shape.
    pub ty: TextureType,
    /// What its texels are.
    pub component: ComponentType,
    /// The format of the view to bind, or `None` for the image's own.
    pub format: Option<ImageFormat>,
}

/// The tables that instructions index. In a finished program each entry is used, in the order of first use.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Resources {
    /// Indexed by [`Space::Storage`](super::Space::Storage).
    pub storage_buffers: Vec<StorageBuffer>,
    /// Indexed by [`TextureUse`](super::TextureUse).
    pub textures: Vec<Texture>,
    /// Indexed by [`ImageUse`](super::ImageUse).
    pub images: Vec<Image>,
}

impl Resources {
    /// Becomes a copy. Unlike the derived `clone_from`, it keeps the tables' memory.
    pub(crate) fn copy_from(&mut self, Self { storage_buffers, textures, images }: &Self) {
        self.storage_buffers.clone_from(storage_buffers);
        self.textures.clone_from(textures);
        self.images.clone_from(images);
    }

    pub(crate) fn clear(&mut self) {
        let Self { storage_buffers, textures, images } = self;
        storage_buffers.clear();
        textures.clear();
        images.clear();
    }

    /// Takes over any resource that `inst` names in `old`, and gives the immediate that names it here.
    pub(crate) fn adopt(&mut self, inst: &Inst, old: &Self) -> Result<u32, Limit> {
        Ok(match (inst.opcode.signature().immediate, inst.immediate()) {
            (Some(ImmediateKind::Access), access @ Access { space: Space::Storage(index), .. }) => {
                let index = intern(&mut self.storage_buffers, old.storage_buffers[usize::from(index)])?;
                Access { space: Space::Storage(index), ..access }.pack()
            }
            (Some(ImmediateKind::TextureUse), _) => {
                let used: TextureUse = inst.immediate();
                let texture = intern(&mut self.textures, old.textures[usize::from(used.texture)])?;
                TextureUse { texture, ..used }.pack()
            }
            (Some(ImmediateKind::ImageUse), _) => {
                let used: ImageUse = inst.immediate();
                ImageUse { image: intern(&mut self.images, old.images[usize::from(used.image)])?, ..used }
                    .pack()
            }
            _ => inst.imm,
        })
    }
}

/// The index of `entry`, which is added if it is new.
#[inline]
pub(super) fn intern<T: PartialEq>(table: &mut Vec<T>, entry: T) -> Result<u16, Limit> {
    let index = table.iter().position(|other| *other == entry).unwrap_or(table.len());
    if index == table.len() {
        Limit::Resources.check(index + 1)?;
        table.push(entry);
    }
    Ok(index as u16)
}

/// The operands of a sample, gather or fetch, by name. Absent ones are [`Value::NONE`], the default.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct TextureOperands {
    /// What the texture's [`Source`] needs.
    pub index: Value,
    /// [`TextureType::coordinates`] floats, or integers for a fetch.
    pub coords: Value,
    /// The level of detail: a float, or for a fetch an integer, which is the sample of a multisample texture.
    /// A sample with neither this nor derivatives takes it from the neighbouring fragments.
    pub lod: Value,
    /// What to add to an implicit level of detail.
    pub bias: Value,
    /// The depth to compare with. A sample then gives one float.
    pub compare: Value,
    /// [`TextureType::dimensions`] signed texel offsets. In a translated shader, only a gather's vary.
    pub offset: Value,
    /// The derivatives of the coordinates in x.
    pub ddx: Value,
    /// The derivatives of the coordinates in y.
    pub ddy: Value,
    /// The lowest level of detail to use.
    pub min_lod: Value,
}

impl TextureOperands {
    /// Names the operands of an instruction.
    pub fn from_slice(operands: &[Value]) -> Self {
        let [index, coords, lod, bias, compare, offset, ddx, ddy, min_lod] =
            std::array::from_fn(|position| operands.get(position).copied().unwrap_or_default());
        Self { index, coords, lod, bias, compare, offset, ddx, ddy, min_lod }
    }

    /// The operands in an instruction's order.
    pub fn to_array(self) -> [Value; 9] {
        let Self { index, coords, lod, bias, compare, offset, ddx, ddy, min_lod } = self;
        [index, coords, lod, bias, compare, offset, ddx, ddy, min_lod]
    }
}
