//! Running a case's steps.

use std::path::Path;

use anyhow::{Context, Result};

use crate::case::{Case, Format, Step};
use crate::expect::{Picture, check_bytes};
use crate::{Gpu, Machine, Renderer};

/// A case on a renderer of its own.
pub struct Replay<'a> {
    /// The renderer.
    pub renderer: Renderer,
    case: &'a Case,
    /// The target, once it has been read since the last step that drew.
    picture: Option<Picture>,
}

impl<'a> Replay<'a> {
    /// Loads the shaders of `case`, which belongs to the folder `set`.
    pub fn new(gpu: &Gpu, set: &Path, case: &'a Case) -> Result<Self> {
        let mut renderer = Renderer::new(gpu, Machine::for_case(set, case)?);
        if let Some(size) = case.target {
            renderer.set_targets([size.width, size.height, 1], 1, &[Format::Rgba8])?;
        }
        Ok(Self { renderer, case, picture: None })
    }

    /// Runs the steps, up to the first that fails.
    pub fn run(&mut self) -> Result<()> {
        self.case.for_each_step(|step| self.step(step))
    }

    /// The target as it is now, if the case has one.
    pub fn picture(&mut self) -> Result<Option<&Picture>> {
        if let (None, Some(size)) = (&self.picture, self.case.target) {
            self.picture = Some(Picture { size, bytes: self.renderer.read_target(0)? });
        }
        Ok(self.picture.as_ref())
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        let renderer = &mut self.renderer;
        match step {
            Step::Constants { .. } => renderer.machine.apply(step),
            Step::Memory { address, size, hex } => renderer.map_memory(*address, *size, &hex.0),
            Step::Texture(texture) => renderer.set_texture(texture),
            Step::Clear { color } => {
                self.picture = None;
                renderer.clear(0, *color)
            }
            Step::Draw(draw) => {
                self.picture = None;
                renderer.draw(draw)
            }
            Step::Dispatch { groups } => renderer.dispatch(*groups),
            Step::ExpectPixels(expected) => {
                expected.check(self.picture()?.context("the case has no target")?)
            }
            Step::ExpectMemory(expected) => expected.check(&renderer.read_memory(expected.address)?),
            Step::ExpectTexture { handle, hex } => check_bytes(&renderer.read_texture(*handle)?, &hex.0)
                .with_context(|| format!("texture {handle}")),
        }
    }
}
