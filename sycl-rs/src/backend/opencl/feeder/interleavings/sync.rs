//! Shuttle's stand-ins for the feeder's locks, atomics and threads. Every time-out passes at once.

use std::time::{Duration, Instant};

pub(super) use shuttle::sync::atomic::{AtomicBool, AtomicU64};
pub(super) use shuttle::sync::{Mutex, MutexGuard};
pub(super) use shuttle::thread::{Thread, yield_now};

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap()
}

pub(super) fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    mutex.try_lock().ok()
}

pub(super) fn park_timeout(_duration: Duration) {
    yield_now();
}

pub(super) fn spin_within(_limit: Duration, _start: Instant) -> bool {
    yield_now();
    false
}
