//! Buffers: typed handles to regions.

use super::host_accessor::{duplicate, host_methods};
use super::region::{Data, Locate, Region, bytes_of, count, obstacle_to_reinterpreting};
use super::window::resolve;
use crate::backend::HostMemory;
use crate::lang::{DeviceCopy, Shape};
use crate::runtime::{Command, Mode, Placement, scheduler};
use crate::{Error, Result};
use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

/// An array of one to three dimensions that follows its work from device to device.
///
/// It is a shared handle: a clone is the same buffer. Dropping it never waits; its memory goes when the last command
/// that uses it has finished. The last index varies fastest. A kernel can capture it, or a reference to it.
///
/// ```
/// use sycl_rs::{Buffer, Queue};
///
/// let grid = Buffer::<u8, 2>::new([2, 3])?;
/// Queue::new()?.fill(grid.window([0..2, 1..2]), 7)?;
/// assert_eq!(grid.to_vec()?, [0, 7, 0, 0, 7, 0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
#[doc(alias = "buffer")]
pub struct Buffer<T, const D: usize = 1> {
    /// Has no gaps.
    region: Region,
    marker: PhantomData<T>,
}

impl<T: DeviceCopy> Buffer<T> {
    /// A buffer with a copy of these elements.
    pub fn from_slice(elements: &[T]) -> Self {
        elements.to_vec().into()
    }
}

impl<T: DeviceCopy> From<Vec<T>> for Buffer<T> {
    /// Takes the vector's memory, with no copy.
    fn from(elements: Vec<T>) -> Self {
        Self::over(Region::allocate::<T, 1>([elements.len()], Some(HostMemory::adopt(elements)), Placement::Roaming))
    }
}

impl<T: DeviceCopy> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Vec::from_iter(elements).into()
    }
}

impl<T: DeviceCopy, const D: usize> Buffer<T, D> {
    pub(super) fn over(region: Region) -> Self {
        Self { region, marker: PhantomData }
    }

    /// A buffer of zeros. It takes memory only where it is used.
    ///
    /// # Errors
    /// [`MemoryAllocation`](crate::ErrorKind::MemoryAllocation) if it could not fit in the address space.
    pub fn new(shape: impl Shape<D>) -> Result<Self> {
        let shape = shape.to_array();
        bytes_of::<T, D>(shape)?;
        Ok(Self::over(Region::allocate::<T, D>(shape, None, Placement::Roaming)))
    }

    pub(crate) fn region(&self) -> Region {
        self.region.clone()
    }

    /// The size in each dimension.
    #[doc(alias = "get_range")]
    pub fn shape(&self) -> [usize; D] {
        self.region.shape()
    }

    /// The number of elements.
    #[doc(alias = "size")]
    pub fn len(&self) -> usize {
        self.region.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the two have a byte in common, as a buffer has with its clones, its sub-buffers and its windows.
    ///
    /// ```
    /// let whole = sycl_rs::Buffer::<u8>::new(4)?;
    /// let (head, tail) = (whole.sub_buffer(..2)?, whole.sub_buffer(2..)?);
    /// assert!(whole.overlaps(&tail) && !head.overlaps(&tail));
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    pub fn overlaps<U: DeviceCopy, const E: usize>(&self, other: impl Data<U, E>) -> bool {
        self.region.overlaps(other)
    }

    /// The same elements in another shape.
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if the number of elements differs.
    pub fn reshape<const E: usize>(&self, shape: impl Shape<E>) -> Result<Buffer<T, E>> {
        let shape = shape.to_array();
        if count(shape) != Some(self.len()) {
            return Err(Error::invalid(format!("cannot give {} elements the shape {shape:?}", self.len())));
        }
        Ok(Buffer::over(Region::packed::<T, E>(self.region.allocation.clone(), self.region.view().offset, shape)))
    }

    /// The same bytes as elements of another type.
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if either type has padding or a `bool`, if the bytes are not a whole number of `U`,
    /// or if this is a sub-buffer whose offset is not aligned for `U`.
    /// [`MemoryAllocation`](crate::ErrorKind::MemoryAllocation) if the memory must move to be aligned, and cannot.
    pub fn reinterpret<U: DeviceCopy>(&self) -> Result<Buffer<U>> {
        let (area, allocation) = (self.region.area(), &self.region.allocation);
        let refuse = |why: String| {
            Err(Error::invalid(format!("cannot reinterpret `{}` as `{}`: {why}", type_name::<T>(), type_name::<U>())))
        };
        if let Some(why) = obstacle_to_reinterpreting::<T, U>() {
            return refuse(why);
        }
        if area.bytes().checked_rem(size_of::<U>()) != Some(0) {
            return refuse(format!("{} bytes are not a whole number of elements of {}", area.bytes(), size_of::<U>()));
        }
        if !area.offset.is_multiple_of(align_of::<U>()) {
            return refuse(format!(
                "the sub-buffer starts at byte {}, not at a multiple of {}",
                area.offset,
                align_of::<U>()
            ));
        }
        // Every use of the result joins the graph after this move, and so finds the memory aligned.
        if let Some(better) = allocation.require_alignment(align_of::<U>())? {
            scheduler().submit(Command::realign(Arc::clone(allocation), better), &[])?;
        }
        Ok(Buffer::over(Region::packed::<U, 1>(allocation.clone(), area.offset, [area.bytes() / size_of::<U>()])))
    }

    /// A range of the first dimension, as a buffer. It can start anywhere, and commands on sub-buffers that do not
    /// overlap are independent.
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if the range is not within the buffer.
    pub fn sub_buffer(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let mut ranges = self.shape().map(|size| 0..size);
        ranges[0] = resolve(&range, ranges[0].end);
        self.region.narrow("sub-buffer", ranges).map(Self::over)
    }

    host_methods!(D);

    /// Waits for the commands that write the buffer, and copies it out in row-major order.
    ///
    /// # Errors
    /// As for [`host_read`](Self::host_read).
    pub fn to_vec(&self) -> Result<Vec<T>> {
        duplicate(&self.host_read()?)
    }

    /// Like [`to_vec`](Self::to_vec), but with no copy if the buffer was made from a vector and nothing else uses it.
    ///
    /// # Errors
    /// As for [`to_vec`](Self::to_vec).
    pub fn into_vec(mut self) -> Result<Vec<T>> {
        let is_whole = size_of::<T>() > 0 && self.region.area().bytes() == self.region.allocation.bytes;
        if !is_whole || !self.region.allocation.has_vec::<T>() {
            return self.to_vec();
        }
        super::recording::refuse_host_access(&self.region.allocation)?;
        // Unmapped, so that the data comes back into the vector itself.
        drop(scheduler().access(&self.region().require(Mode::Read), None)?);
        self.region.allocation.take_vec().map_or_else(|| self.to_vec(), Ok)
    }

    /// Makes the data usable again after the failure of commands that were submitted before this call. It does not wait.
    ///
    /// What a command that never started was to write is as it was. What one that started was to write is unspecified.
    pub fn clear_error(&self) {
        self.region.clear_error();
    }
}

impl<T: DeviceCopy, const D: usize> Data<T, D> for Buffer<T, D> {}

impl<T: DeviceCopy, const D: usize> Locate<T, D> for Buffer<T, D> {
    fn locate(&self) -> Result<Region> {
        Ok(self.region())
    }
}

impl<T: DeviceCopy, const D: usize> fmt::Debug for Buffer<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}>{:?}", type_name::<T>(), self.shape())
    }
}
