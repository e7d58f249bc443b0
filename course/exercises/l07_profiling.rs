//! Lesson 7: read docs/course/07-profiling.md, then run `cargo lesson 7`.

use std::time::{Duration, Instant};
use sycl_rs::{Result, prelude::*};

/// How long the device spends on the kernel that `launch` submits. Its queue has profiling.
pub fn run_time(launch: &dyn Fn() -> Result<Event>) -> Result<Duration> {
    // Exercise: this stopwatch measures something else.
    let start = Instant::now();
    launch()?;
    Ok(start.elapsed())
}

/// Cools a rod towards 20 degrees for `steps` steps. Returns the temperature at `probe` after each.
pub fn watch(queue: &Queue, rod: &Buffer<f32>, probe: usize, steps: usize) -> Result<Vec<f32>> {
    // Exercise: open this task's trace, find the transfers that nobody asked for, and remove them.
    let mut history = Vec::new();
    for _ in 0..steps {
        queue.parallel_for(rod.len(), kernel! { #[name = "cool"] |i| rod[i] = 0.5 * (rod[i] + 20.0) })?;
        history.push(rod.host_read()?[probe]);
    }
    Ok(history)
}
