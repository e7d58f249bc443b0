//! How one thread sleeps until another has news for it.
//!
//! A ring is never lost, and costs no system call while its thread is still spinning. A bell may ring for old news,
//! so its thread looks again each time.

use super::sync::{self, AtomicBool, Thread};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Instant;

#[derive(Clone)]
pub(super) struct Bell(Arc<(AtomicBool, Thread)>);

impl Bell {
    /// A bell that only this thread may wait for.
    pub fn new() -> Self {
        Self(Arc::new((AtomicBool::new(false), sync::current())))
    }

    pub fn ring(&self) {
        self.0.0.store(true, Release);
        self.0.1.unpark();
    }

    /// Spins, then sleeps. Returns false if the deadline came first.
    pub fn wait(&self, deadline: Option<Instant>) -> bool {
        sync::spin(|| self.0.0.load(Relaxed));
        self.sleep(deadline)
    }

    /// Returns false if the deadline came first.
    pub fn sleep(&self, deadline: Option<Instant>) -> bool {
        while !self.0.0.swap(false, Acquire) {
            match deadline {
                Some(deadline) if !sync::park_until(deadline) => return false,
                Some(_) => {}
                None => sync::park(),
            }
        }
        true
    }

    /// Removes this bell from a list, and says whether it was there.
    pub fn leave(&self, list: &mut Vec<Bell>) -> bool {
        list.iter().rposition(|other| Arc::ptr_eq(&self.0, &other.0)).map(|index| list.remove(index)).is_some()
    }
}
