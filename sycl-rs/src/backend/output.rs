//! Delivers what a launch reported without ending, alike for every back end.

use crate::compiler::limits::OUTPUT_BYTES;
use crate::compiler::report::Output;
use crate::{Error, ErrorKind, Result};
use std::collections::BTreeMap;
use std::fmt;
use std::io::{Write, stderr, stdout};

/// The cause of a fused kernel's failure: the first fault of each part that had one, by the part's number.
#[derive(Debug)]
pub(crate) struct FaultsOfParts(pub BTreeMap<usize, Error>);

impl fmt::Display for FaultsOfParts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.values().take(1).try_for_each(|first| first.fmt(f))
    }
}

impl std::error::Error for FaultsOfParts {}

/// Prints what the launch printed, and returns the faults of its parts.
pub(super) fn deliver(output: Output, kernel: &str) -> Result<()> {
    print(&output, kernel);
    if output.faults_of_parts.is_empty() {
        return Ok(());
    }
    let faults = output.faults_of_parts.into_iter().map(|(part, fault)| (part, Error::from_compiler(fault)));
    Err(Error::caused(ErrorKind::KernelFault, "a fused kernel failed", Box::new(FaultsOfParts(faults.collect()))))
}

fn print(output: &Output, kernel: &str) {
    if output.stdout.is_empty() && output.stderr.is_empty() && !output.is_cut {
        return;
    }
    // A closed pipe must not panic a thread of the runtime.
    _ = stdout().write_all(output.stdout.as_bytes()).and_then(|()| stdout().flush());
    _ = stderr().write_all(output.stderr.as_bytes());
    if output.is_cut {
        _ = writeln!(stderr(), "sycl-rs: the output of kernel `{kernel}` was cut at {} MiB", OUTPUT_BYTES >> 20);
    }
}
