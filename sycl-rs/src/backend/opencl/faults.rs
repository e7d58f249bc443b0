//! Fault injection: each OpenCL call of a typical program fails in turn, on a real driver.
//!
//! Each time the program must return an error or the right result, the device must work afterwards, and in the end
//! every object must have been released.

use super::context::Context;
use super::ffi::{Kind, lock};
use super::program::Program;
use super::{OpenCl, discovery};
use crate::backend::{Backend, Handover, Job, Patience, Work};
use crate::graph::Place;
use crate::prelude::*;
use crate::{ErrorKind, Result};
use cl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

struct Ledger {
    /// The calls since it was armed, by name.
    calls: BTreeMap<&'static str, usize>,
    /// Which call of which function is to fail, and how. It is taken when it does.
    fault: Option<(&'static str, usize, i32)>,
    /// Objects that the driver gave, less those that it was given back.
    alive: isize,
    /// The events that it gave since it was armed.
    events: usize,
}

static LEDGER: Mutex<Ledger> = Mutex::new(Ledger { calls: BTreeMap::new(), fault: None, alive: 0, events: 0 });
/// The ledger is the process's, so the tests take turns.
static TURN: Mutex<()> = Mutex::new(());

/// Stands between the library and the driver.
pub(super) fn intercept(name: &'static str, call: impl FnOnce() -> Option<i32>) -> Option<i32> {
    let mut ledger = lock(&LEDGER);
    let count = *ledger.calls.entry(name).and_modify(|count| *count += 1).or_insert(1);
    let fault = ledger.fault.take_if(|fault| (fault.0, fault.1) == (name, count)).map(|fault| fault.2);
    drop(ledger);
    // A release that fails is still made, or the count could not balance.
    let is_release = name.starts_with("clRelease");
    let status = if fault.is_none() || is_release { call() } else { None };
    if status == Some(0) {
        lock(&LEDGER).alive += isize::from(name.starts_with("clCreate")) - isize::from(is_release);
    }
    fault.or(status)
}

/// Events come out of enqueues, whose names do not show it.
pub(super) fn adopted(kind: Kind) {
    if let Kind::Event = kind {
        let mut ledger = lock(&LEDGER);
        (ledger.alive, ledger.events) = (ledger.alive + 1, ledger.events + 1);
    }
}

fn arm(fault: Option<(&'static str, usize, i32)>) {
    let mut ledger = lock(&LEDGER);
    (ledger.calls, ledger.fault, ledger.events) = (BTreeMap::new(), fault, 0);
}

fn count(name: &str) -> usize {
    lock(&LEDGER).calls.get(name).copied().unwrap_or(0)
}

fn first_device() -> discovery::Found {
    // The process's own discovery must not run beside ours.
    super::listed();
    discovery::find().into_iter().next().expect("this test needs an OpenCL device")
}

/// Uses every kind of call. It panics on a wrong result, and returns only when its commands are final.
fn typical_program(device: &Device) -> Result<()> {
    let builder = Queue::builder().device(device).async_handler(drop);
    let (plain, profiled) = (builder.clone().build()?, builder.enable_profiling().build()?);
    let body = || {
        let (grid, large) = (Buffer::from_iter(0..16u32).reshape([4, 4])?, Buffer::from(vec![1u32; 1 << 19]));
        let (picks, pinned) = (Buffer::<usize>::new(4)?, plain.malloc_host::<u32>(4)?);
        plain.fill(grid.window([0..2, 0..2]), 9)?;
        plain.copy(grid.window([2..4, 2..4]), large.window(..4))?;
        let kernel = profiled.parallel_for(4, kernel!(|i| large[i] += grid[[picks[i], i]]))?;
        for _ in 0..10 {
            plain.fill(&picks, 0)?;
        }
        plain.copy(large.window(..4), &pinned)?;
        plain.copy_from_slice(&[5], large.window(4..5))?;
        plain.prefetch(&large)?;
        let pageable = Queue::builder().device(&Device::host()).build()?.malloc_host::<u32>(2)?;
        plain.submit(|h| h.copy(h.read_write(large.window(3..5)), h.write(&pageable)))?;
        assert_eq!(pageable.to_vec()?, [18, 5]);
        assert_eq!(pinned.to_vec()?, [19, 20, 16, 18]);
        assert!(kernel.get_profiling_info::<CommandStart>()? <= kernel.get_profiling_info::<CommandEnd>()?);
        plain.fill(large.window(5..), 2)?;
        assert_eq!(large.host_read()?[3..6], [18, 5, 2]);
        assert_eq!(grid.to_vec()?[..6], [9, 9, 2, 3, 9, 9]);
        Ok(())
    };
    let outcomes = [body(), plain.wait(), profiled.wait()];
    outcomes.into_iter().collect()
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn each_opencl_call_can_fail() {
    let (_turn, mut found) = (lock(&TURN), first_device());
    let (mut injected, mut errors) = (0, 0);
    // Once with mapping, and once with pinning and staging.
    for shares_host_memory in [true, false] {
        found.info.shares_host_memory = shares_host_memory;
        let open = || Device(Backend::Driver(OpenCl::open(found.clone(), Place::device(0).unwrap())));
        arm(None);
        typical_program(&open()).unwrap();
        let calls = lock(&LEDGER).calls.clone();
        for (name, nth) in calls.into_iter().flat_map(|(name, count)| (1..=count).map(move |nth| (name, nth))) {
            // Every release is the same line of code.
            if name.starts_with("clRelease") && nth > 1 {
                continue;
            }
            let (device, status) = (open(), [CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE][nth % 2]);
            arm(Some((name, nth, status)));
            let outcome = typical_program(&device);
            // How often a lane is polled depends on timing, so the call may not have come.
            let fired = lock(&LEDGER).fault.take().is_none();
            // These may be tidying up, or asking what can be asked again or done without.
            let can_be_harmless = ["Release", "Unmap", "Finish", "Flush", "Wait", "Profiling", "Timer", "CreateBuffer"]
                .iter()
                .any(|part| name.contains(part));
            match &outcome {
                Ok(()) => assert!(!fired || can_be_harmless, "call {nth} of {name} failed unnoticed"),
                Err(error) => assert!(error.to_string().contains(name), "call {nth} of {name}: {error:?}"),
            }
            (injected, errors) = (injected + usize::from(fired), errors + usize::from(outcome.is_err()));
            typical_program(&device).unwrap_or_else(|error| panic!("after call {nth} of {name}: {error:?}"));
        }
    }
    println!("{injected} calls failed; {errors} gave an error, and the rest the right result");
    assert!(errors > 100);
    // A lane's watcher keeps its device for a moment.
    let start = Instant::now();
    while lock(&LEDGER).alive != 0 && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(20));
    }
    assert_eq!(lock(&LEDGER).alive, 0, "objects were never released");
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn memory_that_runs_out_at_first_use_loses_no_data() -> Result<()> {
    let _turn = lock(&TURN);
    let device = Device(Backend::Driver(OpenCl::open(first_device(), Place::device(0).unwrap())));
    let queue = Queue::builder().device(&device).async_handler(drop).build()?;
    for name in ["clEnqueueWriteBuffer", "clEnqueueCopyBuffer"] {
        let (from, to) = (Buffer::from(vec![1u8, 2]), Buffer::from(vec![3u8, 4]));
        arm(Some((name, 1, CL_MEM_OBJECT_ALLOCATION_FAILURE)));
        assert_eq!(queue.copy(&from, &to)?.wait().unwrap_err().kind(), ErrorKind::MemoryAllocation);
        to.clear_error();
        assert_eq!((from.to_vec()?, to.to_vec()?), (vec![1, 2], vec![3, 4]));
        queue.copy(&from, &to)?;
        assert_eq!(to.to_vec()?, [1, 2]);
    }
    Ok(())
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn a_driver_with_no_timer_has_each_command_timed_from_the_host() -> Result<()> {
    let _turn = lock(&TURN);
    let found = discovery::Found { timer_resolution: 0, pairs_timers: false, ..first_device() };
    let device = Device(Backend::Driver(OpenCl::open(found, Place::device(0).unwrap())));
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
    let device = with_lanes(discovery::Found { timer_resolution: 0, pairs_timers: false, ..first_device() });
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
fn outside_a_stream_a_job_can_be_waited_for_without_a_long_one_behind_it() -> Result<()> {
    let _turn = lock(&TURN);
    let queue = Queue::builder().device(&with_lanes(first_device())).build()?;
    let (cell, sum) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(1)?);
    let step = || queue.single_task(kernel!(|| cell[0] += 1));
    queue.fill(&sum, 0)?.wait()?;
    for round in 0..50 {
        step()?;
        assert_eq!(cell.to_vec()?, [2 * round + 1]);
        arm(None);
        step()?;
        queue.single_task(kernel!(|| {
            for _ in 0..cell[0] {
                sum[0] += 1;
            }
        }))?;
        assert!(lock(&LEDGER).events >= 2, "they share an event");
        queue.wait()?;
    }
    Ok(())
}

fn with_feeder() -> Device {
    with_lanes(discovery::Found { gains_by_feeder: true, ..first_device() })
}

fn with_lanes(mut found: discovery::Found) -> Device {
    // Brief kernels would otherwise never reach a lane.
    found.info.extensions.retain(|name| name != "cl_intel_exec_by_local_thread");
    Device(Backend::Driver(OpenCl::open(found, Place::device(0).unwrap())))
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn streams_that_are_fed_keep_their_order_among_all_other_commands() -> Result<()> {
    let _turn = lock(&TURN);
    let (builder, shared) = (Queue::builder().device(&with_feeder()), Buffer::<u32>::new(1)?);
    let stream = |queue: Queue| -> Result<()> {
        let (own, spare, mut expected) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(1)?, 0u32);
        for step in 0..5000u32 {
            let event = queue.single_task(kernel!(|| own[0] = own[0].wrapping_mul(3) ^ step))?;
            expected = expected.wrapping_mul(3) ^ step;
            match step % 700 {
                100 => _ = queue.single_task(kernel!(|| shared[0] += u32::from(own[0] == expected)))?,
                250 => _ = (queue.copy(&own, &spare)?, queue.fill(&own, 0)?, queue.copy(&spare, &own)?),
                400 => assert_eq!(own.to_vec()?, [expected]),
                550 => assert!(event.wait_timeout(Duration::from_secs(120))?),
                _ => {}
            }
        }
        queue.wait().map(|()| assert_eq!(own.to_vec().unwrap(), [expected]))
    };
    let queues = [builder.clone(), builder.clone().in_order(), builder.enable_profiling()].map(|one| one.build());
    std::thread::scope(|scope| {
        queues.map(|queue| scope.spawn(|| stream(queue?))).into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    assert_eq!(shared.to_vec()?, [3 * 7]);
    Ok(())
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn a_launch_that_fails_in_a_stream_fails_its_event_and_those_after_it() -> Result<()> {
    let _turn = lock(&TURN);
    let queue = Queue::builder().device(&with_feeder()).async_handler(drop).build()?;
    for nth in [1, 40, 200, 300] {
        let cell = Buffer::from(vec![0u32]);
        queue.prefetch(&cell)?.wait()?;
        arm(Some(("clEnqueueNDRangeKernel", nth, CL_OUT_OF_RESOURCES)));
        let launch = |_| queue.single_task(kernel!(|| cell[0] = cell[0].wrapping_add(1)));
        let events = (0..300).map(launch).collect::<Result<Vec<_>>>()?;
        let outcomes = events.iter().map(|event| event.wait().map_err(|error| error.kind()));
        let expected = (1..=300).map(|at| match at.cmp(&nth) {
            std::cmp::Ordering::Less => Ok(()),
            std::cmp::Ordering::Equal => Err(ErrorKind::Runtime),
            std::cmp::Ordering::Greater => Err(ErrorKind::DependencyFailed),
        });
        assert!(outcomes.eq(expected), "call {nth}");
    }
    Ok(())
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn freed_memory_is_used_again_as_zeros_and_given_back_when_the_device_rests() -> Result<()> {
    let _turn = lock(&TURN);
    let device = Device(Backend::Driver(OpenCl::open(first_device(), Place::device(0).unwrap())));
    let (queue, sum) = (Queue::builder().device(&device).build()?, Buffer::<u32>::new(1)?);
    let round = || {
        let scratch = Buffer::<u32>::new(1 << 16)?;
        queue.single_task(kernel!(|| sum[0] |= scratch[9]))?;
        queue.fill(&scratch, 7)?.wait()
    };
    round()?;
    arm(None);
    (0..100).try_for_each(|_| round())?;
    assert!(sum.to_vec()? == [0] && count("clCreateBuffer") < 50, "{} were made", count("clCreateBuffer"));
    let start = Instant::now();
    while count("clReleaseMemObject") <= count("clCreateBuffer") {
        assert!(start.elapsed() < Duration::from_secs(60), "the last block is still held");
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn spare_memory_is_given_back_before_an_allocation_is_refused() -> Result<()> {
    let _turn = lock(&TURN);
    let Device(Backend::Driver(driver)) = with_lanes(first_device()) else { unreachable!("it is OpenCL's") };
    // A job with no watcher leaves the device at work for as long as the test needs.
    let job = Job { work: &Work::Nothing, memory: &[], after: &[], profiled: false, tag: 0, may_defer: false };
    // SAFETY: the job uses no memory, and its work is a constant.
    let Handover::Enqueued(ticket) = (unsafe { driver.enqueue(job)? }) else { panic!("it is not on a lane") };
    assert_eq!(driver.collect(ticket.lane, Patience::Until(ticket.serial)).len(), 1);
    drop(driver.allocate(1 << 20)?);
    arm(Some(("clCreateBuffer", 1, CL_MEM_OBJECT_ALLOCATION_FAILURE)));
    let _kept = driver.allocate(1 << 10)?;
    arm(Some(("clCreateBuffer", 1, CL_MEM_OBJECT_ALLOCATION_FAILURE)));
    assert_eq!(driver.allocate(1 << 10).err().map(|error| error.kind()), Some(ErrorKind::MemoryAllocation));
    Ok(())
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn a_build_failure_carries_the_drivers_log() -> Result<()> {
    let _turn = lock(&TURN);
    let context = Context::new(&first_device())?;
    let error = Program::build(&context, "kernel void broken() { no_such_name = 1; }", "", &["broken"]).err().unwrap();
    assert!(error.kind() == ErrorKind::Build && error.to_string().contains("no_such_name"), "{error:?}");
    Ok(())
}
