//! Gathers what became of each shader, and reports it as text or JSON. Only the times depend on the run.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;
use std::time::Duration;

use reglaze::Error;
use reglaze::frontend::maxwell::isa;
use reglaze_cli::cache::Damage;
use reglaze_cli::guest::Role;
use reglaze_cli::input::InputError;
use serde::Serialize;

use super::trial::Trial;

const SLOWEST: usize = 5;
const EXAMPLES: usize = 3;
/// The text lists no more damaged places. JSON has them all.
const DAMAGE_LINES: usize = 20;

/// Where a pipeline comes from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin<'a> {
    pub path: &'a Path,
    /// Its number in a cache.
    pub entry: Option<usize>,
}

/// One guest program. A file that can't be read has no role.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place<'a>(Origin<'a>, Option<Role>);

impl Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self(Origin { path, entry }, role) = *self;
        path.display().fmt(f)?;
        entry.zip(role).map_or(Ok(()), |(entry, role)| write!(f, " #{entry} {}", role.abbreviation()))
    }
}

/// A program that compiled.
struct Passed<'a> {
    place: Place<'a>,
    translation_time: Duration,
    code_size: usize,
}

/// A program that did not. Sorting brings equal causes together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Failed<'a> {
    cause: String,
    place: Place<'a>,
    error: String,
}

/// The results so far, in any order.
#[derive(Default)]
pub struct Tally<'a> {
    pipelines: usize,
    /// The time of each pipeline that compiled.
    pipeline_times: Vec<Duration>,
    passed: Vec<Passed<'a>>,
    failed: Vec<Failed<'a>>,
    assumed: usize,
    damage: Vec<(&'a Path, Damage)>,
}

impl<'a> Tally<'a> {
    pub fn of_damage(path: &'a Path, damage: impl IntoIterator<Item = Damage>) -> Self {
        Self { damage: damage.into_iter().map(|damage| (path, damage)).collect(), ..Self::default() }
    }

    pub fn add(&mut self, origin: Origin<'a>, trial: Trial) {
        self.pipelines += 1;
        if trial.outcomes.iter().all(|outcome| outcome.error.is_none()) {
            self.pipeline_times.push(trial.time);
        }
        for outcome in trial.outcomes {
            let place = Place(origin, Some(outcome.role));
            self.assumed += usize::from(outcome.assumed);
            match outcome.error {
                None => self.passed.push(Passed {
                    place,
                    translation_time: outcome.time,
                    code_size: outcome.code_size,
                }),
                Some(error) => {
                    self.failed.push(Failed { cause: cause(&error), place, error: error.to_string() })
                }
            }
        }
    }

    pub fn add_unreadable(&mut self, origin: Origin<'a>, error: &InputError) {
        self.pipelines += 1;
        let cause = "the file holds no guest program".to_owned();
        self.failed.push(Failed { cause, place: Place(origin, None), error: error.to_string() });
    }

    pub fn add_damage(&mut self, path: &'a Path, damage: Damage) {
        self.damage.push((path, damage));
    }

    pub fn merge(mut self, other: Self) -> Self {
        let Self { pipelines, pipeline_times, passed, failed, assumed, damage } = other;
        self.pipelines += pipelines;
        self.pipeline_times.extend(pipeline_times);
        self.passed.extend(passed);
        self.failed.extend(failed);
        self.assumed += assumed;
        self.damage.extend(damage);
        self
    }

    pub fn report(mut self, skipped: usize, threads: usize, time: Duration) -> Report {
        self.pipeline_times.sort_unstable();
        self.passed.sort_unstable_by_key(|passed| passed.translation_time);
        self.failed.sort_unstable();
        self.damage.sort_unstable();
        self.damage.dedup();

        let mut failures: Vec<_> =
            self.failed.chunk_by(|a, b| a.cause == b.cause).map(Failures::new).collect();
        failures.sort_by_key(|group| std::cmp::Reverse(group.count));
        let mut stages_by_kind = BTreeMap::new();
        let places = self
            .passed
            .iter()
            .map(|passed| passed.place)
            .chain(self.failed.iter().map(|failed| failed.place));
        for role in places.filter_map(|Place(_, role)| role) {
            *stages_by_kind.entry(role.abbreviation()).or_default() += 1;
        }
        let slowest = self.passed.iter().rev().take(SLOWEST).map(|passed| Slow {
            shader: passed.place.to_string(),
            microseconds: microseconds(passed.translation_time),
            code_size: passed.code_size,
        });
        let damage = self.damage.into_iter();
        let stages = self.passed.len() + self.failed.len();
        Report {
            pipelines: self.pipelines,
            stages,
            failed: self.failed.len(),
            pass_rate: (stages > 0).then(|| self.passed.len() as f64 / stages as f64),
            stages_by_kind,
            assumed: self.assumed,
            skipped,
            threads,
            seconds: time.as_secs_f64(),
            shader_microseconds: Percentiles::of(&self.passed, |passed| passed.translation_time),
            pipeline_microseconds: Percentiles::of(&self.pipeline_times, |&time| time),
            slowest: slowest.collect(),
            failures,
            damage: damage
                .map(|(path, damage)| Broken { path: path.display().to_string(), damage })
                .collect(),
        }
    }
}

/// An error's message without what differs from one shader to the next.
fn cause(error: &Error) -> String {
    if let Error::InvalidInstruction { word, .. } = *error {
        return isa::decode(word)
            .err()
            .map_or("an invalid instruction".to_owned(), |error| error.to_string());
    }
    let message = error.to_string();
    let after_address = message.strip_prefix("at 0x").and_then(|rest| Some(rest.split_once(": ")?.1));
    after_address.unwrap_or(&message).to_owned()
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1000.0
}

#[derive(Serialize)]
pub struct Report {
    pipelines: usize,
    stages: usize,
    failed: usize,
    pass_rate: Option<f64>,
    stages_by_kind: BTreeMap<&'static str, usize>,
    assumed: usize,
    skipped: usize,
    threads: usize,
    seconds: f64,
    shader_microseconds: Option<Percentiles>,
    pipeline_microseconds: Option<Percentiles>,
    slowest: Vec<Slow>,
    failures: Vec<Failures>,
    damage: Vec<Broken>,
}

#[derive(Clone, Copy, PartialEq, Debug, Serialize)]
struct Percentiles {
    p50: f64,
    p90: f64,
    p99: f64,
    max: f64,
}

impl Percentiles {
    /// By the nearest rank, of samples in rising order.
    fn of<T>(samples: &[T], time: impl Fn(&T) -> Duration) -> Option<Self> {
        let at = |percent: usize| {
            let rank = (samples.len() * percent).div_ceil(100);
            Some(microseconds(time(samples.get(rank.checked_sub(1)?)?)))
        };
        Some(Self { p50: at(50)?, p90: at(90)?, p99: at(99)?, max: at(100)? })
    }
}

#[derive(Serialize)]
struct Slow {
    shader: String,
    microseconds: f64,
    code_size: usize,
}

/// The failures with one cause.
#[derive(Serialize)]
struct Failures {
    cause: String,
    count: usize,
    examples: Vec<Example>,
}

impl Failures {
    fn new(group: &[Failed]) -> Self {
        let examples = group.iter().take(EXAMPLES);
        let examples = examples
            .map(|Failed { place, error, .. }| Example { shader: place.to_string(), error: error.clone() });
        Self { cause: group[0].cause.clone(), count: group.len(), examples: examples.collect() }
    }
}

#[derive(Serialize)]
struct Example {
    shader: String,
    error: String,
}

#[derive(Serialize)]
struct Broken {
    path: String,
    #[serde(flatten)]
    damage: Damage,
}

impl Report {
    pub fn is_clean(&self) -> bool {
        self.failed == 0 && self.damage.is_empty()
    }

    fn write_counts(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { pipelines, stages, failed, assumed, skipped, threads, seconds, .. } = *self;
        writeln!(f, "pipelines  {pipelines}")?;
        writeln!(f, "shaders    {stages}")?;
        // Rounded down, so that 100% means all.
        let rate = ((stages - failed) * 10_000).checked_div(stages);
        let rate = rate.map_or(String::new(), |rate| format!(" ({}.{:02}%)", rate / 100, rate % 100));
        writeln!(f, "passed     {}{rate}", stages - failed)?;
        writeln!(f, "failed     {failed}")?;
        if assumed > 0 {
            writeln!(f, "assumed    {assumed} (default state stood in for what the input does not hold)")?;
        }
        if skipped > 0 {
            writeln!(f, "skipped    {skipped} (dumps without a program header)")?;
        }
        writeln!(f, "time       {seconds:.2} s on {threads} thread{}", if threads == 1 { "" } else { "s" })
    }

    fn write_latency(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.slowest.is_empty() {
            return Ok(());
        }
        writeln!(
            f,
            "\n{:24}{:>10}{:>10}{:>10}{:>10}",
            "Latency in microseconds", "p50", "p90", "p99", "max"
        )?;
        let rows = [
            ("translating a shader", self.shader_microseconds),
            ("compiling a pipeline", self.pipeline_microseconds),
        ];
        for (name, percentiles) in rows {
            if let Some(Percentiles { p50, p90, p99, max }) = percentiles {
                writeln!(f, "  {name:22}{p50:10.1}{p90:10.1}{p99:10.1}{max:10.1}")?;
            }
        }
        writeln!(f, "\nSlowest shaders")?;
        self.slowest.iter().try_for_each(|Slow { shader, microseconds, code_size }| {
            writeln!(f, "{microseconds:10.1} us{code_size:9} bytes  {shader}")
        })
    }

    fn write_problems(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.failures.is_empty() {
            writeln!(f, "\nFailures by cause")?;
        }
        for Failures { cause, count, examples } in &self.failures {
            writeln!(f, "{count:7}  {cause}")?;
            examples
                .iter()
                .try_for_each(|Example { shader, error }| writeln!(f, "{:11}{shader}: {error}", ""))?;
        }
        if !self.damage.is_empty() {
            writeln!(f, "\nDamage")?;
        }
        for Broken { path, damage } in self.damage.iter().take(DAMAGE_LINES) {
            writeln!(f, "  {path}: {damage}")?;
        }
        match self.damage.len().saturating_sub(DAMAGE_LINES) {
            0 => Ok(()),
            more => writeln!(f, "  and {more} more, which --json lists"),
        }
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.write_counts(f)?;
        self.write_latency(f)?;
        self.write_problems(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let of = |count| Percentiles::of(&Vec::from_iter(1..=count), |&time| Duration::from_micros(time));
        assert_eq!(of(0), None);
        assert_eq!(of(1), Some(Percentiles { p50: 1.0, p90: 1.0, p99: 1.0, max: 1.0 }));
        assert_eq!(of(201), Some(Percentiles { p50: 101.0, p90: 181.0, p99: 199.0, max: 201.0 }));
    }
}
