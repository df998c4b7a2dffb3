//! What is worked out once about a program's control flow.

use crate::ir::{Program, VerifyError};

/// A verified program, with the tables that running it takes.
pub(super) struct Plan<'a> {
    pub program: &'a Program,
    /// For each instruction that an edge starts from, the operand that phis take for that edge.
    pub edges: Vec<usize>,
    /// For each marker that begins a part of a construct, the marker that ends that part.
    pub ends: Vec<usize>,
}

impl<'a> Plan<'a> {
    pub fn new(program: &'a Program) -> Result<Self, VerifyError> {
        let edges = program.verified_edges()?;
        let mut ends = vec![0; edges.len()];
        let mut open = Vec::new();
        for (value, inst) in program.body() {
            if let Some(start) = inst.opcode.ends_part().then(|| open.pop()).flatten() {
                ends[start] = value.index();
            }
            open.extend(inst.opcode.begins_part().then_some(value.index()));
        }
        Ok(Self { program, edges, ends })
    }
}
