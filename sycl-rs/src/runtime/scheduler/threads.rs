//! The scheduler's own threads. All start on demand, and leave when they have been idle for a while.
//!
//! *Workers* run ready commands. A *watcher* looks after each busy lane: it polls once a tick, which also starts work
//! on a driver that waits for a flush, and blocks in the driver only while something is waiting for the lane.
//!
//! While submits are frequent, the watcher leaves the poll to the next thread that submits. A second thread inside
//! NVIDIA's driver doubles the cost of a launch, and memory is cheapest to free where it was allocated.

use super::super::bell::Bell;
use super::super::execute::Progress;
use super::super::observe;
use super::super::signal::NodeId;
use super::super::sync;
use super::node::Phase;
use super::state::State;
use super::{Locked, Scheduler};
use crate::backend::{Driver, Patience, Ticket, host};
use crate::graph::Place;
use crate::{Error, Result};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How often a busy lane is flushed and polled.
const TICK: Duration = Duration::from_micros(450);
/// After this many submits in one tick, another is so likely that the poll is left to it.
const FREQUENT_SUBMITS: u64 = 8;
/// The ticks for which a watcher stays awake on an idle lane, so that a submit seldom has to wake it.
const IDLE_TICKS: u32 = 24;
/// How long a sleeping thread stays.
const LINGER: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Workers {
    /// Nodes that were ready. Waiting threads take theirs out of turn, and leave the name behind.
    offered: VecDeque<NodeId>,
    /// The number that still are.
    ready: usize,
    /// The last is the likeliest to be spinning still.
    idle: Vec<Bell>,
    count: usize,
    /// A worker is on its way to the ready nodes. It summons the next, if it leaves some.
    coming: bool,
    /// The system has refused one more. It is asked again when one of these has left.
    is_full: bool,
    /// The number that are running a command in the host's memory.
    native: usize,
}

impl Workers {
    pub fn offer(&mut self, id: NodeId) {
        self.offered.push_back(id);
        self.ready += 1;
    }

    pub fn withdraw(&mut self) {
        self.ready -= 1;
        if self.ready == 0 {
            self.offered.clear();
        }
    }
}

/// A lane that has a watcher. The numbers are the serials of tickets.
pub(super) struct Lane {
    id: u32,
    driver: Arc<dyn Driver>,
    pub newest: u64,
    collected: u64,
    /// Something is waiting for the lane to get this far.
    urgent: u64,
    /// Present while the watcher sleeps.
    bell: Option<Bell>,
    /// It sleeps for longer than a tick.
    dormant: bool,
    /// The watcher has left this tick's poll to a thread that submits.
    due: bool,
}

impl State {
    pub fn next_ready(&mut self) -> Option<NodeId> {
        std::iter::from_fn(|| self.workers.offered.pop_front())
            .find(|&id| self.nodes.get(id).is_some_and(|node| node.phase == Phase::Ready))
    }

    /// Runs as the lock is released, so that a node which this thread takes itself wakes nobody.
    pub fn wake_threads(&mut self) {
        let workers = &mut self.workers;
        if workers.ready > 0 && !workers.coming {
            if let Some(bell) = workers.idle.pop() {
                workers.coming = true;
                self.effects.bells.push(bell);
            } else if workers.count < host::threads().max(4) && !workers.is_full {
                (workers.coming, workers.count) = (true, workers.count + 1);
                self.effects.rare().new_worker = true;
            }
        }
        self.release_submitters();
    }

    /// The system gave no thread for a worker. The other workers get its work, or with none the work fails.
    pub fn lose_worker(&mut self, refusal: &Error) {
        self.workers.count -= 1;
        self.workers.coming = false;
        self.workers.is_full = self.workers.count > 0;
        while !self.workers.is_full
            && let Some(id) = self.next_ready()
        {
            self.end(id, Err(refusal.clone()));
        }
    }

    pub fn dismiss_threads(&mut self) {
        self.effects.bells.extend(self.workers.idle.drain(..));
        self.effects.bells.extend(self.lanes.iter_mut().filter_map(|lane| lane.bell.take()));
    }

    /// Whether a driver may still have work of ours, or a thread of ours inside it.
    pub fn uses_drivers(&self) -> bool {
        !self.lanes.is_empty()
            || self.workers.count > self.workers.native
            || self.nodes.iter().any(|node| node.is_active() && node.command.driver().is_some())
    }

    pub fn lane(&mut self, id: u32) -> Option<&mut Lane> {
        self.lanes.iter_mut().find(|lane| lane.id == id)
    }

    /// Makes sure that the lane on which a node now stands is watched.
    pub fn occupy_lane(&mut self, id: NodeId, ticket: Ticket, urgent: bool) {
        if let Some(lane) = self.lanes.iter_mut().find(|lane| lane.id == ticket.lane) {
            lane.newest = lane.newest.max(ticket.serial);
            if std::mem::take(&mut lane.dormant) {
                self.effects.bells.extend(lane.bell.take());
            }
        } else if let Some(driver) = self.nodes[id].command.driver().cloned() {
            let (id, newest) = (ticket.lane, ticket.serial);
            self.lanes.push(Lane {
                id,
                driver,
                newest,
                collected: 0,
                urgent: 0,
                bell: None,
                dormant: false,
                due: false,
            });
            self.effects.rare().new_lanes.push(id);
        }
        if urgent {
            self.urge(ticket);
        }
    }

    /// Asks that a ticket be collected as soon as it ends, and not at the next tick.
    pub fn urge(&mut self, ticket: Ticket) {
        if let Some(lane) = self.lane(ticket.lane).filter(|lane| lane.collected < ticket.serial) {
            lane.urgent = lane.urgent.max(ticket.serial);
            let bell = lane.bell.take();
            self.effects.bells.extend(bell);
        }
    }

    pub fn urge_all(&mut self) {
        for index in 0..self.lanes.len() {
            self.urge(Ticket { lane: self.lanes[index].id, serial: self.lanes[index].newest });
        }
    }
}

impl Locked<'_> {
    /// Takes a ready node as far as it will go, with the lock released meanwhile.
    pub fn attempt(&mut self, id: NodeId, may_block: bool) {
        self.set_phase(id, Phase::Busy);
        let node = &self.nodes[id];
        let command = node.command.clone();
        let mut after = SmallVec::<[Ticket; 4]>::new();
        for ticket in node.predecessors.iter().filter_map(|&before| self.nodes.get(before)?.ticket) {
            after.push(ticket);
        }
        if node.lanes.is_none() && may_block {
            self.start(id);
        }
        let after = &after[..];
        let mut transfers = Vec::new();
        let moved = &mut transfers;
        // SAFETY: a node is ready when each predecessor is final or has a ticket on its device. It keeps the command,
        // and holds back its successors, until it has ended.
        let progress = self.unlocked(move || unsafe { command.attempt(id.slot, after, may_block, moved) });
        if !transfers.is_empty() {
            observe::trace_transfers(id.serial, &transfers);
            self.nodes[id].transfers = transfers;
        }
        match progress {
            Progress::Ended(outcome) => self.end(id, outcome),
            Progress::Enqueued(ticket) => self.enqueued(id, ticket),
            Progress::NeedsWorker if !self.closed => self.set_phase(id, Phase::Ready),
            Progress::NeedsWorker | Progress::NeedsFinalPredecessors => self.hold_back(id),
        }
    }

    /// Counts a submit to a driver, and makes one of that driver's polls if one was left for it.
    pub fn tend_lanes(&mut self, place: Place) {
        self.submits += 1;
        if let Some(lane) = self.lanes.iter_mut().find(|lane| lane.due && lane.driver.place() == place) {
            lane.due = false;
            let (driver, id) = (lane.driver.clone(), lane.id);
            self.collect(&*driver, id, Patience::Glance);
        }
    }

    /// Asks a lane what has ended, with the lock released meanwhile. Returns whether anything had.
    pub fn collect(&mut self, driver: &dyn Driver, lane: u32, patience: Patience) -> bool {
        let finished = self.unlocked(|| driver.collect(lane, patience));
        let Some(last) = finished.last() else { return false };
        if let Some(lane) = self.lane(lane) {
            lane.collected = lane.collected.max(last.serial);
        }
        for job in finished {
            let (id, outcome) = (self.nodes.at(job.tag), job.result);
            match self.nodes[id].phase {
                Phase::Enqueued => self.end(id, outcome),
                _ => self.nodes[id].outcome = Some(outcome),
            }
        }
        true
    }
}

impl Scheduler {
    /// A worker's life.
    pub(super) fn work(&self) {
        let bell = Bell::new();
        let mut state = self.lock();
        state.workers.coming = false;
        loop {
            if let Some(id) = state.next_ready() {
                let native = usize::from(state.nodes[id].command.driver().is_none());
                state.workers.native += native;
                state.attempt(id, true);
                state.workers.native -= native;
                continue;
            }
            if state.closed {
                break;
            }
            state.workers.idle.push(bell.clone());
            let rung = state.unlocked(|| bell.wait(Some(Instant::now() + LINGER)));
            if !bell.leave(&mut state.workers.idle) {
                state.workers.coming = false;
            } else if !rung && state.workers.ready == 0 {
                break;
            }
        }
        state.workers.count -= 1;
        state.workers.is_full = false;
    }

    /// Stands in for a lane's watcher, for which the system gave no thread, until the lane is empty.
    pub(super) fn drain(&self, id: u32) {
        let mut state = self.lock();
        while let Some(lane) = state.lane(id).filter(|lane| lane.collected < lane.newest) {
            let driver = lane.driver.clone();
            if !state.collect(&*driver, id, Patience::Oldest) {
                state.unlocked(sync::yield_now);
            }
        }
        state.lanes.retain(|lane| lane.id != id);
    }

    /// A watcher's life. Only it, or its stand-in, removes its lane.
    pub(super) fn watch(&self, id: u32) {
        let _punctual = host::PunctualWaits::begin();
        let bell = Bell::new();
        let mut idle_ticks = 0;
        // The lane's newest ticket when its driver was last told that it is idle.
        let mut rested_at = 0;
        let mut state = self.lock();
        let Some(driver) = state.lane(id).map(|lane| lane.driver.clone()) else { return };
        loop {
            let closed = state.closed;
            let Some(lane) = state.lane(id) else { return };
            let busy = lane.collected < lane.newest;
            if busy && (closed || lane.collected < lane.urgent) {
                if !state.collect(&*driver, id, Patience::Oldest) {
                    // Another thread is collecting.
                    state.unlocked(sync::yield_now);
                }
                idle_ticks = 0;
                continue;
            }
            if !busy && !closed && idle_ticks > IDLE_TICKS && rested_at != lane.newest {
                rested_at = lane.newest;
                // The lane is still listed, so the process does not exit beneath the driver.
                state.unlocked(|| driver.on_idle());
                continue;
            }
            if !busy && (closed || idle_ticks > IDLE_TICKS) {
                return state.lanes.retain(|lane| lane.id != id);
            }
            idle_ticks = if busy { 0 } else { idle_ticks + 1 };
            (lane.bell, lane.dormant) = (Some(bell.clone()), idle_ticks > IDLE_TICKS);
            let deadline = Instant::now() + if lane.dormant { LINGER } else { TICK };
            let (newest, submits) = (lane.newest, state.submits);
            state.unlocked(|| bell.sleep(Some(deadline)));

            let are_frequent = state.submits - submits >= FREQUENT_SUBMITS && !state.backlog.has_waiters();
            let Some(lane) = state.lane(id) else { return };
            lane.bell = None;
            let was_ignored = std::mem::take(&mut lane.due);
            if lane.collected < lane.newest {
                idle_ticks = 0;
                lane.due = are_frequent && lane.newest > newest && !was_ignored;
                if lane.urgent <= lane.collected && !lane.due {
                    state.collect(&*driver, id, Patience::Poll);
                }
            }
        }
    }

    /// Runs a host task on this thread of the pool, or fails it if the pool has none for it.
    pub(super) fn run_task(&self, id: NodeId, thread: Result<()>) {
        let mut state = self.lock();
        if state.closed {
            return state.hold_back(id);
        }
        if let Err(refusal) = thread {
            return state.end(id, Err(refusal));
        }
        let thread = state.take_hold(id);
        state.attempt(id, true);
        state.holders.let_go(thread);
    }
}
