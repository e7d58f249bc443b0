//! Devices, queues, data and launches.

mod accessors;
mod buffer;
mod device;
mod function_objects;
mod item;
mod kernel;
mod opencl_interop;
mod queue;
mod spec_constants;
mod usm;
mod windows;

use std::fmt::Debug;
use sycl_rs::{ErrorKind, Result};

/// Asserts that a call failed with this kind, and that its message has these words.
#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
