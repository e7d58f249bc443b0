//! What the items of a group or a sub-group do together: barriers, votes, reductions, scans and shuffles.
//!
//! Native code cannot wait for another item, so the host's engine runs every launch in which one would. What is here is
//! therefore each operation's meaning in a group of one item. In a larger group it is a fault.

use super::fault::Site;
use super::item::Seat;
use super::{DeviceValue, Group, Operation, SubGroup};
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
    ($([$($generics:tt)*] $team:ident [$($arguments:tt)*]: $($seat:ident).+;)*) => {$(
        #[builtin]
        impl<$($generics)*> $team<$($arguments)*> {
            /// Whether this item is the first.
            pub fn leader(&self) -> bool {
                self.$($seat).+.linear_id == self.$($seat).+.members(Team::$team).start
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
                Site::unplaced("the group").check(source, seat.members(Team::$team).len());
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

            /// All the items' values, joined by any [`Operation`]. The device chooses the order, which matters to floats.
            #[doc(alias = "reduce_over_group")]
            #[derived]
            pub fn reduce<T: DeviceValue<Owned = T>, O: Operation<T>>(self, value: T, operation: O) -> T {
                self.reduce_by(operation, |a: T, b: T| O::combine(a, b), value)
            }

            /// The values of this item and those before it, joined.
            #[doc(alias = "inclusive_scan_over_group")]
            #[derived]
            pub fn inclusive_scan<T: DeviceValue<Owned = T>, O: Operation<T>>(
                self,
                value: T,
                operation: O,
            ) -> T {
                self.inclusive_scan_by(operation, |a: T, b: T| O::combine(a, b), value)
            }

            /// The values of the items before this one, joined; the identity for the first.
            ///
            /// # Panics
            /// If the operation has no identity. In a kernel that is a fault.
            #[doc(alias = "exclusive_scan_over_group")]
            #[derived]
            pub fn exclusive_scan<T: DeviceValue<Owned = T>, O: Operation<T>>(
                self,
                value: T,
                operation: O,
            ) -> T {
                assert!(O::IDENTITY.is_some(), "this operation has no identity; use `exclusive_scan_from`");
                self.exclusive_scan_by(operation, |a: T, b: T| O::combine(a, b), value, O::IDENTITY.unwrap())
            }

            /// `init` and the values of the items before this one, joined. The operation needs no identity.
            #[derived]
            pub fn exclusive_scan_from<T: DeviceValue<Owned = T>, O: Operation<T>>(
                self,
                value: T,
                init: T,
                operation: O,
            ) -> T {
                let before = self.exclusive_scan_by(operation, |a: T, b: T| O::combine(a, b), value, init);
                match self.leader() {
                    true => before,
                    false => O::combine(init, before),
                }
            }

            // Lowering uses the closure where the device lacks the operation.

            fn reduce_by<T, O>(self, _operation: O, _combine: impl Fn(T, T) -> T, value: T) -> T {
                self.$($seat).+.exchange(value)
            }

            fn inclusive_scan_by<T, O>(self, _operation: O, _combine: impl Fn(T, T) -> T, value: T) -> T {
                self.$($seat).+.exchange(value)
            }

            fn exclusive_scan_by<T, O>(self, _operation: O, _combine: impl Fn(T, T) -> T, _value: T, first: T) -> T {
                self.$($seat).+.exchange(first)
            }
        }
    )*};
}

collectives! {
    [const D: usize] Group [D]: item.seat;
    [] SubGroup []: seat;
}

#[builtin]
impl SubGroup {
    /// A mask of the items for which the condition holds: bit `i` is that of the item whose [`local_id`](Self::local_id) is `i`.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// // Each odd value moves to the front, past those before it.
    /// let (values, odd) = (Buffer::from(vec![4, 7, 2, 9]), Buffer::<u32>::new(2)?);
    /// Queue::new()?.parallel_for(NdRange::new(4, 4), kernel!(|item: NdItem<1>| {
    ///     let (lanes, value) = (item.sub_group(), values[item.global_id(0)]);
    ///     let earlier = lanes.ballot(value % 2 == 1) & ((1 << lanes.local_id()) - 1);
    ///     if value % 2 == 1 {
    ///         odd[earlier.count_ones() as usize] = value;
    ///     }
    /// }))?;
    /// assert_eq!(odd.to_vec()?, [7, 9]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "group_ballot", alias = "sub_group_mask")]
    pub fn ballot(self, condition: bool) -> u32 {
        self.seat.exchange(condition.into())
    }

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
