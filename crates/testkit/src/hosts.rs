//! Random hosts, and what counts as a proper refusal.

use reglaze::{
    Capabilities, Compiler, Error, Host, Module, PipelineState, Quirks, SequentialBindings, Shader, Target,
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
