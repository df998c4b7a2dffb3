//! Removes dead code, and copies what is left of a builder's draft into a compact program.
//!
//! One backward sweep notes which views of each value are wanted: as an integer, as a float, or both. Phis, selects
//! and constants take the type that their users want; any other value is cast once, after its definition.

use std::ops::Range;

use crate::ir::{
    Access, Builder, Code, ImageUse, Immediate, Inst, Opcode, Program, Resources, Space, TextureUse, Type,
    Value,
};

const UNUSED: u16 = u16::MAX;

/// The pass and its memory.
#[derive(Debug, Default)]
pub struct DeadCode {
    /// By [`Value::view_index`].
    wanted: Vec<bool>,
    /// What each wanted view has become, by [`Value::view_index`].
    copies: Vec<Value>,
    /// Live instructions that the sweep had passed before a loop's back edge showed them to be live.
    revived: Vec<usize>,
    /// The index of each live loop phi's `Loop`, and its own.
    loop_phis: Vec<(u32, u32)>,
    /// The indices of the instructions to copy, in order.
    live: Vec<u32>,
    /// Phis whose other view is wanted, to be cast after the last phi of their marker.
    pending_casts: Vec<(usize, Value)>,
    /// The new index of each storage buffer, texture and image.
    renumbered: [Vec<u16>; 3],
}

impl DeadCode {
    /// Writes the live part of `draft`, whose body must have ended, to `program`.
    pub fn run(&mut self, draft: &mut Builder, program: &mut Program) {
        let length = draft.code.insts.len();
        let body_end = draft.body_end.unwrap_or(length);
        self.wanted.clear();
        self.wanted.resize(2 * length, false);
        self.loop_phis.clear();
        self.mark(draft, 1..body_end);
        self.mark(draft, body_end..length);

        program.layout = draft.layout;
        program.resources.clear();
        program.code.clear();
        program.code.insts.reserve(length);
        if self.copies.len() < 2 * length {
            self.copies.resize(2 * length, Value::NONE);
        }
        let Resources { storage_buffers, textures, images } = &draft.resources;
        for (table, count) in
            self.renumbered.iter_mut().zip([storage_buffers.len(), textures.len(), images.len()])
        {
            table.clear();
            table.resize(count, UNUSED);
        }
        self.copy_constants(draft, &mut program.code);
        self.loop_phis.sort_unstable();
        let live = self.list_live([body_end..length, 1..body_end]);
        self.copy_body(draft, live, program);
        self.close_loop_phis(draft, program);
    }

    fn is_live(&self, index: usize) -> bool {
        self.wanted[2 * index] | self.wanted[2 * index + 1]
    }

    fn mark(&mut self, draft: &mut Builder, mut range: Range<usize>) {
        let mut loops = 0usize;
        while let Some(index) = mark_plain(&draft.code.insts, &mut self.wanted, range.clone()) {
            range.end = index;
            let inst = &draft.code.insts[index];
            match inst.opcode {
                Opcode::Alias => {
                    let target = inst.args[0].index();
                    (0..2).for_each(|view| self.wanted[2 * target + view] |= self.wanted[2 * index + view]);
                    continue;
                }
                Opcode::LoopPhi => {
                    self.revive(draft, index);
                    continue;
                }
                Opcode::EndLoop => loops += 1,
                Opcode::Loop => loops -= 1,
                // In a loop, the arms may yet be revived.
                Opcode::If if loops == 0 && self.drop_empty_if(&draft.code, index) => continue,
                _ => self.settle_type(&mut draft.code, index),
            }
            let operands = draft.code.operands(&draft.code.insts[index]);
            operands.iter().for_each(|operand| self.wanted[operand.view_index()] = true);
        }
    }

    /// Gives a phi or select the type that its users want, and its operands that view.
    fn settle_type(&self, code: &mut Code, index: usize) {
        let inst = &mut code.insts[index];
        let skipped = match inst.opcode {
            Opcode::Phi | Opcode::LoopPhi => 0,
            Opcode::Select => 1,
            _ => return,
        };
        if inst.opcode != Opcode::LoopPhi && !self.wanted[Value::new(index, inst.ty).view_index()] {
            inst.ty = other_view(inst.ty);
        }
        let ty = inst.ty;
        code.operands_mut(index)[skipped..].iter_mut().for_each(|operand| *operand = operand.view(ty));
    }

    /// Marks what the loop phi at `cursor` needs, which may lie in the part that has been swept.
    fn revive(&mut self, draft: &mut Builder, cursor: usize) {
        self.revived.push(cursor);
        while let Some(index) = self.revived.pop() {
            self.settle_type(&mut draft.code, index);
            let inst = draft.code.insts[index];
            if inst.opcode == Opcode::LoopPhi {
                self.loop_phis.push((inst.imm, index as u32));
            }
            for position in 0..draft.code.operands(&inst).len() {
                let operand = draft.resolve(draft.code.operands(&inst)[position]);
                draft.code.operands_mut(index)[position] = operand;
                if operand.index() > cursor && !self.is_live(operand.index()) {
                    self.revived.push(operand.index());
                }
                self.wanted[operand.view_index()] = true;
            }
        }
    }

    /// Drops the markers of the `If` at `index` if nothing in it or after it depends on them.
    fn drop_empty_if(&mut self, code: &Code, index: usize) -> bool {
        let counts = |&later: &usize| {
            self.is_live(later) && !matches!(code.insts[later].opcode, Opcode::Constant | Opcode::Nop)
        };
        let mut following = (index + 1..code.insts.len()).filter(counts);
        let is = |opcode| move |&later: &usize| code.insts[later].opcode == opcode;
        let first = following.next();
        let else_marker = first.filter(is(Opcode::Else));
        let end = if else_marker.is_some() { following.next() } else { first }.filter(is(Opcode::EndIf));
        let Some(end) = end else { return false };
        let mut phis = (end + 1..code.insts.len()).take_while(is(Opcode::Phi));
        if phis.any(|phi| self.is_live(phi)) {
            return false;
        }
        [index, end, else_marker.unwrap_or(end)]
            .into_iter()
            .for_each(|marker| self.wanted[2 * marker] = false);
        true
    }

    fn copy_constants(&mut self, draft: &Builder, code: &mut Code) {
        for &constant in &draft.constants.list {
            for view in [constant, constant.view(constant.ty().as_float())] {
                if std::mem::take(&mut self.wanted[view.view_index()]) {
                    self.copies[view.view_index()] =
                        code.push_constant(view.ty(), draft.code[view].constant_bits());
                }
            }
        }
    }

    /// Lists the live instructions without a branch for each, which could not be predicted, and counts them.
    fn list_live(&mut self, ranges: [Range<usize>; 2]) -> usize {
        let (wanted, _) = self.wanted.as_chunks::<2>();
        self.live.resize(self.live.len().max(wanted.len()), 0);
        let (live, mut count) = (self.live.as_mut_slice(), 0);
        for range in ranges {
            for (index, views) in (range.start as u32..).zip(&wanted[range]) {
                live[count] = index;
                count += usize::from(*views != [false; 2]);
            }
        }
        count
    }

    fn copy_body(&mut self, draft: &Builder, live: usize, program: &mut Program) {
        let (mut next, mut next_loop_phi) = (0, 0);
        loop {
            let (insts, out) = (&draft.code.insts, &mut program.code.insts);
            next += copy_plain(insts, &self.wanted, &self.live[next..live], &mut self.copies, out);
            let Some(index) = self.live[..live].get(next).map(|&index| index as usize) else { return };
            next += 1;
            let inst = &draft.code.insts[index];
            match inst.opcode {
                Opcode::Alias => {
                    self.copies.copy_within(2 * inst.args[0].index()..2 * inst.args[0].index() + 2, 2 * index)
                }
                Opcode::LoopPhi => {}
                _ => self.copy(draft, index, program),
            }
            while let Some(&(_, phi)) =
                self.loop_phis.get(next_loop_phi).filter(|(marker, _)| *marker as usize == index)
            {
                self.copy(draft, phi as usize, program);
                next_loop_phi += 1;
            }
            let is_phi = |&index: &u32| draft.code.insts[index as usize].opcode == Opcode::Phi;
            if !self.pending_casts.is_empty() && !self.live[..live].get(next).is_some_and(is_phi) {
                for (view, value) in self.pending_casts.drain(..).rev() {
                    self.copies[view] =
                        program.code.push(Inst::new(Opcode::Bitcast, other_view(value.ty()), 0, [value]));
                }
            }
        }
    }

    /// Gives the loop phis their values from the back edges, which have been copied by now.
    fn close_loop_phis(&self, draft: &Builder, program: &mut Program) {
        for &(_, phi) in &self.loop_phis {
            let inst = &draft.code.insts[phi as usize];
            let copy =
                &mut program.code.insts[self.copies[Value::new(phi as usize, inst.ty).view_index()].index()];
            (copy.imm, copy.args[1]) = (0, self.copies[inst.args[1].view_index()]);
        }
    }

    fn copy(&mut self, draft: &Builder, index: usize, program: &mut Program) {
        let mut inst = draft.code.insts[index];
        if inst.is_pooled() {
            let operands = draft.code.operands(&inst).iter().map(|operand| self.copies[operand.view_index()]);
            inst = program.code.make(inst.opcode, inst.ty, inst.imm, operands);
        } else {
            inst.args = inst.args.map(|arg| self.copies[arg.view_index()]);
        }
        if inst.opcode as u8 >= Opcode::Load as u8 {
            self.renumber_resource(&mut inst, &draft.resources, &mut program.resources);
        }
        let (copy, view) = (program.code.push(inst), Value::new(index, inst.ty).view_index());
        self.copies[view] = copy;
        if self.wanted[view ^ 1] {
            self.pending_casts.push((view ^ 1, copy));
        }
    }

    /// Keeps the resources that live instructions name, in the order of first use.
    fn renumber_resource(&mut self, inst: &mut Inst, old: &Resources, new: &mut Resources) {
        use crate::ir::ImmediateKind as Kind;
        let [buffers, textures, images] = &mut self.renumbered;
        inst.imm = match (inst.opcode.signature().immediate, inst.immediate::<Access>()) {
            (Some(Kind::Access), access @ Access { space: Space::Storage(index), .. }) => {
                let index = keep(index, buffers, &old.storage_buffers, &mut new.storage_buffers);
                Access { space: Space::Storage(index), ..access }.pack()
            }
            (Some(Kind::TextureUse), _) => {
                let used: TextureUse = inst.immediate();
                TextureUse { texture: keep(used.texture, textures, &old.textures, &mut new.textures), ..used }
                    .pack()
            }
            (Some(Kind::ImageUse), _) => {
                let used: ImageUse = inst.immediate();
                ImageUse { image: keep(used.image, images, &old.images, &mut new.images), ..used }.pack()
            }
            _ => return,
        };
    }
}

/// Marks the operands of live instructions, from the end of `range` back to the first live one that is structure, a
/// select or pooled, and gives that one.
#[inline(never)]
fn mark_plain(insts: &[Inst], wanted: &mut [bool], range: Range<usize>) -> Option<usize> {
    let (insts, wanted) = (&insts[..range.end], &mut wanted[..2 * insts.len()]);
    for index in range.rev() {
        let inst = &insts[index];
        // One load of both would have to wait for the store of either.
        if !(wanted[2 * index] | wanted[2 * index + 1]) {
            if !inst.opcode.effect().is_root() {
                continue;
            }
            wanted[Value::new(index, inst.ty).view_index()] = true;
        }
        // A narrow constant's operands read as absent. Marking them is quicker than a branch to leave it out.
        let is_narrow_constant = (inst.opcode == Opcode::Constant) & (inst.args[0] == Value::NONE);
        if !((inst.opcode as u8 > Opcode::Select as u8) | is_narrow_constant) || inst.is_pooled() {
            return Some(index);
        }
        inst.args.iter().for_each(|arg| wanted[arg.view_index()] = true);
    }
    None
}

/// Copies `live` instructions, up to the first that is structure, is pooled, names a resource or needs a cast, and
/// counts them. Like [`mark_plain`] it calls nothing, so that its loop stays in registers.
#[inline(never)]
fn copy_plain(
    insts: &[Inst],
    wanted: &[bool],
    live: &[u32],
    copies: &mut [Value],
    out: &mut Vec<Inst>,
) -> usize {
    let (wanted, copies) = (&wanted[..2 * insts.len()], &mut copies[..2 * insts.len()]);
    for (position, index) in live.iter().map(|&index| index as usize).enumerate() {
        let inst = &insts[index];
        let view = 2 * index + usize::from(inst.ty.is_float());
        let is_plain =
            (Opcode::Select as u8..Opcode::Load as u8).contains(&(inst.opcode as u8)) && !inst.is_pooled();
        if !is_plain || wanted[view ^ 1] || out.len() == out.capacity() {
            return position;
        }
        let mut copy = *inst;
        copy.args = inst.args.map(|arg| copies[arg.view_index()]);
        copies[view] = Value::new(out.len(), inst.ty);
        out.push(copy);
    }
    live.len()
}

/// The new index of a resource. One that was never declared stays out of range, for the verifier to report.
fn keep<T: Copy>(index: u16, renumbered: &mut [u16], old: &[T], new: &mut Vec<T>) -> u16 {
    let Some(new_index) = renumbered.get_mut(usize::from(index)) else { return UNUSED };
    if *new_index == UNUSED {
        *new_index = new.len() as u16;
        new.push(old[usize::from(index)]);
    }
    *new_index
}

fn other_view(ty: Type) -> Type {
    if ty.is_float() { ty.as_integer() } else { ty.as_float() }
}
