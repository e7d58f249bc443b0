//! The counters of kernels as metrics, each summed over the whole process.

use super::Metric;
use crate::profile::Counters;
use crate::{Error, ErrorKind, Result};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

static TOTALS: [AtomicU64; KernelCounter::ALL.len()] = [const { AtomicU64::new(0) }; KernelCounter::ALL.len()];
static HAS_QUEUE: AtomicBool = AtomicBool::new(false);

/// Notes that a queue with counters has been built.
pub(crate) fn enable() {
    HAS_QUEUE.store(true, Relaxed);
}

pub(crate) fn add(counters: &Counters) {
    for counter in KernelCounter::ALL {
        TOTALS[counter as usize].fetch_add(counters.get(counter), Relaxed);
    }
}

/// One of the [`Counters`], summed over the counted kernels that completed, on any device and from any thread. Wait for a
/// region's commands before it ends.
///
/// It is unavailable until a queue with [`enable_counters`](crate::QueueBuilder::enable_counters) has been built.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::metrics::{KernelCounter, Meter};
///
/// let (queue, cells) = (Queue::builder().enable_counters().build()?, Buffer::from(vec![1.0f32; 1000]));
/// let region = Meter::new().with(KernelCounter::FloatOperations).start("halve");
/// queue.parallel_for(1000, kernel!(|i| cells[i] *= 0.5))?.wait()?;
/// assert_eq!(region.finish().get("float operations")?, 1000);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KernelCounter {
    /// `global bytes read`
    GlobalBytesRead,
    /// `global bytes written`
    GlobalBytesWritten,
    /// `local bytes read`
    LocalBytesRead,
    /// `local bytes written`
    LocalBytesWritten,
    /// `float operations`
    FloatOperations,
    /// `atomics`
    Atomics,
}

impl KernelCounter {
    pub(crate) const ALL: [Self; 6] = [
        Self::GlobalBytesRead,
        Self::GlobalBytesWritten,
        Self::LocalBytesRead,
        Self::LocalBytesWritten,
        Self::FloatOperations,
        Self::Atomics,
    ];

    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::GlobalBytesRead => "global bytes read",
            Self::GlobalBytesWritten => "global bytes written",
            Self::LocalBytesRead => "local bytes read",
            Self::LocalBytesWritten => "local bytes written",
            Self::FloatOperations => "float operations",
            Self::Atomics => "atomics",
        }
    }
}

impl Metric for KernelCounter {
    fn name(&self) -> &str {
        self.words()
    }

    fn read(&self) -> Result<u64> {
        if !HAS_QUEUE.load(Relaxed) {
            return Err(Error::new(ErrorKind::Unavailable, "no queue has `enable_counters`"));
        }
        Ok(TOTALS[*self as usize].load(Relaxed))
    }
}
