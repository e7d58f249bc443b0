//! Lesson 1: read docs/course/01-first-kernel.md, then run `cargo lesson 1`.

use sycl_rs::{Result, prelude::*};

/// Adds `a * x[i]` to `y[i]`, for every `i`.
pub fn saxpy(queue: &Queue, a: f32, x: &Buffer<f32>, y: &Buffer<f32>) -> Result<Event> {
    // Exercise: one work-item does everything here. Give each element a work-item of its own.
    queue.single_task(kernel!(|| {
        for i in 0..y.len() {
            y[i] += a * x[i];
        }
    }))
}

/// Paints rings that are 8 pixels wide around the pixel `[rows / 2, cols / 2]`. The innermost is white.
pub fn rings(queue: &Queue, picture: &Buffer<u8, 2>) -> Result<Event> {
    let [rows, cols] = picture.shape();
    queue.parallel_for(
        [rows, cols],
        kernel!(|[row, col]| {
            // Exercise: this paints stripes. Use the distance from the centre, rounded down.
            let distance = col.abs_diff(cols / 2);
            picture[[row, col]] = if distance % 16 < 8 { 255 } else { 0 };
        }),
    )
}
