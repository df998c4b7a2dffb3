//! `reglaze check`: compiles all that some caches and folders hold, on every core.

mod find;
mod report;
mod trial;

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use reglaze::{Compiler, Host, PipelineState, SequentialBindings};
use reglaze_cli::guest::{Pipeline, Role};
use reglaze_cli::input::{self, Input, InputError};

use self::find::Found;
use self::report::{Origin, Tally};
use self::trial::Trial;
use crate::compile::write;
use crate::failure::{Failure, Result, print};
use crate::host::{HostOptions, module_path};
use crate::source::{Loader, SourceOptions};

#[derive(Args)]
pub struct Arguments {
    /// yuzu's vulkan.bin, Ryujinx's guest.toc, single shaders, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Keeps the modules in this folder
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
    /// The number of threads [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<u8>>,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    host: HostOptions,
}

pub fn run(arguments: &Arguments) -> Result {
    let start = Instant::now();
    let checker = Checker {
        host: arguments.host.host()?,
        bindings: arguments.host.bindings(),
        loader: arguments.source.loader()?,
        out_dir: arguments.out_dir.as_deref(),
        progress: ProgressBar::new(0).with_style(progress_style()),
    };
    let found = find::search(&arguments.paths)?;
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.map_or(0, |jobs| jobs.get().into()));
    let threads = threads.build().map_err(Failure::wrong_call)?;

    let tally = threads.install(|| {
        let mut tally = checker.shaders(&found.shaders)?;
        for cache in &found.caches {
            tally = tally.merge(checker.cache(cache)?);
        }
        Ok(tally)
    });
    checker.progress.finish_and_clear();

    let report = tally?.report(found.skipped, threads.current_num_threads(), start.elapsed());
    print(if arguments.json { format!("{:#}\n", serde_json::json!(report)) } else { report.to_string() })?;
    if report.is_clean() { Ok(()) } else { Err(Failure::REPORTED) }
}

fn progress_style() -> ProgressStyle {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} pipelines, {eta} left");
    style.unwrap_or_else(|_| ProgressStyle::default_bar())
}

/// What the threads share.
struct Checker<'a> {
    host: Host,
    bindings: SequentialBindings,
    loader: Loader,
    out_dir: Option<&'a Path>,
    progress: ProgressBar,
}

impl Checker<'_> {
    /// Each file is a pipeline of one shader.
    fn shaders<'a>(&self, files: &'a [Found]) -> Result<Tally<'a>> {
        self.in_parallel(files.len(), |compiler, tally, index| {
            let Found { path, name } = &files[index];
            let origin = Origin { path, entry: None };
            let bytes = input::read(path).map_err(|error| Failure::file(path, error))?;
            let mut state = PipelineState::default();
            match self.loader.parse(path, bytes, &mut state) {
                Ok(Input::Guest(guest)) => {
                    let trial = self.compile(compiler, Pipeline { programs: vec![*guest], state })?;
                    self.keep(&trial, path, |_| name.clone())?;
                    tally.add(origin, trial);
                }
                Ok(Input::Ir(_)) => tally.add_unreadable(origin, &InputError::Ir),
                Err(error) => tally.add_unreadable(origin, &error),
            }
            Ok(())
        })
    }

    fn cache<'a>(&self, Found { path, name }: &'a Found) -> Result<Tally<'a>> {
        let cache = match reglaze_cli::cache::open(path).map_err(|error| Failure::file(path, error))? {
            Ok(cache) => cache,
            Err(damage) => return Ok(Tally::of_damage(path, [damage])),
        };
        let tally = self.in_parallel(cache.entries(), |compiler, tally, entry| {
            match cache.load(entry) {
                Ok(pipeline) => {
                    let trial = self.compile(compiler, pipeline)?;
                    self.keep(&trial, path, |role| name.join(format!("{entry:05}.{}", role.abbreviation())))?;
                    tally.add(Origin { path, entry: Some(entry) }, trial);
                }
                Err(damage) => tally.add_damage(path, damage),
            }
            Ok(())
        })?;
        Ok(tally.merge(Tally::of_damage(path, cache.gaps().iter().cloned())))
    }

    /// Calls `step` for each number below `count`, with a compiler and a tally for each thread.
    fn in_parallel<'a>(
        &self,
        count: usize,
        step: impl Fn(&mut Compiler, &mut Tally<'a>, usize) -> Result + Sync,
    ) -> Result<Tally<'a>> {
        self.progress.inc_length(count as u64);
        // A bridged iterator is split once for each thread, which keeps compilers warm and reads in file order.
        let tallies = (0..count).par_bridge().try_fold(
            || (Box::new(Compiler::new()), Tally::default()),
            |(mut compiler, mut tally), index| {
                step(&mut compiler, &mut tally, index)?;
                self.progress.inc(1);
                Ok((compiler, tally))
            },
        );
        tallies.map(|state| Ok(state?.1)).try_reduce(Tally::default, |a, b| Ok(a.merge(b)))
    }

    fn compile(&self, compiler: &mut Compiler, mut pipeline: Pipeline) -> Result<Trial> {
        let settings = &self.loader.settings;
        settings.apply_to_pipeline(&mut pipeline.state)?;
        pipeline.programs.iter_mut().try_for_each(|guest| settings.apply_to_guest(guest))?;
        Ok(Trial::run(compiler, &pipeline, &self.host, self.bindings))
    }

    /// Writes the modules, if the call asks for that. `stem` gives each one's place in the folder.
    fn keep(&self, trial: &Trial, input: &Path, stem: impl Fn(Role) -> PathBuf) -> Result {
        let Some(out_dir) = self.out_dir else { return Ok(()) };
        for module in &trial.modules {
            let path = &module_path(out_dir.join(stem(Role::Stage(module.info.stage))), &self.host);
            let folder = path.parent().unwrap_or(out_dir);
            fs::create_dir_all(folder).map_err(|error| Failure::file(folder, error))?;
            write(path, module, input)?;
        }
        Ok(())
    }
}
