//! The device agrees with the interpreter on random kernels.

use reglaze::ir::{Denormals, Stage};
use reglaze::{Compiler, Error};
use reglaze_replay::{Machine, Source};
use reglaze_testkit::ir::{Extras, Sample, World};
use reglaze_testkit::property::Run;

use crate::harness::{hosts, renderer};

#[test]
fn the_device_agrees_with_the_interpreter() {
    Run { cases: 60, choices: 600, judged: 75 }.check(|choices| {
        let host = choices.pick(&hosts());
        // lavapipe has subgroups of less than a warp and flushes denormals. Draw values are the renderer's to give.
        let extras = Extras { warps: false, built_ins: false, ..Extras::runnable(choices) };
        let mut sample = Sample::new(choices, Stage::Compute, extras);
        sample.world.machine.denormals64 = Denormals::Any;
        let expected = sample.world.run(&sample.plain)?;
        let program =
            Compiler::new().finish(&mut sample.build()).map_err(|error| error.to_string())?.program().clone();

        let run = || {
            let mut machine = Machine::default();
            machine.shaders.insert(Stage::Compute, Source::Built(Box::new(program.clone())));
            for (slot, bytes) in (0..).zip(&sample.world.machine.constants) {
                machine.write_constants(Stage::Compute, slot, 0, bytes)?;
            }
            let (mut renderer, buffer) =
                (renderer(&host, machine)?, sample.world.machine.memory[&World::BUFFER].bytes());
            renderer.map_memory(World::BUFFER, buffer.len() as u32, buffer)?;
            renderer.dispatch([1; 3])?;
            anyhow::Ok(renderer.read_memory(World::BUFFER)?.to_vec())
        };
        let verdict = match run() {
            Ok(buffer) => expected.is_kept_in(&buffer),
            Err(error) if matches!(error.downcast_ref(), Some(Error::HostLacks(_) | Error::Dxil(_))) => {
                Ok(false)
            }
            Err(error) => Err(format!("{error:#}")),
        };
        verdict.map_err(|problem| format!("{problem}\nfor {host:?} and\n{program}"))
    });
}
