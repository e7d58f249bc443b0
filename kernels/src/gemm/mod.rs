//! The product of two matrices.

mod serial;
mod wide;

use crate::check::{apart, invalid, nothing};
use crate::layout::Layout;
use crate::packing::{OldValues, flat, writing_flat};
use sycl_rs::prelude::*;
use sycl_rs::{Data, Result};

/// Sets `c` to `alpha * a * b + beta * c`, for row-major matrices of the shapes `[m, k]`, `[k, n]` and `[m, n]`.
///
/// As in BLAS, the old values of `c` are not read if `beta` is zero, nor are `a` and `b` if `alpha` or `k` is, so a NaN
/// there does no harm. Products are summed in the element's own precision, with fused multiply-adds. `a` and `b` may
/// overlap.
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
#[doc(alias = "matmul", alias = "sgemm", alias = "dgemm")]
pub fn gemm<T: Float>(
    queue: &Queue,
    alpha: T,
    a: impl Data<T, 2>,
    b: impl Data<T, 2>,
    beta: T,
    c: impl Data<T, 2>,
) -> Result<Event> {
    let a = &a.as_window()?;
    let b = &b.as_window()?;
    let c = &c.as_window()?;
    let ([m, k], [_, n]) = (a.shape(), b.shape());
    if b.shape() != [k, n] || c.shape() != [m, n] {
        let (a, b, c) = (a.shape(), b.shape(), c.shape());
        return invalid(format!("gemm needs [m, k], [k, n] and [m, n], but a is {a:?}, b is {b:?} and c is {c:?}"));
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
    let a = &flat(queue, a)?.reshape([m, k])?;
    let b = &flat(queue, b)?.reshape([k, n])?;
    writing_flat(queue, c, old_values, |c| Job { queue, alpha, a, b, beta, c: &c.reshape([m, n])? }.multiply())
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
        Layout::submit(self.queue, |layout| match wide::Tiles::new::<T>(layout, self.c.shape()) {
            Some(tiles) => tiles.multiply(self),
            None if layout.is_gpu => self.multiply_directly(),
            None => serial::multiply(self),
        })
    }

    /// The accessor of `c`, or of a view of it. The old values are only brought to the device if they count.
    fn result<'h, E: DeviceCopy>(&self, h: &Handler<'h>, c: &Buffer<E, 2>) -> Accessor<'h, E, 2, WriteOnly> {
        if self.beta == T::ZERO { h.write_no_init(c) } else { h.write(c) }
    }

    /// One item for each element, for a GPU that cannot run the tiles. The serial kernel's arrays would not fit an item.
    fn multiply_directly(&self) -> Result<Event> {
        let &Self { alpha, beta, .. } = self;
        let [_, k] = self.a.shape();
        self.queue.submit(|h| {
            let (a, b, c) = (h.read(self.a), h.read(self.b), self.result(&h, self.c));
            h.parallel_for(
                self.c.shape(),
                kernel!(
                    #[name = "gemm_direct"]
                    |[row, column]| {
                        let mut sum = T::ZERO;
                        for z in 0..k {
                            sum = a[[row, z]].mul_add(b[[z, column]], sum);
                        }
                        let product = alpha * sum;
                        c[[row, column]] =
                            if beta == T::ZERO { product } else { beta.mul_add(c[[row, column]], product) };
                    }
                ),
            )
        })
    }
}
