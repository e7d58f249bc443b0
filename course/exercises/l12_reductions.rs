//! Lesson 12: read docs/course/12-reductions.md, then run `cargo lesson 12`.

use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::{Result, prelude::*};

/// Sums the values: each group adds up its 256 in a tree in local memory. The length is a multiple of 256.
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
                    // Exercise: the items that still work are scattered over the sub-groups. Keep them side by side.
                    for level in 0..8 {
                        item.barrier();
                        let gap = 1 << level;
                        if me.is_multiple_of(2 * gap) {
                            sums[me] += sums[me + gap];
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

/// Sums the values, with no local accessor. The length is a multiple of 256.
pub fn collective(queue: &Queue, values: &Buffer<u32>) -> Result<u32> {
    let total = Buffer::<u32>::new(1)?;
    queue.parallel_for(
        NdRange::new(values.len(), 256),
        kernel!(
            #[name = "collective"]
            |item: NdItem<1>| {
                // Exercise: every item queues at one address. Let the group add up its values first.
                total.atomic(0).fetch_add(values[item.global_id(0)], Relaxed);
            }
        ),
    )?;
    Ok(total.host_read()?[0])
}

/// The highest of the temperatures.
pub fn warmest(queue: &Queue, temperatures: &Buffer<f32>) -> Result<f32> {
    let highest = Buffer::<f32>::new(1)?;
    queue.submit(|h| {
        // Exercise: this is right in summer.
        let (temperatures, highest) = (h.read(temperatures), h.reduction(&highest, Maximum));
        h.parallel_for(temperatures.len(), kernel! { #[name = "warmest"] |i| highest.combine(temperatures[i]) })
    })?;
    Ok(highest.host_read()?[0])
}
