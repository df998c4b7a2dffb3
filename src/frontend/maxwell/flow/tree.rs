//! Decides where each node of a reducible graph stands.
//!
//! This is the dominator tree of Ramsey's "Beyond Relooper" (2022), with two changes that move nodes outward. The
//! target of an `SSY`, `PBK` or call follows the node that pushed it, because the guest's threads meet there. And a
//! loop is a place of its own, so that what comes after it stands outside it.

use std::ops::Index;

use super::graph::{End, Graph, NodeId};
use super::loops::Loops;
use crate::limits::Limit;

/// Inside more loops than this, no code that leaves a loop stays in it, so that a chain of loops can't nest for ever.
const MOST_LOOPS_AROUND_EXITS: u32 = 8;

/// How many levels above a loop a push can be and still be taken as made for that loop.
const MOST_LEVELS_TO_PUSH: u32 = 2;

/// A position in the tree.
pub type PlaceId = u32;

/// A node, or the loop that it is the header of. The header's own place comes right after the loop's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub node: NodeId,
    pub is_loop: bool,
    /// Whether it stands in place of the only edge to it. If not, it follows its parent and is jumped to.
    pub is_inline: bool,
    /// The edges to it, back edges aside.
    pub edges: u32,
    /// The children that are not inline, as a list in the order of execution.
    pub first_follower: Option<PlaceId>,
    pub next_follower: Option<PlaceId>,
    /// The places in its subtree.
    pub size: u32,
    /// The loops that it stands in.
    pub loop_depth: u32,
    /// The header of the innermost loop that it is a part of in the graph. It may stand in loops that it has left.
    member_of: Option<u32>,
    parent: PlaceId,
    /// An ancestor, chosen so that any other is a logarithmic number of steps away.
    skip: PlaceId,
    depth: u32,
}

/// What is known about a node from the edges seen so far.
#[derive(Clone, Copy, Debug, Default)]
struct Arrivals {
    edges: u32,
    /// The place that the last edge comes from, and the nearest place above those of all edges.
    source: PlaceId,
    common: PlaceId,
    /// The node's own place, once it has one.
    place: Option<PlaceId>,
    /// For a header: the first and last nodes that edges out of its loop lead to, by [`Facts::left`](super::loops::Facts).
    exits: Option<(u32, u32)>,
}

#[derive(Debug, Default)]
pub struct Tree {
    places: Vec<Place>,
    /// By node index.
    arrivals: Vec<Arrivals>,
}

impl Tree {
    pub const ROOT: PlaceId = 0;

    /// The place that an edge leads to from `from`, and whether it is a back edge, which leads inside the loop.
    pub fn target(&self, from: PlaceId, node_index: u32) -> (PlaceId, bool) {
        let place = self.arrivals[node_index as usize].place.unwrap_or(Self::ROOT);
        let goes_back = place <= from;
        (place - u32::from(!goes_back && self[place - 1].is_loop), goes_back)
    }

    pub fn build(&mut self, graph: &Graph, loops: &Loops) -> Result<(), Limit> {
        self.places.clear();
        self.arrivals.clear();
        self.arrivals.resize(graph.ids().len(), Arrivals::default());
        self.find_exits(graph, loops)?;

        for id in loops.order() {
            let node = &graph[id];
            let facts = loops.facts[node.index as usize];
            let Arrivals { edges, source, .. } = self.arrivals[node.index as usize];
            let parent = if edges == 0 { Self::ROOT } else { self.choose_parent(graph, loops, id) };
            let is_inline = edges == 0 || edges == 1 && parent == source;
            let outermost = Place { node: id, is_inline, edges, member_of: facts.outer, ..Place::default() };
            let mut place = self.add(parent, Place { is_loop: facts.is_header, ..outermost });
            if facts.is_header {
                place = self.add(place, Place { is_inline: true, member_of: Some(node.index), ..outermost });
                Limit::Nesting.check(self[place].loop_depth as usize)?;
            }
            self.arrivals[node.index as usize].place = Some(place);

            for successor in node.end.successors().iter().map(|&successor| graph[successor].index as usize) {
                let known = self.arrivals[successor];
                if known.place.is_none() {
                    let common =
                        if known.edges == 0 { place } else { self.common_ancestor(known.common, place) };
                    self.arrivals[successor] =
                        Arrivals { edges: known.edges + 1, source: place, common, ..known };
                }
            }
        }
        self.link_children();
        Ok(())
    }

    fn find_exits(&mut self, graph: &Graph, loops: &Loops) -> Result<(), Limit> {
        for node in loops.order().map(|id| &graph[id]) {
            let Some(innermost) = loops.innermost(node.index) else { continue };
            let successors = node.end.successors().iter().map(|&successor| &graph[successor]);
            for target in successors.filter(|target| target.end != End::Exit { is_early: true }) {
                let facts = loops.facts[target.index as usize];
                let stays_in =
                    if loops.goes_back(node.index, target.index) { Some(target.index) } else { facts.outer };
                let around =
                    std::iter::successors(Some(innermost), |&header| loops.facts[header as usize].outer);
                for (depth, header) in around.take_while(|&header| Some(header) != stays_in).enumerate() {
                    Limit::Nesting.check(depth)?;
                    let (first, last) =
                        self.arrivals[header as usize].exits.get_or_insert((facts.left, facts.left));
                    (*first, *last) = (facts.left.max(*first), facts.left.min(*last));
                }
            }
        }
        Ok(())
    }

    fn choose_parent(&self, graph: &Graph, loops: &Loops, id: NodeId) -> PlaceId {
        let node = &graph[id];
        let member_of = loops.facts[node.index as usize].outer;
        let mut parent = self.arrivals[node.index as usize].common;
        if let Some(pusher) = node.pushed_by.and_then(|pusher| self.place_of(graph[pusher].index)) {
            let meeting = self.common_ancestor(parent, pusher);
            let header = member_of.and_then(|header| self.place_of(header));
            if header.is_none_or(|header| self[meeting].depth >= self[header].depth) {
                parent = meeting;
            }
        }
        while let Some(header) = self[parent].member_of.filter(|&header| Some(header) != member_of)
            && let Some(body) = self.place_of(header)
            && self.follows_loop(graph, loops, id, body)
        {
            parent = body - 1;
        }
        parent
    }

    /// Whether a node that has left the loop with this body is what comes after it, rather than a way out of it.
    fn follows_loop(&self, graph: &Graph, loops: &Loops, id: NodeId, body: PlaceId) -> bool {
        let (node, header) = (&graph[id], &graph[self[body].node]);
        let order = loops.facts[node.index as usize].left;
        let (first_exit, last_exit) = self.arrivals[header.index as usize].exits.unwrap_or_default();
        // A push for the loop names what comes after it. The guest runs all else before its threads meet.
        let pusher = header.within.and_then(|pusher| self.place_of(graph[pusher].index));
        let is_fenced =
            pusher.is_some_and(|pusher| self[pusher].depth + MOST_LEVELS_TO_PUSH + 1 >= self[body].depth);
        let is_merge = self.arrivals[node.index as usize].edges > 1;
        let is_only_exit = (first_exit, last_exit) == (order, order);
        node.end != End::Exit { is_early: true }
            && (is_only_exit
                || !is_fenced && (is_merge || order == last_exit)
                || self[body].loop_depth > MOST_LOOPS_AROUND_EXITS)
    }

    fn place_of(&self, node_index: u32) -> Option<PlaceId> {
        self.arrivals[node_index as usize].place
    }

    fn add(&mut self, parent: PlaceId, mut place: Place) -> PlaceId {
        if let Some(above) = self.places.get(parent as usize) {
            let skipped = &self[above.skip];
            let is_even = above.depth - skipped.depth == skipped.depth - self[skipped.skip].depth;
            place.skip = if is_even { skipped.skip } else { parent };
            (place.parent, place.depth) = (parent, above.depth + 1);
            place.loop_depth = above.loop_depth + u32::from(above.is_loop && place.node == above.node);
        }
        self.places.push(place);
        self.places.len() as PlaceId - 1
    }

    fn common_ancestor(&self, mut a: PlaceId, mut b: PlaceId) -> PlaceId {
        while a != b {
            if self[a].depth < self[b].depth {
                (a, b) = (b, a);
            }
            let (deeper, other) = (&self[a], &self[b]);
            (a, b) = if deeper.depth > other.depth {
                (if self[deeper.skip].depth >= other.depth { deeper.skip } else { deeper.parent }, b)
            } else if deeper.skip == other.skip {
                (deeper.parent, other.parent)
            } else {
                (deeper.skip, other.skip)
            };
        }
        a
    }

    fn link_children(&mut self) {
        for child in (1..self.places.len()).rev() {
            let Place { parent, is_inline, size, .. } = self.places[child];
            let parent = &mut self.places[parent as usize];
            parent.size += size + 1;
            if !is_inline {
                self.places[child].next_follower = parent.first_follower.replace(child as PlaceId);
            }
        }
    }
}

impl Index<PlaceId> for Tree {
    type Output = Place;

    #[inline]
    fn index(&self, id: PlaceId) -> &Place {
        &self.places[id as usize]
    }
}
