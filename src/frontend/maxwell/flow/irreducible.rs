//! Gives one entry to each loop that has several: a dispatcher, which goes where the label says.
//!
//! Edges into such a loop and its back edges set the label and go to the dispatcher. No code is copied, and loops
//! with one entry stay as they are, inside and out.

use super::graph::{End, Graph, NodeId, Test};
use super::loops::Loops;
use crate::limits::Limit;

/// The pass and its memory.
#[derive(Debug, Default)]
pub struct Dispatchers {
    /// By node: the header of the loop whose dispatcher serves it. Directly nested irreducible loops share one.
    region: Vec<Option<u32>>,
    /// By header.
    nodes: Vec<Option<NodeId>>,
    /// Each label that an edge sets, with the node that it stands for.
    cases: Vec<(u32, NodeId)>,
}

impl Dispatchers {
    /// Makes the graph reducible. `loops` must then be found again.
    #[cold]
    pub fn add(&mut self, graph: &mut Graph, loops: &Loops) -> Result<(), Limit> {
        let Self { region, nodes, cases } = self;
        region.clear();
        region.resize(graph.ids().len(), None);
        nodes.clear();
        nodes.resize(region.len(), None);
        cases.clear();
        let facts = |node: u32| &loops.facts[node as usize];
        for node in loops.order().map(|id| graph[id].index) {
            let around = facts(node).outer.filter(|&outer| facts(outer).is_irreducible);
            let shared = around.and_then(|outer| region[outer as usize]);
            region[node as usize] = shared.or(facts(node).is_irreducible.then_some(node));
        }

        let mut redirect = |graph: &mut Graph, from: u32, to: NodeId| {
            let target = graph[to].index;
            let Some(header) = region[target as usize] else { return Ok(to) };
            let enters = !facts(header).leads_to(facts(from));
            if !(enters || facts(target).is_irreducible && loops.goes_back(from, target)) {
                return Ok(to);
            }
            let dispatcher = match &mut nodes[header as usize] {
                Some(node) => *node,
                vacant => *vacant.insert(graph.add(0, End::Goto(to))?),
            };
            cases.push((target, to));
            graph.add(0, End::Dispatch(target, dispatcher))
        };
        // The entry is never redirected: the search starts there, so a loop through it can't be entered elsewhere.
        for id in loops.order() {
            let (from, mut end) = (graph[id].index, graph[id].end);
            for successor in end.successors_mut() {
                *successor = redirect(graph, from, *successor)?;
            }
            graph[id].end = end;
        }

        let header_of = |&(target, _): &(u32, NodeId)| region[target as usize];
        cases.sort_unstable_by_key(|case| (header_of(case), case.0));
        cases.dedup();
        for cases in cases.chunk_by(|a, b| header_of(a) == header_of(b)) {
            if let Some(node) = header_of(&cases[0]).and_then(|header| nodes[header as usize]) {
                graph[node].end = End::Goto(graph.add_search(cases, Test::LabelBelow)?);
            }
        }
        Ok(())
    }
}
