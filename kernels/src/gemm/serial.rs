//! The product for one item a block of the result.
//!
//! The item copies slices of both matrices to its own arrays, where they are contiguous and in the cache. From those it
//! updates a *patch* of its sums at a time, which is as large as a CPU's vector registers allow. Past the edge of a
//! matrix it repeats the last row or column, and drops those sums.

use super::{Job, result_accessor};
use sycl_rs::Result;
use sycl_rs::prelude::*;

const PATCH_ROWS: usize = 6;
/// The patches down and across a block.
const PATCHES: usize = 16;
const STRIPS: usize = 8;
const BLOCK_ROWS: usize = PATCHES * PATCH_ROWS;
/// The terms of each sum that one slice holds.
const DEPTH: usize = 128;

pub(super) fn multiply<T: Float>(job: &Job<'_, T>) -> Result<Event> {
    // A row of a patch is two vectors of 256 bits.
    if const { size_of::<T>() == 4 } { by_lanes::<T, 16>(job) } else { by_lanes::<T, 8>(job) }
}

fn by_lanes<T: Float + Lanes<LANES>, const LANES: usize>(job: &Job<'_, T>) -> Result<Event> {
    let [m, n] = job.c.shape();
    let factors = [job.alpha, job.beta];
    let blocks = [m.div_ceil(BLOCK_ROWS), n.div_ceil(STRIPS * LANES)];
    job.queue.submit(|h| {
        let a = h.read(job.a);
        let b = h.read(job.b);
        let c = result_accessor(h, job.beta, job.c);
        // The host gives its widest instructions to a plain range. A driver would run a range's items in step.
        if job.queue.device().is_host() {
            return h.parallel_for(
                blocks,
                kernel!(
                    #[name = "gemm_blocks"]
                    |block| multiply_block::<T, LANES>(block, factors, a, b, c)
                ),
            );
        }
        h.parallel_for(
            NdRange::new(blocks, [1, 1]),
            kernel!(
                #[name = "gemm_blocks"]
                |item: NdItem<2>| multiply_block::<T, LANES>([item.group_id(0), item.group_id(1)], factors, a, b, c)
            ),
        )
    })
}

#[device]
fn multiply_block<T: Float + Lanes<LANES>, const LANES: usize>(
    block: [usize; 2],
    [alpha, beta]: [T; 2],
    a: Accessor<T, 2, ReadOnly>,
    b: Accessor<T, 2, ReadOnly>,
    c: Accessor<T, 2, WriteOnly>,
) {
    let [m, n] = c.shape();
    let [_, k] = a.shape();
    let (top, left) = (block[0] * BLOCK_ROWS, block[1] * STRIPS * LANES);
    let (rows, columns) = ((m - top).min(BLOCK_ROWS), (n - left).min(STRIPS * LANES));
    let strips = columns.div_ceil(LANES).min(STRIPS);
    let zeros = Vector::<T, LANES>::splat(T::ZERO);
    let mut sums = [zeros; STRIPS * BLOCK_ROWS];
    let (mut from_a, mut from_b) = ([T::ZERO; PATCH_ROWS * DEPTH], [zeros; STRIPS * DEPTH]);
    for slice in 0..k.div_ceil(DEPTH) {
        let first = slice * DEPTH;
        let depth = (k - slice * DEPTH).min(DEPTH);
        for z in 0..depth {
            for strip in 0..strips {
                from_b[strip * DEPTH + z] = neighbours(b, first + z, left + strip * LANES);
            }
        }
        for patch in 0..rows.div_ceil(PATCH_ROWS).min(PATCHES) {
            let y = patch * PATCH_ROWS;
            for row in 0..PATCH_ROWS {
                for run in 0..depth.div_ceil(LANES).min(DEPTH / LANES) {
                    let numbers: Vector<T, LANES> = neighbours(a, top + y + row, first + run * LANES);
                    #[unroll]
                    for lane in 0..LANES {
                        from_a[row * DEPTH + run * LANES + lane] = numbers[lane];
                    }
                }
            }
            for strip in 0..strips {
                let at = strip * BLOCK_ROWS + y;
                let mut own: [_; PATCH_ROWS] = std::array::from_fn(|row| sums[at + row]);
                for z in 0..depth {
                    let across = from_b[strip * DEPTH + z];
                    #[unroll]
                    for row in 0..PATCH_ROWS {
                        own[row] = Vector::splat(from_a[row * DEPTH + z]).mul_add(across, own[row]);
                    }
                }
                #[unroll]
                for row in 0..PATCH_ROWS {
                    sums[at + row] = own[row];
                }
            }
        }
    }
    for y in 0..rows {
        for x in 0..columns {
            let at = [(top + y).min(m - 1), (left + x).min(n - 1)];
            let product = alpha * sums[x / LANES * BLOCK_ROWS + y][x % LANES];
            c[at] = if beta == T::ZERO { product } else { beta.mul_add(c[at], product) };
        }
    }
}

/// The numbers of a row from `start` on.
#[device]
fn neighbours<T: Float + Lanes<LANES>, const LANES: usize>(
    matrix: Accessor<T, 2, ReadOnly>,
    row: usize,
    start: usize,
) -> Vector<T, LANES> {
    let [rows, columns] = matrix.shape();
    let row = row.min(rows - 1);
    Vector::from_array(if columns >= LANES && start <= columns - LANES {
        std::array::from_fn(|lane| matrix[[row, start + lane]])
    } else {
        std::array::from_fn(|lane| matrix[[row, (start + lane).min(columns - 1)]])
    })
}
