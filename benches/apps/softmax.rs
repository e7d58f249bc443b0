//! The softmax of each row of a matrix, with one group of 128 a row.

use crate::input::unit;
use crate::measure::{Row, checksum, median_ms};
use sycl_rs::prelude::*;

pub fn run(queue: &Queue, large: bool) -> Row {
    const GROUP: usize = 128;
    let (rows, cols, repeats) = if large { (32_768, 2000, 10) } else { (2048, 2000, 2) };
    let input = Buffer::from_iter((0..rows * cols).map(|i| 8.0 * unit(19, i))).reshape([rows, cols])?;
    let output = Buffer::<f32, 2>::new([rows, cols])?;
    let ms = median_ms(queue, || {
        for _ in 0..repeats {
            queue.parallel_for(
                NdRange::new(rows * GROUP, GROUP),
                kernel!(
                    #[contract]
                    |item: NdItem<1>| {
                        let row = item.group_id(0);
                        let mine = || (item.local_id(0)..cols).step_by(GROUP);
                        let greatest = mine().map(|col| input[[row, col]]).fold(f32::NEG_INFINITY, f32::max);
                        let greatest = item.group().reduce(greatest, Maximum);
                        let sum: f32 = mine().map(|col| (input[[row, col]] - greatest).exp()).sum();
                        let scale = 1.0 / item.group().reduce(sum, Plus);
                        for col in mine() {
                            output[[row, col]] = (input[[row, col]] - greatest).exp() * scale;
                        }
                    }
                ),
            )?;
        }
        Ok(())
    })?;
    Ok((ms, checksum(output.to_vec()?)))
}
