//! The algorithms that give a few numbers.

use super::{Trial, assert_same};
use crate::{Function, argmax, argmin, dot, histogram, histogram_by, reduce, transform_reduce};
use std::ops::RangeInclusive;
use sycl_rs::Result;
use sycl_rs::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Times(usize);

#[device]
impl Function<u16, usize> for Times {
    fn call(self, x: u16) -> usize {
        usize::from(x) * self.0 / 64
    }
}

pub fn sums(trial: &mut Trial) -> Result<()> {
    for len in trial.lengths() {
        let (x, y) = (trial.vec(len, |rng| rng.u16(..)), trial.vec(len, |rng| rng.u16(..)));
        let (input, other) = (Buffer::from_slice(&x), Buffer::from_slice(&y));
        let (narrow, wide) = (Buffer::from(vec![9]), Buffer::from(vec![9]));
        reduce(&trial.queue, &input, Plus, &narrow)?;
        assert_same(&narrow, &[x.iter().fold(0, |sum, x| x.wrapping_add(sum))]);
        dot(&trial.queue, &input, &other, &narrow)?;
        assert_same(&narrow, &[x.iter().zip(y).fold(0, |sum, (x, y)| x.wrapping_mul(y).wrapping_add(sum))]);
        transform_reduce(&trial.queue, &input, Times(192), Plus, &wide)?;
        assert_same(&wide, &[x.iter().map(|&x| 3 * usize::from(x)).sum()]);
    }
    Ok(())
}

/// Addition that does not admit to an identity.
struct Sum;

#[device]
impl Operation<i64> for Sum {
    fn combine(a: i64, b: i64) -> i64 {
        a + b
    }
}

pub fn no_identity(trial: &mut Trial) -> Result<()> {
    for len in trial.lengths().into_iter().filter(|&len| len > 0) {
        let (values, sum) = (trial.vec(len, |rng| rng.i32(..).into()), Buffer::from(vec![9]));
        reduce(&trial.queue, Buffer::from_slice(&values), Sum, &sum)?;
        assert_same(&sum, &[values.iter().sum()]);
    }
    Ok(())
}

pub fn extremes(trial: &mut Trial) -> Result<()> {
    let pools = [&[f32::NAN][..], &[0.0, -0.0, f32::NAN], &[f32::INFINITY, -f32::NAN]];
    for (turn, len) in trial.lengths().into_iter().filter(|&len| len > 0).enumerate() {
        let pool = pools[turn % pools.len()];
        let special = trial.vec(len, |rng| pool[rng.usize(..pool.len())]);
        for values in [special, trial.vec(len, |rng| if rng.bool() { f32::NAN } else { rng.i16(-999..999).into() })] {
            let first = |best: f32| values.iter().position(|&value| value == best).unwrap_or(0);
            let (input, index) = (Buffer::from_slice(&values), Buffer::from(vec![9]));
            argmin(&trial.queue, &input, &index)?;
            assert_same(&index, &[first(values.iter().copied().fold(f32::NAN, f32::min))]);
            argmax(&trial.queue, &input, &index)?;
            assert_same(&index, &[first(values.iter().copied().fold(f32::NAN, f32::max))]);
        }
    }
    Ok(())
}

fn tally(bins: usize, indices: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut counts = vec![0; bins];
    indices.filter(|&at| at < bins).for_each(|at| counts[at] += 1);
    counts
}

pub fn histograms(trial: &mut Trial) -> Result<()> {
    // The last is too many for local memory.
    for (len, bins) in trial.lengths().into_iter().zip([3, 1, 20_000, 300, 0].into_iter().cycle()) {
        let (values, counts) = (trial.vec(len, |rng| rng.u16(..70)), Buffer::from(vec![9; bins]));
        histogram_by(&trial.queue, Buffer::from_slice(&values), Times(bins), &counts)?;
        assert_same(&counts, &tally(bins, values.iter().map(|&value| Times(bins).call(value))));
    }
    Ok(())
}

/// Tries the numbers on both sides of every edge.
fn integer_bins<T: Integer + Into<i128>>(trial: &Trial, range: RangeInclusive<T>, bins: usize) -> Result<()> {
    let (start, end): (i128, i128) = ((*range.start()).into(), (*range.end()).into());
    let edges = (0..=bins as i128).map(|edge| start + edge * (end + 1 - start) / bins as i128);
    let values: Vec<T> = edges.flat_map(|edge| [edge - 1, edge, edge + 1]).map(|x| (x as u64).cast()).collect();
    let inside = values.iter().filter(|value| range.contains(value));
    let expected = tally(bins, inside.map(|&x| ((x.into() - start) * bins as i128 / (end + 1 - start)) as usize));
    let counts = Buffer::new(bins)?;
    histogram(&trial.queue, Buffer::from(values), range, &counts)?;
    assert_same(&counts, &expected);
    Ok(())
}

pub fn even_bins(trial: &mut Trial) -> Result<()> {
    for _ in 0..if trial.is_simulated { 1 } else { 20 } {
        let (bins, [a, b]) = (trial.rng.usize(1..100), [(); 2].map(|()| trial.rng.i64(..) >> trial.rng.u32(..64)));
        for range in [a.min(b)..=a.max(b), i64::MIN..=i64::MAX] {
            integer_bins(trial, range, bins)?;
        }
        for range in [(a as i32).min(b as i32)..=(a as i32).max(b as i32), i32::MIN..=i32::MAX, 5..=7] {
            integer_bins(trial, range, bins)?;
        }
    }
    let values = Buffer::from(vec![-1.5, -1.0, -0.0, 0.0, 0.99, 1.0f32.next_down(), 1.0, f32::NAN, f32::INFINITY]);
    let counts = Buffer::<u32>::new(4)?;
    histogram(&trial.queue, &values, -1.0..1.0, &counts)?;
    assert_same(&counts, &[1, 0, 2, 2]);
    histogram(&trial.queue, &values, -1.0..=1.0, &counts)?;
    assert_same(&counts, &[1, 0, 2, 3]);
    Ok(())
}
