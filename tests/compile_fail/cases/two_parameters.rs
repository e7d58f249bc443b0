use sycl_rs::prelude::*;

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for([2, 2], kernel!(|row, col| cells[row] = col as u32))?;
    Ok(())
}
