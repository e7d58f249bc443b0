//! The checker's one lane: a thread that runs tasks in order. It starts on demand, and leaves when it has been idle.

use super::task::Task;
use crate::backend::locks::lock;
use crate::backend::{Finished, Patience, Ticket};
use crate::profile::{self, Profile};
use crate::{Error, ErrorKind, Result};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// OpenCL's lanes count up from zero.
const ID: u32 = u32::MAX;
const LINGER: Duration = Duration::from_secs(2);

pub(super) static LANE: Lane = Lane {
    state: Mutex::new(State {
        waiting: VecDeque::new(),
        finished: Vec::new(),
        pushed: 0,
        started: 0,
        ended: 0,
        has_thread: false,
    }),
    arrival: Condvar::new(),
    progress: Condvar::new(),
};

pub(super) struct Lane {
    state: Mutex<State>,
    arrival: Condvar,
    progress: Condvar,
}

/// The numbers are serials of tickets.
struct State {
    waiting: VecDeque<Waiting>,
    finished: Vec<Finished>,
    pushed: u64,
    started: u64,
    ended: u64,
    has_thread: bool,
}

struct Waiting {
    task: Task,
    tag: u32,
    /// When it was handed over, if it is profiled.
    handed: Option<u64>,
}

impl Lane {
    pub fn push(&'static self, task: Task, tag: u32, profiled: bool) -> Result<Ticket> {
        let mut state = lock(&self.state);
        if !state.has_thread {
            std::thread::Builder::new()
                .name("sycl-checker".into())
                .spawn(|| self.work())
                .map_err(|error| Error::caused(ErrorKind::Runtime, "the checker has no thread", error.into()))?;
            state.has_thread = true;
        }
        state.waiting.push_back(Waiting { task, tag, handed: profiled.then(profile::now) });
        state.pushed += 1;
        self.arrival.notify_one();
        Ok(Ticket { lane: ID, serial: state.pushed })
    }

    fn work(&self) {
        let mut state = lock(&self.state);
        loop {
            let idle = self.arrival.wait_timeout_while(state, LINGER, |state| state.waiting.is_empty());
            state = idle.unwrap_or_else(PoisonError::into_inner).0;
            let Some(Waiting { task, tag, handed }) = state.waiting.pop_front() else {
                state.has_thread = false;
                return;
            };
            state.started += 1;
            drop(state);

            let start = profile::now();
            let outcome = catch_unwind(AssertUnwindSafe(|| task.run()))
                .unwrap_or_else(|payload| Err(Error::panicked(ErrorKind::Runtime, "the checker", &*payload)));
            let times = handed.map(|handed| Box::new(Profile { handed, ..Profile::on_host(start, profile::now()) }));

            state = lock(&self.state);
            state.ended += 1;
            let serial = state.ended;
            state.finished.push(Finished { tag, serial, result: outcome.map(|()| times) });
            self.progress.notify_all();
        }
    }

    fn ended<'s>(&self, state: MutexGuard<'s, State>, serial: u64) -> MutexGuard<'s, State> {
        let serial = serial.min(state.pushed);
        self.progress.wait_while(state, |state| state.ended < serial).unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wait_for(&self, serial: u64) {
        drop(self.ended(lock(&self.state), serial));
    }

    pub fn collect(&self, patience: Patience) -> Vec<Finished> {
        let state = lock(&self.state);
        let serial = match patience {
            Patience::Glance | Patience::Poll => 0,
            Patience::Oldest => state.ended + u64::from(state.finished.is_empty()),
            Patience::Until(serial) => serial,
        };
        std::mem::take(&mut self.ended(state, serial).finished)
    }

    pub fn has_started(&self, serial: u64) -> bool {
        lock(&self.state).started >= serial
    }
}
