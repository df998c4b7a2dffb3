//! What every fuzz target does with a shader once it has one.

use reglaze::{Compiler, Error, Host, PipelineState, SequentialBindings, Shader};

/// Emits `shader` for both targets. Any step may refuse it, but none may panic or break the IR's rules.
pub fn compile(compiler: &mut Compiler, shader: Result<Shader, Error>, state: &PipelineState) {
    let Some(shader) = unless_refused(shader) else { return };
    for host in [Host::DESKTOP, Host::BASELINE, Host::D3D12] {
        unless_refused(compiler.emit(&shader, &host, state, &mut SequentialBindings::default()));
    }
}

fn unless_refused<T>(result: Result<T, Error>) -> Option<T> {
    assert!(!matches!(result, Err(Error::Build(_) | Error::InvalidProgram(_))), "{:?}", result.err());
    result.ok()
}
