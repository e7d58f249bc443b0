//! Buffers from and to the arrays of `ndarray`.
//!
//! An element keeps its index, whatever the array's strides. A buffer is always row-major, so other layouts are copied.

use super::{Buffer, HostAccessor};
use crate::lang::{DeviceCopy, ReadWrite, Shape};
use crate::{Error, Result};
use ndarray::{Array, ArrayView, ArrayViewMut, Dim, Dimension};

fn shaped<T: DeviceCopy, const D: usize>(elements: Vec<T>, shape: Dim<[usize; D]>) -> Buffer<T, D>
where
    Dim<[usize; D]>: Dimension,
    [usize; D]: Shape<D>,
{
    let shape: [usize; D] = std::array::from_fn(|axis| shape[axis]);
    Buffer::from(elements).reshape(shape).expect("an array has as many elements as its shape")
}

/// Gives `make` the shape in ndarray's form. The lengths agree, so only the shape itself can be refused.
fn with_shape<A, const D: usize>(
    shape: [usize; D],
    make: impl FnOnce(Dim<[usize; D]>) -> Result<A, ndarray::ShapeError>,
) -> Result<A>
where
    Dim<[usize; D]>: Dimension,
{
    let mut dim = Dim::<[usize; D]>::zeros(D);
    (0..D).for_each(|axis| dim[axis] = shape[axis]);
    make(dim).map_err(|error| Error::invalid(format!("an ndarray cannot have the shape {shape:?}: {error}")))
}

/// Needs the `ndarray` feature, which is for ndarray 0.17.
impl<T: DeviceCopy, const D: usize> From<Array<T, Dim<[usize; D]>>> for Buffer<T, D>
where
    Dim<[usize; D]>: Dimension,
    [usize; D]: Shape<D>,
{
    /// Takes the memory of an array in standard layout, and copies any other.
    ///
    /// If the array's front was sliced off, the rest moves down within that memory, so that no device allocates the gap.
    fn from(array: Array<T, Dim<[usize; D]>>) -> Self {
        if !array.is_standard_layout() {
            return array.view().into();
        }
        let (shape, len) = (array.raw_dim(), array.len());
        let (mut elements, first) = array.into_raw_vec_and_offset();
        elements.drain(..first.unwrap_or(0));
        elements.truncate(len);
        shaped(elements, shape)
    }
}

/// Needs the `ndarray` feature, which is for ndarray 0.17.
impl<T: DeviceCopy, const D: usize> From<ArrayView<'_, T, Dim<[usize; D]>>> for Buffer<T, D>
where
    Dim<[usize; D]>: Dimension,
    [usize; D]: Shape<D>,
{
    /// Copies a view of any layout.
    fn from(view: ArrayView<'_, T, Dim<[usize; D]>>) -> Self {
        let elements = view.as_slice().map_or_else(|| view.iter().copied().collect(), <[T]>::to_vec);
        shaped(elements, view.raw_dim())
    }
}

/// These need the `ndarray` feature, which is for ndarray 0.17. `Buffer::from` takes an array or a view.
///
/// ```
/// use ndarray::array;
/// use sycl_rs::prelude::*;
///
/// let grid = Buffer::from(array![[1, 2, 3], [4, 5, 6]].t());
/// Queue::new()?.parallel_for(grid.shape(), kernel!(|[row, col]| grid[[row, col]] *= 10))?;
/// assert_eq!(grid.host_read()?.as_ndarray()?.column(0).sum(), 60);
/// assert_eq!(grid.into_ndarray()?, array![[10, 40], [20, 50], [30, 60]]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
impl<T: DeviceCopy, const D: usize> Buffer<T, D>
where
    Dim<[usize; D]>: Dimension,
{
    /// Waits for the commands that write the buffer, and copies it to an array in standard layout.
    ///
    /// # Errors
    /// Those of [`to_vec`](Self::to_vec) and of [`HostAccessor::as_ndarray`].
    pub fn to_ndarray(&self) -> Result<Array<T, Dim<[usize; D]>>> {
        self.clone().into_ndarray()
    }

    /// Like [`to_ndarray`](Self::to_ndarray), but with no copy if the buffer was made from an array or a vector and
    /// nothing else uses it.
    ///
    /// # Errors
    /// As for [`to_ndarray`](Self::to_ndarray).
    pub fn into_ndarray(self) -> Result<Array<T, Dim<[usize; D]>>> {
        let (shape, elements) = (self.shape(), self.into_vec()?);
        with_shape(shape, |shape| Array::from_shape_vec(shape, elements))
    }
}

impl<T: DeviceCopy, const D: usize, M> HostAccessor<T, D, M>
where
    Dim<[usize; D]>: Dimension,
{
    /// The same memory as a view. Needs the `ndarray` feature.
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if the sizes other than 0 multiply to more than `isize::MAX`, which ndarray
    /// refuses even for an empty array.
    pub fn as_ndarray(&self) -> Result<ArrayView<'_, T, Dim<[usize; D]>>> {
        with_shape(self.shape(), |shape| ArrayView::from_shape(shape, self))
    }
}

impl<T: DeviceCopy, const D: usize> HostAccessor<T, D, ReadWrite>
where
    Dim<[usize; D]>: Dimension,
{
    /// Like [`as_ndarray`](Self::as_ndarray), for writing.
    ///
    /// # Errors
    /// As for [`as_ndarray`](Self::as_ndarray).
    pub fn as_ndarray_mut(&mut self) -> Result<ArrayViewMut<'_, T, Dim<[usize; D]>>> {
        with_shape(self.shape(), |shape| ArrayViewMut::from_shape(shape, self))
    }
}
