//! Control programs that rely on lockstep, and evaluation programs that read what they leave.

use reglaze::frontend::maxwell::header::Header;
use reglaze::ir::{Opcode, Stage};
use reglaze::{Domain, Tessellation};
use reglaze_replay::case::Topology;

use super::show_flat;
use super::vertices::find_vertex;
use crate::harness::{Job, Scene, maxwell, picture, pixels, targets};

/// More than the device runs side by side, so that a missing barrier shows.
const INVOCATIONS: u32 = 32;

/// One patch over the target. `control` has its invocation in `R10` and as a float in `R11`, and its patch's first lane
/// in `R12`. `evaluation` leaves the colour in `R4` to `R7`.
fn patch(levels: [f32; 6], control: &str, evaluation: &str) -> Scene {
    let header = Header::new(Stage::TessControl)
        .with_threads_per_primitive(INVOCATIONS)
        .with_patch_words(16)
        .with_outputs(0x80, 7);
    let levels: String = (0..)
        .zip(levels)
        .map(|(n, level)| format!("FADD R0, RZ, {level:?}; AST.P a[{:#x}], R0\n", 4 * n))
        .collect();
    let control = format!(
        "S2R R10, SR_INVOCATION_ID; I2F.F32.U32 R11, R10; S2R R12, SR_LANEID; IADD R12, R12, -R10\n{levels}{control}\nEXIT"
    );
    let evaluation = format!(
        "S2R R8, SR_LANEID; ALD.O.64 R0, a[0x2f0], R8; FADD R3, RZ, 1.0; FADD R9, RZ, 2.0
        FFMA R0, R0, R9, -R3; FFMA R1, R1, R9, -R3
        {evaluation}
        AST.128 a[0x70], R0; AST.128 a[0x90], R4; EXIT"
    );
    let shaders = [
        maxwell(header, &control),
        maxwell(Header::new(Stage::TessEval).with_inputs(0x80, 7), &evaluation),
        show_flat(),
    ];
    let mut scene = Scene::new(shaders).vertices(Topology::Patches, &[[0.0; 4]; 5]);
    scene.machine.state.tessellation.domain = Domain::Quads;
    scene
}

/// Loads attribute 0 of this vertex of the patch into `dest`.
fn read_vertex(dest: &str, vertex: u32) -> String {
    format!("MOV32I R8, {vertex}\n{}\nALD {dest}, a[0x80], R8\n", find_vertex("R8"))
}

#[track_caller]
fn check(control: &str, evaluation: &str, barriers: usize, expected: [f32; 4]) {
    for host in targets() {
        let renderer = patch([1.0; 6], control, evaluation).execute(&host);
        assert_eq!(pixels(&renderer, 0), [expected; 16]);
        let body = renderer.shaders[1].program().body();
        assert_eq!(body.filter(|(_, inst)| inst.opcode == Opcode::Barrier).count(), barriers);
    }
}

/// Stores the invocation's number, reads that of its mirror image, and stores that instead.
fn mirror(guard: &str) -> String {
    format!(
        "IADD R1, -R10, 31; IADD R1, R1, R12; {guard} AST a[0x80], R11; {guard} ALD.O R2, a[0x80], R1; {guard} AST a[0x80], R2"
    )
}

#[test]
fn invocations_swap_their_outputs_without_a_barrier() {
    check(&mirror(""), &(read_vertex("R4", 0) + &read_vertex("R5", 31)), 2, [31.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_barrier_can_come_between_instructions_with_one_guard() {
    let control = format!("ISETP.NE.AND P0, PT, R10, 5, PT\n{}", mirror("@P0"));
    check(&control, &(read_vertex("R4", 0) + &read_vertex("R5", 31)), 2, [31.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_barrier_comes_before_the_others_exit() {
    let control = "AST a[0x80], R11; ISETP.NE.AND P0, PT, R10, RZ, PT; @P0 EXIT
        IADD R1, R12, 31; ALD.O R2, a[0x80], R1; AST.P a[0x20], R2";
    check(control, "ALD.P R4, a[0x20]", 1, [31.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_barrier_comes_before_the_others_return_from_the_main_function() {
    let control = "PRET end; AST a[0x80], R11; IADD R1, R12, 31; ALD.O R2, a[0x80], R1
        ISETP.NE.AND P0, PT, R10, RZ, PT; SSY joined; @!P0 SYNC; ISETP.GT.AND P1, PT, R10, 9, PT; @P1 RET; SYNC
        joined: @!P0 AST.P a[0x20], R2; RET
        end: AST a[0x84], R11";
    check(control, "ALD.P R4, a[0x20]", 1, [31.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_later_store_to_the_patch_wins_whichever_invocation_makes_it() {
    let control = "AST.P a[0x20], RZ; ISETP.EQ.AND P0, PT, R10, 3, PT; @P0 AST.P a[0x20], R11";
    check(control, "ALD.P R4, a[0x20]", 1, [3.0, 0.0, 0.0, 0.0]);
}

#[test]
fn an_invocation_reads_its_own_output_without_a_barrier() {
    let control =
        "AST a[0x80], R11; IADD R1, R12, R10; ALD.O R2, a[0x80], R1; FADD R2, R2, R2; AST a[0x80], R2";
    check(control, &read_vertex("R4", 20), 0, [40.0, 0.0, 0.0, 0.0]);
}

#[test]
fn patch_words_are_indexed_and_lie_apart_from_those_of_vertices() {
    let control = "AST a[0x80], R11; SHL R1, R10, 2; FADD R2, R11, 100; AST.P a[R1+0x20], R2";
    let indexed = "MOV R8, c[0x2][0x0]; ALD.P R6, a[R8+0x3c]; ALD.P R7, a[R8+0x40]";
    check(
        control,
        &format!("{}ALD.P R5, a[0x20]; {indexed}", read_vertex("R4", 2)),
        1,
        [2.0, 100.0, 107.0, 0.0],
    );
}

#[test]
fn indices_reach_the_declared_words_of_any_vertex_and_no_others() {
    // Invocation n stores n in word n % 8, where the last is not declared, and then copies its mirror image's word.
    let clear: String = (0..7).map(|word| format!("AST a[{:#x}], RZ\n", 0x80 + 4 * word)).collect();
    let control = format!(
        "{clear} LOP.AND R1, R10, 7; SHL R1, R1, 2; AL2P.O R2, R1, 0x80; AST.PHYS a[R2], R11
        IADD R4, -R10, 31; IADD R4, R4, R12; IADD R1, -R1, 0x1c; AL2P.O R2, R1, 0x80
        ALD.O.PHYS R5, a[R2], R4; AST.PHYS a[R2], R5"
    );
    let load = |(dest, vertex, word): (&str, u32, u32)| {
        format!(
            "MOV R9, c[0x2][0x0]; AL2P R9, R9, {:#x}; MOV R8, {vertex}; ALD.PHYS {dest}, a[R9], R8\n",
            0x80 + 4 * word
        )
    };
    let evaluation = [("R4", 13, 5), ("R5", 13, 2), ("R6", 23, 7), ("R7", 23, 0)].map(load).concat();
    check(&control, &evaluation, 2, [13.0, 18.0, 0.0, 8.0]);
}

#[test]
fn both_stages_read_levels_and_count_their_vertices() {
    let count = |dest| {
        format!("S2R {dest}, SR_INVOCATION_INFO; BFE.U32 {dest}, {dest}, 0x810; I2F.F32.U32 {dest}, {dest}")
    };
    let control = format!("ALD.O.P R2, a[0x14]; AST.P a[0x20], R2\n{}; AST.P a[0x24], R2", count("R2"));
    let evaluation = format!("ALD.P.64 R4, a[0x20]; ALD.P R6, a[0x8]\n{}", count("R7"));
    for host in targets() {
        assert_eq!(
            patch([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], &control, &evaluation).run(&host),
            [[6.0, 5.0, 3.0, 32.0]; 16]
        );
    }
}

/// Moves the domain's corners to the centres of the corner pixels, and paints them red.
const TO_CENTERS: &str = "FMUL R0, R0, 0.75; FMUL R1, R1, 0.75; MOV R4, R3";

#[test]
fn the_first_level_of_isolines_counts_lines_and_the_second_their_segments() {
    let mut scene = patch([3.0, 1.0, 0.0, 0.0, 0.0, 0.0], "", TO_CENTERS);
    for (point_mode, columns) in [(true, [0.0, 3.0]), (false, [1.0, 2.0])] {
        scene.machine.state.tessellation =
            Tessellation { domain: Domain::Isolines, point_mode, ..Tessellation::default() };
        for host in targets() {
            // Whether a line covers its ends is up to the rasterizer.
            let is_certain = |x| point_mode || columns.contains(&x);
            let expected = picture(|x, y| {
                [f32::from(columns.contains(&x) && y < 3.0), f32::from(is_certain(x)), 0.0, 0.0]
            });
            let got = scene.run(&host);
            assert!(
                got.iter().zip(expected).all(|(got, [red, certain, ..])| certain == 0.0 || got[0] == red),
                "{got:?}"
            );
        }
    }
}
