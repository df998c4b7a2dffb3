//! `run`: hands cases to worker processes, so that a driver's crash or hang fails one case only.

use std::collections::BTreeMap;
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use reglaze_replay::case::{files_in, read_text};
use serde::Deserialize;

use crate::worker::{self, Worker};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that holds `cases` and `shaders`.
    set: PathBuf,
    /// Runs only the cases whose name or path contains one of these.
    filters: Vec<String>,
    /// Runs only the cases that have one of these tags.
    #[arg(long)]
    tag: Vec<String>,
    /// Runs only the cases that FILE names, one on each line. An earlier run's output names its failures.
    #[arg(long, value_name = "FILE")]
    only: Option<PathBuf>,
    /// Fails a case that takes longer.
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    timeout: NonZero<u64>,
    /// The number of cases to run at once [default: one for each core].
    #[arg(long)]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    options: worker::Options,
}

/// The part of a case that decides whether to run it.
#[derive(Deserialize)]
struct Label {
    name: String,
    #[serde(default)]
    tags: Vec<String>,
}

impl Label {
    /// A file that cannot be read goes by its path, and fails with the cause when it is run.
    fn of(set: &Path, file: &Path) -> Self {
        let label = read_text(file).ok().and_then(|text| serde_json::from_str(&text).ok());
        let path = || file.strip_prefix(set).unwrap_or(file).display().to_string();
        label.unwrap_or_else(|| Self { name: path(), tags: Vec::new() })
    }
}

impl Arguments {
    /// The name and file of each case to run.
    fn select(&self) -> Result<Vec<(String, PathBuf)>> {
        let list = self.only.as_deref().map(read_text).transpose()?;
        let mut selected = Vec::new();
        for file in files_in(&self.set.join("cases"), "json")? {
            let Label { name, tags } = Label::of(&self.set, &file);
            let path = file.strip_prefix(&self.set)?.to_string_lossy();
            let matches = |filter: &String| name.contains(filter) || path.contains(filter);
            if (self.filters.is_empty() || self.filters.iter().any(matches))
                && (self.tag.is_empty() || self.tag.iter().any(|tag| tags.contains(tag)))
                && list.as_ref().is_none_or(|list| list.lines().any(|line| names(line, &name)))
            {
                selected.push((name, file));
            }
        }
        Ok(selected)
    }
}

/// Whether `line` is a case's name, or the report of its failure.
fn names(line: &str, name: &str) -> bool {
    let failed = line.strip_prefix("FAIL ").and_then(|rest| rest.strip_prefix(name));
    line.trim() == name || failed.is_some_and(|reason| reason.starts_with(':'))
}

/// Prints a line for each case and then the counts, and returns whether all passed.
pub fn run(arguments: &Arguments) -> Result<bool> {
    let cases = arguments.select()?;
    ensure!(!cases.is_empty(), "no case of {} is selected", arguments.set.display());
    let jobs = arguments.jobs.or(thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let next = AtomicUsize::new(0);

    thread::scope(|scope| {
        let (sender, verdicts) = mpsc::channel();
        for _ in 0..jobs.min(cases.len()) {
            let (sender, cases, next) = (sender.clone(), &cases, &next);
            scope.spawn(move || {
                let mut worker = Worker::new(&arguments.set, &arguments.options);
                let timeout = Duration::from_secs(arguments.timeout.get());
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some((_, file)) = cases.get(index) else { break };
                    if sender.send((index, worker.run(file, timeout))).is_err() {
                        break;
                    }
                }
            });
        }
        drop(sender);
        report(&cases, verdicts)
    })
}

/// Prints the verdicts in the order of the cases, whichever worker finishes first.
fn report(
    cases: &[(String, PathBuf)],
    verdicts: mpsc::Receiver<(usize, Result<worker::Verdict>)>,
) -> Result<bool> {
    let mut out = std::io::stdout().lock();
    let mut waiting = BTreeMap::new();
    let (mut printed, mut failed) = (0, 0);
    for (index, verdict) in verdicts {
        waiting.insert(index, verdict?);
        while let Some(verdict) = waiting.remove(&printed) {
            let name = crate::one_line(&cases[printed].0);
            match &verdict {
                Ok(()) => writeln!(out, "PASS {name}")?,
                Err(reason) => writeln!(out, "FAIL {name}: {}", crate::one_line(reason))?,
            }
            printed += 1;
            failed += usize::from(verdict.is_err());
        }
    }
    writeln!(out, "{} passed, {failed} failed", printed - failed)?;
    Ok(failed == 0)
}
