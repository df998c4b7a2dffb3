//! Sums, products, comparisons and the condition code.

use super::*;

/// Puts the flags in `R7`: zero, sign, carry and overflow, from bit 0 up.
const READ_FLAGS: &str = "P2R R7, CC, RZ, 0xf";

/// Leaves `R0` as it is, but as something that could be an address. A carry from it stays a carry.
const DISGUISE: &str = "IADD R0, R0, c[0x2][0x0]";

/// The sum and the flags of `a + b + carry`.
fn adder(a: u32, b: u32, carry: bool) -> [u32; 2] {
    let [unsigned, signed] =
        [false, true].map(|signed| extend(a, signed) + extend(b, signed) + i128::from(carry));
    let flags =
        [unsigned as u32 == 0, (unsigned as i32) < 0, unsigned >> 32 != 0, i32::try_from(signed).is_err()];
    [unsigned as u32, flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u32::from(flag))]
}

#[test]
fn additions_set_every_flag() {
    let with_flags =
        |text: &str, model: fn(Row) -> [u32; 2]| check(&format!("{text}; {READ_FLAGS}"), &words(), model);
    with_flags("IADD R6.CC, R0, R1", |[a, b, ..]| adder(a, b, false));
    with_flags("IADD R6.CC, R0, -R1", |[a, b, ..]| adder(a, !b, true));
    with_flags("IADD R6.CC, -R0, R1", |[a, b, ..]| adder(!a, b, true));
    with_flags("IADD R6.CC, R0, -RZ", |[a, ..]| adder(a, !0, true));
    with_flags("IADD.PO R6.CC, R0, R1", |[a, b, ..]| adder(a, b, true));
    with_flags("IADD32I R6.CC, R0, -0x20", |[a, ..]| adder(a, -32i32 as u32, false));
    with_flags("ISCADD R6.CC, -R0, R1, 0x3", |[a, b, ..]| adder(!(a << 3), b, true));
    with_flags("IMAD.U32.U32 R6.CC, R0, R1, R2", |[a, b, c, ..]| adder(a.wrapping_mul(b), c, false));
    with_flags("XMAD R6.CC, R0, R1, R2", |[a, b, c, ..]| adder((a & 0xffff) * (b & 0xffff), c, false));
    with_flags("R2P CC, R2, 0xf; IADD.X R6.CC, R0, -R1", |[a, b, flags, ..]| {
        let [sum, new] = adder(a, !b, flags & 4 != 0);
        [sum, new & (flags | !1)]
    });
}

#[test]
fn sums_saturate() {
    check("IADD.SAT R6, R0, R1", &words(), |[a, b, ..]| (a as i32).saturating_add(b as i32));
    check("IADD.SAT R6, -R0, R1", &words(), |[a, b, ..]| (b as i32).saturating_sub(a as i32));
    check("IMAD.HI.SAT R6, R0, R1, R2", &words(), |[a, b, c, ..]| {
        (((extend(a, true) * extend(b, true)) >> 32) as i32).saturating_add(c as i32)
    });
}

#[test]
fn carries_join_words() {
    let wide = |text: &str, model: fn([u64; 3]) -> u64| {
        for text in [text.into(), format!("{DISGUISE}; {text}")] {
            check(&text, &words(), |[a, b, c, d, e, f]| model([join(a, c), join(b, d), join(e, f)]));
        }
    };
    wide("IADD R6.CC, R0, R1; IADD.X R7, R2, R3", |[a, b, _]| a.wrapping_add(b));
    wide("IADD R6.CC, R0, -R1; IADD.X R7, R2, -R3", |[a, b, _]| a.wrapping_sub(b));
    wide("IADD3 R6.CC, R0, R1, R4; IADD3.X R7, R2, R3, R5", |[a, b, c]| a.wrapping_add(b).wrapping_add(c));
    wide("IADD3 R6.CC, -R0, -R1, R4; IADD3.X R7, -R2, -R3, R5", |[a, b, c]| {
        c.wrapping_sub(a).wrapping_sub(b)
    });
    wide("IADD3 R6.CC, -R0, R1, -R4; IADD3.X R7, -R2, R3, -R5", |[a, b, c]| {
        b.wrapping_sub(a).wrapping_sub(c)
    });
    wide("LEA R6.CC, R0, R1, 0x5; LEA.HI.X R7, R0, R3, R2, 0x5", |[a, b, _]| (a << 5).wrapping_add(b));
    wide("LEA R6.CC, -R0, R1, 0x5; LEA.HI.X R7, -R0, R3, R2, 0x5", |[a, b, _]| b.wrapping_sub(a << 5));
    wide("IMAD.U32.U32 R6.CC, R0, R1, R4; IMAD.U32.U32.HI.X R7, R0, R1, R5", |[a, b, c]| {
        ((a & 0xffff_ffff) * (b & 0xffff_ffff)).wrapping_add(c)
    });
    wide("IADD R6.CC, R0, R1; XMAD.X R7, R2, 0x1, R3", |[a, b, _]| (a & 0xffff_ffff_ffff).wrapping_add(b));
}

#[test]
fn three_terms_take_halves_and_shifts() {
    check("IADD3 R6, -R0, -R1, -R2", &words(), |[a, b, c, ..]| {
        a.wrapping_add(b).wrapping_add(c).wrapping_neg()
    });
    check("IADD3 R6, R0.H1, -R1.H0, R2.H1", &words(), |[a, b, c, ..]| {
        ((a >> 16) + (c >> 16)).wrapping_sub(b & 0xffff)
    });
    check("IADD3.LS R6, R0, R1, R2", &words(), |[a, b, c, ..]| (a.wrapping_add(b) << 16).wrapping_add(c));
    check("IADD3.RS R6, R0, R1, R2", &words(), |[a, b, c, ..]| {
        (((u64::from(a) + u64::from(b)) >> 16) as u32).wrapping_add(c)
    });
}

#[test]
fn products_have_any_signs() {
    for (signs, signed_a, signed_b) in
        [("", true, true), (".U32.U32", false, false), (".S32.U32", true, false), (".U32.S32", false, true)]
    {
        check(&format!("IMUL{signs} R6, R0, R1; IMUL{signs}.HI R7, R0, R1"), &words(), |[a, b, ..]| {
            (extend(a, signed_a) * extend(b, signed_b)) as u64
        });
    }
    check("IMAD R6, -R0, R1, R2", &words(), |[a, b, c, ..]| c.wrapping_sub(a.wrapping_mul(b)));
    check("IMADSP.S16H1.U24.S24 R6, R0, R1, R2", &words(), |[a, b, c, ..]| {
        (part(a, 16, 16, true) * part(b, 0, 24, false) + part(c, 0, 24, true)) as u32
    });
}

#[test]
fn half_products_have_every_mode() {
    let low = |word: u32| word & 0xffff;
    check("XMAD.S16.U16 R6, R0.H1, R1, R2", &words(), |[a, b, c, ..]| {
        (part(a, 16, 16, true) * part(b, 0, 16, false) + extend(c, false)) as u32
    });
    check("XMAD.S16.S16.CHI R6, R0, -0x2, R2", &words(), |[a, _, c, ..]| {
        i32::from(a as i16) * -2 + (c >> 16) as i32
    });
    check("XMAD.PSL.CLO R6, R0, R1.H1, R2", &words(), |[a, b, c, ..]| (low(a) * (b >> 16)) << 16 | low(c));
    check("XMAD.CBCC R6, R0, R1, R2", &words(), |[a, b, c, ..]| {
        (low(a) * low(b)).wrapping_add(c).wrapping_add(b << 16)
    });
    check("XMAD.MRG R6, R0, R1.H1, R2", &words(), |[a, b, c, ..]| {
        low((low(a) * (b >> 16)).wrapping_add(c)) | b << 16
    });
}

/// These modifiers lie in other bits when an operand is a constant.
#[test]
fn modifiers_move_with_a_constant_operand() {
    let text = "XMAD.PSL R1, R0, c[0x2][0x0].H1, RZ; XMAD.MRG R2, R0, c[0x2][0x0], RZ
        LOP3.LUT R3, R0, c[0x2][0x0], RZ, 0x3c";
    let mut lanes = Lanes::new(text, &[[7, 0, 0, 0]]);
    lanes.compute = lanes.compute.constants(2, 0, &[0x3_0005]);
    assert_eq!(lanes.run(&Host::DESKTOP), [[7, 21 << 16, 5 << 16 | 35, 0x3_0002]]);
}

#[test]
fn comparisons_span_words() {
    for (suffix, signed) in [("", true), (".U32", false)] {
        for name in &COMPARISONS[1..7] {
            let text = format!(
                "ISET.{name}{suffix}.AND R6, R0, R1, PT
                IADD RZ.CC, R2, -R3; ISETP.{name}{suffix}.X.AND P0, PT, R0, R1, PT
                {DISGUISE}; ISETP.{name}{suffix}.X.AND P1, PT, R0, R1, PT; P2R R7, PR, RZ, 0x3"
            );
            check(&text, &words(), |[a, b, low_a, low_b, ..]| {
                let (a, b) = (extend(a, signed), extend(b, signed));
                [
                    u32::from(holds(name, a, b)).wrapping_neg(),
                    3 * u32::from(holds(name, (a, low_a), (b, low_b))),
                ]
            });
        }
    }
    check("ICMP.LT R6, R0, R1, R2", &words(), |[a, b, c, ..]| if (c as i32) < 0 { a } else { b });
}

#[test]
fn minimum_and_maximum_span_words() {
    check("ISETP.EQ.AND P0, PT, R2, RZ, PT; IMNMX.U32 R6, R0, R1, P0", &words(), |[a, b, c, ..]| {
        if c == 0 { a.min(b) } else { a.max(b) }
    });
    check("IMNMX.XHI R7.CC, R0, R1, PT; IMNMX.U32.XLO R6, R2, R3, PT", &words(), |[a, b, c, d, ..]| {
        (join(c, a) as i64).min(join(d, b) as i64)
    });
    let three_words = "IMNMX.U32.XHI RZ.CC, R0, R1, !PT; IMNMX.U32.XMED R7.CC, R2, R3, !PT
        IMNMX.U32.XLO R6, R4, R5, !PT";
    check(three_words, &words(), |[a, b, c, d, e, f]| {
        let (_, middle, low) = (a, c, e).max((b, d, f));
        [low, middle]
    });
}

#[test]
fn conditions_follow_a_subtraction() {
    let conditions: [(&str, Binary<u32, bool>); 12] = [
        ("LO", |a, b| a < b),
        ("LS", |a, b| a <= b),
        ("HI", |a, b| a > b),
        ("HS", |a, b| a >= b),
        ("SFT", |a, b| (a.wrapping_sub(b) as i32) < 0),
        ("SFF", |a, b| a.wrapping_sub(b) as i32 >= 0),
        ("OFT", |a, b| (a as i32).checked_sub(b as i32).is_none()),
        ("OFF", |a, b| (a as i32).checked_sub(b as i32).is_some()),
        ("RLE", |a, b| a.wrapping_sub(b) as i32 <= 0),
        ("RGT", |a, b| a.wrapping_sub(b) as i32 > 0),
        ("FCSM_TR", |_, _| false),
        ("T", |_, _| true),
    ];
    let text = |name| format!("IADD RZ.CC, R0, -R1; CSET.{name}.AND R6, CC, PT");
    for (name, model) in conditions {
        check(&text(name), &words(), |[a, b, ..]| model(a, b));
    }
    for name in &COMPARISONS[1..7] {
        check(&text(name), &words(), |[a, b, ..]| holds(name, a as i32, b as i32));
    }
}

#[test]
fn a_dropped_result_still_sets_flags() {
    let text = "ISET.LT.U32.AND RZ.CC, R0, R1, PT; BRA CC.NEU, done; MOV R6, R2\ndone:";
    check(text, &words(), |[a, b, c, ..]| if a < b { OLD_RESULT } else { c });
}

#[test]
fn predicates_move_and_combine() {
    let run = |text: &str, model: fn(Row) -> u32| {
        check(&format!("R2P PR, R0.B1, 0x7f; {text}; P2R.B2 R6, PR, R1, 0x3f"), &words(), |row| {
            row[1] & !0x3f_0000 | (model(row) & 0x3f) << 16
        });
    };
    run("NOP", |[a, ..]| a >> 8);
    run("R2P PR, R2, R3", |[a, _, new, mask, ..]| a >> 8 & !mask | new & mask);
    run("PSETP.OR.XOR P0, P1, P2, !P3, P1", |[a, ..]| {
        let [p1, p2, p3] = [9, 10, 11].map(|bit| a >> bit & 1);
        let first = p2 | (p3 ^ 1);
        a >> 8 & !3 | (first ^ p1) | (first ^ 1 ^ p1) << 1
    });
    check("R2P PR, R0, 0x7f; PSET.BF.XOR.OR R6, P0, P1, !P2", &words(), |[a, ..]| {
        f32::from(u8::from((a ^ a >> 1 | !a >> 2) & 1 != 0))
    });
}

#[test]
fn a_move_can_leave_lanes_of_a_quad_out() {
    check(
        "S2R R7, SR_LANEID; LOP.AND R7, R7, 0x3; MOV R6, R0, 0x5",
        &[0, 1, 2, 3].map(|lane| [lane; 6]),
        |[lane, ..]| [if lane % 2 == 0 { lane } else { OLD_RESULT }, lane],
    );
}
