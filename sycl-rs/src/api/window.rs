//! Windows: rectangular parts of a buffer or of USM, and the ranges that choose them.

use super::buffer::Buffer;
use super::host_accessor::{duplicate, host_methods};
use super::region::{Data, Locate, Region};
use crate::lang::DeviceCopy;
use crate::{Error, Result};
use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

/// A rectangular part of a buffer or of a [`Usm`](crate::Usm) allocation, from [`Buffer::window`]. Its indices start at zero.
///
/// Commands touch nothing outside it. They are ordered as if it reached from its first element to its last.
/// A kernel can capture it, or a reference to it.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let grid = Buffer::from_iter(0..9).reshape([3, 3])?;
/// let corner = grid.window([1..3, 1..3]);
/// Queue::new()?.single_task(kernel!(|| corner[[0, 0]] = -1))?;
/// assert_eq!(corner.to_vec()?, [-1, 5, 7, 8]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
#[doc(alias = "placeholder", alias = "require")]
pub struct Window<T, const D: usize = 1> {
    region: Result<Region>,
    /// As it was asked for, even if that does not fit.
    shape: [usize; D],
    marker: PhantomData<T>,
}

impl<T: DeviceCopy, const D: usize> Buffer<T, D> {
    /// A range of each dimension: `window(2..5)`, or `window([1..3, 2..5])`. If it is not within the buffer, using it
    /// is an [`Invalid`](crate::ErrorKind::Invalid) error.
    #[doc(alias = "ranged_accessor")]
    pub fn window(&self, ranges: impl Ranges<D>) -> Window<T, D> {
        Window::over(self.region()).window(ranges)
    }
}

impl<T: DeviceCopy, const D: usize> Window<T, D> {
    pub(super) fn over(region: Region) -> Self {
        Self { shape: region.shape(), region: Ok(region), marker: PhantomData }
    }

    /// The size in each dimension.
    #[doc(alias = "get_range")]
    pub fn shape(&self) -> [usize; D] {
        self.shape
    }

    /// The number of elements.
    #[doc(alias = "size")]
    pub fn len(&self) -> usize {
        self.shape.into_iter().fold(1, usize::saturating_mul)
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A part of this window, by its own indices. See [`Buffer::window`].
    pub fn window(&self, ranges: impl Ranges<D>) -> Self {
        let ranges = ranges.within(self.shape);
        let shape = ranges.each_ref().map(Range::len);
        let region = self.region.as_ref().map_err(Error::clone).and_then(|region| region.narrow("window", ranges));
        Self { region, shape, marker: PhantomData }
    }

    /// Whether the two have a byte in common. Windows that are side by side have none.
    pub fn overlaps<U: DeviceCopy, const E: usize>(&self, other: impl Data<U, E>) -> bool {
        self.region.as_ref().is_ok_and(|region| region.overlaps(other))
    }

    /// The same elements as a buffer, with no copy, so that they can be reshaped or reinterpreted.
    ///
    /// ```
    /// let grid = sycl_rs::Buffer::from_iter(0..6u8).reshape([2, 3])?;
    /// let pair = grid.window([1..2, 0..2]).as_buffer()?;
    /// assert_eq!(pair.reinterpret::<[u8; 2]>()?.to_vec()?, [[3, 4]]);
    /// assert!(grid.window([0..2, 0..2]).as_buffer().is_err());
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if it has gaps between its rows, or is not within its buffer.
    pub fn as_buffer(&self) -> Result<Buffer<T, D>> {
        let region = self.locate()?;
        let area = region.area();
        if !area.is_contiguous() {
            let shape = self.shape;
            return Err(Error::invalid(format!("the window of shape {shape:?} has gaps, which a buffer cannot have")));
        }
        Ok(Buffer::over(Region::packed::<T, D>(region.allocation, area.offset, self.shape)))
    }

    host_methods!(D);

    /// Waits for the commands that write the window, and copies it out in row-major order.
    ///
    /// # Errors
    /// As for [`host_read`](Self::host_read).
    pub fn to_vec(&self) -> Result<Vec<T>> {
        duplicate(&self.host_read()?)
    }
}

impl<T: DeviceCopy, const D: usize> Data<T, D> for Window<T, D> {}

impl<T, const D: usize> Locate<T, D> for Window<T, D> {
    fn locate(&self) -> Result<Region> {
        self.region.clone()
    }
}

impl<T, const D: usize> fmt::Debug for Window<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Window<{}>({:?})", type_name::<T>(), self.region.as_ref().map(Region::shape::<D>))
    }
}

/// A range of indices in each of `D` dimensions: any range of `usize`, or an array of them. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let line = Buffer::from_iter(0..6);
/// assert_eq!(line.window(4..).to_vec()?, [4, 5]);
/// // The ranges of an array have one type.
/// assert_eq!(line.reshape([2, 3])?.window([0..=1, 2..=2]).to_vec()?, [2, 5]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub trait Ranges<const D: usize>: Within<D> {}

/// Seals [`Ranges`].
#[doc(hidden)]
pub trait Within<const D: usize> {
    fn within(&self, shape: [usize; D]) -> [Range<usize>; D];
}

/// Saturates, so that a range which would overflow is beyond any buffer that has bytes.
pub(super) fn resolve(range: &impl RangeBounds<usize>, size: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    match range.end_bound() {
        Bound::Included(&last) => start..last.saturating_add(1),
        Bound::Excluded(&end) => start..end,
        Bound::Unbounded => start..size,
    }
}

macro_rules! ranges {
    ($($range:ty),*) => {$(
        impl Ranges<1> for $range {}

        impl Within<1> for $range {
            fn within(&self, [size]: [usize; 1]) -> [Range<usize>; 1] {
                [resolve(self, size)]
            }
        }
    )*};
}
ranges!(
    Range<usize>,
    std::ops::RangeInclusive<usize>,
    std::ops::RangeFrom<usize>,
    std::ops::RangeTo<usize>,
    std::ops::RangeToInclusive<usize>,
    std::ops::RangeFull
);

impl<R: RangeBounds<usize>, const D: usize> Ranges<D> for [R; D] {}

impl<R: RangeBounds<usize>, const D: usize> Within<D> for [R; D] {
    fn within(&self, shape: [usize; D]) -> [Range<usize>; D] {
        std::array::from_fn(|dimension| resolve(&self[dimension], shape[dimension]))
    }
}
