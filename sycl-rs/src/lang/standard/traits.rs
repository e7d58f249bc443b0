//! `Clone`, `Default`, the orders and the conversions. Lowering finds what they mean for each type.

use crate::compiler::Type;
use crate::compiler::ir::Leaves;
use crate::lang::marked::Marked;
use crate::lang::resolution::{ByValue, identity};
use crate::lang::twin::{Builtin, Call, Describe, callee, function};
use crate::lang::{Encode, Encoder, Integer, Leaf};
use std::cmp::Ordering;
use std::marker::PhantomData;
use sycl_rs_macros::extension;

#[extension(CloneTwins)]
impl<T: Clone> T {
    fn clone(&self) -> T {}
}

#[extension(PartialOrdTwins)]
impl<T: PartialOrd + ?Sized> T {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {}
}

#[extension(OrdTwins)]
impl<T: Ord + ?Sized> T {
    fn cmp(&self, other: &T) -> Ordering {}
}

/// What has `Ord`'s `min` and is no number, which has a twin of its own.
pub trait Composite {}

impl<T: Marked> Composite for T {}
impl<T, const N: usize> Composite for [T; N] {}
impl Composite for bool {}
impl Composite for char {}

#[extension(CompositeTwins)]
impl<T: Ord + Composite> T {
    fn min(self, other: T) -> T {}
    fn max(self, other: T) -> T {}
}

#[extension(OrderingTwins)]
impl Ordering {
    #[described]
    fn is_eq(self) -> bool {
        self == Ordering::Equal
    }

    #[described]
    fn is_ne(self) -> bool {
        self != Ordering::Equal
    }

    #[described]
    fn is_lt(self) -> bool {
        self == Ordering::Less
    }

    #[described]
    fn is_le(self) -> bool {
        self != Ordering::Greater
    }

    #[described]
    fn is_gt(self) -> bool {
        self == Ordering::Greater
    }

    #[described]
    fn is_ge(self) -> bool {
        self != Ordering::Less
    }

    #[described]
    fn reverse(self) -> Ordering {
        Ordering::Equal.cmp(&self)
    }

    #[described]
    fn then(self, other: Ordering) -> Ordering {
        if self == Ordering::Equal { other } else { self }
    }

    #[described]
    fn then_with(self, other: impl FnOnce() -> Ordering) -> Ordering {
        match self {
            Ordering::Equal => other(),
            _ => self,
        }
    }
}

/// Stands for a type of which only the identity is known.
struct Unbounded<T>(PhantomData<T>);

// SAFETY: an unknown type has no leaves.
#[diagnostic::do_not_recommend]
unsafe impl<T> Encode for Unbounded<T> {
    type Owned = ();

    fn device_type() -> Type {
        crate::lang::marked::unknown(identity::<T>(), None)
    }

    fn encode_leaves(&self, _: &mut Encoder) {}

    fn decode_leaves(_: &mut Leaves<'_>) {}
}

pub trait DefaultTwins: Default {
    #[inline(always)]
    fn default_in_kernels() -> Call<Self, impl Describe> {
        function(Self::default(), || callee::<Unbounded<Self>>("default", &Self::default))
    }
}

impl<T: Default> DefaultTwins for T {}

/// `#[device] impl From` implements it too.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot convert a `{T}` to a `{Self}`",
    label = "no `From` that kernels have",
    note = "kernels have `From` between numbers, and each `impl From` that is marked `#[device]`"
)]
pub trait FromTwin<T>: Sized {
    fn from_in_kernels(value: T) -> Call<Self, impl Describe>;
}

#[diagnostic::do_not_recommend]
impl<T: Leaf + Into<U>, U: Leaf> FromTwin<T> for U {
    #[inline(always)]
    fn from_in_kernels(value: T) -> Call<U, impl Describe> {
        Call::<_, Builtin<U>>::builtin(value.into())
    }
}

/// `#[device] impl TryFrom` implements it too.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot try to convert a `{T}` to a `{Self}`",
    label = "no `TryFrom` that kernels have",
    note = "kernels have `TryFrom` between integers, from a slice to an array, and each `impl` that is marked `#[device]`"
)]
pub trait TryFromTwin<T>: TryFrom<T> {
    fn try_from_in_kernels(value: T) -> Call<Result<Self, Self::Error>, impl Describe>;
}

#[diagnostic::do_not_recommend]
impl<T: Integer, U: Integer + TryFrom<T, Error: Encode>> TryFromTwin<T> for U {
    #[inline(always)]
    fn try_from_in_kernels(value: T) -> Call<Result<U, U::Error>, impl Describe> {
        Call::<_, Builtin<Result<U, U::Error>>>::builtin(U::try_from(value))
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: Encode + Copy, const N: usize> TryFromTwin<&'a [T]> for [T; N] {
    #[inline(always)]
    fn try_from_in_kernels(value: &'a [T]) -> Call<Result<Self, Self::Error>, impl Describe> {
        Call::<_, Builtin<Result<Self, Self::Error>>>::builtin(Self::try_from(value))
    }
}

pub trait IntoTwins: Sized {
    #[inline(always)]
    fn into_in_kernels<U: FromTwin<Self>>(self) -> Call<U, impl Describe, ByValue<Self>> {
        U::from_in_kernels(self).into_method()
    }

    #[inline(always)]
    fn try_into_in_kernels<U: TryFromTwin<Self>>(self) -> Call<Result<U, U::Error>, impl Describe, ByValue<Self>> {
        U::try_from_in_kernels(self).into_method()
    }
}

impl<T> IntoTwins for T {}
