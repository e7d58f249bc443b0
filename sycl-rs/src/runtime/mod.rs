//! The scheduler, and the untyped things that it schedules.
//!
//! `docs/internals/scheduler.md` explains the rules. Locks are taken in this order, and none is held across a wait, a build, a
//! transfer or user code:
//!
//! 1. the scheduler's state;
//! 2. one of: an allocation's history, an allocation's residence, a queue's state, the pool of task threads.
//!
//! A back end's locks are taken with none of these held. A trace's lock may be taken under any of them.
//!
//! The modules here name each other only through `super`, and take threads and locks from `sync`. That lets the model
//! checker compile the very same files against its own. The one exception is the thread in `failure` that calls handlers,
//! which takes no part in scheduling.

mod allocation;
mod bell;
mod command;
mod execute;
mod failure;
mod observe;
mod owner;
mod parts;
mod pool;
mod queue;
mod rehearsal;
mod scheduler;
mod signal;
mod sync;

#[cfg(test)]
mod interleavings;
mod process;

pub(crate) use allocation::{Allocation, ElementRules, Placement};
pub(crate) use command::{Command, Label, Mode, Requirement, Requirements, Task};
pub(crate) use owner::Owner;
pub(crate) use parts::{Need, Part};
pub(crate) use process::{guard_exit, scheduler, started_at};
pub(crate) use queue::{QueueProperties, QueueState};
pub(crate) use scheduler::{HostAccess, Stage};
pub(crate) use signal::Signal;
