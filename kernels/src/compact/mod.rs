//! The algorithms that keep some elements and pack them, and how each of their groups learns where its own go.
//!
//! Where wide groups may wait for each other, each tells the later ones how many it keeps, and the input is read once.
//! Elsewhere a first kernel counts what each group keeps, and a scan turns the counts into places.

mod reduce_by_key;
mod select;

pub use reduce_by_key::reduce_by_key;
pub use select::{select, unique};

use crate::chunks::Share;
use crate::layout::{Layout, TEAMS, WIDTH};
use crate::scan::chain::{Chain, draw_ticket};
use crate::scratch::scratch;
use crate::{Function, exclusive_scan};
use sycl_rs::prelude::*;
use sycl_rs::{Result, Window};

/// The most neighbours that one item of a wide group has, with a bit for each in a `u32`. Their number is odd, so that
/// items use different banks.
const LONGEST_RUN: usize = 31;
/// It keeps a serial group's scratch memory below 1% of an input of bytes.
const SHORTEST_CHUNK: usize = 2048;
/// It bounds the rounding error of a serial group's sum.
const LONGEST_CHUNK: usize = 32 * SHORTEST_CHUNK;

/// Says whether to keep an element, given the one before it if there is any.
trait Rule<T>: Function<(Option<T>, T), bool> {}

impl<T, F: Function<(Option<T>, T), bool>> Rule<T> for F {}

/// The rule that keeps the first of equal neighbours.
#[device]
#[derive(Clone, Copy)]
struct Differs;

#[device]
impl<T: DeviceCopy + PartialEq> Function<(Option<T>, T), bool> for Differs {
    fn call(self, (previous, element): (Option<T>, T)) -> bool {
        match previous {
            Some(previous) => previous != element,
            None => true,
        }
    }
}

#[device]
fn element_before<T: DeviceCopy>(input: Accessor<T, 1, ReadOnly>, at: usize) -> Option<T> {
    if at > 0 { Some(input[at - 1]) } else { None }
}

/// How the work is cut into chunks, one for each group. A wide group's is one tile.
struct Plan {
    layout: Layout,
    /// The neighbours that one item of a wide group has.
    run: usize,
    chunk: usize,
    chunks: usize,
    is_chained: bool,
    /// Unless it is chained: for each chunk, where its elements go.
    starts: Buffer<usize>,
    /// If it is chained: a word for each chunk, and then the tickets.
    words: Buffer<u32>,
}

impl Plan {
    /// For `len` elements, each of which takes `element_bytes` of a tile.
    fn new(layout: Layout, len: usize, element_bytes: usize) -> Result<Self> {
        // Beside the tile there may be an element for each team.
        let room = (layout.local_bytes / ((WIDTH + TEAMS) * element_bytes.max(1))).min(LONGEST_RUN);
        let layout = if room > 0 { layout } else { layout.serial() };
        let run = room.saturating_sub(1) | 1;
        let chunk = if layout.is_wide { run * WIDTH } else { layout.chunk(len, SHORTEST_CHUNK).min(LONGEST_CHUNK) };
        let chunks = len.div_ceil(chunk);
        let is_chained = layout.may_chain_counts(len);
        let starts = scratch(if is_chained { 0 } else { chunks })?;
        let words = scratch(if is_chained { chunks + 1 } else { 0 })?;
        Ok(Self { layout, run, chunk, chunks, is_chained, starts, words })
    }

    fn groups(&self) -> NdRange<1> {
        self.layout.groups(self.chunks)
    }

    /// Submits what must come before the kernel that packs the elements.
    fn prepare<T: DeviceCopy>(&self, queue: &Queue, input: &Window<T>, rule: impl Rule<T>) -> Result<Event> {
        if self.is_chained {
            return queue.fill(&self.words, 0);
        }
        let width = self.layout.width();
        let chunk = self.chunk;
        queue.submit(|h| {
            let input = h.read(input);
            let counts = h.write_no_init(&self.starts);
            h.parallel_for(
                self.groups(),
                kernel!(
                    #[name = "count_kept"]
                    #[specialize(width)]
                    |item| {
                        let share = Share { group: item.group_id(0), me: item.local_id(0), width, chunk };
                        let mut kept = 0;
                        share.for_each(input, |at, x| kept += u32::from(rule.call((element_before(input, at), x))));
                        let kept = item.group().reduce(kept, Plus);
                        if share.me == 0 {
                            counts[share.group] = kept as usize;
                        }
                    }
                ),
            )
        })?;
        exclusive_scan(queue, &self.starts, 0, Plus, &self.starts)
    }

    fn places<'h>(&self, h: Handler<'h>) -> Places<'h> {
        Places { starts: h.read(&self.starts), words: h.read_write(&self.words), ticket: h.local(1) }
    }
}

/// What tells a wide group which tile it has, and where that tile's elements go.
#[device]
#[derive(Clone, Copy)]
struct Places<'h> {
    starts: Accessor<'h, usize, 1, ReadOnly>,
    words: Accessor<'h, u32>,
    ticket: LocalAccessor<'h, u32>,
}

#[device]
impl<'h> Places<'h> {
    fn tile(self, item: NdItem, is_chained: bool) -> usize {
        if is_chained { draw_ticket(item, self.words, self.ticket) } else { item.group_id(0) }
    }

    /// The place of the first of a tile's `kept` elements. `meanwhile` runs while the earlier tiles' counts are on their
    /// way.
    fn start(self, item: NdItem, is_chained: bool, tile: usize, kept: u32, meanwhile: impl Fn()) -> usize {
        let chain = Chain::new(tile);
        let inside = if is_chained { chain.publish_count(item, kept, self.words) } else { 0 };
        meanwhile();
        if is_chained { chain.count_before(item, inside, self.words) as usize } else { self.starts[tile] }
    }
}

/// An item's run of a tile.
#[device]
fn own_run<T: DeviceCopy>(item: NdItem, run: usize, tile: LocalAccessor<T>) -> [T; LONGEST_RUN] {
    let first = item.local_id(0) * run;
    let mut own = [tile[first]; LONGEST_RUN];
    #[unroll]
    for at in 1..run {
        own[at] = tile[first + at];
    }
    own
}

/// A bit for each element of an item's run that the rule keeps. `before_tile` precedes the first item's.
#[device]
fn kept_bits<T: DeviceCopy, R: Function<(Option<T>, T), bool>>(
    item: NdItem,
    run: usize,
    rule: R,
    before_tile: Option<T>,
    tile: LocalAccessor<T>,
    own: [T; LONGEST_RUN],
) -> u32 {
    let me = item.local_id(0);
    let mut previous = if me > 0 { Some(tile[me * run - 1]) } else { before_tile };
    let mut bits = 0;
    #[unroll]
    for at in 0..run {
        bits |= u32::from(rule.call((previous, own[at]))) << at;
        previous = Some(own[at]);
    }
    bits
}

/// A bit for each element of a run from `first` on that comes before `end`.
#[device]
fn bits_before(first: usize, run: usize, end: usize) -> u32 {
    (1 << end.saturating_sub(first).min(run)) - 1
}
