//! The scan's kernels for one wide group a tile.
//!
//! A tile moves through local memory, where each item owns a *run* of neighbouring elements. The run's length is odd,
//! so that the items of a sub-group use different banks. The runs' totals are then scanned in rows.

use super::chain::{self, Chain};
use super::{Job, after, carry_of};
use crate::layout::{Layout, WIDTH};
use crate::scratch::scratch;
use sycl_rs::Result;
use sycl_rs::prelude::*;

const LONGEST_RUN: usize = 39;
/// The runs' totals form a square of this side.
const SIDE: usize = WIDTH.isqrt();

#[derive(Clone, Copy)]
pub(super) struct Tiles {
    run: usize,
}

impl Tiles {
    /// `None` if the serial kernels must serve.
    pub fn new<T>(layout: Layout) -> Option<Self> {
        let elements = layout.local_bytes / size_of::<T>().max(1);
        let run = elements.checked_sub(SIDE * (SIDE + 1) + chain::CELLS)? / WIDTH;
        (layout.is_wide && run > 0).then(|| Self { run: (run.min(LONGEST_RUN) - 1) | 1 })
    }

    pub fn len(self) -> usize {
        self.run * WIDTH
    }

    pub fn total<T: DeviceCopy, O: Operation<T>>(
        self,
        queue: &Queue,
        input: &Buffer<T>,
        totals: &Buffer<T>,
    ) -> Result<Event> {
        let run = self.run;
        queue.submit(|h| {
            let input = h.read(input);
            let totals = h.write_no_init(totals);
            let tile = h.local(self.len());
            let square = h.local([SIDE, SIDE + 1]);
            h.parallel_for(
                NdRange::new(totals.len() * WIDTH, WIDTH),
                kernel!(
                    #[name = "scan_total_tiles"]
                    #[specialize(run)]
                    |item| {
                        let number = item.group_id(0);
                        let me = item.local_id(0);
                        prepare::<T, O>(item, input, number * run * WIDTH, run, tile, square);
                        if me == 0 {
                            totals[number] = total_of::<T, O>(square);
                        }
                    }
                ),
            )
        })
    }

    pub fn scan<T: DeviceCopy, O: Operation<T>>(self, job: &Job<'_, T>, carries: &Buffer<T>) -> Result<Event> {
        let run = self.run;
        let initial = job.initial;
        let is_exclusive = job.initial.is_some();
        job.queue.submit(|h| {
            let input = h.read(job.input);
            let carries = h.read(carries);
            let output = h.write_no_init(job.output);
            let tile = h.local(self.len());
            let square = h.local([SIDE, SIDE + 1]);
            h.parallel_for(
                NdRange::new(input.len().div_ceil(self.len()) * WIDTH, WIDTH),
                kernel!(
                    #[name = "scan_tiles"]
                    #[specialize(run, is_exclusive)]
                    |item| {
                        let number = item.group_id(0);
                        let first = item.group_id(0) * run * WIDTH;
                        prepare::<T, O>(item, input, first, run, tile, square);
                        let carry = carry_of::<T, O>(number, initial, carries);
                        finish::<T, O>(item, carry, is_exclusive, output, first, run, tile, square);
                    }
                ),
            )
        })
    }

    /// The whole scan in one pass. Groups wait for each other.
    pub fn scan_chained<T: DeviceCopy, O: Operation<T>>(self, job: &Job<'_, T>) -> Result<Event> {
        let run = self.run;
        let initial = job.initial;
        let is_exclusive = job.initial.is_some();
        let count = job.input.len().div_ceil(self.len());
        // One flag for each tile, and then the tickets.
        let flags = scratch::<u32, 1>(count + 1)?;
        let totals = scratch::<T, 1>(count)?;
        job.queue.fill(&flags, 0)?;
        job.queue.submit(|h| {
            let (input, output) = (h.read(job.input), h.write_no_init(job.output));
            let flags = h.read_write(&flags);
            let totals = h.write_no_init(&totals);
            let tile = h.local(self.len());
            let square = h.local([SIDE, SIDE + 1]);
            let ticket = h.local::<u32, 1>(1);
            let cells = h.local(chain::CELLS);
            h.parallel_for(
                NdRange::new(count * WIDTH, WIDTH),
                kernel!(
                    #[name = "scan_chained_tiles"]
                    #[specialize(run, is_exclusive)]
                    |item| {
                        let number = chain::draw_ticket(item, flags, ticket);
                        prepare::<T, O>(item, input, number * run * WIDTH, run, tile, square);
                        let has_successor = item.local_id(0) == 0 && number < count - 1;
                        let total = has_successor.then(|| total_of::<T, O>(square));
                        let carry = Chain::new(number).carry::<T, O>(item, initial, total, flags, totals, cells);
                        finish::<T, O>(item, carry, is_exclusive, output, number * run * WIDTH, run, tile, square);
                    }
                ),
            )
        })
    }
}

/// Loads the tile that starts at `first`, and leaves in each row of `square` the scan of its runs' totals.
#[device]
fn prepare<T: DeviceCopy, O: Operation<T>>(
    item: NdItem,
    input: Accessor<T, 1, ReadOnly>,
    first: usize,
    run: usize,
    tile: LocalAccessor<T>,
    square: LocalAccessor<T, 2>,
) {
    let me = item.local_id(0);
    let len = (input.len() - first).min(run * WIDTH);
    if first + run * WIDTH <= input.len() {
        #[unroll]
        for turn in 0..run {
            tile[turn * WIDTH + me] = input[first + turn * WIDTH + me];
        }
    } else {
        for turn in 0..run {
            let at = first + turn * WIDTH + me;
            if at < input.len() {
                tile[turn * WIDTH + me] = input[at];
            }
        }
    }
    item.barrier();
    if me * run < len {
        let (mut total, own) = (tile[me * run], (len - me * run).min(run) as u32);
        #[unroll]
        for at in 1..run {
            if (at as u32) < own {
                total = O::combine(total, tile[me * run + at]);
            }
        }
        square[[me / SIDE, me % SIDE]] = total;
    }
    item.barrier();
    let runs = len.div_ceil(run);
    if me < SIDE && me * SIDE < runs {
        let (mut total, own) = (square[[me, 0]], (runs - me * SIDE) as u32);
        #[unroll]
        for column in 1..SIDE {
            if (column as u32) < own {
                total = O::combine(total, square[[me, column]]);
                square[[me, column]] = total;
            }
        }
    }
    item.barrier();
}

/// The total of a whole tile that has been prepared.
#[device]
fn total_of<T: DeviceCopy, O: Operation<T>>(square: LocalAccessor<T, 2>) -> T {
    (1..SIDE).fold(square[[0, SIDE - 1]], |total, row| O::combine(total, square[[row, SIDE - 1]]))
}

/// Scans the runs of a prepared tile, and stores it.
#[device]
#[allow(clippy::too_many_arguments, reason = "it takes what `prepare` does, and the carry")]
fn finish<T: DeviceCopy, O: Operation<T>>(
    item: NdItem,
    carry: Option<T>,
    is_exclusive: bool,
    output: Accessor<T, 1, WriteOnly>,
    first: usize,
    run: usize,
    tile: LocalAccessor<T>,
    square: LocalAccessor<T, 2>,
) {
    let me = item.local_id(0);
    let len = (output.len() - first).min(run * WIDTH);
    if me * run < len {
        let row = me / SIDE;
        let column = me % SIDE;
        let own = (len - me * run).min(run) as u32;
        // The carry may be far larger than the tile's own values, so it is joined last.
        let mut before = None;
        for above in 0..row {
            before = Some(after::<T, O>(before, square[[above, SIDE - 1]]));
        }
        if column > 0 {
            before = Some(after::<T, O>(before, square[[row, column - 1]]));
        }
        let before = before.map(|before| after::<T, O>(carry, before)).or(carry);
        let mut total = after::<T, O>(before, tile[me * run]);
        tile[me * run] = if is_exclusive { before.unwrap_or(total) } else { total };
        #[unroll]
        for at in 1..run {
            if (at as u32) < own {
                let next = O::combine(total, tile[me * run + at]);
                (tile[me * run + at], total) = (if is_exclusive { total } else { next }, next);
            }
        }
    }
    item.barrier();
    if first + run * WIDTH <= output.len() {
        #[unroll]
        for turn in 0..run {
            output[first + turn * WIDTH + me] = tile[turn * WIDTH + me];
        }
    } else {
        for turn in 0..run {
            let at = first + turn * WIDTH + me;
            if at < output.len() {
                output[at] = tile[turn * WIDTH + me];
            }
        }
    }
}
