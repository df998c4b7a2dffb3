//! What each flow instruction does, in the few terms that the graph needs.

use super::stack::Token;
use crate::frontend::maxwell::isa::{ConditionCode, Instruction, Opcode, Pred, Reg, Target, decode, guard};

/// What a flow instruction does when its condition holds.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Jump(Target),
    /// Jumps to the target plus a register.
    JumpIndexed(Target, Reg),
    Push(Token, Target),
    Call(Target),
    Pop(Token),
}

/// A flow instruction.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub action: Action,
    pub pred: Pred,
    pub flags: ConditionCode,
}

impl Transfer {
    /// Whether instructions with this opcode are flow instructions.
    #[inline]
    pub fn has_opcode(opcode: Opcode) -> bool {
        // A `match` would branch on the opcode, which can't be predicted.
        static IS_FLOW: [bool; Opcode::ALL.len()] = {
            use Opcode::*;
            let mut table = [false; Opcode::ALL.len()];
            let mut flow: &[Opcode] = &[
                Bra, Jmp, Brx, Jmx, Cal, Jcal, Ssy, Pbk, Pcnt, Pret, Pexit, Plongjmp, Sync, Brk, Cont, Ret,
                Exit, Longjmp,
            ];
            while let [opcode, rest @ ..] = flow {
                table[*opcode as usize] = true;
                flow = rest;
            }
            table
        };
        IS_FLOW[opcode as usize]
    }

    /// The meaning of `word`, if it is a flow instruction.
    ///
    /// `.U` lets a warp skip code only if all of its threads may, which one thread can't tell from skipping it alone.
    /// `.LMT`, `.NOINC` and `.KEEPREFCOUNT` concern counters that only the guest's driver sees.
    pub fn of(word: u64) -> Option<Self> {
        Opcode::of(word).filter(|&opcode| Self::has_opcode(opcode))?;
        let guarded = |action, flags| Self { action, pred: guard(word), flags };
        let always = |action| Self { action, pred: Pred::TRUE, flags: ConditionCode::True };
        Some(match decode(word).ok()? {
            Instruction::Bra(i) => guarded(Action::Jump(i.target()), i.condition()),
            Instruction::Jmp(i) => guarded(Action::Jump(i.target()), i.condition()),
            Instruction::Brx(i) => guarded(Action::JumpIndexed(i.target(), i.a()), i.condition()),
            Instruction::Jmx(i) => guarded(Action::JumpIndexed(i.target(), i.a()), i.condition()),
            Instruction::Cal(i) => always(Action::Call(i.target())),
            Instruction::Jcal(i) => always(Action::Call(i.target())),
            Instruction::Ssy(i) => always(Action::Push(Token::Sync, i.target())),
            Instruction::Pbk(i) => always(Action::Push(Token::Break, i.target())),
            Instruction::Pcnt(i) => always(Action::Push(Token::Continue, i.target())),
            Instruction::Pret(i) => always(Action::Push(Token::Return, i.target())),
            Instruction::Pexit(i) => always(Action::Push(Token::Exit, i.target())),
            Instruction::Plongjmp(i) => always(Action::Push(Token::LongJump, i.target())),
            Instruction::Sync(i) => guarded(Action::Pop(Token::Sync), i.condition()),
            Instruction::Brk(i) => guarded(Action::Pop(Token::Break), i.condition()),
            Instruction::Cont(i) => guarded(Action::Pop(Token::Continue), i.condition()),
            Instruction::Ret(i) => guarded(Action::Pop(Token::Return), i.condition()),
            Instruction::Exit(i) => guarded(Action::Pop(Token::Exit), i.condition()),
            Instruction::Longjmp(i) => guarded(Action::Pop(Token::LongJump), i.condition()),
            _ => return None,
        })
    }

    pub fn is_always(&self) -> bool {
        self.pred == Pred::TRUE && self.flags == ConditionCode::True
    }

    /// Whether it is an `EXIT` that always happens.
    pub fn is_plain_exit(&self) -> bool {
        matches!(self.action, Action::Pop(Token::Exit)) && self.is_always()
    }

    pub fn is_never(&self) -> bool {
        self.pred == Pred::FALSE || self.flags == ConditionCode::False
    }
}
