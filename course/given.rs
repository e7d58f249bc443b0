//! What the exercises are given, and need not change.

use std::ops::Range;
use sycl_rs::prelude::*;

/// How far the blur of lesson 11 reaches from a pixel, in each direction.
pub const RADIUS: usize = 3;

/// The side of the square of pixels that the blur averages.
pub const WINDOW: usize = 2 * RADIUS + 1;

/// The number that follows `n` in its Collatz sequence.
#[device]
pub fn collatz_step(n: u32) -> u32 {
    if n.is_multiple_of(2) { n / 2 } else { 3 * n + 1 }
}

/// The position `RADIUS` before `at`, or the nearest one that lies in `0..len`.
#[device]
pub fn back_inside(at: usize, len: usize) -> usize {
    at.saturating_sub(RADIUS).min(len - 1)
}

/// One pixel of the Mandelbrot set, in a picture of 128 rows and 192 columns.
#[device]
pub fn mandelbrot(row: usize, col: usize) -> u8 {
    let (re, im) = (col as f32 * 0.017 - 2.25, row as f32 * 0.017 - 1.08);
    let (mut x, mut y) = (0.0f32, 0.0f32);
    for step in 0..20u8 {
        if x * x + y * y > 4.0 {
            return 255 - 12 * step;
        }
        (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
    }
    0
}

/// Cuts `0..len` into one band for each queue, as evenly as can be.
pub fn bands(queues: &[Queue], len: usize) -> impl Iterator<Item = (&Queue, Range<usize>)> {
    let edge = move |band: usize| len * band / queues.len();
    queues.iter().enumerate().map(move |(band, queue)| (queue, edge(band)..edge(band + 1)))
}
