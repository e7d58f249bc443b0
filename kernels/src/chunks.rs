//! Kernel helpers for a group that has one chunk of a buffer to itself.

use crate::layout::{LANES, WIDTH};
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::prelude::*;

/// The loads that an item has in flight.
const BATCH: usize = 8;

/// An item's part of its group's chunk, which does not start past the buffer's end: every `width`th element from the `me`th on.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub group: usize,
    pub me: usize,
    pub width: usize,
    pub chunk: usize,
}

#[device]
impl Share {
    /// Visits each index and element, in order.
    pub fn for_each<T: DeviceCopy, F: FnMut(usize, T)>(self, input: Accessor<T, 1, ReadOnly>, mut visit: F) {
        let start = self.group * self.chunk;
        let width = self.width;
        let end = input.len().min(start + self.chunk);
        for batch in 0..(end - start).div_ceil(BATCH * width) {
            let first = start + batch * BATCH * width + self.me;
            if first + (BATCH - 1) * width < end {
                let elements: [T; BATCH] = std::array::from_fn(|at| input[first + at * width]);
                #[unroll]
                for (at, element) in elements.into_iter().enumerate() {
                    visit(first + at * width, element);
                }
            } else {
                for at in 0..BATCH {
                    let at = first + at * width;
                    if at < end {
                        visit(at, input[at]);
                    }
                }
            }
        }
    }
}

/// Adds one to a count that the `width` items of a group share.
#[device]
pub(crate) fn increment(counts: LocalAccessor<u32>, at: usize, width: usize) {
    if width == 1 {
        counts[at] += 1;
    } else {
        counts.atomic(at).fetch_add(1, Relaxed);
    }
}

/// Copies the `run * WIDTH` elements from `first` on to a wide group's tile. The last element stands in for any past it.
#[device]
pub(crate) fn load_tile<T: DeviceCopy>(
    item: NdItem,
    input: Accessor<T, 1, ReadOnly>,
    first: usize,
    run: usize,
    tile: LocalAccessor<T>,
) {
    let me = item.local_id(0);
    if first + run * WIDTH <= input.len() {
        #[unroll]
        for row in 0..run {
            tile[row * WIDTH + me] = input[first + row * WIDTH + me];
        }
    } else {
        for row in 0..run {
            tile[row * WIDTH + me] = input[(first + row * WIDTH + me).min(input.len() - 1)];
        }
    }
}

/// A slot of a tile of `run * WIDTH` elements, as an index. The clamp changes no slot, but it proves the index.
#[device]
pub(crate) fn clamped(slot: u32, run: usize) -> usize {
    slot.min((run * WIDTH - 1) as u32) as usize
}

/// The item's sub-group, or *team*, in a wide group, and its place there.
#[device]
pub(crate) fn seat(item: NdItem) -> (usize, usize) {
    (item.local_id(0) / LANES, item.local_id(0) % LANES)
}
