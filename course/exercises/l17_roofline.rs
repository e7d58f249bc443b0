//! Lesson 17: read docs/course/17-roofline.md, then run `cargo lesson 17`.

use sycl_rs::{Counters, Result, prelude::*};

/// The part of its heat that a cell keeps in one step.
const KEPT: f32 = 0.95;

/// The heat that a cell is given in one step.
const GIVEN: f32 = 0.05;

/// The most float operations a second that a kernel with these counters can reach, on a device with these peaks.
pub fn roof(counters: &Counters, bytes_a_second: f64, operations_a_second: f64) -> f64 {
    // Exercise: this is the figure on the box. Memory has a say too.
    _ = (counters, bytes_a_second);
    operations_a_second
}

/// Takes each cell through `steps` steps, in one kernel.
pub fn settle(queue: &Queue, heat: &Buffer<f32>, steps: usize) -> Result<Event> {
    queue.parallel_for(
        heat.len(),
        kernel!(
            #[name = "settle"]
            |i| {
                // Exercise: every step goes to memory and back. Do the same arithmetic for fewer bytes.
                for _ in 0..steps {
                    heat[i] = heat[i] * KEPT + GIVEN;
                }
            }
        ),
    )
}
