//! The DXIL back end against Microsoft's validator. The tests that execute its output are in `crates/replay`.

mod encoding;
mod flags;
mod interface;
mod operations;
mod resources;
mod stages;

use reglaze::backend::dxil::DxilError;
use reglaze::ir::Program;
use reglaze::{Compiler, Error, Host, Linkage, Module, PipelineState, SequentialBindings, Shader};
use reglaze_testkit::validator::{disassemble_dxil, validate_dxil};

/// The minor versions of the shader models that change what is emitted.
const MODELS: [u8; 5] = [0, 2, 6, 7, 8];

/// A shader with all that it is emitted for.
struct Job {
    shader: Shader,
    host: Host,
    state: PipelineState,
    linkage: Linkage,
}

impl Job {
    fn new(shader: Shader) -> Self {
        Self { shader, host: Host::d3d12(8), state: PipelineState::default(), linkage: Linkage::default() }
    }

    /// IR text without its first word and its last line, in which `;` ends a line too. `%u` and `%f` are an
    /// integer and a float that are not known when compiling.
    #[track_caller]
    fn parse(declarations: &str, body: &str) -> Self {
        let unknowns = "%row: f32x4 = constant_row [c1[0x0]]; %f: f32 = load_constant [c1[0x0]] %row
            %u: u32 = bitcast %f";
        let text = format!("stage {declarations}\n{unknowns}\n{body}\nreturn").replace(';', "\n");
        let program: Program = text.parse().unwrap_or_else(|error| panic!("{error}\n{text}"));
        Self::new(Compiler::new().import(&program).unwrap())
    }

    fn up_to(self, minor: u8) -> Self {
        Self { host: Host::d3d12(minor), ..self }
    }

    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Whatever is emitted has passed the validator.
    #[track_caller]
    fn try_emit(&self) -> Result<Output, Error> {
        let Self { shader, host, state, linkage } = self;
        let module =
            Compiler::new().emit_linked(shader, host, state, linkage, &mut SequentialBindings::default())?;
        let bytes = module.to_bytes();
        if let Err(message) = validate_dxil(&bytes) {
            panic!("{message}\n{:?}\n{}", host.target, shader.program());
        }
        Ok(Output { module, bytes })
    }

    #[track_caller]
    fn emit(&self) -> Output {
        self.try_emit()
            .unwrap_or_else(|error| panic!("{error}\n{:?}\n{}", self.host.target, self.shader.program()))
    }

    #[track_caller]
    fn emit_for_each_model(self) {
        MODELS.into_iter().fold(self, |job, minor| job.up_to(minor).with(|job| drop(job.emit())));
    }

    #[track_caller]
    fn refusal(&self) -> DxilError {
        match self.try_emit() {
            Err(Error::Dxil(error)) => error,
            Err(other) => panic!("{other}"),
            Ok(_) => panic!("not refused:\n{}", self.shader.program()),
        }
    }
}

struct Output {
    module: Module,
    bytes: Vec<u8>,
}

impl Output {
    /// The words of a part of the container.
    fn part(&self, name: &[u8; 4]) -> &[u32] {
        let words = &self.module.words;
        let mut parts = words[8..][..words[7] as usize].iter().map(|&offset| &words[offset as usize / 4..]);
        let part = parts.find(|part| part[0].to_le_bytes() == *name).unwrap();
        &part[2..][..part[1] as usize / 4]
    }

    /// The minor version of the declared shader model.
    fn model(&self) -> u8 {
        self.part(b"DXIL")[0] as u8 & 0xf
    }

    fn has_feature(&self, bit: u32) -> bool {
        self.part(b"SFI0")[bit as usize / 32] >> (bit % 32) & 1 != 0
    }

    fn text(&self) -> String {
        disassemble_dxil(&self.bytes)
    }

    /// Microsoft's disassembly of one function.
    fn function(&self, name: &str) -> String {
        let text = self.text();
        let (_, body) = text.split_once(&format!("define void @{name}()")).unwrap();
        body.split_once("\n}").unwrap().0.into()
    }
}
