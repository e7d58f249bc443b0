//! The methods of `f32` and `f64`.

use super::integer;
use crate::ir::{Intrinsic, Primitive, ValueId};
use crate::lower::value::Value;
use crate::lower::{Emitter, Lowered};
use std::f64::consts::PI;

/// The intrinsic that a method means.
fn intrinsic_of(name: &str) -> Option<Intrinsic> {
    Some(match name {
        "abs" => Intrinsic::Fabs,
        "round_ties_even" => Intrinsic::Rint,
        "mul_add" => Intrinsic::Fma,
        "powf" => Intrinsic::Pow,
        "ln" => Intrinsic::Log,
        "exp_m1" => Intrinsic::Expm1,
        "ln_1p" => Intrinsic::Log1p,
        "floor" => Intrinsic::Floor,
        "ceil" => Intrinsic::Ceil,
        "round" => Intrinsic::Round,
        "trunc" => Intrinsic::Trunc,
        "copysign" => Intrinsic::Copysign,
        "sqrt" => Intrinsic::Sqrt,
        "cbrt" => Intrinsic::Cbrt,
        "hypot" => Intrinsic::Hypot,
        "exp" => Intrinsic::Exp,
        "exp2" => Intrinsic::Exp2,
        "exp10" => Intrinsic::Exp10,
        "log2" => Intrinsic::Log2,
        "log10" => Intrinsic::Log10,
        "sin" => Intrinsic::Sin,
        "cos" => Intrinsic::Cos,
        "tan" => Intrinsic::Tan,
        "asin" => Intrinsic::Asin,
        "acos" => Intrinsic::Acos,
        "atan" => Intrinsic::Atan,
        "atan2" => Intrinsic::Atan2,
        "sinh" => Intrinsic::Sinh,
        "cosh" => Intrinsic::Cosh,
        "tanh" => Intrinsic::Tanh,
        "asinh" => Intrinsic::Asinh,
        "acosh" => Intrinsic::Acosh,
        "atanh" => Intrinsic::Atanh,
        "rsqrt" => Intrinsic::Rsqrt,
        "erf" => Intrinsic::Erf,
        "erfc" => Intrinsic::Erfc,
        "tgamma" => Intrinsic::Tgamma,
        "lgamma" => Intrinsic::Lgamma,
        "fdim" => Intrinsic::Fdim,
        "remainder" => Intrinsic::Remainder,
        "nextafter" => Intrinsic::Nextafter,
        "ldexp" => Intrinsic::Ldexp,
        _ => return None,
    })
}

pub(super) fn float_method(emitter: &Emitter<'_>, name: &'static str, arguments: &[ValueId]) -> Lowered<Value> {
    let ir = emitter.ir;
    if let Some(function) = intrinsic_of(name) {
        return Ok(ir.call(function, arguments).into());
    }
    let x = arguments[0];
    let ty = ir.ty(x);
    let real = |number| ir.real(ty, number);
    let (zero, one) = (real(0.0), real(1.0));
    let abs = |value| ir.call(Intrinsic::Fabs, &[value]);
    let is_negative = || ir.lt(ir.bits(x, ty.signed()), ir.number(ty.signed(), 0));
    let is_finite = || ir.lt(abs(x), real(f64::INFINITY));
    let is_nan = || ir.ne(x, x);
    let (least_normal, greatest) = match ty {
        Primitive::F32 => (f32::MIN_POSITIVE.into(), f32::MAX.into()),
        _ => (f64::MIN_POSITIVE, f64::MAX),
    };
    Ok(Value::Scalar(match (name, &arguments[1..]) {
        ("to_bits", _) => ir.bits(x, ty.unsigned()),
        ("is_nan", _) => is_nan(),
        ("is_infinite", _) => ir.eq(abs(x), real(f64::INFINITY)),
        ("is_finite", _) => is_finite(),
        ("is_normal", _) => ir.and(ir.ge(abs(x), real(least_normal)), is_finite()),
        ("is_subnormal", _) => ir.and(ir.lt(abs(x), real(least_normal)), ir.ne(x, zero)),
        ("is_sign_negative", _) => is_negative(),
        ("is_sign_positive", _) => ir.not(is_negative()),
        ("signum", _) => ir.select(is_nan(), x, ir.call(Intrinsic::Copysign, &[one, x])),
        ("fract", _) => ir.sub(x, ir.call(Intrinsic::Trunc, &[x])),
        ("recip", _) => ir.div(one, x),
        ("to_degrees", _) => ir.mul(x, real(180.0 / PI)),
        ("to_radians", _) => ir.mul(x, real(if ty == Primitive::F32 { 1f32.to_radians().into() } else { PI / 180.0 })),
        ("next_up", _) => ir.call(Intrinsic::Nextafter, &[x, real(f64::INFINITY)]),
        ("next_down", _) => ir.call(Intrinsic::Nextafter, &[x, real(f64::NEG_INFINITY)]),
        ("sin_cos", _) => {
            return Ok(Value::tuple([Intrinsic::Sin, Intrinsic::Cos].map(|function| ir.call(function, &[x]).into())));
        }
        ("frexp", _) => {
            // OpenCL's own takes a pointer, which the IR lacks.
            let is_split = ir.and(is_finite(), ir.ne(x, zero));
            let exponent = ir.select(is_split, ir.add(ir.call(Intrinsic::Logb, &[x]), one), zero);
            let exponent = ir.cast(exponent, Primitive::I32);
            let fraction = ir.call(Intrinsic::Ldexp, &[x, ir.negate(exponent)]);
            return Ok(Value::tuple([fraction, exponent].map(Value::from)));
        }
        ("log", &[base]) => ir.div(ir.call(Intrinsic::Log, &[x]), ir.call(Intrinsic::Log, &[base])),
        ("powi", &[exponent]) => {
            let is_inverse = ir.lt(exponent, ir.like(exponent, 0));
            let (power, _) = integer::power(
                emitter,
                x,
                ir.cast(ir.select(is_inverse, ir.negate(exponent), exponent), Primitive::U32),
            )?;
            ir.select(is_inverse, ir.div(one, power), power)
        }
        ("rem_euclid", &[y]) => {
            let rest = ir.call(Intrinsic::Fmod, &[x, y]);
            ir.select(ir.lt(rest, zero), ir.add(rest, abs(y)), rest)
        }
        ("div_euclid", &[y]) => {
            let quotient = ir.call(Intrinsic::Trunc, &[ir.div(x, y)]);
            let adjusted = ir.select(ir.gt(y, zero), ir.sub(quotient, one), ir.add(quotient, one));
            ir.select(ir.lt(ir.call(Intrinsic::Fmod, &[x, y]), zero), adjusted, quotient)
        }
        ("midpoint", &[y]) => {
            let half = |value| ir.mul(value, real(0.5));
            let sum = ir.add(x, y);
            ir.select(ir.le(abs(sum), real(greatest)), half(sum), ir.add(half(x), half(y)))
        }
        ("mix", &[y, share]) => ir.add(x, ir.mul(ir.sub(y, x), share)),
        ("step", &[edge]) => ir.select(ir.lt(x, edge), zero, one),
        ("smoothstep", &[low, high]) => {
            let t = ir.min(ir.max(ir.div(ir.sub(x, low), ir.sub(high, low)), zero), one);
            ir.mul(ir.mul(t, t), ir.sub(real(3.0), ir.mul(real(2.0), t)))
        }
        _ => return emitter.unknown(name),
    }))
}
