//! The stated limits. Each lies far above what games bring; past one, a shader is refused quickly.

use std::fmt;

/// Something that a shader can have too much of.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Limit {
    /// Bytes of guest code, up to the furthest instruction that is reached.
    CodeSize,
    /// Guest instructions, counting a subroutine once for each call.
    GuestInstructions,
    /// Entries on the guest's control-flow stack, calls included.
    StackDepth,
    /// Entries in the table of one indirect branch.
    BranchTable,
    /// IR instructions and phi operands, dead ones included.
    Instructions,
    /// Nested control-flow constructs. SPIR-V allows no more.
    Nesting,
    /// Branches to one place. A SPIR-V phi holds no more.
    BranchesToOnePlace,
    /// Storage buffers, textures or images.
    Resources,
    /// Bytes of local or of shared memory.
    Memory,
}

impl Limit {
    /// The most that is accepted.
    pub const fn maximum(self) -> usize {
        match self {
            Self::CodeSize => 8 << 20,
            Self::GuestInstructions => 500_000,
            Self::StackDepth => 1023,
            Self::BranchTable => 16_384,
            Self::Instructions => 12_000_000,
            Self::Nesting => 1023,
            Self::BranchesToOnePlace => 32_000,
            Self::Resources => 512,
            Self::Memory => 512 << 10,
        }
    }

    /// Fails if `count` is more than is accepted.
    #[inline]
    pub const fn check(self, count: usize) -> Result<(), Self> {
        if count > self.maximum() { Err(self) } else { Ok(()) }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let what = match self {
            Self::CodeSize => "bytes of code",
            Self::GuestInstructions => "guest instructions",
            Self::StackDepth => "entries on the control-flow stack",
            Self::BranchTable => "entries in a branch table",
            Self::Instructions => "IR instructions",
            Self::Nesting => "levels of nested control flow",
            Self::BranchesToOnePlace => "branches to one place",
            Self::Resources => "resources of one kind",
            Self::Memory => "bytes of local or shared memory",
        };
        write!(f, "the shader has more than {} {what}", self.maximum())
    }
}

impl std::error::Error for Limit {}
