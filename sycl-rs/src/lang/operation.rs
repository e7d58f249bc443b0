//! The operations that reductions and collectives join values with.

use super::sealed::Sealed;
use super::twin::{Builtin, Call, Describe};
use super::vector::{Lanes, Vector};
use super::{DeviceValue, Encoder, Integer, Scalar};
use crate::compiler::{Combiner, Leaves, Type};

/// A way to join two values into one. It must be associative and commutative, since the device chooses the order.
///
/// Implement it with [`#[device]`](macro@crate::device) for a reduction of your own:
///
/// ```
/// # use sycl_rs::prelude::*;
/// #[derive(Clone, Copy, DeviceCopy)]
/// #[repr(C)]
/// struct Found {
///     value: f32,
///     at: u32,
/// }
///
/// struct Least;
///
/// #[device]
/// impl Operation<Found> for Least {
///     fn combine(a: Found, b: Found) -> Found {
///         if (a.value, a.at) < (b.value, b.at) { a } else { b }
///     }
/// }
///
/// let values = Buffer::from(vec![3.0, 1.0, 2.0, 1.0]);
/// let least = Queue::new()?.reduce(4, Least, kernel!(|i| Found { value: values[i], at: i as u32 }))?;
/// assert_eq!(least.at, 1);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` cannot join values of type `{T}`")]
pub trait Operation<T>: 'static {
    /// A value that changes nothing when joined with another, if there is one.
    const IDENTITY: Option<T> = None;

    /// Joins two values.
    fn combine(a: T, b: T) -> T;

    #[doc(hidden)]
    fn combine_with_device_attribute(a: T, b: T) -> Call<T, impl Describe>;

    #[doc(hidden)]
    fn implemented_with_device_attribute();
}

/// One of SYCL's nine operations, which are all that collectives take.
#[diagnostic::on_unimplemented(
    message = "a collective cannot join `{T}` with `{Self}`",
    label = "use `Plus`, `Minimum` or another of SYCL's nine"
)]
pub trait StandardOperation<T>: Operation<T> + Sealed + Copy {}

macro_rules! implement {
    ($name:ident, [$($generics:tt)*] $ty:ty, $identity:expr, |$a:ident, $b:ident| $combine:expr) => {
        impl<$($generics)*> Operation<$ty> for $name {
            const IDENTITY: Option<$ty> = Some($identity);

            #[inline(always)]
            fn combine($a: $ty, $b: $ty) -> $ty {
                $combine
            }

            #[inline(always)]
            fn combine_with_device_attribute(a: $ty, b: $ty) -> Call<$ty, impl Describe> {
                Call::<_, Builtin<Self>>::builtin(Self::combine(a, b))
            }

            fn implemented_with_device_attribute() {}
        }

        impl<$($generics)*> StandardOperation<$ty> for $name {}
    };
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident: $($bound:ident)?, $identity:expr, |$a:ident, $b:ident| $combine:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        impl Sealed for $name {}

        // SAFETY: it has no leaves.
        #[diagnostic::do_not_recommend]
        unsafe impl DeviceValue for $name {
            type Owned = Self;

            fn device_type() -> Type {
                Type::Combiner(Combiner::$name)
            }

            fn encode_leaves(&self, _: &mut Encoder) {}

            fn decode_leaves(_: &mut Leaves<'_>) -> Self {
                Self
            }
        }

        operations!(@for $name, $($bound)?, $identity, |$a, $b| $combine);
    )*};
    (@for $name:ident, , $($rest:tt)*) => { implement!($name, [] bool, $($rest)*); };
    (@for $name:ident, $bound:ident, $identity:expr, $($combine:tt)*) => {
        implement!($name, [T: $bound] T, $identity, $($combine)*);
        implement!($name, [T: $bound + Lanes<N>, const N: usize] Vector<T, N>, Vector::splat($identity), |a, b| a.zip(b, Self::combine));
    };
}

operations! {
    /// Addition. Integers wrap, so that the order of joining cannot decide a fault.
    #[doc(alias = "plus")]
    Plus: Scalar, T::ZERO, |a, b| a.wrapping_sum(b);
    /// Multiplication. Integers wrap.
    #[doc(alias = "multiplies")]
    Multiplies: Scalar, T::ONE, |a, b| a.wrapping_product(b);
    /// The lesser value. It ignores a NaN.
    #[doc(alias = "minimum")]
    Minimum: Scalar, T::GREATEST, |a, b| a.lesser(b);
    /// The greater value. It ignores a NaN.
    #[doc(alias = "maximum")]
    Maximum: Scalar, T::LEAST, |a, b| a.greater(b);
    /// `&` on integers.
    #[doc(alias = "bit_and")]
    BitAnd: Integer, T::ALL_BITS, |a, b| a & b;
    /// `|` on integers.
    #[doc(alias = "bit_or")]
    BitOr: Integer, T::ZERO, |a, b| a | b;
    /// `^` on integers.
    #[doc(alias = "bit_xor")]
    BitXor: Integer, T::ZERO, |a, b| a ^ b;
    /// `&&`.
    #[doc(alias = "logical_and")]
    LogicalAnd: , true, |a, b| a && b;
    /// `||`.
    #[doc(alias = "logical_or")]
    LogicalOr: , false, |a, b| a || b;
}
