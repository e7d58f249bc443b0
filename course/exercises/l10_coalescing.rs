//! Lesson 10: read docs/course/10-coalescing.md, then run `cargo lesson 10`.

use sycl_rs::{Result, prelude::*};

/// Adds two matrices, whose sides are multiples of 32.
pub fn add(queue: &Queue, a: &Buffer<f32, 2>, b: &Buffer<f32, 2>, sum: &Buffer<f32, 2>) -> Result<Event> {
    let [rows, cols] = sum.shape();
    // Exercise: the items of a sub-group walk down a column. Turn them so that they walk along a row.
    queue.parallel_for(
        NdRange::new([cols, rows], [8, 32]),
        kernel!(
            #[name = "add"]
            |item: NdItem<2>| {
                let (x, y) = (item.global_id(0), item.global_id(1));
                sum[[y, x]] = a[[y, x]] + b[[y, x]];
            }
        ),
    )
}

/// Doubles each element, with 16 elements for each work-item. The length is a multiple of 512.
pub fn double(queue: &Queue, from: &Buffer<f32>, to: &Buffer<f32>) -> Result<Event> {
    let items = from.len() / 16;
    queue.parallel_for(
        items,
        kernel!(
            #[name = "double"]
            |id| {
                for turn in 0..16 {
                    // Exercise: each item has a run, as a CPU thread would. Deal the elements out like cards.
                    let i = 16 * id + turn;
                    to[i] = 2.0 * from[i];
                }
            }
        ),
    )
}

/// Multiplies each channel by its gain. A pixel is four floats in a row: red, green, blue and alpha.
pub fn tint(queue: &Queue, from: &Buffer<f32>, to: &Buffer<f32>, gains: Float4) -> Result<Event> {
    // Exercise: an item moves its pixel in four pieces. Make it one load and one store.
    queue.parallel_for(
        from.len() / 4,
        kernel!(
            #[name = "tint"]
            |pixel| {
                for channel in 0..4 {
                    to[4 * pixel + channel] = from[4 * pixel + channel] * gains[channel];
                }
            }
        ),
    )
}
