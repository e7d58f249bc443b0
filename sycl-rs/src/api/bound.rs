//! Buffers over borrowed host memory.
//!
//! No command ever points into the slice: it is copied in at the start and back at the end, by the thread that owns
//! the borrow. Forgetting the buffer therefore loses the results, and nothing else.

use super::buffer::Buffer;
use crate::lang::{DeviceCopy, Shape};
use crate::{Error, Result};
use std::fmt;
use std::io::Write;
use std::ops::Deref;

/// A buffer that writes its contents back to a slice, from [`Buffer::bind`] or [`Buffer::write_back_to`].
///
/// Dropping it waits for the commands that write it. If one failed, the slice stays as it was and the error goes to
/// standard error; [`finish`](Self::finish) returns it instead. A kernel can capture it, or a reference to it.
///
/// ```
/// use sycl_rs::{Buffer, Queue};
///
/// let mut values = [1, 2, 3];
/// let bound = Buffer::bind(&mut values);
/// Queue::new()?.fill(bound.window(1..), 0)?;
/// bound.finish()?;
/// assert_eq!(values, [1, 0, 0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub struct BoundBuffer<'a, T: DeviceCopy, const D: usize = 1> {
    buffer: Buffer<T, D>,
    /// Taken when it is written back.
    slice: Option<&'a mut [T]>,
}

impl<T: DeviceCopy> Buffer<T> {
    /// A buffer that starts with a copy of the slice, and writes its contents back when it is dropped.
    pub fn bind(slice: &mut [T]) -> BoundBuffer<'_, T> {
        BoundBuffer { buffer: Self::from_slice(slice), slice: Some(slice) }
    }
}

impl<T: DeviceCopy, const D: usize> Buffer<T, D> {
    /// A handle to this buffer that writes its contents to the slice when it is dropped. The slice is not read.
    ///
    /// ```
    /// let mut results = [0; 3];
    /// let cells = sycl_rs::Buffer::from(vec![1, 2, 3]).write_back_to(&mut results)?;
    /// sycl_rs::Queue::new()?.fill(cells.window(..1), 9)?;
    /// cells.finish()?;
    /// assert_eq!(results, [9, 2, 3]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if the lengths differ.
    #[doc(alias = "set_final_data")]
    pub fn write_back_to<'a>(&self, slice: &'a mut [T]) -> Result<BoundBuffer<'a, T, D>> {
        if slice.len() != self.len() {
            return Err(Error::invalid(format!(
                "cannot write {} elements back to a slice of {}",
                self.len(),
                slice.len()
            )));
        }
        Ok(BoundBuffer { buffer: self.clone(), slice: Some(slice) })
    }
}

impl<'a, T: DeviceCopy, const D: usize> BoundBuffer<'a, T, D> {
    /// Ends the binding with no wait and no write-back, and returns the buffer.
    #[doc(alias = "set_write_back")]
    pub fn unbind(mut self) -> Buffer<T, D> {
        self.slice = None;
        self.buffer.clone()
    }

    /// The same binding in another shape.
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if the number of elements differs. The buffer is then dropped.
    pub fn reshape<const E: usize>(mut self, shape: impl Shape<E>) -> Result<BoundBuffer<'a, T, E>> {
        Ok(BoundBuffer { buffer: self.buffer.reshape(shape)?, slice: self.slice.take() })
    }

    /// Waits for the commands that write the buffer, and writes it back.
    ///
    /// # Errors
    /// As for [`Buffer::host_read`]. The slice is then as it was.
    pub fn finish(mut self) -> Result<()> {
        self.write_back()
    }

    fn write_back(&mut self) -> Result<()> {
        if let Some(slice) = self.slice.take() {
            slice.copy_from_slice(&self.buffer.host_read()?);
        }
        Ok(())
    }
}

impl<T: DeviceCopy, const D: usize> Drop for BoundBuffer<'_, T, D> {
    fn drop(&mut self) {
        if let Err(error) = self.write_back() {
            // `eprintln!` would panic on a closed stream.
            let _ = writeln!(std::io::stderr(), "sycl-rs: a bound buffer was not written back: {error}");
        }
    }
}

impl<T: DeviceCopy, const D: usize> Deref for BoundBuffer<'_, T, D> {
    type Target = Buffer<T, D>;

    fn deref(&self) -> &Buffer<T, D> {
        &self.buffer
    }
}

impl<T: DeviceCopy, const D: usize> fmt::Debug for BoundBuffer<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bound{:?}", self.buffer)
    }
}
