//! Counters that are read around a region of the program, or around a command that the host runs.
//!
//! A [`Meter`] holds any number of [`Metric`]s: those here, and your own.
//!
//! ```
//! use sycl_rs::metrics::{Meter, ThreadCpuTime, WallTime};
//!
//! let meter = Meter::new().with(ThreadCpuTime).with(WallTime);
//! let (sum, readings) = meter.measure("sum", || (0..1000u32).sum::<u32>());
//! println!("{readings}"); // sum: thread CPU time 1210 ns, wall time 590 ns
//! assert!(readings.get("wall time")? <= readings.end() - readings.start());
//! # sycl_rs::Result::<()>::Ok(())
//! ```

mod clocks;
mod cpu_time;
#[cfg(feature = "hardware-counters")]
mod hardware;
pub(crate) mod kernels;
mod meter;
pub(crate) mod totals;

pub use clocks::{Cycles, LogicalClock, ProcessCpuTime, ThreadCpuTime, UserClock, WallTime};
#[cfg(feature = "hardware-counters")]
pub use hardware::HardwareCounter;
pub use kernels::KernelCounter;
pub use meter::{Meter, Reading, Readings, Region};
pub use totals::{BytesTransferred, DeviceTime};

use crate::Result;

/// A count that never goes back. A region's value is the count after it, less the count before.
///
/// ```
/// use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
/// use sycl_rs::metrics::{Meter, Metric};
///
/// static SOLVED: AtomicU64 = AtomicU64::new(0);
///
/// struct Solved;
///
/// impl Metric for Solved {
///     fn name(&self) -> &str {
///         "systems solved"
///     }
///
///     fn read(&self) -> sycl_rs::Result<u64> {
///         Ok(SOLVED.load(Relaxed))
///     }
/// }
///
/// let (_, readings) = Meter::new().with(Solved).measure("step", || SOLVED.fetch_add(3, Relaxed));
/// assert_eq!(readings.to_string(), "step: systems solved 3");
/// ```
pub trait Metric: Send + Sync {
    /// The name by which [`Readings::get`] finds it.
    fn name(&self) -> &str;

    /// What it counts, such as `ns`. Empty for a plain number.
    fn unit(&self) -> &str {
        ""
    }

    /// The count now. Both readings of a region are made on one thread.
    ///
    /// # Errors
    /// Why it is unavailable. A metric that cannot be read must never say zero.
    fn read(&self) -> Result<u64>;
}
