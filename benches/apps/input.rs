//! Random inputs, which the peers in C++ make in the same way.

use sycl_rs::prelude::*;

/// A bijection that keeps 0.
#[device]
pub fn hash(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x045d_9f3b);
    x = (x ^ (x >> 16)).wrapping_mul(0x045d_9f3b);
    x ^ (x >> 16)
}

pub fn draw(stream: u32, i: usize) -> usize {
    hash((i as u32).wrapping_add(stream.wrapping_mul(0x9e37_79b9))) as usize
}

pub fn unit(stream: u32, i: usize) -> f32 {
    (draw(stream, i) >> 8) as f32 / 16_777_216.0
}

/// CSR offsets: 90% of the rows are short, 9% are 4 times as long, and 1% are 32 times as long.
pub fn skewed_offsets(n: usize, short: usize) -> Vec<u32> {
    let mut offsets = vec![0];
    for row in 0..n {
        let scale = match draw(1, row) % 100 {
            0 => 32,
            1..10 => 4,
            _ => 1,
        };
        offsets.push(offsets[row] + (2 + draw(2, row) % (short * scale)) as u32);
    }
    offsets
}
