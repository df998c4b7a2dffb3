//! Memory that knows how certain each byte is.

use std::ops::Range;

use crate::ir::eval::{Certainty, Scalar};

/// A run of bytes, each with its certainty.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Memory {
    bytes: Vec<u8>,
    certainty: Vec<Certainty>,
}

impl Memory {
    /// Memory that holds exactly these bytes.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { certainty: vec![Certainty::Exact; bytes.len()], bytes }
    }

    /// Memory that nothing has written yet. It reads as zeros, which no host promises.
    pub(super) fn unspecified(size: u32) -> Self {
        Self { bytes: vec![0; size as usize], certainty: vec![Certainty::Unspecified; size as usize] }
    }

    /// Its bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The certainty of each byte.
    pub fn certainty(&self) -> &[Certainty] {
        &self.certainty
    }

    pub(super) fn range(&self, offset: u64, size: u64) -> Option<Range<usize>> {
        let end = offset.checked_add(size).filter(|&end| end <= self.bytes.len() as u64)?;
        Some(offset as usize..end as usize)
    }

    pub(super) fn load(&self, range: Range<usize>) -> Scalar {
        Scalar {
            bits: self.bytes[range.clone()].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
            certainty: self.certainty[range].iter().copied().max().unwrap_or_default(),
        }
    }

    pub(super) fn store(&mut self, range: Range<usize>, value: Scalar) {
        self.bytes[range.clone()].copy_from_slice(&value.bits.to_le_bytes()[..range.len()]);
        self.certainty[range].fill(value.certainty);
    }
}
