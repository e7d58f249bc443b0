//! Which command waits for which, as the public API shows it, and the waits that could never end.

use super::*;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;

#[test]
fn the_graph_has_every_edge_that_it_needs_and_no_other() -> Result<()> {
    let ([device, host], gate) = (two_queues()?, UserEvent::new());
    let (source, outputs) = (Buffer::<u8>::new(4)?, Buffer::<u8>::new(8)?);
    let written = device.after([&gate.event()]).fill(&source, 1)?;
    let first = device.copy(&source, outputs.sub_buffer(..4)?)?;
    let second = host.copy(&source, outputs.sub_buffer(4..)?)?;
    let rewritten = device.fill(&source, 2)?;
    let gathered = host.prefetch(&outputs)?;

    assert_eq!(written.wait_list(), [gate.event()]);
    assert_eq!([first.wait_list(), second.wait_list()], [[written.clone()], [written.clone()]]);
    assert_eq!(rewritten.wait_list(), [written, first.clone(), second.clone()]);
    assert_eq!(gathered.wait_list(), [first, second]);
    gate.complete();
    Event::wait_all([&rewritten, &gathered])?;
    assert_eq!((outputs.to_vec()?, source.to_vec()?, rewritten.wait_list()), (vec![1; 8], vec![2; 4], vec![]));
    Ok(())
}

/// The graph is large enough for commands to share their lists of predecessors.
#[test]
fn many_readers_of_many_parts_follow_those_parts_and_no_other() -> Result<()> {
    const PARTS: usize = 600;
    const HALF: usize = PARTS / 2;
    let queue = quiet_queue()?;
    let cells = Buffer::<u32>::new(PARTS)?;
    let gates = [UserEvent::new(), UserEvent::new()];
    let mut writers = Vec::new();
    for part in 0..PARTS {
        let gate = gates[part / HALF].event();
        writers.push(queue.after([&gate]).fill(cells.sub_buffer(part..=part)?, part as u32)?);
    }
    let mut readers = Vec::new();
    for end in (1..=PARTS).rev() {
        let copy = Buffer::<u32>::new(end)?;
        readers.push((queue.copy(cells.sub_buffer(..end)?, &copy)?, copy));
    }
    for (event, copy) in &readers {
        assert_eq!(event.wait_list(), writers[..copy.len()]);
    }
    let (long_readers, short_readers) = readers.split_at(HALF);
    let [first_gate, second_gate] = gates;
    first_gate.complete();
    for (_, copy) in short_readers {
        assert_eq!(copy.to_vec()?, Vec::from_iter(0..copy.len() as u32));
    }
    let cleared = queue.fill(cells.sub_buffer(..1)?, 9)?;
    assert_eq!(cleared.wait_list(), Vec::from_iter(long_readers.iter().map(|(event, _)| event.clone())));
    second_gate.fail("the second half is lost");
    for (event, _) in long_readers {
        assert_fails(event.wait(), ErrorKind::DependencyFailed, "the writer of its data");
    }
    assert_eq!(cells.sub_buffer(..2)?.to_vec()?, [9, 1]);
    Ok(())
}

#[test]
fn a_held_command_stalls_an_in_order_queue_and_no_other() -> Result<()> {
    let (free, in_order, gate) = (Queue::new()?, Queue::builder().in_order().build()?, UserEvent::new());
    let fill = |queue: &Queue| queue.fill(Buffer::<u8>::new(1)?, 1);
    let held = [fill(&free.after([&gate.event()]))?, fill(&in_order.after([&gate.event()]))?];
    let behind = fill(&in_order)?;
    fill(&free)?.wait()?;
    assert_eq!((behind.status(), behind.wait_list()), (CommandStatus::Submitted, vec![held[1].clone()]));
    gate.complete();
    Event::wait_all(held.iter().chain([&behind]))
}

#[test]
fn a_barrier_follows_all_before_it_and_precedes_all_after() -> Result<()> {
    let (queue, gate) = (Queue::new()?, UserEvent::new());
    let held = || queue.after([&gate.event()]).submit(|h| h.marker());
    let before = [held()?, held()?];
    let barrier = queue.barrier()?;
    let after = [queue.submit(|h| h.marker())?, queue.submit(|h| h.marker())?];
    assert_eq!(barrier.wait_list(), before);
    assert!(after.iter().all(|event| event.wait_list() == [barrier.clone()]));
    gate.complete();
    queue.wait()?;
    assert!(before.iter().chain(&after).all(|event| event.status() == CommandStatus::Complete));
    Ok(())
}

#[test]
fn commands_of_no_size_keep_their_order() -> Result<()> {
    let (queue, gate) = (Queue::new()?, UserEvent::new());
    let (cells, nothing) = (Buffer::<u32>::new(4)?, Buffer::<u32, 2>::new([5, 0])?);
    let mut chain = vec![queue.after([&gate.event()]).fill(&cells, 1)?];
    chain.push(queue.copy(cells.window(2..2), &nothing)?);
    chain.push(queue.fill(&nothing, 2)?);
    chain.push(queue.copy(&nothing, cells.window(4..))?);
    chain.push(queue.fill(cells.window(3..), 3)?);
    assert!(chain.windows(2).all(|pair| pair[1].wait_list().contains(&pair[0])));
    gate.complete();
    assert_eq!((cells.to_vec()?, nothing.to_vec()?), (vec![1, 1, 1, 3], vec![]));
    Event::wait_all(&chain)
}

#[test]
fn groups_that_name_buffers_in_opposite_orders_never_tangle() -> Result<()> {
    let (a, b) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(1)?);
    let submit_many = |first: &Buffer<u32>, second: &Buffer<u32>| {
        let queue = Queue::new()?;
        for _ in 0..300 {
            queue.submit(|h| {
                h.host_task([h.read_write(first), h.read_write(second)], |both| {
                    both.into_iter().for_each(|cell| cell[0] += 1)
                })
            })?;
        }
        queue.wait()
    };
    thread::scope(|scope| {
        let other = scope.spawn(|| submit_many(&b, &a));
        submit_many(&a, &b).and(other.join().unwrap())
    })?;
    assert_eq!((a.to_vec()?, b.to_vec()?), (vec![600], vec![600]));
    Ok(())
}

#[test]
fn many_threads_take_turns_at_one_host_accessor() -> Result<()> {
    let (queue, pair) = (Queue::new()?, Buffer::<u32>::new(2)?);
    let count = || {
        (0..50).try_for_each(|_| {
            pair.host_write()?[0] += 1;
            queue.copy(pair.window(..1), pair.window(1..)).map(drop)
        })
    };
    thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(count)).into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    assert_eq!(pair.to_vec()?, [400, 400]);
    Ok(())
}

#[test]
fn submit_never_waits_for_a_host_task_however_many_there_are() -> Result<()> {
    let (queue, total) = (Queue::builder().in_order().build()?, Arc::new(Mutex::new(0)));
    let held = total.lock().unwrap();
    for _ in 0..5000 {
        let total = total.clone();
        queue.submit(|h| h.host_task((), move |()| *total.lock().unwrap() += 1))?;
    }
    drop(held);
    queue.wait()?;
    assert_eq!(*total.lock().unwrap(), 5000);
    Ok(())
}

#[test]
fn any_number_of_host_tasks_can_block_on_each_other() -> Result<()> {
    let tasks = 4 * thread::available_parallelism().unwrap().get() + 20;
    let (queue, meeting) = (Queue::new()?, Arc::new(Barrier::new(tasks)));
    let (lead, leaders) = mpsc::channel();
    for _ in 0..tasks {
        let (meeting, lead) = (meeting.clone(), lead.clone());
        queue.submit(|h| h.host_task((), move |()| lead.send(meeting.wait().is_leader())))?;
    }
    queue.wait()?;
    assert_eq!(leaders.try_iter().filter(|&is_leader| is_leader).count(), 1);
    Ok(())
}

#[test]
fn a_host_task_can_submit_and_wait_but_not_for_itself() -> Result<()> {
    let (queue, own, other) = (Queue::new()?, Buffer::<u8>::new(1)?, Buffer::<u8>::new(1)?);
    let (inner, same) = (queue.clone(), own.clone());
    queue.submit(|h| {
        h.host_task(h.write(&own), move |own| {
            inner.fill(&other, 6)?.wait()?;
            assert_fails(inner.wait(), ErrorKind::Deadlock, "host task");
            assert_fails(same.to_vec(), ErrorKind::Deadlock, "host task");
            other.to_vec().map(|values| own[0] = values[0])
        })
    })?;
    assert_eq!(own.to_vec()?, [6]);
    Ok(())
}

#[test]
fn a_second_host_accessor_is_refused_only_if_it_conflicts() -> Result<()> {
    let cells = Buffer::from(vec![1, 2]);
    let first = cells.host_read()?;
    assert_fails(cells.host_write(), ErrorKind::Deadlock, "host accessor");
    assert_eq!(*cells.host_read()?, *first);
    drop(first);
    let (mut left, mut right) = (cells.window(..1).host_write()?, cells.window(1..).host_write()?);
    left.swap_with_slice(&mut right);
    assert_fails(cells.host_read(), ErrorKind::Deadlock, "host accessor");
    drop((left, right));
    assert_eq!(cells.to_vec()?, [2, 1]);
    Ok(())
}

#[test]
fn a_wait_behind_ones_own_accessor_is_refused_however_indirect() -> Result<()> {
    let [device, host] = two_queues()?;
    let (a, b, c) = (Buffer::<u8>::new(1)?, Buffer::<u8>::new(1)?, Buffer::<u8>::new(1)?);
    let mut held = a.host_write()?;
    let copy = host.copy(&a, &b)?;
    let last = device.after([&copy]).fill(&c, 1)?;
    assert_fails(device.wait(), ErrorKind::Deadlock, "drop it first");
    assert_fails(last.wait_timeout(EVENTUALLY), ErrorKind::Deadlock, "drop it first");
    assert_fails(Event::wait_all([&Event::default(), &last]), ErrorKind::Deadlock, "drop it first");
    assert_fails(device.copy_to_slice(&c, &mut [0]), ErrorKind::Deadlock, "drop it first");
    held[0] = 9;
    drop(held);
    device.wait()?;
    assert_eq!((b.to_vec()?, c.to_vec()?), (vec![9], vec![1]));
    Ok(())
}

#[test]
fn of_two_threads_that_wait_for_each_other_exactly_one_is_refused() -> Result<()> {
    let (a, b, meeting) = (Buffer::<u8>::new(1)?, Buffer::<u8>::new(1)?, Barrier::new(2));
    let cross = |mine: &Buffer<u8>, theirs: &Buffer<u8>| {
        let _held = mine.host_write().unwrap();
        meeting.wait();
        theirs.host_write().err().map(|error| error.kind())
    };
    let outcomes = thread::scope(|scope| {
        let other = scope.spawn(|| cross(&b, &a));
        [cross(&a, &b), other.join().unwrap()]
    });
    assert_eq!(Vec::from_iter(outcomes.into_iter().flatten()), [ErrorKind::Deadlock]);
    Ok(())
}

#[test]
fn a_long_chain_fails_and_is_freed_on_a_small_stack() {
    let chain = || {
        let (queue, cells, gate) = (quiet_queue()?, Buffer::<u8>::new(1)?, UserEvent::new());
        let mut last = gate.event();
        for _ in 0..100_000 {
            last = queue.after([&last]).fill(&cells, 1)?;
        }
        gate.fail("the first link broke");
        last.wait()
    };
    // The driver starts up on an ordinary stack.
    Queue::new().and_then(|queue| queue.malloc_device::<u8>(1)).unwrap();
    let error = thread::Builder::new().stack_size(256 << 10).spawn(chain).unwrap().join().unwrap().unwrap_err();
    assert_eq!(error.root_cause().to_string(), "a user event failed: the first link broke");
}

#[test]
fn submit_never_waits_for_a_user_event_while_other_threads_stream() -> Result<()> {
    let (stop, gate, cell) = (AtomicBool::new(false), UserEvent::new(), Buffer::<u32>::new(1)?);
    let held = Queue::new()?.after([&gate.event()]);
    let stream = || {
        let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(1 << 12)?);
        while !stop.load(Relaxed) {
            queue.fill(&cells, 0x0102_0304)?;
        }
        queue.wait()
    };
    thread::scope(|scope| {
        let streams = [(); 4].map(|()| scope.spawn(stream));
        let submitted = (1..=3000).try_for_each(|value| held.fill(&cell, value).map(drop));
        stop.store(true, Relaxed);
        streams.into_iter().try_for_each(|stream| stream.join().unwrap()).and(submitted)
    })?;
    gate.complete();
    assert_eq!(cell.to_vec()?, [3000]);
    Ok(())
}
