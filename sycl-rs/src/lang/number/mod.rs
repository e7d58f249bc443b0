//! The traits that make a kernel generic over numbers. Their methods are also how every number gets its twins.
//!
//! A method is *primitive* if lowering has it in its table. Any other has a body here, over those, that lowering inlines.
//! Such a body has its caller's line and overflow checks. Its `if` is a select, so both arms must be free of faults, and
//! its `assert!` is a check with a fixed message.

mod float;
#[cfg(feature = "f16")]
mod half;
mod integer;
mod signs;
mod support;
mod upsample;
mod wide;

pub use float::Float;
pub use integer::Integer;
pub use signs::{Signed, Unsigned};
pub(super) use support::ScalarSupport;
pub use upsample::Upsample;
pub(super) use wide::{Squares, WideFloat};

use super::overload::Standard;
use super::rounding::{Rounding, RoundingSupport};
use super::vector::Lanes;
use super::{DeviceCopy, Leaf};
use std::fmt::{Debug, Display};
use std::iter::{Product, Sum};
use std::ops::*;
use sycl_rs_macros::builtin;

/// What the crate itself needs of a number. It also seals [`Scalar`].
#[doc(hidden)]
pub trait Number: Leaf + Standard {
    /// The identities of `Maximum` and `Minimum`.
    const LEAST: Self;
    const GREATEST: Self;
    fn wrapping_sum(self, other: Self) -> Self;
    fn wrapping_product(self, other: Self) -> Self;
    /// std leaves the choice between two zeros open. These choose as every device does.
    fn lesser(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
    fn of_i64(number: i64) -> Self;
    fn of_u64(number: u64) -> Self;
    fn of_f32(number: f32) -> Self;
    fn of_f64(number: f64) -> Self;
    fn converted<U: Number>(self) -> U;
}

/// An integer or a float: the bound for a kernel that is generic over its numbers. In a kernel, it also has `min`,
/// `max` and `clamp`. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// fn scale<T: Scalar>(queue: &Queue, values: &Buffer<T>, factor: T) -> sycl_rs::Result<Event> {
///     queue.parallel_for(values.len(), kernel!(|i| values[i] *= factor))
/// }
///
/// let (queue, whole, real) = (Queue::new()?, Buffer::from(vec![2u8]), Buffer::from(vec![2.0f32]));
/// scale(&queue, &whole, 3)?;
/// scale(&queue, &real, 0.25)?;
/// assert_eq!((whole.to_vec()?[0], real.to_vec()?[0]), (6, 0.5));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[builtin]
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer or a float that kernels have")]
pub trait Scalar:
    Number
    + DeviceCopy
    + Default
    + Debug
    + Display
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + Sum
    + Product
    + for<'a> Sum<&'a Self>
    + for<'a> Product<&'a Self>
    + Lanes<2>
    + Lanes<3>
    + Lanes<4>
    + Lanes<8>
    + Lanes<16>
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// `self as U`. To an `f16` or a `bf16` it rounds once, to the nearest.
    #[inline(always)]
    #[typed(U)]
    fn cast<U: Scalar>(self) -> U {
        self.converted()
    }

    /// [`cast`](Self::cast), which chooses as `rounding` says if `U` has no number of this value.
    ///
    /// As with `as`, a float saturates at an integer's bounds, where a NaN gives zero, and an integer wraps to another.
    #[inline(always)]
    #[derived]
    #[doc(alias = "convert")]
    fn cast_rounded<U: Scalar>(self, rounding: Rounding) -> U {
        self.rounded_to::<U>(rounding)
    }

    /// The bits of `other` where those of `mask` are set, and elsewhere those of `self`.
    #[inline(always)]
    fn bitselect(self, other: Self, mask: Self) -> Self {
        Self::from_leaf(self.to_leaf() & !mask.to_leaf() | other.to_leaf() & mask.to_leaf())
    }
}

macro_rules! scalars {
    ($($ty:ident)*: $via:ident $wide:ty, $least:ident, $greatest:ident, |$a:ident, $b:ident| $sum:expr, $product:expr, $is_nan:expr) => {$(
        impl Number for $ty {
            const LEAST: Self = Self::$least;
            const GREATEST: Self = Self::$greatest;
            scalars!(@binary wrapping_sum, $a, $b, $sum);
            scalars!(@binary wrapping_product, $a, $b, $product);
            scalars!(@binary lesser, $a, $b, if $a < $b || $is_nan { $a } else { $b });
            scalars!(@binary greater, $a, $b, if $a > $b || $is_nan { $a } else { $b });
            scalars!(@from of_i64 i64, of_u64 u64, of_f32 f32, of_f64 f64);

            #[inline(always)]
            fn converted<U: Number>(self) -> U {
                U::$via(self as $wide)
            }
        }

        #[diagnostic::do_not_recommend]
        impl Scalar for $ty {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;
        }
    )*};
    (@binary $name:ident, $a:ident, $b:ident, $result:expr) => {
        #[inline(always)]
        fn $name(self, $b: Self) -> Self {
            let $a = self;
            $result
        }
    };
    (@from $($name:ident $wide:ty),*) => {$(
        #[inline(always)]
        fn $name(number: $wide) -> Self {
            number as Self
        }
    )*};
}

scalars!(u8 u16 u32 u64 usize: of_u64 u64, MIN, MAX, |a, b| a.wrapping_add(b), a.wrapping_mul(b), false);
scalars!(i8 i16 i32 i64 isize: of_i64 i64, MIN, MAX, |a, b| a.wrapping_add(b), a.wrapping_mul(b), false);
scalars!(f32: of_f32 f32, NEG_INFINITY, INFINITY, |a, b| a + b, a * b, b.is_nan());
scalars!(f64: of_f64 f64, NEG_INFINITY, INFINITY, |a, b| a + b, a * b, b.is_nan());

/// Declares a trait with methods of std's, and implements it for each type by calling them.
///
/// The primitives are listed by signature. Each of the others has a body, for lowering and for the types that std lacks.
macro_rules! like_std {
    (
        $(#[$attribute:meta])* pub trait $name:ident: [$($supertraits:tt)*] { $($declared:tt)* }
        impl for $types:tt $own:tt
        primitives { $($($primitive:ident)+: $parameters:tt -> $result:ty;)* }
        $(fn $method:ident($this:ident $(, $parameter:ident: $ty:ty)*) -> $output:ty { $($body:tt)* })*
    ) => {
        like_std!(@trait [$(#[$attribute])*] $name [$($supertraits)*] [$($($primitive $parameters -> $result;)+)*] {
            $($declared)*
            $(
                #[doc = concat!("std's `", stringify!($method), "`.")]
                #[allow(clippy::eq_op, reason = "only a NaN differs from itself")]
                #[inline]
                #[derived]
                fn $method($this $(, $parameter: $ty)*) -> $output { $($body)* }
            )*
        });
        like_std!(@each $name $types $own [
            $($($primitive $parameters -> $result;)+)*
            $($method ($($parameter: $ty),*) -> $output;)*
        ]);
    };
    (
        @trait [$($attributes:tt)*] $name:ident [$($supertraits:tt)*]
        [$($primitive:ident ($($parameter:ident: $ty:ty),*) -> $result:ty;)*] { $($declared:tt)* }
    ) => {
        #[sycl_rs_macros::builtin]
        $($attributes)*
        pub trait $name: $($supertraits)* {
            $($declared)*
            $(
                #[doc = concat!("std's `", stringify!($primitive), "`.")]
                fn $primitive(self, $($parameter: $ty),*) -> $result;
            )*
        }
    };
    (@each $name:ident [$($ty:ty $(: $other:ty)?),*] $own:tt $methods:tt) => {
        $(like_std!(@impl $name $ty $(: $other)?, $own $methods);)*
    };
    (@impl $name:ident $self_ty:ty $(: $other:ty)?, { $($own:tt)* } [$($method:ident ($($parameter:ident: $ty:ty),*) -> $result:ty;)*]) => {
        #[diagnostic::do_not_recommend]
        impl $name for $self_ty {
            $(type Other = $other;)?
            $($own)*
            $(
                #[inline(always)]
                fn $method(self, $($parameter: $ty),*) -> $result {
                    <$self_ty>::$method(self, $($parameter),*)
                }
            )*
        }
    };
}

use like_std;
