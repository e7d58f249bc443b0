//! Waiting for commands and for a queue.
//!
//! A waiting thread does what it is waiting for, if nobody else has begun to: it runs ready ancestors and blocks in
//! the driver itself. That saves two thread switches, and it never takes on anything unrelated.
//!
//! Edges only point back in time, so the graph has no cycle. One can only close through a thread that holds a node,
//! a host accessor or a running host task, while it waits. The wait that would close it is refused.

use super::super::bell::Bell;
use super::super::command::Action;
use super::super::queue::QueueState;
use super::super::signal::{NodeId, Signal};
use super::super::sync::{self, ThreadId};
use super::node::Phase;
use super::state::State;
use super::{Locked, Scheduler};
use crate::backend::{Patience, host};
use crate::{Error, ErrorKind, Result};
use smallvec::SmallVec;
use std::collections::HashSet;
use std::time::Instant;

/// The threads that hold a node.
#[derive(Default)]
pub(super) struct Holders(Vec<Holder>);

struct Holder {
    thread: ThreadId,
    nodes: usize,
    /// What it is waiting for, with no time-out.
    awaits: SmallVec<[NodeId; 2]>,
}

impl Holders {
    fn get(&mut self, thread: ThreadId) -> Option<&mut Holder> {
        self.0.iter_mut().find(|holder| holder.thread == thread)
    }

    fn this_thread(&mut self) -> Option<&mut Holder> {
        if self.0.is_empty() { None } else { self.get(sync::current().id()) }
    }

    pub fn let_go(&mut self, thread: ThreadId) {
        if let Some(holder) = self.get(thread) {
            holder.nodes -= 1;
            self.0.retain(|holder| holder.nodes > 0);
        }
    }
}

impl State {
    /// Makes this thread the owner of a node.
    pub fn take_hold(&mut self, id: NodeId) -> ThreadId {
        let thread = sync::current().id();
        self.nodes[id].owner = Some(thread);
        match self.holders.get(thread) {
            Some(holder) => holder.nodes += 1,
            None => self.holders.0.push(Holder { thread, nodes: 1, awaits: SmallVec::new() }),
        }
        thread
    }

    /// Refuses a wait for nodes that are behind one that this thread holds, through edges or other waiting holders.
    pub fn check_deadlock(&mut self, targets: impl Iterator<Item = NodeId>) -> Result<()> {
        let Some(me) = self.holders.this_thread().map(|holder| holder.thread) else { return Ok(()) };
        let mut pending = Vec::from_iter(targets);
        let mut visited = HashSet::new();
        while let Some(id) = pending.pop() {
            // All that precedes a node on a lane is on one too.
            let Some(node) = self.nodes.get(id).filter(|node| node.ticket.is_none() && visited.insert(id)) else {
                continue;
            };
            if node.owner == Some(me) {
                let cure = match node.command.action {
                    Action::Access => "that this thread holds: drop it first",
                    _ => "that this thread is running",
                };
                let message = format!("this wait would never end, because it is behind {} {cure}", node.command);
                return Err(Error::new(ErrorKind::Deadlock, message));
            }
            pending.extend(&node.predecessors);
            pending
                .extend(node.owner.and_then(|owner| self.holders.get(owner)).iter().flat_map(|holder| &holder.awaits));
        }
        Ok(())
    }

    fn is_awaited(&self, id: NodeId) -> bool {
        self.nodes
            .get(id)
            .is_some_and(|node| !(node.phase == Phase::Busy && matches!(node.command.action, Action::Access)))
    }

    /// The newest predecessor that is not final.
    fn last_predecessor(&mut self, id: NodeId) -> Option<NodeId> {
        loop {
            let before = *self.nodes[id].predecessors.last()?;
            if self.nodes.contains(before) {
                return Some(before);
            }
            self.nodes[id].predecessors.pop();
        }
    }
}

impl Locked<'_> {
    /// Waits until each target is final, or granted if it is a host accessor. Returns false if the deadline came first.
    pub fn wait(&mut self, targets: &[NodeId], deadline: Option<Instant>) -> bool {
        if let Some(holder) = self.holders.this_thread().filter(|_| deadline.is_none()) {
            holder.awaits = targets.into();
        }
        // Newest first, as that one often follows the rest.
        let done = targets.iter().rev().all(|&target| self.wait_for(target, deadline));
        if let Some(holder) = self.holders.this_thread() {
            holder.awaits.clear();
        }
        done
    }

    fn wait_for(&mut self, target: NodeId, deadline: Option<Instant>) -> bool {
        while self.is_awaited(target) {
            // Work that is taken on cannot be put down when time is up.
            if deadline.is_none() {
                self.help(target);
                if !self.is_awaited(target) {
                    break;
                }
            }
            let bell = Bell::new();
            self.nodes[target].watchers.push(bell.clone());
            self.urge_all();
            if !self.unlocked(|| bell.wait(deadline)) {
                if let Some(node) = self.nodes.get_mut(target) {
                    bell.leave(&mut node.watchers);
                }
                return !self.is_awaited(target);
            }
        }
        true
    }

    /// Works towards `target`, until it is reached or the next step is another thread's.
    fn help(&mut self, target: NodeId) {
        let mut path = SmallVec::<[NodeId; 8]>::from_elem(target, 1);
        let mut collected = None;
        while let Some(&id) = path.last() {
            let Some(node) = self.nodes.get(id) else {
                path.pop();
                continue;
            };
            match (node.phase, node.ticket) {
                (Phase::Ready, _) if node.command.is_self_propelled() && host::may_use_pool() => self.attempt(id, true),
                (Phase::Enqueued, Some(ticket)) if collected != Some(id) => {
                    collected = Some(id);
                    let Some(driver) = node.command.driver().cloned() else { return };
                    self.collect(&*driver, ticket.lane, Patience::Until(ticket.serial));
                }
                (Phase::Held | Phase::Ended, _) => match self.last_predecessor(id) {
                    Some(before) => path.push(before),
                    None => return,
                },
                _ => return,
            }
        }
    }
}

impl Scheduler {
    /// Waits until all are final. Returns false if the deadline came first.
    pub fn wait(&self, signals: &[&Signal], deadline: Option<Instant>) -> Result<bool> {
        let unfinished = signals.iter().filter(|signal| signal.outcome().is_none());
        let targets: SmallVec<[NodeId; 4]> = unfinished.map(|signal| signal.id).collect();
        if targets.is_empty() {
            return Ok(true);
        }
        let mut state = self.enter()?;
        state.check_deadlock(targets.iter().copied())?;
        Ok(state.wait(&targets, deadline))
    }

    /// Waits until all that has been submitted to the queue is final.
    pub fn wait_for_queue(&self, queue: &QueueState) -> Result<()> {
        let mut state = self.enter()?;
        let mut order = queue.order.lock();
        order.forget(|id| state.nodes.contains(id));
        let targets: SmallVec<[NodeId; 4]> = order.conflicts(true).collect();
        drop(order);
        state.check_deadlock(targets.iter().copied())?;
        state.wait(&targets, None);
        Ok(())
    }
}
