//! A dominator tree that grows by its leaves, as it can for structured code that is read in order.

/// A run of instructions that are all reached together.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Node(u32);

#[derive(Clone, Copy)]
struct Links {
    parent: Node,
    /// A farther ancestor, which makes searches logarithmic (Myers, "An applicative random-access stack").
    jump: Node,
    depth: u32,
}

pub(super) struct Dominators(Vec<Links>);

impl Dominators {
    pub const ROOT: Node = Node(0);

    pub fn new() -> Self {
        Self(vec![Links { parent: Self::ROOT, jump: Self::ROOT, depth: 0 }])
    }

    fn links(&self, node: Node) -> Links {
        self.0[node.0 as usize]
    }

    /// Adds a node whose immediate dominator is `parent`.
    pub fn child(&mut self, parent: Node) -> Node {
        let first = self.links(parent);
        let second = self.links(first.jump);
        let equal_jumps = first.depth - second.depth == second.depth - self.links(second.jump).depth;
        self.0.push(Links {
            parent,
            jump: if equal_jumps { second.jump } else { parent },
            depth: first.depth + 1,
        });
        Node(self.0.len() as u32 - 1)
    }

    /// The nearest of `node` and its ancestors for which `accepts` holds. It must hold for all above that one.
    fn nearest(&self, mut node: Node, accepts: impl Fn(Node) -> bool) -> Node {
        while !accepts(node) {
            let Links { parent, jump, .. } = self.links(node);
            node = if accepts(jump) { parent } else { jump };
        }
        node
    }

    /// Whether every path to `b` goes through `a`.
    pub fn dominates(&self, a: Node, b: Node) -> bool {
        self.nearest(b, |node| self.links(node).depth <= self.links(a).depth) == a
    }

    /// The nearest node that dominates both.
    pub fn common(&self, a: Node, b: Node) -> Node {
        self.nearest(a, |node| self.dominates(node, b))
    }
}
