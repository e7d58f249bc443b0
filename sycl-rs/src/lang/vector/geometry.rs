//! Lengths, directions and cross products. The square of a half soon leaves its range, so those are widened first.

use super::{Lanes, Vector};
use crate::lang::number::{Squares, WideFloat};
use crate::lang::{Float, Scalar};
use sycl_rs_macros::builtin;

#[builtin]
impl<T: Float + Lanes<N>, const N: usize> Vector<T, N> {
    /// The square root of `self.dot(self)`, but right even where that sum would overflow or underflow.
    #[derived]
    pub fn length(self) -> T {
        self.widened().wide_length().cast::<T>()
    }

    /// The length of the difference.
    #[derived]
    pub fn distance(self, other: Self) -> T {
        (self.widened() - other.widened()).wide_length().cast::<T>()
    }

    /// The vector of length 1 in the same direction, however long or short this one is. As in OpenCL, a zero vector
    /// stays zero, and if some lanes are infinite, they count as 1 or -1 and the others as 0.
    #[derived]
    pub fn normalize(self) -> Self {
        self.widened().wide_direction().cast::<T>()
    }

    /// [`length`](Self::length), for a vector whose square neither overflows nor underflows.
    #[derived]
    pub fn fast_length(self) -> T {
        let wide = self.widened();
        wide.dot(wide).sqrt().cast::<T>()
    }

    /// The [`fast_length`](Self::fast_length) of the difference.
    #[derived]
    pub fn fast_distance(self, other: Self) -> T {
        (self - other).fast_length()
    }

    /// [`normalize`](Self::normalize), for zero or a vector whose square neither overflows nor underflows.
    #[derived]
    pub fn fast_normalize(self) -> Self {
        self.widened().wide_fast_direction().cast::<T>()
    }

    #[derived]
    fn widened(self) -> Vector<<T as Lanes<N>>::Real, N> {
        self.cast::<<T as Lanes<N>>::Real>()
    }
}

#[builtin]
impl<T: WideFloat + Lanes<N>, const N: usize> Vector<T, N> {
    #[derived]
    fn wide_length(self) -> T {
        let square = self.dot(self);
        // Vectorised code computes both arms, so the root comes after them.
        let (moderate, scale) = match square.may_be_extreme_square() {
            false => (square, T::ONE),
            true => {
                let scaled = self * square.moderating_scale();
                (scaled.dot(scaled), square.restoring_scale())
            }
        };
        moderate.sqrt() * scale
    }

    #[derived]
    fn wide_direction(self) -> Self {
        let square = self.dot(self);
        let (direction, moderate) = match square.is_extreme_square() {
            false => (self, square),
            true => {
                let scaled = self * square.moderating_scale();
                let is_infinite = scaled.dot(scaled).is_infinite();
                let finite = Self::from_array(scaled.to_array().map(|lane| lane.beside_infinity(is_infinite)));
                let sum = finite.dot(finite);
                (finite, if sum == T::ZERO { T::ONE } else { sum })
            }
        };
        direction / moderate.sqrt()
    }

    #[derived]
    fn wide_fast_direction(self) -> Self {
        let square = self.dot(self);
        self * if square == T::ZERO { T::ONE } else { square.rsqrt() }
    }
}

#[builtin]
impl<T: Float> Vector<T, 3> {
    /// The cross product.
    #[derived]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y() * other.z() - self.z() * other.y(),
            self.z() * other.x() - self.x() * other.z(),
            self.x() * other.y() - self.y() * other.x(),
        )
    }
}

#[builtin]
impl<T: Float> Vector<T, 4> {
    /// The cross product of the first three lanes, and zero in the fourth.
    #[derived]
    pub fn cross(self, other: Self) -> Self {
        let product = self.swizzle([0, 1, 2]).cross(other.swizzle([0, 1, 2]));
        Self::new(product.x(), product.y(), product.z(), T::ZERO)
    }
}
