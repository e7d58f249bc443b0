//! Answers to lesson 5. `cargo lesson 5 --solution` runs them.

use crate::given::collatz_step;
use std::sync::mpsc::Sender;
use sycl_rs::{Result, prelude::*};

/// Copy in once, compute for as long as possible, and copy out once.
pub fn collatz(queue: &Queue, numbers: &mut [u32], steps: usize) -> Result<()> {
    let on_device = queue.malloc_device::<u32>(numbers.len())?;
    queue.copy_from_slice(numbers, &on_device)?;
    for _ in 0..steps {
        queue.parallel_for(numbers.len(), kernel!(|i| on_device[i] = collatz_step(on_device[i])))?;
    }
    queue.copy_to_slice(&on_device, numbers)?;
    Ok(())
}

/// The runtime cannot see what a channel has to do with a kernel, so the queue supplies the order.
pub fn count_up(device: &Device, counters: &Usm<u32>, steps: usize, progress: Sender<usize>) -> Result<()> {
    let queue = Queue::builder().device(device).in_order().build()?;
    for step in 0..steps {
        queue.parallel_for(counters.len(), kernel! { #[name = "step"] |i| counters[i] += 1 })?;
        let progress = progress.clone();
        queue.submit(|h| {
            h.name("announce");
            h.host_task((), move |()| progress.send(step))
        })?;
    }
    queue.wait()
}
