//! The ways in which a bindless instruction comes by its handle.

use reglaze::Host;
use reglaze::ir::{Source, Stage};
use reglaze_replay::case::TextureKind;
use reglaze_replay::{Renderer, Source as Shader};

use super::fragment;
use crate::harness::{Job, Scene, hosts, picture, pixels, targets, texture};

/// Textures 1 to 4, with samplers 4 to 1. Each is red by its number.
const HANDLES: [u32; 4] = [0x40_0001, 0x30_0002, 0x20_0003, 0x10_0004];
const SAMPLE: &str = "TEX.B.LZ R0, RZ, R4, 0x0, 2D, 0x1";
/// Puts the fragment's column in `R5`, and whether that is odd in `P0`.
const COLUMN: &str = "IPA.PASS R5, a[0x70], RZ; F2I.S32.F32.TRUNC R5, R5; LOP.AND.NZ P0, RZ, R5, 1";

/// Draws with `words` at the start of slot 2, and masks for texture and sampler in slot 1.
fn draw(host: &Host, shader: Shader, words: &[u32]) -> Renderer {
    let scene = Scene::new([shader]).constants(Stage::Fragment, 2, 0, words);
    scene.constants(Stage::Fragment, 1, 0, &[0xf_ffff, 0xfff0_0000]).run_with(host, |renderer| {
        let red = |handle| texture(handle, TextureKind::D2, [1; 3], &[[(handle % 16) as f32; 4]]);
        HANDLES.into_iter().try_for_each(|handle| renderer.set_texture(&red(handle)))
    })
}

/// Checks the red of each column, and gives what was bound.
#[track_caller]
fn check(hosts: &[Host], body: &str, words: &[u32], reds: [f32; 4]) -> Vec<Source> {
    let sources = hosts.iter().map(|host| {
        let renderer = draw(host, fragment(&format!("{COLUMN}\n{body}")), words);
        assert_eq!(pixels(&renderer, 0), picture(|x, _| [reds[x as usize], 0.0, 0.0, 0.0]), "{body}");
        renderer.shaders[1].info().sources().collect()
    });
    sources.collect::<Vec<_>>().remove(0)
}

/// Checks that `body` needs one binding, which the renderer resolves to texture 3 with its sampler.
#[track_caller]
fn check_traced(body: &str, words: &[u32], reds: [f32; 4]) {
    let [Source::Single(handle)] = check(&hosts(), body, words, reds)[..] else {
        panic!("{body} is not traced")
    };
    assert_eq!(handle.read(0, |address| words[usize::from(address.offset / 4)]), HANDLES[2], "{body}");
}

#[test]
fn bound_handles_come_from_the_slot_that_the_guest_names() {
    let Shader::Guest(mut program) = fragment("TEXS.LZ RZ, R0, RZ, RZ, 0x2, 2D, R") else { unreachable!() };
    program.handle_slot = 2;
    for host in hosts() {
        assert_eq!(
            pixels(&draw(&host, Shader::Guest(program.clone()), &HANDLES), 0),
            [[3.0, 0.0, 0.0, 0.0]; 16]
        );
    }
}

#[test]
fn texture_and_sampler_are_combined_in_every_way() {
    let load = "MOV R4, c[0x2][0x4]; MOV R6, c[0x2][0x0]";
    let rows = [
        ("LOP.OR R4, R4, R6", [0x20_0000, 3]),
        ("SHL R6, R6, 20; LOP.OR R4, R6, R4", [2, 3]),
        (
            "LOP32I.AND R4, R4, 0xfffff; LOP32I.AND R6, R6, 0xfff00000; LOP.OR R4, R4, R6",
            [0x20_0009, 0x70_0003],
        ),
        (
            "LOP.AND R4, R4, c[0x1][0x0]; LOP.AND R6, R6, c[0x1][0x4]; LOP.OR R4, R4, R6",
            [0x20_0009, 0x70_0003],
        ),
        ("LOP.AND R6, R6, c[0x1][0x4]; LOP3.LUT R4, R4, c[0x1][0x0], R6, 0xea", [0x20_0009, 0x70_0003]),
        ("LOP32I.AND R4, R4, 0xfffff; ISCADD R4, R6, R4, 20", [2, 0x70_0003]),
        ("BFI R4, R4, 0x1400, R6", [0x20_0009, 0x70_0003]),
        ("LOP32I.OR R4, R4, 0x200000", [0, 3]),
        ("MOV32I R4, 0x200003", [0, 0]),
    ];
    for (combine, words) in rows {
        check_traced(&format!("{load}; {combine}; {SAMPLE}"), &words, [3.0; 4]);
    }
}

#[test]
fn one_word_with_two_shifts_makes_two_descriptors() {
    let body = format!(
        "MOV R6, c[0x2][0x0]; SHL R4, R6, 21; LOP.OR R4, R4, c[0x2][0x4]; {SAMPLE}; MOV R7, R0
        SHL R4, R6, 20; LOP.OR R4, R4, c[0x2][0x4]; {SAMPLE}; MOV R1, R7"
    );
    let renderer = draw(&Host::DESKTOP, fragment(&body), &[2, 1]);
    let read = |source| match source {
        Source::Single(handle) => handle.read(0, |address| [2, 1][usize::from(address.offset / 4)]),
        other => panic!("{other:?}"),
    };
    assert_eq!(renderer.shaders[1].info().sources().map(read).collect::<Vec<_>>(), [0x40_0001, 0x20_0001]);
}

#[test]
fn a_handle_is_followed_through_loops_guards_branches_and_shuffles() {
    let load = "MOV R4, c[0x2][0x8]";
    let again = "IADD R8, R8, 1; ISETP.LT.AND P1, PT, R8, 2, PT; @P1 BRA again";
    check_traced(&format!("{load}; again: {SAMPLE}; {again}"), &HANDLES, [3.0; 4]);
    check_traced(
        &format!("MOV R4, R5; @P0 {load}; MOV R9, R5; @P0 {SAMPLE}"),
        &HANDLES,
        [0.0, 3.0, 0.0, 3.0],
    );
    check_traced(&format!("{load}; SHFL.IDX PT, R4, R4, 0x1, 0x1c03; {SAMPLE}"), &HANDLES, [3.0; 4]);
    let arms =
        format!("SSY joined; @P0 BRA odd; {load}; {SAMPLE}; SYNC; odd: {load}; SYNC; joined: {SAMPLE}");
    check_traced(&arms, &HANDLES, [3.0; 4]);
}

#[test]
fn an_array_of_handles_has_the_stride_of_its_index_and_ends_with_its_buffer() {
    let words =
        [[0, 0], [0, 0]].into_iter().chain(HANDLES.map(|handle| [handle, 0])).collect::<Vec<_>>().concat();
    let body = format!("SHL R5, R5, 3; LDC R4, c[0x2][R5+0x10]; {SAMPLE}");
    let sources = check(&hosts(), &body, &words, [1.0, 2.0, 3.0, 4.0]);
    assert!(matches!(sources[..], [Source::Array { count: 4, stride: 8, .. }]), "{sources:?}");
}

#[test]
fn any_other_handle_indexes_the_pool() {
    let computed = format!("IADD R6, -R5, 4; IADD R4, R5, 1; ISCADD R4, R6, R4, 20; {SAMPLE}");
    let chosen = format!("MOV R4, c[0x2][0x0]; @P0 MOV R4, c[0x2][0xc]; {SAMPLE}");
    let changed_in_loop = format!(
        "MOV R4, c[0x2][0x0]; again: {SAMPLE}; MOV R4, c[0x2][0x4]; IADD R8, R8, 1; ISETP.LE.AND P1, PT, R8, R5, PT; @P1 BRA again"
    );
    let rows = [
        (computed, [1.0, 2.0, 3.0, 4.0]),
        (chosen, [1.0, 4.0, 1.0, 4.0]),
        (changed_in_loop, [1.0, 2.0, 2.0, 2.0]),
    ];
    for (body, reds) in rows {
        assert_eq!(check(&targets(), &body, &HANDLES, reds), [Source::Pool { textures: 5, samplers: 5 }]);
    }
}

#[test]
fn only_an_index_that_can_differ_between_threads_is_marked() {
    for (index, is_marked) in [("MOV R5, c[0x2][0x10]", false), (COLUMN, true)] {
        let shader = fragment(&format!("{index}; SHL R5, R5, 2; LDC R4, c[0x2][R5]; {SAMPLE}"));
        let renderer = draw(&Host::DESKTOP, shader, &[&HANDLES[..], &[0]].concat());
        // `OpDecorate` with `NonUniform`.
        assert_eq!(
            renderer.compiled[1].module.words.windows(3).any(|words| matches!(words, [0x3_0047, _, 5300])),
            is_marked
        );
    }
}
