//! Compiles one pipeline as an emulator would, and notes what became of each program.

use std::time::{Duration, Instant};

use reglaze::{Compiler, Error, Host, Module, PipelineState, SequentialBindings, Shader, Stage};
use reglaze_cli::guest::{Pipeline, Role};

/// What became of one pipeline.
pub struct Trial {
    /// One for each guest program.
    pub outcomes: Vec<Outcome>,
    /// The stages that compiled.
    pub modules: Vec<Module>,
    /// The time from guest code to modules.
    pub time: Duration,
}

/// What became of one guest program.
pub struct Outcome {
    pub role: Role,
    /// The time of its translation.
    pub time: Duration,
    /// Its bytes, as far as it reaches. 0 if it was not translated.
    pub code_size: usize,
    /// Whether a default stood in for an answer that the cache lacks.
    pub assumed: bool,
    pub error: Option<Error>,
}

impl Trial {
    pub fn run(
        compiler: &mut Compiler,
        pipeline: &Pipeline,
        host: &Host,
        bindings: SequentialBindings,
    ) -> Self {
        let start = Instant::now();
        let mut trial = Self { outcomes: Vec::new(), modules: Vec::new(), time: Duration::ZERO };
        let shaders = trial.translate(compiler, pipeline);
        trial.emit(compiler, &shaders, host, &pipeline.state, bindings);
        trial.time = start.elapsed();
        trial
    }

    /// One shader for each stage that could be translated.
    fn translate(&mut self, compiler: &mut Compiler, pipeline: &Pipeline) -> Vec<Shader> {
        let mut shaders = Vec::with_capacity(pipeline.programs.len());
        for guest in &pipeline.programs {
            let (start, mut state) = (Instant::now(), guest.state());
            let shader = compiler.translate(guest.role.stage(), &mut state);
            self.outcomes.push(Outcome {
                role: guest.role,
                time: start.elapsed(),
                code_size: shader.as_ref().map_or(0, Shader::code_size),
                assumed: state.assumed,
                error: shader.as_ref().err().cloned(),
            });
            shaders.extend(shader);
        }
        if let [a, b, ..] = &shaders[..]
            && b.info().stage == Stage::Vertex
        {
            let merged = compiler.merge_vertex_shaders(a, b).inspect_err(|error| self.fail(a, error));
            shaders.splice(..2, merged);
        }
        shaders
    }

    fn emit(
        &mut self,
        compiler: &mut Compiler,
        shaders: &[Shader],
        host: &Host,
        state: &PipelineState,
        bindings: SequentialBindings,
    ) {
        let mut link_error = None;
        if self.outcomes.iter().all(|outcome| outcome.error.is_none()) {
            match compiler.link(&Vec::from_iter(shaders), host, state, &mut { bindings }) {
                Ok(modules) => return self.modules = modules,
                Err(error) => link_error = Some(error),
            }
        }
        // On its own, each stage shows whether it is the one at fault.
        for shader in shaders {
            match compiler.emit(shader, host, state, &mut { bindings }) {
                Ok(module) => self.modules.push(module),
                Err(error) => self.fail(shader, &error),
            }
        }
        if let Some(error) = link_error.filter(|_| self.modules.len() == shaders.len()) {
            self.modules.clear();
            shaders.iter().for_each(|shader| self.fail(shader, &error));
        }
    }

    /// Both programs of a vertex stage fail together.
    fn fail(&mut self, shader: &Shader, error: &Error) {
        for outcome in self.outcomes.iter_mut().filter(|outcome| outcome.role.stage() == shader.info().stage)
        {
            outcome.error.get_or_insert_with(|| error.clone());
        }
    }
}
