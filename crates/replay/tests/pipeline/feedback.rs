//! Transform feedback.

use reglaze::FeedbackBuffer;
use reglaze::backend::dxil::StreamOutputEntry;
use reglaze::ir::Attribute::{self, Color, Generic, Position};
use reglaze_replay::case::Topology;

use super::*;
use crate::harness::{Job, Scene, assert_close, floats, pixels, shader, targets, without};

/// What a word of the buffer holds until it is written.
const GAP: f32 = 0.0;

fn buffer(buffer: u8, stream: u8, attributes: &[Option<Attribute>]) -> FeedbackBuffer {
    let words = attributes.iter().map(|attribute| attribute.map_or(0, Attribute::word)).collect();
    FeedbackBuffer { buffer, stream, stride: 4 * attributes.len() as u32, words }
}

/// Runs `scene`, and gives the first `vertices` of each of its buffers.
fn record(scene: &Scene, host: &Host, vertices: usize) -> (Renderer, Vec<Vec<f32>>) {
    let buffers = &scene.machine.state.transform_feedback;
    let renderer = scene.run_with(host, |renderer| {
        buffers.iter().try_for_each(|buffer| renderer.add_feedback_buffer(vertices * buffer.stride as usize))
    });
    let contents = (0..buffers.len()).map(|index| floats(&renderer.read_feedback(index).unwrap())).collect();
    (renderer, contents)
}

/// Direct3D's declaration for `scene`: the buffer, the stream, and a semantic with its components or else a gap.
fn declaration(scene: &Scene) -> Vec<String> {
    let modules = link(scene, &Host::D3D12).unwrap();
    let entries = modules.iter().flat_map(|module| module.stream_output().unwrap());
    let describe = |entry: StreamOutputEntry| {
        let letters = &"xyzw"[usize::from(entry.start_component)..][..usize::from(entry.component_count)];
        let source = entry.semantic.map_or("gap".into(), |(name, index)| format!("{name}{index}"));
        format!("{} {} {source}.{letters}", entry.output_slot, entry.stream)
    };
    entries.map(describe).collect()
}

fn outputs(buffers: Vec<FeedbackBuffer>) -> Scene {
    let vectors =
        [("generic0", [1.0, 2.0, 3.0, 4.0]), ("generic3", [5.0, 6.0, 7.0, 8.0]), ("color0", [9.0; 4])];
    let body = vectors.map(|(name, values)| store(name, values)).concat() + "store_attribute [fog] 10.0";
    with_state(&Scene::new([vertex(&body), show(&["generic3.x", "fog"])]), |state| {
        state.transform_feedback = buffers
    })
}

#[test]
fn buffers_record_outputs_that_no_stage_reads() {
    let scene = outputs(vec![
        buffer(0, 0, &[0, 1, 2, 3].map(|component| Some(Generic(0, component)))),
        buffer(1, 0, &[None, Some(Color(0, 0)), Some(Color(0, 1)), Some(Generic(3, 0))]),
    ]);
    for host in targets() {
        let (renderer, buffers) = record(&scene, &host, 3);
        assert_eq!(buffers, [[1.0, 2.0, 3.0, 4.0].repeat(3), [GAP, 9.0, 9.0, 5.0].repeat(3)]);
        assert_close(&pixels(&renderer, 0), &[[5.0, 10.0, 0.0, 0.0]; 16]);
    }
}

/// The translator that runs DXIL here records only whole vectors.
#[test]
fn a_buffer_takes_components_in_any_order_and_defaults_for_unwritten_ones() {
    let words =
        [Some(Generic(3, 2)), Some(Generic(3, 3)), None, None, Some(Generic(3, 0)), Some(Generic(9, 3))];
    let scene = outputs(vec![buffer(0, 0, &words)]);
    assert_eq!(record(&scene, &Host::DESKTOP, 3).1, [[7.0, 8.0, GAP, GAP, 5.0, 1.0].repeat(3)]);
    assert_eq!(declaration(&scene), ["0 0 TEXCOORD3.zw", "0 0 gap.xy", "0 0 TEXCOORD3.x", "0 0 TEXCOORD9.w"]);
}

#[test]
fn the_recorded_position_is_the_guests() {
    let positions = [[0.0, 0.0, -0.5, 1.0], [8.0, 0.0, -0.5, 1.0], [0.0, 8.0, -0.5, 1.0]];
    let mut scene = Scene::new([show(&["position.z"])]).attribute(0, &positions);
    let state = &mut scene.machine.state;
    (state.negative_depth_range, state.viewport_transform_off) = (true, true);
    state.transform_feedback = vec![buffer(0, 0, &[0, 1, 2, 3].map(|component| Some(Position(component))))];
    for host in targets() {
        let (renderer, buffers) = record(&scene, &without(host, Capabilities::NEGATIVE_DEPTH_RANGE), 3);
        assert_eq!(buffers, [positions.as_flattened()]);
        assert_close(&pixels(&renderer, 0), &[[0.25, 0.0, 0.0, 0.0]; 16]);
    }
}

#[test]
fn each_buffer_records_its_own_stream() {
    let emit = |stream: u8, value: f32| {
        store("position", [0.0, 0.0, 0.0, 1.0])
            + &format!("store_attribute [generic1.x] {value:?}; emit_vertex [{stream}];")
    };
    let body = format!(
        "output_vertices 4; output_topology points; {}",
        [emit(0, 1.0), emit(1, 2.0), emit(1, 3.0), emit(0, 4.0)].concat()
    );
    let mut scene = Scene::new([shader("geometry", &body), white()]).vertices(Topology::Points, &[BLANK]);
    scene.machine.state.transform_feedback =
        [0, 1].map(|stream| buffer(stream, stream, &[Some(Generic(1, 0))])).into();
    assert_eq!(record(&scene, &Host::DESKTOP, 2).1, [[1.0, 4.0], [2.0, 3.0]]);
    // The translator that runs DXIL here has no streams.
    assert_eq!(declaration(&scene), ["0 0 TEXCOORD1.x", "1 1 TEXCOORD1.x"]);
}
