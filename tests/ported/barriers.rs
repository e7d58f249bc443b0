//! DPC++'s extensions for barriers and profiling tags on a queue.

use crate::{assert_fails, assert_held, blocker, times, two_queues};
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

/// `Basic/submit_barrier`
#[test]
fn submit_barrier() -> Result<()> {
    let ([first, second], cells) = (two_queues()?, Buffer::<u32>::new(1000)?);
    let kernel = first.parallel_for(1000, kernel!(|i| cells[i] = 1))?;
    first.barrier()?.wait()?;
    assert_eq!(kernel.status(), CommandStatus::Complete);

    let (release, task) = blocker(&second)?;
    first.after([]).barrier()?.wait()?;
    let across = first.after([&kernel, &task]).barrier()?;
    assert_held(&across);
    drop(release);
    across.wait()
}

/// `Basic/barrier_order`
#[test]
fn barrier_order() -> Result<()> {
    let (queue, gate) = (Queue::builder().enable_profiling().build()?, UserEvent::new());
    let (one, other) = (queue.malloc_shared::<u32>(1)?, queue.malloc_shared::<u32>(1)?);
    let earlier = queue.after([&gate.event()]).single_task(kernel!(|| one[0] = 1))?;
    let unrelated = kernel!(|| other[0] += 1);
    queue.single_task(unrelated)?.wait()?;
    queue.barrier()?;
    let later = queue.single_task(unrelated)?;
    assert_held(&later);

    gate.complete();
    assert!(times(&earlier)[2] <= times(&later)[1]);
    assert_eq!((one.to_vec()?, other.to_vec()?), (vec![1], vec![2]));
    Ok(())
}

/// `InorderQueue/in_order_ext_oneapi_submit_barrier`
///
/// All but the part that records a graph.
#[test]
fn in_order_ext_oneapi_submit_barrier() -> Result<()> {
    let queue = Queue::builder().in_order().build()?;
    queue.barrier()?.wait()?;
    let cell = queue.malloc_host::<u32>(1)?;
    let kernel = queue.single_task(kernel!(|| cell[0] = 5))?;
    queue.barrier()?.wait()?;
    assert_eq!(kernel.status(), CommandStatus::Complete);

    let (release, task) = blocker(&queue)?;
    let barriers = [queue.barrier()?, queue.after([&kernel]).barrier()?];
    queue.single_task(kernel!(|| cell[0] *= 2))?;
    barriers.iter().for_each(assert_held);
    drop(release);
    barriers[0].wait()?;
    assert_eq!((task.status(), cell.to_vec()?), (CommandStatus::Complete, vec![10]));
    Ok(())
}

/// Runs kernels between two tags, and returns the events in order.
fn tagged(queue: &Queue) -> Result<[Event; 4]> {
    let (one, other) = (Buffer::<usize>::new(20_000)?, Buffer::<usize>::new(20_000)?);
    let count = |cells: &Buffer<usize>| queue.parallel_for(20_000, kernel!(|i| cells[i] = i));
    let events = [queue.profiling_tag()?, count(&one)?, count(&other)?, queue.profiling_tag()?];
    assert!(times(&events[0])[2] <= times(&events[3])[1]);
    assert!(events.iter().all(|event| event.status() == CommandStatus::Complete));
    assert_eq!([one.host_read()?[19_999], other.host_read()?[19_999]], [19_999; 2]);
    Ok(events)
}

/// `ProfilingTag/default_queue`
#[test]
fn default_queue() -> Result<()> {
    for builder in [Queue::builder(), Queue::builder().in_order()] {
        assert_fails(tagged(&builder.build()?)?[1].profile(), ErrorKind::Invalid);
    }
    Ok(())
}

/// `ProfilingTag/profiling_queue`
#[test]
fn profiling_queue() -> Result<()> {
    for builder in [Queue::builder(), Queue::builder().in_order()] {
        let [opening, kernels @ .., closing] = tagged(&builder.enable_profiling().build()?)?.each_ref().map(times);
        assert!(kernels.iter().all(|[_, start, end]| opening[2] <= *start && *end <= closing[1]));
    }
    Ok(())
}
