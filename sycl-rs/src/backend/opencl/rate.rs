//! The unit of a device's times. OpenCL says nanoseconds, but Apple's driver gives ticks of about 42.
//!
//! One command cannot show a clock that is too slow, since it may only have been seen late. Two can: the host's time
//! between them is bounded from both sides, ever more tightly as they lie further apart. So commands are sampled until the
//! bounds allow only nanoseconds, or until they give another unit closely.

use crate::Result;
use crate::profile::{Observation, RawTimes};

const MILLISECOND: u64 = 1_000_000;
/// A clock that is this close to the host's counts nanoseconds.
const TOLERANCE: f64 = 0.02;
/// Another unit is accepted after so many nanoseconds of sampling, if it is known to within this share of itself. Less
/// time would let the jitter of a driver's stamps pass for a wrong rate.
const ENOUGH: [(u64, f64); 3] = [(20 * MILLISECOND, 0.0005), (100 * MILLISECOND, 0.02), (1000 * MILLISECOND, 0.1)];
/// Sampling gives up once it has taken this long and has this many samples. On a busy device each can take seconds.
const LONGEST: u64 = 2000 * MILLISECOND;
const FEWEST_SAMPLES: usize = 16;
/// A clock that has not moved for this long has stopped, unless its tick is longer.
const STOPPED: u64 = 50 * MILLISECOND;
/// Each pause is this part of the time so far, so that there are few samples.
const PAUSE_DIVISOR: u64 = 8;
/// A step or a wrap of the clock spoils one run, and another unit needs two that agree.
const RUNS: usize = 3;

/// The nanoseconds in one of a driver's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rate {
    /// Times 2^32, since an `f64` cannot hold a whole stamp.
    factor: u128,
    /// The share by which it may be wrong.
    pub error: f64,
}

const ONE: u128 = 1 << 32;

impl Rate {
    pub const NANOSECONDS: Self = Self { factor: ONE, error: 0.0 };

    /// `None` if the clock keeps no steady pace. `sample` pauses for some nanoseconds, runs a brief command, and waits for
    /// it. `tick` is the driver's resolution.
    pub fn measure(tick: u64, mut sample: impl FnMut(u64) -> Result<Observation>) -> Result<Option<Self>> {
        let mut previous = None;
        for _ in 0..RUNS {
            let rate = run(tick, &mut sample)?;
            if rate == Some(Self::NANOSECONDS) || rate.zip(previous).is_some_and(|(new, old)| new.agrees_with(old)) {
                return Ok(rate);
            }
            previous = rate;
        }
        Ok(None)
    }

    fn agrees_with(self, other: Self) -> bool {
        (self.factor as f64 / other.factor as f64 - 1.0).abs() <= self.error + other.error + TOLERANCE
    }

    pub fn scale(self, units: u64) -> u64 {
        (u128::from(units).saturating_mul(self.factor) / ONE).try_into().unwrap_or(u64::MAX)
    }

    pub fn scale_times(self, raw: RawTimes) -> RawTimes {
        RawTimes { queued: self.scale(raw.queued), start: self.scale(raw.start), end: self.scale(raw.end) }
    }
}

/// The device's clock read `first` no sooner than `handed` on the host's, and `last` no later than `seen`.
#[derive(Clone, Copy)]
struct Sample {
    handed: u64,
    first: u64,
    last: u64,
    seen: u64,
}

impl Sample {
    fn of(Observation { handed, seen, raw, .. }: Observation) -> Option<Self> {
        // Intel's driver gives some commands no time of queueing.
        let first = if raw.queued == 0 { raw.start } else { raw.queued.min(raw.start) };
        (first > 0 && raw.start <= raw.end).then_some(Self { handed, first, last: raw.end, seen })
    }
}

/// The least and the most nanoseconds that a unit can have.
#[derive(Clone, Copy)]
struct Bounds {
    least: f64,
    most: f64,
}

impl Bounds {
    /// By the pairs of samples that span at least half of the run.
    fn of(samples: &[Sample], elapsed: u64, tick: u64) -> Self {
        let mut bounds = Self { least: 0.0, most: f64::INFINITY };
        for (index, early) in samples.iter().enumerate() {
            for late in samples[index + 1..].iter().filter(|late| late.seen - early.handed >= elapsed / 2) {
                let inner = late.first.saturating_sub(early.last).saturating_add(tick);
                let outer = late.last.saturating_sub(early.first).saturating_sub(tick);
                if outer > 0 {
                    bounds.least = bounds.least.max(late.handed.saturating_sub(early.seen) as f64 / inner as f64);
                    bounds.most = bounds.most.min((late.seen - early.handed) as f64 / outer as f64);
                }
            }
        }
        bounds
    }

    /// The rate, if they are tight enough to tell. Jitter can leave them in either order.
    fn verdict(self, elapsed: u64) -> Option<Rate> {
        let is_one = |rate: f64| (rate - 1.0).abs() <= TOLERANCE;
        if is_one(self.least) && is_one(self.most) {
            return Some(Rate::NANOSECONDS);
        }
        let middle = self.least.midpoint(self.most);
        let error = (self.most - self.least).abs() / 2.0 / middle;
        if !ENOUGH.iter().any(|&(time, share)| elapsed >= time && error <= share) {
            return None;
        }
        let may_be_one = is_one(middle) || (self.least..=self.most).contains(&1.0);
        Some(if may_be_one { Rate::NANOSECONDS } else { Rate { factor: (middle * ONE as f64) as u128, error } })
    }
}

fn run(tick: u64, sample: &mut impl FnMut(u64) -> Result<Observation>) -> Result<Option<Rate>> {
    // The first command may have waited for the driver to start, so the time counts from its end.
    let Some(first) = Sample::of(sample(0)?) else { return Ok(None) };
    let mut samples = vec![first];
    let mut elapsed = 0;
    while elapsed < LONGEST || samples.len() < FEWEST_SAMPLES {
        let Some(new) = Sample::of(sample(elapsed / PAUSE_DIVISOR)?) else { break };
        elapsed = new.seen - first.seen;
        let has_stopped = new.last == first.last && elapsed > STOPPED.saturating_add(tick);
        if new.last < first.last || has_stopped {
            break;
        }
        samples.push(new);
        if let Some(rate) = Bounds::of(&samples, elapsed, tick).verdict(elapsed) {
            return Ok(Some(rate));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Measures a clock, given as a function of the host's, whose commands are seen `delay(n)` late. Returns the
    /// nanoseconds of a million units, and how long that took.
    fn measure(tick: u64, delay: impl Fn(u64) -> u64, clock: impl Fn(u64) -> u64) -> (Option<u64>, u64) {
        let mut now = 0;
        let mut count = 0;
        let rate = Rate::measure(tick, |pause| {
            let handed = now + pause;
            count += 1;
            now = handed + 12_000 + delay(count);
            let [queued, start, end] = [2_000, 9_000, 12_000].map(|after| clock(handed + after));
            Ok(Observation { handed, returned: handed + 4_000, seen: now, raw: RawTimes { queued, start, end } })
        });
        (rate.unwrap().map(|rate| rate.scale(1_000_000)), now)
    }

    const EPOCH: u64 = 1 << 50;
    const PROMPT: fn(u64) -> u64 = |_| 10_000;
    /// As on a machine with more threads than cores.
    const LOADED: fn(u64) -> u64 = |count| 300_000 + count * 7919 % 11 * 1_000_000;

    #[test]
    fn nanoseconds_are_left_exactly_as_they_are_and_found_soon() {
        let (nanoseconds, took) = measure(1, PROMPT, |host| EPOCH + host + host / 1000);
        assert!(nanoseconds == Some(1_000_000) && took < 2 * MILLISECOND, "{nanoseconds:?} in {took}");
        assert_eq!(measure(1, LOADED, |host| EPOCH + host).0, Some(1_000_000));
        for tick in [83, 1000, MILLISECOND, 16 * MILLISECOND] {
            assert_eq!(measure(tick, PROMPT, |host| (EPOCH + host) / tick * tick).0, Some(1_000_000), "{tick}");
        }
    }

    #[test]
    fn a_clock_that_is_too_slow_or_too_fast_is_scaled() {
        for (above, below) in [(3, 125), (1, 1000), (1, 2), (9, 10), (11, 10), (2, 1), (1000, 1)] {
            for (delay, allowed) in [(PROMPT, 0.001), (LOADED, 0.02)] {
                let nanoseconds = measure(1, delay, |host| (EPOCH + host) * above / below).0.unwrap();
                let truth = 1e6 * below as f64 / above as f64;
                assert!(
                    (nanoseconds as f64 - truth).abs() <= allowed * truth + 1.0,
                    "{nanoseconds} for {above}/{below}"
                );
            }
        }
    }

    #[test]
    fn a_step_or_a_wrap_is_not_taken_for_a_rate() {
        for at in [20_000, 100_000, 700_000] {
            for step in [-(1 << 32), -300_000, 300_000, 5_000_000, 1 << 32] {
                let clock = |host: u64| (EPOCH + host).wrapping_add_signed(if host > at { step } else { 0 });
                assert_eq!(measure(1, PROMPT, clock).0, Some(1_000_000), "{step} at {at}");
            }
        }
    }

    #[test]
    fn zeros_constants_and_a_clock_that_runs_backwards_have_no_rate() {
        for clock in [|_| 0, |_| EPOCH, |host| EPOCH - host] {
            let (nanoseconds, took) = measure(1, PROMPT, clock);
            assert!(nanoseconds.is_none() && took < 200 * MILLISECOND, "{nanoseconds:?} in {took}");
        }
    }
}
