//! Lets heat spread over a plate, and draws it in `heat.png`: `cargo run --release --example heat -- --help`.
//!
//! The kernels are in `plate.rs`: start reading there. `examples/mpi` solves the same problem over MPI ranks.

mod options;
mod outcome;
mod plate;
#[cfg(test)]
mod tests;

use plate::Strip;
use std::process::ExitCode;
use sycl_rs::prelude::*;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

options::with_plate_options! {
    /// Solves the heat equation on a square plate, on the device that SYCL_RS_DEVICE picks.
    struct Options {}
}

fn main() -> ExitCode {
    match run(&argh::from_env()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("heat: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    plate::check_size(options.size)?;
    let queue = Queue::new()?;
    outcome::check_writable(&options.output)?;
    println!("{0} x {0} cells on {1}", options.size, queue.device());
    let cells = solve(&queue, options.size, options.steps)?;
    outcome::check_and_draw(&cells, options.size, options.steps, &options.output)
}

fn solve(queue: &Queue, size: usize, steps: u64) -> Result<Vec<f32>> {
    let mut whole = Strip::new(queue, size, 0..size)?;
    let progress = indicatif::ProgressBar::new(steps);
    for step in 1..=steps {
        whole.relax("step", 0..size)?;
        whole.swap();
        // Submitting runs ahead of the device, so the bar moves only after a wait.
        if step % 50 == 0 || step == steps {
            queue.wait()?;
            progress.set_position(step);
        }
    }
    progress.finish_and_clear();
    Ok(whole.cells()?)
}
