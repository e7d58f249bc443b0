//! One execution of a command, from its submission until it is final, and the table that holds them all.

use super::super::bell::Bell;
use super::super::command::Command;
use super::super::execute::Outcome;
use super::super::failure::Failure;
use super::super::observe::Transfers;
use super::super::pool::Callback;
use super::super::signal::{NodeId, Signal};
use super::super::sync::ThreadId;
use super::Stage;
use super::backlog::BACKLOG;
use crate::backend::Ticket;
use crate::graph::{Pending, Place};
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// Waits in the graph for its predecessors.
    Held,
    /// Waits for a thread.
    Ready,
    /// A thread is dispatching or running it; or it is a host accessor that was granted, or an open user event.
    Busy,
    /// Stands on a lane.
    Enqueued,
    /// Has an outcome, but a predecessor that is not final and may yet fail it.
    Ended,
}

/// An edge, as one of its ends has it.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The other end.
    pub node: NodeId,
    /// It is a `depends_on`.
    pub carries_failure: bool,
}

pub(super) struct Node {
    pub command: Arc<Command>,
    pub signal: Arc<Signal>,
    pub phase: Phase,
    /// Its share of the backlog.
    pub weight: usize,
    /// The device on whose lanes it will stand.
    pub lanes: Option<Place>,
    pub ticket: Option<Ticket>,
    /// Oldest first. Some may be final.
    pub predecessors: SmallVec<[NodeId; 2]>,
    pub successors: SmallVec<[Edge; 2]>,
    /// The number of predecessors that are not final.
    pub unfinished: u32,
    /// The number of those that it cannot follow on a lane either.
    pub blocking: u32,
    /// It is not to be enqueued before its predecessors are final.
    pub needs_final_predecessors: bool,
    /// The host times it for its driver, so nothing is enqueued behind it either.
    pub on_stopwatch: bool,
    /// The oldest failed event that it depends on, whichever failed first.
    pub failed_dependency: Option<(NodeId, Failure)>,
    /// A driver's may arrive while the node is still busy, if another thread collects it first.
    pub outcome: Option<Outcome>,
    /// The latest end of its predecessors.
    pub floor: u64,
    pub transfers: Transfers,
    /// The thread whose host accessor or running host task it is.
    pub owner: Option<ThreadId>,
    /// Rung when it is enqueued, granted or final.
    pub watchers: Vec<Bell>,
    pub callbacks: Vec<(Stage, Callback)>,
}

impl Node {
    fn new(command: Arc<Command>, signal: Arc<Signal>) -> Self {
        let on_stopwatch = command.needs_stopwatch();
        Self {
            lanes: command.lanes(),
            needs_final_predecessors: on_stopwatch,
            on_stopwatch,
            command,
            signal,
            phase: Phase::Held,
            weight: 0,
            ticket: None,
            predecessors: SmallVec::new(),
            successors: SmallVec::new(),
            unfinished: 0,
            blocking: 0,
            failed_dependency: None,
            outcome: None,
            floor: 0,
            transfers: Vec::new(),
            owner: None,
            watchers: Vec::new(),
            callbacks: Vec::new(),
        }
    }

    /// Whether a successor bound for `lanes` can be enqueued behind this node, and leave the waiting to the driver.
    pub fn can_lead(&self, lanes: Option<Place>) -> bool {
        self.ticket.is_some() && self.lanes == lanes && !self.on_stopwatch
    }

    /// Whether it is on its way to an end with no help from the user.
    pub fn is_active(&self) -> bool {
        matches!(self.phase, Phase::Ready | Phase::Busy | Phase::Enqueued) && self.command.is_self_propelled()
    }

    /// The failure that it inherits, as far as its final predecessors show. Spoiled data fails only some parts of a fused
    /// kernel, which runs for the sake of the others.
    pub fn inherited(&self) -> Option<Failure> {
        match &self.failed_dependency {
            Some((_, failure)) => Some(failure.clone()),
            None if self.command.parts().is_some() => None,
            None => self.command.requirements.iter().find_map(|need| need.spoiled_by()),
        }
    }
}

/// The nodes that are not final. Nodes refer to each other by name, so nothing is dropped recursively.
#[derive(Default)]
pub(super) struct Nodes {
    /// The serial of the node in each slot, or zero. Apart from the nodes, so that asking after many is cheap.
    serials: Vec<u64>,
    slots: Vec<Option<Node>>,
    free: Vec<u32>,
    newest: u64,
}

impl Nodes {
    /// The most slots that an empty table keeps.
    const KEPT: usize = 8192;

    pub fn insert(&mut self, command: Arc<Command>, submitted: Option<u64>) -> Arc<Signal> {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.serials.push(0);
            self.slots.len() as u32 - 1
        });
        self.newest += 1;
        let signal = Arc::new(Signal::new(NodeId { serial: self.newest, slot }, submitted, command.is_profiled));
        self.serials[slot as usize] = self.newest;
        self.slots[slot as usize] = Some(Node::new(command, signal.clone()));
        signal
    }

    pub fn remove(&mut self, id: NodeId) -> Node {
        let node = self.slots[id.slot as usize].take().expect("the node is not final");
        self.serials[id.slot as usize] = 0;
        self.free.push(id.slot);
        if self.free.len() > Self::KEPT && self.free.len() == self.slots.len() {
            *self = Self { newest: self.newest, ..Self::default() };
        }
        node
    }

    pub fn contains(&self, id: NodeId) -> bool {
        id.serial != 0 && self.serials.get(id.slot as usize) == Some(&id.serial)
    }

    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// The node that is in a slot.
    pub fn at(&self, slot: u32) -> NodeId {
        NodeId { serial: self.serials[slot as usize], slot }
    }

    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.contains(id).then(|| self.slots[id.slot as usize].as_ref())?
    }

    pub fn get_mut(&mut self, id: NodeId) -> Option<&mut Node> {
        self.contains(id).then(|| self.slots[id.slot as usize].as_mut())?
    }

    pub fn iter(&self) -> impl Iterator<Item = &Node> {
        self.slots.iter().flatten()
    }
}

impl Pending<NodeId> for Nodes {
    fn is_unfinished(&self, user: NodeId) -> bool {
        self.contains(user)
    }

    fn bundle(&mut self, users: &[NodeId]) -> Option<NodeId> {
        // Nothing is enqueued behind a bundle until it is final. So a graph that the devices keep short has none.
        if self.len() <= 2 * BACKLOG {
            return None;
        }
        let mut members = SmallVec::from_slice(users);
        members.sort_unstable();
        members.dedup();
        let id = self.insert(Command::bundle(), None).id;
        for &member in &members {
            self[member].successors.push(Edge { node: id, carries_failure: false });
        }
        let bundle = &mut self[id];
        bundle.unfinished = members.len() as u32;
        bundle.blocking = bundle.unfinished;
        bundle.predecessors = members;
        Some(id)
    }
}

impl Index<NodeId> for Nodes {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        self.get(id).expect("the node is not final")
    }
}

impl IndexMut<NodeId> for Nodes {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        self.get_mut(id).expect("the node is not final")
    }
}
