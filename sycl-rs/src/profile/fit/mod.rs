//! Maps a device's clock onto the host's, trusting nothing that the host can contradict.
//!
//! Each command bounds the offset between the clocks: it was queued after we handed it over, and ended before we saw
//! it finish. Most drivers also stamp it as queued before their call returns, which is used until it proves false. A
//! paired timer call bounds the offset far more tightly. An observation that contradicts all before it means that
//! a clock has stepped, and the fit starts again from it. A duration is never fitted: it is the driver's, to the tick.
//!
//! Times come here in nanoseconds. The back end converts those of a driver that counts in another unit.

mod counter;
mod line;
#[cfg(test)]
mod simulation;

use super::clock::ClockReading;
use super::{Profile, RawTimes, TimeSource};
use counter::Counter;
use line::{Bounds, Line, MOST_DRIFT, Point};
use std::time::Duration;

/// No real clock has run for as few nanoseconds as this by the end of a command.
const PLACEHOLDER: u64 = 1000;
/// The number of failures of one kind after which a driver is no longer given the benefit of the doubt.
const HOPELESS: u32 = 3;
/// A counter that has not wrapped yet is taken to last at least this many nanoseconds.
const SHORTEST_PERIOD: i128 = 1 << 32;

/// One command, on both clocks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Observation {
    /// On the host's clock: before the enqueue call, after it, and once the command was done.
    pub handed: u64,
    pub returned: u64,
    pub seen: u64,
    pub raw: RawTimes,
}

/// What is known of one device's clock.
#[derive(Debug)]
pub(crate) struct DeviceClock {
    counter: Counter,
    line: Option<Line>,
    most_drift: i128,
    /// The driver says that it has a timer.
    has_timer: bool,
    /// The line rests on paired readings.
    paired: bool,
    /// The counter has been seen to wrap, so its period is more than a guess.
    wraps: bool,
    /// The driver's last answer, and the first command that it was given for.
    repeated: Option<Observation>,
    unusable_in_a_row: u32,
    /// The number of commands that seemed to be queued after their enqueue call had returned.
    late_stamps: u32,
}

impl DeviceClock {
    /// `resolution` is the driver's, in nanoseconds. Zero means that its times are constants. `stamps_late` says that it
    /// is known to stamp some commands as queued only when it sends them to the device.
    pub fn new(resolution: u64, stamps_late: bool) -> Self {
        let late_stamps = if stamps_late { HOPELESS } else { 0 };
        Self {
            counter: Counter::new(resolution),
            line: None,
            most_drift: MOST_DRIFT,
            has_timer: resolution > 0,
            paired: false,
            wraps: false,
            repeated: None,
            unusable_in_a_row: 0,
            late_stamps,
        }
    }

    /// Learns that its times are converted from a unit of so many nanoseconds, by a factor that may be wrong by the share
    /// `error`. Only before any has been believed.
    pub fn set_unit(&mut self, nanoseconds: u64, error: f64) {
        self.counter = Counter::new(self.counter.tick.max(nanoseconds));
        self.most_drift = MOST_DRIFT + (error * f64::from(u32::MAX)) as i128;
        self.unusable_in_a_row = 0;
    }

    /// Learns that its times keep no steady pace.
    pub fn distrust(&mut self) {
        self.has_timer = false;
    }

    /// Whether the next command can be expected to have usable times.
    pub fn is_running(&self) -> bool {
        self.has_timer && self.unusable_in_a_row < HOPELESS
    }

    /// Learns that the device's clock read `device` between two readings of the host's.
    pub fn pair(&mut self, before: u64, device: u64, after: u64) -> ClockReading {
        self.counter.see(device);
        let at = self.unwrap(device, before);
        self.learn(self.bracket(before, at, after), at != device.into());
        self.paired = true;
        let uncertainty = Duration::from_nanos((after - before).div_ceil(2) + self.counter.tick);
        ClockReading { device, host: before.midpoint(after), uncertainty, source: TimeSource::PairedTimer }
    }

    /// Learns from a command, and maps it. One whose driver gave no usable times is timed from the host.
    pub fn map(&mut self, command: Observation) -> Profile {
        let Observation { handed, seen, raw, .. } = command;
        let mut profile = Profile { raw: Some(raw), source: TimeSource::Fallback, ..Profile::on_host(handed, seen) };
        let Some(duration) = self.duration(command) else {
            self.unusable_in_a_row = self.unusable_in_a_row.saturating_add(1);
            return profile;
        };
        self.unusable_in_a_row = 0;
        let start = self.locate(command, duration);
        if let Some((offset, uncertainty)) = self.line.map(|line| line.offset(start)) {
            // A value stands for a whole tick, whose middle is taken.
            let half = self.counter.tick / 2;
            profile.start = (start + offset + i128::from(half)).clamp(0, (u64::MAX - duration).into()) as u64;
            profile.end = profile.start + duration;
            profile.uncertainty = uncertainty.saturating_add(self.counter.tick - half);
            profile.source = if self.paired { TimeSource::PairedTimer } else { TimeSource::Bracketed };
        }
        profile
    }

    /// The command's duration by its driver, unless that cannot be true.
    fn duration(&mut self, command: Observation) -> Option<u64> {
        let Observation { handed, seen, raw: raw @ RawTimes { start, end, .. }, .. } = command;
        let first = *self.repeated.insert(self.repeated.filter(|first| first.raw == raw).unwrap_or(command));
        let is_stuck = handed > first.returned.saturating_add(self.counter.tick);
        if !self.has_timer || is_stuck || (start <= end && end <= PLACEHOLDER) {
            return None;
        }
        let mut counter = self.counter;
        counter.see(start);
        counter.see(end);
        // A little more than the host saw is drift or a coarse tick, and is cut later. Twice as much is nonsense.
        let longest = (seen - handed).saturating_add(counter.tick).saturating_mul(2);
        let duration = counter.elapsed(start, end).filter(|&duration| duration <= longest)?;
        (self.counter, self.wraps) = (counter, self.wraps || end < start);
        // Nothing tells whether whole periods were spent waiting or running, even if they are the first.
        let period = if self.wraps { counter.period() } else { counter.period().max(SHORTEST_PERIOD) };
        (i128::from(seen - handed) < period).then_some(duration)
    }

    /// Learns from a command, and returns its start on the unwrapped clock.
    fn locate(&mut self, command: Observation, duration: u64) -> i128 {
        let Observation { handed, returned, seen, raw } = command;
        let tick = i128::from(self.counter.tick);
        let seen_by = |end: i128| Point { at: end, offset: i128::from(seen) - end };

        // Intel's driver gives some commands no such time.
        if raw.queued != 0 {
            self.counter.see(raw.queued);
            let queued = self.unwrap(raw.queued, handed);
            // Some drivers report a start before it. That is mapped as it stands, and repaired in plain view.
            let wait = self.counter.elapsed(raw.queued, raw.start);
            let start = queued + wait.map_or(i128::from(raw.start) - i128::from(raw.queued), i128::from);
            let in_call = self.bracket(handed, queued, returned);
            let certain = Bounds { high: seen_by(queued.max(start + i128::from(duration))), ..in_call };
            if Line::new(certain, self.most_drift).allows(certain.high) {
                let allows = |high: Point| self.line.is_none_or(|line| line.allows(high));
                let is_late = !allows(in_call.high) && allows(certain.high);
                self.late_stamps = self.late_stamps.saturating_add(is_late.into());
                self.learn(certain, queued != raw.queued.into());
                if !is_late && self.late_stamps < HOPELESS {
                    self.learn(in_call, false);
                }
                return start;
            }
        }
        let start = self.unwrap(raw.start, handed.midpoint(seen));
        let low = Point { at: start, offset: i128::from(handed) - start - tick };
        self.learn(Bounds { low, high: seen_by(start + i128::from(duration)) }, start != raw.start.into());
        start
    }

    /// What it says of the offset that the device's clock read `at` between two times of the host's.
    fn bracket(&self, before: u64, at: i128, after: u64) -> Bounds {
        let tick = i128::from(self.counter.tick);
        let point = |host: u64, slack: i128| Point { at, offset: i128::from(host) - at + slack };
        Bounds { low: point(before, -tick), high: point(after, 0) }
    }

    /// A value that the counter had at about this time of the host's, on a clock that does not wrap.
    fn unwrap(&self, value: u64, host: u64) -> i128 {
        let Some(line) = &self.line else { return value.into() };
        self.counter.unwrap(value, i128::from(host) - line.last_offset())
    }

    fn learn(&mut self, bounds: Bounds, was_unwrapped: bool) {
        if self.line.as_mut().is_some_and(|line| line.narrow(bounds)) {
            self.wraps |= was_unwrapped;
        } else {
            (self.line, self.paired) = (Some(Line::new(bounds, self.most_drift)), false);
        }
    }
}

/// Narrows the host's bounds on commands with unusable times by the starts of those behind them on an in-order queue.
/// Otherwise one such command would seem to last until the whole batch was seen, and leave the rest no room.
pub(crate) fn bound_fallbacks<'a>(oldest_first: impl DoubleEndedIterator<Item = &'a mut Profile>) {
    let mut next_start = u64::MAX;
    for profile in oldest_first.rev() {
        match profile.source {
            TimeSource::Fallback => profile.end = profile.end.min(next_start).max(profile.start),
            _ => next_start = profile.start,
        }
    }
}
