//! The rows over one long sequence. On a CPU, the peer is what a Rust user would write.

use crate::input::{random_float, random_floats};
use crate::measure::{Contender, Peer, Row, side};
use crate::{REPEATS, Result, expect, is_gpu, measure};
use rayon::prelude::*;
use sycl_rs::prelude::*;
use sycl_rs_kernels::{self as kernels, philox};

fn length(queue: &Queue) -> usize {
    if is_gpu(queue) { 1 << 28 } else { 1 << 25 }
}

fn on_cpu<'a>(queue: &Queue, name: &'static str, peer: impl Contender + 'a) -> Option<Peer<'a>> {
    (!is_gpu(queue)).then(|| (name, Box::new(peer) as _))
}

/// Numbers below 8, so that no sum of integers overflows.
fn small_numbers<T: Scalar>(len: usize) -> Vec<T> {
    (0..len).into_par_iter().map(|at| (8.0 * random_float(1, at)).cast()).collect()
}

fn is_close<T: Scalar>(got: T, exact: f64, tolerance: f64) -> bool {
    (got.cast::<f64>() - exact).abs() <= if T::ONE / 2.cast() == T::ZERO { 0.0 } else { tolerance * exact }
}

pub fn reduce<T: Scalar>(name: &str, queue: &Queue) -> Result<()> {
    let values = small_numbers::<T>(length(queue));
    let exact = values.par_iter().map(|value| value.cast::<f64>()).sum();
    let (input, sum) = (Buffer::from_slice(&values), Buffer::new(1)?);
    // Rayon adds millions of floats one after another, which costs it a few digits.
    let rayon = |sum: &mut T| {
        *sum = values.par_iter().sum();
        Ok(())
    };
    let peer = side(T::ZERO, rayon, |sum, _| expect(is_close(*sum, exact, 0.1)));
    let is_right = || Ok(is_close(sum.to_vec()?[0], exact, 1e-5));
    let work = (size_of_val(&values[..]), "GB/s");
    measure((name, queue), work, || kernels::reduce(queue, &input, Plus, &sum), is_right, on_cpu(queue, "rayon", peer))
}

pub fn scan<T: Scalar>(name: &str, queue: &Queue) -> Result<()> {
    let values = small_numbers::<T>(length(queue));
    let (input, sums) = (Buffer::from_slice(&values), Buffer::new(values.len())?);
    let are_sums = |sums: &[T], tolerance| {
        let mut exact = 0.0;
        sums.iter().zip(&values).all(|(&sum, value)| {
            exact += value.cast::<f64>();
            is_close(sum, exact, tolerance)
        })
    };
    let sequential = |sums: &mut Vec<T>| {
        let mut total = T::ZERO;
        for (sum, &value) in sums.iter_mut().zip(&values) {
            total += value;
            *sum = total;
        }
        Ok(())
    };
    let peer = side(vec![T::ZERO; values.len()], sequential, |sums, _| expect(are_sums(sums, 0.1)));
    let call = || kernels::inclusive_scan(queue, &input, Plus, &sums);
    let is_right = || Ok(are_sums(&sums.host_read()?, 1e-5));
    measure((name, queue), (2 * size_of_val(&values[..]), "GB/s"), call, is_right, on_cpu(queue, "sequential", peer))
}

fn random_keys(len: usize) -> Vec<u32> {
    (0..len).into_par_iter().map(|at| philox([at as u32, 0, 0, 0], [1, 2])[0]).collect()
}

pub fn sort(name: &str, queue: &Queue) -> Result<()> {
    measure_sort(name, queue, |keys| kernels::sort(queue, keys))
}

pub fn sort_by(name: &str, queue: &Queue) -> Result<()> {
    measure_sort(name, queue, |keys| kernels::sort_by(queue, keys, function!(|a: u32, b: u32| a.cmp(&b))))
}

/// Each run sorts fresh random keys, and its time includes getting the scratch memory.
fn measure_sort(name: &str, queue: &Queue, sort: impl Fn(&Buffer<u32>) -> sycl_rs::Result<Event>) -> Result<()> {
    let original = random_keys(length(queue));
    let mut expected = original.clone();
    expected.par_sort_unstable();
    let (unsorted, keys) = (Buffer::from_slice(&original), Buffer::new(original.len())?);
    let ours = side((), |()| Ok(sort(&keys)?.wait()?), |(), _| expect(*keys.host_read()? == expected));
    let rayon = |keys: &mut Vec<u32>| {
        keys.par_sort_unstable();
        Ok(())
    };
    let peer = side(Vec::new(), rayon, |keys, _| expect(keys.is_sorted())).prepared_by(|keys| {
        keys.clone_from(&original);
        Ok(())
    });
    let row = Row { name, unit: "Gkeys/s", repeats: 5, value: &|seconds| original.len() as f64 / seconds / 1e9 };
    row.measure(ours.prepared_by(|()| Ok(queue.copy(&unsorted, &keys)?.wait()?)), on_cpu(queue, "rayon", peer))
}

pub fn sort_pairs(name: &str, queue: &Queue) -> Result<()> {
    let len = length(queue);
    let original = random_keys(len);
    let (unsorted, keys, indices) = (Buffer::from_slice(&original), Buffer::new(len)?, Buffer::<u32>::new(len)?);
    let check = |(): &mut (), _| {
        let (keys, indices) = (keys.host_read()?, indices.host_read()?);
        let (keys, indices) = (&keys[..], &indices[..]);
        let is_in_order = |at: usize| at == 0 || (keys[at - 1], indices[at - 1]) < (keys[at], indices[at]);
        expect((0..len).into_par_iter().all(|at| is_in_order(at) && original[indices[at] as usize] == keys[at]))
    };
    let ours = side((), |()| Ok(kernels::sort_pairs(queue, &keys, &indices)?.wait()?), check);
    let reset = |(): &mut ()| {
        Ok(queue.parallel_for(len, kernel!(|i| (keys[i], indices[i]) = (unsorted[i], i as u32)))?.wait()?)
    };
    let row = Row { name, unit: "Gkeys/s", repeats: REPEATS / 3, value: &|seconds| len as f64 / seconds / 1e9 };
    row.measure(ours.prepared_by(reset), None)
}

/// It keeps half. The bytes are those of the input and of what is kept.
pub fn select(name: &str, queue: &Queue) -> Result<()> {
    let values = random_floats(1, length(queue));
    let expected: Vec<f32> = values.par_iter().copied().filter(|&x| x < 0.5).collect();
    let (output, count, input) = (Buffer::new(values.len())?, Buffer::new(1)?, Buffer::from(values));
    let is_right = || Ok(output.host_read()?[..count.to_vec()?[0]] == expected);
    let work = (4 * (input.len() + expected.len()), "GB/s");
    let call = || kernels::select(queue, &input, function!(|x: f32| x < 0.5), &output, &count);
    measure((name, queue), work, call, is_right, None)
}

/// Each 16 keys have one change of key, at a random place. The bytes are those of the inputs and of what is written.
pub fn reduce_by_key(name: &str, queue: &Queue) -> Result<()> {
    const STRETCH: usize = 16;
    let len = length(queue);
    let key = |at: usize| {
        at / STRETCH + usize::from(at % STRETCH > (random_float(2, at / STRETCH) * STRETCH as f32) as usize)
    };
    let keys: Vec<u32> = (0..len).into_par_iter().map(|at| key(at) as u32).collect();
    // Whole numbers, so that the sums are exact.
    let values: Vec<f32> = small_numbers::<u8>(len).into_par_iter().map(f32::from).collect();
    let mut expected_sums = vec![0.0; keys[len - 1] as usize + 1];
    for (&key, value) in keys.iter().zip(&values) {
        expected_sums[key as usize] += value;
    }
    let runs = expected_sums.len();
    let (keys, values) = (Buffer::from(keys), Buffer::from(values));
    let (unique_keys, sums, count) = (Buffer::new(len)?, Buffer::new(len)?, Buffer::new(1)?);
    let call = || kernels::reduce_by_key(queue, &keys, &values, Plus, &unique_keys, &sums, &count);
    let is_right = || {
        let are_keys_right = unique_keys.host_read()?[..runs].iter().copied().eq(0..runs as u32);
        Ok(count.to_vec()? == [runs] && are_keys_right && sums.host_read()?[..runs] == expected_sums)
    };
    measure((name, queue), (8 * (len + runs), "GB/s"), call, is_right, None)
}

pub fn histogram(name: &str, queue: &Queue) -> Result<()> {
    let values = random_floats(1, length(queue));
    let mut expected = [0u32; 256];
    for value in &values {
        expected[(value * 256.0) as usize] += 1;
    }
    let (input, counts) = (Buffer::from(values), Buffer::<u32>::new(256)?);
    let call = || kernels::histogram(queue, &input, 0.0..1.0, &counts);
    measure((name, queue), (4 * input.len(), "GB/s"), call, || Ok(counts.to_vec()? == expected), None)
}

pub fn argmin(name: &str, queue: &Queue) -> Result<()> {
    let values = random_floats(1, length(queue));
    let least = values.par_iter().copied().reduce(|| f32::INFINITY, f32::min);
    let expected = values.iter().position(|&value| value == least);
    let (input, index) = (Buffer::from(values), Buffer::new(1)?);
    let is_right = || Ok(index.to_vec()?.pop() == expected);
    measure((name, queue), (4 * input.len(), "GB/s"), || kernels::argmin(queue, &input, &index), is_right, None)
}

pub fn random(name: &str, queue: &Queue) -> Result<()> {
    let words = Buffer::<u32>::new(length(queue))?;
    let is_block = |(at, block): (usize, &[u32])| block == philox([at as u32, 0, 0, 0], [42, 0]);
    let is_right = || Ok(words.host_read()?.par_chunks(4).enumerate().all(is_block));
    measure((name, queue), (4 * words.len(), "GB/s"), || kernels::fill_random(queue, 42, 0, &words), is_right, None)
}
