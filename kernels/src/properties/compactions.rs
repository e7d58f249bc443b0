//! The algorithms that keep some elements and pack them.

use super::sequences::{Compose, random_map};
use super::{Trial, assert_same};
use crate::{Function, reduce_by_key, select, unique};
use fastrand::Rng;
use std::fmt::Debug;
use sycl_rs::Result;
use sycl_rs::prelude::*;

#[device]
#[derive(Clone, Copy)]
pub struct Below(pub u32);

#[device]
impl<const N: usize> Function<[u32; N], bool> for Below {
    fn call(self, x: [u32; N]) -> bool {
        x[0] < self.0
    }
}

pub fn selection<const N: usize>(trial: &mut Trial, len: usize, predicate: Below) -> Result<()> {
    let values = trial.vec(len, |rng| [rng.u32(..1000); N]);
    let (output, count) = (Buffer::from(vec![[5555; N]; len]), Buffer::from(vec![9]));
    select(&trial.queue, Buffer::from_slice(&values), predicate, &output, &count)?;
    let mut expected: Vec<_> = values.into_iter().filter(|&value| predicate.call(value)).collect();
    assert_same(&count, &[expected.len()]);
    expected.resize(len, [5555; N]);
    assert_same(&output, &expected);
    Ok(())
}

pub fn selections(trial: &mut Trial) -> Result<()> {
    let mut cases = trial.lengths().into_iter().zip([500, 1000, 1000, 500, 0, 0, 10].into_iter().cycle());
    cases.try_for_each(|(len, limit)| selection::<1>(trial, len, Below(limit)))
}

/// Runs of equal keys, each of up to `longest`. A key comes again in later runs.
fn runs(trial: &mut Trial, len: usize, longest: usize) -> Vec<u16> {
    let mut keys = Vec::new();
    for key in (0..5).cycle() {
        if keys.len() >= len {
            break;
        }
        keys.resize(keys.len() + trial.rng.usize(1..=longest), key);
    }
    keys.truncate(len);
    keys
}

/// Lengths, each with its longest run: runs within an item, across items, across groups, and one for the whole input.
fn cases(trial: &mut Trial) -> Vec<(usize, usize)> {
    let mut cases: Vec<_> = trial.lengths().into_iter().zip([1, 1, 1, 4, 70, 3000].into_iter().cycle()).collect();
    // The first ends with a serial group's chunk, and the second with a tile of `keyed_reductions`.
    cases.extend([(4096, 300), (17 * 256, 2), (20_001, 9000), (16_001, 1 << 20)]);
    cases
}

pub fn uniques(trial: &mut Trial) -> Result<()> {
    for (len, longest) in cases(trial) {
        let mut expected = runs(trial, len, longest);
        let (output, count) = (Buffer::from(vec![55; len]), Buffer::from(vec![9]));
        unique(&trial.queue, Buffer::from_slice(&expected), &output, &count)?;
        expected.dedup();
        assert_same(&count, &[expected.len()]);
        expected.resize(len, 55);
        assert_same(&output, &expected);
    }
    Ok(())
}

pub fn keyed_reduction<V: DeviceCopy + PartialEq + Debug, O: Operation<V>>(
    trial: &mut Trial,
    len: usize,
    longest: usize,
    operation: O,
    value: impl Fn(&mut Rng) -> V,
) -> Result<()> {
    let old = value(&mut trial.rng);
    let (keys, values) = (runs(trial, len, longest), trial.vec(len, value));
    let (unique_keys, totals) = (Buffer::from(vec![55; len]), Buffer::from(vec![old; len]));
    let count = Buffer::from(vec![9]);
    let inputs = (Buffer::from_slice(&keys), Buffer::from_slice(&values));
    reduce_by_key(&trial.queue, &inputs.0, &inputs.1, operation, &unique_keys, &totals, &count)?;

    let pairs: Vec<_> = keys.into_iter().zip(values).collect();
    let join = |run: &[(u16, V)]| (run[0].0, run[1..].iter().fold(run[0].1, |total, pair| O::combine(total, pair.1)));
    let mut expected: Vec<_> = pairs.chunk_by(|a, b| a.0 == b.0).map(join).collect();
    assert_same(&count, &[expected.len()]);
    expected.resize(len, (55, old));
    let (expected_keys, expected_totals): (Vec<_>, Vec<_>) = expected.into_iter().unzip();
    assert_same(&unique_keys, &expected_keys);
    assert_same(&totals, &expected_totals);
    Ok(())
}

pub fn keyed_reductions(trial: &mut Trial) -> Result<()> {
    cases(trial).into_iter().try_for_each(|(len, longest)| keyed_reduction(trial, len, longest, Compose, random_map))
}

pub fn keyed_floats_repeat(trial: &mut Trial) -> Result<()> {
    let len = trial.lengths().into_iter().max().unwrap();
    let (keys, values) = (runs(trial, len, len / 2), trial.vec(len, Rng::f32));
    let inputs = (Buffer::from_slice(&keys), Buffer::from_slice(&values));
    let (unique_keys, count) = (Buffer::new(len)?, Buffer::new(1)?);
    let (first, second) = (Buffer::new(len)?, Buffer::new(len)?);
    for sums in [&first, &second] {
        reduce_by_key(&trial.queue, &inputs.0, &inputs.1, Plus, &unique_keys, sums, &count)?;
    }
    let sums = first.to_vec()?;
    assert_same(&second, &sums);
    let mut values = values.into_iter().map(f64::from);
    for (run, sum) in keys.chunk_by(u16::eq).zip(sums) {
        let exact: f64 = values.by_ref().take(run.len()).sum();
        assert!((f64::from(sum) - exact).abs() <= 1e-5 * exact, "{sum} is not {exact}");
    }
    Ok(())
}

/// With one element an item, the tiles reach three levels.
pub fn long_chains_of_counts(trial: &mut Trial) -> Result<()> {
    selection::<3>(trial, (1024 + 33) * 256 + 1, Below(500))
}
