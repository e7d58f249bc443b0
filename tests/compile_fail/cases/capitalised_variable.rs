use sycl_rs::prelude::*;

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    #[allow(non_snake_case)]
    let N = cells.len() as u32;
    queue.parallel_for(4, kernel!(|i| cells[i] = N))?;
    Ok(())
}
