//! Pairs of 16-bit floats.

use super::*;

fn pairs() -> Vec<Row> {
    let values = [0, 0x8000, 1, 0x83ff, 0x400, 0x3c00, 0xb555, 0x4248, 0x7bff, 0x7c00, 0x7e00];
    let mixed =
        |(row, other): (Row, Row)| std::array::from_fn(|place| row[place] | other[place] & 0xbfff_0000);
    combinations(&values).into_iter().zip(random_rows(121)).map(mixed).collect()
}

fn lanes(word: u32) -> [f64; 2] {
    [word & 0xffff, word >> 16].map(from_half)
}

/// Checks an operation that does the same in both lanes.
#[track_caller]
fn check_lanes(text: &str, model: impl Fn([f64; 6]) -> f64) {
    check(text, &pairs(), |row| {
        Halves([0, 1].map(|lane| to_half("", model(row.map(|word| lanes(word)[lane])))))
    });
}

fn flush(half: f64) -> f64 {
    if half.abs() < from_half(0x400) { 0f64.copysign(half) } else { half }
}

#[test]
fn each_lane_is_computed() {
    check_lanes("HADD2 R6, -|R0|, R1", |[a, b, ..]| b - a.abs());
    check_lanes("HMUL2 R6, R0, -R1", |[a, b, ..]| a * -b);
    check_lanes("HFMA2 R6, R0, -1, -1, -R1", |[a, b, ..]| -a - b);
    check_lanes("MOV R6, R1; HFMA2_32I R6, R0, 1, 1, R6", |[a, b, ..]| a + b);
    check_lanes("HADD2.SAT R6, R0, |R1|", |[a, b, ..]| saturated(a + b.abs()));
}

/// A device with 16-bit floats of its own may round twice.
#[test]
fn a_multiply_add_rounds_once() {
    check_on(&[Host::BASELINE], "HFMA2 R6, R0, R1, R2", &pairs(), |[a, b, c, ..]| {
        Halves([0, 1].map(|lane| to_half("", lanes(a)[lane].mul_add(lanes(b)[lane], lanes(c)[lane]))))
    });
}

#[test]
fn halves_flush_only_when_asked() {
    let sum = |[a, b, ..]: [f64; 6]| flush(flush(a) + flush(b));
    check_lanes("HADD2.FTZ R6, R0, R1", sum);
    check_lanes("HADD2.FTZ R6, R0, R1; HMUL2 R8, R0, R1", sum);
    check_lanes("HMUL2 R8, R0, R1; HADD2.FTZ R6, R0, R1", sum);
    check_lanes(&("HMUL2.FTZ R8, R0, R1\n".repeat(20) + "HADD2 R6, R0, R1"), |[a, b, ..]| a + b);
    check_lanes("HMUL2.FMZ R6, R0, R1", |[a, b, ..]| {
        if flush(a) == 0.0 || flush(b) == 0.0 { 0.0 } else { flush(from_half(to_half("", a * b))) }
    });
}

#[test]
fn sources_and_results_are_arranged() {
    let sum = |a: f64, b: f64| to_half("", a + b);
    check("HADD2 R6, R0.H1_H1, R1.H0_H0", &pairs(), |[a, b, ..]| Halves([sum(lanes(a)[1], lanes(b)[0]); 2]));
    check("HADD2.MRG_H0 R6, R0, R1", &pairs(), |[a, b, ..]| {
        Halves([sum(lanes(a)[0], lanes(b)[0]), OLD_RESULT >> 16])
    });
    check("HADD2.MRG_H1 R6, R0, R1", &pairs(), |[a, b, ..]| {
        Halves([OLD_RESULT & 0xffff, sum(lanes(a)[1], lanes(b)[1])])
    });
    check("HADD2.F32 R6, R0, R1", &pairs(), |[a, b, ..]| from_half(sum(lanes(a)[0], lanes(b)[0])) as f32);
    check("MOV32I R1, 0x3fc00000; HADD2 R6, R0, R1.F32", &pairs(), |[a, ..]| {
        Halves(lanes(a).map(|a| sum(a, 1.5)))
    });
}

#[test]
fn each_lane_is_compared() {
    let outcomes = |name, a, b| [0, 1].map(|lane| holds(name, lanes(a)[lane], -lanes(b)[lane]));
    check("HSET2.GEU.AND R6, R0, -R1, PT; HSET2.BF.LT.AND R7, R0, -R1, PT", &pairs(), |[a, b, ..]| {
        [("GEU", 0xffff), ("LT", 0x3c00)].map(|(name, truth)| {
            let [low, high] = outcomes(name, a, b).map(|holds| truth * u32::from(holds));
            high << 16 | low
        })
    });
    let text =
        "HSETP2.GT.AND P0, P1, R0, -R1, PT; HSETP2.GT.H_AND.AND P2, P3, R0, -R1, PT; P2R R6, PR, RZ, 0xf";
    check(text, &pairs(), |[a, b, ..]| {
        let [low, high] = outcomes("GT", a, b).map(u32::from);
        low | high << 1 | (low & high) << 2 | (low & high ^ 1) << 3
    });
}
