//! The control-flow graph.

use std::ops::{Index, IndexMut, Range};

use slotmap::SlotMap;

use crate::frontend::maxwell::isa::{ConditionCode, Pred, Reg};
use crate::limits::Limit;

slotmap::new_key_type! {
    /// A node. It stops being valid when the graph is cleared, so tables that name nodes need no clearing.
    pub struct NodeId;
}

/// What a branch depends on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Test {
    /// A predicate and a test of the condition code both hold, for the instruction at `address`.
    Guest { address: u32, pred: Pred, flags: ConditionCode },
    /// A register is below a bound. Such tests find the target of an indirect branch.
    RegisterBelow(Reg, u32),
    /// The label, a variable that tells a dispatcher where to go, is below a bound.
    LabelBelow(u32),
    /// The selector, a variable that says where a jump is going, is below a bound.
    SelectorBelow(u32),
    /// The selector has this value.
    SelectorIs(u32),
}

/// How a node ends.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum End {
    /// The thread ends. An early exit is the taken side of a conditional one.
    Exit {
        is_early: bool,
    },
    Goto(NodeId),
    /// Goes to the first node if the test holds, and to the second, which is another, if not.
    Branch(Test, [NodeId; 2]),
    /// Sets the label for a dispatcher, and goes there.
    Dispatch(u32, NodeId),
}

impl End {
    pub fn successors(&self) -> &[NodeId] {
        match self {
            Self::Exit { .. } => &[],
            Self::Goto(next) | Self::Dispatch(_, next) => std::slice::from_ref(next),
            Self::Branch(_, sides) => sides,
        }
    }

    pub fn successors_mut(&mut self) -> &mut [NodeId] {
        match self {
            Self::Exit { .. } => &mut [],
            Self::Goto(next) | Self::Dispatch(_, next) => std::slice::from_mut(next),
            Self::Branch(_, sides) => sides,
        }
    }

    /// A branch, unless both sides are the same.
    pub fn branch(test: Test, taken: NodeId, not_taken: NodeId) -> Self {
        if taken == not_taken { Self::Goto(taken) } else { Self::Branch(test, [taken, not_taken]) }
    }
}

/// Instructions that run one after another.
#[derive(Clone, Debug)]
pub struct Node {
    /// Their addresses. A flow instruction is not among them: it stands at the end of the range.
    pub code: Range<u32>,
    pub end: End,
    /// The node that pushed this one on the guest's stack. Threads that split up after it meet here.
    pub pushed_by: Option<NodeId>,
    /// The node that pushed the top entry of the stack that this one runs with.
    pub within: Option<NodeId>,
    /// Its position in [`Graph::ids`], for side tables.
    pub index: u32,
}

/// Nodes and their edges. Not every node need be reachable.
#[derive(Debug, Default)]
pub struct Graph {
    nodes: SlotMap<NodeId, Node>,
    /// In the order of insertion, which unlike the map's does not depend on earlier programs.
    ids: Vec<NodeId>,
    pub entry: NodeId,
}

impl Graph {
    pub fn clear(&mut self) {
        // The map's own `clear` would visit as many slots as the largest program so far had nodes.
        for id in self.ids.drain(..) {
            self.nodes.remove(id);
        }
    }

    pub fn ids(&self) -> &[NodeId] {
        &self.ids
    }

    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id)
    }

    /// Adds a node with no instructions.
    pub fn add(&mut self, address: u32, end: End) -> Result<NodeId, Limit> {
        let index = self.ids.len();
        Limit::GuestInstructions.check(index)?;
        let node = Node { code: address..address, end, pushed_by: None, within: None, index: index as u32 };
        self.ids.push(self.nodes.insert(node));
        Ok(self.ids[index])
    }

    /// Adds a binary search among `cases`, of which there are some, sorted by their values. Gives its first node.
    pub fn add_search(
        &mut self,
        cases: &[(u32, NodeId)],
        below: impl Fn(u32) -> Test + Copy,
    ) -> Result<NodeId, Limit> {
        if let [(_, only)] = cases {
            return Ok(*only);
        }
        let (low, high) = cases.split_at(cases.len() / 2);
        // Halving keeps this recursion under 20 levels.
        let end = End::branch(below(high[0].0), self.add_search(low, below)?, self.add_search(high, below)?);
        self.add(0, end)
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl IndexMut<NodeId> for Graph {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id]
    }
}
