//! Asks a driver for its times, and has them mapped onto the host's clock.

use super::discovery::Found;
use super::ffi::{Owned, call, lock};
use super::lane::Stamps;
use crate::Result;
use crate::profile::clock::ClockReading;
use crate::profile::{self, DeviceClock, Observation, Profile, RawTimes};
use cl3::event::{CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START};
use opencl3::device::Device;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// The nanoseconds for which a paired reading is fresh. On a GPU it is a call into the kernel.
const PAIR_EVERY: u64 = 2_000_000;

pub(super) struct Timer {
    /// Present if its driver can read both clocks at once.
    pairing: Option<Device>,
    next_pair: AtomicU64,
    clock: Mutex<DeviceClock>,
    /// A copy of the clock's, for asking without its lock.
    is_running: AtomicBool,
}

impl Timer {
    pub fn new(found: &Found) -> Self {
        let clock = DeviceClock::new(found.timer_resolution, found.stamps_late);
        Self {
            pairing: found.pairs_timers.then_some(found.device),
            next_pair: AtomicU64::new(0),
            is_running: AtomicBool::new(clock.is_running()),
            clock: Mutex::new(clock),
        }
    }

    pub fn is_running(&self) -> bool {
        self.is_running.load(Relaxed)
    }

    /// The driver's own host time is on a clock that it does not name, so ours is read on both sides instead.
    pub fn pair(&self) -> Option<ClockReading> {
        let (device, mut on_device, mut on_host) = (self.pairing?.id(), 0, 0);
        let before = profile::now();
        // SAFETY: the platform has the call, which writes two `cl_ulong`s.
        unsafe { call!(clGetDeviceAndHostTimer(device, &mut on_device, &mut on_host)) }.ok()?;
        let after = profile::now();
        self.next_pair.store(after + PAIR_EVERY, Relaxed);
        Some(lock(&self.clock).pair(before, on_device, after))
    }

    /// The times of a job that was seen to be done at `seen`. A driver that will not give them does not fail the job.
    pub fn profile(&self, stamps: &Stamps, last: &Owned, seen: u64) -> Profile {
        let &Stamps { handed, returned, .. } = stamps;
        if self.pairing.is_some() && seen >= self.next_pair.load(Relaxed) {
            self.pair();
        }
        let raw = raw_times(stamps.first.as_ref().unwrap_or(last), stamps.last.as_ref().unwrap_or(last)).ok();
        let mut clock = lock(&self.clock);
        let zeros = RawTimes { queued: 0, start: 0, end: 0 };
        let profile = clock.map(Observation { handed, returned, seen, raw: raw.unwrap_or(zeros) });
        self.is_running.store(clock.is_running(), Relaxed);
        Profile { raw, ..profile }
    }
}

fn raw_times(first: &Owned, last: &Owned) -> Result<RawTimes> {
    let read = |event: &Owned, query| {
        let mut time = 0u64;
        // SAFETY: the answer to each of these queries is one `cl_ulong`.
        unsafe { call!(clGetEventProfilingInfo(event.raw(), query, 8, (&raw mut time).cast(), std::ptr::null_mut())) }
            .map(|()| time)
    };
    Ok(RawTimes {
        queued: read(first, CL_PROFILING_COMMAND_QUEUED)?,
        start: read(first, CL_PROFILING_COMMAND_START)?,
        end: read(last, CL_PROFILING_COMMAND_END)?,
    })
}
