//! What the bodies of derived methods share: primitives that std lacks, and steps that several take.
//!
//! These are traits of their own so that a user's generic code never sees their names.

use super::{Float, Integer, Scalar};
use sycl_rs_macros::{builtin, extension};

#[extension(OrderTwins)]
impl<T: Scalar> T {
    fn lesser(self, other: T) -> T {}
    fn greater(self, other: T) -> T {}
}

#[builtin]
pub(in crate::lang) trait ScalarSupport: Scalar {
    const IS_FLOAT: bool = Self::PRIMITIVE.is_float();

    /// `clamp`, for any number.
    #[inline(always)]
    #[derived]
    fn clamped(self, least: Self, greatest: Self) -> Self {
        assert!(least <= greatest, "clamp: min > max, or either was NaN");
        if Self::IS_FLOAT {
            // Unlike `greater` and `lesser`, these keep a NaN and the sign of a zero.
            let raised = if self < least { least } else { self };
            if raised > greatest { greatest } else { raised }
        } else {
            self.greater(least).lesser(greatest)
        }
    }
}

impl<T: Scalar> ScalarSupport for T {}

#[builtin]
pub(super) trait FloatSupport: Float {
    const HALF: Self = Self::FLOAT_CONSTANTS.half;
    const TWO: Self = Self::FLOAT_CONSTANTS.two;
    const THREE: Self = Self::FLOAT_CONSTANTS.three;
    const LEAST_NORMAL: Self = Self::FLOAT_CONSTANTS.least_normal;
    const DEGREES_PER_RADIAN: Self = Self::FLOAT_CONSTANTS.degrees_per_radian;
    const RADIANS_PER_DEGREE: Self = Self::FLOAT_CONSTANTS.radians_per_degree;

    /// The exponent of a finite number that is not zero.
    fn unchecked_exponent(self) -> Self {
        (self.frexp().1 - 1).cast()
    }

    /// `powf`, of a base that is not negative.
    #[inline(always)]
    fn power_of_magnitude(self, exponent: Self) -> Self {
        self.powf(exponent)
    }

    /// For a whole number.
    #[inline(always)]
    #[derived]
    fn is_odd_number(self) -> bool {
        (self * Self::HALF).fract() != Self::ZERO
    }
}

impl<T: Float> FloatSupport for T {}

#[builtin]
pub(super) trait IntegerSupport: Integer {
    const IS_SIGNED: bool = Self::PRIMITIVE.is_signed();

    fn sum_fits(self, other: Self) -> bool {
        self.checked_add(other).is_some()
    }

    fn difference_fits(self, other: Self) -> bool {
        self.checked_sub(other).is_some()
    }

    fn product_fits(self, other: Self) -> bool {
        self.checked_mul(other).is_some()
    }

    /// Lowering makes no check, so [`can_divide`](Self::can_divide) must hold even after a fault.
    fn unchecked_quotient(self, divisor: Self) -> Self {
        self / divisor
    }

    /// As for [`unchecked_quotient`](Self::unchecked_quotient).
    fn unchecked_remainder(self, divisor: Self) -> Self {
        self % divisor
    }

    fn some_if(self, is_some: bool) -> Option<Self> {
        is_some.then_some(self)
    }

    /// For an unsigned type it is a constant, so what depends on it is left out.
    #[derived]
    fn is_below_zero(self) -> bool {
        Self::IS_SIGNED && self < Self::ZERO
    }

    /// The upper half of the same number in twice the bits.
    #[derived]
    fn sign_extension(self) -> Self {
        if self.is_below_zero() { Self::ALL_BITS } else { Self::ZERO }
    }

    /// `wrapping_abs`, for any integer.
    #[derived]
    fn magnitude(self) -> Self {
        if self.is_below_zero() { self.wrapping_neg() } else { self }
    }

    /// Saturates a wrapped result, whose exact value `fits`, `is_below` the type's range, or is above it.
    #[derived]
    fn or_limit(self, fits: bool, is_below: bool) -> Self {
        let limit = if is_below { Self::MIN } else { Self::MAX };
        if fits { self } else { limit }
    }

    /// Whether `self / divisor` has a value.
    #[derived]
    fn can_divide(self, divisor: Self) -> bool {
        divisor != Self::ZERO && (!Self::IS_SIGNED || divisor != Self::ALL_BITS || self != Self::MIN)
    }

    /// Divides by 1 where the quotient has no value, which gives what the least value over -1 wraps to.
    #[derived]
    fn total_quotient(self, divisor: Self) -> Self {
        self.unchecked_quotient(if self.can_divide(divisor) { divisor } else { Self::ONE })
    }

    /// The remainder of [`total_quotient`](Self::total_quotient).
    #[derived]
    fn total_remainder(self, divisor: Self) -> Self {
        self.unchecked_remainder(if self.can_divide(divisor) { divisor } else { Self::ONE })
    }

    /// From the truncated quotient: -7 / 2 is -3 and leaves -1, which gives -4.
    #[derived]
    fn euclidean_quotient(self, remainder: Self, divisor: Self) -> Self {
        let sign = if divisor > Self::ZERO { Self::ONE } else { Self::ALL_BITS };
        if remainder.is_below_zero() { self.wrapping_sub(sign) } else { self }
    }

    /// From the truncated remainder: -7 % 2 is -1, which gives 1.
    #[derived]
    fn euclidean_remainder(self, divisor: Self) -> Self {
        if self.is_below_zero() { self.wrapping_add(divisor.magnitude()) } else { self }
    }

    /// One less than `next_power_of_two` of an unsigned number, which always fits.
    #[derived]
    fn below_next_power_of_two(self) -> Self {
        let unused_bits = (self.wrapping_sub(Self::ONE) | Self::ONE).leading_zeros();
        if self <= Self::ONE { Self::ZERO } else { Self::MAX.wrapping_shr(unused_bits) }
    }
}

impl<T: Integer> IntegerSupport for T {}
