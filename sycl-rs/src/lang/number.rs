//! The traits that make a kernel generic over numbers. Their methods are also how every number gets its twins.

use super::overload::Standard;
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

    /// `self as U`.
    #[inline(always)]
    #[typed(U)]
    fn cast<U: Scalar>(self) -> U {
        self.converted()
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
            scalars!(@from of_i64 i64, of_u64 u64, of_f64 f64);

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
scalars!(f32 f64: of_f64 f64, NEG_INFINITY, INFINITY, |a, b| a + b, a * b, b.is_nan());

/// `clamp`, for any number.
#[inline(always)]
pub(super) fn clamped<T: Scalar>(value: T, least: T, greatest: T) -> T {
    assert!(least <= greatest, "clamp: min > max, or either was NaN");
    if value < least {
        least
    } else if value > greatest {
        greatest
    } else {
        value
    }
}

/// Declares a trait with std's methods of these signatures, and implements it for each type by calling them.
macro_rules! like_std {
    (
        $(#[$attribute:meta])* pub trait $name:ident: [$($supertraits:tt)*] { $($declared:tt)* }
        impl for $types:tt $own:tt
        $($($method:ident)+: $parameters:tt -> $result:ty;)*
    ) => {
        like_std!(@spread [$(#[$attribute])*] $name [$($supertraits)*] { $($declared)* } $types $own [$($($method $parameters -> $result;)+)*]);
    };
    (@spread $attributes:tt $name:ident $supertraits:tt $declared:tt [$($ty:ty $(: $other:ty)?),*] $own:tt $methods:tt) => {
        like_std!(@trait $attributes $name $supertraits $declared $methods);
        $(like_std!(@impl $name $ty $(: $other)?, $own $methods);)*
    };
    (@trait [$($attributes:tt)*] $name:ident [$($supertraits:tt)*] { $($declared:tt)* } [$($method:ident ($($parameter:ident: $ty:ty),*) -> $result:ty;)*]) => {
        #[builtin]
        $($attributes)*
        pub trait $name: $($supertraits)* {
            $($declared)*
            $(
                #[doc = concat!("std's `", stringify!($method), "`.")]
                fn $method(self, $($parameter: $ty),*) -> $result;
            )*
        }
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

like_std! {
    /// An integer: the bound for a kernel that is generic over them. The trait is sealed.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// #[device]
    /// fn bits_needed<T: Integer>(value: T) -> u32 {
    ///     T::BITS - value.leading_zeros()
    /// }
    ///
    /// let bits = Queue::new()?.reduce(1000, Maximum, kernel!(|i| bits_needed(i as u16)))?;
    /// assert_eq!((bits, bits_needed(5u64)), (10, 3));
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "clz", alias = "ctz", alias = "popcount")]
    #[diagnostic::on_unimplemented(message = "`{Self}` is not an integer that kernels have")]
    pub trait Integer: [
        Scalar + Ord + std::hash::Hash + Not<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self>
            + BitXor<Output = Self> + Shl<u32, Output = Self> + Shr<u32, Output = Self> + BitAndAssign + BitOrAssign
            + BitXorAssign + ShlAssign<u32> + ShrAssign<u32>
    ] {
        /// The size in bits.
        const BITS: u32;
        #[doc(hidden)]
        const ALL_BITS: Self;

        /// The high half of the full product.
        fn mul_hi(self, other: Self) -> Self;
    }
    impl for [u8, u16, u32, u64, usize, i8, i16, i32, i64, isize] {
        const BITS: u32 = Self::BITS;
        const ALL_BITS: Self = !0;

        #[inline(always)]
        fn mul_hi(self, other: Self) -> Self {
            ((self as i128).wrapping_mul(other as i128) >> Self::BITS) as Self
        }
    }
    count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones ilog2 ilog10: () -> u32;
    ilog: (base: Self) -> u32;
    swap_bytes reverse_bits isqrt wrapping_neg: () -> Self;
    rotate_left rotate_right pow wrapping_pow saturating_pow wrapping_shl wrapping_shr: (count: u32) -> Self;
    div_euclid rem_euclid midpoint wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem wrapping_div_euclid
        wrapping_rem_euclid saturating_add saturating_sub saturating_mul saturating_div: (other: Self) -> Self;
    checked_neg: () -> Option<Self>;
    checked_pow checked_shl checked_shr: (count: u32) -> Option<Self>;
    checked_add checked_sub checked_mul checked_div checked_rem checked_div_euclid checked_rem_euclid: (other: Self) -> Option<Self>;
    overflowing_neg: () -> (Self, bool);
    overflowing_pow overflowing_shl overflowing_shr: (count: u32) -> (Self, bool);
    overflowing_add overflowing_sub overflowing_mul overflowing_div overflowing_rem overflowing_div_euclid
        overflowing_rem_euclid: (other: Self) -> (Self, bool);
}

like_std! {
    /// The twins that only signed integers have.
    #[doc(hidden)]
    pub trait Signed: [Integer] { type Other; }
    impl for [i8: u8, i16: u16, i32: u32, i64: u64, isize: usize] {}
    abs signum wrapping_abs saturating_abs saturating_neg: () -> Self;
    is_positive is_negative: () -> bool;
    unsigned_abs cast_unsigned: () -> Self::Other;
    abs_diff: (other: Self) -> Self::Other;
    checked_abs: () -> Option<Self>;
    overflowing_abs: () -> (Self, bool);
    wrapping_add_unsigned wrapping_sub_unsigned saturating_add_unsigned saturating_sub_unsigned: (other: Self::Other) -> Self;
    checked_add_unsigned checked_sub_unsigned: (other: Self::Other) -> Option<Self>;
    overflowing_add_unsigned overflowing_sub_unsigned: (other: Self::Other) -> (Self, bool);
}

like_std! {
    /// The twins that only unsigned integers have.
    #[doc(hidden)]
    pub trait Unsigned: [Integer] { type Other; }
    impl for [u8: i8, u16: i16, u32: i32, u64: i64, usize: isize] {}
    next_power_of_two: () -> Self;
    checked_next_power_of_two: () -> Option<Self>;
    is_power_of_two: () -> bool;
    cast_signed: () -> Self::Other;
    abs_diff div_ceil next_multiple_of: (other: Self) -> Self;
    is_multiple_of: (other: Self) -> bool;
    wrapping_add_signed saturating_add_signed: (other: Self::Other) -> Self;
    checked_add_signed: (other: Self::Other) -> Option<Self>;
    overflowing_add_signed: (other: Self::Other) -> (Self, bool);
}

/// The methods of [`Float`] that `libm` computes.
macro_rules! by_libm {
    ($($method:ident $function:ident ($($parameter:ident: $ty:ty),*);)*) => {$(
        #[inline(always)]
        fn $method(self, $($parameter: $ty),*) -> Self {
            libm::Libm::<Self>::$function(self, $($parameter),*)
        }
    )*};
}

like_std! {
    /// `f32` or `f64`: the bound for a kernel that is generic over them, and SYCL's functions that std lacks.
    /// The trait is sealed.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// #[device]
    /// fn normal_cdf<T: Float>(x: T) -> T {
    ///     let two = T::ONE + T::ONE;
    ///     (T::ONE + (x / two.sqrt()).erf()) / two
    /// }
    ///
    /// let values = Buffer::from(vec![1.0f32]);
    /// Queue::new()?.single_task(kernel!(|| values[0] = normal_cdf(values[0])))?;
    /// assert!((values.to_vec()?[0] - 0.8413).abs() < 1e-4);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "fma", alias = "fabs")]
    #[diagnostic::on_unimplemented(message = "`{Self}` is not `f32` or `f64`")]
    pub trait Float: [Scalar + Neg<Output = Self>] {
        /// Positive infinity.
        const INFINITY: Self;
        /// The gap between 1 and the next value.
        const EPSILON: Self;

        /// The error function.
        fn erf(self) -> Self;
        /// `1 - erf(self)`, without the loss of precision.
        fn erfc(self) -> Self;
        /// The gamma function.
        fn tgamma(self) -> Self;
        /// The logarithm of the gamma function's magnitude.
        fn lgamma(self) -> Self;
        /// 10 to the power `self`.
        fn exp10(self) -> Self;
        /// `self - other` if that is positive, else zero.
        fn fdim(self, other: Self) -> Self;
        /// IEEE's remainder: of the quotient rounded to nearest.
        fn remainder(self, other: Self) -> Self;
        /// The next value in the direction of `toward`.
        fn nextafter(self, toward: Self) -> Self;
        /// `self` times 2 to the power `exponent`.
        fn ldexp(self, exponent: i32) -> Self;
        /// The fraction, of a magnitude in `0.5..1.0`, and the exponent that [`ldexp`](Self::ldexp) puts back together.
        /// Zero, an infinity and NaN give themselves and 0.
        #[doc(alias = "ilogb")]
        fn frexp(self) -> (Self, i32);

        /// `1 / sqrt(self)`, within 2 units in the last place.
        #[inline(always)]
        fn rsqrt(self) -> Self {
            self.sqrt().recip()
        }

        /// `self + (other - self) * share`.
        #[inline(always)]
        fn mix(self, other: Self, share: Self) -> Self {
            self + (other - self) * share
        }

        /// 0 below `edge`, and otherwise 1.
        #[inline(always)]
        fn step(self, edge: Self) -> Self {
            if self < edge { Self::ZERO } else { Self::ONE }
        }

        /// 0 up to `low`, 1 from `high`, and Hermite's curve between them.
        #[inline(always)]
        fn smoothstep(self, low: Self, high: Self) -> Self {
            let t = ((self - low) / (high - low)).greater(Self::ZERO).lesser(Self::ONE);
            t * t * (Self::of_i64(3) - Self::of_i64(2) * t)
        }

        /// `self` to an integer power, by repeated squaring. std leaves the method open; this is every device's.
        #[inline(always)]
        fn powi(self, exponent: i32) -> Self {
            let (mut power, mut square, mut rest) = (Self::ONE, self, exponent.unsigned_abs());
            while rest != 0 {
                power = if rest & 1 == 1 { power * square } else { power };
                (square, rest) = (square * square, rest >> 1);
            }
            if exponent < 0 { power.recip() } else { power }
        }
    }
    impl for [f32, f64] {
        const INFINITY: Self = Self::INFINITY;
        const EPSILON: Self = Self::EPSILON;

        #[inline(always)]
        fn frexp(self) -> (Self, i32) {
            libm::Libm::<Self>::frexp(self)
        }

        by_libm! {
            erf erf(); erfc erfc(); tgamma tgamma(); lgamma lgamma(); exp10 exp10(); fdim fdim(other: Self);
            remainder remainder(other: Self); nextafter nextafter(toward: Self); ldexp ldexp(exponent: i32);
        }
    }
    abs signum floor ceil round round_ties_even trunc fract recip sqrt cbrt exp exp2 exp_m1 ln ln_1p log2 log10 sin cos
        tan asin acos atan sinh cosh tanh asinh acosh atanh to_degrees to_radians next_up next_down: () -> Self;
    copysign hypot powf atan2 log div_euclid rem_euclid midpoint: (other: Self) -> Self;
    mul_add: (factor: Self, term: Self) -> Self;
    sin_cos: () -> (Self, Self);
    is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive is_sign_negative: () -> bool;
}
