//! Lesson 11: read docs/course/11-tiling.md, then run `cargo lesson 11`.

use crate::given::{WINDOW, back_inside};
use sycl_rs::{Result, prelude::*};

/// Sets each pixel to the mean of the `WINDOW` by `WINDOW` pixels around it, where those outside the picture repeat
/// its edge. The picture's sides are multiples of 32.
pub fn blur(queue: &Queue, from: &Buffer<f32, 2>, to: &Buffer<f32, 2>) -> Result<Event> {
    let [rows, cols] = from.shape();
    queue.submit(|h| {
        let (from, to) = (h.read(from), h.write_no_init(to));
        // Exercise: every pixel is loaded 49 times. Let each group load its pixels once, into a tile in local memory.
        h.parallel_for(
            NdRange::new([rows, cols], [8, 32]),
            kernel!(
                #[name = "blur"]
                |item: NdItem<2>| {
                    let (row, col) = (item.global_id(0), item.global_id(1));
                    let mut sum = 0.0;
                    for y in 0..WINDOW {
                        for x in 0..WINDOW {
                            sum += from[[back_inside(row + y, rows), back_inside(col + x, cols)]];
                        }
                    }
                    to[[row, col]] = sum / (WINDOW * WINDOW) as f32;
                }
            ),
        )
    })
}

/// Transposes a matrix whose sides are multiples of 32. A group of 8 by 32 items moves a square of 32 by 32.
pub fn transpose(queue: &Queue, from: &Buffer<f32, 2>, to: &Buffer<f32, 2>) -> Result<Event> {
    let [rows, cols] = from.shape();
    queue.submit(|h| {
        // Exercise: global memory is used perfectly, but a whole sub-group queues at one bank of the tile.
        let (from, to, tile) = (h.read(from), h.write_no_init(to), h.local::<f32, 2>([32, 32]));
        h.parallel_for(
            NdRange::new([rows / 4, cols], [8, 32]),
            kernel!(
                #[name = "transpose"]
                |item: NdItem<2>| {
                    let (top, left, x) = (32 * item.group_id(0), 32 * item.group_id(1), item.local_id(1));
                    for turn in 0..4 {
                        let y = 8 * turn + item.local_id(0);
                        tile[[y, x]] = from[[top + y, left + x]];
                    }
                    item.barrier();
                    for turn in 0..4 {
                        let y = 8 * turn + item.local_id(0);
                        to[[left + y, top + x]] = tile[[x, y]];
                    }
                }
            ),
        )
    })
}
