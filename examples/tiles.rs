//! Multiplies two matrices of bytes with tiles: `cargo run --release --example tiles`.
//!
//! Each sub-group sums one tile of the result, on the device's matrix units if it has them.

use sycl_rs::Result;
use sycl_rs::prelude::*;
use sycl_rs::tile::{SIDE, Tile};

/// The items of a sub-group.
const LANES: usize = 32;

/// Every side must be a multiple of 16.
fn multiply(queue: &Queue, a: &Buffer<i8, 2>, b: &Buffer<i8, 2>) -> Result<Buffer<i32, 2>> {
    let [rows, depth] = a.shape();
    let [_, columns] = b.shape();
    let c = Buffer::new([rows, columns])?;
    let range = NdRange::new([rows / SIDE, columns / SIDE * LANES], [1, LANES]);
    queue.parallel_for(
        range,
        kernel!(|item: NdItem<2>| {
            let lanes = item.sub_group();
            let top = item.group_id(0) * SIDE;
            let left = item.group_id(1) * SIDE;
            let mut sums = Tile::splat(0);
            for z in (0..depth).step_by(SIDE) {
                sums = sums.mul_add(lanes, Tile::load(lanes, &a, [top, z]), Tile::load(lanes, &b, [z, left]));
            }
            sums.store(lanes, &c, [top, left]);
        }),
    )?;
    Ok(c)
}

/// Returns how many elements of the product differ from plain Rust's.
fn count_errors(queue: &Queue, side: usize) -> Result<usize> {
    let a = Vec::from_iter((0..side * side).map(|at| (at % 251) as i8));
    let b = Vec::from_iter((0..side * side).map(|at| (at % 13) as i8 - 6));
    let square = |numbers: &[i8]| Buffer::from_slice(numbers).reshape([side, side]);
    let c = multiply(queue, &square(&a)?, &square(&b)?)?.to_vec()?;
    let exact = |row: usize, column: usize| -> i32 {
        (0..side).map(|z| i32::from(a[row * side + z]) * i32::from(b[z * side + column])).sum()
    };
    Ok((0..c.len()).filter(|&at| c[at] != exact(at / side, at % side)).count())
}

fn main() -> Result<()> {
    let queue = Queue::new()?;
    let way = if queue.device().has(Aspect::MatrixUnits) { "matrix units" } else { "plain code" };
    println!("{}, by {way}: {} wrong elements", queue.device(), count_errors(&queue, 256)?);
    Ok(())
}

#[test]
fn the_product_is_exact() -> Result<()> {
    assert_eq!(count_errors(&Queue::new()?, 48)?, 0);
    Ok(())
}
