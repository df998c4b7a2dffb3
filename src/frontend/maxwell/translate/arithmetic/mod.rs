//! The instructions that compute: moves, integers, logic, floats and conversions.

mod add;
mod bits;
mod compare;
mod convert;
mod denormals;
mod division;
mod flags;
mod float;
mod half;
mod logic;
mod moves;
mod multiply;
mod ranged;
mod recent;
mod shift;
mod special;
mod video;
mod wide;
mod xmad;

pub(in crate::frontend::maxwell) use self::denormals::DenormalModes;
use self::division::RecentDivisions;
pub(super) use self::float::FloatMode;
use self::xmad::RecentProducts;
use super::Translator;
use super::forms::by_form;
use crate::error::Result;
use crate::frontend::maxwell::isa::{Instruction, Reg};
use crate::ir::Type;

/// What arithmetic instructions keep from one to the next.
pub(super) struct State {
    /// The destination of the last addition that set the flags.
    carried_from: Reg,
    products: RecentProducts,
    divisions: RecentDivisions,
    pub denormals: DenormalModes,
}

impl State {
    #[inline(always)]
    pub fn new(denormals: DenormalModes) -> Self {
        Self {
            carried_from: Reg::ZERO,
            products: RecentProducts::default(),
            divisions: RecentDivisions::default(),
            denormals,
        }
    }
}

impl Translator<'_> {
    /// Translates an instruction that computes, and refuses any other.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn compute(&mut self, instruction: Instruction) -> Result<()> {
        match instruction {
            Instruction::Mov(i) => by_form!(self.mov(i)),
            Instruction::Sel(i) => self.sel(i),
            Instruction::P2r(i) => self.p2r(i),
            Instruction::R2p(i) => self.r2p(i),

            Instruction::Iadd(i) => by_form!(self.iadd(i))?,
            Instruction::Iadd3(i) => self.iadd3(i)?,
            Instruction::Iscadd(i) => self.iscadd(i),
            Instruction::Lea(i) => self.lea(i),
            Instruction::Imul(i) => self.imul(i),
            Instruction::Imad(i) => self.imad(i)?,
            Instruction::Imadsp(i) => self.imadsp(i),
            Instruction::Xmad(i) => by_form!(self.xmad(i)),

            Instruction::Lop(i) => by_form!(self.lop(i)),
            Instruction::Lop3(i) => self.lop3(i),
            Instruction::Shl(i) => by_form!(self.shl(i))?,
            Instruction::Shr(i) => by_form!(self.shr(i))?,
            Instruction::Shf(i) => self.shf(i)?,
            Instruction::Bfe(i) => self.bfe(i),
            Instruction::Bfi(i) => self.bfi(i),
            Instruction::Flo(i) => self.flo(i),
            Instruction::Popc(i) => self.popc(i),
            Instruction::Prmt(i) => self.prmt(i),

            Instruction::Imnmx(i) => self.imnmx(i),
            Instruction::Icmp(i) => self.icmp(i),
            Instruction::Iset(i) => self.iset(i),
            Instruction::Isetp(i) => by_form!(self.isetp(i)),
            Instruction::Pset(i) => self.pset(i),
            Instruction::Psetp(i) => self.psetp(i),
            Instruction::Cset(i) => self.cset(i),
            Instruction::Csetp(i) => self.csetp(i),
            Instruction::Fmnmx(i) => self.fmnmx(i),
            Instruction::Fcmp(i) => self.fcmp(i),
            Instruction::Fset(i) => self.fset(i),
            Instruction::Fsetp(i) => self.fsetp(i),
            Instruction::Dmnmx(i) => self.dmnmx(i),
            Instruction::Dset(i) => self.dset(i),
            Instruction::Dsetp(i) => self.dsetp(i),

            Instruction::Fadd(i) => by_form!(self.fadd(i)),
            Instruction::Fmul(i) => by_form!(self.fmul(i)),
            Instruction::Ffma(i) => by_form!(self.ffma(i)),
            Instruction::Dadd(i) => self.dadd(i),
            Instruction::Dmul(i) => self.dmul(i),
            Instruction::Dfma(i) => self.dfma(i),
            Instruction::Mufu(i) => self.mufu(i),
            Instruction::Rro(i) => self.rro(i),
            Instruction::Fchk(i) => self.fchk(i),

            Instruction::Hadd2(i) => self.hadd2(i),
            Instruction::Hmul2(i) => self.hmul2(i),
            Instruction::Hfma2(i) => self.hfma2(i),
            Instruction::Hset2(i) => self.hset2(i),
            Instruction::Hsetp2(i) => self.hsetp2(i),

            Instruction::F2f(i) => self.f2f(i),
            Instruction::F2i(i) => self.f2i(i),
            Instruction::I2f(i) => self.i2f(i),
            Instruction::I2i(i) => self.i2i(i),

            Instruction::Vadd(i) => self.vadd(i),
            Instruction::Vabsdiff(i) => self.vabsdiff(i),
            Instruction::Vabsdiff4(i) => self.vabsdiff4(i),
            Instruction::Vmnmx(i) => self.vmnmx(i),
            Instruction::Vshl(i) => self.vshl(i),
            Instruction::Vshr(i) => self.vshr(i),
            Instruction::Vmad(i) => self.vmad(i),
            Instruction::Vset(i) => self.vset(i),
            Instruction::Vsetp(i) => self.vsetp(i),

            _ => return Err(self.unsupported("this instruction")),
        }
        Ok(())
    }
}

const U32: Type = Type::U32;
const F32: Type = Type::F32;
