//! The methods of `f32` and `f64`.

use super::support::{FloatSupport, OrderTwins};
use super::{Scalar, like_std};
use std::f64::consts::PI;
use std::ops::Neg;

/// What the bodies of [`Float`]'s methods need in each precision. Lowering does not fold `f32`s.
#[derive(Clone, Copy, Debug)]
pub struct Constants<T> {
    pub(super) half: T,
    pub(super) two: T,
    pub(super) three: T,
    pub(super) least_normal: T,
    /// A sum of squares that is less may have lost precision to underflow.
    pub(super) least_exact_square: T,
    /// Powers of two that bring a vector whose square is extreme, at either end, into the range where it is not.
    pub(super) shrinking: T,
    pub(super) stretching: T,
    pub(super) degrees_per_radian: T,
    pub(super) radians_per_degree: T,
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
        #[doc(hidden)]
        const FLOAT_CONSTANTS: Constants<Self>;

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
        #[described]
        fn frexp(self) -> (Self, i32) {
            // OpenCL's own takes a pointer, which the IR lacks.
            let is_split = self.is_finite() && self != Self::ZERO;
            let exponent = if is_split { self.logb() + Self::ONE } else { Self::ZERO }.cast::<i32>();
            (self.ldexp(exponent.wrapping_neg()), exponent)
        }

        /// `1 / sqrt(self)`, within 2 units in the last place.
        #[inline(always)]
        fn rsqrt(self) -> Self {
            self.sqrt().recip()
        }

        /// `self + (other - self) * share`.
        #[inline(always)]
        #[derived]
        fn mix(self, other: Self, share: Self) -> Self {
            self + (other - self) * share
        }

        /// 0 below `edge`, and otherwise 1.
        #[inline(always)]
        #[derived]
        fn step(self, edge: Self) -> Self {
            if self < edge { Self::ZERO } else { Self::ONE }
        }

        /// 0 up to `low`, 1 from `high`, and Hermite's curve between them.
        #[inline(always)]
        #[derived]
        fn smoothstep(self, low: Self, high: Self) -> Self {
            let t = ((self - low) / (high - low)).greater(Self::ZERO).lesser(Self::ONE);
            t * t * (Self::THREE - Self::TWO * t)
        }

        /// `self` to an integer power, by repeated squaring. std leaves the method open; this is every device's.
        #[inline(always)]
        fn powi(self, exponent: i32) -> Self {
            let mut power = Self::ONE;
            let mut square = self;
            let mut rest = exponent.unsigned_abs();
            while rest != 0 {
                power = if rest & 1 == 1 { power * square } else { power };
                square *= square;
                rest >>= 1;
            }
            if exponent < 0 { power.recip() } else { power }
        }
    }
    impl for [f32, f64] {
        const INFINITY: Self = Self::INFINITY;
        const EPSILON: Self = Self::EPSILON;
        const FLOAT_CONSTANTS: Constants<Self> = Constants {
            half: 0.5,
            two: 2.0,
            three: 3.0,
            least_normal: Self::MIN_POSITIVE,
            least_exact_square: Self::MIN_POSITIVE / Self::EPSILON / Self::EPSILON,
            shrinking: Self::MIN_POSITIVE / Self::EPSILON,
            stretching: Self::EPSILON / Self::MIN_POSITIVE,
            degrees_per_radian: (180.0 / PI) as Self,
            radians_per_degree: PI as Self / 180.0,
        };

        #[inline(always)]
        fn frexp(self) -> (Self, i32) {
            libm::Libm::<Self>::frexp(self)
        }

        by_libm! {
            erf erf(); erfc erfc(); tgamma tgamma(); lgamma lgamma(); exp10 exp10(); fdim fdim(other: Self);
            remainder remainder(other: Self); nextafter nextafter(toward: Self); ldexp ldexp(exponent: i32);
        }
    }
    primitives {
        abs floor ceil round round_ties_even trunc sqrt cbrt exp exp2 exp_m1 ln ln_1p log2 log10 sin cos tan asin acos atan
            sinh cosh tanh asinh acosh atanh: () -> Self;
        copysign hypot powf atan2: (other: Self) -> Self;
        mul_add: (factor: Self, term: Self) -> Self;
        is_sign_negative: () -> bool;
    }

    fn is_nan(self) -> bool { self != self }
    fn is_infinite(self) -> bool { self.abs() == Self::INFINITY }
    fn is_finite(self) -> bool { self.abs() < Self::INFINITY }
    fn is_normal(self) -> bool { self.abs() >= Self::LEAST_NORMAL && self.is_finite() }
    fn is_subnormal(self) -> bool { self.abs() < Self::LEAST_NORMAL && self != Self::ZERO }
    fn is_sign_positive(self) -> bool { !self.is_sign_negative() }

    fn signum(self) -> Self { if self.is_nan() { self } else { Self::ONE.copysign(self) } }
    fn fract(self) -> Self { self - self.trunc() }
    fn recip(self) -> Self { Self::ONE / self }
    fn log(self, other: Self) -> Self { self.ln() / other.ln() }
    fn sin_cos(self) -> (Self, Self) { (self.sin(), self.cos()) }
    fn to_degrees(self) -> Self { self * Self::DEGREES_PER_RADIAN }
    fn to_radians(self) -> Self { self * Self::RADIANS_PER_DEGREE }
    fn next_up(self) -> Self { self.nextafter(Self::GREATEST) }
    fn next_down(self) -> Self { self.nextafter(Self::LEAST) }

    fn rem_euclid(self, other: Self) -> Self {
        let rest = self % other;
        if rest < Self::ZERO { rest + other.abs() } else { rest }
    }

    fn div_euclid(self, other: Self) -> Self {
        let quotient = (self / other).trunc();
        let adjusted = if other > Self::ZERO { quotient - Self::ONE } else { quotient + Self::ONE };
        if self % other < Self::ZERO { adjusted } else { quotient }
    }

    fn midpoint(self, other: Self) -> Self {
        let sum = self + other;
        if sum.abs() <= Self::MAX { sum * Self::HALF } else { self * Self::HALF + other * Self::HALF }
    }
}
