//! Answers to lesson 11. `cargo lesson 11 --solution` runs them.

use crate::given::{RADIUS, WINDOW, back_inside};
use sycl_rs::{Result, prelude::*};

/// A group's 8 by 32 pixels, with a halo on every side.
const TILE: [usize; 2] = [8 + 2 * RADIUS, 32 + 2 * RADIUS];

/// The tile has more cells than the group has items, so the items fill it in turns.
pub fn blur(queue: &Queue, from: &Buffer<f32, 2>, to: &Buffer<f32, 2>) -> Result<Event> {
    let [rows, cols] = from.shape();
    queue.submit(|h| {
        let (from, to, tile) = (h.read(from), h.write_no_init(to), h.local::<f32, 2>(TILE));
        h.parallel_for(
            NdRange::new([rows, cols], [8, 32]),
            kernel!(
                #[name = "blur"]
                |item: NdItem<2>| {
                    let (top, left) = (8 * item.group_id(0), 32 * item.group_id(1));
                    for cell in (item.local_linear_id()..tile.len()).step_by(8 * 32) {
                        let (y, x) = (cell / TILE[1], cell % TILE[1]);
                        tile[[y, x]] = from[[back_inside(top + y, rows), back_inside(left + x, cols)]];
                    }
                    item.barrier();
                    let (row, col) = (item.local_id(0), item.local_id(1));
                    let mut sum = 0.0;
                    for y in 0..WINDOW {
                        for x in 0..WINDOW {
                            sum += tile[[row + y, col + x]];
                        }
                    }
                    to[[top + row, left + col]] = sum / (WINDOW * WINDOW) as f32;
                }
            ),
        )
    })
}

/// With one unused cell in each row of the tile, the cells of a column lie in 32 different banks.
pub fn transpose(queue: &Queue, from: &Buffer<f32, 2>, to: &Buffer<f32, 2>) -> Result<Event> {
    let [rows, cols] = from.shape();
    queue.submit(|h| {
        let (from, to, tile) = (h.read(from), h.write_no_init(to), h.local::<f32, 2>([32, 33]));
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
