//! `emit` and `bench`: each shader of a set on its own, with no device.

use std::collections::HashMap;
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use reglaze::frontend::maxwell::module::Module as Container;
use reglaze::ir::Stage;
use reglaze::{Compiler, Host, Module, SequentialBindings};
use reglaze_replay::Machine;
use reglaze_replay::case::{Case, Step, files_in};

use crate::{Target, one_line};

#[derive(clap::Args)]
struct HostChoice {
    /// What to compile to: for a Vulkan 1.3 desktop driver, or for Direct3D 12. Both have subgroups of 32.
    #[arg(long, default_value = "spirv", ignore_case = true)]
    target: Target,
    /// Compiles for this kind of host instead.
    #[arg(long, conflicts_with = "target")]
    preset: Option<String>,
}

impl HostChoice {
    fn host(&self) -> Result<Host> {
        match (&self.preset, self.target) {
            (Some(name), _) => crate::preset(name),
            (None, Target::Spirv) => Ok(Host::DESKTOP),
            (None, Target::Dxil) => Ok(Host::D3D12),
        }
    }
}

/// A shader's file, with the state of the first draw or dispatch that uses it.
struct Job {
    name: String,
    path: PathBuf,
    guest: Result<(Stage, Machine)>,
}

/// What one compilation gave, and how long its two steps took.
struct Compiled {
    module: Module,
    front: Duration,
    back: Duration,
}

impl Job {
    /// Compiles the shader. The clock runs from the guest's bytes to the finished module.
    fn compile(&self, compiler: &mut Compiler, host: &Host) -> Result<Compiled> {
        let (stage, machine) = self.guest.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        let (mut guest, state) =
            (machine.guest(*stage).context("no shader is bound")?, machine.state.clone());
        let start = Instant::now();
        let shader = compiler.translate(*stage, &mut guest)?;
        let translated = Instant::now();
        let module = compiler.emit(&shader, host, &state, &mut SequentialBindings::default())?;
        Ok(Compiled { back: translated.elapsed(), front: translated - start, module })
    }
}

/// The shaders of `set` whose file name contains `filter`.
fn jobs(set: &Path, filter: Option<&str>) -> Result<Vec<Job>> {
    let mut states = HashMap::new();
    let cases = set.join("cases");
    for file in if cases.is_dir() { files_in(&cases, "json")? } else { Vec::new() } {
        let case = Case::load(&file)?;
        // If a shader of the case is broken, its own row says so.
        let Ok(machine) = at_first_use(set, &case) else { continue };
        for (&stage, path) in &case.shaders {
            states.entry(set.join(path)).or_insert_with(|| (stage.into(), machine.clone()));
        }
    }

    let mut jobs = Vec::new();
    for path in files_in(&set.join("shaders"), "dksh")? {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if filter.is_none_or(|filter| name.contains(filter)) {
            let guest = states.remove(&path).map_or_else(|| without_case(&path), Ok);
            jobs.push(Job { name, path, guest });
        }
    }
    ensure!(!jobs.is_empty(), "no shader of {} is selected", set.display());
    Ok(jobs)
}

fn at_first_use(set: &Path, case: &Case) -> Result<Machine> {
    let mut machine = Machine::for_case(set, case)?;
    for step in &case.steps {
        machine.apply(step)?;
        if matches!(step, Step::Draw(_) | Step::Dispatch { .. }) {
            break;
        }
    }
    Ok(machine)
}

fn without_case(path: &Path) -> Result<(Stage, Machine)> {
    let mut machine = Machine::default();
    Ok((machine.load_module(path)?, machine))
}

#[derive(clap::Args)]
pub struct Emit {
    /// The folder that holds `shaders`, and perhaps `cases`.
    set: PathBuf,
    /// Where to write `<shader stem>.spv` or `.dxil`.
    out: PathBuf,
    /// Takes only the shaders whose file name contains this.
    filter: Option<String>,
    #[command(flatten)]
    host: HostChoice,
}

impl Emit {
    /// Prints each failure and then the counts, and returns whether there was none.
    pub fn run(&self) -> Result<bool> {
        let (host, jobs) = (self.host.host()?, jobs(&self.set, self.filter.as_deref())?);
        let mut out = std::io::stdout().lock();
        let mut compiler = Compiler::new();
        let mut failed = 0;
        for job in &jobs {
            match job.compile(&mut compiler, &host) {
                Ok(Compiled { module, .. }) => {
                    let name = Path::new(&job.name).with_extension(Target::of(&host).extension());
                    crate::save(&self.out, &name.to_string_lossy(), &module.to_bytes())?;
                }
                Err(error) => {
                    writeln!(out, "FAIL {}", one_line(&format!("{}: {error:#}", job.name)))?;
                    failed += 1;
                }
            }
        }
        writeln!(out, "{} emitted, {failed} failed", jobs.len() - failed)?;
        Ok(failed == 0)
    }
}

#[derive(clap::Args)]
pub struct Bench {
    /// The folder that holds `shaders`, and perhaps `cases`.
    set: PathBuf,
    /// Takes only the shaders whose file name contains this.
    filter: Option<String>,
    /// The rounds to take the median of, after one to warm up. A round compiles every shader once.
    #[arg(long, default_value = "9")]
    runs: NonZero<usize>,
    #[command(flatten)]
    host: HostChoice,
}

struct Sample {
    front: Duration,
    back: Duration,
    bytes: usize,
}

impl Bench {
    /// Prints a table with a row for each shader.
    pub fn run(&self) -> Result<bool> {
        let (host, jobs) = (self.host.host()?, jobs(&self.set, self.filter.as_deref())?);
        let mut compiler = Compiler::new();
        let mut round = || -> Vec<_> { jobs.iter().map(|job| measure(job, &mut compiler, &host)).collect() };
        let warm_up = round();
        let rounds: Vec<_> = (0..self.runs.get()).map(|_| round()).collect();

        let mut out = std::io::stdout().lock();
        writeln!(out, "shader\tstatus\tinstructions\ttotal_us\tfront_us\tback_us\tbytes")?;
        for (index, (job, first)) in jobs.iter().zip(warm_up).enumerate() {
            let median = |time: fn(&Sample) -> Duration| {
                let mut times: Vec<_> = rounds.iter().flat_map(|round| &round[index]).map(time).collect();
                times.sort();
                (times[(times.len() - 1) / 2] + times[times.len() / 2]).as_secs_f64() * 0.5e6
            };
            let (name, instructions) = (one_line(&job.name), count_instructions(&job.path).unwrap_or(0));
            match first {
                Ok(Sample { bytes, .. }) => {
                    let (total, front, back) =
                        (median(|s| s.front + s.back), median(|s| s.front), median(|s| s.back));
                    writeln!(out, "{name}\tok\t{instructions}\t{total:.2}\t{front:.2}\t{back:.2}\t{bytes}")?;
                }
                Err(error) => {
                    writeln!(out, "{name}\t{}\t{instructions}\t\t\t\t", one_line(&format!("{error:#}")))?
                }
            }
        }
        Ok(true)
    }
}

fn measure(job: &Job, compiler: &mut Compiler, host: &Host) -> Result<Sample> {
    let Compiled { module, front, back } = job.compile(compiler, host)?;
    Ok(Sample { front, back, bytes: size_of_val(module.words.as_slice()) })
}

/// The words of a module's program, without scheduling words and the padding at its end.
fn count_instructions(path: &Path) -> Result<usize> {
    let file = std::fs::read(path)?;
    let (words, _) = Container::parse(&file)?.instructions().as_chunks();
    let words = words.chunks(4).flat_map(|group| &group[1..]).copied().map(u64::from_le_bytes);
    Ok(words.rev().skip_while(|word| PADDING.contains(word)).count())
}

/// Zero, the two forms of `NOP`, and the two of a branch to itself.
const PADDING: [u64; 5] =
    [0, 0x50b0_0000_0007_0f00, 0x50b0_0000_0007_0000, 0xe240_0fff_ff87_000f, 0xe240_0fff_ff07_000f];
