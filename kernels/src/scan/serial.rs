//! The scan's kernels for one item a block.
//!
//! They take four elements a step and join those among themselves first, so that only one join in four has to wait for
//! the step before.

use super::{Job, after, carry_of};
use crate::layout::Layout;
use sycl_rs::Result;
use sycl_rs::prelude::*;

const SHORTEST_BLOCK: usize = 4096;
/// It bounds the rounding error of a sum.
const LONGEST_BLOCK: usize = 16 * SHORTEST_BLOCK;

pub(super) fn block(layout: Layout, len: usize) -> usize {
    layout.serial().chunk(len, SHORTEST_BLOCK).min(LONGEST_BLOCK)
}

pub(super) fn total<T: DeviceCopy, O: Operation<T>>(
    queue: &Queue,
    block: usize,
    input: &Buffer<T>,
    totals: &Buffer<T>,
) -> Result<Event> {
    queue.submit(|h| {
        let input = h.read(input);
        let totals = h.write_no_init(totals);
        h.parallel_for(
            NdRange::new(totals.len(), 1),
            kernel!(
                #[name = "scan_total_blocks"]
                |item| {
                    let first = item.group_id(0) * block;
                    let four = |at: usize| {
                        O::combine(O::combine(input[at], input[at + 1]), O::combine(input[at + 2], input[at + 3]))
                    };
                    let mut total = four(first);
                    for step in 1..block / 4 {
                        total = O::combine(total, four(first + 4 * step));
                    }
                    totals[item.group_id(0)] = total;
                }
            ),
        )
    })
}

pub(super) fn scan<T: DeviceCopy, O: Operation<T>>(
    &Job { queue, input, initial, output }: &Job<'_, T>,
    block: usize,
    carries: &Buffer<T>,
) -> Result<Event> {
    let len = input.len();
    let is_exclusive = initial.is_some();
    queue.submit(|h| {
        let input = h.read(input);
        let carries = h.read(carries);
        let output = h.write_no_init(output);
        h.parallel_for(
            NdRange::new(len.div_ceil(block), 1),
            kernel!(
                #[name = "scan_blocks"]
                #[specialize(is_exclusive)]
                |item| {
                    let first = item.group_id(0) * block;
                    let carry = carry_of::<T, O>(item.group_id(0), initial, carries);
                    let end = len.min(first + block);
                    // The block's own total is kept apart from the carry, beside which a float would be rounded away.
                    let mut own = input[first];
                    let mut total = after::<T, O>(carry, own);
                    output[first] = if is_exclusive { carry.unwrap_or(total) } else { total };
                    let steps = (end - first - 1) / 4;
                    for step in 0..steps {
                        let at = first + 1 + 4 * step;
                        let one = input[at];
                        let two = O::combine(one, input[at + 1]);
                        let three = O::combine(two, input[at + 2]);
                        own = O::combine(own, O::combine(three, input[at + 3]));
                        let [a, b, c] = [one, two, three].map(|part| O::combine(total, part));
                        let d = after::<T, O>(carry, own);
                        let [w, x, y, z] = if is_exclusive { [total, a, b, c] } else { [a, b, c, d] };
                        (output[at], output[at + 1], output[at + 2], output[at + 3], total) = (w, x, y, z, d);
                    }
                    for at in first + 1 + 4 * steps..end {
                        let next = O::combine(total, input[at]);
                        (output[at], total) = (if is_exclusive { total } else { next }, next);
                    }
                }
            ),
        )
    })
}
