//! A Maxwell program with the little state that it needs.

use reglaze::frontend::maxwell::header::Header;
use reglaze::frontend::maxwell::isa::{assemble, listing};
use reglaze::ir::ConstantAddress;
use reglaze::{Compiler, Error, GuestState, Launch, Shader, Stage};

/// A program as an emulator would present it.
#[derive(Clone, Debug)]
pub struct Guest {
    /// Its stage.
    pub stage: Stage,
    /// Its header, unless it is a kernel, and its instructions.
    pub code: Vec<u8>,
    /// The tables of its indirect branches, which stand for every constant buffer.
    pub constants: Vec<u8>,
    /// How it is launched, if it is a kernel.
    pub launch: Launch,
}

impl Guest {
    /// A program without constants.
    pub fn new(stage: Stage, code: Vec<u8>) -> Self {
        Self { stage, code, constants: Vec::new(), launch: Launch::default() }
    }

    /// A kernel from its assembly.
    pub fn kernel(text: &str) -> Self {
        Self::new(Stage::Compute, assemble(text).unwrap_or_else(|error| panic!("{error}")))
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

impl GuestState for &Guest {
    fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize {
        self.code.as_slice().read_code(offset, buffer)
    }

    fn constant_word(&mut self, address: ConstantAddress) -> Option<u32> {
        self.constants.get(address.offset.into()..)?.first_chunk().copied().map(u32::from_le_bytes)
    }

    fn launch(&mut self) -> Launch {
        self.launch
    }
}

impl std::fmt::Display for Guest {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (header, instructions) = self.code.split_at(self.header_size());
        write!(f, "{:?} with the header {header:02x?}\n{}", self.stage, listing(instructions))
    }
}
