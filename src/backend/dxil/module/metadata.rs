//! LLVM metadata: strings, values, nodes, and the names that make them reachable.

use super::super::bitstream::{BitWriter, CHUNK_BITS, FIRST_ABBREVIATION, ID_BITS, Length};
use super::super::packed::{Name, define};
use super::{Module, Numbering, Procedure, Type, Value, Widths};

const BLOCK: u32 = 15;

mod code {
    pub const STRING: u32 = 1;
    pub const VALUE: u32 = 2;
    pub const NODE: u32 = 3;
    pub const NAME: u32 = 4;
    pub const NAMED_NODE: u32 = 10;
}

/// The block's abbreviations, in the order of their definitions.
enum Form {
    String = FIRST_ABBREVIATION as isize,
    Name,
    Value,
    Node,
}

/// A piece of metadata, counted from 1 as a node's operands are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Meta(u32);

impl Meta {
    pub const NULL: Self = Self(0);
}

#[derive(Default)]
pub(super) struct Metadata {
    pub(super) out: BitWriter,
    pub(super) widths: Widths,
    pub(super) count: u32,
    length: Length,
    /// The entry of each constant that has one.
    constants: Vec<Meta>,
    /// The position of each field that is to hold a constant's number, and the constant's id.
    gaps: Vec<(usize, i32)>,
    /// The operands of the open lists, whose nodes can't start before those are all made.
    listed: Vec<Meta>,
}

impl Metadata {
    fn begin(&mut self, widths: Widths) {
        (self.widths, self.count) = (widths, 0);
        self.constants.clear();
        self.gaps.clear();
        let out = &mut self.out;
        out.clear();
        self.length = out.enter(BLOCK);
        let Widths { value, meta, .. } = widths;
        define!(out, 3, for value, [
            &[Literal(code::STRING), Array, Char6],
            &[Literal(code::NAME), Array, Char6],
            &[Literal(code::VALUE), Fixed(value), Fixed(value)],
        ]);
        define!(out, 1, for meta, [&[Literal(code::NODE), Array, Fixed(meta)]]);
    }

    fn next(&mut self) -> Meta {
        self.count += 1;
        Meta(self.count)
    }

    fn value(&mut self, ty: Type, number: u32) -> Meta {
        self.out.fields([
            (Form::Value as u32, ID_BITS),
            (ty.0, self.widths.value),
            (number, self.widths.value),
        ]);
        self.next()
    }

    #[inline(never)]
    fn new_constant(&mut self, constant: Value) -> Meta {
        let Some(index) = constant.constant_index() else { return Meta::NULL };
        if index >= self.constants.len() {
            self.constants.resize(index + 64, Meta::NULL);
        }
        self.constants[index] = self.value(constant.ty, 0);
        self.gaps.push((self.out.bit_position() - self.widths.value as usize, constant.id));
        self.constants[index]
    }

    #[inline(always)]
    fn node(&mut self, operands: &[Meta]) -> Meta {
        self.out.tagged((Form::Node as u32, ID_BITS), operands.len() as u32, CHUNK_BITS);
        self.out.elements(operands, self.widths.meta, |operand| operand.0);
        self.next()
    }

    pub(super) fn finish(&mut self, numbering: &Numbering) {
        self.out.leave(self.length);
        self.gaps.iter().for_each(|&(gap, id)| self.out.add_at(gap, numbering.value(id)));
    }
}

impl Module {
    /// Starts the metadata, which is to have about so many pieces.
    pub fn begin_metadata(&mut self, pieces: usize) {
        self.metadata.begin(self.code.widths.holding(0, 0, pieces as u32));
    }

    pub fn meta_string(&mut self, text: &Name) -> Meta {
        self.metadata.out.id(Form::String as u32);
        text.write(&mut self.metadata.out);
        self.metadata.next()
    }

    #[inline(always)]
    pub fn meta_constant(&mut self, constant: Value) -> Meta {
        match self.metadata.constants.get(!constant.id as usize) {
            Some(&known) if known != Meta::NULL => known,
            _ => self.metadata.new_constant(constant),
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
        let number = self.numbering().first_procedure + procedure.0;
        self.metadata.value(Type::PROCEDURE_POINTER, number)
    }

    pub fn meta_node<const N: usize>(&mut self, operands: [Meta; N]) -> Meta {
        self.metadata.node(&operands)
    }

    /// A node, or null if it would hold nothing.
    pub fn meta_list(&mut self, operands: &[Meta]) -> Meta {
        if operands.iter().all(|&operand| operand == Meta::NULL) {
            Meta::NULL
        } else {
            self.metadata.node(operands)
        }
    }

    /// The list of what `make` gives for `items`.
    pub fn meta_each<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        mut make: impl FnMut(&mut Self, T) -> Meta,
    ) -> Meta {
        let start = self.metadata.listed.len();
        for item in items {
            let piece = make(self, item);
            self.metadata.listed.push(piece);
        }
        let mut listed = std::mem::take(&mut self.metadata.listed);
        let list = self.meta_list(&listed[start..]);
        listed.truncate(start);
        self.metadata.listed = listed;
        list
    }

    /// A node of 32-bit integers.
    pub fn meta_words<const N: usize>(&mut self, words: [u32; N]) -> Meta {
        let operands = words.map(|word| self.meta_i32(word));
        self.meta_node(operands)
    }

    /// Names must come last, since some readers count them among the pieces.
    pub fn name_meta(&mut self, name: &Name, node: Meta) {
        let out = &mut self.metadata.out;
        out.id(Form::Name as u32);
        name.write(out);
        out.record(code::NAMED_NODE, &[node.0 - 1]);
    }
}
