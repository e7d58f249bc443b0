//! Lesson 15: read docs/course/15-scans.md, then run `cargo lesson 15`.

use sycl_rs::{Result, prelude::*};

/// The items of a sub-group.
const LANES: usize = 32;

/// The items of a group.
const GROUP: usize = 128;

/// Replaces each run of 32 values by its inclusive scan. The length is a multiple of `GROUP`.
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
                    // Exercise: what does an item get if there is none that far before it?
                    sum += lanes.shift_right(sum, distance);
                }
                values[item.global_id(0)] = sum;
            }
        ),
    )
}

/// Copies the even ones of `GROUP` values to the front of `evens`, in their order.
pub fn compact(queue: &Queue, values: &Buffer<u32>, evens: &Buffer<u32>) -> Result<Event> {
    queue.parallel_for(
        NdRange::new(GROUP, GROUP),
        kernel!(
            #[name = "compact"]
            |item: NdItem<1>| {
                let me = item.local_id(0);
                let value = values[me];
                // Exercise: each item counts, by itself, all that comes before it.
                let place = values[..me].iter().filter(|earlier| earlier.is_multiple_of(2)).count();
                if value.is_multiple_of(2) {
                    evens[place] = value;
                }
            }
        ),
    )
}

/// Replaces the values by their inclusive scan. The length is a multiple of `GROUP`.
pub fn whole(queue: &Queue, values: &Buffer<u32>) -> Result<Event> {
    // Exercise: each group starts again from zero.
    queue.parallel_for(
        NdRange::new(values.len(), GROUP),
        kernel!(
            #[name = "scan"]
            |item: NdItem<1>| {
                let i = item.global_id(0);
                let sum = item.group().inclusive_scan(values[i], Plus);
                values[i] = sum;
            }
        ),
    )
}
