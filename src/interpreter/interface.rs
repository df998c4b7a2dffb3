//! What a graphics stage reads from the one before, and hands to the next.

use super::group::Group;
use super::invocation::{Output, Outputs};
use crate::ir::eval::Scalar;
use crate::ir::{Attribute, AttributeMask, Inst, Opcode, Patch, Stage};

impl Group<'_> {
    /// Runs an instruction that deals with the stage's inputs or outputs. `None` for any other.
    pub fn interface(&mut self, inst: &Inst, [a, b, ..]: [Scalar; 4], thread: usize) -> Option<Scalar> {
        self.read_interface(inst, [a, b], thread).or_else(|| self.write_interface(inst, [a, b], thread))
    }

    fn read_interface(&self, inst: &Inst, [a, b]: [Scalar; 2], thread: usize) -> Option<Scalar> {
        use Opcode::*;
        let (layout, word, zero) = (self.plan.program.layout(), inst.imm as u8, Scalar::exact(0));
        let indexed = |found: Option<Scalar>| found.unwrap_or(zero).at_most(a.certainty);
        Some(match inst.opcode {
            LoadAttribute => self.input(thread, a, word),
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                self.input(thread, zero, word)
            }
            LoadAttributeIndexed => {
                indexed(attribute_word(a, layout.inputs).map(|word| self.input(thread, b, word)))
            }
            LoadOutput => self.output(thread, a, word),
            LoadOutputIndexed => {
                indexed(attribute_word(a, layout.outputs).map(|word| self.output(thread, b, word)))
            }
            LoadPatch => self.patch(thread, word),
            LoadPatchIndexed => indexed(patch_word(a, layout.patches).map(|word| self.patch(thread, word))),
            IsHelper => Scalar::exact(self.outputs[thread].is_demoted.into()),
            _ => return None,
        })
    }

    fn write_interface(&mut self, inst: &Inst, [a, b]: [Scalar; 2], thread: usize) -> Option<Scalar> {
        use Opcode::*;
        let (layout, word) = (self.plan.program.layout(), inst.imm as u8);
        // The invocations of a control shader share their patch, which the first one holds.
        let owner = if matches!(inst.opcode, StorePatch | StorePatchIndexed) { 0 } else { thread };
        if matches!(inst.opcode, StoreAttributeIndexed | StorePatchIndexed) {
            self.steer(a);
        }
        let Outputs { words, emitted, is_demoted } = &mut self.outputs[owner];
        match inst.opcode {
            StoreAttribute => _ = words.insert(Output::Attribute(word), a),
            StorePatch => _ = words.insert(Output::Patch(word), a),
            StoreColor => _ = words.insert(Output::Color(word), a),
            StoreDepth => _ = words.insert(Output::Depth, a),
            StoreSampleMask => _ = words.insert(Output::SampleMask, a),
            StoreAttributeIndexed => {
                words.extend(attribute_word(a, layout.outputs).map(|word| (Output::Attribute(word), b)))
            }
            StorePatchIndexed => {
                words.extend(patch_word(a, layout.patches).map(|word| (Output::Patch(word), b)))
            }
            Demote => *is_demoted = true,
            EmitVertex => emitted.push((inst.imm, Some(std::mem::take(words)))),
            EndPrimitive => emitted.push((inst.imm, None)),
            _ => return None,
        }
        Some(Scalar::exact(0))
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

/// The word that `index` names, if it is among the `declared` attributes.
fn attribute_word(index: Scalar, declared: AttributeMask) -> Option<u8> {
    let word = u8::try_from(index.bits).ok()?;
    declared.contains(Attribute::from_word(word)?).then_some(word)
}

/// The word that `index` names, if a patch with this many generic vectors has it.
fn patch_word(index: Scalar, generics: u8) -> Option<u8> {
    let word = u8::try_from(index.bits).ok()?;
    match Patch::from_word(word)? {
        Patch::Generic(vector, _) if vector >= generics => None,
        _ => Some(word),
    }
}
