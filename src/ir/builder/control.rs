//! Structured control flow, and the phis where its edges meet.

use std::mem::take;

use super::numbering::Region;
use super::variables::Checkpoint;
use super::{BuildError, Builder, Variable};
use crate::ir::{Inst, Opcode, Type, Value};
use crate::limits::Limit;

/// An `if` whose arms are pure and no longer than this, dead instructions included, becomes selects.
const MOST_SPECULATED: usize = 40;
/// How many of the open constructs are searched for a condition.
const MOST_CONDITIONS: usize = 4;

/// The edges to one marker, each with the variables that differ from the start of the construct.
#[derive(Debug, Default)]
struct Edges {
    count: usize,
    changes: Vec<(u32, Variable, Value)>,
}

impl Edges {
    fn clear(&mut self) {
        self.count = 0;
        self.changes.clear();
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
enum Kind {
    #[default]
    If,
    Else,
    Block,
    Loop,
}

#[derive(Debug, Default)]
pub(super) struct Construct {
    kind: Kind,
    /// The index of the opening marker.
    pub marker: usize,
    else_marker: usize,
    condition: Value,
    /// Whether the opening marker can be reached.
    entered: bool,
    guarded_before: u32,
    checkpoint: Checkpoint,
    region: Region,
    /// The innermost block or loop and the innermost loop around this construct.
    outer: Targets,
    exits: Edges,
    continues: Edges,
    /// The variables that a loop has touched, with their phis.
    pub carried: Vec<(Variable, Value)>,
}

/// Positions in the stack of constructs.
#[derive(Clone, Copy, Debug, Default)]
struct Targets {
    block: Option<usize>,
    loop_: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Constructs {
    /// The first `depth` are open. The others keep their memory.
    stack: Vec<Construct>,
    depth: usize,
    /// The positions of the open loops, outermost first.
    loops: Vec<usize>,
    targets: Targets,
    /// The index from which instructions can't be reached.
    unreachable_from: Option<usize>,
    /// The variables of the merge that is being worked out, and a row of incoming values for each.
    merged: Vec<(Variable, Value)>,
    incoming: Vec<Value>,
    /// The size of all merges so far.
    pub work: usize,
}

impl Constructs {
    pub fn clear(&mut self) {
        let Self { stack: _, depth, loops, targets, unreachable_from, merged: _, incoming: _, work } = self;
        (*depth, *targets, *unreachable_from, *work) = (0, Targets::default(), None, 0);
        loops.clear();
    }

    pub fn open_loop(&mut self, depth: u32) -> &mut Construct {
        &mut self.stack[self.loops[depth as usize]]
    }
}

impl Builder {
    /// Whether execution can get to this point. What is built where it can't is dropped.
    pub fn is_reachable(&self) -> bool {
        self.constructs.unreachable_from.is_none()
    }

    /// Whether `condition` holds here, if one of the innermost constructs is an `if` on it.
    pub(crate) fn known_condition(&self, condition: Value) -> Option<bool> {
        let open = self.constructs.stack[..self.constructs.depth].iter().rev().take(MOST_CONDITIONS);
        open.filter(|construct| matches!(construct.kind, Kind::If | Kind::Else)).find_map(|construct| {
            let marker = &self.code.insts[construct.marker];
            (marker.args[0] == condition)
                .then(|| marker.immediate::<bool>() == (construct.kind == Kind::Else))
        })
    }

    /// Runs what follows only if `condition` holds, up to [`begin_else`](Self::begin_else) or [`end_if`](Self::end_if).
    pub fn begin_if(&mut self, condition: Value) {
        let marker = self.conditional(Opcode::If, condition);
        self.open(Kind::If, marker).condition = condition;
        if self.as_constant(condition) == Some(0) {
            self.become_unreachable();
        }
    }

    /// Runs what follows only if the condition of the open `if` does not hold.
    pub fn begin_else(&mut self) {
        let Some(position) = self.innermost(Kind::If, Kind::If) else { return };
        self.end_arm(position, false);
        let construct = &mut self.constructs.stack[position];
        construct.kind = Kind::Else;
        construct.else_marker = self.code.push(marker(Opcode::Else)).index();
        self.numbering.close_region(construct.region);
        construct.region = self.numbering.open_region();
        construct.checkpoint = self.variables.begin_scope();
        if self.code.constant(construct.condition) == Some(1) {
            self.become_unreachable();
        }
    }

    /// Ends the open `if`.
    pub fn end_if(&mut self) {
        let Some(position) = self.innermost(Kind::If, Kind::Else) else { return };
        self.end_arm(position, false);
        let construct = &mut self.constructs.stack[position];
        let known = self.code.constant(construct.condition);
        if construct.kind == Kind::If && construct.entered && known != Some(1) {
            construct.exits.count += 1;
        }
        let speculate = construct.exits.count == 2
            && construct.guarded_before == self.guarded
            && self.code.insts.len() - construct.marker <= MOST_SPECULATED;
        let selector = speculate.then_some(construct.condition);
        let unmarked = speculate || known.is_some();
        if unmarked && construct.kind == Kind::Else {
            self.code.insts[construct.else_marker] = Inst::NOP;
        }
        self.close(position, (!unmarked).then_some(Opcode::EndIf), selector);
    }

    /// Starts a region that [`leave_if`](Self::leave_if) can jump to the end of.
    pub fn begin_block(&mut self) {
        let position = self.constructs.depth;
        self.open(Kind::Block, marker(Opcode::Block));
        self.constructs.targets.block = Some(position);
    }

    /// Jumps to the end of the innermost block if `condition` holds. No loop may lie between.
    pub fn leave_if(&mut self, condition: Value) {
        self.jump(Opcode::Leave, self.constructs.targets.block, condition);
    }

    /// Ends the open block.
    pub fn end_block(&mut self) {
        let Some(position) = self.innermost(Kind::Block, Kind::Block) else { return };
        let is_left = self.constructs.stack[position].exits.count > 0;
        self.end_arm(position, false);
        self.close(position, is_left.then_some(Opcode::EndBlock), None);
    }

    /// Starts a loop, which repeats until [`break_if`](Self::break_if) leaves it.
    pub fn begin_loop(&mut self) {
        let position = self.constructs.depth;
        self.open(Kind::Loop, marker(Opcode::Loop));
        self.constructs.targets = Targets { block: None, loop_: Some(position) };
        self.constructs.loops.push(position);
        self.variables.open_loops += 1;
    }

    /// Starts the innermost loop's next iteration if `condition` holds.
    pub fn continue_if(&mut self, condition: Value) {
        self.jump(Opcode::Continue, self.constructs.targets.loop_, condition);
    }

    /// Leaves the innermost loop if `condition` holds.
    pub fn break_if(&mut self, condition: Value) {
        self.jump(Opcode::Break, self.constructs.targets.loop_, condition);
    }

    /// Ends the open loop's body, which goes on to the next iteration.
    pub fn end_loop(&mut self) {
        let Some(position) = self.innermost(Kind::Loop, Kind::Loop) else { return };
        self.end_arm(position, true);
        self.code.push(marker(Opcode::Latch));
        let continues = take(&mut self.constructs.stack[position].continues);
        self.merge(&continues, None);
        self.constructs.stack[position].continues = continues;
        for &(variable, next) in &self.constructs.merged {
            let phi = self.variables.slot(variable).value;
            self.code.insts[phi.index()].args[1] = next;
        }
        let carried = take(&mut self.constructs.stack[position].carried);
        carried.iter().for_each(|&(_, phi)| self.complete_loop_phi(phi));

        self.end_construct(position, Some(Opcode::EndLoop), None);
        self.constructs.loops.pop();
        self.variables.open_loops -= 1;
        for &(variable, value) in &self.constructs.merged {
            self.variables.slot(variable).value = value;
        }
        for &(variable, phi) in &carried {
            let slot = self.variables.slot(variable);
            let (last, initial) = (slot.value, self.code[phi].args[0]);
            (slot.value, slot.loops) = (initial, slot.loops - 1);
            let last = self.resolve(last);
            if last != initial {
                self.variables.assign(variable, last);
            }
        }
        self.constructs.stack[position].carried = carried;
    }

    /// Ends the invocation. The end of the program does so by itself.
    pub fn return_(&mut self) {
        self.guarded += 1;
        self.code.push(marker(Opcode::Return));
        self.become_unreachable();
    }

    /// Ends the body. A pass may then change instructions in place, and add pure ones that run before the body.
    pub(crate) fn end_body(&mut self) -> Result<(), BuildError> {
        if self.body_end.is_none() {
            if self.constructs.depth > 0 {
                self.fail(BuildError::Structure("a construct is not ended"));
            }
            self.return_();
            self.drop_unreachable();
            self.numbering.close_region(Region::default());
            self.body_end = Some(self.code.insts.len());
        }
        self.status()
    }

    /// A marker that tests `condition`, with any negation moved into its immediate.
    fn conditional(&mut self, opcode: Opcode, condition: Value) -> Inst {
        if let Err(error) = Opcode::If.check(Type::VOID, &[condition]) {
            self.fail(crate::ir::TypeError { opcode, ..error });
        }
        match self.matches(condition, Opcode::LogicalNot) {
            Some([inverse]) => Inst::new(opcode, Type::VOID, 1, [inverse]),
            None => Inst::new(opcode, Type::VOID, 0, [condition]),
        }
    }

    fn open(&mut self, kind: Kind, marker: Inst) -> &mut Construct {
        let position = self.constructs.depth;
        if let Err(limit) = Limit::Nesting.check(position + 1) {
            self.fail(limit);
        }
        if position == self.constructs.stack.len() {
            self.constructs.stack.push(Construct::default());
        }
        self.constructs.depth += 1;
        let construct = &mut self.constructs.stack[position];
        construct.kind = kind;
        construct.marker = self.code.push(marker).index();
        construct.entered = self.constructs.unreachable_from.is_none();
        construct.guarded_before = self.guarded;
        construct.checkpoint = self.variables.begin_scope();
        construct.region = self.numbering.open_region();
        construct.outer = self.constructs.targets;
        construct.exits.clear();
        construct.continues.clear();
        construct.carried.clear();
        construct
    }

    fn innermost(&mut self, kind: Kind, or_kind: Kind) -> Option<usize> {
        let position = self.constructs.depth.checked_sub(1);
        let position =
            position.filter(|&position| [kind, or_kind].contains(&self.constructs.stack[position].kind));
        if position.is_none() {
            self.fail(BuildError::Structure("the construct that is ended is not the innermost open one"));
        }
        position
    }

    fn jump(&mut self, opcode: Opcode, target: Option<usize>, condition: Value) {
        let Some(position) = target else {
            self.fail(BuildError::Structure("a jump has no construct to go to"));
            return;
        };
        let known = self.as_constant(condition).filter(|_| condition.ty() == Type::BOOL);
        if known == Some(0) || !self.is_reachable() {
            return;
        }
        self.guarded += 1;
        self.add_edge(position, opcode == Opcode::Continue);
        if known.is_some() {
            self.code.push(Inst::new(opcode, Type::VOID, 0, [Value::NONE]));
            self.become_unreachable();
        } else {
            let marker = self.conditional(opcode, condition);
            self.code.push(marker);
        }
    }

    fn add_edge(&mut self, position: usize, continues: bool) {
        let construct = &mut self.constructs.stack[position];
        let edges = if continues { &mut construct.continues } else { &mut construct.exits };
        let (edge, before) = (edges.count as u32, edges.changes.len());
        edges.count += 1;
        if Limit::Instructions.check(self.constructs.work).is_ok() {
            let changes = self.variables.changes(construct.checkpoint);
            edges.changes.extend(changes.map(|(variable, value)| (edge, variable, value)));
            self.constructs.work += edges.changes.len() - before;
        }
    }

    /// Falls from the end of an arm or body to its marker.
    fn end_arm(&mut self, position: usize, continues: bool) {
        if self.is_reachable() {
            self.add_edge(position, continues);
        } else if self.constructs.stack[position].entered {
            self.drop_unreachable();
        }
        self.variables.end_scope(self.constructs.stack[position].checkpoint);
    }

    fn close(&mut self, position: usize, closing: Option<Opcode>, selector: Option<Value>) {
        self.end_construct(position, closing, selector);
        for &(variable, value) in &self.constructs.merged {
            self.variables.assign(variable, value);
        }
    }

    /// Joins the construct's exits. Without a `closing` marker it dissolves, and its values stay available.
    fn end_construct(&mut self, position: usize, closing: Option<Opcode>, selector: Option<Value>) {
        let construct = &mut self.constructs.stack[position];
        self.constructs.depth = position;
        self.constructs.targets = construct.outer;
        match closing {
            Some(opcode) => {
                self.guarded += 1;
                self.code.push(marker(opcode));
            }
            None => self.code.insts[construct.marker] = Inst::NOP,
        }
        if closing.is_some() || selector.is_none() && construct.kind != Kind::Block {
            self.numbering.close_region(construct.region);
        }
        let exits = take(&mut construct.exits);
        self.merge(&exits, selector);
        if exits.count == 0 {
            self.become_unreachable();
        }
        self.constructs.stack[position].exits = exits;
    }

    /// Works out the value of each variable that `edges` change, into `merged`.
    fn merge(&mut self, edges: &Edges, selector: Option<Value>) {
        self.constructs.merged.clear();
        match edges.count {
            _ if self.error.is_some() || edges.changes.is_empty() && edges.count <= 2 => {}
            1 => self
                .constructs
                .merged
                .extend(edges.changes.iter().map(|&(_, variable, value)| (variable, value))),
            // Most merges are these, and the compiler can do much with the number.
            2 => self.merge_edges(&edges.changes, 2, selector),
            count => match Limit::BranchesToOnePlace.check(count) {
                Ok(()) => self.merge_edges(&edges.changes, count, None),
                Err(limit) => _ = self.fail(limit),
            },
        }
    }

    #[inline(always)]
    fn merge_edges(&mut self, changes: &[(u32, Variable, Value)], count: usize, selector: Option<Value>) {
        let (mut merged, mut incoming) =
            (take(&mut self.constructs.merged), take(&mut self.constructs.incoming));
        incoming.clear();
        for &(edge, variable, value) in changes {
            let slot = self.variables.slot(variable);
            if merged.get(slot.row as usize).is_none_or(|&(other, _)| other != variable) {
                slot.row = merged.len() as u32;
                merged.push((variable, slot.value));
                incoming.extend(std::iter::repeat_n(slot.value, count));
                if Limit::Instructions.check(incoming.len()).is_err() {
                    break;
                }
            }
            incoming[slot.row as usize * count + edge as usize] = value;
        }
        self.constructs.work += incoming.len().saturating_sub(changes.len());
        for ((_, value), row) in merged.iter_mut().zip(incoming.chunks_exact(count)) {
            *value = self.join(row, selector);
        }
        (self.constructs.merged, self.constructs.incoming) = (merged, incoming);
    }

    #[inline(always)]
    fn join(&mut self, incoming: &[Value], selector: Option<Value>) -> Value {
        let first = incoming[0];
        if incoming.iter().all(|&value| value == first) {
            return first;
        }
        let ty = self.natural_type(incoming);
        let joined = match selector {
            Some(condition) => self.select(condition, first.view(ty), incoming[1].view(ty)),
            None => {
                let phi = self.code.make_from(Opcode::Phi, ty, 0, incoming);
                self.code.push(phi)
            }
        };
        joined.view(first.ty())
    }

    /// A float type if any of `values` was computed as a float. It counts where users want both views.
    #[inline(always)]
    fn natural_type(&self, values: &[Value]) -> Type {
        let ty = values[0].ty();
        if values.iter().fold(false, |any, &value| any | self.code[value].ty.is_float()) {
            ty.as_float()
        } else {
            ty
        }
    }

    /// Makes an alias of a loop phi that never changes.
    fn complete_loop_phi(&mut self, phi: Value) {
        let [initial, next, _] = self.code[phi].args;
        let next = self.resolve(next.present().unwrap_or(phi));
        self.code.insts[phi.index()] = match next == phi || next == self.resolve(initial) {
            true => Inst::new(Opcode::Alias, phi.ty(), 0, [initial]),
            false => Inst { ty: self.natural_type(&[next]), ..self.code[phi] },
        };
    }

    fn become_unreachable(&mut self) {
        self.constructs.unreachable_from.get_or_insert(self.code.insts.len());
    }

    /// Takes out the effects and markers that can't be reached. The rest of them is then dead.
    fn drop_unreachable(&mut self) {
        let Some(start) = self.constructs.unreachable_from.take() else { return };
        let roots = self.code.insts[start..].iter_mut().filter(|inst| inst.opcode.effect().is_root());
        roots.for_each(|inst| *inst = Inst::NOP);
    }
}

const fn marker(opcode: Opcode) -> Inst {
    Inst::new(opcode, Type::VOID, 0, [])
}
