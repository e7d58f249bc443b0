//! The kernel in which each of eight sub-groups takes a row of a block's tiles. All then have the same right factors, which
//! a device with [`Aspect::GroupMatrixUnits`] reads from local memory by itself.

use super::Pieces;
use super::parts::{Output, Slice, Supply, block_of};
use crate::gemm::batch::Batch;
use crate::gemm::{Orientation, result_accessor};
use sycl_rs::Result;
use sycl_rs::prelude::*;
use sycl_rs::tile::{SIDE, Tile};

const ITEMS: usize = 256;
/// The rows of a block.
const HEIGHT: usize = 128;
/// The tiles across a block.
const ACROSS: usize = 16;
/// A result of at most these columns would leave half of each block empty.
const NARROW: usize = ACROSS * SIDE / 2;
/// The tiles in half of a slice's depth.
const HALF_DEEP: usize = 2;
/// With a power of two, a driver sees that all stages are swizzled alike, and computes that once.
const STAGES: usize = 4;
const LOCAL_BYTES: usize = STAGES * (HEIGHT + ACROSS * SIDE) * 2 * HALF_DEEP * SIDE * size_of::<u16>();

/// A compute unit holds one of its groups, so smaller blocks are faster unless these occupy more than half of the units.
pub(super) fn suits<T: Float>(batch: &Batch<'_, T>) -> bool {
    let device = batch.queue.device();
    let [count, m, n] = batch.c.shape();
    let blocks = count * m.div_ceil(HEIGHT) * n.div_ceil(ACROSS * SIDE);
    n > NARROW
        && 2 * blocks > device.max_compute_units()
        && device.has(Aspect::GroupMatrixUnits)
        && device.max_local_mem_size() > LOCAL_BYTES
}

pub(super) fn multiply<T: Float>(batch: &Batch<'_, T>, pieces: &Pieces<T>) -> Result<Event> {
    multiply_with::<T, HALF_DEEP, ACROSS, STAGES>(batch, pieces)
}

/// `HALF`, `ROW` and `TURNS` stand for [`HALF_DEEP`], [`ACROSS`] and [`STAGES`], so that a test can use less memory.
pub(super) fn multiply_with<T: Float, const HALF: usize, const ROW: usize, const TURNS: usize>(
    batch: &Batch<'_, T>,
    [a_pieces, b_pieces]: &Pieces<T>,
) -> Result<Event> {
    let [count, m, n] = batch.c.shape();
    let depth = 2 * HALF * SIDE;
    let slices = batch.a.shape()[2].div_ceil(depth);
    let down = m.div_ceil(HEIGHT);
    let across = n.div_ceil(ROW * SIDE);
    let alpha = batch.alpha.cast::<f32>();
    let beta = batch.beta.cast::<f32>();
    let is_a_plain = batch.a.orientation == Orientation::Plain;
    let is_b_plain = batch.b.orientation == Orientation::Plain;
    let reads_c = beta != 0.0;
    let is_paired = n.is_multiple_of(2);
    let a_slice = Slice { side: HEIGHT, depth, is_deep_across: is_a_plain };
    let b_slice = Slice { side: ROW * SIDE, depth, is_deep_across: !is_b_plain };
    batch.queue.submit(|h| {
        let a_pieces = h.read(a_pieces);
        let b_pieces = h.read(b_pieces);
        let a_stages = a_slice.stages(h, TURNS);
        let b_stages = b_slice.stages(h, TURNS);
        let c = result_accessor(h, batch.beta, &batch.c);
        let kernel = kernel!(
            #[name = "gemm_rows"]
            #[specialize(a_slice, b_slice, reads_c, is_paired)]
            |item: NdItem<1>| {
                let a = Supply { pieces: a_pieces, stages: a_stages, slice: a_slice };
                let b = Supply { pieces: b_pieces, stages: b_stages, slice: b_slice };
                let lanes = item.sub_group();
                let [matrix, block_row, block_column] = block_of(item.group_id(0), [down, across]);
                let top = block_row * HEIGHT;
                let left = block_column * ROW * SIDE;
                let own_row = lanes.group_id() * SIDE;
                let fetch = |slice: usize| {
                    a.fetch([item.local_id(0), ITEMS], [matrix, top], slice, slice % TURNS);
                    b.fetch([item.local_id(0), ITEMS], [matrix, left], slice, slice % TURNS);
                };
                let lefts_at = |stage: usize, depth: usize| -> [Tile<T>; HALF] {
                    std::array::from_fn(|at| a.tile(lanes, a_slice.is_deep_across, stage, [own_row, depth + at * SIDE]))
                };
                let add = |sums: [Tile<f32>; ROW], lefts: [Tile<T>; HALF], stage: usize, depth: usize| {
                    let corner = b_slice.corner(stage, [0, depth]);
                    match b_slice.is_deep_across {
                        false => Tile::mul_add_row(sums, item.group(), lefts, &b_stages, corner),
                        true => Tile::mul_add_row_transposed(sums, item.group(), lefts, &b_stages, corner),
                    }
                };

                let mut sums = [Tile::<f32>::splat(0.0); ROW];
                fetch(0);
                for slice in 1..TURNS - 1 {
                    // This only ends a batch.
                    item.group().wait_for_copies(TURNS);
                    fetch(slice);
                }
                for slice in 0..slices {
                    item.group().wait_for_copies(TURNS - 2);
                    let stage = slice % TURNS;
                    let first_lefts = lefts_at(stage, 0);
                    let second_lefts = lefts_at(stage, HALF * SIDE);
                    sums = add(sums, first_lefts, stage, 0);
                    // The group's halves take turns on the matrix units, so here one works while the other fetches.
                    fetch(slice + TURNS - 1);
                    sums = add(sums, second_lefts, stage, HALF * SIDE);
                }

                let output = Output { c, alpha, beta, reads_c, is_paired };
                #[unroll]
                for tile in 0..ROW {
                    output.store(lanes, sums[tile], [matrix, top + own_row, left + tile * SIDE]);
                }
            }
        );
        h.parallel_for(NdRange::new(count * down * across * ITEMS, ITEMS), kernel)
    })
}
