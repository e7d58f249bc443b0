//! What recording and fusing cost, against submitting the same commands and waiting for them. Nothing is built while timed.

use crate::Result;
use crate::measure::median_ms;
use sycl_rs::prelude::*;

fn report(name: &str, queue: &Queue, commands: impl Fn(&Queue) -> sycl_rs::Result<()>) -> Result<()> {
    let plain_ms = median_ms(queue, || commands(queue))?;
    let ms = median_ms(queue, || queue.record(&commands).map(drop))?;
    println!("{name} {ms:.4} ms");
    println!("{name}_plain {plain_ms:.4} ms");
    Ok(())
}

/// Each captures another number.
fn one_item_kernels(name: &str, queue: &Queue, count: usize) -> Result<()> {
    let cells = Buffer::<usize>::new(16)?;
    report(name, queue, |q| {
        (0..count).try_for_each(|step| q.single_task(kernel!(|| cells[step % 16] = step)).map(drop))
    })
}

pub fn steps(name: &str, queue: &Queue) -> Result<()> {
    one_item_kernels(name, queue, 1000)
}

pub fn many(name: &str, queue: &Queue) -> Result<()> {
    one_item_kernels(name, queue, 100_000)
}

/// A thousand kernels over 8,192 ids, each of which makes a new array from the last.
pub fn elements(name: &str, queue: &Queue) -> Result<()> {
    const N: usize = 8192;
    let cells = Buffer::<f32>::new(N)?;
    report(name, queue, |q| {
        let mut from = cells.clone();
        for step in 0..999 {
            let (to, amount) = (Buffer::new(N)?, step as f32);
            q.parallel_for(N, kernel!(|i| to[i] = 0.5 * from[i] + amount))?;
            from = to;
        }
        q.copy(&from, &cells).map(drop)
    })
}
