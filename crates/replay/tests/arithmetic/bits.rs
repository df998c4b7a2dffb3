//! Logic, shifts, fields and permutations.

use super::*;

#[test]
fn every_truth_table_is_computed() {
    let inputs = [std::array::from_fn::<u32, 67, _>(|index| [0xf0, 0xcc, 0xaa][index.saturating_sub(64)])];
    for first in (0..256).step_by(64) {
        let line = |index| format!("LOP3.LUT R{index}, R64, R65, R66, {:#x}\n", first + index);
        let text: String = (0..64).map(line).collect();
        let results = Lanes::new(&text, &inputs).run(&Host::DESKTOP)[0];
        // Above the eight bits of the table, all three inputs are 0.
        let expected = (first..first + 64).map(|table: u32| table | ((table & 1) * !0xff));
        assert_eq!(results[..64], expected.collect::<Vec<_>>());
    }
}

#[test]
fn logic_inverts_and_tests() {
    check("LOP.OR R6, ~R0, R1; LOP.PASS_B R7, RZ, ~R2", &words(), |[a, b, c, ..]| [!a | b, !c]);
    check("LOP.AND.NZ P0, RZ, R0, R1; PSET.AND.AND R6, P0, PT, PT", &words(), |[a, b, ..]| a & b != 0);
    check("LOP3.LUT.Z P0, RZ, R0, R1, R2, 0x28; PSET.AND.AND R6, P0, PT, PT", &words(), |[a, b, c, ..]| {
        (a ^ b) & c == 0
    });
    check(
        "LOP.XOR RZ.CC, R0, R1; LOP.AND.X RZ.CC, R2, R3; CSET.EQU.AND R6, CC, PT",
        &words(),
        |[a, b, c, d, ..]| a == b && c & d == 0,
    );
}

#[test]
fn shifts_clamp_or_wrap_their_counts() {
    let arithmetic = |a: u32, count: u32| (a as i32 >> count.min(31)) as u32;
    check("SHL R6, R0, R1; SHL.W R7, R0, R1", &words(), |[a, b, ..]| [a.unbounded_shl(b), a.wrapping_shl(b)]);
    check("SHR.U32 R6, R0, R1; SHR.U32.W R7, R0, R1", &words(), |[a, b, ..]| {
        [a.unbounded_shr(b), a.wrapping_shr(b)]
    });
    check("SHR R6, R0, R1; SHR.W.BREV R7, R0, R1", &words(), |[a, b, ..]| {
        [arithmetic(a, b), arithmetic(a.reverse_bits(), b % 32)]
    });
    check("SHL R6, R0, 0x20; SHR R7, R0, 0x40", &words(), |[a, ..]| [0, arithmetic(a, 64)]);
}

#[test]
fn funnel_shifts_cross_words() {
    for (suffix, width, signed) in [("", 32, false), (".U64", 64, false), (".S64", 64, true)] {
        for (wrap, count) in
            [("", "R1"), (".W", "R1"), ("", "0x0"), ("", "0x7"), ("", "0x20"), (".W", "0x2b")]
        {
            let amount = |b| {
                let given = count.strip_prefix("0x").map_or(b, |hex| u32::from_str_radix(hex, 16).unwrap());
                if wrap.is_empty() { given.min(width) } else { given % width }
            };
            let text = format!(
                "SHF.R{wrap}{suffix} R6, R0, {count}, R2; SHF.R{wrap}{suffix}.HI R7, R0, {count}, R2
                SHF.L{wrap}{suffix} R8, R0, {count}, R2; IADD R7, R7, R8"
            );
            check(&text, &words(), |[low, b, high, ..]| {
                let number = extend(high, signed) << 32 | extend(low, false);
                let left = (number << amount(b) >> 32) as u64;
                ((number >> amount(b)) as u64).wrapping_add(left << 32)
            });
        }
    }
}

/// Offsets and widths on both sides of the end of a word.
fn fields() -> Vec<Row> {
    let bytes = combinations::<u32, 2>(&[0, 1, 8, 24, 31, 32, 33, 255]);
    let row = |([offset, width], [a, junk, c, ..]): ([u32; 2], Row)| {
        [a, junk << 16 | width << 8 | offset, c, 0, 0, 0]
    };
    bytes.into_iter().cycle().zip(random_rows(128)).map(row).collect()
}

/// Bit by bit, as PTX defines `bfe`.
fn extracted(a: u32, field: u32, signed: bool) -> u32 {
    let (offset, width) = (field & 0xff, field >> 8 & 0xff);
    let fill = if signed && width > 0 { a >> (offset + width - 1).min(31) & 1 } else { 0 };
    (0..32)
        .map(|bit| (if bit < width && offset + bit < 32 { a >> (offset + bit) & 1 } else { fill }) << bit)
        .sum()
}

/// Bit by bit, as PTX defines `bfi`.
fn inserted(a: u32, field: u32, base: u32) -> u32 {
    let (offset, width) = (field & 0xff, field >> 8 & 0xff);
    (0..32)
        .map(|bit| (if (offset..offset + width).contains(&bit) { a << offset } else { base }) & 1 << bit)
        .sum()
}

#[test]
fn fields_may_reach_past_the_word() {
    let both = |a, field| [extracted(a, field, true), extracted(a.reverse_bits(), field, false)];
    check("BFE R6, R0, R1; BFE.U32.BREV R7, R0, R1", &fields(), |[a, b, ..]| both(a, b));
    check("BFI R6, R0, R1, R2", &fields(), |[a, b, c, ..]| inserted(a, b, c));
    for field in [0x0005, 0x0800, 0x0808, 0x101c, 0x2000, 0x0820] {
        let text =
            format!("BFE R6, R0, {field:#x}; BFE.U32.BREV R7, R0, {field:#x}; BFI R7, R7, {field:#x}, R2");
        check(&text, &fields(), |[a, _, c, ..]| [both(a, field)[0], inserted(both(a, field)[1], field, c)]);
    }
}

#[test]
fn no_bit_is_found_in_zero() {
    let highest = |word: u32| word.checked_ilog2().unwrap_or(u32::MAX);
    let shift = |word: u32| if word == 0 { u32::MAX } else { word.leading_zeros() };
    let unsigned = |word: u32| if (word as i32) < 0 { !word } else { word };
    check("FLO.U32 R6, R0; FLO.U32.SH R7, ~R0", &words(), |[a, ..]| [highest(a), shift(!a)]);
    check("FLO R6, R0; FLO.SH R7, R0", &words(), |[a, ..]| [highest(unsigned(a)), shift(unsigned(a))]);
    check("BFE.U32.BREV R6, R0, 0x2000; FLO.U32.SH R6, R6; POPC R7, ~R0", &words(), |[a, ..]| {
        [shift(a.reverse_bits()), a.count_zeros()]
    });
}

/// The bytes of `high:low` that `index` picks for each place. From 8 up, it asks for the byte's sign.
fn permuted(low: u32, high: u32, index: impl Fn(u32) -> u32) -> u32 {
    u32::from_le_bytes([0, 1, 2, 3].map(index).map(|index| {
        let byte = join(low, high).to_le_bytes()[index as usize % 8];
        if index < 8 { byte } else { (byte as i8 >> 7) as u8 }
    }))
}

#[test]
fn permutations_have_every_mode() {
    let rows = random_rows(64);
    check("PRMT R6, R0, R1, R2", &rows, |[a, b, c, ..]| permuted(a, c, |place| b >> (4 * place) & 15));
    for selector in [0x3210, 0x7654, 0x5432, 0x0123, 0x9980, 0x7604, 0x43c7, 0x8765] {
        check(&format!("PRMT R6, R0, {selector:#x}, R2"), &rows, |[a, _, c, ..]| {
            permuted(a, c, |place| selector >> (4 * place) & 15)
        });
    }
    let modes: [(&str, Binary<u32, u32>); 6] = [
        ("F4E", |b, place| b + place),
        ("B4E", |b, place| (b + 8 - place) % 8),
        ("RC8", |b, _| b),
        ("ECL", u32::max),
        ("ECR", u32::min),
        ("RC16", |b, place| b % 2 * 2 + place % 2),
    ];
    for (mode, index) in modes {
        check(&format!("PRMT.{mode} R6, R0, R1, R2"), &rows, |[a, b, c, ..]| {
            permuted(a, c, |place| index(b % 4, place))
        });
    }
}
