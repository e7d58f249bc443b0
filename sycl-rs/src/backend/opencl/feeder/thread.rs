//! When the feeder's thread wakes, sleeps and leaves. No deferred job is left with no thread awake, if one can be had.

use super::sync::{AtomicBool, Mutex, Thread, lock, park_timeout, spin_within};
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

/// How long the feeder looks for more before it sleeps: longer than the gaps in a stream.
const SPIN: Duration = Duration::from_micros(100);
/// How long it sleeps before it leaves. A new thread starts on an idle core, where one that wakes from a long sleep in a
/// virtual machine is put on its waker's.
const LINGER: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(crate) struct Feeder {
    thread: Mutex<Option<Thread>>,
    is_awake: AtomicBool,
}

impl Feeder {
    /// Whether it will look at every lane again before it sleeps.
    pub(super) fn is_awake(&self) -> bool {
        self.is_awake.load(SeqCst)
    }

    /// Follows the deferral of a job. `start` makes a thread that calls [`live`](Self::live). If it cannot, the lane's
    /// watcher takes the job to the driver.
    pub(super) fn wake(&self, start: impl FnOnce() -> Option<Thread>) {
        if self.is_awake() || self.is_awake.swap(true, SeqCst) {
            return;
        }
        let mut known = lock(&self.thread);
        if known.is_none() {
            *known = start();
        }
        match &*known {
            Some(thread) => thread.unpark(),
            None => self.is_awake.store(false, SeqCst),
        }
    }

    /// The thread's life. `feed` takes some jobs to the driver, and returns whether there were any.
    pub(super) fn live(&self, mut feed: impl FnMut() -> bool, has_deferred: impl Fn() -> bool) {
        let mut last_fed = Instant::now();
        loop {
            if feed() {
                last_fed = Instant::now();
            }
            if spin_within(SPIN, last_fed) {
                continue;
            }
            self.is_awake.store(false, SeqCst);
            if !has_deferred() {
                park_timeout(LINGER);
                let mut known = lock(&self.thread);
                if !self.is_awake() {
                    *known = None;
                    return;
                }
            }
            self.is_awake.store(true, SeqCst);
            last_fed = Instant::now();
        }
    }
}
