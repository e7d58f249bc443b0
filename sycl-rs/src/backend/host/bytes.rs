//! Copies and fills in host memory. Large ones use every core, as one cannot saturate the memory bus.
//!
//! Bytes are handled as `MaybeUninit`, because elements may have padding.

use crate::graph::Area;
use std::mem::MaybeUninit;
use std::slice;

type Byte = MaybeUninit<u8>;

/// The least that is worth a thread.
const SHARE: usize = 512 << 10;
/// A block of this size stays in the first-level cache.
const CACHED_BYTES: usize = 16 << 10;

/// Works on a part of some bytes, given its offset in them.
type Work<'w> = &'w (dyn Fn(usize, &mut [Byte]) + Sync);

/// Gives each thread a part that is a multiple of `unit`, if there are enough bytes for that to pay.
fn share_out(bytes: &mut [Byte], unit: usize, work: Work<'_>) {
    match (bytes.len() >= 4 * SHARE && super::may_use_pool()).then(super::pool).and_then(Result::ok) {
        Some(pool) => {
            let share = SHARE.max(bytes.len().div_ceil(pool.current_num_threads())).next_multiple_of(unit);
            pool.install(|| in_shares(0, bytes, share, work))
        }
        None => work(0, bytes),
    }
}

fn in_shares(offset: usize, bytes: &mut [Byte], share: usize, work: Work<'_>) {
    if bytes.len() <= share {
        return work(offset, bytes);
    }
    let middle = bytes.len().div_ceil(share) / 2 * share;
    let (low, high) = bytes.split_at_mut(middle);
    rayon_core::join(|| in_shares(offset, low, share, work), || in_shares(offset + middle, high, share, work));
}

/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
pub(crate) unsafe fn copy_bytes(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller lends both, and they do not overlap.
    let (from, to) =
        unsafe { (slice::from_raw_parts(from.cast::<Byte>(), bytes), slice::from_raw_parts_mut(to.cast(), bytes)) };
    share_out(to, 1, &|offset, to| to.copy_from_slice(&from[offset..][..to.len()]));
}

/// Copies one area to the start of another, in row-major order.
///
/// # Safety
/// Each area lies in the allocation that starts at its pointer. They do not overlap, and the caller lends both.
pub(crate) unsafe fn copy_area(from: *const u8, from_area: Area, to: *mut u8, to_area: Area) {
    for (source, target, bytes) in from_area.pieces(to_area) {
        // SAFETY: each piece lies in both areas.
        unsafe { copy_bytes(from.add(source), to.add(target), bytes) };
    }
}

/// # Safety
/// The area lies in the allocation that starts at `to`, and the caller lends it.
pub(crate) unsafe fn fill_area(to: *mut u8, area: Area, pattern: &[u8]) {
    for run in area.runs() {
        // SAFETY: the run is part of the area.
        let row = unsafe { slice::from_raw_parts_mut(to.add(run.start).cast::<Byte>(), run.len()) };
        share_out(row, pattern.len(), &|_, part| fill(part, pattern));
    }
}

fn fill(row: &mut [Byte], pattern: &[u8]) {
    if pattern.iter().all(|&byte| byte == pattern[0]) {
        // SAFETY: these are the row's own bytes. In a debug build `fill` would take them one at a time.
        return unsafe { row.as_mut_ptr().write_bytes(pattern[0], row.len()) };
    }
    row[..pattern.len()].write_copy_of_slice(pattern);
    // Doubles what is written, up to a block.
    let block = CACHED_BYTES.next_multiple_of(pattern.len());
    let mut done = pattern.len();
    while done < row.len() {
        let more = done.min(block).min(row.len() - done);
        row.copy_within(..more, done);
        done += more;
    }
}
