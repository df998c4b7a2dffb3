//! Latency on the fixtures, by size, phase and target.
//!
//! An iteration goes through every shader of its group, since one shader in a loop trains the branch predictor and
//! halves the time. Throughput counts guest instructions.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use reglaze::ir::{Program, Relation};
use reglaze::{AlphaTest, Compiler, Host, PipelineState, SequentialBindings, Shader, Stage};
use reglaze_testkit::fixtures::FIXTURES;
use reglaze_testkit::guest::Guest;
use reglaze_testkit::hosts::emit;

const TARGETS: [(&str, Host); 2] = [("spirv", Host::DESKTOP), ("dxil", Host::D3D12)];

/// Groups of fixtures, by their number of instructions.
const SIZES: [(&str, std::ops::Range<usize>); 3] =
    [("small", 0..100), ("medium", 100..1000), ("large", 1000..usize::MAX)];

fn instructions(guest: &Guest) -> usize {
    (guest.code.len() - guest.header_size()) / 32 * 3
}

/// Some fixtures, and what they translate to.
struct Group {
    name: &'static str,
    shaders: Vec<(&'static Guest, Shader)>,
}

impl Group {
    fn new(name: &'static str, is_member: impl Fn(&Guest, &Shader) -> bool) -> Self {
        let mut compiler = Compiler::new();
        let translated =
            FIXTURES.iter().map(|fixture| (&fixture.guest, fixture.guest.translate(&mut compiler).unwrap()));
        Self { name, shaders: translated.filter(|(guest, shader)| is_member(guest, shader)).collect() }
    }

    /// Times `run` on each shader, given its position, with one compiler for all.
    fn time<T>(
        &self,
        criterion: &mut Criterion,
        name: &str,
        run: impl Fn(&mut Compiler, usize, &Guest, &Shader) -> T,
    ) {
        let mut compiler = Compiler::new();
        let total = self.shaders.iter().map(|(guest, _)| instructions(guest) as u64).sum();
        criterion.benchmark_group(self.name).throughput(Throughput::Elements(total)).bench_function(
            name,
            |bencher| {
                bencher.iter(|| {
                    for (position, (guest, shader)) in self.shaders.iter().enumerate() {
                        black_box(run(&mut compiler, position, guest, shader));
                    }
                });
            },
        );
    }
}

fn compile(compiler: &mut Compiler, guest: &Guest, host: &Host) -> reglaze::Module {
    let shader = guest.translate(compiler).unwrap();
    emit(compiler, &shader, host).unwrap()
}

fn phases(criterion: &mut Criterion) {
    for (name, range) in SIZES {
        let group = Group::new(name, |guest, _| range.contains(&instructions(guest)));
        group.time(criterion, "translate", |compiler, _, guest, _| guest.translate(compiler).unwrap());
        for (target, host) in &TARGETS {
            group.time(criterion, &format!("emit/{target}"), |compiler, _, _, shader| {
                emit(compiler, shader, host).unwrap()
            });
            group.time(criterion, &format!("whole/{target}"), |compiler, _, guest, _| {
                compile(compiler, guest, host)
            });
            group.time(criterion, &format!("cold/{target}"), |_, _, guest, _| {
                compile(&mut Compiler::new(), guest, host)
            });
        }
    }
}

fn presets(criterion: &mut Criterion) {
    let suits_all = |_: &Guest, shader: &Shader| {
        Host::PRESETS.iter().all(|(_, host)| emit(&mut Compiler::new(), shader, host).is_ok())
    };
    let group = Group::new("preset", suits_all);
    for (name, host) in &Host::PRESETS {
        group.time(criterion, name, |compiler, _, _, shader| emit(compiler, shader, host).unwrap());
    }
}

/// Emitting with state that changes the code, and emitting whole pipelines.
fn pipelines(criterion: &mut Criterion) {
    let of_stage = |name, stage| Group::new(name, |guest, _| guest.stage == stage);
    let (fragment, hull) = (of_stage("fragment", Stage::Fragment), of_stage("hull", Stage::TessControl));
    let vertex = of_stage("vertex", Stage::Vertex);
    let plain = PipelineState::default();
    let alpha_test = Some(AlphaTest { relation: Relation::GREATER, reference: 0.5 });
    let mut changed = PipelineState::default();
    (changed.alpha_test, changed.y_negate) = (alpha_test, true);
    for (target, host) in &TARGETS {
        for (name, state) in [("plain", &plain), ("alpha-test", &changed)] {
            fragment.time(criterion, &format!("{name}/{target}"), |compiler, _, _, shader| {
                compiler.emit(shader, host, state, &mut SequentialBindings::default()).unwrap()
            });
        }
        hull.time(criterion, target, |compiler, _, _, shader| emit(compiler, shader, host).unwrap());
        fragment.time(criterion, &format!("linked/{target}"), |compiler, position, _, shader| {
            let (_, before) = &vertex.shaders[position % vertex.shaders.len()];
            compiler.link(&[before, shader], host, &plain, &mut SequentialBindings::default()).unwrap()
        });
    }
}

fn text(criterion: &mut Criterion) {
    let group = Group::new("text", |_, _| true);
    let texts: Vec<_> = group.shaders.iter().map(|(_, shader)| shader.program().to_string()).collect();
    group.time(criterion, "print", |_, _, _, shader| shader.program().to_string());
    group.time(criterion, "parse", |_, position, _, _| texts[position].parse::<Program>().unwrap());
    group.time(criterion, "import", |compiler, _, _, shader| compiler.import(shader.program()).unwrap());
}

fn main() {
    let second = std::time::Duration::from_secs(1);
    let mut criterion = Criterion::default()
        .warm_up_time(second / 4)
        .measurement_time(second)
        .sample_size(20)
        .configure_from_args();
    [phases, presets, pipelines, text].iter().for_each(|group| group(&mut criterion));
    criterion.final_summary();
}
