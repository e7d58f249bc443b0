//! Answers to lesson 2. `cargo lesson 2 --solution` runs them.

use sycl_rs::{Result, prelude::*};

/// A need rules devices out, and a preference orders those that are left.
pub fn score(device: &Device, bytes: u64) -> Option<i64> {
    let rank = if device.has(Aspect::Gpu) { 2 } else { i64::from(!device.is_host()) };
    (bytes <= device.max_mem_alloc_size()).then_some(rank)
}

/// The host is always there.
pub fn open(aspects: &[Aspect]) -> Result<Queue> {
    let device = Device::with_aspects(aspects).unwrap_or_else(|_| Device::host());
    Queue::builder().device(&device).build()
}
