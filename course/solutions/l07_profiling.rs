//! Answers to lesson 7. `cargo lesson 7 --solution` runs them.

use std::time::Duration;
use sycl_rs::{Result, prelude::*};

/// Only the device knows when the kernel began and ended. `profile` waits until it has said.
pub fn run_time(launch: &dyn Fn() -> Result<Event>) -> Result<Duration> {
    Ok(launch()?.profile()?.duration())
}

/// Reading `rod.window(probe..probe + 1)` on the host would pass too, but would still stop the device at every step.
/// Here the history grows on the device, and the host waits once.
pub fn watch(queue: &Queue, rod: &Buffer<f32>, probe: usize, steps: usize) -> Result<Vec<f32>> {
    let history = Buffer::<f32>::new(steps)?;
    for step in 0..steps {
        queue.parallel_for(rod.len(), kernel! { #[name = "cool"] |i| rod[i] = 0.5 * (rod[i] + 20.0) })?;
        queue.copy(rod.window(probe..probe + 1), history.window(step..step + 1))?;
    }
    history.to_vec()
}
