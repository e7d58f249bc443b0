//! Time: one clock for the process, and the mapping of each device's clock onto it.

mod fit;
mod times;

pub(crate) use fit::{Fit, Observation};
pub(crate) use times::{Span, Times};

use std::sync::LazyLock;
use std::time::Instant;

/// Nanoseconds on the process's monotonic clock. Never zero.
pub(crate) fn now() -> u64 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed().as_nanos() as u64 + 1
}
