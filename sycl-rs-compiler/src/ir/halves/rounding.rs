//! Rounding to `f16` and `bf16` on the host, with or without the `half` crate. A half is its bits here.
//!
//! To round to an `f32` and then to a half would be wrong where the first step lands on a tie of the second. So the first
//! rounds *to odd*: of the two `f32`s around an inexact number, it takes the one whose last bit is set, which is no tie.

const SIGN: u16 = 0x8000;
const INFINITY: u16 = 0x7c00;
const QUIET_NAN: u16 = 0x7e00;
const FRACTION: u16 = 0x03ff;
const LEAST_NORMAL_BITS: u16 = FRACTION + 1;
/// How many more bits of fraction an `f32` has.
const EXTRA_BITS: u32 = 13;
/// The difference between the two exponents' biases, in its place in an `f32`.
const REBIAS: u32 = (127 - 15) << 23;
/// The step between subnormal numbers.
const LEAST: f32 = 1.0 / (1 << 24) as f32;
const LEAST_NORMAL: f32 = 1024.0 * LEAST;
/// Halfway from the greatest `f16` to the next power of two.
const OVERFLOW: f32 = 65_520.0;

pub fn f16_to_f32(bits: u16) -> f32 {
    let magnitude = bits & !SIGN;
    let widened = u32::from(magnitude) << EXTRA_BITS;
    let absolute = match magnitude {
        ..LEAST_NORMAL_BITS => f32::from(magnitude) * LEAST,
        LEAST_NORMAL_BITS..INFINITY => f32::from_bits(widened + REBIAS),
        INFINITY => f32::INFINITY,
        _ => f32::from_bits(widened | u32::from(QUIET_NAN) << EXTRA_BITS | f32::INFINITY.to_bits()),
    };
    if bits & SIGN == 0 { absolute } else { -absolute }
}

/// Rounds to the nearest, and a tie to the even one.
pub fn f32_to_f16(number: f32) -> u16 {
    let absolute = number.abs();
    let magnitude = if absolute.is_nan() {
        QUIET_NAN | (absolute.to_bits() >> EXTRA_BITS) as u16 & FRACTION
    } else if absolute >= OVERFLOW {
        INFINITY
    } else if absolute < LEAST_NORMAL {
        (absolute / LEAST).round_ties_even() as u16
    } else {
        let bits = absolute.to_bits() - REBIAS;
        let is_odd = (bits >> EXTRA_BITS) & 1;
        let under_half = (1 << (EXTRA_BITS - 1)) - 1;
        ((bits + under_half + is_odd) >> EXTRA_BITS) as u16
    };
    if number.is_sign_negative() { magnitude | SIGN } else { magnitude }
}

/// Rounds to the nearest, and a tie to the even one.
pub fn f32_to_bf16(number: f32) -> u16 {
    const QUIET_BIT: u32 = 0x40;
    const UNDER_HALF: u32 = 0x7fff;
    let upper = number.to_bits() >> u16::BITS;
    let rounded =
        if number.is_nan() { upper | QUIET_BIT } else { (number.to_bits() + UNDER_HALF + (upper & 1)) >> u16::BITS };
    rounded as u16
}

/// Rounds to odd.
#[inline]
pub fn odd_single(number: f64) -> f32 {
    let nearest = number as f32;
    let returned = f64::from(nearest);
    let toward_zero = nearest.to_bits() - u32::from(returned.abs() > number.abs());
    f32::from_bits(toward_zero | u32::from(returned != number))
}

/// Rounds to odd.
#[inline]
pub fn odd_single_of_integer(number: u64) -> f32 {
    let lost = u64::MAX >> f32::MANTISSA_DIGITS >> (number | 1).leading_zeros();
    let carried = (number & lost) + lost;
    ((number | carried) & !lost) as f32
}

/// `a * b + c` of three halves, rounded to odd.
#[inline]
pub fn odd_fma(a: f32, b: f32, c: f32) -> f32 {
    // The product of two halves is exact, so Knuth's two-sum gives the sum's error. Where a product of `bf16`s overflows,
    // that is a NaN, and the sum is exact or infinite. Where one underflows, the sum is far from any tie.
    let product = a * b;
    let sum = a.mul_add(b, c);
    let added = sum - product;
    let error = (product - (sum - added)) + (c - added);
    if error.abs() > 0.0 {
        let overshoots = (error < 0.0) != (sum < 0.0);
        f32::from_bits((sum.to_bits() - u32::from(overshoots)) | 1)
    } else {
        sum
    }
}
