//! The processor's event counters, through Linux's `perf_event_open`.

#[cfg(target_os = "linux")]
mod linux;

use super::Metric;
use crate::{Error, ErrorKind, Result};
#[cfg(target_os = "linux")]
use linux::read;

/// One of the processor's event counters, for the region's own thread and in user mode. It needs the
/// `hardware-counters` feature.
///
/// It also needs Linux, a `perf_event_paranoid` of at most 2, and a machine that has the counter: many virtual ones
/// have none. One that has had to take turns with too many others is from then on unavailable on that thread, and
/// is never estimated. On a processor with several kinds of core, it is the sum over them.
///
/// ```
/// use sycl_rs::metrics::{HardwareCounter, Meter};
///
/// let meter = Meter::new().with(HardwareCounter::Instructions);
/// let (_, readings) = meter.measure("sum", || (0..1000u32).sum::<u32>());
/// match readings.get("instructions") {
///     Ok(count) => assert!(count > 0),
///     Err(error) => assert_eq!(error.kind(), sycl_rs::ErrorKind::Unavailable),
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HardwareCounter {
    /// `core cycles`, at the speed at which the core really ran.
    CoreCycles,
    /// `instructions` retired.
    Instructions,
    /// `cache references`, usually of the last level.
    CacheReferences,
    /// `cache misses`, usually of the last level.
    CacheMisses,
    /// `branches` retired.
    Branches,
    /// `branch misses`.
    BranchMisses,
    /// `page faults`. The kernel counts these, so they need no support from the machine.
    PageFaults,
}

impl Metric for HardwareCounter {
    fn name(&self) -> &str {
        match self {
            Self::CoreCycles => "core cycles",
            Self::Instructions => "instructions",
            Self::CacheReferences => "cache references",
            Self::CacheMisses => "cache misses",
            Self::Branches => "branches",
            Self::BranchMisses => "branch misses",
            Self::PageFaults => "page faults",
        }
    }

    fn read(&self) -> Result<u64> {
        read(*self).map_err(|error| {
            let cause = match error.kind() {
                std::io::ErrorKind::PermissionDenied => "; see /proc/sys/kernel/perf_event_paranoid",
                std::io::ErrorKind::NotFound => "; the machine has no such counter",
                _ => "",
            };
            Error::caused(ErrorKind::Unavailable, format_args!("cannot count {}{cause}", self.name()), error.into())
        })
    }
}

#[cfg(not(target_os = "linux"))]
fn read(_: HardwareCounter) -> std::io::Result<u64> {
    Err(std::io::Error::other("hardware counters are read only on Linux"))
}
