//! Helpers that the conformance suite uses from another crate.

use std::ops::Mul;
use sycl_rs::prelude::*;

/// The polynomial with these coefficients, highest first, at `x`.
#[device]
pub fn horner<T: Scalar, const N: usize>(coefficients: &[T; N], x: T) -> T {
    coefficients.iter().fold(T::ZERO, |sum, &next| sum * x + next)
}

/// A generic struct with private fields.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Complex<T> {
    re: T,
    im: T,
}

#[device]
impl<T: Float> Complex<T> {
    /// `re + im i`.
    pub fn new(re: T, im: T) -> Self {
        Self { re, im }
    }

    /// The square of the magnitude.
    pub fn norm_squared(&self) -> T {
        self.re * self.re + self.im * self.im
    }
}

#[device]
impl<T: Float> Mul for Complex<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }
}
