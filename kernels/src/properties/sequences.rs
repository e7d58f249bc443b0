//! The algorithms that give a sequence.

use super::compactions::{Below, keyed_reduction, selection};
use super::{Trial, assert_same};
use crate::{SortKey, exclusive_scan, fill_random, inclusive_scan, philox, sort, sort_by, sort_pairs, transpose};
use fastrand::Rng;
use std::cmp::Reverse;
use std::fmt::Debug;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// An inclusive scan into another buffer, and an exclusive one in place.
fn both_scans<T: DeviceCopy + PartialEq + Debug, O: Operation<T> + Copy>(
    trial: &mut Trial,
    len: usize,
    operation: O,
    element: impl Fn(&mut Rng) -> T,
) -> Result<()> {
    let (initial, values) = (element(&mut trial.rng), trial.vec(len, element));
    let running = |first: Option<T>| {
        let step = |total: &mut Option<T>, &x| Some(*total.insert(total.map_or(x, |total| O::combine(total, x))));
        first.into_iter().chain(values.iter().scan(first, step)).take(len).collect::<Vec<_>>()
    };
    let (input, output) = (Buffer::from_slice(&values), Buffer::new(len)?);
    inclusive_scan(&trial.queue, &input, operation, &output)?;
    exclusive_scan(&trial.queue, &input, initial, operation, &input)?;
    assert_same(&output, &running(None));
    assert_same(&input, &running(Some(initial)));
    Ok(())
}

pub fn scans(trial: &mut Trial) -> Result<()> {
    trial.lengths().into_iter().try_for_each(|len| both_scans(trial, len, Plus, |rng| rng.u32(..)))
}

/// Composes maps `x * a + b`: the order matters, and it names no identity.
#[derive(Clone, Copy)]
pub struct Compose;

#[device]
impl Operation<[u32; 2]> for Compose {
    fn combine([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
        // Every real factor is odd, so this catches a scan that joins padding or memory that it never wrote.
        assert!(a & c & 1 == 1);
        [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
    }
}

pub fn random_map(rng: &mut Rng) -> [u32; 2] {
    [rng.u32(..) | 1, rng.u32(..)]
}

pub fn scans_keep_order(trial: &mut Trial) -> Result<()> {
    trial.lengths().into_iter().try_for_each(|len| both_scans(trial, len, Compose, random_map))
}

pub fn long_chains(trial: &mut Trial) -> Result<()> {
    both_scans(trial, (1024 + 33) * 256 + 1, Compose, random_map)
}

pub fn float_scans_repeat(trial: &mut Trial) -> Result<()> {
    let len = trial.lengths().into_iter().max().unwrap();
    let values = trial.vec(len, Rng::f32);
    let (input, first, second) = (Buffer::from_slice(&values), Buffer::new(len)?, Buffer::new(len)?);
    inclusive_scan(&trial.queue, &input, Plus, &first)?;
    inclusive_scan(&trial.queue, &input, Plus, &second)?;
    let (got, mut exact) = (first.to_vec()?, 0.0);
    assert_same(&second, &got);
    for (got, value) in got.into_iter().zip(values) {
        exact += f64::from(value);
        assert!((f64::from(got) - exact).abs() <= 1e-5 * exact, "{got} is not {exact}");
    }
    Ok(())
}

fn integer_sort<K: SortKey + Integer>(trial: &mut Trial, len: usize) -> Result<()> {
    let mut values: Vec<K> =
        trial.vec(len, |rng| [rng.u64(..).cast(), K::MIN, K::MAX][rng.usize(..9).saturating_sub(6)]);
    let keys = Buffer::from_slice(&values);
    sort(&trial.queue, &keys)?;
    values.sort_unstable();
    assert_same(&keys, &values);
    Ok(())
}

pub fn integer_sorts(trial: &mut Trial) -> Result<()> {
    integer_sort::<i64>(trial, 301)?;
    if trial.is_simulated {
        return Ok(());
    }
    integer_sort::<i8>(trial, 50_021)?;
    trial.lengths().into_iter().try_for_each(|len| integer_sort::<u32>(trial, len))
}

pub fn float_sorts(trial: &mut Trial) -> Result<()> {
    let special = [0.0, f64::NAN, f64::INFINITY, f64::MIN_POSITIVE / 4.0].into_iter().flat_map(|x| [x, -x]);
    let mut doubles: Vec<_> = special.chain(trial.vec(293, |rng| f64::from_bits(rng.u64(..)))).collect();
    let mut singles: Vec<_> = doubles.iter().map(|&x| x as f32).chain(trial.vec(200, |rng| rng.f32() - 0.5)).collect();
    let (wide, narrow) = (Buffer::from_slice(&doubles), Buffer::from_slice(&singles));
    sort(&trial.queue, &wide)?;
    sort(&trial.queue, &narrow)?;
    doubles.sort_by(f64::total_cmp);
    singles.sort_by(f32::total_cmp);
    assert_same(&wide.reinterpret()?, &Vec::from_iter(doubles.into_iter().map(f64::to_bits)));
    assert_same(&narrow.reinterpret()?, &Vec::from_iter(singles.into_iter().map(f32::to_bits)));
    Ok(())
}

fn stable_sort<K: SortKey + Integer, const N: usize>(trial: &mut Trial, len: usize) -> Result<()> {
    let mut pairs: Vec<(K, _)> = trial.vec(len, |rng| ((rng.i16(..) & !0x0ff0).cast(), [rng.u32(..); N]));
    let (keys, values) = (pairs.iter().map(|pair| pair.0).collect(), pairs.iter().map(|pair| pair.1).collect());
    sort_pairs(&trial.queue, &keys, &values)?;
    pairs.sort_by_key(|pair| pair.0);
    let (expected_keys, expected_values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    assert_same(&keys, &expected_keys);
    assert_same(&values, &expected_values);
    Ok(())
}

pub fn stable_sorts(trial: &mut Trial) -> Result<()> {
    trial.lengths().into_iter().try_for_each(|len| stable_sort::<i16, 1>(trial, len))
}

/// Values that are shorter than their keys, far longer, and of a type that cannot share the keys' tile.
pub fn sorts_of_odd_values(trial: &mut Trial) -> Result<()> {
    let len = if trial.is_simulated { 1301 } else { 20_011 };
    stable_sort::<i64, 1>(trial, len)?;
    stable_sort::<i16, 15>(trial, len)?;
    let mut pairs = trial.vec(len, |rng| (rng.u8(..), rng.bool()));
    let (keys, flags): (Buffer<_>, Buffer<_>) =
        (pairs.iter().map(|pair| pair.0).collect(), pairs.iter().map(|pair| pair.1).collect());
    sort_pairs(&trial.queue, &keys, &flags)?;
    pairs.sort_by_key(|pair| pair.0);
    assert_same(&flags, &Vec::from_iter(pairs.into_iter().map(|pair| pair.1)));
    Ok(())
}

/// The keys are few, so that the other words show the order of equals.
fn comparison_sort<const N: usize>(trial: &mut Trial, len: usize) -> Result<()> {
    let mut values: Vec<[u32; N]> = trial.vec(len, |rng| std::array::from_fn(|_| rng.u32(..)));
    let elements = Buffer::from_slice(&values);
    let keys = trial.rng.u32(2..500);
    sort_by(&trial.queue, &elements, function!(|a: [u32; N], b: [u32; N]| (b[0] % keys).cmp(&(a[0] % keys))))?;
    values.sort_by_key(|value| Reverse(value[0] % keys));
    assert_same(&elements, &values);
    Ok(())
}

pub fn comparison_sorts(trial: &mut Trial) -> Result<()> {
    // A simulator gets one and two merges of tiles, since the first pass then writes to a different buffer.
    let lengths = if trial.is_simulated { vec![0, 1, 257, 2817, 5701] } else { trial.lengths() };
    lengths.into_iter().try_for_each(|len| comparison_sort::<1>(trial, len))
}

/// Keeps the later of two values.
#[derive(Clone, Copy)]
pub struct Last;

#[device]
impl Operation<[u32; 64]> for Last {
    fn combine(_: [u32; 64], later: [u32; 64]) -> [u32; 64] {
        later
    }
}

/// No tile of these fits in local memory.
pub fn large_elements(trial: &mut Trial) -> Result<()> {
    both_scans(trial, 67, Last, |rng| [rng.u32(..); 64])?;
    selection::<64>(trial, 67, Below(500))?;
    stable_sort::<u8, 64>(trial, 67)?;
    comparison_sort::<64>(trial, 67)?;
    keyed_reduction(trial, 67, 3, Last, |rng| [rng.u32(..); 64])?;
    let (input, output) = (Buffer::from_iter((0..72).map(|at| [at; 64])).reshape([8, 9])?, Buffer::new([9, 8])?);
    transpose(&trial.queue, &input, &output)?;
    assert_same(&output, &Vec::from_iter((0..72).map(|at| [at % 8 * 9 + at / 8; 64])));
    Ok(())
}

pub fn random_numbers(trial: &mut Trial) -> Result<()> {
    // The known answers that Philox's authors publish.
    assert_eq!(philox([0; 4], [0; 2]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    assert_eq!(philox([!0; 4], [!0; 2]), [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
    for len in trial.lengths().into_iter().filter(|&len| len <= if trial.is_simulated { 300 } else { 1 << 20 }) {
        let (seed, offset) = (trial.rng.u64(..), trial.rng.u64(..1 << 40));
        let word = |at: u64| {
            philox([(at / 4) as u32, (at >> 34) as u32, 0, 0], [seed as u32, (seed >> 32) as u32])[at as usize % 4]
        };
        let (bytes, singles, doubles) = (Buffer::new(len)?, Buffer::new(len)?, Buffer::new(len)?);
        fill_random(&trial.queue, seed, offset, &bytes)?;
        fill_random(&trial.queue, seed, offset, &singles)?;
        let has_doubles = trial.needing_f64(fill_random(&trial.queue, seed, offset, &doubles))?;
        let positions = || offset..offset + len as u64;
        let long = |at: u64| u64::from(word(2 * at + 1)) << 32 | u64::from(word(2 * at));
        assert_same(&bytes, &Vec::from_iter(positions().map(|at| word(at) as i8)));
        assert_same(&singles, &Vec::from_iter(positions().map(|at| (word(at) >> 8) as f32 / (1 << 24) as f32)));
        if has_doubles {
            assert_same(&doubles, &Vec::from_iter(positions().map(|at| (long(at) >> 11) as f64 / (1u64 << 53) as f64)));
        }
    }
    Ok(())
}
