//! Host tasks among kernels and each other.

use crate::{EVENTUALLY, Log, assert_held, blocker, two_queues};
use std::sync::mpsc;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// `Basic/host-task-dependency`
#[test]
fn host_task_dependency() -> Result<()> {
    let (queue, (tell, told)) = (Queue::new()?, mpsc::channel());
    let [first, second, third] = [(); 3].map(|()| Buffer::<usize>::new(40).unwrap());
    std::thread::scope(|scope| {
        let relayed = &second;
        let observer = scope.spawn(move || told.recv_timeout(EVENTUALLY).map(|()| relayed.to_vec()));
        queue.parallel_for(40, kernel!(|i| first[i] = i * i))?;
        queue.submit(|h| {
            h.host_task((h.read(&first), h.write_no_init(&second)), move |(first, second)| {
                tell.send(()).unwrap();
                second.copy_from_slice(first);
                second.reverse();
            })
        })?;
        queue.parallel_for(40, kernel!(|i| third[i] = second[i] + 1))?;
        // Nobody has waited for a command when the observer is told.
        assert!(observer.join().unwrap().unwrap()?.into_iter().eq((0..40).rev().map(|i| i * i)));
        assert!(third.to_vec()?.into_iter().eq((0..40).rev().map(|i| i * i + 1)));
        Ok(())
    })
}

/// `HostInteropTask/host-task`
#[test]
fn host_task() -> Result<()> {
    let (queue, cell) = (Queue::new()?, Buffer::<u32>::new(1)?);
    let append = |digit| queue.submit(|h| h.host_task(h.read_write(&cell), move |cell| cell[0] = cell[0] * 10 + digit));
    assert!(append(1)?.wait_timeout(EVENTUALLY)?);
    queue.single_task(kernel!(|| cell[0] = cell[0] * 10 + 2))?;
    for digit in 3..=8 {
        append(digit)?;
    }
    queue.wait()?;
    assert_eq!(cell.to_vec()?, [12_345_678]);
    Ok(())
}

/// `HostInteropTask/host-task-dependency2`
#[test]
fn host_task_dependency2() -> Result<()> {
    let (queue, log) = (Queue::new()?, Log::new());
    let (release, mut last) = blocker(&queue)?;
    for turn in 0..200 {
        let log = log.clone();
        last = queue.after([&last]).submit(|h| h.host_task((), move |()| log.push(turn)))?;
    }
    drop(release);
    assert!(last.wait_timeout(EVENTUALLY)?);
    assert!(log.take().into_iter().eq(0..200));
    Ok(())
}

/// `HostInteropTask/host-task-dependency3`
#[test]
fn host_task_dependency3() -> Result<()> {
    let (queue, log) = (Queue::new()?, Log::new());
    let (counter, mut last) = (Buffer::<u32>::new(1)?, Event::default());
    for _ in 0..30 {
        let (before, after) = (log.clone(), log.clone());
        last = queue.after([&last]).submit(|h| h.host_task((), move |()| before.push(None)))?;
        queue.after([&last]).single_task(kernel!(|| counter[0] += 1))?;
        last = queue.submit(|h| h.host_task(h.read(&counter), move |counter| after.push(Some(counter[0]))))?;
    }
    assert!(last.wait_timeout(EVENTUALLY)?);
    assert!(log.take().into_iter().eq((1..=30).flat_map(|turn| [None, Some(turn)])));
    Ok(())
}

/// `HostInteropTask/host-task-dependency4`
#[test]
fn host_task_dependency4() -> Result<()> {
    let ([first, second], cells) = (two_queues()?, Buffer::<u8>::new(100)?);
    let [(early, one), (late, other)] = [blocker(&first)?, blocker(&second)?];
    let events = vec![one, first.fill(&cells, 1)?, other, Event::default()];
    let (statuses, watched) = (Log::new(), events.clone());
    let log = statuses.clone();
    let joined = first.submit(|h| {
        events.iter().for_each(|event| h.depends_on(event));
        h.host_task((), move |()| watched.iter().for_each(|event| log.push(event.status())))
    })?;
    drop(early);
    assert_held(&joined);
    drop(late);
    joined.wait()?;
    assert_eq!(statuses.take(), [CommandStatus::Complete; 4]);
    Ok(())
}
