//! Conjugate gradients: 200 iterations on the five-point Laplacian, with two scalars read by the host in each.

use crate::input::unit;
use crate::measure::{Row, checksum, median_ms};
use sycl_rs::Result;
use sycl_rs::prelude::*;

fn dot(queue: &Queue, x: &Buffer<f64>, y: &Buffer<f64>) -> Result<f64> {
    queue.reduce(
        x.len(),
        Plus,
        kernel!(
            #[contract]
            |i| x[i] * y[i]
        ),
    )
}

fn axpy(queue: &Queue, a: f64, x: &Buffer<f64>, y: &Buffer<f64>) -> Result<Event> {
    queue.parallel_for(
        x.len(),
        kernel!(
            #[contract]
            |i| y[i] += a * x[i]
        ),
    )
}

pub fn run(queue: &Queue, large: bool) -> Row {
    let side = if large { 512 } else { 256 };
    let n = side * side;
    let b: Buffer<f64> = (0..n).map(|i| unit(6, i) as f64 - 0.5).collect();
    let (x, r, p, q) = (Buffer::new(n)?, Buffer::new(n)?, Buffer::new(n)?, Buffer::new(n)?);
    let ms = median_ms(queue, || {
        queue.fill(&x, 0.0)?;
        queue.copy(&b, &r)?;
        queue.copy(&b, &p)?;
        let mut rr = dot(queue, &r, &r)?;
        for _ in 0..200 {
            queue.parallel_for(
                [side, side],
                kernel!(
                    #[contract]
                    |[row, col]| {
                        let i = row * side + col;
                        let mut sum = 4.0 * p[i];
                        if row > 0 {
                            sum -= p[i - side];
                        }
                        if col > 0 {
                            sum -= p[i - 1];
                        }
                        if col + 1 < side {
                            sum -= p[i + 1];
                        }
                        if row + 1 < side {
                            sum -= p[i + side];
                        }
                        q[i] = sum;
                    }
                ),
            )?;
            let alpha = rr / dot(queue, &p, &q)?;
            axpy(queue, alpha, &p, &x)?;
            axpy(queue, -alpha, &q, &r)?;
            let next = dot(queue, &r, &r)?;
            let beta = next / rr;
            queue.parallel_for(
                n,
                kernel!(
                    #[contract]
                    |i| p[i] = r[i] + beta * p[i]
                ),
            )?;
            rr = next;
        }
        Ok(())
    })?;
    Ok((ms, checksum(x.to_vec()?)))
}
