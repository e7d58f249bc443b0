use sycl_rs::prelude::*;

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    let body = |i: usize| i;
    queue.parallel_for(cells.len(), kernel!(body))?;
    Ok(())
}
