//! Work-items, work-groups and sub-groups, and their positions.

use super::fault::Site;
use crate::compiler::IndexSpace;
use crate::compiler::ir::Team;
use std::cell::Cell;
use sycl_rs_macros::builtin;

/// The group whose items a thread is running.
#[derive(Debug)]
pub(crate) struct RunningGroup {
    pub space: IndexSpace,
    pub sub_group_size: usize,
    pub id: Cell<[usize; 3]>,
}

/// An item's seat in its group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seat {
    group: *const RunningGroup,
    pub linear_id: usize,
}

impl Seat {
    #[inline(always)]
    pub fn group(&self) -> &RunningGroup {
        // SAFETY: the launch keeps the group alive while its items run, and a kernel cannot store an item anywhere.
        unsafe { &*self.group }
    }

    /// The linear ids of the item's team.
    #[inline(always)]
    pub fn members(&self, team: Team) -> std::ops::Range<usize> {
        let size = self.group().space.group_size();
        let width = self.group().sub_group_size;
        let first = self.linear_id / width * width;
        if team == Team::Group { 0..size } else { first..size.min(first + width) }
    }
}

/// One work-item of an [`NdRange`](crate::NdRange). Dimension 0 varies slowest, and asking for one that the range
/// lacks is a fault.
///
/// ```
/// # use sycl_rs::prelude::*;
/// // Two groups of 2 by 2 items, side by side.
/// let owners = Buffer::<usize, 2>::new([2, 4])?;
/// Queue::new()?.parallel_for(NdRange::new([2, 4], [2, 2]), kernel!(|item: NdItem<2>| {
///     owners[[item.global_id(0), item.global_id(1)]] = 10 * item.group_id(1) + item.local_linear_id();
/// }))?;
/// assert_eq!(owners.to_vec()?, [0, 1, 10, 11, 2, 3, 12, 13]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias = "nd_item")]
pub struct NdItem<const D: usize = 1> {
    pub(super) seat: Seat,
    local_id: [usize; D],
}

/// The work-group of an item.
///
/// Every item of the group must reach a barrier or a collective, or none. A launch in which they might disagree is refused.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let sizes = Buffer::from(vec![1, 2, 3, 10, 20, 30]);
/// Queue::new()?.parallel_for(NdRange::new(6, 3), kernel!(|item: NdItem<1>| {
///     let at = item.global_id(0);
///     sizes[at] = item.group().exclusive_scan(sizes[at], Plus);
/// }))?;
/// assert_eq!(sizes.to_vec()?, [0, 1, 3, 0, 10, 30]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias = "group")]
pub struct Group<const D: usize = 1> {
    pub(super) item: NdItem<D>,
}

/// The items of a work-group that can exchange values directly, like a warp.
///
/// On every device it has 32 items with consecutive linear ids, or as many as the kernel's `#[sub_group_size(..)]` says.
/// A group's last may have fewer: ask [`local_range`](Self::local_range). Every item of the sub-group must reach a barrier or a collective, or none.
///
/// ```
/// # use sycl_rs::prelude::*;
/// // One value for each sub-group reaches the total, whatever their size.
/// let total = Queue::new()?.reduce(NdRange::new(64, 64), Plus, kernel!(|item: NdItem<1>| {
///     let lanes = item.sub_group();
///     let sum = lanes.reduce(item.global_id(0), Plus);
///     if lanes.leader() { sum } else { 0 }
/// }))?;
/// assert_eq!(total, (0..64).sum());
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias = "sub_group", alias = "warp")]
pub struct SubGroup {
    pub(super) seat: Seat,
}

fn linear<const D: usize>(id: impl Fn(usize) -> usize, range: impl Fn(usize) -> usize) -> usize {
    (0..D).fold(0, |outer, dimension| outer * range(dimension) + id(dimension))
}

impl<const D: usize> NdItem<D> {
    /// # Safety
    /// The item is used only while `group` lives, on this thread.
    #[inline(always)]
    pub(crate) unsafe fn new(group: &RunningGroup, linear_id: usize, local_id: [usize; 3]) -> Self {
        Self { seat: Seat { group, linear_id }, local_id: std::array::from_fn(|axis| local_id[axis]) }
    }

    #[inline(always)]
    fn axis(dimension: usize) -> usize {
        Site::unplaced("the range").check(dimension, D)
    }
}

#[builtin]
impl<const D: usize> NdItem<D> {
    /// The item's position in the whole range, plus the range's offset.
    #[doc(alias = "get_global_id")]
    pub fn global_id(&self, dimension: usize) -> usize {
        self.group_id(dimension) * self.local_range(dimension) + self.local_id(dimension)
    }

    /// The size of the whole range.
    #[doc(alias = "get_global_range")]
    pub fn global_range(&self, dimension: usize) -> usize {
        self.seat.group().space.global[Self::axis(dimension)]
    }

    /// The [offset](crate::NdRange::with_offset) of the whole range.
    #[doc(alias = "get_offset")]
    pub fn offset(&self, dimension: usize) -> usize {
        // A launch that has one is never run as native code.
        [0; D][Self::axis(dimension)]
    }

    /// The item's row-major position in the whole range. It starts at zero, whatever the offset.
    #[doc(alias = "get_global_linear_id")]
    pub fn global_linear_id(&self) -> usize {
        linear::<D>(|axis| self.global_id(axis), |axis| self.global_range(axis))
    }

    /// The item's work-group.
    #[doc(alias = "get_group")]
    pub fn group(&self) -> Group<D> {
        Group { item: *self }
    }

    /// The item's sub-group.
    #[doc(alias = "get_sub_group")]
    pub fn sub_group(&self) -> SubGroup {
        SubGroup { seat: self.seat }
    }

    /// Waits for every item of the group. Afterwards each sees what the others wrote before, locally or globally.
    pub fn barrier(self) {
        self.seat.meet();
    }
}

macro_rules! group_queries {
    ($($ty:ident: |$this:ident| $item:expr;)*) => {$(
        #[builtin]
        impl<const D: usize> $ty<D> {
            /// The item's position in its group.
            #[doc(alias = "get_local_id")]
            pub fn local_id(&self, dimension: usize) -> usize {
                let $this = self;
                $item.local_id[NdItem::<D>::axis(dimension)]
            }

            /// The size of a group.
            #[doc(alias = "get_local_range")]
            pub fn local_range(&self, dimension: usize) -> usize {
                let $this = self;
                $item.seat.group().space.local[NdItem::<D>::axis(dimension)]
            }

            /// The group's position among the groups.
            #[doc(alias = "get_group_id")]
            pub fn group_id(&self, dimension: usize) -> usize {
                let $this = self;
                $item.seat.group().id.get()[NdItem::<D>::axis(dimension)]
            }

            /// The number of groups.
            #[doc(alias = "get_group_range")]
            pub fn group_range(&self, dimension: usize) -> usize {
                let $this = self;
                $item.global_range(dimension) / self.local_range(dimension)
            }

            /// The item's row-major position in its group.
            #[doc(alias = "get_local_linear_id")]
            pub fn local_linear_id(&self) -> usize {
                let $this = self;
                $item.seat.linear_id
            }

            /// The number of items in a group.
            #[doc(alias = "get_local_linear_range")]
            pub fn local_linear_range(&self) -> usize {
                let $this = self;
                $item.seat.group().space.group_size()
            }

            /// The group's row-major position among the groups.
            #[doc(alias = "get_group_linear_id")]
            pub fn group_linear_id(&self) -> usize {
                linear::<D>(|axis| self.group_id(axis), |axis| self.group_range(axis))
            }
        }
    )*};
}

group_queries! {
    NdItem: |item| item;
    Group: |group| group.item;
}

#[builtin]
impl SubGroup {
    /// The item's position in its sub-group.
    #[doc(alias = "get_local_id")]
    pub fn local_id(&self) -> usize {
        self.seat.linear_id % self.max_local_range()
    }

    /// The size of this sub-group. A group's last may be short.
    #[doc(alias = "get_local_range")]
    pub fn local_range(&self) -> usize {
        self.seat.members(Team::SubGroup).len()
    }

    /// A size that no sub-group of this launch exceeds.
    #[doc(alias = "get_max_local_range")]
    pub fn max_local_range(&self) -> usize {
        self.seat.group().sub_group_size
    }

    /// The sub-group's position in its work-group.
    #[doc(alias = "get_group_id")]
    pub fn group_id(&self) -> usize {
        self.seat.linear_id / self.max_local_range()
    }

    /// The number of sub-groups in the work-group.
    #[doc(alias = "get_group_range")]
    pub fn group_range(&self) -> usize {
        self.seat.group().space.group_size().div_ceil(self.max_local_range())
    }
}
