//! The behaviour that DPC++'s end-to-end tests check, with one test for each of them, named after it.
//! They are written afresh. Each gives its counterpart's path under `sycl/test-e2e/` in <https://github.com/intel/llvm>,
//! and says where it checks something else on purpose. Those of `Graph` are in the conformance suite.
//!
//! They run on the default device, and assume nothing of it: sizes come from its limits, and where it may lack a
//! feature, the refusal is asserted instead.

mod accessors;
mod atomics;
mod barriers;
mod buffers;
mod events;
mod group_algorithms;
mod handler;
mod host_tasks;
mod in_order;
mod kernels;
mod queues;
mod reductions;
mod scheduler;
mod sub_groups;
mod usm;

use std::fmt::Debug;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use sycl_rs::prelude::*;
use sycl_rs::{Error, ErrorKind, Result};

/// Long enough for anything that is going to happen at all.
const EVENTUALLY: Duration = Duration::from_secs(120);

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
}

/// Asserts that a command does not begin, though it is given the time to.
#[track_caller]
fn assert_held(event: &Event) {
    std::thread::sleep(Duration::from_millis(20));
    assert_eq!(event.status(), CommandStatus::Submitted);
}

/// Runs a check that needs these aspects, and asserts that a device without them refuses its kernel.
#[track_caller]
fn needing(aspects: &[Aspect], check: impl FnOnce() -> Result<()>) -> Result<()> {
    let device = Device::preferred()?;
    if aspects.iter().all(|&aspect| device.has(aspect)) {
        return check();
    }
    assert_fails(check(), ErrorKind::KernelNotSupported);
    Ok(())
}

/// Submit, start and end, which are asserted to be in order and not zero.
#[track_caller]
fn times(event: &Event) -> [u64; 3] {
    let times = [
        event.get_profiling_info::<CommandSubmit>(),
        event.get_profiling_info::<CommandStart>(),
        event.get_profiling_info::<CommandEnd>(),
    ]
    .map(Result::unwrap);
    assert!(times[0] > 0 && times.is_sorted(), "{times:?}");
    times
}

/// A queue on the default device, and one on the host: two memories, unless the default is the host.
fn two_queues() -> Result<[Queue; 2]> {
    Ok([Queue::new()?, Queue::builder().device(&Device::host()).build()?])
}

/// Submits a host task that blocks until the sender is dropped.
fn blocker(queue: &Queue) -> Result<(mpsc::Sender<()>, Event)> {
    let (release, released) = mpsc::channel();
    Ok((release, queue.submit(|h| h.host_task((), move |()| _ = released.recv()))?))
}

/// A list that host tasks and handlers add to.
#[derive(Clone)]
struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    fn new() -> Self {
        Self(Arc::default())
    }

    fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// A queue, and the errors that its async handler gets.
fn watched_queue() -> Result<(Queue, Log<Error>)> {
    let errors = Log::new();
    let sink = errors.clone();
    Ok((Queue::builder().async_handler(move |error| sink.push(error)).build()?, errors))
}

/// An element with padding.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Record {
    tag: u8,
    weight: f32,
    count: i16,
}

impl Record {
    fn number(n: usize) -> Self {
        Self { tag: n as u8, weight: n as f32 / 4.0, count: -(n as i16) }
    }
}
