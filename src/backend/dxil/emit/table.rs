//! Outputs in a local array, for what signatures can't do: reading them back, and keeping those of a whole patch.

use super::super::module::{Array, Binary, Type, Value};
use super::Translator;

/// For each vertex, a float for each word of a range.
#[derive(Clone, Copy)]
pub struct Table {
    array: Array,
    first: u8,
    words: u32,
}

impl Translator<'_> {
    /// A table that has at least these `words`, which rise. It must be made at the start of a function.
    pub(super) fn table(&mut self, mut words: impl Iterator<Item = u8>, vertices: u32) -> Table {
        let first = words.next().unwrap_or(0);
        let words = u32::from(words.last().unwrap_or(first) - first) + 1;
        Table { array: self.module.local_array(Type::F32, words * vertices), first, words }
    }

    fn cell(&mut self, table: Table, word: u8, vertex: Option<Value>) -> Value {
        let start = match vertex {
            Some(vertex) if !vertex.is_constant() => {
                self.with_constant(Binary::Mul, vertex, table.words.into())
            }
            _ => {
                let vertex = vertex.and_then(|vertex| self.module.constants.bits(vertex));
                self.module.int(vertex.unwrap_or(0) as u32 * table.words)
            }
        };
        let index = self.plus(start, (word - table.first).into());
        self.module.element(table.array, index)
    }

    pub(super) fn load_cell(&mut self, table: Table, word: u8, vertex: Option<Value>) -> Value {
        let cell = self.cell(table, word, vertex);
        self.module.load(cell)
    }

    pub(super) fn store_cell(&mut self, table: Table, word: u8, vertex: Option<Value>, value: Value) {
        let (value, cell) = (self.reinterpret(value, Type::F32), self.cell(table, word, vertex));
        self.module.store(cell, value);
    }
}
