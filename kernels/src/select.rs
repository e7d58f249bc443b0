//! Stream compaction: each group counts what its chunk keeps, a scan turns the counts into positions, and each group
//! then copies its own.

use crate::check::{apart, equal_shapes, one_element};
use crate::chunks::Share;
use crate::layout::{Layout, WIDTH};
use crate::scratch::scratch;
use crate::{Function, exclusive_scan};
use sycl_rs::prelude::*;
use sycl_rs::{Data, Result, Window};

/// The most neighbours that one item of a wide group tests. It is odd, so that items use different banks.
const LONGEST_RUN: usize = 15;
/// It keeps the counts below 1% of an input of bytes.
const SHORTEST_CHUNK: usize = 2048;

/// Copies the elements for which `predicate` holds to the start of `output`, in order, and puts their number in the
/// one element of `count`.
///
/// `output` is as long as `input`, and the rest of it keeps its values.
///
/// ```
/// # use sycl_rs::prelude::*;
/// # use sycl_rs_kernels::{Function, select};
/// #[device]
/// #[derive(Clone, Copy)]
/// struct Above(i32);
///
/// #[device]
/// impl Function<i32, bool> for Above {
///     fn call(self, x: i32) -> bool {
///         x > self.0
///     }
/// }
///
/// let (values, kept, count) = (Buffer::from(vec![7, 2, 9, 5]), Buffer::new(4)?, Buffer::new(1)?);
/// select(&Queue::new()?, &values, Above(5), &kept, &count)?;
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
    let input = &input.as_window()?;
    let output = &output.as_window()?;
    let count = &count.as_window()?;
    equal_shapes("select", ("input", input), ("output", output))?;
    one_element("select", ("count", count))?;
    apart("select", ("input", input), ("output", output))?;
    apart("select", ("input", input), ("count", count))?;
    apart("select", ("output", output), ("count", count))?;
    if input.is_empty() {
        return queue.fill(count, 0);
    }
    Layout::submit(queue, |layout| {
        let room = (layout.local_bytes / (2 * WIDTH * size_of::<T>().max(1))).min(LONGEST_RUN);
        let (layout, run) = if room > 0 { (layout, (room - 1) | 1) } else { (layout.serial(), 1) };
        let chunk = layout.chunk(input.len(), SHORTEST_CHUNK.next_multiple_of(run * WIDTH));
        let job = Job { queue, layout, chunk, input, predicate, starts: scratch(input.len().div_ceil(chunk))? };
        job.count()?;
        exclusive_scan(queue, &job.starts, 0, Plus, &job.starts)?;
        if layout.is_wide { job.copy_tiles(run, output, count) } else { job.copy_chunks(output, count) }
    })
}

struct Job<'j, T, P> {
    queue: &'j Queue,
    layout: Layout,
    chunk: usize,
    input: &'j Window<T>,
    predicate: P,
    /// For each chunk: how many it keeps, and after the scan where they go.
    starts: Buffer<usize>,
}

impl<T: DeviceCopy, P: Function<T, bool>> Job<'_, T, P> {
    fn count(&self) -> Result<Event> {
        let (width, chunk, predicate) = (self.layout.width(), self.chunk, self.predicate);
        self.queue.submit(|h| {
            let (input, counts) = (h.read(self.input), h.write_no_init(&self.starts));
            h.parallel_for(
                self.layout.groups(counts.len()),
                kernel!(
                    #[name = "select_count"]
                    #[specialize(width)]
                    |item| {
                        let (number, me, mut kept) = (item.group_id(0), item.local_id(0), 0);
                        let share = Share { group: number, me, width, chunk };
                        share.for_each(input, |_, x| kept += u32::from(predicate.call(x)));
                        let kept = item.group().reduce(kept, Plus);
                        if me == 0 {
                            counts[number] = kept as usize;
                        }
                    }
                ),
            )
        })
    }

    fn copy_chunks(&self, output: &Window<T>, count: &Window<usize>) -> Result<Event> {
        let (chunk, predicate) = (self.chunk, self.predicate);
        self.queue.submit(|h| {
            let (input, starts) = (h.read(self.input), h.read(&self.starts));
            let (output, count) = (h.write(output), h.write_no_init(count));
            h.parallel_for(
                self.layout.groups(starts.len()),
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
                            let is_kept = predicate.call(element);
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

    fn copy_tiles(&self, run: usize, output: &Window<T>, count: &Window<usize>) -> Result<Event> {
        let (chunk, predicate) = (self.chunk, self.predicate);
        self.queue.submit(|h| {
            let (input, starts) = (h.read(self.input), h.read(&self.starts));
            let (output, count) = (h.write(output), h.write_no_init(count));
            let (tile, packed) = (h.local::<T, 1>(run * WIDTH), h.local::<T, 1>(run * WIDTH));
            h.parallel_for(
                self.layout.groups(starts.len()),
                kernel!(
                    #[name = "select_tiles"]
                    #[specialize(run)]
                    |item| {
                        let (number, me, last) = (item.group_id(0), item.local_id(0), input.len() - 1);
                        let mut next = starts[number];
                        for turn in 0..chunk.min(input.len() - number * chunk).div_ceil(run * WIDTH) {
                            let first = number * chunk + turn * run * WIDTH;
                            #[unroll]
                            for row in 0..run {
                                tile[row * WIDTH + me] = input[last.min(first + row * WIDTH + me)];
                            }
                            item.barrier();
                            let mut kept = 0u32;
                            for at in 0..run {
                                kept |= u32::from(first + me * run + at <= last && predicate.call(tile[me * run + at]))
                                    << at;
                            }
                            let end = item.group().inclusive_scan(kept.count_ones(), Plus);
                            let mut slot = (end - kept.count_ones()) as usize;
                            for at in 0..run {
                                if kept >> at & 1 == 1 {
                                    packed[slot.min(run * WIDTH - 1)] = tile[me * run + at];
                                    slot += 1;
                                }
                            }
                            let total = item.group().broadcast(end, WIDTH - 1) as usize;
                            item.barrier();
                            for row in 0..run {
                                if row * WIDTH + me < total {
                                    output[last.min(next + row * WIDTH + me)] = packed[row * WIDTH + me];
                                }
                            }
                            next += total;
                        }
                        if number + 1 == starts.len() && me == 0 {
                            count[0] = next;
                        }
                    }
                ),
            )
        })
    }
}
