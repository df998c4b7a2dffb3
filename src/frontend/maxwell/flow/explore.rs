//! Builds the graph by following every path from the entry.
//!
//! A node stands for an address and a state of the stack, so the targets of `SYNC`, `BRK` and `RET` are known, and a
//! subroutine gets nodes of its own for each call.

use std::ops::Range;

use bitvec::vec::BitVec;
use hashbrown::HashMap;

use super::branch_table::{self, Stretch, Trace};
use super::graph::{End, Graph, NodeId, Test};
use super::stack::{Stack, Stacks, Token};
use super::transfer::{Action, Transfer};
use crate::error::{Error, Result};
use crate::frontend::maxwell::code::{
    Code, WORD_SIZE, instruction_after, instruction_at, is_aligned, word_end, word_index,
};
use crate::frontend::maxwell::isa::{BUNDLE_SIZE, Opcode, Reg, Target};
use crate::guest::GuestState;
use crate::ir::ConstantAddress;
use crate::limits::Limit;

/// How many jumps to jumps an edge is led past.
const MOST_HOPS: usize = 4;

/// The bytes of code for which one node is remembered to run through them.
const SPAN_SIZE: u32 = 32 * BUNDLE_SIZE as u32;

/// A node of guest code, and how it was found.
#[derive(Clone, Copy, Debug)]
struct Visit {
    node: NodeId,
    stack: Stack,
    /// The visit that first led here.
    from: Option<u32>,
    /// The entry whose pop leads here, and the one that the node pushes.
    popped: Stack,
    pushed: Stack,
}

/// The memory of the walk.
#[derive(Debug, Default)]
pub struct Explorer {
    stacks: Stacks,
    visits: Vec<Visit>,
    visit_at: HashMap<(u32, Stack), u32>,
    /// By word: whether a node starts there.
    starts: BitVec,
    /// By span: a node that has been found to run into it.
    scanned_by: Vec<NodeId>,
    /// What an indirect branch takes: the path to it, what is known there, and each key with its target.
    path: Vec<Stretch>,
    trace: Trace,
    cases: Vec<(u32, NodeId)>,
}

impl Explorer {
    /// Fills the empty `graph`, and gives the address just past the furthest word that it depends on.
    /// `first_end` is what [`first_end`] gives.
    pub fn run(
        &mut self,
        graph: &mut Graph,
        code: &mut Code,
        guest: &mut dyn GuestState,
        first_end: u32,
    ) -> Result<usize> {
        self.stacks.clear();
        self.visits.clear();
        self.visit_at.clear();
        self.starts.clear();

        let mut walk =
            Walk { memory: self, graph, code, guest, first_end, current: None, furthest: 0, work: 0 };
        walk.graph.entry = walk.node_at(instruction_at(0), Stack::EMPTY, Stack::EMPTY)?;
        let mut next = 0;
        while let Some(&visit) = walk.memory.visits.get(next) {
            walk.current = Some(next as u32);
            walk.expand(visit)?;
            next += 1;
        }
        let furthest = walk.furthest;
        self.cut_overlaps(graph)?;
        self.link_pushes(graph);
        Ok(word_end(furthest))
    }

    /// Ends each node where another with the same stack starts inside it, and notes who is left to push each entry.
    fn cut_overlaps(&mut self, graph: &mut Graph) -> Result<(), Limit> {
        let mut instructions = 0;
        for visit in &self.visits {
            let node = &mut graph[visit.node];
            let first = word_index(node.code.start) + 1;
            let inside = self.starts.get(first..self.starts.len().min(word_index(node.code.end) + 1));
            let mut starts =
                inside.unwrap_or_default().iter_ones().map(|word| WORD_SIZE * (first + word) as u32);
            match starts.find_map(|address| Some((address, *self.visit_at.get(&(address, visit.stack))?))) {
                Some((address, next)) => {
                    (node.code.end, node.end) = (address, End::Goto(self.visits[next as usize].node));
                }
                None if visit.pushed != Stack::EMPTY => {
                    self.stacks.top(visit.pushed).pusher = Some(visit.node)
                }
                None => {}
            }
            instructions += count_instructions(&node.code);
            Limit::GuestInstructions.check(instructions)?;
        }
        Ok(())
    }

    fn link_pushes(&mut self, graph: &mut Graph) {
        for visit in &self.visits {
            let node = &mut graph[visit.node];
            node.pushed_by = self.stacks.top(visit.popped).pusher;
            node.within = self.stacks.top(visit.stack).pusher;
        }
    }
}

/// The address of the program's first word that is no plain instruction.
pub fn first_end(code: &mut Code, guest: &mut dyn GuestState) -> Result<u32> {
    let mut address = instruction_at(0);
    loop {
        code.fetch(guest, address)?;
        address = match code.find(address..Limit::CodeSize.maximum() as u32, ends_node) {
            Ok(found) => return Ok(found),
            Err(next) => next,
        };
    }
}

#[inline]
fn ends_node(word: u64) -> bool {
    Opcode::of(word).is_none_or(Transfer::has_opcode)
}

/// The instructions in a range of code, about.
pub fn count_instructions(code: &Range<u32>) -> usize {
    3 * code.len() / BUNDLE_SIZE + 1
}

struct Walk<'a> {
    memory: &'a mut Explorer,
    graph: &'a mut Graph,
    code: &'a mut Code,
    guest: &'a mut dyn GuestState,
    first_end: u32,
    /// The visit that is being expanded.
    current: Option<u32>,
    furthest: u32,
    /// The instructions and table entries that indirect branches have cost.
    work: usize,
}

impl Walk<'_> {
    /// Finds where a node ends and what follows it.
    fn expand(&mut self, Visit { node, stack, .. }: Visit) -> Result<()> {
        let start = self.graph[node].code.start;
        let address = self.scan(node, start)?;
        self.graph[node].code.end = address;
        let Some(transfer) = self.transfer_at(address)? else {
            return Err(Error::InvalidInstruction { address, word: self.code.word(address) });
        };
        let after = instruction_after(address);
        let taken = match transfer.action {
            _ if transfer.is_never() => Some(self.follow(after, stack, Stack::EMPTY)?),
            // The search gets a node of its own, so that it is built once however many nodes run into it.
            Action::JumpIndexed(..) if start != address => {
                self.graph[node].end = End::Goto(self.node_at(address, stack, Stack::EMPTY)?);
                return Ok(());
            }
            Action::JumpIndexed(target, register) => Some(self.search(address, target, register, stack)?),
            Action::Jump(target) => {
                let target = self.resolve(address, target, 0)?;
                Some(self.follow(target, stack, Stack::EMPTY)?)
            }
            Action::Push(token, target) => {
                let target = self.resolve(address, target, 0)?;
                Some(self.push(stack, token, target, after)?)
            }
            Action::Call(target) => {
                let target = self.resolve(address, target, 0)?;
                Some(self.push(stack, Token::Return, after, target)?)
            }
            Action::Pop(token) => self.pop(address, stack, token)?,
        };
        self.graph[node].end = if transfer.is_always() || transfer.is_never() {
            taken.map_or(End::Exit { is_early: false }, End::Goto)
        } else {
            let taken = taken.map_or_else(|| self.graph.add(address, End::Exit { is_early: true }), Ok)?;
            let test = Test::Guest { address, pred: transfer.pred, flags: transfer.flags };
            End::branch(test, taken, self.follow(after, stack, Stack::EMPTY)?)
        };
        Ok(())
    }

    /// The address of the first word from `start` on that is no plain instruction.
    ///
    /// Each span of code remembers a node that runs through it, so that many entries to one stretch cost no more.
    fn scan(&mut self, node: NodeId, start: u32) -> Result<u32> {
        if start <= self.first_end {
            return Ok(self.first_end);
        }
        let mut address = start;
        loop {
            self.code.fetch(self.guest, address)?;
            let span = address / SPAN_SIZE + 1;
            address = match self.code.find(address..span * SPAN_SIZE, ends_node) {
                Ok(found) => return Ok(found),
                Err(next) => next,
            };
            let scanned_by = &mut self.memory.scanned_by;
            scanned_by.resize(scanned_by.len().max(span as usize + 1), NodeId::default());
            let earlier = std::mem::replace(&mut scanned_by[span as usize], node);
            if let Some(earlier) = self.graph.get(earlier).filter(|other| other.code.contains(&address)) {
                return Ok(earlier.code.end);
            }
        }
    }

    fn transfer_at(&mut self, address: u32) -> Result<Option<Transfer>> {
        let word = self.code.fetch(self.guest, address)?;
        self.furthest = self.furthest.max(address);
        Ok(Transfer::of(word))
    }

    /// The instruction that the one at `address` names by `target`, with `displacement` added.
    fn resolve(&mut self, address: u32, target: Target, displacement: u32) -> Result<u32> {
        let missing = |what| Error::MissingGuestState { address, what };
        let is_absolute =
            matches!(Opcode::of(self.code.word(address)), Some(Opcode::Jmp | Opcode::Jmx | Opcode::Jcal));
        let value = match target {
            Target::Relative(offset) => offset as u32,
            Target::Absolute(target) => target,
            Target::Constant { slot, offset } => (self.guest.constant_word(ConstantAddress { slot, offset }))
                .ok_or(missing("the constant that holds a branch target"))?,
        };
        let origin = if is_absolute {
            let start =
                self.guest.code_address().ok_or(missing("the program's address, for an absolute jump"))?;
            start.wrapping_add(self.code.header_size() as u32).wrapping_neg()
        } else {
            word_end(address) as u32
        };
        let target = origin.wrapping_add(value).wrapping_add(displacement);
        if !is_aligned(target) || target.cast_signed() < 0 {
            return Err(Error::Unsupported { address, what: "a branch to no instruction of the program" });
        }
        Ok(instruction_at(target))
    }

    /// Pushes `target`, and gives the node at `next`.
    fn push(&mut self, stack: Stack, token: Token, target: u32, next: u32) -> Result<NodeId> {
        let pushed = self.memory.stacks.push(stack, token, target)?;
        if let Some(current) = self.current {
            self.memory.visits[current as usize].pushed = pushed;
        }
        self.follow(next, pushed, Stack::EMPTY)
    }

    /// The node that a pop leads to, or `None` if it ends the thread.
    fn pop(&mut self, address: u32, stack: Stack, token: Token) -> Result<Option<NodeId>> {
        let what = match (self.memory.stacks.nearest(stack, token), token) {
            (Some(popped), _) => {
                let entry = *self.memory.stacks.top(popped);
                return self.follow(entry.target, entry.below, popped).map(Some);
            }
            (None, Token::Exit | Token::Return) => return Ok(None),
            (None, Token::Sync) => "a SYNC with no SSY before it",
            (None, Token::Break) => "a BRK with no PBK before it",
            (None, Token::Continue) => "a CONT with no PCNT before it",
            (None, Token::LongJump) => "a LONGJMP with no PLONGJMP before it",
        };
        Err(Error::Unsupported { address, what })
    }

    /// The node that an edge to `address` leads to, past jumps and pops that always happen.
    fn follow(&mut self, mut address: u32, mut stack: Stack, mut popped: Stack) -> Result<NodeId> {
        for _ in 0..MOST_HOPS {
            match self.transfer_at(address)?.filter(Transfer::is_always).map(|transfer| transfer.action) {
                Some(Action::Jump(target)) => address = self.resolve(address, target, 0)?,
                Some(Action::Pop(token)) => {
                    let Some(nearest) = self.memory.stacks.nearest(stack, token) else { break };
                    let entry = self.memory.stacks.top(nearest);
                    (address, stack, popped) = (entry.target, entry.below, nearest);
                }
                _ => break,
            }
        }
        self.node_at(address, stack, popped)
    }

    fn node_at(&mut self, address: u32, stack: Stack, popped: Stack) -> Result<NodeId> {
        self.code.fetch(self.guest, address)?;
        let Explorer { visits, visit_at, starts, .. } = self.memory;
        let index = *visit_at.entry((address, stack)).or_insert(visits.len() as u32) as usize;
        if index == visits.len() {
            let node = self.graph.add(address, End::Exit { is_early: false })?;
            visits.push(Visit { node, stack, from: self.current, popped, pushed: Stack::EMPTY });
            let word = word_index(address);
            if word >= starts.len() {
                starts.resize((word + 1).next_multiple_of(256), false);
            }
            starts.set(word, true);
        } else if popped != Stack::EMPTY {
            visits[index].popped = popped;
        }
        Ok(visits[index].node)
    }

    /// Builds the search by which the indirect branch at `address` finds its target.
    #[cold]
    fn search(&mut self, address: u32, target: Target, register: Reg, stack: Stack) -> Result<NodeId> {
        let (target, table) = match target {
            Target::Constant { slot, offset } => {
                (Target::Relative(0), Some(ConstantAddress { slot, offset }))
            }
            _ => (target, None),
        };
        self.find_path();
        let Explorer { path, trace, cases, .. } = &mut *self.memory;
        cases.clear();
        let table = trace
            .find_table(self.code, path, register, table)
            .ok_or(Error::Unsupported { address, what: "an indirect branch whose table can't be found" })?;
        Limit::BranchTable.check(table.length.unwrap_or(0))?;

        for position in 0..table.length.unwrap_or(Limit::BranchTable.maximum()) {
            let missing = Error::MissingGuestState { address, what: "the table of an indirect branch" };
            let case = table.entry(position, self.guest).ok_or(missing).and_then(|(key, displacement)| {
                let target = self.resolve(address, target, displacement)?;
                self.code.fetch(self.guest, target)?;
                Ok((key, displacement, target))
            });
            match case {
                // With no bound on the index, the table ends where its entries stop making sense.
                Err(_) | Ok((_, 0, _)) if table.length.is_none() && position > 0 => break,
                case => {
                    let (key, _, target) = case?;
                    let node = self.follow(target, stack, Stack::EMPTY)?;
                    self.memory.cases.push((key, node));
                }
            }
        }
        let Explorer { path, cases, .. } = &mut *self.memory;
        self.work += cases.len() + path.len() + branch_table::MOST_TRACED;
        Limit::Instructions.check(self.work)?;
        cases.sort_unstable_by_key(|&(key, _)| key);
        cases.dedup_by_key(|&mut (_, node)| node);
        Ok(self.graph.add_search(cases, |bound| Test::RegisterBelow(register, bound))?)
    }

    /// Notes the end of the path by which the current node was found.
    fn find_path(&mut self) {
        let Explorer { path, visits, .. } = &mut *self.memory;
        path.clear();
        let visit = |index: u32| visits[index as usize];
        let visits = std::iter::successors(self.current.map(visit), |later| later.from.map(visit));
        let mut next = None;
        for Visit { node, .. } in visits.take(branch_table::MOST_TRACED) {
            let outcome = match self.graph[node].end {
                End::Branch(test, [taken, _]) => Some((test, Some(taken) == next)),
                _ => None,
            };
            path.push(Stretch { code: self.graph[node].code.clone(), outcome });
            next = Some(node);
        }
    }
}
