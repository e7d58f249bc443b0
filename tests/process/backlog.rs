//! Memory stays flat however far a program submits ahead of its own host tasks, and that causes no deadlock.

use super::{ALLOCATOR, run};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;
use sycl_rs::Result;
use sycl_rs::prelude::*;

const MIB: usize = 1 << 20;
const FRAMES: usize = 96;
const FRAME_BYTES: usize = 4 * MIB;
/// Less than half of all frames.
const FLAT_BYTES: usize = 160 * MIB;
const SAVING: Duration = Duration::from_millis(15);

type Scenario = fn(&Queue) -> Result<()>;

const SCENARIOS: [(&str, Scenario); 6] = [
    ("backlog of uploads", uploads_behind_a_slow_task),
    ("backlog of new buffers", new_buffers_behind_a_slow_task),
    ("backlog of user events", uploads_behind_another_thread),
    ("backlog behind the submitter", frames_behind_a_task_that_waits_for_the_submitter),
    ("backlog inside a task", frames_submitted_by_the_task_that_they_follow),
    ("backlog of parts", parts_and_wholes_behind_a_user_event),
];

pub fn scenario(name: &str) -> Result<()> {
    let (_, scenario) = SCENARIOS.iter().find(|(known, _)| *known == name).unwrap();
    scenario(&Queue::new()?)
}

pub fn check() {
    for (name, _) in SCENARIOS {
        assert_eq!(run(name, &[]), (true, String::new(), String::new()));
    }
}

/// Asserts that the work never has more than `limit` bytes allocated.
#[track_caller]
fn within(limit: usize, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let before = ALLOCATOR.start_peak();
    work()?;
    let grown = ALLOCATOR.1.load(Relaxed) - before;
    assert!(grown < limit, "it grew by {} MiB", grown / MIB);
    Ok(())
}

fn frame(number: usize) -> Vec<u8> {
    vec![number as u8; FRAME_BYTES]
}

/// Submits a slow task that expects the frames in their order.
fn save(queue: &Queue, buffer: &Buffer<u8>, saved: &Arc<AtomicUsize>) -> Result<Event> {
    let saved = saved.clone();
    queue.submit(|h| {
        h.host_task(h.read(buffer), move |frame| {
            assert_eq!(usize::from(frame[FRAME_BYTES - 1]), saved.fetch_add(1, Relaxed));
            thread::sleep(SAVING);
        })
    })
}

fn uploads_behind_a_slow_task(queue: &Queue) -> Result<()> {
    let buffer = Buffer::<u8>::new(FRAME_BYTES)?;
    let saved = Arc::default();
    within(FLAT_BYTES, || {
        for number in 0..FRAMES {
            queue.copy_from_slice(&frame(number), &buffer)?;
            queue.parallel_for(16, kernel!(|i| buffer[i] = 0))?;
            save(queue, &buffer, &saved)?;
        }
        queue.wait()
    })?;
    assert_eq!(saved.load(Relaxed), FRAMES);
    Ok(())
}

fn new_buffers_behind_a_slow_task(queue: &Queue) -> Result<()> {
    let saved = Arc::default();
    let mut last = Event::default();
    within(FLAT_BYTES, || {
        for number in 0..FRAMES {
            let buffer = Buffer::from(frame(number));
            queue.parallel_for(16, kernel!(|i| buffer[i] = 0))?;
            last = save(&queue.after([&last]), &buffer, &saved)?;
        }
        queue.wait()
    })?;
    assert_eq!(saved.load(Relaxed), FRAMES);
    Ok(())
}

fn uploads_behind_another_thread(queue: &Queue) -> Result<()> {
    let buffer = Buffer::<u8>::new(FRAME_BYTES)?;
    let (sender, gates) = mpsc::channel::<UserEvent>();
    thread::spawn(move || {
        for gate in gates {
            thread::sleep(SAVING);
            gate.complete();
        }
    });
    within(FLAT_BYTES, || {
        for number in 0..FRAMES {
            let gate = UserEvent::new();
            let gated = queue.after([&gate.event()]);
            sender.send(gate).unwrap();
            gated.copy_from_slice(&frame(number), &buffer)?;
        }
        queue.wait()
    })?;
    assert_eq!(buffer.to_vec()?, frame(FRAMES - 1));
    Ok(())
}

/// Enough to pass the limit twice.
const HELD_FRAMES: usize = 40;

fn frames_behind_a_task_that_waits_for_the_submitter(queue: &Queue) -> Result<()> {
    let buffer = Buffer::<u8>::new(FRAME_BYTES)?;
    let (release, gate) = mpsc::channel::<()>();
    queue.submit(|h| h.host_task(h.write(&buffer), move |_| gate.recv()))?;
    for number in 0..HELD_FRAMES {
        queue.copy_from_slice(&frame(number), &buffer)?;
    }
    release.send(()).unwrap();
    assert_eq!(buffer.to_vec()?, frame(HELD_FRAMES - 1));
    Ok(())
}

fn frames_submitted_by_the_task_that_they_follow(queue: &Queue) -> Result<()> {
    let buffer = Buffer::<u8>::new(FRAME_BYTES)?;
    let inner_queue = queue.clone();
    let inner_buffer = buffer.clone();
    let submit_frames = move || {
        for number in 0..HELD_FRAMES {
            inner_queue.copy_from_slice(&frame(number), &inner_buffer)?;
        }
        Result::<()>::Ok(())
    };
    queue.submit(|h| h.host_task(h.write(&buffer), move |_| submit_frames()))?.wait()?;
    assert_eq!(buffer.to_vec()?, frame(HELD_FRAMES - 1));
    Ok(())
}

/// An edge for each conflict would take over 500 MiB.
fn parts_and_wholes_behind_a_user_event(queue: &Queue) -> Result<()> {
    const PARTS: usize = 3000;
    let whole = Buffer::<u32>::new(PARTS)?;
    let gate = UserEvent::new();
    queue.after([&gate.event()]).fill(&whole, 0)?;
    within(48 * MIB, || {
        for value in [1, 2] {
            let mut writers = Vec::new();
            for part in 0..PARTS {
                writers.push(queue.fill(whole.sub_buffer(part..=part)?, value)?);
            }
            for _ in 0..PARTS {
                let look = move |cells: &[u32]| assert!(cells == [value; PARTS]);
                queue.submit(|h| h.host_task(h.read(&whole), move |cells| look(cells)))?;
            }
            assert_eq!(queue.prefetch(&whole)?.wait_list(), writers);
        }
        Ok(())
    })?;
    gate.complete();
    queue.wait()
}
