//! Streams of small jobs, which share events and go by way of the feeder.

use super::ledger::{LEDGER, TURN, arm};
use super::{Found, first_device, with_lanes};
use crate::backend::locks::lock;
use crate::prelude::*;
use crate::{ErrorKind, Result};
use cl3::error_codes::CL_OUT_OF_RESOURCES;
use std::time::Duration;

fn with_feeder() -> Device {
    with_lanes(Found { gains_by_feeder: true, ..first_device() })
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
fn a_stream_ends_without_the_feeder_if_the_system_refuses_it() -> Result<()> {
    let _turn = lock(&TURN);
    let queue = Queue::builder().device(&with_feeder()).build()?;
    let cell = Buffer::from(vec![0u32]);
    let (sender, ended) = std::sync::mpsc::channel();
    lock(&LEDGER).refused_threads = Some(0);
    let mut last = queue.prefetch(&cell)?;
    for _ in 0..5000 {
        last = queue.single_task(kernel!(|| cell[0] = cell[0].wrapping_add(1)))?;
    }
    // A wait for the event would take the jobs to the driver itself.
    last.on_complete(move |_| sender.send(()).unwrap());
    let outcome = ended.recv_timeout(Duration::from_secs(120));
    let refused = lock(&LEDGER).refused_threads.take();
    assert!(outcome.is_ok() && refused > Some(0), "{outcome:?} after {refused:?} refusals");
    assert_eq!(cell.to_vec()?, [5000]);
    Ok(())
}
