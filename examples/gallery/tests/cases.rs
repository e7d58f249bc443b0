//! What the message for each bug must say, under any seed.

use crate::bugs::{GROUP, ITEMS, TILE, input};
use sycl_rs::ErrorKind::{self, KernelFault, KernelNotSupported};

pub struct Case {
    pub name: &'static str,
    pub kind: ErrorKind,
    /// What went wrong, and the key words of the cure that the twin uses.
    pub words: &'static [&'static str],
    /// Whether the kernel really has these work-items touch this element; see [`super::message::Message::numbers`].
    pub fits: fn(&[usize]) -> bool,
}

macro_rules! cases {
    ($($name:ident: $kind:ident, $words:expr, $($numbers:tt)|+ $(if $test:expr)?;)+) => {
        &[$(Case {
            name: stringify!($name),
            kind: $kind,
            words: &$words,
            fits: |numbers| matches!(*numbers, $($numbers)|+ $(if $test)?),
        }),+]
    };
}

const LAST: usize = ITEMS - 1;

fn value(item: usize) -> usize {
    input(ITEMS).0[item] as usize
}

fn local(item: usize) -> usize {
    item % GROUP
}

/// Two items of one group.
fn are_peers(a: usize, b: usize) -> bool {
    a != b && a / GROUP == b / GROUP
}

/// In a tree or a scan, the reader is a power of two away from the element's owner.
fn is_a_step_away(at: usize, reader: usize, owner: usize) -> bool {
    are_peers(reader, owner) && local(owner) == at && reader.abs_diff(owner).is_power_of_two()
}

pub const CASES: &[Case] = cases! {
    lost_update: KernelFault, ["data race on `total", "`total.atomic(..)`"], [0, a, b] if a != b;
    histogram: KernelFault, ["data race on `bins", "`bins.atomic(..)`"],
        [bin, a, b] if a != b && value(a) % 10 == bin && value(b) % 10 == bin;
    running_maximum: KernelFault, ["data race on `best", "`best.atomic(..)`", "`fetch_max`"], [0, a, b] if a != b;
    compaction: KernelFault, ["data race on `length", "`length.atomic(..)`", "`fetch_add`"],
        [0, a, b] if a != b && value(a) % 2 + value(b) % 2 == 0;
    found_flag: KernelFault, ["data race on `found", "only one item write"],
        [0, a, b] if a != b && value(a).min(value(b)) > 90;
    local_id_for_global: KernelFault, ["data race on `doubled", "the same local id"],
        [at, a, b] if a != b && local(a) == at && local(b) == at;

    in_place_stencil: KernelFault, ["data race on `cells", "another buffer"],
        [at, reader, writer] if writer == at && [1, LAST].contains(&reader.abs_diff(at));
    in_place_transpose: KernelFault, ["data race on `matrix", "another buffer"],
        [row, col, a, b, c, d] if row != col && [a, b, c, d] == [col, row, row, col];
    aliased_accessors: KernelFault, ["data race", "`from", "`to", "the same memory", "another buffer"],
        [at, reader, writer] if writer == at && reader == LAST - at;
    barrier_across_groups: KernelFault, ["data race on `sums", "only one group", "the kernel in two"],
        [group, writer, 0] if group > 0 && writer == group * GROUP;

    no_barrier_after_load: KernelFault, ["data race on `tile", "local memory", "`item.barrier()`"],
        [at, writer, reader] if are_peers(writer, reader) && local(writer) == at && local(reader) == GROUP - 1 - at;
    no_barrier_before_reuse: KernelFault, ["data race on `tiles", "another `item.barrier()` at the end"],
        [y, x, a, b, c, d] if [a % TILE, b % TILE] == [y, x]
            && [a / TILE, b / TILE] == [c / TILE, d / TILE]
            && (a == c) != (b == d);
    no_barrier_after_clear: KernelFault, ["data race on `own", "atomically", "`item.barrier()`"],
        [bin, clearer, counter] if are_peers(clearer, counter) && local(clearer) == bin && value(counter) % 10 == bin;
    tree_reduction: KernelFault, ["data race on `tree", "`item.barrier()` at the end", "outside any branch"],
        [at, reader, owner] if is_a_step_away(at, reader, owner) && reader < owner;
    hillis_steele_scan: KernelFault, ["data race on `sums", "into a variable", "`item.barrier()`", "outside any branch"],
        [at, reader, owner] if is_a_step_away(at, reader, owner) && reader > owner;
    last_warp: KernelFault, ["data race on `tree", "`item.barrier()`", "outside any branch"],
        [at, reader, owner] if is_a_step_away(at, reader, owner) && reader < owner && at < 32;
    sub_group_barrier: KernelFault, ["data race on `first", "`item.barrier()`", "only its own items"],
        [0, writer, reader] if are_peers(writer, reader) && local(writer) == 0 && local(reader) >= 32;

    relaxed_ticket: KernelFault, ["data race on `sums", "`AcqRel`"],
        [group, writer, reader] if writer == group * GROUP && reader != writer && local(reader) == 0;
    narrow_scope: KernelFault, ["data race on `sums", "`MemoryScope::Device`"],
        [group, writer, reader] if writer == group * GROUP && reader == (writer + GROUP) % ITEMS;
    reset_in_kernel: KernelFault, ["data race on `total", "atomically", "a kernel of its own"], [0, 0, 1..=LAST];
    spin_lock: KernelFault, ["never ends", "atomic update"], [0..=LAST];
    spinning_barrier: KernelFault, ["never ends", "a second kernel"], [item] if local(item) == 0;

    uncleared_local: KernelFault, ["`own", "never written", "Write it first"], [bin, item] if value(item) % 10 == bin;
    missing_halo: KernelFault, ["`tile", "never written", "Write it first"],
        [at, item] if [(0, 0), (GROUP + 1, GROUP - 1)].contains(&(at, local(item)));
    partial_tile: KernelFault, ["`tree", "never written", "Write it first"],
        [at, item] if at >= GROUP - 5 && item == ITEMS - GROUP + at - 32;
    short_range: KernelFault, ["`squares", "never written", "`no_init`", "every element"],
        [at, item] if at == item && at >= ITEMS - GROUP;

    early_return: KernelNotSupported, ["only some work-items", "do not `return`"], [];
    collective_in_branch: KernelNotSupported, ["only some work-items", "out of the branch"], [];
    uneven_loop: KernelFault, ["of a group reach this barrier", "the same rounds", "`assume_uniform`"],
        [present, absent] if are_peers(present, absent) && present < ITEMS - 5 && absent >= ITEMS - 5;
    shuffle_in_branch: KernelFault, ["of a sub-group reach this collective", "out of the branch"],
        [present, absent] if present / 32 == absent / 32 && present < ITEMS - 6 && absent >= ITEMS - 6;

    off_by_one: KernelFault, ["out of bounds for `values` of length 1019"], [1019, 1019];
    swapped_dimensions: KernelFault, ["out of bounds for `picture` of shape [16, 64]"],
        [row @ 16..64, col, a, b] if [a, b] == [row, col];
    // Without overflow checks, the index wraps.
    unsigned_underflow: KernelFault, [if cfg!(debug_assertions) { "subtract with overflow" } else { "out of bounds" }],
        [0] | [usize::MAX, 0];
    unchecked_index: KernelFault, ["unchecked index", "`squares` of length 100"], [100, item] if value(item) == 100;
};
