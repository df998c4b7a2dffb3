//! Control flow that recompilers have got wrong. Each thread's `R0` picks its way, and `R1` records it.

use crate::harness::{Lanes, hosts};

#[track_caller]
fn check(body: &str, constants: &[u32], model: impl Fn(u32) -> u32) {
    let rows: Vec<_> = (0..8).map(|input| [input, 0]).collect();
    let mut lanes = Lanes::new(body, &rows);
    lanes.compute = lanes.compute.constants(1, 0, constants);
    let expected: Vec<_> = (0..8).map(model).collect();
    let results = hosts().into_iter().map(|host| lanes.run(&host)).chain([lanes.interpret()]);
    results.for_each(|rows| assert_eq!(rows.iter().map(|row| row[1]).collect::<Vec<_>>(), expected));
}

#[test]
fn each_pop_finds_the_nearest_entry_of_its_own_kind() {
    let body = "SSY outer; PBK after
        top: PCNT top; IADD R2, R2, 1; SSY inner
        ISETP.GT.AND P0, PT, R2, R0, PT; @P0 BRK
        LOP.AND.NZ P0, RZ, R2, 1; @P0 CONT
        SYNC
        inner: IADD R1, R1, R2; CONT
        after: IADD R1, R1, 100; SYNC
        IADD R1, R1, 1000
        outer:";
    check(body, &[], |input| 100 + (1..=input).filter(|n| n % 2 == 0).sum::<u32>());
}

#[test]
fn a_branch_needs_both_its_guard_and_its_condition_code() {
    let set = "LOP.AND.NZ P0, RZ, R0, 1; LOP.AND RZ.CC, R0, 2";
    let is_taken = |input: u32| input & 1 == 0 && input & 2 != 0;
    for (push, branch) in [("NOP", "BRA CC.NE, end"), ("SSY end", "SYNC CC.NE"), ("PBK end", "BRK CC.NE")] {
        let rest = branch.split(' ').next().filter(|&mnemonic| mnemonic != "BRA").unwrap_or("NOP");
        check(&format!("{set}; {push}; @!P0 {branch}; MOV R1, 5; {rest}; end:"), &[], |input| {
            if is_taken(input) { 0 } else { 5 }
        });
    }
    check(&format!("{set}; @!P0 EXIT CC.NE; MOV R1, 5"), &[], |input| if is_taken(input) { 0 } else { 5 });
}

#[test]
fn an_indirect_branch_goes_where_its_table_says() {
    // The cases are not in the table's order, and one is named twice.
    let body = "IMNMX.U32 R2, R0, 3, PT; SHL R2, R2, 2; LDC R2, c[0x1][R2]; SSY end; BRX R2
        first: MOV R1, 10; SYNC; NOP
        MOV R1, 20; SYNC; NOP
        MOV R1, 30; SYNC; NOP
        end:";
    check(body, &[64, 0, 32, 0], |input| [30, 10, 20, 10][input.min(3) as usize]);
}

#[test]
fn what_no_path_reaches_is_not_decoded() {
    check("MOV R1, R0; BRA end; .word 0x0; .word 0xffffffffffffffff; end:", &[], |input| input);
}

#[test]
fn a_loop_swaps_two_registers_at_once() {
    let body = "MOV R1, 1; MOV R2, 2
        again: MOV R3, R1; MOV R1, R2; MOV R2, R3; IADD R4, R4, 1; ISETP.LE.AND P0, PT, R4, R0, PT; @P0 BRA again";
    check(body, &[], |input| 2 - input % 2);
}

#[test]
fn a_register_that_nothing_wrote_is_zero() {
    check(
        "LOP.AND.NZ P0, RZ, R0, 1; @P0 LDC R50, c[0x1][R0]; @P5 MOV R50, 9; IADD R1, R50, R60",
        &[7, 8],
        |input| input % 2 * (7 + input / 4),
    );
}
