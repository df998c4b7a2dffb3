//! Orders the nodes and finds the loops, in one depth-first search.
//!
//! The method is that of Wei, Mao, Zou and Chen, "A New Algorithm for Identifying Loops in Decompilation" (2007).

use super::graph::{Graph, NodeId};
use crate::limits::Limit;

/// What the search learns about a node. Nodes are named by their index.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// The header of the innermost loop that holds the node, not counting one that it is the header of.
    pub outer: Option<u32>,
    pub is_header: bool,
    /// Whether its loop can be entered elsewhere too.
    pub is_irreducible: bool,
    /// When the search entered it, from 1, and when it left it. An edge goes back if it leads to a later leaver.
    entered: u32,
    pub left: u32,
}

impl Facts {
    fn is_on_path(&self) -> bool {
        self.entered != 0 && self.left == 0
    }

    /// Whether the search got to `other` by way of this node.
    pub fn leads_to(&self, other: &Self) -> bool {
        self.entered <= other.entered && other.left <= self.left
    }
}

#[derive(Debug, Default)]
pub struct Loops {
    pub facts: Vec<Facts>,
    /// The reachable nodes, each after all that it leads to, back edges aside.
    postorder: Vec<NodeId>,
    /// The nodes that are being searched, with the number of successors done.
    path: Vec<(NodeId, usize)>,
    is_irreducible: bool,
}

impl Loops {
    pub fn is_irreducible(&self) -> bool {
        self.is_irreducible
    }

    /// The reachable nodes, each before all that it leads to, back edges aside.
    pub fn order(&self) -> impl Iterator<Item = NodeId> {
        self.postorder.iter().rev().copied()
    }

    /// The header of the innermost loop that holds `node`.
    pub fn innermost(&self, node: u32) -> Option<u32> {
        let facts = &self.facts[node as usize];
        if facts.is_header { Some(node) } else { facts.outer }
    }

    pub fn goes_back(&self, from: u32, to: u32) -> bool {
        self.facts[to as usize].left >= self.facts[from as usize].left
    }

    pub fn find(&mut self, graph: &Graph) -> Result<(), Limit> {
        self.facts.clear();
        self.facts.resize(graph.ids().len(), Facts::default());
        self.postorder.clear();
        self.path.clear();
        self.is_irreducible = false;

        let mut entered = 1;
        self.facts[graph[graph.entry].index as usize].entered = entered;
        self.path.push((graph.entry, 0));
        while let Some((id, done)) = self.path.last_mut() {
            let node = &graph[*id];
            let Some(&successor) = node.end.successors().get(*done) else {
                self.postorder.push(*id);
                self.path.pop();
                let facts = &mut self.facts[node.index as usize];
                facts.left = self.postorder.len() as u32;
                if let (Some(header), Some(&(parent, _))) = (facts.outer, self.path.last()) {
                    self.enclose(graph[parent].index, header)?;
                }
                continue;
            };
            *done += 1;
            let target = graph[successor].index;
            let facts = &mut self.facts[target as usize];
            if facts.entered == 0 {
                entered += 1;
                facts.entered = entered;
                self.path.push((successor, 0));
            } else if facts.is_on_path() {
                facts.is_header = true;
                self.enclose(node.index, target)?;
            } else if let Some(header) = self.open_loop_around(target)? {
                self.enclose(node.index, header)?;
            }
        }
        Ok(())
    }

    /// The innermost loop around a finished node that the search is still in. Those inside it have a second entry.
    fn open_loop_around(&mut self, node: u32) -> Result<Option<u32>, Limit> {
        let mut outer = self.facts[node as usize].outer;
        for _ in 0..=Limit::Nesting.maximum() {
            let Some(header) = outer.map(|header| &mut self.facts[header as usize]) else { return Ok(None) };
            if header.is_on_path() {
                return Ok(outer);
            }
            (header.is_irreducible, self.is_irreducible, outer) = (true, true, header.outer);
        }
        Err(Limit::Nesting)
    }

    /// Weaves `header` into the list of headers around `node`, which is sorted by their depth on the path.
    fn enclose(&mut self, mut node: u32, mut header: u32) -> Result<(), Limit> {
        for _ in 0..=Limit::Nesting.maximum() {
            let entered = |node: u32| self.facts[node as usize].entered;
            match self.facts[node as usize].outer {
                _ if node == header => return Ok(()),
                Some(outer) if entered(outer) >= entered(header) => node = outer,
                outer => {
                    self.facts[node as usize].outer = Some(header);
                    let Some(outer) = outer else { return Ok(()) };
                    (node, header) = (header, outer);
                }
            }
        }
        Err(Limit::Nesting)
    }
}
