//! The functions on vectors and on arrays, which stand for `marray`s: each lane gets the function of numbers.

use super::accuracy::error;
use crate::numbers::{for_each_float, is_accepted, needs};
use pxfm::*;
use std::array::from_fn;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// The widest of these functions' bounds.
const ULPS: f64 = 16.0;

fn check<T: Float + Lanes<N>, const N: usize>() -> Result<()> {
    let left: [f64; N] = from_fn(|lane| 0.375 + lane as f64 / 4.0);
    let right: [f64; N] = from_fn(|lane| 2.5 - lane as f64 / 2.0);
    let [a, b] = [left, right].map(|lanes| Vector::<T, N>::from_array(lanes.map(f64::cast)));
    let results = Buffer::<[[T; N]; 8]>::new(1)?;
    let launch = Queue::new()?.single_task(kernel!(|| {
        let vectors = [a.exp(), b.sin(), a.powf(b), a.mul_add(b, a), b.map(|x| x.sinpi())];
        let [exp, sin, power, fused, sinpi] = vectors.map(|vector| vector.to_array());
        let angles: [T; N] = from_fn(|lane| a[lane].atan2pi(b[lane]));
        let greater: [T; N] = from_fn(|lane| a[lane].maxmag(b[lane]));
        results[0] = [exp, sin, power, fused, sinpi, angles, greater, a.to_array().map(|x| x.rootn(3))];
    }));
    if !is_accepted(launch, needs::<T>()) {
        return Ok(());
    }
    let results = results.to_vec()?[0];
    for (lane, (x, y)) in left.into_iter().zip(right).enumerate() {
        let greater = if x > y.abs() { x } else { y };
        let exact = [f_exp(x), f_sin(y), f_pow(x, y), x * y + x, f_sinpi(y), f_atan2pi(x, y), greater, f_cbrt(x)];
        for (function, (lanes, exact)) in results.into_iter().zip(exact).enumerate() {
            assert!(error(lanes[lane], exact) <= ULPS, "function {function} of {x} and {y} is not {}", lanes[lane]);
        }
    }
    Ok(())
}

fn lanes<T: Float>() -> Result<()> {
    check::<T, 3>()?;
    check::<T, 8>()
}

for_each_float!(lanes);
