use sycl_rs::prelude::*;

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for(NdRange::new(4, 2), kernel!(|_id| cells[0] = 1))?;
    Ok(())
}
