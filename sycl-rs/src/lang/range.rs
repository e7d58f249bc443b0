//! Sizes, indices and the ranges of a launch.

use super::NdItem;
use super::sealed::Sealed;
use crate::compiler::ir::LaunchKind;
use crate::compiler::{IndexSpace, Type};
use crate::{Error, ErrorKind, Result};
use sycl_rs_macros::device;

/// A size or an index in `D` dimensions: `[usize; D]`, or a plain `usize` for one. The last varies fastest.
///
/// `D` is 1, 2 or 3. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::Shape;
///
/// fn ones<const D: usize>(queue: &Queue, shape: impl Shape<D>) -> sycl_rs::Result<Buffer<u8, D>> {
///     let buffer = Buffer::new(shape)?;
///     queue.fill(&buffer, 1).map(|_| buffer)
/// }
///
/// let queue = Queue::new()?;
/// assert_eq!((ones(&queue, 6)?.shape(), ones(&queue, [2, 3])?.shape()), ([6], [2, 3]));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[doc(alias = "range", alias = "id")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a size or an index in {D} dimension(s)",
    label = "expected `usize` for one dimension, or `[usize; {D}]`"
)]
pub trait Shape<const D: usize>: Sealed + Copy {
    #[doc(hidden)]
    fn to_array(self) -> [usize; D];
}

/// What [`parallel_for`](crate::Handler::parallel_for) runs over: a [`Shape`], an [`ItemRange`](crate::ItemRange) or an
/// [`NdRange`]. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let queue = Queue::new()?;
/// let line = queue.reduce(6, Plus, kernel!(|i| i))?;
/// let grid = queue.reduce([2, 3], Plus, kernel!(|[row, col]| 3 * row + col))?;
/// let groups = queue.reduce(NdRange::new(6, 3), Plus, kernel!(|item: NdItem<1>| item.global_id(0)))?;
/// assert_eq!([line, grid, groups], [15; 3]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the range of a launch",
    label = "expected `usize`, `[usize; 2]`, `[usize; 3]` or an `NdRange`"
)]
pub trait LaunchRange: Sealed + Copy {
    /// What the kernel receives: the same type for a shape, and otherwise an [`Item`](crate::Item) or an [`NdItem`].
    type Id;

    #[doc(hidden)]
    const DIMENSIONS: usize;
    #[doc(hidden)]
    const HAS_GROUPS: bool;

    #[doc(hidden)]
    fn index_space(self) -> Result<IndexSpace>;

    /// The offset, padded on the right with zeros.
    #[doc(hidden)]
    fn first_id(self) -> [usize; 3] {
        [0; 3]
    }
}

/// The id of a kernel that has no groups.
#[diagnostic::on_unimplemented(
    message = "this kernel does not take the id that its launch gives",
    label = "a kernel over an `NdRange` is written `|item: NdItem<D>|`"
)]
pub trait PlainId: Copy + 'static {
    const KIND: LaunchKind;

    /// Its type, if it is an [`Item`](crate::Item).
    const ITEM: Option<fn() -> Type> = None;

    /// `row` is the id without its last dimension.
    fn new(row: [usize; 2], last: usize, space: &IndexSpace) -> Self;
}

fn aligned_left<const D: usize>(sizes: [usize; D]) -> [usize; 3] {
    std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1))
}

/// `[n]` as `[1, 1, n]`.
pub(crate) fn aligned_right<const D: usize>(sizes: [usize; D]) -> [usize; 3] {
    std::array::from_fn(|axis| (axis + D).checked_sub(3).map_or(1, |axis| sizes[axis]))
}

/// `[n]` as `[n, 0, 0]`.
pub(super) fn padded_id<const D: usize>(id: [usize; D]) -> [usize; 3] {
    std::array::from_fn(|axis| id.get(axis).copied().unwrap_or(0))
}

/// Refuses ids that would be larger than those of any range with no offset.
pub(super) fn check_offset<const D: usize>(global: [usize; D], offset: [usize; D]) -> Result<()> {
    let fits = |(side, first): (usize, usize)| first == 0 || side.saturating_add(first) <= isize::MAX as usize;
    if global.into_iter().zip(offset).all(fits) {
        return Ok(());
    }
    let reason = format!("the range {global:?} at the offset {offset:?} reaches past {}", isize::MAX);
    Err(Error::new(ErrorKind::NdRange, reason))
}

pub(super) fn index_space<const D: usize>(global: [usize; D], local: [usize; D]) -> Result<IndexSpace> {
    let refuse = |reason: String| Err(Error::new(ErrorKind::NdRange, reason));
    if global.contains(&0) {
        return Ok(IndexSpace { global: aligned_left(global), local: [1; 3] });
    }
    if global.iter().try_fold(1isize, |product, &side| product.checked_mul(side.try_into().ok()?)).is_none() {
        return refuse(format!("the range {global:?} has more than {} work-items", isize::MAX));
    }
    if !global.iter().zip(local).all(|(side, group_side)| side.is_multiple_of(group_side)) {
        return refuse(format!("the group size {local:?} does not divide the range {global:?}"));
    }
    Ok(IndexSpace { global: aligned_left(global), local: aligned_left(local) })
}

macro_rules! shapes {
    ($($ty:ty, $dimensions:literal, $kind:expr, |$shape:ident| $array:expr, |$row:pat_param, $last:ident| $id:expr;)*) => {$(
        impl Sealed for $ty {}

        #[diagnostic::do_not_recommend]
        impl Shape<$dimensions> for $ty {
            #[inline(always)]
            fn to_array(self) -> [usize; $dimensions] {
                let $shape = self;
                $array
            }
        }

        impl LaunchRange for $ty {
            type Id = Self;
            const DIMENSIONS: usize = $dimensions;
            const HAS_GROUPS: bool = false;

            fn index_space(self) -> Result<IndexSpace> {
                index_space(self.to_array(), [1; $dimensions])
            }
        }

        #[diagnostic::do_not_recommend]
        impl PlainId for $ty {
            const KIND: LaunchKind = $kind;

            #[inline(always)]
            fn new($row: [usize; 2], $last: usize, _: &IndexSpace) -> Self {
                $id
            }
        }
    )*};
}

shapes! {
    usize, 1, LaunchKind::Line, |length| [length], |_, last| last;
    [usize; 1], 1, LaunchKind::Range(1), |shape| shape, |_, last| [last];
    [usize; 2], 2, LaunchKind::Range(2), |shape| shape, |[row, _], last| [row, last];
    [usize; 3], 3, LaunchKind::Range(3), |shape| shape, |[plane, row], last| [plane, row, last];
}

#[diagnostic::do_not_recommend]
impl PlainId for () {
    const KIND: LaunchKind = LaunchKind::Single;

    fn new(_: [usize; 2], _: usize, _: &IndexSpace) {}
}

/// A range cut into work-groups, whose items can share local memory and wait for each other.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let sums = Buffer::<usize>::new(2)?;
/// Queue::new()?.parallel_for(NdRange::new(8, 4), kernel!(|item: NdItem<1>| {
///     let sum = item.group().reduce(item.global_id(0), Plus);
///     if item.group().leader() {
///         sums[item.group_id(0)] = sum;
///     }
/// }))?;
/// assert_eq!(sums.to_vec()?, [6, 22]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "nd_range")]
pub struct NdRange<const D: usize = 1> {
    global: [usize; D],
    local: [usize; D],
    offset: [usize; D],
}

impl<const D: usize> NdRange<D> {
    /// `global` items in groups of `local`, which must divide it in each dimension when it is launched.
    pub fn new<S: Shape<D>>(global: S, local: S) -> Self {
        Self { global: global.to_array(), local: local.to_array(), offset: [0; D] }
    }

    /// The same, with `offset` added to each item's [`global_id`](NdItem::global_id).
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let range = NdRange::new(4, 2).with_offset(10);
    /// assert_eq!(Queue::new()?.reduce(range, Minimum, kernel!(|item: NdItem<1>| item.global_id(0)))?, 10);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[must_use = "only the new range has the offset"]
    pub fn with_offset(self, offset: impl Shape<D>) -> Self {
        Self { offset: offset.to_array(), ..self }
    }
}

#[device]
impl<const D: usize> NdRange<D> {
    /// The number of items in each dimension.
    #[doc(alias = "get_global_range")]
    pub fn global_range(&self) -> [usize; D] {
        self.global
    }

    /// The size of a group in each dimension.
    #[doc(alias = "get_local_range")]
    pub fn local_range(&self) -> [usize; D] {
        self.local
    }

    /// The number of whole groups in each dimension.
    #[doc(alias = "get_group_range")]
    pub fn group_range(&self) -> [usize; D] {
        std::array::from_fn(|axis| self.global[axis].checked_div(self.local[axis]).unwrap_or(0))
    }

    /// The global id of the first item.
    #[doc(alias = "get_offset")]
    pub fn offset(&self) -> [usize; D] {
        self.offset
    }
}

impl<const D: usize> Sealed for NdRange<D> {}

impl<const D: usize> LaunchRange for NdRange<D> {
    type Id = NdItem<D>;
    const DIMENSIONS: usize = D;
    const HAS_GROUPS: bool = true;

    fn index_space(self) -> Result<IndexSpace> {
        check_offset(self.global, self.offset)?;
        index_space(self.global, self.local)
    }

    fn first_id(self) -> [usize; 3] {
        padded_id(self.offset)
    }
}
