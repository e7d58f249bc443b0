//! A pass that reads the keys once, where groups may wait for each other.
//!
//! One kernel first counts the digits of every byte. In a pass, each tile has a *word* for each digit. It first puts its
//! own count there. It then *looks back*, adding the counts of earlier tiles until it meets one that already knows where
//! its keys end, and replaces its word by where its own end. Sums of integers do not depend on how far it had to look.

use super::tile::{Mover, Tiles};
use super::{DIGITS, Digit, PAIRS_PER_COUNTS, Pairs, Pass};
use crate::chunks::Share;
use crate::layout::{LANES, Layout, WIDTH};
use crate::scan::chain::draw_ticket;
use crate::scratch::scratch;
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// The flag of a word that holds an end. Without it, a word is a count plus one, or zero before that is known.
const END: u32 = 1 << 31;
/// The words of earlier tiles that an item has in flight.
const WINDOW: usize = 4;
/// The keys of a group that counts: enough to pay for clearing its counts and handing them in.
const SHORTEST_CHUNK: usize = 16 << 10;
/// With a column of counts for each bank of local memory, the items of a sub-group never meet in one.
const COLUMNS: usize = LANES;

pub(super) struct Chained {
    tiles: Tiles,
    /// By byte and digit: how many keys there are.
    totals: Buffer<u32, 2>,
    /// The tiles' words, and then the tickets.
    words: Buffer<u32>,
}

impl Chained {
    /// `None` if the passes must be counted instead.
    pub fn tiles<B: Integer, V: DeviceCopy>(layout: Layout, pairs: &Pairs<B, V>) -> Option<Tiles> {
        let tiles = Tiles::new::<B, V, u32>(layout, pairs)?;
        let counts_fit = layout.local_bytes >= DIGITS * COLUMNS * size_of::<u32>();
        let words_are_few = tiles.len() * pairs.pair_bytes() >= PAIRS_PER_COUNTS * DIGITS * size_of::<u32>();
        (layout.may_chain_counts(pairs.keys.len()) && counts_fit && words_are_few).then_some(tiles)
    }

    /// Submits the count of all digits.
    pub fn new<B: Integer>(
        queue: &Queue,
        layout: Layout,
        tiles: Tiles,
        keys: &Buffer<B>,
        flips: [B; 2],
    ) -> Result<Self> {
        let totals = scratch([size_of::<B>(), DIGITS])?;
        queue.fill(&totals, 0)?;
        count_digits(queue, layout, keys, flips, &totals)?;
        Ok(Self { tiles, totals, words: scratch(keys.len().div_ceil(tiles.len()) * DIGITS + 1)? })
    }

    pub fn run<B: Integer, V: DeviceCopy, const PAIRS: bool>(&self, pass: &Pass<'_, B, V>) -> Result<Event> {
        let Digit { flips, byte } = pass.digit;
        let rows = self.tiles.rows;
        pass.queue.fill(&self.words, 0)?;
        pass.queue.submit(|h| {
            let mover = Mover::<B, V, u32, PAIRS>::new(h, self.tiles, pass);
            let totals = h.read(&self.totals);
            let words = h.read_write(&self.words);
            let ticket = h.local(1);
            h.parallel_for(
                NdRange::new(words.len() / DIGITS * WIDTH, WIDTH),
                kernel!(
                    #[name = "sort_chained_tiles"]
                    #[specialize(rows, flips)]
                    |item| {
                        let me = item.local_id(0);
                        let number = draw_ticket(item, words, ticket);
                        let mut first_start = 0;
                        if number == 0 {
                            first_start = item.group().exclusive_scan(totals[[byte as usize, me]], Plus);
                        }
                        let announce = |count: u32| {
                            // The first tile knows its end at once, so every look back stops there.
                            let word = if number == 0 { END | (first_start + count) } else { count + 1 };
                            words.atomic(number * DIGITS + me).store(word, Relaxed);
                        };
                        let locate = |count: u32| {
                            if number == 0 {
                                return first_start;
                            }
                            let start = look_back(words, number, me);
                            words.atomic(number * DIGITS + me).store(END | (start + count), Relaxed);
                            start
                        };
                        mover.move_tile(item, rows, Digit { flips, byte }, number, announce, locate);
                    }
                ),
            )
        })
    }
}

/// Where the keys of one digit end, in the tiles before this one.
#[device]
fn look_back(words: Accessor<u32>, tile: usize, digit: usize) -> u32 {
    let mut sum = 0;
    let mut added = 0u32;
    loop {
        let seen: [u32; WINDOW] = std::array::from_fn(|back| {
            let source = tile.saturating_sub(added as usize + back + 1);
            words.atomic(source * DIGITS + digit).load(Relaxed)
        });
        #[unroll]
        for word in seen {
            if word >= END {
                return sum + (word - END);
            }
            if word == 0 {
                break;
            }
            sum += word - 1;
            added += 1;
        }
    }
}

/// Adds the digits of every byte to `totals`.
///
/// Each byte has some of the columns. An item moves on by that many columns for each byte, and counts the byte to which
/// the column belongs.
fn count_digits<B: Integer>(
    queue: &Queue,
    layout: Layout,
    keys: &Buffer<B>,
    flips: [B; 2],
    totals: &Buffer<u32, 2>,
) -> Result<Event> {
    let chunk = layout.chunk(keys.len(), SHORTEST_CHUNK);
    queue.submit(|h| {
        let keys = h.read(keys);
        let totals = h.read_write(totals);
        let counts = h.local::<u32, 2>([DIGITS, COLUMNS]);
        h.parallel_for(
            layout.groups(keys.len().div_ceil(chunk)),
            kernel!(
                #[name = "sort_count_digits"]
                #[specialize(flips)]
                |item| {
                    let me = item.local_id(0);
                    let columns_per_byte = COLUMNS / size_of::<B>();
                    for turn in 0..COLUMNS {
                        counts[[me, (me + turn) % COLUMNS]] = 0;
                    }
                    item.barrier();
                    let share = Share { group: item.group_id(0), me, width: WIDTH, chunk };
                    share.for_each(keys, |_, key| {
                        #[unroll]
                        for turn in 0..size_of::<B>() {
                            let column = (me + turn * columns_per_byte) % COLUMNS;
                            let digit = Digit { flips, byte: (column / columns_per_byte) as u32 };
                            counts.atomic([digit.of(key), column]).fetch_add(1, Relaxed);
                        }
                    });
                    item.barrier();
                    for byte in 0..size_of::<B>() {
                        let mut total = 0;
                        for turn in 0..columns_per_byte {
                            total += counts[[me, byte * columns_per_byte + (me + turn) % columns_per_byte]];
                        }
                        totals.atomic([byte, me]).fetch_add(total, Relaxed);
                    }
                }
            ),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A device that runs one group at a time never has to look further than one tile.
    #[test]
    fn a_look_back_adds_counts_up_to_the_nearest_end() -> Result<()> {
        let by_tile = [END | 100, 1, 3, END | 500, 2, 3, 1, 5, 6, 7, 8, 9, 10];
        let words = Buffer::from_iter(by_tile.into_iter().flat_map(|word| [word; DIGITS]));
        let starts = Buffer::new(by_tile.len())?;
        Queue::new()?.submit(|h| {
            let words = h.read_write(&words);
            h.parallel_for(starts.len(), kernel!(|before| starts[before] = look_back(words, before + 1, 7)))
        })?;
        assert_eq!(starts.to_vec()?, [100, 100, 102, 500, 501, 503, 503, 507, 512, 518, 525, 533, 542]);
        Ok(())
    }
}
