//! Lesson 16: read docs/course/16-atomics.md, then run `cargo lesson 16`.

use std::sync::atomic::Ordering;
use sycl_rs::{Result, prelude::*};

/// The items of a group.
const GROUP: usize = 64;

/// Multiplies `product[0]` by all the factors, and lets it wrap.
pub fn multiply(queue: &Queue, factors: &Buffer<u32>, product: &Buffer<u32>) -> Result<Event> {
    queue.parallel_for(
        factors.len(),
        kernel!(
            #[name = "multiply"]
            |i| {
                // Exercise: each of the two steps is atomic, but the pair is not.
                let old = product.atomic(0).load(Ordering::Relaxed);
                product.atomic(0).store(old.wrapping_mul(factors[i]), Ordering::Relaxed);
            }
        ),
    )
}

/// Counts how often each digit occurs. `counts` has ten elements, which start at zero.
/// The length is a multiple of `GROUP`.
pub fn tally(queue: &Queue, digits: &Buffer<u8>, counts: &Buffer<u32>) -> Result<Event> {
    queue.submit(|h| {
        // Exercise: all items of all groups queue at ten addresses. Give each group counts of its own.
        h.parallel_for(
            NdRange::new(digits.len(), GROUP),
            kernel!(
                #[name = "tally"]
                |item: NdItem<1>| {
                    let digit = digits[item.global_id(0)] as usize;
                    counts.atomic(digit).fetch_add(1, Ordering::Relaxed);
                }
            ),
        )
    })
}

/// Sums the values in one launch: the last group to finish adds up the sums of all.
/// The length is a multiple of `GROUP`.
pub fn last_group(queue: &Queue, values: &Buffer<u32>, total: &Buffer<u32>) -> Result<Event> {
    let groups = values.len() / GROUP;
    let sums = Buffer::<u32>::new(groups)?;
    let tickets = Buffer::<u32>::new(1)?;
    queue.parallel_for(
        NdRange::new(values.len(), GROUP),
        kernel!(
            #[name = "last_group"]
            |item: NdItem<1>| {
                let sum = item.group().reduce(values[item.global_id(0)], Plus);
                if item.group().leader() {
                    sums[item.group_id(0)] = sum;
                    // Exercise: the last ticket says that all have drawn one, but not that their sums can be seen.
                    let ticket = tickets.atomic(0).fetch_add(1, Ordering::Relaxed);
                    if ticket as usize == groups - 1 {
                        total[0] = sums.iter().sum();
                    }
                }
            }
        ),
    )
}
