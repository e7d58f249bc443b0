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

/// Sizes in OpenCL's order, the fastest dimension first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub groups: [usize; 3],
    pub local: [usize; 3],
    pub ids_per_item: usize,
}

impl Shape {
    pub fn global(&self) -> [usize; 3] {
        std::array::from_fn(|axis| self.groups[axis] * self.local[axis])
    }

    pub fn line(groups: usize, local: usize, ids_per_item: usize) -> Self {
        Self { groups: [groups, 1, 1], local: [local, 1, 1], ids_per_item }
    }
}

fn floor_power_of_two(size: usize) -> usize {
    1 << size.max(1).ilog2()
}

/// The group that joins a reduction's rows. `limit` is the largest group that the kernel can run in.
pub(super) fn finishing(target: &Target, limit: usize) -> Shape {
    Shape::line(1, floor_power_of_two(limit.min(target.max_group_shape[0]).min(GPU_GROUP)), 1)
}

/// A range with reductions is one line, of which each item takes many ids.
pub(super) fn reducing(items: usize, target: &Target, limit: usize) -> Shape {
    let (local, groups_per_unit) = match target.is_cpu {
        true => (1, GROUPS_PER_CORE),
        false => (finishing(target, limit).local[0], REDUCING_GROUPS_PER_UNIT),
    };
    let share = items.div_ceil(local * groups_per_unit * target.compute_units.max(1)).clamp(1, REDUCTION_RUN);
    Shape::line(items.div_ceil(local * share), local, share)
}

pub(super) fn of(kind: LaunchKind, space: &IndexSpace, ids_per_item: usize, target: &Target, limit: usize) -> Shape {
    let reversed = |sizes: [usize; 3]| {
        std::array::from_fn(|axis| kind.dimensions().checked_sub(axis + 1).map_or(1, |at| sizes[at]))
    };
    if let LaunchKind::NdRange(_) = kind {
        return Shape { groups: reversed(space.groups()), local: reversed(space.local), ids_per_item: 1 };
    }
    let mut range: [usize; 3] = reversed(space.global);
    range[0] = range[0].div_ceil(ids_per_item);
    let keeps_cores_busy = |size: &usize| size * GROUPS_PER_CORE * target.compute_units <= space.items();
    let wanted = if target.is_cpu { CPU_GROUPS.into_iter().find(keeps_cores_busy).unwrap_or(1) } else { GPU_GROUP };
    let mut room = floor_power_of_two(wanted.min(limit));
    let local = std::array::from_fn(|axis| {
        let side = side(
            range[axis],
            room.min(floor_power_of_two(target.max_group_shape[axis])),
            kind.dimensions() - axis.min(kind.dimensions()) == 1,
            target,
        );
        room /= side;
        side
    });
    Shape { groups: std::array::from_fn(|axis| range[axis].div_ceil(local[axis])), local, ids_per_item }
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

    #[test]
    fn groups_cover_the_range_within_the_limits() {
        let gpu = Target { is_cpu: false, max_group_shape: [1024, 1024, 64], ..Target::host(132) };
        let lengths = [1, 2, 31, 97, 1000, 4096, 65_537];
        for (target, limit) in [(&gpu, 1024), (&gpu, 96), (&Target::host(2), 1024), (&Target::host(2), 1)] {
            for global in lengths.iter().flat_map(|&a| lengths.iter().flat_map(move |&b| lengths.map(|c| [a, b, c]))) {
                let shape = of(LaunchKind::Range(3), &IndexSpace { global, local: [1; 3] }, 1, target, limit);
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
        assert_eq!(of(LaunchKind::Line, &space, 1, &gpu, 1024).local, [GPU_GROUP, 1, 1]);
    }
}
