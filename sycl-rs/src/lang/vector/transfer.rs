//! Loads and stores of vectors whose lanes are neighbouring elements of memory.

use super::{Lanes, Vector};
use crate::compiler::report::short_vector;
use crate::lang::elements::Access;
use crate::lang::fault::Site;
use crate::lang::{AccessMode, Accessor, DeviceCopy, Scalar, Shape, Writable};
use std::array;
use sycl_rs_macros::builtin;

/// Elements in `D` dimensions. Only this crate can name the trait, since lowering knows each type that has it.
#[diagnostic::on_unimplemented(
    message = "a vector of `{T}` cannot be loaded from `{Self}`",
    label = "use an array or a slice of `{T}`, or in a kernel a buffer or an accessor of it",
    note = "write `&values[..]` for a `Vec`"
)]
pub trait Source<T, const D: usize> {
    fn read_lanes<const N: usize>(&self, index: [usize; D]) -> [T; N];
}

#[diagnostic::on_unimplemented(
    message = "a vector of `{T}` cannot be stored to `{Self}`",
    label = "use an array or a slice of `{T}`, or in a kernel a buffer or an accessor that may write it",
    note = "write `&mut values[..]` for a `Vec`. A helper takes a buffer as `&mut Buffer`, and passes that on as it is"
)]
pub trait Destination<T, const D: usize> {
    fn write_lanes<const N: usize>(&mut self, index: [usize; D], lanes: [T; N]);
}

#[builtin]
impl<T: Scalar + Lanes<N>, const N: usize> Vector<T, N> {
    /// The vector of the `N` elements from `index` on, along the last dimension. `memory` is an array or a slice, or in a
    /// kernel also a buffer, USM, an accessor or local memory.
    ///
    /// The index counts elements, where SYCL's counts vectors, and need not be aligned. On a GPU, a vector that is aligned
    /// to its size, or to 16 bytes, moves in one access.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let samples = Buffer::from(vec![1.0f32, 2.0, 3.0, 4.0, 5.0]);
    /// let sums = Buffer::<f32>::new(2)?;
    /// Queue::new()?.parallel_for(2, kernel!(|i| sums[i] = Float4::load(&samples, i).sum()))?;
    /// assert_eq!(sums.to_vec()?, [10.0, 14.0]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Panics
    /// If a lane is out of bounds. In a kernel that is a fault. Outside one, also if `memory` is a buffer or the like.
    #[typed(Self)]
    #[doc(alias = "vload")]
    pub fn load<M: Source<T, D> + ?Sized, const D: usize>(memory: &M, index: impl Shape<D>) -> Self {
        Self::from_array(memory.read_lanes(index.to_array()))
    }

    /// Writes the lanes where [`load`](Self::load) would read them.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let rows = Buffer::<u8, 2>::new([2, 3])?;
    /// Queue::new()?.parallel_for(2, kernel!(|row| Uchar2::new(7, 8).store(&mut rows, [row, row])))?;
    /// assert_eq!(rows.to_vec()?, [7, 8, 0, 0, 7, 8]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Panics
    /// If a lane is out of bounds, and then none is written. In a kernel that is a fault.
    #[doc(alias = "vstore")]
    pub fn store<M: Destination<T, D> + ?Sized, const D: usize>(self, memory: &mut M, index: impl Shape<D>) {
        memory.write_lanes(index.to_array(), self.to_array());
    }
}

#[inline(always)]
fn require_lanes<const D: usize>(lanes: usize, index: [usize; D], shape: [usize; D]) {
    let mut limits = shape;
    limits[D - 1] = shape[D - 1].saturating_sub(lanes - 1);
    if (0..D).any(|axis| index[axis] >= limits[axis]) {
        fail(lanes, index, shape);
    }
}

#[cold]
#[inline(never)]
fn fail<const D: usize>(lanes: usize, index: [usize; D], shape: [usize; D]) -> ! {
    panic!("{}", short_vector(lanes as u64, &index.map(|at| at as u64), &shape.map(|side| side as u64)))
}

#[inline(always)]
fn index_of_lane<const D: usize>(mut first: [usize; D], lane: usize) -> [usize; D] {
    first[D - 1] += lane;
    first
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy, const D: usize, M: AccessMode> Source<T, D> for Accessor<'_, T, D, M> {
    #[inline(always)]
    fn read_lanes<const N: usize>(&self, index: [usize; D]) -> [T; N] {
        require_lanes(N, index, self.shape());
        let elements = self.elements();
        array::from_fn(|lane| elements.checked(index_of_lane(index, lane), Access::Load, &Site::UNPLACED).get())
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy, const D: usize, M: Writable> Destination<T, D> for Accessor<'_, T, D, M> {
    #[inline(always)]
    fn write_lanes<const N: usize>(&mut self, index: [usize; D], lanes: [T; N]) {
        require_lanes(N, index, self.shape());
        let elements = self.elements();
        for (lane, value) in lanes.into_iter().enumerate() {
            elements.checked(index_of_lane(index, lane), Access::Store, &Site::UNPLACED).set(value);
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copy> Source<T, 1> for [T] {
    #[inline(always)]
    fn read_lanes<const N: usize>(&self, [first]: [usize; 1]) -> [T; N] {
        require_lanes(N, [first], [self.len()]);
        let lanes = &self[first..][..N];
        array::from_fn(|lane| lanes[lane])
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copy> Destination<T, 1> for [T] {
    #[inline(always)]
    fn write_lanes<const N: usize>(&mut self, [first]: [usize; 1], lanes: [T; N]) {
        require_lanes(N, [first], [self.len()]);
        self[first..][..N].copy_from_slice(&lanes);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copy, const LENGTH: usize> Source<T, 1> for [T; LENGTH] {
    #[inline(always)]
    fn read_lanes<const N: usize>(&self, index: [usize; 1]) -> [T; N] {
        self.as_slice().read_lanes(index)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copy, const LENGTH: usize> Destination<T, 1> for [T; LENGTH] {
    #[inline(always)]
    fn write_lanes<const N: usize>(&mut self, index: [usize; 1], lanes: [T; N]) {
        self.as_mut_slice().write_lanes(index, lanes);
    }
}

#[diagnostic::do_not_recommend]
impl<T, const D: usize, M: Source<T, D> + ?Sized> Source<T, D> for &M {
    #[inline(always)]
    fn read_lanes<const N: usize>(&self, index: [usize; D]) -> [T; N] {
        M::read_lanes(self, index)
    }
}

#[diagnostic::do_not_recommend]
impl<T, const D: usize, M: Source<T, D> + ?Sized> Source<T, D> for &mut M {
    #[inline(always)]
    fn read_lanes<const N: usize>(&self, index: [usize; D]) -> [T; N] {
        M::read_lanes(self, index)
    }
}
