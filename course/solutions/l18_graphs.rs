//! Answers to lesson 18. `cargo lesson 18 --solution` runs them.

use sycl_rs::{CommandGraph, Result, prelude::*};

/// The greatest value stays in a buffer, so each replay finds its own and the host waits for nothing.
pub fn normalise(queue: &Queue, values: &Buffer<f32>) -> Result<CommandGraph> {
    queue.record(|queue| {
        let greatest = Buffer::<f32>::new(1)?;
        queue.submit(|h| {
            let greatest = h.reduction_from_identity(&greatest, Maximum);
            h.parallel_for(values.len(), kernel! { #[name = "greatest"] |i| greatest.combine(values[i]) })
        })?;
        queue.parallel_for(values.len(), kernel! { #[name = "divide"] |i| values[i] /= greatest[0] })?;
        Ok(())
    })
}

/// The first kernel reverses as it reads `from`, which no part writes. So each item meets only its own temporaries.
pub fn fuse(queue: &Queue, from: &Buffer<f32>, to: &Buffer<f32>) -> Result<CommandGraph> {
    let len = from.len();
    queue.record(|queue| {
        let roots = Buffer::<f32>::new(len)?;
        let halves = Buffer::<f32>::new(len)?;
        queue.parallel_for(len, kernel! { #[name = "root"] |i| roots[i] = from[len - 1 - i].sqrt() })?;
        queue.parallel_for(len, kernel! { #[name = "halve"] |i| halves[i] = 0.5 * roots[i] })?;
        queue.parallel_for(len, kernel! { #[name = "store"] |i| to[i] = halves[i] })?;
        Ok(())
    })
}
