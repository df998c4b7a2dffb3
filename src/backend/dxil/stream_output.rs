//! Transform feedback, which Direct3D declares outside the shader by the semantics of its outputs.

use super::link::{LinkError, SignatureKind, signature};
use super::signature::Semantic;
use crate::ir::Attribute;
use crate::pipeline::FeedbackBuffer;

/// One `D3D12_SO_DECLARATION_ENTRY`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamOutputEntry {
    /// The geometry stream.
    pub stream: u8,
    /// The semantic's name and index, or `None` for a gap.
    pub semantic: Option<(&'static str, u32)>,
    /// The first component to record.
    pub start_component: u8,
    /// The number of components.
    pub component_count: u8,
    /// The buffer.
    pub output_slot: u8,
}

/// The declaration that records `feedback` from the outputs of `container`.
pub fn stream_output(
    container: &[u8],
    feedback: &[FeedbackBuffer],
) -> Result<Vec<StreamOutputEntry>, LinkError> {
    let outputs = signature(container, SignatureKind::Output)?;
    let mut entries = Vec::<StreamOutputEntry>::new();
    for buffer in feedback {
        let is_declared = |&(name, index, component): &(&str, u32, u8)| {
            let mut rows = outputs.iter().filter(|row| row.stream == u32::from(buffer.stream));
            rows.any(|row| {
                (row.name, row.index) == (name, index) && u32::from(component) < row.mask.count_ones()
            })
        };
        for &word in &buffer.words {
            let source = Attribute::from_word(word).and_then(element_of).filter(is_declared);
            let entry = StreamOutputEntry {
                stream: buffer.stream,
                semantic: source.map(|(name, index, _)| (name, index)),
                start_component: source.map_or(0, |(.., component)| component),
                component_count: 1,
                output_slot: buffer.buffer,
            };
            match entries.last_mut().filter(|last| last.is_continued_by(&entry)) {
                Some(last) => last.component_count += 1,
                None => entries.push(entry),
            }
        }
    }
    Ok(entries)
}

impl StreamOutputEntry {
    fn is_continued_by(&self, next: &Self) -> bool {
        let end = self.start_component + self.component_count;
        (self.output_slot, self.semantic) == (next.output_slot, next.semantic)
            && if self.semantic.is_some() { end == next.start_component } else { end < 4 }
    }
}

/// The semantic's name and index, and the component, of an output.
fn element_of(attribute: Attribute) -> Option<(&'static str, u32, u8)> {
    let (semantic, index, component) = match attribute {
        Attribute::Position(component) => (Semantic::Position, 0, component),
        Attribute::Generic(index, component) => (Semantic::Generic, index, component),
        Attribute::ClipDistance(index) => (Semantic::ClipDistance, index / 4, index % 4),
        Attribute::PointSize => (Semantic::PointSize, 0, 0),
        Attribute::Layer => (Semantic::Layer, 0, 0),
        Attribute::ViewportIndex => (Semantic::Viewport, 0, 0),
        Attribute::PrimitiveId => (Semantic::PrimitiveId, 0, 0),
        _ => return None,
    };
    Some((semantic.name(), index.into(), component))
}
