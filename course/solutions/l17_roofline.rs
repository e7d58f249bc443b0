//! Answers to lesson 17. `cargo lesson 17 --solution` runs them.

use sycl_rs::{Counters, Result, prelude::*};

/// The part of its heat that a cell keeps in one step.
const KEPT: f32 = 0.95;

/// The heat that a cell is given in one step.
const GIVEN: f32 = 0.05;

/// The roof is the lower of two lines: what memory can feed, and what the arithmetic units can do.
pub fn roof(counters: &Counters, bytes_a_second: f64, operations_a_second: f64) -> f64 {
    let bytes = counters.global_bytes_read() + counters.global_bytes_written();
    let intensity = counters.float_operations() as f64 / bytes as f64;
    operations_a_second.min(intensity * bytes_a_second)
}

/// A variable lives in a register, so all the steps share one load and one store.
pub fn settle(queue: &Queue, heat: &Buffer<f32>, steps: usize) -> Result<Event> {
    queue.parallel_for(
        heat.len(),
        kernel!(
            #[name = "settle"]
            |i| {
                heat[i] = (0..steps).fold(heat[i], |cell, _| cell * KEPT + GIVEN);
            }
        ),
    )
}
