//! The renderer: it compiles the bound shaders with reglaze when a draw or a dispatch needs them.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use ash::vk;
use reglaze::ir::{Attribute, Source, Stage, TextureType};
use reglaze::{Bindings, Capabilities, Compiler, Module, ScaleFlag, SequentialBindings, Shader, draw_value};

use crate::bind::{Binder, stage_flag};
use crate::case::{self, Draw, Format, Topology};
use crate::memory::Memory;
use crate::textures::{Texture, new_target};
use crate::vulkan::{
    Bound, Buffer, DrawCall, Image, Pipeline, PipelineDescription, RasterState, ShaderModule,
};
use crate::{Gpu, Machine};

/// One stage of the last pipeline.
pub struct CompiledStage {
    /// What reglaze emitted.
    pub module: Module,
    /// What the driver got: the same module, or the translation of a DXIL container.
    pub spirv: Vec<u32>,
}

/// The guest's state, the device's copy of its resources, and the pipelines that it has used.
pub struct Renderer {
    /// The guest's registers and constants.
    pub machine: Machine,
    /// Makes the binding model of one pipeline.
    pub bindings: fn() -> Box<dyn Bindings>,
    /// The values that shaders read at draw time. A draw fills in those that follow from its own arguments.
    pub draw_values: [u32; draw_value::COUNT as usize],
    /// The handles of the textures that are larger than the guest believes, by the draw values' resolution scale.
    pub scaled: BTreeSet<u32>,
    /// The translations for the last draw or dispatch.
    pub shaders: Vec<Shader>,
    /// The stages of the last draw or dispatch, also if it failed after they were compiled.
    pub compiled: Vec<CompiledStage>,
    gpu: Gpu,
    compiler: Compiler,
    pipelines: Pipelines,
    memory: Memory,
    textures: BTreeMap<u32, Texture>,
    /// The colour targets, then any depth target.
    targets: Vec<Rc<Image>>,
    feedback: Vec<Rc<Buffer>>,
}

impl Renderer {
    /// A renderer with no memory, textures or targets.
    pub fn new(gpu: &Gpu, machine: Machine) -> Self {
        let mut draw_values = [0; draw_value::COUNT as usize];
        draw_values[draw_value::RESOLUTION_SCALE as usize] = 1f32.to_bits();
        draw_values[draw_value::TARGET_SCALE as usize] = 1f32.to_bits();
        Self {
            machine,
            bindings: || Box::new(SequentialBindings::default()),
            draw_values,
            scaled: BTreeSet::new(),
            shaders: Vec::new(),
            compiled: Vec::new(),
            gpu: gpu.clone(),
            compiler: Compiler::new(),
            pipelines: Pipelines::default(),
            memory: Memory::default(),
            textures: BTreeMap::new(),
            targets: Vec::new(),
            feedback: Vec::new(),
        }
    }

    /// Runs the compute shader.
    pub fn dispatch(&mut self, groups: [u32; 3]) -> Result<()> {
        ensure!(self.machine.shaders.contains_key(&Stage::Compute), "a dispatch needs a compute shader");
        self.compile(|stage| stage == Stage::Compute)?;
        self.update_scale_flags()?;
        let (description, bound) = self.bind(None)?;
        self.pipelines.get(&self.gpu, description)?.dispatch(&bound, groups)
    }

    /// Draws into the targets.
    pub fn draw(&mut self, draw: &Draw) -> Result<()> {
        let bound = |stage| self.machine.shaders.contains_key(&stage);
        ensure!(bound(Stage::Vertex), "a draw needs a vertex shader");
        let tessellation =
            [bound(Stage::TessControl), bound(Stage::TessEval), (1..=32).contains(&draw.patch_vertices)];
        match draw.topology {
            Topology::Patches => {
                ensure!(tessellation == [true; 3], "patches need a size and both tessellation stages")
            }
            _ => ensure!(tessellation[..2] == [false; 2], "tessellation needs patches"),
        }
        draw.describe(&mut self.machine.state);
        self.compile(|stage| stage != Stage::Compute)?;
        self.update_draw_values(draw)?;
        self.update_scale_flags()?;

        // The vertex shader's record says which attributes are worth supplying.
        let loads = self.compiled[0].module.info.loads;
        let read = |location: u32| loads.components(Attribute::Generic(location as u8, 0)) != 0;
        let attributes: Vec<_> =
            draw.attributes.iter().filter(|attribute| read(attribute.location)).collect();
        let layouts = attributes.iter().map(|attribute| attribute.layout()).collect::<Result<_>>()?;
        let buffers = attributes.iter().map(|attribute| Buffer::new(&self.gpu.device, 0, &attribute.hex.0));
        let vertex_buffers = buffers.collect::<Result<Vec<_>>>()?;

        let raster = self.raster_state(draw, layouts);
        let (description, bound) = self.bind(Some(raster))?;
        let call = DrawCall {
            targets: &self.targets,
            vertex_buffers: &vertex_buffers,
            feedback_buffers: &self.feedback,
            vertices: draw.first..draw.first.saturating_add(draw.count),
            instances: draw.first_instance..draw.first_instance.saturating_add(draw.instances),
        };
        self.pipelines.get(&self.gpu, description)?.draw(&bound, &call)
    }

    /// Compiles the bound shaders of the stages that `wanted` picks.
    ///
    /// An emulator would keep each [`Shader`] and each pipeline, and come here only when its caches miss.
    fn compile(&mut self, wanted: fn(Stage) -> bool) -> Result<()> {
        self.compiled.clear();
        self.shaders.clear();
        for &stage in self.machine.shaders.keys().filter(|&&stage| wanted(stage)) {
            let shader = self.machine.translate(&mut self.compiler, stage);
            self.shaders.push(shader.with_context(|| format!("reglaze refuses the {stage:?} shader"))?);
        }
        let shaders: Vec<&Shader> = self.shaders.iter().collect();
        let state = &self.machine.state;
        let modules = self.compiler.link(&shaders, self.gpu.host(), state, &mut *(self.bindings)());
        let modules = modules.context("reglaze cannot emit the pipeline")?;
        self.compiled
            .extend(modules.into_iter().map(|module| CompiledStage { spirv: module.words.clone(), module }));

        #[cfg(feature = "run-dxil")]
        if self.gpu.host().is_direct3d() {
            crate::dxil::translate(&mut self.compiled, state)?;
        }
        Ok(())
    }

    /// Finds what the compiled stages read.
    fn bind(&self, raster: Option<RasterState>) -> Result<(PipelineDescription, Bound)> {
        let (mut modules, mut bound) = (Vec::new(), Bound::default());
        for CompiledStage { module, spirv } in &self.compiled {
            let binder = Binder {
                device: &self.gpu.device,
                host: self.gpu.host(),
                machine: &self.machine,
                memory: &self.memory,
                textures: &self.textures,
                draw_values: bytemuck::cast_slice(&self.draw_values),
                info: &module.info,
            };
            binder.bind(&module.bindings, &mut bound).with_context(|| format!("{:?}", module.info.stage))?;
            modules.push(ShaderModule { stage: stage_flag(module.info.stage), words: spirv.clone() });
        }
        let slots = bound.descriptors.iter().map(|&(slot, _)| slot).collect();
        let push_constant_size = bound.push_constants.len() as u32;
        Ok((PipelineDescription { modules, slots, push_constant_size, raster }, bound))
    }

    fn update_draw_values(&mut self, draw: &Draw) -> Result<()> {
        let size = self.targets.first().context("a draw needs a target")?.description.extent;
        let scale = f32::from_bits(self.draw_values[draw_value::TARGET_SCALE as usize]);
        for (word, value) in [
            (draw_value::RENDER_AREA, (size.width as f32 / scale).to_bits()),
            (draw_value::RENDER_AREA + 1, (size.height as f32 / scale).to_bits()),
            (draw_value::BASE_VERTEX, draw.first),
            (draw_value::BASE_INSTANCE, draw.first_instance),
        ] {
            self.draw_values[word as usize] = value;
        }
        Ok(())
    }

    fn update_scale_flags(&mut self) -> Result<()> {
        self.draw_values[draw_value::SCALE_FLAGS as usize..].fill(0);
        for CompiledStage { module, .. } in &self.compiled {
            let word = |address| self.machine.constant_word(module.info.stage, address);
            // The elements of a pool may be any texture.
            let is_scaled = |source: &Source, element| match source.handle(element, word) {
                Some(handle) => self.scaled.contains(&handle),
                None => !self.scaled.is_empty(),
            };
            for ScaleFlag { source, word, first_bit } in &module.scaling.flags {
                for element in (0..source.count()).filter(|&element| is_scaled(source, element)) {
                    self.draw_values[usize::from(*word)] |= 1 << (u32::from(*first_bit) + element);
                }
            }
            // An emulator would go back to the guest's size here.
            for source in &module.scaling.unscaled {
                let any_scaled = (0..source.count()).any(|element| is_scaled(source, element));
                ensure!(!any_scaled, "a scaled texture is used in a way that needs the guest's size");
            }
        }
        Ok(())
    }

    fn raster_state(&self, draw: &Draw, attributes: Vec<(u32, vk::Format, u32)>) -> RasterState {
        let state = &self.machine.state;
        let written = self.compiled.last().map(|stage| stage.module.info.stores_color).unwrap_or_default();
        let color_targets =
            self.targets.iter().map(|target| target.description).filter(|target| !target.is_depth());
        let masks = written.map(|components| vk::ColorComponentFlags::from_raw(components.into()));
        let colors: Vec<_> = color_targets.map(|target| target.format).zip(masks).collect();
        RasterState {
            attributes,
            topology: draw.topology.into(),
            patch_vertices: draw.patch_vertices,
            domain_origin: match self.gpu.host().is_direct3d() {
                true => vk::TessellationDomainOrigin::UPPER_LEFT,
                false => vk::TessellationDomainOrigin::LOWER_LEFT,
            },
            negative_depth: state.negative_depth_range
                && self.gpu.host().has(Capabilities::NEGATIVE_DEPTH_RANGE),
            depth: colors.len() < self.targets.len(),
            colors,
            samples: self.targets[0].description.samples,
            dual_source: state.dual_source_blend,
        }
    }
}

/// The guest's resources.
impl Renderer {
    /// Creates a region of guest memory that begins with `data`, in place of any that it overlaps.
    pub fn map_memory(&mut self, address: u64, size: u32, data: &[u8]) -> Result<()> {
        self.memory.map(&self.gpu.device, address, size, data)
    }

    /// Creates a region that holds `data` wherever the device puts it, and returns its address.
    ///
    /// A host with [`Capabilities::DEVICE_ADDRESSES`] can follow pointers only into such regions.
    pub fn allocate_memory(&mut self, data: &[u8]) -> Result<u64> {
        self.memory.allocate(&self.gpu.device, data)
    }

    /// The bytes from `address` to the end of its region.
    pub fn read_memory(&self, address: u64) -> Result<Vec<u8>> {
        self.memory.read(address)
    }

    /// Creates or replaces a texture.
    pub fn set_texture(&mut self, texture: &case::Texture) -> Result<()> {
        let uploaded = Texture::new(&self.gpu.device, texture);
        self.textures
            .insert(texture.handle, uploaded.with_context(|| format!("texture {}", texture.handle))?);
        self.machine.describe_texture(texture.handle, texture.kind.into(), texture.format);
        Ok(())
    }

    /// Makes a target, which has this format, the texture with this handle and type.
    pub fn set_texture_to_target(
        &mut self,
        handle: u32,
        ty: TextureType,
        format: Format,
        target: usize,
    ) -> Result<()> {
        self.textures.insert(handle, Texture::of_target(self.target(target)?));
        self.machine.describe_texture(handle, ty, format);
        Ok(())
    }

    /// The texels of a texture's level 0.
    pub fn read_texture(&self, handle: u32) -> Result<Vec<u8>> {
        self.textures.get(&handle).with_context(|| format!("there is no texture {handle}"))?.read()
    }

    /// Creates targets of zeros with this width, height and number of layers. A depth target comes last.
    pub fn set_targets(&mut self, size: [u32; 3], samples: u32, formats: &[Format]) -> Result<()> {
        let target = |&format| new_target(&self.gpu.device, format, size, samples);
        self.targets = formats.iter().map(target).collect::<Result<_>>()?;
        for (ty, format) in self.machine.state.target_types.iter_mut().zip(formats) {
            *ty = format.component();
        }
        Ok(())
    }

    /// Fills a target with a colour, or with the first component as its depth.
    pub fn clear(&self, target: usize, color: [f32; 4]) -> Result<()> {
        self.target(target)?.clear(color)
    }

    /// A target's texels, layer after layer.
    pub fn read_target(&self, target: usize) -> Result<Vec<u8>> {
        self.target(target)?.read()
    }

    fn target(&self, index: usize) -> Result<&Rc<Image>> {
        self.targets.get(index).context("there is no target")
    }

    /// Adds the next buffer of transform feedback. Each draw fills it from the start.
    pub fn add_feedback_buffer(&mut self, size: usize) -> Result<()> {
        self.feedback.push(Buffer::new(&self.gpu.device, size, &[])?);
        Ok(())
    }

    /// What a buffer of transform feedback holds.
    pub fn read_feedback(&self, buffer: usize) -> Result<Vec<u8>> {
        Ok(self.feedback.get(buffer).context("there is no such feedback buffer")?.read())
    }
}

/// The pipelines that the driver has compiled.
#[derive(Default)]
struct Pipelines(HashMap<PipelineDescription, Pipeline>);

impl Pipelines {
    fn get(&mut self, gpu: &Gpu, description: PipelineDescription) -> Result<&Pipeline> {
        Ok(match self.0.entry(description) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let pipeline = Pipeline::new(&gpu.device, new.key()).context("cannot create the pipeline")?;
                new.insert(pipeline)
            }
        })
    }
}
