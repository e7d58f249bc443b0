//! A sparse matrix times a vector, with one item a row. Three columns in four lie near the diagonal.

use crate::input::{draw, skewed_offsets, unit};
use crate::measure::{Row, checksum, median_ms};
use sycl_rs::Result;
use sycl_rs::prelude::*;

struct Csr {
    offsets: Buffer<u32>,
    columns: Buffer<u32>,
    values: Buffer<f32>,
}

impl Csr {
    fn multiply(&self, queue: &Queue, x: &Buffer<f32>, y: &Buffer<f32>) -> Result<Event> {
        queue.parallel_for(
            y.len(),
            kernel!(
                #[contract]
                |row| {
                    let entries = self.offsets[row] as usize..self.offsets[row + 1] as usize;
                    y[row] = entries.map(|k| self.values[k] * x[self.columns[k] as usize]).sum();
                }
            ),
        )
    }
}

pub fn run(queue: &Queue, large: bool) -> Row {
    let (n, repeats) = if large { (2_000_000, 20) } else { (200_000, 10) };
    let offsets = skewed_offsets(n, 16);
    let mut columns = Vec::new();
    for row in 0..n {
        for k in offsets[row] as usize..offsets[row + 1] as usize {
            let h = draw(3, k);
            columns.push((if h & 3 == 0 { (h >> 2) % n } else { (row + n - 512 + (h >> 2) % 1024) % n }) as u32);
        }
    }
    let values = (0..columns.len()).map(|k| unit(4, k) - 0.5).collect();
    let matrix = Csr { offsets: offsets.into(), columns: columns.into(), values };
    let (x, y) = ((0..n).map(|i| unit(5, i)).collect(), Buffer::new(n)?);
    let ms = median_ms(queue, || {
        for _ in 0..repeats {
            matrix.multiply(queue, &x, &y)?;
        }
        Ok(())
    })?;
    Ok((ms, checksum(y.to_vec()?)))
}
