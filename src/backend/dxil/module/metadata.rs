//! LLVM metadata: strings, values, nodes, and the names that make them reachable.

use super::super::bitstream::{BitWriter, FIRST_ABBREVIATION, Field, ID_BITS, bits_for};
use super::{Module, Numbering, Procedure, Type, Value};

const BLOCK: u32 = 15;

mod code {
    pub const STRING: u32 = 1;
    pub const VALUE: u32 = 2;
    pub const NODE: u32 = 3;
    pub const NAME: u32 = 4;
    pub const NAMED_NODE: u32 = 10;
}

/// A piece of metadata, counted from 1 as a node's operands are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Meta(u32);

impl Meta {
    pub const NULL: Self = Self(0);
}

enum Entry {
    String(&'static str),
    Constant(Value),
    Procedure(Procedure),
    Node { start: u32, end: u32 },
}

#[derive(Default)]
pub(super) struct Metadata {
    entries: Vec<Entry>,
    operands: Vec<u32>,
    /// The operands of a node that can't start before they are all made.
    listed: Vec<u32>,
    names: Vec<(&'static str, Meta)>,
    /// The entry of each constant that has one.
    constants: Vec<Meta>,
    strings: Vec<(&'static str, Meta)>,
}

impl Metadata {
    pub(super) fn clear(&mut self) {
        let Self { entries, operands, listed: _, names, constants, strings } = self;
        entries.clear();
        operands.clear();
        names.clear();
        constants.clear();
        strings.clear();
    }

    fn push(&mut self, entry: Entry) -> Meta {
        self.entries.push(entry);
        Meta(self.entries.len() as u32)
    }

    #[inline(never)]
    fn push_constant(&mut self, constant: Value) -> Meta {
        let Some(index) = constant.constant_index() else { return Meta::NULL };
        if index >= self.constants.len() {
            self.constants.resize(index + 64, Meta::NULL);
        }
        self.constants[index] = self.push(Entry::Constant(constant));
        self.constants[index]
    }

    pub(super) fn write(&self, out: &mut BitWriter, numbering: &Numbering) {
        const STRING: u32 = FIRST_ABBREVIATION;
        const NAME: u32 = FIRST_ABBREVIATION + 1;
        const VALUE: u32 = FIRST_ABBREVIATION + 2;
        const NODE: u32 = FIRST_ABBREVIATION + 3;
        let block = out.enter(BLOCK);
        let (type_bits, value_bits) = (numbering.type_bits, bits_for(numbering.first_instruction as usize));
        let operand_bits = bits_for(self.entries.len());
        out.define([Field::Literal(code::STRING), Field::Array, Field::Fixed(8)]);
        out.define([Field::Literal(code::NAME), Field::Array, Field::Fixed(8)]);
        out.define([Field::Literal(code::VALUE), Field::Fixed(type_bits), Field::Fixed(value_bits)]);
        out.define([Field::Literal(code::NODE), Field::Array, Field::Fixed(operand_bits)]);
        let value = |out: &mut BitWriter, ty: Type, id: u32| {
            let fields = u64::from(ty.0) | u64::from(id) << type_bits;
            out.fixed(u64::from(VALUE) | fields << ID_BITS, ID_BITS + type_bits + value_bits);
        };
        for entry in &self.entries {
            match *entry {
                Entry::String(text) => {
                    out.id(STRING);
                    out.text([text]);
                }
                Entry::Constant(constant) => value(out, constant.ty, numbering.value(constant)),
                Entry::Procedure(procedure) => {
                    value(out, Type::PROCEDURE_POINTER, numbering.procedure(procedure))
                }
                Entry::Node { start, end } => {
                    out.tagged((NODE, ID_BITS), end - start, 6);
                    out.elements(&self.operands[start as usize..end as usize], operand_bits, |&operand| {
                        operand
                    });
                }
            }
        }
        for &(name, node) in &self.names {
            out.id(NAME);
            out.text([name]);
            out.record(code::NAMED_NODE, &[node.0 - 1]);
        }
        out.leave(block);
    }
}

impl Module {
    pub fn meta_string(&mut self, text: &'static str) -> Meta {
        let metadata = &mut self.metadata;
        if let Some(&(_, known)) = metadata.strings.iter().find(|known| known.0 == text) {
            return known;
        }
        let string = metadata.push(Entry::String(text));
        metadata.strings.push((text, string));
        string
    }

    #[inline(always)]
    pub fn meta_constant(&mut self, constant: Value) -> Meta {
        match self.metadata.constants.get(!constant.id as usize) {
            Some(&known) if known != Meta::NULL => known,
            _ => self.metadata.push_constant(constant),
        }
    }

    pub fn meta_int(&mut self, ty: Type, bits: u64) -> Meta {
        let constant = self.constants.scalar(ty, bits);
        self.meta_constant(constant)
    }

    #[inline]
    pub fn meta_i32(&mut self, value: u32) -> Meta {
        let constant = self.int(value);
        self.meta_constant(constant)
    }

    #[inline]
    pub fn meta_i8(&mut self, value: u8) -> Meta {
        let constant = self.byte(value);
        self.meta_constant(constant)
    }

    pub fn meta_procedure(&mut self, procedure: Procedure) -> Meta {
        self.metadata.push(Entry::Procedure(procedure))
    }

    pub fn meta_node(&mut self, operands: &[Meta]) -> Meta {
        let pool = &mut self.metadata.operands;
        let start = pool.len() as u32;
        pool.extend(operands.iter().map(|operand| operand.0));
        let end = pool.len() as u32;
        self.metadata.push(Entry::Node { start, end })
    }

    /// A node, or null if it would hold nothing.
    pub fn meta_list(&mut self, operands: &[Meta]) -> Meta {
        if operands.iter().all(|&operand| operand == Meta::NULL) {
            Meta::NULL
        } else {
            self.meta_node(operands)
        }
    }

    /// A node of those that `make` gives for `items`, or null if there are none.
    pub fn meta_each<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        mut make: impl FnMut(&mut Self, T) -> Meta,
    ) -> Meta {
        for item in items {
            let node = make(self, item);
            self.metadata.listed.push(node.0);
        }
        let Metadata { operands, listed, .. } = &mut self.metadata;
        let start = operands.len() as u32;
        operands.append(listed);
        let end = operands.len() as u32;
        if start == end { Meta::NULL } else { self.metadata.push(Entry::Node { start, end }) }
    }

    /// A node of 32-bit integers.
    pub fn meta_words(&mut self, words: impl IntoIterator<Item = u32>) -> Meta {
        let start = self.metadata.operands.len() as u32;
        for word in words {
            let operand = self.meta_i32(word);
            self.metadata.operands.push(operand.0);
        }
        let end = self.metadata.operands.len() as u32;
        self.metadata.push(Entry::Node { start, end })
    }

    pub fn name_meta(&mut self, name: &'static str, node: Meta) {
        self.metadata.names.push((name, node));
    }
}
