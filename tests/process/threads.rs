//! A system that refuses threads: each command gives its result or an error, and the library recovers.

use super::run;
use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// The runtime's threads are known by their stack. Those of drivers are not refused, as some would abort.
const RUNTIME_STACK_BYTES: usize = 16 << 20;
const EAGAIN: c_int = 11;
const RTLD_NEXT: *mut c_void = std::ptr::without_provenance_mut(usize::MAX);

static THREADS_LEFT: AtomicUsize = AtomicUsize::new(usize::MAX);

type Create = unsafe extern "C" fn(*mut c_void, *const c_void, *const c_void, *mut c_void) -> c_int;

unsafe extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<Create>;
    fn pthread_attr_getstacksize(attributes: *const c_void, bytes: *mut usize) -> c_int;
}

/// Stands in for the C library's.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    thread: *mut c_void,
    attributes: *const c_void,
    body: *const c_void,
    argument: *mut c_void,
) -> c_int {
    let mut stack_bytes = 0;
    if !attributes.is_null() {
        // SAFETY: the caller has initialised the attributes.
        unsafe { pthread_attr_getstacksize(attributes, &mut stack_bytes) };
    }
    if stack_bytes == RUNTIME_STACK_BYTES
        && THREADS_LEFT.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err()
    {
        return EAGAIN;
    }
    // SAFETY: the next function of this name is the C library's, and gets the caller's arguments.
    unsafe { dlsym(RTLD_NEXT, c"pthread_create".as_ptr()).unwrap()(thread, attributes, body, argument) }
}

/// Kernels and tasks by turns, of which each adds one.
fn count_up(queue: &Queue, rounds: u32) -> Result<()> {
    let cells = Buffer::from(vec![0u32; 100_000]);
    for _ in 0..rounds {
        queue.parallel_for(cells.len(), kernel!(|i| cells[i] += 1))?;
        queue.submit(|h| h.host_task(h.write(&cells), |cells| cells[0] += 1))?;
    }
    assert_eq!(cells.to_vec()?[..2], [2 * rounds, rounds]);
    Ok(())
}

/// The first task ends only if the second runs, or is dropped.
fn meet(queue: &Queue) -> Result<()> {
    let (sender, receiver) = mpsc::channel();
    let first = queue.submit(|h| h.host_task((), move |()| _ = receiver.recv()))?;
    let second = queue.submit(|h| h.host_task((), move |()| _ = sender.send(())))?;
    Event::wait_all([&first, &second])
}

/// Nobody waits for the command, so only the library's threads can end it.
fn call_back(queue: &Queue) -> Result<()> {
    let (sender, outcome) = mpsc::channel();
    queue.fill(Buffer::<u8>::new(1 << 20)?, 1)?.on_complete(move |result| sender.send(result).unwrap());
    outcome.recv().unwrap()
}

fn wait_in_a_callback(queue: &Queue) -> Result<()> {
    let (sender, outcome) = mpsc::channel();
    let inner_queue = queue.clone();
    let run_task = move || inner_queue.submit(|h| h.host_task((), |()| {}))?.wait();
    let gate = UserEvent::new();
    gate.event().on_complete(move |_| sender.send(run_task()).unwrap());
    gate.complete();
    outcome.recv().unwrap()
}

pub fn scenario() -> Result<()> {
    let allowed = std::env::var("THREADS").unwrap().parse().unwrap();
    let queue = Queue::builder().async_handler(drop).build()?;
    THREADS_LEFT.store(allowed, Relaxed);
    let outcomes = [meet(&queue), call_back(&queue), wait_in_a_callback(&queue), count_up(&queue, 20)];
    assert!(allowed > 1 || outcomes[0].is_err());
    for error in outcomes.into_iter().filter_map(Result::err) {
        assert!(error.root_cause().to_string().contains("thread"), "{error}");
    }
    THREADS_LEFT.store(usize::MAX, Relaxed);
    meet(&queue)?;
    call_back(&queue)?;
    count_up(&queue, 20)
}

pub fn check() {
    for allowed in ["0", "1", "3"] {
        assert_eq!(run("refused threads", &[("THREADS", allowed)]), (true, String::new(), String::new()));
    }
}
