//! Vertex and geometry programs.

use reglaze::frontend::maxwell::header::Header;
use reglaze::ir::{OutputTopology, Stage, SystemValue};
use reglaze_replay::Source;
use reglaze_replay::case::Topology;

use super::{fragment, show_flat};
use crate::harness::{Job, Scene, covering, hosts, maxwell, pass_vertices, picture, pixels, targets};

const COPY_POSITION: &str = "ALD.128 R0, a[0x80]; AST.128 a[0x70], R0";

fn vertex(header: Header, body: &str) -> Source {
    maxwell(header.with_inputs(0x80, 4).with_outputs(0x70, 4), &format!("{COPY_POSITION}\n{body}\nEXIT"))
}

/// NVIDIA's way to the handle of the vertex whose number is in `number`, which it replaces.
pub fn find_vertex(number: &str) -> String {
    format!(
        "S2R R20, SR_INVOCATION_INFO; LOP.AND R21, R20, 0xff; BFE.U32 R20, R20, 0x810
        XMAD {number}, R20, R21, {number}; XMAD.MRG R22, R20, R21.H1, RZ; XMAD.PSL.CBCC {number}, R20.H1, R22.H1, {number}
        ISBERD {number}, [{number}]"
    )
}

#[test]
fn the_vote_on_culling_keeps_the_vertex() {
    let body = "S2R R4, SR_WSCALEFACTOR_XY; S2R R5, SR_WSCALEFACTOR_Z; VOTE.VTG.R 0x111111
        EXIT CC.FCSM_TR
        FADD R6, RZ, 3.0; FADD R7, RZ, 4.0; AST.128 a[0x90], R4";
    let scene = Scene::new([vertex(Header::new(Stage::Vertex), body), show_flat()]);
    hosts().iter().for_each(|host| assert_eq!(scene.run(host), [[1.0, 1.0, 3.0, 4.0]; 16]));
}

#[test]
fn the_vertex_id_counts_from_the_base_and_the_instance_id_from_zero() {
    // Vertices 3 to 5 all give 1.
    let body = "ALD.64 R4, a[0x2f8]; I2F.F32.S32 R4, R4; ISET.BF.GE.AND R5, R5, 3, PT; AST.64 a[0x90], R4";
    let corners = covering(0.0, 1.0);
    let mut scene = Scene::new([vertex(Header::new(Stage::Vertex), body), show_flat()])
        .vertices(Topology::Triangles, &[corners, corners].concat());
    (scene.draw.first, scene.draw.count, scene.draw.first_instance, scene.draw.instances) = (3, 3, 7, 2);
    // The last two components are written by nobody.
    hosts().iter().for_each(|host| assert_eq!(scene.run(host), [[1.0, 1.0, 0.0, 1.0]; 16]));
}

#[test]
fn a_declared_clip_distance_that_is_not_written_clips_nothing() {
    let header = Header::new(Stage::Vertex).with_outputs(0x2c0, 3);
    let body = "FADD R4, -R0, RZ; AST a[0x2c8], R4; MOV R4, c[0x2][0x0]; ISETP.NE.AND P0, PT, R4, RZ, PT; @P0 AST a[0x2c0], R4";
    let scene = Scene::new([vertex(header, body), fragment("FADD R0, RZ, 1.0")]);
    for host in hosts() {
        let renderer = scene.execute(&host);
        assert_eq!(renderer.shaders[0].info().stores.clip_distances(), 0b111);
        assert_eq!(pixels(&renderer, 0), picture(|x, _| [f32::from(x < 2.0), 0.0, 0.0, 0.0]));
    }
}

#[test]
fn indexed_attributes_reach_what_the_header_declares_and_nothing_else() {
    let header = Header::new(Stage::Vertex).with_inputs(0x90, 8).with_outputs(0x90, 8);
    let body = "FADD R4, RZ, 9.0; AST a[0x90], R4; AST a[0x94], R4; AST a[0x98], R4; AST a[0x9c], R4
        MOV R8, c[0x2][0x0]; AL2P R8, R8, 0x90; ALD.PHYS.64 R4, a[R8]
        MOV R8, c[0x2][0x4]; AL2P.O R8, R8, 0x90; AST.PHYS.64 a[R8], R4";
    let scene = Scene::new([vertex(header, body), show_flat()])
        .attribute(1, &[[1.0, 2.0, 3.0, 4.0]; 3])
        .attribute(2, &[[5.0, 6.0, 7.0, 8.0]; 3]);
    let rows = [
        ([0x14, 0x8], [9.0, 9.0, 6.0, 7.0]),
        ([0x1c, 0x4], [9.0, 8.0, 0.0, 9.0]),
        ([0x8000_0000, 0x0], [0.0, 0.0, 9.0, 9.0]),
        ([0x0, 0x400], [9.0; 4]),
    ];
    for host in hosts() {
        for (offsets, expected) in rows {
            let renderer = scene.clone().constants(Stage::Vertex, 2, 0, &offsets).execute(&host);
            let info = renderer.shaders[0].info();
            assert!(info.loads_indexed_attributes && info.stores_indexed_attributes);
            assert_eq!(pixels(&renderer, 0), [expected; 16]);
        }
    }
}

/// A geometry program that covers the target, with `R4` to `R7` after `body` in attribute 1.
fn geometry(body: &str) -> Source {
    let header = Header::new(Stage::Geometry)
        .with_output_topology(OutputTopology::TriangleStrip)
        .with_max_output_vertices(3);
    let emit = |(x, y)| {
        format!(
            "FADD R0, RZ, {x}; FADD R1, RZ, {y}; MOV R2, RZ; FADD R3, RZ, 1.0
            AST.128 a[0x70], R0, R9; AST.128 a[0x90], R4, R9; OUT.EMIT R9, R9, RZ\n"
        )
    };
    maxwell(
        header,
        &format!("{body}\n{}EXIT", [("-1.0", "-1.0"), ("3.0", "-1.0"), ("-1.0", "3.0")].map(emit).concat()),
    )
}

#[test]
fn a_geometry_program_counts_and_finds_its_vertices() {
    let last = "S2R R8, SR_INVOCATION_INFO; BFE.U32 R8, R8, 0x810; I2F.F32.U32 R4, R8; IADD R8, R8, -1";
    let body = format!(
        "{last}\n{}\nALD R5, a[0x90], R8; ALD R6, a[0x60], R8; I2F.F32.U32 R6, R6",
        find_vertex("R8")
    );
    let values: Vec<_> = (0..12u8).map(|vertex| [f32::from(vertex) * 10.0; 4]).collect();
    let kinds = [
        (Topology::Points, 1.0),
        (Topology::Lines, 2.0),
        (Topology::Triangles, 3.0),
        (Topology::TrianglesAdjacency, 6.0),
    ];
    for (topology, count) in kinds {
        let scene = Scene::new([pass_vertices(1), geometry(&body), show_flat()])
            .vertices(topology, &values)
            .attribute(1, &values);
        for host in targets() {
            assert_eq!(scene.run(&host), [[count, 110.0, 12.0 / count - 1.0, 0.0]; 16], "{topology:?}");
        }
    }
}

#[test]
fn the_search_for_a_vertex_folds_to_its_number() {
    let body = format!("MOV32I R8, 1\n{}\nALD.128 R4, a[0x90], R8", find_vertex("R8"));
    let scene = Scene::new([pass_vertices(1), geometry(&body), show_flat()])
        .attribute(1, &[[1.0; 4], [2.0; 4], [3.0; 4]]);
    for host in targets() {
        let renderer = scene.execute(&host);
        assert!(!renderer.shaders[1].info().reads(SystemValue::InputVertices));
        assert_eq!(pixels(&renderer, 0), [[2.0; 4]; 16]);
    }
}

#[test]
fn only_stream_zero_is_drawn_whichever_operand_names_it() {
    let header =
        Header::new(Stage::Geometry).with_output_topology(OutputTopology::Points).with_max_output_vertices(4);
    let point = |(x, stream): (&str, &str)| {
        format!(
            "FADD R0, RZ, {x}; FADD R1, RZ, -0.75; FADD R3, RZ, 1.0; AST.128 a[0x70], R0, R9; OUT.EMIT_THEN_CUT R9, R9, {stream}\n"
        )
    };
    let points = [("-0.75", "RZ"), ("-0.25", "0x1"), ("0.25", "c[0x2][0x0]"), ("0.75", "c[0x2][0x4]")];
    let program = maxwell(header, &(points.map(point).concat() + "EXIT"));
    let scene = Scene::new([program, fragment("FADD R0, RZ, 1.0")]).constants(Stage::Geometry, 2, 0, &[3, 0]);
    let red: Vec<_> = scene.run(&reglaze::Host::DESKTOP)[..4].iter().map(|pixel| pixel[0]).collect();
    assert_eq!(red, [1.0, 0.0, 0.0, 1.0]);
}
