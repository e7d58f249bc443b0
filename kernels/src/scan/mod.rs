//! Prefix scans.
//!
//! The input is cut into blocks, and a block's *carry* is everything before it, joined. Where groups may wait for each
//! other, one pass finds the carries as it goes. Elsewhere a first pass totals each block, and a scan of those totals
//! gives the carries. Values are only ever joined with their neighbours, in order, and no identity is needed.

pub(crate) mod chain;
mod serial;
mod wide;

use crate::check::{equal_shapes, nothing, same_or_apart};
use crate::layout::Layout;
use crate::scratch::scratch;
use sycl_rs::prelude::*;
use sycl_rs::{Data, Result, Window};

/// Sets `output[i]` to `input[0]` up to `input[i]`, joined.
///
/// The operation must be associative, but need not be commutative or have an identity. The grouping is fixed by the
/// device and the length, so a call gives the same bits every time. `output` may be `input` itself.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (values, sums) = (Buffer::from(vec![1, 2, 3, 4]), Buffer::new(4)?);
/// sycl_rs_kernels::inclusive_scan(&Queue::new()?, &values, Plus, &sums)?;
/// assert_eq!(sums.to_vec()?, [1, 3, 6, 10]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors). An element must fit among a kernel's captures, which have 1 KiB.
#[doc(alias = "prefix_sum", alias = "cumsum")]
pub fn inclusive_scan<T: DeviceCopy, O: Operation<T>>(
    queue: &Queue,
    input: impl Data<T, 1>,
    _operation: O,
    output: impl Data<T, 1>,
) -> Result<Event> {
    check_and_scan::<T, O>("inclusive_scan", queue, &input.as_window()?, None, &output.as_window()?)
}

/// Sets `output[i]` to `initial` and all of `input` before `i`, joined. Otherwise it is like [`inclusive_scan`].
///
/// ```
/// # use sycl_rs::prelude::*;
/// let sizes = Buffer::from(vec![1, 2, 3, 4]);
/// sycl_rs_kernels::exclusive_scan(&Queue::new()?, &sizes, 100, Plus, &sizes)?;
/// assert_eq!(sizes.to_vec()?, [100, 101, 103, 106]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// As for [`inclusive_scan`].
pub fn exclusive_scan<T: DeviceCopy, O: Operation<T>>(
    queue: &Queue,
    input: impl Data<T, 1>,
    initial: T,
    _operation: O,
    output: impl Data<T, 1>,
) -> Result<Event> {
    check_and_scan::<T, O>("exclusive_scan", queue, &input.as_window()?, Some(initial), &output.as_window()?)
}

fn check_and_scan<T: DeviceCopy, O: Operation<T>>(
    algorithm: &str,
    queue: &Queue,
    input: &Window<T>,
    initial: Option<T>,
    output: &Window<T>,
) -> Result<Event> {
    equal_shapes(algorithm, ("input", input), ("output", output))?;
    same_or_apart(algorithm, ("input", input), ("output", output))?;
    scan::<T, O>(&Job { queue, input: &input.as_buffer()?, initial, output: &output.as_buffer()? })
}

/// One scan. A group reads an element before it writes it, and touches no other group's.
struct Job<'j, T> {
    queue: &'j Queue,
    input: &'j Buffer<T>,
    /// `Some` for an exclusive scan.
    initial: Option<T>,
    output: &'j Buffer<T>,
}

fn scan<T: DeviceCopy, O: Operation<T>>(job: &Job<'_, T>) -> Result<Event> {
    if job.input.is_empty() {
        return nothing(job.queue);
    }
    // Only the last command writes the output.
    Layout::submit(job.queue, |layout| scan_in::<T, O>(layout, job))
}

fn scan_in<T: DeviceCopy, O: Operation<T>>(layout: Layout, job: &Job<'_, T>) -> Result<Event> {
    let queue = job.queue;
    let len = job.input.len();
    let tiles = wide::Tiles::new::<T>(layout);
    let block = tiles.map_or_else(|| serial::block(layout, len), wide::Tiles::len);
    if let Some(tiles) = tiles.filter(|_| layout.may_wait && len > block) {
        return tiles.scan_chained::<T, O>(job);
    }
    // The last block has no successor, so only whole blocks are totalled.
    let carries = scratch(len.div_ceil(block) - 1)?;
    if !carries.is_empty() {
        match tiles {
            Some(tiles) => tiles.total::<T, O>(queue, job.input, &carries)?,
            None => serial::total::<T, O>(queue, block, job.input, &carries)?,
        };
        scan::<T, O>(&Job { queue, input: &carries, initial: None, output: &carries })?;
    }
    match tiles {
        Some(tiles) => tiles.scan::<T, O>(job, &carries),
        None => serial::scan::<T, O>(job, block, &carries),
    }
}

/// `value`, after what comes before it if there is anything.
#[device]
pub(crate) fn after<T: DeviceCopy, O: Operation<T>>(before: Option<T>, value: T) -> T {
    match before {
        Some(before) => O::combine(before, value),
        None => value,
    }
}

/// All that comes before a block. `carries[0]` is the second block's, without the initial value.
#[device]
fn carry_of<T: DeviceCopy, O: Operation<T>>(
    block: usize,
    initial: Option<T>,
    carries: Accessor<T, 1, ReadOnly>,
) -> Option<T> {
    if block > 0 { Some(after::<T, O>(initial, carries[block - 1])) } else { initial }
}
