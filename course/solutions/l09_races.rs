//! Answers to lesson 9. `cargo lesson 9 --solution` runs them.

use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::{Result, prelude::*};

/// An atomic reads, adds and writes in one step. `Relaxed` is enough, since no item acts on a count.
pub fn histogram(queue: &Queue, digits: &Buffer<u8>, counts: &Buffer<u32>) -> Result<Event> {
    queue.parallel_for(
        digits.len(),
        kernel!(
            #[name = "histogram"]
            |i| {
                counts.atomic(digits[i] as usize).fetch_add(1, Relaxed);
            }
        ),
    )
}

/// The barrier puts every write of the block before every read of it.
pub fn reverse(queue: &Queue, values: &Buffer<i32>) -> Result<Event> {
    queue.submit(|h| {
        let (values, block) = (h.read_write(values), h.local::<i32, 1>(64));
        h.parallel_for(
            NdRange::new(values.len(), 64),
            kernel!(
                #[name = "reverse"]
                |item: NdItem<1>| {
                    let (i, me) = (item.global_id(0), item.local_id(0));
                    block[me] = values[i];
                    item.barrier();
                    values[i] = block[63 - me];
                }
            ),
        )
    })
}

/// Neighbours can be in different groups, so the kernel reads from a buffer that it does not write.
pub fn smooth(queue: &Queue, values: &Buffer<i32>) -> Result<Event> {
    let old = Buffer::<i32>::new(values.len())?;
    queue.copy(values, &old)?;
    queue.parallel_for(
        values.len() - 2,
        kernel!(
            #[name = "smooth"]
            |i| {
                values[i + 1] = (old[i] + old[i + 1] + old[i + 2]) / 3;
            }
        ),
    )
}
