//! What the test programs share.

pub mod elsewhere;
pub mod mock;

use sycl_rs::{Aspect, Device, Error, ErrorKind, Event, Result};

/// Whether an OpenCL driver is behind the device.
pub fn is_opencl(device: &Device) -> bool {
    !device.is_host() && !device.has(Aspect::Checking)
}

/// Checks the kind of an error, and that its message has each of these parts.
#[track_caller]
pub fn assert_error(error: &Error, kind: ErrorKind, parts: &[&str]) {
    let message = error.to_string();
    assert_eq!(error.kind(), kind, "{message}");
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

/// Whether the default device has what a launch needs. If not, the launch must have been refused for that.
#[track_caller]
pub fn is_accepted(launch: Result<Event>, needs: &[Aspect]) -> bool {
    let device = Device::preferred().unwrap();
    let lacking = Vec::from_iter(needs.iter().filter(|&&aspect| !device.has(aspect)));
    if lacking.is_empty() {
        launch.unwrap();
        return true;
    }
    let error = launch.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::KernelNotSupported, "{error}");
    assert!(lacking.iter().any(|aspect| error.to_string().contains(&format!("`Aspect::{aspect:?}`"))), "{error}");
    false
}
