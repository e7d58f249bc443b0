//! The launch shape: how many groups, of what size. The driver never chooses: on NVIDIA's, that costs microseconds a
//! launch and gives groups of one item for a prime range. Few sizes are used, since PoCL compiles again for each.

use crate::arguments::IndexSpace;
use crate::ir::LaunchKind;
use crate::limits::REDUCTION_RUN;
use crate::target::Target;

/// Larger groups stream no faster on an H200.
const GPU_GROUP: usize = 256;
/// The largest is for throughput; the others keep all cores busy on a short range.
const CPU_GROUPS: [usize; 3] = [4096, 64, 4];
/// A CPU gets at least this many groups for each core, if the range allows.
const GROUPS_PER_CORE: usize = 8;
/// A reducing launch on a GPU aims for this many groups for each compute unit.
const REDUCING_GROUPS_PER_UNIT: usize = 16;
/// A reduction of vectors aims for more of them, unless each item would then get fewer turns than this.
const STREAMING_GROUPS_PER_UNIT: usize = 32;
const STREAMING_TURNS: usize = 8;
/// A GPU's group over several rows is a warp wide, so that its rows share what they read.
const GPU_GROUP_WIDTH: usize = 32;
/// The ids along a row in a group of a kernel that also walks down columns: a CPU's cache line, and a GPU's sector.
const CPU_TILE_WIDTH: usize = 16;
const GPU_TILE_WIDTH: usize = 8;

/// Sizes in OpenCL's order, the fastest dimension first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub groups: [usize; 3],
    pub local: [usize; 3],
    /// How many times each item of a reducing launch takes ids.
    pub turns: usize,
}

impl Shape {
    pub fn global(&self) -> [usize; 3] {
        std::array::from_fn(|axis| self.groups[axis] * self.local[axis])
    }

    /// With its padding, which may take it past what a `usize` counts.
    pub fn items(&self) -> usize {
        self.global().into_iter().fold(1, usize::saturating_mul)
    }

    pub fn line(groups: usize, local: usize, turns: usize) -> Self {
        Self { groups: [groups, 1, 1], local: [local, 1, 1], turns }
    }
}

fn floor_power_of_two(size: usize) -> usize {
    1 << size.max(1).ilog2()
}

/// The group that joins a reduction's rows. `limit` is the largest group that the kernel can run in.
pub(super) fn finishing(target: &Target, limit: usize) -> Shape {
    Shape::line(1, line_group(target, limit), 1)
}

fn line_group(target: &Target, limit: usize) -> usize {
    floor_power_of_two(GPU_GROUP.min(limit).min(target.max_group_shape[0]))
}

/// A range with reductions is one line, of which each item takes `ids_per_item` ids at each of many turns.
pub(super) fn reducing(ids: usize, ids_per_item: usize, target: &Target, limit: usize) -> Shape {
    let runs = ids.div_ceil(ids_per_item);
    let streams = ids_per_item > 1;
    let local = if target.is_cpu { 1 } else { line_group(target, limit) };
    let turns_for = |groups_per_unit: usize| runs.div_ceil(local * groups_per_unit * target.compute_units.max(1));
    let turns = match target.is_cpu {
        true => turns_for(GROUPS_PER_CORE),
        false if streams => turns_for(STREAMING_GROUPS_PER_UNIT).max(turns_for(2).min(STREAMING_TURNS)),
        false => turns_for(REDUCING_GROUPS_PER_UNIT),
    };
    let turns = turns.clamp(1, REDUCTION_RUN);
    Shape::line(runs.div_ceil(local * turns), local, turns)
}

/// From SYCL's order to OpenCL's.
pub(super) fn reversed(kind: LaunchKind, sizes: [usize; 3]) -> [usize; 3] {
    std::array::from_fn(|axis| kind.dimensions().checked_sub(axis + 1).map_or(1, |at| sizes[at]))
}

pub(super) fn of_groups(kind: LaunchKind, space: &IndexSpace, ids_per_item: usize) -> Shape {
    let mut local = reversed(kind, space.local);
    local[0] /= ids_per_item;
    Shape { groups: reversed(kind, space.groups()), local, turns: 1 }
}

/// A range, and how its kernel goes through it.
#[derive(Clone, Copy)]
pub(super) struct Sweep<'s> {
    pub kind: LaunchKind,
    pub space: &'s IndexSpace,
    pub ids_per_item: usize,
    /// Neighbouring ids reach different rows of some accessor, as in a transposition.
    pub crosses_rows: bool,
}

/// A lower `limit` only halves the group's sides, so a shape that needs no padding needs none under any limit.
pub(super) fn of_range(sweep: Sweep<'_>, target: &Target, limit: usize) -> Shape {
    let dimensions = sweep.kind.dimensions();
    let mut range = reversed(sweep.kind, sweep.space.global);
    range[0] = range[0].div_ceil(sweep.ids_per_item);
    let items = sweep.space.items() / sweep.ids_per_item;
    let keeps_cores_busy = |size: &usize| size * GROUPS_PER_CORE * target.compute_units <= items;
    let rows = range[1].saturating_mul(range[2]).max(1);
    let mut room = match target.is_cpu {
        true => CPU_GROUPS.into_iter().find(keeps_cores_busy).unwrap_or(1),
        false => GPU_GROUP,
    };
    let width = match (target.is_cpu, sweep.crosses_rows) {
        (true, true) => CPU_TILE_WIDTH.div_ceil(sweep.ids_per_item),
        (true, false) => room,
        (false, true) => GPU_TILE_WIDTH,
        (false, false) => GPU_GROUP_WIDTH,
    };
    // Too few rows leave their room to the width.
    let width = width.max(room / floor_power_of_two(rows));
    let mut local: [usize; 3] = std::array::from_fn(|axis| {
        let widest =
            room.min(if axis == 0 { width } else { room }).min(floor_power_of_two(target.max_group_shape[axis]));
        let side = side(range[axis], widest, axis + 1 >= dimensions, target);
        room /= side;
        side
    });
    while local.iter().product::<usize>() > limit
        && let Some(side) = local.iter_mut().rfind(|side| **side > 1)
    {
        *side /= 2;
    }
    Shape { groups: std::array::from_fn(|axis| range[axis].div_ceil(local[axis])), local, turns: 1 }
}

/// A group's side along a range of `length`: a power of two up to `room`.
fn side(length: usize, room: usize, is_slowest: bool, target: &Target) -> usize {
    let mut side = room.min(length.checked_next_power_of_two().unwrap_or(room));
    // Every row pays for its padding, and on a CPU a group at the edge also loses its vector instructions.
    let edge_share = if target.is_cpu { 8 } else { 4 };
    let narrowest = if target.is_cpu { 16 } else { 32 };
    while !is_slowest && side > narrowest && !length.is_multiple_of(side) && side * edge_share > length {
        side /= 4;
        side = side.max(narrowest);
    }
    side
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sweep(kind: LaunchKind, space: &IndexSpace) -> Sweep<'_> {
        Sweep { kind, space, ids_per_item: 1, crosses_rows: false }
    }

    #[test]
    fn a_lower_limit_adds_no_padding() {
        let cpu = Target::host(2);
        let lengths = [1, 48, 64, 1000, 4096];
        for global in lengths.iter().flat_map(|&rows| lengths.map(|columns| [rows, columns, 1])) {
            let space = IndexSpace { global, local: [1; 3] };
            let [free, limited] =
                [usize::MAX, 96].map(|limit| of_range(sweep(LaunchKind::Range(2), &space), &cpu, limit));
            assert!((0..3).all(|axis| free.local[axis].is_multiple_of(limited.local[axis])), "{free:?} {limited:?}");
        }
    }

    #[test]
    fn groups_cover_the_range_within_the_limits() {
        let gpu = Target { is_cpu: false, max_group_shape: [1024, 1024, 64], ..Target::host(132) };
        let lengths = [1, 2, 31, 97, 1000, 4096, 65_537];
        for (target, limit) in [(&gpu, 1024), (&gpu, 96), (&Target::host(2), 1024), (&Target::host(2), 1)] {
            for global in lengths.iter().flat_map(|&a| lengths.iter().flat_map(move |&b| lengths.map(|c| [a, b, c]))) {
                let shape = of_range(sweep(LaunchKind::Range(3), &IndexSpace { global, local: [1; 3] }), target, limit);
                assert!(shape.local.iter().product::<usize>() <= limit, "{shape:?}");
                for axis in 0..3 {
                    let padding = shape.global()[axis].checked_sub(global[2 - axis]);
                    assert!(padding < Some(shape.local[axis]) && padding.is_some(), "{global:?}: {shape:?}");
                    assert!(shape.local[axis] <= target.max_group_shape[axis]);
                }
            }
        }
    }

    #[test]
    fn a_gpus_group_is_as_square_as_the_accesses_want() {
        let gpu = Target { is_cpu: false, ..Target::host(132) };
        for (rows, crosses_rows, local) in
            [(4096, false, [32, 8, 1]), (4096, true, [8, 32, 1]), (2, false, [128, 2, 1])]
        {
            let space = IndexSpace { global: [rows, 4096, 1], local: [1; 3] };
            assert_eq!(
                of_range(Sweep { crosses_rows, ..sweep(LaunchKind::Range(2), &space) }, &gpu, 1024).local,
                local
            );
        }
    }

    #[test]
    fn a_reduction_covers_its_range_with_no_idle_group() {
        for target in [Target::host(2), Target { is_cpu: false, ..Target::host(132) }] {
            for (ids, each) in [1, 97, 16_411, 2_200_003, 1 << 36].into_iter().flat_map(|ids| [(ids, 1), (ids, 4)]) {
                let Shape { groups: [groups, ..], local: [local, ..], turns } = reducing(ids, each, &target, 1024);
                assert!(turns <= REDUCTION_RUN && groups == ids.div_ceil(local * turns * each), "{ids}, {each}");
            }
        }
    }

    #[test]
    fn a_prime_range_gets_full_groups() {
        let gpu = Target { is_cpu: false, ..Target::host(132) };
        let space = IndexSpace { global: [268_435_399, 1, 1], local: [1; 3] };
        assert_eq!(of_range(sweep(LaunchKind::Line, &space), &gpu, 1024).local, [GPU_GROUP, 1, 1]);
    }
}
