//! Writes what a launch printed to the process's streams, alike for every back end.

use crate::compiler::limits::OUTPUT_BYTES;
use crate::compiler::report::Output;
use std::io::{Write, stderr, stdout};

impl Output {
    pub(super) fn print(&self, kernel: &str) {
        if self.stdout.is_empty() && self.stderr.is_empty() && !self.is_cut {
            return;
        }
        // A closed pipe must not panic a thread of the runtime.
        _ = stdout().write_all(self.stdout.as_bytes()).and_then(|()| stdout().flush());
        _ = stderr().write_all(self.stderr.as_bytes());
        if self.is_cut {
            _ = writeln!(stderr(), "sycl-rs: the output of kernel `{kernel}` was cut at {} MiB", OUTPUT_BYTES >> 20);
        }
    }
}
