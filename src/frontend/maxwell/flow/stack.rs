//! States of the guest's control-flow stack. Equal stacks are stored once, so comparing them is comparing numbers.

use hashbrown::HashMap;

use super::graph::NodeId;
use crate::limits::Limit;

/// Which instruction takes an entry off the stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Token {
    Sync,
    Break,
    Continue,
    Return,
    Exit,
    LongJump,
}

const TOKENS: usize = Token::LongJump as usize + 1;

/// A state of the stack, named by its top entry.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Stack(u32);

impl Stack {
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    pub target: u32,
    pub below: Stack,
    /// A node that pushes it.
    pub pusher: Option<NodeId>,
    depth: u32,
    /// The nearest entry of each kind, this one included.
    nearest: [Stack; TOKENS],
}

#[derive(Debug, Default)]
pub struct Stacks {
    entries: Vec<Entry>,
    interned: HashMap<(Stack, Token, u32), Stack>,
}

impl Stacks {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.entries.push(Entry::default());
        self.interned.clear();
    }

    pub fn top(&mut self, stack: Stack) -> &mut Entry {
        &mut self.entries[stack.0 as usize]
    }

    pub fn push(&mut self, below: Stack, token: Token, target: u32) -> Result<Stack, Limit> {
        let Entry { depth, mut nearest, .. } = *self.top(below);
        Limit::StackDepth.check(depth as usize + 1)?;
        Ok(*self.interned.entry((below, token, target)).or_insert_with(|| {
            let pushed = Stack(self.entries.len() as u32);
            nearest[token as usize] = pushed;
            self.entries.push(Entry { target, below, pusher: None, depth: depth + 1, nearest });
            pushed
        }))
    }

    /// The stack as it was when its nearest entry of this kind was on top. A pop drops the entries above that too.
    pub fn nearest(&self, stack: Stack, token: Token) -> Option<Stack> {
        Some(self.entries[stack.0 as usize].nearest[token as usize]).filter(|&found| found != Stack::EMPTY)
    }
}
