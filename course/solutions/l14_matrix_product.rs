//! Answers to lesson 14. `cargo lesson 14 --solution` runs them.

use sycl_rs::tile::{SIDE, Tile};
use sycl_rs::{Result, prelude::*};

/// The items of a sub-group.
const LANES: usize = 32;

/// The first barrier lets the blocks be read. The second keeps a fast item from refilling what a slow one still reads.
pub fn blocked(queue: &Queue, a: &Buffer<f32, 2>, b: &Buffer<f32, 2>, c: &Buffer<f32, 2>) -> Result<Event> {
    let [_, depth] = a.shape();
    queue.submit(|h| {
        let a_block = h.local::<f32, 2>([SIDE, SIDE]);
        let b_block = h.local::<f32, 2>([SIDE, SIDE]);
        h.parallel_for(
            NdRange::new(c.shape(), [SIDE, SIDE]),
            kernel!(
                #[name = "blocked"]
                |item: NdItem<2>| {
                    let row = item.global_id(0);
                    let col = item.global_id(1);
                    let y = item.local_id(0);
                    let x = item.local_id(1);
                    let mut sum = 0.0;
                    for start in (0..depth).step_by(SIDE) {
                        a_block[[y, x]] = a[[row, start + x]];
                        b_block[[y, x]] = b[[start + y, col]];
                        item.barrier();
                        sum += (0..SIDE).map(|k| a_block[[y, k]] * b_block[[k, x]]).sum::<f32>();
                        item.barrier();
                    }
                    c[[row, col]] = sum;
                }
            ),
        )
    })
}

/// The sums stay in the sub-group's registers until the last pair of tiles is in.
pub fn units(queue: &Queue, a: &Buffer<i8, 2>, b: &Buffer<i8, 2>, c: &Buffer<i32, 2>) -> Result<Event> {
    let [rows, cols] = c.shape();
    let [_, depth] = a.shape();
    queue.parallel_for(
        NdRange::new([rows / SIDE, cols / SIDE * LANES], [1, LANES]),
        kernel!(
            #[name = "units"]
            |item: NdItem<2>| {
                let lanes = item.sub_group();
                let top = item.group_id(0) * SIDE;
                let left = item.group_id(1) * SIDE;
                let mut sums = Tile::splat(0);
                for start in (0..depth).step_by(SIDE) {
                    let a_tile = Tile::load(lanes, &a, [top, start]);
                    let b_tile = Tile::load(lanes, &b, [start, left]);
                    sums = sums.mul_add(lanes, a_tile, b_tile);
                }
                sums.store(lanes, &c, [top, left]);
            }
        ),
    )
}
