//! A driver whose times are constants, so that the host must time its commands.

use super::ledger::{LEDGER, TURN, arm, count};
use super::{Found, first_device, open, with_lanes};
use crate::backend::locks::lock;
use crate::prelude::*;
use crate::{ErrorKind, Result};
use cl3::error_codes::CL_OUT_OF_RESOURCES;

#[test]
#[ignore = "needs an OpenCL driver"]
fn a_driver_with_no_timer_has_each_command_timed_from_the_host() -> Result<()> {
    let _turn = lock(&TURN);
    let found = Found { timer_resolution: 0, pairs_timers: false, ..first_device() };
    let device = open(found);
    let (queue, cells) = (Queue::builder().device(&device).enable_profiling().build()?, Buffer::<u32>::new(1 << 20)?);
    let events = (0..20).map(|value| queue.fill(&cells, value)).collect::<Result<Vec<_>>>()?;
    let mut previous_end = 0;
    for event in events {
        let profile = event.profile()?;
        let raw = profile.raw().unwrap();
        assert_eq!((profile.source(), profile.repair()), (crate::TimeSource::Fallback, None));
        // This driver's times are real, so they show that each bound holds.
        assert!(previous_end <= profile.start() && raw.end - raw.start <= profile.end() - profile.start());
        previous_end = profile.end();
    }
    assert_eq!(device.read_clock().unwrap_err().kind(), ErrorKind::Unavailable);
    Ok(())
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn nothing_starts_behind_a_tag_that_the_host_is_still_timing() -> Result<()> {
    let _turn = lock(&TURN);
    let device = with_lanes(Found { timer_resolution: 0, pairs_timers: false, ..first_device() });
    let (queue, cell) = (Queue::builder().device(&device).build()?, Buffer::<u32>::new(1)?);
    for _ in 0..50 {
        arm(None);
        let tag = queue.profiling_tag()?;
        queue.single_task(kernel!(|| cell[0] += 1))?;
        // Otherwise the tag's end, which is when it was seen, could hide any part of the kernel.
        assert!(count("clEnqueueNDRangeKernel") == 0 || tag.status() == CommandStatus::Complete);
        queue.wait()?;
    }
    assert_eq!(cell.to_vec()?, [50]);
    Ok(())
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn a_call_that_fails_while_the_clock_is_measured_fails_no_command() -> Result<()> {
    let _turn = lock(&TURN);
    for name in ["clEnqueueFillBuffer", "clWaitForEvents", "clGetEventProfilingInfo"] {
        let device = open(Found { counts_nanoseconds: false, ..first_device() });
        let queue = Queue::builder().device(&device).enable_profiling().build()?;
        arm(Some((name, 2, CL_OUT_OF_RESOURCES)));
        let profile = queue.submit(|h| h.marker())?.profile()?;
        assert!(lock(&LEDGER).fault.is_none() && profile.source() != crate::TimeSource::Fallback, "{name}: {profile}");
    }
    Ok(())
}
