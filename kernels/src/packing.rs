//! Arguments as buffers. The kernels need elements with no gaps, so a window that has gaps goes through a packed copy.
//!
//! That submits commands, so an algorithm checks its arguments first.

use crate::scratch::scratch;
use sycl_rs::{Buffer, DeviceCopy, Event, Queue, Result, Window};

/// The elements of an input, in row-major order.
pub(crate) fn flat<T: DeviceCopy, const D: usize>(queue: &Queue, input: &Window<T, D>) -> Result<Buffer<T>> {
    if let Ok(buffer) = input.as_buffer() {
        return buffer.reshape(input.len());
    }
    let packed = scratch(input.len())?;
    queue.copy(input, &packed)?;
    Ok(packed)
}

/// Whether an algorithm reads its output, or sets all of it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OldValues {
    Read,
    Dropped,
}

/// Submits an algorithm that writes the elements of `output`, which it is given in row-major order.
pub(crate) fn writing_flat<T: DeviceCopy, const D: usize>(
    queue: &Queue,
    output: &Window<T, D>,
    old_values: OldValues,
    algorithm: impl FnOnce(&Buffer<T>) -> Result<Event>,
) -> Result<Event> {
    if let Ok(buffer) = output.as_buffer() {
        return algorithm(&buffer.reshape(output.len())?);
    }
    let packed = if old_values == OldValues::Read { flat(queue, output)? } else { scratch(output.len())? };
    algorithm(&packed)?;
    queue.copy(&packed, output)
}
