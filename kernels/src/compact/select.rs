//! Copies the elements that a rule keeps.

use super::{Differs, Plan, Rule, bits_before, element_before, kept_bits, own_run};
use crate::Function;
use crate::check::{apart, equal_shapes, one_element};
use crate::chunks::{clamped, load_tile};
use crate::layout::{Layout, WIDTH};
use sycl_rs::prelude::*;
use sycl_rs::{Data, Result, Window};

/// Copies the elements for which `predicate` holds to the start of `output`, in order, and puts their number in the
/// one element of `count`.
///
/// `output` is as long as `input`, and the rest of it keeps its values.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (values, kept, count) = (Buffer::from(vec![7, 2, 9, 5]), Buffer::new(4)?, Buffer::new(1)?);
/// let limit = 5;
/// sycl_rs_kernels::select(&Queue::new()?, &values, function!(|x: i32| x > limit), &kept, &count)?;
/// assert_eq!(kept.host_read()?[..count.host_read()?[0]], [7, 9]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors).
#[doc(alias = "copy_if", alias = "compact", alias = "filter")]
pub fn select<T: DeviceCopy>(
    queue: &Queue,
    input: impl Data<T, 1>,
    predicate: impl Function<T, bool>,
    output: impl Data<T, 1>,
    count: impl Data<usize, 1>,
) -> Result<Event> {
    let job = Job { queue, input: &input.as_window()?, output: &output.as_window()?, count: &count.as_window()? };
    job.run("select", Passes(predicate))
}

/// Copies the first of each run of equal neighbours to the start of `output`, in order, and puts their number in the
/// one element of `count`.
///
/// `output` is as long as `input`, and the rest of it keeps its values. Elements are compared by `==`, so every NaN is kept.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (values, kept, count) = (Buffer::from(vec![7, 7, 2, 2, 7]), Buffer::new(5)?, Buffer::new(1)?);
/// sycl_rs_kernels::unique(&Queue::new()?, &values, &kept, &count)?;
/// assert_eq!(kept.host_read()?[..count.host_read()?[0]], [7, 2, 7]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors).
#[doc(alias = "dedup", alias = "unique_copy")]
pub fn unique<T: DeviceCopy + PartialEq>(
    queue: &Queue,
    input: impl Data<T, 1>,
    output: impl Data<T, 1>,
    count: impl Data<usize, 1>,
) -> Result<Event> {
    let job = Job { queue, input: &input.as_window()?, output: &output.as_window()?, count: &count.as_window()? };
    job.run("unique", Differs)
}

/// The rule that keeps what passes a predicate.
#[device]
#[derive(Clone, Copy)]
struct Passes<P>(P);

#[device]
impl<T: DeviceCopy, P: Function<T, bool>> Function<(Option<T>, T), bool> for Passes<P> {
    fn call(self, (_, element): (Option<T>, T)) -> bool {
        self.0.call(element)
    }
}

struct Job<'j, T> {
    queue: &'j Queue,
    input: &'j Window<T>,
    output: &'j Window<T>,
    count: &'j Window<usize>,
}

impl<T: DeviceCopy> Job<'_, T> {
    fn run(&self, algorithm: &str, rule: impl Rule<T>) -> Result<Event> {
        let Self { queue, input, output, count } = *self;
        equal_shapes(algorithm, ("input", input), ("output", output))?;
        one_element(algorithm, ("count", count))?;
        apart(algorithm, ("input", input), ("output", output))?;
        apart(algorithm, ("input", input), ("count", count))?;
        apart(algorithm, ("output", output), ("count", count))?;
        if input.is_empty() {
            return queue.fill(count, 0);
        }
        Layout::submit(queue, |layout| {
            let plan = Plan::new(layout, input.len(), size_of::<T>())?;
            plan.prepare(queue, input, rule)?;
            if plan.layout.is_wide { self.copy_tiles(&plan, rule) } else { self.copy_chunks(&plan, rule) }
        })
    }

    fn copy_chunks(&self, plan: &Plan, rule: impl Rule<T>) -> Result<Event> {
        let chunk = plan.chunk;
        self.queue.submit(|h| {
            let input = h.read(self.input);
            let starts = h.read(&plan.starts);
            let output = h.write(self.output);
            let count = h.write_no_init(self.count);
            h.parallel_for(
                plan.groups(),
                kernel!(
                    #[name = "select_chunks"]
                    |item| {
                        let number = item.group_id(0);
                        let mut next = starts[number];
                        // Before the next chunk's start, a later element overwrites one that was not kept. That spares
                        // a branch that no CPU could predict.
                        let end = if number + 1 < starts.len() { starts[number + 1] } else { 0 };
                        for at in number * chunk..input.len().min((number + 1) * chunk) {
                            let element = input[at];
                            let is_kept = rule.call((element_before(input, at), element));
                            if (next < end) | is_kept {
                                output[next.min(output.len() - 1)] = element;
                            }
                            next += usize::from(is_kept);
                        }
                        if number + 1 == starts.len() {
                            count[0] = next;
                        }
                    }
                ),
            )
        })
    }

    /// Each item takes its run of the tile into registers, and puts what it keeps back at the tile's front.
    fn copy_tiles(&self, plan: &Plan, rule: impl Rule<T>) -> Result<Event> {
        let Plan { run, is_chained, .. } = *plan;
        self.queue.submit(|h| {
            let input = h.read(self.input);
            let output = h.write(self.output);
            let count = h.write_no_init(self.count);
            let tile = h.local::<T, 1>(plan.chunk);
            let places = plan.places(h);
            h.parallel_for(
                plan.groups(),
                kernel!(
                    #[name = "select_tiles"]
                    #[specialize(run, is_chained)]
                    |item| {
                        let me = item.local_id(0);
                        let number = places.tile(item, is_chained);
                        let first = number * run * WIDTH;
                        let before_tile = element_before(input, first);
                        load_tile(item, input, first, run, tile);
                        item.barrier();
                        let own = own_run(item, run, tile);
                        let bits = kept_bits(item, run, rule, before_tile, tile, own)
                            & bits_before(first + me * run, run, input.len());
                        let end_slot = item.group().inclusive_scan(bits.count_ones(), Plus);
                        let kept = item.group().broadcast(end_slot, WIDTH - 1);
                        let start = places.start(item, is_chained, number, kept, || {
                            item.barrier();
                            let mut slot = end_slot.wrapping_sub(bits.count_ones());
                            #[unroll]
                            for at in 0..run {
                                if bits >> at & 1 == 1 {
                                    tile[clamped(slot, run)] = own[at];
                                    slot = slot.wrapping_add(1);
                                }
                            }
                        });
                        item.barrier();
                        // The clamps change nothing, but they prove the indices.
                        let start = start.min(output.len());
                        let kept = (kept as usize).min(output.len() - start).min(run * WIDTH);
                        #[unroll]
                        for row in 0..run {
                            let slot = row * WIDTH + me;
                            if slot < kept {
                                output[start + slot] = tile[slot];
                            }
                        }
                        if number + 1 == item.group_range(0) && me == 0 {
                            count[0] = start + kept;
                        }
                    }
                ),
            )
        })
    }
}
