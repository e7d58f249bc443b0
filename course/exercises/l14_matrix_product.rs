//! Lesson 14: read docs/course/14-matrix-product.md, then run `cargo lesson 14`.

use sycl_rs::tile::{SIDE, Tile};
use sycl_rs::{Result, prelude::*};

/// The items of a sub-group.
const LANES: usize = 32;

/// Sets `c` to `a` times `b`. All sides are multiples of `SIDE`, which is 16.
pub fn blocked(queue: &Queue, a: &Buffer<f32, 2>, b: &Buffer<f32, 2>, c: &Buffer<f32, 2>) -> Result<Event> {
    let [_, depth] = a.shape();
    queue.submit(|h| {
        // Exercise: each item loads a whole row and a whole column. Let the group share them, a block at a time.
        h.parallel_for(
            NdRange::new(c.shape(), [SIDE, SIDE]),
            kernel!(
                #[name = "blocked"]
                |item: NdItem<2>| {
                    let row = item.global_id(0);
                    let col = item.global_id(1);
                    c[[row, col]] = (0..depth).map(|k| a[[row, k]] * b[[k, col]]).sum();
                }
            ),
        )
    })
}

/// The same for bytes. Each group is one sub-group, which makes one tile of `c`.
pub fn units(queue: &Queue, a: &Buffer<i8, 2>, b: &Buffer<i8, 2>, c: &Buffer<i32, 2>) -> Result<Event> {
    let [rows, cols] = c.shape();
    queue.parallel_for(
        NdRange::new([rows / SIDE, cols / SIDE * LANES], [1, LANES]),
        kernel!(
            #[name = "units"]
            |item: NdItem<2>| {
                let lanes = item.sub_group();
                let top = item.group_id(0) * SIDE;
                let left = item.group_id(1) * SIDE;
                // Exercise: this is right only if `a` is one tile wide.
                let a_tile = Tile::load(lanes, &a, [top, 0]);
                let b_tile = Tile::load(lanes, &b, [0, left]);
                let sums = Tile::splat(0).mul_add(lanes, a_tile, b_tile);
                sums.store(lanes, &c, [top, left]);
            }
        ),
    )
}
