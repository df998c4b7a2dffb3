//! Nesting, reachability, phis and dominance.

use super::dominators::{Dominators, Node};
use super::{Problem, Result, VerifyError, require};
use crate::ir::{Code, Inst, Opcode, Value};

/// An edge to a marker that joins paths.
#[derive(Clone, Copy)]
struct Edge {
    /// The index of the jump, or of the marker that the path runs into.
    source: usize,
    from: Node,
}

impl Edge {
    fn new(source: usize, from: Option<Node>) -> Option<Self> {
        from.map(|from| Self { source, from })
    }
}

/// A construct that is still open.
struct Construct {
    /// The marker that began its current part: `If`, `Else`, `Block`, `Loop` or `Latch`.
    part: Opcode,
    /// The index of its first marker.
    start: usize,
    /// Where its first marker was reached from.
    entry: Option<Node>,
    /// The edges to its end so far.
    exits: Vec<Edge>,
    /// The edges to its latch so far.
    continues: Vec<Edge>,
    /// The positions in the stack of the innermost loop, and of the innermost block inside that loop.
    innermost_loop: Option<usize>,
    innermost_block: Option<usize>,
}

/// Follows the body's control flow, one instruction at a time.
pub(super) struct Structure<'a> {
    code: &'a Code,
    dominators: Dominators,
    /// Where each instruction so far stands.
    homes: Vec<Option<Node>>,
    /// `None` where no path leads.
    here: Option<Node>,
    open: Vec<Construct>,
    /// The last instruction that was not a phi.
    previous: Opcode,
    /// The edges that the last marker joined.
    joined: Vec<Edge>,
    /// For the source of each edge, its position among the edges that are joined with it.
    positions: Vec<usize>,
}

impl<'a> Structure<'a> {
    pub fn new(code: &'a Code, body_start: usize) -> Self {
        let root = Some(Dominators::ROOT);
        Self {
            code,
            dominators: Dominators::new(),
            homes: vec![root; body_start],
            here: root,
            open: Vec::new(),
            previous: Opcode::Nop,
            joined: Vec::new(),
            positions: vec![0; code.insts().len()],
        }
    }

    pub fn step(&mut self, index: usize, inst: &Inst) -> std::result::Result<(), VerifyError> {
        if inst.opcode == Opcode::EndLoop {
            self.check_back_edge()?;
        }
        self.check_place(inst)
            .and_then(|()| self.check_operands(inst))
            .and_then(|()| self.follow(index, inst))
            .map_err(|problem| VerifyError { index: Some(index), problem })?;
        self.homes.push(self.here);
        if !matches!(inst.opcode, Opcode::Phi | Opcode::LoopPhi) {
            self.previous = inst.opcode;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<usize>> {
        require(self.open.is_empty(), "an `if`, `block` or `loop` is still open at the end")?;
        require(self.here.is_none(), "every path must end in `return`")?;
        Ok(self.positions)
    }

    fn check_place(&self, inst: &Inst) -> Result {
        use Opcode::*;
        let in_latch = self.open.last().is_some_and(|construct| construct.part == Latch);
        require(!in_latch || matches!(inst.opcode, Phi | EndLoop), "only phis may follow `latch`")?;
        match inst.opcode {
            opcode if opcode.ends_part() => Ok(()),
            Nop | Alias => Err(Problem::Rule("a finished program has no `nop` or `alias`")),
            Constant => Err(Problem::Rule("constants must come before the body")),
            _ if self.here.is_none() => Err(Problem::Rule("no path leads to this instruction")),
            LoopPhi => require(self.previous == Loop, "a `loop_phi` must follow `loop`"),
            Phi => require(
                matches!(self.previous, EndIf | EndBlock | Latch | EndLoop) && self.joined.len() > 1,
                "a `phi` must follow a marker where two or more edges meet",
            ),
            _ => Ok(()),
        }
    }

    fn check_operands(&self, inst: &Inst) -> Result {
        let operands = self.code.operands(inst);
        if inst.opcode == Opcode::Phi && operands.len() != self.joined.len() {
            let (expected, found) = (self.joined.len(), operands.len());
            return Err(Problem::OperandCount { opcode: inst.opcode, expected, found });
        }
        operands.iter().enumerate().try_for_each(|(position, &operand)| {
            let place = match inst.opcode {
                Opcode::Phi => Some(self.joined[position].from),
                Opcode::LoopPhi if position == 0 => self.open.last().and_then(|construct| construct.entry),
                Opcode::LoopPhi => None,
                _ => self.here,
            };
            place.map_or(Ok(()), |place| self.check_available(position, operand, place))
        })
    }

    fn check_available(&self, position: usize, operand: Value, place: Node) -> Result {
        match self.homes.get(operand.index()) {
            Some(&Some(home)) if self.dominators.dominates(home, place) => Ok(()),
            _ => Err(Problem::NotDominated(position)),
        }
    }

    /// Checks the `next` of each phi of the loop that is about to end.
    fn check_back_edge(&self) -> std::result::Result<(), VerifyError> {
        let (Some(construct), Some(latch)) = (self.open.last(), self.here) else { return Ok(()) };
        let following = self.code.insts().iter().enumerate().skip(construct.start + 1);
        following.take_while(|(_, inst)| inst.opcode == Opcode::LoopPhi).try_for_each(|(index, phi)| {
            let next = self.code.operands(phi)[1];
            self.check_available(1, next, latch)
                .map_err(|problem| VerifyError { index: Some(index), problem })
        })
    }

    fn follow(&mut self, index: usize, inst: &Inst) -> Result {
        let onward = Edge::new(index, self.here);
        match inst.opcode {
            Opcode::If | Opcode::Block | Opcode::Loop => self.begin(index, inst.opcode),
            Opcode::Else => {
                let mut construct = self.close(&[Opcode::If], "`else` has no `if`")?;
                construct.exits.extend(onward);
                self.here = construct.entry.map(|entry| self.dominators.child(entry));
                self.open.push(Construct { part: Opcode::Else, ..construct });
            }
            Opcode::EndIf => {
                let mut construct = self.close(&[Opcode::If, Opcode::Else], "`end_if` has no `if`")?;
                construct.exits.extend(onward);
                let past_only_arm = construct.entry.filter(|_| construct.part == Opcode::If);
                construct.exits.extend(Edge::new(construct.start, past_only_arm));
                self.join(construct.exits);
            }
            Opcode::EndBlock => {
                let mut construct = self.close(&[Opcode::Block], "`end_block` has no `block`")?;
                construct.exits.extend(onward);
                self.join(construct.exits);
            }
            Opcode::Latch => {
                let mut construct = self.close(&[Opcode::Loop], "`latch` has no `loop`")?;
                construct.continues.extend(onward);
                self.join(std::mem::take(&mut construct.continues));
                self.open.push(Construct { part: Opcode::Latch, ..construct });
            }
            Opcode::EndLoop => {
                let construct = self.close(&[Opcode::Latch], "`end_loop` has no `latch`")?;
                self.join(construct.exits);
            }
            Opcode::Leave | Opcode::Break | Opcode::Continue => self.jump(inst, onward)?,
            Opcode::Return => self.here = None,
            _ => {}
        }
        Ok(())
    }

    fn begin(&mut self, start: usize, part: Opcode) {
        let outer =
            self.open.last().map_or((None, None), |outer| (outer.innermost_loop, outer.innermost_block));
        let (innermost_loop, innermost_block) = match part {
            Opcode::Loop => (Some(self.open.len()), None),
            Opcode::Block => (outer.0, Some(self.open.len())),
            _ => outer,
        };
        let (entry, exits, continues) = (self.here, Vec::new(), Vec::new());
        self.open.push(Construct { part, start, entry, exits, continues, innermost_loop, innermost_block });
        self.here = entry.map(|entry| self.dominators.child(entry));
    }

    fn close(&mut self, parts: &[Opcode], rule: &'static str) -> Result<Construct> {
        self.open.pop().filter(|construct| parts.contains(&construct.part)).ok_or(Problem::Rule(rule))
    }

    fn jump(&mut self, inst: &Inst, edge: Option<Edge>) -> Result {
        let inner = self.open.last();
        let target = match inst.opcode {
            Opcode::Leave => (inner.and_then(|inner| inner.innermost_block))
                .ok_or(Problem::Rule("`leave` needs a `block`, with no loop in between")),
            _ => (inner.and_then(|inner| inner.innermost_loop))
                .ok_or(Problem::Rule("`break` and `continue` need a `loop`")),
        };
        let Construct { exits, continues, .. } = &mut self.open[target?];
        if inst.opcode == Opcode::Continue { continues } else { exits }.extend(edge);
        let is_conditional = self.code.operands(inst)[0] != Value::NONE;
        self.here = self.here.filter(|_| is_conditional).map(|node| self.dominators.child(node));
        Ok(())
    }

    fn join(&mut self, edges: Vec<Edge>) {
        edges.iter().enumerate().for_each(|(position, edge)| self.positions[edge.source] = position);
        let dominator = edges.iter().map(|edge| edge.from).reduce(|a, b| self.dominators.common(a, b));
        self.here = dominator.map(|dominator| self.dominators.child(dominator));
        self.joined = edges;
    }
}
