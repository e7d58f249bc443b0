//! The memory that tiles are loaded from. The tile has checked its bounds before anything here is called.

use super::SHARE;
use crate::lang::vector::{Lanes, Vector};
use crate::lang::{Accessor, DeviceCopy, ReadOnly, Readable, Scalar, SubGroup, Swizzled};
use sycl_rs_macros::{builtin, device};

/// A matrix of `T`. It makes no access itself, since only a built-in's accesses have the line of its caller.
#[device]
#[diagnostic::on_unimplemented(
    message = "a tile of `{T}` cannot be loaded from `{Self}`",
    label = "use a captured buffer or an accessor of two dimensions, or a `Swizzled` one of vectors",
    note = "a helper takes a captured buffer as an `Accessor` for this, and not as a `&Buffer`"
)]
pub trait Source<'h, T: Scalar> {
    /// `T`, or a vector of it.
    type Element: DeviceCopy;
    /// The columns that one element holds.
    const LANES: usize;
    const IS_SWIZZLED: bool;

    fn elements_of_matrix(&self) -> Accessor<'h, Self::Element, 2, ReadOnly>;
}

#[device]
impl<'h, T: Scalar, M: Readable> Source<'h, T> for Accessor<'h, T, 2, M> {
    type Element = T;
    const LANES: usize = 1;
    const IS_SWIZZLED: bool = false;

    fn elements_of_matrix(&self) -> Accessor<'h, T, 2, ReadOnly> {
        self.read_only()
    }
}

#[device]
impl<'h, T: Scalar + Lanes<N>, const N: usize> Source<'h, T> for Swizzled<'h, Vector<T, N>> {
    type Element = Vector<T, N>;
    const LANES: usize = N;
    const IS_SWIZZLED: bool = true;

    fn elements_of_matrix(&self) -> Accessor<'h, Vector<T, N>, 2, ReadOnly> {
        self.cells.read_only()
    }
}

#[builtin]
impl SubGroup {
    /// This item's share of the tile at `corner`. `is_transposed` says whether the item's rows are the matrix's columns, and
    /// `is_right` whether the tile is a right factor.
    #[derived]
    pub(super) fn read_share<'h, T: Scalar, M: Source<'h, T>>(
        self,
        matrix: &M,
        corner: [usize; 2],
        is_transposed: bool,
        is_right: bool,
    ) -> [T; SHARE] {
        self.require_full();
        let corner = self.corner(corner);
        assert!(corner[1].is_multiple_of(M::LANES), "a tile cannot start inside a vector");
        let elements = matrix.elements_of_matrix();
        let [rows, columns] = elements.shape();
        let is_within = self.is_tile_within(corner, [rows, columns * M::LANES]);
        let index = |row: usize, element: usize| {
            let index = [corner[0].wrapping_add(row), (corner[1] / M::LANES).wrapping_add(element)];
            match M::IS_SWIZZLED {
                true => elements.swizzled_index(index),
                false => index,
            }
        };
        if M::LANES == SHARE && size_of::<T>() == size_of::<u16>() && self.has_matrix_units_for(T::ZERO, 0.0f32) {
            // A tile is four matrices of 8 by 8, and each item names a row of one.
            // A product takes a right factor's first and third from neighbouring registers. Unless they are loaded there,
            // a third of a product's instructions only move them.
            let own = self.local_id();
            let [down, across] = match is_transposed != is_right {
                false => [own / 8 % 2, own / 16],
                true => [own / 16, own / 8 % 2],
            };
            let loaded: [T; SHARE] = self.load_fragments(elements, index(8 * down + own % 8, across), is_transposed);
            return match is_right {
                false => loaded,
                true => [loaded[0], loaded[1], loaded[4], loaded[5], loaded[2], loaded[3], loaded[6], loaded[7]],
            };
        }
        if !is_within {
            return [T::ZERO; SHARE];
        }
        std::array::from_fn(|at| {
            let [row, column] = self.position_in_tile(at, is_transposed);
            elements.read_lane(index(row, column / M::LANES), column % M::LANES)
        })
    }

    fn load_fragments<T, E>(
        self,
        _rows: Accessor<'_, E, 2, ReadOnly>,
        _row: [usize; 2],
        _is_transposed: bool,
    ) -> [T; SHARE] {
        unreachable!("the host has no matrix units")
    }
}

#[builtin]
impl<E: DeviceCopy> Accessor<'_, E, 2, ReadOnly> {
    /// One lane of a vector of `T`, or a number itself.
    fn read_lane<T: Scalar>(&self, index: [usize; 2], lane: usize) -> T {
        let element = self.read_cell(index);
        assert!(lane < size_of::<E>() / size_of::<T>());
        // SAFETY: a `Source` has elements that are `T` or start with lanes of it, and its caller stays below their number.
        unsafe { std::ptr::from_ref(&element).cast::<T>().add(lane).read() }
    }
}
