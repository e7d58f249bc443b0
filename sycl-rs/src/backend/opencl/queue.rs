//! A native queue, and whether it can still be used.
//!
//! Once a command has failed, OpenCL lets a driver fail every later one on its queue, and rusticl does. So a queue on
//! which anything went wrong is *spoiled*, and whoever holds it takes a new one before the next command.

use super::ffi::{self, Owned};
use crate::Result;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// It is in order.
pub(super) struct Queue {
    object: Owned,
    is_spoiled: AtomicBool,
}

impl Queue {
    pub fn new(object: Owned) -> Self {
        Self { object, is_spoiled: AtomicBool::new(false) }
    }

    pub fn is_spoiled(&self) -> bool {
        self.is_spoiled.load(Relaxed)
    }

    /// Also waits for its commands, which may point into memory that the caller is about to free.
    #[cold]
    pub fn spoil(&self) {
        self.is_spoiled.store(true, Relaxed);
        // A driver that keeps the error repeats it here, once all has ended.
        let _ = ffi::finish(self);
    }

    /// Passes `result` on, and spoils the queue if it is an error.
    pub fn settled<T>(&self, result: Result<T>) -> Result<T> {
        if result.is_err() {
            self.spoil();
        }
        result
    }
}

impl Deref for Queue {
    type Target = Owned;

    fn deref(&self) -> &Owned {
        &self.object
    }
}
