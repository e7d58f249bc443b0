//! What both kernels do: find a group's block, bring in slices of the factors, and store tiles of the result.

use super::{LANES, Piece};
use sycl_rs::Swizzled;
use sycl_rs::prelude::*;
use sycl_rs::tile::{Role, Tile};

/// Groups go down bands of this many rows of blocks, so that those which run together share their factors in the cache.
const BAND: usize = 8;

/// The matrix of a group's block, and the block's row and column among `down` by `across` of them.
#[device]
pub(super) fn block_of(group: usize, [down, across]: [usize; 2]) -> [usize; 3] {
    let matrix = group / (down * across);
    let block = group % (down * across);
    let band = block / (BAND * across) * BAND;
    let in_band = block % (BAND * across);
    let band_height = (down - band).clamp(1, BAND);
    [matrix, band + in_band % band_height, in_band / band_height]
}

/// One factor's part of a slice.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Slice {
    /// The block's rows for the left factor, and its columns for the right one.
    pub side: usize,
    pub depth: usize,
    /// Whether the depth runs along its rows, as in a plain left factor.
    pub is_deep_across: bool,
}

#[device]
impl Slice {
    /// Its rows, and the pieces in each.
    fn shape(self) -> [usize; 2] {
        if self.is_deep_across { [self.side, self.depth / LANES] } else { [self.depth, self.side / LANES] }
    }

    /// Where a stage keeps the number at a place along the side and a depth.
    pub fn corner(self, stage: usize, [along, depth]: [usize; 2]) -> [usize; 2] {
        if self.is_deep_across { [stage * self.side + along, depth] } else { [stage * self.depth + depth, along] }
    }
}

impl Slice {
    pub fn stages<'h, T: Float>(self, h: Handler<'h>, count: usize) -> Swizzled<'h, Piece<T>> {
        let [rows, columns] = self.shape();
        Swizzled::new(h.local([count * rows, columns]))
    }
}

/// One factor, and its stages.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Supply<'h, T: Float> {
    pub pieces: Accessor<'h, Piece<T>, 3, ReadOnly>,
    pub stages: Swizzled<'h, Piece<T>>,
    pub slice: Slice,
}

#[device]
impl<T: Float> Supply<'_, T> {
    /// Begins the share of item `own` of `items` in the copy of a slice. `first` is the block's first row or column.
    pub fn fetch(&self, [own, items]: [usize; 2], [matrix, first]: [usize; 2], slice: usize, stage: usize) {
        let [rows, columns] = self.slice.shape();
        let [top, left] = match self.slice.is_deep_across {
            true => [first, slice * columns],
            false => [slice * rows, first / LANES],
        };
        #[unroll]
        for turn in 0..rows * columns / items {
            let row = turn * (items / columns) + own / columns;
            let column = own % columns;
            self.stages.stage([stage * rows + row, column], &self.pieces, [matrix, top + row, left + column]);
        }
    }

    pub fn tile<R: Role>(&self, lanes: SubGroup, is_plain: bool, stage: usize, place: [usize; 2]) -> Tile<T, R> {
        let corner = self.slice.corner(stage, place);
        if is_plain {
            Tile::load(lanes, &self.stages, corner)
        } else {
            Tile::load_transposed(lanes, &self.stages, corner)
        }
    }
}

/// The result, which becomes `alpha * sum + beta * c`.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Output<'h, T: Float> {
    pub c: Accessor<'h, T, 3, WriteOnly>,
    pub alpha: f32,
    pub beta: f32,
    pub reads_c: bool,
    /// Its rows have an even length, so that two neighbours are stored as one.
    pub is_paired: bool,
}

#[device]
impl<T: Float> Output<'_, T> {
    /// Stores the part of a tile that lies within the result.
    pub fn store(&self, lanes: SubGroup, tile: Tile<f32>, [matrix, top, left]: [usize; 3]) {
        let mut c = self.c;
        let [_, rows, columns] = c.shape();
        let mut sum_before = 0.0;
        tile.for_each(lanes, |[row, column]: [usize; 2], sum: f32| {
            let row = top + row;
            if !self.is_paired {
                let column = left + column;
                if (row < rows) & (column < columns) {
                    c[[matrix, row, column]] = self.result([matrix, row, column], sum);
                }
            } else if column % 2 == 1 {
                let even = left + column / 2 * 2;
                if (row < rows) & (even < columns - 1) {
                    let pair =
                        [self.result([matrix, row, even], sum_before), self.result([matrix, row, even + 1], sum)];
                    Vector::from_array(pair).store(&mut c, [matrix, row, even]);
                }
            }
            sum_before = sum;
        });
    }

    fn result(&self, place: [usize; 3], sum: f32) -> T {
        let product = self.alpha * sum;
        if self.reads_c { self.beta.mul_add(self.c[place].cast(), product).cast() } else { product.cast() }
    }
}
