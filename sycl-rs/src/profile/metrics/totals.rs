//! The metrics that the runtime counts, each for the whole process.

use super::Metric;
use crate::Result;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

static DEVICE_NANOSECONDS: AtomicU64 = AtomicU64::new(0);
static BYTES: AtomicU64 = AtomicU64::new(0);
/// The number of [`DeviceTime`]s.
static WANTED: AtomicUsize = AtomicUsize::new(0);

/// Whether commands must be timed for [`DeviceTime`]'s sake.
#[inline]
pub(crate) fn is_wanted() -> bool {
    WANTED.load(Relaxed) > 0
}

pub(crate) fn add_device_time(duration: Duration) {
    DEVICE_NANOSECONDS.fetch_add(duration.as_nanos() as u64, Relaxed);
}

pub(crate) fn add_bytes(bytes: usize) {
    BYTES.fetch_add(bytes as u64, Relaxed);
}

/// `device time`: the summed durations, in nanoseconds, of the kernels, copies and fills that completed, on any device
/// and from any thread. Wait for a region's commands before it ends.
///
/// While one exists, every new command is timed, also on a queue without profiling. Those that were submitted earlier
/// to such a queue are not counted.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::metrics::{DeviceTime, Meter};
///
/// let (queue, cells) = (Queue::builder().enable_profiling().build()?, Buffer::new(1000)?);
/// let meter = Meter::new().with(DeviceTime::new());
/// let (profile, readings) = meter.measure("fill", || queue.fill(&cells, 1u32)?.profile());
/// assert_eq!(profile?.duration().as_nanos(), readings.get("device time")?.into());
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct DeviceTime(());

impl DeviceTime {
    /// Starts to time all commands.
    pub fn new() -> Self {
        WANTED.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Default for DeviceTime {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for DeviceTime {
    fn drop(&mut self) {
        WANTED.fetch_sub(1, Relaxed);
    }
}

impl Metric for DeviceTime {
    fn name(&self) -> &str {
        "device time"
    }

    fn unit(&self) -> &str {
        "ns"
    }

    fn read(&self) -> Result<u64> {
        Ok(DEVICE_NANOSECONDS.load(Relaxed))
    }
}

/// `bytes transferred`: all data that went between the host's memory and a device's, in either direction, by copies and
/// by implicit transfers, for any thread.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::metrics::{BytesTransferred, Meter};
///
/// // The checking device has a memory of its own, like a GPU.
/// let queue = Queue::builder().device(&Device::checker()).build()?;
/// let cells = Buffer::from(vec![1u32; 1000]);
///
/// let region = Meter::new().with(BytesTransferred).start("there and back");
/// queue.parallel_for(1000, kernel!(|i| cells[i] *= 2))?;
/// assert_eq!(cells.host_read()?[0], 2);
/// assert_eq!(region.finish().get("bytes transferred")?, 8000);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct BytesTransferred;

impl Metric for BytesTransferred {
    fn name(&self) -> &str {
        "bytes transferred"
    }

    fn read(&self) -> Result<u64> {
        Ok(BYTES.load(Relaxed))
    }
}
