//! The ways to learn that a command has ended.

use super::*;
use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Instant;

#[test]
fn the_default_event_is_complete_and_has_no_times() -> Result<()> {
    let event = Event::default();
    assert_eq!((event.status(), event.wait_list()), (CommandStatus::Complete, vec![]));
    assert_fails(event.get_profiling_info::<CommandSubmit>(), ErrorKind::Invalid, "enable_profiling");
    Queue::new()?.after([&event]).barrier()?.wait()
}

#[test]
fn work_ends_though_its_status_is_only_polled_and_its_queue_is_gone() -> Result<()> {
    let (a, b) = (Buffer::<u32>::new(100)?, Buffer::<u32>::new(100)?);
    Queue::new()?.fill(&a, 1)?;
    let (copy, started) = (Queue::new()?.copy(&a, &b)?, Instant::now());
    drop(a);
    while copy.status() != CommandStatus::Complete {
        assert!(started.elapsed() < EVENTUALLY, "{copy:?}");
        std::thread::yield_now();
    }
    assert_eq!(b.to_vec()?, [1; 100]);
    Ok(())
}

#[test]
fn a_wait_can_time_out_and_be_tried_again() -> Result<()> {
    let gate = UserEvent::new();
    let fill = Queue::new()?.after([&gate.event()]).fill(Buffer::<u8>::new(1)?, 1)?;
    assert!(!fill.wait_timeout(Duration::ZERO)? && !fill.wait_timeout(Duration::from_millis(5))?);
    gate.complete();
    assert!(fill.wait_timeout(EVENTUALLY)? && fill.wait_timeout(Duration::MAX)?);
    assert_fails(failed_event("late").wait_timeout(Duration::ZERO), ErrorKind::UserEvent, "late");
    Ok(())
}

#[test]
fn waiting_on_many_waits_for_all_and_returns_the_first_failure() -> Result<()> {
    let ([device, host], cells) = (two_queues()?, Buffer::<u8>::new(2)?);
    let events = [device.fill(&cells, 1)?, failed_event("first"), failed_event("second"), host.fill(&cells, 2)?];
    assert_fails(Event::wait_all(&events), ErrorKind::UserEvent, "first");
    assert_eq!([events[0].status(), events[3].status()], [CommandStatus::Complete; 2]);
    Ok(())
}

#[test]
fn each_status_has_its_callback_which_fires_once() -> Result<()> {
    use CommandStatus::*;
    let (gate, (proceed, may_proceed), (report, reports)) = (UserEvent::new(), mpsc::channel(), mpsc::channel());
    let task = Queue::new()?.after([&gate.event()]).submit(|h| h.host_task((), move |()| may_proceed.recv()))?;
    let listen = || {
        for awaited in [Submitted, Running, Complete] {
            let report = report.clone();
            task.on_status(awaited, move |status| report.send((awaited, status)).unwrap());
        }
    };
    listen();
    assert_eq!(Vec::from_iter(reports.try_iter()), [(Submitted, Submitted)]);
    gate.complete();
    assert_eq!(reports.recv_timeout(EVENTUALLY), Ok((Running, Running)));
    proceed.send(()).unwrap();
    assert_eq!(reports.recv_timeout(EVENTUALLY), Ok((Complete, Complete)));
    listen();
    assert_eq!(Vec::from_iter(reports.try_iter()), [Submitted, Running, Complete].map(|late| (late, Complete)));
    drop(report);
    assert_eq!(reports.iter().count(), 0);
    Ok(())
}

#[test]
fn a_command_that_never_runs_still_passes_every_status() -> Result<()> {
    let (gate, (report, reports)) = (UserEvent::new(), mpsc::channel());
    let fill = quiet_queue()?.after([&gate.event()]).fill(Buffer::<u8>::new(1)?, 1)?;
    for awaited in [CommandStatus::Running, CommandStatus::Complete, CommandStatus::Failed] {
        let report = report.clone();
        fill.on_status(awaited, move |status| report.send(status).unwrap());
    }
    drop((gate, report));
    assert_eq!(Vec::from_iter(reports), [CommandStatus::Failed; 3]);
    assert_fails(fill.wait(), ErrorKind::DependencyFailed, "dropped unfinished");
    Ok(())
}

#[test]
fn a_callback_may_submit_wait_and_panic() -> Result<()> {
    let (queue, cells, gate, (report, reports)) =
        (Queue::new()?, Buffer::<u8>::new(1)?, UserEvent::new(), mpsc::channel());
    let fill = queue.after([&gate.event()]).fill(&cells, 1)?;
    fill.on_complete(|_| panic!("this panic is part of a test"));
    fill.on_complete(move |outcome| {
        report.send(outcome.and_then(|()| queue.fill(&cells, 2)).and_then(|_| cells.to_vec())).unwrap();
    });
    gate.complete();
    assert_eq!(reports.recv_timeout(EVENTUALLY).unwrap()?, [2]);
    Ok(())
}

struct Ping(mpsc::Sender<()>);

impl Wake for Ping {
    fn wake(self: Arc<Self>) {
        self.0.send(()).unwrap();
    }
}

#[test]
fn an_event_can_be_awaited_and_wakes_its_latest_waker() -> Result<()> {
    let (gate, (ping, pings)) = (UserEvent::new(), mpsc::channel());
    let fill = Queue::new()?.after([&gate.event()]).fill(Buffer::<u8>::new(1)?, 1)?;
    let mut both = pin!(async { (fill.await, failed_event("no luck").await) });
    let waker = Waker::from(Arc::new(Ping(ping)));
    assert!(both.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    assert!(both.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    gate.complete();
    pings.recv_timeout(EVENTUALLY).unwrap();
    let Poll::Ready((first, second)) = both.poll(&mut Context::from_waker(&waker)) else { panic!("woken too soon") };
    assert_fails(second, ErrorKind::UserEvent, "no luck");
    first
}
