//! Arithmetic on types that the host lacks, against Rust's.

use reglaze::ir::eval::{from_f64, to_f64};
use reglaze::ir::{Access, Builder, Denormals, Layout, Opcode, Relation, Stage, SystemValue, Type, Value};
use reglaze::{Approximations, Capabilities, Host};

use crate::harness::{Compute, DESCRIPTOR, built, hosts_without, ir, xorshift};

const U16: Type = Type::U16;
const U32: Type = Type::U32;
const U64: Type = Type::U64;
const F16: Type = Type::F16;
const F32: Type = Type::F32;
const F64: Type = Type::F64;
const ROWS: usize = 2048;

/// An instruction on up to three operands of one type, and its result for their bits where that is specified.
struct Operation {
    opcode: Opcode,
    result: Type,
    imm: u32,
    expected: Box<dyn Fn([u64; 3]) -> Option<u64>>,
}

fn operation(
    opcode: Opcode,
    result: Type,
    expected: impl Fn([u64; 3]) -> Option<u64> + 'static,
) -> Operation {
    Operation { opcode, result, imm: 0, expected: Box::new(expected) }
}

fn load(ir: &mut Builder, ty: Type, access: Access, address: Value) -> Value {
    let words = ir.load(U32.vector(2), access, address);
    let parts = ir.bitcast(ty.vector(64 / ty.bits() as usize), words);
    ir.extract(parts, 0)
}

fn store(ir: &mut Builder, access: Access, address: Value, mut value: Value) {
    if value.ty() == Type::BOOL {
        let [one, zero] = [1, 0].map(|bits| ir.u32(bits));
        value = ir.select(value, one, zero);
    }
    let mut parts = vec![ir.constant(value.ty(), 0); 64 / value.ty().bits() as usize];
    parts[0] = value;
    let parts = ir.construct(&parts);
    let words = ir.bitcast(U32.vector(2), parts);
    ir.store(access, address, words);
}

/// A thread for each row, which holds three operands and then each operation's result, in 64 bits each.
fn dispatch(ty: Type, operations: &[Operation], rows: &[[u64; 3]], denormals16: Denormals) -> Compute {
    let stride = 3 + operations.len();
    let mut ir =
        Builder::new(Layout { workgroup_size: [32, 1, 1], denormals16, ..Layout::new(Stage::Compute) });
    let access = Access::new(ir.storage_buffer(DESCRIPTOR));
    let thread = ir.system_value(SystemValue::ThreadId);
    let (thread, bytes) = (ir.extract(thread, 0), ir.u32(8 * stride as u32));
    let row = ir.imul(thread, bytes);
    let place = |ir: &mut Builder, column: usize| {
        let offset = ir.u32(8 * column as u32);
        ir.iadd(row, offset)
    };
    let inputs = [0, 1, 2].map(|column| {
        let address = place(&mut ir, column);
        load(&mut ir, ty, access, address)
    });
    for (index, operation) in operations.iter().enumerate() {
        let mut operands = inputs[..operation.opcode.signature().operands.len()].to_vec();
        if matches!(operation.opcode, Opcode::Shl | Opcode::UShr | Opcode::SShr) {
            let (count, mask) = (ir.uconvert(U32, operands[1]), ir.u32(ty.bits() - 1));
            operands[1] = ir.and(count, mask);
        }
        let result = ir.instruction(operation.opcode, operation.result, operation.imm, &operands);
        let address = place(&mut ir, 3 + index);
        store(&mut ir, access, address, result);
    }
    let memory = rows.iter().flat_map(|row| row.iter().copied().chain(std::iter::repeat(0)).take(stride));
    let memory: Vec<u64> = memory.collect();
    Compute::new(built(&mut ir), bytemuck::cast_slice(&memory)).groups([rows.len() as u32 / 32, 1, 1])
}

#[track_caller]
fn check(hosts: &[Host], ty: Type, operations: &[Operation], rows: &[[u64; 3]], denormals16: Denormals) {
    let compute = dispatch(ty, operations, rows, denormals16);
    for host in hosts {
        let memory: Vec<u64> = bytemuck::pod_collect_to_vec(&compute.run(host));
        for (index, Operation { opcode, result, imm, expected }) in operations.iter().enumerate() {
            let mut specified = 0;
            for (&operands, row) in rows.iter().zip(memory.chunks(3 + operations.len())) {
                let Some(expected) = expected(operands).map(|bits| bits & result.mask()) else { continue };
                let is_nan = |bits| result.is_float() && to_f64(*result, bits).is_nan();
                let found = row[3 + index];
                assert!(
                    found == expected || is_nan(found) && is_nan(expected),
                    "{opcode:?} [{imm}] of {ty} {operands:x?} gives {result} {found:x}, not {expected:x}"
                );
                specified += 1;
            }
            assert!(specified > 100, "{opcode:?} is checked on only {specified} rows");
        }
    }
}

/// Every pair of `edges`, and then seeded random rows, each word of which `shape` may change.
fn rows(ty: Type, edges: &[u64], shape: impl Fn(u64, u64) -> u64) -> Vec<[u64; 3]> {
    let mut random = xorshift();
    let mut rows = Vec::new();
    for (a, b) in edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))) {
        rows.push([a, b, edges[random() as usize % edges.len()]]);
    }
    rows.resize_with(ROWS, || [(); 3].map(|()| shape(random(), random())));
    rows.into_iter().map(|row| row.map(|bits| bits & ty.mask())).collect()
}

fn integer_rows(ty: Type) -> Vec<[u64; 3]> {
    let top = 1 << (ty.bits() - 1);
    // The last two lie just above a tie between floats, and between doubles.
    let edges = [
        0,
        1,
        31,
        32,
        33,
        63,
        0xffff_ffff,
        1 << 32,
        top - 1,
        top,
        u64::MAX,
        1 << 56 | 1 << 32 | 1,
        top | 0x401,
    ];
    rows(ty, &edges, |bits, choice| ((bits as i64) >> (choice % 64)) as u64)
}

fn float_rows(ty: Type) -> Vec<[u64; 3]> {
    let sign = 1 << (ty.bits() - 1);
    let [one, infinity] = [1.0, f64::INFINITY].map(|number| from_f64(ty, number));
    let least_normal = infinity & infinity.wrapping_neg();
    let mut edges =
        vec![0, 1, least_normal - 1, least_normal, one - 1, one + 1, infinity - 1, infinity, sign - 1];
    edges.extend([0.5, 1.0, 1.5, 2.5, 3.0].map(|number| from_f64(ty, number)));
    edges.extend(edges.clone().iter().map(|bits| bits | sign));
    // Most are near one another, and many have few digits, so that sums cancel and ties occur.
    let spread = if ty == F64 { 64 } else { 8 };
    let mut rows = rows(ty, &edges, |bits, choice| match choice % 4 {
        0 => bits,
        kind => {
            let digits = bits
                & (sign | (least_normal - 1))
                & u64::MAX << ((choice >> 8 & 31) % (ty.bits() as u64 / 2));
            digits | (one + (choice >> 16) % if kind == 1 { spread } else { 2 } * least_normal)
        }
    });
    // A product that lies on a tie, which the least addend breaks.
    rows[ROWS - 1] = [from_f64(ty, 1.5), one + 3, 1];
    rows
}

fn integer_operations(ty: Type) -> Vec<Operation> {
    use Opcode::*;
    let bits = u64::from(ty.bits());
    let signed = move |a: u64| (a << (64 - bits)) as i64 >> (64 - bits);
    let exact = |opcode, expected: Box<dyn Fn([u64; 3]) -> u64>| {
        operation(opcode, ty, move |row| Some(expected(row)))
    };
    macro_rules! exact {
        ($($opcode:ident: $expected:expr,)*) => { vec![$(exact($opcode, Box::new($expected))),*] };
    }
    let mut operations = exact! {
        IAdd: |[a, b, _]| a.wrapping_add(b),
        ISub: |[a, b, _]| a.wrapping_sub(b),
        IMul: |[a, b, _]| a.wrapping_mul(b),
        SMad: |[a, b, c]| a.wrapping_mul(b).wrapping_add(c),
        INeg: |[a, ..]| a.wrapping_neg(),
        SAbs: move |[a, ..]| signed(a).unsigned_abs(),
        SMin: move |[a, b, _]| signed(a).min(signed(b)) as u64,
        SMax: move |[a, b, _]| signed(a).max(signed(b)) as u64,
        UMin: |[a, b, _]| a.min(b),
        UMax: |[a, b, _]| a.max(b),
        And: |[a, b, _]| a & b,
        Or: |[a, b, _]| a | b,
        Xor: |[a, b, _]| a ^ b,
        Not: |[a, ..]| !a,
        Shl: move |[a, b, _]| a << (b % bits),
        UShr: move |[a, b, _]| a >> (b % bits),
        SShr: move |[a, b, _]| (signed(a) >> (b % bits)) as u64,
        BitReverse: move |[a, ..]| a.reverse_bits() >> (64 - bits),
    };
    let lowest_bit = |[a, ..]: [u64; 3]| Some(if a == 0 { u64::MAX } else { a.trailing_zeros().into() });
    operations.push(operation(FindLowestBit, U32, lowest_bit));
    for other in [U16, U32, U64].into_iter().filter(|&other| other != ty) {
        operations.push(operation(UConvert, other, |[a, ..]| Some(a)));
        operations.push(operation(SConvert, other, move |[a, ..]| Some(signed(a) as u64)));
    }
    operations.extend([
        operation(UnsignedToFloat, F32, |[a, ..]| Some((a as f32).to_bits().into())),
        operation(SignedToFloat, F32, move |[a, ..]| Some((signed(a) as f32).to_bits().into())),
        operation(UnsignedToFloat, F64, |[a, ..]| Some((a as f64).to_bits())),
        operation(SignedToFloat, F64, move |[a, ..]| Some((signed(a) as f64).to_bits())),
    ]);
    for imm in 1..7 {
        let holds = move |order| Some(u64::from(relation_holds(imm, Some(order))));
        operations
            .push(Operation { imm, ..operation(UCompare, Type::BOOL, move |[a, b, _]| holds(a.cmp(&b))) });
        let by_sign = move |[a, b, _]: [u64; 3]| holds(signed(a).cmp(&signed(b)));
        operations.push(Operation { imm, ..operation(SCompare, Type::BOOL, by_sign) });
    }
    operations
}

fn relation_holds(relation: u32, order: Option<std::cmp::Ordering>) -> bool {
    let outcomes = [Relation::LESS, Relation::EQUAL, Relation::GREATER];
    let outcome = order.map_or(Relation::UNORDERED, |order| outcomes[(order as i32 + 1) as usize]);
    Relation::from_bits_truncate(relation as u8).contains(outcome)
}

/// Doubles have so many more digits than halves that rounding twice changes none of these results.
fn float_operations(ty: Type) -> Vec<Operation> {
    use Opcode::*;
    let numbers = move |row: [u64; 3]| row.map(|bits| to_f64(ty, bits));
    let rounded = |opcode, result, expected: fn([f64; 3]) -> f64| {
        operation(opcode, result, move |row| Some(from_f64(result, expected(numbers(row)))))
    };
    // Which of two zeros is chosen is the host's affair.
    let chosen = |opcode, choose: fn(f64, f64) -> f64| {
        operation(opcode, ty, move |row| {
            let [a, b, _] = numbers(row);
            (a != 0.0 || b != 0.0).then(|| from_f64(ty, choose(a, b)))
        })
    };
    let mut operations = vec![
        rounded(FAdd, ty, |[a, b, _]| a + b),
        rounded(FSub, ty, |[a, b, _]| a - b),
        rounded(FMul, ty, |[a, b, _]| a * b),
        rounded(FDiv, ty, |[a, b, _]| a / b),
        rounded(FFma, ty, |[a, b, c]| a.mul_add(b, c)),
        rounded(FNeg, ty, |[a, ..]| -a),
        rounded(FAbs, ty, |[a, ..]| a.abs()),
        rounded(RoundEven, ty, |[a, ..]| a.round_ties_even()),
        rounded(Floor, ty, |[a, ..]| a.floor()),
        rounded(Ceil, ty, |[a, ..]| a.ceil()),
        rounded(Trunc, ty, |[a, ..]| a.trunc()),
        rounded(Frac, ty, |[a, ..]| a - a.floor()),
        chosen(FMin, |a, b| if b < a || a.is_nan() { b } else { a }),
        chosen(FMax, |a, b| if b > a || a.is_nan() { b } else { a }),
        operation(Saturate, ty, move |row| {
            let [a, ..] = numbers(row);
            (a != 0.0).then(|| from_f64(ty, if a > 0.0 { a.min(1.0) } else { 0.0 }))
        }),
        operation(IsNan, Type::BOOL, move |row| Some(numbers(row)[0].is_nan().into())),
        operation(IsInf, Type::BOOL, move |row| Some(numbers(row)[0].is_infinite().into())),
    ];
    let others = [F16, F32, F64].into_iter().filter(|&other| other != ty);
    operations.extend(others.map(|other| rounded(FConvert, other, |[a, ..]| a)));
    operations.extend(truncations(ty));
    for imm in 1..15 {
        let holds =
            move |row| Some(relation_holds(imm, numbers(row)[0].partial_cmp(&numbers(row)[1])).into());
        operations.push(Operation { imm, ..operation(FCompare, Type::BOOL, holds) });
    }
    operations
}

fn truncations(ty: Type) -> impl Iterator<Item = Operation> {
    [U16, U32, U64].into_iter().flat_map(move |integer| {
        let range = 2f64.powi(integer.bits() as i32);
        let within =
            move |bits, least: f64| Some(to_f64(ty, bits)).filter(|a| (least..least + range).contains(a));
        [
            operation(Opcode::FloatToUnsigned, integer, move |[a, ..]| within(a, 0.0).map(|a| a as u64)),
            operation(Opcode::FloatToSigned, integer, move |[a, ..]| {
                within(a, -range / 2.0).map(|a| a as i64 as u64)
            }),
        ]
    })
}

#[test]
fn pairs_of_words_stand_for_64_bit_integers() {
    let hosts = hosts_without(Capabilities::INT64);
    check(&hosts, U64, &integer_operations(U64), &integer_rows(U64), Denormals::Any);
    for ty in [F32, F64] {
        check(&hosts, ty, &truncations(ty).collect::<Vec<_>>(), &float_rows(ty), Denormals::Any);
    }
}

#[test]
fn words_stand_for_16_bit_integers() {
    check(
        &hosts_without(Capabilities::INT16),
        U16,
        &integer_operations(U16),
        &integer_rows(U16),
        Denormals::Any,
    );
}

#[test]
fn floats_give_exactly_what_halves_do() {
    let hosts = hosts_without(Capabilities::FLOAT16);
    check(&hosts, F16, &float_operations(F16), &float_rows(F16), Denormals::Preserve);
    // Just above and below each tie, a float and a double must round as they would in one step.
    for ty in [F32, F64] {
        let near_tie = |bits: u64, side: u64| {
            let [below, above] = [0, 1].map(|step| to_f64(F16, bits % 0x7bff + step));
            from_f64(ty, (below + above) / 2.0) + side % 3 - 1
        };
        let narrow = operation(Opcode::FConvert, F16, move |[a, ..]| Some(from_f64(F16, to_f64(ty, a))));
        let edges = [65_519.0, 65_520.0, 1e30].map(|number| from_f64(ty, number));
        check(&hosts, ty, &[narrow], &rows(ty, &edges, near_tie), Denormals::Preserve);
    }
}

#[test]
fn widened_halves_flush_their_denormals_if_the_program_does() {
    let flush = |bits: u64| if bits & 0x7c00 == 0 { bits & 0x8000 } else { bits };
    let product = move |row: [u64; 3]| {
        let [a, b, _] = row.map(|bits| to_f64(F16, flush(bits)));
        Some(flush(from_f64(F16, a * b)))
    };
    let operations = [operation(Opcode::FMul, F16, product)];
    check(&hosts_without(Capabilities::FLOAT16), F16, &operations, &float_rows(F16), Denormals::Flush);
}

#[test]
fn integers_give_exactly_what_doubles_do() {
    let hosts = hosts_without(Capabilities::FLOAT64);
    check(&hosts, F64, &float_operations(F64), &float_rows(F64), Denormals::Preserve);
    let widen = operation(Opcode::FConvert, F64, |[a, ..]| Some(to_f64(F32, a).to_bits()));
    check(&hosts, F32, &[widen], &float_rows(F32), Denormals::Any);
    check(&hosts, U64, &integer_operations(U64), &integer_rows(U64), Denormals::Any);
}

#[test]
fn floats_stand_for_doubles_only_if_the_caller_allows_it() {
    let numbers = [0.0, -0.0, 0.1, -3.3, 1e-300, -1e300, 1e30, f64::INFINITY, f64::NAN].map(f64::to_bits);
    let rows = rows(F64, &numbers, |bits, _| (bits as i64 as f64 / 1e17).to_bits() | 1);
    let sum = |row: [u64; 3]| {
        let [a, b, _] = row.map(|bits| f64::from_bits(bits) as f32);
        Some(f64::from(a + b).to_bits())
    };
    let mut hosts = hosts_without(Capabilities::FLOAT64);
    hosts.iter_mut().for_each(|host| host.approximations = Approximations::FLOAT64_AS_FLOAT32);
    check(&hosts, F64, &[operation(Opcode::FAdd, F64, sum)], &rows, Denormals::Any);
}

#[test]
fn missing_types_pass_through_phis() {
    let shader = ir("stage compute
        storage0 = c0[0x310]
        %rounds: u32 = load [storage0] 0
        loop
            %round: u32 = loop_phi 0, %next
            %power: u64 = loop_phi 1:u64, %tripled
            %double: f64 = loop_phi 1.0:f64, %third
            %half: f16 = loop_phi 1.0:f16, %halved
            %done: bool = ucompare [equal] %round, %rounds
            break %done
            %next: u32 = iadd %round, 1
            %tripled: u64 = imul %power, 3:u64
            %third: f64 = fdiv %double, 3.0:f64
            %halved: f16 = fmul %half, 0.75:f16
        latch
        end_loop
        %powers: u32x2 = bitcast %power
        store [storage0] 0, %powers
        %doubles: u32x2 = bitcast %double
        store [storage0] 8, %doubles
        %halves: f16x2 = construct %half, 2.0:f16
        %word: u32 = bitcast %halves
        store [storage0] 16, %word
        return");
    let double = (0..25).fold(1.0f64, |number, _| number / 3.0).to_bits();
    let half = (0..25).fold(0x3c00, |bits, _| from_f64(F16, to_f64(F16, bits) * 0.75));
    let expected = [3u64.pow(25), double, 0x4000_0000 | half];
    let missing = Capabilities::INT64 | Capabilities::FLOAT64 | Capabilities::FLOAT16;
    for host in hosts_without(missing) {
        let memory = Compute::new(shader.clone(), &[25, 0, 0, 0, 0, 0]).run(&host);
        assert_eq!(bytemuck::pod_collect_to_vec::<u32, u64>(&memory), expected);
    }
}
