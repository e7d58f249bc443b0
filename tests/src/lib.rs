//! What the test programs share.

pub mod elsewhere;
pub mod mock;

use sycl_rs::{Aspect, Device};

/// Whether an OpenCL driver is behind the device.
pub fn is_opencl(device: &Device) -> bool {
    !device.is_host() && !device.has(Aspect::Checking)
}
