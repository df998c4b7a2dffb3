//! What a dispatch and a draw have in common.

use anyhow::Result;
use reglaze::Host;
use reglaze_replay::{Machine, Renderer};
use reglaze_testkit::validator::validate;

use super::renderer;

/// One dispatch or draw, which runs on a renderer of its own.
pub trait Job {
    /// The guest's state.
    fn machine(&self) -> &Machine;

    /// Creates the memory or the targets that every run needs.
    fn set_up(&self, renderer: &mut Renderer) -> Result<()>;

    /// Dispatches or draws.
    fn submit(&self, renderer: &mut Renderer) -> Result<()>;

    /// The renderer after the job. `prepare` can first give it textures or memory.
    fn try_run(&self, host: &Host, prepare: impl FnOnce(&mut Renderer) -> Result<()>) -> Result<Renderer> {
        // This shows only if the test fails.
        match Host::PRESETS.iter().find(|(_, preset)| preset == host) {
            Some((name, _)) => println!("on {name}"),
            None => println!("on {:?} without {:?}", host.target, !host.capabilities),
        }
        let mut renderer = renderer(host, self.machine().clone())?;
        self.set_up(&mut renderer)?;
        prepare(&mut renderer)?;
        self.submit(&mut renderer)?;
        // Vulkan's layer has seen only a translation of DXIL, so Microsoft's validator judges the containers.
        for stage in renderer.compiled.iter().filter(|_| host.is_direct3d()) {
            validate(&stage.module, host).map_err(anyhow::Error::msg)?;
        }
        Ok(renderer)
    }

    /// As [`try_run`](Self::try_run), but an error fails the test with its whole cause.
    #[track_caller]
    fn run_with(&self, host: &Host, prepare: impl FnOnce(&mut Renderer) -> Result<()>) -> Renderer {
        match self.try_run(host, prepare) {
            Ok(renderer) => renderer,
            Err(error) => panic!("{error:#}"),
        }
    }

    /// The renderer after a job that needs nothing more.
    #[track_caller]
    fn execute(&self, host: &Host) -> Renderer {
        self.run_with(host, |_| Ok(()))
    }

    /// The error of a job that must fail.
    #[track_caller]
    fn refusal(&self, host: &Host) -> anyhow::Error {
        self.try_run(host, |_| Ok(())).err().expect("a refusal")
    }
}
