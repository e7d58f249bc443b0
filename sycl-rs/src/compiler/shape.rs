//! The launch shape: how many groups, of what size. The driver never chooses: on NVIDIA's, that costs microseconds a
//! launch and gives groups of one item for a prime range. Few sizes are used, since PoCL compiles again for each.

use super::arguments::IndexSpace;
use super::description::LaunchKind;
use super::limits::REDUCTION_RUN;
use super::target::Target;

const GPU_GROUP: usize = 256;
/// The largest is for throughput; the others keep all cores busy on a short range.
const CPU_GROUPS: [usize; 3] = [4096, 64, 4];
/// A CPU gets at least this many groups for each core, if the range allows.
const GROUPS_PER_CORE: usize = 8;
/// A reducing launch on a GPU aims for this many groups for each compute unit.
const REDUCING_GROUPS_PER_UNIT: usize = 16;
/// The ids along a row in one group of a kernel that also walks down columns, so that both ways use whole cache lines.
const TILE_WIDTH: usize = 16;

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

    pub fn line(groups: usize, local: usize, turns: usize) -> Self {
        Self { groups: [groups, 1, 1], local: [local, 1, 1], turns }
    }
}

fn floor_power_of_two(size: usize) -> usize {
    1 << size.max(1).ilog2()
}

/// The group that joins a reduction's rows. `limit` is the largest group that the kernel can run in.
pub(super) fn finishing(target: &Target, limit: usize) -> Shape {
    Shape::line(1, floor_power_of_two(limit.min(target.max_group_shape[0]).min(GPU_GROUP)), 1)
}

/// A range with reductions is one line, of which each item takes many ids, or many runs of ids.
pub(super) fn reducing(runs: usize, target: &Target, limit: usize) -> Shape {
    let (local, groups_per_unit) = match target.is_cpu {
        true => (1, GROUPS_PER_CORE),
        false => (finishing(target, limit).local[0], REDUCING_GROUPS_PER_UNIT),
    };
    let turns = runs.div_ceil(local * groups_per_unit * target.compute_units.max(1)).clamp(1, REDUCTION_RUN);
    Shape::line(runs.div_ceil(local * turns), local, turns)
}

fn reversed(kind: LaunchKind, sizes: [usize; 3]) -> [usize; 3] {
    std::array::from_fn(|axis| kind.dimensions().checked_sub(axis + 1).map_or(1, |at| sizes[at]))
}

pub(super) fn of_groups(kind: LaunchKind, space: &IndexSpace) -> Shape {
    Shape { groups: reversed(kind, space.groups()), local: reversed(kind, space.local), turns: 1 }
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
    let mut room = if target.is_cpu { CPU_GROUPS.into_iter().find(keeps_cores_busy).unwrap_or(1) } else { GPU_GROUP };
    let mut local: [usize; 3] = std::array::from_fn(|axis| {
        let tile = if axis == 0 && sweep.crosses_rows { TILE_WIDTH.div_ceil(sweep.ids_per_item) } else { room };
        let widest = room.min(tile).min(floor_power_of_two(target.max_group_shape[axis]));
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
        let (cpu, lengths) = (Target::host(2), [1, 48, 64, 1000, 4096]);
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
    fn a_prime_range_gets_full_groups() {
        let gpu = Target { is_cpu: false, ..Target::host(132) };
        let space = IndexSpace { global: [268_435_399, 1, 1], local: [1; 3] };
        assert_eq!(of_range(sweep(LaunchKind::Line, &space), &gpu, 1024).local, [GPU_GROUP, 1, 1]);
    }
}
