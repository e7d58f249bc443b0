use sycl_rs::prelude::*;

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    let shift = |x: u32| x + 1;
    queue.parallel_for(4, kernel!(|i| cells[i] = shift(cells[i])))?;
    Ok(())
}
