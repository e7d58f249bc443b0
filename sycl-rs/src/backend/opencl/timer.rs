//! Asks a driver for its times, and has them mapped onto the host's clock.

use super::discovery::Found;
use super::ffi::{Owned, call, query};
use super::lane::Stamps;
use super::rate::Rate;
use crate::Result;
use crate::backend::locks::lock;
use crate::profile::clock::ClockReading;
use crate::profile::{self, DeviceClock, Observation, Profile, RawTimes};
use cl3::event::{CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START};
use once_cell::sync::OnceCell;
use opencl3::device::Device;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// The nanoseconds for which a paired reading is fresh. On a GPU it is a call into the kernel.
const PAIR_EVERY: u64 = 2_000_000;
/// Stands for the times that a driver would not give.
pub(super) const NO_TIMES: RawTimes = RawTimes { queued: 0, start: 0, end: 0 };

/// How to read a driver's times.
#[derive(Clone, Copy)]
pub(super) struct Calibration {
    /// `None` if they keep no steady pace with the host's clock.
    pub rate: Option<Rate>,
    /// It can read both clocks at once, and gives the same clock there as in its events.
    pub pairs: bool,
}

pub(super) struct Timer {
    device: Device,
    calibration: OnceCell<Calibration>,
    next_pair: AtomicU64,
    clock: Mutex<DeviceClock>,
    /// A copy of the clock's, for asking without its lock.
    is_running: AtomicBool,
}

impl Timer {
    pub fn new(found: &Found) -> Self {
        let clock = DeviceClock::new(found.timer_resolution, found.maker.stamps_late());
        let as_given = Calibration { rate: Some(Rate::NANOSECONDS), pairs: found.pairs_timers };
        let needs_no_measure = found.counts_nanoseconds || !clock.is_running();
        Self {
            device: found.device,
            calibration: if needs_no_measure { OnceCell::with_value(as_given) } else { OnceCell::new() },
            next_pair: AtomicU64::new(0),
            is_running: AtomicBool::new(clock.is_running()),
            clock: Mutex::new(clock),
        }
    }

    pub fn is_running(&self) -> bool {
        self.is_running.load(Relaxed)
    }

    pub fn is_calibrated(&self) -> bool {
        self.calibration.get().is_some()
    }

    /// Calls `measure`, unless that has succeeded before.
    pub fn calibrate(&self, measure: impl FnOnce() -> Result<Calibration>) -> Result<()> {
        self.calibration.get_or_try_init(|| {
            let calibration = measure()?;
            let mut clock = lock(&self.clock);
            match calibration.rate {
                Some(rate) => clock.set_unit(rate.scale(1), rate.error),
                None => clock.distrust(),
            }
            self.is_running.store(clock.is_running(), Relaxed);
            Result::Ok(calibration)
        })?;
        Ok(())
    }

    /// The driver's own host time is on a clock that it does not name, so ours is read on both sides instead.
    pub fn pair(&self) -> Option<ClockReading> {
        let rate = self.calibration.get().filter(|calibration| calibration.pairs)?.rate?;
        let before = profile::now();
        let on_device = paired_reading(&self.device).ok()?;
        let after = profile::now();
        self.next_pair.store(after + PAIR_EVERY, Relaxed);
        Some(lock(&self.clock).pair(before, rate.scale(on_device), after))
    }

    /// The times of a job that was seen to be done at `seen`. A driver that will not give them does not fail the job.
    pub fn profile(&self, stamps: &Stamps, last: &Owned, seen: u64) -> Profile {
        let &Stamps { handed, returned, .. } = stamps;
        if seen >= self.next_pair.load(Relaxed) {
            self.pair();
        }
        let given = raw_times(stamps.first.as_ref().unwrap_or(last), stamps.last.as_ref().unwrap_or(last)).ok();
        let rate = self.calibration.get().and_then(|calibration| calibration.rate);
        let scaled = given.zip(rate).map(|(given, rate)| rate.scale_times(given));
        let mut clock = lock(&self.clock);
        let profile = clock.map(Observation { handed, returned, seen, raw: scaled.unwrap_or(NO_TIMES) });
        self.is_running.store(clock.is_running(), Relaxed);
        Profile { raw: scaled.or(given), ..profile }
    }
}

/// Only for a device whose platform has the call.
pub(super) fn paired_reading(device: &Device) -> Result<u64> {
    let mut on_device = 0;
    let mut on_host = 0;
    // SAFETY: the platform has the call, which writes two `cl_ulong`s.
    unsafe { call!(clGetDeviceAndHostTimer(device.id(), &mut on_device, &mut on_host))? };
    Ok(on_device)
}

pub(super) fn raw_times(first: &Owned, last: &Owned) -> Result<RawTimes> {
    // SAFETY: the event is alive, and each time is one `cl_ulong`.
    let read = |event: &Owned, time| unsafe { query!(clGetEventProfilingInfo(event.raw(); time) -> u64) };
    Ok(RawTimes {
        queued: read(first, CL_PROFILING_COMMAND_QUEUED)?,
        start: read(first, CL_PROFILING_COMMAND_START)?,
        end: read(last, CL_PROFILING_COMMAND_END)?,
    })
}
