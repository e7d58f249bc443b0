//! The product of halves on matrix units.
//!
//! A group takes a *block* of the result, and each of its four sub-groups a quarter of that, as 4 by 4 tiles. The factors
//! pass through local memory in *slices* of their depth. Slices take turns in two *stages* there, so that the next is on
//! its way while one is multiplied.

use super::batch::{Batch, Factor};
use super::{Orientation, result_accessor};
use crate::scratch::scratch;
use sycl_rs::prelude::*;
use sycl_rs::tile::{Left, Right, Role, SIDE, Tile};
use sycl_rs::{Result, Swizzled};

/// The halves that move by one instruction.
const LANES: usize = 8;
type Piece<T> = Vector<T, LANES>;

/// The side of a block.
const BLOCK: usize = 128;
/// The depth of a slice, where local memory has room. It is half of that elsewhere.
const DEPTH: usize = 64;
const STAGES: usize = 2;
const ITEMS: usize = 128;
/// The tiles along each side of a sub-group's quarter.
const TILES: usize = BLOCK / 2 / SIDE;
/// Groups go down bands of this many rows of blocks, so that those which run together share their factors in the cache.
const BAND: usize = 8;
const STAGE_BYTES: usize = 2 * BLOCK * DEPTH * size_of::<u16>();

/// One factor, and its stages.
#[device]
#[derive(Clone, Copy)]
struct Supply<'h, T: Float> {
    pieces: Accessor<'h, Piece<T>, 3, ReadOnly>,
    stages: Swizzled<'h, Piece<T>>,
    /// Whether the depth runs along its rows, as in a plain left factor.
    is_deep_across: bool,
    depth: usize,
}

/// The rows of a slice, and the pieces in each.
#[device]
fn slice_shape(is_deep_across: bool, depth: usize) -> [usize; 2] {
    if is_deep_across { [BLOCK, depth / LANES] } else { [depth, BLOCK / LANES] }
}

#[device]
impl<T: Float> Supply<'_, T> {
    /// Begins this item's share of the copy of a slice. `first` is the block's first row or column.
    fn fetch(&self, own: usize, [matrix, first]: [usize; 2], slice: usize, stage: usize) {
        let [rows, columns] = slice_shape(self.is_deep_across, self.depth);
        let [top, left] = if self.is_deep_across { [first, slice * columns] } else { [slice * rows, first / LANES] };
        #[unroll]
        for turn in 0..rows * columns / ITEMS {
            let row = turn * (ITEMS / columns) + own / columns;
            let column = own % columns;
            self.stages.stage([stage * rows + row, column], &self.pieces, [matrix, top + row, left + column]);
        }
    }

    /// `along` is a row of the block for the left factor, and a column for the right one.
    fn tile<R: Role>(&self, lanes: SubGroup, is_plain: bool, stage: usize, [along, depth]: [usize; 2]) -> Tile<T, R> {
        let corner =
            if self.is_deep_across { [stage * BLOCK + along, depth] } else { [stage * self.depth + depth, along] };
        if is_plain {
            Tile::load(lanes, &self.stages, corner)
        } else {
            Tile::load_transposed(lanes, &self.stages, corner)
        }
    }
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

pub(super) fn multiply<T: Float>(batch: &Batch<'_, T>) -> Result<Event> {
    let queue = batch.queue;
    let [count, m, n] = batch.c.shape();
    let depth = if queue.device().max_local_mem_size() > STAGES * STAGE_BYTES { DEPTH } else { DEPTH / 2 };
    let slices = batch.a.shape()[2].div_ceil(depth);
    let down = m.div_ceil(BLOCK);
    let across = n.div_ceil(BLOCK);
    let alpha = batch.alpha.cast::<f32>();
    let beta = batch.beta.cast::<f32>();
    let is_a_plain = batch.a.orientation == Orientation::Plain;
    let is_b_plain = batch.b.orientation == Orientation::Plain;
    let reads_c = beta != 0.0;
    let a_pieces = pieces_of(queue, &batch.a)?;
    let b_pieces = pieces_of(queue, &batch.b)?;
    queue.submit(|h| {
        let stages_for = |is_deep_across: bool| {
            let [rows, columns] = slice_shape(is_deep_across, depth);
            Swizzled::new(h.local([STAGES * rows, columns]))
        };
        let (a_pieces, a_stages) = (h.read(&a_pieces), stages_for(is_a_plain));
        let (b_pieces, b_stages) = (h.read(&b_pieces), stages_for(!is_b_plain));
        let c = result_accessor(h, batch.beta, &batch.c);
        let kernel = kernel!(
            #[name = "gemm_units"]
            #[specialize(is_a_plain, is_b_plain, depth, reads_c)]
            |item: NdItem<1>| {
                let a = Supply { pieces: a_pieces, stages: a_stages, is_deep_across: is_a_plain, depth };
                let b = Supply { pieces: b_pieces, stages: b_stages, is_deep_across: !is_b_plain, depth };
                let (own, lanes) = (item.local_id(0), item.sub_group());
                let matrix = item.group_id(0) / (down * across);
                let block = item.group_id(0) % (down * across);
                let band = block / (BAND * across) * BAND;
                let in_band = block % (BAND * across);
                let band_height = (down - band).clamp(1, BAND);
                let top = (band + in_band % band_height) * BLOCK;
                let left = in_band / band_height * BLOCK;
                let quarter = [lanes.group_id() / 2 * (BLOCK / 2), lanes.group_id() % 2 * (BLOCK / 2)];
                let fetch = |slice: usize| {
                    a.fetch(own, [matrix, top], slice, slice % STAGES);
                    b.fetch(own, [matrix, left], slice, slice % STAGES);
                };

                let mut sums = [[Tile::<f32>::splat(0.0); TILES]; TILES];
                fetch(0);
                for slice in 0..slices {
                    item.group().wait_for_copies(0);
                    #[unroll]
                    for step in 0..depth / SIDE {
                        // By now the matrix units have work, which hides the arithmetic of the addresses.
                        if step == 1 {
                            fetch(slice + 1);
                        }
                        let place = |side: usize, tile: usize| [quarter[side] + tile * SIDE, step * SIDE];
                        let lefts: [Tile<T, Left>; TILES] =
                            std::array::from_fn(|row| a.tile(lanes, is_a_plain, slice % STAGES, place(0, row)));
                        #[unroll]
                        for column in 0..TILES {
                            let right = b.tile::<Right>(lanes, is_b_plain, slice % STAGES, place(1, column));
                            #[unroll]
                            for row in 0..TILES {
                                sums[row][column] = sums[row][column].mul_add(lanes, lefts[row], right);
                            }
                        }
                    }
                }

                #[unroll]
                for tile in 0..TILES * TILES {
                    let corner = [top + quarter[0] + tile / TILES * SIDE, left + quarter[1] + tile % TILES * SIDE];
                    sums[tile / TILES][tile % TILES].for_each(lanes, |[row, column]: [usize; 2], sum: f32| {
                        let place = [matrix, corner[0] + row, corner[1] + column];
                        if (place[1] < m) & (place[2] < n) {
                            let result = if reads_c { beta.mul_add(c[place].cast(), alpha * sum) } else { alpha * sum };
                            c[place] = result.cast();
                        }
                    });
                }
            }
        );
        h.parallel_for(NdRange::new(count * down * across * ITEMS, ITEMS), kernel)
    })
}

/// On a device with no matrix units, only this reaches the kernel.
#[cfg(all(test, feature = "f16"))]
mod tests {
    use super::*;
    use Orientation::{Plain, Transposed};
    use sycl_rs::f16;

    fn number(at: usize) -> f32 {
        (at * at % 7) as f32 - 3.0
    }

    #[test]
    fn it_multiplies_in_every_orientation_on_the_checker() -> Result<()> {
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
            multiply(&batch)?;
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
