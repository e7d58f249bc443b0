//! A thread that makes a GPU driver's calls for a stream of kernels, while their submitter prepares the next.
//!
//! NVIDIA's launch costs twice our own work on a command, so with both on one thread a stream runs at two thirds of the
//! driver's pace. A *deferred* kernel has its ticket, and waits in its lane's inbox. The feeder is only a help: whoever
//! needs a job to be in the driver takes it there, with all before it. A call that fails then fails the job as the
//! device would.
//!
//! A second thread inside the driver slows the first, so the feeder also finds out what has ended on a lane that it feeds.

mod inbox;
#[cfg(test)]
mod interleavings;
mod sync;
mod thread;

pub(super) use inbox::{Apart, Inbox};
pub(super) use thread::Feeder;

use super::OpenCl;
use super::lane::Lane;
use super::request::{Operation, Request};
use crate::backend::{Address, Ticket};
use crate::compiler::opencl::Plan;
use smallvec::SmallVec;
use std::sync::MutexGuard;
use std::thread::{Builder, Thread};

/// The most jobs of one lane that are fed before the next lane's, and before a look at what has ended.
const BATCH: usize = 64;

pub(super) struct Deferred {
    plan: *const Plan,
    is_slight: bool,
    memory: SmallVec<[Address; 4]>,
    tag: u32,
}

// SAFETY: a plan is `Sync`, and a kernel's addresses are all handles, which drivers accept from any thread.
unsafe impl Send for Deferred {}

impl OpenCl {
    /// Gives a kernel its ticket, and leaves the call to the feeder.
    ///
    /// # Safety
    /// As for [`Driver::enqueue`](crate::backend::Driver::enqueue), and all that the job follows is on this lane.
    pub(super) unsafe fn defer(&self, feeder: &Feeder, lane: &Lane, plan: &Plan, job: &Request<'_>) -> Ticket {
        let deferred = Deferred { plan, is_slight: job.is_slight, memory: job.memory.into(), tag: job.tag };
        let serial = lane.inbox.defer(deferred);
        feeder.wake(|| self.start_feeder());
        Ticket { lane: lane.id, serial }
    }

    fn start_feeder(&self) -> Option<Thread> {
        let device = self.this.upgrade()?;
        let builder = Builder::new().name("sycl-feeder".into());
        #[cfg(test)]
        let builder = super::tests::ledger::intercept_thread(builder);
        Some(builder.spawn(move || device.feed()).ok()?.thread().clone())
    }

    /// Takes all of a lane's deferred jobs to the driver, and keeps more from joining it while the result is held.
    pub(super) fn close_gate<'l>(&self, lane: &'l Lane) -> Option<MutexGuard<'l, ()>> {
        self.feeder.as_ref().map(|_| lane.inbox.close_gate(|job| self.issue_deferred(lane, job)))
    }

    /// Returns once the lane's jobs up to this serial are in the driver.
    pub(super) fn catch_up(&self, lane: &Lane, serial: u64) {
        lane.inbox.catch_up(serial, |job| self.issue_deferred(lane, job));
    }

    /// Whether the feeder has this lane's jobs in hand, and will report on them.
    pub(super) fn is_feeding(&self, lane: &Lane) -> bool {
        self.feeder.as_ref().is_some_and(|feeder| lane.inbox.has_deferred() && feeder.is_awake())
    }

    fn issue_deferred(&self, lane: &Lane, Deferred { plan, is_slight, memory, tag }: Deferred) {
        // SAFETY: `defer` was promised that the work lives until the job is collected.
        let operation = Operation::Planned(unsafe { &*plan });
        let job = Request { operation, is_slight, memory: &memory, after: &[], profiled: lane.profiled, tag };
        // SAFETY: `defer` was promised the same, until the job is collected.
        if let Err(error) = unsafe { self.put_on(lane, &job, &[], None) } {
            lane.push_failure(tag, error);
        }
    }

    fn feed(&self) {
        let Some(feeder) = &self.feeder else { return };
        let mut since_looks = vec![0; self.lanes.len()];
        let feed_each = || {
            let mut has_fed = false;
            for (lane, since_look) in self.lanes.iter().zip(&mut since_looks) {
                has_fed |= lane.inbox.has_deferred() && self.feed_batch(lane, since_look);
            }
            has_fed
        };
        feeder.live(feed_each, || self.lanes.iter().any(|lane| lane.inbox.has_deferred()));
    }

    /// Returns whether it had the lane's turn. `since_look` counts the jobs since it last looked at what has ended.
    fn feed_batch(&self, lane: &Lane, since_look: &mut usize) -> bool {
        // While it has the turn and a job is deferred, the process waits for it before it unloads the driver.
        let Some(mut turn) = lane.inbox.try_turn() else { return false };
        if *since_look >= BATCH {
            *since_look = 0;
            lane.harvest(|ended| self.finish(ended));
        }
        while *since_look < BATCH
            && let Some(job) = turn.next_job()
        {
            self.issue_deferred(lane, job);
            *since_look += 1;
        }
        true
    }
}
