//! Single- and double-precision arithmetic.

use super::BoolOp;
use super::prelude::*;

modifiers! {
    /// The direction in which an inexact result is rounded.
    Rounding { NearestEven = 0 "", Down = 1 ".RM", Up = 2 ".RP", TowardZero = 3 ".RZ" }

    /// What a multiplication does with tiny values.
    FlushMode {
        None = 0 "",
        /// Denormal inputs and results become zero.
        Ftz = 1 ".FTZ",
        /// As `Ftz`, and zero times anything is zero.
        Fmz = 2 ".FMZ",
    }

    /// A power of two that `FMUL` applies to its first factor.
    Scale {
        None = 0 "", Div2 = 1 ".D2", Div4 = 2 ".D4", Div8 = 3 ".D8", Mul8 = 4 ".M8", Mul4 = 5 ".M4", Mul2 = 6 ".M2",
    }

    /// A comparison of floats. The encoding is a set: 1 less, 2 equal, 4 greater, 8 unordered.
    FloatCompare {
        False = 0 ".F", Lt = 1 ".LT", Eq = 2 ".EQ", Le = 3 ".LE", Gt = 4 ".GT", Ne = 5 ".NE", Ge = 6 ".GE",
        Num = 7 ".NUM", Nan = 8 ".NAN", Ltu = 9 ".LTU", Equ = 10 ".EQU", Leu = 11 ".LEU", Gtu = 12 ".GTU",
        Neu = 13 ".NEU", Geu = 14 ".GEU", True = 15 ".T",
    }

    /// The function that `MUFU` approximates.
    MufuOp {
        Cos = 0 ".COS", Sin = 1 ".SIN", Ex2 = 2 ".EX2", Lg2 = 3 ".LG2", Rcp = 4 ".RCP", Rsq = 5 ".RSQ",
        /// From the high word of a double to the high word of its reciprocal.
        Rcp64h = 6 ".RCP64H",
        Rsq64h = 7 ".RSQ64H", Sqrt = 8 ".SQRT",
    }

    /// The function for which `RRO` prepares an argument.
    RangeReduction { SinCos = 0 ".SINCOS", Ex2 = 1 ".EX2" }

    /// The operation whose operands `FCHK` examines.
    CheckMode { Divide = 0 ".DIVIDE" }
}

instructions! {
    /// `a + b`.
    Fadd "FADD" {
        forms R "0101110001011", C "0100110001011", I "0011100-01011", I32 "000010";
        syntax "({form=I32}32I|){ftz?.FTZ}{rounding}{saturate?.SAT} {dest}, {a}, {b:f32}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20, I32 => IMM32;
        neg_a: bool = bit(48), I32 => bit(56);
        abs_a: bool = bit(46), I32 => bit(54);
        neg_b: bool = bit(45), I32 => bit(53);
        abs_b: bool = bit(49), I32 => bit(57);
        ftz: bool = bit(44), I32 => bit(55);
        rounding: Rounding = bits(39, 2), I32 => NO;
        saturate: bool = bit(50), I32 => NO;
        sets_cc: bool = SETS_CC, I32 => bit(52);
        @rare abs_a abs_b rounding saturate sets_cc;
    }

    /// `a * b`.
    Fmul "FMUL" {
        forms R "0101110001101", C "0100110001101", I "0011100-01101", I32 "00011110";
        syntax "({form=I32}32I|){flush}{scale}{rounding}{saturate?.SAT} {dest}, {a}, {b:f32}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20, I32 => IMM32;
        neg_b: bool = bit(48), I32 => NO;
        flush: FlushMode = bits(44, 2), I32 => bits(53, 2);
        scale: Scale = bits(41, 3), I32 => NO;
        rounding: Rounding = bits(39, 2), I32 => NO;
        saturate: bool = bit(50), I32 => bit(55);
        sets_cc: bool = SETS_CC, I32 => bit(52);
        @rare scale rounding saturate sets_cc;
    }

    /// `a * b + c`, rounded once.
    Ffma "FFMA" {
        forms R "010110011", C "010010011", RC "010100011", I "0011001-1", I32 "000011";
        syntax "({form=I32}32I|){flush}{rounding}{saturate?.SAT} {dest}, {a}, {b:f32}, {c}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, RC => REG_C, I => FLOAT20, I32 => IMM32;
        c: Operand = REG_C, RC => CONSTANT, I32 => DEST;
        neg_a: bool = NO, I32 => bit(56);
        neg_b: bool = bit(48), I32 => NO;
        neg_c: bool = bit(49), I32 => bit(57);
        flush: FlushMode = bits(53, 2);
        rounding: Rounding = bits(51, 2), I32 => NO;
        saturate: bool = bit(50), I32 => bit(55);
        sets_cc: bool = SETS_CC, I32 => bit(52);
        @rare rounding saturate sets_cc;
    }

    /// the minimum if `wants_min` holds, or else the maximum.
    Fmnmx "FMNMX" {
        forms R "0101110001100", C "0100110001100", I "0011100-01100";
        syntax "{ftz?.FTZ} {dest}, {a}, {b:f32}, {wants_min}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20;
        wants_min: Pred = pred(39);
        neg_a: bool = bit(48);
        abs_a: bool = bit(46);
        neg_b: bool = bit(45);
        abs_b: bool = bit(49);
        ftz: bool = bit(44);
        sets_cc: bool = SETS_CC;
    }

    /// `a` if `c` compares so with zero, or else `b`.
    Fcmp "FCMP" {
        forms R "010110111010", C "010010111010", RC "010100111010", I "0011011-1010";
        syntax "({compare=4}|{compare}){ftz?.FTZ} {dest}, {a}, {b:f32}, {c}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, RC => REG_C, I => FLOAT20;
        c: Operand = REG_C, RC => CONSTANT;
        compare: FloatCompare = bits(48, 4);
        ftz: bool = bit(47);
    }

    /// `(a compare b) combine pred`, as all ones or as 1.0.
    Fset "FSET" {
        forms R "01011000", C "01001000", I "0011000";
        syntax "{as_float?.BF}{compare}{ftz?.FTZ}{combine} {dest}, {a}, {b:f32}, {pred}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20;
        pred: Pred = pred(39);
        neg_a: bool = bit(43);
        abs_a: bool = bit(54);
        neg_b: bool = bit(53);
        abs_b: bool = bit(44);
        compare: FloatCompare = bits(48, 4);
        combine: BoolOp = bits(45, 2);
        as_float: bool = bit(52);
        ftz: bool = bit(55);
        sets_cc: bool = SETS_CC;
    }

    /// `(a compare b) combine pred`, and the same of the opposite comparison in `dest_opposite`.
    Fsetp "FSETP" {
        forms R "010110111011", C "010010111011", I "0011011-1011";
        syntax "{compare}{ftz?.FTZ}{combine} {dest}, {dest_opposite}, {a}, {b:f32}, {pred}";
        dest: Pred = plain_pred(3);
        dest_opposite: Pred = plain_pred(0);
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20;
        pred: Pred = pred(39);
        neg_a: bool = bit(43);
        abs_a: bool = bit(7);
        neg_b: bool = bit(6);
        abs_b: bool = bit(44);
        compare: FloatCompare = bits(48, 4);
        combine: BoolOp = bits(45, 2);
        ftz: bool = bit(47);
    }

    /// whether `a / b` needs the slow path of a division routine.
    Fchk "FCHK" {
        forms R "0101110010001", C "0100110010001", I "0011100-10001";
        syntax "{mode} {dest}, {a}, {b:f32}";
        dest: Pred = plain_pred(3);
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20;
        neg_a: bool = bit(48);
        abs_a: bool = bit(46);
        neg_b: bool = bit(45);
        abs_b: bool = bit(49);
        mode: CheckMode = bits(39, 6);
    }

    /// an addition whose signs depend on the lane's place in its quad.
    Fswzadd "FSWZADD" {
        forms R "0101000011111";
        syntax "{ftz?.FTZ}{rounding}{ndv?.NDV} {dest}, {a}, {b}, {lane_ops:quad}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Reg = REG_B;
        /// Two bits for each lane: `a + b`, `-a + b`, `a - b` or `b`.
        lane_ops: u8 = bits(28, 8);
        ndv: bool = bit(38);
        rounding: Rounding = bits(39, 2);
        ftz: bool = bit(44);
        sets_cc: bool = SETS_CC;
    }

    /// a transcendental function.
    Mufu "MUFU" {
        forms R "0101000010000";
        syntax "{op}{saturate?.SAT} {dest}, {a}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        op: MufuOp = bits(20, 4);
        neg_a: bool = bit(48);
        abs_a: bool = bit(46);
        saturate: bool = bit(50);
    }

    /// range reduction ahead of `MUFU`.
    Rro "RRO" {
        forms R "0101110010010", C "0100110010010", I "0011100-10010";
        syntax "{op} {dest}, {b:f32}";
        dest: Reg = DEST;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20;
        op: RangeReduction = bit(39);
        neg_b: bool = bit(45);
        abs_b: bool = bit(49);
    }

    /// `a + b` on doubles.
    Dadd "DADD" {
        forms R "0101110001110", C "0100110001110", I "0011100-01110";
        syntax "{rounding} {dest}, {a}, {b:f64}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20;
        neg_a: bool = bit(48);
        abs_a: bool = bit(46);
        neg_b: bool = bit(45);
        abs_b: bool = bit(49);
        rounding: Rounding = bits(39, 2);
        sets_cc: bool = SETS_CC;
    }

    /// `a * b` on doubles.
    Dmul "DMUL" {
        forms R "0101110010000", C "0100110010000", I "0011100-10000";
        syntax "{rounding} {dest}, {a}, {b:f64}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20;
        neg_b: bool = bit(48);
        rounding: Rounding = bits(39, 2);
        sets_cc: bool = SETS_CC;
    }

    /// `a * b + c` on doubles, rounded once.
    Dfma "DFMA" {
        forms R "010110110111", C "010010110111", RC "010100110111", I "0011011-0111";
        syntax "{rounding} {dest}, {a}, {b:f64}, {c}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, RC => REG_C, I => FLOAT20;
        c: Operand = REG_C, RC => CONSTANT;
        neg_b: bool = bit(48);
        neg_c: bool = bit(49);
        rounding: Rounding = bits(50, 2);
        sets_cc: bool = SETS_CC;
    }

    /// as [`Fmnmx`], on doubles.
    Dmnmx "DMNMX" {
        forms R "0101110001010", C "0100110001010", I "0011100-01010";
        syntax " {dest}, {a}, {b:f64}, {wants_min}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20;
        wants_min: Pred = pred(39);
        neg_a: bool = bit(48);
        abs_a: bool = bit(46);
        neg_b: bool = bit(45);
        abs_b: bool = bit(49);
        sets_cc: bool = SETS_CC;
    }

    /// as [`Fset`], on doubles.
    Dset "DSET" {
        forms R "010110010", C "010010010", I "0011001-0";
        syntax "{as_float?.BF}{compare}{combine} {dest}, {a}, {b:f64}, {pred}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20;
        pred: Pred = pred(39);
        neg_a: bool = bit(43);
        abs_a: bool = bit(54);
        neg_b: bool = bit(53);
        abs_b: bool = bit(44);
        compare: FloatCompare = bits(48, 4);
        combine: BoolOp = bits(45, 2);
        as_float: bool = bit(52);
        sets_cc: bool = SETS_CC;
    }

    /// as [`Fsetp`], on doubles.
    Dsetp "DSETP" {
        forms R "010110111000", C "010010111000", I "0011011-1000";
        syntax "{compare}{combine} {dest}, {dest_opposite}, {a}, {b:f64}, {pred}";
        dest: Pred = plain_pred(3);
        dest_opposite: Pred = plain_pred(0);
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => FLOAT20;
        pred: Pred = pred(39);
        neg_a: bool = bit(43);
        abs_a: bool = bit(7);
        neg_b: bool = bit(6);
        abs_b: bool = bit(44);
        compare: FloatCompare = bits(48, 4);
        combine: BoolOp = bits(45, 2);
    }
}
