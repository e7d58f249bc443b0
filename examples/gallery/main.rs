//! Classic GPU bugs, and what the checking device says of each: `cargo run --example gallery [NAME]`.
//!
//! The kernels and their cures are in `bugs/`: start reading there. `compare.rs` runs them under Oclgrind too.

mod bugs;
mod compare;
#[cfg(test)]
mod tests;
mod trial;

use bugs::Bug;
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;
use sycl_rs::checker::Checker;
use trial::{Outcome, Tool};

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Runs classic GPU bugs on the checking device, and prints what it says of each.
#[derive(argh::FromArgs)]
#[argh(help_triggers("-h", "--help"))]
struct Options {
    /// the bugs to run (default all)
    #[argh(positional)]
    names: Vec<String>,
    /// run the cured twins instead
    #[argh(switch)]
    cured: bool,
    /// the work-items of a launch: the square of a multiple of 16 (default 1024)
    #[argh(option, default = "bugs::ITEMS")]
    items: usize,
    /// the checker's order of work-items (default 0, which is ascending)
    #[argh(option, default = "0")]
    seed: u64,
    /// run both twins on the checker and under Oclgrind, and print tables of findings and times
    #[argh(switch)]
    compare: bool,
    /// with --compare, the seconds after which a bug counts as a hang (default 20)
    #[argh(option, default = "20")]
    timeout: u64,
    /// be one process of --compare
    #[argh(option, hidden_help)]
    trial: Option<Tool>,
}

fn main() -> ExitCode {
    match run(&argh::from_env()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("gallery: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    bugs::check_items(options.items)?;
    let chosen = match &options.names[..] {
        [] => bugs::ALL.to_vec(),
        names => names.iter().map(|name| find(name)).collect::<Result<_>>()?,
    };
    if options.compare {
        return compare::run(&chosen, options.items, options.seed, Duration::from_secs(options.timeout));
    }
    chosen.into_iter().try_for_each(|bug| match options.trial {
        Some(tool) => trial::perform(tool, bug, options.items, options.cured, options.seed),
        None => show(bug, options),
    })
}

fn find(name: &str) -> Result<Bug> {
    let known = bugs::ALL.iter().chain([&bugs::VECTOR_ADD]).find(|bug| bug.name == name);
    let names = Vec::from_iter(bugs::ALL.iter().map(|bug| bug.name)).join(", ");
    Ok(*known.ok_or(format!("no bug is named `{name}`; there are {names}"))?)
}

fn show(bug: Bug, options: &Options) -> Result<()> {
    let checker = Checker::new(options.seed);
    // SAFETY: the checker is a simulator that checks every access.
    let result = unsafe { bug.run(&checker.device(), options.items, options.cured) };
    let verdict = match &result {
        Ok(_) if Outcome::of(&result)? == Outcome::Right => "no error, and the right values".into(),
        Ok(_) => format!("no error, but wrong values. The checker's report:\n{}", checker.report()),
        Err(error) => format!("{:?}", error.root_cause()),
    };
    Ok(writeln!(std::io::stdout(), "{}\n    {}\n", bug.name, verdict.trim_end().replace('\n', "\n    "))?)
}
