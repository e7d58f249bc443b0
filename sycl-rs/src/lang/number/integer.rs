//! The methods that all integers have.

use super::support::IntegerSupport;
use super::{Scalar, like_std};
use std::ops::*;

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
    #[doc(alias("clz", "ctz", "popcount", "add_sat", "sub_sat", "rotate", "mul24", "mad24"))]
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

        /// [`mul_hi`](Self::mul_hi) plus `term`, which wraps.
        #[inline(always)]
        #[derived]
        fn mad_hi(self, factor: Self, term: Self) -> Self {
            self.mul_hi(factor).wrapping_add(term)
        }

        /// The exact `self * factor + term`, or else the limit that is nearest to it.
        #[inline(always)]
        #[derived]
        fn mad_sat(self, factor: Self, term: Self) -> Self {
            let product = self.wrapping_mul(factor);
            let low = product.wrapping_add(term);
            // Flipping their sign bits makes signed numbers compare as unsigned ones.
            let carry = if low ^ Self::MIN < product ^ Self::MIN { Self::ONE } else { Self::ZERO };
            let high = self.mad_hi(factor, term.sign_extension()).wrapping_add(carry);
            low.or_limit(high == low.sign_extension(), high.is_below_zero())
        }

        /// `(self + other) >> 1`, without overflow. Unlike `midpoint`, it always rounds down.
        #[inline(always)]
        #[derived]
        fn hadd(self, other: Self) -> Self {
            (self & other).wrapping_add((self ^ other) >> 1)
        }

        /// `(self + other + 1) >> 1`, without overflow.
        #[inline(always)]
        #[derived]
        fn rhadd(self, other: Self) -> Self {
            (self | other).wrapping_sub((self ^ other) >> 1)
        }
    }
    impl for [u8, u16, u32, u64, usize, i8, i16, i32, i64, isize] {
        const BITS: u32 = Self::BITS;
        const ALL_BITS: Self = !0;

        #[inline(always)]
        fn mul_hi(self, other: Self) -> Self {
            ((self as i128).wrapping_mul(other as i128) >> Self::BITS) as Self
        }
    }
    primitives {
        wrapping_add wrapping_sub wrapping_mul: (other: Self) -> Self;
        wrapping_neg swap_bytes reverse_bits: () -> Self;
        wrapping_shl wrapping_shr rotate_left pow: (count: u32) -> Self;
        overflowing_pow: (count: u32) -> (Self, bool);
        count_ones leading_zeros: () -> u32;
    }

    fn count_zeros(self) -> u32 { (!self).count_ones() }
    fn leading_ones(self) -> u32 { (!self).leading_zeros() }
    fn trailing_zeros(self) -> u32 { (!self & self.wrapping_sub(Self::ONE)).count_ones() }
    fn trailing_ones(self) -> u32 { (!self).trailing_zeros() }
    fn rotate_right(self, count: u32) -> Self { self.rotate_left(count.wrapping_neg()) }

    fn checked_add(self, other: Self) -> Option<Self> { self.wrapping_add(other).some_if(self.sum_fits(other)) }
    fn checked_sub(self, other: Self) -> Option<Self> { self.wrapping_sub(other).some_if(self.difference_fits(other)) }
    fn checked_mul(self, other: Self) -> Option<Self> { self.wrapping_mul(other).some_if(self.product_fits(other)) }
    fn checked_neg(self) -> Option<Self> { Self::ZERO.checked_sub(self) }
    fn checked_shl(self, count: u32) -> Option<Self> { self.wrapping_shl(count).some_if(count < Self::BITS) }
    fn checked_shr(self, count: u32) -> Option<Self> { self.wrapping_shr(count).some_if(count < Self::BITS) }

    fn overflowing_add(self, other: Self) -> (Self, bool) { (self.wrapping_add(other), !self.sum_fits(other)) }
    fn overflowing_sub(self, other: Self) -> (Self, bool) { (self.wrapping_sub(other), !self.difference_fits(other)) }
    fn overflowing_mul(self, other: Self) -> (Self, bool) { (self.wrapping_mul(other), !self.product_fits(other)) }
    fn overflowing_neg(self) -> (Self, bool) { Self::ZERO.overflowing_sub(self) }
    fn overflowing_shl(self, count: u32) -> (Self, bool) { (self.wrapping_shl(count), count >= Self::BITS) }
    fn overflowing_shr(self, count: u32) -> (Self, bool) { (self.wrapping_shr(count), count >= Self::BITS) }

    // The forms for unsigned types are shorter, and LLVM makes no intrinsic of them, which Oclgrind would lack.
    fn saturating_add(self, other: Self) -> Self {
        if Self::IS_SIGNED {
            self.wrapping_add(other).or_limit(self.sum_fits(other), other < Self::ZERO)
        } else {
            self.wrapping_add(other.min(!self))
        }
    }

    fn saturating_sub(self, other: Self) -> Self {
        if Self::IS_SIGNED {
            self.wrapping_sub(other).or_limit(self.difference_fits(other), other >= Self::ZERO)
        } else {
            self.max(other).wrapping_sub(other)
        }
    }

    fn saturating_mul(self, other: Self) -> Self {
        self.wrapping_mul(other).or_limit(self.product_fits(other), self.is_below_zero() != other.is_below_zero())
    }

    fn wrapping_pow(self, count: u32) -> Self { self.overflowing_pow(count).0 }

    fn checked_pow(self, count: u32) -> Option<Self> {
        let (power, overflows) = self.overflowing_pow(count);
        power.some_if(!overflows)
    }

    fn saturating_pow(self, count: u32) -> Self {
        let (power, overflows) = self.overflowing_pow(count);
        power.or_limit(!overflows, self.is_below_zero() && count & 1 == 1)
    }

    fn div_euclid(self, other: Self) -> Self { (self / other).euclidean_quotient(self % other, other) }
    fn rem_euclid(self, other: Self) -> Self { (self % other).euclidean_remainder(other) }

    fn wrapping_div(self, other: Self) -> Self {
        assert!(other != Self::ZERO, "attempt to divide by zero");
        self.total_quotient(other)
    }

    fn wrapping_rem(self, other: Self) -> Self {
        assert!(other != Self::ZERO, "attempt to calculate the remainder with a divisor of zero");
        self.total_remainder(other)
    }

    fn wrapping_div_euclid(self, other: Self) -> Self {
        self.wrapping_div(other).euclidean_quotient(self.total_remainder(other), other)
    }

    fn wrapping_rem_euclid(self, other: Self) -> Self { self.wrapping_rem(other).euclidean_remainder(other) }
    fn saturating_div(self, other: Self) -> Self { self.wrapping_div(other).or_limit(self.can_divide(other), false) }

    fn overflowing_div(self, other: Self) -> (Self, bool) { (self.wrapping_div(other), !self.can_divide(other)) }
    fn overflowing_rem(self, other: Self) -> (Self, bool) { (self.wrapping_rem(other), !self.can_divide(other)) }

    fn overflowing_div_euclid(self, other: Self) -> (Self, bool) {
        (self.wrapping_div_euclid(other), !self.can_divide(other))
    }

    fn overflowing_rem_euclid(self, other: Self) -> (Self, bool) {
        (self.wrapping_rem_euclid(other), !self.can_divide(other))
    }

    fn checked_div(self, other: Self) -> Option<Self> { self.total_quotient(other).some_if(self.can_divide(other)) }
    fn checked_rem(self, other: Self) -> Option<Self> { self.total_remainder(other).some_if(self.can_divide(other)) }

    fn checked_div_euclid(self, other: Self) -> Option<Self> {
        let quotient = self.total_quotient(other).euclidean_quotient(self.total_remainder(other), other);
        quotient.some_if(self.can_divide(other))
    }

    fn checked_rem_euclid(self, other: Self) -> Option<Self> {
        self.total_remainder(other).euclidean_remainder(other).some_if(self.can_divide(other))
    }

    fn midpoint(self, other: Self) -> Self {
        let floor = self.hadd(other);
        // It rounds toward zero.
        floor.wrapping_add(if floor.is_below_zero() { (self ^ other) & Self::ONE } else { Self::ZERO })
    }

    fn ilog2(self) -> u32 {
        assert!(self > Self::ZERO, "argument of integer logarithm must be positive");
        (Self::BITS - 1).wrapping_sub(self.leading_zeros())
    }

    fn checked_ilog2(self) -> Option<u32> { (self > Self::ZERO).then(|| self.ilog2()) }
    fn checked_ilog10(self) -> Option<u32> { (self > Self::ZERO).then(|| self.ilog10()) }
    fn ilog10(self) -> u32 { self.ilog(10u8.cast::<Self>()) }

    fn ilog(self, base: Self) -> u32 {
        let two = Self::ONE + Self::ONE;
        assert!(base >= two, "base of integer logarithm must be at least 2");
        assert!(self > Self::ZERO, "argument of integer logarithm must be positive");
        // An item goes on after a fault, and the loop must end then too.
        let divisor = base.max(two);
        let mut rest = self;
        let mut digits = 0u32;
        while rest >= divisor {
            rest = rest.unchecked_quotient(divisor);
            digits = digits.wrapping_add(1);
        }
        digits
    }

    // Finds the root bit by bit, from the top.
    fn isqrt(self) -> Self {
        assert!(!self.is_below_zero(), "argument of integer square root cannot be negative");
        let root_bits = Self::BITS / 2;
        let top_bit = Self::ONE << (root_bits - 1);
        let mut root = Self::ZERO;
        for round in 0..root_bits {
            let guess = root | top_bit.wrapping_shr(round);
            let square = guess.wrapping_mul(guess);
            root = if square <= self && !square.is_below_zero() { guess } else { root };
        }
        root
    }
}
