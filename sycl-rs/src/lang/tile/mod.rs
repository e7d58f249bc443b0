//! Small matrices that a sub-group holds and multiplies together: SYCL's `joint_matrix`, on every device.
//!
//! A [`Tile`] has 16 by 16 numbers. On a device with [`Aspect::MatrixUnits`](crate::Aspect::MatrixUnits), a product of two
//! is a few instructions, and elsewhere it is plain code. All 32 items of a sub-group must make each call together.
//!
//! A load or a store is no barrier. Put the sub-group's between two that reach the same numbers, if either is a store.
//!
//! ```
//! # use sycl_rs::prelude::*;
//! use sycl_rs::tile::Tile;
//!
//! let a = Buffer::from(vec![2i8; 256]).reshape([16, 16])?;
//! let squared = Buffer::<i32, 2>::new([16, 16])?;
//! Queue::new()?.parallel_for(NdRange::new(32, 32), kernel!(|item: NdItem<1>| {
//!     let lanes = item.sub_group();
//!     let product = Tile::splat(0).mul_add(lanes, Tile::load(lanes, &a, [0, 0]), Tile::load(lanes, &a, [0, 0]));
//!     product.store(lanes, &squared, [0, 0]);
//! }))?;
//! assert_eq!(squared.to_vec()?, [64; 256]);
//! # sycl_rs::Result::<()>::Ok(())
//! ```

// Every device gives an item the numbers that NVIDIA's instructions do, so that the checker sees a GPU's accesses. Item
// `4 * g + t` holds the rows `g` and `g + 8`, and of each the columns `2 * t`, `2 * t + 1` and those 8 further on. A right
// factor is held transposed, so both factors have the same depths in the same item.

mod memory;
mod product;
mod row;

use super::sealed::Sealed;
use super::{Accessor, Scalar, SubGroup, Writable};
use crate::compiler::SUB_GROUP_WIDTH;
use memory::Source;
use std::array;
use std::marker::PhantomData;
use sycl_rs_macros::{builtin, device};

/// The rows of a tile, and its columns.
pub const SIDE: usize = 16;
/// The numbers that each item holds.
const SHARE: usize = SIDE * SIDE / SUB_GROUP_WIDTH;

/// The side of a product on which a [`Tile`] can stand: [`Left`] or [`Right`]. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::tile::{Role, Tile};
///
/// #[device]
/// fn identity<R: Role>(lanes: SubGroup) -> Tile<i8, R> {
///     Tile::from_fn(lanes, |[row, column]| (row == column) as i8)
/// }
/// ```
#[doc(alias = "use")]
pub trait Role: Sealed + Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const IS_RIGHT: bool;
}

/// The [`Role`] of a left factor, and of sums. So one product can be the left factor of the next.
///
/// ```
/// # use sycl_rs::tile::{Left, Tile};
/// let sums: Tile<f32, Left> = Tile::<f32>::splat(0.0);
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias = "accumulator")]
pub enum Left {}

/// The [`Role`] of a right factor.
///
/// ```
/// # use sycl_rs::tile::{Right, Tile};
/// let ones = Tile::<i8, Right>::splat(1);
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Right {}

impl Sealed for Left {}
impl Sealed for Right {}

impl Role for Left {
    const IS_RIGHT: bool = false;
}

impl Role for Right {
    const IS_RIGHT: bool = true;
}

/// One item's share of a matrix of 16 by 16 numbers. [The module](self) has an example.
///
/// A call that takes a [`SubGroup`] is a fault unless that has 32 items.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::tile::Tile;
///
/// let doubled = Buffer::<u32, 2>::new([16, 16])?;
/// Queue::new()?.parallel_for(NdRange::new(32, 32), kernel!(|item: NdItem<1>| {
///     let counting = Tile::<u32>::from_fn(item.sub_group(), |[row, column]| (16 * row + column) as u32);
///     counting.map(|number| 2 * number).store(item.sub_group(), &doubled, [0, 0]);
/// }))?;
/// assert_eq!(doubled.to_vec()?, Vec::from_iter((0..512).step_by(2)));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[device]
#[derive(Clone, Copy, Debug)]
#[doc(alias = "joint_matrix")]
pub struct Tile<T, R = Left> {
    numbers: [T; SHARE],
    role: PhantomData<R>,
}

#[builtin]
impl SubGroup {
    /// The row and the column of one of this item's numbers.
    #[derived]
    fn position_in_tile(self, number: usize, is_transposed: bool) -> [usize; 2] {
        let row = self.local_id() / 4 + number / 2 % 2 * 8;
        let column = self.local_id() % 4 * 2 + number % 2 + number / 4 * 8;
        match is_transposed {
            false => [row, column],
            true => [column, row],
        }
    }

    #[derived]
    fn require_full(self) {
        assert!(self.local_range() == SUB_GROUP_WIDTH, "a tile needs a sub-group of 32 items");
    }

    /// Its argument. The kernel is refused unless all items of a sub-group agree on it.
    fn corner(self, corner: [usize; 2]) -> [usize; 2] {
        corner
    }
}

#[builtin]
impl<T: Scalar, R: Role> Tile<T, R> {
    /// `value` everywhere.
    #[derived]
    #[doc(alias = "joint_matrix_fill")]
    pub fn splat(value: T) -> Self {
        Self { numbers: [value; SHARE], role: PhantomData }
    }

    /// The tile that has `number([row, column])` in each place. Each place is asked for by one item.
    #[derived]
    pub fn from_fn(lanes: SubGroup, number: impl Fn([usize; 2]) -> T) -> Self {
        lanes.require_full();
        Self { numbers: array::from_fn(|at| number(lanes.position_in_tile(at, R::IS_RIGHT))), role: PhantomData }
    }

    /// Calls `visit([row, column], number)` for each place, in one item. It can store the part of a tile that fits.
    ///
    /// In a [`Left`] tile, an item's call for an even column is followed by that for the next column, so it can store the two as one.
    #[derived]
    pub fn for_each(self, lanes: SubGroup, mut visit: impl FnMut([usize; 2], T)) {
        lanes.require_full();
        // Unlike a loop, this has constant indices, which keep the numbers in registers.
        let _: [(); SHARE] = array::from_fn(|at| visit(lanes.position_in_tile(at, R::IS_RIGHT), self.numbers[at]));
    }

    /// `function` of each number, which may also convert it.
    #[derived]
    #[doc(alias = "joint_matrix_apply", alias = "joint_matrix_copy")]
    pub fn map<U: Scalar>(self, function: impl Fn(T) -> U) -> Tile<U, R> {
        Tile { numbers: array::from_fn(|at| function(self.numbers[at])), role: PhantomData }
    }

    /// `function` of the two numbers in each place.
    #[derived]
    pub fn zip_map<U: Scalar, V: Scalar>(self, other: Tile<U, R>, function: impl Fn(T, U) -> V) -> Tile<V, R> {
        Tile { numbers: array::from_fn(|at| function(self.numbers[at], other.numbers[at])), role: PhantomData }
    }

    /// The 16 by 16 numbers of a matrix that start at `corner`, on which the items must agree.
    ///
    /// The matrix is a buffer or an accessor of two dimensions, or a [`Swizzled`](crate::Swizzled) one of vectors, whose
    /// lanes count as columns. With vectors of eight halves, matrix units load a tile by one instruction.
    ///
    /// # Panics
    /// If the tile is not within the matrix, or starts inside a vector. In a kernel that is a fault.
    #[derived]
    #[doc(alias = "joint_matrix_load")]
    pub fn load<'h, M: Source<'h, T>>(lanes: SubGroup, matrix: &M, corner: [usize; 2]) -> Self {
        Self { numbers: lanes.read_share(matrix, corner, R::IS_RIGHT, R::IS_RIGHT), role: PhantomData }
    }

    /// The transpose of what [`load`](Self::load) gives, at the same cost.
    #[derived]
    #[doc(alias = "col_major")]
    pub fn load_transposed<'h, M: Source<'h, T>>(lanes: SubGroup, matrix: &M, corner: [usize; 2]) -> Self {
        Self { numbers: lanes.read_share(matrix, corner, !R::IS_RIGHT, R::IS_RIGHT), role: PhantomData }
    }

    /// Writes it to a buffer or an accessor of two dimensions, from `corner` on. The items must agree on that.
    ///
    /// # Panics
    /// If the tile is not within the matrix. In a kernel that is a fault.
    #[derived]
    #[doc(alias = "joint_matrix_store")]
    pub fn store<M: Writable>(self, lanes: SubGroup, matrix: &Accessor<'_, T, 2, M>, corner: [usize; 2]) {
        let corner = lanes.corner(corner);
        if lanes.is_tile_within(corner, matrix.shape()) {
            self.for_each(lanes, |[row, column]: [usize; 2], number: T| {
                matrix.write_cell([corner[0].wrapping_add(row), corner[1].wrapping_add(column)], number);
            });
        }
    }
}

#[builtin]
impl SubGroup {
    /// It is a fault if not. An item that others may wait for goes on after that, and must then leave the memory alone.
    #[derived]
    fn is_tile_within(self, corner: [usize; 2], sides: [usize; 2]) -> bool {
        // Shortening a side cannot overflow, as adding to the corner could.
        let fits =
            (corner[0] < sides[0].max(SIDE - 1) - (SIDE - 1)) & (corner[1] < sides[1].max(SIDE - 1) - (SIDE - 1));
        if !fits {
            panic!("a tile of 16 by 16 at {:?} is out of bounds for a matrix of shape {:?}", corner, sides);
        }
        fits
    }
}
