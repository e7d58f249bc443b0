//! Copies that the items of a group share out: SYCL's `async_work_group_copy`, together with its wait.
//!
//! An event that had to be waited for could be forgotten, and its data read too soon. So each copy stands between two
//! barriers. Item `i` takes the positions `i`, `i + size` and so on, so that neighbours touch neighbouring memory.

use super::Group;
use sycl_rs_macros::builtin;

#[builtin]
trait CopySupport {
    /// The kernel is refused unless this slice is an accessor's, and the same in the whole group.
    fn require_shared(&self) {}
}

impl<T> CopySupport for [T] {}

#[builtin]
impl<const D: usize> Group<D> {
    /// Copies `from` to `to`, which are slices of local or global memory that do not overlap.
    ///
    /// It begins and ends with a barrier. It therefore copies what any item of the group wrote before, and afterwards each
    /// sees all of the copy. The kernel is refused if only some items reach it, or if the slices depend on an item's own id.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let values = Buffer::from_iter(0..12);
    /// Queue::new()?.submit(|h| {
    ///     let tile = h.local::<i32, 1>(6);
    ///     h.parallel_for(NdRange::new(4, 2), kernel!(|item: NdItem<1>| {
    ///         let first = 6 * item.group_id(0);
    ///         item.group().joint_copy(&mut tile, &values[first..first + 6]);
    ///         values[first + item.local_id(0)] = tile[5];
    ///     }))
    /// })?;
    /// assert_eq!(values.to_vec()?, [5, 5, 2, 3, 4, 5, 11, 11, 8, 9, 10, 11]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Panics
    /// If the lengths differ, which in a kernel is a fault.
    #[derived]
    #[doc(alias = "async_work_group_copy", alias = "device_event", alias = "wait_for")]
    pub fn joint_copy<T: Copy>(self, to: &mut [T], from: &[T]) {
        if to.len() != from.len() {
            panic!("joint_copy: the source has {} elements, and the destination {}", from.len(), to.len());
        }
        self.barrier();
        to.require_shared();
        from.require_shared();
        for at in (self.local_linear_id()..to.len()).step_by(self.local_linear_range()) {
            to[at] = from[at];
        }
        self.barrier();
    }

    /// Like [`joint_copy`](Self::joint_copy), for `count` elements that lie a stride apart: it sets `to[at * to_stride]` to
    /// `from[at * from_stride]`.
    ///
    /// # Panics
    /// If a slice is too short or `to_stride` is zero, which in a kernel is a fault.
    #[derived]
    #[doc(alias = "async_work_group_strided_copy")]
    pub fn joint_copy_strided<T: Copy>(
        self,
        to: &mut [T],
        to_stride: usize,
        from: &[T],
        from_stride: usize,
        count: usize,
    ) {
        assert!(to_stride > 0, "joint_copy_strided: the destination's stride is zero");
        self.barrier();
        to.require_shared();
        from.require_shared();
        self.require_same([to_stride, from_stride, count]);
        for at in (self.local_linear_id()..count).step_by(self.local_linear_range()) {
            to[at.saturating_mul(to_stride)] = from[at.saturating_mul(from_stride)];
        }
        self.barrier();
    }

    /// The kernel is refused unless the whole group has these numbers.
    pub(super) fn require_same(self, _numbers: [usize; 3]) {}
}
