//! The methods of floats.

use super::support::{FloatSupport, OrderTwins};
use super::wide::{Elementary, WideFloat};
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
    /// A float: the bound for a kernel that is generic over them, and SYCL's functions that std lacks. The trait is sealed.
    ///
    /// The floats are `f32` and `f64`, and with the feature `f16` also `f16` and `bf16`, which every device has.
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
    #[doc(alias("fma", "mad", "fabs", "fmin", "fmax", "fmod", "rint", "expm1", "log1p", "sincos", "degrees", "radians"))]
    #[doc(alias("isnan", "isinf", "isfinite", "isnormal", "signbit", "isordered", "isunordered", "islessgreater"))]
    #[doc(alias("isequal", "isnotequal", "isless", "islessequal", "isgreater", "isgreaterequal"))]
    #[diagnostic::on_unimplemented(message = "`{Self}` is not a float")]
    pub trait Float: [Scalar + Neg<Output = Self>] {
        /// What a function of several steps computes in.
        #[doc(hidden)]
        type Wide: WideFloat;

        /// Positive infinity.
        const INFINITY: Self;
        /// Not a number.
        #[doc(alias = "nan")]
        const NAN: Self;
        /// The gap between 1 and the next value.
        const EPSILON: Self;
        #[doc(hidden)]
        const FLOAT_CONSTANTS: Constants<Self>;

        /// The inverse hyperbolic sine. Unlike std's, it does not overflow for the greatest numbers.
        fn asinh(self) -> Self;
        /// The inverse hyperbolic cosine. Unlike std's, it keeps its precision near 1, and does not overflow.
        fn acosh(self) -> Self;
        /// The inverse hyperbolic tangent. Unlike std's, it keeps its precision near -1.
        fn atanh(self) -> Self;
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
        #[described]
        fn frexp(self) -> (Self, i32) {
            // OpenCL's own takes a pointer, which the IR lacks.
            let is_split = self.is_finite() && self != Self::ZERO;
            let exponent = if is_split { self.unchecked_exponent() + Self::ONE } else { Self::ZERO }.cast::<i32>();
            (self.ldexp(exponent.wrapping_neg()), exponent)
        }

        /// The exponent, `floor(log2(|self|))`, exactly. Zero gives negative infinity.
        #[inline(always)]
        #[derived]
        fn logb(self) -> Self {
            let unless_zero = if self.is_finite() { self.unchecked_exponent() } else { self.abs() };
            if self == Self::ZERO { -Self::INFINITY } else { unless_zero }
        }

        /// [`logb`](Self::logb) as an integer. Zero gives `i32::MIN`, and an infinity or a NaN `i32::MAX`.
        #[inline(always)]
        #[derived]
        fn ilogb(self) -> i32 {
            if self.is_nan() { i32::MAX } else { self.logb().cast::<i32>() }
        }

        /// The fraction and the whole part, both with the sign of `self`. An infinity has a fraction of zero.
        #[inline(always)]
        #[derived]
        fn modf(self) -> (Self, Self) {
            let fraction = if self.is_infinite() { Self::ZERO } else { self.fract() };
            (fraction.copysign(self), self.trunc())
        }

        /// `self - floor(self)`, but always below 1: SYCL's `fract`. Zero and an infinity give a zero of their sign.
        #[inline(always)]
        #[derived]
        fn fract_floor(self) -> Self {
            let fraction = self - self.floor();
            let below_one = if fraction == Self::ONE { Self::ONE - Self::EPSILON * Self::HALF } else { fraction };
            if self == Self::ZERO || self.is_infinite() { Self::ZERO.copysign(self) } else { below_one }
        }

        /// [`remainder`](Self::remainder), and the low seven bits of its quotient, with that quotient's sign.
        #[inline(always)]
        #[derived]
        fn remquo(self, other: Self) -> (Self, i32) {
            let rest = self.remainder(other);
            (rest, self.cast::<Self::Wide>().low_quotient(other.cast::<Self::Wide>(), rest.cast::<Self::Wide>()))
        }

        /// [`lgamma`](Self::lgamma), and the sign of the gamma function: 1 or -1, and 0 at its poles.
        #[inline(always)]
        #[derived]
        fn lgamma_r(self) -> (Self, i32) {
            let whole = self.floor();
            let sign: i32 = if self < Self::ZERO && whole.is_odd_number() { -1 } else { 1 };
            (self.lgamma(), if self <= Self::ZERO && self == whole { 0 } else { sign })
        }

        /// 1 or -1. Unlike `signum`, it gives a zero for itself, and zero for a NaN.
        #[inline(always)]
        #[derived]
        fn sign(self) -> Self {
            let unless_nan = if self == Self::ZERO { self } else { Self::ONE.copysign(self) };
            if self.is_nan() { Self::ZERO } else { unless_nan }
        }

        /// The one of greater magnitude, or else the greater. It ignores a NaN.
        #[inline(always)]
        #[derived]
        fn maxmag(self, other: Self) -> Self {
            let unless_own = if other.abs() > self.abs() { other } else { self.greater(other) };
            if self.abs() > other.abs() { self } else { unless_own }
        }

        /// The one of lesser magnitude, or else the lesser. It ignores a NaN.
        #[inline(always)]
        #[derived]
        fn minmag(self, other: Self) -> Self {
            let unless_own = if other.abs() < self.abs() { other } else { self.lesser(other) };
            if self.abs() < other.abs() { self } else { unless_own }
        }

        /// `self` to an integer power. Unlike that of [`powi`](Self::powi), its error does not grow with the exponent.
        #[inline(always)]
        #[derived]
        fn pown(self, exponent: i32) -> Self {
            self.cast::<Self::Wide>().integer_power(exponent).cast::<Self>()
        }

        /// `powf` as `exp(exponent * ln(self))`, so that it is NaN wherever that is, as for a negative `self`.
        #[inline(always)]
        #[derived]
        fn powr(self, exponent: Self) -> Self {
            let has_infinite_logarithm = self == Self::ZERO || self.is_infinite();
            let is_indeterminate =
                has_infinite_logarithm && exponent == Self::ZERO || self == Self::ONE && !exponent.is_finite();
            if self >= Self::ZERO && !is_indeterminate { self.abs().power_of_magnitude(exponent) } else { Self::NAN }
        }

        /// `self` to the power `1 / degree`. It is NaN for a degree of 0, and for an even root of a negative number.
        #[inline(always)]
        #[derived]
        fn rootn(self, degree: i32) -> Self {
            self.cast::<Self::Wide>().integer_root(degree).cast::<Self>()
        }

        /// `sin(π * self)`, which is exactly zero at each integer.
        #[inline(always)]
        #[derived]
        fn sinpi(self) -> Self {
            self.cast::<Self::Wide>().sine_of_half_turns().cast::<Self>()
        }

        /// `cos(π * self)`, which is exactly zero halfway between integers.
        #[inline(always)]
        #[derived]
        fn cospi(self) -> Self {
            self.cast::<Self::Wide>().cosine_of_half_turns().cast::<Self>()
        }

        /// `tan(π * self)`, which is infinite halfway between integers.
        #[inline(always)]
        #[derived]
        fn tanpi(self) -> Self {
            let wide = self.cast::<Self::Wide>();
            (wide.sine_of_half_turns() / wide.cosine_of_half_turns()).cast::<Self>()
        }

        /// `asin(self) / π`.
        #[inline(always)]
        #[derived]
        fn asinpi(self) -> Self {
            self.cast::<Self::Wide>().asin().in_half_turns().cast::<Self>()
        }

        /// `acos(self) / π`.
        #[inline(always)]
        #[derived]
        fn acospi(self) -> Self {
            self.cast::<Self::Wide>().acos().in_half_turns().cast::<Self>()
        }

        /// `atan(self) / π`.
        #[inline(always)]
        #[derived]
        fn atanpi(self) -> Self {
            self.cast::<Self::Wide>().atan().in_half_turns().cast::<Self>()
        }

        /// `atan2(self, other) / π`.
        #[inline(always)]
        #[derived]
        fn atan2pi(self, other: Self) -> Self {
            self.cast::<Self::Wide>().atan2(other.cast::<Self::Wide>()).in_half_turns().cast::<Self>()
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
        type Wide = Self;

        const INFINITY: Self = Self::INFINITY;
        const NAN: Self = Self::NAN;
        const EPSILON: Self = Self::EPSILON;
        const FLOAT_CONSTANTS: Constants<Self> = Constants {
            half: 0.5,
            two: 2.0,
            three: 3.0,
            least_normal: Self::MIN_POSITIVE,
            degrees_per_radian: (180.0 / PI) as Self,
            radians_per_degree: PI as Self / 180.0,
        };

        #[inline(always)]
        fn frexp(self) -> (Self, i32) {
            libm::Libm::<Self>::frexp(self)
        }

        #[inline(always)]
        fn acosh(self) -> Self {
            // That of `libm` gives a number for some negative ones.
            if self < 1.0 { Self::NAN } else { libm::Libm::<Self>::acosh(self) }
        }

        by_libm! {
            asinh asinh(); atanh atanh();
            erf erf(); erfc erfc(); tgamma tgamma(); lgamma lgamma(); exp10 exp10(); fdim fdim(other: Self);
            remainder remainder(other: Self); nextafter nextafter(toward: Self); ldexp ldexp(exponent: i32);
        }
    }
    primitives {
        abs floor ceil round round_ties_even trunc sqrt cbrt exp exp2 exp_m1 ln ln_1p log2 log10 sin cos tan asin acos atan
            sinh cosh tanh: () -> Self;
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
