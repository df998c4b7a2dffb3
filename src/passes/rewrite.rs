//! Copies a finished program through the builder, so that a pass can replace instructions on the way.
//!
//! The builder folds and numbers what the pass may change. Phis become variables, so a pass may add control flow of
//! its own.

use std::ops::Range;

use smallvec::SmallVec;

use super::vectors::VectorVariable;
use crate::error::Result;
use crate::ir::{Builder, Code, Inst, Opcode, Program, Type, Value};

/// An instruction of the old program. Its operands are already values of the new one.
#[derive(Clone, Copy, Debug)]
pub struct Old<'a> {
    /// The value that it defines in the old program.
    pub value: Value,
    /// The instruction.
    pub inst: &'a Inst,
    /// Its new operands.
    pub operands: &'a [Value],
}

impl Old<'_> {
    /// Adds the instruction unchanged.
    pub fn copy(self, ir: &mut Builder) -> Value {
        match self.inst.opcode {
            Opcode::Return => {
                ir.return_();
                Value::NONE
            }
            // The word finds its own row.
            Opcode::ConstantRow => Value::NONE,
            Opcode::LoadConstant => ir.load_constant(self.inst.immediate()).view(self.inst.ty),
            opcode => ir.instruction(opcode, self.inst.ty, self.inst.imm, self.operands),
        }
    }
}

/// What a pass does to a program. The builder starts with the old layout and resources.
pub trait Rewrite {
    /// Builds what comes before the first instruction, such as the pass's variables.
    fn begin(&mut self, _ir: &mut Builder) -> Result<()> {
        Ok(())
    }

    /// The new value of a constant.
    fn constant(&mut self, ir: &mut Builder, old: &Inst) -> Value {
        ir.constant(old.ty, old.constant_bits())
    }

    /// The type that stands for `ty` in phis, for a pass that replaces a type.
    fn phi_type(&mut self, ty: Type) -> Type {
        ty
    }

    /// Builds what follows each loop.
    fn after_loop(&mut self, _ir: &mut Builder) {}

    /// Whether the pass has to see instructions of this kind. Copying the others takes a fraction of the time.
    fn may_change(&self, _opcode: Opcode) -> bool {
        true
    }

    /// Builds what replaces `old`, and returns its value. It sees `Return`, but no phi or other marker.
    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value>;
}

impl<F: FnMut(&mut Builder, Old) -> Result<Value>> Rewrite for F {
    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        self(ir, old)
    }
}

/// A pass that is one function, and changes only these opcodes.
pub struct Only<const N: usize, F>(pub [Opcode; N], pub F);

impl<const N: usize, F: FnMut(&mut Builder, Old) -> Result<Value>> Rewrite for Only<N, F> {
    fn may_change(&self, opcode: Opcode) -> bool {
        self.0.contains(&opcode)
    }

    fn instruction(&mut self, ir: &mut Builder, old: Old) -> Result<Value> {
        self.1(ir, old)
    }
}

/// The phis after one marker, and the variables that stand for them.
#[derive(Clone, Copy, Debug, Default)]
struct Join {
    first_phi: usize,
    phis: usize,
    /// Where its phis begin in [`Rewriter::variables`].
    variables: usize,
    edges: usize,
}

#[derive(Clone, Copy, Debug, Default)]
struct Open {
    exit: Join,
    /// A loop's phis.
    header: Join,
    has_else: bool,
    /// The positions of the innermost block and loop, this one included.
    block: usize,
    loop_: usize,
}

/// The copier and its memory.
#[derive(Debug, Default)]
pub struct Rewriter {
    /// The new value of each old one, by index.
    pub copies: Vec<Value>,
    /// The indices of each opening marker and of its closing one, in order.
    ends: Vec<(usize, usize)>,
    unclosed: Vec<usize>,
    open: Vec<Open>,
    /// A variable for each phi so far.
    variables: Vec<VectorVariable>,
    /// Whether the old program's current point can be reached, which decides what counts as an edge.
    pub reachable: bool,
}

impl Rewriter {
    /// Resets `ir`, and builds in it what `pass` makes of `program`.
    pub fn run(&mut self, program: &Program, ir: &mut Builder, pass: &mut impl Rewrite) -> Result<()> {
        ir.reset(program.layout);
        ir.resources.copy_from(&program.resources);
        self.append(program, ir, pass)
    }

    /// Builds what `pass` makes of `program` at the builder's current point. Resources keep their indices.
    pub fn append(&mut self, program: &Program, ir: &mut Builder, pass: &mut impl Rewrite) -> Result<()> {
        self.start(program, ir, pass)?;
        self.copy_range(program.code(), program.body_start()..program.code().insts().len(), ir, pass)
    }

    /// Begins `pass` and copies the constants, for a caller that walks the body itself.
    pub fn start(&mut self, program: &Program, ir: &mut Builder, pass: &mut impl Rewrite) -> Result<()> {
        let code = program.code();
        self.match_markers(code);
        self.copies.clear();
        self.copies.resize(code.insts().len(), Value::NONE);
        self.open.clear();
        self.variables.clear();
        self.reachable = true;
        pass.begin(ir)?;
        for (value, inst) in program.constants() {
            self.copies[value.index()] = pass.constant(ir, inst);
        }
        Ok(())
    }

    /// Copies a part of the body that has whole constructs, and no jump out of it.
    pub fn copy_range(
        &mut self,
        code: &Code,
        mut range: Range<usize>,
        ir: &mut Builder,
        pass: &mut impl Rewrite,
    ) -> Result<()> {
        let mut opened = self.ends.partition_point(|&(opening, _)| opening < range.start);
        let mut operands = SmallVec::<[Value; 9]>::new();
        // Once the pass has built a vector from its components, there is no need to extract them.
        let mut folds_extracts = false;
        loop {
            let old = &code.insts()[..range.end];
            let is_excepted = |opcode| pass.may_change(opcode) || folds_extracts && opcode == Opcode::Extract;
            let count = match old.get(range.start) {
                Some(first) if !is_excepted(first.opcode) => {
                    ir.copy_unchanged(old, range.start, &mut self.copies, is_excepted)
                }
                _ => 0,
            };
            self.reachable |= count > 0;
            let Some(index) = range.nth(count) else { break };
            let inst = &code.insts()[index];
            let value = Value::new(index, inst.ty);
            if inst.opcode.is_structure() {
                self.structure(code, value.index(), &mut opened, ir, pass);
                ir.status()?;
                continue;
            }
            self.reachable = inst.opcode != Opcode::Return;
            operands.clear();
            operands.extend(code.operands(inst).iter().map(|operand| self.copies[operand.index()]));
            let new = pass.instruction(ir, Old { value, inst, operands: &operands })?;
            self.copies[index] = new;
            folds_extracts |= inst.opcode != Opcode::Construct && ir.def(new).opcode == Opcode::Construct;
        }
        Ok(ir.status()?)
    }

    fn match_markers(&mut self, code: &Code) {
        self.ends.clear();
        self.unclosed.clear();
        for (index, inst) in code.insts().iter().enumerate() {
            match inst.opcode {
                Opcode::If | Opcode::Block | Opcode::Loop => {
                    self.unclosed.push(self.ends.len());
                    self.ends.push((index, 0));
                }
                Opcode::EndIf | Opcode::EndBlock | Opcode::EndLoop => {
                    self.unclosed.pop().into_iter().for_each(|position| self.ends[position].1 = index);
                }
                _ => {}
            }
        }
    }

    fn structure(
        &mut self,
        code: &Code,
        index: usize,
        opened: &mut usize,
        ir: &mut Builder,
        pass: &mut impl Rewrite,
    ) {
        let inst = &code.insts()[index];
        let top = self.open.len().wrapping_sub(1);
        let innermost = self.open.last().copied().unwrap_or_default();
        match inst.opcode {
            Opcode::If | Opcode::Block | Opcode::Loop => {
                let exit = self.declare(code, self.ends[*opened].1, Opcode::Phi, ir, pass);
                *opened += 1;
                self.begin(code, index, Open { exit, has_else: false, ..innermost }, ir, pass);
            }
            Opcode::Else => {
                self.fall_to_exit(code, top, ir);
                (self.open[top].has_else, self.reachable) = (true, true);
                ir.begin_else();
            }
            Opcode::Leave | Opcode::Break | Opcode::Continue => {
                let condition = self.condition(inst, ir);
                if inst.opcode == Opcode::Leave {
                    self.fall_to_exit(code, innermost.block, ir);
                    ir.leave_if(condition);
                } else if inst.opcode == Opcode::Break {
                    self.fall_to_exit(code, innermost.loop_, ir);
                    ir.break_if(condition);
                } else {
                    self.fall_to_latch(code, innermost.loop_, ir);
                    ir.continue_if(condition);
                }
                self.reachable = inst.args[0] != Value::NONE;
            }
            Opcode::Latch => self.fall_to_latch(code, top, ir),
            Opcode::EndIf | Opcode::EndBlock | Opcode::EndLoop => {
                if inst.opcode != Opcode::EndLoop {
                    self.fall_to_exit(code, top, ir);
                }
                match inst.opcode {
                    Opcode::EndIf => ir.end_if(),
                    Opcode::EndBlock => ir.end_block(),
                    _ => ir.end_loop(),
                }
                let Open { exit, has_else, .. } = self.open.pop().unwrap_or_default();
                self.reachable = exit.edges > 0 || inst.opcode == Opcode::EndIf && !has_else;
                self.read(exit, ir);
                if inst.opcode == Opcode::EndLoop {
                    pass.after_loop(ir);
                }
            }
            _ => {}
        }
    }

    fn begin(
        &mut self,
        code: &Code,
        index: usize,
        mut open: Open,
        ir: &mut Builder,
        pass: &mut impl Rewrite,
    ) {
        let inst = &code.insts()[index];
        match inst.opcode {
            Opcode::If => {
                // The way past an only arm is the second edge. With two arms, that value comes later.
                self.assign(open.exit, ir, |phi| code.operands(phi)[1], code);
                let condition = self.condition(inst, ir);
                ir.begin_if(condition);
            }
            Opcode::Block => {
                open.block = self.open.len();
                ir.begin_block();
            }
            _ => {
                open.loop_ = self.open.len();
                open.header = self.declare(code, index, Opcode::LoopPhi, ir, pass);
                self.assign(open.header, ir, |phi| phi.args[0], code);
                ir.begin_loop();
                self.read(open.header, ir);
            }
        }
        self.open.push(open);
    }

    /// When the old `marker` branches, as a new value.
    pub fn condition(&self, marker: &Inst, ir: &mut Builder) -> Value {
        match marker.args[0].present().map(|condition| self.copies[condition.index()]) {
            None => ir.bool(true),
            Some(condition) if marker.immediate() => ir.logical_not(condition),
            Some(condition) => condition,
        }
    }

    fn fall_to_exit(&mut self, code: &Code, position: usize, ir: &mut Builder) {
        if self.reachable {
            let exit = self.open[position].exit;
            self.open[position].exit.edges += 1;
            self.assign(exit, ir, |phi| code.operands(phi)[exit.edges], code);
        }
    }

    /// The builder has no place for the latch's phis, so each edge assigns the loop's variables itself.
    fn fall_to_latch(&mut self, code: &Code, position: usize, ir: &mut Builder) {
        if self.reachable {
            let Open { header, exit, .. } = self.open[position];
            self.open[position].header.edges += 1;
            let end = exit.first_phi - 1;
            let latch_phis =
                code.insts()[..end].iter().rev().take_while(|inst| inst.opcode == Opcode::Phi).count();
            let next = |phi: &Inst| match phi.args[1] {
                next if (end - latch_phis..end).contains(&next.index()) => {
                    code.operands(&code[next])[header.edges]
                }
                next => next,
            };
            self.assign(header, ir, next, code);
        }
    }

    fn assign(&self, join: Join, ir: &mut Builder, operand: impl Fn(&Inst) -> Value, code: &Code) {
        let phis = &code.insts()[join.first_phi..][..join.phis];
        for (phi, variable) in phis.iter().zip(&self.variables[join.variables..]) {
            if let Some(value) = self.copies[operand(phi).index()].present() {
                variable.set(ir, value);
            }
        }
    }

    fn read(&mut self, join: Join, ir: &mut Builder) {
        let copies = &mut self.copies[join.first_phi..][..join.phis];
        for (copy, variable) in copies.iter_mut().zip(&self.variables[join.variables..]) {
            *copy = variable.get(ir);
        }
    }

    /// Declares the variables of each phi after `marker`.
    fn declare(
        &mut self,
        code: &Code,
        marker: usize,
        opcode: Opcode,
        ir: &mut Builder,
        pass: &mut impl Rewrite,
    ) -> Join {
        let (first_phi, variables) = (marker + 1, self.variables.len());
        for phi in code.insts()[first_phi..].iter().take_while(|inst| inst.opcode == opcode) {
            self.variables.push(VectorVariable::declare(ir, pass.phi_type(phi.ty)));
        }
        Join { first_phi, phis: self.variables.len() - variables, variables, edges: 0 }
    }
}
