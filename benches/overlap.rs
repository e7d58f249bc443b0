//! Do independent kernels on one queue run at the same time? Four of one item each are timed against one.
//!
//! A ratio of 1 is full overlap, and 4 is none. Run it with `cargo bench --bench overlap`.

use std::time::Instant;
use sycl_rs::Result;
use sycl_rs::prelude::*;

const ROUNDS: u32 = 2_000_000;

/// The median milliseconds for `count` kernels, each on a buffer of its own.
fn milliseconds(queue: &Queue, count: u32) -> Result<f64> {
    let states = Vec::from_iter((1..=count).map(|seed| Buffer::from(vec![seed])));
    let mut times = Vec::new();
    for _ in 0..11 {
        let start = Instant::now();
        for state in &states {
            queue.single_task(kernel!(|| {
                let mut x = state[0];
                for _ in 0..ROUNDS {
                    x = (x ^ (x >> 7)).wrapping_mul(0x9e37_79b1);
                }
                state[0] = x;
            }))?;
        }
        queue.wait()?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    for (seed, state) in (1u32..).zip(states) {
        let expected = (0..11 * ROUNDS).fold(seed, |x, _| (x ^ (x >> 7)).wrapping_mul(0x9e37_79b1));
        assert_eq!(state.into_vec()?, [expected], "wrong result");
    }
    times.sort_by(f64::total_cmp);
    Ok(times[5])
}

fn main() -> Result<()> {
    let queue = Queue::new()?;
    let (one, four) = (milliseconds(&queue, 1)?, milliseconds(&queue, 4)?);
    println!("one_kernel {one:.3} ms\nfour_kernels {four:.3} ms\nratio {:.3} x", four / one);
    Ok(())
}
