//! The checks of lesson 12.

use super::inputs::scrambled;
use crate::runner::{CHECKED_ELEMENTS, Hint, Lab, Verdict, ensure, total};
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::checker::Report;
use sycl_rs::{Result, prelude::*};

const GROUPS: u64 = CHECKED_ELEMENTS / 256;

/// Checks one way to sum. With `and_faster`, two faster ways are timed after it.
fn sums(lab: &Lab, sum: impl Fn(&Queue, &Buffer<u32>) -> Result<u32>, and_faster: bool) -> Verdict<Report> {
    lab.at_scale(|bench| {
        let (queue, values) = (bench.queue, scrambled(bench.side * bench.side, 10));
        let (wanted, values) = (values.clone().sum::<u32>(), Buffer::from_iter(values));
        let is_right = |got: u32| ensure(got == wanted, format!("The sum is {got}, but should be {wanted}."));
        is_right(bench.run(|| sum(queue, &values))?)?;
        if and_faster && bench.compares() {
            is_right(bench.run_as("collective, 16 values an item", || sixteen_each(queue, &values))?)?;
            is_right(bench.run_as("queue.reduce", || queue.reduce(values.len(), Plus, kernel!(|i| values[i])))?)?;
        }
        Ok(())
    })
}

fn sixteen_each(queue: &Queue, values: &Buffer<u32>) -> Result<u32> {
    let (items, total) = (values.len() / 16, Buffer::<u32>::new(1)?);
    queue.parallel_for(
        NdRange::new(items, 256),
        kernel!(|item: NdItem<1>| {
            let mut own = 0;
            for turn in 0..16 {
                own += values[turn * items + item.global_id(0)];
            }
            let sum = item.group().reduce(own, Plus);
            if item.group().leader() {
                total.atomic(0).fetch_add(sum, Relaxed);
            }
        }),
    )?;
    Ok(total.host_read()?[0])
}

pub fn tree(lab: &Lab, tree: impl Fn(&Queue, &Buffer<u32>) -> Result<u32>) -> Verdict {
    let counts = total(&sums(lab, tree, false).hint("Each level must see all that the level before it wrote.")?);
    ensure(counts.local_loads > 0, "It does not use local memory. This task is to build the tree yourself.")?;
    let divergent = counts.divergent_branches / GROUPS;
    ensure(
        divergent <= 8,
        format!("In each group, sub-groups diverge {divergent} times. Get that down to 8 or fewer."),
    )
    .hint("Fold the upper half onto the lower: 128 items work, then 64, then 32, and always the first ones.")?;
    ensure(counts.bank_conflicts == 0, format!("There are {} bank conflicts.", counts.bank_conflicts))
        .hint("Neighbouring items should use neighbouring cells: `sums[me]` and `sums[me + half]`.")
}

pub fn collective(lab: &Lab, collective: impl Fn(&Queue, &Buffer<u32>) -> Result<u32>) -> Verdict {
    let report =
        sums(lab, collective, true).hint("Every item gets the group's sum, so only one of them may add it.")?;
    let atomics = total(&report).global_atomics / GROUPS;
    ensure(atomics <= 8, format!("Each group makes {atomics} atomic additions to the total. One is enough."))
        .hint("`item.group().reduce(value, Plus)` sums over the group, and `item.group().leader()` picks one item.")
}

pub fn warmest(lab: &Lab, warmest: impl Fn(&Queue, &Buffer<f32>) -> Result<f32>) -> Verdict {
    lab.on_both(|queue| {
        [("July", 30.5), ("January", -3.5)].into_iter().try_for_each(|(month, wanted)| {
            let got = warmest(queue, &Buffer::from_iter(scrambled(744, 20).map(|below| wanted - below as f32)))?;
            ensure(got == wanted, format!("The warmest hour of {month} was {wanted} degrees, but the answer is {got}."))
        })
    })
    .hint(
        "`h.reduction` includes what its target held before, and a new buffer holds zero. Start from the identity.",
    )?;
    Ok(())
}
