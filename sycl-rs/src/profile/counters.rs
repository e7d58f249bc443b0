//! What the items of a kernel did, in exact numbers.

use super::metrics::KernelCounter;
use std::fmt;

/// A kernel's counters, or why it has none.
pub(crate) type Counted = Result<Counters, String>;

/// What all the items of a kernel did. The counts are exact, and do not depend on the device.
///
/// Bytes are those of each load and store, whether or not a cache serves it. Code whose result is never used does not count.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let queue = Queue::builder().enable_counters().build()?;
/// let (x, y) = (Buffer::from(vec![1.0f32; 100]), Buffer::from(vec![2.0f32; 100]));
/// let counters = queue.parallel_for(100, kernel!(|i| y[i] += 3.0 * x[i]))?.counters()?;
/// assert_eq!((counters.global_bytes_read(), counters.global_bytes_written()), (800, 400));
/// assert_eq!((counters.local_bytes_read(), counters.local_bytes_written()), (0, 0));
/// assert_eq!((counters.float_operations(), counters.atomics()), (200, 0));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Counters([u64; KernelCounter::ALL.len()]);

impl Counters {
    pub(crate) const ZERO: Self = Self([0; KernelCounter::ALL.len()]);

    pub(crate) fn from_fn(count: impl FnMut(KernelCounter) -> u64) -> Self {
        Self(KernelCounter::ALL.map(count))
    }

    pub(crate) fn get(&self, counter: KernelCounter) -> u64 {
        self.0[counter as usize]
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self::from_fn(|counter| self.get(counter).saturating_add(other.get(counter)))
    }

    /// Each count with its name.
    pub(crate) fn named(&self) -> [(&'static str, u64); KernelCounter::ALL.len()] {
        KernelCounter::ALL.map(|counter| (counter.words(), self.get(counter)))
    }

    /// Those read and those written.
    pub(crate) fn global_bytes(&self) -> u64 {
        self.global_bytes_read().saturating_add(self.global_bytes_written())
    }

    /// The bytes that it loaded from buffers and USM.
    pub fn global_bytes_read(&self) -> u64 {
        self.get(KernelCounter::GlobalBytesRead)
    }

    /// The bytes that it stored to buffers and USM.
    pub fn global_bytes_written(&self) -> u64 {
        self.get(KernelCounter::GlobalBytesWritten)
    }

    /// The bytes that it loaded from local accessors.
    pub fn local_bytes_read(&self) -> u64 {
        self.get(KernelCounter::LocalBytesRead)
    }

    /// The bytes that it stored to local accessors.
    pub fn local_bytes_written(&self) -> u64 {
        self.get(KernelCounter::LocalBytesWritten)
    }

    /// Its arithmetic on floats of any width: one for `+`, `-`, `*`, `/`, `%` or a function such as `sqrt`, and two for
    /// `mul_add`. Comparisons, conversions, `min`, `max` and changes of sign count nothing.
    pub fn float_operations(&self) -> u64 {
        self.get(KernelCounter::FloatOperations)
    }

    /// Its atomic operations, in global and local memory. They add to no other count.
    pub fn atomics(&self) -> u64 {
        self.get(KernelCounter::Atomics)
    }
}

impl fmt::Debug for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.named()).finish()
    }
}

impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.named().map(|(name, count)| format!("{count} {name}")).join(", "))
    }
}
