use sycl_rs::prelude::*;

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    let n = 1;
    queue.parallel_for(4, kernel!(#[specialize(n)] |i| cells[i] = 1))?;
    Ok(())
}
