//! Model checking: the source files of the inbox and of the feeder's thread, compiled again with shuttle's threads and
//! locks. Shuttle assumes sequential consistency, and samples schedules.

#![allow(clippy::duplicate_mod, reason = "a second copy of each")]

#[path = "../inbox.rs"]
mod inbox;
mod sync;
#[path = "../thread.rs"]
mod thread;

use inbox::Inbox;
use shuttle::Runner;
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::thread::{JoinHandle, spawn};
use std::sync::Arc;
use sync::{Mutex, lock};
use thread::Feeder;

/// The schedules that each of the two strategies tries on each scenario.
const SCHEDULES: usize = 2000;

/// One lane, whose jobs are letters.
#[derive(Default)]
struct Lane {
    inbox: Inbox<char>,
    feeder: Feeder,
    in_driver: Mutex<Vec<char>>,
    feeders: Mutex<Vec<JoinHandle<()>>>,
}

impl Lane {
    /// Returns the job's place in the driver, counting from 1.
    fn issue(&self, job: char) -> u64 {
        let mut in_driver = lock(&self.in_driver);
        in_driver.push(job);
        self.inbox.note_issued(in_driver.len() as u64);
        in_driver.len() as u64
    }

    fn feed_one(&self) -> bool {
        let Some(mut turn) = self.inbox.try_turn() else { return false };
        turn.next_job().map(|job| self.issue(job)).is_some()
    }

    fn defer(self: &Arc<Self>, job: char) -> u64 {
        let serial = self.inbox.defer(job);
        self.feeder.wake(|| {
            let lane = self.clone();
            let started = spawn(move || lane.feeder.live(|| lane.feed_one(), || lane.inbox.has_deferred()));
            let thread = started.thread().clone();
            lock(&self.feeders).push(started);
            Some(thread)
        });
        serial
    }

    fn issue_directly(&self, job: char) -> u64 {
        let _gate = self.inbox.close_gate(|deferred| _ = self.issue(deferred));
        let serial = self.issue(job);
        self.inbox.note_direct(serial);
        serial
    }

    fn job_at(&self, serial: u64) -> Option<char> {
        lock(&self.in_driver).get(serial as usize - 1).copied()
    }
}

/// Submits some jobs, and returns each with its serial.
type Submitter = fn(&Arc<Lane>) -> Vec<(char, u64)>;

/// Once the submitters and the feeder have ended, each job must be in the driver, at the place that its serial says.
fn check(submitters: [Submitter; 2]) {
    let run = move || {
        let lane = Arc::new(Lane::default());
        let threads = submitters.map(|submit| {
            let lane = lane.clone();
            spawn(move || submit(&lane))
        });
        let jobs = Vec::from_iter(threads.into_iter().flat_map(|thread| thread.join().unwrap()));
        let feeders = std::mem::take(&mut *lock(&lane.feeders));
        for feeder in feeders {
            feeder.join().unwrap();
        }
        for &(job, serial) in &jobs {
            assert_eq!(lane.job_at(serial), Some(job));
        }
        assert_eq!(lane.inbox.newest(), jobs.len() as u64);
    };
    Runner::new(RandomScheduler::new_from_seed(1, SCHEDULES), <_>::default()).run(run);
    Runner::new(PctScheduler::new_from_seed(1, 4, SCHEDULES), <_>::default()).run(run);
}

#[test]
fn a_feeder_that_is_leaving_loses_no_job() {
    check([|lane| vec![('a', lane.defer('a')), ('b', lane.defer('b'))], |lane| vec![('c', lane.defer('c'))]]);
}

#[test]
fn a_job_that_goes_straight_to_the_driver_overtakes_none() {
    check([
        |lane| vec![('a', lane.defer('a')), ('b', lane.issue_directly('b')), ('c', lane.defer('c'))],
        |lane| vec![('d', lane.issue_directly('d')), ('e', lane.defer('e'))],
    ]);
}

#[test]
fn a_thread_that_catches_up_finds_its_job_in_the_driver() {
    fn defer_and_wait(lane: &Arc<Lane>, job: char) -> (char, u64) {
        let serial = lane.defer(job);
        lane.inbox.catch_up(serial, |deferred| _ = lane.issue(deferred));
        assert_eq!(lane.job_at(serial), Some(job));
        (job, serial)
    }
    check([
        |lane| vec![('a', lane.defer('a')), defer_and_wait(lane, 'b')],
        |lane| vec![defer_and_wait(lane, 'c'), ('d', lane.defer('d'))],
    ]);
}
