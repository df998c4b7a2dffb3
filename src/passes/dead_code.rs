//! Removes dead code, and copies what is left of a builder's draft into a compact program.
//!
//! One backward sweep notes which views of each value are wanted, as an integer or as a float, and keeps the
//! instructions that have any. Phis, selects and constants take the type that their users want; any other value is cast
//! once, after its definition. The kept instructions are then turned round, and given their new operands.

use std::cell::Cell;
use std::collections::BinaryHeap;
use std::ops::Range;

use crate::ir::{Builder, Code, Inst, Opcode, Program, Type, Value, by_opcode};

/// The pass and its memory.
#[derive(Debug, Default)]
pub struct DeadCode {
    /// By index: whether the integer and the float view are wanted.
    wanted: Vec<[bool; 2]>,
    /// What each wanted view has become. Indices count back from the program's end, which is not known yet.
    copies: Vec<[Value; 2]>,
    /// The live instructions, last first, with their old operands.
    kept: Vec<Inst>,
    /// Those whose `args` hold something other than operands, by position. A blank stands in for each in `kept`.
    set_aside: Vec<(usize, Inst)>,
    aliases: Vec<usize>,
    /// The live phis that wait for their marker.
    phis: Vec<usize>,
    /// The index of each waiting loop phi's `Loop`, and its own.
    loop_phis: BinaryHeap<(usize, usize)>,
    /// Instructions that the sweep had passed before a loop's back edge showed them to be live.
    revived: Vec<usize>,
}

/// Where the sweep entered the outermost loop. It goes back there once, if a back edge wants what it has passed.
#[derive(Clone, Copy, Default)]
struct LoopEnd {
    marker: usize,
    kept: usize,
    set_aside: usize,
    aliases: usize,
    is_outdated: bool,
}

impl DeadCode {
    /// Writes the live part of `draft`, whose body must have ended, to `program`.
    pub fn run(&mut self, draft: &mut Builder, program: &mut Program) {
        let length = draft.code.insts.len();
        let body_end = draft.body_end.unwrap_or(length);
        self.wanted.clear();
        self.wanted.resize(length, [false; 2]);
        if self.copies.len() < length {
            self.copies.resize(length, [Value::NONE; 2]);
        }
        self.kept.clear();
        self.kept.reserve(length);
        self.set_aside.clear();
        self.aliases.clear();

        self.sweep(&mut draft.code, 1..body_end);
        if body_end < length {
            self.sweep(&mut draft.code, body_end..length);
        }
        self.keep_constants(draft);
        self.keep(0, Inst::NOP);
        for &alias in self.aliases.iter().rev() {
            self.copies[alias] = self.copies[draft.code.insts[alias].args[0].index()];
        }

        program.layout = draft.layout;
        program.resources.copy_from(&draft.resources);
        self.write(&draft.code, &mut program.code);
    }

    fn sweep(&mut self, draft: &mut Code, mut range: Range<usize>) {
        let (mut loops, mut outermost) = (0usize, LoopEnd::default());
        while let Some(index) = self.keep_plain(&mut draft.insts, range.clone()) {
            range.end = index;
            match draft.insts[index].opcode {
                Opcode::Alias => {
                    let target = draft.insts[index].args[0].index();
                    (0..2).for_each(|view| self.wanted[target][view] |= self.wanted[index][view]);
                    self.aliases.push(index);
                    continue;
                }
                Opcode::Phi => {
                    self.want_operands(draft, index);
                    self.phis.push(index);
                    continue;
                }
                Opcode::LoopPhi => {
                    outermost.is_outdated |= self.revive(draft, index);
                    self.loop_phis.push((draft.insts[index].imm as usize, index));
                    continue;
                }
                // In a loop, the arms may yet be revived.
                Opcode::If if loops == 0 && self.drop_empty_if() => continue,
                Opcode::EndLoop => {
                    self.keep_phis(draft);
                    if loops == 0 {
                        outermost = self.loop_end(index);
                    }
                    loops += 1;
                }
                Opcode::Loop => {
                    while let Some(&(_, phi)) = self.loop_phis.peek().filter(|(marker, _)| *marker == index) {
                        self.phis.push(phi);
                        self.loop_phis.pop();
                    }
                    self.keep_phis(draft);
                    loops -= 1;
                    if loops == 0 && outermost.is_outdated {
                        range.end = self.go_back(outermost);
                        continue;
                    }
                }
                Opcode::EndIf | Opcode::EndBlock | Opcode::Latch => self.keep_phis(draft),
                _ => {}
            }
            self.want_operands(draft, index);
            self.keep_cast(index, draft.insts[index].ty);
            self.keep(index, draft.insts[index]);
        }
    }

    /// Keeps the live instructions of `range`, from the last back to the first that takes more than a copy, and gives that one.
    ///
    /// It calls nothing, so that its loop stays in registers.
    #[inline(never)]
    fn keep_plain(&mut self, insts: &mut [Inst], range: Range<usize>) -> Option<usize> {
        let views = Cell::from_mut(self.wanted.as_flattened_mut()).as_slice_of_cells();
        let (own_views, _) = views[..2 * range.end].as_chunks::<2>();
        let (insts, copies) = (&mut insts[range.clone()], &mut self.copies[range.clone()]);
        let (own_views, kept) = (&own_views[range.start..][..insts.len()], &mut self.kept);
        for offset in (0..insts.len()).rev() {
            let (inst, [as_integer, as_float]) = (&mut insts[offset], &own_views[offset]);
            let (as_integer, as_float) = (as_integer.get(), as_float.get());
            if u8::from(as_integer | as_float) < USERS_NEEDED[inst.opcode as usize] {
                continue;
            }
            if inst.opcode.is_structure() || inst.is_pooled() || kept.len() == kept.capacity() {
                return Some(range.start + offset);
            }
            if if inst.ty.is_float() { as_integer } else { as_float } {
                if inst.opcode != Opcode::Select || as_integer == as_float {
                    return Some(range.start + offset);
                }
                let ([condition, a, b], ty) = (inst.args, other_view(inst.ty));
                (inst.ty, inst.args) = (ty, [condition, a.view(ty), b.view(ty)]);
            }
            inst.args.iter().for_each(|arg| views[arg.view_index()].set(true));
            copies[offset] = [from_end(kept.len(), inst.ty); 2];
            kept.push(*inst);
        }
        None
    }

    #[inline]
    fn keep(&mut self, index: usize, mut inst: Inst) {
        self.copies[index][view_of(inst.ty)] = from_end(self.kept.len(), inst.ty);
        if inst.is_pooled() {
            self.set_aside.push((self.kept.len(), inst));
            inst = Inst::new(inst.opcode, inst.ty, 0, []);
        }
        self.kept.push(inst);
    }

    /// Keeps a cast of the value at `index`, which has type `ty`, if its other view is wanted.
    #[inline]
    fn keep_cast(&mut self, index: usize, ty: Type) {
        if self.wanted[index][view_of(ty) ^ 1] {
            self.keep(index, Inst::new(Opcode::Bitcast, other_view(ty), 0, [Value::new(index, ty)]));
        }
    }

    /// Keeps the phis of the marker that the sweep has come to. Their casts must follow them all.
    fn keep_phis(&mut self, draft: &Code) {
        let mut phis = std::mem::take(&mut self.phis);
        phis.iter().for_each(|&phi| self.keep_cast(phi, draft.insts[phi].ty));
        for phi in phis.drain(..) {
            let mut inst = draft.insts[phi];
            inst.imm = 0;
            self.keep(phi, inst);
        }
        self.phis = phis;
    }

    #[inline(never)]
    fn keep_constants(&mut self, draft: &Builder) {
        let (insts, kept, set_aside) = (&draft.code.insts[..], &mut self.kept, &mut self.set_aside);
        let (wanted, copies) = (&self.wanted[..insts.len()], &mut self.copies[..insts.len()]);
        for &constant in draft.constants.list.iter().rev() {
            let (index, mut views) = (constant.index(), wanted[constant.index()]);
            while views[0] | views[1] {
                let ty = if views[1] { constant.ty().as_float() } else { constant.ty() };
                let inst = Inst::constant(ty, insts[index].constant_bits());
                copies[index][view_of(ty)] = Value::new_constant(!kept.len(), ty);
                if inst.args[0] != Value::NONE {
                    set_aside.push((kept.len(), inst));
                }
                kept.push(Inst::constant(ty, inst.imm.into()));
                views = [views[0] & views[1], false];
            }
        }
    }

    #[inline]
    fn want_operands(&mut self, draft: &mut Code, index: usize) {
        self.settle_type(draft, index);
        let wanted = self.wanted.as_flattened_mut();
        draft.operands(&draft.insts[index]).iter().for_each(|operand| wanted[operand.view_index()] = true);
    }

    /// Gives a phi or select the type that its users want, and its operands that view.
    #[inline]
    fn settle_type(&self, draft: &mut Code, index: usize) {
        let inst = &mut draft.insts[index];
        let skipped = match inst.opcode {
            Opcode::Phi | Opcode::LoopPhi => 0,
            Opcode::Select => 1,
            _ => return,
        };
        if inst.opcode != Opcode::LoopPhi && !self.wanted[index][view_of(inst.ty)] {
            inst.ty = other_view(inst.ty);
        }
        let ty = inst.ty;
        draft.operands_mut(index)[skipped..].iter_mut().for_each(|operand| *operand = operand.view(ty));
    }

    /// Notes what the loop phi at `cursor` needs, and says whether that changes the part that has been swept.
    fn revive(&mut self, draft: &mut Code, cursor: usize) -> bool {
        let mut is_outdated = false;
        self.revived.push(cursor);
        while let Some(index) = self.revived.pop() {
            self.settle_type(draft, index);
            for position in 0..draft.operands_mut(index).len() {
                let operand = draft.resolve(draft.operands(&draft.insts[index])[position]);
                draft.operands_mut(index)[position] = operand;
                let views = &mut self.wanted[operand.index()];
                let is_passed = operand.index() > cursor && !operand.is_constant();
                if is_passed && *views == [false; 2] {
                    self.revived.push(operand.index());
                }
                is_outdated |= !std::mem::replace(&mut views[view_of(operand.ty())], true) && is_passed;
            }
        }
        is_outdated
    }

    fn loop_end(&self, marker: usize) -> LoopEnd {
        let (kept, set_aside, aliases) = (self.kept.len(), self.set_aside.len(), self.aliases.len());
        LoopEnd { marker, kept, set_aside, aliases, is_outdated: false }
    }

    /// Forgets what was kept of a loop, and gives the index below which the sweep goes on.
    fn go_back(&mut self, LoopEnd { marker, kept, set_aside, aliases, .. }: LoopEnd) -> usize {
        self.kept.truncate(kept);
        self.set_aside.truncate(set_aside);
        self.aliases.truncate(aliases);
        marker + 1
    }

    /// Takes back the other markers of the `If` that the sweep has come to, if it has no instruction and no phi.
    fn drop_empty_if(&mut self) -> bool {
        let has_else = self.kept.last().is_some_and(|inst| inst.opcode == Opcode::Else);
        let rest = &self.kept[..self.kept.len() - usize::from(has_else)];
        let is_empty =
            matches!(rest, [.., after, end] if end.opcode == Opcode::EndIf && after.opcode != Opcode::Phi);
        if is_empty {
            self.kept.truncate(rest.len() - 1);
        }
        is_empty
    }

    /// Writes the kept instructions in their order.
    #[inline(never)]
    fn write(&self, draft: &Code, code: &mut Code) {
        let (copies, count) = (self.copies.as_flattened(), self.kept.len());
        let copy = move |old: Value| copies[old.view_index()].moved(count);
        code.refill(self.kept.iter().rev().copied());
        code.insts.iter_mut().for_each(|inst| inst.args = inst.args.map(copy));
        for &(position, inst) in &self.set_aside {
            let operands = draft.operands(&inst).iter().map(|&operand| copy(operand));
            code.insts[count - 1 - position] =
                if inst.is_pooled() { code.make(inst.opcode, inst.ty, inst.imm, operands) } else { inst };
        }
    }
}

/// By opcode: how many users the sweep must see to keep an instruction. It counts only one, and so passes constants.
static USERS_NEEDED: [u8; Opcode::ALL.len()] = by_opcode!(|opcode| match opcode {
    Opcode::Nop | Opcode::Constant => 2,
    _ => !opcode.effect().is_root() as u8,
});

/// The value of the instruction at this position in [`DeadCode::kept`], until the program's length is added.
fn from_end(position: usize, ty: Type) -> Value {
    Value::new(!position, ty)
}

fn view_of(ty: Type) -> usize {
    ty.is_float().into()
}

fn other_view(ty: Type) -> Type {
    if ty.is_float() { ty.as_integer() } else { ty.as_float() }
}
