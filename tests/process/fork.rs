//! The child of a `fork`: the library works there or is an error, and the child exits at once.

use super::run;
use std::ffi::c_int;
use std::fmt::Debug;
use std::pin::pin;
use std::sync::mpsc;
use std::task::{Context, Poll, Waker};
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Less than the time for which an exit waits for drivers.
const CHILD_SECONDS: u32 = 8;

unsafe extern "C" {
    fn fork() -> c_int;
    fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
    safe fn alarm(seconds: u32) -> u32;
}

/// Returns true in the child. In the parent, it asserts that the child exits with 7.
fn is_in_child() -> bool {
    // SAFETY: the child only calls the library, which is what is being tested, and glibc's allocator allows for a fork.
    let child = unsafe { fork() };
    if child == 0 {
        return true;
    }
    let mut status = 0;
    // SAFETY: the status is a live integer.
    assert_eq!(unsafe { waitpid(child, &mut status, 0) }, child);
    assert_eq!(status, 7 << 8);
    false
}

fn count_up(queue: &Queue, cells: &Buffer<u32>) -> Result<Vec<u32>> {
    queue.parallel_for(cells.len(), kernel!(|i| cells[i] += 1))?;
    cells.to_vec()
}

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>) {
    let error = result.unwrap_err();
    assert!(error.to_string().contains("was forked"), "{error}");
}

pub fn scenario(name: &str) -> Result<()> {
    let cells = Buffer::<u32>::new(100_000)?;
    if name == "fork first" {
        if is_in_child() {
            assert_eq!(count_up(&Queue::new()?, &cells)?, [1; 100_000]);
            std::process::exit(7);
        }
        return Ok(());
    }

    let queue = Queue::new()?;
    count_up(&queue, &cells)?;
    let held = Buffer::from(vec![1u8]);
    let accessor = held.host_write()?;
    let pending = queue.fill(&held, 2)?;
    if is_in_child() {
        alarm(CHILD_SECONDS);
        assert_refused(count_up(&queue, &cells));
        assert_refused(cells.to_vec());
        assert_refused(queue.wait());
        assert_refused(queue.malloc_device::<u8>(1));
        assert_refused(Queue::new());
        assert_refused(pending.wait());
        assert_refused(UserEvent::new().event().wait());
        assert_eq!(pending.status(), CommandStatus::Failed);
        let (sender, outcome) = mpsc::channel();
        pending.on_complete(move |result| sender.send(result).unwrap());
        assert_refused(outcome.recv().unwrap());
        let polled = pin!(pending.into_future()).poll(&mut Context::from_waker(Waker::noop()));
        assert!(matches!(polled, Poll::Ready(Err(_))));
        drop(accessor);
        drop((held, cells, queue));
        std::process::exit(7);
    }
    drop(accessor);
    assert_eq!(held.to_vec()?, [2]);
    assert_eq!(count_up(&queue, &cells)?, [2; 100_000]);
    if let Some(trace) = std::env::var_os("SYCL_RS_TRACE") {
        assert_eq!(std::fs::read(trace).unwrap(), [], "the child wrote its parent's trace");
    }
    Ok(())
}

pub fn check() {
    let quiet = (true, String::new(), String::new());
    assert_eq!(run("fork first", &[]), quiet);
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("trace.txt");
    assert_eq!(run("fork later", &[("SYCL_RS_TRACE", trace.to_str().unwrap())]), quiet);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}
