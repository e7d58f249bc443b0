//! Answers to lesson 16. `cargo lesson 16 --solution` runs them.

use std::sync::atomic::Ordering;
use sycl_rs::{Result, prelude::*};

/// The items of a group.
const GROUP: usize = 64;

/// The exchange stores only if the product is still the one that was read. If not, the item tries again.
pub fn multiply(queue: &Queue, factors: &Buffer<u32>, product: &Buffer<u32>) -> Result<Event> {
    queue.parallel_for(
        factors.len(),
        kernel!(
            #[name = "multiply"]
            |i| {
                let mut old = product.atomic(0).load(Ordering::Relaxed);
                loop {
                    let new = old.wrapping_mul(factors[i]);
                    match product.atomic(0).compare_exchange(old, new, Ordering::Relaxed, Ordering::Relaxed) {
                        Ok(_) => break,
                        Err(current) => old = current,
                    }
                }
            }
        ),
    )
}

/// Each group counts in local memory, which it must clear first, and then adds its ten counts to the shared ones.
pub fn tally(queue: &Queue, digits: &Buffer<u8>, counts: &Buffer<u32>) -> Result<Event> {
    queue.submit(|h| {
        let own = h.local::<u32, 1>(counts.len());
        h.parallel_for(
            NdRange::new(digits.len(), GROUP),
            kernel!(
                #[name = "tally"]
                |item: NdItem<1>| {
                    let digit = digits[item.global_id(0)] as usize;
                    let me = item.local_id(0);
                    if me < own.len() {
                        own[me] = 0;
                    }
                    item.barrier();
                    own.atomic(digit).fetch_add(1, Ordering::Relaxed);
                    item.barrier();
                    if me < own.len() {
                        counts.atomic(me).fetch_add(own[me], Ordering::Relaxed);
                    }
                }
            ),
        )
    })
}

/// Drawing a ticket releases this group's sum, and acquires those of all that drew one before.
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
                    let ticket = tickets.atomic(0).fetch_add(1, Ordering::AcqRel);
                    if ticket as usize == groups - 1 {
                        total[0] = sums.iter().sum();
                    }
                }
            }
        ),
    )
}
