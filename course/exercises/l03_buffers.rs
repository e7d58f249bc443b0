//! Lesson 3: read docs/course/03-buffers.md, then run `cargo lesson 3`.

use sycl_rs::{Result, prelude::*};

/// Sets every element to the square of its index.
pub fn squares(queue: &Queue, table: &Buffer<u32>) -> Result<Event> {
    queue.submit(|h| {
        // Exercise: the result is right, but data travels to the device for nothing.
        let table = h.write(table);
        h.parallel_for(table.len(), kernel!(|i| table[i] = (i * i) as u32))
    })
}

/// Sets the first `count` samples to zero, and leaves the others as they are.
pub fn mute(queue: &Queue, samples: &Buffer<i32>, count: usize) -> Result<Event> {
    queue.submit(|h| {
        // Exercise: this accessor makes a promise that the kernel does not keep.
        let samples = h.write_no_init(samples);
        h.parallel_for(count, kernel!(|i| samples[i] = 0))
    })
}

/// Divides the values by the greatest of them, and returns the results.
pub fn normalise(queue: &Queue, values: &Buffer<f32>) -> Result<Vec<f32>> {
    // Exercise: the kernel can never start. Find what it is waiting for.
    let on_host = values.host_read()?;
    let greatest = on_host.iter().copied().fold(f32::MIN, f32::max);
    queue.parallel_for(values.len(), kernel!(|i| values[i] /= greatest))?;
    values.to_vec()
}
