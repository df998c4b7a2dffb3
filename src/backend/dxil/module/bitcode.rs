//! The bitcode of a finished module: its declarations, and the blocks that were written as it was built.

use super::super::bitstream::{BitWriter, FIRST_ABBREVIATION, ID_BITS};
use super::super::flags::ShaderFlags;
use super::super::ops::{Memory, Op};
use super::super::packed::{ASCII, Ascii, Name, define, text_of};
use super::{AddressSpace, Module, Type, body, types};
use crate::ir::Denormals;

mod block {
    pub const MODULE: u32 = 8;
    pub const ATTRIBUTE_LISTS: u32 = 9;
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    pub const SYMBOLS: u32 = 14;
}

mod record {
    pub const VERSION: u32 = 1;
    pub const TRIPLE: u32 = 2;
    pub const DATA_LAYOUT: u32 = 3;
    pub const GLOBAL: u32 = 7;
    pub const FUNCTION: u32 = 8;
    pub const ATTRIBUTE_LIST: u32 = 2;
    pub const ATTRIBUTE_GROUP: u32 = 3;
    pub const SYMBOL: u32 = 1;
}

const MAGIC: &[u8] = b"BC\xc0\xde";
const TRIPLE: Ascii<2> = Ascii::new("dxil-ms-dx");
const MIN_PRECISION_LAYOUT: Ascii<10> =
    Ascii::new("e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64");
const NATIVE_LAYOUT: Ascii<10> =
    Ascii::new("e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64");
const SHARED_NAME: Name = Name::new("shared");

/// Attribute lists count from 1, and each has the one group with its number.
const fn attributes_of(memory: Memory) -> u32 {
    memory as u32 + 1
}

/// The attribute list of functions with bodies.
const DENORMAL_ATTRIBUTES: u32 = attributes_of(Memory::NoDuplicate) + 1;
const ATTRIBUTE_LIST_BITS: u32 = 3;

impl Module {
    /// Writes the bitcode of a finished module. The writer must stand at a whole word.
    pub fn write(&self, out: &mut BitWriter) {
        const RELATIVE_OPERANDS: u32 = 1;
        out.bytes(MAGIC);
        let module = out.enter_outermost(block::MODULE);
        out.record(record::VERSION, &[RELATIVE_OPERANDS]);
        self.write_attributes(out);
        out.bytes(self.types.out.written());
        self.write_target(out);
        self.write_declarations(out);
        self.constants.write(out, self.numbering().first_constant, self.code.widths.ty);
        out.bytes(self.metadata.out.written());
        self.write_symbols(out);
        out.bytes(self.code.out.written());
        out.leave(module);
    }

    fn write_attributes(&self, out: &mut BitWriter) {
        const OF_FUNCTION: u32 = u32::MAX;
        // A 0 comes before a keyword: 0x0c is `noduplicate`, 0x12 `nounwind`, 0x14 `readnone` and 0x15 `readonly`.
        // A 4 comes before a key and a value.
        const GROUPS: [(u32, Ascii<1>); 4] = [
            (attributes_of(Memory::Writes), Ascii::new("\0\x12")),
            (attributes_of(Memory::ReadNone), Ascii::new("\0\x12\0\x14")),
            (attributes_of(Memory::ReadOnly), Ascii::new("\0\x12\0\x15")),
            (attributes_of(Memory::NoDuplicate), Ascii::new("\0\x0c\0\x12")),
        ];
        const PRESERVE: Ascii<4> = Ascii::new("\x04fp32-denorm-mode\0preserve\0");
        const FLUSH: Ascii<4> = Ascii::new("\x04fp32-denorm-mode\0ftz\0");
        let denormals = match self.denormals {
            Denormals::Any => None,
            Denormals::Preserve => Some(&PRESERVE),
            Denormals::Flush => Some(&FLUSH),
        };
        let groups = out.enter(block::ATTRIBUTE_GROUPS);
        define!(
            out,
            2,
            [&[
                Literal(record::ATTRIBUTE_GROUP),
                Fixed(ATTRIBUTE_LIST_BITS),
                Literal(OF_FUNCTION),
                Array,
                ASCII
            ]]
        );
        let start = |group| [(FIRST_ABBREVIATION, ID_BITS), (group, ATTRIBUTE_LIST_BITS)];
        for (group, attributes) in &GROUPS {
            out.fields(start(*group));
            attributes.write(out);
        }
        if let Some(attributes) = denormals {
            out.fields(start(DENORMAL_ATTRIBUTES));
            attributes.write(out);
        }
        out.leave(groups);
        let lists = out.enter(block::ATTRIBUTE_LISTS);
        for group in 1..DENORMAL_ATTRIBUTES + u32::from(denormals.is_some()) {
            out.record(record::ATTRIBUTE_LIST, &[group]);
        }
        out.leave(lists);
    }

    fn write_target(&self, out: &mut BitWriter) {
        const CODE_BITS: u32 = 2;
        define!(out, 1, [&[Fixed(CODE_BITS), Array, ASCII]]);
        let start = |code| [(FIRST_ABBREVIATION, ID_BITS), (code, CODE_BITS)];
        out.fields(start(record::TRIPLE));
        TRIPLE.write(out);
        out.fields(start(record::DATA_LAYOUT));
        let is_native = self.flags.contains(ShaderFlags::NATIVE_LOW_PRECISION);
        if is_native { &NATIVE_LAYOUT } else { &MIN_PRECISION_LAYOUT }.write(out);
    }

    fn write_declarations(&self, out: &mut BitWriter) {
        const FUNCTION: u32 = FIRST_ABBREVIATION + 1;
        const EXPLICIT_TYPE: u32 = 1 << 1;
        for &(ty, element) in &self.globals {
            let place = (AddressSpace::GroupShared as u32) << 2 | EXPLICIT_TYPE;
            let (no_initializer, external, no_section) = (0, 0, 0);
            let alignment = body::alignment(element);
            out.record(record::GLOBAL, &[ty.0, place, no_initializer, external, alignment, no_section]);
        }
        // The fields that vary are the type, "has no body" and the attribute list.
        let type_bits = self.code.widths.ty;
        define!(out, 3, for type_bits, [&{
            let mut fields = [Literal(0); 15];
            (fields[0], fields[1]) = (Literal(record::FUNCTION), Fixed(type_bits));
            (fields[3], fields[5]) = (Fixed(1), Fixed(ATTRIBUTE_LIST_BITS));
            fields
        }]);
        let mut function = |ty: Type, is_declaration: bool, attributes: u32| {
            out.fields([
                (FUNCTION, ID_BITS),
                (ty.0, type_bits),
                (is_declaration.into(), 1),
                (attributes, ATTRIBUTE_LIST_BITS),
            ]);
        };
        let attributes = if self.denormals == Denormals::Any { 0 } else { DENORMAL_ATTRIBUTES };
        self.procedures.iter().for_each(|_| function(Type::PROCEDURE, false, attributes));
        for declared in self.functions.iter().rev() {
            function(declared.ty, true, attributes_of(declared.op.info().class.memory));
        }
    }

    fn write_symbols(&self, out: &mut BitWriter) {
        const NUMBER_BITS: u32 = 6;
        let block = out.enter(block::SYMBOLS);
        define!(out, 1, [&[Literal(record::SYMBOL), Vbr(NUMBER_BITS), Array, Char6]]);
        let start =
            |out: &mut BitWriter, number| out.tagged((FIRST_ABBREVIATION, ID_BITS), number, NUMBER_BITS);
        let globals = self.globals.iter().map(|_| &SHARED_NAME);
        for (number, name) in (0..).zip(globals.chain(self.procedures.iter().copied())) {
            start(out, number);
            name.write(out);
        }
        for (number, function) in (self.numbering().first_function..).zip(self.functions.iter().rev()) {
            start(out, number);
            let name = text_of!(function.op, Op::ALL, |op| Name::new("dx.op.").then(op.info().class.name));
            name.write_with(types::suffix(function.overload), out);
        }
        out.leave(block);
    }
}
