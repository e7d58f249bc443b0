//! The bugs, each in one function with its cure.
//!
//! Each takes a queue, a number of work-items and a switch, `cured`. Kernels are specialised on the switch, so neither twin
//! holds any code of the other. A comment that starts with `BUG` marks each line that the checker must name:
//! its own line, or the next if it stands alone.

mod barriers;
mod divergence;
mod in_place;
mod indices;
mod signals;
mod unwritten;
mod updates;

use sycl_rs::prelude::*;
use sycl_rs::{Error, ErrorKind, Result};

/// The gallery's own number of work-items.
pub const ITEMS: usize = 1024;
/// The items of a group: two sub-groups on the checker.
pub const GROUP: usize = 64;
/// The side of a square group.
pub const TILE: usize = 8;

/// What a program computed, and what plain Rust does.
pub struct Answer {
    pub got: Vec<u32>,
    pub expected: Vec<u32>,
}

impl Answer {
    pub fn new<const D: usize>(got: &Buffer<u32, D>, expected: impl IntoIterator<Item = u32>) -> Result<Self> {
        Ok(Self { got: got.to_vec()?, expected: expected.into_iter().collect() })
    }
}

#[derive(Clone, Copy)]
pub struct Bug {
    pub name: &'static str,
    program: fn(&Queue, usize, bool) -> Result<Answer>,
}

impl Bug {
    /// # Safety
    /// Unless it is `cured`, the device must be a simulator that checks every access: one bug leaves its buffer.
    pub unsafe fn run(&self, device: &Device, items: usize, cured: bool) -> Result<Answer> {
        // The caller hears of every failure, so the queue need not print those of other commands.
        let queue = Queue::builder().device(device).async_handler(drop).build()?;
        (self.program)(&queue, items, cured)
    }
}

macro_rules! bugs {
    ($($module:ident: $($name:ident),+;)+) => {
        &[$($(Bug { name: stringify!($name), program: $module::$name }),+),+]
    };
}

pub const ALL: &[Bug] = bugs! {
    updates: lost_update, histogram, running_maximum, compaction, split_atomic, found_flag, local_id_for_global;
    in_place: in_place_stencil, in_place_transpose, aliased_accessors, barrier_across_groups;
    barriers: no_barrier_after_load, no_barrier_before_reuse, no_barrier_after_clear, tree_reduction, hillis_steele_scan,
        last_warp, sub_group_barrier;
    signals: relaxed_ticket, narrow_scope, reset_in_kernel, spin_lock, spinning_barrier;
    unwritten: uncleared_local, missing_halo, partial_tile, short_range, short_result;
    divergence: early_return, collective_in_branch, uneven_loop, shuffle_in_branch;
    indices: off_by_one, swapped_dimensions, unsigned_underflow, unchecked_index;
};

/// A program with no bug, to time a checker by.
pub const VECTOR_ADD: Bug = Bug { name: "vector_add", program: vector_add };

fn vector_add(queue: &Queue, n: usize, _cured: bool) -> Result<Answer> {
    let (host, a) = input(n);
    let (b, sum) = (Buffer::from(Vec::from_iter(0..n as u32)), Buffer::<u32>::new(n)?);
    queue.submit(|h| {
        let sum = h.write_no_init(&sum);
        h.parallel_for(n, kernel!(|i| sum[i] = a[i] + b[i]))
    })?;
    Answer::new(&sum, host.iter().zip(0..).map(|(a, b)| a + b))
}

/// Some bugs need a square of whole tiles, and all need several groups. Sums must fit in 32 bits.
pub fn check_items(n: usize) -> Result<()> {
    let side = n.isqrt();
    if side * side == n && side.is_multiple_of(2 * TILE) && (1..=4096).contains(&side) {
        return Ok(());
    }
    let message = format!("{n} items are not the square of a multiple of 16 up to 4096; try 1024 or 16384");
    Err(Error::new(ErrorKind::Invalid, message))
}

/// The same `n` numbers from 1 to 100 every time, on the host and in a buffer.
pub fn input(n: usize) -> (Vec<u32>, Buffer<u32>) {
    let mut random = fastrand::Rng::with_seed(1);
    let numbers = Vec::from_iter((0..n).map(|_| random.u32(1..=100)));
    (numbers.clone(), Buffer::from(numbers))
}

fn group_sums(numbers: &[u32]) -> impl Iterator<Item = u32> {
    numbers.chunks(GROUP).map(|group| group.iter().sum())
}

/// How many numbers end in each digit.
fn digit_counts(numbers: &[u32]) -> impl Iterator<Item = u32> {
    (0..10).map(|digit| numbers.iter().filter(|&number| number % 10 == digit).count() as u32)
}
