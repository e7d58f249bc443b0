//! Comparisons, tests and choices lane by lane. A mask is an [`Marray`] of `bool`s.

use super::{Lanes, Marray, Vector};
use crate::lang::{DeviceCopy, Float, Leaf, Scalar};
use std::array;
use sycl_rs_macros::builtin;

macro_rules! comparisons {
    ($ty:ident $bounds:tt) => {
        comparisons!(@each $ty $bounds: cmpeq == "isequal", cmpne != "isnotequal", cmplt < "isless", cmple <= "islessequal",
            cmpgt > "isgreater", cmpge >= "isgreaterequal");
    };
    (@each $ty:ident [$($bounds:tt)*]: $($method:ident $operator:tt $alias:literal),*) => {
        #[builtin]
        impl<T: $($bounds)*, const N: usize> $ty<T, N> {
            $(
                #[doc = concat!("`", stringify!($operator), "` in each lane.")]
                #[doc(alias = $alias)]
                #[derived]
                pub fn $method(self, other: Self) -> Marray<bool, N> {
                    Marray::<bool, N>::from_array(array::from_fn(|at| self[at] $operator other[at]))
                }
            )*

            /// Each lane of `if_true` where the mask is true, and of `if_false` elsewhere. SYCL's `select(a, b, c)` has
            /// these the other way round.
            #[derived]
            pub fn select(mask: Marray<bool, N>, if_true: Self, if_false: Self) -> Self {
                Self::from_array(array::from_fn(|at| {
                    let chosen = if_true[at];
                    let other = if_false[at];
                    if mask[at] { chosen } else { other }
                }))
            }
        }
    };
}

comparisons!(Vector [Scalar + Lanes<N>]);
comparisons!(Marray[Leaf + DeviceCopy + PartialOrd]);

#[builtin]
impl<T: Scalar + Lanes<N>, const N: usize> Vector<T, N> {
    /// `function` of each lane and the other's at its position: `v.zip_map(w, |a, b| a.atan2(b))`.
    #[derived]
    pub fn zip_map<U: Scalar + Lanes<N>, V: Scalar + Lanes<N>>(
        self,
        other: Vector<U, N>,
        function: impl Fn(T, U) -> V,
    ) -> Vector<V, N> {
        Vector::<V, N>::from_array(array::from_fn(|at| function(self[at], other[at])))
    }
}

macro_rules! predicates {
    ($($method:ident $alias:literal),*) => {
        #[builtin]
        impl<T: Float + Lanes<N>, const N: usize> Vector<T, N> {$(
            #[doc = concat!("[`Float::", stringify!($method), "`] in each lane.")]
            #[doc(alias = $alias)]
            #[derived]
            pub fn $method(self) -> Marray<bool, N> {
                Marray::<bool, N>::from_array(self.to_array().map(|lane| lane.$method()))
            }
        )*}
    };
}

predicates!(is_nan "isnan", is_finite "isfinite", is_infinite "isinf", is_normal "isnormal", is_sign_negative "signbit");
