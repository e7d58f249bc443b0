//! Runs the rows that the command line selects, on the default device.

use crate::Result;
use std::process::ExitCode;
use sycl_rs::Queue;

/// Measures and prints the row of the given name, and those of its peers.
pub type Job = fn(&str, &Queue) -> Result<()>;

/// A peer is only ever measured together with our row, so its name and the ratio's select the same job.
fn selects(argument: &str, row: &str) -> bool {
    argument.strip_prefix(row).is_some_and(|rest| ["", "_opencl", "_rayon", "_vs_opencl", "_vs_rayon"].contains(&rest))
}

fn run(jobs: &[(&str, Job)]) -> Result<()> {
    // Cargo adds `--bench` to the user's arguments.
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let Some(unknown) = wanted.iter().find(|argument| !jobs.iter().any(|(row, _)| selects(argument, row))) {
        let rows: Vec<&str> = jobs.iter().map(|&(row, _)| row).collect();
        return Err(format!("there is no row `{unknown}`; the rows are {}", rows.join(", ")).into());
    }
    let queue = Queue::new()?;
    eprintln!("device: {}", queue.device().name());
    for (row, job) in jobs {
        if wanted.is_empty() || wanted.iter().any(|argument| selects(argument, row)) {
            job(row, &queue).map_err(|error| format!("{row}: {error}"))?;
        }
    }
    Ok(())
}

pub fn main(jobs: &[(&str, Job)]) -> ExitCode {
    match run(jobs) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
