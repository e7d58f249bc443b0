//! Needleman-Wunsch alignment: one launch for each anti-diagonal, and one item a cell.

use crate::input::draw;
use crate::measure::{Row, checksum, median_ms};
use sycl_rs::prelude::*;

pub fn run(queue: &Queue, large: bool) -> Row {
    const GAP: i32 = 4;
    let n: usize = if large { 2048 } else { 1024 };
    let a: Buffer<u8> = (0..n).map(|i| (draw(22, i) % 20) as u8).collect();
    let b: Buffer<u8> = (0..n).map(|i| (draw(23, i) % 20) as u8).collect();
    let similarity = (0..400).map(|i| if i / 20 == i % 20 { 8 } else { (draw(24, i) % 7) as i32 - 4 });
    let similarity = Buffer::from_iter(similarity).reshape([20, 20])?;
    let mut borders = vec![0; (n + 1) * (n + 1)];
    for i in 0..=n {
        borders[i] = -GAP * i as i32;
        borders[i * (n + 1)] = -GAP * i as i32;
    }
    let score = Buffer::from(borders).reshape([n + 1, n + 1])?;
    let ms = median_ms(queue, || {
        for diagonal in 2..=2 * n {
            let (first, last) = (diagonal.saturating_sub(n).max(1), n.min(diagonal - 1));
            queue.parallel_for(
                last - first + 1,
                kernel!(|t| {
                    let (i, j) = (first + t, diagonal - first - t);
                    let matched = score[[i - 1, j - 1]] + similarity[[a[i - 1] as usize, b[j - 1] as usize]];
                    score[[i, j]] = matched.max(score[[i - 1, j]] - GAP).max(score[[i, j - 1]] - GAP);
                }),
            )?;
        }
        Ok(())
    })?;
    Ok((ms, checksum(score.to_vec()?)))
}
