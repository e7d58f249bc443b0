//! How a tile learns its carry from the tiles before it, while they are still running.
//!
//! Write a tile's number in base [`RADIX`]. All that precedes it is then a few aligned *spans*: for each level, as many
//! spans of `RADIX.pow(level)` tiles as its digit there says. Each tile publishes one value, the total of the largest
//! span that ends with it, and to do so it waits only for spans inside that one. So no chain of waits is longer than the
//! number of levels, and unlike a look-back to whichever tile happens to be done, the grouping never depends on timing.

use super::after;
use crate::layout::WIDTH;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use sycl_rs::prelude::*;

const BITS: usize = 5;
const RADIX: usize = 1 << BITS;
/// Each item fetches at most one span. These levels number more tiles than there are tickets.
const LEVELS: usize = WIDTH / RADIX;
/// The elements of local memory that it needs.
pub(super) const CELLS: usize = LEVELS * RADIX;

/// The number of the group's tile. The last of `words` counts the tickets, from zero.
///
/// Tiles go to groups in the order in which those start, so none waits for one that has not.
#[device]
pub(crate) fn draw_ticket(item: NdItem, words: Accessor<u32>, ticket: LocalAccessor<u32>) -> usize {
    if item.local_id(0) == 0 {
        ticket[0] = words.atomic(words.len() - 1).fetch_add(1, Relaxed);
    }
    item.barrier();
    (ticket[0] as usize).min(item.group_range(0) - 1)
}

/// The view from one tile.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct Chain {
    tile: usize,
}

#[device]
impl Chain {
    pub fn new(tile: usize) -> Self {
        Self { tile }
    }

    fn digit(self, level: usize) -> usize {
        ((self.tile as u64 >> (level * BITS)) % RADIX as u64) as usize
    }

    /// The tile that publishes one of the spans before this one.
    fn source(self, level: usize, span: usize) -> usize {
        let shift = level * BITS;
        ((((self.tile as u64 >> (shift + BITS) << BITS) + span as u64 + 1) << shift) - 1) as usize
    }

    /// The levels that lie inside this tile's own span.
    fn closed_levels(self) -> usize {
        (self.tile.trailing_ones() as usize / BITS).min(LEVELS - 1)
    }

    /// Publishes this tile's span of counts, and returns the sum of the earlier tiles in it.
    ///
    /// A span's word is its count plus one. So it is its own flag, and needs no fence.
    pub fn publish_count(self, item: NdItem, own: u32, words: Accessor<u32>) -> u32 {
        let inside = if self.closed_levels() > 0 { self.sum_spans(item, true, words) } else { 0 };
        if item.local_id(0) == 0 {
            words.atomic(self.tile).store(inside.wrapping_add(own).wrapping_add(1), Relaxed);
        }
        inside
    }

    /// The sum of all earlier tiles' counts, given what [`Self::publish_count`] returned.
    pub fn count_before(self, item: NdItem, inside: u32, words: Accessor<u32>) -> u32 {
        inside.wrapping_add(self.sum_spans(item, false, words))
    }

    /// Waits for the counts of the earlier spans that are inside this tile's own, or for the others.
    fn sum_spans(self, item: NdItem, is_inside: bool, words: Accessor<u32>) -> u32 {
        let (level, span) = (item.local_id(0) / RADIX, item.local_id(0) % RADIX);
        let mut word = 0;
        if (level < self.closed_levels()) == is_inside && span < self.digit(level) {
            let source = self.source(level, span).min(self.tile);
            while word == 0 {
                word = words.atomic(source).load(Relaxed);
            }
        }
        item.group().reduce(word.saturating_sub(1), Plus)
    }

    /// Publishes this tile's span, and returns all that precedes the tile. `total` is the tile's own, in the first item
    /// of every tile but the last.
    pub fn carry<T: DeviceCopy, O: Operation<T>>(
        self,
        item: NdItem,
        initial: Option<T>,
        total: Option<T>,
        flags: Accessor<u32>,
        totals: Accessor<T, 1, WriteOnly>,
        cells: LocalAccessor<T>,
    ) -> Option<T> {
        let me = item.local_id(0);
        let (level, span) = (me / RADIX, me % RADIX);
        let closed = self.closed_levels();
        let spans = self.digit(level);
        // First the levels inside this tile's span, which is then published, and after that the others.
        for is_inside in [true, false] {
            if !is_inside && let Some(own) = total {
                totals[self.tile] = (0..closed).fold(own, |later, level| O::combine(cells[level * RADIX], later));
                flags.atomic(self.tile).store(1, Release);
            }
            if is_inside && closed == 0 {
                continue;
            }
            let takes_part = (level < closed) == is_inside && span < spans;
            if takes_part {
                let source = self.source(level, span).min(self.tile);
                while flags.atomic(source).load(Relaxed) == 0 {}
                atomic_fence(Acquire, MemoryScope::Device);
                cells[me] = totals[source];
            }
            item.barrier();
            if takes_part && span == 0 {
                cells[me] = (1..spans).fold(cells[me], |total, span| O::combine(total, cells[level * RADIX + span]));
            }
            item.barrier();
        }
        let mut carry = initial;
        #[unroll]
        for above in 0..LEVELS {
            let level = LEVELS - 1 - above;
            if self.digit(level) > 0 {
                carry = Some(after::<T, O>(carry, cells[level * RADIX]));
            }
        }
        carry
    }
}
