//! The passes that fit a shader to its pipeline: to the fixed-function state, and to the stages beside it.

mod draw_parameters;
mod fragment;
mod held;
mod inputs;
mod interface;
mod passthrough;
mod rasterizer;
mod scaling;
mod varyings;

use self::draw_parameters::DrawParameters;
use self::fragment::FragmentTests;
pub(super) use self::held::HeldOutputs;
use self::inputs::Inputs;
pub use self::interface::{Interface, needs_geometry_to_route};
use self::passthrough::Passthrough;
use self::rasterizer::Rasterizer;
use self::scaling::ScaleTexels;
use self::varyings::FitVaryings;
use super::{Context, Rewrite, Unit};
use crate::error::{Error, Result};
use crate::ir::Stage;

impl Unit<'_> {
    /// Adapts to scaled textures. It must be the first pass, since it goes by the shader's own list of resources.
    #[inline]
    pub(super) fn scale_resolution(&mut self, context: Context) -> Result<()> {
        if !context.state.resolution_scaling {
            return Ok(());
        }
        self.rewrite_if(ScaleTexels::of(self.info()))
    }

    /// Runs those of the other passes that have something to do: with the default state, usually none. If it
    /// [changes varyings](Self::changes_varyings), every access must name its attribute.
    pub(super) fn fit_to_pipeline(&mut self, context: Context) -> Result<()> {
        let stage = self.info().stage;
        match stage {
            Stage::Compute => return Ok(()),
            Stage::Vertex => {
                self.rewrite_if(Inputs::of(self.info(), context))?;
                self.rewrite_if(DrawParameters::of(self.info(), context))?;
            }
            Stage::Fragment => {
                self.rewrite_if(Inputs::of(self.info(), context))?;
                self.rewrite_if(FragmentTests::of(self.info(), context))?;
            }
            Stage::TessControl | Stage::TessEval | Stage::Geometry => {}
        }
        self.fit_varyings(context)?;
        // From here on, attributes are where the host has them.
        if !context.interface.is_last {
            return Ok(());
        }
        if stage == Stage::Geometry {
            self.rewrite_if(Passthrough::of(self.program(), self.info(), context))?;
        } else if needs_geometry_to_route(self.info(), context.host) {
            return Err(Error::HostLacks(
                "layers and viewports without a geometry stage, which linking adds",
            ));
        }
        self.rewrite_if(Rasterizer::of(self.program(), self.info(), context))
    }

    /// Whether fitting to the pipeline changes an input, or an output of a control program.
    pub(super) fn changes_varyings(&self, context: Context) -> bool {
        let (program, info) = (self.program(), self.info());
        Inputs::of(info, context).is_some()
            || FitVaryings::of(program, info, context).is_some()
            || program.layout().passthrough.is_some()
    }

    /// Drops the outputs that are not passed on, and gives inputs that are not passed in their defaults.
    pub fn fit_varyings(&mut self, context: Context) -> Result<()> {
        self.rewrite_if(FitVaryings::of(self.program(), self.info(), context))
    }

    #[inline]
    fn rewrite_if(&mut self, pass: Option<impl Rewrite>) -> Result<()> {
        #[cold]
        #[inline(never)]
        fn run(unit: &mut Unit, pass: impl Rewrite) -> Result<()> {
            unit.rewrite(pass)
        }
        pass.map_or(Ok(()), |pass| run(self, pass))
    }
}
