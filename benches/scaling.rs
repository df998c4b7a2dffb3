//! How time and memory grow with the size of a program, in each shape of control flow.
//!
//! It prints a table, and fails if ten times the size costs more than 15 times as much anywhere.
//! An argument selects the shapes whose names contain it.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use reglaze::{Compiler, Host, Stage};
use reglaze_testkit::guest::Guest;
use reglaze_testkit::hosts::emit;
use reglaze_testkit::shapes::Shape;

const SIZES: [usize; 3] = [2_000, 20_000, 200_000];
const LIVE_REGISTERS: [usize; 2] = [8, 240];
const MOST_GROWTH: f64 = 15.0;
const RUNS: usize = 7;
/// The first argument of a process that does one run.
const CHILD: &str = "--once";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    bytes: f64,
}

/// Compiles the kernel on standard input, and prints the cost.
fn compile_once(host: &Host, code_size: usize) -> Result<()> {
    let mut code = Vec::new();
    std::io::stdin().read_to_end(&mut code)?;
    let kernel = Guest { constants: code.split_off(code_size), ..Guest::new(Stage::Compute, code) };
    let mut result = Ok(());
    let start = Instant::now();
    let memory = allocation_counter::measure(|| {
        let mut compiler = Compiler::new();
        result =
            kernel.translate(&mut compiler).and_then(|shader| emit(&mut compiler, &shader, host)).map(drop);
    });
    println!("{} {}", start.elapsed().as_secs_f64(), memory.bytes_max);
    Ok(result?)
}

/// The least time of some runs. Each has a new process, or the allocator would give only small jobs warm memory.
fn measure(kernel: &Guest, preset: &str) -> Result<Cost> {
    let mut cost = Cost { seconds: f64::INFINITY, bytes: 0.0 };
    for _ in 0..RUNS {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([CHILD, preset, &kernel.code.len().to_string()]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        child.stdin.take().ok_or("no pipe")?.write_all(&[&kernel.code[..], &kernel.constants].concat())?;
        let output = child.wait_with_output()?;
        let text = String::from_utf8(output.stdout)?;
        let (seconds, bytes) =
            text.trim().split_once(' ').filter(|_| output.status.success()).ok_or("refused")?;
        cost = Cost { seconds: cost.seconds.min(seconds.parse()?), bytes: bytes.parse()? };
    }
    Ok(cost)
}

/// Prints a row, and tells whether it stays within the bound.
fn row(name: &str, kernels: &[Guest], preset: &str) -> bool {
    let costs = match kernels.iter().map(|kernel| measure(kernel, preset)).collect::<Result<Vec<_>>>() {
        Ok(costs) => costs,
        Err(error) => {
            println!("{name} {error}");
            return false;
        }
    };
    let growth =
        |of: fn(&Cost) -> f64| costs.windows(2).map(|pair| of(&pair[1]) / of(&pair[0])).fold(0.0, f64::max);
    let (time, memory) = (growth(|cost| cost.seconds), growth(|cost| cost.bytes));
    let times: String = costs.iter().map(|cost| format!("{:>10.2}", 1e3 * cost.seconds)).collect();
    println!(
        "{name}{times}{:>9.1}{time:>7.1}x{memory:>7.1}x",
        costs[costs.len() - 1].bytes / f64::from(1 << 20)
    );
    time.max(memory) <= MOST_GROWTH
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let [first, preset, code_size] = &arguments[..]
        && first == CHILD
    {
        return compile_once(&Host::preset(preset).ok_or("no such preset")?, code_size.parse()?);
    }
    let filter = arguments.into_iter().find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let sizes: String = SIZES.iter().map(|size| format!("{:>10}", format!("ms, {}k", size / 1000))).collect();
    println!("{:<12}{:>5} {:<6}{sizes}{:>9}{:>8}{:>8}", "shape", "live", "target", "MiB", "time", "memory");
    let mut is_linear = true;
    for shape in Shape::ALL.into_iter().filter(|shape| format!("{shape:?}").contains(&filter)) {
        for registers in LIVE_REGISTERS {
            let kernels = SIZES.map(|size| shape.kernel(size, registers));
            for (target, preset) in [("spirv", "desktop"), ("dxil", "d3d12")] {
                is_linear &=
                    row(&format!("{:<12}{registers:>5} {target:<6}", format!("{shape:?}")), &kernels, preset);
            }
        }
    }
    if is_linear { Ok(()) } else { Err("a shape grows too fast".into()) }
}
