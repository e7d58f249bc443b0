//! sycl-rs as a user writes it, beside the same work written by hand: `cargo bench --bench suite [-- ROW...]`.
//!
//! It runs on the default device and prints one `name value unit` line a row. Each row `ROW` is followed by its peer,
//! `ROW_opencl` or on the host device `ROW_rayon`, and by `ROW_vs_PEER`: our speed over the peer's, so above 1 is a win.
//! Every result is checked before its row is printed.

mod arrays;
mod commands;
mod dot;
mod first_launch;
mod input;
mod matmul;
mod measure;
mod nbody;
mod opencl;
mod stencil;
mod transfers;
mod triad;

use std::process::ExitCode;
use sycl_rs::Queue;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Measures and prints the row of the given name, and those of its peers.
type Job = fn(&str, &Queue) -> Result<()>;

const JOBS: &[(&str, Job)] = &[
    ("chain", commands::chain),
    ("fan_out", commands::fan_out),
    ("round_trip", commands::round_trip),
    ("triad", triad::power_of_two),
    ("triad_prime", triad::prime),
    ("dot", dot::run),
    ("stencil", stencil::run),
    ("tiled_matmul", matmul::run),
    ("nbody", nbody::run),
    ("upload", transfers::upload),
    ("download", transfers::download),
    ("upload_pinned", transfers::upload_pinned),
    ("download_pinned", transfers::download_pinned),
    ("first_launch", first_launch::run),
];

/// A peer is only ever measured together with our row, so its name and the ratio's select the same job.
fn selects(argument: &str, row: &str) -> bool {
    argument.strip_prefix(row).is_some_and(|rest| ["", "_opencl", "_rayon", "_vs_opencl", "_vs_rayon"].contains(&rest))
}

fn run() -> Result<()> {
    // Cargo adds `--bench` to the user's arguments.
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let Some(unknown) = wanted.iter().find(|argument| !JOBS.iter().any(|(row, _)| selects(argument, row))) {
        let rows: Vec<&str> = JOBS.iter().map(|&(row, _)| row).collect();
        return Err(format!("there is no row `{unknown}`; the rows are {}", rows.join(", ")).into());
    }
    let queue = Queue::new()?;
    eprintln!("device: {}", queue.device().name());
    for (row, job) in JOBS {
        if wanted.is_empty() || wanted.iter().any(|argument| selects(argument, row)) {
            job(row, &queue).map_err(|error| format!("{row}: {error}"))?;
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
