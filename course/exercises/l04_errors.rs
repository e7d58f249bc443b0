//! Lesson 4: read docs/course/04-errors.md, then run `cargo lesson 4`.

use sycl_rs::{ErrorKind, Result, prelude::*};

/// How much each height differs from the one before it. `rises` is one shorter than `heights`.
pub fn differences(queue: &Queue, heights: &Buffer<i32>, rises: &Buffer<i32>) -> Result<Event> {
    // Exercise: let the fault's message lead you to the mistake.
    queue.parallel_for(heights.len(), kernel! { #[name = "differences"] |i| rises[i] = heights[i + 1] - heights[i] })
}

/// Divides each value by its divisor. Returns `false` if the kernel faulted, and passes on any other error.
pub fn divide(queue: &Queue, values: &Buffer<u32>, divisors: &Buffer<u32>) -> Result<bool> {
    // Exercise: this never returns `false`, whatever the divisors are.
    let outcome = queue.parallel_for(values.len(), kernel!(|i| values[i] /= divisors[i]));
    match outcome {
        Ok(_) => Ok(true),
        Err(error) if error.kind() == ErrorKind::KernelFault => Ok(false),
        Err(error) => Err(error),
    }
}
