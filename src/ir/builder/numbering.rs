//! Value numbering: finds an equal instruction that dominates the point being built.
//!
//! The table is direct-mapped, so a lookup is one probe, and it may forget. It is never cleared: an entry counts only
//! if the instruction that it names equals the one that is sought, and such an instruction has written the entry.

use super::Builder;
use crate::ir::{Code, Inst, Value};

const ENTRIES: usize = 1024;

/// A stretch of the program. Its values dominate what is built for as long as it is open.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Region(u32);

#[derive(Debug)]
pub(super) struct Numbering {
    table: Box<[(u32, Region); ENTRIES]>,
    is_open: Vec<bool>,
    open: Vec<Region>,
    current: Region,
}

impl Default for Numbering {
    fn default() -> Self {
        let table = Box::new([(0, Region(0)); ENTRIES]);
        Self { table, is_open: Vec::new(), open: Vec::new(), current: Region(0) }
    }
}

impl Numbering {
    pub fn clear(&mut self) {
        self.is_open.clear();
        self.open.clear();
        self.open_region();
    }

    pub fn open_region(&mut self) -> Region {
        self.current = Region(self.is_open.len() as u32);
        self.is_open.push(true);
        self.open.push(self.current);
        self.current
    }

    /// Closes `region` and all that were opened after it.
    pub fn close_region(&mut self, region: Region) {
        while let Some(closed) = self.open.pop_if(|last| last.0 >= region.0) {
            self.is_open[closed.0 as usize] = false;
        }
        self.current = self.open.last().copied().unwrap_or_else(|| self.open_region());
    }

    #[inline]
    pub fn find(&self, code: &Code, key: u32, is_equal: impl FnOnce(&Inst) -> bool) -> Option<usize> {
        let (index, region) = self.table[key as usize % ENTRIES];
        let found = code.insts.get(index as usize).is_some_and(is_equal);
        (found && self.is_open.get(region.0 as usize) == Some(&true)).then_some(index as usize)
    }

    #[inline]
    pub fn push(&mut self, code: &mut Code, key: u32, inst: Inst) -> Value {
        let value = code.push(inst);
        self.table[key as usize % ENTRIES] = (value.index() as u32, self.current);
        value
    }

    #[inline]
    pub fn find_or_push(&mut self, code: &mut Code, inst: Inst) -> Value {
        let [a, b, c] = inst.args.map(|arg| u64::from(arg.raw()));
        let key = mix((a | b << 32) ^ (c << 13 | u64::from(inst.imm) << 40) ^ (inst.opcode as u64) << 24);
        match self.find(code, key, |other| *other == inst) {
            Some(index) => Value::new(index, inst.ty),
            None => self.push(code, key, inst),
        }
    }
}

impl Builder {
    /// The region that is being built.
    #[inline]
    pub(crate) fn region(&self) -> Region {
        self.numbering.current
    }

    /// Whether the values that could be used in `region` can be used here.
    #[inline]
    pub(crate) fn is_open(&self, region: Region) -> bool {
        self.numbering.is_open.get(region.0 as usize) == Some(&true)
    }
}

/// Fibonacci hashing.
#[inline]
pub(super) fn mix(bits: u64) -> u32 {
    (bits.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - ENTRIES.ilog2())) as u32
}
