//! How an application is timed, and how its result is summed up.

use crate::input::draw;
use std::time::Instant;
use sycl_rs::{Queue, Result};

/// Milliseconds and a checksum.
pub type Row = Result<(f64, f64)>;

/// The median of five runs after an untimed one, which also uploads.
pub fn median_ms(queue: &Queue, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..6 {
        let start = Instant::now();
        run()?;
        queue.wait()?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    times[1..].sort_by(f64::total_cmp);
    Ok(times[3])
}

/// The length of a random projection on 8 axes, so that a value in the wrong place shows too.
pub fn checksum<T: Into<f64>>(values: impl IntoIterator<Item = T>) -> f64 {
    let mut sums = [0.0f64; 8];
    for (i, value) in values.into_iter().enumerate() {
        let h = draw(99, i);
        sums[h & 7] += value.into() * ((h & 8) as f64 / 4.0 - 1.0);
    }
    sums.iter().map(|sum| sum * sum).sum::<f64>().sqrt()
}
