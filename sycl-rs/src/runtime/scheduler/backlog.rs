//! Keeps a thread that submits from running far ahead, so that memory stays flat.
//!
//! Work that the devices can do is sure to end, so a submit simply waits for it. Work behind a host task, a host accessor
//! or a user event is not: the program may only release it after this very submit. There a submit waits while older
//! commands keep ending. If none ends for a while, it lets in another [`HELD_BYTES`]. A slow task therefore keeps memory
//! flat, and one that waits for the submitter costs time but is no deadlock.

use super::super::bell::Bell;
use super::super::command::Command;
use super::super::owner::orphaned_bytes;
use super::super::signal::NodeId;
use super::node::Node;
use super::state::State;
use super::{Effects, Locked};
use std::time::{Duration, Instant};

/// The weight at which a submit waits for the devices.
pub(super) const BACKLOG: usize = 512;
/// How much of it they must retire. News of that takes a millisecond, in which a GPU must not run out of launches.
const RELIEF: u64 = BACKLOG as u64 / 8;
/// The memory that commands may keep while some of them wait for the program.
pub(in super::super) const HELD_BYTES: usize = 64 << 20;
/// What a node and its command take, roughly.
const NODE_BYTES: usize = 1 << 10;
/// How much longer than before the program may take, before it counts as waiting for the submitter.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Backlog {
    /// The weight of all nodes.
    weight: usize,
    /// The part of it that was last found to be waiting for the program.
    stuck: usize,
    /// The weight of all nodes that have become final.
    retired: u64,
    /// Threads that wait for that to reach a mark.
    behind_devices: Vec<(u64, Bell)>,
    /// The number of host tasks, host accessors and user events.
    user_nodes: usize,
    /// The number of those that have become final.
    retired_user_nodes: u64,
    /// Threads that wait for a node, or any older one, to become final.
    behind_program: Vec<(NodeId, Bell)>,
    stall: Stall,
}

/// What waits for the program have shown, since the graph last had none of its nodes.
#[derive(Default)]
struct Stall {
    /// The memory that does not count, because waiting did not free it.
    excused_bytes: usize,
    /// How long submits have waited in vain since one of them last ended.
    so_far: Duration,
    /// The longest wait that did see one end.
    longest: Duration,
}

impl Backlog {
    /// Counts a new node, and returns its weight.
    pub fn add(&mut self, command: &Command) -> usize {
        // However heavy they are, a few commands can be in flight.
        let weight = command.weight().min(BACKLOG / 4);
        self.weight += weight;
        self.user_nodes += usize::from(!command.is_self_propelled());
        weight
    }

    pub fn retire(&mut self, node: &Node, effects: &mut Effects) {
        self.weight -= node.weight;
        self.retired += node.weight as u64;
        if !node.command.is_self_propelled() {
            self.user_nodes -= 1;
            self.retired_user_nodes += 1;
            if self.user_nodes == 0 {
                self.stall = Stall::default();
            }
        }
        if !self.behind_program.is_empty() {
            let served = self.behind_program.extract_if(.., |(newest, _)| node.signal.id <= *newest);
            effects.bells.extend(served.map(|(_, bell)| bell));
        }
    }

    pub fn has_waiters(&self) -> bool {
        !self.behind_devices.is_empty() || !self.behind_program.is_empty()
    }
}

impl State {
    /// Wakes the threads for which the devices have done enough, or all that they can.
    pub fn release_submitters(&mut self) {
        let backlog = &mut self.backlog;
        if backlog.behind_devices.is_empty() {
            return;
        }
        let is_idle = self.active == 0;
        if is_idle {
            backlog.stuck = backlog.weight;
        }
        let released = backlog.behind_devices.extract_if(.., |(mark, _)| backlog.retired >= *mark || is_idle);
        self.effects.bells.extend(released.map(|(_, bell)| bell));
    }

    fn held_bytes(&self) -> usize {
        self.nodes.len() * NODE_BYTES + orphaned_bytes()
    }

    fn holds_too_much(&mut self) -> bool {
        if self.backlog.user_nodes == 0 {
            return false;
        }
        let held = self.held_bytes();
        let stall = &mut self.backlog.stall;
        if held < stall.excused_bytes {
            stall.excused_bytes = held;
            stall.so_far = Duration::ZERO;
        }
        held > stall.excused_bytes + HELD_BYTES
    }
}

impl Locked<'_> {
    /// Holds up the thread that has just submitted `newest`, if too much is pending.
    pub fn throttle(&mut self, newest: NodeId) {
        self.wait_for_devices();
        while self.holds_too_much() && self.nodes.contains(newest) {
            if !self.wait_for_program(newest) {
                self.backlog.stall.excused_bytes = self.held_bytes();
                return;
            }
        }
    }

    /// Sleeps until [`RELIEF`] has been retired, or all that is left waits for the program. Other threads cannot put
    /// either off.
    fn wait_for_devices(&mut self) {
        let is_idle = self.active == 0;
        let backlog = &mut self.backlog;
        backlog.stuck = backlog.stuck.min(backlog.weight);
        if backlog.weight <= backlog.stuck + BACKLOG {
            return;
        }
        if is_idle {
            backlog.stuck = backlog.weight;
            return;
        }
        let bell = Bell::new();
        backlog.behind_devices.push((backlog.retired + RELIEF, bell.clone()));
        self.unlocked(|| bell.sleep(None));
    }

    /// Sleeps until `newest` or an older node is final. Returns false if that does not seem to happen.
    fn wait_for_program(&mut self, newest: NodeId) -> bool {
        if self.check_deadlock([newest].into_iter()).is_err() {
            return false;
        }
        let stall = &self.backlog.stall;
        let patience = stall.longest.saturating_sub(stall.so_far) + PATIENCE;
        let bell = Bell::new();
        self.backlog.behind_program.push((newest, bell.clone()));
        self.urge_all();
        let retired_before = self.backlog.retired_user_nodes;
        let start = Instant::now();
        self.unlocked(|| bell.sleep(Some(start + patience)));

        let waiters = &mut self.backlog.behind_program;
        let timed_out = waiters.iter().position(|(id, _)| *id == newest).map(|index| waiters.remove(index)).is_some();
        // The end of a device's command says nothing of how long the program takes.
        let has_program_moved = self.backlog.retired_user_nodes != retired_before;
        let stall = &mut self.backlog.stall;
        stall.so_far += start.elapsed();
        if !timed_out && has_program_moved {
            stall.longest = stall.longest.max(std::mem::take(&mut stall.so_far));
        }
        !timed_out
    }
}
