//! Translating, emitting and linking.

use std::ffi::c_char;

use reglaze::{Linkage, Shader, Stage};
use smallvec::SmallVec;

use crate::bindings::{Model, ReglazeBindings};
use crate::boundary::{Failure, Output, ReglazeCompiler, ReglazeStatus, Result, array, call, give, required};
use crate::guest::{Guest, ReglazeGuest};
use crate::host::ReglazeHost;
use crate::module::{Owner, ReglazeModule};
use crate::numbers::{Numbered, ReglazeStage};
use crate::pipeline::{ReglazeLinkage, ReglazePipelineState};

/// The most modules that one pipeline has.
pub const REGLAZE_MAX_MODULES: usize = 5;

/// A translated program. It suits any host and pipeline.
#[derive(Debug)]
pub struct ReglazeShader(pub(crate) Shader);

/// The modules of one pipeline, in the order in which they run. Free each one.
#[repr(C)]
#[derive(Debug, Default)]
pub struct ReglazePipeline {
    /// The modules. Those past `count` are null.
    pub modules: [*mut ReglazeModule; REGLAZE_MAX_MODULES],
    /// Their number.
    pub count: usize,
}

/// The library's version, which `REGLAZE_VERSION` gives for the header.
#[unsafe(no_mangle)]
pub extern "C" fn reglaze_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Translates the Maxwell program of `guest`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn reglaze_translate(
    compiler: Option<&mut ReglazeCompiler>,
    stage: ReglazeStage,
    guest: Option<&ReglazeGuest>,
    shader: *mut *mut ReglazeShader,
) -> ReglazeStatus {
    unsafe { Output::new(shader) }.fill("shader", compiler, |compiler| {
        let stage = Stage::from_number(stage)?;
        let shader = unsafe { Guest::with(guest, |guest| Ok(compiler.translate(stage, guest)?)) }?;
        Ok(give(ReglazeShader(shader)))
    })
}

/// Joins the two programs of a vertex stage, VertexA and VertexB, into one shader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn reglaze_merge_vertex_shaders(
    compiler: Option<&mut ReglazeCompiler>,
    a: Option<&ReglazeShader>,
    b: Option<&ReglazeShader>,
    shader: *mut *mut ReglazeShader,
) -> ReglazeStatus {
    unsafe { Output::new(shader) }.fill("shader", compiler, |compiler| {
        let (a, b) = (required(a, "a")?, required(b, "b")?);
        Ok(give(ReglazeShader(compiler.merge_vertex_shaders(&a.0, &b.0)?)))
    })
}

/// Makes a geometry shader that hands on all that it is passed: the stage that `reglaze_link` adds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn reglaze_passthrough_shader(
    compiler: Option<&mut ReglazeCompiler>,
    shader: *mut *mut ReglazeShader,
) -> ReglazeStatus {
    unsafe { Output::new(shader) }
        .fill("shader", compiler, |compiler| Ok(give(ReglazeShader(compiler.passthrough_shader()?))))
}

/// The bytes of guest code up to the furthest instruction that the shader can reach, header included.
#[unsafe(no_mangle)]
pub extern "C" fn reglaze_shader_code_size(shader: Option<&ReglazeShader>) -> usize {
    shader.map_or(0, |shader| shader.0.code_size())
}

/// Frees a shader. Its modules stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn reglaze_shader_free(shader: Option<Box<ReglazeShader>>) {
    drop(shader);
}

/// Emits one stage. `state`, `linkage` and `bindings` may be null, for the default state, a stage on its own, and
/// numbers from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn reglaze_emit(
    compiler: Option<&mut ReglazeCompiler>,
    shader: Option<&ReglazeShader>,
    host: Option<&ReglazeHost>,
    state: Option<&ReglazePipelineState>,
    linkage: Option<&ReglazeLinkage>,
    bindings: Option<&mut ReglazeBindings>,
    module: *mut *mut ReglazeModule,
) -> ReglazeStatus {
    unsafe { Output::new(module) }.fill("module", compiler, |compiler| {
        let shader = &required(shader, "shader")?.0;
        let (host, state) = (required(host, "host")?.get()?, unsafe { ReglazePipelineState::get(state) }?);
        let linkage = linkage.map_or_else(Linkage::default, Linkage::from);
        let mut fallback = ReglazeBindings::default();
        let mut bindings = unsafe { Model::new(bindings.unwrap_or(&mut fallback)) };
        let module = compiler.emit_linked(shader, &host, &state, &linkage, &mut bindings)?;
        Ok(Owner::new(module, &host)?.give())
    })
}

/// Emits the `count` stages of one pipeline, given in the order in which they run. Each passes on only what the
/// next one reads. A geometry stage is added where the host needs one, so go by each module's `info.stage`.
/// `state` and `bindings` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn reglaze_link(
    compiler: Option<&mut ReglazeCompiler>,
    shaders: *const *const ReglazeShader,
    count: usize,
    host: Option<&ReglazeHost>,
    state: Option<&ReglazePipelineState>,
    bindings: Option<&mut ReglazeBindings>,
    pipeline: Option<&mut std::mem::MaybeUninit<ReglazePipeline>>,
) -> ReglazeStatus {
    let pipeline = pipeline.map(|place| place.write(ReglazePipeline::default()));
    call(compiler, |compiler| {
        let pipeline = required(pipeline, "pipeline")?;
        if count > REGLAZE_MAX_MODULES {
            return Err(Failure::argument(format!("a pipeline can't have {count} stages")));
        }
        let shaders = unsafe { array(shaders, count, "shaders") }?.iter();
        let shaders = shaders.map(|shader| Ok(&required(unsafe { shader.as_ref() }, "shaders[i]")?.0));
        let shaders = shaders.collect::<Result<SmallVec<[_; REGLAZE_MAX_MODULES]>>>()?;
        let (host, state) = (required(host, "host")?.get()?, unsafe { ReglazePipelineState::get(state) }?);
        let mut fallback = ReglazeBindings::default();
        let mut bindings = unsafe { Model::new(bindings.unwrap_or(&mut fallback)) };
        let modules = compiler.link(&shaders, &host, &state, &mut bindings)?;
        let modules = modules.into_iter().map(|module| Owner::new(module, &host));
        let modules = modules.collect::<Result<SmallVec<[_; REGLAZE_MAX_MODULES]>>>()?;
        for (place, module) in pipeline.modules.iter_mut().zip(modules) {
            *place = module.give();
            pipeline.count += 1;
        }
        Ok(())
    })
}
