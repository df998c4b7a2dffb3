//! What each instruction means, in IR. Control flow and guards are handled by the caller.

mod atomic;
mod barrier;
mod constant;
mod flags;
mod memory;
mod operands;
mod warp;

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
    /// The word of shared memory that barriers count in, once one does.
    reduction_counter: Option<u32>,
}

impl<'a> Translator<'a> {
    /// Starts a program in `ir`.
    pub fn new(ir: &'a mut Builder, guest: &'a mut dyn GuestState, header: Header, layout: Layout) -> Self {
        ir.reset(layout);
        let registers = Registers::declare(ir);
        Self { ir, guest, header, address: 0, registers, bad_slot: None, reduction_counter: None }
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
            Instruction::Ldc(i) => self.ldc(i),
            Instruction::Ldg(i) => self.ldg(i),
            Instruction::Stg(i) => self.stg(i),
            Instruction::Ldl(i) => self.ldl(i),
            Instruction::Stl(i) => self.stl(i),
            Instruction::Lds(i) => self.lds(i),
            Instruction::Sts(i) => self.sts(i),
            Instruction::Ld(i) => self.ld(i),
            Instruction::St(i) => self.st(i),
            Instruction::Atom(i) => self.atom(i),
            Instruction::AtomCas(i) => self.atom_cas(i),
            Instruction::Red(i) => self.red(i),
            Instruction::Atoms(i) => self.atoms(i),
            Instruction::AtomsCas(i) => self.atoms_cas(i),
            Instruction::Bar(i) => self.bar(i),
            Instruction::B2r(i) => self.b2r(i),
            Instruction::Membar(i) => self.membar(i),
            Instruction::Vote(i) => self.vote(i),
            Instruction::Shfl(i) => self.shfl(i),
            Instruction::Fswzadd(i) => self.fswzadd(i),

            // Scheduling, caches, culling, helper lanes and debugging are the host's own business.
            Instruction::Nop(_)
            | Instruction::Depbar(_)
            | Instruction::Stp(_)
            | Instruction::Cctl(_)
            | Instruction::Cctll(_)
            | Instruction::Cctlt(_)
            | Instruction::VoteVtg(_)
            | Instruction::Sam(_)
            | Instruction::Ram(_)
            | Instruction::Bpt(_)
            | Instruction::Ide(_) => Ok(()),
            Instruction::Lepc(_) => Err(self.unsupported("reading the program counter")),
            Instruction::Rtt(_)
            | Instruction::R2b(_)
            | Instruction::Getcrsptr(_)
            | Instruction::Setcrsptr(_)
            | Instruction::Getlmembase(_)
            | Instruction::Setlmembase(_) => Err(self.unsupported("an instruction of trap handlers")),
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
