//! Holds the maths functions to the error that the OpenCL C specification allows in its full profile.
//!
//! The reference is `pxfm`, which computes in extended precision and rounds once to `f64`.

use pxfm::*;
use sycl_rs_random_generator::Number;

/// The result, and the error allowed in units in the last place.
fn reference(method: &str, x: f64, y: f64) -> (f64, f64) {
    match method {
        "cbrt" => (f_cbrt(x), 2.0),
        "rsqrt" => (f_rsqrt(x), 2.0),
        "exp" => (f_exp(x), 3.0),
        "exp2" => (f_exp2(x), 3.0),
        "exp10" => (f_exp10(x), 3.0),
        "exp_m1" => (f_expm1(x), 3.0),
        "ln" => (f_log(x), 3.0),
        "ln_1p" => (f_log1p(x), 2.0),
        "log2" => (f_log2(x), 3.0),
        "log10" => (f_log10(x), 3.0),
        // In std too this is a quotient of logarithms. Each has 3 units, which can be 6 of the quotient's.
        "log" => (f_log(x) / f_log(y), 13.0),
        "sin" | "sin_cos().0" => (f_sin(x), 4.0),
        "cos" | "sin_cos().1" => (f_cos(x), 4.0),
        "tan" => (f_tan(x), 5.0),
        "asin" => (f_asin(x), 4.0),
        "acos" => (f_acos(x), 4.0),
        "atan" => (f_atan(x), 5.0),
        "atan2" => (f_atan2(x, y), 6.0),
        "sinpi" => (f_sinpi(x), 4.0),
        "cospi" => (f_cospi(x), 4.0),
        "tanpi" => (f_tanpi(x), 6.0),
        "asinpi" => (f_asinpi(x), 5.0),
        "acospi" => (f_acospi(x), 5.0),
        "atanpi" => (f_atanpi(x), 5.0),
        "atan2pi" => (f_atan2pi(x, y), 6.0),
        "sinh" => (f_sinh(x), 4.0),
        "cosh" => (f_cosh(x), 4.0),
        "tanh" => (f_tanh(x), 5.0),
        "asinh" => (f_asinh(x), 4.0),
        "acosh" => (f_acosh(x), 4.0),
        "atanh" => (f_atanh(x), 5.0),
        "hypot" => (f_hypot(x, y), 4.0),
        "powf" | "powi" | "pown" => (f_pow(x, y), 16.0),
        "erf" => (f_erf(x), 16.0),
        "erfc" => (f_erfc(x), 16.0),
        "tgamma" => (f_tgamma(x), 16.0),
        // The specification gives no bound, so only a wrong NaN differs.
        "lgamma" => (f_lgamma(x), f64::INFINITY),
        _ => panic!("no reference for `{method}`"),
    }
}

/// Operands and result are bits of `number`.
pub(crate) fn check(method: &str, number: Number, operands: [u64; 2], result: u64) -> Result<(), String> {
    let real =
        |bits: u64| if number == Number::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
    let ((exact, allowed), got) = (reference(method, real(operands[0]), real(operands[1])), real(result));
    // Neighbouring floats have neighbouring ranks, and infinity follows the greatest.
    let rank = |value: f64| {
        let size = if number == Number::F32 { (value as f32).abs().to_bits().into() } else { value.abs().to_bits() };
        if value.is_sign_negative() { -i128::from(size) } else { i128::from(size) }
    };
    let error = (rank(exact) - rank(got)).abs() as f64;
    // The specification fixes the sign of a zero at these operands. Elsewhere a zero is an underflow, and has only a bound.
    let is_special = [0.0, 1.0, f64::INFINITY].contains(&real(operands[0]).abs());
    let has_wrong_zero = is_special && exact == 0.0 && got == 0.0 && exact.is_sign_negative() != got.is_sign_negative();
    if exact.is_nan() == got.is_nan() && (exact.is_nan() || error <= allowed && !has_wrong_zero) {
        return Ok(());
    }
    Err(format!("`{method}` is {error} ULPs from {exact:?}, and may be {allowed}"))
}
