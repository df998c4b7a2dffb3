//! Many states at once, on shaders from a real compiler.

use reglaze::ir::{Attribute, ComponentType, ConstantAddress, Relation};
use reglaze::{AlphaTest, AttributeType, DrawParameter, Error, FeedbackBuffer};
use reglaze_replay::case::Case;
use reglaze_replay::{Gpu, Machine, Replay};
use reglaze_testkit::Choices;

use super::*;
use crate::harness::{Scene, fixtures, targets, without};

const CASES: [&str; 4] =
    ["material/phong", "geometry/sparks", "tessellation/cubic-triangles-barrier", "ui/video"];

fn load(name: &str) -> Case {
    Case::load(&fixtures().join(format!("cases/{name}.json"))).unwrap()
}

#[test]
fn state_with_neutral_values_leaves_the_picture_as_it_is() {
    for host in targets() {
        let gpu = Gpu::open(
            &without(host, Capabilities::NEGATIVE_DEPTH_RANGE | Capabilities::DRAW_PARAMETERS),
            true,
        )
        .unwrap();
        for case in CASES.map(load) {
            let mut replay = Replay::new(&gpu, &fixtures(), &case).unwrap();
            let state = &mut replay.renderer.machine.state;
            state.resolution_scaling = true;
            state.alpha_test = Some(AlphaTest { relation: !Relation::LESS, reference: f32::NEG_INFINITY });
            replay.run().unwrap();
        }
    }
}

fn random_state(choices: &mut Choices, state: &mut PipelineState) {
    use AttributeType::*;
    use reglaze::InputTopology::*;
    state
        .attribute_types
        .fill_with(|| choices.pick(&[Float, Signed, Unsigned, SignedScaled, UnsignedScaled, Disabled]));
    state
        .target_types
        .fill_with(|| choices.pick(&[ComponentType::Float, ComponentType::Signed, ComponentType::Unsigned]));
    state.input_topology = choices.pick(&[Points, Lines, LinesAdjacency, Triangles, TrianglesAdjacency]);
    state.point_size = choices.pick(&[None, Some(2.0), Some(f32::NAN)]);
    let relation = Relation::from_bits_truncate(choices.below(16) as u8);
    state.alpha_test = choices.pick(&[None, Some(AlphaTest { relation, reference: 0.5 })]);
    for flag in [
        &mut state.negative_depth_range,
        &mut state.viewport_transform_off,
        &mut state.dither_alpha_to_coverage,
        &mut state.quads_as_triangles,
        &mut state.flip_y,
        &mut state.y_negate,
        &mut state.early_depth,
        &mut state.dual_source_blend,
        &mut state.resolution_scaling,
        &mut state.tessellation.point_mode,
    ] {
        *flag = choices.below(2) == 0;
    }
    let word = ConstantAddress { slot: choices.below(4) as u8, offset: 4 * choices.below(16) as u16 };
    state.draw_parameters.push((word, choices.pick(&[DrawParameter::BaseVertex, DrawParameter::DrawIndex])));
    for buffer in 0..choices.pick(&[0, 0, 1, 2]) {
        let mut any = || [Attribute::Position(0).word() + choices.below(12) as u8, choices.below(256) as u8];
        state.transform_feedback.push(FeedbackBuffer {
            buffer,
            stream: 0,
            stride: 32,
            words: [any(), any(), any()].concat(),
        });
    }
}

/// `link` validates each module.
#[test]
fn any_state_gives_valid_modules() {
    let mut linked = 0;
    for (case, seed) in CASES.map(load).iter().cycle().zip(0..48) {
        let mut scene = Scene::new([]);
        scene.machine = Machine::for_case(&fixtures(), case).unwrap();
        random_state(&mut Choices::seeded(seed, 256), &mut scene.machine.state);
        for host in [Host::D3D12, [Host::DESKTOP, Host::MOBILE, Host::BASELINE][seed as usize % 3]] {
            println!("seed {seed}, {:?}", host.target);
            match link(&scene, &host) {
                Ok(_) => linked += 1,
                Err(error) => assert!(matches!(error, Error::HostLacks(_) | Error::Dxil(_)), "{error}"),
            }
        }
    }
    assert!(linked > 72, "only {linked} of 96 were not refused");
}

#[test]
fn feedback_that_no_host_could_record_is_refused() {
    let good = FeedbackBuffer { buffer: 3, stream: 0, stride: 8, words: vec![28, 29] };
    let link_with = |buffers: &[FeedbackBuffer]| {
        link(
            &with_state(&Scene::new([white()]), |state| state.transform_feedback = buffers.to_vec()),
            &Host::D3D12,
        )
    };
    assert!(link_with(std::slice::from_ref(&good)).is_ok());
    for bad in [
        FeedbackBuffer { buffer: 4, ..good.clone() },
        FeedbackBuffer { buffer: 0, stream: 4, ..good.clone() },
        FeedbackBuffer { buffer: 0, stride: 4, ..good.clone() },
        FeedbackBuffer { buffer: 0, stride: 10, ..good.clone() },
        good.clone(),
    ] {
        assert!(matches!(link_with(&[good.clone(), bad]), Err(Error::InvalidState(_))));
    }
}
