//! The program's hold on an allocation, as apart from that of commands.
//!
//! An allocation that only commands still have is an *orphan*. Its memory would be free if they had ended, so it counts
//! towards the backlog.

use super::allocation::Allocation;
use super::scheduler::HELD_BYTES;
use crate::backend::fork;
use std::num::NonZeroU32;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What an allocation has in place of the id of the one recording that uses it.
pub(super) const NO_RECORDING: u32 = 0;
const SEVERAL_RECORDINGS: u32 = u32::MAX;

static ORPHANED_BYTES: AtomicUsize = AtomicUsize::new(0);

pub(super) fn orphaned_bytes() -> usize {
    ORPHANED_BYTES.load(Relaxed)
}

/// Counts some bytes as orphaned for as long as it lives.
#[derive(Default)]
pub(super) struct Orphan(AtomicUsize);

impl Orphan {
    fn new(bytes: usize) -> Self {
        // However large they are, a few can be in flight.
        let counted = bytes.min(HELD_BYTES / 4);
        ORPHANED_BYTES.fetch_add(counted, Relaxed);
        Self(counted.into())
    }

    fn stop_counting(&self) {
        ORPHANED_BYTES.fetch_sub(self.0.swap(0, Relaxed), Relaxed);
    }
}

impl Drop for Orphan {
    fn drop(&mut self) {
        self.stop_counting();
    }
}

impl Allocation {
    /// Whether the program has no handle to it, and only one recording has commands for it.
    pub fn is_private_to_recording(&self) -> bool {
        self.is_disowned.load(Relaxed) && self.recording.load(Relaxed) != SEVERAL_RECORDINGS
    }

    /// Says that a command of this recording uses it.
    pub fn note_recording(&self, id: NonZeroU32) {
        let claimed = self.recording.compare_exchange(NO_RECORDING, id.get(), Relaxed, Relaxed);
        if claimed.is_err_and(|other| other != id.get()) {
            self.recording.store(SEVERAL_RECORDINGS, Relaxed);
        }
    }

    /// Says that a recording keeps it. No wait would free it, so it is never an orphan.
    pub fn keep_for_replays(&self) {
        self.orphan.get_or_init(Orphan::default).stop_counting();
    }
}

/// Each buffer, window and USM has a clone of its allocation's owner.
#[derive(Clone)]
pub(crate) struct Owner(Arc<Hold>);

struct Hold(Arc<Allocation>);

impl Owner {
    /// See [`Allocation::take_vec`].
    pub fn take_vec<T: 'static>(&mut self) -> Option<Vec<T>> {
        const TURNS: usize = 4;
        let allocation = &mut Arc::get_mut(&mut self.0)?.0;
        // The thread that ended the last command lets go of it only after waking this one, which may have taken its core.
        for _ in 0..TURNS {
            if Arc::strong_count(allocation) > 1 {
                super::sync::yield_now();
            }
        }
        allocation.take_vec()
    }
}

impl From<Arc<Allocation>> for Owner {
    fn from(allocation: Arc<Allocation>) -> Self {
        Self(Arc::new(Hold(allocation)))
    }
}

impl Deref for Owner {
    type Target = Arc<Allocation>;

    fn deref(&self) -> &Arc<Allocation> {
        &self.0.0
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.is_disowned.store(true, Relaxed);
        if Arc::strong_count(&self.0) > 1 {
            self.0.orphan.get_or_init(|| Orphan::new(self.0.bytes));
        } else if fork::is_child() {
            // To free a device's memory would take locks whose holders were not forked.
            std::mem::forget(self.0.clone());
        }
    }
}
