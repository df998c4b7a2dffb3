//! Variables that show memory as an array of one type.

use spirv::{Op, StorageClass};

use super::Writer;
use super::module::Id;
use crate::ir::Type;

/// A variable that shows some memory as an array of one type.
#[derive(Clone, Copy, Default)]
pub(super) struct View {
    pub variable: Id,
    /// The type of a pointer to an element.
    pointer: Id,
    /// The constant 0 if the array is the member of a block, or else no id.
    member: Id,
}

/// What the views of like blocks have in common.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    class: StorageClass,
    /// The types of pointers to the block and to an element.
    block: Id,
    element: Id,
    member: Id,
}

impl Writer<'_> {
    pub(super) fn block_view(
        &mut self,
        class: StorageClass,
        element: Id,
        stride: u32,
        length: Option<u32>,
        offset: u32,
    ) -> View {
        let shape = self.block_shape(class, element, stride, length, offset);
        self.view_of(shape)
    }

    pub(super) fn block_shape(
        &mut self,
        class: StorageClass,
        element: Id,
        stride: u32,
        length: Option<u32>,
        offset: u32,
    ) -> Shape {
        let block = self.module.block_type(element, stride, length, offset);
        let (block, element) =
            (self.module.new_pointer_type(class, block), self.module.new_pointer_type(class, element));
        Shape { class, block, element, member: self.module.u32(0) }
    }

    #[inline]
    pub(super) fn view_of(&mut self, Shape { class, block, element, member }: Shape) -> View {
        View { variable: self.module.variable_of(class, block), pointer: element, member }
    }

    /// An array of words without a layout.
    pub(super) fn plain_view(&mut self, class: StorageClass, bytes: u32) -> View {
        let word = self.module.ty(Type::U32);
        let array = self.module.array_type(word, bytes.div_ceil(4).max(1));
        let variable = self.module.variable(class, array);
        View { variable, pointer: self.module.pointer_type(class, word), member: 0 }
    }

    #[inline(always)]
    pub(super) fn element_pointer(&mut self, view: View, index: Id) -> Id {
        if view.member != 0 {
            self.module.op(Op::AccessChain, view.pointer, [view.variable, view.member, index])
        } else {
            self.module.op(Op::AccessChain, view.pointer, [view.variable, index])
        }
    }
}
