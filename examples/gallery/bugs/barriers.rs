//! Items of a group share local memory, and a barrier is missing.

use super::{Answer, GROUP, TILE, digit_counts, group_sums, input};
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Reverses each group's values.
pub fn no_barrier_after_load(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let (host, values) = input(n);
    queue.submit(|h| {
        let tile = h.local::<u32, 1>(GROUP);
        let reverse = kernel!(
            #[specialize(cured)]
            |item: NdItem<1>| {
                let (i, me) = (item.global_id(0), item.local_id(0));
                tile[me] = values[i]; // BUG
                if cured {
                    item.barrier();
                }
                values[i] = tile[GROUP - 1 - me]; // BUG: it may not be there yet
            }
        );
        h.parallel_for(NdRange::new(n, GROUP), reverse)
    })?;
    Answer::new(&values, host.chunks(GROUP).flat_map(|group| group.iter().rev().copied()))
}

/// A tiled matrix product with only the first of its two barriers.
pub fn no_barrier_before_reuse(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    const DEPTH: usize = 2 * TILE;
    let side = n.isqrt();
    let (host, values) = input(side * DEPTH);
    let (a, b) = (values.reshape([side, DEPTH])?, values.reshape([DEPTH, side])?);
    let product = Buffer::<u32, 2>::new([side, side])?;
    queue.submit(|h| {
        let tiles = h.local::<[u32; 2], 2>([TILE, TILE]);
        let multiply = kernel!(
            #[specialize(cured)]
            |item: NdItem<2>| {
                let (row, col, y, x) = (item.global_id(0), item.global_id(1), item.local_id(0), item.local_id(1));
                let mut sum = 0;
                for start in (0..DEPTH).step_by(TILE) {
                    tiles[[y, x]] = [a[[row, start + x]], b[[start + y, col]]]; // BUG: others still read the last tiles
                    item.barrier();
                    for k in 0..TILE {
                        sum += tiles[[y, k]][0] * tiles[[k, x]][1]; // BUG
                    }
                    if cured {
                        item.barrier();
                    }
                }
                product[[row, col]] = sum;
            }
        );
        h.parallel_for(NdRange::new([side, side], [TILE, TILE]), multiply)
    })?;
    let dot = |i: usize| (0..DEPTH).map(|k| host[i / side * DEPTH + k] * host[k * side + i % side]).sum();
    Answer::new(&product, (0..n).map(dot))
}

/// A histogram in local memory, whose atomics do not wait for the bins to be cleared.
pub fn no_barrier_after_clear(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), bins) = (input(n), Buffer::<u32>::new(10)?);
    queue.submit(|h| {
        let own = h.local::<u32, 1>(10);
        let count = kernel!(
            #[specialize(cured)]
            |item: NdItem<1>| {
                let (digit, me) = (values[item.global_id(0)] as usize % 10, item.local_id(0));
                if me < 10 {
                    own[me] = 0; // BUG: it can wipe out a count
                }
                if cured {
                    item.barrier();
                }
                own.atomic(digit).fetch_add(1, Relaxed); // BUG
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

/// Sums each group by halves, with no barrier between the levels.
pub fn tree_reduction(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), sums) = (input(n), Buffer::<u32>::new(n / GROUP)?);
    queue.submit(|h| {
        let tree = h.local::<u32, 1>(GROUP);
        let sum = kernel!(
            #[specialize(cured)]
            |item: NdItem<1>| {
                let (me, mut half) = (item.local_id(0), GROUP / 2);
                tree[me] = values[item.global_id(0)];
                item.barrier();
                while half > 0 {
                    if me < half {
                        tree[me] += tree[me + half]; // BUG: the level before may not be done
                    }
                    if cured {
                        item.barrier();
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

/// Running sums in one array. Each round has a barrier, and needs two.
pub fn hillis_steele_scan(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let (host, values) = input(n);
    queue.submit(|h| {
        let sums = h.local::<u32, 1>(GROUP);
        let scan = kernel!(
            #[specialize(cured)]
            |item: NdItem<1>| {
                let (i, me, mut step) = (item.global_id(0), item.local_id(0), 1);
                sums[me] = values[i];
                while step < GROUP {
                    item.barrier();
                    if cured {
                        let before = if me >= step { sums[me - step] } else { 0 };
                        item.barrier();
                        sums[me] += before;
                    } else if me >= step {
                        sums[me] += sums[me - step]; // BUG: its owner changes it in the same round
                    }
                    step *= 2;
                }
                values[i] = sums[me];
            }
        );
        h.parallel_for(NdRange::new(n, GROUP), scan)
    })?;
    Answer::new(&values, (0..n).map(|i| host[i - i % GROUP..=i].iter().sum()))
}

/// The unrolled end of a reduction, which trusts the 32 items of a warp to move in step.
pub fn last_warp(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), sums) = (input(n), Buffer::<u32>::new(n / GROUP)?);
    queue.submit(|h| {
        let tree = h.local::<u32, 1>(GROUP);
        let sum = kernel!(
            #[specialize(cured)]
            |item: NdItem<1>| {
                let me = item.local_id(0);
                tree[me] = values[item.global_id(0)];
                item.barrier();
                if cured {
                    for half in [32, 16, 8, 4, 2, 1] {
                        let other = if me < 32 { tree[me + half] } else { 0 };
                        item.barrier();
                        tree[me] += other;
                        item.barrier();
                    }
                } else if me < 32 {
                    for half in [32, 16, 8, 4, 2, 1] {
                        tree[me] += tree[me + half]; // BUG: nothing keeps a warp in step
                    }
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

/// The leader shares a value with its group, behind the barrier of a sub-group.
pub fn sub_group_barrier(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let (host, values) = input(n);
    queue.submit(|h| {
        let first = h.local::<u32, 1>(1);
        let scale = kernel!(
            #[specialize(cured)]
            |item: NdItem<1>| {
                let i = item.global_id(0);
                if item.group().leader() {
                    first[0] = values[i]; // BUG
                }
                if cured {
                    item.barrier();
                } else {
                    item.sub_group().barrier();
                }
                values[i] *= first[0]; // BUG: other sub-groups have not waited for the leader
            }
        );
        h.parallel_for(NdRange::new(n, GROUP), scale)
    })?;
    Answer::new(&values, (0..n).map(|i| host[i] * host[i - i % GROUP]))
}
