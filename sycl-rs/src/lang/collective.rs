//! What the items of a group or a sub-group do together: barriers, votes, reductions, scans and shuffles.
//!
//! Native code cannot wait for another item, so the host's engine runs every launch in which one would. What is here is
//! therefore each operation's meaning in a group of one item. In a larger group it is a fault.

use super::fault::Site;
use super::item::Seat;
use super::{DeviceValue, Group, Leaf, StandardOperation, SubGroup};
use crate::compiler::ir::Team;
use sycl_rs_macros::builtin;

/// Only a mistake of the compiler's leads to it.
const UNFORESEEN_MEETING: &str = "a barrier or a collective is reached in a way that the kernel's analysis missed";

impl Seat {
    /// Faults unless the item has nobody to wait for.
    #[inline(always)]
    pub fn meet(self) {
        assert!(self.group().space.group_size() == 1, "{UNFORESEEN_MEETING}");
    }

    /// The result of a collective, to which no other item gives a value.
    #[inline(always)]
    fn exchange<T>(self, value: T) -> T {
        // Lowering emits no collective for a value without data, so the host may run that natively in any group.
        if size_of::<T>() != 0 {
            self.meet();
        }
        value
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
            pub fn barrier(self) {
                self.$($seat).+.meet();
            }

            /// The `value` of the item whose linear id is `source`, which all items must agree on. If there is no such
            /// item, that is a fault.
            #[doc(alias = "group_broadcast")]
            pub fn broadcast<T: DeviceValue<Owned = T>>(self, value: T, source: usize) -> T {
                let seat = self.$($seat).+;
                Site::unplaced("the group").check(source, seat.members($team).len());
                seat.exchange(value)
            }

            /// Whether the condition holds for some item.
            #[doc(alias = "any_of_group")]
            pub fn any(self, condition: bool) -> bool {
                self.$($seat).+.exchange(condition)
            }

            /// Whether the condition holds for every item.
            #[doc(alias = "all_of_group")]
            pub fn all(self, condition: bool) -> bool {
                self.$($seat).+.exchange(condition)
            }

            /// Whether the condition holds for no item.
            #[doc(alias = "none_of_group")]
            pub fn none(self, condition: bool) -> bool {
                self.$($seat).+.exchange(!condition)
            }

            /// All the items' values, which are numbers or `bool`s, joined. The device chooses the order, which matters
            /// to floats.
            #[doc(alias = "reduce_over_group")]
            pub fn reduce<T: Leaf, O: StandardOperation<T>>(self, value: T, _operation: O) -> T {
                self.$($seat).+.exchange(value)
            }

            /// The values of this item and those before it, joined.
            #[doc(alias = "inclusive_scan_over_group")]
            pub fn inclusive_scan<T: Leaf, O: StandardOperation<T>>(self, value: T, _operation: O) -> T {
                self.$($seat).+.exchange(value)
            }

            /// The values of the items before this one, joined; the identity for the first.
            #[doc(alias = "exclusive_scan_over_group")]
            pub fn exclusive_scan<T: Leaf, O: StandardOperation<T>>(self, value: T, _operation: O) -> T {
                O::IDENTITY.unwrap_or(self.$($seat).+.exchange(value))
            }
        }
    )*};
}

collectives! {
    [const D: usize] Group<D>: Team::Group, item.seat;
    [] SubGroup: Team::SubGroup, seat;
}

#[builtin]
impl SubGroup {
    /// The `value` of the item `distance` after this one; its own if there is none.
    #[doc(alias = "shift_group_left")]
    pub fn shift_left<T: DeviceValue<Owned = T>>(self, value: T, distance: usize) -> T {
        _ = distance;
        self.seat.exchange(value)
    }

    /// The `value` of the item `distance` before this one; its own if there is none.
    #[doc(alias = "shift_group_right")]
    pub fn shift_right<T: DeviceValue<Owned = T>>(self, value: T, distance: usize) -> T {
        _ = distance;
        self.seat.exchange(value)
    }

    /// The `value` of the item whose id is this one's xor `mask`; its own if there is none.
    #[doc(alias = "permute_group_by_xor")]
    pub fn permute_by_xor<T: DeviceValue<Owned = T>>(self, value: T, mask: usize) -> T {
        _ = mask;
        self.seat.exchange(value)
    }

    /// The `value` of item `source`; its own if there is none.
    #[doc(alias = "select_from_group")]
    pub fn select<T: DeviceValue<Owned = T>>(self, value: T, source: usize) -> T {
        _ = source;
        self.seat.exchange(value)
    }
}
