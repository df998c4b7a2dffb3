//! Constant buffers and draw values.

use spirv::{Op, StorageClass};

use super::module::Id;
use super::views::{Shape, View};
use super::{Writer, id};
use crate::bindings::{Bound, Resource};
use crate::host::Capabilities;
use crate::ir::{ConstantAddress, Inst, Type};

/// The bytes of a row of a constant buffer.
const ROW: u32 = 16;

#[derive(Default)]
pub(super) struct Uniforms {
    /// By slot. Its length spares a check of the index.
    rows: [View; ConstantAddress::SLOTS.next_power_of_two()],
    /// Each constant buffer as an array of words, once a single word of it has been indexed.
    words: [View; ConstantAddress::SLOTS],
    word_shape: Option<Shape>,
    draw_values: View,
}

impl Writer<'_> {
    pub(super) fn declare_uniforms(&mut self) {
        self.declare_constant_buffers();
        if self.info.draw_values != 0 {
            self.declare_draw_values();
        }
    }

    fn declare_constant_buffers(&mut self) {
        // They come first in the table.
        let slot_of = |bound: &Bound| match bound.resource {
            Resource::ConstantBuffer(slot) => Some((usize::from(slot), bound.binding)),
            _ => None,
        };
        let buffers = self.bindings.entries.iter().map_while(slot_of);
        // One block type serves every slot.
        let Some(bytes) = buffers.clone().map(|(slot, _)| self.info.constant_buffer_sizes[slot]).max() else {
            return;
        };
        self.uniforms.word_shape = None;
        let shape = self.constant_shape(4, bytes);
        for (slot, binding) in buffers {
            let rows = self.view_of(shape);
            self.module.bind(rows.variable, binding);
            (self.uniforms.rows[slot], self.uniforms.words[slot]) = (rows, View::default());
        }
    }

    /// A constant buffer as an array of so many `words` at a time.
    fn constant_shape(&mut self, words: u32, bytes: u32) -> Shape {
        let element = self.module.ty(self.layout.stage.constant_type().vector(words as usize));
        self.block_shape(StorageClass::Uniform, element, 4 * words, Some(bytes.div_ceil(4 * words)), 0)
    }

    fn declare_draw_values(&mut self) {
        let words = u32::BITS - self.info.draw_values.leading_zeros();
        self.uniforms.draw_values = if let Some(offset) = self.bindings.push_constant_offset {
            let word = self.module.ty(Type::U32);
            self.block_view(StorageClass::PushConstant, word, 4, Some(words), offset)
        } else {
            let row = self.module.ty(Type::U32.vector(4));
            let view = self.block_view(StorageClass::Uniform, row, ROW, Some(words.div_ceil(4)), 0);
            self.bind(view.variable, Resource::DrawValues);
            view
        };
    }

    #[inline]
    fn load_element(&mut self, result: Id, ty: Type, view: View, index: Id) {
        let (pointer, ty) = (self.element_pointer(view, index), self.module.ty(ty));
        self.module.define(result, Op::Load, ty, [pointer]);
    }

    /// Loads a word or row of a constant buffer, whose variable has the stage's type.
    #[inline(always)]
    fn load_constant(&mut self, result: Id, ty: Type, pointer: Id) {
        let stored = self.layout.stage.constant_type().vector(ty.lanes());
        let type_id = self.module.ty(ty);
        if stored == ty {
            return self.module.define(result, Op::Load, type_id, [pointer]);
        }
        let stored = self.module.ty(stored);
        let loaded = self.module.op(Op::Load, stored, [pointer]);
        self.module.define(result, Op::Bitcast, type_id, [loaded]);
    }

    #[inline]
    pub(super) fn constant_row(&mut self, result: Id, inst: &Inst) {
        let address: ConstantAddress = inst.immediate();
        let row = self.module.u32(u32::from(address.offset) / ROW);
        let pointer = self
            .element_pointer(self.uniforms.rows[usize::from(address.slot) % self.uniforms.rows.len()], row);
        self.load_constant(result, inst.ty, pointer);
    }

    pub(super) fn load_constant_indexed(&mut self, result: Id, inst: &Inst) {
        let (slot, offset) = (inst.imm as usize % ConstantAddress::SLOTS, id(inst.args[0]));
        let (rows, scalar) = (self.uniforms.rows[slot], self.layout.stage.constant_type());
        let pointer = if inst.ty.lanes() > 1 {
            let row = self.with_constant(Op::ShiftRightLogical, offset, 4);
            self.element_pointer(rows, row)
        } else if self.host.has(Capabilities::ALIASED_DESCRIPTORS | Capabilities::STANDARD_UNIFORM_LAYOUT) {
            // Drivers merge neighbouring loads from an array of words, but not from computed components of rows.
            if self.uniforms.words[slot].variable == 0 {
                let shape = self
                    .uniforms
                    .word_shape
                    .unwrap_or_else(|| self.constant_shape(1, ConstantAddress::BUFFER_SIZE));
                self.uniforms.word_shape = Some(shape);
                self.uniforms.words[slot] = self.view_of(shape);
                self.bind(self.uniforms.words[slot].variable, Resource::ConstantBuffer(slot as u8));
            }
            let word = self.with_constant(Op::ShiftRightLogical, offset, 2);
            self.element_pointer(self.uniforms.words[slot], word)
        } else {
            let [row, word] = [4, 2].map(|count| self.with_constant(Op::ShiftRightLogical, offset, count));
            let component = self.with_constant(Op::BitwiseAnd, word, 3);
            let (scalar, member) = (self.module.ty(scalar), self.module.u32(0));
            let pointer_type = self.module.pointer_type(StorageClass::Uniform, scalar);
            self.module.op(Op::AccessChain, pointer_type, [rows.variable, member, row, component])
        };
        self.load_constant(result, inst.ty, pointer);
    }

    pub(super) fn draw_value(&mut self, result: Id, word: u32) {
        let (view, word) = (self.uniforms.draw_values, word % u32::BITS);
        if self.bindings.push_constant_offset.is_some() {
            let index = self.module.u32(word);
            return self.load_element(result, Type::U32, view, index);
        }
        let (row, index) = (self.module.fresh(), self.module.u32(word / 4));
        self.load_element(row, Type::U32.vector(4), view, index);
        self.extract(result, Type::U32, row, word % 4);
    }
}
