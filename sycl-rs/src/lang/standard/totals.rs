//! `sum` and `product`, whose meaning belongs to the type of their result.

use crate::lang::fault::Line;
use crate::lang::resolution::ByValue;
use crate::lang::twin::{Builtin, Call, Describe};
use crate::lang::{Encode, Scalar};
use std::iter::{Product, Sum, empty, once};

macro_rules! totals {
    ($($twins:ident $twin:ident: $trait:ident $method:ident, $verb:literal;)*) => {$(
        /// A marked `impl` of std's trait implements it too.
        #[diagnostic::on_unimplemented(
            message = $verb,
            label = "not for this result",
            note = "kernels total numbers, and by each `impl` of `Sum` or `Product` that is marked `#[device]`; or use `fold`"
        )]
        pub trait $twins<A>: Sized {
            fn $twin<I: Iterator<Item = A>>(items: I) -> Call<Self, impl Describe>;
        }

        #[diagnostic::do_not_recommend]
        impl<S: Scalar + $trait<A>, A: Encode<Owned = S>> $twins<A> for S {
            #[inline(always)]
            fn $twin<I: Iterator<Item = A>>(items: I) -> Call<S, impl Describe> {
                if S::PRIMITIVE.is_half() {
                    // Only the total is rounded, as the `half` crate has it on most processors.
                    let singles = items.map(|item| <S as $trait<A>>::$method(once(item)).cast::<f32>());
                    return Call::<_, Builtin<S>>::builtin(singles.$method::<f32>().cast());
                }
                // std's own keep its starting value, and the overflow checks of the kernel's crate.
                let mut total = <S as $trait>::$method(empty());
                for item in items {
                    total = <S as $trait>::$method([total, <S as $trait<A>>::$method(once(item))].into_iter());
                }
                Call::<_, Builtin<S>>::builtin(total)
            }
        }
    )*};
}

totals! {
    SumTwin sum_of_in_kernels: Sum sum, "a kernel cannot sum items of type `{A}` to a `{Self}`";
    ProductTwin product_of_in_kernels: Product product, "a kernel cannot multiply items of type `{A}` to a `{Self}`";
}

pub trait TotalTwins: Iterator + Sized {
    #[inline(always)]
    #[track_caller]
    fn sum_in_kernels<S: SumTwin<Self::Item>>(self) -> Call<S, impl Describe, ByValue<Self>> {
        Line::of_caller().pass(S::sum_of_in_kernels(self)).into_method()
    }

    #[inline(always)]
    #[track_caller]
    fn product_in_kernels<S: ProductTwin<Self::Item>>(self) -> Call<S, impl Describe, ByValue<Self>> {
        Line::of_caller().pass(S::product_of_in_kernels(self)).into_method()
    }
}

impl<I: Iterator> TotalTwins for I {}

#[cfg(any(feature = "glam", feature = "num-complex"))]
pub(crate) struct Fold;

#[cfg(any(feature = "glam", feature = "num-complex"))]
#[sycl_rs_macros::builtin]
impl Fold {
    /// An item that is a value, or a reference to one.
    pub fn value_of<T: Copy, A: std::borrow::Borrow<T>>(item: A) -> T {
        *item.borrow()
    }
}
