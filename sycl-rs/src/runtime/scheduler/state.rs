//! The graph's state machine: how a node joins, moves from phase to phase, and becomes final.
//!
//! A node becomes final only after all its predecessors. Conflicting commands therefore do so in the order of their
//! submission, and each finds its data spoiled or sound exactly as if all had run one after another.
//! Changes spread through an agenda, never by recursion.

use super::super::command::{Action, Command};
use super::super::execute::Outcome;
use super::super::failure::WeakFailure;
use super::super::signal::{NodeId, Signal};
use super::backlog::Backlog;
use super::node::{Edge, Nodes, Phase};
use super::threads::{Lane, Workers};
use super::wait::Holders;
use super::{Effects, Stage};
use crate::backend::Ticket;
use crate::profile::{self, Profile, trace};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct State {
    pub nodes: Nodes,
    /// Nodes that may be able to move.
    agenda: VecDeque<NodeId>,
    pub workers: Workers,
    pub lanes: Vec<Lane>,
    /// The number of commands that were enqueued inside their submit.
    pub submits: u64,
    pub holders: Holders,
    pub backlog: Backlog,
    /// The number of nodes that are on their way to an end with no help from the user.
    pub active: usize,
    /// Root failures, for those that are still unseen at exit.
    pub failures: Vec<WeakFailure>,
    pub closed: bool,
    pub effects: Effects,
}

/// Edges, to which each conflict adds one that carries no failure.
struct Conflicts(SmallVec<[Edge; 4]>);

impl Extend<NodeId> for Conflicts {
    #[inline]
    fn extend<I: IntoIterator<Item = NodeId>>(&mut self, conflicts: I) {
        for id in conflicts {
            self.0.push(Edge { node: id, carries_failure: false });
        }
    }
}

impl State {
    /// The nodes that a new command must follow, oldest first. This may add bundles, and changes nothing else.
    pub fn edges(&mut self, command: &Command, dependencies: &[Arc<Signal>]) -> SmallVec<[Edge; 4]> {
        let mut found = Conflicts(SmallVec::new());
        for signal in dependencies {
            found.0.push(Edge { node: signal.id, carries_failure: true });
        }
        if let Some(queue) = &command.queue {
            found.extend(queue.order.lock().conflicts(command.orders_queue()));
        }
        for need in &command.requirements {
            let order = &mut need.allocation.history.lock().order;
            order.conflicts(need.interval(), need.is_exclusive(), &mut self.nodes, &mut found);
        }
        let Conflicts(mut edges) = found;
        edges.retain(|edge| self.nodes.contains(edge.node));
        if edges.len() > 1 {
            edges.sort_unstable_by_key(|edge| (edge.node, !edge.carries_failure));
            edges.dedup_by_key(|edge| edge.node);
        }
        edges
    }

    /// Adds a node, with what [`edges`](Self::edges) returned under this same hold of the lock.
    pub fn join(
        &mut self,
        command: Arc<Command>,
        edges: &[Edge],
        dependencies: &[Arc<Signal>],
        submitted: Option<u64>,
    ) -> Arc<Signal> {
        let weight = self.backlog.add(&command);
        let signal = self.nodes.insert(command.clone(), submitted);
        let id = signal.id;
        let lanes = self.nodes[id].lanes;
        if trace::is_on() {
            command.trace_submission(&signal, dependencies);
        }
        if let Some(queue) = &command.queue {
            queue.order.lock().record(id, command.orders_queue(), |other| self.nodes.contains(other));
        }
        for need in &command.requirements {
            let mut history = need.allocation.history.lock();
            history.is_blank = false;
            history.order.record(need.interval(), id, need.is_exclusive(), &mut self.nodes);
        }
        // A host accessor's own thread is about to wait for its predecessors.
        let is_unattended = !matches!(command.action, Action::Access);
        // From here on the node has it, and must be the one that frees it.
        drop(command);

        let mut blocking = 0;
        for &edge in edges {
            let before = &mut self.nodes[edge.node];
            before.successors.push(Edge { node: id, ..edge });
            if !before.can_lead(lanes) {
                blocking += 1;
                if let Some(ticket) = before.ticket.filter(|_| is_unattended) {
                    self.urge(ticket);
                }
            }
        }
        let node = &mut self.nodes[id];
        for edge in edges {
            node.predecessors.push(edge.node);
        }
        node.unfinished = edges.len() as u32;
        node.blocking = blocking;
        node.weight = weight;
        let failed = dependencies.iter().filter_map(|signal| Some((signal.id, signal.outcome()?.as_ref().err()?)));
        node.failed_dependency =
            failed.min_by_key(|(before, _)| *before).map(|(before, failure)| (before, failure.clone()));
        self.advance(id);
        self.settle();
        signal
    }

    pub fn set_phase(&mut self, id: NodeId, phase: Phase) {
        let node = &mut self.nodes[id];
        let (was_active, was_ready) = (node.is_active(), node.phase == Phase::Ready);
        node.phase = phase;
        self.active = self.active + usize::from(node.is_active()) - usize::from(was_active);
        match phase {
            _ if matches!(node.command.action, Action::Task(_)) => {}
            Phase::Ready => self.workers.offer(id),
            _ if was_ready => self.workers.withdraw(),
            _ => {}
        }
    }

    fn settle(&mut self) {
        while let Some(id) = self.agenda.pop_front() {
            self.advance(id);
        }
    }

    /// Moves a node on, if its predecessors allow.
    fn advance(&mut self, id: NodeId) {
        let Some(node) = self.nodes.get_mut(id) else { return };
        match node.phase {
            Phase::Ended if node.unfinished == 0 => self.finalize(id),
            Phase::Held if node.unfinished == 0 => match node.command.action {
                Action::Access | Action::Gate => {
                    self.effects.ring(&mut node.watchers);
                    self.set_phase(id, Phase::Busy);
                }
                Action::Conclude(_) => self.finalize(id),
                _ if self.closed || node.inherited().is_some() => self.finalize(id),
                Action::Pass => {
                    let now = node.signal.submitted.map(|_| profile::now());
                    node.outcome = Some(Ok(now.map(|now| Box::new(Profile::on_host(now, now)))));
                    self.finalize(id);
                }
                Action::Task(_) => {
                    self.effects.rare().tasks.push(id);
                    self.set_phase(id, Phase::Ready);
                }
                _ => self.set_phase(id, Phase::Ready),
            },
            // Data that looks spoiled may be mended by a predecessor, so that is judged when all are final.
            Phase::Held
                if node.blocking == 0
                    && !node.needs_final_predecessors
                    && !self.closed
                    && node.inherited().is_none() =>
            {
                self.set_phase(id, Phase::Ready);
            }
            _ => {}
        }
    }

    /// Notes that a command has begun.
    pub fn start(&mut self, id: NodeId) {
        let Some(node) = self.nodes.get_mut(id) else { return };
        node.signal.start();
        if !node.callbacks.is_empty() {
            let due = node.callbacks.extract_if(.., |(stage, _)| *stage == Stage::Started);
            self.effects.rare().callbacks.extend(due.map(|(_, callback)| callback));
        }
    }

    /// Notes that a busy node now stands on a lane, and lets its successors on that device follow it.
    pub fn enqueued(&mut self, id: NodeId, ticket: Ticket) {
        self.set_phase(id, Phase::Enqueued);
        let node = &mut self.nodes[id];
        node.ticket = Some(ticket);
        self.effects.ring(&mut node.watchers);
        let mut urgent = !node.callbacks.is_empty() || node.on_stopwatch;
        for index in 0..node.successors.len() {
            let after = self.nodes[id].successors[index].node;
            if self.nodes[id].can_lead(self.nodes[after].lanes) {
                self.nodes[after].blocking -= 1;
                self.agenda.push_back(after);
            } else {
                urgent = true;
            }
        }
        if let Some(outcome) = self.nodes[id].outcome.take() {
            return self.end(id, outcome);
        }
        self.occupy_lane(id, ticket, urgent);
        self.settle();
    }

    /// Sends a busy node back to wait until its predecessors are final.
    pub fn hold_back(&mut self, id: NodeId) {
        self.nodes[id].needs_final_predecessors = true;
        self.set_phase(id, Phase::Held);
        self.urge_predecessors(id);
        self.advance(id);
        self.settle();
    }

    fn urge_predecessors(&mut self, id: NodeId) {
        for index in 0..self.nodes[id].predecessors.len() {
            if let Some(ticket) = self.nodes.get(self.nodes[id].predecessors[index]).and_then(|before| before.ticket) {
                self.urge(ticket);
            }
        }
    }

    /// Notes how a command went.
    pub fn end(&mut self, id: NodeId, outcome: Outcome) {
        self.nodes[id].outcome = Some(outcome);
        self.set_phase(id, Phase::Ended);
        if self.nodes[id].unfinished > 0 {
            self.urge_predecessors(id);
        }
        self.advance(id);
        self.settle();
    }

    /// Fails all that has not been handed to a thread. Nothing starts from now on.
    pub fn close(&mut self) {
        self.closed = true;
        while let Some(id) = self.next_ready() {
            self.set_phase(id, Phase::Held);
            self.agenda.push_back(id);
        }
        self.settle();
        self.dismiss_threads();
    }

    /// Removes a node whose predecessors are all final.
    fn finalize(&mut self, id: NodeId) {
        let mut node = self.nodes.remove(id);
        self.backlog.retire(&node, &mut self.effects);
        let outcome = self.judge(&mut node);
        let failure = outcome.as_ref().err();
        let command = &node.command;

        let end = if let Ok(Some(profile)) = &outcome { profile.end } else { node.floor };
        for &Edge { node: after, carries_failure } in &node.successors {
            let successor = &mut self.nodes[after];
            successor.unfinished -= 1;
            successor.blocking -= u32::from(!node.can_lead(successor.lanes));
            successor.floor = successor.floor.max(end);
            if let Some(failure) = failure.filter(|_| carries_failure)
                && successor.failed_dependency.as_ref().is_none_or(|(other, _)| id < *other)
                && let Some((_, displaced)) = successor.failed_dependency.replace((id, failure.clone()))
            {
                self.effects.rare().failures.push(displaced);
            }
            self.agenda.push_back(after);
        }
        command.count_outcome(id.serial, &outcome);
        node.signal.finish(outcome);

        self.effects.ring(&mut node.watchers);
        if !node.callbacks.is_empty() {
            node.callbacks.sort_by_key(|(stage, _)| *stage == Stage::Final);
            self.effects.rare().callbacks.extend(node.callbacks.into_iter().map(|(_, callback)| callback));
        }
        // The destructor of a task that never ran is user code too.
        if let Action::Task(task) = &command.action
            && let Some(task) = task.lock().take()
        {
            self.effects.rare().callbacks.push(Box::new(|| drop(task)));
        }
        if let Some((_, failure)) = node.failed_dependency {
            self.effects.rare().failures.push(failure);
        }
        self.effects.finished.push((node.command, node.signal));
    }
}
