//! `f16` and `bf16` as numbers. Each operation computes in `f32`, and rounds as if it had had the exact result.
//!
//! The `half` crate's `from_f64` is not used: on most processors it rounds twice, and on others it drops digits first.

use super::float::Constants;
use super::{Float, Number, Scalar};
use crate::compiler::ir::halves::rounding::{odd_fma, odd_single, odd_single_of_integer};
use half::{bf16, f16};
use std::cmp::Ordering;
use std::f32::consts::PI;

const SIGN: u16 = 0x8000;

/// The methods that are `f32`'s, rounded.
macro_rules! rounded {
    ($($($method:ident)+: $parameters:tt;)*) => { $($(rounded!(@one $method $parameters);)+)* };
    (@one $method:ident ($($parameter:ident),*)) => {
        #[inline]
        fn $method(self, $($parameter: Self),*) -> Self {
            Self::from_f32(Float::$method(self.to_f32(), $($parameter.to_f32()),*))
        }
    };
}

macro_rules! halves {
    ($($ty:ident)*) => {$(
        impl Number for $ty {
            const LEAST: Self = Self::NEG_INFINITY;
            const GREATEST: Self = Self::INFINITY;

            #[inline]
            fn wrapping_sum(self, other: Self) -> Self {
                self + other
            }

            #[inline]
            fn wrapping_product(self, other: Self) -> Self {
                self * other
            }

            #[inline]
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline]
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }

            #[inline]
            fn of_i64(number: i64) -> Self {
                let magnitude = Self::of_u64(number.unsigned_abs());
                if number < 0 { -magnitude } else { magnitude }
            }

            #[inline]
            fn of_u64(number: u64) -> Self {
                Self::from_f32(odd_single_of_integer(number))
            }

            #[inline]
            fn of_f32(number: f32) -> Self {
                Self::from_f32(number)
            }

            #[inline]
            fn of_f64(number: f64) -> Self {
                Self::from_f32(odd_single(number))
            }

            #[inline]
            fn converted<U: Number>(self) -> U {
                U::of_f32(self.to_f32())
            }
        }

        #[diagnostic::do_not_recommend]
        impl Scalar for $ty {
            const ZERO: Self = Self::ZERO;
            const ONE: Self = Self::ONE;
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;
        }

        #[diagnostic::do_not_recommend]
        impl Float for $ty {
            type Wide = f32;

            const INFINITY: Self = Self::INFINITY;
            const NAN: Self = Self::NAN;
            const EPSILON: Self = Self::EPSILON;
            const FLOAT_CONSTANTS: Constants<Self> = Constants {
                half: Self::from_f32_const(0.5),
                two: Self::from_f32_const(2.0),
                three: Self::from_f32_const(3.0),
                least_normal: Self::MIN_POSITIVE,
                degrees_per_radian: Self::from_f32_const(180.0 / PI),
                radians_per_degree: Self::from_f32_const(PI / 180.0),
            };

            rounded! {
                floor ceil round round_ties_even trunc sqrt rsqrt cbrt exp exp2 exp10 exp_m1 ln ln_1p log2 log10 sin cos tan
                    asin acos atan sinh cosh tanh asinh acosh atanh erf erfc tgamma lgamma: ();
                hypot powf atan2 fdim remainder: (other);
            }

            #[inline]
            fn abs(self) -> Self {
                Self::from_bits(self.to_bits() & !SIGN)
            }

            #[inline]
            fn copysign(self, other: Self) -> Self {
                <$ty>::copysign(self, other)
            }

            #[inline]
            fn is_sign_negative(self) -> bool {
                <$ty>::is_sign_negative(self)
            }

            #[inline]
            fn mul_add(self, factor: Self, term: Self) -> Self {
                Self::from_f32(odd_fma(self.to_f32(), factor.to_f32(), term.to_f32()))
            }

            #[inline]
            fn ldexp(self, exponent: i32) -> Self {
                Self::from_f32(self.to_f32().ldexp(exponent))
            }

            #[inline]
            fn frexp(self) -> (Self, i32) {
                let (fraction, exponent) = self.to_f32().frexp();
                (Self::from_f32(fraction), exponent)
            }

            #[inline]
            fn nextafter(self, toward: Self) -> Self {
                match self.partial_cmp(&toward) {
                    None => self + toward,
                    Some(Ordering::Equal) => toward,
                    Some(_) if self == Self::ZERO => Self::MIN_POSITIVE_SUBNORMAL.copysign(toward),
                    Some(order) if order.is_lt() == (self > Self::ZERO) => Self::from_bits(self.to_bits() + 1),
                    Some(_) => Self::from_bits(self.to_bits() - 1),
                }
            }
        }
    )*};
}

halves!(f16 bf16);

#[cfg(test)]
mod tests {
    use crate::compiler::ir::halves::rounding::{f16_to_f32, f32_to_bf16, f32_to_f16};
    use half::{bf16, f16};

    #[test]
    fn every_f16_and_every_edge_of_rounding_agrees_with_the_half_crate() {
        for bits in 0..=u16::MAX {
            assert_eq!(f16_to_f32(bits).to_bits(), f16::from_bits(bits).to_f32().to_bits(), "{bits:#x}");
        }
        // Every tie is a multiple of 4096 in an `f32`'s bits.
        for tie in (0..=u32::MAX).step_by(4096) {
            for number in [tie.wrapping_sub(1), tie, tie + 1].map(f32::from_bits) {
                assert_eq!(f32_to_f16(number), f16::from_f32(number).to_bits(), "{number:e}");
                assert_eq!(f32_to_bf16(number), bf16::from_f32(number).to_bits(), "{number:e}");
            }
        }
    }
}
