//! Only some items reach a barrier or a collective.
//!
//! Every device refuses the first two at submit. The others silence that refusal with a promise that is false.

use super::{Answer, GROUP, group_sums, input};
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// The usual guard of a rounded-up range, in a kernel that has since gained a barrier.
pub fn early_return(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let (host, values) = input(n - 5);
    queue.submit(|h| {
        let tile = h.local::<u32, 1>(GROUP);
        let add_first = kernel!(
            #[specialize(cured)]
            |item: NdItem<1>| {
                let (i, me) = (item.global_id(0), item.local_id(0));
                if !cured && i >= values.len() {
                    return; // BUG: they leave here
                }
                tile[me] = if i < values.len() { values[i] } else { 0 };
                item.barrier(); // BUG: the items past the end have left
                if i < values.len() {
                    values[i] = tile[me] + tile[0];
                }
            }
        );
        h.parallel_for(NdRange::new(n, GROUP), add_first)
    })?;
    Answer::new(&values, (0..host.len()).map(|i| host[i] + host[i - i % GROUP]))
}

/// Sums each group's even values, by letting only their items take part.
pub fn collective_in_branch(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), sums) = (input(n), Buffer::<u32>::new(n / GROUP)?);
    let sum_even = kernel!(
        #[specialize(cured)]
        |item: NdItem<1>| {
            let (value, mut sum) = (values[item.global_id(0)], 0);
            if cured {
                sum = item.group().reduce(if value % 2 == 0 { value } else { 0 }, Plus);
            }
            // BUG: only the even ones enter
            if !cured && value % 2 == 0 {
                sum = item.group().reduce(value, Plus); // BUG: it waits for the odd ones too
            }
            sums.atomic(item.group_id(0)).fetch_max(sum, Relaxed);
        }
    );
    queue.parallel_for(NdRange::new(n, GROUP), sum_even)?;
    let even = Vec::from_iter(host.iter().map(|&value| if value % 2 == 0 { value } else { 0 }));
    Answer::new(&sums, group_sums(&even))
}

/// A grid-stride loop with barriers, over a length that gives some items one round less.
pub fn uneven_loop(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let length = 2 * n - 5;
    let (host, values) = input(length);
    queue.submit(|h| {
        let tile = h.local::<u32, 1>(GROUP);
        let add_first = kernel!(
            #[specialize(cured)]
            |item: NdItem<1>| {
                let (start, me) = (item.global_id(0), item.local_id(0));
                // SAFETY: it is not. `Bug::run` keeps this twin to simulators.
                let rounds =
                    if cured { length.div_ceil(n) } else { unsafe { assume_uniform((length - start).div_ceil(n)) } };
                for round in 0..rounds {
                    let i = start + round * n;
                    tile[me] = if i < length { values[i] } else { 0 };
                    item.barrier(); // BUG: the last five items do not come a second time
                    if i < length {
                        values[i] = tile[me] + tile[0];
                    }
                    item.barrier();
                }
            }
        );
        h.parallel_for(NdRange::new(n, GROUP), add_first)
    })?;
    Answer::new(&values, (0..length).map(|i| host[i] + host[i - i % GROUP]))
}

/// Neighbours exchange values under the guard of the range, like a CUDA shuffle with a full mask.
pub fn shuffle_in_branch(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let length = n - 6;
    let (host, values) = input(length);
    let exchange = kernel!(
        #[specialize(cured)]
        |item: NdItem<1>| {
            let i = item.global_id(0);
            // SAFETY: it is not. `Bug::run` keeps this twin to simulators.
            if cured || unsafe { assume_uniform(i < length) } {
                let own = if i < length { values[i] } else { 0 };
                let other = item.sub_group().permute_by_xor(own, 1); // BUG: the last sub-group is not all here
                if i < length {
                    values[i] = other;
                }
            }
        }
    );
    queue.parallel_for(NdRange::new(n, GROUP), exchange)?;
    Answer::new(&values, (0..length).map(|i| host[i ^ 1]))
}
