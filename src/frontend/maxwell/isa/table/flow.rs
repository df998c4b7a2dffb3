//! Branches, calls and the reconvergence stack.

use super::prelude::*;

modifiers! {
    /// A test of the condition code's zero, sign, carry and overflow flags.
    ConditionCode {
        False = 0 ".F", Lt = 1 ".LT", Eq = 2 ".EQ", Le = 3 ".LE", Gt = 4 ".GT", Ne = 5 ".NE", Ge = 6 ".GE",
        Num = 7 ".NUM", Nan = 8 ".NAN", Ltu = 9 ".LTU", Equ = 10 ".EQU", Leu = 11 ".LEU", Gtu = 12 ".GTU",
        Neu = 13 ".NEU", Geu = 14 ".GEU", True = 15 ".T", Off = 16 ".OFF", Lo = 17 ".LO", Sff = 18 ".SFF",
        Ls = 19 ".LS", Hi = 20 ".HI", Sft = 21 ".SFT", Hs = 22 ".HS", Oft = 23 ".OFT",
        CsmTa = 24 ".CSM_TA", CsmTr = 25 ".CSM_TR", CsmMx = 26 ".CSM_MX",
        FcsmTa = 27 ".FCSM_TA", FcsmTr = 28 ".FCSM_TR", FcsmMx = 29 ".FCSM_MX", Rle = 30 ".RLE", Rgt = 31 ".RGT",
    }
}

const CONDITION: Bits = bits(0, 5);

/// Rows for the instructions that have a condition and nothing else.
macro_rules! conditional {
    ($($(#[$doc:meta])* $name:ident $mnemonic:literal $pattern:literal;)*) => {
        instructions! {$(
            $(#[$doc])*
            $name $mnemonic {
                forms R $pattern;
                syntax "({condition=15}| CC{condition})";
                condition: ConditionCode = CONDITION;
            }
        )*}
    };
}

conditional! {
    /// goes to the target of the nearest `SSY`.
    Sync "SYNC" "1111000011111";
    /// goes to the target of the nearest `PBK`.
    Brk "BRK" "111000110100";
    /// goes to the target of the nearest `PCNT`.
    Cont "CONT" "111000110101";
    /// returns from the nearest call, or goes to the target of `PRET`.
    Ret "RET" "111000110010";
    /// goes to the target of the nearest `PLONGJMP`.
    Longjmp "LONGJMP" "111000110001";
    /// discards the fragment.
    Kil "KIL" "111000110011";
}

/// Rows for the instructions that push a target on the reconvergence stack.
macro_rules! push {
    ($($(#[$doc:meta])* $name:ident $mnemonic:literal $pattern:literal;)*) => {
        instructions! {$(
            $(#[$doc])*
            $name $mnemonic {
                forms R $pattern;
                syntax " {target}";
                target: Target = RELATIVE;
            }
        )*}
    };
}

push! {
    /// names where threads meet after `SYNC`.
    Ssy "SSY" "111000101001";
    /// names where threads meet after `BRK`.
    Pbk "PBK" "111000101010";
    /// names where threads meet after `CONT`.
    Pcnt "PCNT" "111000101011";
    /// names where threads meet after `LONGJMP`.
    Plongjmp "PLONGJMP" "111000101000";
}

instructions! {
    /// a relative branch.
    Bra "BRA" {
        forms R "111000100100";
        syntax "{uniform?.U}{limit?.LMT} ({condition=15}|CC{condition}, ){target}";
        condition: ConditionCode = CONDITION;
        target: Target = RELATIVE;
        /// The branch is taken only if every active thread of the warp takes it.
        uniform: bool = bit(7);
        limit: bool = bit(6);
    }

    /// an absolute branch.
    Jmp "JMP" {
        forms R "111000100001";
        syntax "{uniform?.U}{limit?.LMT} ({condition=15}|CC{condition}, ){target}";
        condition: ConditionCode = CONDITION;
        target: Target = ABSOLUTE;
        /// The branch is taken only if every active thread of the warp takes it.
        uniform: bool = bit(7);
        limit: bool = bit(6);
    }

    /// a branch to `target + a`, relative.
    Brx "BRX" {
        forms R "111000100101";
        syntax "{limit?.LMT} ({condition=15}|CC{condition}, ){target:indexed}";
        condition: ConditionCode = CONDITION;
        a: Reg = REG_A;
        target: Target = RELATIVE;
        limit: bool = bit(6);
    }

    /// a branch to `target + a`, absolute.
    Jmx "JMX" {
        forms R "111000100000";
        syntax "{limit?.LMT} ({condition=15}|CC{condition}, ){target:indexed}";
        condition: ConditionCode = CONDITION;
        a: Reg = REG_A;
        target: Target = ABSOLUTE;
        limit: bool = bit(6);
    }

    /// a relative call.
    Cal "CAL" {
        forms R "111000100110";
        syntax "{counts_depth!.NOINC} {target}";
        target: Target = RELATIVE;
        counts_depth: bool = bit(6);
    }

    /// an absolute call.
    Jcal "JCAL" {
        forms R "111000100010";
        syntax "{counts_depth!.NOINC} {target}";
        target: Target = ABSOLUTE;
        counts_depth: bool = bit(6);
    }

    /// names where the next `RET` goes.
    Pret "PRET" {
        forms R "111000100111";
        syntax "{counts_depth!.NOINC} {target}";
        target: Target = RELATIVE;
        counts_depth: bool = bit(6);
    }

    /// names where threads meet after `EXIT`.
    Pexit "PEXIT" {
        forms R "111000100011";
        syntax " {target}";
        target: Target = bits(20, 24).signed(24);
    }

    /// ends the thread.
    Exit "EXIT" {
        forms R "111000110000";
        syntax "{keeps_refcount?.KEEPREFCOUNT}({condition=15}| CC{condition})";
        condition: ConditionCode = CONDITION;
        keeps_refcount: bool = bit(5);
    }
}
