//! Collectives over a run of any length, which the items of a group or a sub-group share out.
//!
//! They are ordinary helpers over the built-in collectives. Item `i` takes the positions `i`, `i + size` and so on, so
//! that neighbours touch neighbouring memory. Only the scans wait inside their loops, whose bounds are uniform.

use super::{DeviceValue, Group, Operation, SubGroup};
use sycl_rs_macros::device;

macro_rules! joint {
    ($([$($generics:tt)*] $team:ident [$($arguments:tt)*]: $id:ident $size:ident;)*) => {$(
        #[device]
        impl<$($generics)*> $team<$($arguments)*> {
            /// Joins `value(0)` to `value(len - 1)`, and gives every item the result: the identity if `len` is zero.
            ///
            /// The items share the positions out, and `value` is called once for each. All must pass the same `len`.
            ///
            /// ```
            /// # use sycl_rs::prelude::*;
            /// let (rows, sums) = (Buffer::from_iter(0..200u32).reshape([2, 100])?, Buffer::<u32>::new(2)?);
            /// Queue::new()?.parallel_for(NdRange::new(32, 16), kernel!(|item: NdItem<1>| {
            ///     let row = item.group_id(0);
            ///     let sum = item.group().joint_reduce(100, Plus, |at| rows[[row, at]]);
            ///     if item.group().leader() {
            ///         sums[row] = sum;
            ///     }
            /// }))?;
            /// assert_eq!(sums.to_vec()?, [4950, 14_950]);
            /// # sycl_rs::Result::<()>::Ok(())
            /// ```
            pub fn joint_reduce<T: DeviceValue<Owned = T>, O: Operation<T>>(
                self,
                len: usize,
                operation: O,
                value: impl Fn(usize) -> T,
            ) -> T {
                let mut own = O::IDENTITY.expect("a joint collective needs an operation with an identity");
                for at in (self.$id()..len).step_by(self.$size()) {
                    own = O::combine(own, value(at));
                }
                self.reduce(own, operation)
            }

            /// Whether `test` holds for some position below `len`. See [`joint_reduce`](Self::joint_reduce).
            #[doc(alias = "joint_any_of")]
            pub fn joint_any(self, len: usize, test: impl Fn(usize) -> bool) -> bool {
                self.any((self.$id()..len).step_by(self.$size()).any(|at| test(at)))
            }

            /// Whether `test` holds for every position below `len`. See [`joint_reduce`](Self::joint_reduce).
            #[doc(alias = "joint_all_of")]
            pub fn joint_all(self, len: usize, test: impl Fn(usize) -> bool) -> bool {
                !self.joint_any(len, |at| !test(at))
            }

            /// Whether `test` holds for no position below `len`. See [`joint_reduce`](Self::joint_reduce).
            #[doc(alias = "joint_none_of")]
            pub fn joint_none(self, len: usize, test: impl Fn(usize) -> bool) -> bool {
                !self.joint_any(len, test)
            }

            /// Calls `store(at, total)` for each position below `len`, with `value(0)` to `value(at)` joined.
            ///
            /// One item reads a position and then stores it, so a scan can work in place. It ends with a barrier.
            /// All items must pass the same `len`.
            pub fn joint_inclusive_scan<T: DeviceValue<Owned = T>, O: Operation<T> + Copy>(
                self,
                len: usize,
                operation: O,
                value: impl Fn(usize) -> T,
                store: impl Fn(usize, T),
            ) {
                self.joint_scan(len, operation, value, |at, _, through| store(at, through));
            }

            /// Like [`joint_inclusive_scan`](Self::joint_inclusive_scan), but each total leaves out `value(at)`. The
            /// first is the identity.
            pub fn joint_exclusive_scan<T: DeviceValue<Owned = T>, O: Operation<T> + Copy>(
                self,
                len: usize,
                operation: O,
                value: impl Fn(usize) -> T,
                store: impl Fn(usize, T),
            ) {
                self.joint_scan(len, operation, value, |at, before, _| store(at, before));
            }

            fn joint_scan<T: DeviceValue<Owned = T>, O: Operation<T> + Copy>(
                self,
                len: usize,
                operation: O,
                value: impl Fn(usize) -> T,
                store: impl Fn(usize, T, T),
            ) {
                let size = self.$size();
                let identity = O::IDENTITY.expect("a joint collective needs an operation with an identity");
                let mut carried = identity;
                for first in (0..len).step_by(size) {
                    let at = first + self.$id();
                    let own = if at < len { value(at) } else { identity };
                    let before = O::combine(carried, self.exclusive_scan(own, operation));
                    let through = O::combine(before, own);
                    if at < len {
                        store(at, before, through);
                    }
                    carried = self.broadcast(through, size - 1);
                }
                self.barrier();
            }
        }
    )*};
}

joint! {
    [const D: usize] Group [D]: local_linear_id local_linear_range;
    [] SubGroup []: local_id local_range;
}
