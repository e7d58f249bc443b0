//! A stable radix sort, from the lowest byte of the keys to the highest.
//!
//! Each pass moves the keys, in order, to where their digit belongs. The passes go back and forth between the caller's
//! buffers and one copy. A group learns where its own keys go in one of two ways: [`chained`], from the groups before it
//! as they run, or [`counted`], from an earlier kernel.

mod chained;
mod counted;
mod key;
mod serial;
mod tile;

pub use key::SortKey;

use crate::check::{apart, equal_shapes, nothing};
use crate::layout::Layout;
use crate::scratch::scratch;
use chained::Chained;
use counted::Counted;
use key::Digit;
use sycl_rs::prelude::*;
use sycl_rs::{Data, Result};

const DIGITS: usize = 256;
/// The pairs of a group take this many times the bytes of its counts, or more.
const PAIRS_PER_COUNTS: usize = 12;

/// Sorts `keys` in place, in ascending order.
///
/// Floats are ordered by [`total_cmp`](f32::total_cmp) and keep their bits: `-0.0` comes before `0.0`, and a NaN goes to
/// the end that its sign names. It needs scratch memory for one more copy of the keys, plus 10%.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let keys = Buffer::from(vec![2.5f32, -7.0, 0.0, f32::INFINITY, -0.5]);
/// sycl_rs_kernels::sort(&Queue::new()?, &keys)?;
/// assert_eq!(keys.to_vec()?, [-7.0, -0.5, 0.0, 2.5, f32::INFINITY]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors).
#[doc(alias = "radix_sort")]
pub fn sort<K: SortKey>(queue: &Queue, keys: impl Data<K, 1>) -> Result<Event> {
    run::<K, u8, false>(queue, &keys.as_window()?.as_buffer()?, &scratch(0)?)
}

/// Like [`sort`], and moves each value with its key. It is stable: values with equal keys keep their order.
///
/// It needs scratch memory for one more copy of the values too.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (keys, indices) = (Buffer::from(vec![5, -1, 5, 2]), Buffer::from_iter(0..4u32));
/// sycl_rs_kernels::sort_pairs(&Queue::new()?, &keys, &indices)?;
/// assert_eq!((keys.to_vec()?, indices.to_vec()?), (vec![-1, 2, 5, 5], vec![1, 3, 0, 2]));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors).
#[doc(alias = "sort_by_key", alias = "stable_sort_by_key")]
pub fn sort_pairs<K: SortKey, V: DeviceCopy>(
    queue: &Queue,
    keys: impl Data<K, 1>,
    values: impl Data<V, 1>,
) -> Result<Event> {
    let keys = &keys.as_window()?;
    let values = &values.as_window()?;
    equal_shapes("sort_pairs", ("keys", keys), ("values", values))?;
    apart("sort_pairs", ("keys", keys), ("values", values))?;
    run::<K, V, true>(queue, &keys.as_buffer()?, &values.as_buffer()?)
}

fn run<K: SortKey, V: DeviceCopy, const PAIRS: bool>(
    queue: &Queue,
    keys: &Buffer<K>,
    values: &Buffer<V>,
) -> Result<Event> {
    if keys.is_empty() {
        return nothing(queue);
    }
    // After any pass the caller's buffers hold all the pairs, and those with equal keys are still in order.
    Layout::submit(queue, |layout| run_in::<K, V, PAIRS>(queue, layout, keys, values))
}

fn run_in<K: SortKey, V: DeviceCopy, const PAIRS: bool>(
    queue: &Queue,
    layout: Layout,
    keys: &Buffer<K>,
    values: &Buffer<V>,
) -> Result<Event> {
    let pairs = Pairs { keys: keys.reinterpret::<K::Bits>()?, values: values.clone() };
    if let Some(tiles) = Chained::tiles(layout, &pairs) {
        let chained = Chained::new(queue, layout, tiles, &pairs.keys, K::FLIPS)?;
        return sort_by_digits(queue, &pairs, K::FLIPS, |pass| chained.run::<_, _, PAIRS>(pass));
    }
    let counted = Counted::new(layout, &pairs)?;
    sort_by_digits(queue, &pairs, K::FLIPS, |pass| counted.run::<_, _, PAIRS>(pass))
}

fn sort_by_digits<B: Integer, V: DeviceCopy>(
    queue: &Queue,
    pairs: &Pairs<B, V>,
    flips: [B; 2],
    run: impl Fn(&Pass<'_, B, V>) -> Result<Event>,
) -> Result<Event> {
    let copy = &Pairs { keys: scratch(pairs.keys.len())?, values: scratch(pairs.values.len())? };
    let pass = |byte: u32| {
        let (from, to) = if byte.is_multiple_of(2) { (pairs, copy) } else { (copy, pairs) };
        run(&Pass { queue, digit: Digit { flips, byte }, from, to })
    };
    let mut sorted = pass(0)?;
    for byte in 1..size_of::<B>() as u32 {
        sorted = pass(byte)?;
    }
    if size_of::<B>().is_multiple_of(2) {
        return Ok(sorted);
    }
    let copied = queue.copy(&copy.keys, &pairs.keys)?;
    if pairs.values.is_empty() { Ok(copied) } else { queue.after([&copied]).copy(&copy.values, &pairs.values) }
}

/// Without values, that buffer is empty.
struct Pairs<B, V> {
    keys: Buffer<B>,
    values: Buffer<V>,
}

impl<B: Integer, V: DeviceCopy> Pairs<B, V> {
    fn value_bytes(&self) -> usize {
        if self.values.is_empty() { 0 } else { size_of::<V>() }
    }

    fn pair_bytes(&self) -> usize {
        size_of::<B>() + self.value_bytes()
    }
}

/// Orders the pairs by one digit.
struct Pass<'p, B, V> {
    queue: &'p Queue,
    digit: Digit<B>,
    from: &'p Pairs<B, V>,
    to: &'p Pairs<B, V>,
}
