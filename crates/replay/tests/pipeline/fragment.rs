//! The state of the fragment stage.

use reglaze::AlphaTest;
use reglaze::backend::dxil::{SignatureKind, signature};
use reglaze::frontend::maxwell::header::Header;
use reglaze::ir::{ComponentType, Opcode, Relation};
use reglaze_replay::case::{Format, Topology};
use reglaze_testkit::validator::disassemble_spirv;

use super::*;
use crate::harness::{
    BUFFER, Job, Scene, covering, descriptor, hosts, maxwell, pixels, shader, targets, words,
};

/// White, with an alpha of 0.5, 1.5, 2.5 and NaN in the four columns. The first column ends early.
fn alpha_ramp() -> Scene {
    let body = "store_color [0] 1.0; %x: f32 = load_attribute [position.x]; store_color [3] %x
        %is_first: bool = fcompare [less] %x, 1.0; if %is_first; return; end_if
        %is_last: bool = fcompare [greater] %x, 3.0; if %is_last; store_color [3] %nan; end_if";
    let mut scene = Scene::new([shader("fragment", &(constant("nan", 2, 0) + body))]).constants(
        Stage::Fragment,
        2,
        0,
        &[f32::NAN.to_bits()],
    );
    scene.size = [4, 1, 1];
    scene
}

#[test]
fn the_alpha_test_keeps_the_fragments_that_pass() {
    for (relation, expected) in [
        (Relation::empty(), "...."),
        (Relation::LESS, "#..."),
        (Relation::EQUAL, ".#.."),
        (Relation::LESS_EQUAL, "##.."),
        (Relation::GREATER, "..#."),
        (!Relation::EQUAL, "#.##"),
        (Relation::GREATER_EQUAL, ".##."),
        (Relation::all(), "####"),
    ] {
        let scene = with_state(&alpha_ramp(), |state| {
            state.alpha_test = Some(AlphaTest { relation, reference: 1.5 })
        });
        for host in hosts() {
            assert_eq!(coverage(&scene.run(&host)), [expected], "{relation:?}");
        }
    }
}

#[test]
fn without_an_alpha_only_a_test_that_never_passes_discards() {
    let mut scene = Scene::new([shader("fragment", "store_color [0] 1.0")]);
    scene.size = [4, 1, 1];
    for (relation, expected) in [(Relation::LESS, "####"), (Relation::empty(), "....")] {
        let scene =
            with_state(&scene, |state| state.alpha_test = Some(AlphaTest { relation, reference: 0.0 }));
        for host in hosts() {
            assert_eq!(coverage(&scene.run(&host)), [expected]);
        }
    }
}

#[test]
fn dithering_covers_a_share_of_each_square_that_grows_with_alpha() {
    for (alpha, expected) in [
        (0.0, ["....", "...."]),
        (0.25, ["#.#.", "...."]),
        (0.5, ["#.#.", ".#.#"]),
        (0.75, ["####", ".#.#"]),
        (1.0, ["####", "####"]),
    ] {
        let mut scene = Scene::new([shader("fragment", &color(0, [1.0, 1.0, 1.0, alpha]))]);
        (scene.size, scene.machine.state.dither_alpha_to_coverage) = ([4, 2, 1], true);
        for host in hosts() {
            assert_eq!(coverage(&scene.run(&host)), expected, "{alpha}");
        }
    }
}

#[test]
fn y_negate_counts_from_the_other_edge() {
    let body = "%x: f32 = load_attribute [position.x]; %y: f32 = load_attribute [position.y]
        %direction: f32 = system_value [y_direction]; store_color [0] %x; store_color [1] %y; store_color [2] %direction";
    let mut scene = Scene::new([shader("fragment", body)]);
    scene.size = [1, 2, 1];
    let negated = with_state(&scene, |state| state.y_negate = true);
    for host in hosts() {
        assert_eq!(scene.run(&host), [[0.5, 0.5, 1.0, 0.0], [0.5, 1.5, 1.0, 0.0]]);
        assert_eq!(negated.run(&host), [[0.5, 1.5, -1.0, 0.0], [0.5, 0.5, -1.0, 0.0]]);
    }
}

#[test]
fn both_triangles_of_a_quad_have_its_id() {
    let corners = [-1.0, 0.0, 1.0].map(|x| [[x, -1.0, 0.0, 1.0], [x, 1.0, 0.0, 1.0]]);
    let mut scene =
        Scene::new([show(&["primitive_id"])]).vertices(Topology::TriangleStrip, corners.as_flattened());
    scene.size = [4, 1, 1];
    let quads = with_state(&scene, |state| state.quads_as_triangles = true);
    for host in hosts() {
        let ids = |scene: &Scene| scene.run(&host).iter().map(|pixel| pixel[0]).collect::<Vec<_>>();
        assert_eq!(ids(&scene), [0.0, 1.0, 2.0, 3.0]);
        assert_eq!(ids(&quads), [0.0, 0.0, 1.0, 1.0]);
    }
}

#[test]
fn an_early_depth_test_keeps_hidden_fragments_from_running() {
    let body = "storage0 = c0[0x310]; %old: u32 = atomic [storage0] 1, 0";
    let behind = covering(0.5, 1.0);
    let mut scene = Scene::new([shader("fragment", body)]).attribute(0, &behind).constants(
        Stage::Fragment,
        0,
        0x310,
        &descriptor(BUFFER, 64),
    );
    scene.formats.push(Format::D32f);
    let early = with_state(&scene, |state| state.early_depth = true);
    for host in hosts() {
        let runs = |scene: &Scene| {
            let renderer = scene.run_with(&host, |renderer| renderer.map_memory(BUFFER, 64, &[]));
            words(&renderer.read_memory(BUFFER).unwrap())[0]
        };
        assert_eq!((runs(&scene), runs(&early)), (16, 0));
    }
}

#[test]
fn integer_targets_get_the_bits_and_skip_the_alpha_test() {
    let slot =
        |slot: u32| constant(&format!("c{slot}"), 2, 4 * slot) + &format!("store_color [{slot}] %c{slot};");
    let bits = [1, u32::MAX, 0x7fc0_0001, 0, 0x8000_0000, 5, 6, 7, 0.5f32.to_bits()];
    let mut scene = Scene::new([shader("fragment", &(0..9).map(slot).collect::<String>())]).constants(
        Stage::Fragment,
        2,
        0,
        &bits,
    );
    (scene.size, scene.formats) = ([1; 3], vec![Format::Rgba32u, Format::Rgba32i, Format::R32f]);
    scene.machine.state.alpha_test = Some(AlphaTest { relation: Relation::GREATER, reference: 0.5 });
    for host in hosts() {
        let renderer = scene.execute(&host);
        let targets = [0, 1, 2].map(|target| words(&renderer.read_target(target).unwrap()));
        assert_eq!(targets.concat(), bits);
    }
    // Lavapipe takes the bits from an output of any type, where other drivers convert them.
    scene.machine.state.target_types[..2].copy_from_slice(&[ComponentType::Unsigned, ComponentType::Signed]);
    let container = link(&scene, &Host::D3D12).unwrap()[1].to_bytes();
    let rows = signature(&container, SignatureKind::Output).unwrap();
    // `D3D_REGISTER_COMPONENT_TYPE` counts unsigned, signed and float from 1.
    assert_eq!(rows.iter().map(|row| row.component_type).collect::<Vec<_>>(), [1, 2, 3]);
    let text = disassemble_spirv(&link(&scene, &Host::DESKTOP).unwrap()[1]);
    assert!(text.contains("OpTypeInt 32 1") && text.matches("OpTypePointer Output").count() >= 3, "{text}");
}

#[test]
fn dual_source_blending_takes_both_outputs_into_one_target() {
    let body = color(0, [1.0, 2.0, 3.0, 4.0]) + &color(1, [0.5, 0.25, 2.0, 1.0]) + &color(2, WHITE);
    let scene = Scene::new([shader("fragment", &body)]);
    let dual = with_state(&scene, |state| state.dual_source_blend = true);
    for host in hosts() {
        assert_eq!(scene.run(&host), [[1.0, 2.0, 3.0, 4.0]; 16]);
        assert_eq!(dual.run(&host), [[0.5, 0.5, 6.0, 4.0]; 16]);
    }
}

/// Appends the digit `primitive + 1` to the word at `c[0][0x510]`, inside a ticket lock shaped like NVIDIA's.
fn locked_counter() -> Scene {
    let text = "
        CAL find_lock; CAL wait
        MOV R4, c[0x0][0x510]; MOV R5, c[0x0][0x514]; LDG.E.CG R6, [R4]
        IPA.PASS R7, a[0x60], RZ; IADD R7, R7, 1; ISCADD R6, R6, R7, 4; STG.E.CG [R4], R6
        CAL release; MOV R0, 0x0; EXIT
    find_lock:
        S2R R8, SR_ORDERING_TICKET; S2R R9, SR_AFFINITY
        LOP32I.AND R10, R8, 0xff; LOP32I.AND R9, R9, 0xff; ISCADD R10, R9, R10, 8
        ISCADD R10.CC, R10, c[0x0][0x650], 2; IADD.X R11, RZ, c[0x0][0x654]
        SHR.U32 R12, R8, 16; LOP32I.AND R13, R8, 0xfe00; IADD32I R13, R13, 0x200; RET
    is_last_lane:
        S2R R14, SR_THREAD_KILL; ISETP.EQ.U32.AND P1, PT, R14, RZ, PT; VOTE.ANY R14, PT, P1; FLO.U32 R14, R14
        S2R R15, SR_LANEID; ISETP.EQ.U32.AND P0, PT, R14, R15, PT; RET
    wait:
        CAL is_last_lane; @!P0 RET
    again:
        LDG.E.CG R14, [R10]; SHR.U32 R14, R14, 16; ISETP.EQ.U32.AND P1, PT, R14, R12, PT; @!P1 BRA again; RET
    release:
        CAL is_last_lane; @!P0 RET; MEMBAR.GL; RED.E.ADD [R10], R13; RET";
    let header = Header::new(Stage::Fragment).with_inputs(0x60, 1).with_color_mask(1);

    let mut scene = Scene::new([maxwell(header, text)])
        .vertices(Topology::Triangles, [covering(0.0, 1.0); 4].as_flattened());
    scene.size = [1; 3];
    scene.constants(Stage::Fragment, 0, 0x510, &descriptor(BUFFER, 64))
}

#[test]
fn the_guests_ticket_lock_becomes_an_interlock() {
    for host in targets() {
        let renderer = locked_counter().run_with(&host, |renderer| renderer.map_memory(BUFFER, 64, &[]));
        assert_eq!(words(&renderer.read_memory(BUFFER).unwrap())[0], 0x1234);
        let info = &renderer.compiled[1].module.info;
        assert!(info.uses(Opcode::BeginInterlock) && info.uses(Opcode::EndInterlock));
        // Nothing is left of the lock.
        assert!(
            info.storage_buffers.len() == 1 && info.global_memory.is_empty() && !info.uses(Opcode::Atomic)
        );
        assert_eq!(pixels(&renderer, 0), [BLANK]);
    }
    let refusal = locked_counter().refusal(&Host::BASELINE);
    assert!(format!("{refusal:#}").contains("interlock"));
}
