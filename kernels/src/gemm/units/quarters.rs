//! The kernel in which each of four sub-groups takes a quarter of a block, as 4 by 4 tiles. It loads the fewest tiles for
//! its products.

use super::Pieces;
use super::parts::{Output, Slice, Supply, block_of};
use crate::gemm::batch::Batch;
use crate::gemm::{Orientation, result_accessor};
use sycl_rs::Result;
use sycl_rs::prelude::*;
use sycl_rs::tile::{Left, Right, SIDE, Tile};

/// The side of a block.
const BLOCK: usize = 128;
/// The depth of a slice, where local memory has room. It is half of that elsewhere.
const DEPTH: usize = 64;
const STAGES: usize = 2;
const ITEMS: usize = 128;
/// The tiles along each side of a quarter.
const TILES: usize = BLOCK / 2 / SIDE;
const STAGE_BYTES: usize = 2 * BLOCK * DEPTH * size_of::<u16>();

pub(super) fn multiply<T: Float>(batch: &Batch<'_, T>, [a_pieces, b_pieces]: &Pieces<T>) -> Result<Event> {
    let [count, m, n] = batch.c.shape();
    let depth = if batch.queue.device().max_local_mem_size() > STAGES * STAGE_BYTES { DEPTH } else { DEPTH / 2 };
    let slices = batch.a.shape()[2].div_ceil(depth);
    let down = m.div_ceil(BLOCK);
    let across = n.div_ceil(BLOCK);
    let alpha = batch.alpha.cast::<f32>();
    let beta = batch.beta.cast::<f32>();
    let is_a_plain = batch.a.orientation == Orientation::Plain;
    let is_b_plain = batch.b.orientation == Orientation::Plain;
    let reads_c = beta != 0.0;
    let is_paired = n.is_multiple_of(2);
    let a_slice = Slice { side: BLOCK, depth, is_deep_across: is_a_plain };
    let b_slice = Slice { side: BLOCK, depth, is_deep_across: !is_b_plain };
    batch.queue.submit(|h| {
        let a_pieces = h.read(a_pieces);
        let b_pieces = h.read(b_pieces);
        let a_stages = a_slice.stages(h, STAGES);
        let b_stages = b_slice.stages(h, STAGES);
        let c = result_accessor(h, batch.beta, &batch.c);
        let kernel = kernel!(
            #[name = "gemm_quarters"]
            #[specialize(a_slice, b_slice, reads_c, is_paired)]
            |item: NdItem<1>| {
                let a = Supply { pieces: a_pieces, stages: a_stages, slice: a_slice };
                let b = Supply { pieces: b_pieces, stages: b_stages, slice: b_slice };
                let lanes = item.sub_group();
                let [matrix, block_row, block_column] = block_of(item.group_id(0), [down, across]);
                let top = block_row * BLOCK;
                let left = block_column * BLOCK;
                let quarter = [lanes.group_id() / 2 * (BLOCK / 2), lanes.group_id() % 2 * (BLOCK / 2)];
                let fetch = |slice: usize| {
                    a.fetch([item.local_id(0), ITEMS], [matrix, top], slice, slice % STAGES);
                    b.fetch([item.local_id(0), ITEMS], [matrix, left], slice, slice % STAGES);
                };

                let mut sums = [[Tile::<f32>::splat(0.0); TILES]; TILES];
                fetch(0);
                for slice in 0..slices {
                    item.group().wait_for_copies(0);
                    #[unroll]
                    for step in 0..a_slice.depth / SIDE {
                        // By now the matrix units have work, which hides the arithmetic of the addresses.
                        if step == 1 {
                            fetch(slice + 1);
                        }
                        let stage = slice % STAGES;
                        let place = |side: usize, tile: usize| [quarter[side] + tile * SIDE, step * SIDE];
                        let lefts: [Tile<T, Left>; TILES] =
                            std::array::from_fn(|row| a.tile(lanes, a_slice.is_deep_across, stage, place(0, row)));
                        #[unroll]
                        for column in 0..TILES {
                            let right = b.tile::<Right>(lanes, !b_slice.is_deep_across, stage, place(1, column));
                            #[unroll]
                            for row in 0..TILES {
                                sums[row][column] = sums[row][column].mul_add(lanes, lefts[row], right);
                            }
                        }
                    }
                }

                let output = Output { c, alpha, beta, reads_c, is_paired };
                #[unroll]
                for tile in 0..TILES * TILES {
                    let corner =
                        [matrix, top + quarter[0] + tile / TILES * SIDE, left + quarter[1] + tile % TILES * SIDE];
                    output.store(lanes, sums[tile / TILES][tile % TILES], corner);
                }
            }
        );
        h.parallel_for(NdRange::new(count * down * across * ITEMS, ITEMS), kernel)
    })
}
