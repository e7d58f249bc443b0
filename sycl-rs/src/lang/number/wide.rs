//! What needs the digits or the range of an `f32` at least. An `f16` or a `bf16` is widened for it, and rounded once.

use super::support::{FloatSupport, IntegerSupport};
use super::{Float, Scalar};
use sycl_rs_macros::builtin;

/// `f32` or `f64`.
#[doc(hidden)]
pub trait WideFloat: Float {
    const PI: Self;
    /// A sum of squares that is less may have lost precision to underflow.
    const LEAST_EXACT_SQUARE: Self;
    /// Powers of two that bring a vector whose square is extreme, at either end, into the range where it is not.
    const SHRINKING: Self;
    const STRETCHING: Self;
}

macro_rules! wide_floats {
    ($($ty:ident)*) => {$(
        impl WideFloat for $ty {
            const PI: Self = std::$ty::consts::PI;
            const LEAST_EXACT_SQUARE: Self = Self::MIN_POSITIVE / Self::EPSILON / Self::EPSILON;
            const SHRINKING: Self = Self::MIN_POSITIVE / Self::EPSILON;
            const STRETCHING: Self = Self::EPSILON / Self::MIN_POSITIVE;
        }
    )*};
}

wide_floats!(f32 f64);

/// `remquo` gives its quotient modulo this, as OpenCL's does.
const QUOTIENTS: i32 = 128;

/// The bodies of the functions of [`Float`] that take several steps.
#[builtin]
pub(super) trait Elementary: WideFloat {
    /// The reduction is exact, since the period is 2.
    #[inline(always)]
    #[derived]
    fn sine_of_half_turns(self) -> Self {
        let whole = self.round_ties_even();
        let sine = ((self - whole) * Self::PI).sin();
        let signed = if whole.is_odd_number() { -sine } else { sine };
        if sine == Self::ZERO { sine.copysign(self) } else { signed }
    }

    /// It is the sine of the distance from the nearest zero.
    #[inline(always)]
    #[derived]
    fn cosine_of_half_turns(self) -> Self {
        let whole = self.round_ties_even();
        let magnitude = ((Self::HALF - (self - whole).abs()) * Self::PI).sin();
        // A negation would give those zeros a sign.
        if whole.is_odd_number() { Self::ZERO - magnitude } else { magnitude }
    }

    #[inline(always)]
    #[derived]
    fn in_half_turns(self) -> Self {
        self / Self::PI
    }

    /// `self * (1 + share)`, for a tiny share that means nothing where `self` is zero or infinite.
    #[inline(always)]
    #[derived]
    fn corrected_by(self, share: Self) -> Self {
        let correction = self * share;
        if correction.is_finite() { self + correction } else { self }
    }

    /// An `f32` lacks the last digits of a large exponent, so they are put back to the first order.
    #[inline(always)]
    #[derived]
    fn integer_power(self, exponent: i32) -> Self {
        let rounded = exponent.cast::<Self>();
        let lacking = exponent.wrapping_sub(rounded.cast::<i32>()).cast::<Self>();
        let magnitude = self.abs().powf(rounded).corrected_by(lacking * (self.abs() - Self::ONE));
        if exponent & 1 == 1 { magnitude.copysign(self) } else { magnitude }
    }

    /// The rounding of `1 / degree` would be magnified by the logarithm of `self`, so it is undone to the first order.
    #[inline(always)]
    #[derived]
    fn integer_root(self, degree: i32) -> Self {
        let real_degree = degree.cast::<Self>();
        let inverse = real_degree.recip();
        let lacking = (-inverse).mul_add(real_degree, Self::ONE) * inverse;
        let magnitude = self.abs().powf(inverse).corrected_by(lacking * self.abs().ln());
        let even_root = if degree == 0 || self < Self::ZERO { Self::NAN } else { magnitude };
        if degree & 1 == 1 { magnitude.copysign(self) } else { even_root }
    }

    /// The low bits of the quotient that leaves `rest`, with its sign.
    #[inline(always)]
    #[derived]
    fn low_quotient(self, divisor: Self, rest: Self) -> i32 {
        // Whole multiples of the modulus go first, exactly. What is left is small enough to survive two divisions.
        let reduced = self % (divisor * QUOTIENTS.cast::<Self>());
        let quotient = (reduced / divisor - rest / divisor).round().cast::<i32>();
        quotient.unchecked_remainder(QUOTIENTS)
    }
}

impl<T: WideFloat> Elementary for T {}

/// What keeps the length of a vector right where its square is not.
#[builtin]
pub(in crate::lang) trait Squares: WideFloat {
    /// Whether this sum of squares has overflowed, or may have lost precision to underflow. A NaN has done neither.
    #[inline(always)]
    #[derived]
    fn is_extreme_square(self) -> bool {
        self < Self::LEAST_EXACT_SQUARE || self > Self::MAX
    }

    /// The same on a device. The host always says yes, since a loop with that branch would not vectorise.
    #[described]
    fn may_be_extreme_square(self) -> bool {
        self.is_extreme_square()
    }

    /// The factor for a vector with this sum of squares, which is 1 unless that is extreme.
    #[inline(always)]
    #[derived]
    fn moderating_scale(self) -> Self {
        self.if_extreme_square(Self::STRETCHING, Self::SHRINKING)
    }

    /// The inverse of [`moderating_scale`](Self::moderating_scale).
    #[inline(always)]
    #[derived]
    fn restoring_scale(self) -> Self {
        self.if_extreme_square(Self::SHRINKING, Self::STRETCHING)
    }

    #[inline(always)]
    #[derived]
    fn if_extreme_square(self, when_tiny: Self, when_huge: Self) -> Self {
        let unless_tiny = if self > Self::MAX { when_huge } else { Self::ONE };
        if self < Self::LEAST_EXACT_SQUARE { when_tiny } else { unless_tiny }
    }

    /// What a lane counts as in a vector's direction.
    #[inline(always)]
    #[derived]
    fn beside_infinity(self, any_is_infinite: bool) -> Self {
        let magnitude = if self.is_infinite() { Self::ONE } else { Self::ZERO };
        if any_is_infinite { magnitude.copysign(self) } else { self }
    }
}

impl<T: WideFloat> Squares for T {
    #[inline(always)]
    fn may_be_extreme_square(self) -> bool {
        true
    }
}
