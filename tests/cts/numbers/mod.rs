//! Numbers and their built-in functions.

mod atomics;
#[cfg(feature = "f16")]
mod halves;
mod language;
mod math_builtin_api;
mod reduction;
mod scalars;
mod stream;

use sycl_rs::prelude::*;
use sycl_rs_tests::is_accepted;

/// What a kernel needs to compute with `T`.
fn needs<T: Scalar>() -> &'static [Aspect] {
    if std::any::TypeId::of::<T>() == std::any::TypeId::of::<f64>() { &[Aspect::Fp64] } else { &[] }
}

/// Whether two floats have the same bits, or are both NaN.
fn is_same<T: Float>(a: T, b: T) -> bool {
    if a.is_nan() { b.is_nan() } else { a == b && a.is_sign_negative() == b.is_sign_negative() }
}

/// Makes a module with a test of a generic function for each float.
macro_rules! for_each_float {
    ($check:ident) => {
        mod $check {
            crate::numbers::for_each_float!(@tests $check: of_f32 f32, of_f64 f64);
            #[cfg(feature = "f16")]
            crate::numbers::for_each_float!(@tests $check: of_f16 sycl_rs::f16, of_bf16 sycl_rs::bf16);
        }
    };
    (@tests $check:ident: $($name:ident $ty:ty),*) => {$(
        #[test]
        fn $name() -> sycl_rs::Result<()> {
            super::$check::<$ty>()
        }
    )*};
}

use for_each_float;
