//! The threads that run user code: host tasks and callbacks.
//!
//! Any job may block for as long as it likes, even on a later job, so the pool has no limit. Beyond a few threads a
//! core it grows only while no job is being taken, so that a flood of short jobs does not become a flood of threads.

use super::bell::Bell;
use super::failure::contain;
use super::sync::{self, Mutex, MutexGuard};
use crate::backend::host;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long no job must have been taken before a large pool grows.
const STALL: Duration = Duration::from_millis(1);
/// How long an idle thread stays.
const LINGER: Duration = Duration::from_secs(5);

pub(super) type Job = Box<dyn FnOnce() + Send>;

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
}

impl Pool {
    pub fn run(&self, jobs: impl IntoIterator<Item = Job>) {
        let mut state = self.0.lock();
        state.jobs.extend(jobs);
        self.summon(state);
    }

    fn summon(&self, mut state: MutexGuard<'_, State>) {
        if state.jobs.is_empty() || std::mem::replace(&mut state.coming, true) {
            return;
        }
        if let Some(bell) = state.idle.pop() {
            drop(state);
            return bell.ring();
        }
        state.threads += 1;
        let (pool, spare) = (self.clone(), state.threads > 2 * host::threads());
        drop(state);
        sync::spawn("sycl-task", move || pool.serve(spare));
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
                contain(job);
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
