//! Array-style code, in which each step returns a new array. The C++ versions allocate theirs once.

use crate::input::unit;
use crate::measure::{Row, checksum, median_ms};
use sycl_rs::prelude::*;

macro_rules! array {
    ($queue:expr, $n:expr, |$i:ident| $value:expr) => {{
        let out = Buffer::<f32>::new($n)?;
        $queue.parallel_for(
            $n,
            kernel!(
                #[contract]
                |$i| out[$i] = $value
            ),
        )?;
        out
    }};
}

pub fn run(queue: &Queue, large: bool) -> Row {
    let (n, repeats) = if large { (1 << 25, 10) } else { (1 << 21, 5) };
    let a: Buffer<f32> = (0..n).map(|i| unit(25, i)).collect();
    let b: Buffer<f32> = (0..n).map(|i| unit(26, i)).collect();
    let mut result = a.clone();
    let ms = median_ms(queue, || {
        for _ in 0..repeats {
            let scaled = array!(queue, n, |i| 2.5 * a[i] + 0.5);
            let product = array!(queue, n, |i| scaled[i] * b[i]);
            let root = array!(queue, n, |i| product[i].sqrt());
            let difference = array!(queue, n, |i| root[i] - a[i]);
            let positive = array!(queue, n, |i| difference[i].max(0.0));
            result = array!(queue, n, |i| positive[i] / scaled[i]);
        }
        Ok(())
    })?;
    Ok((ms, checksum(result.to_vec()?)))
}
