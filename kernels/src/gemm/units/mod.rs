//! The product of halves on matrix units.
//!
//! A group takes a *block* of the result. The factors pass through local memory in *slices* of their depth. Slices take
//! turns in a few *stages* there, so that the next are on their way while one is multiplied. The two kernels differ in
//! how sub-groups share a block: as `quarters`, or as `rows`.

mod parts;
mod quarters;
mod rows;

use super::batch::{Batch, Factor};
use crate::scratch::scratch;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// The halves that move by one instruction.
const LANES: usize = 8;
type Piece<T> = Vector<T, LANES>;
/// The left factor and the right one.
type Pieces<T> = [Buffer<Piece<T>, 3>; 2];

pub(super) fn multiply<T: Float>(batch: &Batch<'_, T>) -> Result<Event> {
    let pieces = pieces_of_both(batch)?;
    if rows::suits(batch) { rows::multiply(batch, &pieces) } else { quarters::multiply(batch, &pieces) }
}

fn pieces_of_both<T: Float>(batch: &Batch<'_, T>) -> Result<Pieces<T>> {
    Ok([pieces_of(batch.queue, &batch.a)?, pieces_of(batch.queue, &batch.b)?])
}

/// A factor as whole pieces. Where its rows are not, it is a copy that zeros fill up.
fn pieces_of<T: Float>(queue: &Queue, factor: &Factor<T>) -> Result<Buffer<Piece<T>, 3>> {
    let matrices = &factor.matrices;
    let [count, rows, columns] = matrices.shape();
    let shape = [count, rows, columns.div_ceil(LANES)];
    if columns.is_multiple_of(LANES)
        && let Ok(pieces) = matrices.reinterpret::<Piece<T>>()
    {
        return pieces.reshape(shape);
    }
    let pieces: Buffer<Piece<T>, 3> = scratch(shape)?;
    let padded = pieces.reinterpret::<T>()?.reshape([count, rows, shape[2] * LANES])?;
    let pad = kernel!(
        #[name = "gemm_pad"]
        |[matrix, row, column]| {
            padded[[matrix, row, column]] = if column < columns { matrices[[matrix, row, column]] } else { T::ZERO };
        }
    );
    queue.parallel_for(padded.shape(), pad)?;
    Ok(pieces)
}

/// On a device with no matrix units, only this reaches the kernels.
#[cfg(all(test, feature = "f16"))]
mod tests {
    use super::*;
    use crate::Orientation::{self, Plain, Transposed};
    use sycl_rs::f16;

    fn number(at: usize) -> f32 {
        (at * at % 7) as f32 - 3.0
    }

    #[test]
    fn quarters_multiply_in_both_orientations_on_the_checker() -> Result<()> {
        check(quarters::multiply)
    }

    /// The checker has too little local memory for the real blocks.
    #[test]
    fn rows_multiply_in_both_orientations_on_the_checker() -> Result<()> {
        check(rows::multiply_with::<f16, 1, 8, 2>)
    }

    fn check(multiply: fn(&Batch<'_, f16>, &Pieces<f16>) -> Result<Event>) -> Result<()> {
        let queue = &Queue::builder().device(&Device::checker()).build()?;
        for (orientations, [count, m, n, k]) in
            [([Plain, Plain], [1, 131, 8, 40]), ([Transposed, Transposed], [2, 8, 9, 3])]
        {
            let factor = |orientation: Orientation, shape: [usize; 3]| {
                let matrices = Buffer::from_iter((0..shape.iter().product()).map(|at| f16::from_f32(number(at))));
                matrices.reshape(orientation.apply(shape)).map(|matrices| Factor { matrices, orientation })
            };
            let element = |orientation: Orientation, shape: [usize; 3], index: [usize; 3]| {
                let [_, rows, columns] = orientation.apply(shape);
                let [matrix, row, column] = orientation.apply(index);
                number((matrix * rows + row) * columns + column)
            };
            let (a, b) = (factor(orientations[0], [count, m, k])?, factor(orientations[1], [count, k, n])?);
            let batch = Batch { queue, alpha: f16::ONE, a, b, beta: f16::ZERO, c: Buffer::new([count, m, n])? };
            multiply(&batch, &pieces_of_both(&batch)?)?;
            for (at, got) in batch.c.to_vec()?.into_iter().enumerate() {
                let [matrix, row, column] = [at / (m * n), at / n % m, at % n];
                let term = |z| {
                    element(orientations[0], [count, m, k], [matrix, row, z])
                        * element(orientations[1], [count, k, n], [matrix, z, column])
                };
                assert_eq!(got.to_f32(), (0..k).map(term).sum::<f32>(), "element {at} of {orientations:?}");
            }
        }
        Ok(())
    }
}
