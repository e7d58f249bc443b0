//! The threads that run user code: host tasks and callbacks.
//!
//! Any job may block for as long as it likes, even on a later job, so the pool has no limit. Beyond a few threads a
//! core it grows only while no job is being taken, so that a flood of short jobs does not become a flood of threads.
//!
//! If the system refuses a thread, jobs wait for the others only while those keep taking jobs, since they may be blocked.

use super::bell::Bell;
use super::failure::contain;
use super::sync::{self, Mutex, MutexGuard};
use crate::backend::host;
use crate::{Error, Result};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long no job must have been taken before a large pool grows.
const STALL: Duration = Duration::from_millis(1);
/// How long an idle thread stays.
const LINGER: Duration = Duration::from_secs(5);
/// How long no job must have been taken before those that the system refuses a thread for are given up.
const REFUSED_STALL: Duration = Duration::from_secs(1);

pub(super) type Callback = Box<dyn FnOnce() + Send>;

pub(super) enum Job {
    /// It is told whether it has a thread of the pool. Without one it only records its failure.
    Task(Box<dyn FnOnce(Result<()>) + Send>),
    /// It must run, so without a thread of the pool it runs on the one that asked for it.
    Callback(Callback),
}

impl Job {
    fn run(self, thread: Result<()>) {
        contain(|| match self {
            Self::Task(task) => task(thread),
            Self::Callback(callback) => callback(),
        });
    }
}

#[derive(Clone, Default)]
pub(super) struct Pool(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    idle: Vec<Bell>,
    threads: usize,
    /// A thread is on its way to the jobs. It summons the next, if it leaves some.
    coming: bool,
    taken: u64,
    /// Callbacks that got no thread. One thread runs them in turn, so that a chain of them does not deepen its stack.
    stranded: VecDeque<Callback>,
    is_running_stranded: bool,
}

impl Pool {
    pub fn run(&self, jobs: impl IntoIterator<Item = Job>) {
        let mut state = self.0.lock();
        state.jobs.extend(jobs);
        self.summon(state);
    }

    /// Gets a thread on its way to the jobs, unless one is.
    fn summon<'a>(&'a self, mut state: MutexGuard<'a, State>) {
        if state.jobs.is_empty() || std::mem::replace(&mut state.coming, true) {
            return;
        }
        let mut last_progress = None;
        while !state.jobs.is_empty() {
            if let Some(bell) = state.idle.pop() {
                drop(state);
                return bell.ring();
            }
            state.threads += 1;
            let pool = self.clone();
            let is_spare = state.threads > 2 * host::threads();
            drop(state);
            let Err(refusal) = sync::spawn("sycl-task", move || pool.serve(is_spare)) else { return };

            sync::sleep(STALL);
            state = self.0.lock();
            state.threads -= 1;
            last_progress.take_if(|(taken, _)| *taken != state.taken);
            let (_, since) = *last_progress.get_or_insert((state.taken, Instant::now()));
            if state.idle.is_empty() && (state.threads == 0 || since.elapsed() > REFUSED_STALL) {
                return self.give_up(state, &refusal);
            }
        }
        state.coming = false;
    }

    /// Ends all jobs on this thread. It counts as coming while the tasks fail, so the jobs that those set off only join the
    /// list. It does not while a callback runs, since that may submit a task and wait for it.
    fn give_up<'a>(&'a self, mut state: MutexGuard<'a, State>, refusal: &Error) {
        while let Some(job) = state.jobs.pop_front() {
            if let Job::Callback(callback) = job {
                state.stranded.push_back(callback);
                continue;
            }
            drop(state);
            job.run(Err(refusal.clone()));
            state = self.0.lock();
        }
        state.coming = false;
        if std::mem::replace(&mut state.is_running_stranded, true) {
            return;
        }
        while let Some(callback) = state.stranded.pop_front() {
            drop(state);
            contain(callback);
            state = self.0.lock();
        }
        state.is_running_stranded = false;
    }

    /// Waits until the other threads stop taking jobs.
    fn await_stall(&self) {
        let mut taken = None;
        loop {
            let state = self.0.lock();
            if state.jobs.is_empty() || taken.replace(state.taken) == Some(state.taken) {
                return;
            }
            drop(state);
            sync::sleep(STALL);
        }
    }

    fn serve(&self, spare: bool) {
        if spare {
            self.await_stall();
        }
        let bell = Bell::new();
        let mut state = self.0.lock();
        state.coming = false;
        loop {
            if let Some(job) = state.jobs.pop_front() {
                state.taken += 1;
                self.summon(state);
                job.run(Ok(()));
                state = self.0.lock();
                continue;
            }
            state.idle.push(bell.clone());
            drop(state);
            let rung = bell.wait(Some(Instant::now() + LINGER));
            state = self.0.lock();
            if !bell.leave(&mut state.idle) {
                state.coming = false;
            } else if !rung && state.jobs.is_empty() {
                state.threads -= 1;
                return;
            }
        }
    }
}
