//! The kernel language and the work-group model.

/// Runs a body as a kernel and as a plain closure, and compares the results.
macro_rules! assert_like_rust {
    ($count:expr, |$id:ident| -> $ty:ty $body:block) => {{
        let results = Buffer::<$ty>::new($count)?;
        Queue::new()?.parallel_for($count, kernel!(|$id| results[$id] = $body))?.wait()?;
        assert_eq!(results.to_vec()?, (0..$count).map(|$id: usize| $body).collect::<Vec<$ty>>());
    }};
}

mod adaptors;
mod arithmetic;
mod aspects;
mod atomics;
mod captures;
mod checked_loops;
mod coercions;
mod collectives;
mod control;
mod data;
mod divergence;
mod doubles;
mod endless_loops;
mod enums;
mod faults;
mod flags;
mod found;
mod functions;
mod geometry;
#[rustfmt::skip]
mod groups;
mod helpers;
mod iterators;
#[rustfmt::skip]
#[allow(clippy::manual_is_multiple_of, reason = "it tests `%` in a guard")]
mod language;
mod launches;
#[allow(clippy::precedence, reason = "it mixes many operators in few lines")]
mod long_ranges;
mod masks;
mod names;
mod order;
mod overlapping_borrows;
mod products;
mod reductions;
mod references;
mod refusals;
mod slices;
mod staging;
mod tiles;
mod traits;
mod vectors;
mod work_groups;

use sycl_rs::{ErrorKind, Event, Result};
use sycl_rs_tests::{assert_error, is_accepted};

/// The launch is accepted and then faults. Its kernel is on the line of this call.
#[track_caller]
fn assert_fault(launch: Result<Event>, parts: &[&str]) {
    let caller = std::panic::Location::caller();
    let place = format!("{}:{}: ", caller.file(), caller.line());
    assert_error(&launch.unwrap().wait().unwrap_err(), ErrorKind::KernelFault, &[parts, &[&place]].concat());
}

/// The kernel is on the line of this call.
#[track_caller]
fn assert_refused(launch: Result<Event>, reason: &str) {
    let caller = std::panic::Location::caller();
    let place = format!("{}:{}: ", caller.file(), caller.line());
    assert_error(&launch.unwrap_err(), ErrorKind::KernelNotSupported, &[&place, reason]);
}
