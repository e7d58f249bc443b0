//! Freed device memory that is kept for the next allocation.

use super::ledger::{TURN, arm, count};
use super::{first_device, open, with_lanes};
use crate::backend::locks::lock;
use crate::backend::{Backend, Handover, Job, Patience, Work};
use crate::prelude::*;
use crate::{ErrorKind, Result};
use cl3::error_codes::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use std::time::{Duration, Instant};

#[test]
#[ignore = "needs an OpenCL driver"]
fn freed_memory_is_used_again_as_zeros_and_given_back_when_the_device_rests() -> Result<()> {
    let _turn = lock(&TURN);
    let device = open(first_device());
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
    let Device(Backend::Driver(driver)) = with_lanes(first_device()) else { panic!("it is not OpenCL's") };
    // A job with no watcher leaves the device at work for as long as the test needs.
    let job = Job {
        work: &Work::Nothing,
        memory: &[],
        after: &[],
        profiled: false,
        tag: 0,
        data: &|_| panic!("it has no slot"),
    };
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
