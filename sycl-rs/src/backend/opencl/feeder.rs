//! A thread that makes a GPU driver's calls for a stream of kernels, while their submitter prepares the next.
//!
//! NVIDIA's launch costs twice our own work on a command, so with both on one thread a stream runs at two thirds of the
//! driver's pace. A *deferred* kernel has its ticket, and waits in its lane's inbox. The feeder is only a help: whoever
//! needs a job to be in the driver takes it there, with all before it. A call that fails then fails the job as the
//! device would.
//!
//! A second thread inside the driver slows the first, so the feeder also finds out what has ended on a lane that it feeds.
//!
//! Locks, in order: an inbox's gate, its turn, the lane's backlog. The list of its jobs is locked only to put one or take all.

use super::OpenCl;
use super::ffi::{lock, try_lock};
use super::lane::{Apart, Lane};
use super::request::{Operation, Request};
use crate::backend::{Address, Ticket};
use crate::compiler::opencl::Plan;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// The most jobs of one lane that are fed before the next lane's, and before a look at what has ended.
const BATCH: usize = 64;
/// How long the feeder looks for more before it sleeps: longer than the gaps in a stream.
const SPIN: Duration = Duration::from_micros(100);
/// How long it sleeps before it leaves. A new thread starts on an idle core, where one that wakes from a long sleep in a
/// virtual machine is put on its waker's.
const LINGER: Duration = Duration::from_millis(1);

struct Deferred {
    plan: *const Plan,
    is_brief: bool,
    memory: SmallVec<[Address; 4]>,
    tag: u32,
}

// SAFETY: a plan is `Sync`, and a kernel's addresses are all handles, which drivers accept from any thread.
unsafe impl Send for Deferred {}

#[derive(Default)]
pub(super) struct Inbox {
    /// Held while a job is given its ticket.
    gate: Mutex<()>,
    jobs: Mutex<VecDeque<Deferred>>,
    /// Held while jobs are taken to the driver. It has the oldest, which are moved here many at a time.
    turn: Apart<Mutex<VecDeque<Deferred>>>,
}

#[derive(Default)]
pub(super) struct Feeder {
    thread: Mutex<Option<Thread>>,
    /// It will look at every lane again before it sleeps.
    is_awake: AtomicBool,
}

impl OpenCl {
    /// Gives a kernel its ticket, and leaves the call to the feeder.
    ///
    /// # Safety
    /// As for [`Driver::enqueue`](crate::backend::Driver::enqueue), and all that the job follows is on this lane.
    pub(super) unsafe fn defer(&self, feeder: &Feeder, lane: &Lane, plan: &Plan, job: &Request<'_>) -> Ticket {
        let gate = lock(&lane.inbox.gate);
        lock(&lane.inbox.jobs).push_back(Deferred {
            plan,
            is_brief: job.is_brief,
            memory: job.memory.into(),
            tag: job.tag,
        });
        let ticket = lane.next_ticket();
        drop(gate);
        if !feeder.is_awake.load(SeqCst) && !feeder.is_awake.swap(true, SeqCst) && !self.wake(feeder) {
            feeder.is_awake.store(false, SeqCst);
        }
        ticket
    }

    /// Returns false if there is no thread to be had. The lane's watcher then takes its jobs to the driver.
    fn wake(&self, feeder: &Feeder) -> bool {
        let mut known = lock(&feeder.thread);
        if known.is_none()
            && let Some(device) = self.this.upgrade()
        {
            let feed = move || device.feeder.iter().for_each(|feeder| device.feed(feeder));
            let builder = thread::Builder::new().name("sycl-feeder".into());
            #[cfg(test)]
            let builder = super::tests::ledger::intercept_thread(builder);
            *known = builder.spawn(feed).ok().map(|new| new.thread().clone());
        }
        let Some(thread) = &*known else { return false };
        thread.unpark();
        true
    }

    /// Takes all of a lane's deferred jobs to the driver, and keeps more from joining it while the result is held.
    pub(super) fn close_gate<'l>(&self, lane: &'l Lane) -> Option<MutexGuard<'l, ()>> {
        let gate = self.feeder.as_ref().map(|_| lock(&lane.inbox.gate))?;
        self.catch_up(lane, lane.newest());
        Some(gate)
    }

    /// Returns once the lane's jobs up to this serial are in the driver.
    pub(super) fn catch_up(&self, lane: &Lane, serial: u64) {
        let is_behind = || lane.issued() < serial.min(lane.newest());
        // Queueing for the lock would wait for jobs after the one that is wanted.
        while is_behind() {
            match try_lock(&lane.inbox.turn.0) {
                Some(mut turn) => while is_behind() && self.issue_deferred(lane, &mut turn) {},
                None => thread::yield_now(),
            }
        }
    }

    /// Whether the feeder has this lane's jobs in hand, and will report on them.
    pub(super) fn is_feeding(&self, lane: &Lane) -> bool {
        self.feeder.as_ref().is_some_and(|feeder| lane.has_deferred() && feeder.is_awake.load(SeqCst))
    }

    /// Returns false if the lane had no deferred job.
    fn issue_deferred(&self, lane: &Lane, turn: &mut VecDeque<Deferred>) -> bool {
        if turn.is_empty() {
            std::mem::swap(turn, &mut lock(&lane.inbox.jobs));
        }
        let Some(Deferred { plan, is_brief, memory, tag }) = turn.pop_front() else { return false };
        // SAFETY: `defer` was promised that the work lives until the job is collected.
        let operation = Operation::Planned(unsafe { &*plan });
        let job = Request { operation, is_brief, memory: &memory, after: &[], profiled: lane.profiled, tag };
        // SAFETY: `defer` was promised the same, until the job is collected.
        if let Err(error) = unsafe { self.put_on(lane, &job, &[], None) } {
            lane.push_failure(tag, error);
        }
        true
    }

    /// The feeder's life.
    fn feed(&self, feeder: &Feeder) {
        let (mut since_look, mut last_fed) = (vec![0; self.lanes.len()], Instant::now());
        loop {
            for (lane, since_look) in self.lanes.iter().zip(&mut since_look).filter(|(lane, _)| lane.has_deferred()) {
                // While it has the turn and a job is deferred, the process waits for it before it unloads the driver.
                let Some(mut turn) = try_lock(&lane.inbox.turn.0).filter(|_| lane.has_deferred()) else { continue };
                if *since_look >= BATCH {
                    *since_look = 0;
                    lane.harvest(|ended| self.finish(ended));
                }
                while *since_look < BATCH && self.issue_deferred(lane, &mut turn) {
                    *since_look += 1;
                }
                last_fed = Instant::now();
            }
            if last_fed.elapsed() < SPIN {
                std::hint::spin_loop();
                continue;
            }
            feeder.is_awake.store(false, SeqCst);
            if !self.lanes.iter().any(Lane::has_deferred) {
                thread::park_timeout(LINGER);
                let mut known = lock(&feeder.thread);
                if !feeder.is_awake.load(SeqCst) {
                    return *known = None;
                }
            }
            feeder.is_awake.store(true, SeqCst);
            last_fed = Instant::now();
        }
    }
}
