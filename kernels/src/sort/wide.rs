//! How a wide group moves its chunk: tile by tile, each sorted in local memory first, so that neighbours in the output
//! are written together.
//!
//! A *team* of 32 items has a stretch of the tile, and takes one row of 32 keys at a time. Each item sets its bit in its
//! digit's mask, and so learns which of the team have the same digit. Its *rank* is the number of those before it, in
//! this row and the earlier ones, which is what keeps the sort stable.

use super::{DIGITS, Pass};
use crate::layout::{Layout, WIDTH};
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::Result;
use sycl_rs::prelude::*;

const TEAM: usize = u32::BITS as usize;
const TEAMS: usize = WIDTH / TEAM;
/// The keys that one item holds.
const MOST_ROWS: usize = 24;

// Each item also keeps the books of one digit.
const _: () = assert!(DIGITS == WIDTH);

#[derive(Clone, Copy)]
pub(super) struct Tiles {
    rows: usize,
}

impl Tiles {
    /// `None` if the serial kernel must serve.
    pub fn new(layout: Layout, pair_bytes: usize) -> Option<Self> {
        let books = DIGITS * (2 * TEAMS * size_of::<u32>() + size_of::<usize>());
        let rows = (layout.local_bytes.checked_sub(books)? / (WIDTH * pair_bytes)).min(MOST_ROWS);
        (layout.is_wide && rows > 0).then_some(Self { rows })
    }

    pub fn len(self) -> usize {
        self.rows * WIDTH
    }

    pub fn move_chunks<B: Integer, V: DeviceCopy, const PAIRS: bool>(self, pass: &Pass<'_, B, V>) -> Result<Event> {
        let (rows, turns, digit) = (self.rows, pass.chunk / self.len(), pass.digit);
        pass.queue.submit(|h| {
            let (keys, values, starts) = (h.read(&pass.from.keys), h.read(&pass.from.values), h.read(pass.starts));
            let (new_keys, new_values) = (h.write_no_init(&pass.to.keys), h.write_no_init(&pass.to.values));
            let (tile_keys, tile_values) =
                (h.local::<B, 1>(self.len()), h.local::<V, 1>(if PAIRS { self.len() } else { 0 }));
            let (masks, counts) = (h.local::<u32, 2>([TEAMS, DIGITS]), h.local::<u32, 2>([TEAMS, DIGITS]));
            // By digit: from a key's slot in the sorted tile to its place in the output.
            let shifts = h.local::<usize, 1>(DIGITS);
            h.parallel_for(
                pass.groups(),
                kernel!(
                    #[name = "sort_move_tiles"]
                    #[specialize(rows, turns)]
                    |item| {
                        let (number, me, last) = (item.group_id(0), item.local_id(0), keys.len() - 1);
                        let (team, lane) = seat(item);
                        let mut next = starts[[me, number]];
                        for each in 0..TEAMS {
                            masks[[each, me]] = 0;
                        }
                        for turn in 0..turns {
                            let start = (number * turns + turn) * rows * WIDTH;
                            let first = start + team * rows * TEAM + lane;
                            // Past the end, keys with the last digit sort to the end of the tile, and stay there.
                            let (mut own, mut ranks) = ([digit.last(); MOST_ROWS], [0; MOST_ROWS]);
                            if first + (rows - 1) * TEAM <= last {
                                #[unroll]
                                for row in 0..rows {
                                    own[row] = keys[first + row * TEAM];
                                }
                            } else {
                                #[unroll]
                                for row in 0..rows {
                                    if first + row * TEAM <= last {
                                        own[row] = keys[first + row * TEAM];
                                    }
                                }
                            }
                            for each in 0..TEAMS {
                                counts[[each, me]] = 0;
                            }
                            item.barrier();
                            #[unroll]
                            for row in 0..rows {
                                ranks[row] = rank(item, digit.of(own[row]), masks, counts);
                            }
                            item.barrier();
                            let (slot, total) = place_teams(item, counts);
                            shifts[me] = next.wrapping_sub(slot as usize);
                            next += total as usize;
                            item.barrier();
                            #[unroll]
                            for row in 0..rows {
                                // The clamps change nothing, but they prove the indices.
                                let slot =
                                    (counts[[team, digit.of(own[row])]] + ranks[row]).min((rows * WIDTH - 1) as u32);
                                tile_keys[slot as usize] = own[row];
                                if PAIRS {
                                    tile_values[slot as usize] = values[last.min(first + row * TEAM)];
                                }
                            }
                            item.barrier();
                            #[unroll]
                            for row in 0..rows {
                                let slot = row * WIDTH + me;
                                let key = tile_keys[slot];
                                let to = shifts[digit.of(key)].wrapping_add(slot);
                                if (start + slot <= last) & (to <= last) {
                                    new_keys[to] = key;
                                    if PAIRS {
                                        new_values[to] = tile_values[slot];
                                    }
                                }
                            }
                        }
                    }
                ),
            )
        })
    }
}

/// The item's team, and its place there. A team is a sub-group wherever those have its size.
#[device]
fn seat(item: NdItem) -> (usize, usize) {
    let lanes = item.sub_group();
    if lanes.max_local_range() == TEAM {
        (lanes.group_id() % TEAMS, lanes.local_id() % TEAM)
    } else {
        (item.local_id(0) / TEAM, item.local_id(0) % TEAM)
    }
}

#[device]
fn team_barrier(item: NdItem) {
    if item.sub_group().max_local_range() == TEAM { item.sub_group().barrier() } else { item.barrier() }
}

/// How many of the team's keys so far have this digit. It finds the masks clear, and leaves them so.
#[device]
fn rank(item: NdItem, digit: usize, masks: LocalAccessor<u32, 2>, counts: LocalAccessor<u32, 2>) -> u32 {
    let (team, lane) = seat(item);
    masks.atomic([team, digit]).fetch_or(1 << lane, Relaxed);
    team_barrier(item);
    let (peers, earlier) = (masks[[team, digit]], counts[[team, digit]]);
    team_barrier(item);
    let rank = earlier + (peers & ((1 << lane) - 1)).count_ones();
    if peers >> lane == 1 {
        (masks[[team, digit]], counts[[team, digit]]) = (0, rank + 1);
    }
    team_barrier(item);
    rank
}

/// Turns each team's count of each digit into the slot of its first such key. Returns the first slot of the item's own
/// digit, and how many keys have it.
#[device]
fn place_teams(item: NdItem, counts: LocalAccessor<u32, 2>) -> (u32, u32) {
    let digit = item.local_id(0);
    let by_team: [u32; TEAMS] = std::array::from_fn(|team| counts[[team, digit]]);
    let total: u32 = by_team.iter().sum();
    let first = item.group().exclusive_scan(total, Plus);
    let mut slot = first;
    #[unroll]
    for (team, count) in by_team.into_iter().enumerate() {
        counts[[team, digit]] = slot;
        slot += count;
    }
    (first, total)
}
