//! The product of a row of tiles with a right factor that the whole group shares.

use super::memory::Source;
use super::{Right, SHARE, SIDE, Tile};
use crate::lang::{Accessor, Group, ReadOnly, Scalar, SubGroup};
use std::array;
use std::marker::PhantomData;
use sycl_rs_macros::builtin;

/// The most tiles of sums that one instruction takes.
const LONGEST_ROW: usize = 16;
/// The instruction's block starts where the swizzle does: at a multiple of these rows, and of these columns.
const SWIZZLED_ROWS: usize = 8;
const SWIZZLED_COLUMNS: usize = 64;

#[builtin]
impl<S: Scalar> Tile<S> {
    /// `sums + left * block`, for a row of `N` tiles of sums and one of `K` left factors. The block is the `K` by `N` tiles of
    /// `right` that start at `corner`. Each sub-group has its own sums and left factors, but the whole group must make the call,
    /// with one corner. It is no barrier.
    ///
    /// It is the same as [`mul_add`](Self::mul_add) of each [loaded](Self::load) tile. A device with
    /// [`Aspect::GroupMatrixUnits`](crate::Aspect::GroupMatrixUnits) runs it faster, by `wgmma`, if:
    ///
    /// - the sums are `f32`s, `N` is at most 16, and `right` is [`Swizzled`](crate::Swizzled) vectors of eight halves;
    /// - the corner's row is a multiple of 8, and its column one of 64;
    /// - the group has a multiple of 128 items, and registers for the tiles: `8 * N + 5 * K` is at most 223 for up to 256 items,
    ///   96 for up to 512, and 32 for more;
    /// - every such `right` of the kernel has a multiple of 8 rows and of 64 columns, and no local memory is a view;
    /// - the launch has one of the kernel's first three shapes of group and local memory, which are compiled in.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// use sycl_rs::tile::Tile;
    ///
    /// // Two sub-groups multiply 32 by 16 ones with 16 by 48 threes.
    /// let right = Buffer::from(vec![3i8; 16 * 48]).reshape([16, 48])?;
    /// let product = Buffer::<i32, 2>::new([32, 48])?;
    /// Queue::new()?.parallel_for(NdRange::new(64, 64), kernel!(|item: NdItem<1>| {
    ///     let lanes = item.sub_group();
    ///     let sums = Tile::mul_add_row([Tile::splat(0); 3], item.group(), [Tile::splat(1i8)], &right, [0, 0]);
    ///     for column in 0..3 {
    ///         sums[column].store(lanes, &product, [16 * lanes.group_id(), 16 * column]);
    ///     }
    /// }))?;
    /// assert_eq!(product.to_vec()?, [48; 32 * 48]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Panics
    /// As [`load`](Self::load) does, for any tile of the block.
    #[derived]
    #[doc(alias = "wgmma")]
    pub fn mul_add_row<'h, T: Scalar, M: Source<'h, T>, const D: usize, const N: usize, const K: usize>(
        sums: [Self; N],
        group: Group<D>,
        left: [Tile<T>; K],
        right: &M,
        corner: [usize; 2],
    ) -> [Self; N] {
        group.add_to_row(sums, left, right, corner, false)
    }

    /// Like [`mul_add_row`](Self::mul_add_row), with the transpose of the `N` by `K` tiles that start at `corner`. For `wgmma`,
    /// the corner's column need only be a multiple of 16.
    #[derived]
    pub fn mul_add_row_transposed<'h, T: Scalar, M: Source<'h, T>, const D: usize, const N: usize, const K: usize>(
        sums: [Self; N],
        group: Group<D>,
        left: [Tile<T>; K],
        right: &M,
        corner: [usize; 2],
    ) -> [Self; N] {
        group.add_to_row(sums, left, right, corner, true)
    }
}

#[builtin]
impl<const D: usize> Group<D> {
    #[derived]
    fn add_to_row<'h, S: Scalar, T: Scalar, M: Source<'h, T>, const N: usize, const K: usize>(
        self,
        sums: [Tile<S>; N],
        left: [Tile<T>; K],
        right: &M,
        corner: [usize; 2],
        is_transposed: bool,
    ) -> [Tile<S>; N] {
        self.require_same([corner[0], corner[1], 0]);
        let lanes = self.own_sub_group();
        let corner_of = |depth: usize, column: usize| {
            let [down, across] = if is_transposed { [column, depth] } else { [depth, column] };
            [corner[0].wrapping_add(SIDE * down), corner[1].wrapping_add(SIDE * across)]
        };
        let has_instruction = const { M::IS_SWIZZLED && M::LANES == SHARE && size_of::<T>() == size_of::<u16>() }
            && const { K > 0 && N > 0 && N <= LONGEST_ROW }
            && lanes.has_matrix_units_for(T::ZERO, S::ZERO);
        if has_instruction {
            let elements = right.elements_of_matrix();
            let [rows, pieces] = elements.shape();
            let [down, across] = if is_transposed { [N, K] } else { [K, N] };
            let is_large_enough = (SIDE * down <= rows) & (SIDE * across <= pieces * SHARE);
            let is_aligned = corner[0].is_multiple_of(SWIZZLED_ROWS)
                & corner[1].is_multiple_of(if is_transposed { SIDE } else { SWIZZLED_COLUMNS });
            if lanes.has_warpgroups() & is_large_enough & is_aligned {
                let last = corner_of(K - 1, N - 1);
                lanes.is_tile_within(corner, [rows, pieces * SHARE]);
                lanes.is_tile_within(last, [rows, pieces * SHARE]);
                let element_at = |[row, column]: [usize; 2]| [row, column / SHARE];
                let shares: [[S; SHARE]; N] = lanes.multiply_row(
                    sums.map(|tile| tile.numbers),
                    left.map(|tile| tile.numbers),
                    elements,
                    array::from_fn(|depth| element_at(corner_of(depth, 0))),
                    element_at([last[0].wrapping_add(SIDE - 1), last[1].wrapping_add(SIDE - 1)]),
                    is_transposed,
                );
                return shares.map(|numbers| Tile { numbers, role: PhantomData });
            }
        }
        let mut sums = sums;
        for (depth, left) in left.into_iter().enumerate() {
            for (column, sum) in sums.iter_mut().enumerate() {
                let right: Tile<T, Right> = match is_transposed {
                    false => Tile::load(lanes, right, corner_of(depth, column)),
                    true => Tile::load_transposed(lanes, right, corner_of(depth, column)),
                };
                *sum = sum.mul_add(lanes, left, right);
            }
        }
        sums
    }

    fn own_sub_group(self) -> SubGroup {
        self.item.sub_group()
    }
}

#[builtin]
impl SubGroup {
    /// Each variant of a kernel has its own answer.
    fn has_warpgroups(self) -> bool {
        false
    }

    fn multiply_row<T, S, E, const N: usize, const K: usize>(
        self,
        _sums: [[S; SHARE]; N],
        _left: [[T; SHARE]; K],
        _rows: Accessor<'_, E, 2, ReadOnly>,
        _corners: [[usize; 2]; K],
        _last: [usize; 2],
        _is_transposed: bool,
    ) -> [[S; SHARE]; N] {
        unreachable!("the host has no matrix units")
    }
}
