//! Elementary functions without branches or tables, so that they vectorise. Each is within the error that
//! `docs/built-ins.md` allows, and gives a NaN for the operands that it leaves to std.
//!
//! Each brings its operand into a short interval, and sums a Taylor series there until the next term is lost in rounding.

use super::{InstructionSet, Loop};
use crate::compiler::ir::{Intrinsic, Primitive};

pub(super) fn approximation(set: InstructionSet, intrinsic: Intrinsic, ty: Primitive) -> Option<Loop> {
    macro_rules! of {
        ($T:ty: |$x:ident| $fast:expr, $slow:path) => {
            set.approximate(
                #[inline(always)]
                |$x: $T, (), ()| $fast,
                |x, ()| $slow(x),
            )
        };
    }
    Some(match (intrinsic, ty) {
        (Intrinsic::Exp, Primitive::F32) => of!(f32: |x| single::exp(x), f32::exp),
        (Intrinsic::Exp, _) => of!(f64: |x| double::exp(x), f64::exp),
        (Intrinsic::Log, Primitive::F32) => of!(f32: |x| single::ln(x), f32::ln),
        (Intrinsic::Log, _) => of!(f64: |x| double::ln(x), f64::ln),
        (Intrinsic::Sin, Primitive::F32) => of!(f32: |x| if x == 0.0 { x } else { sine(x, 0) }, f32::sin),
        (Intrinsic::Cos, Primitive::F32) => of!(f32: |x| sine(x, 1), f32::cos),
        (Intrinsic::Tanh, Primitive::F32) => of!(f32: |x| tanh(x), f32::tanh),
        (Intrinsic::Pow, Primitive::F32) => set.approximate(
            #[inline(always)]
            |x: f32, y: f32, ()| power(x, y),
            f32::powf,
        ),
        _ => return None,
    })
}

/// `coefficients[0] + x * (coefficients[1] + ..)`.
macro_rules! polynomial {
    ($x:expr; $last:expr) => { $last };
    ($x:expr; $first:expr, $($rest:expr),+) => { $x.mul_add(polynomial!($x; $($rest),+), $first) };
}

/// `exp` and `ln` for one float type. `$exp` is the series of e^x, and `$ln` that of (2 atanh(s) / s - 2) / s^2 in s^2.
macro_rules! exponentials {
    ($module:ident, $F:ident, $Bits:ty, $ln_2_rest:expr, [$($exp:expr),+], [$($ln:expr),+]) => {
        mod $module {
            use std::$F::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

            const FRACTION_BITS: u32 = $F::MANTISSA_DIGITS - 1;
            /// Adding it rounds a small number to a whole one, and leaves that in the low bits.
            pub const ROUNDER: $F = (3u64 << (FRACTION_BITS - 1)) as $F;
            /// What `LN_2` lacks.
            const LN_2_REST: $F = $ln_2_rest;

            #[inline(always)]
            fn power_of_two(exponent: $Bits) -> $F {
                $F::from_bits((exponent.wrapping_add($F::MAX_EXP as $Bits - 1) << FRACTION_BITS) as _)
            }

            #[inline(always)]
            pub fn exp(x: $F) -> $F {
                // Past these the result is zero or infinite. Tests like these keep a NaN.
                const LIMIT: $F = $F::MAX_EXP as $F;
                let x = if x < -LIMIT { -LIMIT } else { x };
                let x = if x > LIMIT { LIMIT } else { x };
                let shifted = x.mul_add(LOG2_E, ROUNDER);
                let whole = shifted - ROUNDER;
                let rest = whole.mul_add(-LN_2_REST, whole.mul_add(-LN_2, x));
                let exponent = shifted.to_bits().wrapping_sub(ROUNDER.to_bits()) as $Bits;
                // In two steps, so that a result that overflows or is subnormal is rounded once.
                let half = exponent >> 1;
                polynomial!(rest; $($exp),+) * power_of_two(half) * power_of_two(exponent.wrapping_sub(half))
            }

            #[inline(always)]
            pub fn ln(x: $F) -> $F {
                // x = 2^exponent * (1 + f), where 1 + f lies within a factor of the square root of 2 from 1.
                let exponent = (x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as $Bits) >> FRACTION_BITS;
                let f = $F::from_bits(x.to_bits().wrapping_sub((exponent << FRACTION_BITS) as _)) - 1.0;
                // ln(1 + f) = 2 atanh(s), and 2 s = f - s f.
                let s = f / (2.0 + f);
                let square = s * s;
                let tail = square * polynomial!(square; $($ln),+);
                let exponent = exponent as i32 as $F;
                let result = exponent.mul_add(LN_2, exponent.mul_add(LN_2_REST, s.mul_add(tail - f, f)));
                if ($F::MIN_POSITIVE..=$F::MAX).contains(&x) { result } else { $F::NAN }
            }
        }
    };
}

exponentials!(
    single,
    f32,
    i32,
    (std::f64::consts::LN_2 - LN_2 as f64) as f32,
    [1.0, 1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0],
    [2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0]
);

exponentials!(
    double,
    f64,
    i64,
    2.319_046_813_846_299_6e-17,
    [
        1.0,
        1.0,
        1.0 / 2.0,
        1.0 / 6.0,
        1.0 / 24.0,
        1.0 / 120.0,
        1.0 / 720.0,
        1.0 / 5_040.0,
        1.0 / 40_320.0,
        1.0 / 362_880.0,
        1.0 / 3_628_800.0,
        1.0 / 39_916_800.0,
        1.0 / 479_001_600.0,
        1.0 / 6_227_020_800.0
    ],
    [
        2.0 / 3.0,
        2.0 / 5.0,
        2.0 / 7.0,
        2.0 / 9.0,
        2.0 / 11.0,
        2.0 / 13.0,
        2.0 / 15.0,
        2.0 / 17.0,
        2.0 / 19.0,
        2.0 / 21.0
    ]
);

/// The sine of `x` plus some right angles.
#[inline(always)]
fn sine(x: f32, right_angles: u32) -> f32 {
    use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};
    /// What `FRAC_PI_2` lacks.
    const RIGHT_ANGLE_REST: f64 = 6.123_233_995_736_766e-17;
    const LARGEST: f32 = 1e9;

    let shifted = f64::from(x).mul_add(FRAC_2_PI, double::ROUNDER);
    let whole = shifted - double::ROUNDER;
    let rest = whole.mul_add(-RIGHT_ANGLE_REST, whole.mul_add(-FRAC_PI_2, x.into())) as f32;
    let quadrant = (shifted.to_bits() as u32).wrapping_add(right_angles);
    let square = rest * rest;
    let odd =
        (rest * square).mul_add(polynomial!(square; -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0), rest);
    let even = polynomial!(square; 1.0, -1.0 / 2.0, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0);
    let size = if quadrant & 1 == 0 { odd } else { even };
    let result = f32::from_bits(size.to_bits() ^ (quadrant & 2) << 30);
    if x.abs() <= LARGEST { result } else { f32::NAN }
}

#[inline(always)]
fn tanh(x: f32) -> f32 {
    /// Below it, tanh(x) rounds to x.
    const SMALL: f32 = 1e-4;
    let decay = double::exp(-2.0 * f64::from(x.abs()));
    let size = ((1.0 - decay) / (1.0 + decay)) as f32;
    if x.abs() < SMALL { x } else { size.copysign(x) }
}

/// For a positive base.
#[inline(always)]
fn power(base: f32, exponent: f32) -> f32 {
    double::exp(f64::from(exponent) * double::ln(base.into())) as f32
}
