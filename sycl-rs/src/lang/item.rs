//! Work-items, work-groups and sub-groups.

use super::fault::Site;
use super::team::{Meeting, Outcome};
use super::{DeviceValue, Encoder, Leaf, LogicalAnd, LogicalOr, StandardOperation};
use crate::compiler::{SUB_GROUP_WIDTH, Team};
use sycl_rs_macros::builtin;

/// An item's seat in its group.
#[derive(Clone, Copy, Debug)]
struct Seat {
    meeting: *const Meeting,
    linear_id: usize,
}

impl Seat {
    #[inline(always)]
    fn meeting(&self) -> &Meeting {
        // SAFETY: the launch keeps the meeting alive while its items run, and a kernel cannot store an item anywhere.
        unsafe { &*self.meeting }
    }

    /// The linear ids of the item's team.
    #[inline(always)]
    fn members(&self, team: Team) -> std::ops::Range<usize> {
        let (size, first) = (self.meeting().space.group_size(), self.linear_id / SUB_GROUP_WIDTH * SUB_GROUP_WIDTH);
        if team == Team::Group { 0..size } else { first..size.min(first + SUB_GROUP_WIDTH) }
    }

    /// The `value` of the team's item `source`.
    async fn fetch<T: DeviceValue<Owned = T>>(self, team: Team, value: T, source: usize) -> T {
        let copy: Outcome =
            |values, results| values.iter().zip(results).for_each(|(value, result)| result.set(value.get()));
        let mut leaves = Encoder::default();
        value.encode_leaves(&mut leaves);
        for leaf in &mut leaves.0 {
            *leaf = self.meeting().exchange(team, self.linear_id, *leaf, copy, self.members(team).start + source).await;
        }
        T::decode_leaves(&mut leaves.0.iter())
    }

    /// Joins the values of the team's items up to the one with the linear id `last`.
    async fn join<T: Leaf, O: StandardOperation<T>>(self, team: Team, value: T, last: usize) -> T {
        let scan: Outcome = |values, results| {
            let mut total = None;
            for (value, result) in values.iter().zip(results) {
                let value = T::from_leaf(value.get());
                result.set(total.insert(total.map_or(value, |total| O::combine(total, value))).to_leaf());
            }
        };
        T::from_leaf(self.meeting().exchange(team, self.linear_id, value.to_leaf(), scan, last).await)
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
    seat: Seat,
    local_id: [usize; D],
}

/// The work-group of an item.
///
/// Every item of the group must reach a barrier or a collective, or none. A kernel in which that depends on an item's
/// own id is refused.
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
    item: NdItem<D>,
}

/// The items of a work-group that can exchange values directly, like a warp.
///
/// How a group is cut into sub-groups is the device's choice: ask [`local_range`](Self::local_range). Every item of
/// the sub-group must reach a barrier or a collective, or none.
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
    seat: Seat,
}

fn linear<const D: usize>(id: impl Fn(usize) -> usize, range: impl Fn(usize) -> usize) -> usize {
    (0..D).fold(0, |outer, dimension| outer * range(dimension) + id(dimension))
}

impl<const D: usize> NdItem<D> {
    /// # Safety
    /// The item is used only while `meeting` lives, on this thread.
    #[inline(always)]
    pub(crate) unsafe fn new(meeting: &Meeting, linear_id: usize, local_id: [usize; 3]) -> Self {
        Self { seat: Seat { meeting, linear_id }, local_id: std::array::from_fn(|axis| local_id[axis]) }
    }

    #[inline(always)]
    fn axis(dimension: usize) -> usize {
        Site::unplaced("the range").check(dimension, D)
    }
}

#[builtin]
impl<const D: usize> NdItem<D> {
    /// The item's position in the whole range.
    #[doc(alias = "get_global_id")]
    pub fn global_id(&self, dimension: usize) -> usize {
        self.group_id(dimension) * self.local_range(dimension) + self.local_id(dimension)
    }

    /// The size of the whole range.
    #[doc(alias = "get_global_range")]
    pub fn global_range(&self, dimension: usize) -> usize {
        self.seat.meeting().space.global[Self::axis(dimension)]
    }

    /// The item's row-major position in the whole range.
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
    pub async fn barrier(self) {
        self.seat.meeting().barrier(Team::Group).await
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
                $item.seat.meeting().space.local[NdItem::<D>::axis(dimension)]
            }

            /// The group's position among the groups.
            #[doc(alias = "get_group_id")]
            pub fn group_id(&self, dimension: usize) -> usize {
                let $this = self;
                $item.seat.meeting().group_id.get()[NdItem::<D>::axis(dimension)]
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
                $item.seat.meeting().space.group_size()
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

macro_rules! collectives {
    ($([$($generics:tt)*] $ty:ty: $team:expr, $($seat:ident).+;)*) => {$(
        #[builtin]
        impl<$($generics)*> $ty {
            /// Whether this item is the first.
            pub fn leader(&self) -> bool {
                self.$($seat).+.linear_id == self.$($seat).+.members($team).start
            }

            /// Waits for all the items. Afterwards each sees what the others wrote before, locally or globally.
            #[doc(alias = "group_barrier")]
            pub async fn barrier(self) {
                self.$($seat).+.meeting().barrier($team).await
            }

            /// The `value` of the item whose linear id is `source`, which all items must agree on. If there is no such
            /// item, that is a fault.
            #[doc(alias = "group_broadcast")]
            #[can_fault]
            pub async fn broadcast<T: DeviceValue<Owned = T>>(self, value: T, source: usize) -> T {
                let seat = self.$($seat).+;
                seat.fetch($team, value, Site::unplaced("the group").check(source, seat.members($team).len())).await
            }

            /// Whether the condition holds for some item.
            #[doc(alias = "any_of_group")]
            pub async fn any(self, condition: bool) -> bool {
                let seat = self.$($seat).+;
                seat.join::<_, LogicalOr>($team, condition, seat.members($team).end - 1).await
            }

            /// Whether the condition holds for every item.
            #[doc(alias = "all_of_group")]
            pub async fn all(self, condition: bool) -> bool {
                let seat = self.$($seat).+;
                seat.join::<_, LogicalAnd>($team, condition, seat.members($team).end - 1).await
            }

            /// Whether the condition holds for no item.
            #[doc(alias = "none_of_group")]
            pub async fn none(self, condition: bool) -> bool {
                let seat = self.$($seat).+;
                seat.join::<_, LogicalAnd>($team, !condition, seat.members($team).end - 1).await
            }

            /// All the items' values, which are numbers or `bool`s, joined. The device chooses the order, which matters
            /// to floats.
            #[doc(alias = "reduce_over_group")]
            pub async fn reduce<T: Leaf, O: StandardOperation<T>>(self, value: T, _operation: O) -> T {
                let seat = self.$($seat).+;
                seat.join::<T, O>($team, value, seat.members($team).end - 1).await
            }

            /// The values of this item and those before it, joined.
            #[doc(alias = "inclusive_scan_over_group")]
            pub async fn inclusive_scan<T: Leaf, O: StandardOperation<T>>(self, value: T, _operation: O) -> T {
                let seat = self.$($seat).+;
                seat.join::<T, O>($team, value, seat.linear_id).await
            }

            /// The values of the items before this one, joined; the identity for the first.
            #[doc(alias = "exclusive_scan_over_group")]
            pub async fn exclusive_scan<T: Leaf, O: StandardOperation<T>>(self, value: T, _operation: O) -> T {
                let joined = self.$($seat).+.join::<T, O>($team, value, self.$($seat).+.linear_id.saturating_sub(1)).await;
                O::IDENTITY.filter(|_| self.leader()).unwrap_or(joined)
            }
        }
    )*};
}

collectives! {
    [const D: usize] Group<D>: Team::Group, item.seat;
    [] SubGroup: Team::SubGroup, seat;
}

impl SubGroup {
    async fn shuffle<T: DeviceValue<Owned = T>>(self, value: T, source: Option<usize>) -> T {
        let source = source.filter(|&source| source < self.local_range()).unwrap_or(self.local_id());
        self.seat.fetch(Team::SubGroup, value, source).await
    }
}

#[builtin]
impl SubGroup {
    /// The item's position in its sub-group.
    #[doc(alias = "get_local_id")]
    pub fn local_id(&self) -> usize {
        self.seat.linear_id % SUB_GROUP_WIDTH
    }

    /// The size of this sub-group. A group's last may be short.
    #[doc(alias = "get_local_range")]
    pub fn local_range(&self) -> usize {
        self.seat.members(Team::SubGroup).len()
    }

    /// A size that no sub-group of this launch exceeds.
    #[doc(alias = "get_max_local_range")]
    pub fn max_local_range(&self) -> usize {
        SUB_GROUP_WIDTH
    }

    /// The sub-group's position in its work-group.
    #[doc(alias = "get_group_id")]
    pub fn group_id(&self) -> usize {
        self.seat.linear_id / SUB_GROUP_WIDTH
    }

    /// The number of sub-groups in the work-group.
    #[doc(alias = "get_group_range")]
    pub fn group_range(&self) -> usize {
        self.seat.meeting().space.group_size().div_ceil(SUB_GROUP_WIDTH)
    }

    /// The `value` of the item `distance` after this one; its own if there is none.
    #[doc(alias = "shift_group_left")]
    pub async fn shift_left<T: DeviceValue<Owned = T>>(self, value: T, distance: usize) -> T {
        self.shuffle(value, self.local_id().checked_add(distance)).await
    }

    /// The `value` of the item `distance` before this one; its own if there is none.
    #[doc(alias = "shift_group_right")]
    pub async fn shift_right<T: DeviceValue<Owned = T>>(self, value: T, distance: usize) -> T {
        self.shuffle(value, self.local_id().checked_sub(distance)).await
    }

    /// The `value` of the item whose id is this one's xor `mask`; its own if there is none.
    #[doc(alias = "permute_group_by_xor")]
    pub async fn permute_by_xor<T: DeviceValue<Owned = T>>(self, value: T, mask: usize) -> T {
        self.shuffle(value, Some(self.local_id() ^ mask)).await
    }

    /// The `value` of item `source`; its own if there is none.
    #[doc(alias = "select_from_group")]
    pub async fn select<T: DeviceValue<Owned = T>>(self, value: T, source: usize) -> T {
        self.shuffle(value, Some(source)).await
    }
}
