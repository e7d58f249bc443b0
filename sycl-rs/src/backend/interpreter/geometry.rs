//! How a launch is cut into groups, and what each item's ids are.
//!
//! A range has no groups of its own, so 32 ids that are consecutive in row-major order make one. An item's *number* is
//! that linear id, or, in an nd-range, its group's linear id times the group's size, plus its local one.

use super::WIDTH;
use crate::compiler::ir::{LaunchKind, Program, Query, ResourceId, Space};
use crate::compiler::{Arguments, IndexSpace};

/// The ids that each item of a reduction over a range takes, at most. They share the cost of joining a group's results.
const TURNS: usize = 256;

#[derive(Clone, Copy)]
pub(crate) struct Geometry<'a> {
    pub program: &'a Program,
    pub arguments: &'a Arguments,
    kind: LaunchKind,
    space: IndexSpace,
    pub groups: usize,
    pub group_size: usize,
    /// Those of a reduction's scratch memory: one for each group of the body.
    rows: usize,
    turns: usize,
    /// Whether the last group is cut short where the range ends.
    is_ragged: bool,
}

/// The coordinates of the row-major position `linear`.
fn unravel(linear: usize, sides: [usize; 3]) -> [usize; 3] {
    // An empty launch still has a finishing step, whose ids are computed and not used.
    let (middle, last) = (sides[1].max(1), sides[2].max(1));
    [linear / last / middle, linear / last % middle, linear % last]
}

impl<'a> Geometry<'a> {
    pub fn of(program: &'a Program, arguments: &'a Arguments) -> Self {
        let kind = program.kind;
        let space = arguments.space;
        let items = space.items();
        let reduces = program.reduction.is_some();
        let (group_size, turns) = match kind {
            LaunchKind::Single => (1, 1),
            LaunchKind::NdRange(_) => (if items == 0 { 1 } else { space.group_size() }, 1),
            _ if reduces => (WIDTH, items.div_ceil(WIDTH).clamp(1, TURNS)),
            _ => (WIDTH, 1),
        };
        let groups = items.div_ceil(group_size * turns);
        Self { program, arguments, kind, space, groups, rows: groups, group_size, turns, is_ragged: !reduces }
    }

    /// A reduction over a range, cut into groups of another size in which each item takes `turns` ids.
    pub fn regrouped(self, group_size: usize, turns: usize) -> Self {
        let groups = self.space.items().div_ceil(group_size * turns);
        Self { groups, rows: groups, group_size, turns, ..self }
    }

    /// That of the step that joins a reduction's rows.
    pub fn finishing(self) -> Self {
        Self { groups: 1, group_size: WIDTH, ..self }
    }

    pub fn has_groups(&self) -> bool {
        matches!(self.kind, LaunchKind::NdRange(_))
    }

    /// The items of a full sub-group.
    pub fn sub_group_size(&self) -> usize {
        self.program.options.sub_group_size
    }

    /// The items that a user's barrier can order.
    pub fn cooperating(&self) -> usize {
        if self.has_groups() { self.group_size } else { 1 }
    }

    pub fn items_in(&self, group: usize) -> usize {
        if self.is_ragged { self.group_size.min(self.space.items() - group * self.group_size) } else { self.group_size }
    }

    fn global_id(&self, item: usize) -> [usize; 3] {
        if !self.has_groups() {
            return unravel(item, self.space.global);
        }
        let group = unravel(item / self.group_size, self.space.groups());
        let local = unravel(item % self.group_size, self.space.local);
        [0, 1, 2].map(|axis| group[axis] * self.space.local[axis] + local[axis])
    }

    /// The global id of the item with this number, as messages give it.
    pub fn id(&self, item: usize) -> Vec<u64> {
        self.global_id(item)[..self.kind.dimensions()].iter().map(|&at| at as u64).collect()
    }

    /// The id of its group.
    pub fn group_id(&self, item: usize) -> Vec<u64> {
        self.id(item).iter().zip(self.space.local).map(|(id, side)| id / side as u64).collect()
    }

    /// A resource's shape, aligned to the right and padded with ones.
    pub fn shape_of(&self, resource: ResourceId) -> [usize; 3] {
        match self.program[resource].space {
            Space::Global(binding) | Space::Local(binding) => self.arguments[binding].shape(),
            Space::Scratch { columns } => [1, self.rows, columns],
        }
    }

    /// Whether the answer to a query differs between items.
    pub fn varies(query: Query) -> bool {
        !matches!(
            query,
            Query::Range(_) | Query::Extent { .. } | Query::IdsPerItem | Query::LocalRange(_) | Query::GroupRange(_)
        )
    }

    /// The answer for one item.
    pub fn answer(&self, query: Query, group: usize, local: usize) -> usize {
        let (size, item) = (self.group_size, group * self.group_size + local);
        let width = self.sub_group_size();
        match query {
            Query::Range(axis) => self.space.global[axis],
            Query::IdsPerItem => self.turns,
            Query::HasWarpgroups => 0,
            Query::GlobalId(_) if self.kind.dimensions() == 1 => item,
            Query::GlobalId(axis) => self.global_id(item)[axis],
            Query::LocalId(axis) => unravel(local, self.space.local)[axis],
            Query::LocalRange(axis) => self.space.local[axis],
            Query::GroupId(axis) => unravel(group, self.space.groups())[axis],
            Query::GroupRange(axis) => self.space.groups()[axis],
            Query::LocalLinearId => local,
            Query::GroupSize => size,
            Query::GroupLinearId => group,
            Query::SubGroupMaxSize => width,
            Query::SubGroupCount => size.div_ceil(width),
            Query::SubGroupId => local / width,
            Query::SubGroupLocalId => local % width,
            Query::SubGroupSize => width.min(size - local / width * width),
            Query::Extent { resource, dimension } => {
                self.shape_of(resource)[3 - self.program[resource].dimensions + dimension]
            }
        }
    }
}
