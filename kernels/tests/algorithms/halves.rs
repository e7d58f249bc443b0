//! Every algorithm on `f16` and `bf16`. Sums are of small integers, which both hold exactly.

use sycl_rs::prelude::*;
use sycl_rs::{Result, bf16, f16};
use sycl_rs_kernels::*;

const LEN: usize = 5003;

fn buffer_of<T: Float>(values: impl IntoIterator<Item = i32>) -> Buffer<T> {
    values.into_iter().map(i32::cast).collect()
}

fn integers<T: Float, const D: usize>(buffer: &Buffer<T, D>) -> Result<Vec<i32>> {
    Ok(buffer.to_vec()?.into_iter().map(T::cast).collect())
}

fn check_sequences<T: Float + SortKey>() -> Result<()> {
    let queue = Queue::new()?;
    // Any of them add up to less than 256.
    let mut values = Vec::from_iter((0..LEN as i32).map(|at| if at % 100 == 7 { at / 100 % 5 - 2 } else { 0 }));
    let input = buffer_of::<T>(values.clone());
    let output = Buffer::new(LEN)?;
    let results = Buffer::new(2)?;
    let indices = Buffer::new(3)?;
    reduce(&queue, &input, Minimum, results.window(..1))?;
    dot(&queue, &input, &input, results.window(1..))?;
    assert_eq!(integers(&results)?, [-2, 100]);

    argmin(&queue, &input, indices.window(..1))?;
    argmax(&queue, &input, indices.window(1..2))?;
    select(&queue, &input, function!(|x: T| x > T::ZERO), &output, indices.window(2..))?;
    assert_eq!((indices.to_vec()?, &integers(&output)?[..3]), (vec![7, 407, 20], &[1, 2, 1][..]));

    inclusive_scan(&queue, &input, Plus, &output)?;
    assert_eq!(integers(&output)?, Vec::from_iter((1..=LEN).map(|end| values[..end].iter().sum::<i32>())));

    axpy(&queue, T::ONE, &input, &input)?;
    sort(&queue, &input)?;
    values.sort();
    assert_eq!(integers(&input)?, Vec::from_iter(values.iter().map(|value| 2 * value)));
    Ok(())
}

#[test]
fn sequences() -> Result<()> {
    check_sequences::<f16>()?;
    check_sequences::<bf16>()
}

fn check_product<T: Float>() -> Result<()> {
    const SIDE: usize = 20;
    let queue = Queue::new()?;
    let values = Vec::from_iter((0..(SIDE * SIDE) as i32).map(|at| at % 7 - 3));
    let a = buffer_of::<T>(values.clone()).reshape([SIDE; 2])?;
    let turned = Buffer::new([SIDE; 2])?;
    let product = Buffer::new([SIDE; 2])?;
    transpose(&queue, &a, &turned)?;
    gemm(&queue, T::ONE, &a, &turned, T::ZERO, &product)?;
    let expected = |at: usize| (0..SIDE).map(|z| values[at / SIDE * SIDE + z] * values[at % SIDE * SIDE + z]).sum();
    assert_eq!(integers(&product)?, (0..SIDE * SIDE).map(expected).collect::<Vec<i32>>());
    Ok(())
}

#[test]
fn matrices() -> Result<()> {
    check_product::<f16>()?;
    check_product::<bf16>()
}

fn check_samples<T: Float>(digits: u32) -> Result<()> {
    const BINS: usize = 3000;
    let queue = Queue::new()?;
    let words = Buffer::<u32>::new(LEN)?;
    let samples = Buffer::<T>::new(LEN)?;
    fill_random(&queue, 5, 3, &words)?;
    fill_random(&queue, 5, 3, &samples)?;
    let steps = Vec::from_iter(words.to_vec()?.into_iter().map(|word| word >> (32 - digits)));
    let expected = steps.iter().map(|&step| step as f32 / (1 << digits) as f32);
    assert!(samples.to_vec()?.into_iter().map(T::cast::<f32>).eq(expected));

    // Neither type can number so many bins.
    let counts = Buffer::<u32>::new(BINS)?;
    histogram(&queue, &samples, T::ZERO..T::ONE, &counts)?;
    let mut expected = vec![0; BINS];
    for step in steps {
        expected[(step as usize * BINS) >> digits] += 1;
    }
    assert_eq!(counts.to_vec()?, expected);
    Ok(())
}

#[test]
fn random_numbers_keep_their_high_digits_and_find_their_bins() -> Result<()> {
    check_samples::<f16>(f16::MANTISSA_DIGITS)?;
    check_samples::<bf16>(bf16::MANTISSA_DIGITS)
}
