//! What generic code can learn of a number's type.

use sycl_rs::prelude::*;

#[device]
pub(crate) fn is_float<T: Scalar>() -> bool {
    let half: T = 0.5f32.cast();
    half != T::ZERO
}
