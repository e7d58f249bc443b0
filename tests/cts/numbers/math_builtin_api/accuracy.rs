//! The operands that the functions of floats are given, and how a result's error is measured.

use crate::numbers::is_same;
use std::f64::consts::{E, FRAC_PI_2, PI};
use sycl_rs::prelude::*;

const SEEDED_OPERANDS: usize = 4000;

#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Operands<T> {
    pub x: T,
    pub y: T,
    pub z: T,
    pub n: i32,
}

/// The nearest `T`.
pub fn rounded<T: Float>(number: f64) -> f64 {
    number.cast::<T>().cast()
}

pub fn least_subnormal<T: Float>() -> T {
    T::ZERO.next_up()
}

pub fn least_normal<T: Float>() -> T {
    least_subnormal::<T>() / T::EPSILON
}

/// Each pair of special values, and then seeded ones of every scale.
pub fn operands<T: Float>() -> Vec<Operands<T>> {
    let mut specials =
        [0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 10.0, 171.0, E, FRAC_PI_2, PI].map(f64::cast::<T>).to_vec();
    specials.extend([least_subnormal(), least_normal(), T::ONE.next_down(), T::ONE.next_up(), T::EPSILON.recip()]);
    specials.extend([T::MAX, T::INFINITY]);
    specials.extend(specials.clone().into_iter().map(|special| -special));
    specials.push(T::NAN);
    let integers = [0, 1, -1, 2, -2, 3, -3, 10, -127, 1075, (1 << 24) + 1, -(1 << 29) - 31, i32::MAX, i32::MIN];

    let mut random = fastrand::Rng::with_seed(20);
    let mut all = Vec::new();
    for &x in &specials {
        for (&y, &n) in specials.iter().zip(integers.iter().cycle()) {
            all.push(Operands { x, y, z: specials[random.usize(..specials.len())], n });
        }
    }
    for _ in 0..SEEDED_OPERANDS {
        let [x, y, z] = std::array::from_fn(|_| seeded(&mut random));
        all.push(Operands { x, y, z, n: random.i32(..) >> random.u32(20..30) });
    }
    all
}

fn seeded<T: Float>(random: &mut fastrand::Rng) -> T {
    let unit = 2.0 * random.f64() - 1.0;
    let exponents = least_subnormal::<T>().ilogb()..=T::MAX.ilogb() + 1;
    let number = match random.u8(..6) {
        0 => unit,
        1 => unit * 10.0,
        2 => unit * 200.0,
        3 => (unit * 40.0).round() / 4.0,
        4 => (1.0 + unit.ldexp(random.i32(T::EPSILON.ilogb()..0))).copysign(random.f64() - 0.5),
        _ => unit.ldexp(random.i32(exponents)),
    };
    number.cast()
}

/// In units in the last place of `exact`. It is 0 for the nearest `T`, and infinite for a wrong NaN.
pub fn error<T: Float>(result: T, exact: f64) -> f64 {
    let nearest = exact.cast::<T>();
    if result == nearest || result.is_nan() && exact.is_nan() {
        return 0.0;
    }
    if result.is_nan() || !exact.is_finite() {
        return f64::INFINITY;
    }
    // An infinity counts as the number after the greatest, and so does all that lies beyond.
    let greatest_exponent = T::MAX.ilogb();
    let exponent = exact.ilogb().clamp(least_normal::<T>().ilogb(), greatest_exponent);
    let beyond = 1.0.ldexp(greatest_exponent - exponent + 1);
    let scaled = |number: f64| number.ldexp(-exponent).clamp(-beyond, beyond);
    (scaled(result.cast()) - scaled(exact)).abs() / T::EPSILON.cast::<f64>()
}

/// What is wrong with the worst of a function's results, if any misses the bound.
pub fn judge<T: Float>(
    function: &str,
    bound: f64,
    cases: impl Iterator<Item = (Operands<T>, T)>,
    reference: impl Fn(Operands<f64>) -> f64,
) -> Option<String> {
    let mut worst = None;
    let mut worst_error = bound;
    let mut misses = 0;
    for (operands, result) in cases {
        let Operands { x, y, z, n } = operands;
        let exact = reference(Operands { x: x.cast(), y: y.cast(), z: z.cast(), n });
        // An inexact function's underflow has only a bound.
        let fixes_sign = bound == 0.0 || x.abs() <= T::ZERO || x.abs() == T::ONE || x.is_infinite();
        let has_wrong_zero = fixes_sign && exact == 0.0 && result == T::ZERO && !is_same(result, exact.cast());
        let error = if has_wrong_zero { f64::MAX } else { error(result, exact) };
        misses += usize::from(error > bound);
        if error > worst_error {
            worst_error = error;
            worst = Some(format!("{result:?} for {exact:?}, at {operands:?}"));
        }
    }
    worst.map(|case| format!("`{function}` misses {bound:?} ULPs {misses} times, by up to {worst_error:.1e}: {case}"))
}
