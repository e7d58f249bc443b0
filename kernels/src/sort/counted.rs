//! A pass in which no group waits for another.
//!
//! It cuts the keys into chunks, counts each chunk's digits, and scans the counts digit by digit to learn where each
//! chunk's keys of each digit go. So it reads the keys twice.

use super::tile::{Mover, Tiles};
use super::{DIGITS, Digit, PAIRS_PER_COUNTS, Pairs, Pass, serial};
use crate::chunks::{Share, increment};
use crate::exclusive_scan;
use crate::layout::Layout;
use crate::scratch::scratch;
use sycl_rs::Result;
use sycl_rs::prelude::*;

pub(super) struct Counted {
    pub layout: Layout,
    pub chunk: usize,
    /// By digit and chunk: how many keys there are, and after the scan where the first goes.
    pub starts: Buffer<usize, 2>,
    tiles: Option<Tiles>,
}

impl Counted {
    pub fn new<B: Integer, V: DeviceCopy>(layout: Layout, pairs: &Pairs<B, V>) -> Result<Self> {
        let len = pairs.keys.len();
        let tiles = Tiles::new::<B, V, usize>(layout, pairs);
        let shortest = (PAIRS_PER_COUNTS * DIGITS * size_of::<usize>()).div_ceil(pairs.pair_bytes());
        let (layout, chunk) = match tiles {
            // With short chunks, the groups that run together write next to each other, and the cache joins their writes.
            Some(tiles) => (layout, shortest.next_multiple_of(tiles.len())),
            None => (layout.serial(), layout.serial().chunk(len, shortest)),
        };
        Ok(Self { layout, chunk, starts: scratch([DIGITS, len.div_ceil(chunk)])?, tiles })
    }

    pub fn groups(&self) -> NdRange<1> {
        self.layout.groups(self.starts.shape()[1])
    }

    pub fn run<B: Integer, V: DeviceCopy, const PAIRS: bool>(&self, pass: &Pass<'_, B, V>) -> Result<Event> {
        self.count(pass)?;
        let in_order = self.starts.reshape(self.starts.len())?;
        exclusive_scan(pass.queue, &in_order, 0, Plus, &in_order)?;
        match self.tiles {
            Some(tiles) => self.move_tiles::<B, V, PAIRS>(tiles, pass),
            None => serial::move_chunks::<B, V, PAIRS>(self, pass),
        }
    }

    fn count<B: Integer, V: DeviceCopy>(&self, pass: &Pass<'_, B, V>) -> Result<Event> {
        if self.layout.local_bytes < DIGITS * size_of::<u32>() {
            return serial::count_privately(self, pass);
        }
        let width = self.layout.width();
        let chunk = self.chunk;
        let digit = pass.digit;
        pass.queue.submit(|h| {
            let keys = h.read(&pass.from.keys);
            let counts = h.write_no_init(&self.starts);
            let own = h.local(DIGITS);
            h.parallel_for(
                self.groups(),
                kernel!(
                    #[name = "sort_count"]
                    #[specialize(width)]
                    |item| {
                        let number = item.group_id(0);
                        let me = item.local_id(0);
                        for turn in 0..DIGITS / width {
                            own[turn * width + me] = 0;
                        }
                        item.barrier();
                        let share = Share { group: number, me, width, chunk };
                        share.for_each(keys, |_, key| increment(own, digit.of(key), width));
                        item.barrier();
                        for turn in 0..DIGITS / width {
                            counts[[turn * width + me, number]] = own[turn * width + me] as usize;
                        }
                    }
                ),
            )
        })
    }

    fn move_tiles<B: Integer, V: DeviceCopy, const PAIRS: bool>(
        &self,
        tiles: Tiles,
        pass: &Pass<'_, B, V>,
    ) -> Result<Event> {
        let Digit { flips, byte } = pass.digit;
        let rows = tiles.rows;
        let turns = self.chunk / tiles.len();
        pass.queue.submit(|h| {
            let mover = Mover::<B, V, usize, PAIRS>::new(h, tiles, pass);
            let starts = h.read(&self.starts);
            h.parallel_for(
                self.groups(),
                kernel!(
                    #[name = "sort_move_tiles"]
                    #[specialize(rows, turns, flips)]
                    |item| {
                        let number = item.group_id(0);
                        let mut next = starts[[item.local_id(0), number]];
                        for turn in 0..turns {
                            let tile = number * turns + turn;
                            let count = mover.move_tile(item, rows, Digit { flips, byte }, tile, |_| {}, |_| next);
                            next = next.wrapping_add(count as usize);
                        }
                    }
                ),
            )
        })
    }
}
