//! Takes a whole group through the same control flow, so that barriers can stand where only some threads would be.
//!
//! A construct is *flattened* if it holds a collective instruction, or a jump out of it to one that is flattened, or a
//! `Return`. Every thread then goes through all of it with a flag that says whether it is *active*, and a loop
//! repeats until none is. The stretches of plain code between such *steps* are copied under `if active`.

use std::ops::Range;

use smallvec::SmallVec;

use super::exchange::{Exchange, number_lanes};
use crate::error::Result;
use crate::ir::{Builder, Code, Effect, Inst, Opcode, Program, Type, Value, Variable};
use crate::passes::rewrite::{Old, Rewrite, Rewriter};
use crate::passes::vectors::VectorVariable;

/// What is known of an instruction of the old program.
#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    /// Whether it is collective, or belongs to the structure of a flattened construct.
    is_step: bool,
    /// For an opening marker: the closing one, and a loop's latch. For the others, the opening marker.
    partner: u32,
    latch: u32,
    /// For an opening marker: whether there is a collective inside, and whether threads can skip its end.
    is_collective: bool,
    leaks: bool,
    /// The step or stretch that it belongs to, by the index at which that starts.
    stretch: u32,
    /// The end of the innermost flattened loop around it.
    loop_end: u32,
    /// Whether another step or stretch uses its value, which a variable then carries.
    escapes: bool,
    variable: Option<VectorVariable>,
}

/// A marker that edges lead to.
#[derive(Clone, Copy, Debug, Default)]
struct Join {
    marker: usize,
    edges: usize,
    /// Whether this thread has taken one of them.
    arrived: Variable,
}

/// A flattened construct that is being built.
#[derive(Clone, Copy, Debug)]
struct Open {
    marker: usize,
    was_active: Value,
    /// Whether this thread takes the second arm, until that begins.
    otherwise: Option<Value>,
    exit: Join,
    latch: Join,
}

/// The pass and its memory.
#[derive(Debug, Default)]
pub struct Flattener {
    facts: Vec<Facts>,
    /// The opening markers around the instruction that is being looked at.
    markers: Vec<usize>,
    open: Vec<Open>,
}

impl Flattener {
    /// Builds `program` in `ir`, with its collective instructions as `exchange` makes them.
    pub fn run(
        &mut self,
        program: &Program,
        rewriter: &mut Rewriter,
        ir: &mut Builder,
        exchange: &mut Exchange,
    ) -> Result<()> {
        let code = program.code();
        self.find_flattened(code, exchange);
        self.find_stretches(code);
        let has_warps = exchange.has_warps;
        let mut plain =
            |ir: &mut Builder, old: Old| Ok(if has_warps { old.copy(ir) } else { number_lanes(ir, old) });
        ir.reset(program.layout);
        ir.resources.copy_from(&program.resources);
        rewriter.start(program, ir, &mut plain)?;
        exchange.begin(ir);
        let (active, always) = (ir.variable(Type::BOOL), ir.bool(true));
        ir.set(active, always);
        self.open.clear();

        let Self { facts, open, .. } = self;
        let mut walk = Walk { code, facts, open, rewriter, ir, exchange, active };
        walk.find_escapes();
        let mut index = program.body_start();
        while index < code.insts().len() {
            let length = walk.facts[index..].iter().take_while(|facts| !facts.is_step).count();
            if length == 0 {
                walk.step(index);
            } else {
                walk.stretch(index..index + length, &mut plain)?;
            }
            walk.ir.status()?;
            index += length.max(1);
        }
        Ok(())
    }

    fn find_flattened(&mut self, code: &Code, exchange: &Exchange) {
        use Opcode::*;
        let Self { facts, markers, .. } = self;
        facts.clear();
        facts.resize(code.insts().len(), Facts::default());
        markers.clear();
        for (index, inst) in code.insts().iter().enumerate() {
            let innermost = markers.last().copied().unwrap_or_default();
            match inst.opcode {
                If | Block | Loop => markers.push(index),
                Else => facts[index].partner = innermost as u32,
                Latch => (facts[index].partner, facts[innermost].latch) = (innermost as u32, index as u32),
                EndIf | EndBlock | EndLoop => {
                    (facts[index].partner, facts[innermost].partner) = (innermost as u32, index as u32);
                    markers.pop();
                    let outer = markers.last().copied().unwrap_or_default();
                    facts[outer].is_collective |= facts[innermost].is_collective;
                }
                Leave | Break | Continue | Return => {
                    let depth =
                        target_depth(inst.opcode, markers.iter().map(|&marker| code.insts()[marker].opcode));
                    facts[index].partner = depth.map_or(0, |depth| markers[depth] as u32);
                    markers[depth.map_or(0, |depth| depth + 1)..]
                        .iter()
                        .for_each(|&marker| facts[marker].leaks = true);
                }
                opcode if exchange.is_collective(opcode) => {
                    (facts[index].is_step, facts[innermost].is_collective) = (true, true);
                }
                _ => {}
            }
        }
    }

    /// Tells steps from plain code. A construct that leaks only into a plain one is plain too.
    fn find_stretches(&mut self, code: &Code) {
        use Opcode::*;
        let Self { facts, markers, .. } = self;
        markers.clear();
        let (mut plain_until, mut stretch) = (0, 0);
        for (index, inst) in code.insts().iter().enumerate().skip(1) {
            let Facts { is_step, partner, is_collective, leaks, .. } = facts[index];
            let is_step = match inst.opcode {
                _ if index <= plain_until => false,
                If | Block | Loop if !is_collective && !leaks => {
                    plain_until = partner as usize;
                    false
                }
                Phi | LoopPhi => facts[index - 1].is_step,
                opcode => is_step || opcode.effect() == Effect::Control,
            };
            if is_step || facts[index - 1].is_step {
                stretch = index as u32;
            }
            match inst.opcode {
                Loop if is_step => markers.push(partner as usize),
                EndLoop if is_step => _ = markers.pop(),
                _ => {}
            }
            let loop_end = markers.last().map_or(u32::MAX, |&end| end as u32);
            facts[index] = Facts { is_step, stretch, loop_end, ..facts[index] };
        }
    }
}

/// The position among the `open` constructs of the one that a jump goes to. A `Return` leaves them all.
fn target_depth(
    jump: Opcode,
    mut open: impl DoubleEndedIterator<Item = Opcode> + ExactSizeIterator,
) -> Option<usize> {
    match jump {
        Opcode::Return => None,
        Opcode::Leave => open.rposition(|opcode| opcode == Opcode::Block),
        _ => open.rposition(|opcode| opcode == Opcode::Loop),
    }
}

/// One run of the pass.
struct Walk<'a> {
    code: &'a Code,
    facts: &'a mut [Facts],
    open: &'a mut Vec<Open>,
    rewriter: &'a mut Rewriter,
    ir: &'a mut Builder,
    exchange: &'a Exchange,
    active: Variable,
}

impl Walk<'_> {
    /// Notes which values need a variable. Those that outlive their loop get it now, so that a thread that has left
    /// keeps them while the others go on.
    fn find_escapes(&mut self) {
        for (user, inst) in self.code.insts().iter().enumerate() {
            for operand in self.code.operands(inst).iter().filter_map(|operand| operand.present()) {
                let Facts { stretch, loop_end, .. } = self.facts[operand.index()];
                let needs_none = operand.is_constant() || self.code[operand].opcode == Opcode::ConstantRow;
                if !needs_none && stretch != self.facts[user].stretch {
                    self.facts[operand.index()].escapes = true;
                    if user > loop_end as usize {
                        self.declare(operand.index());
                    }
                }
            }
        }
    }

    fn stretch(&mut self, range: Range<usize>, plain: &mut impl Rewrite) -> Result<()> {
        self.for_escaping(range.clone(), |walk, index| _ = walk.declare(index));
        let (active, always) = (self.ir.get(self.active), self.ir.bool(true));
        self.ir.begin_if(active);
        self.rewriter.copy_range(self.code, range.clone(), self.ir, plain)?;
        self.for_escaping(range.clone(), |walk, index| {
            walk.assign(index, always, walk.rewriter.copies[index])
        });
        self.ir.end_if();
        self.for_escaping(range, |walk, index| {
            // What must be a constant, such as a texel offset, stays one.
            let copy = walk.rewriter.copies[index];
            let parts = SmallVec::<[Value; 4]>::from_slice(walk.ir.operands(copy));
            if walk.ir.def(copy).opcode == Opcode::Construct && parts.iter().all(|part| part.is_constant()) {
                walk.rewriter.copies[index] = walk.ir.construct(&parts);
            } else if !copy.is_constant() {
                walk.read(index);
            }
        });
        Ok(())
    }

    fn for_escaping(&mut self, range: Range<usize>, mut visit: impl FnMut(&mut Self, usize)) {
        for index in range {
            if self.facts[index].escapes {
                visit(self, index);
            }
        }
    }

    fn step(&mut self, index: usize) {
        use Opcode::*;
        let inst = &self.code.insts()[index];
        let (active, top) = (self.ir.get(self.active), self.open.len().wrapping_sub(1));
        match inst.opcode {
            If | Block | Loop => self.begin(index, active),
            Else => {
                self.fall(top, false);
                self.take_second_arm(top);
            }
            Leave | Break | Continue => {
                let marker = self.facts[index].partner as usize;
                let target = self.open.partition_point(|open| open.marker < marker);
                let condition = self.rewriter.condition(inst, self.ir);
                self.jump(target, inst.opcode == Continue, condition);
                self.rewriter.reachable = inst.args[0] != Value::NONE;
            }
            Return => {
                let never = self.ir.bool(false);
                self.ir.set(self.active, never);
                self.rewriter.reachable = false;
            }
            Latch => self.repeat(top),
            EndIf | EndBlock | EndLoop => self.end(top, inst),
            // Their markers have read them.
            Phi | LoopPhi => {}
            _ => {
                let copies =
                    self.code.operands(inst).iter().map(|operand| self.rewriter.copies[operand.index()]);
                let operands: SmallVec<[Value; 2]> = copies.collect();
                let old = Old { value: Value::new(index, inst.ty), inst, operands: &operands };
                let result = self.exchange.collective(self.ir, old, active);
                self.rewriter.copies[index] = result;
                if self.facts[index].variable.is_some() {
                    self.assign(index, active, result);
                    self.read(index);
                }
            }
        }
    }

    fn begin(&mut self, marker: usize, active: Value) {
        let (inst, Facts { partner, latch, .. }) = (&self.code.insts()[marker], self.facts[marker]);
        let exit = self.join(partner as usize);
        let mut open = Open { marker, was_active: active, otherwise: None, exit, latch: Join::default() };
        if inst.opcode == Opcode::If {
            let condition = self.rewriter.condition(inst, self.ir);
            let inverse = self.ir.logical_not(condition);
            let [first, second] =
                [condition, inverse].map(|condition| self.ir.logical_and(active, condition));
            self.ir.set(self.active, first);
            open.otherwise = Some(second);
        } else if inst.opcode == Opcode::Loop {
            self.assign_phis(marker, 0, active);
            self.ir.begin_loop();
            self.phis(marker).for_each(|phi| self.read(phi));
            open.latch = self.join(latch as usize);
        }
        self.open.push(open);
    }

    fn take_second_arm(&mut self, position: usize) {
        if let Some(otherwise) = self.open[position].otherwise.take() {
            self.ir.set(self.active, otherwise);
            self.rewriter.reachable = true;
        }
    }

    /// Ends an iteration, and the loop once nobody wants another.
    fn repeat(&mut self, position: usize) {
        self.fall(position, true);
        let Open { marker, latch, .. } = self.open[position];
        let active = self.ir.get(latch.arrived);
        self.phis(latch.marker).for_each(|phi| self.read(phi));
        self.assign_phis(marker, 1, active);
        self.ir.set(self.active, active);
        let goes_on = if self.facts[marker].is_collective {
            self.exchange.any_in_group(self.ir, active)
        } else {
            active
        };
        let is_done = self.ir.logical_not(goes_on);
        self.ir.break_if(is_done);
        self.ir.end_loop();
    }

    fn end(&mut self, position: usize, marker: &Inst) {
        if marker.opcode != Opcode::EndLoop {
            self.fall(position, false);
            self.take_second_arm(position);
            self.fall(position, false);
        }
        let Some(Open { marker, was_active, exit, .. }) = self.open.pop() else { return };
        let active = if self.facts[marker].leaks { self.ir.get(exit.arrived) } else { was_active };
        self.ir.set(self.active, active);
        self.phis(exit.marker).for_each(|phi| self.read(phi));
        self.rewriter.reachable = exit.edges > 0;
    }

    /// Takes the edge from the end of an arm or body, if the old program has it.
    fn fall(&mut self, position: usize, to_latch: bool) {
        if std::mem::take(&mut self.rewriter.reachable) {
            let always = self.ir.bool(true);
            self.jump(position, to_latch, always);
        }
    }

    fn jump(&mut self, position: usize, to_latch: bool, condition: Value) {
        let open = &mut self.open[position];
        let join = if to_latch { &mut open.latch } else { &mut open.exit };
        let Join { marker, edges, arrived } = *join;
        join.edges += 1;
        let (active, earlier, stays) =
            (self.ir.get(self.active), self.ir.get(arrived), self.ir.logical_not(condition));
        let (taken, remains) = (self.ir.logical_and(active, condition), self.ir.logical_and(active, stays));
        let has_arrived = self.ir.logical_or(earlier, taken);
        self.ir.set(arrived, has_arrived);
        self.ir.set(self.active, remains);
        self.assign_phis(marker, edges, taken);
    }

    /// Declares the variables of a marker that edges lead to, where they outlast all those edges.
    fn join(&mut self, marker: usize) -> Join {
        self.phis(marker).for_each(|phi| _ = self.declare(phi));
        Join { marker, edges: 0, arrived: self.ir.variable(Type::BOOL) }
    }

    fn phis(&self, marker: usize) -> Range<usize> {
        let following = self.code.insts()[marker + 1..].iter();
        let count = following.take_while(|inst| matches!(inst.opcode, Opcode::Phi | Opcode::LoopPhi)).count();
        marker + 1..marker + 1 + count
    }

    fn assign_phis(&mut self, marker: usize, edge: usize, condition: Value) {
        for phi in self.phis(marker) {
            let operand = self.code.operands(&self.code.insts()[phi])[edge];
            self.assign(phi, condition, self.rewriter.copies[operand.index()]);
        }
    }

    /// The variable of the old value at `index`.
    fn declare(&mut self, index: usize) -> VectorVariable {
        let ty = self.code.insts()[index].ty;
        *self.facts[index].variable.get_or_insert_with(|| VectorVariable::declare(self.ir, ty))
    }

    fn assign(&mut self, index: usize, condition: Value, value: Value) {
        let variable = self.declare(index);
        let old = variable.get(self.ir);
        let chosen = self.ir.select(condition, value, old);
        variable.set(self.ir, chosen);
    }

    /// Makes the old value at `index` stand for what its variable holds now.
    fn read(&mut self, index: usize) {
        self.rewriter.copies[index] = self.declare(index).get(self.ir);
    }
}
