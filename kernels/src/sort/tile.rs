//! How a wide group moves a tile: it is sorted in local memory first, so that neighbours in the output are written
//! together. The longer the tile, the longer those runs, so the values follow the keys through the same memory.
//!
//! Each sub-group, or *team*, has a stretch of the tile. The teams count their digits, which tells each where its keys
//! of each digit start in the sorted tile. A team then takes one row of 32 keys at a time. Each item sets its bit in its
//! digit's mask, and so learns which of the team have the same digit. It takes the slot after those of the earlier ones,
//! which keeps the sort stable. A ballot for each bit of the digit would tell it the same, but is slower.

use super::{DIGITS, Digit, Pairs, Pass};
use crate::chunks::{clamped, seat};
use crate::layout::{LANES, Layout, TEAMS, WIDTH};
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::prelude::*;

/// The keys that one item holds.
const MOST_ROWS: usize = 28;

// Each item also keeps the books of one digit.
const _: () = assert!(DIGITS == WIDTH);

/// An item's element of each row.
type Column<T> = [T; MOST_ROWS];

#[derive(Clone, Copy)]
pub(super) struct Tiles {
    pub rows: usize,
    /// Whether the values use the keys' local memory.
    is_shared: bool,
}

impl Tiles {
    /// `None` if the serial kernel must serve. `P` is the type of a place in the output.
    pub fn new<B: Integer, V: DeviceCopy, P>(layout: Layout, pairs: &Pairs<B, V>) -> Option<Self> {
        // Local memory can be viewed as the same types as a buffer: those without padding or a `bool`.
        let is_shared = pairs.value_bytes() > 0 && pairs.values.reinterpret::<u8>().is_ok();
        let slot_bytes = if is_shared { size_of::<B>().max(size_of::<V>()) } else { pairs.pair_bytes() };
        let books = DIGITS * (2 * TEAMS * size_of::<u32>() + size_of::<P>());
        let rows = (layout.local_bytes.checked_sub(books)? / (WIDTH * slot_bytes)).min(MOST_ROWS);
        (layout.is_wide && rows > 0).then_some(Self { rows, is_shared })
    }

    pub fn len(self) -> usize {
        self.rows * WIDTH
    }
}

/// The memory of a group that moves tiles.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Mover<'h, B: Integer, V: DeviceCopy, P: Integer, const PAIRS: bool> {
    keys: Accessor<'h, B, 1, ReadOnly>,
    values: Accessor<'h, V, 1, ReadOnly>,
    new_keys: Accessor<'h, B, 1, WriteOnly>,
    new_values: Accessor<'h, V, 1, WriteOnly>,
    tile_keys: LocalAccessor<'h, B>,
    tile_values: LocalAccessor<'h, V>,
    /// By team and digit: how many keys there are, and later the slot of the next.
    slots: LocalAccessor<'h, u32, 2>,
    /// By team and digit: a bit for each item that has it in this row.
    masks: LocalAccessor<'h, u32, 2>,
    /// By digit: from a key's slot in the sorted tile to its place in the output.
    shifts: LocalAccessor<'h, P>,
}

impl<'h, B: Integer, V: DeviceCopy, P: Integer, const PAIRS: bool> Mover<'h, B, V, P, PAIRS> {
    pub fn new(h: Handler<'h>, tiles: Tiles, pass: &Pass<'_, B, V>) -> Self {
        let len = tiles.len();
        let (tile_keys, tile_values) = if tiles.is_shared {
            let memory = h.local(len.max(len * size_of::<V>() / size_of::<B>()));
            (memory, h.local_view(memory, 0, len))
        } else {
            (h.local(len), h.local(if PAIRS { len } else { 0 }))
        };
        Self {
            keys: h.read(&pass.from.keys),
            values: h.read(&pass.from.values),
            new_keys: h.write_no_init(&pass.to.keys),
            new_values: h.write_no_init(&pass.to.values),
            tile_keys,
            tile_values,
            slots: h.local([TEAMS, DIGITS]),
            masks: h.local([TEAMS, DIGITS]),
            shifts: h.local(DIGITS),
        }
    }
}

#[device]
impl<'h, B: Integer, V: DeviceCopy, P: Integer, const PAIRS: bool> Mover<'h, B, V, P, PAIRS> {
    /// Moves the tile of this number, and returns how many of its keys have the item's own digit.
    ///
    /// `announce` gets that count as soon as it is known. `locate` gets it as late as possible, and says where the first
    /// of those keys goes.
    pub fn move_tile(
        self,
        item: NdItem,
        rows: usize,
        digit: Digit<B>,
        number: usize,
        announce: impl Fn(u32),
        locate: impl Fn(u32) -> P,
    ) -> u32 {
        let (team, lane) = seat(item);
        let first = (number * TEAMS + team) * rows * LANES + lane;
        // Past the end, the greatest key sorts to the end of the tile, and so gets a place past the end of the output.
        let keys = load_column(self.keys, first, rows, digit.greatest());
        self.count_digits(item, rows, digit, keys);
        let (first_slot, count) = self.place_teams(item, announce);
        let move_keys = || {
            let mut slots = [0; MOST_ROWS];
            #[unroll]
            for row in 0..rows {
                slots[row] = self.take_slot(item, digit.of(keys[row]));
                self.tile_keys[clamped(slots[row], rows)] = keys[row];
            }
            self.shifts[item.local_id(0)] = locate(count).wrapping_sub(first_slot.cast());
            item.barrier();
            (slots, self.write_keys(item, rows, digit))
        };
        if PAIRS {
            // They arrive while the keys move.
            let values = load_column(self.values, first, rows, self.values[0]);
            let (slots, places) = move_keys();
            self.move_values(item, rows, values, slots, places);
        } else {
            move_keys();
        }
        count
    }

    /// Leaves each team's count of each digit in `slots`, and clears the masks.
    fn count_digits(self, item: NdItem, rows: usize, digit: Digit<B>, keys: Column<B>) {
        let (team, lane) = seat(item);
        for turn in 0..DIGITS / LANES {
            self.slots[[team, turn * LANES + lane]] = 0;
            self.masks[[team, turn * LANES + lane]] = 0;
        }
        item.sub_group().barrier();
        #[unroll]
        for row in 0..rows {
            self.slots.atomic([team, digit.of(keys[row])]).fetch_add(1, Relaxed);
        }
        item.barrier();
    }

    /// Turns each team's count of each digit into the slot of its first such key. Returns the first slot of the item's own
    /// digit, and how many keys have it.
    fn place_teams(self, item: NdItem, announce: impl Fn(u32)) -> (u32, u32) {
        let digit = item.local_id(0);
        let by_team: [u32; TEAMS] = std::array::from_fn(|team| self.slots[[team, digit]]);
        let total: u32 = by_team.iter().sum();
        announce(total);
        let first = item.group().exclusive_scan(total, Plus);
        let mut slot = first;
        #[unroll]
        for (team, count) in by_team.into_iter().enumerate() {
            self.slots[[team, digit]] = slot;
            slot += count;
        }
        item.barrier();
        (first, total)
    }

    /// The slot in the sorted tile for this item's key of a row. It finds the masks clear, and leaves them so.
    fn take_slot(self, item: NdItem, digit: usize) -> u32 {
        let (team, lane) = seat(item);
        self.masks.atomic([team, digit]).fetch_or(1 << lane, Relaxed);
        item.sub_group().barrier();
        let peers = self.masks[[team, digit]];
        let slot = self.slots[[team, digit]] + (peers & ((1 << lane) - 1)).count_ones();
        item.sub_group().barrier();
        if peers >> lane == 1 {
            self.slots[[team, digit]] = slot + 1;
            self.masks[[team, digit]] = 0;
        }
        item.sub_group().barrier();
        slot
    }

    /// Writes the sorted tile, and returns where this item's slots of it went.
    fn write_keys(self, item: NdItem, rows: usize, digit: Digit<B>) -> Column<P> {
        let mut places = [P::ZERO; MOST_ROWS];
        #[unroll]
        for row in 0..rows {
            let slot = row * WIDTH + item.local_id(0);
            let key = self.tile_keys[slot];
            places[row] = self.shifts[digit.of(key)].wrapping_add(slot.cast());
            let place: usize = places[row].cast();
            if place < self.new_keys.len() {
                self.new_keys[place] = key;
            }
        }
        places
    }

    /// Sends the values the way that their keys went.
    fn move_values(self, item: NdItem, rows: usize, values: Column<V>, slots: Column<u32>, places: Column<P>) {
        item.barrier();
        #[unroll]
        for row in 0..rows {
            self.tile_values[clamped(slots[row], rows)] = values[row];
        }
        item.barrier();
        #[unroll]
        for row in 0..rows {
            let place: usize = places[row].cast();
            if place < self.new_values.len() {
                self.new_values[place] = self.tile_values[row * WIDTH + item.local_id(0)];
            }
        }
    }
}

/// Every 32nd element from `first` on, with `padding` past the end.
#[device]
fn load_column<T: DeviceCopy>(input: Accessor<T, 1, ReadOnly>, first: usize, rows: usize, padding: T) -> Column<T> {
    let mut own = [padding; MOST_ROWS];
    if first + (rows - 1) * LANES < input.len() {
        #[unroll]
        for row in 0..rows {
            own[row] = input[first + row * LANES];
        }
    } else {
        #[unroll]
        for row in 0..rows {
            if first + row * LANES < input.len() {
                own[row] = input[first + row * LANES];
            }
        }
    }
    own
}
