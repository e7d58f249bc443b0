//! Work-groups and sub-groups.

mod group;
mod group_functions;
mod sub_group;
mod uniformity;

use std::fmt::Debug;
use sycl_rs::{ErrorKind, Result};

#[track_caller]
fn assert_refused<T: Debug>(launch: Result<T>, parts: &[&str]) {
    let error = launch.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::KernelNotSupported, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "no `{part}` in: {error}");
    }
}
