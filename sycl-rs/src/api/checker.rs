//! The checking device, which explains what would be silent or undefined on a GPU.
//!
//! It needs no driver. Choose it with [`Device::checker`], or run any program with `SYCL_RS_DEVICE=checker`. It acts
//! as a GPU with a memory of its own and sub-groups of 32 items, and runs each kernel in an order that its seed fixes.
//!
//! A kernel fails there with [`KernelFault`](crate::ErrorKind::KernelFault) for all that is a fault elsewhere, and for:
//!
//! - a data race in global or local memory, whether or not it changed the result;
//! - a read of local or `no_init` memory that nothing has written;
//! - a barrier or a collective that only some items reach;
//! - an unchecked index that is out of bounds;
//! - a loop that cannot end because it keeps coming back to the same values.
//!
//! It also counts what decides a kernel's speed on a GPU, line by line, in a [`Report`].

pub use crate::backend::checker::{Counts, KernelReport, LineReport, NeedlessTransfer, Report};

use super::Device;
use crate::backend::{self, Backend};
use std::fmt;
use std::sync::Arc;

/// A checking device with its seed and its report. Clones are the same device.
///
/// All checking devices share one memory and one thread, so data moves between them with no transfer.
///
/// ```
/// use sycl_rs::checker::Checker;
/// use sycl_rs::prelude::*;
/// use std::sync::atomic::Ordering::Relaxed;
///
/// let tickets = |seed| {
///     let queue = Queue::builder().device(&Checker::new(seed).device()).build()?;
///     let (next, tickets) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(8)?);
///     queue.parallel_for(8, kernel!(|i| tickets[i] = next.atomic(0).fetch_add(1, Relaxed)))?;
///     tickets.to_vec()
/// };
/// assert_eq!(tickets(0)?, [0, 1, 2, 3, 4, 5, 6, 7]);
/// assert_ne!(tickets(1)?, tickets(0)?);
/// assert_eq!(tickets(1)?, tickets(1)?);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Checker(Arc<backend::checker::Checker>);

impl Checker {
    /// A new device with an empty report. Seed 0 runs groups and items in ascending order, and any other shuffles them.
    pub fn new(seed: u64) -> Self {
        Self(backend::checker::Checker::new(seed))
    }

    /// The one behind [`Device::checker`] and `SYCL_RS_DEVICE=checker`.
    ///
    /// Its seed is `SYCL_RS_CHECKER_SEED`, or else 0. If `SYCL_RS_CHECKER_REPORT` names a file, or is `-` for standard
    /// error, its report is written there when the process exits.
    pub fn shared() -> Self {
        Self(backend::checker::shared().clone())
    }

    /// The device, to build a queue on.
    pub fn device(&self) -> Device {
        Device(Backend::Driver(self.0.clone()))
    }

    /// What fixes its order of work-items.
    pub fn seed(&self) -> u64 {
        self.0.seed
    }

    /// The counts of all kernels that have finished on it. It does not wait for others.
    pub fn report(&self) -> Report {
        self.0.report()
    }
}

impl fmt::Debug for Checker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checker").field("seed", &self.seed()).finish_non_exhaustive()
    }
}
