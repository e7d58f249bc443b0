//! 128-bit integers.

use super::traits::FromTwin;
use crate::lang::Leaf;
use crate::lang::resolution::ByValue;
use crate::lang::twin::{Builtin, Call, Describe};

macro_rules! wide_integers {
    ($($twin:ident $method:ident,)*) => {
        /// They take `&self`, so that rustc tries the narrower integers' twins first for a number whose type is still open.
        pub trait WideTwins: Sized {
            $(fn $twin(&self, other: Self) -> Call<Self, Builtin, ByValue<Self>>;)*
        }

        wide_integers!(u128: $($twin $method,)*);
        wide_integers!(i128: $($twin $method,)*);
    };
    ($ty:ident: $($twin:ident $method:ident,)*) => {
        impl WideTwins for $ty {$(
            #[inline(always)]
            fn $twin(&self, other: Self) -> Call<Self, Builtin, ByValue<Self>> {
                Call::builtin((*self).$method(other))
            }
        )*}

        #[diagnostic::do_not_recommend]
        impl<T: Leaf + Into<$ty>> FromTwin<T> for $ty {
            #[inline(always)]
            fn from_in_kernels(value: T) -> Call<Self, impl Describe> {
                Call::<_, Builtin<Self>>::builtin(value.into())
            }
        }
    };
}

wide_integers! {
    wrapping_add_in_kernels wrapping_add,
    wrapping_sub_in_kernels wrapping_sub,
    wrapping_mul_in_kernels wrapping_mul,
    min_in_kernels min,
    max_in_kernels max,
}
