//! Memory is read that nothing has written. On most devices it often holds zeros, which hides the bug.

use super::{Answer, GROUP, digit_counts, group_sums, input};
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// A new buffer is zeros too, but by a fill, after which Oclgrind 21.10 no longer knows which bytes were written.
fn zeros(n: usize) -> Buffer<u32> {
    Buffer::from(vec![0; n])
}

/// A histogram that takes local memory to start at zero.
pub fn uncleared_local(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), bins) = (input(n), zeros(10));
    queue.submit(|h| {
        let own = h.local::<u32, 1>(10);
        let count = kernel!(
            #[specialize(cured)]
            |item: NdItem<1>| {
                let (digit, me) = (values[item.global_id(0)] as usize % 10, item.local_id(0));
                if cured && me < 10 {
                    own[me] = 0;
                }
                item.barrier();
                own.atomic(digit).fetch_add(1, Relaxed); // BUG: it adds to whatever was there
                item.barrier();
                if me < 10 {
                    bins.atomic(me).fetch_add(own[me], Relaxed);
                }
            }
        );
        h.parallel_for(NdRange::new(n, GROUP), count)
    })?;
    Answer::new(&bins, digit_counts(&host))
}

/// A stencil whose tile has room for a cell at each end, which no item loads.
pub fn missing_halo(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, cells), next) = (input(n), zeros(n));
    queue.submit(|h| {
        let tile = h.local::<u32, 1>(GROUP + 2);
        let blur = kernel!(
            #[specialize(cured)]
            |item: NdItem<1>| {
                let (i, me) = (item.global_id(0), item.local_id(0));
                tile[me + 1] = cells[i];
                if cured && me == 0 {
                    tile[0] = cells[(i + n - 1) % n];
                    tile[GROUP + 1] = cells[(i + GROUP) % n];
                }
                item.barrier();
                next[i] = tile[me] + tile[me + 1] + tile[me + 2]; // BUG: the first and the last item read the ends
            }
        );
        h.parallel_for(NdRange::new(n, GROUP), blur)
    })?;
    Answer::new(&next, (0..n).map(|i| host[(i + n - 1) % n] + host[i] + host[(i + 1) % n]))
}

/// The data ends inside the last group. The load is guarded, and the tile's rest is not filled.
pub fn partial_tile(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), sums) = (input(n - 5), zeros(n / GROUP));
    queue.submit(|h| {
        let tree = h.local::<u32, 1>(GROUP);
        let sum = kernel!(
            #[specialize(cured)]
            |item: NdItem<1>| {
                let (i, me, mut half) = (item.global_id(0), item.local_id(0), GROUP / 2);
                if i < values.len() {
                    tree[me] = values[i];
                } else if cured {
                    tree[me] = 0;
                }
                while half > 0 {
                    item.barrier();
                    if me < half {
                        tree[me] += tree[me + half]; // BUG: the last group's last five are missing
                    }
                    half /= 2;
                }
                if me == 0 {
                    sums[item.group_id(0)] = tree[0];
                }
            }
        );
        h.parallel_for(NdRange::new(n, GROUP), sum)
    })?;
    Answer::new(&sums, group_sums(&host))
}

/// The number of groups is rounded down, so a second kernel reads a tail that the first has not written.
pub fn short_range(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let length = n - 5;
    let ((host, values), squares) = (input(length), Buffer::<u32>::new(length)?);
    let groups = if cured { length.div_ceil(GROUP) } else { length / GROUP };
    queue
        .submit(|h| {
            let squares = h.write_no_init(&squares);
            // BUG: it runs for too few items
            let square = kernel!(|item: NdItem<1>| {
                let i = item.global_id(0);
                if i < length {
                    squares[i] = values[i] * values[i];
                }
            });
            h.parallel_for(NdRange::new(groups * GROUP, GROUP), square)
        })?
        .wait()?;
    queue.parallel_for(length, kernel!(|i| values[i] += squares[i]))?; // BUG
    Answer::new(&values, host.iter().map(|value| value + value * value))
}

/// A stencil skips the edges of its `no_init` result, and it is the host that reads them.
pub fn short_result(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, cells), next) = (input(n), zeros(n));
    queue.submit(|h| {
        let next = if cured { h.write(&next) } else { h.write_no_init(&next) };
        // BUG: the edges do not keep their zeros
        let blur = kernel!(|i| {
            if 0 < i && i < n - 1 {
                next[i] = cells[i - 1] + cells[i + 1];
            }
        });
        h.parallel_for(n, blur)
    })?;
    Answer::new(&next, (0..n).map(|i| if 0 < i && i < n - 1 { host[i - 1] + host[i + 1] } else { 0 }))
}
