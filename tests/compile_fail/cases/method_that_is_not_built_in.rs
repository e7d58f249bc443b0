use sycl_rs::prelude::*;

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for(4, kernel!(|i| cells[i] = cells[i..].repeat(2)[0]))?;
    Ok(())
}
