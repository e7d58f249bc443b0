//! Answers to lesson 15. `cargo lesson 15 --solution` runs them.

use sycl_rs::{Result, prelude::*};

/// The items of a sub-group.
const LANES: usize = 32;

/// The items of a group.
const GROUP: usize = 128;

/// Every item shuffles, as in any collective. Only those that have a source add what they get.
pub fn shuffled(queue: &Queue, values: &Buffer<u32>) -> Result<Event> {
    queue.parallel_for(
        NdRange::new(values.len(), GROUP),
        kernel!(
            #[name = "shuffled"]
            |item: NdItem<1>| {
                let lanes = item.sub_group();
                let mut sum = values[item.global_id(0)];
                for level in 0..LANES.ilog2() {
                    let distance = 1usize << level;
                    let earlier = lanes.shift_right(sum, distance);
                    if lanes.local_id() >= distance {
                        sum += earlier;
                    }
                }
                values[item.global_id(0)] = sum;
            }
        ),
    )
}

/// An exclusive scan of ones and zeros counts the values that are kept before each.
pub fn compact(queue: &Queue, values: &Buffer<u32>, evens: &Buffer<u32>) -> Result<Event> {
    queue.parallel_for(
        NdRange::new(GROUP, GROUP),
        kernel!(
            #[name = "compact"]
            |item: NdItem<1>| {
                let me = item.local_id(0);
                let value = values[me];
                let place = item.group().exclusive_scan(u32::from(value.is_multiple_of(2)), Plus) as usize;
                if value.is_multiple_of(2) {
                    evens[place] = value;
                }
            }
        ),
    )
}

/// Only the end of a command orders all groups, so a second kernel adds what the earlier groups hold.
pub fn whole(queue: &Queue, values: &Buffer<u32>) -> Result<Event> {
    let totals = Buffer::<u32>::new(values.len() / GROUP)?;
    queue.parallel_for(
        NdRange::new(values.len(), GROUP),
        kernel!(
            #[name = "scan"]
            |item: NdItem<1>| {
                let i = item.global_id(0);
                let sum = item.group().inclusive_scan(values[i], Plus);
                values[i] = sum;
                if item.local_id(0) == GROUP - 1 {
                    totals[item.group_id(0)] = sum;
                }
            }
        ),
    )?;
    queue.parallel_for(
        values.len(),
        kernel! { #[name = "carry"] |i| values[i] += totals[..i / GROUP].iter().sum::<u32>() },
    )
}
