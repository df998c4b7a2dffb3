//! A Maxwell program with the state around it.

use reglaze::frontend::maxwell::header::Header;
use reglaze::frontend::maxwell::isa::{BUNDLE_SIZE, assemble, listing};
use reglaze::ir::{AttributeMask, ConstantAddress, Handle};
use reglaze::{Compiler, Error, GuestState, Launch, PoolSizes, Shader, Stage, TextureState};

/// A program as an emulator would present it, with the answer to each question of [`GuestState`].
#[derive(Clone, Debug)]
pub struct Guest {
    /// Its stage.
    pub stage: Stage,
    /// Its header, unless it is a kernel, and its instructions.
    pub code: Vec<u8>,
    /// Where it starts in the code segment.
    pub code_address: Option<u32>,
    /// The contents of every constant buffer.
    pub constants: Vec<u8>,
    /// The size of every constant buffer.
    pub constant_buffer_size: Option<u32>,
    /// The slot of bound textures' handles.
    pub texture_handle_slot: u8,
    /// What every handle leads to.
    pub texture: Option<TextureState>,
    /// The sizes of the descriptor pools.
    pub pool_sizes: PoolSizes,
    /// How it is launched, if it is a kernel.
    pub launch: Launch,
    /// What it hands on, if it is a passthrough geometry program.
    pub passthrough: AttributeMask,
}

impl Guest {
    /// A program with the library's default for each answer.
    pub fn new(stage: Stage, code: Vec<u8>) -> Self {
        Self {
            stage,
            code,
            code_address: None,
            constants: Vec::new(),
            constant_buffer_size: None,
            texture_handle_slot: 0,
            texture: None,
            pool_sizes: PoolSizes::default(),
            launch: Launch::default(),
            passthrough: AttributeMask::ALL,
        }
    }

    /// A kernel from its assembly.
    pub fn kernel(text: &str) -> Self {
        Self::new(Stage::Compute, assemble(text).unwrap_or_else(|error| panic!("{error}")))
    }

    /// A program of the stage that `header` names, from its assembly.
    pub fn graphics(header: Header, text: &str) -> Self {
        let stage = header.stage().expect("a header with a stage");
        Self::new(stage, [&header.to_bytes()[..], &Self::kernel(text).code].concat())
    }

    /// A vertex program that can write the position and the first generic vector.
    pub fn vertex(text: &str) -> Self {
        Self::graphics(Header::new(Stage::Vertex).with_outputs(0x70, 8), text)
    }

    /// A fragment program that writes the first colour target.
    pub fn fragment(text: &str) -> Self {
        Self::graphics(Header::new(Stage::Fragment).with_color_mask(0xf), text)
    }

    /// The size of its header in bytes.
    pub fn header_size(&self) -> usize {
        if self.stage == Stage::Compute { 0 } else { Header::SIZE.min(self.code.len()) }
    }

    /// Translates it.
    pub fn translate(&self, compiler: &mut Compiler) -> Result<Shader, Error> {
        compiler.translate(self.stage, &mut &*self)
    }
}

#[warn(clippy::missing_trait_methods, reason = "a test must be able to give each answer")]
impl GuestState for &Guest {
    fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize {
        self.code.as_slice().read_code(offset, buffer)
    }

    fn code_address(&mut self) -> Option<u32> {
        self.code_address
    }

    fn constant_word(&mut self, address: ConstantAddress) -> Option<u32> {
        self.constants.get(address.offset.into()..)?.first_chunk().copied().map(u32::from_le_bytes)
    }

    fn constant_buffer_size(&mut self, _: u8) -> Option<u32> {
        self.constant_buffer_size
    }

    fn texture_handle_slot(&mut self) -> u8 {
        self.texture_handle_slot
    }

    fn texture(&mut self, _: &Handle) -> Option<TextureState> {
        self.texture
    }

    fn pool_sizes(&mut self) -> PoolSizes {
        self.pool_sizes
    }

    fn launch(&mut self) -> Launch {
        self.launch
    }

    fn passthrough(&mut self) -> AttributeMask {
        self.passthrough
    }
}

impl std::fmt::Display for Guest {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (header, instructions) = self.code.split_at(self.header_size());
        write!(f, "{:?} with the header {header:02x?}\n{}", self.stage, listing(instructions))
    }
}

/// The address of the instruction with this number. Every three have a scheduling word before them.
pub fn address_of(instruction: usize) -> usize {
    instruction / 3 * BUNDLE_SIZE + 8 * (1 + instruction % 3)
}
