//! Attributes in a local array, for what signatures can't do: reading outputs back, and indexing by a variable.

use super::super::module::{Array, Binary, Predicate, Type, Value};
use super::Translator;

/// A set of attribute or patch words, one bit for each.
pub type Words = [u32; 8];

/// For each vertex, a float for each word of a range, and a spare one that takes stray stores.
#[derive(Clone, Copy)]
pub struct Table {
    array: Array,
    first: u32,
    words: u32,
}

/// A word of a [`Table`], and for a computed one whether it exists.
#[derive(Clone, Copy)]
pub struct Cell {
    offset: Value,
    exists: Option<Value>,
}

pub fn each_word(words: Words) -> impl DoubleEndedIterator<Item = u8> {
    (0..=u8::MAX).filter(move |&word| words[usize::from(word / 32)] >> (word % 32) & 1 != 0)
}

impl Translator<'_> {
    /// A table that has at least `words`. It must be made at the start of a function.
    pub(super) fn table(&mut self, words: Words, vertices: u32) -> Table {
        let first = each_word(words).next().map_or(0, u32::from);
        let words = each_word(words).next_back().map_or(0, |last| u32::from(last) + 1) - first;
        Table { array: self.module.local_array(Type::F32, (words + 1) * vertices), first, words }
    }

    pub(super) fn cell(&mut self, table: Table, word: u8) -> Cell {
        Cell {
            offset: self.module.int(u32::from(word).wrapping_sub(table.first).min(table.words)),
            exists: None,
        }
    }

    /// The cell of a computed word, which exists if it is one of `reachable`.
    pub(super) fn indexed_cell(&mut self, table: Table, word: Value, reachable: Words) -> Cell {
        let (group, mut bits) = (self.shifted_down(word, 5), self.module.int(0));
        for (index, group_bits) in (0..).zip(reachable).filter(|&(_, bits)| bits != 0) {
            let (is_group, group_bits) =
                (self.compare_with(Predicate::EQ, group, index), self.module.int(group_bits));
            bits = self.module.select(is_group, group_bits, bits);
        }
        let position = self.with_constant(Binary::And, word, 31);
        let shifted = self.module.binary(Binary::LShr, bits, position);
        let bit = self.with_constant(Binary::And, shifted, 1);
        let exists = self.compare_with(Predicate::NE, bit, 0);
        let (offset, spare) = (self.plus(word, table.first.wrapping_neg()), self.module.int(table.words));
        Cell { offset: self.module.select(exists, offset, spare), exists: Some(exists) }
    }

    fn cell_address(&mut self, table: Table, cell: Cell, vertex: Option<Value>) -> Value {
        let index = vertex.map_or(cell.offset, |vertex| {
            let start = self.with_constant(Binary::Mul, vertex, u64::from(table.words) + 1);
            self.module.binary(Binary::Add, start, cell.offset)
        });
        self.module.element(table.array, index)
    }

    /// A cell that doesn't exist reads as 0.
    pub(super) fn load_cell(&mut self, table: Table, cell: Cell, vertex: Option<Value>, ty: Type) -> Value {
        let address = self.cell_address(table, cell, vertex);
        let mut value = self.module.load(address);
        if let Some(exists) = cell.exists {
            let zero = self.module.float(0.0);
            value = self.module.select(exists, value, zero);
        }
        self.reinterpret(value, ty)
    }

    pub(super) fn store_cell(&mut self, table: Table, cell: Cell, vertex: Option<Value>, value: Value) {
        let (value, address) = (self.reinterpret(value, Type::F32), self.cell_address(table, cell, vertex));
        self.module.store(address, value);
    }

    pub(super) fn load_word_of(&mut self, table: Table, word: u8, vertex: Option<Value>) -> Value {
        let cell = self.cell(table, word);
        self.load_cell(table, cell, vertex, Type::F32)
    }

    pub(super) fn store_word_of(&mut self, table: Table, word: u8, vertex: Option<Value>, value: Value) {
        let cell = self.cell(table, word);
        self.store_cell(table, cell, vertex, value);
    }
}
