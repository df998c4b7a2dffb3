//! Maxwell's arithmetic instructions, in the interpreter and on the device, against Rust's own arithmetic.
//!
//! Inputs are in `R0` to `R5`, and the result is in `R6`, or in `R6` and `R7`.

mod bits;
mod conversions;
mod floats;
mod halves;
mod integers;
mod sequences;
mod video;

use std::fmt::Debug;

use reglaze::{Capabilities, Host, Quirks};

use crate::harness::{Lanes, hosts, hosts_with, xorshift};

type Row = [u32; 6];
/// What an instruction should make of one input, and of two.
type Unary<In, Out> = fn(In) -> Out;
type Binary<In, Out> = fn(In, In) -> Out;

/// A result that the registers are compared with. One NaN is as good as another.
trait Expected: Debug {
    fn matches(&self, words: [u32; 2]) -> bool;

    /// The same on a host that is free to lose the sign of a zero.
    fn matches_any_zero(&self, words: [u32; 2]) -> bool {
        self.matches(words)
    }
}

macro_rules! expected {
    ($($type:ty: |$value:ident, $words:pat_param| $matches:expr;)*) => {$(
        impl Expected for $type {
            fn matches(&self, $words: [u32; 2]) -> bool {
                let $value = *self;
                $matches
            }
        }
    )*};
}

expected! {
    u32: |value, [word, _]| value == word;
    i32: |value, [word, _]| value as u32 == word;
    bool: |value, [word, _]| word == if value { u32::MAX } else { 0 };
    u64: |value, [low, high]| value == join(low, high);
    i64: |value, [low, high]| value as u64 == join(low, high);
    [u32; 2]: |value, words| value == words;
    f64: |value, [low, high]| value.to_bits() == join(low, high) || value.is_nan() && double(low, high).is_nan();
}

impl Expected for f32 {
    fn matches(&self, [word, _]: [u32; 2]) -> bool {
        self.to_bits() == word || self.is_nan() && f32::from_bits(word).is_nan()
    }

    fn matches_any_zero(&self, words: [u32; 2]) -> bool {
        self.matches(words) || *self == 0.0 && (-self).matches(words)
    }
}

/// `None` for inputs that have no one right result.
impl<T: Expected> Expected for Option<T> {
    fn matches(&self, words: [u32; 2]) -> bool {
        self.as_ref().is_none_or(|value| value.matches(words))
    }

    fn matches_any_zero(&self, words: [u32; 2]) -> bool {
        self.as_ref().is_none_or(|value| value.matches_any_zero(words))
    }
}

/// Runs `text` on each row, everywhere, and compares the results with `model`'s.
#[track_caller]
fn check<T: Expected>(text: &str, rows: &[Row], model: impl Fn(Row) -> T) {
    check_on(&hosts(), text, rows, model);
}

/// The same, for results that depend on 32-bit denormals, which a device may not be able to choose about.
#[track_caller]
fn check_denormals<T: Expected>(text: &str, rows: &[Row], model: impl Fn(Row) -> T) {
    check_on(&hosts_with(Quirks::OWN_DENORMALS), text, rows, model);
}

#[track_caller]
fn check_on<T: Expected>(hosts: &[Host], text: &str, rows: &[Row], model: impl Fn(Row) -> T) {
    let padded: Vec<_> = rows.iter().map(|&[a, b, c, d, e, f]| [a, b, c, d, e, f, OLD_RESULT, 0]).collect();
    let lanes = Lanes::new(text, &padded);
    for host in [None].into_iter().chain(hosts.iter().map(Some)) {
        let results = host.map_or_else(|| lanes.interpret(), |host| lanes.run(host));
        assert_eq!(results.len(), rows.len());
        let keeps_signs = host.is_none_or(|host| host.has(Capabilities::PRESERVE_SPECIALS32));
        let matches = if keeps_signs { T::matches } else { T::matches_any_zero };
        for (&row, [.., low, high]) in rows.iter().zip(results) {
            let (expected, target) = (model(row), host.map(|host| host.target));
            assert!(
                matches(&expected, [low, high]),
                "`{text}` of {row:x?} gave {low:#x}, {high:#x} on {target:?}, and not {expected:x?}"
            );
        }
    }
}

/// What `R6` holds at the start.
const OLD_RESULT: u32 = 0x1234_5678;

/// Every pair of `values` in the first two places, with a mixture of them in the others.
fn combinations<T: Copy, const N: usize>(values: &[T]) -> Vec<[T; N]> {
    let (count, mut random) = (values.len(), xorshift());
    let row = |index| {
        std::array::from_fn(|place| match place {
            0 => values[index % count],
            1 => values[index / count],
            _ => values[(random() >> 40) as usize % count],
        })
    };
    (0..count * count).map(row).collect()
}

fn random_rows(count: usize) -> Vec<Row> {
    let mut random = xorshift();
    (0..count).map(|_| std::array::from_fn(|_| (random() >> 32) as u32)).collect()
}

/// Words at the edges of signs, halves and shift counts, and random ones.
fn words() -> Vec<Row> {
    let edges = [0, 1, 31, 32, 33, 64, 0x80, 0xffff, 0x1_0000, 0x7fff_ffff, 1 << 31, 0xffff_8000, u32::MAX];
    [combinations(&edges), random_rows(55)].concat()
}

fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn double(low: u32, high: u32) -> f64 {
    f64::from_bits(join(low, high))
}

/// A word as a number, `signed` or not.
fn extend(word: u32, signed: bool) -> i128 {
    part(word, 0, 32, signed)
}

/// `width` bits from `offset` up as a number.
fn part(word: u32, offset: u32, width: u32, signed: bool) -> i128 {
    let bits = i128::from(word >> offset) % (1 << width);
    if signed && bits >> (width - 1) == 1 { bits - (1 << width) } else { bits }
}

/// The names of the comparisons, by the set of outcomes for which they hold: 1 less, 2 equal, 4 greater, 8 unordered.
const COMPARISONS: [&str; 16] =
    ["F", "LT", "EQ", "LE", "GT", "NE", "GE", "NUM", "NAN", "LTU", "EQU", "LEU", "GTU", "NEU", "GEU", "T"];

fn holds<T: PartialOrd>(comparison: &str, a: T, b: T) -> bool {
    let unordered = a.partial_cmp(&b).is_none();
    match comparison {
        "F" => false,
        "T" => true,
        "NUM" => !unordered,
        "NAN" => unordered,
        "LT" => a < b,
        "EQ" => a == b,
        "LE" => a <= b,
        "GT" => a > b,
        "NE" => !unordered && a != b,
        "GE" => a >= b,
        _ => unordered || holds(comparison.strip_suffix('U').unwrap(), a, b),
    }
}

/// The suffixes of the directed roundings.
const DIRECTIONS: [&str; 3] = [".RM", ".RP", ".RZ"];

/// Where a result goes from the `nearest` float, if the exact one compares so with that: -1, 0 or 1 floats up.
fn step(direction: &str, nearest: f64, exact: Option<std::cmp::Ordering>) -> i8 {
    let side = exact.map_or(0, |ordering| ordering as i8);
    let allowed = match direction {
        ".RM" => -1,
        ".RP" => 1,
        ".RZ" if nearest != 0.0 => -nearest.signum() as i8,
        _ => 0,
    };
    if side == allowed { side } else { 0 }
}

/// `value + error` as a single, where `error` is too small to change the double.
fn to_single(direction: &str, value: f64, error: f64) -> f32 {
    let nearest = value as f32;
    let exact = (value, error).partial_cmp(&(nearest.into(), 0.0)).filter(|_| value.is_finite());
    match step(direction, nearest.into(), exact) {
        -1 => nearest.next_down(),
        1 => nearest.next_up(),
        _ => nearest,
    }
}

/// `nearest + error` as a double.
fn to_double(direction: &str, nearest: f64, error: f64) -> f64 {
    match step(direction, nearest, error.partial_cmp(&0.0)) {
        -1 => nearest.next_down(),
        1 => nearest.next_up(),
        _ => nearest,
    }
}

/// The value of a half.
fn from_half(bits: u32) -> f64 {
    let (exponent, fraction) = (bits >> 10 & 31, f64::from(bits & 0x3ff));
    let magnitude = match exponent {
        0 => fraction / 2f64.powi(24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent as i32 - 25),
    };
    if bits & 0x8000 == 0 { magnitude } else { -magnitude }
}

/// The half that `value` is rounded to, by a search of them all. An empty `direction` is to the nearest.
fn to_half(direction: &str, value: f64) -> u32 {
    if value.is_nan() {
        return 0x7fff;
    }
    let search = |below: u32, bit: u32| {
        if from_half(below | 1 << bit) <= value.abs() { below | 1 << bit } else { below }
    };
    let below = (0..15).rev().fold(0, search);
    let (low, high) = (from_half(below), from_half(below + 1).min(65_536.0));
    let goes_outward = match direction {
        _ if low == value.abs() => false,
        "" => (value.abs() - low, below & 1) > (high - value.abs(), 0),
        _ => direction == if value < 0.0 { ".RM" } else { ".RP" },
    };
    u32::from(value.is_sign_negative()) << 15 | (below + u32::from(goes_outward))
}

/// Two halves, low lane first.
#[derive(Debug)]
struct Halves([u32; 2]);

impl Expected for Halves {
    fn matches(&self, [word, _]: [u32; 2]) -> bool {
        let same = |(&a, b): (&u32, u32)| a == b || from_half(a).is_nan() && from_half(b).is_nan();
        self.0.iter().zip([word & 0xffff, word >> 16]).all(same)
    }

    fn matches_any_zero(&self, [word, rest]: [u32; 2]) -> bool {
        let signs = [0, 1].map(|lane| u32::from(self.0[lane] & 0x7fff == 0) << (16 * lane + 15));
        let either = [0, signs[0], signs[1], signs[0] | signs[1]];
        either.iter().any(|flips| self.matches([word ^ flips, rest]))
    }
}

/// Rows of three doubles.
fn double_rows(triples: impl IntoIterator<Item = [f64; 3]>) -> Vec<Row> {
    let row =
        |triple: [f64; 3]| std::array::from_fn(|word| (triple[word / 2].to_bits() >> (word % 2 * 32)) as u32);
    triples.into_iter().map(row).collect()
}

fn doubles([a, b, c, d, e, f]: Row) -> [f64; 3] {
    [double(a, b), double(c, d), double(e, f)]
}

fn singles(row: Row) -> [f32; 6] {
    row.map(f32::from_bits)
}

/// `float`, or a zero of its sign if it is denormal.
fn flushed(float: f32) -> f32 {
    if float.is_subnormal() { 0f32.copysign(float) } else { float }
}

fn saturated(float: f64) -> f64 {
    if float > 0.0 { float.min(1.0) } else { 0.0 }
}
