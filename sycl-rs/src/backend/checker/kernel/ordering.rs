//! Which accesses of a launch happen before which.
//!
//! One access is before another if the same item made both, if a barrier of a team that holds both items lies between
//! them, or if atomics [handed](super::handoffs) the first to the second. Nothing else orders them: not a collective, and
//! not that a sub-group runs together here.

use super::handoffs::{Handoffs, Release};
use crate::compiler::SUB_GROUP_WIDTH;
use crate::compiler::ir::{Fence, Team};
use std::ops::Range;

/// One access to one number.
#[derive(Clone, Copy)]
pub(super) struct Record {
    /// A position in [`Code::accesses`](crate::backend::interpreter::code::Code::accesses).
    pub access: u32,
    /// The item's number.
    pub item: u32,
    /// The barriers, fences and atomic operations that its group had passed.
    pub time: u32,
}

/// The smallest team that holds two items.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Distance {
    Same,
    SubGroup,
    Group,
    Launch,
}

pub(super) struct Ordering {
    /// 1 for a range.
    group_size: u32,
    /// A power of two.
    sub_group_size: usize,
    pub now: u32,
    /// When the running group passed its last barrier, and when each of its sub-groups passed one of its own.
    barrier: u32,
    sub_barriers: Vec<u32>,
    /// Reductions join their rows after all else has ended, and do not race.
    pub is_finishing: bool,
    pub handoffs: Option<Handoffs>,
}

impl Ordering {
    pub fn new(group_size: usize, sub_group_size: usize, tracks_handoffs: bool) -> Self {
        let handoffs = tracks_handoffs.then(|| Handoffs::new(group_size));
        // A reduction's own groups are as wide as the widest sub-group.
        let sub_barriers = vec![0; group_size.max(SUB_GROUP_WIDTH).div_ceil(sub_group_size)];
        Self {
            group_size: group_size as u32,
            sub_group_size,
            now: 0,
            barrier: 0,
            sub_barriers,
            is_finishing: false,
            handoffs,
        }
    }

    pub fn start_group(&mut self) {
        (self.now, self.barrier) = (0, 0);
        self.sub_barriers.fill(0);
        self.start_items();
    }

    /// The running group's lanes now stand for other items.
    pub fn start_items(&mut self) {
        if let Some(handoffs) = &mut self.handoffs {
            handoffs.start_items();
        }
    }

    #[inline(always)]
    fn sub_group(&self, item: u32) -> usize {
        (item % self.group_size) as usize >> self.sub_group_size.trailing_zeros()
    }

    pub fn distance(&self, a: u32, b: u32) -> Distance {
        if a == b {
            Distance::Same
        } else if a / self.group_size != b / self.group_size {
            Distance::Launch
        } else if self.sub_group(a) != self.sub_group(b) {
            Distance::Group
        } else {
            Distance::SubGroup
        }
    }

    /// What an item of the running group is ordered after, by its own program and by barriers.
    #[inline(always)]
    fn horizon(&self, item: u32) -> Release {
        Release { item, time: u32::MAX, sub_barrier: self.sub_barriers[self.sub_group(item)], barrier: self.barrier }
    }

    /// Whether a release by an item, or its present, lies after an access.
    #[inline(always)]
    fn covers(&self, release: &Release, earlier: Record) -> bool {
        match self.distance(earlier.item, release.item) {
            Distance::Same => earlier.time < release.time,
            Distance::SubGroup => earlier.time < release.sub_barrier || earlier.time < release.barrier,
            Distance::Group => earlier.time < release.barrier,
            Distance::Launch => false,
        }
    }

    /// Whether an access is before what an item of the running group does now, leaving atomics aside.
    pub fn is_before(&self, earlier: Record, item: u32) -> bool {
        earlier.item == item || self.is_finishing || self.covers(&self.horizon(item), earlier)
    }

    /// Whether atomics put an access before what the item at `local` in the running group does now.
    pub fn was_handed_to(&self, earlier: Record, is_atomic: bool, local: usize) -> bool {
        // A releasing write comes after its fence, and is itself handed over.
        let covers = |release: &Release, time| {
            self.covers(release, earlier) || is_atomic && time == earlier.time && release.item == earlier.item
        };
        let group = earlier.item / self.group_size;
        self.handoffs.as_ref().is_some_and(|handoffs| handoffs.knows(local, group, earlier.time, &covers))
    }

    /// Starts a new time. Using them up would take one group hours, and times then stand still.
    pub fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1).min(u32::MAX - 1);
        self.now
    }

    /// The items at `locals` pass a barrier of their team.
    pub fn pass_barrier(&mut self, locals: Range<usize>, team: Team) {
        let now = self.tick();
        if team == Team::Group {
            self.barrier = now;
        } else {
            self.sub_barriers[locals.start / self.sub_group_size] = now;
        }
        if let Some(handoffs) = &mut self.handoffs {
            handoffs.share(locals);
        }
    }

    /// Some items pass a fence. Each is its position in the running group, and its number.
    pub fn pass_fence(&mut self, items: impl Iterator<Item = (usize, u32)>, fence: Fence) {
        let Some(mut handoffs) = self.handoffs.take() else { return };
        let time = self.tick();
        for (local, item) in items {
            handoffs.fence(local, Release { time, ..self.horizon(item) }, fence);
        }
        self.handoffs = Some(handoffs);
    }
}
