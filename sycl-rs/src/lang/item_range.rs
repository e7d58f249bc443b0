//! Launches without groups whose items know their range, and may start at an offset.

use super::range::{check_offset, index_space, padded_id};
use super::sealed::Sealed;
use super::{Encode, LaunchRange, PlainId, Shape};
use crate::Result;
use crate::compiler::ir::LaunchKind;
use crate::compiler::{IndexSpace, Type};
use sycl_rs_macros::device;

/// A range whose kernel takes an [`Item`] in place of a bare id, and which can have an offset.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::{Item, ItemRange};
///
/// let grid = Buffer::<u8, 2>::new([3, 4])?;
/// let interior = ItemRange::new([1, 2]).with_offset([1, 1]);
/// Queue::new()?.parallel_for(interior, kernel!(|item: Item<2>| grid[item.ids()] = 1))?;
/// assert_eq!(grid.to_vec()?, [0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "offset")]
pub struct ItemRange<const D: usize = 1> {
    shape: [usize; D],
    offset: [usize; D],
}

impl<const D: usize> ItemRange<D> {
    /// One item for each index of `shape`.
    pub fn new(shape: impl Shape<D>) -> Self {
        Self { shape: shape.to_array(), offset: [0; D] }
    }

    /// As many items, with `offset` added to each id.
    #[must_use = "only the new range has the offset"]
    pub fn with_offset(self, offset: impl Shape<D>) -> Self {
        Self { offset: offset.to_array(), ..self }
    }
}

impl<const D: usize> Sealed for ItemRange<D> {}

impl<const D: usize> LaunchRange for ItemRange<D> {
    type Id = Item<D>;
    const DIMENSIONS: usize = D;
    const HAS_GROUPS: bool = false;

    fn index_space(self) -> Result<IndexSpace> {
        check_offset(self.shape, self.offset)?;
        index_space(self.shape, [1; D])
    }

    fn first_id(self) -> [usize; 3] {
        padded_id(self.offset)
    }
}

/// One work-item of an [`ItemRange`]. Dimension 0 varies slowest, and asking for one that the range lacks is a fault.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::{Item, ItemRange};
///
/// let columns_left = Buffer::<usize>::new(6)?;
/// Queue::new()?.parallel_for(ItemRange::new([2, 3]), kernel!(|item: Item<2>| {
///     columns_left[item.linear_id()] = item.range(1) - item.id(1);
/// }))?;
/// assert_eq!(columns_left.to_vec()?, [3, 2, 1, 3, 2, 1]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Item<const D: usize = 1> {
    // Lowering makes these three in this order.
    id: [usize; D],
    range: [usize; D],
    offset: [usize; D],
}

#[device]
impl<const D: usize> Item<D> {
    /// The item's position in the range, plus the offset.
    #[doc(alias = "get_id")]
    pub fn id(&self, dimension: usize) -> usize {
        self.id[dimension]
    }

    /// Its [`id`](Self::id) in every dimension, which can index data.
    pub fn ids(&self) -> [usize; D] {
        self.id
    }

    /// The size of the range.
    #[doc(alias = "get_range")]
    pub fn range(&self, dimension: usize) -> usize {
        self.range[dimension]
    }

    /// The id of the first item.
    #[doc(alias = "get_offset")]
    pub fn offset(&self, dimension: usize) -> usize {
        self.offset[dimension]
    }

    /// The item's row-major position in the range. It starts at zero, whatever the offset.
    #[doc(alias = "get_linear_id")]
    pub fn linear_id(&self) -> usize {
        let mut linear_id = 0usize;
        #[unroll]
        for axis in 0..D {
            // Nothing here can overflow, so a check would only cost.
            let position = self.id[axis].wrapping_sub(self.offset[axis]);
            linear_id = linear_id.wrapping_mul(self.range[axis]).wrapping_add(position);
        }
        linear_id
    }
}

#[diagnostic::do_not_recommend]
impl<const D: usize> PlainId for Item<D> {
    const KIND: LaunchKind = LaunchKind::Range(D);
    const ITEM: Option<fn() -> Type> = Some(Self::device_type);

    /// A launch that has an offset is never run as native code.
    #[inline(always)]
    fn new(row: [usize; 2], last: usize, space: &IndexSpace) -> Self {
        let id = std::array::from_fn(|axis| if axis + 1 == D { last } else { row[axis] });
        Self { id, range: std::array::from_fn(|axis| space.global[axis]), offset: [0; D] }
    }
}
