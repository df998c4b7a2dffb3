//! The emulated machine's state, and the answers that reglaze gets from it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use reglaze::frontend::maxwell::module::Module;
use reglaze::ir::{
    AttributeMask, ComponentType, ConstantAddress, Handle, ImageFormat, Program, Stage, TextureType,
};
use reglaze::{Compiler, GuestState, Launch, PipelineState, PoolSizes, Shader, TextureState};

use crate::case::{Case, Format, StageName, Step, TextureKind};

/// The bits of a handle that pick a texture. The rest pick a sampler.
const TEXTURE_BITS: u32 = 20;

/// The element of the texture pool that a handle names.
pub fn texture_index(handle: u32) -> u32 {
    handle % (1 << TEXTURE_BITS)
}

/// The element of the sampler pool that a handle names.
pub fn sampler_index(handle: u32) -> u32 {
    handle >> TEXTURE_BITS
}

/// The addresses of a region of guest memory that has `size` bytes and begins with `data`.
pub fn region(start: u64, size: u32, data: &[u8]) -> Result<Range<u64>> {
    ensure!(data.len() <= size as usize, "{} bytes do not fit a region of {size}", data.len());
    Ok(start..start.checked_add(size.into()).context("the region leaves the address space")?)
}

/// The guest's registers and constants: all that a compilation can depend on.
#[derive(Clone, Default)]
pub struct Machine {
    /// The shader that is bound to each stage.
    pub shaders: BTreeMap<Stage, Source>,
    /// A second vertex program, which runs before the bound one.
    pub vertex_a: Option<Source>,
    /// The fixed-function state. A draw fills in the part that follows from its own arguments.
    pub state: PipelineState,
    /// Each constant buffer, up to the last byte that was written.
    constants: [[Vec<u8>; ConstantAddress::SLOTS]; 6],
    textures: BTreeMap<u32, TextureState>,
}

/// Where a stage's code comes from.
#[derive(Clone, Debug)]
pub enum Source {
    /// Maxwell code.
    Guest(GuestProgram),
    /// IR from another front end.
    Built(Box<Program>),
}

impl Source {
    /// The stage that it is for.
    pub fn stage(&self) -> Stage {
        match self {
            Self::Guest(program) => program.stage,
            Self::Built(program) => program.layout().stage,
        }
    }
}

impl Machine {
    /// The machine with a case's shaders bound, before its first step.
    pub fn for_case(set: &Path, case: &Case) -> Result<Self> {
        let mut machine = Self::default();
        for (&name, path) in &case.shaders {
            let stage = machine.load_module(&set.join(path))?;
            ensure!(stage == name.into(), "{} is a {stage:?} shader, bound as {name:?}", path.display());
        }
        Ok(machine)
    }

    /// Binds the program of a `.dksh` file with the state that it carries, and returns its stage.
    pub fn load_module(&mut self, path: &Path) -> Result<Stage> {
        let file = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let module = Module::parse(&file).with_context(|| path.display().to_string())?;
        self.write_constants(module.stage, Module::CONSTANT_SLOT.into(), 0, module.constants)?;
        self.state.tessellation = module.tessellation.unwrap_or(self.state.tessellation);
        self.state.early_depth |= module.early_tests;
        self.state.negative_depth_range = true;
        let launch = module.launch.unwrap_or_default();
        let program = GuestProgram { launch, ..GuestProgram::new(module.stage, module.code.to_vec()) };
        self.shaders.insert(module.stage, Source::Guest(program));
        Ok(module.stage)
    }

    /// Takes in what a step does to the registers and constants.
    pub fn apply(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Constants { stage, slot, offset, hex } => {
                self.write_constants((*stage).into(), *slot, *offset, &hex.0)?
            }
            Step::Texture(texture) => {
                self.describe_texture(texture.handle, texture.kind.into(), texture.format)
            }
            Step::Draw(draw) => draw.describe(&mut self.state),
            _ => {}
        }
        Ok(())
    }

    /// Writes into a constant buffer.
    pub fn write_constants(&mut self, stage: Stage, slot: u32, offset: u32, bytes: &[u8]) -> Result<()> {
        let (slot, start, end) = (slot as usize, offset as usize, offset as usize + bytes.len());
        ensure!(slot < ConstantAddress::SLOTS, "there is no constant slot {slot}");
        ensure!(end <= ConstantAddress::BUFFER_SIZE as usize, "a constant buffer has no byte {}", end - 1);
        let buffer = &mut self.constants[stage as usize][slot];
        buffer.resize(buffer.len().max(end.next_multiple_of(4)), 0);
        buffer[start..end].copy_from_slice(bytes);
        Ok(())
    }

    /// The start of a constant buffer. The rest is zero.
    pub fn constants(&self, stage: Stage, slot: u8) -> &[u8] {
        self.constants[stage as usize].get(usize::from(slot)).map_or(&[], Vec::as_slice)
    }

    /// One word of a constant buffer.
    pub fn constant_word(&self, stage: Stage, address: ConstantAddress) -> u32 {
        let bytes = self.constants(stage, address.slot).get(address.offset.into()..);
        bytes.and_then(<[u8]>::first_chunk).copied().map_or(0, u32::from_le_bytes)
    }

    /// Notes what the descriptor of a texture says.
    pub fn describe_texture(&mut self, handle: u32, ty: TextureType, format: Format) {
        let state =
            TextureState { ty: Some(ty), component: format.component(), format: format.storage_format() };
        self.textures.insert(handle, state);
    }

    /// Translates the shader that is bound to `stage`.
    pub fn translate(&self, compiler: &mut Compiler, stage: Stage) -> Result<Shader> {
        let shader =
            self.translate_source(compiler, self.shaders.get(&stage).context("no shader is bound")?)?;
        let Some(first) = self.vertex_a.as_ref().filter(|_| stage == Stage::Vertex) else {
            return Ok(shader);
        };
        let first = self.translate_source(compiler, first)?;
        Ok(compiler.merge_vertex_shaders(&first, &shader)?)
    }

    /// The Maxwell program that is bound to `stage`, as reglaze sees it.
    pub fn guest(&self, stage: Stage) -> Option<impl GuestState> {
        match self.shaders.get(&stage)? {
            Source::Guest(program) => Some(Guest { machine: self, program }),
            Source::Built(_) => None,
        }
    }

    fn translate_source(&self, compiler: &mut Compiler, source: &Source) -> reglaze::Result<Shader> {
        match source {
            Source::Guest(program) => {
                compiler.translate(program.stage, &mut Guest { machine: self, program })
            }
            Source::Built(program) => compiler.import(program),
        }
    }
}

/// A Maxwell program, with the registers that describe it.
#[derive(Clone, Debug)]
pub struct GuestProgram {
    /// The stage that it is bound to.
    pub stage: Stage,
    /// Its header, outside compute, and its instructions.
    pub code: Vec<u8>,
    /// How a compute program is launched.
    pub launch: Launch,
    /// The attributes that a passthrough geometry program hands on.
    pub passthrough: AttributeMask,
    /// The constant slot that holds the handles of bound textures.
    pub handle_slot: u8,
}

impl GuestProgram {
    /// A program with the default launch, which passes everything through if its header says so.
    pub fn new(stage: Stage, code: Vec<u8>) -> Self {
        Self { stage, code, launch: Launch::default(), passthrough: AttributeMask::ALL, handle_slot: 0 }
    }
}

struct Guest<'a> {
    machine: &'a Machine,
    program: &'a GuestProgram,
}

impl GuestState for Guest<'_> {
    fn read_code(&mut self, offset: usize, buffer: &mut [u8]) -> usize {
        self.program.code.as_slice().read_code(offset, buffer)
    }

    fn constant_word(&mut self, address: ConstantAddress) -> Option<u32> {
        Some(self.machine.constant_word(self.program.stage, address))
    }

    fn constant_buffer_size(&mut self, slot: u8) -> Option<u32> {
        let written = self.machine.constants(self.program.stage, slot).len();
        (written > 0).then_some(written as u32)
    }

    fn texture_handle_slot(&mut self) -> u8 {
        self.program.handle_slot
    }

    fn texture(&mut self, handle: &Handle) -> Option<TextureState> {
        let handle = handle.read(0, |address| self.machine.constant_word(self.program.stage, address));
        self.machine.textures.get(&handle).copied()
    }

    fn pool_sizes(&mut self) -> PoolSizes {
        let length =
            |index: fn(u32) -> u32| self.machine.textures.keys().map(|&h| index(h) + 1).max().unwrap_or(1);
        PoolSizes { textures: length(texture_index), samplers: length(sampler_index), ..PoolSizes::default() }
    }

    fn launch(&mut self) -> Launch {
        self.program.launch
    }

    fn passthrough(&mut self) -> AttributeMask {
        self.program.passthrough
    }
}

impl From<StageName> for Stage {
    fn from(name: StageName) -> Self {
        match name {
            StageName::Vertex => Self::Vertex,
            StageName::TessControl => Self::TessControl,
            StageName::TessEval => Self::TessEval,
            StageName::Geometry => Self::Geometry,
            StageName::Fragment => Self::Fragment,
            StageName::Compute => Self::Compute,
        }
    }
}

impl From<TextureKind> for TextureType {
    fn from(kind: TextureKind) -> Self {
        match kind {
            TextureKind::D1 => Self::D1,
            TextureKind::D1Array => Self::D1Array,
            TextureKind::D2 => Self::D2,
            TextureKind::D2Array => Self::D2Array,
            TextureKind::D2Rect => Self::D2Rect,
            TextureKind::D3 => Self::D3,
            TextureKind::Cube => Self::Cube,
            TextureKind::CubeArray => Self::CubeArray,
            TextureKind::Buffer => Self::Buffer,
        }
    }
}

impl Format {
    /// How a shader sees the components.
    pub fn component(self) -> ComponentType {
        match self {
            Self::Rgba8 | Self::Rgba32f | Self::R32f | Self::D32f => ComponentType::Float,
            Self::Rgba32u | Self::R32u => ComponentType::Unsigned,
            Self::Rgba32i | Self::R32i => ComponentType::Signed,
        }
    }

    fn storage_format(self) -> Option<ImageFormat> {
        Some(match self {
            Self::Rgba8 => ImageFormat::Rgba8Unorm,
            Self::Rgba32f => ImageFormat::Rgba32Float,
            Self::Rgba32u => ImageFormat::Rgba32Uint,
            Self::Rgba32i => ImageFormat::Rgba32Sint,
            Self::R32f => ImageFormat::R32Float,
            Self::R32u => ImageFormat::R32Uint,
            Self::R32i => ImageFormat::R32Sint,
            Self::D32f => return None,
        })
    }
}
