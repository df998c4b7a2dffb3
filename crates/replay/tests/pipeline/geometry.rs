//! Passthrough geometry shaders, and layers.

use reglaze::Domain;
use reglaze::frontend::maxwell::header::Header;
use reglaze::ir::{Attribute, AttributeMask};
use reglaze_replay::case::Topology;
use reglaze_testkit::validator::disassemble_spirv;

use super::*;
use crate::harness::{
    COVER_DOMAIN, Job, Scene, WHOLE_LEVELS, assert_close, covering, hosts, hosts_without, maxwell, pixels,
    shader, targets, without,
};

/// Sends each primitive to the layer in `generic2.x` of its first vertex.
fn passthrough(attributes: AttributeMask) -> Source {
    let header =
        Header::new(Stage::Geometry).with_passthrough(true).with_inputs(0xa0, 1).with_outputs(0x64, 1);
    let text = "ALD R0, a[0xa0], RZ; F2I.U32.F32.TRUNC R0, R0; AST a[0x64], R0, RZ; EXIT";
    let Source::Guest(program) = maxwell(header, text) else { unreachable!() };
    Source::Guest(reglaze_replay::GuestProgram { passthrough: attributes, ..program })
}

fn layered(shaders: impl IntoIterator<Item = Source>) -> Scene {
    let mut scene = Scene::new(shaders);
    scene.size = [4, 4, 2];
    scene
}

fn passthrough_scene() -> Scene {
    let vertex = vertex(&(store("generic1", [1.0, 2.0, 3.0, 4.0]) + &store("generic2", WHITE)));
    let passed = AttributeMask::POSITION | AttributeMask::of(&[Attribute::Generic(1, 1)]);
    layered([vertex, passthrough(passed), show(&["generic1.x", "generic1.y", "layer"])])
}

#[test]
fn a_passthrough_shader_hands_on_what_its_mask_names() {
    for host in hosts() {
        assert_close(
            &passthrough_scene().run(&host),
            [[BLANK; 16], [[0.0, 2.0, 1.0, 0.0]; 16]].as_flattened(),
        );
    }
}

#[test]
fn a_passthrough_shader_keeps_each_kind_of_primitive() {
    let at = |x: f32, y: f32| [x, y, 0.0, 1.0];
    let (line, far) = ([at(-1.0, -0.25), at(1.0, -0.25)], at(9.0, 9.0));
    let corner = [at(-1.0, -1.0), at(0.1, -1.0), at(-1.0, 0.1)];
    for (topology, positions, expected) in [
        (Topology::Points, &[at(0.25, -0.75)][..], ["..#.", "...."]),
        (Topology::Lines, &line, ["....", "####"]),
        (Topology::LinesAdjacency, &[far, line[0], line[1], far], ["....", "####"]),
        (Topology::Triangles, &corner, ["##..", "#..."]),
        (Topology::TrianglesAdjacency, &[corner[0], far, corner[1], far, corner[2], far], ["##..", "#..."]),
    ] {
        for host in hosts() {
            let rows = coverage(&passthrough_scene().vertices(topology, positions).run(&host));
            assert_eq!(rows[4..6], expected, "{topology:?}");
        }
    }
}

/// Lavapipe has no passthrough of its own.
#[test]
fn a_host_with_passthrough_gets_it_unless_a_vertex_must_change() {
    let mut host = Host::DESKTOP;
    host.capabilities |= Capabilities::GEOMETRY_PASSTHROUGH;
    for viewport_transform_off in [false, true] {
        let scene =
            with_state(&passthrough_scene(), |state| state.viewport_transform_off = viewport_transform_off);
        let modules = link(&scene, &host).unwrap();
        let text = disassemble_spirv(&modules[1]);
        assert_eq!(
            (text.contains("PassthroughNV"), text.contains("OpEmitVertex")),
            (!viewport_transform_off, viewport_transform_off)
        );
    }
}

#[test]
fn a_vertex_shader_picks_the_layer_with_or_without_the_hosts_support() {
    let vertex =
        vertex("store_attribute [layer] 1; store_attribute [generic0.x] 7.0; store_attribute [color0.y] 8.0");
    let mut scene = layered([vertex, show(&["generic0.x", "color0.y", "layer", "primitive_id"])]);

    scene = scene.vertices(Topology::Triangles, [covering(-0.5, 1.0); 3].as_flattened());
    scene.machine.state.negative_depth_range = true;
    for host in targets().into_iter().flat_map(|host| [host, without(host, Capabilities::LAYER_FROM_VERTEX)])
    {
        let renderer = scene.execute(&host);
        assert_eq!(stages(&renderer).contains(&Stage::Geometry), !host.has(Capabilities::LAYER_FROM_VERTEX));
        assert_close(&pixels(&renderer, 0), [[BLANK; 16], [[7.0, 8.0, 1.0, 2.0]; 16]].as_flattened());
    }
    let alone = scene.machine.translate(&mut Compiler::new(), Stage::Vertex).unwrap();
    let emitted = Compiler::new().emit(
        &alone,
        &Host::BASELINE,
        &scene.machine.state,
        &mut SequentialBindings::default(),
    );
    assert!(matches!(emitted, Err(reglaze::Error::HostLacks(_))));
    let refusal = scene.refusal(&without(Host::BASELINE, Capabilities::GEOMETRY));
    assert!(format!("{refusal:#}").contains("the host lacks"));
}

#[test]
fn an_evaluation_shader_picks_the_layer_without_the_hosts_support() {
    let control = shader("tess_control", WHOLE_LEVELS);
    let evaluation = shader("tess_eval", &format!("{COVER_DOMAIN} store_attribute [layer] 1"));
    let mut scene = layered([control, evaluation, white()]).vertices(Topology::Patches, &[BLANK]);
    scene.machine.state.tessellation.domain = Domain::Quads;
    for host in hosts_without(Capabilities::LAYER_FROM_VERTEX) {
        assert_eq!(scene.run(&host), [[BLANK; 16], [WHITE; 16]].as_flattened());
    }
}

#[test]
fn each_emitted_point_without_a_size_is_one_pixel() {
    let emit = |vertex| copy("position", vertex, "position") + "emit_vertex [0]; end_primitive [0];";
    let geometry = shader(
        "geometry",
        &format!("output_vertices 2; output_topology points; {} {}", emit("0"), emit("1")),
    );
    let ends = [[-0.75, -0.75, 0.0, 1.0], [0.25, 0.75, 0.0, 1.0]];
    let scene = Scene::new([geometry, white()]).vertices(Topology::Lines, &ends);
    for host in hosts() {
        assert_eq!(coverage(&scene.run(&host)), ["#...", "....", "....", "..#."]);
    }
}

#[test]
fn each_emitted_vertex_gets_the_state() {
    let emit = |vertex| {
        copy("position", vertex, "position")
            + "store_attribute [point_size] 2.0; emit_vertex [0]; end_primitive [0];"
    };
    let geometry = shader(
        "geometry",
        &format!("output_vertices 2; output_topology points; {} {}", emit("0"), emit("1")),
    );
    let ends = [[1.0, 1.0, -0.5, 1.0], [3.0, 3.0, 0.5, 1.0]];
    let mut scene = Scene::new([geometry, show(&["position.z"])]).vertices(Topology::Lines, &ends);
    (scene.machine.state.viewport_transform_off, scene.machine.state.negative_depth_range) = (true, true);
    for host in hosts() {
        let pixels = scene.run(&host);
        assert_eq!(coverage(&pixels), ["##..", "##..", "..##", "..##"]);
        assert_eq!((pixels[0][0], pixels[15][0]), (0.25, 0.75));
    }
}
