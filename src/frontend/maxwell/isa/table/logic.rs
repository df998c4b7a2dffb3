//! Operations on bits and predicates, and moves.

use super::prelude::*;
use super::{ConditionCode, WidePart};

modifiers! {
    /// An operation on two predicates.
    BoolOp { And = 0 ".AND", Or = 1 ".OR", Xor = 2 ".XOR" }

    /// An operation on two words.
    LogicOp { And = 0 ".AND", Or = 1 ".OR", Xor = 2 ".XOR", PassB = 3 ".PASS_B" }

    /// What a logic operation writes to its predicate.
    ResultTest { False = 0 "", True = 1 ".T", Zero = 2 ".Z", NonZero = 3 ".NZ" }

    /// The width to which `SHF` limits its count, and the sign that it shifts in.
    FunnelWidth { Bits32 = 0 "", U64 = 2 ".U64", S64 = 3 ".S64" }

    /// How `PRMT` reads its selector.
    PermuteMode {
        /// A nibble for each byte of the result.
        Index = 0 "",
        Forward4 = 1 ".F4E", Backward4 = 2 ".B4E", Replicate8 = 3 ".RC8",
        EdgeClampLeft = 4 ".ECL", EdgeClampRight = 5 ".ECR", Replicate16 = 6 ".RC16",
    }
}

instructions! {
    /// `a op b`.
    Lop "LOP" {
        forms R "0101110001000", C "0100110001000", I "0011100-01000", I32 "000001";
        syntax "({form=I32}32I|){op}{extended?.X}{test} <{dest_pred}, >{dest}, {a}, ({form=R,C,I}{b}|{b:u32})";
        dest: Reg = DEST;
        dest_pred: Pred = plain_pred(48), I32 => PT;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => INT20, I32 => IMM32;
        op: LogicOp = bits(41, 2), I32 => bits(53, 2);
        test: ResultTest = bits(44, 2), I32 => NO;
        invert_a: bool = bit(39), I32 => bit(55);
        invert_b: bool = bit(40), I32 => bit(56);
        extended: bool = bit(43), I32 => bit(57);
        sets_cc: bool = SETS_CC, I32 => bit(52);
        @rare test extended sets_cc;
    }

    /// any function of three words.
    Lop3 "LOP3" {
        forms R "0101101111100", C "0000001", I "001111";
        syntax ".LUT{extended?.X}{test} <{dest_pred}, >{dest}, {a}, {b}, {c}, {table}";
        dest: Reg = DEST;
        dest_pred: Pred = PT, R => plain_pred(48);
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => INT20;
        c: Reg = REG_C;
        /// The result for `a` = 0xf0, `b` = 0xcc and `c` = 0xaa.
        table: u8 = bits(48, 8), R => bits(28, 8);
        test: ResultTest = NO, R => bits(36, 2);
        extended: bool = bit(38), C => bit(56), I => bit(57);
        sets_cc: bool = SETS_CC;
    }

    /// `a << b`.
    Shl "SHL" {
        forms R "0101110001001", C "0100110001001", I "0011100-01001";
        syntax "{wrap?.W}{extended?.X} {dest}, {a}, {b}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => INT20;
        /// The count is taken modulo 32, and not clamped.
        wrap: bool = bit(39);
        extended: bool = bit(43);
        sets_cc: bool = SETS_CC;
        @rare wrap extended sets_cc;
    }

    /// `a >> b`.
    Shr "SHR" {
        forms R "0101110000101", C "0100110000101", I "0011100-00101";
        syntax "{signed!.U32}{wrap?.W}({part=2}.X|{part}){reverse?.BREV} {dest}, {a}, {b}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => INT20;
        signed: bool = bit(48);
        /// The count is taken modulo 32, and not clamped.
        wrap: bool = bit(39);
        /// The bits of `a` are reversed first.
        reverse: bool = bit(40);
        part: WidePart = bits(43, 2);
        sets_cc: bool = SETS_CC;
        @reserved "part" if |i| i.part() == WidePart::Low;
        @rare wrap reverse part sets_cc;
    }

    /// one word of `c:a`, shifted by `b`.
    Shf "SHF" {
        forms LeftR "0101101111111", RightR "0101110011111", LeftI "0011011-11111", RightI "0011100-11111";
        syntax "({left=1}.L|{left=0}.R){wrap?.W}{width}({high=1}{extended=1}.XHI|{high?.HI}{extended?.X})"
            " {dest}, {a}, {b}, {c}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, LeftI | RightI => immediate(bits(20, 6));
        c: Reg = REG_C;
        left: bool = NO, LeftR | LeftI => YES;
        width: FunnelWidth = bits(37, 2);
        wrap: bool = bit(50);
        high: bool = bit(48);
        extended: bool = bit(49);
        sets_cc: bool = SETS_CC;
    }

    /// the field of `a` whose position is byte 0 of `b` and whose width is byte 1.
    Bfe "BFE" {
        forms R "0101110000000", C "0100110000000", I "0011100-00000";
        syntax "{signed!.U32}{reverse?.BREV} {dest}, {a}, {b}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => INT20;
        signed: bool = bit(48);
        reverse: bool = bit(40);
        sets_cc: bool = SETS_CC;
    }

    /// `c` with `a` in the field that `b` describes.
    Bfi "BFI" {
        forms R "0101101111110", C "0100101111110", RC "0101001111110", I "0011011-11110";
        syntax " {dest}, {a}, {b}, {c}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, RC => REG_C, I => INT20;
        c: Operand = REG_C, RC => CONSTANT;
        sets_cc: bool = SETS_CC;
    }

    /// the position of the highest bit that is set, or that differs from the sign.
    Flo "FLO" {
        forms R "0101110000110", C "0100110000110", I "0011100-00110";
        syntax "{signed!.U32}{as_shift?.SH} {dest}, {b}";
        dest: Reg = DEST;
        b: Operand = REG_B, C => CONSTANT, I => INT20;
        signed: bool = bit(48);
        /// The position is counted from the top.
        as_shift: bool = bit(41);
        invert_b: bool = bit(40);
        sets_cc: bool = SETS_CC;
    }

    /// the number of bits that are set.
    Popc "POPC" {
        forms R "0101110000001", C "0100110000001", I "0011100-00001";
        syntax " {dest}, {b}";
        dest: Reg = DEST;
        b: Operand = REG_B, C => CONSTANT, I => INT20;
        invert_b: bool = bit(40);
    }

    /// four of the bytes of `c:a`, picked by `b`.
    Prmt "PRMT" {
        forms R "010110111100", C "010010111100", RC "010100111100", I "0011011-1100";
        syntax "{mode} {dest}, {a}, {b}, {c}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, RC => REG_C, I => INT20;
        c: Operand = REG_C, RC => CONSTANT;
        mode: PermuteMode = bits(48, 4);
    }

    /// a copy.
    Mov "MOV" {
        forms R "0101110010011", C "0100110010011", I "0011100-10011", I32 "000000010000";
        syntax "({form=I32}32I {dest}, {b:u32}| {dest}, {b})({lanes=15}|, {lanes})";
        dest: Reg = DEST;
        b: Operand = REG_B, C => CONSTANT, I => INT20, I32 => IMM32;
        /// The lanes of each quad that take part.
        lanes: u8 = bits(39, 4), I32 => bits(12, 4);
        @rare;
    }

    /// `a` if `pred` holds, or else `b`.
    Sel "SEL" {
        forms R "0101110010100", C "0100110010100", I "0011100-10100";
        syntax " {dest}, {a}, {b}, {pred}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Operand = REG_B, C => CONSTANT, I => INT20;
        pred: Pred = pred(39);
    }

    /// `(a op b) combine pred`, as all ones or as 1.0.
    Pset "PSET" {
        forms R "0101000010001";
        syntax "{as_float?.BF}{op}{combine} {dest}, {a}, {b}, {pred}";
        dest: Reg = DEST;
        a: Pred = pred(12);
        b: Pred = pred(29);
        pred: Pred = pred(39);
        op: BoolOp = bits(24, 2);
        combine: BoolOp = bits(45, 2);
        as_float: bool = bit(44);
        sets_cc: bool = SETS_CC;
    }

    /// `(a op b) combine pred`, and `!(a op b) combine pred` in `dest_opposite`.
    Psetp "PSETP" {
        forms R "0101000010010";
        syntax "{op}{combine} {dest}, {dest_opposite}, {a}, {b}, {pred}";
        dest: Pred = plain_pred(3);
        dest_opposite: Pred = plain_pred(0);
        a: Pred = pred(12);
        b: Pred = pred(29);
        pred: Pred = pred(39);
        op: BoolOp = bits(24, 2);
        combine: BoolOp = bits(45, 2);
    }

    /// `condition combine pred`, as all ones or as 1.0.
    Cset "CSET" {
        forms R "0101000010011";
        syntax "{as_float?.BF}{condition}{combine} {dest}, CC, {pred}";
        dest: Reg = DEST;
        condition: ConditionCode = bits(8, 5);
        pred: Pred = pred(39);
        combine: BoolOp = bits(45, 2);
        as_float: bool = bit(44);
        sets_cc: bool = SETS_CC;
    }

    /// `condition combine pred`, and the same of the opposite condition in `dest_opposite`.
    Csetp "CSETP" {
        forms R "0101000010100";
        syntax "{condition}{combine} {dest}, {dest_opposite}, CC, {pred}";
        dest: Pred = plain_pred(3);
        dest_opposite: Pred = plain_pred(0);
        condition: ConditionCode = bits(8, 5);
        pred: Pred = pred(39);
        combine: BoolOp = bits(45, 2);
    }

    /// `a`, with the predicates or flags that `mask` picks put into one byte.
    P2r "P2R" {
        forms R "0101110011101", C "0100110011101", I "0011100-11101";
        syntax "<.B{byte:decimal}> {dest}, ({flags=1}CC|PR), {a}, {mask}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        mask: Operand = REG_B, C => CONSTANT, I => INT20;
        byte: u8 = bits(41, 2);
        /// The condition code is meant, and not the predicates.
        flags: bool = bit(40);
    }

    /// sets the predicates or flags that `mask` picks from one byte of `a`.
    R2p "R2P" {
        forms R "0101110011110", C "0100110011110", I "0011100-11110";
        syntax " ({flags=1}CC|PR), {a}<.B{byte:decimal}>({mask=#65535}|, {mask:u20})";
        a: Reg = REG_A;
        mask: Operand = REG_B, C => CONSTANT, I => INT20;
        byte: u8 = bits(41, 2);
        /// The condition code is meant, and not the predicates.
        flags: bool = bit(40);
    }
}
