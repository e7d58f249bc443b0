//! A stable radix sort, from the lowest byte of the keys to the highest.
//!
//! Each pass cuts the keys into chunks. It counts each chunk's digits, scans the counts digit by digit to learn where
//! each chunk's keys of each digit go, and moves them there in order. The passes go back and forth between the caller's
//! buffers and one copy. No group waits for another.

mod key;
mod serial;
mod wide;

pub use key::SortKey;

use crate::check::{apart, equal_shapes, nothing};
use crate::chunks::{Share, increment};
use crate::exclusive_scan;
use crate::layout::Layout;
use crate::scratch::scratch;
use key::Digit;
use sycl_rs::prelude::*;
use sycl_rs::{Data, Result};

const DIGITS: usize = 256;
/// A chunk takes this many times the bytes of its counts, or more.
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
    let len = keys.len();
    let pair_bytes = size_of::<K>() + if PAIRS { size_of::<V>() } else { 0 };
    let shortest = (PAIRS_PER_COUNTS * DIGITS * size_of::<usize>()).div_ceil(pair_bytes);
    let tiles = wide::Tiles::new(layout, pair_bytes);
    let (layout, chunk) = match tiles {
        // With short chunks, the groups that run together write next to each other, and the cache joins their writes.
        Some(tiles) => (layout, shortest.next_multiple_of(tiles.len())),
        None => (layout.serial(), layout.serial().chunk(len, shortest)),
    };
    let starts = scratch([DIGITS, len.div_ceil(chunk)])?;
    let in_order = starts.reshape(starts.len())?;
    let mut from = Pairs { keys: keys.reinterpret::<K::Bits>()?, values: values.clone() };
    let mut to = Pairs { keys: scratch(len)?, values: scratch(values.len())? };
    let mut pass = |byte: usize| {
        let pass = Pass { queue, layout, chunk, digit: K::digit(byte), starts: &starts, from: &from, to: &to };
        pass.count()?;
        exclusive_scan(queue, &in_order, 0, Plus, &in_order)?;
        let moved = tiles.map_or_else(
            || serial::move_chunks::<_, _, PAIRS>(&pass, pair_bytes),
            |tiles| tiles.move_chunks::<_, _, PAIRS>(&pass),
        );
        std::mem::swap(&mut from, &mut to);
        moved
    };
    let sorted = (1..size_of::<K>()).try_fold(pass(0)?, |_, byte| pass(byte))?;
    if size_of::<K>().is_multiple_of(2) {
        return Ok(sorted);
    }
    let copied = queue.copy(&from.keys, &to.keys)?;
    if PAIRS { queue.after([&copied]).copy(&from.values, &to.values) } else { Ok(copied) }
}

/// Without values, that buffer is empty.
struct Pairs<B, V> {
    keys: Buffer<B>,
    values: Buffer<V>,
}

/// Orders the pairs by one digit.
struct Pass<'p, B, V> {
    queue: &'p Queue,
    layout: Layout,
    chunk: usize,
    digit: Digit<B>,
    /// By digit and chunk: how many keys there are, and after the scan where the first goes.
    starts: &'p Buffer<usize, 2>,
    from: &'p Pairs<B, V>,
    to: &'p Pairs<B, V>,
}

impl<B: Integer, V: DeviceCopy> Pass<'_, B, V> {
    fn groups(&self) -> NdRange<1> {
        self.layout.groups(self.starts.shape()[1])
    }

    fn count(&self) -> Result<Event> {
        if self.layout.local_bytes < DIGITS * size_of::<u32>() {
            return serial::count_privately(self);
        }
        let (width, chunk, digit) = (self.layout.width(), self.chunk, self.digit);
        self.queue.submit(|h| {
            let (keys, counts, own) = (h.read(&self.from.keys), h.write_no_init(self.starts), h.local(DIGITS));
            h.parallel_for(
                self.groups(),
                kernel!(
                    #[name = "sort_count"]
                    #[specialize(width)]
                    |item| {
                        let (number, me) = (item.group_id(0), item.local_id(0));
                        for turn in 0..DIGITS / width {
                            own[turn * width + me] = 0;
                        }
                        item.barrier();
                        let share = Share { group: number, me, width, chunk };
                        share.for_each(keys, |_, key| increment(own, digit.of(key), width));
                        item.barrier();
                        for turn in 0..DIGITS / width {
                            counts[[turn * width + me, number]] = own[turn * width + me] as usize;
                        }
                    }
                ),
            )
        })
    }
}
