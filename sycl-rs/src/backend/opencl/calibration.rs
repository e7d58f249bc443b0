//! Measures the unit of a device's times, once, before any of them is believed.
//!
//! That takes a few small fills, each of which is waited for. A busy device would keep the submitter waiting, so then it
//! is left until the first timed job has ended.

use super::OpenCl;
use super::enqueue::{Calls, Wanted};
use super::rate::Rate;
use super::timer::{self, Calibration};
use super::transfer::{Channel, Channels};
use crate::Result;
use crate::profile::{self, Observation};
use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use std::time::Duration;

/// How far a paired reading may lie outside the fills on both sides of it, and still be of their clock.
const PAIRING_SLACK: u64 = 1_000_000;

impl OpenCl {
    pub(super) fn calibrate_if_idle(&self) {
        if !self.timer.is_calibrated() && self.lanes.iter().all(|lane| lane.depth() == 0) {
            self.calibrate();
        }
    }

    /// If the driver refuses a call, jobs are timed from the host until a later try succeeds.
    pub(super) fn calibrate(&self) {
        let _ = self.timer.calibrate(|| {
            Channels::apart(CL_QUEUE_PROFILING_ENABLE).with(self.context()?, |channel| self.measure_clock(channel))
        });
    }

    fn measure_clock(&self, channel: &mut Channel) -> Result<Calibration> {
        let rate = Rate::measure(self.found.timer_resolution, |pause| {
            std::thread::sleep(Duration::from_nanos(pause));
            self.timed_fill(channel)
        })?;
        let Some(rate) = rate.filter(|_| self.found.pairs_timers) else {
            return Ok(Calibration { rate, pairs: false });
        };

        // OpenCLOn12 gives its events in nanoseconds, and its paired readings in ticks.
        let before = rate.scale(self.timed_fill(channel)?.raw.start);
        let paired = timer::paired_reading(&self.found.device).map(|reading| rate.scale(reading));
        let after = rate.scale(self.timed_fill(channel)?.raw.end);
        let between = before.saturating_sub(PAIRING_SLACK)..=after.saturating_add(PAIRING_SLACK);
        Ok(Calibration { rate: Some(rate), pairs: paired.is_ok_and(|reading| between.contains(&reading)) })
    }

    fn timed_fill(&self, channel: &mut Channel) -> Result<Observation> {
        let mut calls = Calls::new(&channel.queue, &[], Wanted::Times);
        calls.nothing(self.context()?, &mut channel.scratch)?;
        let [handed, returned] = calls.bracket.unwrap_or_default();
        calls.wait()?;
        let seen = profile::now();
        let raw = calls.last.and_then(|event| timer::raw_times(&event, &event).ok());
        Ok(Observation { handed, returned, seen, raw: raw.unwrap_or(timer::NO_TIMES) })
    }
}
