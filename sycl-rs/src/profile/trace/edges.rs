//! The task graph of a trace, and its critical path.
//!
//! The commands are replayed through the scheduler's own trackers as if none had finished, so the graph follows from
//! the program and not from its timing. That graph can be quadratic: n commands each write a part of a buffer, and n
//! more read all of it. Two bounds keep the cost linear, and [`Graph::thinned`] says when either was reached.

use super::log::Log;
use super::names::Names;
use super::record::{BufferUse, Submitted};
use crate::graph::{Tracker, Users};
use std::cell::Cell;
use std::collections::{HashMap, VecDeque};
use std::ops::Range;

/// A buffer that is used in parts remembers at least this many of its last uses. One that is not remembers all.
const MEMORY: usize = 1024;

/// The edges that a graph may have: so many, and so many more for each command, accessor and named dependency.
/// Buffers that are used whole need at most two for each.
const FIRST_EDGES: usize = 1 << 18;
const EDGES_EACH: usize = 8;

/// Why one command follows another. Of two that hold for one buffer, the first is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    ReadAfterWrite,
    WriteAfterWrite,
    WriteAfterRead,
    DependsOn,
    Barrier,
    InOrder,
}

impl Reason {
    pub fn words(self) -> &'static str {
        match self {
            Self::ReadAfterWrite => "read after write",
            Self::WriteAfterWrite => "write after write",
            Self::WriteAfterRead => "write after read",
            Self::DependsOn => "depends_on",
            Self::Barrier => "barrier",
            Self::InOrder => "in-order",
        }
    }
}

/// Commands are known by their place in the log, and buffers by theirs in [`Names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    pub reason: Reason,
    pub buffer: Option<usize>,
}

impl Edge {
    pub fn words(&self, names: &Names) -> String {
        let reason = self.reason.words();
        self.buffer.map_or(reason.into(), |buffer| format!("{}: {reason}", names.buffers[buffer]))
    }
}

pub(super) struct Graph {
    /// Sorted by `to`, then `from`, then reason. `from` is always less than `to`.
    pub edges: Vec<Edge>,
    /// The chain whose durations add up to most, oldest first.
    pub critical_path: Vec<usize>,
    /// Edges may be missing.
    pub thinned: bool,
}

/// Who has used one buffer.
struct History {
    users: Tracker<usize>,
    first_interval: Range<usize>,
    /// Its last users. There are none until it is used in two different intervals.
    recent: VecDeque<usize>,
}

impl History {
    fn new(used: &BufferUse) -> Self {
        let users = Tracker::new(used.buffer_bytes.max(used.interval.end));
        Self { users, first_interval: used.interval.clone(), recent: VecDeque::new() }
    }

    /// A writer is found twice by a command that writes, the second time as if it had only read.
    fn conflicts(&mut self, used: &BufferUse, mut found: impl FnMut(usize, Reason)) {
        let after_write = if used.reads { Reason::ReadAfterWrite } else { Reason::WriteAfterWrite };
        for writer in self.before(used.interval.clone(), false) {
            found(writer, after_write);
        }
        if used.writes {
            for user in self.before(used.interval.clone(), true) {
                found(user, Reason::WriteAfterRead);
            }
        }
    }

    /// The commands that a new use would follow.
    fn before(&mut self, interval: Range<usize>, writes: bool) -> Vec<usize> {
        let mut users = Vec::new();
        self.users.conflicts(interval, writes, &mut |_| true, &mut users);
        users
    }

    /// Keeps only the writer and the last readers, as each part is about to get a copy of them. Returns whether there
    /// were more.
    fn trim(&mut self, used: &BufferUse) -> bool {
        let whole = self.first_interval.clone();
        let writer = self.before(whole.clone(), false).pop();
        let users = self.before(whole.clone(), true);
        let readers = &users[usize::from(writer.is_some())..];
        let Some(excess @ 1..) = readers.len().checked_sub(MEMORY) else { return false };
        self.users = Self::new(used).users;
        for &user in writer.iter().chain(&readers[excess..]) {
            self.users.record(whole.clone(), user, Some(user) == writer, &mut |_| true);
        }
        true
    }

    /// Returns whether an older user was forgotten.
    fn record(&mut self, used: &BufferUse, command: usize) -> bool {
        let is_first_part = self.recent.is_empty() && used.interval != self.first_interval;
        let forgot = Cell::new(is_first_part && self.trim(used));
        if is_first_part || !self.recent.is_empty() {
            self.recent.push_back(command);
        }
        let oldest = if self.recent.len() > MEMORY { self.recent.pop_front() } else { None };
        self.users.record(used.interval.clone(), command, used.writes, &mut |user| {
            let keep = oldest.is_none_or(|oldest| user >= oldest);
            forgot.set(forgot.get() || !keep);
            keep
        });
        forgot.get()
    }
}

#[derive(Default)]
struct Replay {
    buffers: HashMap<u64, History>,
    queues: HashMap<u64, Users<usize>>,
    forgot: bool,
}

impl Replay {
    /// Adds a command, and returns its edges in order.
    fn join(&mut self, to: usize, command: &Submitted, log: &Log, names: &Names) -> Vec<Edge> {
        let mut edges = Vec::new();
        let mut add = |from, reason, buffer| edges.push(Edge { from, to, reason, buffer });
        for from in command.depends_on.iter().filter_map(|&serial| log.index_of(serial)) {
            add(from, Reason::DependsOn, None);
        }
        if let Some(queue) = command.queue {
            let users = self.queues.entry(queue.id).or_default();
            let excludes = queue.is_barrier || queue.in_order;
            let reason = if queue.in_order { Reason::InOrder } else { Reason::Barrier };
            for from in users.conflicts(excludes) {
                add(from, reason, None);
            }
            users.record(to, excludes, |_| true);
        }
        for used in &command.uses {
            let history = self.buffers.entry(used.buffer).or_insert_with(|| History::new(used));
            let buffer = Some(names.buffer_index(used.buffer));
            history.conflicts(used, |from, reason| add(from, reason, buffer));
        }
        // Only now, or a command that uses one buffer twice would follow itself.
        for used in &command.uses {
            self.forgot |= self.buffers.get_mut(&used.buffer).is_some_and(|history| history.record(used, to));
        }
        edges.sort_by_key(|edge| (edge.from, edge.buffer, edge.reason));
        edges.dedup_by_key(|edge| (edge.from, edge.buffer.ok_or(edge.reason)));
        edges.sort_by_key(|edge| (edge.from, edge.reason));
        edges
    }
}

impl Graph {
    pub fn new(log: &Log, names: &Names) -> Self {
        let mut replay = Replay::default();
        let mut edges = Vec::new();
        let mut allowed = FIRST_EDGES;
        let mut thinned = false;
        for (to, command) in log.commands.iter().map(|command| &command.submitted).enumerate() {
            allowed += EDGES_EACH * (1 + command.uses.len() + command.depends_on.len());
            let found = replay.join(to, command, log, names);
            // The newest predecessors are the likeliest to have held it up.
            let excess = (edges.len() + found.len()).saturating_sub(allowed);
            thinned |= excess > 0;
            edges.extend(&found[excess..]);
        }
        Self { critical_path: critical_path(log, &edges), edges, thinned: thinned || replay.forgot }
    }

    /// The edges of each pair of commands that has any.
    pub fn pairs(&self) -> impl Iterator<Item = &[Edge]> {
        self.edges.chunk_by(|a, b| (a.from, a.to) == (b.from, b.to))
    }

    pub fn is_critical(&self, command: usize) -> bool {
        self.critical_path.binary_search(&command).is_ok()
    }

    /// Whether the critical path goes straight along this edge.
    pub fn is_critical_step(&self, edge: &Edge) -> bool {
        self.critical_path.binary_search(&edge.from).is_ok_and(|at| self.critical_path.get(at + 1) == Some(&edge.to))
    }
}

fn critical_path(log: &Log, edges: &[Edge]) -> Vec<usize> {
    // For each command, the longest chain that ends with it, and the command before it there.
    let mut chains = Vec::from_iter(log.commands.iter().map(|command| (command.duration(), None)));
    for edge in edges {
        let through = (chains[edge.from].0 + log.commands[edge.to].duration(), Some(edge.from));
        chains[edge.to] = chains[edge.to].max(through);
    }
    let timed = (0..chains.len()).filter(|&command| log.commands[command].profile().is_some());
    let last = timed.max_by_key(|&command| chains[command].0);
    let mut path = Vec::from_iter(std::iter::successors(last, |&command| chains[command].1));
    path.reverse();
    path
}
