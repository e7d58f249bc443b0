//! Lesson 18: read docs/course/18-graphs.md, then run `cargo lesson 18`.

use sycl_rs::{CommandGraph, Result, prelude::*};

/// Records a graph that divides the values by the greatest of them. They differ at each replay, and are positive.
pub fn normalise(queue: &Queue, values: &Buffer<f32>) -> Result<CommandGraph> {
    queue.record(|queue| {
        // Exercise: nothing runs during a recording, so there is no result to give to the host.
        let greatest = queue.reduce(values.len(), Maximum, kernel! { #[name = "greatest"] |i| values[i] })?;
        queue.parallel_for(values.len(), kernel! { #[name = "divide"] |i| values[i] /= greatest })?;
        Ok(())
    })
}

/// Records three kernels that set `to` to the square roots of `from`, halved and in reverse order.
pub fn fuse(queue: &Queue, from: &Buffer<f32>, to: &Buffer<f32>) -> Result<CommandGraph> {
    let len = from.len();
    queue.record(|queue| {
        let roots = Buffer::<f32>::new(len)?;
        let halves = Buffer::<f32>::new(len)?;
        // Exercise: one kernel needs what another item wrote. Keep all three, but reverse where that does no harm.
        queue.parallel_for(len, kernel! { #[name = "root"] |i| roots[i] = from[i].sqrt() })?;
        queue.parallel_for(len, kernel! { #[name = "halve"] |i| halves[i] = 0.5 * roots[i] })?;
        queue.parallel_for(len, kernel! { #[name = "store"] |i| to[i] = halves[len - 1 - i] })?;
        Ok(())
    })
}
