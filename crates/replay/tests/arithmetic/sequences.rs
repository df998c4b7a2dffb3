//! The sequences that compilers make of one operation: that they are folded, and that near misses are not.

use reglaze::Compiler;
use reglaze::frontend::maxwell::isa::assemble;
use reglaze::ir::{Opcode, Stage};

use super::*;

/// The opcodes that `text` leaves to compute `R6`, from `R0` to `R2`.
fn opcodes(text: &str) -> Vec<Opcode> {
    let text = format!("LDS R0, [0x0]; LDS R1, [0x4]; LDS R2, [0x8]; {text}; STS [0x0], R6; EXIT");
    let shader = Compiler::new().translate(Stage::Compute, &mut &assemble(&text).unwrap()[..]).unwrap();
    let all = shader.program().body().map(|(_, inst)| inst.opcode);
    all.filter(|opcode| ![Opcode::Load, Opcode::Store, Opcode::Return, Opcode::Bitcast].contains(opcode))
        .collect()
}

/// `dest = a * b + c`.
fn low_product(dest: &str, [a, b, c]: [&str; 3]) -> String {
    format!(
        "XMAD R20, {a}, {b}, {c}; XMAD.MRG R21, {a}, {b}.H1, RZ; XMAD.PSL.CBCC {dest}, {a}.H1, R21.H1, R20\n"
    )
}

/// `dest = (a * b >> 32) + c`, of unsigned words.
fn high_product(dest: &str, [a, b, c]: [&str; 3]) -> String {
    format!(
        "XMAD R20, {a}, {b}, RZ; XMAD R21, {a}, {b}.H1, RZ; XMAD R22, {a}.H1, {b}.H1, {c}
        XMAD.CHI R20, {a}.H1, {b}, R20; IADD3.RS {dest}, R20, R21, R22\n"
    )
}

const SIGNED_HIGH_PRODUCT: &str = "XMAD R20, R0, R1, RZ; XMAD.U16.S16 R21, R0, R1.H1, RZ
    XMAD.S16.S16.CSFU R22, R0.H1, R1.H1, R2; XMAD.S16.U16.CHI R20, R0.H1, R1, R20; IADD3.RS R6, R20, R21, R22";

#[test]
fn products_become_one_multiplication() {
    fn high([a, b, c, ..]: Row, signed: bool) -> u32 {
        (((extend(a, signed) * extend(b, signed)) >> 32) as u32).wrapping_add(c)
    }
    let sequences: [(String, Opcode, Unary<Row, u32>); 5] = [
        (
            low_product("R6", ["R0", "R1", "R2"]).replace("R20, R0, R1", "R20, R1, R0"),
            Opcode::IMul,
            |[a, b, c, ..]| a.wrapping_mul(b).wrapping_add(c),
        ),
        (low_product("R6", ["R0", "R1", "R2"]), Opcode::IMul, |[a, b, c, ..]| {
            a.wrapping_mul(b).wrapping_add(c)
        }),
        ("XMAD R6, R0, 0xff85, R2; XMAD.PSL R6, R0.H1, 0xff85, R6".into(), Opcode::IMul, |[a, _, c, ..]| {
            a.wrapping_mul(0xff85).wrapping_add(c)
        }),
        (high_product("R6", ["R0", "R1", "R2"]), Opcode::UMulHigh, |row| high(row, false)),
        (SIGNED_HIGH_PRODUCT.into(), Opcode::SMulHigh, |row| high(row, true)),
    ];
    for (text, opcode, model) in sequences {
        assert_eq!(opcodes(&text), [opcode, Opcode::IAdd], "{text}");
        check(&text, &words(), model);
        // A copy that the compiler cannot see through keeps the parts apart, and they must give the same.
        let (first, last) = text.trim_end().rsplit_once(';').unwrap();
        let hidden = format!("{first}; {HIDE}; {last}");
        assert!(opcodes(&hidden).len() > 2);
        check(&hidden, &words(), model);
    }
}

/// Flips bits of the partial results and flips them back, which is not folded.
const HIDE: &str = "LOP.XOR R20, R20, R1; LOP.XOR R20, R20, R1; LOP.XOR R6, R6, R1; LOP.XOR R6, R6, R1";

#[test]
fn parts_of_different_products_stay_apart() {
    let low = |word: u32| word & 0xffff;
    let text = "XMAD R20, R0, R1, RZ; XMAD.MRG R21, R0, R2.H1, RZ; XMAD.PSL.CBCC R6, R0.H1, R21.H1, R20";
    check(text, &words(), |[a, b, c, ..]| {
        (low(a) * low(b)).wrapping_add((low(a) * (c >> 16)) << 16).wrapping_add(((a >> 16) * low(c)) << 16)
    });
    // The first part has the same result as one whose operands belong to a branch that has ended.
    let text = "ISETP.EQ.AND P0, PT, R2, RZ, PT; @P0 LDL R3, [0x0]; @P0 XMAD.MRG R21, RZ, R3.H1, RZ
        @P0 XMAD R20, RZ, R3, RZ; XMAD.PSL.CBCC R6, RZ.H1, R21.H1, RZ";
    check(text, &words(), |_| 0);
}

#[test]
fn division_becomes_one_instruction() {
    let estimate = [
        "I2F.F32.U32.RP R8, R1; MUFU.RCP R8, R8; IADD32I R8, R8, 0xffffffe; F2I.FTZ.U32.F32.TRUNC R8, R8\n",
        &low_product("R9", ["R8", "R1", "RZ"]),
        "IADD R9, -R9, RZ\n",
        &high_product("R8", ["R8", "R9", "R8"]),
        &high_product("R6", ["R8", "R0", "RZ"]),
        "IADD R9, -R6, RZ\n",
        &low_product("R7", ["R9", "R1", "R0"]),
    ];
    let correction = "ISETP.GE.U32.AND P0, PT, R7, R1, PT; @P0 IADD R7, -R1, R7; @P0 IADD32I R6, R6, 0x1\n";
    let text = estimate.concat()
        + &correction.repeat(2)
        + "ISETP.EQ.U32.AND P1, PT, R1, RZ, PT; @P1 LOP.PASS_B R6, RZ, ~R1";
    check(&text, &words(), |[a, b, ..]| {
        [a.checked_div(b).unwrap_or(u32::MAX), a.checked_rem(b).unwrap_or(a)]
    });
    let left = opcodes(&text);
    assert!(left.contains(&Opcode::UDiv) && left.len() <= 5, "{left:?}");
}

#[test]
fn carries_of_data_become_one_operation() {
    let count = |text, wanted| opcodes(text).into_iter().filter(|&opcode| opcode == wanted).count();
    let sum = "IADD R6.CC, R0, R1; IADD.X R7, R2, R0; LOP.XOR R6, R6, R7";
    assert_eq!([Opcode::IAdd, Opcode::UCompare].map(|opcode| count(sum, opcode)), [1, 0]);
    let comparison = "IADD RZ.CC, R0, -R1; ISET.LE.X.AND R6, R2, R0, PT";
    assert_eq!([Opcode::SCompare, Opcode::UCompare].map(|opcode| count(comparison, opcode)), [1, 0]);
    let address = "IADD R6.CC, R0, c[0x2][0x0]; IADD.X R6, R2, c[0x2][0x4]";
    assert_eq!(count(address, Opcode::UCompare), 1);
    // The low word's register has moved on, and the second pair adds what the first subtracts.
    check("IADD R6.CC, R0, R1; MOV R6, R4; IADD.X R7, R2, R3", &words(), |[a, b, c, d, e, _]| {
        [e, (join(a, c).wrapping_add(join(b, d)) >> 32) as u32]
    });
    check("IADD RZ.CC, R0, -R1; IADD.X R6, R2, R3", &words(), |[a, b, c, d, ..]| {
        c.wrapping_add(d).wrapping_add((a >= b).into())
    });
}

#[test]
fn common_forms_are_one_instruction() {
    let forms = [
        ("IADD R6.CC, R0, -R1", Opcode::ISub),
        ("SHL R6, R0, 0x3", Opcode::Shl),
        ("SHR R6, R0, 0x3", Opcode::SShr),
        ("BFE.U32 R6, R0, 0x804", Opcode::UBitExtract),
        ("BFI R6, R0, 0x804, R1", Opcode::BitInsert),
        ("PRMT R6, R0, 0x5410, R1", Opcode::BitInsert),
        ("LOP3.LUT R6, R0, R1, R2, 0x66", Opcode::Xor),
        ("IMNMX R6, R0, R1, !PT", Opcode::SMax),
        ("VMNMX.UD.U32.U32 R6, R0, R1, RZ", Opcode::UMin),
        ("I2I.S32.S32 R6, |R0|", Opcode::SAbs),
        ("FADD.FTZ R6, -R0, R1", Opcode::FSub),
        ("FMUL R6, R0, R1", Opcode::FMul),
        ("FFMA.FTZ R6, R0, R1, R2", Opcode::FFma),
        ("FMNMX.FTZ R6, R0, RZ, !PT; FMNMX.FTZ R6, R6, 1, PT", Opcode::Saturate),
        ("F2F.FTZ.F32.F32.FLOOR R6, R0", Opcode::Floor),
        ("F2F.F32.F16 R6, R0", Opcode::UnpackHalf),
        ("I2F.F32.U32 R6, R0", Opcode::UnsignedToFloat),
        ("RRO.EX2 R6, R0; MUFU.EX2 R6, R6", Opcode::Exp2),
    ];
    for (text, opcode) in forms {
        assert_eq!(opcodes(text), [opcode], "{text}");
    }
}

#[test]
fn masks_become_booleans_again() {
    let text = "ISET.LT.AND R8, R0, R1, PT; ISET.EQ.AND R9, R2, RZ, PT; LOP.OR R8, R8, ~R9
        ISETP.NE.AND P0, PT, R8, RZ, PT; SEL R6, R0, R1, P0";
    check(text, &words(), |[a, b, c, ..]| if (a as i32) < b as i32 || c != 0 { a } else { b });
    assert_eq!(opcodes(text).iter().filter(|&&opcode| opcode == Opcode::Select).count(), 1);
}

#[test]
fn bits_that_cannot_be_set_are_folded() {
    assert_eq!(opcodes("SHL R6, R0, 0x10; LOP.AND R6, R6, 0xff; XMAD R6, R6, R1, R2"), []);
    assert_eq!(opcodes("LOP.AND R8, R1, 0x1f; SHL R6, R0, R8"), [Opcode::And, Opcode::Shl]);
    let text = "SHR.U32 R6, R0, 0x4; LOP.AND R6, R6, 0xff; LOP.AND R6, R6, 0xfff";
    assert_eq!(opcodes(text), [Opcode::UBitExtract]);
    check(text, &words(), |[a, ..]| a >> 4 & 0xff);
}
