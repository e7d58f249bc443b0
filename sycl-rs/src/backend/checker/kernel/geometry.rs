//! How a launch is cut into groups, what each item's ids are, and the order that a seed gives them.
//!
//! A range has no groups of its own, so 32 ids that are consecutive in row-major order make one. An item's *number* is
//! that linear id, or, in an nd-range, its group's linear id times the group's size, plus its local one.

use super::WIDTH;
use crate::compiler::IndexSpace;
use crate::compiler::ir::{LaunchKind, Program, Query};

/// The ids that each item of a reduction over a range takes, at most. They share the cost of joining a group's results.
const TURNS: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Geometry {
    kind: LaunchKind,
    space: IndexSpace,
    pub groups: usize,
    pub group_size: usize,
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

impl Geometry {
    pub fn of(program: &Program, space: &IndexSpace) -> Self {
        let (kind, items, reduces) = (program.kind, space.items(), program.reduction.is_some());
        let (group_size, turns) = match kind {
            LaunchKind::Single => (1, 1),
            LaunchKind::NdRange(_) => (if items == 0 { 1 } else { space.group_size() }, 1),
            _ if reduces => (WIDTH, items.div_ceil(WIDTH).clamp(1, TURNS)),
            _ => (WIDTH, 1),
        };
        Self { kind, space: *space, groups: items.div_ceil(group_size * turns), group_size, turns, is_ragged: !reduces }
    }

    /// That of the step that joins a reduction's rows.
    pub fn finishing(self) -> Self {
        Self { groups: 1, group_size: WIDTH, ..self }
    }

    pub fn has_groups(&self) -> bool {
        matches!(self.kind, LaunchKind::NdRange(_))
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
    pub fn id(&self, item: u32) -> Vec<u64> {
        self.global_id(item as usize)[..self.kind.dimensions()].iter().map(|&at| at as u64).collect()
    }

    /// The id of its group.
    pub fn group_id(&self, item: u32) -> Vec<u64> {
        self.id(item).iter().zip(self.space.local).map(|(id, side)| id / side as u64).collect()
    }

    /// Whether the answer to a query differs between items.
    pub fn varies(query: Query) -> bool {
        !matches!(
            query,
            Query::Range(_) | Query::Extent { .. } | Query::IdsPerItem | Query::LocalRange(_) | Query::GroupRange(_)
        )
    }

    /// The answer for one item, to any query but an extent.
    pub fn answer(&self, query: Query, group: usize, local: usize) -> usize {
        let (size, item) = (self.group_size, group * self.group_size + local);
        match query {
            Query::Range(axis) => self.space.global[axis],
            Query::IdsPerItem => self.turns,
            Query::GlobalId(_) if self.kind.dimensions() == 1 => item,
            Query::GlobalId(axis) => self.global_id(item)[axis],
            Query::LocalId(axis) => unravel(local, self.space.local)[axis],
            Query::LocalRange(axis) => self.space.local[axis],
            Query::GroupId(axis) => unravel(group, self.space.groups())[axis],
            Query::GroupRange(axis) => self.space.groups()[axis],
            Query::LocalLinearId => local,
            Query::GroupSize => size,
            Query::GroupLinearId => group,
            Query::SubGroupMaxSize => WIDTH,
            Query::SubGroupCount => size.div_ceil(WIDTH),
            Query::SubGroupId => local / WIDTH,
            Query::SubGroupLocalId => local % WIDTH,
            Query::SubGroupSize => WIDTH.min(size - local / WIDTH * WIDTH),
            Query::Extent { .. } => unreachable!("windows know their extents"),
        }
    }
}

/// The orders that a seed gives. Those of seed 0 ascend.
pub(super) struct Shuffler {
    state: Option<u64>,
}

impl Shuffler {
    pub fn new(seed: u64) -> Self {
        Self { state: (seed != 0).then_some(seed) }
    }

    /// A number below `end`, by SplitMix64.
    pub fn below(&mut self, end: usize) -> Option<usize> {
        let state = self.state.as_mut()?;
        *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mix = |bits: u64, (shift, factor): (u32, u64)| (bits ^ bits >> shift).wrapping_mul(factor);
        let bits = [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb), (31, 1)].into_iter().fold(*state, mix);
        Some((bits % end as u64) as usize)
    }

    /// The numbers below `count`.
    pub fn order(&mut self, count: usize) -> Vec<u32> {
        let mut order = Vec::from_iter(0..count as u32);
        for last in (1..count).rev() {
            let Some(other) = self.below(last + 1) else { break };
            order.swap(last, other);
        }
        order
    }
}
