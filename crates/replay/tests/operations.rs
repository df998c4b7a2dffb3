//! Each operation of the builder on the device: arithmetic on scalars and vectors against Rust's own, IDs and branches.

use std::f64::consts::PI;

use half::f16;
use reglaze::ir::{Access, Builder, Layout, Relation, Stage, SystemValue, Type, Value};

use crate::harness::{Compute, DESCRIPTOR, built, ir, targets};

/// How near to Rust's result a float must be.
#[derive(Clone, Copy)]
enum Precision {
    /// The same bits, or both a NaN.
    Exact,
    /// Within this many units in the last place of the result or of 1, whichever is larger.
    Units(f64),
}
use Precision::{Exact, Units};

type Build = fn(&mut Builder, [Value; 3]) -> Value;

/// An operation on up to three operands. Rust gives no result where the IR promises none.
struct Case {
    name: &'static str,
    build: Build,
    expect: Box<dyn Fn([u64; 3]) -> Option<Expected>>,
}

#[derive(Clone, Copy, Debug)]
enum Expected {
    Bits(u64),
    Float(f64, f64),
}

fn encode(ty: Type, value: f64) -> u64 {
    match ty {
        Type::F16 => f16::from_f64(value).to_bits().into(),
        Type::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn decode(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F16 => f16::from_bits(bits as u16).into(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The smallest normal number, the largest finite one, and the distance from 1 to the next.
fn limits(ty: Type) -> [f64; 3] {
    match ty {
        Type::F16 => [f16::MIN_POSITIVE, f16::MAX, f16::EPSILON].map(f64::from),
        Type::F32 => [f32::MIN_POSITIVE, f32::MAX, f32::EPSILON].map(f64::from),
        _ => [f64::MIN_POSITIVE, f64::MAX, f64::EPSILON],
    }
}

fn float_result(ty: Type, value: f64, precision: Precision) -> Option<Expected> {
    let [smallest, _, epsilon] = limits(ty);
    let is_denormal = value != 0.0 && value.abs() < smallest;
    (!is_denormal).then(|| match precision {
        Exact if !value.is_nan() => Expected::Bits(encode(ty, value)),
        Exact => Expected::Float(value, 0.0),
        Units(units) => {
            Expected::Float(decode(ty, encode(ty, value)), units * epsilon * value.abs().max(1.0))
        }
    })
}

fn float_cases(ty: Type) -> Vec<Case> {
    let [smallest, largest, epsilon] = limits(ty);
    let case = |name, precision, build, rust: fn([f64; 3]) -> Option<f64>| Case {
        name,
        build,
        expect: Box::new(move |bits| float_result(ty, rust(bits.map(|bits| decode(ty, bits)))?, precision)),
    };
    let integer = |name, build, rust: fn([f64; 3]) -> Option<u64>| Case {
        name,
        build,
        expect: Box::new(move |bits| rust(bits.map(|bits| decode(ty, bits))).map(Expected::Bits)),
    };
    let mut cases = vec![
        case("fadd", Exact, |ir, [a, b, _]| ir.fadd(a, b), |[a, b, _]| Some(a + b)),
        case("fsub", Exact, |ir, [a, b, _]| ir.fsub(a, b), |[a, b, _]| Some(a - b)),
        case("fmul", Exact, |ir, [a, b, _]| ir.fmul(a, b), |[a, b, _]| Some(a * b)),
        case(
            "fdiv",
            Units(3.0),
            |ir, [a, b, _]| ir.fdiv(a, b),
            |[a, b, _]| (0.01..1e4).contains(&b.abs()).then(|| a / b),
        ),
        case("fneg", Exact, |ir, [a, ..]| ir.fneg(a), |[a, ..]| Some(-a)),
        case("fabs", Exact, |ir, [a, ..]| ir.fabs(a), |[a, ..]| Some(a.abs())),
        case("fmin", Units(0.0), |ir, [a, b, _]| ir.fmin(a, b), |[a, b, _]| Some(a.min(b))),
        case("fmax", Units(0.0), |ir, [a, b, _]| ir.fmax(a, b), |[a, b, _]| Some(a.max(b))),
        case(
            "saturate",
            Units(0.0),
            |ir, [a, ..]| ir.saturate(a),
            |[a, ..]| Some(if a > 0.0 { a.min(1.0) } else { 0.0 }),
        ),
        case("round_even", Exact, |ir, [a, ..]| ir.round_even(a), |[a, ..]| Some(a.round_ties_even())),
        case("floor", Exact, |ir, [a, ..]| ir.floor(a), |[a, ..]| Some(a.floor())),
        case("ceil", Exact, |ir, [a, ..]| ir.ceil(a), |[a, ..]| Some(a.ceil())),
        case("trunc", Exact, |ir, [a, ..]| ir.trunc(a), |[a, ..]| Some(a.trunc())),
        case("frac", Units(1.0), |ir, [a, ..]| ir.frac(a), |[a, ..]| a.is_finite().then(|| a - a.floor())),
        integer("is_nan", |ir, [a, ..]| ir.is_nan(a), |[a, ..]| Some(a.is_nan().into())),
        integer("is_inf", |ir, [a, ..]| ir.is_inf(a), |[a, ..]| Some(a.is_infinite().into())),
        integer("less", |ir, [a, b, _]| ir.fcompare(Relation::LESS, a, b), |[a, b, _]| Some((a < b).into())),
        integer(
            "at least",
            |ir, [a, b, _]| ir.fcompare(Relation::GREATER_EQUAL, a, b),
            |[a, b, _]| Some((a >= b).into()),
        ),
        integer(
            "unequal",
            |ir, [a, b, _]| ir.fcompare(!Relation::EQUAL, a, b),
            |[a, b, _]| Some((a != b).into()),
        ),
        integer(
            "unordered",
            |ir, [a, b, _]| ir.fcompare(Relation::UNORDERED, a, b),
            |[a, b, _]| Some(a.partial_cmp(&b).is_none().into()),
        ),
        integer(
            "float_to_signed",
            |ir, [a, ..]| ir.float_to_signed(Type::U32, a),
            |[a, ..]| (a.abs() < 2e9).then_some((a as i32 as u32).into()),
        ),
        integer(
            "float_to_unsigned",
            |ir, [a, ..]| ir.float_to_unsigned(Type::U32, a),
            |[a, ..]| (0.0..4e9).contains(&a).then_some((a as u32).into()),
        ),
        Case {
            name: "ffma",
            build: |ir, [a, b, c]| ir.ffma(a, b, c),
            // A host may round the product.
            expect: Box::new(move |bits| {
                let [a, b, c] = bits.map(|bits| decode(ty, bits));
                let (product, sum) = ((a * b).abs(), decode(ty, encode(ty, a.mul_add(b, c))));
                let overflows = a.is_finite() && b.is_finite() && product > largest;
                (!overflows).then(|| Expected::Float(sum, epsilon * product.max(sum.abs()) + smallest))
            }),
        },
    ];
    if ty == Type::F64 {
        return cases;
    }
    // Vulkan allows an error of 2^-11 in the 32-bit trigonometric functions, and derives the others from them.
    let (fine, coarse) = (Units(16.0), Units(if ty == Type::F32 { 4096.0 } else { 8.0 }));
    cases.extend([
        case("sqrt", fine, |ir, [a, ..]| ir.sqrt(a), |[a, ..]| Some(a.sqrt())),
        case("rsqrt", fine, |ir, [a, ..]| ir.rsqrt(a), |[a, ..]| Some(a.sqrt().recip())),
        case("exp2", fine, |ir, [a, ..]| ir.exp2(a), |[a, ..]| Some(a.exp2())),
        case("log2", fine, |ir, [a, ..]| ir.log2(a), |[a, ..]| Some(a.log2())),
        case("sin", coarse, |ir, [a, ..]| ir.sin(a), |[a, ..]| (a.abs() <= PI).then(|| a.sin())),
        case("cos", coarse, |ir, [a, ..]| ir.cos(a), |[a, ..]| (a.abs() <= PI).then(|| a.cos())),
        case("tan", coarse, |ir, [a, ..]| ir.tan(a), |[a, ..]| (a.abs() <= 1.0).then(|| a.tan())),
        case("asin", coarse, |ir, [a, ..]| ir.asin(a), |[a, ..]| (a.abs() <= 1.0).then(|| a.asin())),
        case("acos", coarse, |ir, [a, ..]| ir.acos(a), |[a, ..]| (a.abs() <= 1.0).then(|| a.acos())),
        case("atan", coarse, |ir, [a, ..]| ir.atan(a), |[a, ..]| (!a.is_nan()).then(|| a.atan())),
        case("sinh", fine, |ir, [a, ..]| ir.sinh(a), |[a, ..]| (a.abs() < 8.0).then(|| a.sinh())),
        case("cosh", fine, |ir, [a, ..]| ir.cosh(a), |[a, ..]| (a.abs() < 8.0).then(|| a.cosh())),
        case("tanh", fine, |ir, [a, ..]| ir.tanh(a), |[a, ..]| (a.abs() < 5.0).then(|| a.tanh())),
    ]);
    cases
}

fn float_edges(ty: Type) -> Vec<u64> {
    let [smallest, largest, epsilon] = limits(ty);
    let magnitudes = [
        0.0,
        smallest,
        0.3,
        0.5 - epsilon / 4.0,
        0.5,
        1.0,
        1.5,
        2.5,
        3.1,
        100.75,
        1.0 / epsilon + 1.0,
        largest,
    ];
    let values = magnitudes.into_iter().chain([f64::INFINITY]).flat_map(|value| [value, -value]);
    values.chain([f64::NAN]).map(|value| encode(ty, value)).collect()
}

/// The cases of one integer type, with Rust's types of that width.
macro_rules! integer_cases {
    ($unsigned:ty, $signed:ty) => {{
        let case = |name, build, rust: fn([$unsigned; 3]) -> $unsigned| Case {
            name,
            build,
            expect: Box::new(move |bits| Some(Expected::Bits(rust(bits.map(|bits| bits as _)) as u64))),
        };
        let wide = |name, build, rust: fn($unsigned) -> u64| Case {
            name,
            build,
            expect: Box::new(move |[a, ..]| Some(Expected::Bits(rust(a as _)))),
        };
        fn count(ir: &mut Builder, value: Value) -> Value {
            let word = if value.ty().bits() == 32 { value } else { ir.uconvert(Type::U32, value) };
            let mask = ir.u32(<$unsigned>::BITS - 1);
            ir.and(word, mask)
        }
        vec![
            case("iadd", |ir, [a, b, _]| ir.iadd(a, b), |[a, b, _]| a.wrapping_add(b)),
            case("isub", |ir, [a, b, _]| ir.isub(a, b), |[a, b, _]| a.wrapping_sub(b)),
            case("imul", |ir, [a, b, _]| ir.imul(a, b), |[a, b, _]| a.wrapping_mul(b)),
            case("umad", |ir, [a, b, c]| ir.umad(a, b, c), |[a, b, c]| a.wrapping_mul(b).wrapping_add(c)),
            case(
                "smad",
                |ir, [a, b, c]| ir.smad(a, b, c),
                |[a, b, c]| (a as $signed).wrapping_mul(b as _).wrapping_add(c as _) as _,
            ),
            case("ineg", |ir, [a, ..]| ir.ineg(a), |[a, ..]| a.wrapping_neg()),
            case("sabs", |ir, [a, ..]| ir.sabs(a), |[a, ..]| (a as $signed).unsigned_abs()),
            case("smin", |ir, [a, b, _]| ir.smin(a, b), |[a, b, _]| (a as $signed).min(b as _) as _),
            case("smax", |ir, [a, b, _]| ir.smax(a, b), |[a, b, _]| (a as $signed).max(b as _) as _),
            case("umin", |ir, [a, b, _]| ir.umin(a, b), |[a, b, _]| a.min(b)),
            case("umax", |ir, [a, b, _]| ir.umax(a, b), |[a, b, _]| a.max(b)),
            case("and", |ir, [a, b, _]| ir.and(a, b), |[a, b, _]| a & b),
            case("or", |ir, [a, b, _]| ir.or(a, b), |[a, b, _]| a | b),
            case("xor", |ir, [a, b, _]| ir.xor(a, b), |[a, b, _]| a ^ b),
            case("not", |ir, [a, ..]| ir.not(a), |[a, ..]| !a),
            case(
                "shl",
                |ir, [a, b, _]| shift(ir, Builder::shl, a, b, count),
                |[a, b, _]| a.wrapping_shl(b as _),
            ),
            case(
                "ushr",
                |ir, [a, b, _]| shift(ir, Builder::ushr, a, b, count),
                |[a, b, _]| a.wrapping_shr(b as _),
            ),
            case(
                "sshr",
                |ir, [a, b, _]| shift(ir, Builder::sshr, a, b, count),
                |[a, b, _]| (a as $signed).wrapping_shr(b as _) as _,
            ),
            case("bit_reverse", |ir, [a, ..]| ir.bit_reverse(a), |[a, ..]| a.reverse_bits()),
            case(
                "signed less",
                |ir, [a, b, _]| ir.scompare(Relation::LESS, a, b),
                |[a, b, _]| ((a as $signed) < b as $signed).into(),
            ),
            case(
                "unsigned at least",
                |ir, [a, b, _]| ir.ucompare(Relation::GREATER_EQUAL, a, b),
                |[a, b, _]| (a >= b).into(),
            ),
            wide(
                "find_lowest_bit",
                |ir, [a, ..]| ir.find_lowest_bit(a),
                |a| if a == 0 { u32::MAX } else { a.trailing_zeros() }.into(),
            ),
            wide(
                "signed_to_float",
                |ir, [a, ..]| ir.signed_to_float(Type::F32, a),
                |a| (a as $signed as f32).to_bits().into(),
            ),
            wide(
                "unsigned_to_float",
                |ir, [a, ..]| ir.unsigned_to_float(Type::F32, a),
                |a| (a as f32).to_bits().into(),
            ),
        ]
    }};
}

fn shift(
    ir: &mut Builder,
    operation: fn(&mut Builder, Value, Value) -> Value,
    value: Value,
    amount: Value,
    count: fn(&mut Builder, Value) -> Value,
) -> Value {
    let count = count(ir, amount);
    operation(ir, value, count)
}

fn word_cases() -> Vec<Case> {
    let case = |name, build, rust: fn([u32; 3]) -> Option<u32>| Case {
        name,
        build,
        expect: Box::new(move |bits| {
            rust(bits.map(|bits| bits as u32)).map(|word| Expected::Bits(word.into()))
        }),
    };
    fn highest(word: u32) -> Option<u32> {
        Some(31_u32.wrapping_sub(word.leading_zeros()))
    }
    fn field(offset: u32, count: u32) -> Option<u32> {
        (count < 32 && offset <= 32 - count).then(|| (((1_u64 << count) - 1) << offset) as u32)
    }
    vec![
        case(
            "umul_high",
            |ir, [a, b, _]| ir.umul_high(a, b),
            |[a, b, _]| Some(((a as u64 * b as u64) >> 32) as _),
        ),
        case(
            "smul_high",
            |ir, [a, b, _]| ir.smul_high(a, b),
            |[a, b, _]| Some(((a as i32 as i64 * b as i32 as i64) >> 32) as _),
        ),
        case("bit_count", |ir, [a, ..]| ir.bit_count(a), |[a, ..]| Some(a.count_ones())),
        case(
            "find_unsigned_highest_bit",
            |ir, [a, ..]| ir.find_unsigned_highest_bit(a),
            |[a, ..]| highest(a),
        ),
        case(
            "find_signed_highest_bit",
            |ir, [a, ..]| ir.find_signed_highest_bit(a),
            |[a, ..]| highest(if (a as i32) < 0 { !a } else { a }),
        ),
        case(
            "ubit_extract",
            |ir, [a, b, c]| ir.ubit_extract(a, b, c),
            |[a, b, c]| field(b, c).map(|mask| (a & mask).unbounded_shr(b)),
        ),
        case(
            "sbit_extract",
            |ir, [a, b, c]| ir.sbit_extract(a, b, c),
            |[a, b, c]| {
                field(b, c)
                    .map(|mask| ((a & mask).unbounded_shl(32 - b - c) as i32).unbounded_shr(32 - c) as u32)
            },
        ),
        case(
            "bit_insert",
            |ir, [a, b, c]| ir.bit_insert(a, b, b, c),
            |[a, b, c]| field(b, c).map(|mask| a & !mask | b.unbounded_shl(b) & mask),
        ),
        case(
            "unpack_half",
            |ir, [a, ..]| ir.unpack_half(a),
            |[a, ..]| {
                Some(f16::from_bits(a as u16))
                    .filter(|half| half.is_normal() || *half == f16::ZERO)
                    .map(|half| half.to_f32().to_bits())
            },
        ),
    ]
}

fn integer_edges(ty: Type) -> Vec<u64> {
    let (all, half) = (ty.mask(), ty.bits() / 2);
    let edges = [
        0,
        1,
        2,
        7,
        16,
        31,
        all,
        all - 1,
        all >> 1,
        !(all >> 1),
        1 << half,
        all >> half,
        0x9e37_79b9_7f4a_7c10,
    ];
    edges.map(|bits| bits & all).into()
}

/// Builds a kernel in which each thread works on `lanes` rows as vectors. Every scalar takes up two words.
struct Kernel {
    ir: Builder,
    access: Access,
    /// The address of the thread's first row.
    start: Value,
    row_size: usize,
}

impl Kernel {
    fn new(lanes: usize, row_size: usize) -> Self {
        let mut ir = Builder::new(Layout::new(Stage::Compute));
        let access = Access::new(ir.storage_buffer(DESCRIPTOR));
        let (id, stride) = (ir.system_value(SystemValue::GroupId), ir.u32((8 * lanes * row_size) as u32));
        let id = ir.extract(id, 0);
        Self { start: ir.imul(id, stride), ir, access, row_size }
    }

    fn address(&mut self, lane: usize, column: usize) -> Value {
        let offset = self.ir.u32(8 * (lane * self.row_size + column) as u32);
        self.ir.iadd(self.start, offset)
    }

    fn load(&mut self, ty: Type, column: usize) -> Value {
        let component = |lane| {
            let address = self.address(lane, column);
            let words = self.ir.load(Type::U32.vector(ty.bits().div_ceil(32) as usize), self.access, address);
            let bits = if ty.bits() == 16 { self.ir.uconvert(Type::U16, words) } else { words };
            self.ir.bitcast(ty.scalar(), bits)
        };
        let components: Vec<_> = (0..ty.lanes()).map(component).collect();
        self.ir.construct(&components)
    }

    fn store(&mut self, vector: Value, column: usize) {
        for lane in 0..vector.ty().lanes() {
            let (value, address) = (self.ir.extract(vector, lane as u32), self.address(lane, column));
            let (zero, one) = (self.ir.u32(0), self.ir.u32(1));
            let words = match value.ty().bits() {
                1 => self.ir.select(value, one, zero),
                16 => {
                    let bits = self.ir.bitcast(Type::U16, value);
                    self.ir.uconvert(Type::U32, bits)
                }
                bits => self.ir.bitcast(Type::U32.vector(bits as usize / 32), value),
            };
            self.ir.store(self.access, address, words);
        }
    }

    /// The name of each place where it runs, with the rows that come out.
    fn run(mut self, rows: &[[u64; 3]], lanes: usize) -> Vec<(String, Vec<Vec<u64>>)> {
        let mut memory = vec![0; rows.len().next_multiple_of(lanes) * self.row_size];
        memory.chunks_mut(self.row_size).zip(rows).for_each(|(place, row)| place[..3].copy_from_slice(row));
        let groups = [rows.len().div_ceil(lanes) as u32, 1, 1];
        let compute = Compute::new(built(&mut self.ir), bytemuck::cast_slice(&memory)).groups(groups);
        let on_device = targets().into_iter().map(|host| (format!("{:?}", host.target), compute.run(&host)));
        let split = |words: Vec<u32>| {
            bytemuck::pod_collect_to_vec(&words).chunks(self.row_size).map(Vec::from).collect()
        };
        on_device
            .chain([("the interpreter".into(), compute.interpret())])
            .map(|(name, words)| (name, split(words)))
            .collect()
    }
}

impl Expected {
    fn admits(self, ty: Type, bits: u64) -> bool {
        let got = decode(ty, bits);
        match self {
            Self::Bits(expected) => bits == expected,
            Self::Float(value, _) if value.is_nan() => got.is_nan(),
            Self::Float(value, _) if value.is_infinite() => got == value,
            Self::Float(value, error) => (got - value).abs() <= error,
        }
    }
}

fn check(ty: Type, cases: &[Case], edges: &[u64]) {
    let edge = |index: usize| edges[index % edges.len()];
    let pairs = (0..edges.len()).flat_map(|a| (0..edges.len()).map(move |b| (a, b)));
    let rows: Vec<_> = pairs.map(|(a, b)| [edge(a), edge(b), edge(a * 5 + b * 3)]).collect();
    let mut wrong = Vec::new();
    for lanes in [1, 3] {
        let mut kernel = Kernel::new(lanes, 3 + cases.len());
        let operands = [0, 1, 2].map(|column| kernel.load(ty.vector(lanes), column));
        for (column, case) in (3..).zip(cases) {
            let result = (case.build)(&mut kernel.ir, operands);
            assert_eq!(result.ty().lanes(), lanes, "{}: {:?}", case.name, kernel.ir.status());
            kernel.store(result, column);
        }
        for (place, results) in kernel.run(&rows, lanes) {
            for (column, case) in (3..).zip(cases) {
                let judged = rows
                    .iter()
                    .zip(&results)
                    .filter_map(|(row, got)| Some((row, got[column], (case.expect)(*row)?)));
                assert!(judged.clone().count() >= edges.len(), "{} has too few inputs", case.name);
                let faults = judged.filter(|&(_, got, expected)| !expected.admits(ty, got)).take(2);
                wrong.extend(faults.map(|(row, got, expected)| {
                    format!(
                        "{} of {} {row:x?} in {place} is {got:#x}, not {expected:x?}",
                        case.name,
                        ty.vector(lanes)
                    )
                }));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn floats_of_16_bits() {
    check(Type::F16, &float_cases(Type::F16), &float_edges(Type::F16));
}

#[test]
fn floats_of_32_bits() {
    check(Type::F32, &float_cases(Type::F32), &float_edges(Type::F32));
}

#[test]
fn floats_of_64_bits() {
    check(Type::F64, &float_cases(Type::F64), &float_edges(Type::F64));
}

#[test]
fn integers_of_16_bits() {
    check(Type::U16, &integer_cases!(u16, i16), &integer_edges(Type::U16));
}

#[test]
fn integers_of_32_bits() {
    check(Type::U32, &integer_cases!(u32, i32), &integer_edges(Type::U32));
    check(Type::U32, &word_cases(), &integer_edges(Type::U32));
}

#[test]
fn integers_of_64_bits() {
    check(Type::U64, &integer_cases!(u64, i64), &integer_edges(Type::U64));
}

#[test]
fn dot_products() {
    // The finite sums are exact, so the order of adding makes no difference.
    let numbers =
        [1.0, -2.0, 0.5, 0.0, 3.0, -0.25, 7.0, 4.0, -1.5, 2.0, 6.0, -0.0, 5.0, f64::INFINITY, f64::NAN];
    for (ty, lanes) in [Type::F16, Type::F32].into_iter().flat_map(|ty| (2..=4).map(move |lanes| (ty, lanes)))
    {
        let pairs: Vec<_> = (0..120).map(|row| [numbers[row % 15], numbers[row * 5 % 13]]).collect();
        let rows: Vec<_> = pairs.iter().map(|&[a, b]| [encode(ty, a), encode(ty, b), 0]).collect();
        let mut kernel = Kernel::new(lanes, 3);
        let [a, b] = [0, 1].map(|column| kernel.load(ty.vector(lanes), column));
        let dot = kernel.ir.dot(a, b);
        kernel.store(dot, 2);
        for (place, results) in kernel.run(&rows, lanes) {
            for (pairs, results) in pairs.chunks(lanes).zip(results.chunks(lanes)) {
                let expected = Expected::Float(pairs.iter().map(|[a, b]| a * b).sum(), 0.0);
                assert!(
                    expected.admits(ty, results[0][2]),
                    "{pairs:?} in {place} gives {:#x}",
                    results[0][2]
                );
            }
        }
    }
}

#[test]
fn the_ids_of_threads_and_groups() {
    use SystemValue::*;
    let (size, groups) = ([4, 3, 2], [2, 3, 2]);
    let mut ir = Builder::new(Layout { workgroup_size: size, ..Layout::new(Stage::Compute) });
    let access = Access::new(ir.storage_buffer(DESCRIPTOR));
    // Each thread takes the next free record, so that no ID decides where it is written.
    let (zero, bytes) = (ir.u32(0), ir.u32(40));
    let mut address = ir.atomic(access, bytes, zero);
    for id in [ThreadId, GroupId, ThreadIdInGroup, FlatThreadIdInGroup] {
        for lane in 0..id.ty().lanes() {
            let (vector, four) = (ir.system_value(id), ir.u32(4));
            let component = ir.extract(vector, lane as u32);
            address = ir.iadd(address, four);
            ir.store(access, address, component);
        }
    }
    let grid = |[x, y, z]: [u32; 3]| (0..x * y * z).map(move |flat| [flat % x, flat / x % y, flat / x / y]);
    let records = |group: [u32; 3]| {
        grid(size).zip(0..).map(move |(thread, flat)| {
            [&[0, 1, 2].map(|axis| group[axis] * size[axis] + thread[axis])[..], &group, &thread, &[flat]]
                .concat()
        })
    };
    let mut expected: Vec<_> = grid(groups).flat_map(records).collect();
    expected.sort();

    let compute = Compute::new(built(&mut ir), &vec![0; 1 + 10 * expected.len()]).groups(groups);
    for memory in targets().iter().map(|host| compute.run(host)).chain([compute.interpret()]) {
        let mut records: Vec<_> = memory[1..].chunks(10).collect();
        records.sort();
        assert_eq!(records, expected);
    }
}

#[test]
fn every_branch_follows_its_condition_and_its_negation() {
    // Each sets a flag unless `%set` makes it skip the store.
    let skips = [
        "block\nleave SENSE %set\nSTORE\nend_block",
        "if SENSE %set\nelse\nSTORE\nend_if",
        "loop\nbreak SENSE %set\nSTORE\nbreak\nlatch\nend_loop",
        "loop\n%again: bool = loop_phi false, true\nbreak %again\ncontinue SENSE %set\nSTORE\nlatch\nend_loop",
    ];
    for (skip, negated) in skips.into_iter().flat_map(|skip| [(skip, false), (skip, true)]) {
        let body = skip.replace("SENSE", if negated { "[not]" } else { "" });
        let program = format!(
            "stage compute
            workgroup_size 2 1 1
            storage0 = c0[0x310]
            %thread: u32 = system_value [flat_thread_id_in_group]
            %address: u32 = shl %thread, 2
            %set: bool = ucompare [equal] %thread, 1
            {}
            return",
            body.replace("STORE", "store [storage0] %address, 1")
        );
        let compute = Compute::new(ir(&program), &[0, 0]);
        for flags in targets().iter().map(|host| compute.run(host)).chain([compute.interpret()]) {
            assert_eq!(flags, if negated { [0, 1] } else { [1, 0] }, "{body}");
        }
    }
}
