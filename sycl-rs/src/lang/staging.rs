//! Copies to local memory that go on while the kernel computes. On the host each has arrived when its call returns.

use super::elements::Access;
use super::fault::Site;
use super::{Accessor, DeviceCopy, Group, LocalAccessor, Readable, Shape};
use sycl_rs_macros::builtin;

#[builtin]
impl<T: DeviceCopy, const D: usize> LocalAccessor<'_, T, D> {
    /// Begins to copy `source[from]` to `self[to]`. Past the source's edge it copies zeros, which pad a block that does not fit.
    ///
    /// No item may touch `self[to]` until [`wait_for_copies`](Group::wait_for_copies) has waited for it. That would be a
    /// race, which the checking device reports. NVIDIA's GPUs from compute capability 8.0 copy numbers and vectors of 4, 8
    /// and 16 bytes in the background, if the kernel does not write the source. Other devices copy at once.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// // Each round sums one block while the next is on its way.
    /// let (values, sums) = (Buffer::from_iter(1..=10u32), Buffer::<u32>::new(3)?);
    /// Queue::new()?.submit(|h| {
    ///     let blocks = h.local::<u32, 2>([2, 4]);
    ///     h.parallel_for(NdRange::new(4, 4), kernel!(|item: NdItem<1>| {
    ///         let own = item.local_id(0);
    ///         blocks.stage([0, own], &values, own);
    ///         for round in 0..3 {
    ///             item.group().wait_for_copies(0);
    ///             blocks.stage([(round + 1) % 2, own], &values, 4 * (round + 1) + own);
    ///             if own == 0 {
    ///                 sums[round] = (0..4).map(|at| blocks[[round % 2, at]]).sum();
    ///             }
    ///         }
    ///     }))
    /// })?;
    /// assert_eq!(sums.to_vec()?, [10, 26, 19]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "memcpy_async", alias = "cp.async")]
    pub fn stage<const E: usize, M: Readable>(
        &self,
        to: impl Shape<D>,
        source: &Accessor<'_, T, E, M>,
        from: impl Shape<E>,
    ) {
        let to = self.elements().checked(to.to_array(), Access::Store, &Site::UNPLACED);
        let from = from.to_array();
        if from.iter().zip(source.shape()).all(|(&at, side)| at < side) {
            to.set(source.elements().checked(from, Access::Load, &Site::UNPLACED).get());
        } else {
            // SAFETY: zeros are a valid element, as in a new buffer.
            to.set(unsafe { std::mem::zeroed() });
        }
    }
}

#[builtin]
impl<const D: usize> Group<D> {
    /// Makes one *batch* of the copies that the group has [staged](LocalAccessor::stage) since its last call. It waits for
    /// all batches but the `pending` latest, and then is a [barrier](Self::barrier). `pending` must be a constant.
    pub fn wait_for_copies(self, pending: usize) {
        _ = pending;
        self.item.seat.meet();
    }
}
