//! Transform feedback.
//!
//! A vector that a buffer records whole is decorated in place. Any other word is stored a second time, in a scalar
//! variable of its own at a free location, so that the interface with the next stage stays as it is.

use spirv::{Capability, Decoration, ExecutionMode, StorageClass};

use super::Writer;
use super::module::Id;
use super::patches::Locations;
use crate::ir::{Attribute, AttributeMask, Stage};
use crate::pipeline::FeedbackBuffer;

/// A variable that gets a copy of each store to an attribute.
pub(super) struct Capture {
    pub word: u8,
    pub variable: Id,
}

impl Writer<'_> {
    pub(super) fn captured_attributes(&self) -> AttributeMask {
        if self.feedback.is_empty() {
            return AttributeMask::default();
        }
        let words = self.feedback.iter().flat_map(|buffer| &buffer.words);
        words.filter_map(|&word| Attribute::from_word(word)).collect::<AttributeMask>()
            & AttributeMask::VARYING
    }

    pub(super) fn declare_feedback(&mut self, locations: &mut Locations) {
        let buffers = self.feedback;
        if buffers.is_empty() || !self.is_last_before_rasterizer() {
            return;
        }
        self.module.require(Capability::TransformFeedback);
        self.module.mode(ExecutionMode::Xfb, &[]);
        let mut decorated = 0u64;
        // Copies share a location while they belong to one buffer.
        for buffer in buffers {
            if buffer.stream != 0 && self.layout.stage != Stage::Geometry {
                continue;
            }
            let (mut position, mut copies, mut location) = (0, 0, None);
            while let Some(&word) = buffer.words.get(position) {
                let (offset, vector) = (4 * position as u32, usize::from(word / 4));
                if buffer.stream == 0
                    && decorated >> vector & 1 == 0
                    && self.is_whole_vector(&buffer.words[position..])
                {
                    self.record(self.outputs.vectors[vector], buffer, offset);
                    decorated |= 1 << vector;
                    position += 4;
                    continue;
                }
                position += 1;
                let declared =
                    Attribute::from_word(word).filter(|&attribute| self.outputs.declared.contains(attribute));
                let Some(attribute) = declared else { continue };
                if copies % 4 == 0 || !attribute.ty().is_float() {
                    (copies, location) = (0, locations.take());
                }
                let ty = self.module.ty(attribute.ty());
                let variable = self.module.variable(StorageClass::Output, ty);
                self.locate(variable, location);
                self.module.decorate_with(variable, Decoration::Component, copies);
                self.record(variable, buffer, offset);
                self.outputs.captures.push(Capture { word, variable });
                // The components of a location must have one type.
                copies = if attribute.ty().is_float() { copies + 1 } else { 0 };
            }
        }
    }

    /// Whether `words` starts with the four components of a vector that has a variable.
    fn is_whole_vector(&self, words: &[u8]) -> bool {
        let first = words.first().copied().and_then(Attribute::from_word);
        let Some(first @ (Attribute::Position(0) | Attribute::Generic(_, 0))) = first else { return false };
        words.starts_with(&[0, 1, 2, 3].map(|component| first.word() + component))
            && self.outputs.declared.contains(first)
    }

    fn record(&mut self, variable: Id, buffer: &FeedbackBuffer, offset: u32) {
        self.module.decorate_with(variable, Decoration::XfbBuffer, buffer.buffer.into());
        self.module.decorate_with(variable, Decoration::XfbStride, buffer.stride);
        self.module.decorate_with(variable, Decoration::Offset, offset);
        if buffer.stream != 0 {
            self.module.require(Capability::GeometryStreams);
            self.module.decorate_with(variable, Decoration::Stream, buffer.stream.into());
        }
    }
}
