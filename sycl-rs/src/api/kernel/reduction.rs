//! Making reducers.

use super::Kernel;
use super::bind::Ids;
use crate::api::{Buffer, Data, Handler, Queue};
use crate::compiler::limits::REDUCTION_BYTES;
use crate::lang::{ArrayReducer, DeviceCopy, LaunchRange, Operation, Origin, Reducer, Reduction};
use crate::runtime::Mode;
use crate::{Error, Result};
use std::any::type_name;
use std::marker::PhantomData;

impl<'h> Handler<'h> {
    fn reduce_into<T: DeviceCopy, O: Operation<T>>(
        &self,
        target: impl Data<T, 1>,
        is_array: bool,
        includes_old_value: bool,
    ) -> Reduction<T, O> {
        let located = target.locate().and_then(|region| {
            let [length] = region.shape();
            let most = REDUCTION_BYTES / size_of::<T>().max(1);
            let refusal = match length {
                _ if !is_array && length != 1 => {
                    format!("the target of a reduction has one element, not {length}; see `array_reduction`")
                }
                _ if length == 0 || length > most => format!(
                    "a reduction has 1 to {most} results of `{}`, not {length}; use atomics for more",
                    type_name::<T>()
                ),
                _ => {
                    let mode = if includes_old_value { Mode::Update } else { Mode::Overwrite };
                    return Ok((self.require(region, mode), length));
                }
            };
            Err(Error::invalid(refusal))
        });
        self.with_draft(|draft| draft.unused_reducers += 1);
        let (origin, length) = located
            .map(|(slot, length)| (Origin::Requirement { group: self.group(), slot }, length))
            .unwrap_or_else(|error| {
                self.refuse(error);
                (Origin::Detached, 1)
            });
        Reduction::new(origin, length, includes_old_value)
    }

    fn need_identity<T, O: Operation<T>>(&self) {
        if O::IDENTITY.is_none() {
            self.refuse(Error::invalid(format!("`{}` has no identity to start a reduction from", type_name::<O>())));
        }
    }

    /// A reducer that joins a kernel's values, and the old value, into the one element of `target`.
    ///
    /// The order of joining depends on the device and the range alone, so a launch gives the same bits every time.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let total = Buffer::from(vec![100]);
    /// Queue::new()?.submit(|h| {
    ///     let total = h.reduction(&total, Plus);
    ///     h.parallel_for(5, kernel!(|i| total.combine(i)))
    /// })?;
    /// assert_eq!(total.to_vec()?, [110]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    pub fn reduction<T: DeviceCopy, O: Operation<T>>(
        &self,
        target: impl Data<T, 1>,
        _operation: O,
    ) -> Reducer<'h, T, O> {
        Reducer(self.reduce_into(target, false, true), PhantomData)
    }

    /// Like [`reduction`](Self::reduction), but drops the old value. The operation must have an identity.
    #[doc(alias = "initialize_to_identity")]
    pub fn reduction_from_identity<T: DeviceCopy, O: Operation<T>>(
        &self,
        target: impl Data<T, 1>,
        _operation: O,
    ) -> Reducer<'h, T, O> {
        self.need_identity::<T, O>();
        Reducer(self.reduce_into(target, false, false), PhantomData)
    }

    /// One reduction into each element of `target`, which has at most 4 KiB. Each includes the old value.
    #[doc(alias = "span")]
    pub fn array_reduction<T: DeviceCopy, O: Operation<T>>(
        &self,
        target: impl Data<T, 1>,
        _operation: O,
    ) -> ArrayReducer<'h, T, O> {
        ArrayReducer(self.reduce_into(target, true, true), PhantomData)
    }

    /// Like [`array_reduction`](Self::array_reduction), but drops the old values. The operation must have an identity.
    pub fn array_reduction_from_identity<T: DeviceCopy, O: Operation<T>>(
        &self,
        target: impl Data<T, 1>,
        _operation: O,
    ) -> ArrayReducer<'h, T, O> {
        self.need_identity::<T, O>();
        ArrayReducer(self.reduce_into(target, true, false), PhantomData)
    }
}

impl Queue {
    /// Joins the values that a kernel returns over `range`, waits, and returns the result.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let (a, b) = (Buffer::from(vec![1.0, 2.0]), Buffer::from(vec![3.0, 4.0]));
    /// let dot: f32 = Queue::new()?.reduce(2, Plus, kernel!(|i| a[i] * b[i]))?;
    /// assert_eq!(dot, 11.0);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Errors
    /// As for [`submit`](Self::submit), or the kernel's own failure; `Invalid` for an empty range and no identity.
    #[doc(alias = "transform_reduce")]
    pub fn reduce<T: DeviceCopy, R: LaunchRange, O: Operation<T>>(
        &self,
        range: R,
        _operation: O,
        kernel: impl Kernel<R::Id, Reducer<'static, T, O>>,
    ) -> Result<T> {
        self.refuse_if_recording("wait for `reduce` (use `Handler::reduction`)")?;
        let ids = Ids::of(range)?;
        let result = Buffer::<T>::new(1)?;
        let event = self.submit(|h| {
            if ids.space.items() == 0 {
                h.need_identity::<T, O>();
            }
            h.run(Ok(ids), Reducer(h.reduce_into(&result, false, false), PhantomData), kernel)
        })?;
        // The read goes straight behind the kernel, so the device is waited for once. The kernel's own failure says more.
        let value = result.host_read().map(|result| result[0]);
        event.wait()?;
        value
    }
}
