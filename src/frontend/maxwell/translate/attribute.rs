//! Attributes of vertices and patches, and the output of geometry programs.
//!
//! The guest names a vertex by a handle, which `ISBERD` looks up from `primitive * count + vertex`. Here each
//! invocation sees one primitive, numbered 0, so that a handle is the vertex's index.

use super::Translator;
use crate::error::Result;
use crate::frontend::maxwell::isa::{
    Al2p, Ald, Ast, Instruction, IsbeRegion, Isberd, Out, OutOp, Pred, Reg, decode,
};
use crate::ir::{Attribute, AttributeMask, Builder, OutputTopology, Patch, Stage, Value, expr};

const STREAMS: u32 = 4;

/// The number of an attribute's or a patch's word.
#[derive(Clone, Copy)]
pub(super) enum Word {
    /// The `u32` is past every attribute if the address is negative.
    Known(u32),
    Computed(Value),
}

/// The attribute with this number, if there is one.
fn attribute_at(word: u32) -> Option<Attribute> {
    Attribute::from_word(word.try_into().ok()?)
}

/// Whether a map of the header has an attribute with this number.
fn declares(map: AttributeMask, word: u32) -> bool {
    attribute_at(word).is_some_and(|attribute| map.contains(attribute))
}

impl Translator<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn ald(&mut self, ald: Ald) -> Result<()> {
        let stage = self.stage();
        if stage >= Stage::Fragment {
            return Err(self.unsupported("ALD in a stage without vertices"));
        }
        self.has_loaded_outputs |= ald.output();
        let first = self.attribute_word(ald.index(), ald.offset());
        let vertex = if stage == Stage::Vertex { Value::NONE } else { self.reg(ald.vertex()) };
        for position in 0..ald.size().words() {
            let word = self.word_after(first, position);
            let value = match (ald.patch(), ald.output()) {
                (true, _) => self.load_patch_word(word)?,
                (false, true) => self.load_output_word(word, vertex)?,
                (false, false) => self.load_input_word(word, vertex)?,
            };
            self.set_reg(ald.dest().offset(position), value);
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn ast(&mut self, ast: Ast) -> Result<()> {
        if self.stage() >= Stage::Fragment {
            return Err(self.unsupported("AST in a stage without vertices"));
        }
        let first = self.attribute_word(ast.index(), ast.offset());
        for position in 0..ast.size().words() {
            let (word, value) = (self.word_after(first, position), self.freg(ast.source().offset(position)));
            if ast.patch() {
                self.store_patch_word(word, value)
            } else {
                self.store_output_word(word, value)
            }?;
        }
        Ok(())
    }

    /// Physical addresses are the logical ones.
    pub(super) fn al2p(&mut self, al2p: Al2p) -> Result<()> {
        if al2p.dest_pred().index != Pred::TRUE.index {
            return Err(self.unsupported("the predicate result of AL2P"));
        }
        let (index, offset) = (self.reg(al2p.index()), self.ir.u32(al2p.offset() as u32));
        let address = self.ir.iadd(index, offset);
        self.set_reg(al2p.dest(), address);
        Ok(())
    }

    pub(super) fn isberd(&mut self, isberd: Isberd) -> Result<()> {
        if isberd.region() != IsbeRegion::Map || isberd.skew() {
            return Err(self.unsupported("ISBERD of anything but the map of vertices"));
        }
        let vertex = self.reg(isberd.a());
        self.set_reg(isberd.dest(), vertex);
        Ok(())
    }

    pub(super) fn out(&mut self, out: Out) -> Result<()> {
        if self.stage() != Stage::Geometry {
            return Err(self.unsupported("OUT outside a geometry program"));
        }
        // Only points can go to several streams.
        let has_streams = self.ir.layout().output_topology == OutputTopology::Points;
        let (stream, streams) = (self.operand(out.stream()), 0..if has_streams { STREAMS } else { 1 });
        let send = |ir: &mut Builder, stream| {
            if out.op() != OutOp::Cut {
                ir.emit_vertex(stream);
            }
            if out.op() != OutOp::Emit {
                ir.end_primitive(stream);
            }
        };
        match self.ir.as_constant(stream).map(|stream| stream as u32 % STREAMS) {
            Some(stream) if streams.contains(&stream) => send(self.ir, stream),
            Some(_) => {}
            None => streams.for_each(|candidate| {
                expr!(self.ir, begin_if(equal(and(stream, u32({ STREAMS - 1 })), u32(candidate))));
                send(self.ir, candidate);
                self.ir.end_if();
            }),
        }
        if out.op() != OutOp::Cut {
            self.clear_clip_distances();
        }
        // The host keeps the output state.
        let state = self.ir.u32(0);
        self.set_reg(out.dest(), state);
        Ok(())
    }

    /// Whether a barrier may have to come before the instruction `word`, which must then not share an `if` with
    /// those before it.
    pub fn may_follow_barrier(&self, word: u64) -> bool {
        self.stage() == Stage::TessControl
            && match decode(word) {
                Ok(Instruction::Ald(ald)) => ald.output(),
                Ok(Instruction::Ast(_)) => self.has_loaded_outputs,
                _ => false,
            }
    }

    /// A clip distance that the header declares must be 0 where the program leaves it unwritten.
    pub(super) fn clear_clip_distances(&mut self) {
        let declared = self.header.outputs().clip_distances();
        for index in 0..u8::BITS - declared.leading_zeros() {
            let zero = self.ir.f32(0.0);
            self.ir.store_attribute(Attribute::ClipDistance(index as u8), zero);
        }
    }

    /// The word at the byte address `index + offset`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn attribute_word(&mut self, index: Reg, offset: i32) -> Word {
        let index = self.reg(index);
        if let Some(index) = self.ir.as_constant(index) {
            return Word::Known((index as u32).wrapping_add_signed(offset) / 4);
        }
        Word::Computed(expr!(self.ir, ushr(iadd(index, u32({ offset as u32 })), 2)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn word_after(&mut self, first: Word, count: u8) -> Word {
        match first {
            Word::Known(word) => Word::Known(word + u32::from(count)),
            Word::Computed(word) => Word::Computed(expr!(self.ir, iadd(word, u32({ count.into() })))),
        }
    }

    /// Lets indexed loads reach the inputs that the header declares.
    pub(super) fn declare_indexed_inputs(&mut self) {
        if self.ir.layout().inputs.is_empty() {
            let loadable = AttributeMask::OF_VERTEX & *AttributeMask::inputs_of(self.stage());
            self.ir.layout_mut().inputs = self.header.inputs() & loadable;
        }
    }

    fn declare_indexed_outputs(&mut self) {
        if self.ir.layout().outputs.is_empty() {
            self.ir.layout_mut().outputs = self.header.outputs() & AttributeMask::OF_VERTEX;
        }
    }

    /// Only a control program's header says how large the patch is.
    fn declare_indexed_patches(&mut self) {
        let generic_words = self.header.patch_words().saturating_sub(Patch::Generic(0, 0).word().into());
        let declared =
            if self.stage() == Stage::TessControl { generic_words.div_ceil(4) as u8 } else { u8::MAX };
        self.ir.layout_mut().patches = declared.min(Patch::GENERICS);
    }

    /// What a load gives of an attribute that hosts don't offer to this stage: 0, unless the guest passes it.
    pub(super) fn absent_input(&mut self, word: u32) -> Result<Value> {
        if declares(self.header.inputs(), word) {
            return Err(self.unsupported("an input that hosts don't give to this stage"));
        }
        Ok(self.ir.f32(0.0))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load_input_word(&mut self, word: Word, vertex: Value) -> Result<Value> {
        match word {
            Word::Known(word) if AttributeMask::inputs_of(self.stage()).contains_word(word) => {
                let vertex = if AttributeMask::OF_VERTEX.contains_word(word) { vertex } else { Value::NONE };
                Ok(self.ir.load_attribute_word(word as u8, vertex))
            }
            Word::Known(word) => self.absent_input(word),
            Word::Computed(word) => {
                self.declare_indexed_inputs();
                Ok(self.ir.load_attribute_indexed(word, vertex))
            }
        }
    }

    fn load_output_word(&mut self, word: Word, vertex: Value) -> Result<Value> {
        let stage = self.stage();
        let vertex = if stage == Stage::TessControl { vertex } else { Value::NONE };
        Ok(match word {
            Word::Known(word) => match attribute_at(word) {
                // The tessellator leaves each evaluation point among its thread's outputs.
                Some(point @ Attribute::TessCoord(_)) if stage == Stage::TessEval => {
                    self.ir.load_attribute(point, Value::NONE)
                }
                Some(attribute) if attribute.is_output_of(stage) => self.ir.load_output(attribute, vertex),
                _ => self.ir.f32(0.0),
            },
            Word::Computed(word) => {
                self.declare_indexed_outputs();
                self.ir.load_output_indexed(word, vertex)
            }
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn store_output_word(&mut self, word: Word, value: Value) -> Result<()> {
        match word {
            Word::Known(word) if AttributeMask::outputs_of(self.stage()).contains_word(word) => {
                self.ir.store_attribute_word(word as u8, value);
            }
            Word::Known(word) if declares(self.header.outputs(), word) => {
                return Err(self.unsupported("an output that hosts don't take from this stage"));
            }
            // The guest drops what its header does not declare.
            Word::Known(_) => {}
            Word::Computed(word) => {
                self.declare_indexed_outputs();
                self.ir.store_attribute_indexed(word, value);
            }
        }
        Ok(())
    }

    fn load_patch_word(&mut self, word: Word) -> Result<Value> {
        if !matches!(self.stage(), Stage::TessControl | Stage::TessEval) {
            return Err(self.unsupported("a load from a patch outside tessellation"));
        }
        Ok(match word {
            Word::Known(word) => match patch_at(word) {
                Some(patch) => self.ir.load_patch(patch),
                None => self.ir.f32(0.0),
            },
            Word::Computed(word) => {
                self.declare_indexed_patches();
                self.ir.load_patch_indexed(word)
            }
        })
    }

    fn store_patch_word(&mut self, word: Word, value: Value) -> Result<()> {
        if self.stage() != Stage::TessControl {
            return Err(self.unsupported("a store to a patch outside a control program"));
        }
        match word {
            Word::Known(word) => {
                patch_at(word).into_iter().for_each(|patch| self.ir.store_patch(patch, value))
            }
            Word::Computed(word) => {
                self.declare_indexed_patches();
                self.ir.store_patch_indexed(word, value);
            }
        }
        Ok(())
    }
}

fn patch_at(word: u32) -> Option<Patch> {
    Patch::from_word(word.try_into().ok()?)
}
