//! The programs, each with its commands in a closure that takes a queue.

use crate::Way;
use crate::input::{draw, unit};
use crate::measure::{Row, checksum};
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// A thousand one-item kernels on one counter.
pub fn chain(queue: &Queue, _large: bool, way: Way) -> Row {
    let counter = Buffer::from(vec![0i32]);
    let ms =
        way.time(queue, 1, |q| (0..1000).try_for_each(|_| q.single_task(kernel!(|| counter[0] += 1)).map(drop)))?;
    Ok((ms, checksum(counter.to_vec()?)))
}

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

/// The six steps are recorded once, and replayed for each repeat.
pub fn pipeline(queue: &Queue, large: bool, way: Way) -> Row {
    let (n, repeats) = if large { (1 << 25, 10) } else { (1 << 21, 5) };
    let [a, b] = [25, 26].map(|stream| Buffer::from_iter((0..n).map(|i| unit(stream, i))));
    let mut result = a.clone();
    let ms = way.time(queue, repeats, |q| {
        let scaled = array!(q, n, |i| 2.5 * a[i] + 0.5);
        let product = array!(q, n, |i| scaled[i] * b[i]);
        let root = array!(q, n, |i| product[i].sqrt());
        let difference = array!(q, n, |i| root[i] - a[i]);
        let positive = array!(q, n, |i| difference[i].max(0.0));
        result = array!(q, n, |i| positive[i] / scaled[i]);
        Ok(())
    })?;
    Ok((ms, checksum(result.to_vec()?)))
}

pub fn nw(queue: &Queue, large: bool, way: Way) -> Row {
    const GAP: i32 = 4;
    let n: usize = if large { 2048 } else { 1024 };
    let [a, b] = [22, 23].map(|stream| Buffer::from_iter((0..n).map(|i| (draw(stream, i) % 20) as u8)));
    let similarity = (0..400).map(|i| if i / 20 == i % 20 { 8 } else { (draw(24, i) % 7) as i32 - 4 });
    let similarity = Buffer::from_iter(similarity).reshape([20, 20])?;
    let border = |row: usize, column: usize| if row.min(column) == 0 { -GAP * (row + column) as i32 } else { 0 };
    let borders = (0..=n).flat_map(|row| (0..=n).map(move |column| border(row, column)));
    let score = Buffer::from_iter(borders).reshape([n + 1, n + 1])?;
    let ms = way.time(queue, 1, |q| {
        for diagonal in 2..=2 * n {
            let (first, last) = (diagonal.saturating_sub(n).max(1), n.min(diagonal - 1));
            let cell = kernel!(|t| {
                let (i, j) = (first + t, diagonal - first - t);
                let matched = score[[i - 1, j - 1]] + similarity[[a[i - 1] as usize, b[j - 1] as usize]];
                score[[i, j]] = matched.max(score[[i - 1, j]] - GAP).max(score[[i, j - 1]] - GAP);
            });
            q.parallel_for(last - first + 1, cell)?;
        }
        Ok(())
    })?;
    Ok((ms, checksum(score.to_vec()?)))
}

fn dot(queue: &Queue, x: &Buffer<f64>, y: &Buffer<f64>, result: &Buffer<f64>) -> Result<Event> {
    queue.submit(|h| {
        let sum = h.reduction_from_identity(result, Plus);
        h.parallel_for(
            x.len(),
            kernel!(
                #[contract]
                |i| sum.combine(x[i] * y[i])
            ),
        )
    })
}

fn laplacian(queue: &Queue, side: usize, from: &Buffer<f64>, to: &Buffer<f64>) -> Result<Event> {
    let point = kernel!(
        #[contract]
        |[row, col]| {
            let i = row * side + col;
            let above = if row > 0 { from[i - side] } else { 0.0 };
            let left = if col > 0 { from[i - 1] } else { 0.0 };
            let right = if col + 1 < side { from[i + 1] } else { 0.0 };
            let below = if row + 1 < side { from[i + side] } else { 0.0 };
            to[i] = 4.0 * from[i] - above - left - right - below;
        }
    );
    queue.parallel_for([side, side], point)
}

/// Its scalars stay on the device, so the host reads nothing.
pub fn cg(queue: &Queue, large: bool, way: Way) -> Row {
    let side = if large { 512 } else { 256 };
    let n = side * side;
    let b: Buffer<f64> = (0..n).map(|i| unit(6, i) as f64 - 0.5).collect();
    let (x, r, p, ap) = (Buffer::new(n)?, Buffer::new(n)?, Buffer::new(n)?, Buffer::new(n)?);
    let (residuals, curvature) = ([Buffer::new(1)?, Buffer::new(1)?], Buffer::new(1)?);
    let ms = way.time(queue, 1, |q| {
        q.fill(&x, 0.0)?;
        q.copy(&b, &r)?;
        q.copy(&b, &p)?;
        dot(q, &r, &r, &residuals[0])?;
        for iteration in 0..200 {
            let (rr, next) = (&residuals[iteration % 2], &residuals[1 - iteration % 2]);
            laplacian(q, side, &p, &ap)?;
            dot(q, &p, &ap, &curvature)?;
            q.parallel_for(
                n,
                kernel!(
                    #[contract]
                    |i| x[i] += rr[0] / curvature[0] * p[i]
                ),
            )?;
            q.parallel_for(
                n,
                kernel!(
                    #[contract]
                    |i| r[i] -= rr[0] / curvature[0] * ap[i]
                ),
            )?;
            dot(q, &r, &r, next)?;
            q.parallel_for(
                n,
                kernel!(
                    #[contract]
                    |i| p[i] = r[i] + next[0] / rr[0] * p[i]
                ),
            )?;
        }
        Ok(())
    })?;
    Ok((ms, checksum(x.to_vec()?)))
}
