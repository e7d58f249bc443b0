//! Adds a multiple of one buffer to another.

use crate::check::{equal_shapes, same_or_apart};
use crate::packing::{OldValues, flat, writing_flat};
use sycl_rs::prelude::*;
use sycl_rs::{Data, Result};

/// Submits `y[i] += a * x[i]` for every element, as BLAS's `axpy` does.
///
/// The arithmetic is Rust's: the product is rounded before it is added, so every device gives the same result.
/// `x` and `y` may be the same elements.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (x, y) = (Buffer::from(vec![1.0, 2.0, 3.0]), Buffer::from(vec![10.0f32; 3]));
/// sycl_rs_kernels::axpy(&Queue::new()?, 0.5, &x, &y)?;
/// assert_eq!(y.to_vec()?, [10.5, 11.0, 11.5]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [`Invalid`](sycl_rs::ErrorKind::Invalid) if the shapes differ or the two overlap only in part, and otherwise as for
/// [`Queue::submit`]. Integer overflow fails the event in a build with debug assertions, and wraps in one without.
pub fn axpy<T: Scalar, const D: usize>(queue: &Queue, a: T, x: impl Data<T, D>, y: impl Data<T, D>) -> Result<Event> {
    let x = x.as_window()?;
    let y = y.as_window()?;
    equal_shapes("axpy", ("x", &x), ("y", &y))?;
    same_or_apart("axpy", ("x", &x), ("y", &y))?;
    // In one dimension the launch is as fast for a narrow matrix as for a wide one.
    let x = flat(queue, &x)?;
    writing_flat(queue, &y, OldValues::Read, |y| add_multiple(queue, a, &x, y))
}

fn add_multiple<T: Scalar>(queue: &Queue, a: T, x: &Buffer<T>, y: &Buffer<T>) -> Result<Event> {
    queue.parallel_for(
        y.len(),
        kernel!(
            #[name = "axpy"]
            |i| y[i] += a * x[i]
        ),
    )
}
