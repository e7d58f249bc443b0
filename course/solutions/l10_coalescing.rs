//! Answers to lesson 10. `cargo lesson 10 --solution` runs them.

use sycl_rs::{Result, prelude::*};

/// The last id varies fastest within a sub-group, and the last index varies fastest in memory, so the two must match.
pub fn add(queue: &Queue, a: &Buffer<f32, 2>, b: &Buffer<f32, 2>, sum: &Buffer<f32, 2>) -> Result<Event> {
    queue.parallel_for(
        NdRange::new(sum.shape(), [8, 32]),
        kernel!(
            #[name = "add"]
            |item: NdItem<2>| {
                let (y, x) = (item.global_id(0), item.global_id(1));
                sum[[y, x]] = a[[y, x]] + b[[y, x]];
            }
        ),
    )
}

/// In each turn, neighbouring items take neighbouring elements.
pub fn double(queue: &Queue, from: &Buffer<f32>, to: &Buffer<f32>) -> Result<Event> {
    let items = from.len() / 16;
    queue.parallel_for(
        items,
        kernel!(
            #[name = "double"]
            |id| {
                for turn in 0..16 {
                    let i = turn * items + id;
                    to[i] = 2.0 * from[i];
                }
            }
        ),
    )
}

/// The same memory, seen as vectors.
pub fn tint(queue: &Queue, from: &Buffer<f32>, to: &Buffer<f32>, gains: Float4) -> Result<Event> {
    let (from, to) = (from.reinterpret::<Float4>()?, to.reinterpret::<Float4>()?);
    queue.parallel_for(from.len(), kernel! { #[name = "tint"] |pixel| to[pixel] = from[pixel] * gains })
}
