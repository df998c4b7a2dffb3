//! Random and damaged Maxwell programs.

use reglaze::interpreter::{Machine, Memory};
use reglaze::{Compiler, Host, Module};
use reglaze_testkit::Choices;
use reglaze_testkit::flow::{Flow, HASHES};
use reglaze_testkit::guest::Guest;
use reglaze_testkit::hostile::{damaged_shader, random_instructions};
use reglaze_testkit::hosts::{self, emit, emits_validly, unless_refused};
use reglaze_testkit::property::{Run, Verdict};

const BUFFER: u64 = 0x4000;
const THREADS: usize = 12;

#[test]
fn structured_control_flow_takes_the_guests_path() {
    Run { cases: 400, choices: 400, judged: 90 }.check(|choices| {
        let coins = &mut Choices::seeded(choices.word().into(), THREADS * HASHES);
        let before = [(); THREADS].map(|()| [(); HASHES].map(|()| coins.word()));
        let flow = Flow::new(choices);
        let mut guest = flow.guest();
        guest.launch.workgroup_size = [THREADS as u32, 1, 1];
        let shader = match guest.translate(&mut Compiler::new()) {
            Err(error) if flow.is_wild && hosts::is_refusal(&error) => return Ok(false),
            translated => translated.map_err(|error| format!("{error} in\n{guest}"))?,
        };
        let Some(expected) = before.iter().map(|&words| flow.walk(words)).collect::<Option<Vec<_>>>() else {
            return Ok(false);
        };

        let bytes =
            |words: &[[u32; HASHES]]| words.iter().flatten().flat_map(|word| word.to_le_bytes()).collect();
        let mut machine = Machine::default();
        machine.steps_left = 5_000_000;
        machine.constants[0] = [BUFFER, size_of_val(&before) as u64].map(u64::to_le_bytes).concat();
        machine.constants[1] = guest.constants.clone();
        machine.memory.insert(BUFFER, Memory::new(bytes(&before)));
        match machine.dispatch(shader.program(), [1; 3]) {
            Ok(()) if machine.memory[&BUFFER] == Memory::new(bytes(&expected)) => Ok(true),
            outcome => Err(format!(
                "another path is taken ({outcome:?}) when\n{guest}\nbecomes\n{}",
                shader.program()
            )),
        }
    });
}

fn random_flow(choices: &mut Choices) -> Guest {
    Flow::new(choices).guest()
}

/// Checks both targets, and counts as judged if either gives a module.
fn is_refused_or_valid(choices: &mut Choices, generate: fn(&mut Choices) -> Guest) -> Verdict {
    let hosts = [hosts::vulkan(choices), hosts::direct3d(choices)];
    let (guest, mut compiler) = (generate(choices), Compiler::new());
    let verdict = unless_refused(guest.translate(&mut compiler)).and_then(|shader| {
        let Some(shader) = shader else { return Ok(false) };
        Ok(emits_validly(&mut compiler, &shader, &hosts[0])?
            | emits_validly(&mut compiler, &shader, &hosts[1])?)
    });
    verdict.map_err(|problem| format!("{problem}\nfrom {guest}"))
}

#[test]
fn random_control_flow_gives_valid_output() {
    Run { cases: 100, choices: 400, judged: 85 }.check(|choices| is_refused_or_valid(choices, random_flow));
}

#[test]
fn random_instructions_are_refused_or_give_valid_output() {
    Run { cases: 200, choices: 600, judged: 60 }
        .check(|choices| is_refused_or_valid(choices, random_instructions));
}

#[test]
fn damaged_shaders_are_refused_or_give_valid_output() {
    Run { cases: 200, choices: 300, judged: 40 }
        .check(|choices| is_refused_or_valid(choices, damaged_shader));
}

#[test]
fn a_reused_compiler_gives_the_bytes_of_a_fresh_one_on_any_thread() {
    let compile =
        |compiler: &mut Compiler, (guest, host): &(Guest, Host)| -> Result<Module, reglaze::Error> {
            guest.translate(compiler).and_then(|shader| emit(compiler, &shader, host))
        };
    Run { cases: 40, choices: 2000, judged: 40 }.check(|choices| {
        let job = |_| {
            let host = choices.pick(&[hosts::vulkan, hosts::direct3d])(choices);
            (choices.pick(&[damaged_shader, random_instructions, random_flow])(choices), host)
        };
        let jobs: Vec<_> = (0..8).map(job).collect();
        let (mut reused, mut follows_an_error, mut failed) = (Compiler::new(), false, false);
        for job in &jobs {
            let result = std::thread::scope(|scope| scope.spawn(|| compile(&mut reused, job)).join());
            let result = result.map_err(|_| "the compiler panicked")?;
            if result != compile(&mut Compiler::new(), job) {
                return Err(format!("a fresh compiler makes something else for {:?} of {}", job.1, job.0));
            }
            follows_an_error |= failed && result.is_ok();
            failed = result.is_err();
        }
        Ok(follows_an_error)
    });
}
