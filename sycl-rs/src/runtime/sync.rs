//! The threads and locks that the runtime is built from.

use crate::backend::host::{self, STACK_BYTES};
use crate::{Error, ErrorKind, Result};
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

    #[cfg(windows)]
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.0.try_lock().ok()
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

/// Starts a thread, unless the system refuses.
pub(super) fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> Result<()> {
    match std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(body) {
        Ok(_) => Ok(()),
        Err(cause) => {
            Err(Error::caused(ErrorKind::Runtime, "the system refused a thread for the command", cause.into()))
        }
    }
}
