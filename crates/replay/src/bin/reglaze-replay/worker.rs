//! Both ends of a worker process. It reads requests and writes replies, each a line of JSON.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use reglaze::{Host, Quirks};
use reglaze_replay::case::Case;
use reglaze_replay::{CompiledStage, Gpu, Interpreter, Replay};
use serde::{Deserialize, Serialize};

use crate::Target;

/// How to run a case.
#[derive(Clone, clap::Args, Serialize, Deserialize)]
pub struct Options {
    /// How to execute the shaders.
    #[arg(long, default_value = "spirv", ignore_case = true)]
    target: Executor,
    /// Compiles for this kind of host, and enables no other features [default: all that the device has].
    #[arg(long, conflicts_with = "target")]
    preset: Option<String>,
    /// Emulates the guest's treatment of 32-bit denormals, if the device cannot be asked for it.
    #[arg(long)]
    exact_denormals: bool,
    /// Turns on Vulkan's validation layer, and fails a case on what it reports.
    #[arg(long)]
    validate: bool,
    /// Saves each case's picture in DIR.
    #[arg(long, value_name = "DIR")]
    png: Option<PathBuf>,
    /// Saves the linked modules of each case's last draw or dispatch in DIR.
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum, Serialize, Deserialize)]
enum Executor {
    /// As SPIR-V, on the device.
    Spirv,
    /// As DXIL, which dxil-spirv translates for the device.
    Dxil,
    /// As IR, on the reference interpreter. It runs compute shaders without textures.
    Interpreter,
}

/// A case passed, or why it did not.
pub type Verdict = Result<(), String>;

#[derive(Serialize, Deserialize)]
enum Reply {
    Done(Verdict),
    /// The worker is about to end.
    Panicked(String),
    /// No case can be run, as when there is no driver.
    Unusable(String),
}

/// The supervisor's end. The process is started when a case needs it, and again after it is lost.
pub struct Worker<'a> {
    set: &'a Path,
    options: &'a Options,
    process: Option<Process>,
}

impl<'a> Worker<'a> {
    pub fn new(set: &'a Path, options: &'a Options) -> Self {
        Self { set, options, process: None }
    }

    /// Runs the case in `file`. An error means that no other case would run either.
    pub fn run(&mut self, file: &Path, timeout: Duration) -> Result<Verdict> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => Process::start(self.set, self.options)?,
        };
        // If the process has ended, its last reply or its exit status says why.
        let _ = writeln!(process.requests, "{}", serde_json::to_string(file)?);
        Ok(match process.replies.recv_timeout(timeout) {
            Ok(Reply::Done(verdict)) => {
                self.process = Some(process);
                verdict
            }
            Ok(Reply::Panicked(message)) => Err(message),
            Ok(Reply::Unusable(cause)) => bail!(cause),
            Err(RecvTimeoutError::Timeout) => Err(format!("no result after {} s", timeout.as_secs())),
            Err(RecvTimeoutError::Disconnected) => {
                Err(format!("the driver crashed ({})", process.child.wait()?))
            }
        })
    }
}

struct Process {
    child: Child,
    requests: ChildStdin,
    replies: Receiver<Reply>,
}

impl Process {
    fn start(set: &Path, options: &Options) -> Result<Self> {
        let mut child = Command::new(std::env::current_exe()?)
            .args(["worker", "--", &serde_json::to_string(options)?])
            .arg(set)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start a worker")?;
        let (requests, output) =
            child.stdin.take().zip(child.stdout.take()).context("the worker has no pipes")?;
        let (sender, replies) = mpsc::channel();
        std::thread::spawn(move || {
            // A driver may print lines of its own.
            let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            lines
                .filter_map(|line| serde_json::from_slice(&line).ok())
                .try_for_each(|reply| sender.send(reply))
        });
        Ok(Self { child, requests, replies })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if the process is already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The worker's end: runs the cases that standard input names, until it is closed.
pub fn serve(options: &str, set: &Path) -> Result<bool> {
    std::panic::set_hook(Box::new(|panic| reply(&Reply::Panicked(panic.to_string()))));
    let options: Options = serde_json::from_str(options)?;
    let gpu = match options.open() {
        Ok(gpu) => gpu,
        Err(error) => {
            reply(&Reply::Unusable(format!("{error:#}")));
            return Ok(false);
        }
    };
    for line in std::io::stdin().lines() {
        let file: PathBuf = serde_json::from_str(&line?)?;
        reply(&Reply::Done(options.run(gpu.as_ref(), set, &file).map_err(|error| format!("{error:#}"))));
    }
    Ok(true)
}

fn reply(reply: &Reply) {
    // With the supervisor gone, there is nobody to tell.
    let _ = writeln!(std::io::stdout(), "\n{}", serde_json::json!(reply));
}

impl Options {
    /// The device, unless the interpreter stands in for it.
    fn open(&self) -> Result<Option<Gpu>> {
        let preset = self.preset.as_deref().map(crate::preset).transpose()?;
        let mut host = match (preset, self.target) {
            (Some(host), _) => host,
            (None, Executor::Spirv) => Gpu::describe()?,
            (None, Executor::Dxil) => Host::D3D12,
            (None, Executor::Interpreter) => return Ok(None),
        };
        host.quirks.set(Quirks::OWN_DENORMALS, self.exact_denormals);
        Gpu::open(&host, self.validate).map(Some)
    }

    fn run(&self, gpu: Option<&Gpu>, set: &Path, file: &Path) -> Result<()> {
        let case = Case::load(file)?;
        let Some(gpu) = gpu else { return Interpreter::replay(set, &case) };
        let mut replay = Replay::new(gpu, set, &case)?;
        let verdict = replay.run();

        // A case's name is not trusted to be a path.
        let stem = case.name.replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "-");
        if let Some(folder) = &self.dump {
            for CompiledStage { module, .. } in &replay.renderer.compiled {
                let name = format!("{stem}.{:?}.{}", module.info.stage, Target::of(gpu.host()).extension());
                crate::save(folder, &name, &module.to_bytes())?;
            }
        }
        if let Some(folder) = &self.png
            && let Some(picture) = replay.picture()?
        {
            crate::save(folder, &format!("{stem}.png"), &picture.to_png()?)?;
        }
        verdict
    }
}
