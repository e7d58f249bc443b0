//! Writes what a launch printed to the process's streams, alike for every back end.

use crate::compiler::limits::OUTPUT_BYTES;
use crate::compiler::report::Output;
use std::io::{Write, stderr, stdout};

pub(super) fn print(output: &Output, kernel: &str) {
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
