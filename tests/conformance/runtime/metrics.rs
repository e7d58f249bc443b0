//! Meters, around regions and host commands. The totals of the whole process are tested in a process of their own.

use super::*;
use sycl_rs::clock::FastClock;
use sycl_rs::metrics::*;

struct Broken;

impl Metric for Broken {
    fn name(&self) -> &str {
        "joules"
    }

    fn read(&self) -> Result<u64> {
        Err(sycl_rs::Error::new(ErrorKind::Unavailable, "no sensor"))
    }
}

/// Works until this thread has had 60 ms of a processor, which is several of the ticks in which Windows counts.
fn spin() {
    let start = ThreadCpuTime.read().unwrap();
    while ThreadCpuTime.read().unwrap() - start < 60_000_000 {}
}

#[test]
fn regions_nest_and_deterministic_clocks_read_exactly() -> Result<()> {
    let steps = UserClock::new("steps", "");
    let meter = Meter::new().with(LogicalClock::new()).with(steps.clone());
    let outer = meter.start("outer");
    steps.advance(5);
    let ((), inner) = meter.measure("inner", || steps.set(12));
    let outer = outer.finish();
    assert_eq!(inner.to_string(), "inner: logical clock 1, steps 7");
    assert_eq!(outer.to_string(), "outer: logical clock 3, steps 12");
    assert!([outer.start(), inner.start(), inner.end(), outer.end()].is_sorted());
    assert_fails(outer.get("step"), ErrorKind::Invalid, r#"["logical clock", "steps"]"#);
    assert_fails(meter.measure("back", || steps.set(1)).1.get("steps"), ErrorKind::Invalid, "back from 12 to 1");
    Ok(())
}

#[test]
fn an_unavailable_metric_says_so_and_spares_the_others() -> Result<()> {
    let ((), readings) = Meter::new().with(Broken).with(LogicalClock::new()).with(Cycles::new()).measure("idle", || ());
    assert_fails(readings.get("joules"), ErrorKind::Unavailable, "no sensor");
    assert!(readings.to_string().starts_with("idle: joules unavailable (no sensor), logical clock 1, cycles "));
    assert_eq!(readings.get("cycles").is_ok(), FastClock::get().is_some());
    Ok(())
}

#[test]
fn a_threads_time_leaves_out_other_threads_and_the_processes_does_not() -> Result<()> {
    let meter = Meter::new().with(WallTime).with(ProcessCpuTime).with(ThreadCpuTime);
    let ((), readings) = meter.measure("elsewhere", || std::thread::spawn(spin).join().unwrap());
    assert!(readings.get("wall time")? >= 40_000_000);
    assert!(readings.get("process CPU time")? >= readings.get("thread CPU time")? + 40_000_000, "{readings}");
    Ok(())
}

#[test]
fn a_meter_is_read_around_a_host_command_on_its_own_thread() -> Result<()> {
    let ([queue, host], meter) = (two_queues()?, Meter::new().with(ThreadCpuTime));
    let task = queue.submit(|h| {
        h.name("spin");
        h.measure(&meter);
        h.host_task((), |()| spin())
    })?;
    let profile = task.profile()?;
    let readings = profile.readings().unwrap();
    assert!(readings.name() == "spin" && readings.get("thread CPU time")? >= 60_000_000);
    assert!([profile.handed(), readings.start(), profile.start(), profile.end(), readings.end()].is_sorted());

    let cells = Buffer::<u8>::new(4)?;
    let metered = |queue: &Queue| {
        queue.submit(|h| {
            h.measure(&meter);
            h.parallel_for(
                4,
                kernel!(
                    #[name = "set"]
                    |i| cells[i] = 1
                ),
            )
        })
    };
    assert_eq!(metered(&host)?.profile()?.readings().map(Readings::name), Some("set"));
    assert!(host.submit(|h| (h.measure(&meter), h.marker()).1)?.profile()?.readings().is_some());
    if queue.device() != host.device() {
        assert_fails(metered(&queue), ErrorKind::Invalid, "a meter is read on the host");
    }
    Ok(())
}

#[cfg(all(feature = "hardware-counters", target_os = "linux"))]
#[test]
fn a_hardware_counter_counts_or_says_why_not() {
    let meter = Meter::new().with(HardwareCounter::Instructions).with(HardwareCounter::PageFaults);
    let (_, readings) = meter.measure("touch", || std::hint::black_box(vec![1u8; 64 << 20]));
    for reading in readings.iter() {
        match reading.value() {
            Ok(count) => assert!(count >= 16, "{reading}"),
            failed => assert_fails(failed, ErrorKind::Unavailable, reading.name()),
        }
    }
    println!("{readings}");
}
