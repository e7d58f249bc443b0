//! Host accessors and several devices in the task graph.

use crate::{assert_held, two_queues};
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// `Scheduler/BasicSchedulerTests`
#[test]
fn basic_scheduler_tests() -> Result<()> {
    let (queue, first, second) = (Queue::new()?, Buffer::from(vec![1; 10]), Buffer::from(vec![2; 10]));
    queue.parallel_for(10, kernel!(|i| second[i] += first[i]))?;
    let mut held = first.host_write()?;
    held[0] = 50;
    queue.parallel_for(10, kernel!(|i| second[i] *= 2))?.wait()?;
    let (one, another) = (second.host_read()?, second.host_read()?);
    assert_eq!((&*one, &*another, &held[..2]), (&[6; 10][..], &[6; 10][..], &[50, 1][..]));
    Ok(())
}

/// `Scheduler/HostAccDestruction`. Ours differs: values and status, not call traces.
#[test]
fn host_acc_destruction() -> Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::from(vec![1, 2, 3]));
    let mut held = cells.host_write()?;
    let launch = queue.parallel_for(3, kernel!(|i| cells[i] *= 10))?;
    assert_held(&launch);
    held[1] = 7;
    drop(held);
    assert!(launch.wait_timeout(crate::EVENTUALLY)?);
    assert_eq!(cells.to_vec()?, [10, 70, 30]);
    Ok(())
}

/// `Scheduler/MultipleDevices`
#[test]
fn multiple_devices() -> Result<()> {
    let queues = two_queues()?;
    for [one, other] in [[0, 0], [0, 1], [1, 0], [1, 1]].map(|pair| pair.map(|at| &queues[at])) {
        let [source, left, right, sum] = [(); 4].map(|()| Buffer::<usize>::new(100).unwrap());
        let scale =
            |queue: &Queue, to: &Buffer<usize>, by: usize| queue.parallel_for(100, kernel!(|i| to[i] = by * source[i]));
        one.parallel_for(100, kernel!(|i| source[i] = i))?;
        scale(one, &left, 2)?;
        scale(other, &right, 5)?;
        one.fill(&source, 1)?;
        other.parallel_for(100, kernel!(|i| sum[i] = left[i] + right[i] + source[i]))?;
        assert!(sum.to_vec()?.into_iter().eq((0..100).map(|i| 7 * i + 1)));
    }
    Ok(())
}

/// `Scheduler/MemObjRemapping`. Ours differs: values, not call traces.
#[test]
fn mem_obj_remapping() -> Result<()> {
    let queue = Queue::new()?;
    // The larger is mapped, where the device shares the host's memory.
    for n in [50, 300_000] {
        let cells = Buffer::<u32>::new(n)?;
        for round in 0..3 {
            queue.parallel_for(n, kernel!(|i| cells[i] += 1))?;
            assert!(cells.host_read()?.iter().all(|&cell| cell == 11 * round + 1));
            cells.host_write()?.iter_mut().for_each(|cell| *cell += 10);
            assert_eq!(cells.host_read()?[n - 1], 11 * round + 11);
        }
    }
    Ok(())
}
