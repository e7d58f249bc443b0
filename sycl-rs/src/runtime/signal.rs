//! What an event knows of its command. It outlives the command, and keeps nothing else alive.
//!
//! It moves one way, from submitted through running to final, and only under the scheduler's lock. It is read with none.

use super::failure::Failure;
use crate::Error;
use crate::profile::Profile;
use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Names a node of the graph. It is never reused, so the name of a final node finds nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct NodeId {
    /// Counts from 1, in the order of submission.
    pub serial: u64,
    pub slot: u32,
}

/// How a command ended, with its frozen times if it was timed.
pub(crate) type Verdict = Result<Option<Box<Profile>>, Failure>;

pub(crate) struct Signal {
    pub(super) id: NodeId,
    /// When the command was submitted, if it is timed.
    pub submitted: Option<u64>,
    /// Its user asked for its times. Others are timed only for a trace or a metric, which must not change the program.
    pub profiled: bool,
    /// For a command that was only recorded: which recording has it, and its position there.
    pub recorded: Option<(NonZeroU32, u32)>,
    started: AtomicBool,
    outcome: OnceLock<Verdict>,
}

impl Signal {
    pub(super) fn new(id: NodeId, submitted: Option<u64>, profiled: bool) -> Self {
        Self { id, submitted, profiled, recorded: None, started: AtomicBool::new(false), outcome: OnceLock::new() }
    }

    pub fn of_no_command(outcome: Verdict) -> Self {
        Self { outcome: outcome.into(), ..Self::new(NodeId { serial: 0, slot: 0 }, None, false) }
    }

    /// It stands for no execution, so whatever asks for its outcome gets `refusal`.
    pub fn of_recorded(recording: NonZeroU32, position: u32, refusal: Error) -> Self {
        Self { recorded: Some((recording, position)), ..Self::of_no_command(Err(Failure::new(refusal))) }
    }

    /// Whether it is the default event's.
    pub fn is_of_nothing(&self) -> bool {
        self.id.serial == 0 && matches!(self.outcome(), Some(Ok(_)))
    }

    pub fn has_started(&self) -> bool {
        self.started.load(Relaxed)
    }

    /// Nothing until the command is final, and then always the same.
    pub fn outcome(&self) -> Option<&Verdict> {
        self.outcome.get()
    }

    pub(super) fn start(&self) {
        self.started.store(true, Relaxed);
    }

    pub(super) fn finish(&self, outcome: Verdict) {
        let first = self.outcome.set(outcome).is_ok();
        debug_assert!(first, "a command became final twice");
    }
}
