//! Reads a set of metrics on both sides of a region, and keeps the differences.

use super::Metric;
use crate::profile::clock;
use crate::profile::trace::{self, Record};
use crate::{Error, Result};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// The metrics to read around a region of the program. Cloning it shares them.
///
/// ```
/// use sycl_rs::metrics::{DeviceTime, Meter, WallTime};
/// use sycl_rs::prelude::*;
///
/// let (queue, cells) = (Queue::new()?, Buffer::<f32>::new(1000)?);
/// let meter = Meter::new().with(WallTime).with(DeviceTime::new());
/// let region = meter.start("clear");
/// queue.fill(&cells, 0.0)?.wait()?;
/// let readings = region.finish();
/// assert!(readings.get("device time")? <= readings.get("wall time")?);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Default)]
pub struct Meter(Vec<Arc<dyn Metric>>);

impl Meter {
    /// A meter with no metrics. Its regions still have times, and appear in traces.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a metric. Those added last are read closest to the region, so they count least of the others' cost.
    #[must_use = "only the meter that is returned has the metric"]
    pub fn with(mut self, metric: impl Metric + 'static) -> Self {
        self.0.push(Arc::new(metric));
        self
    }

    /// Begins a region. Regions may nest and overlap.
    pub fn start(&self, name: impl Into<String>) -> Region {
        let name = name.into();
        let meter = self.clone();
        let start = clock::now();
        #[cfg(feature = "tracing")]
        let span = tracing::info_span!(target: "sycl_rs", "region", name).entered();
        Region {
            before: self.0.iter().map(|metric| metric.read()).collect(),
            name,
            meter,
            start,
            #[cfg(feature = "tracing")]
            _span: span,
            on_one_thread: PhantomData,
        }
    }

    /// Calls `work` as a region.
    pub fn measure<R>(&self, name: impl Into<String>, work: impl FnOnce() -> R) -> (R, Readings) {
        let region = self.start(name);
        (work(), region.finish())
    }
}

impl fmt::Debug for Meter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Meter").field(&Vec::from_iter(self.0.iter().map(|metric| metric.name()))).finish()
    }
}

/// A region that has begun. It stays on its thread, because some metrics are a thread's own.
///
/// ```
/// use sycl_rs::metrics::Meter;
///
/// let (outer, inner) = (Meter::new().start("frame"), Meter::new().start("physics"));
/// let (inner, outer) = (inner.finish(), outer.finish());
/// assert!(outer.start() <= inner.start() && inner.end() <= outer.end());
/// ```
#[must_use = "a region is measured only if it is finished"]
pub struct Region {
    name: String,
    meter: Meter,
    start: u64,
    before: Vec<Result<u64>>,
    #[cfg(feature = "tracing")]
    _span: tracing::span::EnteredSpan,
    on_one_thread: PhantomData<*const ()>,
}

impl Region {
    /// Ends it, and adds it to every trace that is recording. It waits for no command.
    pub fn finish(self) -> Readings {
        let mut after = Vec::from_iter(self.meter.0.iter().rev().map(|metric| metric.read()));
        let end = clock::now();
        after.reverse();
        let counts = self.before.into_iter().zip(after);
        let all = self.meter.0.iter().zip(counts).map(|(metric, counts)| Reading::between(&**metric, counts)).collect();
        let readings = Readings { name: self.name, start: self.start, end, all };
        if trace::is_on() {
            let thread = std::thread::current();
            let thread = thread.name().map_or_else(|| format!("{:?}", thread.id()), String::from);
            trace::emit(Record::Region { thread, readings: readings.clone() });
        }
        readings
    }
}

impl fmt::Debug for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Region").field("name", &self.name).finish_non_exhaustive()
    }
}

/// How far each metric of a [`Meter`] moved during one region.
///
/// ```
/// use sycl_rs::metrics::{LogicalClock, Meter, UserClock};
///
/// let rows = UserClock::new("rows", "");
/// let meter = Meter::new().with(LogicalClock::new()).with(rows.clone());
/// let (_, readings) = meter.measure("load", || rows.advance(12));
/// assert_eq!(readings.get("rows")?, 12);
/// assert_eq!(readings.to_string(), "load: logical clock 1, rows 12");
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct Readings {
    name: String,
    start: u64,
    end: u64,
    all: Vec<Reading>,
}

impl Readings {
    /// The region's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// When the region began, on [`clock::now`].
    pub fn start(&self) -> u64 {
        self.start
    }

    /// When it ended.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// The value of the first metric with this name.
    ///
    /// # Errors
    /// As for [`Reading::value`], or [`Invalid`](crate::ErrorKind::Invalid) if the meter has no such metric.
    pub fn get(&self, metric: &str) -> Result<u64> {
        self.iter().find(|reading| reading.name == metric).map(Reading::value).unwrap_or_else(|| {
            let known = Vec::from_iter(self.iter().map(Reading::name));
            Err(Error::invalid(format!("no metric is named {metric:?}; the meter has {known:?}")))
        })
    }

    /// Each metric, in the meter's order.
    pub fn iter(&self) -> impl Iterator<Item = &Reading> {
        self.all.iter()
    }
}

impl fmt::Display for Readings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        let separators = std::iter::once(": ").chain(std::iter::repeat(", "));
        self.iter().zip(separators).try_for_each(|(reading, separator)| write!(f, "{separator}{reading}"))
    }
}

/// How far one metric moved during one region.
///
/// ```
/// use sycl_rs::metrics::{Meter, UserClock};
///
/// let simulated = UserClock::new("simulated time", "ms");
/// let (_, readings) = Meter::new().with(simulated.clone()).measure("step", || simulated.advance(20));
/// let reading = readings.iter().next().unwrap();
/// assert_eq!((reading.name(), reading.value()?, reading.unit()), ("simulated time", 20, "ms"));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct Reading {
    name: String,
    unit: String,
    value: Result<u64>,
}

impl Reading {
    fn between(metric: &dyn Metric, (before, after): (Result<u64>, Result<u64>)) -> Self {
        let value = before.and_then(|before| {
            let after = after?;
            let backwards = || Error::invalid(format!("`{}` went back from {before} to {after}", metric.name()));
            after.checked_sub(before).ok_or_else(backwards)
        });
        Self { name: metric.name().into(), unit: metric.unit().into(), value }
    }

    /// The metric's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The metric's unit. It is empty for a plain count.
    pub fn unit(&self) -> &str {
        &self.unit
    }

    /// The count after the region, less that before.
    ///
    /// # Errors
    /// Why the metric is unavailable, or [`Invalid`](crate::ErrorKind::Invalid) if it went backwards.
    pub fn value(&self) -> Result<u64> {
        self.value.clone()
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Ok(value) if self.unit.is_empty() => write!(f, "{} {value}", self.name),
            Ok(value) => write!(f, "{} {value} {}", self.name, self.unit),
            Err(error) => write!(f, "{} unavailable ({error})", self.name),
        }
    }
}
