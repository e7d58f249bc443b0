//! A stable merge sort.
//!
//! A first kernel sorts short *runs*, and each later pass merges neighbouring runs into ones twice as long. The passes go
//! back and forth between the caller's buffer and one copy. A merge is cut into *pieces* of its output, and a binary
//! search finds the parts of the two runs that make up each piece, so pieces are independent.

use crate::Function;
use crate::check::nothing;
use crate::chunks::load_tile;
use crate::layout::{Layout, WIDTH};
use crate::scratch::scratch;
use std::cmp::Ordering;
use sycl_rs::prelude::*;
use sycl_rs::{Data, Result};

/// The most elements that one item sorts by insertion. It is odd, so that the items of a wide group use different banks.
const LONGEST_RUN: usize = 11;
/// The piece of one item of a CPU: long enough to pay for its searches.
const CPU_PIECE: usize = LONGEST_RUN << 8;
/// The merges that turn the runs of a wide group's items into one.
const ROUNDS: usize = WIDTH.ilog2() as usize;

/// Sorts `elements` in place, in the ascending order of `compare`. It is stable: equal elements keep their order.
///
/// It needs scratch memory for one more copy of the elements, plus 1%. Numbers in their own order are faster with
/// [`sort`](crate::sort).
///
/// ```
/// # use sycl_rs::prelude::*;
/// let points = Buffer::from(vec![[3, 0], [1, 1], [3, 2], [2, 3]]);
/// let by_falling_x = function!(|a: [i32; 2], b: [i32; 2]| b[0].cmp(&a[0]));
/// sycl_rs_kernels::sort_by(&Queue::new()?, &points, by_falling_x)?;
/// assert_eq!(points.to_vec()?, [[3, 0], [3, 2], [2, 3], [1, 1]]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors). If `compare` is not a total order, either the elements end in some order, or the event fails
/// with a fault that says so.
#[doc(alias = "merge_sort", alias = "stable_sort")]
pub fn sort_by<T: DeviceCopy>(
    queue: &Queue,
    elements: impl Data<T, 1>,
    compare: impl Function<(T, T), Ordering>,
) -> Result<Event> {
    let elements = &elements.as_window()?.as_buffer()?;
    if elements.is_empty() {
        return nothing(queue);
    }
    // After any pass the caller's buffer holds all the elements, and equal ones are still in order.
    Layout::submit(queue, |layout| sort_in(queue, layout, elements, compare))
}

fn sort_in<T: DeviceCopy>(
    queue: &Queue,
    layout: Layout,
    elements: &Buffer<T>,
    compare: impl Function<(T, T), Ordering>,
) -> Result<Event> {
    let len = elements.len();
    // A wide group has two tiles, and each of its items a piece of both.
    let room = (layout.local_bytes / (2 * WIDTH * size_of::<T>().max(1))).min(LONGEST_RUN);
    let tile_piece = (layout.is_wide && room > 0).then(|| (room - 1) | 1);
    let first_run = tile_piece.map_or(LONGEST_RUN, |piece| piece * WIDTH);
    let passes = len.div_ceil(first_run).next_power_of_two().ilog2();
    let copy = &scratch(if passes > 0 { len } else { 0 })?;
    let splits = &scratch(if tile_piece.is_some() { len.div_ceil(first_run) } else { 0 })?;
    // The last pass must end in the caller's buffer.
    let (mut from, mut to) = if passes.is_multiple_of(2) { (elements, copy) } else { (copy, elements) };
    let first = Pass { queue, compare, from: elements, to: from };
    let mut sorted = match tile_piece {
        Some(piece) => first.sort_tiles(piece)?,
        None => first.sort_runs()?,
    };
    for doublings in 0..passes {
        let pass = Pass { queue, compare, from, to };
        let run = first_run << doublings;
        sorted = match tile_piece {
            Some(piece) => pass.merge_tiles(run, piece, splits)?,
            None => pass.merge_pieces(run, if layout.is_gpu { LONGEST_RUN } else { CPU_PIECE.min(2 * run) })?,
        };
        std::mem::swap(&mut from, &mut to);
    }
    Ok(sorted)
}

/// In the first pass, `from` and `to` may be the same.
struct Pass<'p, T, C> {
    queue: &'p Queue,
    compare: C,
    from: &'p Buffer<T>,
    to: &'p Buffer<T>,
}

impl<T: DeviceCopy, C: Function<(T, T), Ordering>> Pass<'_, T, C> {
    fn sort_runs(&self) -> Result<Event> {
        let compare = self.compare;
        self.queue.submit(|h| {
            let (from, to) = (h.read(self.from), h.write_no_init(self.to));
            h.parallel_for(
                from.len().div_ceil(LONGEST_RUN),
                kernel!(
                    #[name = "sort_by_runs"]
                    |number| {
                        let first = number * LONGEST_RUN;
                        let len = LONGEST_RUN.min(from.len() - first);
                        let mut own: [T; LONGEST_RUN] = std::array::from_fn(|at| from[first + at.min(len - 1)]);
                        own[..len].sort_by(|a, b| compare.call((*a, *b)));
                        for at in 0..len {
                            to[first + at] = own[at];
                        }
                    }
                ),
            )
        })
    }

    fn merge_pieces(&self, run: usize, piece: usize) -> Result<Event> {
        let compare = self.compare;
        self.queue.submit(|h| {
            let (from, to) = (h.read(self.from), h.write_no_init(self.to));
            h.parallel_for(
                from.len().div_ceil(piece),
                kernel!(
                    #[name = "sort_by_pieces"]
                    |number| {
                        let first = number * piece;
                        let merge = Merge::around(first, run, from.len());
                        merge.write_piece(first, piece, compare, |at| from[at], |at, element| to[at] = element);
                    }
                ),
            )
        })
    }

    /// Sorts each tile, by merging back and forth between the halves of a group's local memory.
    fn sort_tiles(&self, piece: usize) -> Result<Event> {
        let compare = self.compare;
        self.queue.submit(|h| {
            let (from, to) = (h.read(self.from), h.write_no_init(self.to));
            let halves = h.local::<T, 1>(2 * piece * WIDTH);
            h.parallel_for(
                NdRange::new(from.len().div_ceil(piece * WIDTH) * WIDTH, WIDTH),
                kernel!(
                    #[name = "sort_by_tiles"]
                    #[specialize(piece)]
                    |item| {
                        let tile = piece * WIDTH;
                        let first = item.group_id(0) * tile;
                        let len = tile.min(from.len() - first);
                        let own = len.min(item.local_id(0) * piece);
                        load_tile(item, from, first, piece, halves);
                        item.barrier();
                        halves[own..len.min(own + piece)].sort_by(|a, b| compare.call((*a, *b)));
                        item.barrier();
                        for round in 0..ROUNDS {
                            let (source, target) = (round % 2 * tile, (round + 1) % 2 * tile);
                            let read = |at: usize| halves[source + at];
                            let write = |at: usize, element: T| halves[target + at] = element;
                            Merge::around(own, piece << round, len).write_piece(own, piece, compare, read, write);
                            item.barrier();
                        }
                        for at in (item.local_id(0)..len).step_by(WIDTH) {
                            to[first + at] = halves[ROUNDS % 2 * tile + at];
                        }
                    }
                ),
            )
        })
    }

    /// Each group takes a tile of the output. It loads its parts of the two runs side by side, and merges them.
    fn merge_tiles(&self, run: usize, piece: usize, splits: &Buffer<usize>) -> Result<Event> {
        let compare = self.compare;
        self.split_tiles(run, piece * WIDTH, splits)?;
        self.queue.submit(|h| {
            let (from, to) = (h.read(self.from), h.write_no_init(self.to));
            let parts = h.local::<T, 1>(piece * WIDTH);
            let merged = h.local::<T, 1>(piece * WIDTH);
            let splits = h.read(splits);
            h.parallel_for(
                NdRange::new(splits.len() * WIDTH, WIDTH),
                kernel!(
                    #[name = "sort_by_merge_tiles"]
                    #[specialize(piece)]
                    |item| {
                        let number = item.group_id(0);
                        let me = item.local_id(0);
                        let first = number * piece * WIDTH;
                        let len = (piece * WIDTH).min(from.len() - first);
                        let merge = Merge::around(first, run, from.len());
                        let left = splits[number];
                        let left_end = if first + len < merge.end { splits[number + 1] } else { merge.middle };
                        let left_len = checked_part(left, left_end, len);
                        let right = merge.middle + first - left;
                        #[unroll]
                        for row in 0..piece {
                            let at = row * WIDTH + me;
                            if at < len {
                                parts[at] = from[if at < left_len { left + at } else { right + at - left_len }];
                            }
                        }
                        item.barrier();
                        let in_tile = Merge { start: 0, middle: left_len, end: len };
                        let own = len.min(me * piece);
                        in_tile.write_piece(own, piece, compare, |at| parts[at], |at, element| merged[at] = element);
                        item.barrier();
                        for at in (me..len).step_by(WIDTH) {
                            to[first + at] = merged[at];
                        }
                    }
                ),
            )
        })
    }

    /// Finds where each tile of the output starts in its left run.
    fn split_tiles(&self, run: usize, tile: usize, splits: &Buffer<usize>) -> Result<Event> {
        let compare = self.compare;
        self.queue.submit(|h| {
            let from = h.read(self.from);
            let splits = h.write_no_init(splits);
            h.parallel_for(
                splits.len(),
                kernel!(
                    #[name = "sort_by_splits"]
                    |number| {
                        let merge = Merge::around(number * tile, run, from.len());
                        splits[number] = merge.split(number * tile, compare, |at| from[at]);
                    }
                ),
            )
        })
    }
}

/// Two neighbouring runs, whose merge takes the same positions in the output.
#[device]
#[derive(Clone, Copy)]
struct Merge {
    start: usize,
    middle: usize,
    end: usize,
}

#[device]
impl Merge {
    /// The one that has the position `at`, where `len` elements are in runs of `run`.
    fn around(at: usize, run: usize, len: usize) -> Self {
        let start = at - at % (2 * run);
        Self { start, middle: len.min(start + run), end: len.min(start + 2 * run) }
    }

    /// The position of the first element of the left run that the output does not have before `at`.
    fn split<T: DeviceCopy, C: Function<(T, T), Ordering>>(
        self,
        at: usize,
        compare: C,
        read: impl Fn(usize) -> T,
    ) -> usize {
        let mut low = self.start.max(at.saturating_sub(self.end - self.middle));
        let mut high = self.middle.min(at);
        while low < high {
            let left = low + (high - low) / 2;
            let right = self.middle + (at - left) - 1;
            if compare.call((read(right), read(left))).is_lt() {
                high = left;
            } else {
                low = left + 1;
            }
        }
        low
    }

    /// Writes the output from `first` on: `piece` elements, or as many as there are.
    fn write_piece<T: DeviceCopy, C: Function<(T, T), Ordering>>(
        self,
        first: usize,
        piece: usize,
        compare: C,
        read: impl Fn(usize) -> T,
        write: impl Fn(usize, T),
    ) {
        let end = self.end.min(first + piece);
        let mut left = self.split(first, compare, |at| read(at));
        let left_end = left + checked_part(left, self.split(end, compare, |at| read(at)), end - first);
        let mut right = self.middle + first - left;
        let right_end = self.middle + end - left_end;
        for at in first..end {
            let takes_right = left == left_end || right < right_end && compare.call((read(right), read(left))).is_lt();
            write(at, read(if takes_right { right } else { left }));
            right += usize::from(takes_right);
            left += usize::from(!takes_right);
        }
    }
}

/// The length of the left run's part of a piece of `len` elements, from the splits at its ends.
///
/// Splits that contradict each other would lose some elements and repeat others.
#[device]
fn checked_part(split: usize, next_split: usize, len: usize) -> usize {
    assert!(split <= next_split && next_split - split <= len, "the comparison of sort_by is not a total order");
    next_split - split
}
