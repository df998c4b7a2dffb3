//! From branches and a control-flow stack to nested `if`s, blocks and loops.
//!
//! 1. [`explore`] walks the code and builds a graph with a node for each address and state of the stack.
//! 2. [`loops`] orders the nodes and finds the loops. [`irreducible`] gives one entry to those that have several.
//! 3. [`tree`] decides in which construct each node stands, and so where threads reconverge.
//! 4. [`structure`] writes the tree out as a list of [`Step`]s.
//!
//! None of them recurses, and each takes time in proportion to the graph.

mod branch_table;
mod explore;
mod graph;
mod irreducible;
mod loops;
mod stack;
mod structure;
mod transfer;
mod tree;

use self::explore::Explorer;
use self::graph::Graph;
pub use self::graph::Test;
use self::irreducible::Dispatchers;
use self::loops::Loops;
use self::structure::Structurer;
pub use self::structure::{Condition, Step};
use self::transfer::Transfer;
use self::tree::Tree;
use super::code::{Code, instruction_at, word_end};
use crate::error::Result;
use crate::guest::GuestState;
use crate::limits::Limit;

/// A program's control flow.
#[derive(Clone, Copy, Debug)]
pub struct Structured<'a> {
    pub steps: &'a [Step],
    /// The address just past the furthest word that matters.
    pub code_end: usize,
}

/// The memory that flow analysis works in.
#[derive(Debug, Default)]
pub struct Flow {
    graph: Graph,
    explorer: Explorer,
    loops: Loops,
    dispatchers: Dispatchers,
    tree: Tree,
    structurer: Structurer,
    straight: [Step; 2],
}

impl Flow {
    /// The size of the last program's graph.
    pub fn nodes(&self) -> usize {
        self.graph.ids().len()
    }

    /// Reads as much of `code` as can be reached, and structures it.
    pub fn analyze(&mut self, code: &mut Code, guest: &mut dyn GuestState) -> Result<Structured<'_>> {
        let Self { graph, explorer, loops, dispatchers, tree, structurer, straight } = self;
        graph.clear();
        let (start, end) = (instruction_at(0), explore::first_end(code, guest)?);
        // Half of all shaders have no branch, and need no graph.
        if Transfer::of(code.word(end)).is_some_and(|transfer| transfer.is_plain_exit()) {
            Limit::GuestInstructions.check(explore::count_instructions(&(start..end)))?;
            *straight = [Step::Code { start, end }, Step::Exit(end)];
            return Ok(Structured { steps: straight, code_end: word_end(end) });
        }
        let code_end = explorer.run(graph, code, guest, end)?;
        loops.find(graph)?;
        if loops.is_irreducible() {
            dispatchers.add(graph, loops)?;
            loops.find(graph)?;
        }
        tree.build(graph, loops)?;
        Ok(Structured { steps: structurer.run(graph, tree), code_end })
    }
}
