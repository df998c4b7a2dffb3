//! What each stage declares, control flow, and the two functions of a hull shader.

use reglaze::backend::dxil::DxilError;
use reglaze::{
    Compiler, Domain, Error, FeedbackBuffer, InputTopology, SequentialBindings, Spacing, Tessellation,
};

use super::Job;

#[test]
fn an_empty_shader_of_each_stage_is_valid() {
    for stage in ["vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute"] {
        Job::parse(stage, "").emit_for_each_model();
    }
}

#[test]
fn loops_that_never_end_or_never_repeat_are_valid() {
    let condition = "%c: bool = ucompare [less] %u, 7";
    for body in [
        "if %c; loop; store [storage0] 0, %u; latch; end_loop; end_if",
        "loop; store [storage0] 0, %u; break; latch; end_loop",
        "loop; %i: u32 = loop_phi %u, %n; %n: u32 = iadd %i, 1; store [storage0] 0, %n; break true; latch; end_loop",
        "loop; %i: u32 = loop_phi 0, %n; %n: u32 = iadd %i, 1; continue %c; store [storage0] %i, %u
            %d: bool = ucompare [less] %n, %u; break [not] %d; latch; end_loop",
        "loop; loop; store [storage0] 0, %u; if %c; return; end_if; break; latch; end_loop; break %c; latch; end_loop",
        "block; leave %c; store [storage0] 0, %u; leave [not] %c; return; end_block
            %p: u32 = phi 1, %u; store [storage0] 4, %p",
    ] {
        for stage in ["compute", "tess_control", "vertex"] {
            Job::parse(&format!("{stage}; storage0 = c0[0x0]"), &format!("{condition}; {body}")).emit();
        }
    }
}

#[test]
fn every_tessellator_state_is_valid_in_both_stages() {
    let levels = ["outer0", "outer1", "outer2", "outer3", "inner0", "inner1"];
    let stores = levels.map(|level| format!("store_patch [tess_level_{level}] %f;")).concat()
        + &(0..30).map(|index| format!("store_patch [patch{index}.w] %f;")).collect::<String>();
    let copy = |level| {
        format!("%{level}: f32 = load_patch [tess_level_{level}]; store_attribute [position.x] %{level};")
    };
    for (domain, name) in [(Domain::Isolines, 1), (Domain::Triangles, 2), (Domain::Quads, 3)] {
        for (spacing, clockwise, point_mode) in [
            (Spacing::Equal, false, false),
            (Spacing::FractionalOdd, true, false),
            (Spacing::FractionalEven, true, true),
        ] {
            let set = |job: &mut Job| {
                job.state.tessellation = Tessellation { domain, spacing, clockwise, point_mode }
            };
            let hull = Job::parse("tess_control; output_vertices 4", &stores).with(set).emit();
            let domain = Job::parse("tess_eval", &levels.map(copy).concat()).with(set).emit();
            assert_eq!([hull.part(b"PSV0")[3], domain.part(b"PSV0")[3]], [name; 2]);
        }
    }
}

const HULL: &str = "tess_control; output_vertices 3; local_memory_size 16; storage0 = c0[0x0]
    inputs generic0.x, generic0.y; outputs generic1.x, generic2.y; patches 2";
const OWN_INPUT: &str = "%id: u32 = system_value [invocation_id]; %in: f32 = load_attribute [generic0.x] %id";

#[test]
fn each_function_of_a_hull_shader_gets_only_the_code_that_it_needs() {
    let body = format!(
        "{OWN_INPUT}; %a: f32 = sin %in; store_attribute [generic0.x] %a; barrier
        %other: f32 = load_output [generic0.x] 2; %b: f32 = cos %other; store_patch [tess_level_outer0] %b"
    );
    let output = Job::parse(HULL, &body).emit();
    let (points, patch) = (output.function("main"), output.function("patch_constants"));
    let has = |function: &str| ["Sin(", "Cos(", "LoadOutputControlPoint("].map(|op| function.contains(op));
    assert_eq!([has(&points), has(&patch)], [[true, false, false], [false, true, true]]);
}

#[test]
fn hull_shaders_whose_invocations_work_together_are_valid() {
    for body in [
        "store_attribute [generic0.x] %in; barrier
            %other: f32 = load_output [generic0.x] 1; store_attribute [generic1.x] %other",
        "store_patch [patch0.x] %in; barrier; %p: f32 = load_patch [patch0.x]; store_attribute [generic1.x] %p",
        "%c: bool = is_nan %in; %v: f32x2 = construct %in, %f; store [local] %u, %id; store_attribute [generic0.x] %in
            if %c; return; end_if; barrier
            %l: u32 = load [local] 4; %o: f32 = load_output [generic0.x] %l; %d: f32 = dot %v, %v
            %s: f32 = select %c, %o, %d; store_attribute [generic0.x] %s; store_patch [tess_level_inner0] %s",
        "%i: f32 = load_attribute_indexed %u, %id; store_attribute_indexed %u, %i; barrier
            %o: f32 = load_output_indexed %u, 2; store_patch_indexed %u, %o
            %p: f32 = load_patch_indexed %id; store_patch [tess_level_outer1] %p",
        "%n: u32 = atomic [storage0] 1, 0; %x: f32 = bitcast %n; store_attribute [generic0.x] %x",
        "%n: u32 = atomic [storage0] 1, 0; %x: f32 = bitcast %n; store_patch [patch1.w] %x",
    ] {
        Job::parse(HULL, &format!("{OWN_INPUT}; {body}")).emit_for_each_model();
    }
}

#[test]
fn memory_that_is_only_read_does_not_tie_the_functions_of_a_hull_shader_together() {
    let body = |buffer| {
        format!(
            "{OWN_INPUT}; store [storage0] %id, %u; %n: u32 = load [storage{buffer}] %u; %x: f32 = bitcast %n
            store_attribute [generic0.x] %x; barrier
            %other: f32 = load_output [generic0.x] 1; store_attribute [generic1.x] %other"
        )
    };
    Job::parse(&format!("{HULL}; storage1 = c0[0x10]"), &body(1)).emit();
    assert!(matches!(Job::parse(HULL, &body(0)).refusal(), DxilError::Unsupported(_)));
}

#[test]
fn geometry_shaders_are_valid_for_every_primitive_and_stream() {
    use InputTopology::*;
    let body = "%x: f32 = load_attribute [position.x] %u; %y: f32 = load_attribute [generic3.y] 5
        %z: f32 = load_attribute_indexed %u, 1; %p: u32 = load_attribute [primitive_id]
        %i: u32 = system_value [invocation_id]; store_attribute [position.x] %x; store_attribute [generic0.y] %y
        store_attribute [clip_distance5] %z; store_attribute [primitive_id] %p; store_attribute [viewport_index] %i";
    for input in [Points, Lines, LinesAdjacency, Triangles, TrianglesAdjacency] {
        for (output, emits) in [
            ("triangle_strip", "emit_vertex [0]; end_primitive [0]"),
            ("line_strip", ""),
            ("points", "emit_vertex [0]; emit_vertex [2]"),
            ("points", "emit_vertex [3]; end_primitive [1]"),
        ] {
            let declarations = format!(
                "geometry; output_vertices 4; invocations 2; output_topology {output}; inputs generic1.x"
            );
            Job::parse(&declarations, &format!("{body}; {emits}"))
                .with(|job| job.state.input_topology = input)
                .emit();
        }
    }
}

const SIZED_POINT: &str = "store_attribute [position.x] %f; store_attribute [point_size] %f";

fn points(declarations: &str, body: &str) -> Job {
    Job::parse(declarations, body).with(|job| job.state.input_topology = InputTopology::Points)
}

#[test]
fn a_geometry_shader_alone_draws_points_of_a_size_as_squares() {
    let one_pixel = |job: &mut Job| job.state.point_size = Some(1.0);
    let geometry = || points("geometry; output_topology points", &format!("{SIZED_POINT}; emit_vertex [0]"));
    let vertices = |job: Job| job.emit().function("main").matches("EmitStream(").count();
    assert_eq!([geometry(), geometry().with(one_pixel)].map(vertices), [4, 1]);
}

#[test]
fn points_of_a_size_are_refused_if_they_are_recorded_as_well_as_drawn() {
    let fragment = Job::parse("fragment", "store_color [0] %f").shader;
    let record = |job: &mut Job| {
        job.state.transform_feedback =
            vec![FeedbackBuffer { buffer: 0, stream: 0, stride: 4, words: vec![0] }];
    };
    let two_streams = format!("{SIZED_POINT}; emit_vertex [0]; emit_vertex [1]");
    for mut job in
        [points("vertex", SIZED_POINT).with(record), points("geometry; output_topology points", &two_streams)]
    {
        let link = |job: &Job, stages: usize| {
            let shaders = &[&job.shader, &fragment][..stages];
            let modules =
                Compiler::new().link(shaders, &job.host, &job.state, &mut SequentialBindings::default());
            modules.map(|modules| modules.len())
        };
        assert!(matches!(link(&job, 2), Err(Error::HostLacks(_))));
        assert_eq!(link(&job, 1), Ok(1));
        job.state.point_size = Some(1.0);
        assert_eq!(link(&job, 2), Ok(2));
    }
}

#[test]
fn every_input_and_output_of_a_pixel_shader_is_valid() {
    let declarations =
        "fragment; interpolation generic1.x flat, generic2.x linear; inputs generic0.x, generic1.y";
    let loads = ["position.w", "generic0.z", "generic1.x", "generic2.w", "clip_distance6", "point_coord.y"]
        .map(|name| ("f32", format!("load_attribute [{name}]")))
        .into_iter()
        .chain(
            ["primitive_id", "layer", "viewport_index", "front_face"]
                .map(|name| ("u32", format!("load_attribute [{name}]"))),
        )
        .chain(["sample_id", "sample_mask"].map(|name| ("u32", format!("system_value [{name}]"))))
        .chain(["generic0.x", "generic1.x", "clip_distance0"].into_iter().flat_map(|name| {
            [format!("centroid [{name}]"), format!("sample [{name}] %u"), format!("offset [{name}] %u, -8")]
                .map(|rest| ("f32", format!("interpolate_at_{rest}")))
        }))
        .chain([("f32", "load_attribute_indexed %u".into()), ("f32", "ddy_fine inf".into())]);
    let lines: Vec<_> = loads
        .enumerate()
        .map(|(slot, (ty, load))| match ty {
            "f32" => format!("%{slot}: f32 = {load}; store_color [{slot}] %{slot}"),
            _ => format!(
                "%i{slot}: u32 = {load}; %{slot}: f32 = bitcast %i{slot}; store_color [{slot}] %{slot}"
            ),
        })
        .collect();
    lines.iter().for_each(|line| drop(Job::parse(declarations, line).emit()));
    let rest = "%s: f32x2 = system_value [sample_position]; %d: f32 = extract [1] %s; store_depth %d; store_sample_mask %u";
    Job::parse(declarations, &format!("{}; {rest}", lines.join(";"))).emit_for_each_model();
}

#[test]
fn direct3ds_limits_are_met_exactly() {
    let limit = |what, needed, allowed| DxilError::Limit { what, needed, allowed };
    let geometry = |vertices| {
        Job::parse(
            &format!("geometry; output_vertices {vertices}"),
            "store_attribute [position.x] %f; emit_vertex [0]",
        )
    };
    geometry(256).emit();
    assert_eq!(geometry(257).refusal(), limit("words of geometry output", 1028, 1024));

    let shared = |bytes| {
        let job = Job::parse(&format!("compute; shared_memory_size {bytes}"), "store [shared] %u, %u");
        job.with(|job| job.host.max_shared_memory = u32::MAX)
    };
    shared(32768).emit();
    assert_eq!(shared(32772).refusal(), limit("bytes of shared memory", 32772, 32768));

    let vertex = |generics| {
        Job::parse(
            "vertex",
            &(0..generics).map(|index| format!("store_attribute [generic{index}.x] %f;")).collect::<String>(),
        )
    };
    vertex(31).emit();
    assert_eq!(vertex(32).refusal(), limit("rows in a signature", 33, 32));
}
