//! The functions that neither std nor `pxfm` has, from their definitions.

use pxfm::{f_lgamma, f_log, f_pow};

/// The exponent of a finite number other than zero.
pub fn exponent(x: f64) -> i32 {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const BIAS: i32 = f64::MAX_EXP - 1;
    let bits = x.abs().to_bits();
    match bits >> FRACTION_BITS {
        0 => bits.ilog2() as i32 - FRACTION_BITS as i32 + 1 - BIAS,
        biased => biased as i32 - BIAS,
    }
}

pub fn is_ordinary(x: f64) -> bool {
    x.is_finite() && x != 0.0
}

pub fn ldexp(x: f64, n: i32) -> f64 {
    if !is_ordinary(x) {
        return x;
    }
    // Only the last product rounds, since each of the others is a normal number.
    let scaled = |x: f64, by: i32| x * f_pow(2.0, (by / 2).into()) * f_pow(2.0, (by - by / 2).into());
    scaled(scaled(x, -exponent(x)), exponent(x).saturating_add(n).clamp(-1200, 1200))
}

pub fn logb(x: f64) -> f64 {
    if is_ordinary(x) { exponent(x).into() } else { x.abs().log2() }
}

pub fn frexp(x: f64) -> (f64, i32) {
    if is_ordinary(x) { (ldexp(x, -exponent(x) - 1), exponent(x) + 1) } else { (x, 0) }
}

/// By long division, in which every step is exact.
pub fn remquo(x: f64, y: f64) -> (f64, i32) {
    let divisor = y.abs();
    let mut rest = x.abs() % (128.0 * divisor);
    let mut quotient = 0;
    for bit in [64, 32, 16, 8, 4, 2, 1] {
        if rest >= f64::from(bit) * divisor {
            rest -= f64::from(bit) * divisor;
            quotient += bit;
        }
    }
    if 2.0 * rest > divisor || 2.0 * rest == divisor && quotient % 2 == 1 {
        rest -= divisor;
        quotient += 1;
    }
    (rest * x.signum(), quotient % 128 * (x.signum() * y.signum()) as i32)
}

/// `pxfm`'s gives NaN for some huge numbers, where the first terms of Stirling's series are all that counts.
pub fn lgamma(x: f64) -> f64 {
    if x > 1e100 { x * (f_log(x) - 1.0) } else { f_lgamma(x) }
}

pub fn powr(x: f64, y: f64) -> f64 {
    if (y * x.ln()).is_nan() { f64::NAN } else { f_pow(x.abs(), y) }
}

pub fn rootn(x: f64, n: i32) -> f64 {
    let is_odd = n % 2 != 0;
    if n == 0 || x < 0.0 && !is_odd {
        return f64::NAN;
    }
    // With whole powers of two set aside, the rounding of `1 / n` costs less than half a unit.
    let whole = if is_ordinary(x) { exponent(x) / n } else { 0 };
    let root = ldexp(f_pow(ldexp(x.abs(), -whole * n), f64::from(n).recip()), whole);
    if is_odd { root.copysign(x) } else { root }
}

/// Of the two, the one whose magnitude `choose` takes, or else the one that it takes itself.
pub fn by_magnitude(x: f64, y: f64, choose: fn(f64, f64) -> f64) -> f64 {
    let magnitude = choose(x.abs(), y.abs());
    let [x, y] = [x, y].map(|number| if number.abs() == magnitude { number } else { f64::NAN });
    choose(x, y)
}

/// Rounds to odd unless `is_final`, so that it can be rounded again to a narrower float.
pub fn fma(x: f64, y: f64, z: f64, is_final: bool) -> f64 {
    let sum = x.mul_add(y, z);
    if is_final || !sum.is_finite() || sum.to_bits() % 2 == 1 {
        return sum;
    }
    let product = x * y;
    let lost = if product.abs() > z.abs() { z - (sum - product) } else { product - (sum - z) };
    match lost.partial_cmp(&0.0) {
        Some(std::cmp::Ordering::Greater) => sum.next_up(),
        Some(std::cmp::Ordering::Less) => sum.next_down(),
        _ => sum,
    }
}
