//! Lesson 2: read docs/course/02-devices.md, then run `cargo lesson 2`.

use sycl_rs::{Result, prelude::*};

/// A score for `Device::select`. A GPU is best and the host is worst, and a device that cannot hold a buffer of `bytes`
/// is ruled out.
pub fn score(device: &Device, bytes: u64) -> Option<i64> {
    // Exercise: every device that is large enough gets the same score. Rank them.
    (bytes <= device.max_mem_alloc_size()).then_some(1)
}

/// A queue on a device that has all these aspects if there is one, and otherwise on the host.
pub fn open(aspects: &[Aspect]) -> Result<Queue> {
    // Exercise: this gives up on a machine that has no such device.
    let device = Device::with_aspects(aspects)?;
    Queue::builder().device(&device).build()
}
