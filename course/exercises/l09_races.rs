//! Lesson 9: read docs/course/09-races.md, then run `cargo lesson 9`.

use sycl_rs::{Result, prelude::*};

/// Counts how often each digit occurs. `counts` has ten elements, which start at zero.
pub fn histogram(queue: &Queue, digits: &Buffer<u8>, counts: &Buffer<u32>) -> Result<Event> {
    // Exercise: many items change one counter.
    queue.parallel_for(
        digits.len(),
        kernel!(
            #[name = "histogram"]
            |i| {
                counts[digits[i] as usize] += 1;
            }
        ),
    )
}

/// Reverses each block of 64 values. The length is a multiple of 64.
pub fn reverse(queue: &Queue, values: &Buffer<i32>) -> Result<Event> {
    queue.submit(|h| {
        let (values, block) = (h.read_write(values), h.local::<i32, 1>(64));
        // Exercise: an item reads what another may not have written yet.
        h.parallel_for(
            NdRange::new(values.len(), 64),
            kernel!(
                #[name = "reverse"]
                |item: NdItem<1>| {
                    let (i, me) = (item.global_id(0), item.local_id(0));
                    block[me] = values[i];
                    values[i] = block[63 - me];
                }
            ),
        )
    })
}

/// Replaces each value but the first and the last by the mean of the old values at it and on both sides of it.
pub fn smooth(queue: &Queue, values: &Buffer<i32>) -> Result<Event> {
    // Exercise: neither an atomic nor a barrier can cure this one.
    queue.parallel_for(
        values.len() - 2,
        kernel!(
            #[name = "smooth"]
            |i| {
                values[i + 1] = (values[i] + values[i + 1] + values[i + 2]) / 3;
            }
        ),
    )
}
