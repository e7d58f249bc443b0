//! Breadth-first search of a skewed graph: one launch a level, whose frontier's size the host reads.

use crate::input::{draw, skewed_offsets};
use crate::measure::{Row, checksum, median_ms};
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::prelude::*;

const UNSEEN: u32 = u32::MAX;

pub fn run(queue: &Queue, large: bool) -> Row {
    let n = if large { 4_000_000 } else { 400_000 };
    let offsets = skewed_offsets(n, 8);
    let targets: Buffer<u32> = (0..offsets[n] as usize).map(|edge| (draw(70, edge) % n) as u32).collect();
    let offsets = Buffer::from(offsets);
    let levels = Buffer::<u32>::new(n)?;
    let count = Buffer::<u32>::new(1)?;
    let mut frontier = Buffer::<u32>::new(n)?;
    let mut next = Buffer::<u32>::new(n)?;
    let ms = median_ms(queue, || {
        queue.parallel_for(n, kernel!(|node| levels[node] = if node == 0 { 0 } else { UNSEEN }))?;
        queue.single_task(kernel!(|| frontier[0] = 0))?;
        let mut size = 1;
        let mut level = 0u32;
        while size > 0 {
            level += 1;
            queue.fill(&count, 0)?;
            let expand = kernel!(|i| {
                let node = frontier[i] as usize;
                for edge in offsets[node]..offsets[node + 1] {
                    let target = targets[edge as usize];
                    let seen = levels.atomic(target as usize);
                    if seen.load(Relaxed) == UNSEEN && seen.compare_exchange(UNSEEN, level, Relaxed, Relaxed).is_ok() {
                        next[count.atomic(0).fetch_add(1, Relaxed) as usize] = target;
                    }
                }
            });
            queue.parallel_for(size, expand)?;
            size = count.to_vec()?[0] as usize;
            std::mem::swap(&mut frontier, &mut next);
        }
        Ok(())
    })?;
    Ok((ms, checksum(levels.to_vec()?.into_iter().map(|level| level.wrapping_add(1)))))
}
