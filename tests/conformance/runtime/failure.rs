//! Where a failure goes, and where it does not.

use super::*;
use std::error::Error as _;
use std::{io, sync::mpsc};

#[test]
fn a_dependency_that_had_already_failed_stops_a_command() -> Result<()> {
    let (queue, cells) = (quiet_queue()?, Buffer::from(vec![1u8, 2]));
    let task = queue.submit(|h| h.host_task((), |()| Err(io::Error::from(io::ErrorKind::NotFound))))?;
    assert_fails(task.wait(), ErrorKind::HostTask, "not found");
    let fill = queue.submit(|h| {
        h.name("reset");
        h.depends_on(&task);
        h.fill(h.write(cells.window(..1)), 0)
    })?;
    let error = fill.wait().unwrap_err();
    assert!(error.to_string().starts_with("`reset` failed because an event that it depends on did"), "{error}");
    let source = error.root_cause().source().and_then(|source| source.downcast_ref::<io::Error>());
    assert_eq!(source.map(io::Error::kind), Some(io::ErrorKind::NotFound));

    queue.fill(cells.window(1..), 3)?.wait()?;
    cells.clear_error();
    assert_eq!(cells.to_vec()?, [1, 3]);
    Ok(())
}

#[test]
fn mere_order_carries_no_failure() -> Result<()> {
    let queue = Queue::builder().in_order().async_handler(drop).build()?;
    let (input, output, gate) = (Buffer::from(vec![1u8]), Buffer::<u8>::new(1)?, UserEvent::new());
    queue.after([&gate.event()]).copy(&input, &output)?;
    let later = [
        queue.barrier()?,
        queue.submit(|h| h.host_task(h.read_write(&input), |input| input[0] += 1))?,
        queue.copy(&input, &output)?,
    ];
    gate.fail("cancelled");
    Event::wait_all(&later)?;
    assert_eq!(output.to_vec()?, [2]);
    assert_fails(queue.wait(), ErrorKind::DependencyFailed, "cancelled");
    queue.wait()
}

#[test]
fn failure_spoils_exactly_the_window_and_overwriting_mends_it() -> Result<()> {
    let (queue, grid) = (quiet_queue()?, Buffer::from(vec![1u8; 9]).reshape([3, 3])?);
    let column = |x: usize| grid.window([0..3, x..x + 1]);
    queue.after([&failed_event("torn")]).fill(column(1), 2)?;
    assert_eq!(column(0).to_vec()?, [1; 3]);
    queue.fill(grid.sub_buffer(..2)?, 3)?;
    assert_fails(grid.host_write(), ErrorKind::DependencyFailed, "torn");
    assert_eq!(column(2).to_vec()?, [3, 3, 1]);
    grid.window([2..3, 1..2]).host_write_no_init()?[[0, 0]] = 4;
    assert_eq!(grid.to_vec()?, [3, 3, 3, 3, 3, 3, 1, 4, 1]);
    Ok(())
}

#[test]
fn clear_error_covers_earlier_commands_and_no_later_one() -> Result<()> {
    let (queue, cells, gate) = (quiet_queue()?, Buffer::from(vec![1u8, 2]), UserEvent::new());
    queue.after([&gate.event()]).fill(&cells, 0)?;
    let too_soon = queue.prefetch(&cells)?;
    cells.clear_error();
    queue.after([&gate.event()]).fill(cells.window(1..), 0)?;
    gate.fail("late");
    assert_fails(too_soon.wait(), ErrorKind::DependencyFailed, "the writer of its data");
    assert_eq!(cells.window(..1).to_vec()?, [1]);
    assert_fails(cells.to_vec(), ErrorKind::DependencyFailed, "late");
    Ok(())
}

#[test]
fn wait_returns_the_first_failure_and_hands_over_each() -> Result<()> {
    let (report, reports) = mpsc::channel();
    let queue = Queue::builder().async_handler(move |error| report.send(error.to_string()).unwrap()).build()?;
    let gate = UserEvent::new();
    queue.after([&gate.event()]).submit(|h| h.host_task((), |()| Err("one")))?;
    assert!(queue.submit(|h| h.host_task((), |()| Err("two")))?.wait().is_err());
    gate.complete();
    assert_fails(queue.wait(), ErrorKind::HostTask, "one");
    drop(queue);
    assert_eq!(Vec::from_iter(reports), ["a host task failed: one", "a host task failed: two"]);
    Ok(())
}

#[test]
fn only_a_failure_that_nobody_saw_reaches_the_handler_unasked() -> Result<()> {
    let (report, reports) = mpsc::channel();
    let queue = Queue::builder().async_handler(move |error| report.send(error.to_string()).unwrap()).build()?;
    let (read, ignored) = (Buffer::<u8>::new(1)?, Buffer::<u8>::new(1)?);
    queue.submit(|h| h.host_task(h.write(&read), |_| Err("seen")))?;
    queue.submit(|h| h.host_task(h.write(&ignored), |_| Err("unseen")))?;
    queue.prefetch(&ignored)?;
    drop((queue, ignored));
    assert_fails(read.into_vec(), ErrorKind::DependencyFailed, "seen");
    assert_eq!(Vec::from_iter(reports), ["a host task failed: unseen"]);
    Ok(())
}

#[test]
fn a_task_that_never_runs_lets_go_of_what_it_captured() -> Result<()> {
    let inner = UserEvent::new();
    let event = inner.event();
    quiet_queue()?.after([&failed_event("no")]).submit(|h| h.host_task((), move |()| inner.complete()))?;
    assert_fails(event.wait(), ErrorKind::UserEvent, "dropped unfinished");
    Ok(())
}

#[test]
fn of_two_failed_dependencies_the_older_is_blamed_whichever_failed_first() -> Result<()> {
    let (queue, older, newer) = (quiet_queue()?, UserEvent::new(), UserEvent::new());
    let queue = queue.after([&newer.event(), &older.event()]);
    let before = queue.submit(|h| h.marker())?;
    newer.fail("newer");
    let between = queue.submit(|h| h.marker())?;
    older.fail("older");
    for marker in [before, between, queue.submit(|h| h.marker())?] {
        assert_fails(marker.wait(), ErrorKind::DependencyFailed, "older");
    }
    Ok(())
}

#[test]
fn a_kernel_can_fault_while_its_thread_is_ending() -> Result<()> {
    struct Last(Queue, mpsc::Sender<Result<()>>);
    impl Last {
        fn fault(&self) {
            let cell = Buffer::from(vec![0u32]);
            let outcome = self.0.parallel_for(4, kernel!(|i| cell[i] = 1)).and_then(|event| event.wait());
            self.1.send(outcome).unwrap();
        }
    }
    impl Drop for Last {
        fn drop(&mut self) {
            self.fault();
        }
    }
    thread_local!(static LAST: std::cell::OnceCell<Last> = const { std::cell::OnceCell::new() });
    let (queue, (sender, outcomes)) = (quiet_queue()?, mpsc::channel());
    // The library's thread-locals are made after this one, and so destroyed before it.
    std::thread::spawn(|| LAST.with(|last| last.get_or_init(|| Last(queue, sender)).fault())).join().unwrap();
    for _ in 0..2 {
        assert_fails(outcomes.recv().unwrap(), ErrorKind::KernelFault, "out of bounds for `cell`");
    }
    Ok(())
}
