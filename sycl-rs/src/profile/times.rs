//! A command's times, and the step that freezes them in order.
//!
//! A back end makes a [`Profile`] from what it measured. The scheduler freezes it when the command becomes final, and
//! only then can a user see it.

use super::clock::ClockReading;
use super::counters::{Counted, Counters};
use super::metrics::Readings;
use super::trace::Site;
use std::fmt;
use std::time::Duration;

/// Where a time came from.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::TimeSource;
///
/// let queue = Queue::builder().device(&Device::host()).enable_profiling().build()?;
/// let profile = queue.fill(&Buffer::new(100)?, 1u8)?.profile()?;
/// assert_eq!(profile.source(), TimeSource::Host);
/// assert!(profile.uncertainty().is_zero());
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TimeSource {
    /// The host's clock, read around work that the host did or waited for.
    Host,
    /// The device's clock, mapped by readings of both clocks that its driver takes together.
    PairedTimer,
    /// The device's clock, mapped by reading the host's on both sides of calls to its driver.
    Bracketed,
    /// The host's clock, read at the hand-over and when the command was seen to be done, because the driver's times
    /// are zeros, constants, unsteady or impossible. The duration is an upper bound, unless it was repaired.
    Fallback,
}

/// What a driver reported, in nanoseconds on its device's clock. They may be in any order. Those of a driver that was
/// measured to count in another unit are converted.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let profile = Queue::builder().enable_profiling().build()?.fill(&Buffer::new(100)?, 1u8)?.profile()?;
/// match profile.raw() {
///     Some(raw) => println!("the driver says that it ran from {} to {}", raw.start, raw.end),
///     None => assert_eq!(profile.source(), sycl_rs::TimeSource::Host),
/// }
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct RawTimes {
    /// `CL_PROFILING_COMMAND_QUEUED`.
    pub queued: u64,
    /// `CL_PROFILING_COMMAND_START`.
    pub start: u64,
    /// `CL_PROFILING_COMMAND_END`.
    pub end: u64,
}

/// What was done to a device's times, once mapped, to put them in order.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let profile = Queue::builder().enable_profiling().build()?.fill(&Buffer::new(100)?, 1u8)?.profile()?;
/// // What was measured, before it was made to fit between its neighbours.
/// let measured = profile.duration() + profile.repair().map(|repair| repair.shortened).unwrap_or_default();
/// assert!(profile.duration() <= measured);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Repair {
    /// The nanoseconds by which the start was moved. Positive is later.
    pub shift: i64,
    /// What was cut from the duration, because it could not fit.
    pub shortened: Duration,
}

/// Data that was moved because a command needed it where it was stale. It is timed on the host.
///
/// ```
/// # use sycl_rs::prelude::*;
/// // The checking device has a memory of its own, like a GPU.
/// let queue = Queue::builder().device(&Device::checker()).enable_profiling().build()?;
/// let cells = Buffer::from(vec![1u32; 1000]);
/// let double = kernel!(|i| cells[i] *= 2);
///
/// let first = queue.parallel_for(1000, &double)?.profile()?;
/// assert!(matches!(first.transfers(), [upload] if upload.bytes() == 4000 && upload.end() <= first.start()));
/// assert!(queue.parallel_for(1000, &double)?.profile()?.transfers().is_empty());
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub(crate) direction: Direction,
    pub(crate) device: Site,
    pub(crate) bytes: u64,
    pub(crate) start: u64,
    pub(crate) end: u64,
}

/// Which way a [`Transfer`] went. Data goes between two devices by way of the host.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::Direction;
///
/// // The checking device has a memory of its own, like a GPU.
/// let queue = Queue::builder().device(&Device::checker()).enable_profiling().build()?;
/// let way = |data: Buffer<u8>| queue.prefetch(&data)?.profile().map(|profile| profile.transfers()[0].direction());
/// assert_eq!(way(Buffer::from(vec![1, 2]))?, Direction::Upload);
/// assert_eq!(way(Buffer::new(2)?)?, Direction::Zero);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// From the host to a device.
    Upload,
    /// From a device to the host.
    Download,
    /// Nothing had been written yet, so the device's memory was set to zeros.
    Zero,
}

impl Transfer {
    /// Which way it went.
    pub fn direction(&self) -> Direction {
        self.direction
    }

    /// Its size.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// When it began, on [`clock::now`](crate::clock::now).
    pub fn start(&self) -> u64 {
        self.start
    }

    /// When the data had arrived.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// From its start to its end.
    pub fn duration(&self) -> Duration {
        Duration::from_nanos(self.end - self.start)
    }
}

/// All that is known of when a command ran, from [`Event::profile`](crate::Event::profile).
///
/// The five stamps are nanoseconds on [`clock::now`](crate::clock::now), and always
/// `submit <= handed <= start <= end <= complete`.
///
/// ```
/// use sycl_rs::prelude::*;
///
/// let queue = Queue::builder().enable_profiling().build()?;
/// let profile = queue.fill(&Buffer::<f32>::new(1000)?, 1.0)?.profile()?;
/// println!("{profile}");
/// assert!(profile.submit() <= profile.start() && profile.duration() <= profile.latency());
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct Profile {
    pub(crate) submit: u64,
    pub(crate) handed: u64,
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// Until it is frozen, the moment that the command was seen to be done.
    pub(crate) complete: u64,
    pub(crate) source: TimeSource,
    pub(crate) raw: Option<RawTimes>,
    pub(crate) uncertainty: u64,
    pub(crate) repair: Option<Repair>,
    pub(crate) transfers: Vec<Transfer>,
    pub(crate) readings: Option<Box<Readings>>,
    /// Only for a kernel on a queue with counters, or a replay that has one.
    pub(crate) counted: Option<Box<Counted>>,
}

impl Profile {
    /// Of work that the host timed itself.
    pub(crate) fn on_host(start: u64, end: u64) -> Self {
        Self {
            submit: start,
            handed: start,
            start,
            end,
            complete: end,
            source: TimeSource::Host,
            raw: None,
            uncertainty: 0,
            repair: None,
            transfers: Vec::new(),
            readings: None,
            counted: None,
        }
    }

    pub(crate) fn counters(&self) -> Option<&Counters> {
        self.counted.as_deref()?.as_ref().ok()
    }

    /// From the first of some frozen profiles to the last.
    pub(crate) fn spanning<'p>(mut all: impl Iterator<Item = &'p Self>) -> Option<Self> {
        let mut span = Self { raw: None, repair: None, readings: None, ..all.next()?.clone() };
        for next in all {
            span.handed = span.handed.min(next.handed);
            span.start = span.start.min(next.start);
            span.end = span.end.max(next.end);
            span.complete = span.complete.max(next.complete);
            span.uncertainty = span.uncertainty.max(next.uncertainty);
            span.transfers.extend_from_slice(&next.transfers);
            if let Some(more) = next.counted.as_deref() {
                let so_far = span.counted.map_or(Ok(Counters::ZERO), |counted| *counted);
                span.counted = Some(Box::new(so_far.and_then(|sum| Ok(sum.plus(more.clone()?)))));
            }
            if span.source == TimeSource::Host || next.source == TimeSource::Fallback {
                span.source = next.source;
            }
        }
        Some(span)
    }

    /// Places the command between its hand-over or `predecessors_end`, whichever is later, and the moment that it was
    /// seen to be done. It is shifted first, which keeps the measured duration, and shortened only if it cannot fit.
    pub(crate) fn freeze(&mut self, submit: u64, predecessors_end: u64, now: u64) {
        let earliest = self.handed.max(predecessors_end);
        let latest = self.complete.max(earliest);
        let measured = self.end - self.start;
        let (start, duration) = if self.source == TimeSource::Fallback {
            // Its end is a bound, which cannot move. That of a predecessor may be one too, so this may have begun sooner.
            let duration = self.end.saturating_sub(earliest);
            self.uncertainty = duration.max(earliest - self.handed);
            (earliest, duration)
        } else {
            let duration = measured.min(latest - earliest);
            (self.start.clamp(earliest, latest - duration), duration)
        };
        if (start, duration) != (self.start, measured) {
            let shift = start.wrapping_sub(self.start).cast_signed();
            self.repair = Some(Repair { shift, shortened: Duration::from_nanos(measured - duration) });
        }
        (self.submit, self.start, self.end, self.complete) = (submit, start, start + duration, now.max(latest));
    }

    /// Its start on both clocks, as mapped and before any repair.
    pub(crate) fn clock_reading(&self) -> Option<ClockReading> {
        let device = self.raw.filter(|_| self.source != TimeSource::Fallback)?.start;
        let host = self.start.wrapping_sub_signed(self.repair.map_or(0, |repair| repair.shift));
        Some(ClockReading { device, host, uncertainty: self.uncertainty(), source: self.source })
    }

    /// When it was submitted: after its command group returned, and before `submit` did.
    pub fn submit(&self) -> u64 {
        self.submit
    }

    /// When it left the graph, with its data in place: for its driver, or for the thread that ran it.
    pub fn handed(&self) -> u64 {
        self.handed
    }

    /// When it began to run. No command starts before those that it follows have ended.
    pub fn start(&self) -> u64 {
        self.start
    }

    /// When it ended.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// When it became final: it had been seen to end with no fault, and all that it follows was final.
    pub fn complete(&self) -> u64 {
        self.complete
    }

    /// How long it ran: from its start to its end. A command of several passes lasts from the first to the last.
    pub fn duration(&self) -> Duration {
        Duration::from_nanos(self.end - self.start)
    }

    /// How long it waited, for other commands, its data and its device: from its submit to its start.
    pub fn queueing_delay(&self) -> Duration {
        Duration::from_nanos(self.start - self.submit)
    }

    /// From its submit until it was complete.
    pub fn latency(&self) -> Duration {
        Duration::from_nanos(self.complete - self.submit)
    }

    /// Where its start and end came from.
    pub fn source(&self) -> TimeSource {
        self.source
    }

    /// What its driver reported, if an OpenCL device ran it.
    pub fn raw(&self) -> Option<RawTimes> {
        self.raw
    }

    /// How far, either way, the mapping of the device's clock may have put its start from the truth. It does not
    /// apply to the duration, which is the driver's own.
    pub fn uncertainty(&self) -> Duration {
        Duration::from_nanos(self.uncertainty)
    }

    /// What had to be changed to keep the order, if anything.
    pub fn repair(&self) -> Option<Repair> {
        self.repair
    }

    /// The data that was moved for it, between its submit and its hand-over.
    pub fn transfers(&self) -> &[Transfer] {
        &self.transfers
    }

    /// What the meter of [`Handler::measure`](crate::Handler::measure) read, if it had one.
    pub fn readings(&self) -> Option<&Readings> {
        self.readings.as_deref()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ran {:.1?} after waiting {:.1?}", self.duration(), self.queueing_delay())?;
        match self.source {
            TimeSource::Host => f.write_str(", by the host's clock")?,
            TimeSource::Fallback if self.repair.is_some() => f.write_str(" (the driver's times are unusable)")?,
            TimeSource::Fallback => f.write_str(" (an upper bound: the driver's times are unusable)")?,
            _ => write!(f, ", by the device's clock mapped to within {:.1?}", self.uncertainty())?,
        }
        self.repair.map_or(Ok(()), |Repair { shift, shortened }| {
            write!(f, "; repaired: shifted by {shift} ns and shortened by {shortened:?}")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frozen(start: u64, end: u64, predecessors_end: u64) -> ((u64, u64), Option<(i64, u128)>) {
        let source = TimeSource::Bracketed;
        let mut profile = Profile { handed: 100, complete: 200, source, ..Profile::on_host(start, end) };
        profile.freeze(90, predecessors_end, 300);
        assert_eq!((profile.submit, profile.handed, profile.complete), (90, 100, 300));
        ((profile.start, profile.end), profile.repair.map(|repair| (repair.shift, repair.shortened.as_nanos())))
    }

    #[test]
    fn times_are_kept_then_shifted_and_only_then_shortened() {
        assert_eq!(frozen(120, 131, 0), ((120, 131), None));
        assert_eq!(frozen(70, 81, 0), ((100, 111), Some((30, 0))));
        assert_eq!(frozen(195, 206, 0), ((189, 200), Some((-6, 0))));
        assert_eq!(frozen(120, 131, 150), ((150, 161), Some((30, 0))));
        assert_eq!(frozen(120, 131, 195), ((195, 200), Some((75, 6))));
        assert_eq!(frozen(120, 131, 250), ((250, 250), Some((130, 11))));
    }

    #[test]
    fn a_bound_that_is_narrowed_says_so() {
        let frozen = |predecessors_end| {
            let mut profile = Profile { source: TimeSource::Fallback, ..Profile::on_host(100, 200) };
            profile.freeze(90, predecessors_end, 300);
            let repair = profile.repair.map(|repair| (repair.shift, repair.shortened.as_nanos()));
            ((profile.start, profile.end), profile.uncertainty, repair)
        };
        assert_eq!(frozen(100), ((100, 200), 100, None));
        assert_eq!(frozen(130), ((130, 200), 70, Some((30, 30))));
        // Its predecessor was seen in the same batch, and so was given all the time of both.
        assert_eq!(frozen(200), ((200, 200), 100, Some((100, 100))));
    }
}
