//! The checks of lesson 15.

use super::inputs::scrambled;
use crate::runner::{Hint, Lab, Verdict, ensure, same, total};
use sycl_rs::{Result, prelude::*};

const LANES: usize = 32;
const GROUP: usize = 128;

fn inputs(len: usize) -> Vec<u32> {
    scrambled(len, 99).map(|value| value + 1).collect()
}

fn scanned(values: &[u32]) -> impl Iterator<Item = u32> {
    values.iter().scan(0, |sum, value| {
        *sum += value;
        Some(*sum)
    })
}

pub fn shuffled(lab: &Lab, shuffled: impl Fn(&Queue, &Buffer<u32>) -> Result<Event>) -> Verdict {
    let old = inputs(2 * GROUP);
    lab.on_both(|queue| {
        let values = Buffer::from_slice(&old);
        shuffled(queue, &values)?;
        same("values", &values.to_vec()?, old.chunks(LANES).flat_map(scanned))
    })
    .hint("An item with no source gets its own value. All must shuffle, but `lanes.local_id()` says who may add.")?;
    Ok(())
}

pub fn compact(lab: &Lab, compact: impl Fn(&Queue, &Buffer<u32>, &Buffer<u32>) -> Result<Event>) -> Verdict {
    let values = inputs(GROUP);
    let wanted = Vec::from_iter(values.iter().copied().filter(|value| value.is_multiple_of(2)));
    let report = lab.on_both(|queue| {
        let evens = Buffer::new(GROUP)?;
        compact(queue, &Buffer::from_slice(&values), &evens)?;
        same("evens", &evens.to_vec()?[..wanted.len()], wanted.iter().copied())
    })?;
    let counts = total(&report);
    ensure(counts.global_atomics + counts.local_atomics == 0, "An atomic counter gives out places in no fixed order.")?;
    let loads = counts.global_loads / GROUP as u64;
    ensure(loads <= 2, format!("Each item makes {loads} loads from global memory, on average. One is enough."))
        .hint("Let each item give 1 if it keeps its value and 0 if not, to `item.group().exclusive_scan`.")
}

pub fn whole(lab: &Lab, whole: impl Fn(&Queue, &Buffer<u32>) -> Result<Event>) -> Verdict {
    // More values than the largest group has items, so that one group is no way out.
    let old = inputs(10 * GROUP);
    lab.on_both(|queue| {
        let values = Buffer::from_slice(&old);
        whole(queue, &values)?;
        same("values", &values.to_vec()?, scanned(&old))
    })
    .hint("Let each group's last item store its sum in a new buffer. A second kernel adds those of earlier groups.")?;
    Ok(())
}
