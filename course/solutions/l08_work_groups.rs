//! Answers to lesson 8. `cargo lesson 8 --solution` runs them.

use sycl_rs::{Result, prelude::*};

/// The range is rounded up to whole groups, and the items past the end do nothing.
pub fn label(queue: &Queue, labels: &Buffer<u32>, size: usize) -> Result<Event> {
    let range = NdRange::new(labels.len().next_multiple_of(size), size);
    queue.parallel_for(
        range,
        kernel!(
            #[name = "label"]
            |item: NdItem<1>| {
                if item.global_id(0) < labels.len() {
                    labels[item.global_id(0)] = (1000 * item.group_id(0) + item.local_id(0)) as u32;
                }
            }
        ),
    )
}

/// The branch is still there, but the change from adding to subtracting falls between two sub-groups.
pub fn butterfly(queue: &Queue, a: &Buffer<i32>, b: &Buffer<i32>, out: &Buffer<i32>) -> Result<Event> {
    let n = a.len();
    queue.parallel_for(
        NdRange::new(2 * n, 256),
        kernel!(
            #[name = "butterfly"]
            |item: NdItem<1>| {
                let id = item.global_id(0);
                let (adds, i) = (id < n, id % n);
                if adds {
                    out[i] = a[i] + b[i];
                } else {
                    out[n + i] = a[i] - b[i];
                }
            }
        ),
    )
}
