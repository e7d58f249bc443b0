//! Conversions between numbers with a chosen rounding.
//!
//! Each takes the result of `as`, finds on which side of the exact value that lies, and moves it by one step if the mode
//! wants the other side. Only exact operations decide that, so every device agrees.

use super::Scalar;
use super::number::ScalarSupport;
use super::vector::{Lanes, Vector};
use sycl_rs_macros::{builtin, device};

/// How [`Scalar::cast_rounded`] chooses between the two numbers nearest to a value.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::Rounding;
///
/// let whole = Buffer::<Int2>::new(2)?;
/// Queue::new()?.single_task(kernel!(|| {
///     let halves = Float2::new(2.5, -0.5);
///     whole[0] = halves.cast_rounded::<i32>(Rounding::NearestEven);
///     whole[1] = halves.cast_rounded::<i32>(Rounding::Down);
/// }))?;
/// assert_eq!(whole.to_vec()?, [Int2::new(2, 0), Int2::new(2, -1)]);
/// assert_eq!(16_777_217.cast_rounded::<f32>(Rounding::Up), 16_777_218.0);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "rounding_mode")]
pub enum Rounding {
    /// The nearer, or at a tie the even one.
    #[doc(alias = "rte")]
    NearestEven,
    /// The one nearer to zero.
    #[doc(alias = "rtz")]
    TowardZero,
    /// The greater.
    #[doc(alias = "rtp")]
    Up,
    /// The lesser.
    #[doc(alias = "rtn")]
    Down,
}

#[builtin]
pub(super) trait RoundingSupport: Scalar {
    /// The number whose bits are greater by `step`. For a float, 1 leads away from zero and -1 towards it.
    #[inline(always)]
    fn add_to_bits(self, step: i8) -> Self {
        Self::from_leaf(self.to_leaf().wrapping_add_signed(step.into()))
    }

    #[inline(always)]
    #[derived]
    fn rounded_to<U: Scalar>(self, rounding: Rounding) -> U {
        match U::IS_FLOAT {
            true => self.rounded_to_float::<U>(rounding),
            false => match Self::IS_FLOAT {
                true => self.rounded_to_integer::<U>(rounding),
                false => self.cast::<U>(),
            },
        }
    }

    /// For a float, whose `as` rounds towards zero and saturates.
    #[inline(always)]
    #[derived]
    fn rounded_to_integer<U: Scalar>(self, rounding: Rounding) -> U {
        let truncated = self.cast::<U>();
        // It is exact unless the cast saturated, and then no step is taken past the bound.
        let fraction = self - truncated.cast::<Self>();
        let twice = fraction + fraction;
        let is_odd = truncated.cast::<u8>() & 1 == 1;
        let (rises, falls) = match rounding {
            Rounding::NearestEven => (
                (twice > Self::ONE) | ((twice == Self::ONE) & is_odd),
                (twice < Self::ZERO - Self::ONE) | ((twice == Self::ZERO - Self::ONE) & is_odd),
            ),
            Rounding::TowardZero => (false, false),
            Rounding::Up => (fraction > Self::ZERO, false),
            Rounding::Down => (false, fraction < Self::ZERO),
        };
        let up = (rises & (truncated < U::MAX)) as i8;
        let down = (falls & (truncated > U::MIN)) as i8;
        truncated.add_to_bits(up.wrapping_sub(down))
    }

    /// To a float, `as` rounds to the nearest.
    #[inline(always)]
    #[derived]
    fn rounded_to_float<U: Scalar>(self, rounding: Rounding) -> U {
        let nearest = self.cast::<U>();
        let back = nearest.cast::<Self>();
        // An integer's cast back saturates if `nearest` is past its bound. That of half of `nearest` does not.
        let (half_back, own_half) = match Self::IS_FLOAT {
            true => (back, self),
            false => ((nearest / (U::ONE + U::ONE)).cast::<Self>(), self / (Self::ONE + Self::ONE)),
        };
        let is_above = (back > self) | (half_back > own_half);
        let is_below = (back < self) | (half_back < own_half);
        let is_negative = self < Self::ZERO;
        let (rises, falls) = match rounding {
            Rounding::NearestEven => (false, false),
            Rounding::TowardZero => (is_below & is_negative, is_above & !is_negative),
            Rounding::Up => (is_below, false),
            Rounding::Down => (false, is_above),
        };
        let step = (rises as i8).wrapping_sub(falls as i8);
        nearest.add_to_bits(if is_negative { step.wrapping_neg() } else { step })
    }
}

impl<T: Scalar> RoundingSupport for T {}

#[builtin]
impl<T: Scalar + Lanes<N>, const N: usize> Vector<T, N> {
    /// [`Scalar::cast_rounded`] in each lane.
    #[derived]
    #[doc(alias = "convert")]
    pub fn cast_rounded<U: Scalar + Lanes<N>>(self, rounding: Rounding) -> Vector<U, N> {
        Vector::<U, N>::from_array(self.to_array().map(|lane| lane.rounded_to::<U>(rounding)))
    }
}
