//! The processor's event counters, through Linux's `perf_event_open`.

use super::Metric;
use crate::{Error, ErrorKind, Result};

/// One of the processor's event counters, for the region's own thread and in user mode. It needs the
/// `hardware-counters` feature.
///
/// It also needs Linux, a `perf_event_paranoid` of at most 2, and a machine that has the counter: many virtual ones
/// have none. One that has had to take turns with too many others is from then on unavailable on that thread, and
/// is never estimated.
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

#[cfg(target_os = "linux")]
fn read(which: HardwareCounter) -> std::io::Result<u64> {
    use perf_event::events::{Event, Hardware, Software};
    use std::cell::RefCell;
    use std::collections::hash_map::{Entry, HashMap};
    use std::io;

    thread_local! {
        /// Each counts for the thread that opened it.
        static OPEN: RefCell<HashMap<HardwareCounter, perf_event::Counter>> = RefCell::default();
    }
    let event: Event = match which {
        HardwareCounter::CoreCycles => Hardware::CPU_CYCLES.into(),
        HardwareCounter::Instructions => Hardware::INSTRUCTIONS.into(),
        HardwareCounter::CacheReferences => Hardware::CACHE_REFERENCES.into(),
        HardwareCounter::CacheMisses => Hardware::CACHE_MISSES.into(),
        HardwareCounter::Branches => Hardware::BRANCH_INSTRUCTIONS.into(),
        HardwareCounter::BranchMisses => Hardware::BRANCH_MISSES.into(),
        HardwareCounter::PageFaults => Software::PAGE_FAULTS.into(),
    };
    let read = |open: &RefCell<HashMap<_, _>>| {
        let mut open = open.borrow_mut();
        let counter = match open.entry(which) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let mut counter = perf_event::Builder::new().kind(event).build()?;
                counter.enable()?;
                new.insert(counter)
            }
        };
        let reading = counter.read_count_and_time()?;
        // Any region that is still open may span the gap, so no later count can be trusted either.
        if reading.time_running < reading.time_enabled {
            return Err(io::Error::other("it took turns with other counters"));
        }
        Ok(reading.count)
    };
    OPEN.try_with(read).map_err(io::Error::other)?
}

#[cfg(not(target_os = "linux"))]
fn read(_: HardwareCounter) -> std::io::Result<u64> {
    Err(std::io::Error::other("hardware counters are read only on Linux"))
}
