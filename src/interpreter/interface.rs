//! What a graphics stage reads from the one before, and hands to the next.

use std::collections::BTreeMap;

use super::Scalar;
use super::execute::Group;
use crate::ir::{Attribute, AttributeMask, Inst, Opcode, Patch, Stage, SystemValue};

/// What one invocation is given. Whatever is missing reads as zero, and an attribute is the same all over a pixel.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Inputs {
    /// The attributes by [`Attribute::word`], for each vertex that the stage sees.
    pub vertices: Vec<[u32; 256]>,
    /// The words of an evaluation shader's patch, by [`Patch::word`].
    pub patch: Vec<u32>,
    system_values: [[u32; 4]; SystemValue::ALL.len()],
}

impl Inputs {
    /// Gives the components of a system value. The lane's number is the interpreter's to give.
    pub fn set_system_value(&mut self, value: SystemValue, [x, y, z]: [u32; 3]) {
        self.system_values[value as usize] = [x, y, z, 0];
    }

    pub(super) fn system_value(&self, value: SystemValue) -> [u32; 4] {
        self.system_values[value as usize]
    }
}

/// A word that an invocation can store.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Output {
    /// The attribute with this [`Attribute::word`].
    Attribute(u8),
    /// The word of the patch with this [`Patch::word`].
    Patch(u8),
    /// Component `slot % 4` of colour target `slot / 4`.
    Color(u8),
    /// The fragment's depth.
    Depth,
    /// The fragment's sample mask.
    SampleMask,
}

/// What one invocation gave.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Outputs {
    /// What it stored, in a geometry shader since the last vertex.
    pub words: BTreeMap<Output, Scalar>,
    /// The stream and the words of each vertex that it emitted, with `None` at the end of a strip.
    pub emitted: Vec<(u32, Option<BTreeMap<Output, Scalar>>)>,
    /// Whether the fragment was discarded.
    pub is_demoted: bool,
}

impl Group<'_> {
    /// Runs an instruction that deals with the stage's inputs or outputs. `None` for any other.
    pub fn interface(&mut self, inst: &Inst, [a, b, ..]: [Scalar; 4], thread: usize) -> Option<Scalar> {
        use Opcode::*;
        let layout = self.plan.program.layout();
        let (word, zero) = (inst.imm as u8, Scalar::exact(0));
        let indexed = |found: Option<Scalar>| found.unwrap_or(zero).at_most(a.certainty);
        let attribute_in = |mask: AttributeMask| {
            let word = u8::try_from(a.bits).ok();
            word.filter(|&word| Attribute::from_word(word).is_some_and(|attribute| mask.contains(attribute)))
        };
        let patch_word = u8::try_from(a.bits).ok().filter(|&word| match Patch::from_word(word) {
            Some(Patch::Generic(index, _)) => index < layout.patches,
            level => level.is_some(),
        });
        let (output, value) = match inst.opcode {
            LoadAttribute => return Some(self.input(thread, a, word)),
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                return Some(self.input(thread, zero, word));
            }
            LoadAttributeIndexed => {
                return Some(indexed(attribute_in(layout.inputs).map(|word| self.input(thread, b, word))));
            }
            LoadOutput => return Some(self.output(thread, a, word)),
            LoadOutputIndexed => {
                return Some(indexed(attribute_in(layout.outputs).map(|word| self.output(thread, b, word))));
            }
            LoadPatch => return Some(self.patch(thread, word)),
            LoadPatchIndexed => return Some(indexed(patch_word.map(|word| self.patch(thread, word)))),
            IsHelper => return Some(Scalar::exact(self.outputs[thread].is_demoted.into())),
            Demote | EmitVertex | EndPrimitive => {
                self.outputs[thread].record(inst);
                return Some(zero);
            }
            StoreAttribute => (Some(Output::Attribute(word)), a),
            StorePatch => (Some(Output::Patch(word)), a),
            StoreColor => (Some(Output::Color(word)), a),
            StoreDepth => (Some(Output::Depth), a),
            StoreSampleMask => (Some(Output::SampleMask), a),
            StoreAttributeIndexed => (attribute_in(layout.outputs).map(Output::Attribute), b),
            StorePatchIndexed => (patch_word.map(Output::Patch), b),
            _ => return None,
        };
        if matches!(inst.opcode, StoreAttributeIndexed | StorePatchIndexed) {
            self.steer(a);
        }
        let owner = if matches!(output, Some(Output::Patch(_))) { 0 } else { thread };
        self.outputs[owner].words.extend(output.map(|output| (output, value)));
        Some(zero)
    }

    fn input(&self, thread: usize, vertex: Scalar, word: u8) -> Scalar {
        let bits = match self.inputs[thread].vertices.get(vertex.bits as usize) {
            Some(attributes) => attributes[usize::from(word)],
            None if vertex.bits == 0 => 0,
            None => return Scalar::UNSPECIFIED,
        };
        Scalar::exact(bits.into()).at_most(vertex.certainty)
    }

    fn output(&self, thread: usize, vertex: Scalar, word: u8) -> Scalar {
        let owner = if self.is_control_shader() { vertex.bits as usize } else { thread };
        self.stored(owner, Output::Attribute(word)).at_most(vertex.certainty)
    }

    fn patch(&self, thread: usize, word: u8) -> Scalar {
        if self.is_control_shader() {
            return self.stored(0, Output::Patch(word));
        }
        Scalar::exact(self.inputs[thread].patch.get(usize::from(word)).copied().unwrap_or(0).into())
    }

    fn stored(&self, thread: usize, output: Output) -> Scalar {
        self.outputs
            .get(thread)
            .and_then(|outputs| outputs.words.get(&output))
            .copied()
            .unwrap_or(Scalar::UNSPECIFIED)
    }

    fn is_control_shader(&self) -> bool {
        self.plan.program.layout().stage == Stage::TessControl
    }
}

impl Outputs {
    /// Notes a demotion, a vertex or the end of a strip.
    fn record(&mut self, inst: &Inst) {
        match inst.opcode {
            Opcode::Demote => self.is_demoted = true,
            Opcode::EmitVertex => self.emitted.push((inst.imm, Some(std::mem::take(&mut self.words)))),
            _ => self.emitted.push((inst.imm, None)),
        }
    }
}
