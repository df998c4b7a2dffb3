//! What each instruction means, in IR. Control flow and guards are handled by the caller.

mod arithmetic;
mod atomic;
mod attribute;
mod barrier;
mod constant;
mod forms;
mod fragment;
mod gradient;
mod handle;
mod lookup;
mod memory;
mod operands;
mod revisit;
pub(super) mod state;
mod surface;
mod system;
mod texture;
mod warp;

pub(super) use self::arithmetic::DenormalModes;
use self::constant::Picks;
use self::forms::by_form;
use self::fragment::FragmentState;
use self::gradient::Gradients;
use self::memory::Located;
use self::revisit::Revisits;
use super::header::Header;
use super::isa::Instruction;
use crate::error::{Error, Result};
use crate::guest::GuestState;
use crate::ir::{Builder, Layout, Stage};

/// Translates the instructions of one program.
pub(super) struct Translator<'a> {
    pub ir: &'a mut Builder,
    guest: &'a mut dyn GuestState,
    /// The program header. That of a compute program, which has none, is empty.
    header: Header,
    /// The address of the current instruction.
    pub address: u32,
    arithmetic: arithmetic::State,
    /// The first instruction to name a constant buffer that does not exist.
    bad_slot: Option<u32>,
    /// The constant slot of texture handles, once it has been asked for.
    handle_slot: Option<u8>,
    /// Whether an `ALD` has read an output back.
    has_loaded_outputs: bool,
    fragment: FragmentState,
    gradients: Gradients,
    revisits: Revisits,
    located: Option<Located>,
    picks: Option<Picks>,
    /// The word of shared memory that barriers count in, once one does.
    reduction_counter: Option<u32>,
}

impl<'a> Translator<'a> {
    /// Starts a program in `ir`.
    #[inline(always)]
    pub fn new(
        ir: &'a mut Builder,
        guest: &'a mut dyn GuestState,
        header: Header,
        layout: Layout,
        denormals: DenormalModes,
    ) -> Self {
        ir.reset(layout);
        state::declare(ir);
        Self {
            ir,
            guest,
            header,
            address: 0,
            arithmetic: arithmetic::State::new(denormals),
            bad_slot: None,
            reduction_counter: None,
            handle_slot: None,
            has_loaded_outputs: false,
            fragment: FragmentState::default(),
            gradients: Gradients::default(),
            revisits: Revisits::default(),
            located: None,
            picks: None,
        }
    }

    /// Builds what happens before the first instruction.
    pub fn begin(&mut self) {
        self.clear_clip_distances();
    }

    /// Ends the program, and gives the denormal modes that its instructions asked for.
    pub fn finish(&mut self) -> Result<DenormalModes> {
        self.arithmetic.denormals.declare(self.ir.layout_mut());
        self.revisit();
        match self.bad_slot {
            Some(address) => Err(Error::Unsupported { address, what: "a constant buffer slot above 17" }),
            None => Ok(self.arithmetic.denormals),
        }
    }

    /// Translates one instruction that does not branch.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn instruction(&mut self, instruction: Instruction) -> Result<()> {
        match instruction {
            // Attributes, system registers and geometry
            Instruction::Ald(i) => by_form!(self.ald(i))?,
            Instruction::Ast(i) => by_form!(self.ast(i))?,
            Instruction::Al2p(i) => self.al2p(i)?,
            Instruction::Isberd(i) => self.isberd(i)?,
            Instruction::Out(i) => self.out(i)?,
            Instruction::Ipa(i) => by_form!(self.ipa(i))?,
            Instruction::Pixld(i) => self.pixld(i)?,
            Instruction::Kil(i) => self.kil(i)?,
            Instruction::S2r(i) => self.read_system_register(i.dest(), i.register())?,
            Instruction::Cs2r(i) => self.read_system_register(i.dest(), i.register())?,

            // Textures and surfaces
            Instruction::Tex(i) => self.tex(i)?,
            Instruction::Texs(i) => self.texs(i)?,
            Instruction::Tld(i) => self.tld(i)?,
            Instruction::Tlds(i) => self.tlds(i)?,
            Instruction::Tld4(i) => self.tld4(i)?,
            Instruction::Tld4s(i) => self.tld4s(i)?,
            Instruction::Txd(i) => self.txd(i)?,
            Instruction::Tmml(i) => self.tmml(i)?,
            Instruction::Txq(i) => self.txq(i)?,
            Instruction::Suld(i) => self.suld(i)?,
            Instruction::Sust(i) => self.sust(i)?,
            Instruction::Sured(i) => self.sured(i)?,
            Instruction::Suatom(i) => self.suatom(i)?,
            Instruction::SuatomCas(i) => self.suatom_cas(i)?,
            Instruction::Txa(_) => {
                return Err(self.unsupported("TXA, which reads coverage samples that hosts lack"));
            }

            // Memory, barriers and warps
            Instruction::Ldc(i) => self.ldc(i)?,
            Instruction::Ldg(i) => self.ldg(i)?,
            Instruction::Stg(i) => self.stg(i)?,
            Instruction::Ldl(i) => self.ldl(i)?,
            Instruction::Stl(i) => self.stl(i)?,
            Instruction::Lds(i) => self.lds(i)?,
            Instruction::Sts(i) => self.sts(i)?,
            Instruction::Ld(i) => self.ld(i)?,
            Instruction::St(i) => self.st(i)?,
            Instruction::Atom(i) => self.atom(i)?,
            Instruction::AtomCas(i) => self.atom_cas(i)?,
            Instruction::Red(i) => self.red(i)?,
            Instruction::Atoms(i) => self.atoms(i)?,
            Instruction::AtomsCas(i) => self.atoms_cas(i)?,
            Instruction::Bar(i) => self.bar(i)?,
            Instruction::B2r(i) => self.b2r(i)?,
            Instruction::Membar(i) => self.membar(i)?,
            Instruction::Vote(i) => self.vote(i)?,
            Instruction::Shfl(i) => self.shfl(i)?,
            Instruction::Fswzadd(i) => self.fswzadd(i)?,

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
            | Instruction::Ide(_) => {}
            Instruction::Lepc(_) => return Err(self.unsupported("reading the program counter")),
            Instruction::Rtt(_)
            | Instruction::R2b(_)
            | Instruction::Getcrsptr(_)
            | Instruction::Setcrsptr(_)
            | Instruction::Getlmembase(_)
            | Instruction::Setlmembase(_) => return Err(self.unsupported("an instruction of trap handlers")),

            _ => self.compute(instruction)?,
        }
        Ok(())
    }

    /// Builds what happens at `EXIT`, before the program returns.
    pub fn exit(&mut self) -> Result<()> {
        if self.stage() == Stage::Fragment {
            self.store_fragment_outputs();
        }
        Ok(())
    }

    fn stage(&self) -> Stage {
        self.ir.layout().stage
    }

    /// The error for a current instruction that asks for `what`.
    #[cold]
    pub fn unsupported(&self, what: &'static str) -> Error {
        Error::Unsupported { address: self.address, what }
    }
}
