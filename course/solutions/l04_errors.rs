//! Answers to lesson 4. `cargo lesson 4 --solution` runs them.

use sycl_rs::{ErrorKind, Result, prelude::*};

/// There is one work-item for each element of the output, not of the input.
pub fn differences(queue: &Queue, heights: &Buffer<i32>, rises: &Buffer<i32>) -> Result<Event> {
    queue.parallel_for(rises.len(), kernel! { #[name = "differences"] |i| rises[i] = heights[i + 1] - heights[i] })
}

/// The `?` takes the errors of submitting, and `wait` brings those of running.
pub fn divide(queue: &Queue, values: &Buffer<u32>, divisors: &Buffer<u32>) -> Result<bool> {
    let event = queue.parallel_for(values.len(), kernel!(|i| values[i] /= divisors[i]))?;
    match event.wait() {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::KernelFault => Ok(false),
        Err(error) => Err(error),
    }
}
