//! Kernels that name an `f64` but compute in `f32`, and so run on every device.

use std::f64::consts::{E, PI};
use std::hint::black_box;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Like `assert_like_rust`, by bits, and the program has no `double`.
macro_rules! assert_single {
    ($count:expr, |$id:ident| -> [f32; $length:literal] $body:block) => {{
        let queue = Queue::new()?;
        let results = Buffer::<[f32; $length]>::new($count)?;
        let kernel = kernel!(|$id: usize| results[$id] = $body);
        let compiled = queue.compile($count, kernel)?;
        assert!(!compiled.source().contains("cl_khr_fp64"), "{}", compiled.source());
        queue.parallel_for($count, kernel)?;
        for ($id, got) in results.to_vec()?.into_iter().enumerate() {
            let wanted: [f32; $length] = $body;
            assert_eq!(got.map(f32::to_bits), wanted.map(f32::to_bits), "{got:?} is not {wanted:?}");
        }
    }};
}

const GRAVITY: f64 = 9.806_65;
const STEPS: usize = 7;
/// Rounded to `f64` it lies halfway between two `f32`s.
const ROUNDED_TWICE: u64 = (1 << 60) + (1 << 36) + 1;

#[device]
fn circumference(radius: f64) -> f64 {
    2.0 * PI * radius
}

#[device]
fn half<T: Float>() -> T {
    0.5f64.cast::<T>()
}

#[test]
fn arithmetic_on_constants_has_rusts_value() -> Result<()> {
    assert_single!(2, |i| -> [f32; 14] {
        let share = 0.1;
        [
            PI as f32 * i as f32,
            share as f32,
            (2.0 * PI) as f32,
            (1.0 / 3.0) as f32,
            (-GRAVITY / STEPS as f64 - share) as f32,
            circumference(0.3) as f32,
            half::<f32>(),
            (1e300 * 1e-299) as f32,
            1e300f64 as f32,
            (0.1 + 0.2 - 0.3) as f32,
            -0.0f64 as f32,
            ROUNDED_TWICE as f64 as f32,
            f64::from_bits(PI.to_bits() + (1 << 40)) as f32,
            if PI > E { 1.0 } else { 2.0 },
        ]
    });
    assert_like_rust!(1, |_i| -> [i32; 5] {
        [(PI * 1e3) as i32, -1e30f64 as i32, (-PI).sqrt() as i32, 300.7f64 as u8 as i32, -0.9f64 as u32 as i32]
    });
    Ok(())
}

#[test]
fn methods_of_constants_have_rusts_value() -> Result<()> {
    assert_single!(1, |_i| -> [f32; 10] {
        [
            2f64.sqrt() as f32,
            (1.0 / (2.0 * PI).sqrt()) as f32,
            30f64.to_radians().sin() as f32,
            1.1f64.powi(-13) as f32,
            E.powf(0.3).ln_1p() as f32,
            (GRAVITY % 0.7).max(0.001).clamp(0.0, 1.0) as f32,
            GRAVITY.rem_euclid(-2.0).fract() as f32,
            2f64.log(10.0) as f32,
            PI.atan2(-E).abs().recip() as f32,
            (Double2::new(3.0, 0.1).length() * 0.1) as f32,
        ]
    });
    Ok(())
}

#[test]
fn what_is_only_handed_on_is_rounded_at_its_source() -> Result<()> {
    const SHORT: [f64; 3] = [0.1, 0.2, 1e-50];
    const LONG: [f64; 40] = {
        let mut table = [0.0; 40];
        let mut at = 0;
        while at < table.len() {
            table[at] = at as f64 / 7.0;
            at += 1;
        }
        table
    };
    let step = black_box(0.01);
    let weights = black_box([0.3, -1e200, 0.7]);
    assert_single!(3, |i| -> [f32; 7] {
        let mut chosen = 0.1;
        if i == 1 {
            chosen = -step;
        }
        let matched = match i {
            0 => PI,
            _ => i as u32 as f64,
        };
        let widened = (i as f32 / 4.0) as f64;
        [step, weights[i], SHORT[i], LONG[13 * i], chosen, matched, widened].map(|double| double as f32)
    });
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Sample {
    level: f32,
    time: f64,
    place: Double2,
    count: u32,
}

#[test]
fn a_field_that_is_not_touched_needs_nothing() -> Result<()> {
    let sample = Sample { level: 1.5, time: PI, place: Double2::new(E, 0.1), count: 3 };
    let samples = Buffer::from(vec![sample; 2]);
    let queue = Queue::new()?;
    let scale = kernel!(|i: usize| samples[i].level *= samples[i].count as f32);
    assert!(!queue.compile(2, scale)?.source().contains("cl_khr_fp64"));
    queue.parallel_for(2, scale)?;
    assert_eq!(samples.to_vec()?, [Sample { level: 4.5, ..sample }; 2]);
    Ok(())
}

/// Each would give another value if its operand were rounded to `f32` first.
#[test]
fn what_needs_the_precision_keeps_it() -> Result<()> {
    let (queue, out) = (Queue::new()?, Buffer::<f32>::new(1)?);
    let (near_one, large, odd) = black_box((1.0 + 1e-12, ROUNDED_TWICE, 16_777_217.0f64));
    let check = |launch, wanted: f32| {
        if super::is_accepted(launch, &[Aspect::Fp64]) {
            assert_eq!(out.to_vec().unwrap(), [wanted]);
        }
    };
    check(queue.single_task(kernel!(|| out[0] = (near_one - 1.0) as f32)), (near_one - 1.0) as f32);
    check(queue.single_task(kernel!(|| out[0] = if near_one > 1.0 { 1.0 } else { 2.0 })), 1.0);
    check(queue.single_task(kernel!(|| out[0] = large as f64 as f32)), large as f64 as f32);
    check(queue.single_task(kernel!(|| out[0] = (odd as u32 % 2) as f32)), 1.0);
    Ok(())
}
