//! Conversions between floats and integers of each width.

use super::*;

/// Numbers at the ends of each integer type, and at ties.
fn numbers() -> Vec<f64> {
    let powers = [0, 15, 16, 31, 32, 63, 64].map(|exponent| 2f64.powi(exponent));
    let near = powers.into_iter().flat_map(|power| [power, power - 0.5, power + 0.5, power * (1.0 - 6e-8)]);
    let others = [0.0, 0.1, 2.5, 1e-7, 65_519.9, 65_520.0, 1e30, 1e300, f64::INFINITY, f64::NAN];
    near.chain(others).flat_map(|number| [number, -number]).collect()
}

fn single_rows() -> Vec<Row> {
    numbers().into_iter().map(|number| [(number as f32).to_bits(); 6]).collect()
}

fn number_rows() -> Vec<Row> {
    double_rows(numbers().into_iter().map(|number| [number; 3]))
}

const TO_WHOLE: [(&str, Unary<f64, f64>); 4] =
    [(".ROUND", f64::round_ties_even), (".FLOOR", f64::floor), (".CEIL", f64::ceil), (".TRUNC", f64::trunc)];

/// Rust's casts saturate as the guest does. PTX gives the results for a NaN.
#[test]
fn integers_from_floats_saturate() {
    for (rounding, round) in TO_WHOLE {
        let text = |formats| format!("F2I{formats}{} R6, R0", rounding.trim_start_matches(".ROUND"));
        let single = |[word, ..]: Row| round(f32::from_bits(word).into());
        check(&text(".S32.F32"), &single_rows(), |row| single(row) as i32);
        check(&text(".U32.F32"), &single_rows(), |row| single(row) as u32);
    }
    let single = |[word, ..]: Row| f32::from_bits(word);
    let top_bit_for_nan =
        |float: f64, width: u32, whole: u64| if float.is_nan() { 1 << (width - 1) } else { whole };
    check("F2I.S16.F32.TRUNC R6, R0", &single_rows(), |row| i32::from(single(row) as i16));
    check("F2I.U16.F32.TRUNC R6, -R0", &single_rows(), |row| u32::from(-single(row) as u16));
    check("F2I.S64.F32.TRUNC R6, R0", &single_rows(), |row| {
        top_bit_for_nan(single(row).into(), 64, single(row) as i64 as u64)
    });
    check("F2I.U64.F64.TRUNC R6, R0", &number_rows(), |[a, b, ..]| {
        top_bit_for_nan(double(a, b), 64, double(a, b) as u64)
    });
    check("F2I.S32.F64.FLOOR R6, R0", &number_rows(), |[a, b, ..]| {
        top_bit_for_nan(double(a, b), 32, double(a, b).floor() as i32 as u64) as u32
    });
    check("F2I.S32.F16.CEIL R6, R0.H1", &words(), |[a, ..]| from_half(a >> 16).ceil() as i32);
}

#[test]
fn floats_become_whole() {
    for (rounding, round) in TO_WHOLE {
        check(&format!("F2F.F64.F64{rounding} R6, -R0"), &number_rows(), |[a, b, ..]| round(-double(a, b)));
        check(&format!("F2F.F16.F16{rounding} R6, R0.H1"), &words(), |[a, ..]| {
            Halves([to_half("", round(from_half(a >> 16))), 0])
        });
    }
}

#[test]
fn floats_change_width() {
    check("F2F.F32.F16 R6, -|R0.H1|", &words(), |[a, ..]| -from_half(a >> 16).abs() as f32);
    check("F2F.F32.F16 R6, 1.5", &words(), |_| 1.5f32);
    check("F2F.F64.F32 R6, R0", &single_rows(), |[a, ..]| f64::from(f32::from_bits(a)));
    check("F2F.F32.F64 R6, R0", &number_rows(), |[a, b, ..]| double(a, b) as f32);
    check("F2F.F16.F64 R6, R0", &number_rows(), |[a, b, ..]| Halves([to_half("", double(a, b)), 0]));
    // Drivers drop such a pair unless it is marked, and DXIL has no mark that reaches them.
    check_on(&[Host::DESKTOP], "F2F.F32.F64 R6, R0; F2F.F64.F32 R6, R6", &number_rows(), |[a, b, ..]| {
        f64::from(double(a, b) as f32)
    });
    check_denormals("F2F.FTZ.F32.F32 R6, R0", &words(), |[a, ..]| flushed(f32::from_bits(a)));
    check_denormals("F2F.F64.F32 R6, R0", &words(), |[a, ..]| f64::from(f32::from_bits(a)));
    for direction in DIRECTIONS {
        check(&format!("F2F.F32.F64{direction} R6, R0"), &number_rows(), |[a, b, ..]| {
            to_single(direction, double(a, b), 0.0)
        });
        let tiny = double_rows(
            [1e-300, 1e-45, 1e-39, 1.175_494_3e-38, 2e-38].map(|size| [[size; 3], [-size; 3]]).concat(),
        );
        let narrowed = |[a, b, ..]: Row| to_single(direction, double(a, b), 0.0);
        check(&format!("F2F.F32.F64{direction} R6, R0"), &tiny, narrowed);
        check(&format!("F2F.FTZ.F32.F64{direction} R6, R0"), &tiny, |row| flushed(narrowed(row)));
        check(&format!("F2F.F16.F32{direction} R6, R0"), &[single_rows(), words()].concat(), |[a, ..]| {
            Halves([to_half(direction, f32::from_bits(a).into()), 0])
        });
    }
}

#[test]
fn floats_from_integers_round_in_each_direction() {
    check("I2F.F32.S8 R6, -R0.B3", &words(), |[a, ..]| -part(a, 24, 8, true) as f32);
    check("I2F.F32.S32 R6, |R0|", &words(), |[a, ..]| (a as i32).unsigned_abs() as f32);
    check("I2F.F64.S64 R6, -0x5", &words(), |_| -5f64);
    for direction in DIRECTIONS {
        let split = |number: i128| (number as f64, (number - number as f64 as i128) as f64);
        let single = |number| to_single(direction, split(number).0, split(number).1);
        check(&format!("I2F.F32.U32{direction} R6, R0"), &words(), |[a, ..]| single(a.into()));
        check(&format!("I2F.F32.S32{direction} R6, -R0"), &words(), |[a, ..]| single(-extend(a, true)));
        check(&format!("I2F.F32.S64{direction} R6, R0"), &words(), |[a, b, ..]| {
            single((join(a, b) as i64).into())
        });
        check(&format!("I2F.F64.U64{direction} R6, R0"), &words(), |[a, b, ..]| {
            let (nearest, error) = split(join(a, b).into());
            to_double(direction, nearest, error)
        });
        check(&format!("I2F.F16.S32{direction} R6, R0"), &words(), |[a, ..]| {
            Halves([to_half(direction, (a as i32).into()), 0])
        });
    }
}

#[test]
fn integers_saturate_or_wrap() {
    let formats = [("U8", 8, false), ("S16", 16, true), ("U32", 32, false), ("S32", 32, true)];
    for (dest, width, signed) in formats {
        let least = if signed { -(1 << (width - 1)) } else { 0 };
        let clamp = |number: i128| number.clamp(least, least + (1 << width) - 1) as u32;
        for (source, source_width, source_signed) in formats {
            let text = format!("I2I.{dest}.{source}.SAT R6, R0; I2I.{dest}.{source}.SAT R7, -R0");
            check(&text, &words(), |[a, ..]| {
                [1, -1].map(|sign| clamp(sign * part(a, 0, source_width, source_signed)))
            });
        }
        check(&format!("I2I.{dest}.S32.SAT R6, |R0|; I2I.{dest}.S16 R7, -|R0.H1|"), &words(), |[a, ..]| {
            [clamp(extend(a, true).abs()), part(-part(a, 16, 16, true).abs() as u32, 0, width, signed) as u32]
        });
    }
}
