//! Maxwell's loads, stores, atomics and barriers, against plain Rust.

use reglaze::ir::Stage;
use reglaze::{Compiler, Error};

use crate::harness::{BUFFER, Compute, Lanes, group, hosts, ir, words};

/// The buffer after a run in the interpreter and on each host.
fn results(compute: &Compute) -> Vec<Vec<u32>> {
    hosts().iter().map(|host| compute.run(host)).chain([compute.interpret()]).collect()
}

#[track_caller]
fn expect(compute: &Compute, expected: &[u32]) {
    results(compute).iter().for_each(|result| assert_eq!(result, expected));
}

#[track_caller]
fn expect_rows<const N: usize>(lanes: &Lanes<N>, expected: &[[u32; N]]) {
    assert_eq!(lanes.interpret(), expected);
    hosts().iter().for_each(|host| assert_eq!(lanes.run(host), expected));
}

const PATTERN: [u32; 4] = [0x8071_f263, 0x7fa5_0196, 0x1234_5678, 0xfedc_ba98];

/// What a narrow load of `PATTERN` gives.
fn narrow(size: &str, offset: usize) -> u32 {
    let bytes: &[u8] = bytemuck::cast_slice(&PATTERN);
    match size {
        "U8" => bytes[offset].into(),
        "S8" => bytes[offset] as i8 as u32,
        "U16" => u16::from_le_bytes([bytes[offset], bytes[offset + 1]]).into(),
        _ => i16::from_le_bytes([bytes[offset], bytes[offset + 1]]) as u32,
    }
}

/// Each space's load and store, with instructions that leave the address of sixteen bytes of it in `R10`.
const SPACES: [(&str, &str, &str); 6] = [
    ("LDG.E", "STG.E", "IADD R10.CC, R20, 0x10; IADD.X R11, R21, RZ"),
    ("LD.E", "ST.E", "IADD R10.CC, R20, 0x10; IADD.X R11, R21, RZ"),
    ("LDL", "STL", "IADD R10, R22, 0x20"),
    ("LDS", "STS", "IADD R10, R22, 0x20"),
    ("LD.E", "ST.E", "IADD32I R10, R22, 0x1000020; MOV R11, R22"),
    ("LD.E", "ST.E", "IADD32I R10, R22, 0x3000020; MOV R11, RZ"),
];

#[test]
fn narrow_loads_extend_in_every_space() {
    let accesses =
        [("U8", 1), ("U8", 3), ("S8", 1), ("S8", 2), ("U16", 2), ("S16", 0), ("S16", 6), ("U16", 14)];
    for (load, store, address) in SPACES {
        let mut body = format!("{address}; LDG.E.128 R0, [R20]; {store}.128 [R10], R0\n");
        for (position, (size, offset)) in accesses.iter().enumerate() {
            body += &format!("{load}.{size} R4, [R10+{offset}]; STG.E [R20+{}], R4\n", 32 + 4 * position);
        }
        let expected = accesses.map(|(size, offset)| narrow(size, offset));
        for result in results(&group(1, &body, &[&PATTERN[..], &[0; 12]].concat())) {
            assert_eq!(result[8..], expected, "{load} after {address}");
        }
    }
}

#[test]
fn narrow_stores_leave_their_neighbours_in_every_space() {
    for (load, store, address) in SPACES {
        let body = format!(
            "{address}; LDG.E.128 R0, [R20]; {store}.128 [R10], R0; MOV32I R4, 0xaabbccdd
            {store}.U8 [R10+0x1], R4; {store}.S16 [R10+0x6], R4; {store}.64 [R10+0x8], RZ
            {load}.64 R0, [R10]; {load}.64 R2, [R10+0x8]; STG.E.128 [R20], R0"
        );
        for result in results(&group(1, &body, &[PATTERN, [0; 4]].concat())) {
            assert_eq!(result[..4], [0x8071_dd63, 0xccdd_0196, 0, 0], "{store} after {address}");
        }
    }
}

#[test]
fn threads_store_the_bytes_of_one_word_side_by_side() {
    let body = "IADD R0, R22, 0x40; STS.U8 [R22], R0; IADD R2.CC, R20, R22; IADD.X R3, R21, RZ
        BAR.SYNC 0x0; LOP.XOR R4, R22, 0x3f; LDS.U8 R4, [R4]; STG.E.U8 [R2], R4";
    let bytes: Vec<u8> = (0x40..0x80).rev().collect();
    expect(&group(64, body, &[0; 16]), &words(&bytes));
}

#[test]
fn a_wide_store_of_the_zero_register_is_all_zeros() {
    let body = "MOV32I R0, 0x7; MOV R1, R0; MOV R2, R0; STG.E.128 [R20], RZ; STG.E.64 [R20+0x18], RZ";
    expect(&group(1, body, &[9; 8]), &[0, 0, 0, 0, 9, 9, 0, 0]);
}

#[test]
fn offsets_are_signed_bytes() {
    let body = "IADD R0.CC, R20, 0x10; IADD.X R1, R21, RZ; IADD R2, R22, 0x40; LDG.E R4, [R0+-0xc]
        STL [R2+-0x8], R4; LDL R5, [0x38]; STS [R2+-0x3c], R5; LDS R6, [0x4]; STG.E [R0+-0x10], R6
        LDC R7, c[0x3][R2+-0x38]; STG.E [R0+-0x8], R7; RED.E.ADD [R0+-0x4], R7";
    expect(&group(1, body, &[0, 11, 0, 1]).constants(3, 8, &[22]), &[11, 11, 22, 23]);
}

#[test]
fn wild_addresses_stay_inside_local_and_shared_memory() {
    let rows = [0x400, 0x3fc, 0x4000, 0x7fff_fff0, 0x8000_0000, 0xffff_fff0].map(|address| [address, 5]);
    let body = "STL [RZ], R1; STS [RZ], R1; STL.128 [R0], RZ; STS.128 [R0], RZ; STL.U8 [R0], RZ
        ATOMS.EXCH R2, [R0], RZ; LDL.64 R2, [R0]; LDS.64 R4, [R0]; BAR.SYNC 0x0; LDL R1, [RZ]";
    // Every lane is given a row, so that none stores to address 0.
    let rows: Vec<_> = rows.into_iter().cycle().take(32).collect();
    expect_rows(&Lanes::new(body, &rows), &rows);
}

#[test]
fn a_load_just_past_the_end_gives_a_word_from_inside() {
    for space in ["local", "shared"] {
        let program = format!(
            "stage compute
            {space}_memory_size 16
            storage0 = c0[0x310]
            %words: u32x4 = load [storage0] 0
            store [{space}] 0, %words
            %address: u32 = load [storage0] 16
            %loaded: u32 = load [{space}] %address
            store [storage0] 16, %loaded
            return"
        );
        for (address, host) in [16, 20, u32::MAX]
            .into_iter()
            .flat_map(|address| hosts().into_iter().map(move |host| (address, host)))
        {
            let memory = Compute::new(ir(&program), &[101, 102, 103, 104, address]).run(&host);
            assert!(memory[..4].contains(&memory[4]), "{space} memory at {address} gives {}", memory[4]);
        }
    }
}

#[test]
fn constant_loads_take_every_size() {
    let rows = [0, 2, 6, 14].map(|offset| [offset, 0, 0, 0, 0, 0, 0]);
    let body = "LDC.U8 R1, c[0x3][R0+0x21]; LDC.S8 R2, c[0x3][R0+0x20]; LDC.U16 R3, c[0x3][R0+0x20]
        LDC.S16 R4, c[0x3][R0+0x20]; LOP.AND R6, R0, 0x8; LDC.64 R6, c[0x3][R6+0x20]; MOV R5, R6; MOV R6, R7
        LDC.S8 R0, c[0x3][0x23]";
    let mut lanes = Lanes::new(body, &rows);
    lanes.compute = lanes.compute.constants(3, 0x20, &PATTERN);
    let expected = rows.map(|[offset, ..]| {
        let (at, pair) = (offset as usize, offset as usize / 8 * 2);
        let [a, b, c, d] =
            [("U8", at + 1), ("S8", at), ("U16", at), ("S16", at)].map(|(size, at)| narrow(size, at));
        [narrow("S8", 3), a, b, c, d, PATTERN[pair], PATTERN[pair + 1]]
    });
    expect_rows(&lanes, &expected);
}

#[test]
fn constant_loads_take_their_slot_from_a_register() {
    let rows = [0, 4, 0x1_0000, 0x2_0004, 0x3_0000, 0x20_0000].map(|index| [index, 0, 0, 0]);
    let body = "LDC.IS R1, c[0xc][R0+0x4]; LDC.ISL R2, c[0xc][R0+0x4]; IADD32I R3, R0, 0xfffc
        LDC.IL R3, c[0xb][R3+0x8]";
    let mut lanes = Lanes::new(body, &rows);
    for slot in 12..16 {
        lanes.compute = lanes.compute.constants(slot, 0, &[0, 1, 2].map(|word| 100 * u32::from(slot) + word));
    }
    let expected = rows.map(|[index, ..]| {
        let (slot, word) = (12 + (index >> 16), index % 8 / 4 + 1);
        let below = |end| if slot < end { 100 * slot + word } else { 0 };
        [index, below(18), below(14), below(18)]
    });
    expect_rows(&lanes, &expected);
}

#[test]
fn an_array_of_constant_buffers_is_read_at_one_place() {
    let rows = [0, 1, 3, 6].map(|index| [index, 0, 0, 0]);
    let mut lanes = Lanes::new(
        "SHL R3, R0, 0x10; LDC.IS R1, c[0xc][R3+0x4]; LDC.IS R2, c[0xc][R3+0x8]; MOV R3, RZ",
        &rows,
    );
    for slot in 12..16 {
        lanes.compute = lanes.compute.constants(slot, 0, &[0, 1, 2].map(|word| 100 * u32::from(slot) + word));
    }
    expect_rows(&lanes, &[[0, 1201, 1202, 0], [1, 1301, 1302, 0], [3, 1501, 1502, 0], [6, 0, 0, 0]]);
}

type Combine<T> = fn(T, T) -> T;

#[test]
fn atomics_of_a_word_store_and_return_the_right_values() {
    let operations: [(&str, Combine<u32>); 11] = [
        ("ADD", u32::wrapping_add),
        ("MIN", u32::min),
        ("MAX", u32::max),
        ("MIN.S32", |old, value| (old as i32).min(value as i32) as u32),
        ("MAX.S32", |old, value| (old as i32).max(value as i32) as u32),
        ("INC", |old, value| if old >= value { 0 } else { old + 1 }),
        ("DEC", |old, value| if old == 0 || old > value { value } else { old - 1 }),
        ("AND", |old, value| old & value),
        ("OR", |old, value| old | value),
        ("XOR", |old, value| old ^ value),
        ("EXCH", |_, value| value),
    ];
    let edges = [0, 1, 7, 0x8000_0000, u32::MAX];
    let rows: Vec<_> = edges.iter().flat_map(|&old| edges.map(|value| [old, value, 0, 0, 0])).collect();
    for (operation, combine) in operations {
        let body = format!(
            "S2R R5, SR_TID.X; SHL R5, R5, 2; STS [R5], R0; ATOMS.{operation} R2, [R5], R1; LDS R3, [R5]
            ATOM.E.{operation} R4, [R100], R1; LDG.E R0, [R100]"
        );
        let expect =
            |&[old, value, ..]: &[u32; 5]| [combine(old, value), value, old, combine(old, value), old];
        println!("{operation}");
        expect_rows(&Lanes::new(&body, &rows), &Vec::from_iter(rows.iter().map(expect)));
    }
}

#[test]
fn atomics_of_64_bits_carry_and_compare_across_the_halves() {
    let operations: [(&str, Combine<u64>); 5] = [
        ("ADD.U64", u64::wrapping_add),
        ("MIN.U64", u64::min),
        ("MAX.S64", |old, value| (old as i64).max(value as i64) as u64),
        ("XOR.U64", |old, value| old ^ value),
        ("EXCH.U64", |_, value| value),
    ];
    let edges = [1, 0xffff_ffff, 1 << 32, 1 << 63, u64::MAX];
    let pairs: Vec<_> = edges.iter().flat_map(|&old| edges.map(|value| (old, value))).collect();
    let row = |values: [u64; 2]| bytemuck::cast::<_, [u32; 4]>(values);
    let rows: Vec<_> = pairs.iter().map(|&(old, value)| row([old, value])).collect();
    for (operation, combine) in operations {
        let lanes = Lanes::new(&format!("ATOM.E.{operation} R2, [R100], R2; LDG.E.64 R0, [R100]"), &rows);
        let expected: Vec<_> = pairs.iter().map(|&(old, value)| row([combine(old, value), old])).collect();
        assert_eq!(lanes.interpret(), expected, "{operation}");
        assert_eq!(lanes.run(&reglaze::Host::DESKTOP), expected, "{operation}");
    }
}

#[test]
fn float_atomics_flush_denormals() {
    let single = |value: f32| value.to_bits();
    let tiny = f32::MIN_POSITIVE;
    let sums = [(1.5, 2.25, 3.75), (tiny / 2.0, tiny, tiny), (1.5 * tiny, -tiny, 0.0), (1.0, 1e-9, 1.0)];
    let rows = sums.map(|(old, value, _)| [old, value].map(single));
    let lanes = Lanes::new("ATOM.E.ADD.F32.FTZ.RN R1, [R100], R1; LDG.E R0, [R100]", &rows);
    expect_rows(&lanes, &sums.map(|(old, _, sum)| [sum, old].map(single)));

    // (1, 2) with (3, -0.5), and (2^-14, a denormal) with (a denormal, a denormal).
    let rows = [[0x4000_3c00, 0xb800_4200], [0x0200_0400, 0x0300_0001]];
    for (operation, expected) in
        [("ADD", [0x3e00_4400, 0x400]), ("MIN", [0xb800_3c00, 0]), ("MAX", [0x4000_4200, 0x400])]
    {
        let lanes =
            Lanes::new(&format!("RED.E.{operation}.F16x2.FTZ.RN [R100], R1; LDG.E R0, [R100]"), &rows);
        expect_rows(&lanes, &[0, 1].map(|row| [expected[row], rows[row][1]]));
    }
}

#[test]
fn contended_atomics_lose_nothing_and_write_although_their_result_is_dropped() {
    let body = "MOV32I R0, 0x3f000000; ATOM.E.ADD.F32.FTZ.RN RZ, [R20], R0; MOV32I R0, 0x63
        ATOM.E.INC RZ, [R20+0x4], R0; RED.E.DEC [R20+0x8], R0; ATOM.E.ADD RZ, [R20+0xc], R22";
    let compute = group(64, body, &[0; 4]).groups([4, 1, 1]);
    expect(&compute, &[128f32.to_bits(), 256 % 100, 300 - 256, 4 * (0..64).sum::<u32>()]);
}

#[test]
fn compare_and_swap_takes_each_form_of_its_operands() {
    let rows = [[5, 0, 5, 9], [5, 0, 6, 9], [0, 0, 6, 9]];
    let forms = [("R2, R3", [9, 5, 0]), ("R2, RZ", [0, 5, 0]), ("RZ, R2", [5, 5, 6])];
    for (operands, stored) in forms {
        let expected = [0, 1, 2].map(|row| [stored[row], rows[row][0], rows[row][2], rows[row][3]]);
        let global = format!("ATOM.E.CAS R1, [R100], {operands}; LDG.E R0, [R100]");
        let shared = format!(
            "S2R R5, SR_TID.X; SHL R5, R5, 2; STS [R5], R0; ATOMS.CAS R1, [R5], {operands}; LDS R0, [R5]"
        );
        [global, shared].iter().for_each(|body| expect_rows(&Lanes::new(body, &rows), &expected));
    }
    let body =
        "S2R R5, SR_TID.X; SHL R5, R5, 2; STS [R5], R0; ATOMS.CAST.SPIN R1, [R5], R2, R3; LDS R0, [R5]";
    expect_rows(&Lanes::new(body, &rows), &[[9, 1, 5, 9], [5, 0, 6, 9], [0, 0, 6, 9]]);
}

#[test]
fn barriers_reduce_over_the_group() {
    let body = "ISETP.LT.AND P0, PT, R22, 0x25, PT; BAR.RED.POPC 0x0, P0; B2R.RESULT R0
        BAR.RED.POPC 0x1, !P0; B2R.RESULT R1; ISCADD R0, R0, R1, 8
        BAR.RED.AND 0x0, P0; B2R.RESULT RZ, P1; BAR.RED.AND 0x0, PT; B2R.RESULT RZ, P2
        BAR.RED.OR 0x0, P0; B2R.RESULT RZ, P3; BAR.RED.OR 0x0, !PT; B2R.RESULT RZ, P4
        P2R R1, PR, RZ, 0x1e; ISCADD R0, R0, R1, 8; STG.E [R24], R0";
    expect(&group(48, body, &[0; 48]), &[37 << 16 | 11 << 8 | 0b01100; 48]);
}

#[test]
fn a_barrier_goes_on_without_the_threads_that_have_left() {
    let body =
        "ISETP.GE.AND P0, PT, R22, 0x20, PT; @P0 EXIT; SHL R0, R22, 2; STS [R0], R22; BAR.SYNC 0x0, 0x40
        MEMBAR.CTA; LOP.XOR R0, R0, 0x7c; LDS R0, [R0]; STG.E [R24], R0";
    let expected: Vec<u32> = (0..32).rev().chain([99; 32]).collect();
    expect(&group(64, body, &[99; 64]), &expected);
}

#[test]
fn hints_do_nothing_and_sparse_accesses_find_their_page() {
    let body = "NOP; DEPBAR.LE SB5, 0x1; CCTL.IVALL; CCTLL.IVALL; CCTLT.IVALL; MEMBAR.GL; MEMBAR.SYS.IVALLD
        VOTE.VTG.R 0x1; SAM; RAM; BPT.TRAP 0x1; IDE.EN 0x0; STP 0x1
        PSETP.AND.AND P0, PT, PT, PT, PT; LDG.E.CV P0, R0, [R20]; @!P0 STG.E.WT [R20+0x4], R0";
    expect(&group(1, body, &[BUFFER as u32, 0]), &[BUFFER as u32; 2]);
}

#[test]
fn a_move_that_never_runs_may_name_any_slot() {
    let translate = |guard| {
        let code = reglaze::frontend::maxwell::isa::assemble(&format!("{guard} MOV R0, c[0x12][0x0]; EXIT"));
        Compiler::new().translate(Stage::Compute, &mut &code.unwrap()[..]).map(drop)
    };
    assert_eq!(translate("@!PT"), Ok(()));
    assert_eq!(
        translate(""),
        Err(Error::Unsupported { address: 0x8, what: "a constant buffer slot above 17" })
    );
}

#[test]
fn what_no_host_can_do_is_refused_at_its_address() {
    let refused = [
        ("BAR.SYNC 0x1, R0", "a barrier for a part of the group"),
        ("BAR.ARV 0x1, 0x20", "arriving at a barrier without waiting"),
        ("B2R.WARP R0", "reading the state of a barrier"),
        ("ATOM.E.INC.U64 R0, [R0], R0", "an atomic increment or decrement of a type other than U32"),
        ("LDC R0, c[0x12][R0]", "a constant buffer slot above 17"),
        ("SETLMEMBASE R0", "an instruction of trap handlers"),
    ];
    for (text, what) in refused {
        let code =
            reglaze::frontend::maxwell::isa::assemble(&format!("S2R R0, SR_TID.X; {text}; EXIT")).unwrap();
        let result = Compiler::new().translate(Stage::Compute, &mut &code[..]);
        assert_eq!(result, Err(Error::Unsupported { address: 0x10, what }));
    }
}
