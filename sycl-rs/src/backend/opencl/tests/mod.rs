//! Tests of what only the calls to a real driver can show. They are ignored unless asked for, as they need one.

mod faults;
pub(super) mod ledger;
mod spares;
mod streams;
mod timer;

use super::OpenCl;
use super::discovery::{self, Found};
use crate::Device;
use crate::backend::Backend;
use crate::graph::Place;

fn first_device() -> Found {
    // The process's own discovery must not run beside ours.
    super::listed();
    discovery::find().found.into_iter().next().expect("this test needs an OpenCL device")
}

fn open(found: Found) -> Device {
    Device(Backend::Driver(OpenCl::open(found, Place::device(0).unwrap())))
}

/// A device on which brief kernels reach a lane too.
fn with_lanes(mut found: Found) -> Device {
    found.info.extensions.retain(|name| name != "cl_intel_exec_by_local_thread");
    open(found)
}
