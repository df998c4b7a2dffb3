//! Arithmetic on pairs of half-precision floats.

use super::prelude::*;
use super::{BoolOp, FloatCompare, FlushMode};

modifiers! {
    /// How a source gives its two lanes.
    HalfSwizzle {
        H1H0 = 0 "",
        /// One single-precision float, in both lanes.
        F32 = 1 ".F32",
        H0H0 = 2 ".H0_H0", H1H1 = 3 ".H1_H1",
    }

    /// How the two lanes of a result are written.
    HalfOutput {
        Packed = 0 "",
        /// The low lane, as a single-precision float.
        F32 = 1 ".F32",
        /// The low lane only; the destination keeps its other half.
        MergeH0 = 2 ".MRG_H0",
        MergeH1 = 3 ".MRG_H1",
    }
}

/// A constant operand is a single-precision float.
const AS_F32: Bits = fixed(HalfSwizzle::F32 as u64);

instructions! {
    /// `a + b`.
    Hadd2 "HADD2" {
        forms R "0101110100010", C "0111101-1", I "0111101-0", I32 "0010110";
        syntax "({form=I32}_32I|){output}{ftz?.FTZ}{saturate?.SAT} {dest}, {a}, {b:f16x2}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => HALVES10, I32 => IMM32;
        swizzle_a: HalfSwizzle = bits(47, 2), I32 => bits(53, 2);
        swizzle_b: HalfSwizzle = bits(28, 2), C => AS_F32, I | I32 => NO;
        neg_a: bool = bit(43), I32 => bit(56);
        abs_a: bool = bit(44), I32 => NO;
        neg_b: bool = bit(31), C => bit(56), I | I32 => NO;
        abs_b: bool = bit(30), C => bit(54), I | I32 => NO;
        output: HalfOutput = bits(49, 2), I32 => NO;
        ftz: bool = bit(39), I32 => bit(55);
        saturate: bool = bit(52), R => bit(32);
    }

    /// `a * b`.
    Hmul2 "HMUL2" {
        forms R "0101110100001", C "0111100-1", I "0111100-0", I32 "0010101";
        syntax "({form=I32}_32I|){output}{flush}{saturate?.SAT} {dest}, {a}, {b:f16x2}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => HALVES10, I32 => IMM32;
        swizzle_a: HalfSwizzle = bits(47, 2), I32 => bits(53, 2);
        swizzle_b: HalfSwizzle = bits(28, 2), C => AS_F32, I | I32 => NO;
        neg_a: bool = NO, I => bit(43);
        abs_a: bool = bit(44), I32 => NO;
        neg_b: bool = bit(31), C => bit(43), I | I32 => NO;
        abs_b: bool = bit(30), C => bit(54), I | I32 => NO;
        output: HalfOutput = bits(49, 2), I32 => NO;
        flush: FlushMode = bits(39, 2), I32 => bits(55, 2);
        saturate: bool = bit(52), R => bit(32);
    }

    /// `a * b + c`.
    Hfma2 "HFMA2" {
        forms R "0101110100000", C "01110---1", RC "01100---1", I "01110---0", I32 "0010100";
        syntax "({form=I32}_32I|){output}{flush}{saturate?.SAT} {dest}, {a}, {b:f16x2}, {c}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, RC => REG_C, I => HALVES10, I32 => IMM32;
        c: Operand = REG_C, RC => CONSTANT, I32 => DEST;
        swizzle_a: HalfSwizzle = bits(47, 2), I32 => bits(53, 2);
        swizzle_b: HalfSwizzle = bits(28, 2), C => AS_F32, RC => bits(53, 2), I | I32 => NO;
        swizzle_c: HalfSwizzle = bits(53, 2), R => bits(35, 2), RC => AS_F32, I32 => NO;
        neg_b: bool = bit(31), C | RC => bit(56), I | I32 => NO;
        neg_c: bool = bit(51), R => bit(30), I32 => bit(52);
        output: HalfOutput = bits(49, 2), I32 => NO;
        flush: FlushMode = bits(57, 2), R => bits(37, 2), I32 => bits(55, 2);
        saturate: bool = bit(52), R => bit(32), I32 => NO;
    }

    /// `(a compare b) combine pred` for each lane, as all ones or as 1.0.
    Hset2 "HSET2" {
        forms R "0101110100011", C "0111110-1", I "0111110-0";
        syntax "{as_float?.BF}{compare}{ftz?.FTZ}{combine} {dest}, {a}, {b:f16x2}, {pred}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => HALVES10;
        pred: Pred = pred(39);
        swizzle_a: HalfSwizzle = bits(47, 2);
        swizzle_b: HalfSwizzle = bits(28, 2), C => AS_F32, I => NO;
        neg_a: bool = bit(43);
        abs_a: bool = bit(44);
        neg_b: bool = bit(31), C => bit(56), I => NO;
        abs_b: bool = NO, R => bit(30);
        compare: FloatCompare = bits(49, 4), R => bits(35, 4);
        combine: BoolOp = bits(45, 2);
        as_float: bool = bit(53), R => bit(49);
        ftz: bool = bit(54), R => bit(50);
    }

    /// `(a compare b) combine pred`, with a predicate for each lane.
    Hsetp2 "HSETP2" {
        forms R "0101110100100", C "0111111-1", I "0111111-0";
        syntax "{compare}{both_lanes?.H_AND}{ftz?.FTZ}{combine} {dest_low}, {dest_high}, {a}, {b:f16x2}, {pred}";
        dest_low: Pred = plain_pred(3);
        dest_high: Pred = plain_pred(0);
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => HALVES10;
        pred: Pred = pred(39);
        swizzle_a: HalfSwizzle = bits(47, 2);
        swizzle_b: HalfSwizzle = bits(28, 2), C => AS_F32, I => NO;
        neg_a: bool = bit(43);
        abs_a: bool = bit(44);
        neg_b: bool = bit(31), C => bit(56), I => NO;
        abs_b: bool = bit(30), C => bit(54), I => NO;
        compare: FloatCompare = bits(49, 4), R => bits(35, 4);
        combine: BoolOp = bits(45, 2);
        /// The first destination takes the AND of the lanes, and the second its opposite.
        both_lanes: bool = bit(53), R => bit(49);
        ftz: bool = bit(6);
    }
}
