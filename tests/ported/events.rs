//! Events, their times, and asynchronous errors.

use crate::{assert_fails, assert_held, blocker, times, watched_queue};
use std::collections::HashSet;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result, clock};

/// `Basic/event_profiling_info`
#[test]
fn event_profiling_info() -> Result<()> {
    let [copier, runner] = [(); 2].map(|()| Queue::builder().enable_profiling().build().unwrap());
    let (source, mut target) = (Buffer::from_iter(0..5000u32), vec![0; 5000]);
    let bound = Buffer::bind(&mut target);
    let events = [copier.submit(|h| h.copy(h.read(&source), h.write(&bound)))?, runner.single_task(kernel!(|| {}))?];
    for event in &events {
        times(event);
        assert_eq!(event.status(), CommandStatus::Complete);
    }
    drop(bound);
    assert_eq!(target, source.to_vec()?);

    for untimed in [Queue::new()?.fill(&source, 0)?, Event::default()] {
        assert_fails(untimed.get_profiling_info::<CommandSubmit>(), ErrorKind::Invalid);
    }
    Ok(())
}

/// `Basic/event`. Ours differs: `queue.wait()` calls the handler.
#[test]
fn event() -> Result<()> {
    let ((queue, errors), cells) = (watched_queue()?, Buffer::<u8>::new(4)?);
    let (release, first) = blocker(&queue)?;
    let second = queue.after([&first]).fill(&cells, 1)?;
    assert!(first == first.clone() && first != second);
    assert_eq!(HashSet::from([first.clone(), second.clone(), first.clone()]).len(), 2);
    assert_eq!(second.wait_list(), std::slice::from_ref(&first));

    drop(release);
    second.wait()?;
    Event::wait_all([&first, &second, &Event::default()])?;
    Event::wait_all([])?;
    assert!([first, second, Event::default()].iter().all(|event| event.status() == CommandStatus::Complete));

    let failed = queue.submit(|h| h.host_task((), |()| Err("out of paper")))?;
    assert_fails(failed.wait(), ErrorKind::HostTask);
    assert_fails(queue.wait(), ErrorKind::HostTask);
    assert!(matches!(&errors.take()[..], [error] if error.to_string().contains("out of paper")));
    queue.wait()?;
    assert!(errors.take().is_empty());
    Ok(())
}

/// `Basic/event_async_exception`
#[test]
fn event_async_exception() -> Result<()> {
    let (queue, errors) = watched_queue()?;
    queue.submit(|h| h.marker())?.wait()?;
    queue.wait()?;
    drop(queue);
    assert!(errors.take().is_empty());
    Ok(())
}

/// `Basic/dependent_event_async_exception`
///
/// Unlike in SYCL, a task that depends on a failed one does not run, and it is the wait's result that has the error.
#[test]
fn dependent_event_async_exception() -> Result<()> {
    let ((first, first_errors), (second, second_errors)) = (watched_queue()?, watched_queue()?);
    let ran = Buffer::<u8>::new(2)?;
    let [dependant, bystander] = [ran.window(..1), ran.window(1..)];
    let failed = first.submit(|h| h.host_task((), |()| Err("no such file")))?;
    let last = second.after([&failed]).submit(|h| h.host_task(h.write(&dependant), |ran| ran[0] = 1))?;
    second.barrier()?;
    second.submit(|h| h.host_task(h.write(&bystander), |ran| ran[0] = 1))?.wait()?;

    let error = last.wait().unwrap_err();
    assert_eq!((error.kind(), error.root_cause().kind()), (ErrorKind::DependencyFailed, ErrorKind::HostTask));
    assert!(error.root_cause().to_string().contains("no such file"));
    assert_fails(first.wait(), ErrorKind::HostTask);
    assert_fails(second.wait(), ErrorKind::DependencyFailed);
    assert_eq!([first_errors.take().len(), second_errors.take().len()], [1, 1]);
    ran.clear_error();
    assert_eq!(ran.to_vec()?, [0, 1]);
    Ok(())
}

/// `Basic/submit_time`
#[test]
fn submit_time() -> Result<()> {
    let queue = Queue::builder().enable_profiling().build()?;
    let (pinned, on_device) = (queue.malloc_host::<usize>(300)?, queue.malloc_device::<usize>(300)?);
    let before = clock::now();
    let (release, task) = blocker(&queue)?;
    let kernel = queue.after([&task]).parallel_for(300, kernel!(|i| pinned[i] = i))?;
    let copy = queue.copy(&pinned, &on_device)?;
    let early = copy.get_profiling_info::<CommandSubmit>()?;
    let after = clock::now();

    drop(release);
    let [task, kernel, copy] = [task, kernel, copy].each_ref().map(times);
    assert_eq!(early, copy[0]);
    assert!([before, task[0], kernel[0], copy[0], after, task[2], kernel[1], kernel[2], copy[1]].is_sorted());
    Ok(())
}

/// `Basic/empty_command`
#[test]
fn empty_command() -> Result<()> {
    let (queue, cell) = (Queue::new()?, Buffer::<u32>::new(1)?);
    let (release, task) = blocker(&queue)?;
    let writer = queue.after([&task]).fill(&cell, 8)?;
    let by_event = queue.submit(|h| {
        h.depends_on(&task);
        h.marker()
    })?;
    let by_accessor = queue.submit(|h| {
        h.read(&cell);
        h.marker()
    })?;
    assert_held(&by_event);
    assert_held(&by_accessor);

    drop(release);
    by_event.wait()?;
    assert_eq!(task.status(), CommandStatus::Complete);
    by_accessor.wait()?;
    assert_eq!(writer.status(), CommandStatus::Complete);
    Ok(())
}
