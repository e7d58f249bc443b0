//! The methods that only signed integers have, and those that only unsigned ones have.

use super::support::IntegerSupport;
use super::{Integer, Scalar, like_std};
use std::ops::Neg;

like_std! {
    /// The twins that only signed integers have.
    #[doc(hidden)]
    pub trait Signed: [Integer + Neg<Output = Self>] { type Other: Integer; }
    impl for [i8: u8, i16: u16, i32: u32, i64: u64, isize: usize] {}
    primitives {}

    fn is_positive(self) -> bool { self > Self::ZERO }
    fn is_negative(self) -> bool { self < Self::ZERO }
    fn cast_unsigned(self) -> Self::Other { self.cast::<Self::Other>() }
    fn abs_diff(self, other: Self) -> Self::Other { self.max(other).wrapping_sub(self.min(other)).cast_unsigned() }
    fn saturating_neg(self) -> Self { self.wrapping_neg().or_limit(self != Self::MIN, false) }

    fn signum(self) -> Self {
        if self > Self::ZERO { Self::ONE } else if self < Self::ZERO { Self::ALL_BITS } else { Self::ZERO }
    }

    fn abs(self) -> Self {
        // Only the least value overflows, and that is negative.
        let negated = -self;
        if self < Self::ZERO { negated } else { self }
    }

    fn wrapping_abs(self) -> Self { self.magnitude() }
    fn unsigned_abs(self) -> Self::Other { self.magnitude().cast_unsigned() }
    fn checked_abs(self) -> Option<Self> { self.magnitude().some_if(self != Self::MIN) }
    fn overflowing_abs(self) -> (Self, bool) { (self.magnitude(), self == Self::MIN) }
    fn saturating_abs(self) -> Self { self.magnitude().or_limit(self != Self::MIN, false) }

    fn wrapping_add_unsigned(self, other: Self::Other) -> Self { self.wrapping_add(other.cast::<Self>()) }
    fn wrapping_sub_unsigned(self, other: Self::Other) -> Self { self.wrapping_sub(other.cast::<Self>()) }

    fn overflowing_add_unsigned(self, other: Self::Other) -> (Self, bool) {
        let sum = self.wrapping_add_unsigned(other);
        (sum, sum < self)
    }

    fn overflowing_sub_unsigned(self, other: Self::Other) -> (Self, bool) {
        let difference = self.wrapping_sub_unsigned(other);
        (difference, difference > self)
    }

    fn checked_add_unsigned(self, other: Self::Other) -> Option<Self> {
        let sum = self.wrapping_add_unsigned(other);
        sum.some_if(sum >= self)
    }

    fn checked_sub_unsigned(self, other: Self::Other) -> Option<Self> {
        let difference = self.wrapping_sub_unsigned(other);
        difference.some_if(difference <= self)
    }

    fn saturating_add_unsigned(self, other: Self::Other) -> Self {
        let sum = self.wrapping_add_unsigned(other);
        sum.or_limit(sum >= self, false)
    }

    fn saturating_sub_unsigned(self, other: Self::Other) -> Self {
        let difference = self.wrapping_sub_unsigned(other);
        difference.or_limit(difference <= self, true)
    }
}

like_std! {
    /// The twins that only unsigned integers have.
    #[doc(hidden)]
    pub trait Unsigned: [Integer] { type Other: Integer; }
    impl for [u8: i8, u16: i16, u32: i32, u64: i64, usize: isize] {}
    primitives {}

    fn cast_signed(self) -> Self::Other { self.cast::<Self::Other>() }
    fn abs_diff(self, other: Self) -> Self { self.max(other).wrapping_sub(self.min(other)) }

    fn is_power_of_two(self) -> bool { self != Self::ZERO && self & self.wrapping_sub(Self::ONE) == Self::ZERO }
    fn next_power_of_two(self) -> Self { self.below_next_power_of_two() + Self::ONE }
    fn checked_next_power_of_two(self) -> Option<Self> { self.below_next_power_of_two().checked_add(Self::ONE) }

    fn div_ceil(self, other: Self) -> Self {
        (self / other).wrapping_add(if self % other != Self::ZERO { Self::ONE } else { Self::ZERO })
    }

    fn next_multiple_of(self, other: Self) -> Self {
        let rest = self % other;
        self + if rest == Self::ZERO { Self::ZERO } else { other.wrapping_sub(rest) }
    }

    fn is_multiple_of(self, other: Self) -> bool {
        if other == Self::ZERO { self == Self::ZERO } else { self.unchecked_remainder(other.max(Self::ONE)) == Self::ZERO }
    }

    fn wrapping_add_signed(self, other: Self::Other) -> Self { self.wrapping_add(other.cast::<Self>()) }

    fn overflowing_add_signed(self, other: Self::Other) -> (Self, bool) {
        let sum = self.wrapping_add_signed(other);
        (sum, (sum < self) != other.is_below_zero())
    }

    fn checked_add_signed(self, other: Self::Other) -> Option<Self> {
        let (sum, overflows) = self.overflowing_add_signed(other);
        sum.some_if(!overflows)
    }

    fn saturating_add_signed(self, other: Self::Other) -> Self {
        let (sum, overflows) = self.overflowing_add_signed(other);
        sum.or_limit(!overflows, other.is_below_zero())
    }
}
