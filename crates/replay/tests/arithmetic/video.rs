//! The video instructions, against PTX's definitions in 128-bit arithmetic.

use super::*;

fn clamp(number: i128, width: u32, signed: bool) -> i128 {
    let least = if signed { -(1 << (width - 1)) } else { 0 };
    number.clamp(least, least + (1 << width) - 1)
}

/// The spelling of two sources, with the offset, width and sign of each.
type Sources = (&'static str, &'static str, [(u32, u32, bool); 2]);

const SOURCES: [Sources; 3] = [
    (".S8.U16", "R0.B3, R1.H1", [(24, 8, true), (16, 16, false)]),
    (".U32.U32", "R0, R1", [(0, 32, false), (0, 32, false)]),
    (".S32.U32", "R0, R1", [(0, 32, true), (0, 32, false)]),
];

fn sources([a, b, ..]: Row, parts: [(u32, u32, bool); 2]) -> [i128; 2] {
    [(a, parts[0]), (b, parts[1])].map(|(word, (offset, width, signed))| part(word, offset, width, signed))
}

#[test]
fn first_and_second_operations_are_exact() {
    // The spelling for a signed and for an unsigned result, the modifier, and the operation.
    let operations: [([&str; 2], &str, Binary<i128, i128>); 7] = [
        (["VADD", "VADD.UD"], ".PO", |a, b| a + b + 1),
        (["VABSDIFF.SD", "VABSDIFF"], "", |a, b| (a - b).abs()),
        (["VMNMX", "VMNMX.UD"], "", i128::min),
        (["VMNMX", "VMNMX.UD"], ".MX", i128::max),
        (["VSHL", "VSHL.UD"], "", |a, b| a << b.min(32)),
        (["VSHL", "VSHL.UD"], ".W", |a, b| a << (b % 32)),
        (["VSHR", "VSHR.UD"], "", |a, b| a >> b.min(32)),
    ];
    for ([signed, unsigned], modifier, operation) in operations {
        for (formats, operands, parts) in SOURCES {
            let line =
                |name, second, dest| format!("{name}{formats}{modifier}{second} {dest}, {operands}, R2\n");
            let first = |row| operation(sources(row, parts)[0], sources(row, parts)[1]);
            check(&(line(signed, ".MAX", "R6") + &line(unsigned, ".SAT.ACC", "R7")), &words(), |row| {
                [first(row).max(extend(row[2], true)), clamp(first(row), 32, false) + extend(row[2], false)]
                    .map(|n| n as u32)
            });
            check(
                &(line(signed, ".SAT.MRG_8B2", "R6") + &line(unsigned, ".MRG_16H", "R7")),
                &words(),
                |row| {
                    let byte = u32::from(clamp(first(row), 8, true) as u8);
                    [row[2] & 0xff00_ffff | byte << 16, row[2] & 0xffff | (first(row) as u32) << 16]
                },
            );
        }
    }
    check("VADD.UD.U32.U32.SAT R6, R0, -R1, RZ", &words(), |[a, b, ..]| a.saturating_sub(b));
}

#[test]
fn products_scale_and_saturate() {
    check(
        "VMAD.U32.U32.SAT R6, R0, R1, -R2; VMAD.U32.U32.SHR_15.SAT R7, -R0, R1, R2",
        &words(),
        |[a, b, c, ..]| {
            let difference = extend(a, false) * extend(b, false) - extend(c, true);
            [difference, -difference >> 15].map(|number| clamp(number, 32, true) as u32)
        },
    );
    for (formats, operands, parts) in SOURCES {
        let signed = parts[0].2 || parts[1].2;
        let text =
            format!("VMAD{formats}.SHR_7.SAT R6, {operands}, R2; VMAD{formats}.SHR_15 R7, -{operands}, R2");
        check(&text, &words(), |row| {
            let [a, b] = sources(row, parts);
            [clamp((a * b + extend(row[2], signed)) >> 7, 32, signed), (extend(row[2], true) - a * b) >> 15]
                .map(|n| n as u32)
        });
    }
}

#[test]
fn comparisons_mix_signs() {
    for (formats, operands, parts) in SOURCES {
        let text = format!(
            "VSET.GE{formats}.ACC R6, {operands}, R2; VSETP.LT{formats}.AND P0, P1, {operands}, PT; P2R R7, PR, RZ, 0x3"
        );
        check(&text, &words(), |row| {
            let [a, b] = sources(row, parts);
            [row[2].wrapping_add((a >= b).into()), if a < b { 1 } else { 2 }]
        });
    }
}

#[test]
fn four_bytes_differ_at_once() {
    let distances = |a: u32, b: u32, signed| {
        [0, 8, 16, 24].map(|at| (part(a, at, 8, signed) - part(b, at, 8, false)).abs())
    };
    check("VABSDIFF4.U8.U8.ACC R6, R0, R1.4567, R2", &words(), |[a, b, c, ..]| {
        c.wrapping_add(distances(a, b.swap_bytes(), false).iter().sum::<i128>() as u32)
    });
    check("VABSDIFF4.SD.S8.U8.SAT.XW R6, R0.4321, R1, R2", &words(), |[a, b, c, ..]| {
        let bytes = distances((join(a, b) >> 8) as u32, b, true).map(|distance| distance.min(127) as u8);
        u32::from_le_bytes(bytes) & 0xff00_00ff | c & 0x00ff_ff00
    });
}
