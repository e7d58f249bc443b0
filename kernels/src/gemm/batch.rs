//! Brings a batch of products into a form that one of the kernels takes.

use super::{Job, Orientation, result_accessor, units};
use crate::scratch::scratch;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// In products of at most this many terms, a launch for each would cost more than tiles save.
const SMALL_PRODUCT: usize = 1 << 18;

pub(super) struct Factor<T> {
    pub matrices: Buffer<T, 3>,
    pub orientation: Orientation,
}

impl<T: Float> Factor<T> {
    /// As the product sees it.
    pub fn shape(&self) -> [usize; 3] {
        self.orientation.apply(self.matrices.shape())
    }

    /// The same matrices, with their rows as the product sees them.
    fn plain(self, queue: &Queue) -> Result<Self> {
        if self.orientation == Orientation::Plain { Ok(self) } else { self.converted(queue) }
    }

    /// A copy of the matrices in the type `U`, with their rows as the product sees them.
    fn converted<U: Float>(&self, queue: &Queue) -> Result<Factor<U>> {
        let matrices = scratch(self.shape())?;
        convert(queue, self, &matrices)?;
        Ok(Factor { matrices, orientation: Orientation::Plain })
    }
}

fn convert<T: Float, U: Float>(queue: &Queue, from: &Factor<T>, to: &Buffer<U, 3>) -> Result<Event> {
    let is_transposed = from.orientation == Orientation::Transposed;
    let from = &from.matrices;
    let kernel = kernel!(
        #[name = "gemm_convert"]
        #[specialize(is_transposed)]
        |[matrix, row, column]| {
            let source = if is_transposed { [matrix, column, row] } else { [matrix, row, column] };
            to[[matrix, row, column]] = from[source].cast();
        }
    );
    queue.parallel_for(to.shape(), kernel)
}

/// Products of one shape, in which no side is zero.
pub(super) struct Batch<'q, T> {
    pub queue: &'q Queue,
    pub alpha: T,
    pub a: Factor<T>,
    pub b: Factor<T>,
    pub beta: T,
    pub c: Buffer<T, 3>,
}

impl<T: Float> Batch<'_, T> {
    pub fn multiply(self) -> Result<Event> {
        if const { size_of::<T>() >= size_of::<f32>() } {
            self.multiply_in_own_type()
        } else if self.queue.device().has(Aspect::MatrixUnits) {
            units::multiply(&self)
        } else {
            self.multiply_as_singles()
        }
    }

    fn multiply_as_singles(self) -> Result<Event> {
        let queue = self.queue;
        let result = Factor { matrices: self.c, orientation: Orientation::Plain };
        let c = if self.beta == T::ZERO { scratch(result.shape())? } else { result.converted::<f32>(queue)?.matrices };
        let a = self.a.converted(queue)?;
        let b = self.b.converted(queue)?;
        Batch { queue, alpha: self.alpha.cast(), a, b, beta: self.beta.cast(), c: c.clone() }.multiply_in_own_type()?;
        convert(queue, &Factor { matrices: c, orientation: Orientation::Plain }, &result.matrices)
    }

    fn multiply_in_own_type(self) -> Result<Event> {
        let Self { queue, alpha, beta, .. } = self;
        let plain = Self { a: self.a.plain(queue)?, b: self.b.plain(queue)?, ..self };
        let [count, m, n] = plain.c.shape();
        let [_, _, k] = plain.a.shape();
        if count > 1 && (m * n).saturating_mul(k) <= SMALL_PRODUCT {
            return plain.multiply_directly();
        }
        let mut events = Vec::new();
        for at in 0..count {
            let one_of = |matrices: &Buffer<T, 3>| {
                let [_, rows, columns] = matrices.shape();
                matrices.window([at..at + 1, 0..rows, 0..columns]).as_buffer()?.reshape([rows, columns])
            };
            let a = &one_of(&plain.a.matrices)?;
            let b = &one_of(&plain.b.matrices)?;
            let c = &one_of(&plain.c)?;
            events.push(Job { queue, alpha, a, b, beta, c }.multiply()?);
        }
        if let [only] = &events[..] {
            return Ok(only.clone());
        }
        queue.submit(|h| {
            for event in &events {
                h.depends_on(event);
            }
            h.marker()
        })
    }

    /// One item for each element, of plain factors. It also serves a GPU that cannot run the tiles, whose items have no room
    /// for the serial kernel's arrays.
    pub fn multiply_directly(&self) -> Result<Event> {
        let &Self { alpha, beta, .. } = self;
        let [_, _, k] = self.a.shape();
        self.queue.submit(|h| {
            let a = h.read(&self.a.matrices);
            let b = h.read(&self.b.matrices);
            let c = result_accessor(h, beta, &self.c);
            let kernel = kernel!(
                #[name = "gemm_direct"]
                |[matrix, row, column]| {
                    let mut sum = T::ZERO;
                    for z in 0..k {
                        sum = a[[matrix, row, z]].mul_add(b[[matrix, z, column]], sum);
                    }
                    let product = alpha * sum;
                    let own = [matrix, row, column];
                    c[own] = if beta == T::ZERO { product } else { beta.mul_add(c[own], product) };
                }
            );
            h.parallel_for(self.c.shape(), kernel)
        })
    }
}
