//! Finds out which jobs of a lane have ended, and how.
//!
//! Only the one thread that is collecting removes entries, and only once they have ended.

use super::super::ffi::{self, Raw, call, status};
use super::{Backlog, Ended, Entry, Lane};
use crate::Result;
use crate::backend::locks::try_lock;
use crate::backend::{Finished, Patience};
use cl3::event::{CL_COMPLETE, CL_RUNNING};
use smallvec::SmallVec;
use std::sync::MutexGuard;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

impl Lane {
    pub fn has_started(&self, serial: u64) -> bool {
        let backlog = self.lock();
        let Some(index) = serial.checked_sub(backlog.collected + 1) else { return true };
        let event = backlog.entries.get(index as usize).and_then(|entry| entry.event.clone());
        drop(backlog);
        // SAFETY: the clone keeps the event alive.
        event.is_some_and(|event| unsafe { status(event.raw()) }.is_ok_and(|status| status <= CL_RUNNING))
    }

    /// Returns the jobs that have ended, by way of `finish`, unless another thread is collecting.
    pub fn collect(&self, patience: Patience, finish: impl FnOnce(Ended) -> Vec<Finished>) -> Vec<Finished> {
        let oldest = self.oldest();
        // What the feeder has found is older still, and must not wait for that one.
        if patience == Patience::Oldest && try_lock(&self.collecting).is_none_or(|harvest| !harvest.is_empty()) {
            return self.take_harvest();
        }
        self.gather(patience, oldest, finish).map(|mut finished| std::mem::take(&mut *finished)).unwrap_or_default()
    }

    /// Collects without waiting, and leaves the jobs for the next thread that asks.
    pub fn harvest(&self, finish: impl FnOnce(Ended) -> Vec<Finished>) {
        drop(self.gather(Patience::Glance, self.oldest(), finish));
    }

    pub fn take_harvest(&self) -> Vec<Finished> {
        try_lock(&self.collecting).map(|mut finished| std::mem::take(&mut *finished)).unwrap_or_default()
    }

    fn gather(
        &self,
        patience: Patience,
        oldest: u64,
        finish: impl FnOnce(Ended) -> Vec<Finished>,
    ) -> Option<MutexGuard<'_, Vec<Finished>>> {
        let waited = self.wait(patience, oldest);
        let mut finished = try_lock(&self.collecting)?;
        let ended = waited.and_then(|waited| self.inspect(waited, patience)).unwrap_or_else(|error| {
            // The driver cannot say what has ended. Fail all that is here, once it can no longer touch memory.
            let count = self.lock().entries.len();
            self.spoil();
            self.remove(count, |_| Err(error.clone()))
        });
        if !ended.is_empty() {
            finished.append(&mut finish(ended));
        }
        Some(finished)
    }

    /// Whether a read has proved the jobs up to this one done, and none has an event that could say more.
    fn is_proved_by_read(&self, backlog: &Backlog, serial: u64) -> bool {
        let count = serial.saturating_sub(backlog.collected) as usize;
        serial <= self.read_behind.load(Acquire)
            && backlog.entries.iter().take(count).all(|entry| entry.event.is_none())
    }

    /// Blocks as long as `patience` allows, and returns the serial of a job that is now known to have succeeded.
    fn wait(&self, patience: Patience, oldest: u64) -> Result<Option<u64>> {
        let mut backlog = self.lock();
        if patience != Patience::Glance {
            self.paused_at.store(backlog.newest(), Relaxed);
        }
        let serial = match patience {
            Patience::Glance | Patience::Poll => {
                if patience == Patience::Poll {
                    backlog.mark()?;
                }
                let newest = backlog.newest();
                drop(backlog);
                return self.flush(newest).map(|()| None);
            }
            Patience::Oldest => oldest,
            Patience::Until(serial) if self.is_proved_by_read(&backlog, serial) => return Ok(Some(serial)),
            Patience::Until(serial) => serial,
        };
        let Some((serial, event)) = backlog.covering(serial)? else { return Ok(None) };
        drop(backlog);
        match ffi::wait(&event) {
            Ok(()) => Ok(Some(serial)),
            // SAFETY: the event is alive. If its command failed, `inspect` finds that out for each job.
            Err(_) if unsafe { status(event.raw()) }? < CL_COMPLETE => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Removes the entries that have ended. Only for the thread that is collecting.
    fn inspect(&self, waited: Option<u64>, patience: Patience) -> Result<Ended> {
        // A thread that waits for one job is in a hurry, and looks no further.
        let horizon = waited.filter(|_| matches!(patience, Patience::Until(_)));
        let backlog = self.lock();
        let collected = backlog.collected;
        let mut events: SmallVec<[(u64, Raw); 4]> = (collected + 1..=horizon.unwrap_or(u64::MAX))
            .zip(&backlog.entries)
            .filter_map(|(serial, entry)| Some((serial, entry.event.as_ref()?.raw())))
            .collect();
        drop(backlog);

        // The queue is in order, so those that have ended come first.
        let (mut ended, mut unknown) = (events.partition_point(|&(serial, _)| Some(serial) <= waited), events.len());
        while ended < unknown {
            let middle = ended.midpoint(unknown);
            // SAFETY: only this thread removes entries, so their events are alive.
            match unsafe { status(events[middle].1) }? {
                ..=CL_COMPLETE => ended = middle + 1,
                _ => unknown = middle,
            }
        }
        events.truncate(ended);
        let last = events.last().map(|&(serial, _)| serial);
        let count = last.max(waited).map_or(0, |last| last.saturating_sub(collected)) as usize;

        // A status orders no memory, and on Intel's CPU driver hides a failure. Only a wait can be trusted.
        let list: SmallVec<[Raw; 4]> =
            events.iter().filter(|&&(serial, _)| Some(serial) != waited).map(|&(_, event)| event).collect();
        // SAFETY: as above, and all are of one context.
        if list.is_empty() || unsafe { call!(clWaitForEvents(list.len() as u32, list.as_ptr())) }.is_ok() {
            return Ok(self.remove(count, |_| Ok(())));
        }
        // A job that failed may have been ended ahead of its turn.
        self.spoil();
        // SAFETY: as above.
        let outcomes: Vec<_> = events.iter().map(|&(_, event)| unsafe { outcome(event) }).collect();
        let covering = |serial| outcomes.get(events.partition_point(|&(marked, _)| marked < serial));
        Ok(self.remove(count, |serial| covering(serial).cloned().unwrap_or(Ok(()))))
    }

    /// Has the queue replaced before the next job, and waits for all that is on it.
    fn spoil(&self) {
        let queue = self.lock().queue.clone();
        if let Some(queue) = queue {
            queue.spoil();
        }
    }

    fn remove(&self, count: usize, outcome: impl Fn(u64) -> Result<()>) -> Ended {
        let mut backlog = self.lock();
        let serials = backlog.collected + 1..;
        let end = |(at, mut entry): (u64, Entry)| {
            let result = entry.refusal.take().map_or_else(|| outcome(at), Err);
            (at, entry, result)
        };
        let ended = serials.zip(backlog.entries.drain(..count)).map(end).collect();
        backlog.collected += count as u64;
        backlog.unmarked = backlog.unmarked.min(backlog.entries.len());
        self.collected.store(backlog.collected, Relaxed);
        ended
    }
}

/// How a command that has ended went.
///
/// # Safety
/// The event is alive.
pub(super) unsafe fn outcome(event: Raw) -> Result<()> {
    // SAFETY: the caller vouches for the event.
    unsafe {
        match status(event)? {
            code @ ..CL_COMPLETE => Err(ffi::failure("a command on the device", code)),
            _ => call!(clWaitForEvents(1, &event)),
        }
    }
}
