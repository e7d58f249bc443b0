//! Hands the parts of a launch out to threads.
//!
//! Each core has a *home*: some neighbouring parts, which it takes first. So in a series of launches over the same data, a
//! core finds in its caches what it wrote the time before. Then it helps with the other homes.

use super::system::current_core;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Each thread takes a share this many times, so that uneven ones still keep all threads busy.
pub(super) const SHARES_PER_THREAD: usize = 16;

pub(super) struct Shares {
    homes: Vec<Home>,
}

#[repr(align(128))]
struct Home {
    next: AtomicUsize,
    end: usize,
}

impl Shares {
    /// With `in_order`, no share starts before all earlier ones have, so that an item may wait for an earlier one.
    pub fn new(count: usize, in_order: bool) -> Self {
        let homes = if in_order { 1 } else { super::threads().min(count) };
        let home = |at: usize| Home { next: AtomicUsize::new(at * count / homes), end: (at + 1) * count / homes };
        Self { homes: (0..homes).map(home).collect() }
    }

    /// The numbers of those that this thread gets.
    pub fn take(&self) -> impl Iterator<Item = usize> {
        let (before, own) = self.homes.split_at(current_core().checked_rem(self.homes.len()).unwrap_or(0));
        own.iter().chain(before).flat_map(|home| {
            std::iter::repeat_with(|| home.next.fetch_add(1, Relaxed)).take_while(|&number| number < home.end)
        })
    }
}
