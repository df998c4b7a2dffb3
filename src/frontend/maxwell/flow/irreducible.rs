//! Gives one entry to each loop that has several: a dispatcher, which goes where the label says.
//!
//! Edges into such a loop and its back edges set the label and go to the dispatcher. No code is copied, and loops
//! with one entry stay as they are, inside and out.

use std::collections::btree_map::{BTreeMap, Entry};

use super::graph::{End, Graph, NodeId, Test};
use super::loops::Loops;
use crate::limits::Limit;

#[derive(Debug)]
struct Dispatcher {
    node: NodeId,
    cases: Vec<(u32, NodeId)>,
}

/// Makes the graph reducible. `loops` must then be found again.
#[cold]
pub fn add_dispatchers(graph: &mut Graph, loops: &Loops) -> Result<(), Limit> {
    let facts = |node: u32| &loops.facts[node as usize];
    // By node: the header of the loop whose dispatcher serves it. Directly nested irreducible loops share one.
    let mut region = vec![None; graph.ids().len()];
    for node in loops.order().map(|id| graph[id].index) {
        let around = facts(node).outer.filter(|&outer| facts(outer).is_irreducible);
        let shared = around.and_then(|outer| region[outer as usize]);
        region[node as usize] = shared.or(facts(node).is_irreducible.then_some(node));
    }

    let mut dispatchers = BTreeMap::new();
    let mut redirect = |graph: &mut Graph, from: u32, to: NodeId| {
        let target = graph[to].index;
        let Some(header) = region[target as usize] else { return Ok(to) };
        let enters = !facts(header).leads_to(facts(from));
        if !(enters || facts(target).is_irreducible && loops.goes_back(from, target)) {
            return Ok(to);
        }
        let dispatcher = match dispatchers.entry(header) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(Dispatcher { node: graph.add(0, End::Goto(to))?, cases: Vec::new() })
            }
        };
        dispatcher.cases.push((target, to));
        graph.add(0, End::Dispatch(target, dispatcher.node))
    };
    // The entry is never redirected: the search starts there, so a loop through it can't be entered elsewhere.
    for id in loops.order() {
        let (from, mut end) = (graph[id].index, graph[id].end);
        for successor in end.successors_mut() {
            *successor = redirect(graph, from, *successor)?;
        }
        graph[id].end = end;
    }

    for Dispatcher { node, mut cases } in dispatchers.into_values() {
        cases.sort_unstable_by_key(|&(value, _)| value);
        cases.dedup();
        graph[node].end = End::Goto(graph.add_search(&cases, Test::LabelBelow)?);
    }
    Ok(())
}
