//! The maths and common functions.
//!
//! The reference is `pxfm`, which computes in extended precision and rounds once to `f64`. The bounds are those of
//! OpenCL's full profile, which SYCL takes over. A half must be within one unit, which is less than `cl_khr_fp16` allows.

use super::accuracy::{Operands, error, judge, least_subnormal, operands, rounded};
use super::reference;
use crate::numbers::{for_each_float, is_accepted, needs};
use pxfm::*;
use sycl_rs::Result;
use sycl_rs::prelude::*;

const EXACT: f64 = 0.0;
/// The specification gives no bound, so only a wrong NaN or infinity counts.
const UNBOUNDED: f64 = f64::MAX;

/// The bound of an inexact function, from that for an `f32`.
fn ulps<T: Float>(bound: u8) -> f64 {
    if size_of::<T>() < size_of::<f32>() { 1.0 } else { bound.into() }
}

/// The bound of what a device may round wrongly only in `f32`.
fn in_f32<T: Float>(bound: f64) -> f64 {
    if size_of::<T>() == size_of::<f32>() { bound } else { EXACT }
}

/// Each group of functions is one kernel. A row has the call, its bound and its reference, which gets `f64`s.
macro_rules! functions {
    ($($group:ident<$T:ident>($x:ident, $y:ident, $z:ident, $n:ident) { $($call:expr, $bound:expr, $exact:expr;)* })*) => {$(
        #[allow(unused_variables, reason = "few functions take all the operands")]
        fn $group<$T: Float>() -> Result<()> {
            let cases = operands::<$T>();
            let inputs = Buffer::from_slice(&cases);
            let outputs = Buffer::new(cases.len())?;
            let launch = Queue::new()?.parallel_for(cases.len(), kernel!(|i| {
                let Operands { x: $x, y: $y, z: $z, n: $n } = inputs[i];
                outputs[i] = [$($call),*];
            }));
            if !is_accepted(launch, needs::<$T>()) {
                return Ok(());
            }
            let rows = outputs.to_vec()?;
            let mut columns = (0..).map(|column: usize| cases.iter().copied().zip(rows.iter().map(move |row| row[column])));
            let misses = [$(
                judge(stringify!($call), $bound, columns.next().unwrap(), |Operands { x: $x, y: $y, z: $z, n: $n }| $exact)
            ),*];
            let misses = Vec::from_iter(misses.into_iter().flatten());
            assert!(misses.is_empty(), "{}", misses.join("\n"));
            Ok(())
        }

        for_each_float!($group);
    )*};
}

functions! {
    arithmetic<T>(x, y, z, n) {
        x + y, EXACT, x + y;
        x - y, EXACT, x - y;
        x * y, EXACT, x * y;
        x / y, in_f32::<T>(2.5), x / y;
        x.recip(), in_f32::<T>(2.5), 1.0 / x;
        x.sqrt(), in_f32::<T>(3.0), x.sqrt();
        x.mul_add(y, z), EXACT, reference::fma(x, y, z, size_of::<T>() == size_of::<f64>());
        x.abs(), EXACT, x.abs();
        x.copysign(y), EXACT, x.copysign(y);
        x.floor(), EXACT, x.floor();
        x.ceil(), EXACT, x.ceil();
        x.trunc(), EXACT, x.trunc();
        x.round(), EXACT, x.round();
        x.round_ties_even(), EXACT, x.round_ties_even();
        x.fdim(y), EXACT, if x <= y { 0.0 } else { x - y };
    }

    parts<T>(x, y, z, n) {
        x % y, EXACT, x % y;
        x.remainder(y), EXACT, reference::remquo(x, y).0;
        x.remquo(y).0, EXACT, reference::remquo(x, y).0;
        x.remquo(y).1.cast::<T>(), EXACT, reference::remquo(x, y).1.into();
        x.ldexp(n), EXACT, reference::ldexp(x, n);
        x.frexp().0, EXACT, reference::frexp(x).0;
        x.frexp().1.cast::<T>(), EXACT, reference::frexp(x).1.into();
        x.logb(), EXACT, reference::logb(x);
        x.ilogb().cast::<T>(), EXACT, if x.is_nan() { i32::MAX } else { reference::logb(x) as i32 }.into();
        x.modf().0, EXACT, if x.is_infinite() { 0.0f64.copysign(x) } else { x % 1.0 };
        x.modf().1, EXACT, x.trunc();
        x.fract_floor(), EXACT, match x {
            _ if x.is_nan() => x,
            _ if reference::is_ordinary(x) => (x - x.floor()).min(1.0 - T::EPSILON.cast::<f64>() / 2.0),
            _ => 0.0f64.copysign(x),
        };
        x.nextafter(y), EXACT, next_after::<T>(x, y);
    }

    // Adding zero hides which of two zeros is chosen, as the specification leaves that open.
    common<T>(x, y, z, n) {
        x.min(y) + T::ZERO, EXACT, x.min(y) + 0.0;
        x.max(y) + T::ZERO, EXACT, x.max(y) + 0.0;
        x.minmag(y) + T::ZERO, EXACT, reference::by_magnitude(x, y, f64::min) + 0.0;
        x.maxmag(y) + T::ZERO, EXACT, reference::by_magnitude(x, y, f64::max) + 0.0;
        x.clamp(-T::ONE, y.max(T::ONE)), EXACT, x.clamp(-1.0, y.max(1.0));
        x.sign(), EXACT, if x.is_nan() { 0.0 } else if x == 0.0 { x } else { x.signum() };
        x.step(y), EXACT, if x < y { 0.0 } else { 1.0 };
        x.to_degrees(), 2.0, x.to_degrees();
        x.to_radians(), 2.0, x.to_radians();
        x.mix(y, z), EXACT, x + rounded::<T>(rounded::<T>(y - x) * z);
        x.smoothstep(T::ZERO, T::ONE), 4.0, if x > 0.0 { x.min(1.0).powi(2) * (3.0 - 2.0 * x.min(1.0)) } else { 0.0 };
        T::NAN, EXACT, f64::NAN;
    }

    exponentials<T>(x, y, z, n) {
        x.exp(), ulps::<T>(3), f_exp(x);
        x.exp2(), ulps::<T>(3), f_exp2(x);
        x.exp10(), ulps::<T>(3), f_exp10(x);
        x.exp_m1(), ulps::<T>(3), f_expm1(x);
        x.ln(), ulps::<T>(3), f_log(x);
        x.log2(), ulps::<T>(3), f_log2(x);
        x.log10(), ulps::<T>(3), f_log10(x);
        x.ln_1p(), ulps::<T>(2), f_log1p(x);
    }

    powers<T>(x, y, z, n) {
        x.rsqrt(), ulps::<T>(2), f_rsqrt(x);
        x.cbrt(), ulps::<T>(2), f_cbrt(x);
        x.hypot(y), ulps::<T>(4), f_hypot(x, y);
        x.powf(y), ulps::<T>(16), f_pow(x, y);
        x.pown(n), ulps::<T>(16), f_pow(x, n.into());
        x.powr(y), ulps::<T>(16), reference::powr(x, y);
        x.rootn(n), ulps::<T>(16), reference::rootn(x, n);
    }

    circular<T>(x, y, z, n) {
        x.sin(), ulps::<T>(4), f_sin(x);
        x.cos(), ulps::<T>(4), f_cos(x);
        x.sin_cos().0, ulps::<T>(4), f_sin(x);
        x.sin_cos().1, ulps::<T>(4), f_cos(x);
        x.tan(), ulps::<T>(5), f_tan(x);
        x.asin(), ulps::<T>(4), f_asin(x);
        x.acos(), ulps::<T>(4), f_acos(x);
        x.atan(), ulps::<T>(5), f_atan(x);
        x.atan2(y), ulps::<T>(6), f_atan2(x, y);
    }

    half_turns<T>(x, y, z, n) {
        x.sinpi(), ulps::<T>(4), f_sinpi(x);
        x.cospi(), ulps::<T>(4), f_cospi(x);
        x.tanpi(), ulps::<T>(6), f_tanpi(x);
        x.asinpi(), ulps::<T>(5), f_asinpi(x);
        x.acospi(), ulps::<T>(5), f_acospi(x);
        x.atanpi(), ulps::<T>(5), f_atanpi(x);
        x.atan2pi(y), ulps::<T>(6), f_atan2pi(x, y);
    }

    hyperbolic<T>(x, y, z, n) {
        x.sinh(), ulps::<T>(4), f_sinh(x);
        x.cosh(), ulps::<T>(4), f_cosh(x);
        x.tanh(), ulps::<T>(5), f_tanh(x);
        x.asinh(), ulps::<T>(4), f_asinh(x);
        x.acosh(), ulps::<T>(4), f_acosh(x);
        x.atanh(), ulps::<T>(5), f_atanh(x);
    }

    special<T>(x, y, z, n) {
        x.erf(), ulps::<T>(16), f_erf(x);
        x.erfc(), ulps::<T>(16), f_erfc(x);
        x.tgamma(), ulps::<T>(16), f_tgamma(x);
        x.lgamma(), UNBOUNDED, reference::lgamma(x);
        // Past its zeros it can be held to the bound of `tgamma`.
        x.max(3u8.cast::<T>()).lgamma_r().0, ulps::<T>(16), reference::lgamma(x.max(3.0));
        x.lgamma_r().1.cast::<T>(), EXACT, match x {
            ..=0.0 if x == x.floor() => 0.0,
            ..0.0 => f_sinpi(x).signum(),
            _ => 1.0,
        };
    }
}

/// By halving a step until no less would move `x`.
fn next_after<T: Float>(x: f64, toward: f64) -> f64 {
    if x == toward || x.is_nan() || toward.is_nan() {
        return if x.is_nan() { x } else { toward };
    }
    if x.is_infinite() {
        return T::MAX.cast::<f64>().copysign(x);
    }
    let mut step = (x.abs() * T::EPSILON.cast::<f64>()).max(least_subnormal::<T>().cast());
    step = reference::ldexp(1.0, reference::exponent(step)).copysign(toward - x);
    if rounded::<T>(x + step / 2.0) - x == step / 2.0 && step / 2.0 != 0.0 {
        step /= 2.0;
    }
    if x + step == 0.0 { 0.0f64.copysign(x) } else { x + step }
}

/// The specification gives `native::` no bound. This is that of `half_precision::`, on operands where any device has it.
#[test]
fn native_forms_are_close_and_end_with_their_call() -> Result<()> {
    const HALF_PRECISION: f64 = 8192.0;
    let operands = Vec::from_iter((0..256).map(|step| 0.25 + step as f32 / 512.0));
    let inputs = Buffer::from_slice(&operands);
    let outputs = Buffer::<[f32; 14]>::new(operands.len())?;
    let precise = Buffer::<f32>::new(operands.len())?;
    let functions = kernel!(|i: usize| {
        let x = inputs[i];
        outputs[i] = native_math(|| {
            let [exp, exp2, exp10] = [x.exp(), x.exp2(), x.exp10()];
            let [ln, log2, log10] = [x.ln(), x.log2(), x.log10()];
            [
                x.sin(),
                x.cos(),
                x.tan(),
                exp,
                exp2,
                exp10,
                ln,
                log2,
                log10,
                x.sqrt(),
                x.rsqrt(),
                x.recip(),
                3.0 / x,
                x.powr(2.5),
            ]
        });
        precise[i] = x.sin();
    });
    let queue = Queue::new()?;
    let compiled = queue.compile(operands.len(), functions)?;
    for name in "sin cos tan exp exp2 exp10 log log2 log10 sqrt rsqrt divide powr".split(' ') {
        assert!(compiled.source().contains(&format!("native_{name}(")), "{name} in {}", compiled.source());
    }
    assert!(compiled.source().contains(" sin("), "{}", compiled.source());

    queue.parallel_for(operands.len(), functions)?;
    for ((x, results), precise) in operands.into_iter().map(f64::from).zip(outputs.to_vec()?).zip(precise.to_vec()?) {
        let functions = [f_sin, f_cos, f_tan, f_exp, f_exp2, f_exp10, f_log, f_log2, f_log10, f64::sqrt, f_rsqrt];
        let exact = functions.map(|function| function(x)).into_iter().chain([1.0 / x, 3.0 / x, f_pow(x, 2.5)]);
        for (column, (result, exact)) in results.into_iter().zip(exact).enumerate() {
            assert!(error(result, exact) <= HALF_PRECISION, "function {column} of {x} is {result}, not {exact}");
        }
        assert!(error(precise, f_sin(x)) <= 4.0, "the sine of {x} is not {precise}");
    }
    Ok(())
}
