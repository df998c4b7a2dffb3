//! Conversions between formats.

use super::Rounding;
use super::prelude::*;

modifiers! {
    /// The width of a float.
    FloatFormat { F16 = 1 ".F16", F32 = 2 ".F32", F64 = 3 ".F64" }

    /// The width and signedness of an integer.
    IntFormat {
        U8 = 0 ".U8", U16 = 1 ".U16", U32 = 2 ".U32", U64 = 3 ".U64",
        S8 = 4 ".S8", S16 = 5 ".S16", S32 = 6 ".S32", S64 = 7 ".S64",
    }
}

impl IntFormat {
    /// The width in bits.
    pub const fn width(self) -> u32 {
        8 << (self as u8 & 3)
    }

    /// Whether the top bit is a sign.
    pub const fn is_signed(self) -> bool {
        self as u8 & 4 != 0
    }
}

instructions! {
    /// a float to another width, or to a whole number of the same width.
    F2f "F2F" {
        forms R "0101110010101", C "0100110010101", I "0011100-10101";
        syntax "{ftz?.FTZ}{dest_format}{source_format}"
            "({dest_format=source_format}({to_integer=1}{rounding:integer}|{rounding=0}|{rounding=1,2,3}.PASS)|{rounding})"
            "{saturate?.SAT} {dest}, "
            "({source_format=1}{form=I}{half_immediate:f16}{neg_b?.NEG}{abs_b?.ABS}{high_b?.H1}"
            "|{source_format=1}{b:spaced}|{source_format=2}{b:whole,f32}|{b:whole,f64})";
        dest: Reg = DEST;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20;
        /// What stands for an immediate `b` when the source has half precision.
        half_immediate: Operand = IMM16;
        dest_format: FloatFormat = bits(8, 2);
        source_format: FloatFormat = bits(10, 2);
        /// A half-precision source is the upper half.
        high_b: bool = bit(41);
        neg_b: bool = bit(45);
        abs_b: bool = bit(49);
        rounding: Rounding = bits(39, 2);
        /// It counts only when the two formats are equal.
        to_integer: bool = bit(42);
        ftz: bool = bit(44);
        saturate: bool = bit(50);
        sets_cc: bool = SETS_CC;
    }

    /// a float to an integer, clamped.
    F2i "F2I" {
        forms R "0101110010110", C "0100110010110", I "0011100-10110";
        syntax "{ftz?.FTZ}{dest_format}{source_format}<{rounding:integer}> {dest}, "
            "({source_format=1}{form=I}{half_immediate:f16}{neg_b?.NEG}{abs_b?.ABS}{high_b?.H1}"
            "|{form=R,C}{b:spaced}|{source_format=2}{b:f32}|{b:f64})";
        dest: Reg = DEST;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20;
        /// What stands for an immediate `b` when the source has half precision.
        half_immediate: Operand = IMM16;
        dest_format: IntFormat = bits(8, 2).and(12, 1, 2);
        source_format: FloatFormat = bits(10, 2);
        /// A half-precision source is the upper half.
        high_b: bool = bit(41);
        neg_b: bool = bit(45);
        abs_b: bool = bit(49);
        rounding: Rounding = bits(39, 2);
        ftz: bool = bit(44);
        sets_cc: bool = SETS_CC;
        @reserved "dest_format" if |i| i.dest_format().width() == 8;
    }

    /// an integer to a float.
    I2f "I2F" {
        forms R "0101110010111", C "0100110010111", I "0011100-10111";
        syntax "{dest_format}{source_format}{rounding} {dest}, ({source_format=1,5}{b:halves,spaced}|{b:spaced})";
        dest: Reg = DEST;
        b: Operand = REG_B, C => CONSTANT, I => INT20;
        dest_format: FloatFormat = bits(8, 2);
        source_format: IntFormat = bits(10, 2).and(13, 1, 2);
        /// The byte at which a narrow source starts.
        byte_b: u8 = bits(41, 2);
        neg_b: bool = bit(45);
        abs_b: bool = bit(49);
        rounding: Rounding = bits(39, 2);
        sets_cc: bool = SETS_CC;
        @reserved "byte_b" if |i| i.source_format().width() == 16 && i.byte_b() % 2 == 1;
    }

    /// an integer to another width or signedness.
    I2i "I2I" {
        forms R "0101110011100", C "0100110011100", I "0011100-11100";
        syntax "{dest_format}{source_format}{saturate?.SAT} {dest}, ({source_format=1,5}{b:halves,spaced}|{b:spaced})";
        dest: Reg = DEST;
        b: Operand = REG_B, C => CONSTANT, I => INT20;
        dest_format: IntFormat = bits(8, 2).and(12, 1, 2);
        source_format: IntFormat = bits(10, 2).and(13, 1, 2);
        /// The byte at which a narrow source starts.
        byte_b: u8 = bits(41, 2);
        neg_b: bool = bit(45);
        abs_b: bool = bit(49);
        saturate: bool = bit(50);
        sets_cc: bool = SETS_CC;
        @reserved "dest_format" if |i| i.dest_format().width() == 64;
        @reserved "source_format" if |i| i.source_format().width() == 64;
        @reserved "byte_b" if |i| i.source_format().width() == 16 && i.byte_b() % 2 == 1;
    }
}
