//! The runtime: devices, data, events, failure and time.

mod buffers;
mod counters;
mod devices;
mod events;
mod failure;
mod launches;
mod metrics;
mod model;
mod ordering;
mod profiling;
mod recorded;
mod transfers;

use std::fmt::Debug;
use std::time::Duration;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

/// Long enough for anything that is going to happen at all.
const EVENTUALLY: Duration = Duration::from_secs(120);

/// Asserts that a call failed with this kind, and that its message has these words.
#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

fn queue_on(device: &Device) -> Result<Queue> {
    Queue::builder().device(device).build()
}

/// The default device and the host: two memories, unless the default is the host.
fn two_queues() -> Result<[Queue; 2]> {
    Ok([Queue::new()?, queue_on(&Device::host())?])
}

/// A queue whose failures are expected, and so are not printed.
fn quiet_queue() -> Result<Queue> {
    Queue::builder().async_handler(drop).build()
}

/// An event that has failed with this reason.
fn failed_event(reason: &str) -> Event {
    let gate = UserEvent::new();
    let event = gate.event();
    gate.fail(reason);
    event
}
