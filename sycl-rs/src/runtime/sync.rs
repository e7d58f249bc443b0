//! The threads and locks that the runtime is built from.

use crate::backend::host::{self, STACK_BYTES};
use std::sync::PoisonError;
use std::time::{Duration, Instant};

pub(super) use std::sync::MutexGuard;
pub(super) use std::sync::atomic::AtomicBool;
pub(super) use std::thread::{Thread, ThreadId, current, park, sleep, yield_now};

/// How long a thread looks for news before it sleeps: about what sleeping and being woken cost.
const SPIN: Duration = Duration::from_micros(25);

/// A lock that ignores poisoning. No user code runs under one, and `Drop` must not panic.
#[derive(Debug, Default)]
pub(super) struct Mutex<T>(std::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(std::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Briefly waits for `done` without sleeping. It does not yield: on a busy machine that would give away a whole time
/// slice, which no ring could take back.
pub(super) fn spin(done: impl Fn() -> bool) {
    let start = Instant::now();
    while !done() && host::threads() > 1 && start.elapsed() < SPIN {
        for _ in 0..4 {
            std::hint::spin_loop();
        }
    }
}

/// Parks, and returns false if the deadline had passed.
pub(super) fn park_until(deadline: Instant) -> bool {
    deadline.checked_duration_since(Instant::now()).map(std::thread::park_timeout).is_some()
}

/// Starts a thread. Work that was accepted has to run, so while the system refuses, this tries again.
pub(super) fn spawn(name: &str, body: impl FnOnce() + Clone + Send + 'static) {
    while std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(body.clone()).is_err() {
        sleep(Duration::from_millis(10));
    }
}
