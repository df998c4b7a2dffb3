//! The instruction set: one table of every instruction's bits, and the tools that are made from it.
//!
//! [`decode`] gives a view of a word, with an accessor for each field. The register, constant and
//! immediate forms of a mnemonic share one view.
//!
//! ```
//! use reglaze::frontend::maxwell::isa::{Instruction, Operand, Reg, decode};
//!
//! // FADD R0, R1, 1.0
//! let Ok(Instruction::Fadd(fadd)) = decode(0x3858_003f_8007_0100) else { panic!() };
//! assert_eq!(fadd.a(), Reg(1));
//! assert_eq!(fadd.b(), Operand::Immediate(1f32.to_bits()));
//! ```

mod assemble;
mod bits;
mod decode;
mod description;
mod disassemble;
mod number;
mod operand;
mod syntax;
mod table;

pub use assemble::{AssembleError, assemble};
pub use decode::{
    DecodeError, Instruction, Opcode, decode, guard, is_unguarded, predicates_written, register_written,
};
pub use disassemble::{disassemble, listing};
pub use operand::{Operand, Pred, Reg, Target};
pub use table::*;

/// The size of a scheduling word with the three instructions after it, in bytes.
pub const BUNDLE_SIZE: usize = 32;
