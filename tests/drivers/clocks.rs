//! Drivers whose times are not nanoseconds.

use super::*;
use std::time::Duration;
use sycl_rs::{Result, TimeSource};

/// Checks the device's clock against the host's over a pause. Each of the two readings says how far off it may be.
fn assert_keeps_pace(mut read: impl FnMut() -> Result<[u64; 3]>) -> Result<()> {
    let [device_before, earliest_before, latest_before] = read()?;
    std::thread::sleep(Duration::from_millis(100));
    let [device_after, earliest_after, latest_after] = read()?;
    let allowed = (earliest_after - latest_before) * 8 / 10..(latest_after - earliest_before) * 12 / 10;
    assert!(allowed.contains(&(device_after - device_before)), "{device_before} to {device_after} for {allowed:?}");
    Ok(())
}

#[test]
#[ignore = "needs PoCL"]
fn times_are_nanoseconds_from_the_first_command_on() {
    on_each(&["apple", "event-rate=1/2", "event-rate=40", "event-rate=1"], |_| {
        let queue = Queue::builder().enable_profiling().build()?;
        let cells = Buffer::<u32>::new(1 << 20)?;
        assert_keeps_pace(|| {
            let profile = queue.fill(&cells, 1)?.profile()?;
            let raw = profile.raw().unwrap();
            let cut = profile.repair().map_or(Duration::ZERO, |repair| repair.shortened);
            assert_eq!(profile.source(), TimeSource::Bracketed);
            assert_eq!(profile.duration() + cut, Duration::from_nanos(raw.end - raw.start));
            Ok([raw.start, profile.handed(), profile.complete()])
        })
    });
}

#[test]
#[ignore = "needs PoCL"]
fn so_are_those_of_a_first_command_that_finds_the_device_busy() {
    on_each(&["apple"], |_| {
        let (plain, profiled) = (Queue::new()?, Queue::builder().enable_profiling().build()?);
        let cells = Buffer::<u32>::new(1 << 24)?;
        assert_keeps_pace(|| {
            plain.fill(&cells, 1)?;
            let profile = profiled.fill(&cells, 2)?.profile()?;
            assert_eq!(profile.source(), TimeSource::Bracketed);
            Ok([profile.raw().unwrap().start, profile.handed(), profile.complete()])
        })
    });
}

#[test]
#[ignore = "needs PoCL"]
fn a_paired_reading_is_used_only_if_it_is_of_the_events_clock() {
    on_each(&["timer-rate=1", "timer-rate=1/100", "timer-rate=1/100,event-rate=1/100"], |roles| {
        let device = Device::preferred()?;
        assert_keeps_pace(|| {
            let before = sycl_rs::clock::now();
            let reading = device.read_clock()?;
            assert_eq!(reading.source == TimeSource::PairedTimer, roles != "timer-rate=1/100");
            Ok([reading.device, before, sycl_rs::clock::now()])
        })
    });
}

#[test]
#[ignore = "needs PoCL"]
fn a_clock_that_stands_still_is_never_believed() {
    on_each(&["event-rate=1/1000000000000"], |_| {
        let profile = Queue::builder().enable_profiling().build()?.fill(Buffer::<u32>::new(1000)?, 1)?.profile()?;
        assert_eq!(profile.source(), TimeSource::Fallback);
        Ok(())
    });
}
