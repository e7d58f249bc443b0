//! The bytes that this rank sends and receives, as metrics.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use sycl_rs::Result;
use sycl_rs::metrics::Metric;

pub static SENT: Traffic = Traffic::named("bytes sent");
pub static RECEIVED: Traffic = Traffic::named("bytes received");

/// The bytes of the messages that have gone one way.
pub struct Traffic {
    name: &'static str,
    bytes: AtomicU64,
}

impl Traffic {
    const fn named(name: &'static str) -> Self {
        Self { name, bytes: AtomicU64::new(0) }
    }

    pub fn add(&self, message: &[f32]) {
        self.bytes.fetch_add(size_of_val(message) as u64, Relaxed);
    }
}

impl Metric for &Traffic {
    fn name(&self) -> &str {
        self.name
    }

    fn read(&self) -> Result<u64> {
        Ok(self.bytes.load(Relaxed))
    }
}
