//! Emitting a whole pipeline, in which each stage passes on only what the next one reads.

use smallvec::SmallVec;

use crate::bindings::Bindings;
use crate::compiler::{Compiler, Module, Shader, Shrinking};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::ir::{Attribute, AttributeMask, Layout, Stage};
use crate::passes::{Context, Interface, needs_geometry_to_route};
use crate::pipeline::{Linkage, PipelineState, Varyings};

/// One value for each stage of a pipeline.
type PerStage<T> = SmallVec<[T; 5]>;

impl Compiler {
    /// Emits the stages of one pipeline, which `shaders` has in the order in which they run.
    ///
    /// Outputs that no later stage reads are dropped with the code behind them, and inputs that no earlier stage
    /// writes read as (0, 0, 0, 1).
    ///
    /// The result may have one more module than `shaders`, so go by each one's [`stage`](crate::Info::stage). A
    /// geometry stage is added where the host can't pick a layer or viewport without one, or has no point size.
    pub fn link(
        &mut self,
        shaders: &[&Shader],
        host: &Host,
        state: &PipelineState,
        bindings: &mut dyn Bindings,
    ) -> Result<Vec<Module>> {
        let stages = shaders.iter().map(|shader| shader.info().stage);
        if !stages.clone().is_sorted_by(|a, b| a < b && *b != Stage::Compute) {
            return Err(Error::InvalidState(
                "a pipeline's stages are repeated, out of order, or mixed with compute",
            ));
        }
        let (geometry, tessellated);
        let (mut shaders, mut state) = (PerStage::from_slice(shaders), state);
        let last = shaders.iter().rposition(|shader| feeds_rasterizer(shader.info().stage));
        let points_as_squares = last.map_or(Ok(false), |last| needs_squares(&shaders, last, host, state))?;
        if let Some(last) = last.filter(|&last| shaders[last].info().stage != Stage::Geometry)
            && (points_as_squares || needs_geometry_to_route(shaders[last].info(), host))
        {
            geometry = self.passthrough_shader()?;
            shaders.insert(last + 1, &geometry);
            if shaders[last].info().stage == Stage::TessEval {
                tessellated = PipelineState { input_topology: state.tessellation.output(), ..state.clone() };
                state = &tessellated;
            }
        }

        let linkages = self.linkages(&shaders, host, state, points_as_squares)?;
        let mut modules = Vec::with_capacity(shaders.len());
        for (shader, linkage) in shaders.iter().zip(&linkages) {
            modules.push(self.emit_linked(shader, host, state, linkage, bindings)?);
        }
        Ok(modules)
    }

    /// Joins the guest's two vertex programs, VertexA and VertexB, into one shader that runs them in that order.
    ///
    /// A generic attribute that `first` stores is what `second` loads, and stays an output unless `second` stores it too.
    pub fn merge_vertex_shaders(&mut self, first: &Shader, second: &Shader) -> Result<Shader> {
        if [first, second].iter().any(|shader| shader.info().stage != Stage::Vertex) {
            return Err(Error::InvalidState("only vertex shaders can be merged"));
        }
        let job = Shrinking::on(self, &[first, second]);
        job.compiler.passes.merge((first.program(), &first.info), (second.program(), &second.info))?;
        job.compiler.run_passes(&mut &[][..], second.code_size())
    }

    /// A geometry shader that hands on all that it is passed: the stage that [`link`](Self::link) adds.
    pub fn passthrough_shader(&mut self) -> Result<Shader> {
        let passthrough = Some(AttributeMask::ALL);
        self.passes.ir.reset(Layout { passthrough, ..Layout::new(Stage::Geometry) });
        self.run_passes(&mut &[][..], 0)
    }

    /// Works out what crosses each boundary: forwards what can be written, and then backwards what is read of that.
    fn linkages(
        &mut self,
        shaders: &[&Shader],
        host: &Host,
        state: &PipelineState,
        points_as_squares: bool,
    ) -> Result<PerStage<Linkage>> {
        let mut written = PerStage::<AttributeMask>::new();
        for shader in shaders {
            let copied = passed_through(shader) & written.last().copied().unwrap_or_default();
            written.push(shader.info().stores | copied);
        }

        let mut linkages: PerStage<_> = shaders.iter().map(|_| Linkage::default()).collect();
        let mut read = AttributeMask::EMPTY;
        for (index, shader) in shaders.iter().enumerate().rev() {
            let (info, next) = (shader.info(), shaders.get(index + 1).map(|next| next.info()));
            let is_last =
                feeds_rasterizer(info.stage) && next.is_none_or(|next| next.stage == Stage::Fragment);
            if !is_last && next.is_none() {
                read = info.loads;
                continue;
            }
            let mut outputs = Varyings { attributes: written[index] & read, ..Varyings::default() };
            if is_last {
                let mut supplied =
                    if points_as_squares { AttributeMask::OF_SPRITES } else { AttributeMask::EMPTY };
                supplied.insert(Attribute::PrimitiveId);
                let captured = state.captured() & AttributeMask::OF_VERTEX;
                outputs.attributes = outputs.attributes
                    | written[index] & AttributeMask::RASTERIZED
                    | read & supplied
                    | captured;
                outputs.points_as_squares = points_as_squares;
            } else {
                outputs.attributes.remove(Attribute::PrimitiveId);
            }
            if let (Stage::TessControl, Some(next)) = (info.stage, next) {
                // Its invocations see each other's outputs, whether or not the next stage does.
                outputs.attributes = outputs.attributes | info.loads_outputs;
                outputs.patches = info.patch_mask() & next.patch_mask();
                outputs.patch_vertices = shader.program().layout().output_vertices;
            }
            (linkages[index].outputs, linkages[index].feeds_rasterizer) = (Some(outputs), is_last);
            if let Some(next) = linkages.get_mut(index + 1) {
                next.inputs = Some(outputs);
            }
            if index > 0 {
                let copied = (passed_through(shader) & outputs.attributes) - info.stores;
                read = self.live_inputs(shader, host, state, &linkages[index])? | copied;
            }
        }
        Ok(linkages)
    }

    /// The inputs that `shader` still reads once it has only the outputs of `linkage`.
    fn live_inputs(
        &mut self,
        shader: &Shader,
        host: &Host,
        state: &PipelineState,
        linkage: &Linkage,
    ) -> Result<AttributeMask> {
        let interface = &Interface::unmoved(shader.info().stage, state, linkage);
        let job = Shrinking::on(self, &[shader]);
        let mut unit = job.compiler.passes.unit(shader.program(), &shader.info);
        unit.fit_varyings(Context { host, state, linkage, interface })?;
        Ok(unit.info().loads)
    }
}

/// Whether the rasterizer can come after this stage.
fn feeds_rasterizer(stage: Stage) -> bool {
    matches!(stage, Stage::Vertex | Stage::TessEval | Stage::Geometry)
}

/// The attributes that `shader` hands on without storing them, if it is passed them.
fn passed_through(shader: &Shader) -> AttributeMask {
    let mask = shader.program().layout().passthrough.filter(|_| shader.info().stage == Stage::Geometry);
    mask.unwrap_or_default() & AttributeMask::passed_to(Stage::Geometry)
}

/// Whether the stage `last` makes points that Direct3D, whose points are single pixels, would draw otherwise.
fn needs_squares(shaders: &[&Shader], last: usize, host: &Host, state: &PipelineState) -> Result<bool> {
    let (shader, fragment) = (shaders[last], shaders.get(last + 1));
    if !(host.is_direct3d() && state.makes_points(shader.program().layout())) {
        return Ok(false);
    }
    let stores_size = |shader: &Shader| shader.info().stores.contains(Attribute::PointSize);
    let copies_size =
        passed_through(shader).contains(Attribute::PointSize) && last > 0 && stores_size(shaders[last - 1]);
    let is_sized = state.sizes_points(stores_size(shader) || copies_size);
    // Transform feedback and other streams would get the squares too.
    if state.may_record(shader.info().streams) {
        return match fragment {
            Some(_) if is_sized => {
                Err(Error::HostLacks("a size for points that are recorded as well as drawn"))
            }
            _ => Ok(false),
        };
    }
    let reads_coordinate = |fragment: &&Shader| {
        [0, 1].iter().any(|&axis| fragment.info().loads.contains(Attribute::PointCoord(axis)))
    };
    Ok(is_sized || state.resolution_scaling || fragment.is_some_and(reads_coordinate))
}
