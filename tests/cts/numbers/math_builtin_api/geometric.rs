//! The geometric functions, on lanes with so few digits that an `f64` holds their products and sums exactly.

use super::accuracy::error;
use crate::numbers::{for_each_float, is_accepted, needs};
use std::array::from_fn;
use sycl_rs::Result;
use sycl_rs::prelude::*;

const PAIRS: usize = 300;
const FAST: f64 = 8192.0;

/// The first is a pair of zeros. The square of most others is past the greatest `f16`.
fn pairs<T: Float + Lanes<N>, const N: usize>() -> Vec<[Vector<T, N>; 2]> {
    let mut random = fastrand::Rng::with_seed(N as u64);
    let mut all = vec![[Vector::default(); 2]];
    all.resize_with(PAIRS, || from_fn(|_| Vector::from_array(from_fn(|_| (8 * random.i32(-100..=100)).cast()))));
    all
}

fn lengths_of<T: Float + Lanes<N>, const N: usize>() -> Result<()> {
    let cases = pairs::<T, N>();
    let inputs = Buffer::from_slice(&cases);
    let lengths = Buffer::<[T; 4]>::new(PAIRS)?;
    let directions = Buffer::<[Vector<T, N>; 2]>::new(PAIRS)?;
    let launch = Queue::new()?.parallel_for(
        PAIRS,
        kernel!(|i| {
            let [a, b] = inputs[i];
            lengths[i] = [a.length(), a.distance(b), a.fast_length(), a.fast_distance(b)];
            directions[i] = [a.normalize(), a.fast_normalize()];
        }),
    );
    if !is_accepted(launch, needs::<T>()) {
        return Ok(());
    }
    // The specification's bounds grow with the lanes. A half is computed in `f32`.
    let lanes = N as f64;
    let bounds = [2.75 + lanes / 2.0, 2.5 + 2.0 * lanes, FAST, FAST, 2.0 + lanes, FAST];
    let [bounds @ .., normal, fast_normal] = if size_of::<T>() < size_of::<f32>() { [1.0; 6] } else { bounds };
    for ((pair, lengths), directions) in cases.into_iter().zip(lengths.to_vec()?).zip(directions.to_vec()?) {
        let [a, b] = pair.map(|vector| vector.to_array().map(T::cast::<f64>));
        let length = a.iter().map(|a| a * a).sum::<f64>().sqrt();
        let distance = a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt();
        for (at, exact) in [length, distance, length, distance].into_iter().enumerate() {
            assert!(error(lengths[at], exact) <= bounds[at], "{lengths:?} of {pair:?}");
        }
        for (lane, number) in a.into_iter().enumerate() {
            let exact = if length == 0.0 { 0.0 } else { number / length };
            assert!(error(directions[0][lane], exact) <= normal, "{directions:?} of {pair:?}");
            assert!(error(directions[1][lane], exact) <= fast_normal, "{directions:?} of {pair:?}");
        }
    }
    Ok(())
}

fn lengths<T: Float>() -> Result<()> {
    lengths_of::<T, 2>()?;
    lengths_of::<T, 3>()?;
    lengths_of::<T, 4>()
}

for_each_float!(lengths);

/// The lanes are small enough for even a `bf16` to be exact.
fn products<T: Float>() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(4);
    let cases: Vec<[[i32; 4]; 2]> = (0..PAIRS).map(|_| from_fn(|_| from_fn(|_| random.i32(-7..=7)))).collect();
    let inputs = Buffer::from_slice(&cases);
    let outputs = Buffer::<[[i32; 4]; 3]>::new(PAIRS)?;
    let launch = Queue::new()?.parallel_for(
        PAIRS,
        kernel!(|i| {
            let [a, b] = inputs[i].map(|lanes| Int4::from_array(lanes).cast::<T>());
            let [a3, b3] = [a, b].map(|vector| vector.swizzle([0, 1, 2]));
            let dots = [a.swizzle([0, 1]).dot(b.swizzle([0, 1])), a3.dot(b3), a.dot(b), T::ZERO];
            let results = [Vector::from_array(dots), a3.cross(b3).swizzle([0, 1, 2, 2]), a.cross(b)];
            outputs[i] = results.map(|vector| vector.cast::<i32>().to_array());
        }),
    );
    if !is_accepted(launch, needs::<T>()) {
        return Ok(());
    }
    for ([a, b], results) in cases.into_iter().zip(outputs.to_vec()?) {
        let dot = |lanes| (0..lanes).map(|lane| a[lane] * b[lane]).sum();
        let [x, y, z] = [(1, 2), (2, 0), (0, 1)].map(|(p, q)| a[p] * b[q] - a[q] * b[p]);
        assert_eq!(results, [[dot(2), dot(3), dot(4), 0], [x, y, z, z], [x, y, z, 0]], "{a:?} and {b:?}");
    }
    Ok(())
}

for_each_float!(products);
