//! Answers to lesson 1. `cargo lesson 1 --solution` runs them.

use sycl_rs::{Result, prelude::*};

/// The range takes the place of the loop, and the kernel is the loop's body.
pub fn saxpy(queue: &Queue, a: f32, x: &Buffer<f32>, y: &Buffer<f32>) -> Result<Event> {
    queue.parallel_for(y.len(), kernel!(|i| y[i] += a * x[i]))
}

/// Each work-item needs only its own id to know its colour.
pub fn rings(queue: &Queue, picture: &Buffer<u8, 2>) -> Result<Event> {
    let [rows, cols] = picture.shape();
    queue.parallel_for(
        [rows, cols],
        kernel!(|[row, col]| {
            let (down, across) = (row.abs_diff(rows / 2), col.abs_diff(cols / 2));
            let distance = (down * down + across * across).isqrt();
            picture[[row, col]] = if distance % 16 < 8 { 255 } else { 0 };
        }),
    )
}
