//! Random Maxwell control flow, irreducible too, and a plain walk of it with the guest's stack.
//!
//! Each thread has a word of coins that its branches toss, and hashes the marks that it passes.

use std::fmt::Write;

use crate::Choices;
use crate::guest::{Guest, address_of};

/// The steps after which a walk gives up.
const PATIENCE: usize = 2000;
/// The registers from `R0` up that marks are hashed into.
pub const HASHES: usize = 4;
const PROLOGUE: &str =
    "S2R R8, SR_TID.X; SHL R8, R8, 4; IADD R10.CC, R8, c[0x0][0x0]; IADD.X R11, RZ, c[0x0][0x4]
    LDG.E.128 R0, [R10]; MOV R4, R0; ISETP.NE.AND P0, PT, RZ, RZ, PT; IADD RZ.CC, RZ, RZ\n";

type Label = usize;

/// What an entry of the stack is for.
#[derive(Clone, Copy, PartialEq, Debug)]
enum Token {
    Sync,
    Break,
    Continue,
    Return,
}

impl Token {
    /// The mnemonics that push and that pop it.
    fn mnemonics(self) -> [&'static str; 2] {
        match self {
            Self::Sync => ["SSY", "SYNC"],
            Self::Break => ["PBK", "BRK"],
            Self::Continue => ["PCNT", "CONT"],
            Self::Return => ["PRET", "RET"],
        }
    }
}

/// What `P0` and the zero flag must be for a step to run.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
struct Guard {
    predicate: Option<bool>,
    is_zero: Option<bool>,
}

#[derive(Clone, Debug)]
enum Step {
    Label(Label),
    /// Hashes the step's position into a register.
    Mark(usize),
    /// Tosses a coin into `P0`.
    Toss,
    /// Tosses a coin into the zero flag.
    TossFlag,
    Store,
    Branch(Label),
    /// Picks a target by the next coins, through a table.
    Switch(Vec<Label>),
    Push(Token, Label),
    Pop(Token),
    Call(Label),
    Exit,
}

/// A kernel of random control flow. Each thread reads and writes [`HASHES`] words of the buffer at `c[0][0]`.
#[derive(Clone, Debug)]
pub struct Flow {
    steps: Vec<(Guard, Step)>,
    labels: usize,
    /// Whether it has branches that ignore the stack, for which a compiler may refuse it.
    pub is_wild: bool,
}

struct Generator<'a> {
    choices: &'a mut Choices,
    flow: Flow,
    /// The subroutines that can be called from here, which rules recursion out.
    callable: Vec<Label>,
}

impl Generator<'_> {
    fn label(&mut self) -> Label {
        self.flow.labels += 1;
        self.flow.labels - 1
    }

    fn add(&mut self, step: Step) {
        self.flow.steps.push((Guard::default(), step));
    }

    /// A guard that fails once the coins are spent, if the step must not repeat for ever.
    fn guard(&mut self, goes_back: bool) -> Guard {
        let side = goes_back || self.choices.one_in(2);
        let (by_predicate, by_flag) =
            self.choices.pick(&[(true, false), (true, false), (false, true), (true, true)]);
        if goes_back || !self.choices.one_in(4) {
            self.add(if by_predicate { Step::Toss } else { Step::TossFlag });
        }
        Guard { predicate: by_predicate.then_some(side), is_zero: by_flag.then_some(!side) }
    }

    /// Blocks that branch among themselves in any way, and leave through the tokens on `stack`.
    fn region(&mut self, stack: &[Token]) {
        let blocks = 1 + self.choices.below(if stack.len() < 2 { 8 } else { 3 });
        let labels: Vec<_> = (0..=blocks).map(|_| self.label()).collect();
        for block in 0..blocks {
            self.add(Step::Label(labels[block]));
            let (register, predicate) =
                (self.choices.below(HASHES), self.choices.pick(&[None, None, Some(true)]));
            self.flow.steps.push((Guard { predicate, is_zero: None }, Step::Mark(register)));
            self.block_end(&labels, block, stack);
        }
        self.add(Step::Label(labels[blocks]));
    }

    fn block_end(&mut self, labels: &[Label], block: usize, stack: &[Token]) {
        let ahead = &labels[block + 1..];
        let (guard, step) = match self.choices.below(20) {
            0 | 1 => return,
            2..5 => (self.guard(false), Step::Branch(self.choices.pick(ahead))),
            5..8 => (self.guard(true), Step::Branch(self.choices.pick(&labels[..=block]))),
            8 => (Guard::default(), Step::Branch(self.choices.pick(ahead))),
            9 => {
                let others: Vec<_> =
                    (0..1 + self.choices.below(4)).map(|_| self.choices.pick(labels)).collect();
                (Guard::default(), Step::Switch([vec![self.choices.pick(ahead)], others].concat()))
            }
            10..13 if !stack.is_empty() => (self.guard(false), Step::Pop(self.choices.pick(stack))),
            13..17 if stack.len() < 4 => return self.construct(stack, ahead),
            17 if !self.callable.is_empty() => {
                (Guard::default(), Step::Call(self.choices.pick(&self.callable)))
            }
            18 if self.flow.is_wild => (self.guard(true), Step::Branch(self.choices.below(self.flow.labels))),
            19 if self.choices.one_in(2) => {
                let guard = self.guard(false);
                self.add(Step::Store);
                (guard, Step::Exit)
            }
            _ => (Guard { is_zero: None, ..self.guard(false) }, Step::Store),
        };
        self.flow.steps.push((guard, step));
    }

    /// A region under a new token, whose target is any block ahead.
    fn construct(&mut self, stack: &[Token], ahead: &[Label]) {
        let token =
            self.choices.pick(&[Token::Sync, Token::Sync, Token::Break, Token::Continue, Token::Return]);
        let target = self.choices.pick(&[ahead[0], ahead[0], ahead[ahead.len() - 1]]);
        if token != Token::Continue {
            self.add(Step::Push(token, target));
            self.region(&[stack, &[token]].concat());
            return self.add(Step::Pop(token));
        }
        let head = self.label();
        self.add(Step::Push(Token::Break, target));
        self.add(Step::Label(head));
        self.add(Step::Push(token, head));
        self.add(Step::Toss);
        self.flow.steps.push((Guard { predicate: Some(false), is_zero: None }, Step::Pop(Token::Break)));
        self.region(&[stack, &[Token::Break, token]].concat());
        self.add(Step::Pop(token));
    }
}

impl Flow {
    /// Up to two subroutines and a main program.
    pub fn new(choices: &mut Choices) -> Self {
        let flow = Self { steps: Vec::new(), labels: 0, is_wild: choices.one_in(8) };
        let mut generator = Generator { choices, flow, callable: Vec::new() };
        let mut subroutines = Vec::new();
        for _ in 0..generator.choices.below(3) {
            let entry = generator.label();
            generator.add(Step::Label(entry));
            generator.region(&[Token::Return]);
            generator.add(Step::Pop(Token::Return));
            generator.callable.push(entry);
            subroutines.append(&mut generator.flow.steps);
        }
        generator.region(&[]);
        generator.add(Step::Store);
        generator.add(Step::Exit);
        generator.flow.steps.append(&mut subroutines);
        generator.flow
    }

    /// The kernel, with the tables of its switches.
    pub fn guest(&self) -> Guest {
        let address = |text: &str| address_of(text.matches([';', '\n']).count());
        let (mut text, mut table, mut addresses) = (PROLOGUE.to_owned(), Vec::new(), vec![0; self.labels]);
        for (position, (guard, step)) in self.steps.iter().enumerate() {
            let at = guard.predicate.map_or("", |side| if side { "@P0" } else { "@!P0" });
            let flag = guard.is_zero.map_or("", |is_zero| if is_zero { "CC.EQ" } else { "CC.NE" });
            let line = match step {
                Step::Label(label) => {
                    addresses[*label] = address(&text) as u32;
                    write!(text, "l{label}: ").expect("a string takes any text");
                    continue;
                }
                Step::Mark(register) => format!(
                    "{at} ISCADD R{register}, R{register}, R{register}, 5; {at} IADD R{register}, R{register}, {position}"
                ),
                Step::Toss => "LOP.AND R5, R4, 1; ISETP.NE.AND P0, PT, R5, RZ, PT; SHR.U32 R4, R4, 1".into(),
                Step::TossFlag => "LOP.AND R5, R4, 1; IADD RZ.CC, R5, RZ; SHR.U32 R4, R4, 1".into(),
                Step::Store => format!("{at} STG.E.128 [R10], R0"),
                Step::Branch(label) => {
                    format!("{at} BRA {flag}{} l{label}", if flag.is_empty() { "" } else { "," })
                }
                Step::Switch(labels) => {
                    let (last, offset) = (labels.len() - 1, 4 * table.len());
                    table.extend(labels);
                    text += &format!("LOP.AND R5, R4, 7; SHR.U32 R4, R4, 3; IMNMX.U32 R5, R5, {last}, PT\n");
                    text += &format!("SHL R5, R5, 2; LDC R5, c[0x1][R5+{offset:#x}]\n");
                    format!("BRX R5 -{:#x}", address(&text) + 8)
                }
                Step::Push(token, label) => format!("{} l{label}", token.mnemonics()[0]),
                Step::Pop(token) => format!("{at} {} {flag}", token.mnemonics()[1]),
                Step::Call(label) => format!("CAL l{label}"),
                Step::Exit => format!("{at} EXIT {flag}"),
            };
            text += &(line + "\n");
        }
        let constants = table.iter().flat_map(|&label: &Label| addresses[label].to_le_bytes()).collect();
        Guest { constants, ..Guest::kernel(&text) }
    }

    /// What a thread leaves in its words, the first of which holds its coins. `None` if it never exits.
    pub fn walk(&self, words: [u32; HASHES]) -> Option<[u32; HASHES]> {
        let find = |label| {
            self.steps.iter().position(|(_, step)| matches!(step, Step::Label(other) if *other == label))
        };
        let (mut stored, mut hashes, mut coins) = (words, words, words[0]);
        let mut toss = |count: u32| {
            let tossed = coins % (1 << count);
            coins >>= count;
            tossed as usize
        };
        let (mut predicate, mut is_zero, mut stack, mut next) = (false, true, Vec::new(), 0);
        for _ in 0..PATIENCE {
            let (position, (guard, step)) = (next, &self.steps[next]);
            next += 1;
            if guard.predicate == Some(!predicate) || guard.is_zero == Some(!is_zero) {
                continue;
            }
            match *step {
                Step::Label(_) => {}
                Step::Mark(register) => {
                    hashes[register] = hashes[register].wrapping_mul(33).wrapping_add(position as u32)
                }
                Step::Toss => predicate = toss(1) == 1,
                Step::TossFlag => is_zero = toss(1) == 0,
                Step::Store => stored = hashes,
                Step::Branch(label) => next = find(label)?,
                Step::Switch(ref labels) => next = find(labels[toss(3).min(labels.len() - 1)])?,
                Step::Push(token, label) => stack.push((token, find(label)?)),
                Step::Pop(token) => {
                    let depth = stack.iter().rposition(|&(other, _)| other == token)?;
                    next = stack[depth].1;
                    stack.truncate(depth);
                }
                Step::Call(label) => {
                    stack.push((Token::Return, next));
                    next = find(label)?;
                }
                Step::Exit => return Some(stored),
            }
        }
        None
    }
}
