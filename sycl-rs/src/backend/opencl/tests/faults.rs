//! Fault injection: each OpenCL call of a typical program fails in turn, on a real driver.
//!
//! Each time the program must return an error or the right result, the device must work afterwards, and in the end
//! every object must have been released.

use super::super::context::Context;
use super::super::program::Program;
use super::ledger::{LEDGER, TURN, arm};
use super::{first_device, open};
use crate::backend::locks::lock;
use crate::prelude::*;
use crate::{ErrorKind, Result};
use cl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};
use std::time::{Duration, Instant};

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
    // Measuring its clock would take any number of calls.
    found.counts_nanoseconds = true;
    let (mut injected, mut errors) = (0, 0);
    // Once with mapping, and once with pinning and staging.
    for shares_host_memory in [true, false] {
        found.info.shares_host_memory = shares_host_memory;
        arm(None);
        typical_program(&open(found.clone())).unwrap();
        let calls = lock(&LEDGER).calls.clone();
        for (name, nth) in calls.into_iter().flat_map(|(name, count)| (1..=count).map(move |nth| (name, nth))) {
            // Every release is the same line of code.
            if name.starts_with("clRelease") && nth > 1 {
                continue;
            }
            let (device, status) =
                (open(found.clone()), [CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE][nth % 2]);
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
    let device = open(first_device());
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
fn a_build_failure_carries_the_drivers_log() -> Result<()> {
    let _turn = lock(&TURN);
    let context = Context::new(&first_device())?;
    let error = Program::build(&context, "kernel void broken() { no_such_name = 1; }", "", &["broken"]).err().unwrap();
    assert!(error.kind() == ErrorKind::Build && error.to_string().contains("no_such_name"), "{error:?}");
    Ok(())
}
