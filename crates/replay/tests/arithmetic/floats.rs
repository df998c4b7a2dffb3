//! Singles and doubles.

use super::*;

const INFINITY: f32 = f32::INFINITY;

/// Numbers whose sums and products are never denormal, and the special ones.
fn ordinary() -> Vec<Row> {
    let values = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.1,
        -0.3,
        0.75,
        3.0,
        1e-9,
        -16_777_215.0,
        3e38,
        INFINITY,
        -INFINITY,
        f32::NAN,
    ];
    combinations(&values.map(f32::to_bits))
}

fn tiny() -> Vec<Row> {
    let values = [0.0, -0.0, 1e-45, -3e-39, 9e-39, f32::MIN_POSITIVE, -1.3e-38, 1e-20, -0.3, 1e30, INFINITY];
    combinations(&values.map(f32::to_bits))
}

/// Random floats, many of which are close enough in size to cancel.
fn scattered() -> Vec<Row> {
    let near_one = |row: Row| row.map(|word| word & 0x81ff_ffff | 0x3e00_0000);
    [random_rows(96), random_rows(96).into_iter().map(near_one).collect(), ordinary(), tiny()].concat()
}

/// Those of `hosts` that can be told to keep infinities, NaNs and the sign of zero.
fn careful(hosts: Vec<Host>) -> Vec<Host> {
    hosts.into_iter().filter(|host| host.has(Capabilities::PRESERVE_SPECIALS32)).collect()
}

#[track_caller]
fn check_singles<T: Expected>(text: &str, model: impl Fn([f32; 6]) -> T) {
    check_on(&careful(hosts()), text, &ordinary(), |row| model(singles(row)));
}

/// A sum and what rounding took from it (Knuth). Terms that cancel give -0 only when rounding down.
fn exact_sum(direction: &str, a: f64, b: f64) -> (f64, f64) {
    let sum = if direction == ".RM" { -(-a - b) } else { a + b };
    let share = sum - a;
    (sum, (a - (sum - share)) + (b - share))
}

#[test]
fn operands_take_signs() {
    check_singles("FADD R6, -|R0|, R1", |[a, b, ..]| b - a.abs());
    check_singles("FADD R6, -R0, -|R1|", |[a, b, ..]| -a - b.abs());
    check_singles("FADD32I R6, -R0, 0.1", |[a, ..]| 0.1 - a);
    check_singles("FMUL.D4 R6, R0, -R1", |[a, b, ..]| a / 4.0 * -b);
    check_singles("RRO.SINCOS R6, -|R0|", |[a, ..]| -a.abs());
}

#[test]
fn the_long_immediate_form_adds_its_destination() {
    check_singles("MOV R6, R1; FFMA32I R6, R0, 0.5, R6", |[a, b, ..]| a.mul_add(0.5, b));
}

#[test]
fn a_multiply_add_rounds_once() {
    check_on(&[Host::DESKTOP], "FFMA R6, R0, -R1, -R2", &ordinary(), |row| {
        let [a, b, c, ..] = singles(row);
        a.mul_add(-b, -c)
    });
}

#[test]
fn a_product_is_rounded_before_it_is_added() {
    // The addend cancels the rounded product, so a driver that fused the two would give the rounding error.
    let factors = || (1..64u8).map(|step| 1.0 + f64::from(step) / 67.0);
    let rows: Vec<_> = factors().map(|a| a as f32).map(|a| [a, a, -(a * a), 0.0, 0.0, 0.0]).collect();
    assert!(rows.iter().all(|&[a, b, c, ..]| a.mul_add(b, c) != 0.0));
    let rows: Vec<_> = rows.iter().map(|row| row.map(f32::to_bits)).collect();
    check("FMUL R6, R0, R1; FADD R6, R6, R2", &rows, |_| 0f32);
    check("DMUL R6, R0, R2; DADD R6, R6, R4", &double_rows(factors().map(|a| [a, a, -(a * a)])), |_| 0f64);
}

#[test]
fn saturation_turns_nan_into_zero() {
    let clamp = |float: f32| (float != 0.0).then(|| saturated(float.into()) as f32);
    check_singles("FADD.SAT R6, R0, R1", |[a, b, ..]| clamp(a + b));
    check_singles("FMNMX R6, R0, RZ, !PT; FMNMX R6, R6, 1, PT", |[a, ..]| clamp(a));
}

#[test]
fn zero_times_anything_is_zero_with_fmz() {
    let factors = |a: f32, b: f32| if flushed(a) == 0.0 || flushed(b) == 0.0 { (0.0, 0.0) } else { (a, b) };
    let rows = [ordinary(), tiny()].concat();
    check_denormals("FMUL.FMZ R6, R0, R1", &rows, |row| {
        let (a, b) = factors(singles(row)[0], singles(row)[1]);
        flushed(a * b)
    });
    check_singles("FFMA.FMZ R6, R0, R1, RZ", |[a, b, ..]| {
        let (a, b) = factors(a, b);
        a.mul_add(b, 0.0)
    });
}

#[test]
fn minimum_and_maximum_pass_over_nan() {
    let defined = |a: f32, b: f32| a != 0.0 || b != 0.0;
    check_singles("FMNMX R6, R0, -R1, PT", |[a, b, ..]| defined(a, b).then(|| a.min(-b)));
    check_singles("FMNMX R6, |R0|, R1, !PT", |[a, b, ..]| defined(a, b).then(|| a.abs().max(b)));
}

#[test]
fn comparisons_and_flags_know_nan() {
    for name in COMPARISONS {
        check_singles(&format!("FSET.{name}.AND R6, R0, -R1, PT"), |[a, b, ..]| holds(name, a, -b));
        check_singles(&format!("FMUL RZ.CC, R0, R1; CSET.{name}.AND R6, CC, PT"), |[a, b, ..]| {
            holds(name, a * b, 0.0)
        });
    }
    check_singles("FCMP.LEU R6, R1, R2, R0", |[c, a, b, ..]| if holds("LEU", c, 0.0) { a } else { b });
    check_singles(
        "FSETP.LT.AND PT, P0, R0, R1, PT; SEL R6, R2, R3, P0",
        |[a, b, c, d, ..]| if a < b { d } else { c },
    );
}

#[test]
fn singles_round_in_each_direction() {
    let hosts = careful(hosts_with(Quirks::OWN_DENORMALS));
    for direction in DIRECTIONS {
        let sum = |a, b| {
            let (sum, error) = exact_sum(direction, a, b);
            to_single(direction, sum, error)
        };
        let run = |text: &str, model: &dyn Fn([f64; 6]) -> f32| {
            check_on(&hosts, &text.replace('#', direction), &scattered(), |row| {
                model(singles(row).map(f64::from))
            });
        };
        check_singles(&format!("FADD.FTZ{direction} R6, R0, R1"), |[a, b, ..]| sum(a.into(), b.into()));
        run("FADD# R6, R0, -R1", &|[a, b, ..]| sum(a, -b));
        run(&outnumbered("FADD# R6, R0, R1", ".FTZ"), &|[a, b, ..]| sum(a, b));
        run("FADD.FTZ# R6, R0, R1", &|[a, b, ..]| {
            flushed(sum(flushed(a as f32).into(), flushed(b as f32).into()))
        });
        run("FMUL.M2# R6, R0, R1", &|[a, b, ..]| to_single(direction, 2.0 * a * b, 0.0));
        run("FFMA# R6, R0, R1, R2", &|[a, b, c, ..]| sum(a * b, c));
        run("FFMA.FTZ# R6, R0, R1, R2", &|floats| {
            let [a, b, c, ..] = floats.map(|float| f64::from(flushed(float as f32)));
            flushed(sum(a * b, c))
        });
    }
}

/// Enough instructions with the other mode to outweigh the one that is tested. Their results are dead.
fn outnumbered(text: &str, suffix: &str) -> String {
    format!("FADD{suffix} R8, R0, R1\n").repeat(100) + text
}

#[test]
fn each_instruction_has_its_own_denormal_mode() {
    type Model = fn([f32; 6]) -> Option<f32>;
    let models: [(&str, Model); 7] = [
        ("FADD# R6, R0, -R1", |[a, b, ..]| Some(a - b)),
        ("FMUL# R6, R0, R1", |[a, b, ..]| Some(a * b)),
        ("FFMA# R6, R0, 2, R1", |[a, b, ..]| Some(a.mul_add(2.0, b))),
        ("FADD#.SAT R6, R0, R1", |[a, b, ..]| (a + b > 0.0).then(|| (a + b).min(1.0))),
        ("FMNMX# R6, R0, R1, PT", |[a, b, ..]| (a != b).then(|| a.min(b))),
        ("FSET.BF.LT#.AND R6, R0, R1, PT", |[a, b, ..]| Some(u8::from(a < b).into())),
        ("F2F#.F32.F32.FLOOR R6, R0", |[a, ..]| Some(a.floor())),
    ];
    for (text, model) in models {
        let (keeping, flushing) = (text.replace('#', ""), text.replace('#', ".FTZ"));
        for text in
            [outnumbered(&keeping, ".FTZ"), format!("{keeping}\n{}", outnumbered("", ".FTZ")), keeping]
        {
            check_denormals(&text, &tiny(), |row| model(singles(row)));
        }
        for text in [outnumbered(&flushing, ""), format!("{flushing}\n{}", outnumbered("", "")), flushing] {
            check_denormals(&text, &tiny(), |row| model(singles(row).map(flushed)).map(flushed));
        }
    }
}

/// A float within this share of its size, or of 1.
#[derive(Debug)]
struct Near<T>(T, f64);

impl<T: Into<f64> + Copy + Debug> Expected for Near<T> {
    fn matches(&self, [word, _]: [u32; 2]) -> bool {
        // A double is the high word alone, and its size is never taken as 1.
        let (found, least) =
            if size_of::<T>() == 4 { (f32::from_bits(word).into(), 1.0) } else { (double(0, word), 0.0) };
        let wanted: f64 = self.0.into();
        let is_near = wanted.is_finite() && (found - wanted).abs() <= self.1 * wanted.abs().max(least);
        is_near || found == wanted || found.is_nan() && wanted.is_nan()
    }
}

#[test]
fn special_functions_are_close() {
    let rows: Vec<_> = (1..64u8).map(|step| [(f32::from(step) / 21.0).to_bits(); 6]).collect();
    let functions: [(&str, Unary<f32, f32>); 7] = [
        ("RRO.SINCOS R6, R0; MUFU.SIN R6, R6", f32::sin),
        ("RRO.SINCOS R6, R0; MUFU.COS R6, R6", f32::cos),
        ("RRO.EX2 R6, -R0; MUFU.EX2 R6, R6", |a| (-a).exp2()),
        ("MUFU.LG2 R6, R0", f32::log2),
        ("MUFU.RCP.SAT R6, R0", |a| a.recip().min(1.0)),
        ("MUFU.RSQ R6, R0", |a| a.sqrt().recip()),
        ("MUFU.SQRT R6, R0", f32::sqrt),
    ];
    for (text, model) in functions {
        check(text, &rows, |[a, ..]| Near(model(f32::from_bits(a)), 1e-5));
    }
    let specials = [0.0, -0.0, -2.0, 1.0, 2.0, 4.0, 0.5, f64::INFINITY, -f64::INFINITY, f64::NAN];
    let normal = random_rows(64).into_iter().map(|[word, ..]| double(0, word % 0x7f00_0000 + 0x10_0000));
    let rows = double_rows(normal.chain(specials).map(|float| [float; 3]));
    check("MUFU.RCP64H R6, R1", &rows, |[_, high, ..]| Near(double(0, high).recip(), 2e-6));
    check("MUFU.RSQ64H R6, R1", &rows, |[_, high, ..]| Near(double(0, high).sqrt().recip(), 2e-6));
}

#[test]
fn only_extreme_operands_take_the_slow_division() {
    check("FCHK.DIVIDE P0, R0, R1; PSET.AND.AND R6, P0, PT, PT", &[ordinary(), tiny()].concat(), |row| {
        let [a, b, ..] = singles(row).map(f32::abs);
        let is_moderate = [a, b].iter().all(|size| (1e-12..1e12).contains(size));
        let is_special = !a.is_normal() || !b.is_normal() || !(a / b).is_normal();
        (is_moderate || is_special).then_some(is_special)
    });
}

fn ordinary_doubles() -> Vec<Row> {
    let values = [0.0, -0.0, 1.0, -1.0, 0.1, -0.3, 1e-30, 1e100, 1.0 + f64::EPSILON, f64::INFINITY, f64::NAN];
    double_rows(combinations(&values))
}

#[track_caller]
fn check_doubles<T: Expected>(text: &str, model: impl Fn([f64; 3]) -> T) {
    check(text, &ordinary_doubles(), |row| model(doubles(row)));
}

#[test]
fn doubles_take_every_operand() {
    check_doubles("DADD R6, -|R0|, R2", |[a, b, _]| b - a.abs());
    check_doubles("DMUL R6, R0, -1.5", |[a, ..]| a * -1.5);
    check_doubles("DFMA R6, R0, -R2, -R4", |[a, b, c]| a.mul_add(-b, -c));
    check_doubles("DMNMX R6, R0, R2, !PT", |[a, b, _]| (a != b).then(|| a.max(b)));
    check_doubles("DSET.GEU.AND R6, R0, -R2, PT", |[a, b, _]| holds("GEU", a, -b));
    check_doubles("DADD RZ.CC, R0, R2; CSET.GT.AND R6, CC, PT", |[a, b, _]| a + b > 0.0);

    let mut lanes = Lanes::new("DADD R0, RZ, c[0x2][0x8]; DADD R2, RZ, c[0x2][0xc]", &[[0; 4]]);
    lanes.compute = lanes.compute.constants(2, 8, &[7, 0x4000_0000]);
    assert_eq!(lanes.run(&Host::DESKTOP), [[7, 0x4000_0000, 0, 0x4000_0000]]);
}

#[test]
fn doubles_round_in_each_direction() {
    // Whole numbers, whose exact results fit in 128 bits.
    let whole =
        |low, high, scale: u32| (join(low, high) as i64 >> 10) as f64 * 2f64.powi((scale % 60) as i32);
    let triples = random_rows(128)
        .into_iter()
        .map(|[a, b, c, d, e, f]| [whole(a, b, 0), whole(c, d, 0), whole(e, f, a)]);
    let wholes = double_rows(triples);
    for direction in DIRECTIONS {
        check_doubles(&format!("DADD{direction} R6, R0, R2"), |[a, b, _]| {
            let (sum, error) = exact_sum(direction, a, b);
            to_double(direction, sum, error)
        });
        check_doubles(&format!("DMUL{direction} R6, R0, R2"), |[a, b, _]| {
            to_double(direction, a * b, a.mul_add(b, -(a * b)))
        });
        check(&format!("DFMA{direction} R6, R0, R2, R4"), &wholes, |row| {
            let [a, b, c] = doubles(row).map(|float| float as i128);
            let nearest = (a * b + c) as f64;
            to_double(direction, nearest, (a * b + c - nearest as i128) as f64)
        });
    }
}
