//! Many items write one element.

use super::{Answer, GROUP, digit_counts, input};
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// A sum, written as it would be in a loop.
pub fn lost_update(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), total) = (input(n), Buffer::<u32>::new(1)?);
    let sum = kernel!(
        #[specialize(cured)]
        |i| {
            if cured {
                total.atomic(0).fetch_add(values[i], Relaxed);
            } else {
                total[0] += values[i]; // BUG: two items can read the same old total
            }
        }
    );
    queue.parallel_for(n, sum)?;
    Answer::new(&total, [host.iter().sum()])
}

/// The same, where the data decides which items collide.
pub fn histogram(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), bins) = (input(n), Buffer::<u32>::new(10)?);
    let count = kernel!(
        #[specialize(cured)]
        |i| {
            let digit = values[i] as usize % 10;
            if cured {
                bins.atomic(digit).fetch_add(1, Relaxed);
            } else {
                bins[digit] += 1; // BUG: items with the same digit lose counts
            }
        }
    );
    queue.parallel_for(n, count)?;
    Answer::new(&bins, digit_counts(&host))
}

/// A test, and then a write that relies on it.
pub fn running_maximum(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), best) = (input(n), Buffer::<u32>::new(1)?);
    let search = kernel!(
        #[specialize(cured)]
        |i| {
            if cured {
                best.atomic(0).fetch_max(values[i], Relaxed);
            } else {
                let so_far = best[0]; // BUG: it is out of date at once
                if values[i] > so_far {
                    best[0] = values[i]; // BUG: so this can replace a greater value
                }
            }
        }
    );
    queue.parallel_for(n, search)?;
    Answer::new(&best, host.into_iter().max())
}

/// Appends the even values to a list.
pub fn compaction(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((mut expected, values), length, list) = (input(n), Buffer::<u32>::new(1)?, Buffer::<u32>::new(n)?);
    let append = kernel!(
        #[specialize(cured)]
        |i| {
            if values[i] % 2 == 0 {
                let slot = if cured {
                    length.atomic(0).fetch_add(1, Relaxed)
                } else {
                    let slot = length[0]; // BUG: two items can get the same slot
                    length[0] = slot + 1; // BUG
                    slot
                };
                list[slot as usize] = values[i];
            }
        }
    );
    queue.parallel_for(n, append)?;
    let mut got = list.to_vec()?;
    got.truncate(length.to_vec()?[0] as usize);
    got.sort_unstable();
    expected.retain(|value| value % 2 == 0);
    expected.sort_unstable();
    Ok(Answer { got, expected })
}

/// Two atomic operations are not one. This loses updates without being a data race.
pub fn split_atomic(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), total) = (input(n), Buffer::<u32>::new(1)?);
    let sum = kernel!(
        #[specialize(cured)]
        |i| {
            if cured {
                total.atomic(0).fetch_add(values[i], Relaxed);
            } else {
                let old = total.atomic(0).load(Relaxed); // BUG: another item can store after this
                total.atomic(0).store(old + values[i], Relaxed); // BUG: and before this
            }
        }
    );
    queue.parallel_for(n, sum)?;
    Answer::new(&total, [host.iter().sum()])
}

/// The "benign" race, in which all write the same value. SYCL leaves it undefined.
pub fn found_flag(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), found) = (input(n), Buffer::<u32>::new(1)?);
    let search = kernel!(
        #[specialize(cured)]
        |i| {
            if values[i] > 90 {
                if cured {
                    found.atomic(0).store(1, Relaxed);
                } else {
                    found[0] = 1; // BUG: several items find one
                }
            }
        }
    );
    queue.parallel_for(n, search)?;
    Answer::new(&found, [host.iter().any(|&value| value > 90).into()])
}

/// It works for as long as there is only one group.
pub fn local_id_for_global(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), doubled) = (input(n), Buffer::<u32>::new(n)?);
    let double = kernel!(
        #[specialize(cured)]
        |item: NdItem<1>| {
            let i = if cured { item.global_id(0) } else { item.local_id(0) };
            doubled[i] = 2 * values[i]; // BUG: every group writes the first elements
        }
    );
    queue.parallel_for(NdRange::new(n, GROUP), double)?;
    Answer::new(&doubled, host.iter().map(|value| 2 * value))
}
