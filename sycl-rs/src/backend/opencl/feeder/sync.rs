//! The locks, atomics and threads of the inbox and the feeder. The model checker has others of these names.

use std::time::{Duration, Instant};

pub(super) use crate::backend::locks::{lock, try_lock};
pub(super) use std::sync::atomic::{AtomicBool, AtomicU64};
pub(super) use std::sync::{Mutex, MutexGuard};
pub(super) use std::thread::{Thread, park_timeout, yield_now};

/// Idles for a moment, and returns whether less than `limit` has passed since `start`.
pub(super) fn spin_within(limit: Duration, start: Instant) -> bool {
    std::hint::spin_loop();
    start.elapsed() < limit
}
