//! What a translation may ask of the emulated machine.

use crate::ir::{AttributeMask, ComponentType, ConstantAddress, Handle, ImageFormat, TextureType};

/// The emulator's view of one guest program and the state around it.
///
/// Only the code is required. The result of a translation depends on nothing but the answers given here, and
/// holds for as long as they do.
pub trait GuestState {
    /// Copies the program's bytes from `offset` on into `buffer`, and returns how many there were.
    ///
    /// A graphics program starts with its 0x50-byte header. The length need not be known: whatever follows the
    /// program may be handed over too, and fewer bytes than were asked for mean that there are no more.
    fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize;

    /// Where the program starts in the code segment, if that is known. Only absolute jumps and calls need it.
    fn code_address(&mut self) -> Option<u32> {
        None
    }

    /// A word of a constant buffer, if it is known. Only the tables of indirect branches are asked for,
    /// and the masks in slot 1 that handles are made with.
    fn constant_word(&mut self, _address: ConstantAddress) -> Option<u32> {
        None
    }

    /// The size of the buffer bound to a constant slot in bytes, if it is known. It bounds arrays of handles,
    /// which are otherwise taken to have 32, and searches of the table of storage buffers.
    fn constant_buffer_size(&mut self, _slot: u8) -> Option<u32> {
        None
    }

    /// The constant slot that holds the handles of bound textures: 2 under NVN, and 0 under deko3d.
    fn texture_handle_slot(&mut self) -> u8 {
        0
    }

    /// The texture or image behind a handle. Without an answer, it is taken to be what the instruction suggests.
    fn texture(&mut self, _handle: &Handle) -> Option<TextureState> {
        None
    }

    /// The sizes of the descriptor pools. Asked only for a handle that can't be traced to a constant buffer.
    fn pool_sizes(&mut self) -> PoolSizes {
        PoolSizes::default()
    }

    /// How a compute program is launched.
    fn launch(&mut self) -> Launch {
        Launch::default()
    }

    /// The attributes that a passthrough geometry program hands on unchanged.
    fn passthrough(&mut self) -> AttributeMask {
        AttributeMask::ALL
    }
}

/// Code alone, with the default answer to every other question.
impl GuestState for &[u8] {
    fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize {
        let rest = self.get(offset..).unwrap_or_default();
        let length = rest.len().min(buffer.len());
        buffer[..length].copy_from_slice(&rest[..length]);
        length
    }
}

/// What a guest's texture descriptor says that instructions don't.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct TextureState {
    /// Its shape, if that is known.
    pub ty: Option<TextureType>,
    /// What its texels are.
    pub component: ComponentType,
    /// Its format, if that is known and a storage image can have it.
    pub format: Option<ImageFormat>,
}

/// The number of entries in the guest's descriptor pools.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct PoolSizes {
    /// Textures and images.
    pub textures: u32,
    /// Samplers.
    pub samplers: u32,
    /// Whether the guest is in the mode in which a handle's texture number picks its sampler too.
    #[cfg_attr(feature = "serde", serde(default))]
    pub shared_index: bool,
}

impl Default for PoolSizes {
    fn default() -> Self {
        Self { textures: 4096, samplers: 256, shared_index: false }
    }
}

/// The part of a compute launch that shapes the program.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Launch {
    /// The threads of a group, in x, y and z.
    pub workgroup_size: [u32; 3],
    /// Each group's shared memory in bytes.
    pub shared_memory_size: u32,
    /// Each thread's local memory in bytes.
    pub local_memory_size: u32,
}

impl Default for Launch {
    /// One warp, with 16 KiB of shared and 1 KiB of local memory.
    fn default() -> Self {
        Self { workgroup_size: [32, 1, 1], shared_memory_size: 0x4000, local_memory_size: 0x400 }
    }
}
