//! Moves commands from the graph to back ends, and makes them final in dependency order.
//!
//! All of the graph is one [`State`] behind one lock. Changing it never blocks and never calls out: whatever must be
//! woken, started or dropped is noted in [`Effects`], and done when the lock is released. Progress never depends on a
//! thread of the user's: workers and lane watchers finish everything, and waiting threads only make it sooner.

mod access;
mod backlog;
mod node;
mod state;
mod threads;
mod verdict;
mod wait;

pub(crate) use access::HostAccess;
pub(super) use backlog::HELD_BYTES;

use super::bell::Bell;
use super::command::{Action, Command};
use super::failure::{self, Failure, WeakFailure};
use super::pool::{Callback, Job, Pool};
use super::signal::{NodeId, Signal};
use super::sync::{self, Mutex, MutexGuard};
use crate::backend::{Ticket, fork, host};
use crate::graph::Place;
use crate::profile::{self, Profile};
use crate::{Error, Result};
use node::{Edge, Node, Phase};
use smallvec::SmallVec;
use state::State;
use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How often an exiting process looks whether drivers and handlers are done.
const CLOSING_POLL: Duration = Duration::from_micros(200);

/// A point in a command's life that a callback can wait for. A command that skips one passes it all the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Started,
    Final,
}

#[derive(Clone)]
pub(crate) struct Scheduler(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    pool: Pool,
}

/// What must be done once the lock is released.
#[derive(Default)]
struct Effects {
    bells: SmallVec<[Bell; 2]>,
    /// The last hold on an allocation frees device memory, and that on a failure may call a handler.
    finished: SmallVec<[(Arc<Command>, Arc<Signal>); 2]>,
    rare: Option<Box<RareEffects>>,
}

#[derive(Default)]
struct RareEffects {
    failures: Vec<Failure>,
    tasks: Vec<NodeId>,
    callbacks: Vec<Callback>,
    new_lanes: Vec<u32>,
    new_worker: bool,
}

impl Effects {
    fn rare(&mut self) -> &mut RareEffects {
        self.rare.get_or_insert_default()
    }

    #[inline]
    fn ring(&mut self, bells: &mut Vec<Bell>) {
        while let Some(bell) = bells.pop() {
            self.bells.push(bell);
        }
    }

    fn is_empty(&self) -> bool {
        self.bells.is_empty() && self.finished.is_empty() && self.rare.is_none()
    }
}

/// The state, locked. Dropping it carries out the effects.
struct Locked<'a> {
    scheduler: &'a Scheduler,
    guard: Option<MutexGuard<'a, State>>,
}

impl Locked<'_> {
    /// Runs `f` with the lock released.
    fn unlocked<R>(&mut self, f: impl FnOnce() -> R) -> R {
        self.release();
        let result = f();
        self.guard = Some(self.scheduler.0.state.lock());
        result
    }

    fn release(&mut self) {
        let Some(mut state) = self.guard.take() else { return };
        state.wake_threads();
        if state.effects.is_empty() {
            return;
        }
        let Effects { bells, finished, rare } = std::mem::take(&mut state.effects);
        let closed = state.closed;
        drop(state);
        bells.iter().for_each(Bell::ring);
        let failures = rare.map(|rare| self.scheduler.carry_out(*rare));
        if closed {
            // The driver may be going away.
            std::mem::forget((finished, failures));
        } else if !finished.is_empty() || failures.is_some() {
            #[cfg(feature = "tracing")]
            failure::contain(|| finished.iter().for_each(|(command, signal)| command.log_outcome(signal)));
            failure::tidy((finished, failures));
        }
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.release();
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        self.guard.as_ref().expect("the lock is held")
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        self.guard.as_mut().expect("the lock is held")
    }
}

impl Scheduler {
    pub fn new() -> Self {
        Self(Arc::new(Shared { state: Mutex::default(), pool: Pool::default() }))
    }

    fn lock(&self) -> Locked<'_> {
        Locked { scheduler: self, guard: Some(self.0.state.lock()) }
    }

    /// Locks the state for a call of the program's, which a forked child may not make.
    fn enter(&self) -> Result<Locked<'_>> {
        fork::refuse_child()?;
        Ok(self.lock())
    }

    fn carry_out(&self, effects: RareEffects) -> Vec<Failure> {
        if effects.new_worker {
            let scheduler = self.clone();
            if let Err(refusal) = sync::spawn("sycl-worker", move || scheduler.work()) {
                self.lock().lose_worker(&refusal);
            }
        }
        for lane in effects.new_lanes {
            let scheduler = self.clone();
            if sync::spawn("sycl-lane", move || scheduler.watch(lane)).is_err() {
                self.drain(lane);
            }
        }
        if !effects.tasks.is_empty() || !effects.callbacks.is_empty() {
            let tasks = effects.tasks.into_iter().map(|id| {
                let scheduler = self.clone();
                Job::Task(Box::new(move |thread| scheduler.run_task(id, thread)))
            });
            self.0.pool.run(tasks.chain(effects.callbacks.into_iter().map(Job::Callback)));
        }
        effects.failures
    }

    /// Adds a command to the graph in one step, after `dependencies`. If it can go at once, this hands it to its driver,
    /// or runs it if it is brief.
    pub fn submit(&self, command: Arc<Command>, dependencies: &[Arc<Signal>]) -> Result<Arc<Signal>> {
        self.admit(command, dependencies, |_, _| Ok(false))
    }

    /// Submits a command and returns when it is final. If that would be a deadlock, the command is not submitted.
    pub fn submit_and_wait(&self, command: Arc<Command>, dependencies: &[Arc<Signal>]) -> Result<Arc<Signal>> {
        self.admit(command, dependencies, |state, edges| {
            state.check_deadlock(edges.iter().map(|edge| edge.node)).map(|()| true)
        })
    }

    /// Submits a command and returns when it is final, if it need wait for no other. Otherwise it is not submitted.
    pub fn run_if_free(&self, command: Arc<Command>, dependencies: &[Arc<Signal>]) -> Result<Option<Arc<Signal>>> {
        // A CPU's driver has no threads but those that run its kernels, and some threads must leave commands to workers.
        let queues_with_others = command.lanes().is_some() || !host::may_use_pool();
        let signal = self.admit(command, dependencies, |state, edges| {
            if edges.is_empty() && (!queues_with_others || state.active == 0) { Ok(true) } else { Err(None) }
        });
        signal.map(Some).or_else(|refusal: Option<Error>| refusal.map_or(Ok(None), Err))
    }

    /// `decide` is shown the command's edges, and says whether to wait for it, or refuses it.
    fn admit<E: From<Error>>(
        &self,
        command: Arc<Command>,
        dependencies: &[Arc<Signal>],
        decide: impl FnOnce(&mut State, &[Edge]) -> Result<bool, E>,
    ) -> Result<Arc<Signal>, E> {
        #[cfg(feature = "tracing")]
        let span = tracing::debug_span!(target: "sycl_rs", "submit", %command, id = tracing::field::Empty).entered();
        fork::refuse_child()?;
        command.reserve(|| self.make_room())?;
        let submitted = command.stamp();
        let is_brief = command.is_brief();
        let mut state = self.lock();
        let edges = state.edges(&command, dependencies);
        let wait = decide(&mut state, &edges)?;
        let signal = state.join(command, &edges, dependencies, submitted);
        let ready = state.nodes.get(signal.id).filter(|node| node.phase == Phase::Ready);
        if let Some(lanes) = ready.map(|node| node.lanes).filter(|lanes| lanes.is_some() || is_brief) {
            state.attempt(signal.id, false);
            if let Some(place) = lanes {
                state.tend_lanes(place);
            }
        }
        if wait {
            state.wait(&[signal.id], None);
        } else {
            state.throttle(signal.id);
        }
        drop(state);
        #[cfg(feature = "tracing")]
        span.record("id", signal.id.serial);
        Ok(signal)
    }

    /// Waits for the commands that are on devices now, which may hold the last reference to memory that is wanted.
    pub fn make_room(&self) {
        let Ok(mut state) = self.enter() else { return };
        let enqueued =
            Vec::from_iter(state.nodes.iter().filter(|node| node.ticket.is_some()).map(|node| node.signal.id));
        state.wait(&enqueued, None);
    }

    /// A node that is final when [`open_gate`](Self::open_gate) says so.
    pub fn gate(&self) -> Arc<Signal> {
        let command = Command::internal(Action::Gate, []);
        let submitted = command.stamp();
        match self.enter() {
            Ok(mut state) => state.join(command, &[], &[], submitted),
            Err(refusal) => Arc::new(Signal::of_no_command(Err(Failure::new(refusal)))),
        }
    }

    pub fn open_gate(&self, gate: &Signal, outcome: Result<(), Error>) {
        let opened = gate.submitted.map(|_| profile::now()).map(|now| Box::new(Profile::on_host(now, now)));
        if let Ok(mut state) = self.enter() {
            state.end(gate.id, outcome.map(|()| opened));
        }
    }

    /// Runs `callback` once the command has reached `stage`: on a task thread, or here and now if it already has.
    pub fn notify(&self, signal: &Signal, stage: Stage, callback: Callback) {
        let Ok(mut state) = self.enter() else { return callback() };
        match state.nodes.get_mut(signal.id) {
            Some(node) if stage == Stage::Final || !signal.has_started() => {
                node.callbacks.push((stage, callback));
                if let Some(ticket) = node.ticket {
                    state.urge(ticket);
                }
            }
            _ => {
                drop(state);
                callback();
            }
        }
    }

    /// Asks the driver whether an enqueued command has begun.
    pub fn poll(&self, signal: &Signal) {
        let Ok(mut state) = self.enter() else { return };
        let Some(node) = state.nodes.get(signal.id) else { return };
        if let Some((driver, ticket)) = node.command.driver().cloned().zip(node.ticket)
            && state.unlocked(|| driver.has_started(ticket))
        {
            state.start(signal.id);
        }
    }

    /// Where a command stands in the driver at `place`, if it does.
    pub fn ticket(&self, signal: &Signal, place: Place) -> Option<Ticket> {
        self.enter().ok()?.nodes.get(signal.id).filter(|node| node.lanes == Some(place))?.ticket
    }

    /// The commands and user events that this one directly follows and that are not final.
    pub fn predecessors(&self, signal: &Signal) -> Vec<Arc<Signal>> {
        let Ok(state) = self.enter() else { return Vec::new() };
        let mut found = BTreeMap::new();
        let mut unopened = Vec::from_iter(state.nodes.get(signal.id));
        while let Some(node) = unopened.pop() {
            for before in node.predecessors.iter().filter_map(|&id| state.nodes.get(id)) {
                if found.insert(before.signal.id, before).is_none() && before.command.is_bundle() {
                    unopened.push(before);
                }
            }
        }
        let is_visible = |node: &&Node| {
            node.command.queue.is_some() || matches!(node.command.action, Action::Gate | Action::Conclude(_))
        };
        found.into_values().filter(is_visible).map(|node| node.signal.clone()).collect()
    }

    /// Starts no more commands, gives drivers and handlers at most `limit` to finish, and reports what nobody saw.
    /// Returns false if a driver still has work.
    pub fn close(&self, limit: Duration) -> bool {
        let mut state = self.lock();
        if state.closed {
            return true;
        }
        state.close();
        let deadline = Instant::now() + limit;
        while state.uses_drivers() && Instant::now() < deadline {
            state.unlocked(|| sync::sleep(CLOSING_POLL));
        }
        let is_drained = !state.uses_drivers();
        let failures = std::mem::take(&mut state.failures);
        drop(state);
        failures.iter().for_each(WeakFailure::report_if_unseen);
        // A worker that let go of a failure just now makes that report itself.
        while failure::is_reporting(&failures) && Instant::now() < deadline {
            sync::sleep(CLOSING_POLL);
        }
        is_drained
    }

    /// Reports what nobody saw, once the system has ended all other threads. One of them may have had the lock.
    #[cfg(windows)]
    pub fn report_without_threads(&self) {
        let Some(mut state) = self.0.state.try_lock() else { return };
        state.closed = true;
        let failures = std::mem::take(&mut state.failures);
        drop(state);
        failure::report_deferred();
        failures.iter().for_each(WeakFailure::report_if_unseen);
    }
}
