//! Lesson 5: read docs/course/05-usm.md, then run `cargo lesson 5`.

use crate::given::collatz_step;
use std::sync::mpsc::Sender;
use sycl_rs::{Result, prelude::*};

/// Moves each number `steps` places along its Collatz sequence.
pub fn collatz(queue: &Queue, numbers: &mut [u32], steps: usize) -> Result<()> {
    let on_device = queue.malloc_device::<u32>(numbers.len())?;
    // Exercise: the numbers spend their time travelling. Let them stay on the device between the steps.
    for _ in 0..steps {
        queue.copy_from_slice(numbers, &on_device)?;
        queue.parallel_for(numbers.len(), kernel!(|i| on_device[i] = collatz_step(on_device[i])))?;
        queue.copy_to_slice(&on_device, numbers)?;
    }
    Ok(())
}

/// Adds one to every counter, `steps` times over, and sends each step's number to `progress` once that step is done.
pub fn count_up(device: &Device, counters: &Usm<u32>, steps: usize, progress: Sender<usize>) -> Result<()> {
    // Exercise: a step can be announced before it has run. Make the commands run in the order of their submission.
    let queue = Queue::builder().device(device).build()?;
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
