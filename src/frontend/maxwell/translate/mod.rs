//! What each instruction means, in IR. Control flow and guards are handled by the caller.

mod flags;
mod operands;

use self::operands::Registers;
use super::header::Header;
use super::isa::Instruction;
use crate::error::{Error, Result};
use crate::guest::GuestState;
use crate::ir::{Builder, Layout};

/// Translates the instructions of one program.
pub(super) struct Translator<'a> {
    pub ir: &'a mut Builder,
    guest: &'a mut dyn GuestState,
    /// The program header. That of a compute program, which has none, is empty.
    header: Header,
    /// The address of the current instruction.
    pub address: u32,
    registers: Registers,
    /// The first instruction to name a constant buffer that does not exist.
    bad_slot: Option<u32>,
}

impl<'a> Translator<'a> {
    /// Starts a program in `ir`.
    pub fn new(ir: &'a mut Builder, guest: &'a mut dyn GuestState, header: Header, layout: Layout) -> Self {
        ir.reset(layout);
        let registers = Registers::declare(ir);
        Self { ir, guest, header, address: 0, registers, bad_slot: None }
    }

    /// Ends the program.
    pub fn finish(self) -> Result<()> {
        match self.bad_slot {
            Some(address) => Err(Error::Unsupported { address, what: "a constant buffer slot above 17" }),
            None => Ok(()),
        }
    }

    /// Translates one instruction that does not branch.
    pub fn instruction(&mut self, instruction: Instruction) -> Result<()> {
        match instruction {
            // Moves, integers and logic

            // Floats, halves, doubles and conversions

            // Attributes, system registers and geometry

            // Textures and surfaces

            // Memory, barriers and warps
            _ => Err(self.unsupported("this instruction")),
        }
    }

    /// Builds what happens at `EXIT`, before the program returns.
    pub fn exit(&mut self) -> Result<()> {
        Ok(())
    }

    /// The error for a current instruction that asks for `what`.
    #[cold]
    pub fn unsupported(&self, what: &'static str) -> Error {
        Error::Unsupported { address: self.address, what }
    }
}
