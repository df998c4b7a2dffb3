//! What a shader's live code uses: the record that back ends declare from and renderers bind from.

use bitflags::bitflags;
use smallvec::SmallVec;

use crate::bits::ones;
use crate::ir::{
    AttributeMask, ConstantAddress, Image, Interpolation, Opcode, OpcodeSet, Patch, Source, Stage,
    StorageBuffer, SystemValue, Texture, TypeSet,
};

bitflags! {
    /// The optional features that a shader needs, in the manner of DXIL's shader flags.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Features: u32 {
        /// 64UAVs: more than 8 writable buffers and images.
        const MANY_UAVS = 1 << 0;
        /// EnableDoublePrecision: any use of a 64-bit float.
        const DOUBLE_PRECISION = 1 << 1;
        /// EnableDoubleExtensions: their fused multiply-add, division, or conversion to or from an integer.
        const DOUBLE_EXTENSIONS = 1 << 2;
        /// UAVLoadAdditionalFormats: an image load of more than one component.
        const UAV_LOAD_ADDITIONAL_FORMATS = 1 << 3;
        /// LowPrecisionPresent: any use of a 16-bit float or integer.
        const LOW_PRECISION = 1 << 4;
        /// Int64Ops: any use of a 64-bit integer.
        const INT64_OPS = 1 << 5;
        /// WaveOps: any warp or quad operation.
        const WAVE_OPS = 1 << 6;
    }
}

bitflags! {
    /// How a resource or a kind of memory is used.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Usage: u16 {
        /// It is read.
        const READ = 1 << 0;
        /// It is written.
        const WRITTEN = 1 << 1;
        /// It is changed by atomic operations, which count as reads and writes too.
        const ATOMIC = 1 << 2;
        /// Some access must be seen by other groups.
        const COHERENT = 1 << 3;
        /// Some access is of 8 bits.
        const BYTES = 1 << 4;
        /// Some access is of 16 bits.
        const SHORTS = 1 << 5;
        /// Some access is of one word.
        const WORDS = 1 << 6;
        /// Some access is of several words.
        const VECTORS = 1 << 7;
        /// Some atomic operation is of 64 bits.
        const ATOMIC64 = 1 << 8;
        /// A texture is read through its sampler.
        const SAMPLED = 1 << 9;
        /// A texture's texels are counted: one is fetched, or its size is asked for.
        const TEXELS = 1 << 10;
        /// A sample or fetch has a texel offset that varies. Translation leaves none.
        const VARIABLE_OFFSET = 1 << 11;
    }
}

impl Usage {
    /// Whether some access changes the resource.
    pub const fn writes(self) -> bool {
        self.contains(Self::WRITTEN)
    }
}

/// A resource, and how the shader uses it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Used<T> {
    /// The resource.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub resource: T,
    /// Its use.
    pub usage: Usage,
}

impl Used<Image> {
    /// The components of a texel: 1 if the view is known to hold one word, as it must for atomics, or else 4.
    pub fn components(&self) -> u8 {
        use crate::ir::ImageFormat::{R32Float, R32Sint, R32Uint};
        let is_word = matches!(self.resource.format, Some(R32Uint | R32Sint | R32Float));
        if is_word || self.usage.contains(Usage::ATOMIC) { 1 } else { 4 }
    }
}

/// What a shader's live code uses. Reading it allocates nothing.
#[derive(Clone, PartialEq, Debug, Default)]
#[non_exhaustive]
pub struct Info {
    /// The stage.
    pub stage: Stage,
    /// The optional features that it needs.
    pub features: Features,

    /// The input attributes that it loads. An indexed load counts for all that it can reach.
    pub loads: AttributeMask,
    /// The output attributes that it stores. An indexed store counts for all that it can reach.
    pub stores: AttributeMask,
    /// The output attributes that it loads back.
    pub loads_outputs: AttributeMask,
    /// Whether it loads attributes by a computed index.
    pub loads_indexed_attributes: bool,
    /// Whether it stores attributes by a computed index.
    pub stores_indexed_attributes: bool,
    /// The interpolation of each generic input that a fragment shader loads.
    pub interpolation: [Option<Interpolation>; 32],
    /// One bit for each component that it stores, of each colour target.
    pub stores_color: [u8; 8],
    /// Whether it stores the fragment's depth.
    pub stores_depth: bool,
    /// Whether it stores the sample mask.
    pub stores_sample_mask: bool,

    /// Each generic patch vector that is read or written.
    pub uses_patches: [bool; Patch::GENERICS as usize],
    /// Each outer tessellation level that is stored: left, top, right, bottom.
    pub stores_tess_level_outer: [bool; 4],
    /// Each inner tessellation level that is stored: interior U, V.
    pub stores_tess_level_inner: [bool; 2],
    /// Each outer tessellation level that is loaded.
    pub loads_tess_level_outer: [bool; 4],
    /// Each inner tessellation level that is loaded.
    pub loads_tess_level_inner: [bool; 2],
    /// Each coordinate of the evaluation point that is loaded: U, V.
    pub loads_tess_coord: [bool; 2],
    /// Whether it reads the invocation ID, as a control shader also does to store its vertex.
    pub uses_invocation_id: bool,
    /// One bit for each [`SystemValue`] that it reads; see [`Info::reads`].
    pub system_values: u32,
    /// One bit for each word of the [draw values](crate::draw_value) that it reads.
    pub draw_values: u32,
    /// One bit for each vertex stream that a geometry shader emits to.
    pub streams: u8,

    /// How many bytes from the start of each constant buffer it can read: 0 for an unused slot.
    pub constant_buffer_sizes: [u32; ConstantAddress::SLOTS],
    /// One bit for each constant buffer that it reads at a computed offset.
    pub indexed_constant_buffers: u32,
    /// Its storage buffers.
    pub storage_buffers: SmallVec<[Used<StorageBuffer>; 8]>,
    /// Its textures, texel buffers included.
    pub textures: SmallVec<[Used<Texture>; 8]>,
    /// Whether some sample has a lower bound on its level of detail.
    pub bounds_lod: bool,
    /// Its images, texel buffers included.
    pub images: SmallVec<[Used<Image>; 2]>,
    /// The bytes of local memory, or 0 if it uses none.
    pub local_memory_size: u32,
    /// The bytes of shared memory, or 0 if it uses none.
    pub shared_memory_size: u32,
    /// How it uses local memory.
    pub local_memory: Usage,
    /// How it uses shared memory.
    pub shared_memory: Usage,
    /// How it uses guest memory through addresses that lead to no one storage buffer.
    pub global_memory: Usage,

    /// The opcodes in it.
    pub opcodes: OpcodeSet,
    /// The types of its values.
    pub types: TypeSet,
}

impl Info {
    /// Whether the shader has an instruction with this opcode.
    pub const fn uses(&self, opcode: Opcode) -> bool {
        self.opcodes.contains(opcode)
    }

    /// Whether it has an instruction with any of these opcodes.
    pub fn uses_any(&self, opcodes: &[Opcode]) -> bool {
        opcodes.iter().any(|&opcode| self.uses(opcode))
    }

    /// Whether it reads this system value.
    pub const fn reads(&self, value: SystemValue) -> bool {
        self.system_values >> value as u32 & 1 != 0
    }

    /// The slot and the bytes used of each constant buffer that it reads.
    pub fn constant_buffers(&self) -> impl Iterator<Item = (u8, u32)> + '_ {
        // A mask spares a branch for each slot.
        let used =
            self.constant_buffer_sizes.iter().rev().fold(0u32, |mask, &size| 2 * mask + u32::from(size != 0));
        ones(used).map(|slot| (slot, self.constant_buffer_sizes[usize::from(slot)]))
    }

    /// What is bound for each texture and then each image.
    pub fn sources(&self) -> impl Iterator<Item = Source> + '_ {
        let textures = self.textures.iter().map(|texture| texture.resource.source);
        textures.chain(self.images.iter().map(|image| image.resource.source))
    }

    /// One bit for each generic patch vector that is read or written.
    pub fn patch_mask(&self) -> u32 {
        self.uses_patches.iter().enumerate().map(|(index, &used)| u32::from(used) << index).sum()
    }
}
