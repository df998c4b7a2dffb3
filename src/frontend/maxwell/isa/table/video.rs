//! Arithmetic on bytes and halves of registers.

use super::prelude::*;
use super::{BoolOp, IntCompare};

modifiers! {
    /// The part of a source that a video instruction takes.
    VideoPart { Byte0 = 0 "", Byte1 = 1 ".B1", Byte2 = 2 ".B2", Byte3 = 3 ".B3", Low = 4 "", High = 5 ".H1", Whole = 6 "" }

    /// How a video instruction joins its result with `c`.
    VideoOp {
        MergeHigh = 0 ".MRG_16H", MergeLow = 1 ".MRG_16L", MergeByte0 = 2 ".MRG_8B0", MergeByte2 = 3 ".MRG_8B2",
        Accumulate = 4 ".ACC", Min = 5 ".MIN", Max = 6 ".MAX", Pass = 7 "",
    }

    /// A right shift of `VMAD`'s result.
    VideoScale { None = 0 "", Right7 = 1 ".SHR_7", Right15 = 2 ".SHR_15" }

    /// The bytes of `b:a` that are the first source of `VABSDIFF4`, from the top lane down.
    BytesA {
        B0000 = 0 ".0000", B1111 = 1 ".1111", B2222 = 2 ".2222", B3333 = 3 ".3333", B3210 = 4 "", B4321 = 5 ".4321",
        B5432 = 6 ".5432", B6543 = 7 ".6543", B3201 = 8 ".3201", B3012 = 9 ".3012", B0213 = 10 ".0213",
        B3120 = 11 ".3120", B1230 = 12 ".1230", B2310 = 13 ".2310",
    }

    /// The bytes of `b:a` that are the second source of `VABSDIFF4`, from the top lane down.
    BytesB {
        B4444 = 0 ".4444", B5555 = 1 ".5555", B6666 = 2 ".6666", B7777 = 3 ".7777", B7654 = 4 "", B6543 = 5 ".6543",
        B5432 = 6 ".5432", B4321 = 7 ".4321", B4567 = 8 ".4567", B6745 = 9 ".6745", B5476 = 10 ".5476",
        /// The register's number, as an immediate in every lane.
        Immediate = 15 "",
    }

    /// The lanes that `VABSDIFF4` writes. The encoding is a set: 1 byte 2, 2 byte 3, 4 byte 0, 8 byte 1.
    ByteLanes {
        Z = 1 ".Z", W = 2 ".W", Zw = 3 ".ZW", X = 4 ".X", Xz = 5 ".XZ", Xw = 6 ".XW", Xzw = 7 ".XZW", Y = 8 ".Y",
        Yz = 9 ".YZ", Yw = 10 ".YW", Yzw = 11 ".YZW", Xy = 12 ".XY", Xyz = 13 ".XYZ", Xyw = 14 ".XYW", All = 15 "",
    }

    /// How `VABSDIFF4` joins its lanes with `c`.
    LaneReduction { Merge = 0 "", Accumulate = 1 ".ACC" }
}

const PART_A: Bits = bits(36, 3);
const PART_B: Bits = bits(28, 3);
/// An immediate is a 16-bit source.
const PART_IMMEDIATE: Bits = fixed(VideoPart::Low as u64);

/// Gives each row the two sources, and puts their formats between the two parts of its syntax.
/// The formats are left out if `a` is a signed word and `b` meets one of the conditions in `plain_b`.
macro_rules! video {
    ($(
        $(#[$doc:meta])*
        $name:ident $mnemonic:literal $pattern:literal, signed_b = $signed_b:expr,
        plain_b = $($plain_b:literal)|+, $before:literal $after:literal { $($fields:tt)* }
    )*) => {
        instructions! {$(
            $(#[$doc])*
            $name $mnemonic {
                forms R $pattern;
                syntax $before
                    "(" $("{signed_a=1}{part_a=6}" $plain_b "|")+
                    "{signed_a:sign}({part_a=0,1,2,3}8|{part_a=4,5}16|{part_a=6}32)"
                    "{signed_b:sign}({part_b=0,1,2,3}8|{part_b=4,5}16|{part_b=6}32))"
                    $after;
                a: Reg = REG_A;
                b: Operand = IMM16, (bit 50) => REG_B;
                part_a: VideoPart = PART_A;
                part_b: VideoPart = PART_IMMEDIATE, (bit 50) => PART_B;
                signed_a: bool = bit(48);
                signed_b: bool = $signed_b;
                $($fields)*
            }
        )*}
    };
}

video! {
    /// `a + b`.
    Vadd "VADD" "001000", signed_b = bit(49), plain_b = "{signed_b=1}{part_b=6}" | "{signed_b=1}{b=#}",
    "{signed_dest!.UD}" "{plus_one?.PO}{saturate?.SAT}{op} {dest}, {a}{part_a}, ({b=#0}0x0|{b=#}{neg_b?-}{b:bare,}|{b}){part_b}, {c}" {
        dest: Reg = DEST;
        c: Reg = REG_C;
        neg_a: bool = bits(56, 2).equals(2);
        neg_b: bool = bits(56, 2).equals(1);
        plus_one: bool = bits(56, 2).equals(3);
        signed_dest: bool = bit(54);
        saturate: bool = bit(55);
        op: VideoOp = bits(51, 3);
        sets_cc: bool = SETS_CC;
    }

    /// `|a - b|`.
    Vabsdiff "VABSDIFF" "01010100", signed_b = bit(49), plain_b = "{signed_b=1}{part_b=6}" | "{signed_b=1}{b=#}",
    "{signed_dest?.SD}" "{saturate?.SAT}{op} {dest}, {a}{part_a}, ({signed_b=1}{b:s16}|{b}){part_b}, {c}" {
        dest: Reg = DEST;
        c: Reg = REG_C;
        signed_dest: bool = bit(54);
        saturate: bool = bit(55);
        op: VideoOp = bits(51, 3);
        sets_cc: bool = SETS_CC;
    }

    /// the minimum or the maximum.
    Vmnmx "VMNMX" "0011101", signed_b = bit(49), plain_b = "{signed_b=1}{part_b=6}" | "{signed_b=1}{b=#}",
    "{signed_dest!.UD}" "{wants_max?.MX}{saturate?.SAT}{op} {dest}, {a}{part_a}, ({signed_b=1}{b:s16}|{b}){part_b}, {c}" {
        dest: Reg = DEST;
        c: Reg = REG_C;
        wants_max: bool = bit(56);
        signed_dest: bool = bit(54);
        saturate: bool = bit(55);
        op: VideoOp = bits(51, 3);
        sets_cc: bool = SETS_CC;
    }

    /// `a << b`.
    Vshl "VSHL" "01010111", signed_b = NO, plain_b = "{part_b=6}" | "{b=#}",
    "{signed_dest!.UD}" "{wrap?.W}{saturate?.SAT}{op} {dest}, {a}{part_a}, ({signed_b=1}{b:s16}|{b}){part_b}, {c}" {
        dest: Reg = DEST;
        c: Reg = REG_C;
        wrap: bool = bit(49);
        signed_dest: bool = bit(54);
        saturate: bool = bit(55);
        op: VideoOp = bits(51, 3);
        sets_cc: bool = SETS_CC;
    }

    /// `a >> b`.
    Vshr "VSHR" "01010110", signed_b = NO, plain_b = "{part_b=6}" | "{b=#}",
    "{signed_dest!.UD}" "{wrap?.W}{saturate?.SAT}{op} {dest}, {a}{part_a}, ({signed_b=1}{b:s16}|{b}){part_b}, {c}" {
        dest: Reg = DEST;
        c: Reg = REG_C;
        wrap: bool = bit(49);
        signed_dest: bool = bit(54);
        saturate: bool = bit(55);
        op: VideoOp = bits(51, 3);
        sets_cc: bool = SETS_CC;
    }

    /// `a * b + c`.
    Vmad "VMAD" "01011111", signed_b = bit(49), plain_b = "{signed_b=1}{part_b=6}" | "{signed_b=1}{b=#}",
    "" "{plus_one?.PO}{scale}{saturate?.SAT} {dest}, {a}{part_a}, {b}{part_b}, {c}" {
        dest: Reg = DEST;
        c: Reg = REG_C;
        /// It negates the product.
        neg_a: bool = bits(53, 2).equals(2);
        neg_c: bool = bits(53, 2).equals(1);
        plus_one: bool = bits(53, 2).equals(3);
        scale: VideoScale = bits(51, 2);
        saturate: bool = bit(55);
        sets_cc: bool = SETS_CC;
    }

    /// `a compare b`, as 1 or 0.
    Vset "VSET" "0100000", signed_b = bit(49), plain_b = "{signed_b=1}{part_b=6}" | "{signed_b=1}{b=#}",
    "{compare}" "{op} {dest}, {a}{part_a}, ({signed_b=1}{b:s16}|{b}){part_b}, {c}" {
        dest: Reg = DEST;
        c: Reg = REG_C;
        compare: IntCompare = bits(54, 3);
        op: VideoOp = bits(51, 3);
        sets_cc: bool = SETS_CC;
    }

    /// `(a compare b) combine pred`, and the same of the opposite comparison in `dest_opposite`.
    Vsetp "VSETP" "0101000011110", signed_b = bit(49), plain_b = "{signed_b=1}{part_b=6}",
    "{compare}" "{combine} {dest}, {dest_opposite}, {a}{part_a}, ({signed_b=1}{b:s16}|{b}){part_b}, {pred}" {
        dest: Pred = plain_pred(3);
        dest_opposite: Pred = plain_pred(0);
        pred: Pred = pred(39);
        compare: IntCompare = bits(43, 2).and(47, 1, 2);
        combine: BoolOp = bits(45, 2);
    }
}

instructions! {
    /// `|a - b|` for each of four bytes.
    Vabsdiff4 "VABSDIFF4" {
        forms R "010100000";
        syntax "{signed_dest?.SD}({signed_a=1}{signed_b=1}|{signed_a:sign}8{signed_b:sign}8){saturate?.SAT}{reduction}{lanes}"
            " {dest}, {a}{bytes_a}, ({bytes_b=15}({signed_b=1}{signed_immediate}|{immediate})|{b}{bytes_b}), {c}";
        dest: Reg = DEST;
        a: Reg = REG_A;
        b: Reg = REG_B;
        immediate: u8 = REG_B;
        signed_immediate: i32 = REG_B.signed(8);
        c: Reg = REG_C;
        bytes_a: BytesA = bits(32, 4);
        bytes_b: BytesB = bits(28, 4);
        lanes: ByteLanes = bits(36, 2).and(51, 2, 2);
        reduction: LaneReduction = bits(53, 2);
        signed_a: bool = bit(48);
        signed_b: bool = bit(49);
        signed_dest: bool = bit(38);
        saturate: bool = bit(50);
        sets_cc: bool = SETS_CC;
    }
}
