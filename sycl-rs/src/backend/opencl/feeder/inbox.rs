//! The jobs of one lane that have a serial and are not yet in the driver.
//!
//! Jobs reach the driver in the order of their serials, whichever threads take them there. Each `issue` here puts one
//! in the driver, and calls [`Inbox::note_issued`] before it returns.
//!
//! Locks, in order: the gate, the turn, then those that `issue` takes. The list of jobs is locked only to put one or take all.

use super::sync::{AtomicU64, Mutex, MutexGuard, lock, try_lock, yield_now};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};

/// Keeps what the feeder writes at each job off the cache lines that the submitter does.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Apart<T>(pub T);

pub(crate) struct Inbox<J> {
    /// Held while a job is given its serial.
    gate: Mutex<()>,
    jobs: Mutex<VecDeque<J>>,
    /// Held while jobs are taken to the driver. It has the oldest, which are moved here many at a time.
    turn: Apart<Mutex<VecDeque<J>>>,
    newest: Apart<AtomicU64>,
    issued: Apart<AtomicU64>,
}

/// The right to take an inbox's jobs to the driver.
pub(super) struct Turn<'i, J> {
    inbox: &'i Inbox<J>,
    oldest: MutexGuard<'i, VecDeque<J>>,
}

impl<J> Turn<'_, J> {
    pub fn next_job(&mut self) -> Option<J> {
        if self.oldest.is_empty() {
            std::mem::swap(&mut *self.oldest, &mut lock(&self.inbox.jobs));
        }
        self.oldest.pop_front()
    }
}

impl<J> Default for Inbox<J> {
    fn default() -> Self {
        let (gate, jobs, turn, newest, issued) = Default::default();
        Self { gate, jobs, turn, newest, issued }
    }
}

impl<J> Inbox<J> {
    /// The serial of the last job, deferred or not.
    pub fn newest(&self) -> u64 {
        self.newest.0.load(SeqCst)
    }

    /// The serial of the last job that is in the driver.
    fn issued(&self) -> u64 {
        self.issued.0.load(Acquire)
    }

    pub fn has_deferred(&self) -> bool {
        self.issued() < self.newest()
    }

    pub fn note_issued(&self, serial: u64) {
        self.issued.0.store(serial, Release);
    }

    /// Counts a job that went straight to the driver, while the gate was closed.
    pub fn note_direct(&self, serial: u64) {
        self.newest.0.fetch_max(serial, SeqCst);
    }

    /// Returns the job's serial.
    pub(super) fn defer(&self, job: J) -> u64 {
        let _gate = lock(&self.gate);
        lock(&self.jobs).push_back(job);
        self.newest.0.fetch_add(1, SeqCst) + 1
    }

    /// Takes all deferred jobs to the driver, and keeps more from joining while the result is held.
    pub(super) fn close_gate(&self, issue: impl Fn(J)) -> MutexGuard<'_, ()> {
        let gate = lock(&self.gate);
        self.catch_up(self.newest(), issue);
        gate
    }

    /// Returns once the jobs up to this serial are in the driver.
    pub(super) fn catch_up(&self, serial: u64, issue: impl Fn(J)) {
        let is_behind = || self.issued() < serial.min(self.newest());
        // Queueing for the turn would wait for jobs after the one that is wanted.
        while is_behind() {
            let Some(mut turn) = self.try_turn() else {
                yield_now();
                continue;
            };
            while is_behind()
                && let Some(job) = turn.next_job()
            {
                issue(job);
            }
        }
    }

    /// `None` if another thread has it, or no job is deferred.
    pub(super) fn try_turn(&self) -> Option<Turn<'_, J>> {
        let oldest = try_lock(&self.turn.0).filter(|_| self.has_deferred())?;
        Some(Turn { inbox: self, oldest })
    }
}
