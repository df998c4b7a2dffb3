//! Integer arithmetic and comparisons.
//!
//! Where an instruction has `plus_one`, that is the encoding of both negations at once: neither applies,
//! and one is added. `extended` (`.X`) takes the carry, or the flags of a lower word, from the condition code.

use super::BoolOp;
use super::prelude::*;

modifiers! {
    /// A comparison of integers. The encoding is a set: 1 less, 2 equal, 4 greater.
    IntCompare {
        False = 0 ".F", Lt = 1 ".LT", Eq = 2 ".EQ", Le = 3 ".LE", Gt = 4 ".GT", Ne = 5 ".NE", Ge = 6 ".GE", True = 7 ".T",
    }

    /// The part of a register that `IADD3` takes, extended with zeros.
    HalfSelect { Whole = 0 "", Low = 1 ".H0", High = 2 ".H1" }

    /// A shift by 16 of `IADD3`'s first sum.
    SumShift { None = 0 "", Right = 1 ".RS", Left = 2 ".LS" }

    /// Which word of a wider number an instruction works on.
    WidePart { None = 0 "", Low = 1 ".XLO", Middle = 2 ".XMED", High = 3 ".XHI" }

    /// What `XMAD` adds to the product.
    XmadAddend {
        Whole = 0 "", Low = 1 ".CLO", High = 2 ".CHI",
        /// `c`, corrected for the signs of the factors.
        SignFix = 3 ".CSFU",
        /// `c + (b << 16)`.
        ShiftedB = 4 ".CBCC",
    }

    /// The part of a source that `IMADSP` takes.
    ImadspFormat {
        U32 = 0 ".U32", S32 = 1 ".S32", U24 = 2 ".U24", S24 = 3 ".S24",
        U16Low = 4 ".U16H0", S16Low = 5 ".S16H0", U16High = 6 ".U16H1", S16High = 7 ".S16H1",
    }

    /// The part of its second factor that `IMADSP` takes.
    ImadspFactor { U24 = 0 ".U24", S24 = 1 ".S24", U16Low = 2 ".U16H0", S16Low = 3 ".S16H0" }

    /// The part of its addend that `IMADSP` takes. It is signed if either factor is.
    ImadspAddend { Bits32 = 0 "32", Bits24 = 1 "24", Low16 = 2 "16H0" }
}

instructions! {
    /// `a + b`.
    Iadd "IADD" {
        forms R "0101110000010", C "0100110000010", I "0011100-00010", I32 "0001110";
        syntax "({form=I32}32I|){plus_one?.PO}{saturate?.SAT}{extended?.X} {dest}, {a}, {b}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => INT20, I32 => IMM32;
        neg_a: bool = bits(48, 2).equals(2), I32 => bits(55, 2).equals(2);
        neg_b: bool = bits(48, 2).equals(1), I32 => bits(55, 2).equals(1);
        plus_one: bool = bits(48, 2).equals(3), I32 => bits(55, 2).equals(3);
        is_32i: bool = NO, I32 => YES;
        saturate: bool = bit(50), I32 => bit(54);
        extended: bool = bit(43), I32 => bit(53);
        sets_cc: bool = SETS_CC, I32 => bit(52);
        @reserved "neg_b" if |i| i.is_32i() && i.neg_b();
        @rare neg_a neg_b saturate;
    }

    /// `shift(a + b) + c`.
    Iadd3 "IADD3" {
        forms R "010111001100", C "010011001100", I "0011100-1100";
        syntax "{shift}{extended?.X} {dest}, {a}{half_a}, {b:u20}{half_b}, {c}{half_c}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => INT20;
        c: Reg = REG_C;
        half_a: HalfSelect = NO, R => bits(35, 2);
        half_b: HalfSelect = NO, R => bits(33, 2);
        half_c: HalfSelect = NO, R => bits(31, 2);
        shift: SumShift = NO, R => bits(37, 2);
        neg_a: bool = bit(51);
        neg_b: bool = bit(50);
        neg_c: bool = bit(49);
        extended: bool = bit(48);
        sets_cc: bool = SETS_CC;
    }

    /// `(a << shift) + b`.
    Iscadd "ISCADD" {
        forms R "0101110000011", C "0100110000011", I "0011100-00011", I32 "000101";
        syntax "({form=I32}32I|){plus_one?.PO} {dest}, {a}, {b}, {shift}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => INT20, I32 => IMM32;
        shift: u32 = bits(39, 5), I32 => bits(53, 5);
        neg_a: bool = bits(48, 2).equals(2), I32 => NO;
        neg_b: bool = bits(48, 2).equals(1), I32 => NO;
        plus_one: bool = bits(48, 2).equals(3), I32 => NO;
        sets_cc: bool = SETS_CC, I32 => bit(52);
    }

    /// the low or high word of `c:a << shift`, plus `b`.
    Lea "LEA" {
        forms R "0101101111010", C "0100101111010", I "0011011-11010", HiR "0101101111011", HiC "000110";
        syntax "{high?.HI}{extended?.X} <{dest_pred}, >{dest}, {a}, {b}({high=0}|, {c})<, {shift}>";
        dest: Reg = DEST;
        /// Set when the address lies outside the shared memory window, for a generic access.
        dest_pred: Pred = plain_pred(48);
        a: Reg = REG_A;
        b: Operand = REG_B, C | HiC => CONSTANT, I => INT20;
        c: Reg = RZ, HiR | HiC => REG_C;
        high: bool = NO, HiR | HiC => YES;
        shift: u32 = bits(39, 5), HiR => bits(28, 5), HiC => bits(51, 5);
        neg_a: bool = bit(45), HiR => bit(37), HiC => bit(56);
        extended: bool = bit(46), HiR => bit(38), HiC => bit(57);
        sets_cc: bool = SETS_CC;
    }

    /// the low or high word of `a * b`.
    Imul "IMUL" {
        forms R "0101110000111", C "0100110000111", I "0011100-00111", I32 "00011111";
        syntax "({form=I32}32I|)({signed_a=1}{signed_b=1}|{signed_a:sign}32{signed_b:sign}32){high?.HI} {dest}, {a}, {b}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => INT20, I32 => IMM32;
        signed_a: bool = bit(40), I32 => bit(54);
        signed_b: bool = bit(41), I32 => bit(55);
        high: bool = bit(39), I32 => bit(53);
        sets_cc: bool = SETS_CC, I32 => bit(52);
    }

    /// the low or high word of `a * b`, plus `c`.
    Imad "IMAD" {
        forms R "010110100", C "010010100", RC "010100100", I "0011010-0", I32 "000100";
        syntax "({form=I32}32I|)({signed_a=1}{signed_b=1}|{signed_a:sign}32{signed_b:sign}32)"
            "{high?.HI}{plus_one?.PO}{saturate?.SAT}{extended?.X} {dest}, {a}, {b}, {c}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, RC => REG_C, I => INT20, I32 => IMM32;
        c: Operand = REG_C, RC => CONSTANT, I32 => DEST;
        signed_a: bool = bit(48), I32 => bit(54);
        signed_b: bool = bit(53), I32 => bit(57);
        /// It negates the product.
        neg_a: bool = bits(51, 2).equals(2), I32 => bits(55, 2).equals(2);
        neg_c: bool = bits(51, 2).equals(1), I32 => bits(55, 2).equals(1);
        plus_one: bool = bits(51, 2).equals(3), I32 => bits(55, 2).equals(3);
        high: bool = bit(54), I32 => bit(53);
        saturate: bool = bit(50), I32 => NO;
        extended: bool = bit(49), I32 => NO;
        sets_cc: bool = SETS_CC, I32 => bit(52);
    }

    /// `a * b + c` on parts of the sources.
    Imadsp "IMADSP" {
        forms R "010110101", C "010010101", RC "010100101", I "0011010-1";
        syntax "{format_a}{format_b}({format_a=0,2,4,6}{format_b=0,2}.U|.S){format_c} {dest}, {a}, {b}, {c}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, RC => REG_C, I => INT20;
        c: Operand = REG_C, RC => CONSTANT;
        format_a: ImadspFormat = bits(48, 3);
        format_b: ImadspFactor = bits(53, 2);
        format_c: ImadspAddend = bits(51, 2);
        sets_cc: bool = SETS_CC;
    }

    /// the product of two 16-bit halves, plus `c`.
    Xmad "XMAD" {
        forms R "0101101100", C "0100111", RC "010100010", I "0011011-00";
        syntax "({signed_a=0}{signed_b=0}|{signed_a:sign}16{signed_b:sign}16)"
            "{shift_product?.PSL}{addend}{merge?.MRG}{extended?.X}"
            " {dest}, {a}, ({form=C}{b:spaced}|{signed_b=1}{b:s16}|{b}), {c}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, RC => REG_C, I => IMM16;
        c: Operand = REG_C, RC => CONSTANT;
        signed_a: bool = bit(48);
        signed_b: bool = bit(49);
        high_a: bool = bit(53);
        high_b: bool = bit(35), C | RC => bit(52), I => NO;
        /// The product is shifted left by 16.
        shift_product: bool = bit(36), C => bit(55), RC => NO;
        /// The result's high half is replaced with the low half of `b`.
        merge: bool = bit(37), C => bit(56), RC => NO;
        addend: XmadAddend = bits(50, 3), C | RC => bits(50, 2);
        extended: bool = bit(38), C | RC => bit(54);
        sets_cc: bool = SETS_CC;
        @rare signed_a signed_b extended sets_cc;
    }

    /// the minimum if `wants_min` holds, or else the maximum.
    Imnmx "IMNMX" {
        forms R "0101110000100", C "0100110000100", I "0011100-00100";
        syntax "{signed!.U32}{part} {dest}, {a}, {b}, {wants_min}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => INT20;
        wants_min: Pred = pred(39);
        signed: bool = bit(48);
        part: WidePart = bits(43, 2);
        sets_cc: bool = SETS_CC;
    }

    /// `a` if `c` compares so with zero, or else `b`.
    Icmp "ICMP" {
        forms R "010110110100", C "010010110100", RC "010100110100", I "0011011-0100";
        syntax "{compare}{signed!.U32} {dest}, {a}, {b}, {c}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, RC => REG_C, I => INT20;
        c: Operand = REG_C, RC => CONSTANT;
        compare: IntCompare = bits(49, 3);
        signed: bool = bit(48);
    }

    /// `(a compare b) combine pred`, as all ones or as 1.0.
    Iset "ISET" {
        forms R "010110110101", C "010010110101", I "0011011-0101";
        syntax "{as_float?.BF}{compare}{signed!.U32}{extended?.X}{combine} {dest}, {a}, {b}, {pred}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => INT20;
        pred: Pred = pred(39);
        compare: IntCompare = bits(49, 3);
        combine: BoolOp = bits(45, 2);
        signed: bool = bit(48);
        as_float: bool = bit(44);
        extended: bool = bit(43);
        sets_cc: bool = SETS_CC;
    }

    /// `(a compare b) combine pred`, and the same of the opposite comparison in `dest_opposite`.
    Isetp "ISETP" {
        forms R "010110110110", C "010010110110", I "0011011-0110";
        syntax "{compare}{signed!.U32}{extended?.X}{combine} {dest}, {dest_opposite}, {a}, {b}, {pred}";
        dest: Pred = plain_pred(3);
        dest_opposite: Pred = plain_pred(0);
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => INT20;
        pred: Pred = pred(39);
        compare: IntCompare = bits(49, 3);
        combine: BoolOp = bits(45, 2);
        signed: bool = bit(48);
        extended: bool = bit(43);
        @rare extended;
    }
}
