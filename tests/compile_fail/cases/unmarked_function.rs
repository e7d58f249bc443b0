use sycl_rs::prelude::*;

fn double(x: u32) -> u32 {
    2 * x
}

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for(4, kernel!(|i| cells[i] = double(cells[i])))?;
    Ok(())
}
