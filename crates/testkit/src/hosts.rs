//! Random hosts and pipeline state, and what counts as a proper refusal.

use reglaze::ir::{Attribute, ComponentType, Relation};
use reglaze::{
    AlphaTest, AttributeType, Capabilities, Compiler, Domain, Error, FeedbackBuffer, Host, InputTopology,
    Module, PipelineState, Quirks, SequentialBindings, Shader, Spacing, Target, Tessellation,
};

use crate::Choices;
use crate::property::Verdict;
use crate::validator::validate;

/// A Vulkan preset, or a host that may lack any capability, and has any version, quirks and subgroup size.
pub fn vulkan(choices: &mut Choices) -> Host {
    let mut host = choices.pick(&[Host::DESKTOP, Host::DESKTOP, Host::BASELINE, Host::MOBILE]);
    if host == Host::DESKTOP && choices.one_in(2) {
        host.target = Target::Spirv { minor: choices.pick(&[6, 5, 4, 3]) };
        let lacking = Capabilities::from_bits_truncate(choices.long() & choices.long());
        host.capabilities -= lacking - Capabilities::GEOMETRY;
        host.quirks = Quirks::from_bits_truncate(choices.word() & choices.word());
        host.min_subgroup_size = choices.pick(&[32, 32, 64, 8]);
        host.max_subgroup_size = host.min_subgroup_size;
    }
    host
}

/// A Direct3D 12 host of any shader model, that may lack the optional types.
pub fn direct3d(choices: &mut Choices) -> Host {
    let mut host = Host::D3D12;
    if choices.one_in(2) {
        host.target = Target::Dxil { max_minor: choices.pick(&[8, 6, 2, 0]) };
        let optional = Capabilities::FLOAT16 | Capabilities::INT16 | Capabilities::INT64;
        host.capabilities -= Capabilities::from_bits_truncate(choices.long()) & optional;
    }
    host
}

/// A state in which each field may differ from the default.
pub fn state(choices: &mut Choices) -> PipelineState {
    use AttributeType::*;
    use InputTopology::*;
    let mut state = PipelineState::default();
    state.attribute_types[..4]
        .fill_with(|| choices.pick(&[Float, Signed, Unsigned, SignedScaled, UnsignedScaled, Disabled]));
    state.target_types[..4]
        .fill_with(|| choices.pick(&[ComponentType::Float, ComponentType::Signed, ComponentType::Unsigned]));
    state.input_topology = choices.pick(&[Triangles, Points, Lines, LinesAdjacency, TrianglesAdjacency]);
    state.patch_vertices = choices.pick(&[0, 1, 3, 32]);
    state.tessellation = Tessellation {
        domain: choices.pick(&[Domain::Triangles, Domain::Quads, Domain::Isolines]),
        spacing: choices.pick(&[Spacing::Equal, Spacing::FractionalOdd, Spacing::FractionalEven]),
        clockwise: choices.one_in(2),
        point_mode: choices.one_in(4),
    };
    state.point_size = choices.one_in(4).then_some(2.0);
    let relation = Relation::from_bits_truncate(choices.word() as u8);
    state.alpha_test = choices.one_in(4).then_some(AlphaTest { relation, reference: 0.5 });
    if choices.one_in(4) {
        let words = [
            Attribute::Position(0),
            Attribute::Generic(0, 1),
            Attribute::Generic(9, 0),
            Attribute::PointSize,
        ];
        let words = words.into_iter().filter(|_| choices.one_in(2)).map(Attribute::word).collect();
        state.transform_feedback.push(FeedbackBuffer { buffer: 1, stream: 0, stride: 16, words });
    }
    [
        state.negative_depth_range,
        state.viewport_transform_off,
        state.flip_y,
        state.dither_alpha_to_coverage,
        state.quads_as_triangles,
        state.y_negate,
        state.early_depth,
        state.dual_source_blend,
        state.resolution_scaling,
    ] = std::array::from_fn(|_| choices.one_in(4));
    state
}

/// Whether `error` blames the input or the host, instead of showing a fault of the compiler.
pub fn is_refusal(error: &Error) -> bool {
    !matches!(error, Error::Build(_) | Error::InvalidProgram(_))
}

/// `None` for a refusal. Any other error is passed on.
pub fn unless_refused<T>(result: Result<T, Error>) -> Result<Option<T>, String> {
    match result {
        Err(error) if !is_refusal(&error) => Err(format!("internal error: {error}")),
        result => Ok(result.ok()),
    }
}

/// Emits `shader` with the default state and bindings.
pub fn emit(compiler: &mut Compiler, shader: &Shader, host: &Host) -> Result<Module, Error> {
    compiler.emit(shader, host, &PipelineState::default(), &mut SequentialBindings::default())
}

/// Checks that `shader` is either refused or emitted as a valid module.
pub fn emits_validly(compiler: &mut Compiler, shader: &Shader, host: &Host) -> Verdict {
    let verdict = unless_refused(emit(compiler, shader, host))
        .and_then(|module| module.map_or(Ok(false), |module| validate(&module, host).map(|()| true)));
    verdict.map_err(|problem| format!("{problem}\nfor {host:?} and\n{}", shader.program()))
}
