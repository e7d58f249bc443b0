//! Shuttle's stand-ins for the runtime's threads and locks.
//!
//! Shuttle has no time. A short time-out passes at once. A long one passes at once in some runs, which races threads
//! that are leaving against new work. In the others it passes only when the scenario is over, so that a lost wake-up
//! cannot hide behind it.

use std::cell::RefCell;
use std::time::{Duration, Instant};

pub(super) use shuttle::sync::MutexGuard;
pub(super) use shuttle::sync::atomic::AtomicBool;
pub(super) use shuttle::thread::{Thread, ThreadId, current, park, yield_now};

thread_local! {
    /// The threads in a long time-out, while time stands still. Shuttle's threads all share one real thread.
    static SLEEPERS: RefCell<Option<Vec<Thread>>> = const { RefCell::new(None) };
}

pub(super) fn stop_time() {
    SLEEPERS.set(Some(Vec::new()));
}

pub(super) fn let_time_pass() {
    SLEEPERS.take().into_iter().flatten().for_each(|thread| thread.unpark());
}

#[derive(Debug, Default)]
pub(super) struct Mutex<T>(shuttle::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(shuttle::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap()
    }

    #[cfg(windows)]
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.0.try_lock().ok()
    }
}

pub(super) fn spin(_done: impl Fn() -> bool) {}

pub(super) fn sleep(_duration: Duration) {
    yield_now();
}

pub(super) fn park_until(deadline: Instant) -> bool {
    let is_long = deadline > Instant::now() + Duration::from_millis(100);
    let sleeps =
        is_long && SLEEPERS.with_borrow_mut(|sleepers| sleepers.as_mut().map(|all| all.push(current()))).is_some();
    if sleeps {
        park()
    } else {
        yield_now()
    }
    sleeps
}

pub(super) fn spawn(_name: &str, body: impl FnOnce() + Send + 'static) -> crate::Result<()> {
    shuttle::thread::spawn(body);
    Ok(())
}
