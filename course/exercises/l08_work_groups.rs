//! Lesson 8: read docs/course/08-work-groups.md, then run `cargo lesson 8`.

use sycl_rs::{Result, prelude::*};

/// Runs in groups of `size` items, and labels each element with `1000 * group id + local id`.
pub fn label(queue: &Queue, labels: &Buffer<u32>, size: usize) -> Result<Event> {
    // Exercise: this works only if `size` divides the length. Make it work for any length.
    let range = NdRange::new(labels.len(), size);
    queue.parallel_for(
        range,
        kernel!(
            #[name = "label"]
            |item: NdItem<1>| {
                labels[item.global_id(0)] = (1000 * item.group_id(0) + item.local_id(0)) as u32;
            }
        ),
    )
}

/// Fills the first half of `out` with `a + b`, and the second with `a - b`. The length of `a` is a multiple of 256.
pub fn butterfly(queue: &Queue, a: &Buffer<i32>, b: &Buffer<i32>, out: &Buffer<i32>) -> Result<Event> {
    let n = a.len();
    queue.parallel_for(
        NdRange::new(2 * n, 256),
        kernel!(
            #[name = "butterfly"]
            |item: NdItem<1>| {
                // Exercise: neighbouring items take different branches. Share out the same work so that they agree.
                let id = item.global_id(0);
                let (adds, i) = (id.is_multiple_of(2), id / 2);
                if adds {
                    out[i] = a[i] + b[i];
                } else {
                    out[n + i] = a[i] - b[i];
                }
            }
        ),
    )
}
