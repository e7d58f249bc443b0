//! The methods of glam's vectors, in its own order of rounding.

use super::{InOrder, Lanewise};
use crate::lang::number::Signed;
use crate::lang::standard::totals::Fold;
use crate::lang::{Float, Integer, Scalar};
use std::borrow::Borrow;
use std::ops::Neg;
use sycl_rs_macros::builtin;

/// What vectors and quaternions share.
#[builtin]
pub trait Tuple<const N: usize>: Lanewise<N> {
    #[derived]
    fn from_array(lanes: [Self::Lane; N]) -> Self {
        Self::from_lanes(lanes)
    }

    #[derived]
    fn to_array(&self) -> [Self::Lane; N] {
        self.to_lanes()
    }

    #[derived]
    fn from_slice(slice: &[Self::Lane]) -> Self {
        Self::from_lanes(std::array::from_fn(|at| slice[at]))
    }

    #[derived]
    fn dot(self, other: Self) -> Self::Lane {
        let products = self.pairs(other, |a, b| a * b);
        if Self::IS_SIMD && N == 4 && cfg!(target_feature = "sse2") {
            let lanes = products.to_lanes();
            return (lanes[0] + lanes[N - 2]) + (lanes[1] + lanes[N - 1]);
        }
        products.joined(|a, b| a + b)
    }

    #[derived]
    fn length_squared(self) -> Self::Lane {
        self.dot(self)
    }
}

/// What those of floats share.
#[builtin]
pub trait Normed<const N: usize>: Tuple<N, Lane: Float> + Neg<Output = Self> {
    #[derived]
    fn length(self) -> Self::Lane {
        self.dot(self).sqrt()
    }

    #[derived]
    fn length_recip(self) -> Self::Lane {
        self.length().recip()
    }

    #[derived]
    fn normalize(self) -> Self {
        if Self::IS_SIMD && cfg!(target_feature = "sse2") {
            return self / self.length();
        }
        self * self.length_recip()
    }

    #[derived]
    fn is_finite(self) -> bool {
        InOrder::join(self.to_lanes().map(|lane| lane.is_finite()), |a, b| a && b)
    }

    #[derived]
    fn is_nan(self) -> bool {
        InOrder::join(self.to_lanes().map(|lane| lane.is_nan()), |a, b| a || b)
    }

    #[derived]
    fn abs_diff_eq(self, other: Self, tolerance: Self::Lane) -> bool {
        InOrder::join((self - other).to_lanes().map(|lane| lane.abs() <= tolerance), |a, b| a && b)
    }
}

#[builtin]
pub trait AnyVector<const N: usize>: Tuple<N> {
    #[derived]
    fn splat(lane: Self::Lane) -> Self {
        Self::from_lanes([lane; N])
    }

    #[derived]
    fn map(self, change: impl FnMut(Self::Lane) -> Self::Lane) -> Self {
        Self::from_lanes(self.to_lanes().map(change))
    }

    #[derived]
    fn min(self, other: Self) -> Self {
        self.pairs(other, |a, b| if a < b { a } else { b })
    }

    #[derived]
    fn max(self, other: Self) -> Self {
        self.pairs(other, |a, b| if a > b { a } else { b })
    }

    #[derived]
    fn clamp(self, least: Self, greatest: Self) -> Self {
        self.max(least).min(greatest)
    }

    #[derived]
    fn min_element(self) -> Self::Lane {
        self.joined(|a, b| if a < b { a } else { b })
    }

    #[derived]
    fn max_element(self) -> Self::Lane {
        self.joined(|a, b| if a > b { a } else { b })
    }

    #[derived]
    fn element_sum(self) -> Self::Lane {
        self.joined(|a, b| a + b)
    }

    #[derived]
    fn element_product(self) -> Self::Lane {
        self.joined(|a, b| a * b)
    }

    #[derived]
    fn with_x(self, x: Self::Lane) -> Self {
        self.with_lane(0, x)
    }

    #[derived]
    fn with_y(self, y: Self::Lane) -> Self {
        self.with_lane(1, y)
    }

    #[derived]
    fn with_lane(self, position: usize, lane: Self::Lane) -> Self {
        let lanes = self.to_lanes();
        Self::from_lanes(std::array::from_fn(|at| if at == position { lane } else { lanes[at] }))
    }

    #[derived]
    fn sum_of_all<A: Borrow<Self>>(items: impl Iterator<Item = A>) -> Self {
        items.fold(Self::splat(Self::Lane::ZERO), |total, item| total + Fold::value_of::<Self, A>(item))
    }
}

#[builtin]
pub trait SignedVector<const N: usize>: AnyVector<N, Lane: Signed + Integer> {
    #[derived]
    fn abs(self) -> Self {
        self.each(|lane| lane.abs())
    }

    #[derived]
    fn signum(self) -> Self {
        self.each(|lane| lane.signum())
    }

    #[derived]
    fn rem_euclid(self, other: Self) -> Self {
        self.pairs(other, |a, b| a.rem_euclid(b))
    }

    #[derived]
    fn distance_squared(self, other: Self) -> Self::Lane {
        (self - other).length_squared()
    }
}

#[builtin]
pub trait FloatVector<const N: usize>: AnyVector<N> + Normed<N> {
    #[derived]
    fn abs(self) -> Self {
        self.each(|lane| lane.abs())
    }

    #[derived]
    fn signum(self) -> Self {
        self.each(|lane| lane.signum())
    }

    /// With SSE2, glam rounds by way of integers, which have no negative zero.
    #[derived]
    fn as_rounded(self) -> Self {
        if Self::IS_SIMD && cfg!(target_feature = "sse2") {
            return self + Self::splat(Self::Lane::ZERO);
        }
        self
    }

    #[derived]
    fn floor(self) -> Self {
        self.each(|lane| lane.floor()).as_rounded()
    }

    #[derived]
    fn ceil(self) -> Self {
        self.each(|lane| lane.ceil()).as_rounded()
    }

    #[derived]
    fn round(self) -> Self {
        self.each(|lane| lane.round()).as_rounded()
    }

    #[derived]
    fn trunc(self) -> Self {
        self.each(|lane| lane.trunc()).as_rounded()
    }

    #[derived]
    fn fract(self) -> Self {
        self - self.trunc()
    }

    #[derived]
    fn recip(self) -> Self {
        self.each(|lane| lane.recip())
    }

    #[derived]
    fn sqrt(self) -> Self {
        self.each(|lane| lane.sqrt())
    }

    #[derived]
    fn exp(self) -> Self {
        self.each(|lane| lane.exp())
    }

    #[derived]
    fn ln(self) -> Self {
        self.each(|lane| lane.ln())
    }

    #[derived]
    fn sin(self) -> Self {
        self.each(|lane| lane.sin())
    }

    #[derived]
    fn cos(self) -> Self {
        self.each(|lane| lane.cos())
    }

    #[derived]
    fn powf(self, exponent: Self::Lane) -> Self {
        self.each(|lane| lane.powf(exponent))
    }

    #[derived]
    fn copysign(self, sign: Self) -> Self {
        self.pairs(sign, |a, b| a.copysign(b))
    }

    #[derived]
    fn rem_euclid(self, other: Self) -> Self {
        self.pairs(other, |a, b| a.rem_euclid(b))
    }

    #[derived]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        let [a, b, c] = [self.to_lanes(), factor.to_lanes(), term.to_lanes()];
        Self::from_lanes(std::array::from_fn(|at| a[at].mul_add(b[at], c[at])))
    }

    #[derived]
    fn saturate(self) -> Self {
        self.clamp(Self::splat(Self::Lane::ZERO), Self::splat(Self::Lane::ONE))
    }

    #[derived]
    fn distance(self, other: Self) -> Self::Lane {
        (self - other).length()
    }

    #[derived]
    fn distance_squared(self, other: Self) -> Self::Lane {
        (self - other).length_squared()
    }

    #[derived]
    fn try_normalize(self) -> Option<Self> {
        let scale = self.length_recip();
        (scale.is_finite() && scale > Self::Lane::ZERO).then_some(self * scale)
    }

    #[derived]
    fn normalize_or(self, fallback: Self) -> Self {
        self.try_normalize().unwrap_or(fallback)
    }

    #[derived]
    fn normalize_or_zero(self) -> Self {
        self.normalize_or(Self::splat(Self::Lane::ZERO))
    }

    #[derived]
    fn clamp_length_max(self, longest: Self::Lane) -> Self {
        if self.length_squared() > longest * longest {
            return self / self.length() * longest;
        }
        self
    }

    #[derived]
    fn lerp(self, other: Self, share: Self::Lane) -> Self {
        self * (Self::Lane::ONE - share) + other * share
    }

    #[derived]
    fn midpoint(self, other: Self) -> Self {
        (self + other) / (Self::Lane::ONE + Self::Lane::ONE)
    }

    #[derived]
    fn project_onto(self, line: Self) -> Self {
        line * (self.dot(line) / line.length_squared())
    }

    #[derived]
    fn reject_from(self, line: Self) -> Self {
        self - self.project_onto(line)
    }

    #[derived]
    fn reflect(self, normal: Self) -> Self {
        let along = self.dot(normal);
        self - normal * (along + along)
    }

    #[derived]
    fn refract(self, normal: Self, ratio: Self::Lane) -> Self {
        let incoming = normal.dot(self);
        let outgoing_squared = Self::Lane::ONE - ratio * ratio * (Self::Lane::ONE - incoming * incoming);
        if outgoing_squared >= Self::Lane::ZERO {
            return self * ratio - normal * (ratio * incoming + outgoing_squared.sqrt());
        }
        Self::splat(Self::Lane::ZERO)
    }
}
