//! Answers to lesson 3. `cargo lesson 3 --solution` runs them.

use sycl_rs::{Result, prelude::*};

/// The kernel writes every element, so the old ones need not reach the device.
pub fn squares(queue: &Queue, table: &Buffer<u32>) -> Result<Event> {
    queue.submit(|h| {
        let table = h.write_no_init(table);
        h.parallel_for(table.len(), kernel!(|i| table[i] = (i * i) as u32))
    })
}

/// `h.write(samples)` is right too. A window is better, because the promise is then true and nothing is uploaded.
pub fn mute(queue: &Queue, samples: &Buffer<i32>, count: usize) -> Result<Event> {
    queue.submit(|h| {
        let start = h.write_no_init(samples.window(..count));
        h.parallel_for(count, kernel!(|i| start[i] = 0))
    })
}

/// The host accessor is now a temporary, which ends with its statement.
pub fn normalise(queue: &Queue, values: &Buffer<f32>) -> Result<Vec<f32>> {
    let greatest = values.host_read()?.iter().copied().fold(f32::MIN, f32::max);
    queue.parallel_for(values.len(), kernel!(|i| values[i] /= greatest))?;
    values.to_vec()
}
