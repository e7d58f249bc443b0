//! Vectors, and how kernels reach memory.

/// Runs a body as a kernel for each id below `count`, and gives the results.
macro_rules! on_device {
    ($count:expr, |$id:ident| -> $ty:ty $body:block) => {{
        let results = Buffer::<$ty>::new($count)?;
        Queue::new()?.parallel_for($count, kernel!(|$id| results[$id] = $body))?.wait()?;
        results.to_vec()?
    }};
}

mod bit_cast;
mod group_copy;
#[cfg(feature = "f16")]
mod halves;
mod local_accessor;
mod local_view;
mod marray;
mod pointers;
mod rounding;
mod vector_api;
mod vector_load_store;
mod vector_operators;

use sycl_rs::{ErrorKind, Event, Result};
use sycl_rs_tests::assert_error;

/// The launch is accepted, and then faults on that line of the caller's file.
#[track_caller]
fn assert_fault(launch: Result<Event>, line: u32, message: &str) {
    let place = format!("{}:{line}: ", std::panic::Location::caller().file());
    assert_error(&launch.unwrap().wait().unwrap_err(), ErrorKind::KernelFault, &[&place, message]);
}
