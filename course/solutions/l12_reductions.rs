//! Answers to lesson 12. `cargo lesson 12 --solution` runs them.

use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::{Result, prelude::*};

/// Each level folds the upper half of the sums onto the lower, so whole sub-groups drop out together.
pub fn tree(queue: &Queue, values: &Buffer<u32>) -> Result<u32> {
    let total = Buffer::<u32>::new(1)?;
    queue.submit(|h| {
        let (values, total, sums) = (h.read(values), h.read_write(&total), h.local::<u32, 1>(256));
        h.parallel_for(
            NdRange::new(values.len(), 256),
            kernel!(
                #[name = "tree"]
                |item: NdItem<1>| {
                    let me = item.local_id(0);
                    sums[me] = values[item.global_id(0)];
                    for level in 0..8 {
                        item.barrier();
                        let half = 128 >> level;
                        if me < half {
                            sums[me] += sums[me + half];
                        }
                    }
                    if me == 0 {
                        total.atomic(0).fetch_add(sums[0], Relaxed);
                    }
                }
            ),
        )
    })?;
    Ok(total.host_read()?[0])
}

/// Every item takes part in the collective and gets the group's sum, so only one of them may add it.
pub fn collective(queue: &Queue, values: &Buffer<u32>) -> Result<u32> {
    let total = Buffer::<u32>::new(1)?;
    queue.parallel_for(
        NdRange::new(values.len(), 256),
        kernel!(
            #[name = "collective"]
            |item: NdItem<1>| {
                let sum = item.group().reduce(values[item.global_id(0)], Plus);
                if item.group().leader() {
                    total.atomic(0).fetch_add(sum, Relaxed);
                }
            }
        ),
    )?;
    Ok(total.host_read()?[0])
}

/// `queue.reduce` starts from the operation's identity, as `h.reduction_from_identity` does.
pub fn warmest(queue: &Queue, temperatures: &Buffer<f32>) -> Result<f32> {
    queue.reduce(temperatures.len(), Maximum, kernel! { #[name = "warmest"] |i| temperatures[i] })
}
