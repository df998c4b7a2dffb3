//! Value numbering: finds an equal instruction that dominates the point being built.
//!
//! The table is direct-mapped, so a lookup is one probe, and it may forget. It is never cleared: the entries of earlier
//! programs have other tags.

use super::Builder;
use crate::ir::{Code, Inst, Value};

const ENTRIES: usize = 1024;

/// A stretch of the program. Its values dominate what is built for as long as it is open.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Region(u32);

/// The hash of an instruction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Key(u64);

impl Key {
    /// Fibonacci hashing.
    #[inline]
    pub fn of(bits: u64) -> Self {
        Self(bits.wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    fn position(self) -> usize {
        (self.0 >> (64 - ENTRIES.ilog2())) as usize
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    /// More bits of the key, mixed with the number of the program. It settles nearly every miss.
    tag: u32,
    index: u32,
    region: Region,
}

#[derive(Debug)]
pub(super) struct Numbering {
    table: Box<[Entry; ENTRIES]>,
    programs: u32,
    is_open: Vec<bool>,
    open: Vec<Region>,
    current: Region,
}

impl Default for Numbering {
    fn default() -> Self {
        let table = Box::new([Entry::default(); ENTRIES]);
        Self { table, programs: 0, is_open: Vec::new(), open: Vec::new(), current: Region(0) }
    }
}

impl Numbering {
    pub fn clear(&mut self) {
        self.programs = self.programs.wrapping_add(1);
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
    fn tag(&self, key: Key) -> u32 {
        (key.0 >> 22) as u32 ^ self.programs
    }

    #[inline]
    pub fn find(&self, code: &Code, key: Key, is_equal: impl FnOnce(&Inst) -> bool) -> Option<usize> {
        let Entry { tag, index, region } = self.table[key.position()];
        let is_found = tag == self.tag(key)
            && code.insts.get(index as usize).is_some_and(is_equal)
            && self.is_open.get(region.0 as usize) == Some(&true);
        is_found.then_some(index as usize)
    }

    #[inline]
    pub fn push(&mut self, code: &mut Code, key: Key, inst: Inst) -> Value {
        let value = code.push(inst);
        self.table[key.position()] =
            Entry { tag: self.tag(key), index: value.index() as u32, region: self.current };
        value
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn find_or_push(&mut self, code: &mut Code, inst: Inst) -> Value {
        let [a, b, c] = inst.args.map(|arg| u64::from(arg.raw()));
        let key = Key::of((a | b << 32) ^ (c << 13 | u64::from(inst.imm) << 40) ^ (inst.opcode as u64) << 24);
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
