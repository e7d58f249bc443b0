//! Maps a device's clock onto the host's, with no help from the driver.
//!
//! Each command bounds the offset between the clocks: it was queued during our enqueue call, and ended before we saw
//! it finish. The fit is the intersection of those bounds. Old bounds loosen with age, because clocks drift, and are
//! dropped when a new command contradicts them, because clocks also step. All arithmetic is on integers.

use super::{Span, Times};

/// Bounds loosen by one part in this many: 500 ppm.
const DRIFT: u64 = 2000;

/// One command, on both clocks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Observation {
    /// On the host's clock: before the enqueue call, after it, and once the command was done.
    pub handed: u64,
    pub returned: u64,
    pub seen: u64,
    /// On the device's clock.
    pub queued: u64,
    pub start: u64,
    pub end: u64,
}

/// What is known of one device's clock.
#[derive(Debug, Default)]
pub(crate) struct Fit(Option<Bounds>);

/// The host's clock less the device's lay in `low..=high` at the host's time `at`.
#[derive(Clone, Copy, Debug)]
struct Bounds {
    low: i128,
    high: i128,
    at: u64,
}

impl Fit {
    /// Learns from a command, and maps it. One whose driver gave no usable times is timed from the host.
    pub fn map(&mut self, command: Observation) -> Times {
        let Observation { handed, returned, seen, queued, start, end } = command;
        if start == 0 || end < start {
            return Times::on_host(handed, seen);
        }
        let gap = |host: u64, device: u64| i128::from(host) - i128::from(device);
        let (mut low, mut high) = (gap(handed, start), gap(seen, end));
        if queued != 0 && queued <= start && gap(handed, queued) <= high {
            (low, high) = (gap(handed, queued), high.min(gap(returned, queued)));
        }
        if let Some(old) = self.0 {
            let slack = i128::from(handed.abs_diff(old.at) / DRIFT + 1);
            let both = (low.max(old.low - slack), high.min(old.high + slack));
            if both.0 <= both.1 {
                (low, high) = both;
            }
        }
        self.0 = Some(Bounds { low, high, at: handed });
        let on_host = |device: u64| (i128::from(device) + low.midpoint(high)).clamp(0, u64::MAX.into()) as u64;
        Times {
            measured: Span { start: on_host(start), end: on_host(end) },
            certain: Span { start: handed, end: seen },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A command of 11 us that is handed over at `at`, starts 10 us later, and is seen to be done after a millisecond.
    fn command(at: u64, clock: impl Fn(u64) -> u64) -> Observation {
        let (queued, start, end) = (clock(at + 2_000), clock(at + 10_000), clock(at + 21_000));
        Observation { handed: at, returned: at + 5_000, seen: at + 1_000_000, queued, start, end }
    }

    #[test]
    fn a_drifting_and_stepping_clock_is_followed_at_any_epoch() {
        for epoch in [1 << 40, 1_800_000_000_000_000_000u64] {
            for ppm in [-400i64, 0, 20, 400] {
                let mut fit = Fit::default();
                for at in (1..2000u64).map(|step| step * 50_000_000) {
                    let step = if at > 40_000_000_000 { 3_000_000_000 } else { 0 };
                    let clock = |host: u64| (epoch + host - step).strict_add_signed(host as i64 * ppm / 1_000_000);
                    let span = fit.map(command(at, clock)).freeze(0);
                    assert!(span.start.abs_diff(at + 10_000) <= 5_000, "{span:?} at {at}");
                    assert!((span.end - span.start).abs_diff(11_000) <= 5);
                }
            }
        }
    }

    #[test]
    fn a_start_before_the_submit_keeps_its_duration() {
        let mut early = command(5_000_000, |host| host + 777);
        (early.start, early.end) = (early.queued - 300_000, early.queued - 289_000);
        let span = Fit::default().map(early).freeze(0);
        assert!(early.handed <= span.start && span.end <= early.seen);
        assert_eq!(span.end - span.start, 11_000);
    }

    #[test]
    fn zeros_and_reversed_times_never_become_a_duration() {
        let good = command(5_000_000, |host| host);
        for bad in [command(5_000_000, |_| 0), Observation { start: good.end, end: good.start, ..good }] {
            assert_eq!(Fit::default().map(bad), Times::on_host(good.handed, good.seen));
        }
    }
}
