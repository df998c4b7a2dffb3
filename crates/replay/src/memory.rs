//! The guest's memory, as the device holds it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context, Result};

use crate::machine::region;
use crate::vulkan::{Buffer, Device};

/// A multiple of every device's alignment for storage buffers.
const REGION_ALIGNMENT: u64 = 256;

/// The regions of guest memory, by their end.
#[derive(Default)]
pub struct Memory(BTreeMap<u64, Region>);

struct Region {
    start: u64,
    /// The guest address of the buffer's first byte. It is aligned, so that aligned addresses are aligned offsets.
    base: u64,
    buffer: Rc<Buffer>,
}

impl Memory {
    /// Creates a region of `size` bytes that begins with `data`, in place of any that it overlaps.
    pub fn map(&mut self, device: &Rc<Device>, start: u64, size: u32, data: &[u8]) -> Result<()> {
        let end = region(start, size, data)?.end;
        let padding = start % REGION_ALIGNMENT;
        let contents = [&vec![0; padding as usize], data].concat();
        let buffer = Buffer::in_rows(device, padding as usize + size as usize, &contents)?;
        self.insert(end, Region { start, base: start - padding, buffer });
        Ok(())
    }

    /// Creates a region that holds `data` and whose guest address is its device address, and returns that.
    pub fn allocate(&mut self, device: &Rc<Device>, data: &[u8]) -> Result<u64> {
        let buffer = Buffer::in_rows(device, data.len(), data)?;
        let start = buffer.address().context("the host has no device addresses")?;
        self.insert(start + data.len() as u64, Region { start, base: start, buffer });
        Ok(start)
    }

    fn insert(&mut self, end: u64, region: Region) {
        self.0.retain(|&other_end, other| other_end <= region.start || other.start >= end);
        self.0.insert(end, region);
    }

    /// The buffer that holds `address`, with its bytes from there to the end of the region.
    pub fn find(&self, address: u64) -> Option<(&Rc<Buffer>, Range<u64>)> {
        let (&end, Region { start, base, buffer }) = self.0.range(address.checked_add(1)?..).next()?;
        (*start <= address).then(|| (buffer, address - base..end - base))
    }

    /// The bytes from `address` to the end of its region.
    pub fn read(&self, address: u64) -> Result<Vec<u8>> {
        let (buffer, bytes) = self.find(address).with_context(|| format!("no memory is at {address:#x}"))?;
        Ok(buffer.read()[bytes.start as usize..bytes.end as usize].to_vec())
    }
}
