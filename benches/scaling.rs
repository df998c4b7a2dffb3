//! How time and memory grow with the size of a program, in each shape of control flow.
//!
//! It prints a table, and fails if ten times the size costs more than 15 times as much anywhere.
//! An argument selects the shapes whose names contain it.

use std::process::ExitCode;
use std::time::Instant;

use reglaze::{Compiler, Host};
use reglaze_testkit::guest::Guest;
use reglaze_testkit::hosts::emit;
use reglaze_testkit::shapes::Shape;

const SIZES: [usize; 3] = [2_000, 20_000, 200_000];
const LIVE_REGISTERS: [usize; 2] = [8, 240];
const MOST_GROWTH: f64 = 15.0;
const RUNS: usize = 7;

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    bytes: f64,
}

/// The least time of some runs, and the most memory. Each run has a new compiler, so that no size has warmer memory.
fn measure(kernel: &Guest, host: &Host) -> Result<Cost, reglaze::Error> {
    let mut cost = Cost { seconds: f64::INFINITY, bytes: 0.0 };
    for _ in 0..RUNS {
        let mut result = Ok(());
        let start = Instant::now();
        let memory = allocation_counter::measure(|| {
            let mut compiler = Compiler::new();
            result = kernel
                .translate(&mut compiler)
                .and_then(|shader| emit(&mut compiler, &shader, host))
                .map(drop);
        });
        result?;
        cost =
            Cost { seconds: cost.seconds.min(start.elapsed().as_secs_f64()), bytes: memory.bytes_max as f64 };
    }
    Ok(cost)
}

/// Prints a row, and tells whether it stays within the bound.
fn row(name: &str, kernels: &[Guest], host: &Host) -> bool {
    let costs = match kernels.iter().map(|kernel| measure(kernel, host)).collect::<Result<Vec<_>, _>>() {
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

fn main() -> ExitCode {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let sizes: String = SIZES.iter().map(|size| format!("{:>10}", format!("ms, {}k", size / 1000))).collect();
    println!("{:<12}{:>5} {:<6}{sizes}{:>9}{:>8}{:>8}", "shape", "live", "target", "MiB", "time", "memory");
    let mut is_linear = true;
    for shape in Shape::ALL.into_iter().filter(|shape| format!("{shape:?}").contains(&filter)) {
        for registers in LIVE_REGISTERS {
            let kernels = SIZES.map(|size| shape.kernel(size, registers));
            for (target, host) in [("spirv", Host::DESKTOP), ("dxil", Host::D3D12)] {
                is_linear &=
                    row(&format!("{:<12}{registers:>5} {target:<6}", format!("{shape:?}")), &kernels, &host);
            }
        }
    }
    if is_linear { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
