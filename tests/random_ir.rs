//! Random programs through the builder, the passes, the text form and both back ends.
//!
//! With debug assertions the verifier runs after every pass, so each property checks that too.

use reglaze::ir::Program;
use reglaze::{Capabilities, Compiler, Host, Linkage, PipelineState, SequentialBindings, Shader, Stage};
use reglaze_testkit::Choices;
use reglaze_testkit::hosts::{self, emits_validly, unless_refused};
use reglaze_testkit::ir::{Extras, STAGES, Sample};
use reglaze_testkit::property::{Run, Verdict};
use reglaze_testkit::validator::validate;

const RUN: Run = Run { cases: 200, choices: 800, judged: 90 };

pub fn finish(compiler: &mut Compiler, sample: &Sample) -> Result<Shader, String> {
    compiler.finish(&mut sample.build()).map_err(|error| format!("{error} from\n{}", sample.plain))
}

/// Checks that `after`, run as on `host`, does what `before` does.
fn keeps_result(sample: &Sample, before: &Program, after: &Program, host: &Host) -> Verdict {
    let mut world = sample.world.clone();
    let expected = world.run(before)?;
    world.machine.warp_size = host.max_subgroup_size as usize;
    expected
        .is_kept_by(&world.run(after)?)
        .map_err(|problem| format!("{problem}, when\n{before}\nbecomes\n{after}"))
}

#[test]
fn the_builder_keeps_the_result() {
    RUN.check(|choices| {
        let sample = Sample::any(choices, Extras::runnable);
        let shader = finish(&mut Compiler::new(), &sample)?;
        keeps_result(&sample, &sample.plain, shader.program(), &Host::DESKTOP)
    });
}

#[test]
fn copying_through_the_builder_keeps_the_result() {
    RUN.check(|choices| {
        let (sample, mut compiler) = (Sample::any(choices, Extras::runnable), Compiler::new());
        let shader = finish(&mut compiler, &sample)?;
        let copy = compiler
            .import(shader.program())
            .map_err(|error| format!("{error} from\n{}", shader.program()))?;
        keeps_result(&sample, shader.program(), copy.program(), &Host::DESKTOP)
    });
}

#[test]
fn lowerings_keep_the_result() {
    Run { judged: 60, ..RUN }.check(|choices| {
        let host = if choices.one_in(4) { hosts::direct3d(choices) } else { hosts::vulkan(choices) };
        let stage = if choices.one_in(2) { choices.pick(&STAGES) } else { Stage::Compute };
        let mut extras = Extras { built_ins: false, ..Extras::runnable(choices) };
        // Which graphics invocations share a warp is for the host to say.
        let has_warps = host.has(Capabilities::SUBGROUPS | Capabilities::SUBGROUPS_IN_ALL_STAGES);
        extras.warps &= stage == Stage::Compute || has_warps;
        let sample = Sample::new(choices, stage, extras);
        let mut compiler = Compiler::new();
        let shader = finish(&mut compiler, &sample)?;
        let lowered =
            unless_refused(compiler.lower(&shader, &host, &PipelineState::default(), &Linkage::default()));
        let verdict =
            lowered.map_err(|problem| format!("{problem} from\n{}", shader.program())).and_then(|lowered| {
                lowered.map_or(Ok(false), |lowered| keeps_result(&sample, shader.program(), &lowered, &host))
            });
        verdict.map_err(|problem| format!("{problem}\nfor {host:?}"))
    });
}

#[test]
fn text_parses_back_to_the_same_program() {
    RUN.check(|choices| {
        let sample = Sample::any(choices, Extras::any);
        for program in [&sample.plain, finish(&mut Compiler::new(), &sample)?.program()] {
            let parsed = program.to_string().parse::<Program>();
            if parsed.as_ref() != Ok(program) {
                return Err(format!("{program}\nparses as {parsed:?}"));
            }
        }
        Ok(true)
    });
}

fn check_validity(host: fn(&mut Choices) -> Host) {
    Run { judged: 50, ..RUN }.check(|choices| {
        let (host, mut compiler) = (host(choices), Compiler::new());
        let shader = finish(&mut compiler, &Sample::any(choices, Extras::any))?;
        emits_validly(&mut compiler, &shader, &host)
    });
}

#[test]
fn spirv_is_valid() {
    check_validity(hosts::vulkan);
}

#[test]
fn dxil_is_valid() {
    check_validity(hosts::direct3d);
}

#[test]
fn linked_pipelines_are_valid_in_any_state() {
    use Stage::*;
    Run { cases: 100, choices: 100, judged: 40 }.check(|choices| {
        let host = choices.pick(&[hosts::vulkan, hosts::direct3d])(choices);
        let (state, mut compiler) = (hosts::state(choices), Compiler::new());
        let (tessellates, has_geometry) = (choices.one_in(3), choices.one_in(3));
        let stages = [
            (Vertex, true),
            (TessControl, tessellates),
            (TessEval, tessellates),
            (Geometry, has_geometry),
            (Fragment, true),
        ];
        let shader = |(stage, _)| {
            let choices = &mut Choices::seeded(choices.word().into(), choices.below(400));
            let extras = Extras { built_ins: true, textures: choices.one_in(3), ..Extras::default() };
            finish(&mut compiler, &Sample::new(choices, stage, extras))
        };
        let shaders = stages
            .into_iter()
            .filter(|&(_, is_present)| is_present)
            .map(shader)
            .collect::<Result<Vec<_>, _>>()?;
        let linked =
            compiler.link(&Vec::from_iter(&shaders), &host, &state, &mut SequentialBindings::default());
        let verdict = unless_refused(linked).and_then(|modules| {
            modules
                .iter()
                .flatten()
                .try_for_each(|module| validate(module, &host))
                .map(|()| modules.is_some())
        });
        let programs = || shaders.iter().map(|shader| format!("\n{}", shader.program())).collect::<String>();
        verdict.map_err(|problem| format!("{problem}\nfor {host:?}, {state:?} and{}", programs()))
    });
}

#[test]
fn the_validators_refuse_what_is_invalid() {
    let program = "stage fragment\nstore_depth 0.5\nreturn";
    let mut compiler = Compiler::new();
    let shader = compiler.import(&program.parse().unwrap()).unwrap();
    let [spirv, mut dxil] =
        [Host::DESKTOP, Host::D3D12].map(|host| hosts::emit(&mut compiler, &shader, &host).unwrap());
    assert_eq!(validate(&spirv, &Host::DESKTOP), Ok(()));
    assert!(validate(&spirv, &Host::BASELINE).is_err());
    assert_eq!(validate(&dxil, &Host::D3D12), Ok(()));
    dxil.words[1] ^= 1;
    assert!(validate(&dxil, &Host::D3D12).is_err());
}
