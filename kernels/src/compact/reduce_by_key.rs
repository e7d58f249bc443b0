//! Joins the values of equal neighbouring keys.
//!
//! The first of such neighbours is a *head*, and so is the position just past the end. Each head writes its own key, and
//! the total that ends before it. A group joins only the values of its own chunk, so the total before its first head may
//! lack some. A scan of the chunks' [`Part`]s finds those, and a last kernel joins them in. Groups thus tell each other
//! only counts, and timing cannot change how floats are grouped.

use super::{Differs, Plan, bits_before, element_before, kept_bits, own_run};
use crate::check::{apart, equal_shapes, one_element};
use crate::chunks::{clamped, load_tile, seat};
use crate::inclusive_scan;
use crate::layout::{LANES, Layout, TEAMS, WIDTH};
use crate::scan::after;
use crate::scratch::scratch;
use std::marker::PhantomData;
use sycl_rs::prelude::*;
use sycl_rs::{Data, Result, Window};

/// For each run of equal neighbouring keys, puts its first key in `unique_keys` and its values, joined, in `totals`. The
/// number of runs goes to the one element of `count`.
///
/// Both outputs are as long as the inputs, and the rest of them keeps its values. Keys are compared by `==`. The
/// operation must be associative, but need not be commutative or have an identity. The grouping is fixed by the device
/// and the keys, so a call gives the same bits every time.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (days, sales) = (Buffer::from(vec![1, 1, 4, 4, 4]), Buffer::from(vec![10, 20, 1, 2, 3]));
/// let (each_day, sums, count) = (Buffer::new(5)?, Buffer::new(5)?, Buffer::new(1)?);
/// sycl_rs_kernels::reduce_by_key(&Queue::new()?, &days, &sales, Plus, &each_day, &sums, &count)?;
/// assert_eq!(count.to_vec()?, [2]);
/// assert_eq!((&each_day.host_read()?[..2], &sums.host_read()?[..2]), (&[1, 4][..], &[30, 6][..]));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// As for an [`inclusive_scan`] of the values.
#[doc(alias = "reduce_by_segment", alias = "segmented_reduce")]
pub fn reduce_by_key<K: DeviceCopy + PartialEq, V: DeviceCopy, O: Operation<V>>(
    queue: &Queue,
    keys: impl Data<K, 1>,
    values: impl Data<V, 1>,
    _operation: O,
    unique_keys: impl Data<K, 1>,
    totals: impl Data<V, 1>,
    count: impl Data<usize, 1>,
) -> Result<Event> {
    let job = Job {
        queue,
        keys: &keys.as_window()?,
        values: &values.as_window()?,
        unique_keys: &unique_keys.as_window()?,
        totals: &totals.as_window()?,
        count: &count.as_window()?,
    };
    job.check()?;
    if job.keys.is_empty() {
        return queue.fill(job.count, 0);
    }
    Layout::submit(queue, |layout| job.run::<O>(layout))
}

/// What some neighbouring elements come to.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Part<V> {
    heads: usize,
    /// The values from the last head on, or all of them if there is none.
    total: V,
}

/// Joins neighbouring parts.
#[device]
#[derive(Clone, Copy)]
struct Join<O>(PhantomData<O>);

#[device]
impl<V: DeviceCopy, O: Operation<V>> Operation<Part<V>> for Join<O> {
    fn combine(earlier: Part<V>, later: Part<V>) -> Part<V> {
        let total = if later.heads > 0 { later.total } else { O::combine(earlier.total, later.total) };
        Part { heads: earlier.heads.wrapping_add(later.heads), total }
    }
}

struct Job<'j, K, V> {
    queue: &'j Queue,
    keys: &'j Window<K>,
    values: &'j Window<V>,
    unique_keys: &'j Window<K>,
    totals: &'j Window<V>,
    count: &'j Window<usize>,
}

impl<K: DeviceCopy + PartialEq, V: DeviceCopy> Job<'_, K, V> {
    fn check(&self) -> Result<()> {
        const NAME: &str = "reduce_by_key";
        let keys = ("keys", self.keys);
        let values = ("values", self.values);
        let unique_keys = ("unique_keys", self.unique_keys);
        let totals = ("totals", self.totals);
        let count = ("count", self.count);
        equal_shapes(NAME, keys, values)?;
        equal_shapes(NAME, keys, unique_keys)?;
        equal_shapes(NAME, keys, totals)?;
        one_element(NAME, count)?;
        apart(NAME, keys, unique_keys)?;
        apart(NAME, keys, totals)?;
        apart(NAME, keys, count)?;
        apart(NAME, values, unique_keys)?;
        apart(NAME, values, totals)?;
        apart(NAME, values, count)?;
        apart(NAME, unique_keys, totals)?;
        apart(NAME, unique_keys, count)?;
        apart(NAME, totals, count)
    }

    fn run<O: Operation<V>>(&self, layout: Layout) -> Result<Event> {
        let plan = Plan::new(layout, self.keys.len() + 1, size_of::<K>() + size_of::<V>())?;
        let parts = scratch(plan.chunks)?;
        plan.prepare(self.queue, self.keys, Differs)?;
        if plan.layout.is_wide {
            self.reduce_tiles::<O>(&plan, &parts)?;
        } else {
            self.reduce_chunks::<O>(&plan, &parts)?;
        }
        inclusive_scan(self.queue, &parts, Join::<O>(PhantomData), &parts)?;
        self.complete::<O>(plan.chunk, &parts)
    }

    fn reduce_chunks<O: Operation<V>>(&self, plan: &Plan, parts: &Buffer<Part<V>>) -> Result<Event> {
        let chunk = plan.chunk;
        self.queue.submit(|h| {
            let (keys, values) = (h.read(self.keys), h.read(self.values));
            let (unique_keys, totals) = (h.write(self.unique_keys), h.write(self.totals));
            let starts = h.read(&plan.starts);
            let parts = h.write_no_init(parts);
            h.parallel_for(
                plan.groups(),
                kernel!(
                    #[name = "reduce_by_key_chunks"]
                    |item| {
                        let number = item.group_id(0);
                        let first = number * chunk;
                        let last = keys.len() - 1;
                        let mut next = starts[number];
                        let mut total = values[first.min(last)];
                        for at in first..(keys.len() + 1).min(first + chunk) {
                            let value = values[at.min(last)];
                            if is_head(keys, at) {
                                if next > 0 {
                                    totals[next - 1] = total;
                                }
                                if at <= last {
                                    unique_keys[next] = keys[at];
                                }
                                next += 1;
                                total = value;
                            } else if at > first {
                                total = O::combine(total, value);
                            }
                        }
                        parts[number] = Part { heads: next - starts[number], total };
                    }
                ),
            )
        })
    }

    /// Each item takes its run of the tiles into registers, and puts what its heads write back at the tiles' fronts.
    fn reduce_tiles<O: Operation<V>>(&self, plan: &Plan, parts: &Buffer<Part<V>>) -> Result<Event> {
        let Plan { run, is_chained, .. } = *plan;
        self.queue.submit(|h| {
            let (keys, values) = (h.read(self.keys), h.read(self.values));
            let (unique_keys, totals) = (h.write(self.unique_keys), h.write(self.totals));
            let (key_tile, value_tile) = (h.local::<K, 1>(plan.chunk), h.local::<V, 1>(plan.chunk));
            let team_parts = h.local(TEAMS);
            let parts = h.write_no_init(parts);
            let places = plan.places(h);
            h.parallel_for(
                plan.groups(),
                kernel!(
                    #[name = "reduce_by_key_tiles"]
                    #[specialize(run, is_chained)]
                    |item| {
                        let me = item.local_id(0);
                        let number = places.tile(item, is_chained);
                        let first = number * run * WIDTH;
                        let before_tile = element_before(keys, first);
                        load_tile(item, keys, first, run, key_tile);
                        load_tile(item, values, first, run, value_tile);
                        item.barrier();
                        let own_keys = own_run(item, run, key_tile);
                        let own_values = own_run(item, run, value_tile);
                        // Every position past the end is a head here, so that no padding is joined.
                        let past_end = bits_before(0, run, run) ^ bits_before(first + me * run, run, keys.len());
                        let heads = kept_bits(item, run, Differs, before_tile, key_tile, own_keys) | past_end;
                        let mut total = own_values[0];
                        #[unroll]
                        for at in 1..run {
                            total =
                                if heads >> at & 1 == 1 { own_values[at] } else { O::combine(total, own_values[at]) };
                        }
                        let own = Part { heads: heads.count_ones() as usize, total };
                        let (before, whole) = scan_parts::<V, O>(item, own, team_parts);
                        let padding = (first + run * WIDTH).saturating_sub(keys.len() + 1);
                        let kept = whole.heads.saturating_sub(padding).min(run * WIDTH);
                        let start = places.start(item, is_chained, number, kept as u32, || {
                            let Part { heads: earlier_heads, mut total } =
                                before.unwrap_or(Part { heads: 0, total: own_values[0] });
                            let mut next_slot = earlier_heads as u32;
                            #[unroll]
                            for at in 0..run {
                                if heads >> at & 1 == 1 {
                                    let slot = clamped(next_slot, run);
                                    (key_tile[slot], value_tile[slot]) = (own_keys[at], total);
                                    next_slot = next_slot.wrapping_add(1);
                                    total = own_values[at];
                                } else if at > 0 || me > 0 {
                                    total = O::combine(total, own_values[at]);
                                }
                            }
                        });
                        item.barrier();
                        let start = start.min(keys.len());
                        #[unroll]
                        for row in 0..run {
                            let slot = row * WIDTH + me;
                            let place = start + slot;
                            if slot >= kept {
                                break;
                            }
                            // The head past the end has no key, and the first has no total before it.
                            if place < keys.len() && (slot + 1 < kept || number + 1 < parts.len()) {
                                unique_keys[place] = key_tile[slot];
                            }
                            if place > 0 && place <= keys.len() {
                                totals[place - 1] = value_tile[slot];
                            }
                        }
                        if me == 0 {
                            parts[number] = Part { heads: kept, total: whole.total };
                        }
                    }
                ),
            )
        })
    }

    /// Completes the total before each chunk's first head, and sets the count. `parts` has been scanned.
    fn complete<O: Operation<V>>(&self, chunk: usize, parts: &Buffer<Part<V>>) -> Result<Event> {
        self.queue.submit(|h| {
            let keys = h.read(self.keys);
            let parts = h.read(parts);
            let totals = h.read_write(self.totals);
            let count = h.write_no_init(self.count);
            h.parallel_for(
                parts.len(),
                kernel!(
                    #[name = "reduce_by_key_complete"]
                    |number| {
                        if number > 0 && parts[number].heads > parts[number - 1].heads {
                            let Part { heads, total } = parts[number - 1];
                            let has_own_values = !is_head(keys, number * chunk);
                            totals[heads - 1] =
                                if has_own_values { O::combine(total, totals[heads - 1]) } else { total };
                        }
                        if number + 1 == parts.len() {
                            count[0] = parts[number].heads - 1;
                        }
                    }
                ),
            )
        })
    }
}

#[device]
fn is_head<K: DeviceCopy + PartialEq>(keys: Accessor<K, 1, ReadOnly>, at: usize) -> bool {
    at == 0 || at >= keys.len() || keys[at - 1] != keys[at]
}

/// The parts of the earlier items joined, and those of the whole group. It holds a barrier.
#[device]
fn scan_parts<V: DeviceCopy, O: Operation<V>>(
    item: NdItem,
    own: Part<V>,
    team_parts: LocalAccessor<Part<V>>,
) -> (Option<Part<V>>, Part<V>) {
    let (team, lane) = seat(item);
    let through_own = item.sub_group().inclusive_scan(own, Join::<O>(PhantomData));
    let before_in_team = item.sub_group().shift_right(through_own, 1);
    if lane == LANES - 1 {
        team_parts[team] = through_own;
    }
    item.barrier();
    let mut before = None;
    let mut whole = team_parts[0];
    #[unroll]
    for each in 1..TEAMS {
        if each == team {
            before = Some(whole);
        }
        whole = Join::<O>::combine(whole, team_parts[each]);
    }
    if lane > 0 {
        before = Some(after::<Part<V>, Join<O>>(before, before_in_team));
    }
    (before, whole)
}
