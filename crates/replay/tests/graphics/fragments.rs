//! Interpolation, fragment outputs, derivatives and helpers.

use reglaze::frontend::maxwell::header::Header;
use reglaze::ir::{Attribute, Interpolation, Stage};
use reglaze::{Error, Host};
use reglaze_replay::Source;
use reglaze_replay::case::{Format, Topology};

use super::{fragment, fragment_header};
use crate::harness::{Job, Scene, assert_close, floats, hosts, ir, maxwell, pass_vertices, picture, pixels};

/// The w of each corner of the covering triangle, and the value that it carries.
const W: [f32; 3] = [1.0, 3.0, 7.0];
const VALUES: [f32; 3] = [0.3, 11.0, -5.0];
const FIND_W: &str = "IPA.PASS R4, a[0x7c], RZ; MUFU.RCP R4, R4";

/// The covering triangle in perspective. Each component of attribute `n` is `n` times the corner's value.
fn slanted(fragment: Source) -> Scene {
    let corners = [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]];
    let positions: Vec<_> = corners.iter().zip(W).map(|([x, y], w)| [x * w, y * w, 0.0, w]).collect();
    let scene = Scene::new([pass_vertices(3), fragment]).vertices(Topology::Triangles, &positions);
    (1..=3u8)
        .fold(scene, |scene, n| scene.attribute(n.into(), &VALUES.map(|value| [value * f32::from(n); 4])))
}

/// What `of` gives for the corners, interpolated on the screen at this distance from a pixel's centre.
fn on_screen(column: f32, row: f32, of: impl Fn(usize) -> f32) -> f32 {
    let (u, v) = ((column + 0.5) / 8.0, (row + 0.5) / 8.0);
    (1.0 - u - v) * of(0) + u * of(1) + v * of(2)
}

fn in_perspective(column: f32, row: f32) -> f32 {
    on_screen(column, row, |corner| VALUES[corner] / W[corner])
        / on_screen(column, row, |corner| 1.0 / W[corner])
}

fn smooth(body: &str) -> Source {
    maxwell(fragment_header().with_inputs(0x90, 12), &format!("{FIND_W}\n{body}\nEXIT"))
}

#[test]
fn the_pair_of_multiplications_by_w_and_its_reciprocal_cancels() {
    let direct =
        slanted(ir("stage fragment\n%x: f32 = load_attribute [generic1.x]\nstore_color [0] %x\nreturn"));
    let forms = [
        "IPA R0, a[0x90], R4",
        "IPA.PASS R0, a[0x90], RZ; FMUL.FTZ R0, R0, R4",
        "IPA.PASS R0, a[0x90], RZ; FFMA.FTZ R0, R4, R0, c[0x2][0x0]",
        "again: IPA R0, a[0x90], R4; IADD R5, R5, 1; ISETP.LT.AND P0, PT, R5, 3, PT; @P0 BRA again",
    ];
    for host in hosts() {
        let expected = direct.run(&host);
        assert_close(
            &expected,
            &picture(|x, y| [in_perspective(x, y), expected[0][1], expected[0][2], expected[0][3]]),
        );
        for form in forms {
            let renderer = slanted(smooth(form)).execute(&host);
            assert!(!renderer.shaders[1].info().loads.contains(Attribute::Position(3)), "{form}");
            assert!(
                pixels(&renderer, 0).iter().zip(&expected).all(|(got, want)| got[0] == want[0]),
                "{form}"
            );
        }
    }
}

#[test]
fn an_input_that_is_not_multiplied_stays_divided_by_w() {
    let scene = slanted(smooth(
        "IPA.PASS R0, a[0x90], RZ; FADD R5, RZ, 2.0; IPA R1, a[0x90], R5; IPA.SAT R2, a[0x90], R4; MOV R3, R4",
    ));
    let expected = picture(|x, y| {
        let divided = on_screen(x, y, |corner| VALUES[corner] / W[corner]);
        [
            divided,
            2.0 * divided,
            in_perspective(x, y).clamp(0.0, 1.0),
            1.0 / on_screen(x, y, |corner| 1.0 / W[corner]),
        ]
    });
    hosts().iter().for_each(|host| assert_close(&scene.run(host), &expected));
}

#[test]
fn legacy_varyings_take_w_as_generic_ones_do() {
    let vertex = maxwell(
        Header::new(Stage::Vertex).with_outputs(0x280, 1).with_outputs(0x300, 1),
        "ALD.128 R0, a[0x80]; AST.128 a[0x70], R0; ALD R0, a[0x90]; AST a[0x280], R0; AST a[0x300], R0; EXIT",
    );
    let header = fragment_header().with_inputs(0x280, 1).with_inputs(0x300, 1);
    let mut scene =
        slanted(maxwell(header, &format!("{FIND_W}; IPA.SC R0, a[0x280], R4; IPA R1, a[0x300], R4; EXIT")));
    scene.machine.shaders.insert(Stage::Vertex, vertex);
    let expected = picture(|x, y| [in_perspective(x, y), in_perspective(x, y), 0.0, 0.0]);
    hosts().iter().for_each(|host| assert_close(&scene.run(host), &expected));
}

#[test]
fn each_vector_has_its_own_interpolation_also_behind_an_index() {
    let header = fragment_header()
        .with_interpolation(0x90, Interpolation::Perspective)
        .with_interpolation(0xa0, Interpolation::Linear)
        .with_interpolation(0xb0, Interpolation::Flat);
    let body = "MOV R6, c[0x2][0x0]; SHL R6, R6, 4
        AL2P R7, R6, 0x80; IPA.IDX.PASS R0, a[R7], RZ, PT
        AL2P R7, R6, 0x90; IPA.IDX.PASS R1, a[R7], RZ, PT
        AL2P R7, R6, 0xa0; IPA.IDX.CONSTANT R2, a[R7], RZ, PT
        AL2P R7, R6, 0x300; IPA.IDX.CONSTANT R3, a[R7], RZ, PT
        EXIT";
    // Half as wide and high, since lavapipe's clipper makes NaNs of linear inputs.
    let unclipped = [[-1.0, -1.0, 0.0, 1.0], [W[1], -W[1], 0.0, W[1]], [-W[2], W[2], 0.0, W[2]]];
    let scene = slanted(maxwell(header, body)).vertices(Topology::Triangles, &unclipped).constants(
        Stage::Fragment,
        2,
        0,
        &[1],
    );
    let divided = on_screen(2.5, 2.5, |corner| VALUES[corner] / W[corner]);
    let expected = [divided, 2.0 * on_screen(2.5, 2.5, |corner| VALUES[corner]), 3.0 * VALUES[2], 0.0];
    hosts().iter().for_each(|host| assert_close(&scene.run(host)[5..6], &[expected]));
}

#[test]
fn inputs_are_interpolated_at_an_offset_the_centroid_or_a_sample() {
    // A quarter of a pixel to the right, and three eighths up.
    let scene = slanted(smooth(
        "MOV32I R6, 0xfa000400; IPA.PASS.OFFSET R5, a[0x7c], RZ, R6; MUFU.RCP R5, R5
        IPA.OFFSET R0, a[0x90], R5, R6
        IPA.PASS.OFFSET R1, a[0x74], RZ, R6
        IPA.CENTROID R2, a[0x90], R4
        PIXLD.OFFSET R6, [RZ]; IPA.OFFSET R3, a[0x90], R4, R6",
    ));
    let expected = picture(|x, y| {
        [in_perspective(x + 0.25, y - 0.375), y + 0.125, in_perspective(x, y), in_perspective(x, y)]
    });
    hosts().iter().for_each(|host| assert_close(&scene.run(host), &expected));
}

#[test]
fn only_the_current_samples_offset_can_be_computed_with() {
    let own = Scene::new([fragment(
        "PIXLD.MY_INDEX R4, [RZ]; PIXLD.OFFSET R4, [R4]; I2F.F32.S32 R0, R4
        PIXLD.COVMASK R1, [RZ]; I2F.F32.S32 R1, R1
        PIXLD.COVERED RZ, P0, [RZ]; @P0 FADD R2, RZ, 1.0
        PIXLD.COVERED RZ, P0, [0x1]; @P0 FADD R3, RZ, 1.0",
    )]);
    assert_eq!(own.run(&Host::DESKTOP), [[0.0, 1.0, 1.0, 0.0]; 16]);
    let other = Scene::new([fragment("PIXLD.OFFSET R0, [0x2]")]);
    let error = other.refusal(&Host::DESKTOP);
    assert!(matches!(error.downcast_ref(), Some(Error::HostLacks(_))), "{error:#}");
}

#[test]
fn a_target_takes_four_registers_or_none_and_depth_comes_after_the_sample_mask() {
    let header = fragment_header().with_color_mask(0xf02).with_writes_depth(true);
    let body: String = (0..10).map(|n| format!("FADD R{n}, RZ, {:?}\n", n as f32 / 16.0)).collect();
    let mut scene = Scene::new([maxwell(header, &(body + "EXIT"))]);
    scene.formats = vec![Format::Rgba32f, Format::Rgba32f, Format::Rgba32f, Format::D32f];
    for host in hosts() {
        let renderer =
            scene.run_with(&host, |renderer| renderer.clear(1, [9.0; 4]).and(renderer.clear(3, [1.0; 4])));
        assert_eq!(pixels(&renderer, 0)[5][1], 1.0 / 16.0);
        assert_eq!(pixels(&renderer, 1), [[9.0; 4]; 16]);
        assert_eq!(pixels(&renderer, 2), [[4.0, 5.0, 6.0, 7.0].map(|n| n / 16.0); 16]);
        assert_eq!(floats(&renderer.read_target(3).unwrap()), [9.0 / 16.0; 16]);
    }
}

#[test]
fn the_sample_mask_follows_the_colours() {
    let body = "IPA.PASS R4, a[0x70], RZ; F2I.S32.F32.TRUNC R4, R4; FADD R0, RZ, 1.0; EXIT";
    let scene = Scene::new([maxwell(fragment_header().with_writes_sample_mask(true), body)]);
    hosts().iter().for_each(|host| assert_eq!(scene.run(host), picture(|x, _| [x % 2.0, 0.0, 0.0, 0.0])));
}

/// Leaves x * x * y of the fragment's position in `R4`.
const CUBIC: &str = "IPA.PASS R5, a[0x70], RZ; IPA.PASS R6, a[0x74], RZ; FMUL R4, R5, R5; FMUL R4, R4, R6";
const DERIVATIVES: &str = "SHFL.BFLY PT, R7, R4, 0x1, 0x1c03; FSWZADD R0, R7, R4, PNNPPNNP
    SHFL.BFLY PT, R7, R4, 0x2, 0x1c03; FSWZADD R1, R7, R4, PNPNNPNP
    S2R R7, SR_Y_DIRECTION; FMUL R1, R1, R7";

/// The fine derivatives of [`CUBIC`].
fn cubic_derivatives(column: f32, row: f32) -> [f32; 2] {
    let (left, x, y) = (column - column % 2.0 + 0.5, column + 0.5, row + 0.5);
    [((left + 1.0).powi(2) - left.powi(2)) * y, x * x]
}

#[test]
fn shuffles_and_swizzled_additions_give_fine_derivatives() {
    let scene = Scene::new([fragment(&format!("{CUBIC}\n{DERIVATIVES}"))]);
    let expected = picture(|x, y| [cubic_derivatives(x, y)[0], cubic_derivatives(x, y)[1], 0.0, 0.0]);
    hosts().iter().for_each(|host| assert_close(&scene.run(host), &expected));
}

#[test]
fn a_killed_thread_helps_its_quad_and_knows_that_it_was_killed() {
    let kill_odd_columns = "F2I.S32.F32.TRUNC R8, R5; LOP.AND RZ.CC, R8, 1; KIL CC.NE";
    let neighbour_is_killed = "S2R R2, SR_THREAD_KILL; I2F.F32.S32 R3, R2
        SHFL.BFLY PT, R7, R3, 0x1, 0x1c03; FSWZADD R2, R7, R3, PNNPPNNP";
    let scene =
        Scene::new([fragment(&[CUBIC, kill_odd_columns, DERIVATIVES, neighbour_is_killed].join("\n"))]);
    let expected = picture(|x, y| match x % 2.0 {
        0.0 => [cubic_derivatives(x, y)[0], cubic_derivatives(x, y)[1], -1.0, 0.0],
        _ => [0.0; 4],
    });
    hosts().iter().for_each(|host| assert_close(&scene.run(host), &expected));
}
