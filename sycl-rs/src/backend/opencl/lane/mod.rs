//! A lane: one in-order native queue, and the jobs on it that have not been collected.
//!
//! An event costs about 2 us on NVIDIA, so slight jobs in a stream go without. Such a job is known to be done
//! when a later event is, and a marker supplies one where there is none. A *stream* is the jobs since the last pause or wait.
//!
//! A job that is deferred to the feeder has a ticket, and no entry until it is in the driver. Whatever here takes a
//! serial must be given one that has an entry, or had.
//!
//! A queue that is spoiled is replaced before the next job, once all on it have ended. So the jobs still end in order.
//!
//! The lock is held across enqueues, but across no flush and no other wait: Oclgrind runs the whole queue inside a flush.

mod collect;

use super::context::{Context, Memory};
use super::enqueue::Calls;
use super::feeder::{Apart, Deferred, Inbox};
use super::ffi::{self, Owned};
use super::queue::Queue;
use super::report::Report;
use crate::backend::locks::lock;
use crate::backend::{Finished, Ticket};
use crate::{Error, Result};
use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::*};
use std::sync::{Arc, Mutex, MutexGuard};

/// The length from which a stream's slight jobs share events.
const SHARING_STREAM: u64 = 8;
/// The length from which a stream is worth waking the feeder for.
const FED_STREAM: u64 = 32;
/// The most jobs in a row without an event, and so the most that a wait can overshoot.
const LONGEST_UNMARKED: usize = 32;

/// A job on a lane.
pub(super) struct Entry {
    pub tag: u32,
    /// Ends when the job has.
    pub event: Option<Arc<Owned>>,
    pub report: Option<Report>,
    pub stamps: Option<Stamps>,
    /// Why it failed, if that is known apart from its event: the driver refused it after it had been given its ticket, or
    /// its queue was replaced.
    refusal: Option<Error>,
}

impl Entry {
    pub fn new(tag: u32, calls: Calls<'_>, report: Option<Report>) -> Self {
        let stamps =
            calls.bracket.map(|[handed, returned]| Stamps { first: calls.first, last: None, handed, returned });
        Self { tag, event: calls.last.map(Arc::new), report, stamps, refusal: None }
    }
}

/// What profiling needs of a job beside its last event.
pub(super) struct Stamps {
    /// The first enqueue's event, if there were several.
    pub first: Option<Owned>,
    /// The last one's, if it was on another queue.
    pub last: Option<Owned>,
    pub handed: u64,
    pub returned: u64,
}

#[derive(Default)]
pub(super) struct Backlog {
    /// `None` until the first job.
    queue: Option<Arc<Queue>>,
    entries: VecDeque<Entry>,
    /// The serial of the entry before the first.
    collected: u64,
    /// The serial up to which the queue has been flushed.
    flushed: u64,
    /// The number of entries at the end that have no event.
    unmarked: usize,
    /// Jobs on one lane never overlap, so they can all use the same scratch memory.
    pub scratch: Option<Memory>,
}

impl Backlog {
    fn newest(&self) -> u64 {
        self.collected + self.entries.len() as u64
    }

    /// Gives the newest entry an event.
    pub fn mark(&mut self) -> Result<()> {
        if let Some(queue) = &self.queue
            && let Some(newest) = self.entries.back_mut().filter(|newest| newest.event.is_none())
        {
            // SAFETY: the queue is alive.
            newest.event = Some(Arc::new(unsafe { ffi::marker(queue.raw())? }));
            (self.unmarked, self.flushed) = (0, self.flushed.min(self.newest() - 1));
        }
        Ok(())
    }

    /// The first event that ends no earlier than job `serial`, with its own serial. None if the job is collected.
    fn covering(&mut self, serial: u64) -> Result<Option<(u64, Arc<Owned>)>> {
        if serial <= self.collected || serial > self.newest() {
            return Ok(None);
        }
        if serial + self.unmarked as u64 > self.newest() {
            self.mark()?;
        }
        let later = self.entries.range((serial - self.collected - 1) as usize..);
        Ok((serial..).zip(later).find_map(|(serial, entry)| Some((serial, entry.event.clone()?))))
    }

    /// Waits for all the jobs, and notes which failed. Nothing on the next queue could tell.
    #[cold]
    fn settle(&mut self) {
        let mut outcome = self.mark();
        if let Some(queue) = &self.queue {
            queue.spoil();
        }
        for entry in self.entries.iter_mut().rev() {
            if let Some(event) = &entry.event {
                // SAFETY: the entry keeps its event alive.
                outcome = unsafe { collect::outcome(event.raw()) };
            }
            entry.refusal = entry.refusal.take().or_else(|| outcome.clone().err());
        }
    }
}

#[derive(Default)]
pub(super) struct Lane {
    pub id: u32,
    pub profiled: bool,
    backlog: Apart<Mutex<Backlog>>,
    pub inbox: Inbox<Deferred>,
    /// A copy of the backlog's, for choosing a lane without locking any.
    collected: AtomicU64,
    /// The serial of the last job before the last pause or wait.
    paused_at: AtomicU64,
    /// The serial of the last job that a blocking read has followed, and so proved done.
    read_behind: AtomicU64,
    /// The serial of the last job that may take long, or wait long for another lane.
    last_long: AtomicU64,
    /// Held by the one thread that is collecting. It has the jobs that were collected and that nobody has taken yet.
    collecting: Mutex<Vec<Finished>>,
}

/// Entries that have ended, with their serials and outcomes.
pub(super) type Ended = Vec<(u64, Entry, Result<()>)>;

impl Lane {
    pub fn new(id: u32, profiled: bool) -> Self {
        Self { id, profiled, ..Self::default() }
    }

    /// The queue for the next command, which follows all the lane's jobs.
    pub fn queue(&self, backlog: &mut Backlog, context: &Context) -> Result<Arc<Queue>> {
        match &backlog.queue {
            Some(queue) if !queue.is_spoiled() => return Ok(queue.clone()),
            Some(_) => backlog.settle(),
            None => {}
        }
        let queue = context.queue(if self.profiled { CL_QUEUE_PROFILING_ENABLE } else { 0 })?;
        Ok(backlog.queue.insert(queue).clone())
    }

    pub fn newest(&self) -> u64 {
        self.inbox.newest()
    }

    pub fn oldest(&self) -> u64 {
        self.collected.load(Relaxed) + 1
    }

    /// The length of the stream that ends with this job.
    fn stream_up_to(&self, serial: u64) -> u64 {
        serial.saturating_sub(self.paused_at.load(Relaxed))
    }

    /// Whether the next kernel should be left to the feeder.
    pub fn wants_feeder(&self) -> bool {
        self.stream_up_to(self.newest()) >= FED_STREAM || self.inbox.has_deferred()
    }

    /// Whether the next job, if it is slight, can go without an event.
    pub fn can_spare_event(&self, backlog: &Backlog) -> bool {
        // A program that has just read a result will most likely end these jobs with a read too.
        let last_read = self.read_behind.load(Relaxed);
        let is_read = last_read > 0 && backlog.newest() < last_read + SHARING_STREAM;
        (self.stream_up_to(backlog.newest()) >= SHARING_STREAM || is_read) && backlog.unmarked < LONGEST_UNMARKED
    }

    pub fn note_read_behind(&self, serial: u64) {
        self.read_behind.fetch_max(serial, Release);
    }

    /// Whether all of its jobs that are later than this one, and not done, are slight.
    pub fn is_quick_after(&self, serial: u64) -> bool {
        self.last_long.load(Relaxed) <= serial.max(self.collected.load(Relaxed))
    }

    pub fn note_long(&self, serial: u64) {
        self.last_long.fetch_max(serial, Relaxed);
    }

    /// The ticket of a job that went straight to the driver.
    pub fn ticket_for(&self, serial: u64) -> Ticket {
        self.inbox.note_direct(serial);
        Ticket { lane: self.id, serial }
    }

    pub fn depth(&self) -> u64 {
        self.newest().saturating_sub(self.collected.load(Relaxed))
    }

    pub fn lock(&self) -> MutexGuard<'_, Backlog> {
        lock(&self.backlog.0)
    }

    /// Records a job that was enqueued under this same hold of the lock, and returns its serial.
    pub fn push(&self, backlog: &mut Backlog, entry: Entry) -> u64 {
        backlog.unmarked = if entry.event.is_some() { 0 } else { backlog.unmarked + 1 };
        backlog.entries.push_back(entry);
        self.inbox.note_issued(backlog.newest());
        backlog.newest()
    }

    /// Records a deferred job that the driver refused. It ends, in its turn, with that error.
    pub fn push_failure(&self, tag: u32, error: Error) {
        self.push(&mut self.lock(), Entry { tag, event: None, report: None, stamps: None, refusal: Some(error) });
    }

    /// An event by which another lane can follow job `serial`, unless that is known to be done.
    pub fn event_after(&self, serial: u64) -> Result<Option<Arc<Owned>>> {
        let Some((serial, event)) = self.lock().covering(serial)? else { return Ok(None) };
        // OpenCL requires this before another queue waits for the event.
        self.flush(serial)?;
        Ok(Some(event))
    }

    fn flush(&self, serial: u64) -> Result<()> {
        let backlog = self.lock();
        let Some(queue) = backlog.queue.as_ref().filter(|_| backlog.flushed < serial).cloned() else { return Ok(()) };
        // An unmarked entry may yet get a marker, which would need a flush of its own.
        let marked = backlog.newest() - backlog.unmarked as u64;
        drop(backlog);
        ffi::flush(&queue)?;
        let mut backlog = self.lock();
        backlog.flushed = backlog.flushed.max(marked);
        Ok(())
    }
}
