//! Drivers that need an event for each fill, one queue for a buffer, or a new queue after a failure.

use super::*;
use std::ptr::null;
use sycl_rs::{ErrorKind, Result};

/// A fill or a kernel that is given this fails on the device.
const DOOM: u32 = 0xdead_fa11;

#[test]
#[ignore = "needs PoCL"]
fn small_fills_keep_their_values_in_a_stream_and_between_reads() {
    on_each(&["apple"], |_| {
        let (queue, cell, total) = (Queue::new()?, Buffer::<u32>::new(1)?, Buffer::<u32>::new(1)?);
        for value in 0..200 {
            queue.fill(&cell, value)?;
            queue.single_task(kernel!(|| total[0] += cell[0]))?;
        }
        assert_eq!(total.to_vec()?, [(0..200).sum()]);
        for value in 0..20 {
            queue.fill(&cell, value)?;
            assert_eq!(cell.to_vec()?, [value]);
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs PoCL"]
fn a_driver_that_may_move_whole_buffers_gets_one_queue() {
    on_each(&["apple", "clvk", "amd"], |role| {
        let cells = Buffer::<u32>::new(2)?;
        let (sender, handles) = std::sync::mpsc::channel();
        for (at, queue) in [Queue::new()?, Queue::builder().enable_profiling().build()?].iter().enumerate() {
            let sender = sender.clone();
            queue.fill(cells.window(at..at + 1), 5 + at as u32)?;
            let tell = move |handle| sender.send(handle).unwrap();
            // SAFETY: the task enqueues nothing.
            queue.submit(|h| unsafe { h.native_task((), move |queue, ()| tell(queue.raw().addr())) })?;
        }
        assert_eq!(handles.recv() == handles.recv(), role != "amd");
        assert_eq!(cells.to_vec()?, [5, 6]);
        Ok(())
    });
}

/// A native task that fills the buffer.
fn fill_natively(queue: &Queue, cells: &Buffer<u32>, value: u32) -> Result<Event> {
    // SAFETY: the task fills its own memory, on its queue, and releases the event.
    queue.submit(|h| unsafe {
        h.native_task(h.write_no_init(cells), move |queue, cells| {
            let pattern = (&raw const value).cast();
            let event = cl3::command_queue::enqueue_fill_buffer(
                queue.raw(),
                cells.raw(),
                pattern,
                4,
                0,
                cells.bytes(),
                0,
                null(),
            );
            cl3::event::release_event(event.unwrap()).unwrap();
        })
    })
}

fn fill_by_kernel(queue: &Queue, cells: &Buffer<u32>, value: u32) -> Result<Event> {
    queue.submit(|h| {
        let cells = h.write_no_init(cells);
        h.parallel_for(cells.len(), kernel!(|i| cells[i] = value))
    })
}

type Fill = fn(&Queue, &Buffer<u32>, u32) -> Result<Event>;
const FILLS: [Fill; 3] = [|queue, cells, value| queue.fill(cells, value), fill_by_kernel, fill_natively];
const KEEP_ERRORS: [&str; 2] = ["rusticl", "apple,keeps-errors"];

fn assert_works(queue: &Queue) -> Result<()> {
    for (value, fill) in (1..).zip(FILLS) {
        let cells = Buffer::from(vec![0; 100]);
        queue.prefetch(&cells)?;
        fill(queue, &cells, value)?;
        assert_eq!(cells.to_vec()?, [value; 100]);
    }
    Ok(())
}

#[test]
#[ignore = "needs PoCL"]
fn a_command_that_fails_on_the_device_harms_no_later_one() {
    on_each(&KEEP_ERRORS, |_| {
        let builder = Queue::builder().async_handler(drop);
        let queues = [builder.clone().build()?, builder.enable_profiling().build()?];
        for queue in &queues {
            for fill in FILLS {
                let cells = Buffer::new(100)?;
                let error = fill(queue, &cells, DOOM)?.wait().unwrap_err();
                assert!(
                    error.kind() == ErrorKind::Runtime && error.to_string().contains("a command on the device"),
                    "{error}"
                );
                assert_eq!(cells.to_vec().unwrap_err().kind(), ErrorKind::DependencyFailed);
                queues.iter().try_for_each(assert_works)?;
            }
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs PoCL"]
fn a_failure_in_a_stream_is_never_taken_for_a_success() {
    on_each(&KEEP_ERRORS, |_| {
        let queue = Queue::builder().in_order().async_handler(drop).build()?;
        for doomed in [0, 9, 45, 299] {
            let buffers = (0..300).map(|_| Buffer::new(1)).collect::<Result<Vec<_>>>()?;
            let value = |at: usize| if at == doomed { DOOM } else { at as u32 + 1 };
            for (at, cell) in buffers.iter().enumerate() {
                fill_by_kernel(&queue, cell, value(at))?;
            }
            // The driver also fails those that were behind it on its queue.
            for (at, cell) in buffers.iter().enumerate().rev() {
                assert!(cell.to_vec().ok().is_none_or(|got| at != doomed && got == [value(at)]), "{at} of {doomed}");
            }
            assert!(queue.wait().is_err());
            assert_works(&queue)?;
        }
        Ok(())
    });
}
