//! What one launch tells the proof.

use super::{Given, Interval, Slice};
use crate::Arguments;
use crate::ir::{LaunchKind, Primitive, Program, Query};
use smallvec::SmallVec;

impl Slice {
    /// The interval of each of the givens.
    pub fn intervals(&self, program: &Program, arguments: &Arguments) -> SmallVec<[Interval; 16]> {
        let of_given = |given: &Given| match *given {
            Given::Leaf(leaf, ty) => Interval::exactly(ty.integer_in(arguments.leaves[leaf])),
            Given::Query(query) => interval(program, query, arguments).unwrap_or(Interval::of(Primitive::USIZE)),
        };
        self.givens.iter().map(of_given).collect()
    }
}

/// The answers that a query can have in a launch, if anything is known of them.
fn interval(program: &Program, query: Query, arguments: &Arguments) -> Option<Interval> {
    let space = &arguments.space;
    let exactly = |size: usize| Interval::exactly(size as i128);
    let between = |low, high| exactly(low).hull(exactly(high));
    let size = space.group_size().max(1);
    let width = program.options.sub_group_size;
    let largest_sub_group = width.min(size);
    let sub_groups = size.div_ceil(width);
    Some(match query {
        Query::Range(axis) => exactly(space.global[axis]),
        Query::GlobalId(axis) => Interval::below(space.global[axis]),
        Query::Extent { resource, dimension } => exactly(arguments.extent(&program[resource], dimension)?),
        Query::LocalId(axis) => Interval::below(space.local[axis]),
        Query::LocalRange(axis) => exactly(space.local[axis]),
        Query::GroupId(axis) => Interval::below(space.groups()[axis]),
        Query::GroupRange(axis) => exactly(space.groups()[axis]),
        // In other launches, and in a reduction's finishing step, the groups are chosen later.
        _ if !matches!(program.kind, LaunchKind::NdRange(_)) || program.reduction.is_some() => return None,
        Query::LocalLinearId => Interval::below(space.group_size()),
        Query::GroupSize => exactly(space.group_size()),
        Query::GroupLinearId => Interval::below(space.items() / space.group_size().max(1)),
        Query::SubGroupId => Interval::below(sub_groups),
        Query::SubGroupLocalId => Interval::below(largest_sub_group),
        Query::SubGroupCount => exactly(sub_groups),
        Query::SubGroupSize => between((size - 1) % width + 1, largest_sub_group),
        Query::SubGroupMaxSize => exactly(width),
        Query::IdsPerItem | Query::HasWarpgroups => return None,
    })
}
