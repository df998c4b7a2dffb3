//! Guest state from C: values where they are at hand, and callbacks where they must be looked up.

use std::ffi::c_void;

use reglaze::ir::{
    AttributeMask, ComponentType, ConstantAddress, Handle, HandleWord, ImageFormat, TextureType,
};
use reglaze::{GuestState, Launch, PoolSizes, TextureState};

use crate::boundary::{Failure, Result, array, required};
use crate::numbers::{Numbered, ReglazeComponentType, ReglazeImageFormat, ReglazeTextureType};

/// A part of a texture handle: `(word & mask) << shift` of a word in a constant buffer.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub struct ReglazeHandleWord {
    /// The constant buffer.
    pub slot: u8,
    /// How far the bits move left: less than 32.
    pub shift: u8,
    /// Where the word lies, in bytes.
    pub offset: u16,
    /// The bits that count.
    pub mask: u32,
}

/// Where the guest keeps a handle: the OR of two parts and `fixed`. Bits 0 to 19 name the texture, and the rest
/// the sampler. If the handle has one part, the second has the same address and a mask of 0.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub struct ReglazeHandle {
    /// The parts.
    pub words: [ReglazeHandleWord; 2],
    /// Bits that the program itself holds.
    pub fixed: u32,
}

impl From<Handle> for ReglazeHandle {
    #[inline]
    fn from(Handle { first, second, fixed }: Handle) -> Self {
        let convert = |HandleWord { address: ConstantAddress { slot, offset }, mask, shift }| {
            ReglazeHandleWord { slot, shift: shift % 32, offset, mask }
        };
        Self { words: [convert(first), convert(second.unwrap_or(HandleWord { mask: 0, ..first }))], fixed }
    }
}

/// What a texture descriptor says that instructions don't.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub struct ReglazeTextureState {
    /// Its shape.
    pub shape: ReglazeTextureType,
    /// What its texels are.
    pub component: ReglazeComponentType,
    /// Its format, if a storage image can have it.
    pub format: ReglazeImageFormat,
}

impl ReglazeTextureState {
    pub(crate) fn new(ty: TextureType, component: ComponentType, format: Option<ImageFormat>) -> Self {
        Self { shape: ty.number(), component: component.number(), format: format.map_or(0, Numbered::number) }
    }

    fn get(self) -> Result<TextureState> {
        Ok(TextureState {
            ty: TextureType::optional(self.shape)?,
            component: ComponentType::from_number(self.component)?,
            format: ImageFormat::optional(self.format)?,
        })
    }
}

/// The part of a compute launch that shapes the program.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ReglazeLaunch {
    /// The threads of a group, in x, y and z.
    pub workgroup_size: [u32; 3],
    /// Each group's shared memory in bytes.
    pub shared_memory_size: u32,
    /// Each thread's local memory in bytes.
    pub local_memory_size: u32,
}

/// The number of entries in the guest's descriptor pools.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ReglazePoolSizes {
    /// Textures and images.
    pub textures: u32,
    /// Samplers.
    pub samplers: u32,
    /// Whether the guest is in the mode in which a handle's texture number picks its sampler too.
    pub shared_index: bool,
}

/// One guest program and the state around it. Only the code is required: a null pointer gives the default.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ReglazeGuest {
    /// The program, if it lies in one piece. Outside compute it starts with its 0x50-byte header.
    pub code: *const u8,
    /// The bytes that can be read at `code`. They may go on past the program's end.
    pub code_size: usize,
    /// The first argument of each callback.
    pub user: *mut c_void,
    /// In place of `code`: copies up to `size` bytes of the program from `offset` on, and returns how many. Fewer
    /// than `size` means that there are no more.
    pub read_code: Option<
        unsafe extern "C-unwind" fn(user: *mut c_void, offset: usize, buffer: *mut u8, size: usize) -> usize,
    >,
    /// Reads the word at a byte offset of a constant buffer, or returns false if it is not known.
    pub constant_word: Option<
        unsafe extern "C-unwind" fn(user: *mut c_void, slot: u32, offset: u32, word: *mut u32) -> bool,
    >,
    /// Gives the bytes bound to a constant slot, or returns false if that is not known.
    pub constant_buffer_size:
        Option<unsafe extern "C-unwind" fn(user: *mut c_void, slot: u32, size: *mut u32) -> bool>,
    /// Describes the texture or image behind a handle, or returns false to go by the instruction alone.
    pub texture: Option<
        unsafe extern "C-unwind" fn(
            user: *mut c_void,
            handle: *const ReglazeHandle,
            state: *mut ReglazeTextureState,
        ) -> bool,
    >,
    /// Where the program starts in the code segment, for absolute jumps and calls.
    pub code_address: *const u32,
    /// How a compute program is launched.
    pub launch: *const ReglazeLaunch,
    /// The sizes of the descriptor pools, for handles that can't be traced to a constant buffer.
    pub pool_sizes: *const ReglazePoolSizes,
    /// Eight words, with a set bit for each attribute word that a passthrough geometry program hands on.
    pub passthrough: *const u32,
    /// The constant slot of bound textures' handles: 2 under NVN, and 0 under deko3d.
    pub texture_handle_slot: u8,
}

/// A [`ReglazeGuest`] whose pointers are valid.
pub(crate) struct Guest<'a> {
    fields: &'a ReglazeGuest,
    code: &'a [u8],
    /// The first answer that was no valid one.
    failure: Option<Failure>,
}

impl<'a> Guest<'a> {
    /// Calls `body` with the guest state. An invalid answer takes the place of whatever it led to.
    ///
    /// # Safety
    ///
    /// The pointers and callbacks of `fields` are as the header describes them.
    pub unsafe fn with<T>(
        fields: Option<&'a ReglazeGuest>,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let fields = required(fields, "guest")?;
        let code_size = if fields.read_code.is_some() { 0 } else { fields.code_size };
        // SAFETY: the caller's promise.
        let mut guest =
            Self { fields, code: unsafe { array(fields.code, code_size, "code") }?, failure: None };
        let result = body(&mut guest);
        guest.failure.map_or(result, Err)
    }
}

// SAFETY, for each block: `Guest::with` was promised valid pointers and callbacks.
#[warn(clippy::missing_trait_methods, reason = "a new question must not get the default unnoticed")]
impl GuestState for Guest<'_> {
    fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize {
        let Some(read) = self.fields.read_code else { return self.code.read_code(offset, buffer) };
        unsafe { read(self.fields.user, offset, buffer.as_mut_ptr(), buffer.len()) }.min(buffer.len())
    }

    fn code_address(&mut self) -> Option<u32> {
        unsafe { self.fields.code_address.as_ref() }.copied()
    }

    fn constant_word(&mut self, ConstantAddress { slot, offset }: ConstantAddress) -> Option<u32> {
        let mut word = 0;
        unsafe { self.fields.constant_word?(self.fields.user, slot.into(), offset.into(), &mut word) }
            .then_some(word)
    }

    fn constant_buffer_size(&mut self, slot: u8) -> Option<u32> {
        let mut size = 0;
        unsafe { self.fields.constant_buffer_size?(self.fields.user, slot.into(), &mut size) }.then_some(size)
    }

    fn texture_handle_slot(&mut self) -> u8 {
        self.fields.texture_handle_slot
    }

    fn texture(&mut self, handle: &Handle) -> Option<TextureState> {
        let mut state = ReglazeTextureState::default();
        let known = unsafe { self.fields.texture?(self.fields.user, &(*handle).into(), &mut state) };
        known.then(|| state.get())?.map_err(|failure| self.failure.get_or_insert(failure)).ok()
    }

    fn pool_sizes(&mut self) -> PoolSizes {
        match unsafe { self.fields.pool_sizes.as_ref() } {
            Some(&ReglazePoolSizes { textures, samplers, shared_index }) => {
                PoolSizes { textures, samplers, shared_index }
            }
            None => PoolSizes::default(),
        }
    }

    fn launch(&mut self) -> Launch {
        match unsafe { self.fields.launch.as_ref() } {
            Some(&ReglazeLaunch { workgroup_size, shared_memory_size, local_memory_size }) => {
                Launch { workgroup_size, shared_memory_size, local_memory_size }
            }
            None => Launch::default(),
        }
    }

    fn passthrough(&mut self) -> AttributeMask {
        match unsafe { self.fields.passthrough.cast::<[u32; 8]>().as_ref() } {
            Some(&words) => AttributeMask::from_words(words),
            None => AttributeMask::ALL,
        }
    }
}
