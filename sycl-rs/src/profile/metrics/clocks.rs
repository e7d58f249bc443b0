//! The metrics that are clocks: the host's, and two for deterministic tests.

use super::Metric;
use super::cpu_time::{Whose, cpu_time};
use crate::profile::clock::{self, FastClock};
use crate::{Error, ErrorKind, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// `wall time`: nanoseconds on [`clock::now`].
///
/// ```
/// use sycl_rs::metrics::{Meter, WallTime};
///
/// let nap = || std::thread::sleep(std::time::Duration::from_millis(1));
/// assert!(Meter::new().with(WallTime).measure("nap", nap).1.get("wall time")? >= 1_000_000);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct WallTime;

impl Metric for WallTime {
    fn name(&self) -> &str {
        "wall time"
    }

    fn unit(&self) -> &str {
        "ns"
    }

    fn read(&self) -> Result<u64> {
        Ok(clock::now())
    }
}

/// `thread CPU time`: nanoseconds for which the region's own thread ran. Windows counts it in steps of 15.6 ms.
///
/// ```
/// use sycl_rs::metrics::{Meter, ThreadCpuTime};
///
/// let (_, readings) = Meter::new().with(ThreadCpuTime).measure("sum", || (0..1000u32).sum::<u32>());
/// println!("the sum took {} ns", readings.get("thread CPU time")?);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct ThreadCpuTime;

impl Metric for ThreadCpuTime {
    fn name(&self) -> &str {
        "thread CPU time"
    }

    fn unit(&self) -> &str {
        "ns"
    }

    fn read(&self) -> Result<u64> {
        cpu_time(Whose::Thread)
    }
}

/// `process CPU time`: nanoseconds for which all threads ran, a CPU driver's too. Windows counts it in steps of
/// 15.6 ms.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::metrics::{Meter, ProcessCpuTime};
///
/// // It counts the threads that run the command, where `ThreadCpuTime` would count only the waiting.
/// let (queue, cells) = (Queue::new()?, Buffer::new(1000)?);
/// let region = Meter::new().with(ProcessCpuTime).start("fill");
/// queue.fill(&cells, 1u32)?.wait()?;
/// println!("the fill took {} ns", region.finish().get("process CPU time")?);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct ProcessCpuTime;

impl Metric for ProcessCpuTime {
    fn name(&self) -> &str {
        "process CPU time"
    }

    fn unit(&self) -> &str {
        "ns"
    }

    fn read(&self) -> Result<u64> {
        cpu_time(Whose::Process)
    }
}

/// `cycles`: ticks of the [`FastClock`], which come at one rate whatever the core's speed. It is available where that
/// clock is.
///
/// ```
/// use sycl_rs::clock::FastClock;
/// use sycl_rs::metrics::{Cycles, Meter};
///
/// let (_, readings) = Meter::new().with(Cycles::new()).measure("sum", || (0..1000u32).sum::<u32>());
/// assert_eq!(readings.get("cycles").is_ok(), FastClock::get().is_some());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Cycles(Option<FastClock>);

impl Cycles {
    /// Calibrates the clock now, if nothing has yet, so that no region pays for that.
    pub fn new() -> Self {
        Self(FastClock::get())
    }
}

impl Default for Cycles {
    fn default() -> Self {
        Self::new()
    }
}

impl Metric for Cycles {
    fn name(&self) -> &str {
        "cycles"
    }

    fn read(&self) -> Result<u64> {
        let absent = || Error::new(ErrorKind::Unavailable, "the processor has no invariant cycle counter");
        self.0.as_ref().map(FastClock::ticks).ok_or_else(absent)
    }
}

/// `logical clock`: goes up by one each time that it is read, so a region reads 1, plus 2 for each region inside it.
/// Clones share the count.
///
/// ```
/// use sycl_rs::metrics::{LogicalClock, Meter};
///
/// let meter = Meter::new().with(LogicalClock::new());
/// let ((_, inner), outer) = meter.measure("outer", || meter.measure("inner", || ()));
/// assert_eq!((inner.get("logical clock")?, outer.get("logical clock")?), (1, 3));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct LogicalClock(Arc<AtomicU64>);

impl LogicalClock {
    /// A clock at zero.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Metric for LogicalClock {
    fn name(&self) -> &str {
        "logical clock"
    }

    fn read(&self) -> Result<u64> {
        Ok(self.0.fetch_add(1, Relaxed))
    }
}

/// A clock that the program sets itself, such as a simulation's. Clones share the count.
///
/// ```
/// use sycl_rs::metrics::{Meter, UserClock};
///
/// let simulated = UserClock::new("simulated time", "ms");
/// let (_, readings) = Meter::new().with(simulated.clone()).measure("step", || simulated.advance(20));
/// assert_eq!(readings.to_string(), "step: simulated time 20 ms");
/// ```
#[derive(Clone, Debug)]
pub struct UserClock {
    name: String,
    unit: String,
    count: Arc<AtomicU64>,
}

impl UserClock {
    /// A clock at zero.
    pub fn new(name: impl Into<String>, unit: impl Into<String>) -> Self {
        Self { name: name.into(), unit: unit.into(), count: Arc::default() }
    }

    /// Sets it. A region during which it went back has an error for a value.
    pub fn set(&self, count: u64) {
        self.count.store(count, Relaxed);
    }

    /// Moves it on.
    pub fn advance(&self, by: u64) {
        self.count.fetch_add(by, Relaxed);
    }
}

impl Metric for UserClock {
    fn name(&self) -> &str {
        &self.name
    }

    fn unit(&self) -> &str {
        &self.unit
    }

    fn read(&self) -> Result<u64> {
        Ok(self.count.load(Relaxed))
    }
}
