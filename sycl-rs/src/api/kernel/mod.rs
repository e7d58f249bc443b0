//! Launching kernels.

mod bind;
mod cache;
#[doc(hidden)]
pub(crate) mod capture;
mod compiled;
#[cfg(test)]
mod corrupted;
mod local_view;
#[doc(hidden)]
pub(crate) mod nested;
mod peaks;
mod reduction;

pub use compiled::CompiledKernel;

use super::{Command, Event, Handler, Queue};
use crate::compiler::MEMORY_ALIGN;
use crate::lang::held::Sink;
use crate::lang::{Accessor, DeviceCopy, LaunchRange, LocalAccessor, Origin, Shape};
use crate::{Error, Result};
use bind::Ids;
use capture::{Environment, Prepared};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What [`kernel!`](crate::kernel) makes: a kernel whose items have ids of type `Id`.
///
/// It can be stored, launched many times, and returned from a function. `Results` is where the values that it returns
/// go: nowhere, unless it is given to [`Queue::reduce`].
///
/// Only the macro makes one. That it is a closure, and of what, is no part of the API.
///
/// ```
/// # use sycl_rs::prelude::*;
/// fn doubling(values: Buffer<i32>) -> impl Kernel<usize> {
///     kernel!(move |i| values[i] *= 2)
/// }
///
/// let (queue, values) = (Queue::new()?, Buffer::from(vec![1, 2]));
/// let double = doubling(values.clone());
/// queue.parallel_for(2, &double)?;
/// queue.parallel_for(2, &double)?;
/// assert_eq!(values.to_vec()?, [4, 8]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[diagnostic::on_unimplemented(message = "this is not a kernel for this launch", label = "write `kernel!(|i| ..)`")]
pub trait Kernel<Id, Results = ()>: Fn(Environment<Id, Results>) -> Prepared {}

impl<Id, Results, F: Fn(Environment<Id, Results>) -> Prepared> Kernel<Id, Results> for F {}

impl<'h> Handler<'h> {
    fn run<Id, S: Sink + capture::Capture>(&self, ids: Result<Ids>, results: S, kernel: impl Kernel<Id, S>) -> Command {
        let prepared = kernel(Environment::new(results));
        self.launch(
            ids.and_then(|ids| prepared.bind(ids, self.device().target(), Some(self))).map(|bound| bound.require(self)),
        )
    }

    /// Runs a kernel once for each id in `range`, in any order and in parallel.
    pub fn parallel_for<R: LaunchRange>(&self, range: R, kernel: impl Kernel<R::Id>) -> Command {
        self.run(Ids::of(range), (), kernel)
    }

    /// Runs a kernel once.
    pub fn single_task(&self, kernel: impl Kernel<()>) -> Command {
        self.run(Ok(Ids::ONE_ITEM), (), kernel)
    }

    /// Memory that the items of each work-group share. Only a kernel over an [`NdRange`](crate::NdRange) can use it.
    ///
    /// Elements that are aligned to more than 128 bytes are [`Invalid`](crate::ErrorKind::Invalid), unless it is empty.
    #[doc(alias = "local_accessor")]
    pub fn local<T: DeviceCopy, const D: usize>(&self, shape: impl Shape<D>) -> LocalAccessor<'h, T, D> {
        static NEXT_IDENTITY: AtomicUsize = AtomicUsize::new(0);
        if super::region::count(shape.to_array()).is_none() {
            self.refuse(Error::new(
                crate::ErrorKind::MemoryAllocation,
                "the local accessor does not fit in the address space",
            ));
        }
        if align_of::<T>() > MEMORY_ALIGN && size_of::<T>() > 0 && !shape.to_array().contains(&0) {
            self.refuse(Error::invalid(format!(
                "local memory is aligned to {MEMORY_ALIGN} bytes, not {}",
                align_of::<T>()
            )));
        }
        Accessor::new(Origin::Local { identity: NEXT_IDENTITY.fetch_add(1, Relaxed), view: None }, shape.to_array())
    }

    /// [`Queue::compile`], for a kernel that captures this group's accessors. It is not the group's action.
    ///
    /// # Errors
    /// As for [`Queue::compile`].
    pub fn compile<R: LaunchRange>(&self, range: R, kernel: impl Kernel<R::Id>) -> Result<CompiledKernel> {
        CompiledKernel::new(self.device(), Some(self), range, kernel)
    }
}

impl Queue {
    /// Submits [`Handler::parallel_for`]. A buffer that the kernel captures needs no accessor: it is scheduled as read,
    /// or as read and written if the kernel can write it.
    ///
    /// # Errors
    /// As for [`submit`](Self::submit).
    pub fn parallel_for<R: LaunchRange>(&self, range: R, kernel: impl Kernel<R::Id>) -> Result<Event> {
        self.submit(|h| h.parallel_for(range, kernel))
    }

    /// Submits [`Handler::single_task`].
    ///
    /// # Errors
    /// As for [`submit`](Self::submit).
    pub fn single_task(&self, kernel: impl Kernel<()>) -> Result<Event> {
        self.submit(|h| h.single_task(kernel))
    }

    /// Builds a kernel as a launch over `range` would, and runs nothing. That launch then finds it built.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let values = Buffer::<f32>::new(100)?;
    /// let compiled = Queue::new()?.compile(100, kernel!(#[name = "halve"] |i| values[i] *= 0.5))?;
    /// assert!(compiled.source().contains("kernel void halve_("));
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Errors
    /// [`KernelNotSupported`](crate::ErrorKind::KernelNotSupported) for what the kernel language or the device lacks,
    /// [`Build`](crate::ErrorKind::Build) with the driver's log, [`NdRange`](crate::ErrorKind::NdRange) for a range
    /// that cannot be launched, and [`Invalid`](crate::ErrorKind::Invalid) if the kernel captures an accessor, which
    /// needs [`Handler::compile`].
    #[doc(alias = "get_kernel_bundle")]
    pub fn compile<R: LaunchRange>(&self, range: R, kernel: impl Kernel<R::Id>) -> Result<CompiledKernel> {
        CompiledKernel::new(self.device(), None, range, kernel)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::Target;
    use crate::{Buffer, ErrorKind, kernel};

    #[test]
    fn only_the_kernel_that_needs_a_missing_feature_is_refused() -> Result<()> {
        let modest = Target { fp64: false, atomic64: false, ..Target::host(1) };
        let check = |kernel: &dyn Kernel<()>| {
            kernel(Environment::new(())).bind(Ids::ONE_ITEM, &modest, None)?.call.check(&modest)
        };
        let (single, wide) = (Buffer::<f32>::new(1)?, Buffer::<u64>::new(1)?);
        let doubles = check(&kernel!(|| single[0] = (single[0] as f64).sqrt() as f32)).unwrap_err();
        let atomics = check(&kernel!(|| _ = wide.atomic(0).fetch_add(1, Relaxed))).unwrap_err();
        for (error, feature) in [(doubles, "`f64`"), (atomics, "64-bit atomics")] {
            assert!(error.kind() == ErrorKind::KernelNotSupported && error.to_string().contains(feature), "{error}");
        }
        check(&kernel!(|| wide[0] = single[0].sqrt() as u64))
    }
}
