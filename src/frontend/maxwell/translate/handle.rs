//! From an instruction's handle to what the renderer binds.

use super::Translator;
use crate::guest::TextureState;
use crate::handles::Trace;
use crate::ir::{ConstantAddress, Handle, Source, Value};

/// The texture or image that an instruction names.
#[derive(Clone, Copy)]
pub(super) struct Descriptor {
    pub source: Source,
    /// The index into `source`.
    pub index: Value,
    pub state: TextureState,
}

impl Translator<'_> {
    /// The constant slot that holds the handles of bound textures.
    pub(super) fn handle_slot(&mut self) -> u8 {
        *self.handle_slot.get_or_insert_with(|| self.guest.texture_handle_slot())
    }

    /// The descriptor whose handle is word `index` of the buffer of handles.
    pub(super) fn bound_descriptor(&mut self, index: u32) -> Descriptor {
        let slot = self.handle_slot();
        if usize::from(slot) >= ConstantAddress::SLOTS {
            self.bad_slot.get_or_insert(self.address);
        }
        let handle = Handle::from(ConstantAddress { slot, offset: (index * 4) as u16 });
        let state = self.guest.texture(&handle).unwrap_or_default();
        Descriptor { source: Source::Single(handle), index: Value::NONE, state }
    }

    /// The descriptor of a handle that the program computed.
    pub(super) fn bindless_descriptor(&mut self, handle: Value) -> Descriptor {
        let trace = Trace::of(handle, self.ir, self.guest);
        let state = trace.and_then(|trace| self.guest.texture(&trace.handle)).unwrap_or_default();
        // A pass traces the handle again when its loops are complete, and sizes the pool if it still needs one.
        let traced = trace.and_then(|trace| trace.source(self.ir, self.guest));
        let (source, index) = traced.unwrap_or((Source::UNSIZED_POOL, handle));
        // The elements of an array share their type, but each image can have its own format.
        let format = state.format.filter(|_| matches!(source, Source::Single(_)));
        Descriptor { source, index, state: TextureState { format, ..state } }
    }
}
