//! Lesson 6: read docs/course/06-dependencies.md, then run `cargo lesson 6`.

use std::sync::mpsc::Sender;
use sycl_rs::{Result, prelude::*};

/// Sets `sum[i]` to `2 * i + i * i`, in four kernels. `double` and `square` should be free to run at the same time.
pub fn diamond(queue: &Queue, sum: &Buffer<u32>) -> Result<Event> {
    let n = sum.len();
    let (seed, left, right) = (Buffer::<u32>::new(n)?, Buffer::<u32>::new(n)?, Buffer::<u32>::new(n)?);
    queue.parallel_for(n, kernel! { #[name = "sow"] |i| seed[i] = i as u32 })?;
    // Exercise: the graph is a chain. Make it a diamond.
    queue.submit(|h| {
        let (seed, left) = (h.read_write(&seed), h.write_no_init(&left));
        h.parallel_for(n, kernel! { #[name = "double"] |i| left[i] = 2 * seed[i] })
    })?;
    queue.submit(|h| {
        let (seed, right) = (h.read_write(&seed), h.write_no_init(&right));
        h.parallel_for(n, kernel! { #[name = "square"] |i| right[i] = seed[i] * seed[i] })
    })?;
    queue.submit(|h| {
        let (left, right, sum) = (h.read(&left), h.read(&right), h.write_no_init(sum));
        h.parallel_for(n, kernel! { #[name = "add"] |i| sum[i] = left[i] + right[i] })
    })
}

/// Adds one to both buffers, and sends on `done` as soon as `preview` is ready, whether or not `full` is.
pub fn notify(queue: &Queue, full: &Buffer<u32>, preview: &Buffer<u32>, done: Sender<()>) -> Result<Event> {
    queue.parallel_for(full.len(), kernel! { #[name = "full"] |i| full[i] += 1 })?;
    queue.parallel_for(preview.len(), kernel! { #[name = "preview"] |i| preview[i] += 1 })?;
    queue.submit(|h| {
        h.name("notify");
        // Exercise: nothing holds this task back. Make it follow `preview`, and nothing else.
        h.host_task((), move |()| done.send(()))
    })
}
