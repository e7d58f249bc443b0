//! The algorithms on matrices.

use super::{Trial, assert_same};
use crate::{gemm, transpose};
use fastrand::Rng;
use sycl_rs::Result;
use sycl_rs::prelude::*;

pub fn transpositions(trial: &mut Trial) -> Result<()> {
    let mut shapes = vec![[0, 5], [1, 1], [3, 101], [67, 131]];
    if !trial.is_simulated {
        shapes
            .extend([[64, 128], [1009, 1]].into_iter().chain(trial.vec(4, |rng| [rng.usize(..200), rng.usize(..200)])));
    }
    for [rows, columns] in shapes {
        let (values, output) = (trial.vec(rows * columns, |rng| rng.u32(..)), Buffer::new([columns, rows])?);
        transpose(&trial.queue, &Buffer::from_slice(&values).reshape([rows, columns])?, &output)?;
        assert_same(&output, &Vec::from_iter((0..values.len()).map(|at| values[at % rows * columns + at / rows])));
    }
    Ok(())
}

/// Compares with sums in `f64`. What must not be read is NaN.
fn product<T: Float>(
    trial: &mut Trial,
    [m, n, k]: [usize; 3],
    [alpha, beta]: [f64; 2],
    element: fn(&mut Rng) -> f32,
    tolerance: f64,
) -> Result<()> {
    let [a, b, c] = [m * k, k * n, m * n].map(|len| trial.vec(len, |rng| f64::from(element(rng))));
    let upload = |values: &[f64], factor: f64, shape: [usize; 2]| {
        Buffer::from_iter(values.iter().map(|&x| if factor == 0.0 { f64::NAN } else { x }.cast::<T>())).reshape(shape)
    };
    let (left, right, result) = (upload(&a, alpha, [m, k])?, upload(&b, alpha, [k, n])?, upload(&c, beta, [m, n])?);
    gemm(&trial.queue, alpha.cast(), &left, &right, beta.cast(), &result)?;
    for (at, got) in result.to_vec()?.into_iter().enumerate() {
        let expected = alpha * (0..k).map(|z| a[at / n * k + z] * b[z * n + at % n]).sum::<f64>() + beta * c[at];
        assert!((got.cast::<f64>() - expected).abs() <= tolerance, "{at} of {:?} is {got}, not {expected}", [m, n, k]);
    }
    Ok(())
}

/// Small whole numbers, whose sums are exact in any order.
pub fn products(trial: &mut Trial) -> Result<()> {
    let whole = |rng: &mut Rng| rng.i8(-9..9).into();
    let mut cases = vec![
        ([0, 3, 2], [1.0, 0.0]),
        ([3, 2, 0], [1.0, 2.0]),
        ([2, 3, 4], [0.0, 0.0]),
        ([2, 3, 4], [0.0, -1.0]),
        ([5, 19, 11], [2.0, -3.0]),
        ([7, 12, 20], [1.0, 0.0]),
        ([3, 132, 4], [1.0, 0.0]),
        ([2, 388, 4], [1.0, 0.0]),
    ];
    if !trial.is_simulated {
        cases.extend([([1, 1, 1], [1.0, 0.0]), ([131, 132, 12], [-1.0, 1.0]), ([3, 37, 263], [1.0, 0.0])]);
        cases.extend(trial.vec(2, |rng| ([rng.usize(..140), rng.usize(..140), rng.usize(..20)], [0.5, 2.0])));
        if trial.queue.device().has(Aspect::Gpu) {
            cases.extend([([2049, 2052, 36], [1.0, 1.0]), ([2053, 2063, 19], [2.0, 0.0])]);
        }
    }
    for (sides, factors) in cases {
        product::<f32>(trial, sides, factors, whole, 0.0)?;
        if !trial.is_simulated && trial.has_f64() {
            product::<f64>(trial, sides, factors, whole, 0.0)?;
        }
    }
    Ok(())
}

/// The sums keep the element's full precision.
pub fn rounded_products(trial: &mut Trial) -> Result<()> {
    product::<f32>(trial, [5, 19, 31], [0.3, 0.7], Rng::f32, 1e-5)?;
    let doubles = product::<f64>(trial, [5, 19, 31], [0.3, 0.7], Rng::f32, 1e-13);
    trial.needing_f64(doubles).map(drop)
}
