//! Direct3D 12's rules for the signatures of neighbouring stages, checked on finished containers.
//!
//! The validator sees one stage at a time, so only the runtime would otherwise find a mismatch.

use super::container::{MAGIC, PART_COUNT_OFFSET};

/// One row of a container's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SignatureRow<'a> {
    /// The semantic's name, as an input layout or a stream-output declaration must give it.
    pub name: &'a str,
    /// The semantic's index.
    pub index: u32,
    /// The geometry stream.
    pub stream: u32,
    /// The `D3D_NAME`; 0 if this is no system value.
    pub system_value: u32,
    /// The `D3D_REGISTER_COMPONENT_TYPE`.
    pub component_type: u32,
    /// The register, for those that have one.
    pub register: Option<u32>,
    /// The register's components that the row takes.
    pub mask: u8,
}

/// One of a container's signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignatureKind {
    /// What the stage reads for each vertex or pixel.
    Input,
    /// What it writes for each.
    Output,
    /// What a hull shader writes, or a domain shader reads, for each patch.
    Patch,
}

/// Why Direct3D 12 would refuse two stages as neighbours.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    /// The bytes are no container, or one that is cut short.
    #[error("not a whole DXIL container")]
    Malformed,
    /// An input that the previous stage lacks, or has in another place or of another type.
    #[error("the previous stage writes no {name}{index} with the same register, components and type")]
    Input {
        /// The semantic's name.
        name: String,
        /// The semantic's index.
        index: u32,
    },
    /// A domain shader must repeat its hull shader's signatures and control point count.
    #[error("the domain shader's {0} differs from the hull shader's")]
    Tessellation(&'static str),
}

fn word(bytes: &[u8], offset: usize) -> Result<u32, LinkError> {
    let word = bytes.get(offset..).and_then(|rest| rest.first_chunk()).ok_or(LinkError::Malformed)?;
    Ok(u32::from_le_bytes(*word))
}

fn part<'a>(container: &'a [u8], name: &[u8; 4]) -> Result<Option<&'a [u8]>, LinkError> {
    if !container.starts_with(MAGIC) {
        return Err(LinkError::Malformed);
    }
    for index in 1..=word(container, PART_COUNT_OFFSET)? as usize {
        let start = word(container, PART_COUNT_OFFSET + 4 * index)? as usize;
        if word(container, start)?.to_le_bytes() == *name {
            let size = word(container, start + 4)? as usize;
            return container[start + 8..].get(..size).map(Some).ok_or(LinkError::Malformed);
        }
    }
    Ok(None)
}

/// Reads one of a container's signatures, in the order of its registers.
///
/// # Errors
/// [`LinkError::Malformed`].
pub fn signature(container: &[u8], kind: SignatureKind) -> Result<Vec<SignatureRow<'_>>, LinkError> {
    let Some(part) = part(container, [b"ISG1", b"OSG1", b"PSG1"][kind as usize])? else {
        return Ok(Vec::new());
    };
    let (count, first) = (word(part, 0)? as usize, word(part, 4)? as usize);
    let rows = part
        .get(first..)
        .and_then(|rows| rows.as_chunks::<32>().0.get(..count))
        .ok_or(LinkError::Malformed)?;
    rows.iter()
        .map(|row| {
            let name = part
                .get(word(row, 4)? as usize..)
                .and_then(|name| std::ffi::CStr::from_bytes_until_nul(name).ok());
            Ok(SignatureRow {
                name: name.and_then(|name| name.to_str().ok()).ok_or(LinkError::Malformed)?,
                stream: word(row, 0)?,
                index: word(row, 8)?,
                system_value: word(row, 12)?,
                component_type: word(row, 16)?,
                register: Some(word(row, 20)?).filter(|&register| register != u32::MAX),
                mask: row[24],
            })
        })
        .collect()
}

/// Checks that the stage `next` may follow `previous` in a pipeline, with stream 0 rasterized.
///
/// # Errors
/// The first mismatch.
pub fn check_link(previous: &[u8], next: &[u8]) -> Result<(), LinkError> {
    /// `SV_PrimitiveID`, `SV_IsFrontFace` and `SV_SampleIndex`, which the hardware supplies.
    const GENERATED: [u32; 3] = [7, 9, 10];
    let mut outputs = signature(previous, SignatureKind::Output)?;
    outputs.retain(|output| output.stream == 0);
    let inputs = signature(next, SignatureKind::Input)?;
    for input in &inputs {
        let matches =
            match outputs.iter().find(|output| (output.name, output.index) == (input.name, input.index)) {
                Some(output) => SignatureRow { mask: output.mask & input.mask, ..*output } == *input,
                None => GENERATED.contains(&input.system_value),
            };
        if !matches {
            return Err(LinkError::Input { name: input.name.into(), index: input.index });
        }
    }
    let patch = signature(previous, SignatureKind::Patch)?;
    let state = |container| part(container, b"PSV0")?.ok_or(LinkError::Malformed);
    let (hull, domain) = (state(previous)?, state(next)?);
    if word(hull, 28)? & 0xff != super::ShaderKind::Hull as u32 {
        return Ok(());
    }
    let differences = [
        ("control point signature", inputs != outputs),
        ("patch constant signature", patch != signature(next, SignatureKind::Patch)?),
        ("number of control points", word(hull, 8)? != word(domain, 4)?),
        ("domain", word(hull, 12)? != word(domain, 12)?),
    ];
    differences
        .iter()
        .find(|difference| difference.1)
        .map_or(Ok(()), |found| Err(LinkError::Tessellation(found.0)))
}
