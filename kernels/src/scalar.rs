//! What generic code can learn of a number's type.

use sycl_rs::prelude::*;

#[device]
pub(crate) fn is_float<T: Scalar>() -> bool {
    let half: T = 0.5f32.cast();
    half != T::ZERO
}

/// The binary digits of a float: the first power of two to which it cannot add one.
pub(crate) fn mantissa_digits<T: Scalar>() -> u32 {
    let is_exact = |power: T| power + T::ONE != power;
    (0..u64::BITS).take_while(|&digits| is_exact((1u64 << digits).cast())).count() as u32
}
