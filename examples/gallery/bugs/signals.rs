//! Atomics that are meant to order other accesses, and do not.

use super::{Answer, GROUP, group_sums, input};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// The last group to finish adds up all groups' sums. In CUDA, this is the forgotten `__threadfence`.
pub fn relaxed_ticket(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), groups) = (input(n), n / GROUP);
    let (sums, done, total) = (Buffer::<u32>::new(groups)?, Buffer::<u32>::new(1)?, Buffer::<u32>::new(1)?);
    let sum = kernel!(
        #[specialize(cured)]
        |item: NdItem<1>| {
            let own = item.group().reduce(values[item.global_id(0)], Plus);
            if item.group().leader() {
                sums[item.group_id(0)] = own; // BUG
                let ticket = done.atomic(0).fetch_add(1, if cured { AcqRel } else { Relaxed });
                if ticket as usize == groups - 1 {
                    total[0] = (0..groups).map(|group| sums[group]).sum(); // BUG: `Relaxed` does not publish the sums
                }
            }
        }
    );
    queue.parallel_for(NdRange::new(n, GROUP), sum)?;
    Answer::new(&total, [host.iter().sum()])
}

/// Each group publishes its sum behind a flag, and looks whether the one before it has.
pub fn narrow_scope(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), groups) = (input(n), n / GROUP);
    let (sums, ready, pairs) = (Buffer::<u32>::new(groups)?, Buffer::<u32>::new(groups)?, Buffer::<u32>::new(groups)?);
    let add_pairs = kernel!(
        #[specialize(cured)]
        |item: NdItem<1>| {
            let own = item.group().reduce(values[item.global_id(0)], Plus);
            let (group, before) = (item.group_id(0), (item.group_id(0) + groups - 1) % groups);
            if item.group().leader() {
                let scope = if cured { MemoryScope::Device } else { MemoryScope::WorkGroup };
                sums[group] = own; // BUG
                ready.atomic(group).with_scope(scope).store(1, Release);
                pairs[group] = if ready.atomic(before).with_scope(scope).load(Acquire) == 1 {
                    own + sums[before] // BUG: the flag's scope does not reach that group
                } else {
                    own + (0..GROUP).map(|at| values[before * GROUP + at]).sum::<u32>()
                };
            }
        }
    );
    queue.parallel_for(NdRange::new(n, GROUP), add_pairs)?;
    let sums = Vec::from_iter(group_sums(&host));
    Answer::new(&pairs, (0..groups).map(|group| sums[group] + sums[(group + groups - 1) % groups]))
}

/// The first item clears the total that all add to.
pub fn reset_in_kernel(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), total) = (input(n), Buffer::from(vec![999u32]));
    if cured {
        queue.single_task(kernel!(|| total[0] = 0))?;
    }
    let sum = kernel!(
        #[specialize(cured)]
        |i| {
            if !cured && i == 0 {
                total[0] = 0; // BUG: item 0 need not be the first to run
            }
            total.atomic(0).fetch_add(values[i], Relaxed); // BUG
        }
    );
    queue.parallel_for(n, sum)?;
    Answer::new(&total, [host.iter().sum()])
}

/// A lock that is right for threads. In a sub-group that runs in step, its holder waits for those that want it.
pub fn spin_lock(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), lock, total) = (input(n), Buffer::<u32>::new(1)?, Buffer::<u32>::new(1)?);
    let sum = kernel!(
        #[specialize(cured)]
        |i| {
            if cured {
                total.atomic(0).fetch_add(values[i], Relaxed);
            } else {
                while lock.atomic(0).compare_exchange(0, 1, Acquire, Relaxed).is_err() {} // BUG: it can spin for ever
                total[0] += values[i];
                lock.atomic(0).store(0, Release);
            }
        }
    );
    queue.parallel_for(n, sum)?;
    Answer::new(&total, [host.iter().sum()])
}

/// A home-made barrier for the whole launch, which hangs once there are more groups than run at a time.
pub fn spinning_barrier(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), total, arrived) = (input(n), Buffer::<u32>::new(1)?, Buffer::<u32>::new(1)?);
    let sum_of_others = kernel!(
        #[specialize(cured)]
        |item: NdItem<1>| {
            let i = item.global_id(0);
            total.atomic(0).fetch_add(values[i], Relaxed);
            if !cured {
                item.barrier();
                if item.group().leader() {
                    arrived.atomic(0).fetch_add(1, Release);
                    while (arrived.atomic(0).load(Acquire) as usize) < n / GROUP {} // BUG: the rest may wait for its place
                }
                item.barrier();
                values[i] = total[0] - values[i];
            }
        }
    );
    queue.parallel_for(NdRange::new(n, GROUP), sum_of_others)?;
    if cured {
        queue.parallel_for(n, kernel!(|i| values[i] = total[0] - values[i]))?;
    }
    let sum: u32 = host.iter().sum();
    Answer::new(&values, host.iter().map(|value| sum - value))
}
