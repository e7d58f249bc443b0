//! Every command has ordered times on one clock.

use super::*;
use sycl_rs::clock::{self, FastClock};
use sycl_rs::{Direction, TimeSource};

pub(super) fn times(event: &Event) -> Result<[u64; 3]> {
    // The end comes first, so that it is the query which has to wait.
    let end = event.get_profiling_info::<CommandEnd>()?;
    Ok([event.get_profiling_info::<CommandSubmit>()?, event.get_profiling_info::<CommandStart>()?, end])
}

/// Asserts that each command's times are ordered, and that it starts after the one before has ended.
pub(super) fn assert_in_sequence(events: &[Event]) -> Result<()> {
    let mut previous_end = 1;
    for (index, event) in events.iter().enumerate() {
        let [submit, start, end] = times(event)?;
        assert!(0 < submit && submit <= start && previous_end <= start && start <= end, "command {index}");
        let profile = event.profile()?;
        assert_eq!([profile.submit(), profile.start(), profile.end()], [submit, start, end]);
        assert!([submit, profile.handed(), start, end, profile.complete(), clock::now()].is_sorted(), "{profile:?}");
        previous_end = end;
    }
    Ok(())
}

#[test]
fn every_kind_of_command_has_times_in_sequence() -> Result<()> {
    let queue = Queue::builder().in_order().enable_profiling().build()?;
    let (cells, pinned) = (Buffer::<[u8; 3], 2>::new([40, 40])?, queue.malloc_host(1600)?);
    let mut events = Vec::new();
    for _ in 0..30 {
        events.extend([
            queue.barrier()?,
            queue.fill(&cells, [1, 2, 3])?,
            queue.submit(|h| h.marker())?,
            queue.copy(cells.window([0..4, 0..4]), cells.window([4..6, 0..8]))?,
            queue.copy(cells.window([0..0, 0..0]), &pinned)?,
            queue.copy(&cells, &pinned)?,
            queue.submit(|h| h.host_task(h.read_write(&cells), |cells| cells.reverse()))?,
            queue.prefetch(&cells)?,
        ]);
    }
    assert_in_sequence(&events)
}

#[test]
fn a_held_command_is_submitted_early_and_starts_late() -> Result<()> {
    let (queue, gate) = (Queue::builder().enable_profiling().build()?, UserEvent::new());
    let held = queue.after([&gate.event()]).fill(Buffer::<u8>::new(1)?, 1)?;
    let submitted = held.get_profiling_info::<CommandSubmit>()?;
    let released = clock::now();
    gate.complete();
    let [_, start, end] = times(&held)?;
    assert!(submitted <= released && released <= start && end <= clock::now());
    assert!(released <= held.profile()?.handed());
    Ok(())
}

#[test]
fn a_failed_command_has_a_submit_time_and_otherwise_its_error() -> Result<()> {
    let queue = Queue::builder().enable_profiling().build()?;
    let marker = queue.after([&failed_event("never")]).barrier()?;
    assert!(marker.get_profiling_info::<CommandSubmit>()? > 0);
    assert_fails(marker.get_profiling_info::<CommandStart>(), ErrorKind::DependencyFailed, "never");
    assert_fails(marker.get_profiling_info::<CommandEnd>(), ErrorKind::DependencyFailed, "never");
    assert_fails(marker.profile(), ErrorKind::DependencyFailed, "never");
    Ok(())
}

#[test]
fn a_duration_is_the_drivers_own_unless_a_repair_says_otherwise() -> Result<()> {
    let (queue, cells) = (Queue::builder().enable_profiling().build()?, Buffer::<u32>::new(256)?);
    let launch = |_| queue.parallel_for(256, kernel!(|i| cells[i] ^= 1));
    for event in (0..100).map(launch).collect::<Result<Vec<_>>>()? {
        let profile = event.profile()?;
        assert_eq!(profile.raw().is_some(), sycl_rs_tests::is_opencl(queue.device()));
        match (profile.source(), profile.raw()) {
            (TimeSource::Host, None) => assert_eq!((profile.uncertainty(), profile.repair()), (Duration::ZERO, None)),
            (TimeSource::Bracketed | TimeSource::PairedTimer, Some(raw)) => {
                let cut = profile.repair().map_or(Duration::ZERO, |repair| repair.shortened);
                assert_eq!(profile.duration() + cut, Duration::from_nanos(raw.end - raw.start));
                assert!(profile.uncertainty() > Duration::ZERO);
            }
            _ => assert!(profile.source() == TimeSource::Fallback && profile.to_string().contains("upper bound")),
        }
    }
    Ok(())
}

#[test]
fn tags_time_a_queue_without_profiling() -> Result<()> {
    for queue in [Queue::new()?, Queue::builder().in_order().build()?] {
        let (profiled, cells) = (Queue::builder().enable_profiling().build()?, Buffer::<u32>::new(1 << 16)?);
        let first = queue.profiling_tag()?;
        let kernel = profiled.after([&first]).parallel_for(cells.len(), kernel!(|i| cells[i] = i as u32))?;
        let untimed = queue.fill(&cells, 0)?;
        assert_in_sequence(&[first, kernel, queue.profiling_tag()?])?;
        assert_eq!(untimed.status(), CommandStatus::Complete);
        assert_fails(untimed.profile(), ErrorKind::Invalid, "enable_profiling");
    }
    Ok(())
}

#[test]
fn implicit_transfers_lie_between_the_writer_and_the_hand_over() -> Result<()> {
    let (queue, cells) = (Queue::builder().enable_profiling().build()?, Buffer::from(vec![1u32; 1000]));
    let blank = Buffer::<u32>::new(10)?;
    let events = [
        queue.prefetch(&blank)?,
        queue.after([&queue.barrier()?]).parallel_for(1000, kernel!(|i| cells[i] += 1))?,
        queue.parallel_for(1000, kernel!(|i| cells[i] += 1))?,
        queue.submit(|h| h.host_task(h.read(cells.window(..100)), |_| ()))?,
    ];
    let profiles = events.iter().map(Event::profile).collect::<Result<Vec<_>>>()?;
    let mut moved = Vec::new();
    for (index, profile) in profiles.iter().enumerate() {
        for transfer in profile.transfers() {
            assert!([profile.submit(), transfer.start(), transfer.end(), profile.handed()].is_sorted());
            assert!(transfer.direction() != Direction::Download || profiles[2].end() <= transfer.start());
            moved.push((index, transfer.direction(), transfer.bytes()));
        }
    }
    let expected = [(0, Direction::Zero, 40), (1, Direction::Upload, 4000), (3, Direction::Download, 400)];
    assert_eq!(moved, expected[..if queue.device().is_host() { 0 } else { 3 }]);
    Ok(())
}

#[test]
fn two_readings_of_a_devices_clock_agree_with_the_hosts() -> Result<()> {
    let (device, before) = (Device::preferred()?, clock::now());
    let first = device.read_clock()?;
    std::thread::sleep(Duration::from_millis(30));
    let last = device.read_clock()?;
    let slack = (first.uncertainty + last.uncertainty).as_nanos() as u64;
    assert!(before <= first.host + slack && last.host <= clock::now() + slack);
    let (on_host, on_device) = (last.host - first.host, last.device - first.device);
    assert!(on_host.abs_diff(on_device) <= slack + on_host / 1000, "{first:?}, then {last:?}");
    Ok(())
}

#[test]
fn the_fast_clock_keeps_pace_with_the_accurate_one_or_is_absent() {
    let Some(fast) = FastClock::get() else {
        let flags = std::fs::read_to_string("/sys/devices/system/clocksource/clocksource0/current_clocksource");
        let is_promised = std::fs::read_to_string("/proc/cpuinfo").is_ok_and(|all| all.contains("nonstop_tsc"));
        return assert!(!is_promised || !flags.is_ok_and(|source| source.trim() == "tsc"));
    };
    let read = || (clock::now(), fast.ticks(), fast.now(), clock::now());
    let first = read();
    std::thread::sleep(Duration::from_millis(30));
    let last = read();
    let (least, most) = ((last.0 - first.3) / 100 * 99, (last.3 - first.0) / 100 * 101);
    for elapsed in [fast.duration(last.1 - first.1).as_nanos() as u64, last.2 - first.2] {
        assert!((least..=most).contains(&elapsed), "{elapsed} is not in {least}..={most}");
    }
}
