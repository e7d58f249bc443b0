//! What the items of a group or a sub-group do together: barriers, votes, reductions, scans and shuffles.

use super::fault::Site;
use super::item::Seat;
use super::team::Outcome;
use super::{DeviceValue, Encoder, Group, Leaf, LogicalAnd, LogicalOr, StandardOperation, SubGroup};
use crate::compiler::ir::Team;
use sycl_rs_macros::builtin;

impl Seat {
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
