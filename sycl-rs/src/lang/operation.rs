//! The operations that reductions and collectives join values with.

use super::sealed::Sealed;
use super::twin::{Builtin, Call, Describe};
use super::vector::{Lanes, Vector};
use super::{Encode, Encoder, Integer, Scalar};
use crate::compiler::Type;
use crate::compiler::ir::{Combiner, Leaves};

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
    #[doc(alias = "known_identity", alias = "has_known_identity")]
    const IDENTITY: Option<T> = None;

    /// Joins two values.
    fn combine(a: T, b: T) -> T;

    #[doc(hidden)]
    fn combine_in_kernels(a: T, b: T) -> Call<T, impl Describe>;

    #[doc(hidden)]
    fn device_attribute_on_the_impl(is_shadowed: &str) -> bool;
}

/// What `#[device]` on an `impl` of a trait asks of the trait: the list of its methods that take `self`.
#[doc(hidden)]
#[macro_export]
macro_rules! __methods_of_operation {
    ($($given:tt)*) => {
        false
    };
}

#[doc(hidden)]
pub use __methods_of_operation as Operation;

/// One of SYCL's nine operations. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// #[device]
/// fn of_ids<O: sycl_rs::StandardOperation<usize>>(group: Group<1>, operation: O) -> usize {
///     group.reduce(group.local_id(0), operation)
/// }
///
/// let results = Buffer::new(4)?;
/// Queue::new()?.parallel_for(NdRange::new(4, 4), kernel!(|item: NdItem<1>| {
///     results[item.global_id(0)] = [of_ids(item.group(), Plus), of_ids(item.group(), Maximum)];
/// }))?;
/// assert_eq!(results.to_vec()?, [[6, 3]; 4]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a standard operation on `{T}`",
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
            fn combine_in_kernels(a: $ty, b: $ty) -> Call<$ty, impl Describe> {
                Call::<_, Builtin<Self>>::builtin(Self::combine(a, b))
            }

            fn device_attribute_on_the_impl(_: &str) -> bool {
                false
            }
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
        unsafe impl Encode for $name {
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
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let values = Buffer::from(vec![200u8, 50, 10]);
    /// assert_eq!(Queue::new()?.reduce(3, Plus, kernel!(|i| values[i]))?, 4);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "plus")]
    Plus: Scalar, T::ZERO, |a, b| a.wrapping_sum(b);
    /// Multiplication. Integers wrap.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let values = Buffer::from(vec![2, -3, 4]);
    /// assert_eq!(Queue::new()?.reduce(3, Multiplies, kernel!(|i| values[i]))?, -24);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "multiplies")]
    Multiplies: Scalar, T::ONE, |a, b| a.wrapping_product(b);
    /// The lesser value. It ignores a NaN.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let values = Buffer::from(vec![2.5, f32::NAN, -1.0]);
    /// assert_eq!(Queue::new()?.reduce(3, Minimum, kernel!(|i| values[i]))?, -1.0);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "minimum")]
    Minimum: Scalar, T::GREATEST, |a, b| a.lesser(b);
    /// The greater value. It ignores a NaN.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let values = Buffer::from(vec![2.5, f32::NAN, -1.0]);
    /// assert_eq!(Queue::new()?.reduce(3, Maximum, kernel!(|i| values[i]))?, 2.5);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "maximum")]
    Maximum: Scalar, T::LEAST, |a, b| a.greater(b);
    /// `&` on integers.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let values = Buffer::from(vec![0b111, 0b110, 0b011]);
    /// assert_eq!(Queue::new()?.reduce(3, BitAnd, kernel!(|i| values[i]))?, 0b010);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "bit_and")]
    BitAnd: Integer, T::ALL_BITS, |a, b| a & b;
    /// `|` on integers.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let values = Buffer::from(vec![0b001, 0b100, 0b001]);
    /// assert_eq!(Queue::new()?.reduce(3, BitOr, kernel!(|i| values[i]))?, 0b101);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "bit_or")]
    BitOr: Integer, T::ZERO, |a, b| a | b;
    /// `^` on integers.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let values = Buffer::from(vec![0b001, 0b100, 0b001]);
    /// assert_eq!(Queue::new()?.reduce(3, BitXor, kernel!(|i| values[i]))?, 0b100);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "bit_xor")]
    BitXor: Integer, T::ZERO, |a, b| a ^ b;
    /// `&&`.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// // Whether all so far are positive.
    /// let values = Buffer::from(vec![4, -1, 2]);
    /// Queue::new()?.parallel_for(NdRange::new(3, 3), kernel!(|item: NdItem<1>| {
    ///     let at = item.global_id(0);
    ///     values[at] = item.group().inclusive_scan(values[at] > 0, LogicalAnd) as i32;
    /// }))?;
    /// assert_eq!(values.to_vec()?, [1, 0, 0]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "logical_and")]
    LogicalAnd: , true, |a, b| a && b;
    /// `||`.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// // Whether one so far is negative.
    /// let values = Buffer::from(vec![4, -1, 2]);
    /// Queue::new()?.parallel_for(NdRange::new(3, 3), kernel!(|item: NdItem<1>| {
    ///     let at = item.global_id(0);
    ///     values[at] = item.group().inclusive_scan(values[at] < 0, LogicalOr) as i32;
    /// }))?;
    /// assert_eq!(values.to_vec()?, [0, 1, 1]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "logical_or")]
    LogicalOr: , false, |a, b| a || b;
}
