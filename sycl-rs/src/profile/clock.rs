//! The clock on which every time in this crate is given, and a faster one for short intervals.
//!
//! ```
//! use sycl_rs::clock::{self, FastClock};
//!
//! let before = clock::now();
//! if let Some(fast) = FastClock::get() {
//!     let ticks = fast.ticks();
//!     println!("{:?} at {} Hz", fast.duration(fast.ticks().saturating_sub(ticks)), fast.frequency());
//! }
//! assert!(before <= clock::now());
//! ```

use super::TimeSource;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

const SECOND: u128 = 1_000_000_000;

/// Nanoseconds on the process's monotonic clock, which starts near its first reading. It is never zero, never goes
/// back on any thread, and runs at the pace of [`Instant`]. It has that clock's steps too, which are 100 ns on Windows,
/// so two readings may be equal.
///
/// ```
/// let before = sycl_rs::clock::now();
/// std::thread::sleep(std::time::Duration::from_millis(1));
/// assert!(sycl_rs::clock::now() - before >= 1_000_000);
/// ```
#[inline]
pub fn now() -> u64 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed().as_nanos() as u64 + 1
}

/// One moment on a device's clock and on the host's, from [`Device::read_clock`](crate::Device::read_clock).
///
/// ```
/// let reading = sycl_rs::Device::host().read_clock()?;
/// // The host device's clock is the process's own. A driver's has another origin, and an uncertainty.
/// assert!(reading.device == reading.host && reading.uncertainty.is_zero());
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ClockReading {
    /// Nanoseconds on the device's clock, as in [`RawTimes`](crate::RawTimes).
    pub device: u64,
    /// Nanoseconds on [`now`].
    pub host: u64,
    /// How far, either way, `host` may be from the moment at which the device's clock read `device`.
    pub uncertainty: Duration,
    /// How the two were paired.
    pub source: TimeSource,
}

impl ClockReading {
    /// The present, on a device whose clock is the host's.
    pub(crate) fn of_host() -> Self {
        let now = now();
        Self { device: now, host: now, uncertainty: Duration::ZERO, source: TimeSource::Host }
    }
}

/// The processor's own counter: cheaper to read than [`now`], and ticking at a constant rate on all cores.
///
/// It does not follow the corrections that the system makes to its clock, so the two drift apart by some microseconds
/// a second. Use it for intervals, and [`now`] to compare with events. On x86-64 it ticks at about the rate of the cores.
/// On 64-bit Arm it may tick far more slowly, as at 24 MHz on Apple's M1.
///
/// ```
/// if let Some(fast) = sycl_rs::clock::FastClock::get() {
///     let before = fast.ticks();
///     std::hint::black_box((0..1000u32).sum::<u32>());
///     println!("the sum took {:?}", fast.duration(fast.ticks().saturating_sub(before)));
///     assert_eq!(fast.duration(fast.frequency()).as_secs(), 1);
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FastClock {
    frequency: u64,
    /// Nanoseconds a tick, times 2^64.
    period: u128,
    /// One moment, in ticks and on the accurate clock.
    origin: (u64, u64),
}

impl FastClock {
    /// How long the counter is compared with the accurate clock.
    const CALIBRATION: Duration = Duration::from_millis(10);

    /// The clock, if the processor promises that its counter is invariant. The first call takes 10 ms to calibrate it.
    pub fn get() -> Option<Self> {
        static CLOCK: LazyLock<Option<FastClock>> = LazyLock::new(|| {
            let first = counter::is_invariant().then(paired)?;
            std::thread::sleep(FastClock::CALIBRATION);
            FastClock::between(first, paired())
        });
        *CLOCK
    }

    fn between(first: (u64, u64), last: (u64, u64)) -> Option<Self> {
        let ticks = u128::from(last.0.checked_sub(first.0)?);
        let frequency = u64::try_from((ticks * SECOND).checked_div((last.1 - first.1).into())?).ok()?;
        Some(Self { frequency, period: (SECOND << 64).checked_div(frequency.into())? + 1, origin: last })
    }

    /// The counter's raw value. It is read after all earlier instructions of this thread.
    #[inline]
    pub fn ticks(&self) -> u64 {
        counter::read()
    }

    /// Ticks a second.
    pub fn frequency(&self) -> u64 {
        self.frequency
    }

    /// How long this many ticks last, to the nanosecond.
    #[inline]
    pub fn duration(&self, ticks: u64) -> Duration {
        Duration::from_nanos(self.nanoseconds(ticks))
    }

    /// The counter in nanoseconds. It agreed with [`now`] when it was calibrated.
    #[inline]
    pub fn now(&self) -> u64 {
        self.origin.1.saturating_add(self.nanoseconds(self.ticks().saturating_sub(self.origin.0)))
    }

    #[inline]
    fn nanoseconds(&self, ticks: u64) -> u64 {
        self.period.checked_mul(ticks.into()).map_or(u64::MAX, |product| (product >> 64) as u64)
    }
}

/// One moment in ticks and on the accurate clock: the best of several tries, as a thread can be interrupted in any.
fn paired() -> (u64, u64) {
    let attempt = |_| {
        let (before, time, after) = (counter::read(), now(), counter::read());
        (after.wrapping_sub(before), (before.midpoint(after), time))
    };
    (0..15).map(attempt).fold(attempt(0), Ord::min).1
}

#[cfg(target_arch = "x86_64")]
mod counter {
    use std::arch::x86_64::{__cpuid, _mm_lfence, _rdtsc};

    pub fn is_invariant() -> bool {
        const POWER_MANAGEMENT: u32 = 0x8000_0007;
        let is_constant = __cpuid(0x8000_0000).eax >= POWER_MANAGEMENT && __cpuid(POWER_MANAGEMENT).edx & 1 << 8 != 0;
        // Linux withdraws the counter from this list when it finds that the cores disagree.
        let sources = std::fs::read_to_string("/sys/devices/system/clocksource/clocksource0/available_clocksource");
        is_constant && sources.map_or(true, |sources| sources.split_whitespace().any(|source| source == "tsc"))
    }

    #[inline]
    pub fn read() -> u64 {
        // SAFETY: every x86-64 processor has both instructions, and neither touches memory.
        unsafe {
            _mm_lfence();
            _rdtsc()
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod counter {
    /// The architecture gives all cores one counter of a fixed rate, and these systems let programs read it.
    pub fn is_invariant() -> bool {
        cfg!(any(target_os = "linux", target_os = "android", target_os = "macos", windows))
    }

    #[inline]
    pub fn read() -> u64 {
        let ticks;
        // SAFETY: the register can be read wherever `is_invariant` holds, and neither instruction touches memory.
        unsafe { std::arch::asm!("isb", "mrs {}, cntvct_el0", out(reg) ticks, options(nostack, preserves_flags)) };
        ticks
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod counter {
    pub fn is_invariant() -> bool {
        false
    }

    pub fn read() -> u64 {
        unreachable!("there is no fast clock without an invariant counter")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_convert_exactly_however_many_there_are() {
        for frequency in [12_000_000u64, 1_000_000_000, 2_994_374_001] {
            let clock = FastClock::between((77, 5), (77 + frequency, 1_000_000_005)).unwrap();
            assert_eq!(clock.frequency(), frequency);
            for seconds in [0, 1, 9_000, 100 * 365 * 86_400] {
                assert_eq!(clock.duration(seconds * frequency), Duration::from_secs(seconds));
            }
        }
    }

    #[test]
    fn a_counter_that_stands_or_goes_back_is_no_clock() {
        assert_eq!(FastClock::between((9, 0), (9, 1000)), None);
        assert_eq!(FastClock::between((9, 0), (8, 1000)), None);
        assert_eq!(FastClock::between((9, 7), (99, 7)), None);
    }
}
