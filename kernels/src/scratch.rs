//! The buffers that algorithms make for themselves. All come from here, so that tests can hold them to their limits.

use sycl_rs::{Buffer, DeviceCopy, Result, Shape};

pub(crate) fn scratch<T: DeviceCopy, const D: usize>(shape: impl Shape<D>) -> Result<Buffer<T, D>> {
    let buffer = Buffer::new(shape)?;
    #[cfg(test)]
    crate::properties::count_scratch(buffer.len() * size_of::<T>());
    Ok(buffer)
}
