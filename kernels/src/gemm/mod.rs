//! The product of two matrices.

mod batch;
mod serial;
mod units;
mod wide;

use crate::check::{apart, invalid, nothing};
use crate::layout::Layout;
use crate::packing::{OldValues, flat, writing_flat};
use batch::{Batch, Factor};
use sycl_rs::prelude::*;
use sycl_rs::{Data, Result, Window};

/// Sets `c` to `alpha * a * b + beta * c`, for row-major matrices of the shapes `[m, k]`, `[k, n]` and `[m, n]`.
///
/// As in BLAS, the old values of `c` are not read if `beta` is zero, nor are `a` and `b` if `alpha` or `k` is, so a NaN
/// there does no harm. Products are summed in the element's own precision, with fused multiply-adds, but those of
/// `f16` and `bf16` in `f32`, on matrix units if the device has them. `a` and `b` may overlap.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let a = Buffer::from(vec![1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0]).reshape([2, 3])?;
/// let (b, c) = (Buffer::from(vec![1.0, 10.0, 100.0]).reshape([3, 1])?, Buffer::new([2, 1])?);
/// sycl_rs_kernels::gemm(&Queue::new()?, 1.0, &a, &b, 0.0, &c)?;
/// assert_eq!(c.to_vec()?, [321.0, 654.0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors).
#[doc(alias = "matmul", alias = "sgemm", alias = "dgemm", alias = "hgemm")]
pub fn gemm<T: Float>(
    queue: &Queue,
    alpha: T,
    a: impl Data<T, 2>,
    b: impl Data<T, 2>,
    beta: T,
    c: impl Data<T, 2>,
) -> Result<Event> {
    gemm_with(queue, alpha, (a, Orientation::Plain), (b, Orientation::Plain), beta, c)
}

/// How [`gemm_with`] takes a factor.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs_kernels::{Orientation::{Plain, Transposed}, gemm_with};
///
/// let (row, square) = (Buffer::from(vec![3.0f32, 4.0]).reshape([1, 2])?, Buffer::new([1, 1])?);
/// gemm_with(&Queue::new()?, 1.0, (&row, Plain), (&row, Transposed), 0.0, &square)?;
/// assert_eq!(square.to_vec()?, [25.0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "transpose")]
pub enum Orientation {
    /// As it is stored.
    Plain,
    /// With its rows as columns.
    Transposed,
}

/// [`gemm`] with factors that may be transposed, for matrices or for *batches* of them.
///
/// Data of three dimensions is a batch: the first counts its matrices, of which `a`, `b` and `c` have equally many.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs_kernels::{Orientation::{Plain, Transposed}, gemm_with};
///
/// let (rows, squares) = (Buffer::from(vec![3.0f32, 4.0, 1.0, 2.0]).reshape([2, 1, 2])?, Buffer::new([2, 1, 1])?);
/// gemm_with(&Queue::new()?, 1.0, (&rows, Plain), (&rows, Transposed), 0.0, &squares)?;
/// assert_eq!(squares.to_vec()?, [25.0, 5.0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors).
#[doc(alias = "gemm_batch", alias = "bmm")]
pub fn gemm_with<T: Float, const D: usize>(
    queue: &Queue,
    alpha: T,
    (a, a_orientation): (impl Data<T, D>, Orientation),
    (b, b_orientation): (impl Data<T, D>, Orientation),
    beta: T,
    c: impl Data<T, D>,
) -> Result<Event> {
    const { assert!(D >= 2, "a matrix has two dimensions, and a batch three") };
    let a = &a.as_window()?;
    let b = &b.as_window()?;
    let c = &c.as_window()?;
    let [count, m, k] = a_orientation.apply(batch_shape(a));
    let b_shape @ [_, _, n] = b_orientation.apply(batch_shape(b));
    if b_shape != [count, k, n] || batch_shape(c) != [count, m, n] {
        let described = |shape: [usize; D], orientation| match orientation {
            Orientation::Plain => format!("{shape:?}"),
            Orientation::Transposed => format!("{shape:?} transposed"),
        };
        let wanted =
            if D == 2 { "[m, k], [k, n] and [m, n]" } else { "[count, m, k], [count, k, n] and [count, m, n]" };
        let a = described(a.shape(), a_orientation);
        let b = described(b.shape(), b_orientation);
        return invalid(format!("gemm needs {wanted}, but a is {a}, b is {b} and c is {:?}", c.shape()));
    }
    apart("gemm", ("a", a), ("c", c))?;
    apart("gemm", ("b", b), ("c", c))?;
    if c.is_empty() {
        return nothing(queue);
    }
    let old_values = if beta == T::ZERO { OldValues::Dropped } else { OldValues::Read };
    if k == 0 || alpha == T::ZERO {
        return writing_flat(queue, c, old_values, |c| scale(queue, beta, c));
    }
    let a = Factor { matrices: flat(queue, a)?.reshape(batch_shape(a))?, orientation: a_orientation };
    let b = Factor { matrices: flat(queue, b)?.reshape(batch_shape(b))?, orientation: b_orientation };
    writing_flat(queue, c, old_values, |c| Batch { queue, alpha, a, b, beta, c: c.reshape([count, m, n])? }.multiply())
}

impl Orientation {
    /// From a shape or an index as it is stored to that in the product, or back.
    fn apply(self, [count, rows, columns]: [usize; 3]) -> [usize; 3] {
        if self == Self::Plain { [count, rows, columns] } else { [count, columns, rows] }
    }
}

/// A single matrix is a batch of one.
fn batch_shape<T: DeviceCopy, const D: usize>(data: &Window<T, D>) -> [usize; 3] {
    let shape = data.shape();
    [shape[..D - 2].iter().product(), shape[D - 2], shape[D - 1]]
}

fn scale<T: Float>(queue: &Queue, beta: T, c: &Buffer<T>) -> Result<Event> {
    let kernel = kernel!(
        #[name = "gemm_scale"]
        |i| c[i] *= beta
    );
    if beta == T::ZERO { queue.fill(c, T::ZERO) } else { queue.parallel_for(c.len(), kernel) }
}

/// One product, in which no side is zero.
struct Job<'j, T> {
    queue: &'j Queue,
    alpha: T,
    a: &'j Buffer<T, 2>,
    b: &'j Buffer<T, 2>,
    beta: T,
    c: &'j Buffer<T, 2>,
}

impl<T: Float> Job<'_, T> {
    fn multiply(&self) -> Result<Event> {
        Layout::submit(self.queue, |layout| match wide::Tiles::new::<T>(self.queue, layout, self.c.shape()) {
            Some(tiles) => tiles.multiply(self),
            None if layout.is_gpu => self.as_batch()?.multiply_directly(),
            None => serial::multiply(self),
        })
    }

    fn as_batch(&self) -> Result<Batch<'_, T>> {
        let stacked = |matrix: &Buffer<T, 2>| matrix.reshape([1, matrix.shape()[0], matrix.shape()[1]]);
        let plain = |matrix| stacked(matrix).map(|matrices| Factor { matrices, orientation: Orientation::Plain });
        let &Self { queue, alpha, beta, .. } = self;
        Ok(Batch { queue, alpha, a: plain(self.a)?, b: plain(self.b)?, beta, c: stacked(self.c)? })
    }
}

/// The accessor of `c`, or of a view of it. The old values are only brought to the device if they count.
fn result_accessor<'h, T: Float, E: DeviceCopy, const D: usize>(
    h: Handler<'h>,
    beta: T,
    c: &Buffer<E, D>,
) -> Accessor<'h, E, D, WriteOnly> {
    if beta == T::ZERO { h.write_no_init(c) } else { h.write(c) }
}
