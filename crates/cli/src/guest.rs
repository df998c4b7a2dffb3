//! Guest programs with stored answers in place of a running game.

use std::collections::BTreeMap;

use reglaze::frontend::maxwell::module::Module;
use reglaze::ir::{AttributeMask, ConstantAddress, Handle, Stage};
use reglaze::{GuestState, Launch, PipelineState, PoolSizes, TextureState};

/// The constant slot of texture handles under NVN, the API of nearly every game.
pub const NVN_HANDLE_SLOT: u8 = 2;

/// The guest programs of one draw or dispatch, in the order in which they run, with their state.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    /// The programs.
    pub programs: Vec<Guest>,
    /// The fixed-function state.
    pub state: PipelineState,
}

/// A program's place in its pipeline.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Role {
    /// The first of two programs that make up the vertex stage.
    VertexA,
    /// A whole stage, or the second program of the vertex stage.
    Stage(Stage),
}

impl Role {
    /// The stage that the program runs in.
    pub const fn stage(self) -> Stage {
        match self {
            Self::VertexA => Stage::Vertex,
            Self::Stage(stage) => stage,
        }
    }

    /// The usual file extension of the stage's source.
    pub const fn abbreviation(self) -> &'static str {
        match self {
            Self::VertexA => "verta",
            Self::Stage(Stage::Vertex) => "vert",
            Self::Stage(Stage::TessControl) => "tesc",
            Self::Stage(Stage::TessEval) => "tese",
            Self::Stage(Stage::Geometry) => "geom",
            Self::Stage(Stage::Fragment) => "frag",
            Self::Stage(Stage::Compute) => "comp",
        }
    }
}

/// What a source of answers knows a texture by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum TextureKey {
    /// The value of its handle.
    Handle(u32),
    /// Where its handle lies.
    Address(ConstantAddress),
}

/// One guest program and what is known of the state around it. Other questions get the library's defaults.
#[derive(Clone, Debug)]
pub struct Guest {
    /// Its place in the pipeline.
    pub role: Role,
    /// Its bytes, from the header on if it has one.
    pub code: Vec<u8>,
    /// Where it starts in the code segment.
    pub code_address: Option<u32>,
    /// The start of the buffer in [`Module::CONSTANT_SLOT`], where the guest's compiler keeps data such as jump tables.
    pub compiler_constants: Vec<u8>,
    /// Single words of constant buffers, which take precedence.
    pub constants: BTreeMap<ConstantAddress, u32>,
    /// The size in bytes of the buffer in each slot.
    pub constant_buffer_sizes: BTreeMap<u8, u32>,
    /// The slot of bound textures' handles.
    pub texture_handle_slot: u8,
    /// Textures and images.
    pub textures: BTreeMap<TextureKey, TextureState>,
    /// The sizes of the descriptor pools.
    pub pool_sizes: Option<PoolSizes>,
    /// How a compute program is launched.
    pub launch: Option<Launch>,
    /// What a passthrough geometry program hands on.
    pub passthrough: Option<AttributeMask>,
}

impl Guest {
    /// A program of an NVN game, of which only the code is known.
    pub fn new(role: Role, code: Vec<u8>) -> Self {
        Self {
            role,
            code,
            code_address: None,
            compiler_constants: Vec::new(),
            constants: BTreeMap::new(),
            constant_buffer_sizes: BTreeMap::new(),
            texture_handle_slot: NVN_HANDLE_SLOT,
            textures: BTreeMap::new(),
            pool_sizes: None,
            launch: None,
            passthrough: None,
        }
    }

    /// What a translation of the program reads from.
    pub fn state(&self) -> StoredState<'_> {
        StoredState { guest: self, assumed: false }
    }

    fn word(&self, address: ConstantAddress) -> Option<u32> {
        self.constants.get(&address).copied().or_else(|| {
            let rest = self.compiler_constants.get(address.offset.into()..)?;
            rest.first_chunk()
                .filter(|_| address.slot == Module::CONSTANT_SLOT)
                .copied()
                .map(u32::from_le_bytes)
        })
    }

    fn handle_value(&self, handle: &Handle) -> Option<u32> {
        let mut known = true;
        let value = handle.read(0, |address| {
            let word = self.word(address);
            known &= word.is_some();
            word.unwrap_or(0)
        });
        known.then_some(value)
    }

    fn texture(&self, handle: &Handle) -> Option<TextureState> {
        // Either word of a handle in two parts can be the texture's; the other is the sampler's.
        let words = [Some(handle.first), handle.second].into_iter().flatten();
        let keys = words.map(|word| TextureKey::Address(word.address));
        keys.chain(self.handle_value(handle).map(TextureKey::Handle))
            .find_map(|key| self.textures.get(&key).copied())
    }
}

/// Answers a translation's questions from a [`Guest`].
#[derive(Debug)]
pub struct StoredState<'a> {
    guest: &'a Guest,
    /// Whether some question had no stored answer, and so got the default.
    pub assumed: bool,
}

impl StoredState<'_> {
    fn note<T>(&mut self, answer: Option<T>) -> Option<T> {
        self.assumed |= answer.is_none();
        answer
    }
}

#[warn(clippy::missing_trait_methods, reason = "a new question must not get the default unnoticed")]
impl GuestState for StoredState<'_> {
    fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize {
        self.guest.code.as_slice().read_code(offset, buffer)
    }

    fn code_address(&mut self) -> Option<u32> {
        self.note(self.guest.code_address)
    }

    fn constant_word(&mut self, address: ConstantAddress) -> Option<u32> {
        self.note(self.guest.word(address))
    }

    fn constant_buffer_size(&mut self, slot: u8) -> Option<u32> {
        self.note(self.guest.constant_buffer_sizes.get(&slot).copied())
    }

    fn texture_handle_slot(&mut self) -> u8 {
        self.guest.texture_handle_slot
    }

    fn texture(&mut self, handle: &Handle) -> Option<TextureState> {
        self.note(self.guest.texture(handle))
    }

    fn pool_sizes(&mut self) -> PoolSizes {
        self.note(self.guest.pool_sizes).unwrap_or_default()
    }

    fn launch(&mut self) -> Launch {
        self.note(self.guest.launch).unwrap_or_default()
    }

    fn passthrough(&mut self) -> AttributeMask {
        self.note(self.guest.passthrough).unwrap_or(AttributeMask::ALL)
    }
}
