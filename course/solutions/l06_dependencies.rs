//! Answers to lesson 6. `cargo lesson 6 --solution` runs them.

use std::sync::mpsc::Sender;
use sycl_rs::{Result, prelude::*};

/// Two readers never wait for each other. `h.read` says that they only read, and so does capturing the buffer itself.
pub fn diamond(queue: &Queue, sum: &Buffer<u32>) -> Result<Event> {
    let n = sum.len();
    let (seed, left, right) = (Buffer::<u32>::new(n)?, Buffer::<u32>::new(n)?, Buffer::<u32>::new(n)?);
    queue.parallel_for(n, kernel! { #[name = "sow"] |i| seed[i] = i as u32 })?;
    queue.parallel_for(n, kernel! { #[name = "double"] |i| left[i] = 2 * seed[i] })?;
    queue.parallel_for(n, kernel! { #[name = "square"] |i| right[i] = seed[i] * seed[i] })?;
    queue.submit(|h| {
        let (left, right, sum) = (h.read(&left), h.read(&right), h.write_no_init(sum));
        h.parallel_for(n, kernel! { #[name = "add"] |i| sum[i] = left[i] + right[i] })
    })
}

/// An event orders two commands that share no data, and leaves the rest of the queue free.
pub fn notify(queue: &Queue, full: &Buffer<u32>, preview: &Buffer<u32>, done: Sender<()>) -> Result<Event> {
    queue.parallel_for(full.len(), kernel! { #[name = "full"] |i| full[i] += 1 })?;
    let ready = queue.parallel_for(preview.len(), kernel! { #[name = "preview"] |i| preview[i] += 1 })?;
    queue.submit(|h| {
        h.name("notify");
        h.depends_on(&ready);
        h.host_task((), move |()| done.send(()))
    })
}
