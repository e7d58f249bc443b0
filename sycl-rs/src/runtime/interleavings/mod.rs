//! Model checking: the runtime's own source files, compiled again with shuttle's threads and locks, and run under many
//! schedules against a driver that is as lazy and erratic as OpenCL allows.
//!
//! Shuttle fails a run in which every thread is blocked, or one never ends. It assumes sequential consistency, and it
//! samples schedules, so this is a search and not a proof.

#![allow(dead_code, unused_imports, clippy::duplicate_mod, reason = "a second copy of the runtime, used in part")]

#[path = "../allocation.rs"]
mod allocation;
#[path = "../bell.rs"]
mod bell;
#[path = "../command.rs"]
mod command;
#[path = "../execute.rs"]
mod execute;
#[path = "../failure.rs"]
mod failure;
#[path = "../observe.rs"]
mod observe;
#[path = "../owner.rs"]
mod owner;
#[path = "../parts.rs"]
mod parts;
#[path = "../pool.rs"]
mod pool;
#[path = "../queue.rs"]
mod queue;
#[path = "../rehearsal.rs"]
mod rehearsal;
#[path = "../scheduler/mod.rs"]
mod scheduler;
#[path = "../signal.rs"]
mod signal;

mod driver;
mod scenarios;
mod sync;
